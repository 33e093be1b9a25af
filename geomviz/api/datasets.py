"""Anything that stands for a data set, as a `Dataset`."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import TypeAlias

from geomviz import examples
from geomviz.core.errors import InputError
from geomviz.core.files import File, PathLike
from geomviz.formats import folders
from geomviz.formats.boxes.annotations import Annotations
from geomviz.formats.boxes.merge import concatenated
from geomviz.formats.boxes.names import Names, agreed_names, find_names, read_names
from geomviz.formats.boxes.reading import AUTO, Reading
from geomviz.formats.dataset import Dataset, Progress, read_dataset
from geomviz.formats.folders import Folder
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
    files, whole = _listed(source)
    pictures = folders.with_suffix(files if images is None else folders.on_disk(Path(images)), IMAGE_SUFFIXES)
    if images is not None and not pictures:
        raise InputError(f"There are no images in {images}. Check the path.")
    if (
        not pictures
        and isinstance(source, str | os.PathLike)
        and (twin := folders.images_beside(Path(source)))
    ):
        pictures = folders.with_suffix(folders.on_disk(twin), IMAGE_SUFFIXES)
    labels = folders.label_files(files, pictures) if whole else files
    if not (labels or pictures):
        raise InputError(
            "No labels and no images were found. Give an annotation file, or a folder that holds some."
        )
    classes = (
        _names_in(files, labels)
        if names is None
        else read_names(names if isinstance(names, File) else File.read(names))
    )
    return read_dataset(labels, pictures, reading, names=classes, unlabelled_too=whole, progress=progress)


def _listed(source: PathLike | File | Sequence[File]) -> tuple[Folder, bool]:
    """The files, and whether they are a collection to look through rather than one annotation file."""
    if not isinstance(source, str | os.PathLike):
        return folders.uploaded([source] if isinstance(source, File) else source), True
    path = Path(source)
    if os.path.isdir(path):  # noqa: PTH112
        return folders.on_disk(path), True
    if folders.suffix_of(path.name) in folders.YAML_SUFFIXES:
        return {path.name: str(path), **folders.listed_in_yaml(path)}, True
    return {path.name: str(path)}, folders.suffix_of(path.name) in IMAGE_SUFFIXES


def _names_in(files: Folder, labels: Folder) -> Names | None:
    """For YOLO labels: the class names nearest the top of the folder, or else those above it."""
    name, source = next(iter(labels.items()), ("", ""))
    if folders.suffix_of(name) != ".txt":
        return None
    found = [name for name in files if folders.is_names_file(name)]
    for depth in sorted({name.count("/") for name in found}):
        if names := agreed_names(folders.as_file(n, files[n]) for n in found if n.count("/") == depth):
            return names
    return None if isinstance(source, File) else find_names(source)


def _example() -> Dataset:
    references = {f"{name}.jpg": examples.PREFIX + name for name in examples.EXAMPLES}
    sets = [
        Annotations.of(examples.boxes(ref), name, examples.photo(ref).size)
        for name, ref in references.items()
    ]
    return Dataset(concatenated(sets), {}, references, {})
