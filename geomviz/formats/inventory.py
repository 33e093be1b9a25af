"""The files of a data set, sorted by their names into images, labels, class names and the rest."""

import os
import re
from array import array
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import lru_cache

import numpy as np

from geomviz.formats import account
from geomviz.formats.account import Outcome
from geomviz.formats.boxes.names import USUAL_NAME
from geomviz.formats.boxes.raw import Raw
from geomviz.formats.folders import LABEL_SUFFIXES, Folder, Source, suffix_of
from geomviz.formats.listing import Listing
from geomviz.pixels.decode import IMAGE_SUFFIXES

_ARCHIVE_SUFFIXES = (".zip", ".tar", ".gz", ".tgz", ".bz2", ".xz", ".7z", ".rar")
_HIDDEN = re.compile(r"\.[^./]|__MACOSX/|(Thumbs\.db|desktop\.ini)$", re.IGNORECASE)
_BY_PATH = {
    account.HIDDEN: _HIDDEN.pattern,
    account.RUN: r"runs/(detect|segment|classify|pose|obb|train|val)/",
    account.MASK: r"Segmentation(Class|Object)\w*/",
    account.NO_BOXES: r"ImageSets/",
}
_READ_ME = re.compile(r"(readme|licen[cs]e|copying)([-_. ](?!.*\.(xml|json|csv)$)[a-z._ -]*)?")
_IN_MASK_FOLDER = re.compile(
    r"(?:^|/)masks/(?:.*/)?([^/]+?)(?:_mask)?\.\w+$|([^/]+)_mask\.png$", re.IGNORECASE
)
_OTHER_TASK = re.compile(r"(?:captions|person_keypoints|panoptic|stuff)(_[^/]+\.json)")


@dataclass
class Inventory:
    files: Folder
    """Each of them is in one of the other fields."""
    images: Listing[Source] = field(default_factory=Listing)
    labels: Listing[Source] = field(default_factory=Listing)
    """Files that may hold labels. Their content decides."""
    class_names: dict[str, Source] = field(default_factory=dict)
    settled: dict[str, Outcome] = field(default_factory=dict)
    headers_only: bool = False
    """Whether only the start of each image was uploaded, so that it says nothing of the file's end."""
    only: Raw | None = None
    """The one label file, if it was read already. `read_labels` takes it away, so that it can be freed."""

    @classmethod
    def of(cls, files: Folder, root: str = "") -> "Inventory":
        """`root` is the data set's own folder, if names start with it. It may be a hidden one."""
        files = Listing.of(files)
        found, images, labels = cls(files), array("i"), array("i")
        for place, name in enumerate(files):
            suffix = suffix_of(name)
            if outcome := _by_path(name.removeprefix(root)):
                found.settled[name] = outcome
            elif suffix in IMAGE_SUFFIXES:
                images.append(place)
            elif suffix == ".json" and _is_beside_instances(name, files):
                found.settled[name] = account.OTHER_TASK
            elif _is_names_file(name):
                found.class_names[name] = files[name]
            elif suffix in LABEL_SUFFIXES:
                labels.append(place)
            elif suffix in _ARCHIVE_SUFFIXES:
                found.settled[name] = account.ARCHIVE
            else:
                found.settled[name] = account.READ_ME if is_read_me(name) else account.UNKNOWN_SUFFIX
        found.images, found.labels = files.at(np.asarray(images)), files.at(np.asarray(labels))
        if masks := dict.fromkeys(_masks(found.images), account.MASK):
            found.settled |= masks
            found.images = found.images.where(name not in masks for name in found.images)
        return found

    def take_images_from(self, folder: Folder, title: str) -> None:
        """In place of its own. The folder may hold the same files, which are not counted twice."""
        other = Inventory.of(folder)
        for name in _not_among(self.images.items(), other.images):
            self.settled[f"./{name}" if name in other.images else name] = account.OTHER_IMAGES
        rest = (item for item in folder.items() if other._is_no_image(item[0]))
        for name in _not_among(rest, self.files):
            self.settled[f"{title}/{name}"] = other.settled.get(name, account.NOT_AN_IMAGE)
        self.images = other.images
        for name in [name for name in self.settled if name in self.images or name in self.labels]:
            del self.settled[name]

    def _is_no_image(self, name: str) -> bool:
        return name in self.settled or suffix_of(name) not in IMAGE_SUFFIXES


def is_read_me(name: str) -> bool:
    """Such as README.roboflow.txt and LICENSE-MIT, but not license_plate_001.txt or readme_scan.xml."""
    return bool(_READ_ME.fullmatch(name.rpartition("/")[2].lower()))


def _by_path(name: str) -> Outcome | None:
    folder, slash, base = name.rpartition("/")
    if _HIDDEN.match(base):
        return account.HIDDEN
    return _by_folder(folder + slash) or (account.LINK if slash and not base else None)


@lru_cache(maxsize=256)
def _by_folder(folder: str) -> Outcome | None:
    return next(
        (o for o, rule in _BY_PATH.items() if re.search(f"(^|/)({rule})", folder, re.IGNORECASE)), None
    )


def _is_beside_instances(name: str, files: Folder) -> bool:
    folder, slash, base = name.rpartition("/")
    task = _OTHER_TASK.fullmatch(base)
    return task is not None and f"{folder}{slash}instances{task[1]}" in files


def _is_names_file(name: str) -> bool:
    base = name.rpartition("/")[2]
    return bool(USUAL_NAME.fullmatch(base)) or base == "_classes.txt"


def _masks(images: Folder) -> list[str]:
    """Those in masks/, or called NAME_mask.png, whose image is there too. A class may be called "masks"."""
    suspects = {
        name: match[1] or match[2]
        for name in images
        if "mask" in name.lower() and suffix_of(name) == ".png" and (match := _IN_MASK_FOLDER.search(name))
    }
    stems = {n.rpartition("/")[2].rpartition(".")[0] for n in images if n not in suspects} if suspects else ()
    return [name for name, stem in suspects.items() if stem in stems]


def _not_among(files: Iterable[tuple[str, Source]], others: Folder) -> list[str]:
    """The names of those that are none of the others, whatever these are called."""
    left = {_identity(source): name for name, source in files}
    for source in others.values() if left else ():
        left.pop(_identity(source), None)
    return list(left.values())


def _identity(source: Source) -> object:
    return os.path.abspath(source) if isinstance(source, str) else source  # noqa: PTH100 (ten times as quick)
