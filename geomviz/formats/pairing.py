"""Which image file a label belongs to."""

import re
from array import array
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property, lru_cache, partial
from itertools import chain, pairwise, starmap
from typing import NamedTuple

import numpy as np

from geomviz.core.arrays import Bools, Ints
from geomviz.formats.boxes.raw import Raw
from geomviz.formats.folders import IMAGES_FOR, LABEL_SUFFIXES, folder_of, suffix_of
from geomviz.pixels.decode import IMAGE_SUFFIXES

NO_FILE = -1
ROLE_FOLDERS = frozenset((*IMAGES_FOR, *IMAGES_FOR.values()))

_KNOWN_SUFFIXES = frozenset((*IMAGE_SUFFIXES, *LABEL_SUFFIXES))
_COCO_ID = re.compile(r"(?:coco_[a-z]+\d{4}_)?0*(\d+)")


class Entries(NamedTuple):
    """The images that some label files state. A label file goes by its place in the inventory."""

    label_file: Ints
    file: Ints
    """A place among the image files, or `NO_FILE`."""
    has_boxes: Bools
    chosen: Bools
    """False if the image takes its labels from another file."""

    @classmethod
    def joined(cls, parts: Sequence["Entries"]) -> "Entries":
        return cls(*map(np.concatenate, zip(*parts, strict=True))) if parts[1:] else parts[0]

    def take(self, rows: Bools | Ints) -> "Entries":
        return Entries(self.label_file[rows], self.file[rows], self.has_boxes[rows], self.chosen[rows])


class _Table:
    """Some of the images, by the keys that their file names have. Only the keys' hashes are kept."""

    def __init__(self, names: Sequence[str], images: Iterable[int], keys: Callable[[str], Sequence[str]]):
        self._names, self._keys = names, keys
        hashes, owners = array("q"), array("i")
        for image in images:
            for key in keys(_split(names[image])[1]):
                hashes.append(hash(key))
                owners.append(image)
        order = np.argsort(hashes)
        self._hashes, self._owners = np.take(hashes, order).data, np.take(owners, order).data

    def find(self, key: str) -> int | None:
        """None if no image has the key, and `NO_FILE` if several do."""
        found, at = None, bisect_left(self._hashes, code := hash(key))
        while at < len(self._hashes) and self._hashes[at] == code:
            image, at = self._owners[at], at + 1
            if image != found and key in self._keys(_split(self._names[image])[1]):
                if found is not None:
                    return NO_FILE
                found = image
        return found


class _Namesakes:
    """The images of some folders, by what a label may call them.

    Each table is made when it is first needed, and as a rule one finds every image.
    """

    def __init__(self, names: Sequence[str], folders: Sequence[Sequence[int]]) -> None:
        self._names, self._folders = names, folders

    @cached_property
    def by_name(self) -> _Table:
        return _Table(self._names, chain.from_iterable(self._folders), lambda file: (file, _stem(file)))

    @cached_property
    def by_id(self) -> _Table:
        return _Table(self._names, chain.from_iterable(self._folders), lambda file: _coco_ids(_stem(file)))


class ImageIndex:
    """The longest shared end of two paths decides, not counting folders such as "images" and "labels"."""

    def __init__(self, images: Sequence[str]) -> None:
        self._total = len(images)
        by_folder, folders = defaultdict[str, "array[int]"](partial(array, "i")), set[str]()
        for image, name in enumerate(images):
            by_folder[_split(name)[0]].append(image)
            folders.add(folder_of(name))
        under = defaultdict[str, list[str]](list)
        for folder in by_folder:
            for prefix in _prefixes(folder):
                under[prefix].append(folder)
        shared: dict[tuple[str, ...], _Namesakes] = {}
        self._by_ending = {
            prefix: shared.setdefault(tuple(own), _Namesakes(images, [by_folder[one] for one in own]))
            for prefix, own in under.items()
        }
        """By an ending's folders. Those that the same images have are one."""
        self._folder_names = {part for folder in folders for part in folder.lower().split("/")}

    def has_namesake(self, label_file: str) -> bool:
        return self._closest([label_file]) is not None

    def entries(self, raws: Sequence[Raw], label_files: Sequence[Ints]) -> list[Entries]:
        """Of several label files for one image, the first by `_ranks` with a box for it wins."""
        rows = np.cumsum([0, *(len(raw.image_names) for raw in raws)]).tolist()
        if self._total:
            found = self.paired(names for raw in raws for names in self._wanted(raw))
        else:
            found = np.broadcast_to(np.int32(NO_FILE), rows[-1])
        chosen, entries = np.ones(rows[-1], dtype=np.bool_), []
        for raw, files, own in zip(raws, label_files, starmap(slice, pairwise(rows)), strict=True):
            has_boxes = np.zeros_like(chosen[own])
            has_boxes[raw.image_of] = True
            entries.append(
                Entries(np.broadcast_to(files, len(has_boxes)), found[own], has_boxes, chosen[own])
            )
        if sum(map(len, label_files)) > 1 and len(rivals := _rivals(found)):
            label_file, file, has_boxes, _ = Entries.joined(entries).take(rivals)
            order = np.lexsort((label_file, _ranks(raws)[rivals], ~has_boxes, file))
            winners = order[np.searchsorted(file, file, sorter=order)]
            chosen[rivals] = label_file == label_file[winners]
        return entries

    def _wanted(self, raw: Raw) -> Iterator[Iterable[str]]:
        """For each image that it states, the paths to look for."""
        if raw.read_together or len(raw.image_names) == 1:
            return map(self._aliases, raw.read_together or [raw.name], raw.image_names)
        return zip(map(self._folder_for(raw.name).__add__, raw.image_names))

    def _aliases(self, label_file: str, name: str) -> Iterator[str]:
        yield label_file
        yield self._folder_for(label_file) + name

    def _folder_for(self, label_file: str) -> str:
        """Its own; but the images of instances_val.json are in val/, if there is such a folder."""
        folder = folder_of(label_file)
        split = re.split(r"[_\-.]", label_file[len(folder) :].lower().rpartition(".")[0])[-1]
        if split and split in self._folder_names and split not in folder.lower().split("/"):
            return f"{folder}{split}/"
        return folder

    def paired(self, wanted: Iterable[Iterable[str]]) -> Ints:
        """For each label, given the names it may go by, its image; `NO_FILE` if none fits, or several do."""
        found = (self._closest(names) or (NO_FILE, 0) for names in wanted)
        images, depths = np.fromiter(chain.from_iterable(found), np.int32).reshape(-1, 2).T
        # A label of one split, whose image is missing, must not take the image of its namesake in another.
        closest = np.zeros(self._total + 1, dtype=np.int32)
        np.maximum.at(closest, images, depths)
        return np.where(depths == closest[images], images, NO_FILE)

    def _closest(self, names: Iterable[str]) -> tuple[int, int] | None:
        """The image with the first known ending, unless several have it; and the depth of that ending.

        The whole path is tried, then its ends, with and without the suffix; last, the COCO id that it spells.
        """
        for name in names if self._total else ():
            folder, file = _split(name)
            stem = _stem(file)
            for prefix in _prefixes(folder):
                if namesakes := self._by_ending.get(prefix):
                    for last in (file, stem):
                        if (image := namesakes.by_name.find(last)) is not None:
                            return image, prefix.count("/")
            for number in _coco_ids(stem):
                if (image := self._by_ending[""].by_id.find(number)) is not None:
                    return image, 0
        return None


def _rivals(files: Ints) -> Ints:
    """The rows whose image file another row has too."""
    paired = np.flatnonzero(files != NO_FILE)
    return paired[np.bincount(files[paired])[files[paired]] > 1]


def _ranks(raws: Sequence[Raw]) -> Ints:
    """For each image stated. Ground truth comes before a model's scored output; then the commonest kind."""
    kinds, ranks = Counter[str](), []
    for raw in raws:
        kinds[suffix_of(raw.name)] += len(raw.read_together) or 1
    for raw in raws:
        own = np.full(len(raw.image_names), -kinds[suffix_of(raw.name)], dtype=np.int32)
        if (scored := ~np.isnan(raw.boxes.scores)).any():
            own[raw.image_of[scored] if raw.read_together else slice(None)] += kinds.total()
        ranks.append(own)
    return np.concatenate(ranks)


def _split(name: str) -> tuple[str, str]:
    folder, slash, file = name.replace("\\", "/").lower().rpartition("/")
    return folder + slash, file


def _stem(file: str) -> str:
    """Of a name in lower case."""
    return file[:dot] if file[(dot := file.rfind(".")) :] in _KNOWN_SUFFIXES else file


def _coco_ids(stem: str) -> tuple[str, ...]:
    """The one that it spells, if any."""
    return number.groups() if (number := _COCO_ID.fullmatch(stem)) else ()


@lru_cache(maxsize=256)
def _prefixes(folder: str) -> tuple[str, ...]:
    folders = ["", *(name for name in folder.split("/")[:-1] if name not in ROLE_FOLDERS)]
    return tuple("/".join([*folders[start:], ""]) for start in range(len(folders) + 1))
