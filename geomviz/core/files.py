"""Reading and writing files, with every failure turned into a refusal."""

import io
import json
import os
import re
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

NOT_WESTERN = re.compile(
    rb"(?<![A-Za-z\x80-\xff])[\x80-\xff]{2,}(?![A-Za-z\x80-\xff])|[\x80-\xff]{4,}|[\x81\x8d\x8f\x90\x9d]"
    rb"|(?:[\x82\x83][@-~]){2,}"
)
"""What Windows-1252 text does not have: words without a plain letter, or bytes that it leaves unused."""
_inputs: ContextVar[set[tuple[int, int]]] = ContextVar("inputs")


class UnknownEncoding(InputError):
    """Text that is not Unicode, and whose encoding the user must name."""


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

    def text(self, encoding: str = "") -> str:
        """`encoding` is for a file that is not Unicode. With none, only Western text is read."""
        try:
            text = self.data.decode(json.detect_encoding(self.data))
        except UnicodeError:
            text = "\0" if b"\0" in self.data else self._legacy_text(encoding)
        if "\0" in text:
            raise InputError(f"{self.name} is not text. Check that it is the file you meant, saved as UTF-8.")
        return text

    def _legacy_text(self, encoding: str) -> str:
        if not encoding and NOT_WESTERN.search(self.data):
            raise UnknownEncoding(f"{self.name} is neither UTF-8 nor Western text. Save it as UTF-8.")
        try:
            return self.data.decode(encoding or "cp1252").encode().decode()
        except (LookupError, ValueError) as error:
            raise InputError(f"{self.name} is not text in {quoted(encoding)}. Check the encoding.") from error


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
