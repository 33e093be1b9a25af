"""A tensor dump: a `.npy` file, or bytes with no header. Nothing is ever unpickled."""

import io
import math
import secrets
from dataclasses import dataclass, field, replace
from tokenize import TokenError
from typing import Any

import numpy as np
from numpy.lib import format as npy
from numpy.typing import ArrayLike

from geomviz.core.arrays import Bytes
from geomviz.core.errors import InputError
from geomviz.core.files import File
from geomviz.core.result import Finding

_SAVE = "Save the one array with numpy.save, or its bytes with tofile."
_OTHER_KINDS = {
    (b"PK\x03\x04",): "a zip archive, such as .npz or .pt",
    (
        b"\x80\x02cnumpy",
        b"\x80\x02\x8a\nl",
        b"\x80\x04\x95",
        b"\x80\x05\x95",
    ): "a pickle, which is never opened",
    (b"\x89PNG\r\n", b"\xff\xd8\xff\xe0\x00", b"\xff\xd8\xff\xe1"): "an image file, not a tensor",
}


@dataclass(frozen=True, eq=False)
class Dump:
    name: str
    data: Bytes
    load: str
    """A numpy expression that gives `data` from the file."""
    dims: tuple[int, ...] = ()
    """What the header declares, which the bytes may contradict."""
    dtype: np.dtype[Any] | None = None
    findings: tuple[Finding, ...] = ()
    key: str = field(default_factory=lambda: secrets.token_hex(16))
    """Stands for the bytes in caches."""


def read_dump(file: File) -> Dump:
    for starts, kind in _OTHER_KINDS.items():
        if file.data.startswith(starts):
            raise InputError(f"{file.name} is {kind}. {_SAVE}")
    raw = Dump(file.name, np.frombuffer(file.data, np.uint8), f"np.fromfile({file.name!r}, np.uint8)")
    dump = _read_npy(file) if file.data.startswith(npy.MAGIC_PREFIX) else raw
    if not dump.data.size:
        raise InputError(f"{file.name} holds no data. Check that the dump was written in full.")
    return dump


def npy_file(name: str, array: ArrayLike) -> File:
    stream = io.BytesIO()
    try:
        np.save(stream, array, allow_pickle=False)
    except ValueError as error:
        raise InputError("The dump is not an array of numbers. Give an array, bytes or a file.") from error
    return File(name, stream.getvalue())


def _read_npy(file: File) -> Dump:
    dims, fortran, dtype, start = _read_header(file)
    if dtype.kind not in "biuf" or dtype.itemsize > 8:
        holds = (
            "pickled objects, which are never opened" if dtype.hasobject else "values that are not numbers"
        )
        raise InputError(f"{file.name} holds {holds}. Save a plain array of integers or floats.")
    data, declared = np.frombuffer(file.data, np.uint8)[start:], math.prod(dims) * dtype.itemsize
    dump = Dump(file.name, data, f"np.load({file.name!r}).tobytes()", dims, dtype)
    if data.size != declared:
        text = f"The header of the file declares {declared:,} bytes, but {data.size:,} follow it."
        load = f"np.fromfile({file.name!r}, np.uint8, offset={start})"
        return replace(dump, load=load, findings=(Finding(text, "fault"),))
    if not fortran:
        return dump
    text = (
        "The array was saved in Fortran order. It is read here as numpy indexes it, but code that takes "
        "its data pointer sees the axes reversed: pass it through numpy.ascontiguousarray."
    )
    in_c_order = data.view(dtype).reshape(dims, order="F").ravel().view(np.uint8)
    return replace(dump, data=in_c_order, findings=(Finding(text, "warning"),))


def _read_header(file: File) -> tuple[tuple[int, ...], bool, np.dtype[Any], int]:
    stream = io.BytesIO(file.data)
    damaged = InputError(f"{file.name} has a damaged .npy header. {_SAVE}")
    try:
        read = npy.read_array_header_1_0 if npy.read_magic(stream) == (1, 0) else npy.read_array_header_2_0
        dims, fortran, dtype = read(stream)
    except (
        ValueError,
        TypeError,
        LookupError,
        SyntaxError,
        TokenError,
        RecursionError,
        MemoryError,
    ) as error:
        raise damaged from error
    if len(dims) > 32 or not all(0 <= size < 2**40 for size in dims):
        raise damaged
    return tuple(map(int, dims)), fortran, dtype, stream.tell()
