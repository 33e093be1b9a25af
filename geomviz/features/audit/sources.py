"""Anything that stands for a data set, as a `Dataset`."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TypeAlias

from geomviz.core.errors import InputError
from geomviz.core.files import File, PathLike
from geomviz.core.limits import MAX_ANNOTATION_BYTES
from geomviz.core.signature import Progress
from geomviz.formats import folders
from geomviz.formats.boxes.annotations import Annotations
from geomviz.formats.boxes.merge import concatenated
from geomviz.formats.boxes.names import Names, agreed_names, find_names, read_names
from geomviz.formats.boxes.reading import AUTO, Reading
from geomviz.formats.data_yaml import YAML_SUFFIXES, listed_in_yaml
from geomviz.formats.dataset import Dataset, read_dataset
from geomviz.formats.folders import Folder
from geomviz.pixels import examples
from geomviz.pixels.decode import IMAGE_SUFFIXES

DatasetLike: TypeAlias = Dataset | PathLike | File | Sequence[File]
EXAMPLE = f"{examples.PREFIX}photos"


def load_dataset(
    source: DatasetLike,
    images: PathLike | None = None,
    names: File | PathLike | None = None,
    reading: Reading = AUTO,
    progress: Progress | None = None,
) -> Dataset:
    if isinstance(source, Dataset):
        return source
    if source == EXAMPLE:
        return _example()
    files: Folder
    missing: Mapping[str, str] = {}
    is_collection = True  # One annotation file is not, and is read whatever its name.
    if not isinstance(source, str | os.PathLike):
        files = folders.uploaded([source] if isinstance(source, File) else source)
    elif os.path.isdir(source):  # noqa: PTH112 (unlike Path.is_dir, it never raises)
        files = folders.on_disk(Path(source))
    elif (suffix := folders.suffix_of((path := Path(source)).name)) in YAML_SUFFIXES:
        files, missing = listed_in_yaml(path)
    else:
        files, is_collection = {path.name: str(path)}, suffix in IMAGE_SUFFIXES
    pictures = _pictures(source, files, images)
    labels = folders.label_files(files, pictures) if is_collection else files
    if not (labels or pictures):
        raise InputError(
            "No labels and no images were found. Give an annotation file, or a folder that holds some."
        )
    if names is None:
        classes = _names_in(files, labels)
    else:
        classes = read_names(names if isinstance(names, File) else File.read(names, MAX_ANNOTATION_BYTES))
    read = read_dataset(
        labels, pictures, reading, names=classes, unlabelled_too=is_collection, progress=progress
    )
    return replace(read, unreadable={**missing, **read.unreadable})


def _pictures(source: DatasetLike, files: Folder, images: PathLike | None) -> Folder:
    """Those of the folder given, or else those among the files, or else those where the layout keeps them."""
    if images is not None:
        if pictures := folders.with_suffix(folders.on_disk(Path(images)), IMAGE_SUFFIXES):
            return pictures
        raise InputError(f"There are no images in {images}. Check the path.")
    pictures = folders.with_suffix(files, IMAGE_SUFFIXES)
    if pictures or not isinstance(source, str | os.PathLike) or not os.path.exists(source):  # noqa: PTH110
        return pictures
    return folders.images_beside(Path(source))


def _names_in(files: Folder, labels: Folder) -> Names | None:
    """For YOLO labels: the class names nearest the top of the folder, or else those above it."""
    name, source = next(iter(labels.items()), ("", ""))
    if folders.suffix_of(name) != ".txt":
        return None
    found = [name for name in files if folders.is_names_file(name)]
    for depth in sorted({name.count("/") for name in found}):
        if names := agreed_names(folders.as_file(n, files[n]) for n in found if n.count("/") == depth):
            return names
    return find_names(source) if isinstance(source, str) else None


def _example() -> Dataset:
    references = {f"{name}.jpg": examples.PREFIX + name for name in examples.EXAMPLES}
    sets = [
        Annotations.of(examples.boxes(ref), name, examples.photo(ref).size)
        for name, ref in references.items()
    ]
    return Dataset(concatenated(sets), {}, references, {})
