"""The files that the Code tab's code reads, for the inputs that came from the page and not from a disk.

Each argument has a folder to itself, so that no reader finds a neighbour. They lie in one that is named
after their content, so that the code cannot read an earlier download, or the file that the user edited.
"""

import zlib
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from geomviz.core.errors import InputError
from geomviz.core.files import File
from geomviz.formats.boxes.readers.own import own_file
from geomviz.formats.folders import as_file, uploaded
from geomviz.formats.inputs import load_inputs
from geomviz.geometry.boxes import Boxes
from geomviz.pixels.photo import Photo
from geomviz.recipes.recipe import Recipe
from geomviz.ui.call import inline

_MOST_INLINE_BOXES = 200


class CodeFiles:
    """`values` are a call's arguments. A list of files is a folder, and `photo` is `photo_file`."""

    def __init__(self, values: Mapping[str, Any], photo: Photo, photo_file: File | None = None) -> None:
        held = {name: _held(photo_file if value is photo else value, photo) for name, value in values.items()}
        self._held = {name: files for name, files in held.items() if files}
        checksum = 0
        for name, files in self._held.items():
            for file in files:
                checksum = zlib.crc32(file.data, zlib.crc32(ascii((name, file.name)).encode(), checksum))
        self.folder = f"geomviz-{checksum:08x}"
        self._values = values
        self.paths = {name: self._path(name) for name in self._held}
        """By argument."""

    def arguments(self) -> dict[str, Any]:
        """Those that are to be read from the files."""
        return {
            name: replace(value, name=path) if isinstance(value := self._values[name], Recipe) else path
            for name, path in self.paths.items()
        }

    def model_paths(self) -> dict[str, str]:
        """By the name that each model has on the page."""
        values = ((self._values[name], path) for name, path in self.paths.items())
        return {value.name: path for value, path in values if isinstance(value, Recipe)}

    def files(self) -> list[File]:
        found = []
        for name, files in self._held.items():
            if isinstance(self._values[name], list):
                found += [as_file(f"{self._home(name)}/{at}", one) for at, one in uploaded(files).items()]
            else:
                found += [File(f"{self._home(name)}/{_last_part(file)}", file.data) for file in files]
        return found

    def _home(self, argument: str) -> str:
        return f"{self.folder}/{argument}-input"  # beside "annotations" or "labels", images are looked for

    def _path(self, argument: str) -> str:
        is_folder = isinstance(self._values[argument], list)
        return self._home(argument) + ("" if is_folder else f"/{_last_part(self._held[argument][0])}")


def _held(value: object, photo: Photo) -> Sequence[File]:
    """The main file first."""
    if isinstance(value, Boxes):
        return () if _can_be_inline(value, photo) else [own_file(value)]
    if isinstance(value, Recipe):
        return value.files
    if isinstance(value, list):
        return [file for file in value if isinstance(file, File)]
    return [value] if isinstance(value, File) else ()


def _can_be_inline(boxes: Boxes, photo: Photo) -> bool:
    """Records do not state their units: a box under 1 px would be read as normalised."""
    if len(boxes) > _MOST_INLINE_BOXES or len(boxes.shapes):
        return False
    with suppress(InputError):
        read = load_inputs(photo, File("boxes", inline(boxes).encode(errors="replace"))).boxes
        return np.array_equal(read.xyxy, boxes.xyxy) and list(read.labels) == list(boxes.labels)
    return not len(boxes)


def _last_part(file: File) -> str:
    name = file.name.replace("\\", "/").rpartition("/")[2]
    return name if name.strip(".") else "unnamed"
