"""Reading and writing files, with every failure turned into a refusal."""

import io
import math
import os
import secrets
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from geomviz.core.errors import InputError, quoted
from geomviz.core.limits import MAX_UPLOAD_BYTES
from geomviz.core.words import byte_size

PathLike = str | os.PathLike[str]

_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252"]
_inputs: ContextVar[set[tuple[int, int]]] = ContextVar("inputs")


@dataclass(frozen=True)
class File:
    """Content with a name: read from disk, uploaded or pasted. Readers take this, never a path."""

    name: str
    data: bytes

    @classmethod
    def read(cls, path: PathLike, limit: int = MAX_UPLOAD_BYTES) -> "File":
        with reading(path) as stream:
            size = os.fstat(stream.fileno()).st_size
            # A pipe or a device reports no size, so it is read up to the smaller limit.
            limit = limit if size else min(limit, MAX_UPLOAD_BYTES)
            data = stream.read((size or limit) + 1) if size <= limit else b""
        if max(size, len(data)) > limit:
            raise InputError(f"{path} is past the limit of {byte_size(limit)}. Use a smaller file.")
        return cls(Path(path).name, data)

    def text(self) -> str:
        from charset_normalizer import from_bytes

        # Left to choose among all code pages, it reads a short Western file as Arabic or EBCDIC.
        # What is valid UTF-8 is that, however odd it looks: labels mix scripts and signs.
        matches = from_bytes(self.data, threshold=math.inf, cp_isolation=_ENCODINGS)
        match = min(matches, key=lambda one: one.encoding != "utf_8", default=None)
        if match is None or "\0" in str(match):
            raise InputError(f"{self.name} is not text. Check that it is the file you meant, saved as UTF-8.")
        return str(match)


def zipped(files: Iterable[File]) -> bytes:
    """An archive with no dates in it, so the same files always give the same bytes."""
    import zipfile

    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w") as archive:
        for file in files:
            archive.writestr(zipfile.ZipInfo(file.name), file.data, zipfile.ZIP_DEFLATED)
    return stream.getvalue()


@contextmanager
def sparing_inputs() -> Iterator[None]:
    """Within this block, `writing` refuses to replace any file that has been read, by whatever name."""
    token = _inputs.set(_inputs.get(set()))
    try:
        yield
    finally:
        _inputs.reset(token)


@contextmanager
def reading(path: PathLike) -> Iterator[BinaryIO]:
    _check_name(path)
    try:
        with Path(path).open("rb") as stream:
            _inputs.get(set()).add(_identity(os.fstat(stream.fileno())))
            yield stream
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror or error}. Check the path.") from error


@contextmanager
def writing(path: PathLike) -> Iterator[BinaryIO]:
    """A stream whose content reaches `path` whole or not at all."""
    _check_name(path)
    target = Path(os.path.realpath(path))
    partial = target.parent / f".{secrets.token_hex(6)}.partial"
    try:
        if target.exists() and not target.is_file():
            raise InputError(f"Cannot write {path}: it is not an ordinary file. Give a file name.")
        if target.exists() and _identity(target.stat()) in _inputs.get(set()):
            raise InputError(f"{path} is one of the inputs. Choose another name for the output.")
        stream = partial.open("wb")
        try:
            with stream:
                yield stream
            partial.replace(target)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror or error}. Check the folder.") from error


def _check_name(path: PathLike) -> None:
    if "\0" in os.fspath(path):
        raise InputError(f"{quoted(os.fspath(path))} holds a NUL, which no file name can. Check the path.")


def _identity(status: os.stat_result) -> tuple[int, int]:
    return status.st_dev, status.st_ino
