"""Which image file a label belongs to."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from geomviz.formats.boxes.raw import Raw
from geomviz.formats.folders import IMAGES_FOR, LABEL_SUFFIXES, folder_of, suffix_of
from geomviz.pixels.decode import IMAGE_SUFFIXES

ROLE_FOLDERS = frozenset((*IMAGES_FOR, *IMAGES_FOR.values()))

_KNOWN_SUFFIXES = frozenset((*IMAGE_SUFFIXES, *LABEL_SUFFIXES))
_COCO_ID = re.compile(r"(?:coco_[a-z]+\d{4}_)?0*(\d+)")


class Entry(NamedTuple):
    """One image of one label file."""

    label_file: str
    file: str | None
    has_boxes: bool
    chosen: bool = True
    """False if the image takes its labels from another file."""


class ImageIndex:
    """The longest shared end of two paths decides, not counting folders such as "images" and "labels"."""

    def __init__(self, images: Iterable[str]) -> None:
        self._by_ending: dict[str, str | None] = {}
        folders = set()
        for name in images:
            folders.add(folder_of(name))
            for ending in _endings(name):
                self._by_ending[ending] = name if self._by_ending.get(ending, name) == name else None
        self._folder_names = {part for folder in folders for part in folder.lower().split("/")}

    def has_namesake(self, label_file: str) -> bool:
        return any(ending in self._by_ending for ending in _endings(label_file))

    def entries(self, raws: Sequence[Raw]) -> dict[str, list[Entry]]:
        """By label file. Of several that label one image, the first by `_ranked` with a box for it wins."""
        if not self._by_ending:  # two entries then serve for all the images of a file
            kinds = {raw.name: [Entry(raw.name, None, has) for has in (False, True)] for raw in raws}
            return {raw.name: list(map(kinds[raw.name].__getitem__, _have_boxes(raw))) for raw in raws}
        found = iter(
            self.paired([alias for raw in raws for alias in self._aliases(raw.name, raw.image_names)])
        )
        entries = {raw.name: [Entry(raw.name, next(found), has) for has in _have_boxes(raw)] for raw in raws}
        files = [entry.file for own in entries.values() for entry in own if entry.file]
        if len(set(files)) == len(files):
            return entries
        best: dict[str, Entry] = {}
        for entry in (entry for raw in _ranked(raws) for entry in entries[raw.name]):
            if entry.file and entry.has_boxes > best.setdefault(entry.file, entry).has_boxes:
                best[entry.file] = entry
        return {
            name: [e._replace(chosen=not e.file or best[e.file].label_file == name) for e in own]
            for name, own in entries.items()
        }

    def _aliases(self, label_file: str, stated: Sequence[str]) -> list[list[str]]:
        """For each image that a label file states, the paths to look for."""
        folder = folder_of(label_file)
        # The images of instances_val.json are in val/, if there is such a folder.
        split = re.split(r"[_\-.]", label_file[len(folder) :].lower().rpartition(".")[0])[-1]
        if split and split in self._folder_names and split not in folder.lower().split("/"):
            folder += f"{split}/"
        own = [label_file] if len(stated) == 1 else []
        return [[*own, folder + name] for name in stated]

    def paired(self, wanted: Sequence[Sequence[str]]) -> list[str | None]:
        """For each label, given the names it may go by, its image; None if none fits, or several do."""
        known = self._by_ending
        if not known:
            return [None] * len(wanted)
        shared = [next((e for name in names for e in _endings(name) if e in known), "") for names in wanted]
        # A label of one split, whose image is missing, must not take the image of its namesake in another.
        closest: dict[str | None, int] = {}
        for ending in shared:
            image = known.get(ending)
            closest[image] = max(closest.get(image, 0), ending.count("/"))
        return [known.get(e) if e.count("/") == closest[known.get(e)] else None for e in shared]


def _ranked(raws: Sequence[Raw]) -> list[Raw]:
    """Ground truth before a model's scored output; then the commonest kind of file."""
    kinds = Counter(suffix_of(raw.name) for raw in raws)
    return sorted(raws, key=lambda raw: (not np.isnan(raw.boxes.scores).all(), -kinds[suffix_of(raw.name)]))


def _have_boxes(raw: Raw) -> list[bool]:
    if len(raw.image_names) == 1:
        return [len(raw.boxes) > 0]
    return list(map(bool, np.bincount(raw.image_of, minlength=len(raw.image_names)).tolist()))


def _endings(name: str) -> Iterator[str]:
    """The whole path, then its ends, with and without the suffix; last, the COCO id that it spells."""
    *folders, file = name.replace("\\", "/").lower().split("/")
    folders = ["", *(folder for folder in folders if folder not in ROLE_FOLDERS)]
    stem = file[: file.rfind(".")] if suffix_of(file) in _KNOWN_SUFFIXES else file
    for start in range(len(folders) + 1):
        prefix = "/".join([*folders[start:], ""])
        yield prefix + file
        yield prefix + stem
    if number := _COCO_ID.fullmatch(stem):
        yield f"#{number[1]}"
