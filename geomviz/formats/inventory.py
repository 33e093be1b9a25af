"""The files of a data set, sorted by their names into images, labels, class names and the rest."""

import os
import re
from dataclasses import dataclass, field

from geomviz.formats import account
from geomviz.formats.account import Outcome
from geomviz.formats.boxes.names import USUAL_NAME
from geomviz.formats.folders import LABEL_SUFFIXES, Folder, Source, some_of, suffix_of
from geomviz.pixels.decode import IMAGE_SUFFIXES

_ARCHIVE_SUFFIXES = (".zip", ".tar", ".gz", ".tgz", ".bz2", ".xz", ".7z", ".rar")
_BY_PATH = {
    account.HIDDEN: r"\.[^./]|__MACOSX/|(Thumbs\.db|desktop\.ini)$",
    account.RUN: r"runs/(detect|segment|classify|pose|obb|train|val)/",
    account.MASK: r"Segmentation(Class|Object)\w*/",
    account.NO_BOXES: r"ImageSets/",
}
_ANY_BY_PATH = re.compile(f"(?:^|/)(?:{'|'.join(_BY_PATH.values())})", re.IGNORECASE)
_IN_MASK_FOLDER = re.compile(
    r"(?:^|/)masks/(?:.*/)?([^/]+?)(?:_mask)?\.\w+$|([^/]+)_mask\.png$", re.IGNORECASE
)
_OTHER_TASK = re.compile(r"(?:captions|person_keypoints|panoptic|stuff)(_[^/]+\.json)")


@dataclass
class Inventory:
    files: Folder
    """Each of them is in one of the other fields."""
    images: Folder = field(default_factory=dict)
    labels: Folder = field(default_factory=dict)
    """Files that may hold labels. Their content decides."""
    class_names: dict[str, Source] = field(default_factory=dict)
    settled: dict[str, Outcome] = field(default_factory=dict)
    headers_only: bool = False
    """Whether only the start of each image was uploaded, so that it says nothing of the file's end."""

    @classmethod
    def of(cls, files: Folder, root: str = "") -> "Inventory":
        """`root` is the data set's own folder, if names start with it. It may be a hidden one."""
        found, images, labels = cls(files), list[str](), list[str]()
        for name in files:
            suffix = suffix_of(name)
            if outcome := _by_path(name.removeprefix(root)) or _beside_instances(name, files):
                found.settled[name] = outcome
            elif suffix in IMAGE_SUFFIXES:
                images.append(name)
            elif _is_names_file(name):
                found.class_names[name] = files[name]
            elif suffix in LABEL_SUFFIXES:
                labels.append(name)
            elif suffix in _ARCHIVE_SUFFIXES:
                found.settled[name] = account.ARCHIVE
            else:
                found.settled[name] = account.READ_ME if is_read_me(name) else account.UNKNOWN_SUFFIX
        found.settled |= dict.fromkeys(_masks(images), account.MASK)
        found.images = some_of(files, (name for name in images if name not in found.settled))
        found.labels = some_of(files, labels)
        return found

    def take_images_from(self, folder: Folder, title: str) -> None:
        """In place of its own. The folder may hold the same files, which are not counted twice."""
        other, own = Inventory.of(folder), self.images
        ours, theirs = (set(map(_identity, files.values())) for files in (self.files, other.images))
        self.images = other.images
        for name, source in own.items():
            if _identity(source) not in theirs:
                self.settled[f"./{name}" if name in other.images else name] = account.OTHER_IMAGES
        for name, source in folder.items():
            if name not in other.images and _identity(source) not in ours:
                self.settled[f"{title}/{name}"] = other.settled.get(name, account.NOT_AN_IMAGE)


def is_read_me(name: str) -> bool:
    """Such as README.roboflow.txt and LICENSE-MIT, but not license_plate_001.txt or readme_scan.xml."""
    pattern = r"(readme|licen[cs]e|copying)([-_. ](?!.*\.(xml|json|csv)$)[a-z._ -]*)?"
    return bool(re.fullmatch(pattern, name.rpartition("/")[2].lower()))


def _by_path(name: str) -> Outcome | None:
    if _ANY_BY_PATH.search(name):
        return next(o for o, rule in _BY_PATH.items() if re.search(f"(^|/)({rule})", name, re.IGNORECASE))
    return account.LINK if name.endswith("/") else None


def _beside_instances(name: str, files: Folder) -> Outcome | None:
    folder, slash, base = name.rpartition("/")
    if (task := _OTHER_TASK.fullmatch(base)) and f"{folder}{slash}instances{task[1]}" in files:
        return account.OTHER_TASK
    return None


def _is_names_file(name: str) -> bool:
    base = name.rpartition("/")[2]
    return bool(USUAL_NAME.fullmatch(base)) or base == "_classes.txt"


def _masks(images: list[str]) -> list[str]:
    """Those in masks/, or called NAME_mask.png, whose image is there too. A class may be called "masks"."""
    suspects = {
        name: match[1] or match[2]
        for name in images
        if "mask" in name.lower() and suffix_of(name) == ".png" and (match := _IN_MASK_FOLDER.search(name))
    }
    stems = {n.rpartition("/")[2].rpartition(".")[0] for n in images if n not in suspects} if suspects else ()
    return [name for name, stem in suspects.items() if stem in stems]


def _identity(source: Source) -> object:
    return os.path.abspath(source) if isinstance(source, str) else source  # noqa: PTH100 (ten times as quick)
