"""Folders of images and labels, on disk, zipped or uploaded, and which of their files belong together."""

import glob
import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import TypeVar

from geomviz.core.errors import InputError
from geomviz.core.files import File, PathLike
from geomviz.core.limits import MAX_ANNOTATION_BYTES, MAX_UPLOAD_BYTES
from geomviz.formats.boxes.match import base_name
from geomviz.formats.boxes.names import USUAL_NAME
from geomviz.formats.zips import Member, members
from geomviz.pixels.decode import IMAGE_SUFFIXES

Source = File | Member | str
"""An upload, a file in a zip, or a path on disk. `as_file` reads it."""
Folder = Mapping[str, Source]
"""Files by their path in the folder, written with forward slashes."""
S = TypeVar("S", bound=Source)

LABEL_SUFFIXES = (".xml", ".txt", ".json", ".jsonl", ".csv", ".tsv")

_KNOWN_SUFFIXES = frozenset((*IMAGE_SUFFIXES, *LABEL_SUFFIXES))
_IMAGES_FOR = {"labels": "images", "annotations": "jpegimages", "label_2": "image_2", "labeltxt": "images"}
_ROLE_FOLDERS = frozenset((*_IMAGES_FOR, *_IMAGES_FOR.values()))
_PASSED_OVER = re.compile(
    r"(^|/)(\.[^./]|__MACOSX/|ImageSets/|Segmentation(Class|Object)\w*/|(README|LICEN[CS]E)[^/]*$"
    r"|runs/(detect|segment|pose|obb|train|val)/)",
    re.IGNORECASE,
)
# Lists of images or of classes, and what COCO keeps beside its instances.
_NOT_LABELS = re.compile(
    r"(^|/)((train|val|test)[^/]*\.txt|labels\.txt|(notes|(captions|person_keypoints|panoptic)_\w+)\.json)$",
    re.IGNORECASE,
)


def suffix_of(name: str) -> str:
    return name[name.rfind(".") :].lower()


def with_suffix(folder: Folder, suffixes: Iterable[str]) -> dict[str, Source]:
    wanted = frozenset(suffixes)
    return {name: source for name, source in folder.items() if suffix_of(name) in wanted}


def is_zip(name: PathLike) -> bool:
    return suffix_of(os.fspath(name)) == ".zip"


def unzipped(archive: File | PathLike) -> dict[str, Source]:
    """Every file of a zip. None is unpacked until it is read."""
    return _named_apart(members(archive if isinstance(archive, File) else os.fspath(archive)))


def uploaded(files: Iterable[File]) -> dict[str, Source]:
    """A zip stands for its files, unless it came inside a folder. Of several, each is a folder."""
    files, found = list(files), list[tuple[str, Source]]()
    zips = _named_apart((file.name, file) for file in files if is_zip(file.name) and "/" not in file.name)
    for name, archive in zips.items():
        folder = f"{name}/" if len(zips) > 1 else ""
        found += [(folder + inner, member) for inner, member in unzipped(archive).items()]
    found += [(file.name, file) for file in files if not is_zip(file.name) or "/" in file.name]
    return tidied(_named_apart(found))


def _named_apart(files: Iterable[tuple[str, S]]) -> dict[str, S]:
    """By names that lead nowhere but down. A second file of one name goes into the folder "(2)"."""
    found: dict[str, S] = {}
    uses: Counter[str] = Counter()
    for given, source in files:
        parts = re.sub(r"^[A-Za-z]:(?=/)", "", given.replace("\\", "/")).split("/")
        name = plain = "/".join(part for part in parts if part not in ("", ".", "..")) or "unnamed"
        while name in found:
            uses[plain] += 1
            name = f"({uses[plain] + 1})/{plain}"
        found[name] = source
    return dict(sorted(found.items()))


def on_disk(root: Path) -> dict[str, Source]:
    """Every file under `root`. Links to folders are followed, each folder once."""
    if not os.path.isdir(root):  # noqa: PTH112 (unlike Path.is_dir, it never raises)
        raise InputError(f"{root} is not a folder. Check the path.")
    found: dict[str, Source] = {}
    seen = {os.path.realpath(root)}
    unlistable: list[OSError] = []
    for parent, folders, names in os.walk(root, onerror=unlistable.append, followlinks=True):
        real = {os.path.realpath(Path(parent, name)): name for name in sorted(folders) if name[0] != "."}
        folders[:] = [name for path, name in real.items() if path not in seen]
        seen.update(real)
        prefix = "".join(f"{part}/" for part in Path(parent).relative_to(root).parts)
        found.update((prefix + name, f"{parent}{os.sep}{name}") for name in names)
    for error in unlistable[:1]:
        raise InputError(f"Cannot list {error.filename}: {error.strerror}. Check its permissions.")
    return tidied(found)


def images_beside(labels: Path) -> Folder:
    """The images of a label file or folder, from where YOLO, VOC, KITTI and DOTA keep them."""
    folder = (labels if labels.is_dir() else labels.parent).absolute()
    for place in (folder, *folder.parents):
        if wanted := _IMAGES_FOR.get(place.name.lower()):
            for twin in place.parent.glob("*"):
                if twin.name.lower() == wanted and (images := twin / folder.relative_to(place)).is_dir():
                    return with_suffix(on_disk(images), IMAGE_SUFFIXES)
            break
    namesakes = folder.glob(f"{glob.escape(labels.stem)}.*")
    return with_suffix({path.name: str(path) for path in namesakes}, IMAGE_SUFFIXES)


def tidied(files: Folder) -> dict[str, Source]:
    """In order of name, without hidden files, read-me files, VOC's lists and masks, and YOLO's runs."""
    return {name: files[name] for name in sorted(files) if not _PASSED_OVER.search(name)}


def paired(wanted: Sequence[Sequence[str]], images: Iterable[str]) -> list[str | None]:
    """For each label, given the names it may go by, its image; None if none fits, or several fit equally.

    The longest shared end of their paths decides, not counting folders such as "images" and "labels".
    """
    by_ending: dict[str, str | None] = {}
    for name in images:
        for ending in _endings(name):
            by_ending[ending] = name if by_ending.get(ending, name) == name else None
    shared = [next((e for name in names for e in _endings(name) if e in by_ending), "") for names in wanted]
    # A label of one split, whose image is missing, must not take the image of its namesake in another.
    closest: dict[str | None, int] = {}
    for ending in shared:
        image = by_ending.get(ending)
        closest[image] = max(closest.get(image, 0), ending.count("/"))
    return [by_ending.get(e) if e.count("/") == closest[by_ending.get(e)] else None for e in shared]


def _endings(name: str) -> Iterator[str]:
    """The ends of a path, longest first, with and without the suffix; last, the COCO id that it spells."""
    *folders, file = name.replace("\\", "/").lower().split("/")
    folders = [folder for folder in folders if folder not in _ROLE_FOLDERS]
    stem = file[: file.rfind(".")] if suffix_of(file) in _KNOWN_SUFFIXES else file
    for start in range(len(folders) + 1):
        prefix = "/".join([*folders[start:], ""])
        yield prefix + file
        yield prefix + stem
    if number := re.fullmatch(r"(?:coco_[a-z]+\d{4}_)?0*(\d+)", stem):
        yield f"#{number[1]}"


def label_files(folder: Folder, images: Folder) -> dict[str, Source]:
    """The folder's labels: the kind of file that most images have one of, or else its commonest kind."""
    files = {n: source for n, source in with_suffix(folder, LABEL_SUFFIXES).items() if not is_names_file(n)}
    matches = paired([[name] for name in files], images)
    with_image = {name for name, image in zip(files, matches, strict=True) if image}
    names = [name for name in files if name in with_image or not _NOT_LABELS.search(name)]
    kinds = Counter(map(suffix_of, with_image or names))
    best = max(LABEL_SUFFIXES, key=kinds.__getitem__)
    return {name: files[name] for name in names if suffix_of(name) == best}


def is_names_file(name: str) -> bool:
    return bool(USUAL_NAME.fullmatch(base_name(name)))


def as_file(name: str, source: Source) -> File:
    """The content, under its name in the folder."""
    if isinstance(source, Member):
        return File(name, source.read(MAX_ANNOTATION_BYTES))
    return File(name, (source if isinstance(source, File) else File.read(source, MAX_ANNOTATION_BYTES)).data)


def as_image(name: str, source: Source) -> File | str:
    """What `as_photo` takes."""
    return File(name, source.read(MAX_UPLOAD_BYTES)) if isinstance(source, Member) else source
