"""Which image file a label belongs to."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property, lru_cache
from itertools import chain, repeat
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


class _Namesakes:
    """The images of some folders, by what a label may call them; None for a name that several have.

    Each table is made when it is first needed, and as a rule one finds every image.
    """

    def __init__(self, folders: list[list[str]]) -> None:
        self._folders = folders

    @cached_property
    def by_name(self) -> dict[str, str | None]:
        return self._by(lambda file: (file, _stem(file)))

    @cached_property
    def by_id(self) -> dict[str, str | None]:
        return self._by(lambda file: _coco_ids(_stem(file)))

    def _by(self, keys: Callable[[str], Iterable[str]]) -> dict[str, str | None]:
        known: dict[str, str | None] = {}
        for name in chain.from_iterable(self._folders):
            for key in keys(_split(name)[1]):
                known[key] = name if known.get(key, name) == name else None
        return known


class ImageIndex:
    """The longest shared end of two paths decides, not counting folders such as "images" and "labels"."""

    def __init__(self, images: Iterable[str]) -> None:
        by_folder, folders = defaultdict[str, list[str]](list), set[str]()
        for name in images:
            by_folder[_split(name)[0]].append(name)
            folders.add(folder_of(name))
        under = defaultdict[str, list[str]](list)
        for folder in by_folder:
            for prefix in _prefixes(folder):
                under[prefix].append(folder)
        shared: dict[tuple[str, ...], _Namesakes] = {}
        self._by_ending = {
            prefix: shared.setdefault(tuple(own), _Namesakes([by_folder[one] for one in own]))
            for prefix, own in under.items()
        }
        """By an ending's folders. Those that the same images have are one."""
        self._folder_names = {part for folder in folders for part in folder.lower().split("/")}

    def has_namesake(self, label_file: str) -> bool:
        return bool(self._by_ending) and self._closest([label_file]) is not None

    def entries(self, raws: Sequence[Raw]) -> dict[str, list[Entry]]:
        """By name. Of several label files for one image, the first by `_ranked` with a box for it wins."""
        if not self._by_ending:
            return {raw.name: _entries(raw, repeat(None)) for raw in raws}
        found = iter(self.paired(names for raw in raws for names in self._wanted(raw)))
        entries = {raw.name: _entries(raw, found) for raw in raws}
        files = [entry.file for own in entries.values() for entry in own if entry.file]
        if len(set(files)) == len(files):
            return entries
        best: dict[str, Entry] = {}
        for entry in _ranked(raws, entries):
            if entry.file and entry.has_boxes > best.setdefault(entry.file, entry).has_boxes:
                best[entry.file] = entry
        return {
            name: [e._replace(chosen=not e.file or best[e.file].label_file == e.label_file) for e in own]
            for name, own in entries.items()
        }

    def _wanted(self, raw: Raw) -> Iterator[list[str]]:
        stated = zip(raw.label_files, zip(raw.image_names), strict=True)
        for label_file, names in stated if raw.read_together else [(raw.name, raw.image_names)]:
            yield from self._aliases(label_file, names)

    def _aliases(self, label_file: str, stated: Sequence[str]) -> list[list[str]]:
        """For each image that a label file states, the paths to look for."""
        folder = folder_of(label_file)
        # The images of instances_val.json are in val/, if there is such a folder.
        split = re.split(r"[_\-.]", label_file[len(folder) :].lower().rpartition(".")[0])[-1]
        if split and split in self._folder_names and split not in folder.lower().split("/"):
            folder += f"{split}/"
        own = [label_file] if len(stated) == 1 else []
        return [[*own, folder + name] for name in stated]

    def paired(self, wanted: Iterable[Sequence[str]]) -> list[str | None]:
        """For each label, given the names it may go by, its image; None if none fits, or several do."""
        if not self._by_ending:
            return [None for _ in wanted]
        found = [self._closest(names) or (None, 0) for names in wanted]
        # A label of one split, whose image is missing, must not take the image of its namesake in another.
        closest: dict[str | None, int] = {}
        for image, depth in found:
            closest[image] = max(closest.get(image, 0), depth)
        return [image if depth == closest[image] else None for image, depth in found]

    def _closest(self, names: Sequence[str]) -> tuple[str | None, int] | None:
        """The image with the first known ending, unless several have it; and the depth of that ending.

        The whole path is tried, then its ends, with and without the suffix; last, the COCO id that it spells.
        """
        for name in names:
            folder, file = _split(name)
            stem = _stem(file)
            for prefix in _prefixes(folder):
                if namesakes := self._by_ending.get(prefix):
                    for last in (file, stem):
                        if last in namesakes.by_name:
                            return namesakes.by_name[last], prefix.count("/")
            for number in _coco_ids(stem):
                if number in (known := self._by_ending[""].by_id):
                    return known[number], 0
        return None


def _entries(raw: Raw, files: Iterator[str | None]) -> list[Entry]:
    """It takes a file for each of its images."""
    have_boxes = (np.bincount(raw.image_of, minlength=len(raw.image_names)) > 0).tolist()
    return list(map(Entry, raw.label_files, files, have_boxes))


def _ranked(raws: Sequence[Raw], entries: Mapping[str, list[Entry]]) -> list[Entry]:
    """Ground truth before a model's scored output; then the commonest kind of file."""
    kinds = Counter(suffix_of(name) for raw in raws for name in {raw.name, *raw.label_files})
    scored = set[str]()
    for raw in raws:
        images = np.unique(raw.image_of[~np.isnan(raw.boxes.scores)])
        scored.update(map(raw.label_files.__getitem__, images.tolist()))
    return sorted(
        chain.from_iterable(entries.values()),
        key=lambda entry: (entry.label_file in scored, -kinds[suffix_of(entry.label_file)]),
    )


def _split(name: str) -> tuple[str, str]:
    folder, slash, file = name.replace("\\", "/").lower().rpartition("/")
    return folder + slash, file


def _stem(file: str) -> str:
    return file[: file.rfind(".")] if suffix_of(file) in _KNOWN_SUFFIXES else file


def _coco_ids(stem: str) -> tuple[str, ...]:
    """The one that it spells, if any."""
    return number.groups() if (number := _COCO_ID.fullmatch(stem)) else ()


@lru_cache(maxsize=256)
def _prefixes(folder: str) -> tuple[str, ...]:
    folders = ["", *(name for name in folder.split("/")[:-1] if name not in ROLE_FOLDERS)]
    return tuple("/".join([*folders[start:], ""]) for start in range(len(folders) + 1))
