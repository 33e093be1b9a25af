"""For a phone or a board: test images that go out as files, and the outputs that come back."""

import io
import math
import os
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, get_args

import numpy as np

from geomviz.core.errors import InputError, quoted
from geomviz.core.files import File, PathLike, writing
from geomviz.core.limits import MAX_TENSOR_BYTES
from geomviz.core.words import count, listed
from geomviz.differences.account import Account
from geomviz.differences.readings import readings_of
from geomviz.features.check.subjects import Answer, Model, Subject
from geomviz.formats.dumps import read_dump
from geomviz.formats.folders import Folder, Source, as_file, folder_at, is_zip, suffix_of, unzipped
from geomviz.geometry.views import view_sizes
from geomviz.measuring.patterns import Case, Pattern, Size
from geomviz.pixels.decode import IMAGE_SUFFIXES
from geomviz.pixels.photo import Photo

_NAME = re.compile(rf"(?<!\d)\d+x\d+-(?:{'|'.join(get_args(Pattern))})")
_CONFIGS = (".json", ".yml", ".yaml", ".txt")
_TYPES = {4: "float32", 1: "uint8", 2: "float16", 8: "float64"}
_NAMING = "Save each tensor under its image's name: {0}.png gives {0}.npy, or raw bytes in {0}.bin."


def image_files(cases: Sequence[Case]) -> Iterator[File]:
    for case in cases:
        stream = io.BytesIO()
        case.image().save(stream, "PNG", compress_level=1)
        yield File(f"{case.name}.png", stream.getvalue())


def save_images(cases: Sequence[Case], folder: PathLike) -> None:
    try:
        Path(folder).mkdir(parents=True, exist_ok=True)
    except (OSError, ValueError) as error:
        raise InputError(
            f"Cannot make the folder {quoted(os.fspath(folder), 200)}. Choose another."
        ) from error
    for file in image_files(cases):
        with writing(Path(folder, file.name)) as stream:
            stream.write(file.data)


def folder_of_outputs(candidate: object) -> tuple[str, Folder] | None:
    """A zip, or a folder that is not a model's: it holds a file named after a test image, or no config."""
    if isinstance(candidate, File):
        return (candidate.name, unzipped(candidate)) if is_zip(candidate.name) else None
    if not isinstance(candidate, str | os.PathLike):
        return None
    name = os.fspath(candidate)
    if is_zip(name) and os.path.isfile(name):  # noqa: PTH113 (it never raises)
        return name, folder_at(name)
    if not os.path.isdir(name):  # noqa: PTH112
        return None
    files = folder_at(name)
    is_model = any(suffix_of(file) in _CONFIGS for file in files) and not any(map(_NAME.search, files))
    return None if is_model else (name, files)


class Outputs(Subject):
    """Raw bytes take the reference's shape, and the type that most files have the length for."""

    def __init__(self, name: str, files: Folder, reference: Model, cases: Sequence[Case]) -> None:
        self.name, self._reference = name, reference
        self._files = _matched(name, files, cases)
        self._cases = {f"{case.name}.png": case for case in cases}
        self._shapes: dict[Size, tuple[int, ...]] = {}
        self._raw_type: np.dtype[Any] | None = None

    def account(self, size: Size) -> Account | str:
        return ""

    def answer(self, photo: Photo) -> Answer:
        case = self._cases[photo.name]
        dump = read_dump(self._read(case))
        if dump.dtype is None:
            tensor = self._raw(case, dump.name, dump.data)
        elif dump.data.size != (declared := math.prod(dump.dims) * dump.dtype.itemsize):
            raise InputError(
                f"{dump.name} in {self.name} declares {declared:,} bytes, and holds {dump.data.size:,}. "
                "Check that it was written and copied in full."
            )
        else:
            tensor = dump.data.view(dump.dtype).reshape(dump.dims)
        return Answer(tensor, tensor.dtype.name)

    def _read(self, case: Case) -> File:
        return as_file(*self._files[case.name], MAX_TENSOR_BYTES)

    def _shape(self, case: Case) -> tuple[int, ...]:
        if case.size not in self._shapes:
            recipe = self._reference.recipe
            self._shapes[case.size] = (
                recipe.tensor(case.photo()).shape
                if self._reference.is_code
                else recipe.shape(recipe.plan_one(case.size))
            )
        return self._shapes[case.size]

    def _raw(self, case: Case, name: str, data: np.ndarray) -> np.ndarray:
        if self._raw_type is None:
            self._raw_type = self._usual_type()
        dtype, shape = self._raw_type, self._shape(case)
        values, odd = divmod(data.size, dtype.itemsize)
        if odd or not (values == math.prod(shape) or self._is_other_geometry(case, values)):
            raise InputError(
                f"{name} in {self.name} holds {count(data.size, 'byte')}, where {list(shape)} of {dtype} "
                f"takes {math.prod(shape) * dtype.itemsize:,}. Check that it was written and copied in full. "
                "If its shape is meant to differ, save it as .npy."
            )
        return data.view(dtype)

    def _usual_type(self) -> np.dtype[Any]:
        some = list(self._cases.values())[:12]
        widths = Counter(len(self._read(case).data) / math.prod(self._shape(case)) for case in some)
        width = max(_TYPES, key=lambda width: sum(n for w, n in widths.items() if abs(w / width - 1) < 0.2))
        return np.dtype(_TYPES[width])

    def _is_other_geometry(self, case: Case, values: int) -> bool:
        """Whether the length is that of another resize or grid, and not of a file that was cut short."""
        account = self._reference.account(case.size)
        if isinstance(account, str) or len({self._shape(other) for other in self._cases.values()}) == 1:
            return False
        size = view_sizes(account.plan)[0]
        return any(
            "patch" in output.packing
            or np.abs(np.subtract(sizes[0], size)).max() <= 2
            or not np.gcd.reduce([*sizes[0], *size]) % 8
            for output, sizes in readings_of(account, (values,))
            if ("patch" in output.packing) == ("patch" in account.output.packing)
        )


def _matched(folder: str, files: Folder, cases: Sequence[Case]) -> Mapping[str, tuple[str, Source]]:
    """By the image's name, wherever it stands in the file's path. Images and hidden files are passed over."""
    wanted = {case.name for case in cases}
    found: dict[str, tuple[str, Source]] = {}
    strays = []
    for name, source in files.items():
        if name.endswith("/") or re.search(r"(^|/)(\.|__MACOSX)", name) or suffix_of(name) in IMAGE_SUFFIXES:
            continue
        key = next(reversed(_NAME.findall(name)), "")
        if key not in wanted:
            strays.append(name)
        elif suffix_of(name) in (*_CONFIGS, ".log"):
            continue
        elif found.setdefault(key, (name, source))[0] != name:
            raise InputError(f"{folder} has two outputs for {key}.png: {found[key][0]} and {name}. Keep one.")
    if missing := [case.name for case in cases if case.name not in found]:
        lacks = (
            f"{len(missing)} of the {len(wanted)} test images: {listed(missing, 3)}"
            if found
            else "any test image"
        )
        others = f" It holds {listed(strays, 3)}, named after none of them." if strays else ""
        again = " The images must be those for the same reference, settings and limit."
        is_stale = not found or any(map(_NAME.search, strays))
        raise InputError(
            f"{folder} has no output for {lacks}.{others} {_NAMING.format(missing[0])}{again * is_stale}"
        )
    return found
