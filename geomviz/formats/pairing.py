"""Which image file a label belongs to."""

import re
from collections.abc import Iterable, Iterator, Sequence

from geomviz.formats.folders import IMAGES_FOR, LABEL_SUFFIXES, folder_of, suffix_of
from geomviz.pixels.decode import IMAGE_SUFFIXES

ROLE_FOLDERS = frozenset((*IMAGES_FOR, *IMAGES_FOR.values()))

_KNOWN_SUFFIXES = frozenset((*IMAGE_SUFFIXES, *LABEL_SUFFIXES))
_COCO_ID = re.compile(r"(?:coco_[a-z]+\d{4}_)?0*(\d+)")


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

    def aliases(self, label_file: str, stated: Sequence[str]) -> list[list[str]]:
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
