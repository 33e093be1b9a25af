"""Folders on disk, zipped or uploaded, as their files by name. No file is left out."""

import glob
import os
import re
from array import array
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from operator import add
from pathlib import Path
from typing import TypeVar

from geomviz.core.errors import InputError
from geomviz.core.files import File, PathLike
from geomviz.core.limits import MAX_ANNOTATION_BYTES, MAX_UPLOAD_BYTES
from geomviz.core.texts import Texts
from geomviz.formats.listing import Listing, Mapped
from geomviz.formats.zips import Member, members
from geomviz.pixels.decode import IMAGE_SUFFIXES

Source = File | Member | str
"""An upload, a file in a zip, or a path on disk. `as_file` reads it."""
Folder = Mapping[str, Source]
"""Files by their path in the folder, written with forward slashes."""
S = TypeVar("S")

LABEL_SUFFIXES = (".xml", ".txt", ".json", ".jsonl", ".ndjson", ".odgt", ".csv", ".tsv", ".box")
YAML_SUFFIXES = (".yaml", ".yml")
IMAGES_FOR = {"labels": "images", "annotations": "jpegimages", "label_2": "image_2", "labeltxt": "images"}
"""The folder of images that lies beside each folder of labels."""


def on_paths(names: Iterable[str], path_of: Callable[[str], str]) -> Folder:
    """Files on disk. Only their names are kept."""
    packed = Texts(sorted(names))
    return Listing[Source](packed, Mapped(path_of, packed))


def suffix_of(name: str) -> str:
    return name[name.rfind(".") :].lower()


def folder_of(name: str) -> str:
    """With its last slash; empty at the top."""
    return name[: name.rfind("/") + 1]


def with_suffix(folder: Folder, suffixes: Iterable[str]) -> Folder:
    wanted, files = frozenset(suffixes), Listing.of(folder)
    return files.where(suffix_of(name) in wanted for name in files)


def is_zip(name: PathLike) -> bool:
    return suffix_of(os.fspath(name)) == ".zip"


def unzipped(archive: File | PathLike) -> Folder:
    """Every file of a zip. None is unpacked until it is read."""
    files, member = members(archive if isinstance(archive, File) else os.fspath(archive))
    numbers = _named_apart(files)
    return Listing[Source](Texts(numbers), Mapped(member, array("i", numbers.values())))


def uploaded(files: Iterable[File]) -> dict[str, Source]:
    """A zip stands for its files, unless it came inside a folder. Of several, each is a folder."""
    files, found = list(files), list[tuple[str, Source]]()
    zips = _named_apart((file.name, file) for file in files if is_zip(file.name) and "/" not in file.name)
    for name, archive in zips.items():
        folder = f"{name}/" if len(zips) > 1 else ""
        found += [(folder + inner, member) for inner, member in unzipped(archive).items()]
    found += [(file.name, file) for file in files if not is_zip(file.name) or "/" in file.name]
    return _named_apart(found)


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


def on_disk(root: Path) -> Folder:
    """Every file under `root`, in order of name. Links to folders are followed.

    A folder that is hidden, or was seen before, is not entered: it is listed with a slash at its end.
    """
    if not os.path.isdir(root):  # noqa: PTH112 (unlike Path.is_dir, it never raises)
        raise InputError(f"{root} is not a folder. Check the path.")
    found: list[str] = []
    seen = {os.path.realpath(root)}
    unlistable: list[OSError] = []
    for parent, folders, names in os.walk(root, onerror=unlistable.append, followlinks=True):
        entered = []
        for _, name in sorted((Path(parent, name).is_symlink(), name) for name in folders):
            if name[0] == "." or (real := os.path.realpath(Path(parent, name))) in seen:
                names.append(f"{name}/")
            else:
                seen.add(real)
                entered.append(name)
        folders[:] = entered
        prefix = "".join(f"{part}/" for part in Path(parent).relative_to(root).parts)
        found += (prefix + name for name in names)
    for error in unlistable[:1]:
        raise InputError(f"Cannot list {error.filename}: {error.strerror}. Check its permissions.")
    return on_paths(found, partial(add, f"{root}{os.sep}"))


def folder_at(path: PathLike) -> Folder:
    """The files of a folder or a zip on disk."""
    return unzipped(path) if is_zip(path) and not os.path.isdir(path) else on_disk(Path(path))  # noqa: PTH112


def images_beside(labels: Path) -> tuple[Path, Folder]:
    """The images of a label file or folder, and where YOLO, VOC, KITTI and DOTA keep them."""
    folder = (labels if labels.is_dir() else labels.parent).absolute()
    for place in (folder, *folder.parents):
        if wanted := IMAGES_FOR.get(place.name.lower()):
            for twin in place.parent.glob("*"):
                if twin.name.lower() == wanted and (images := twin / folder.relative_to(place)).is_dir():
                    return images, on_disk(images)
            break
    namesakes = folder.glob(f"{glob.escape(labels.stem)}.*")
    return folder, with_suffix({path.name: str(path) for path in namesakes}, IMAGE_SUFFIXES)


def as_file(name: str, source: Source, limit: int = MAX_ANNOTATION_BYTES) -> File:
    """The content, under its name in the folder."""
    if isinstance(source, Member):
        return File(name, source.read(limit))
    return File(name, (source if isinstance(source, File) else File.read(source, limit)).data)


def as_image(name: str, source: Source) -> File | str:
    """What `as_photo` takes."""
    return File(name, source.read(MAX_UPLOAD_BYTES)) if isinstance(source, Member) else source
