"""Anything that stands for a data set, as a `Dataset`."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import TypeAlias

from geomviz.core.collector import collector_paused
from geomviz.core.errors import InputError
from geomviz.core.files import File, PathLike
from geomviz.core.limits import MAX_ANNOTATION_BYTES
from geomviz.formats import account, folders
from geomviz.formats.boxes.annotations import Annotations
from geomviz.formats.boxes.match import entry_named
from geomviz.formats.boxes.merge import concatenated
from geomviz.formats.boxes.names import read_names
from geomviz.formats.boxes.reading import AUTO, Reading
from geomviz.formats.data_yaml import listed_in_yaml
from geomviz.formats.dataset import Dataset, read_dataset
from geomviz.formats.heap import release_freed
from geomviz.formats.inputs import BoxFile, raw_of
from geomviz.formats.inventory import Inventory
from geomviz.formats.listing import Listing
from geomviz.pixels import examples
from geomviz.pixels.decode import IMAGE_SUFFIXES

DatasetLike: TypeAlias = Dataset | BoxFile | PathLike | File | Sequence[File]
EXAMPLE = f"{examples.PREFIX}photos"


@collector_paused()
def load_dataset(
    source: DatasetLike,
    images: PathLike | None = None,
    names: File | PathLike | None = None,
    reading: Reading = AUTO,
    headers_only: bool = False,
) -> Dataset:
    """`names` and `reading` go over what a `BoxFile` says. `headers_only` is as for `Inventory`."""
    if isinstance(source, Dataset):
        return source
    if source == EXAMPLE:
        return _example()
    given = source if isinstance(source, BoxFile) else BoxFile(source)  # type: ignore[arg-type]
    names, reading = names or given.names, reading.over(given.reading)
    files, classes = _collection(given.source), None
    if files is None:
        files = _one_file(BoxFile(given.source, names, **reading.changed()), reading.entry)
    elif names is not None:
        listed = names if isinstance(names, File) else File.read(names, MAX_ANNOTATION_BYTES)
        classes = read_names(listed, reading.encoding)
        del listed
    files.headers_only = headers_only
    _add_images(files, given.source, images)
    dataset = read_dataset(files, reading, names=classes, model=given.recipe())
    del files
    release_freed(len(dataset.annotations.boxes))
    return dataset


def _one_file(given: BoxFile, entry: str) -> Inventory:
    only = raw_of(given, stream=True).unsaved()
    only = only.only(entry_named(only, entry)) if entry else only
    file = os.fspath(given.source) if isinstance(given.source, str | os.PathLike) else File(only.name, b"")
    files = Listing[folders.Source]([only.name], [file])
    return Inventory(files, labels=files, only=only)


def _collection(source: object) -> Inventory | None:
    """None for one annotation file, which is read whatever its name, and for boxes that are in no file."""
    if isinstance(source, str | os.PathLike):
        path = Path(source)
        if os.path.isdir(source) or folders.is_zip(source):  # noqa: PTH112 (Path.is_dir may raise)
            return Inventory.of(folders.folder_at(source))
        if (suffix := folders.suffix_of(path.name)) in folders.YAML_SUFFIXES:
            return listed_in_yaml(path)
        return Inventory.of({path.name: str(path)}) if suffix in IMAGE_SUFFIXES else None
    files = [source] if isinstance(source, File) else source
    if not (isinstance(files, Sequence) and all(isinstance(file, File) for file in files)):
        return None
    if isinstance(source, File) and folders.suffix_of(source.name) not in (".zip", *IMAGE_SUFFIXES):
        return None
    return Inventory.of(folders.uploaded(files))


def _add_images(files: Inventory, source: object, images: PathLike | None) -> None:
    """Those of the folder given; or, if the files have none, those where the layout keeps them."""
    if images is not None:
        files.take_images_from(folders.folder_at(images), Path(images).as_posix())
        if not files.images:
            raise InputError(f"There are no images in {images}. Check the path.")
    elif not files.images and isinstance(source, str | os.PathLike) and os.path.exists(source):  # noqa: PTH110
        place, beside = folders.images_beside(Path(source))
        if beside:
            files.take_images_from(beside, place.name)


def _example() -> Dataset:
    references = {f"{name}.jpg": examples.PREFIX + name for name in examples.EXAMPLES}
    sets = [Annotations.of(examples.boxes(r), name, examples.photo(r).size) for name, r in references.items()]
    return Dataset(concatenated(sets), references, dict.fromkeys(references, account.IMAGE))
