"""Zip files, whose members are unpacked one at a time, into memory. Nothing is ever written to disk."""

import io
import os
import zipfile
import zlib
from array import array
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property, partial
from operator import attrgetter
from typing import Any, BinaryIO

import numpy as np

from geomviz.core.arrays import Bools
from geomviz.core.errors import InputError, quoted
from geomviz.core.files import File, reading
from geomviz.core.limits import MAX_UNZIPPED_BYTES, MAX_UNZIPPED_UPLOAD_BYTES, MAX_ZIP_MEMBERS
from geomviz.core.texts import Texts
from geomviz.core.words import byte_size

_FIELDS = ("header_offset", "flag_bits", "compress_type", "compress_size", "file_size", "CRC")
_ENCRYPTED = 1
_ZIP64_END = b"PK\x06\x06"
_LONGEST_END = 2**16 + 100  # the closing records and a comment
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, OSError, ValueError, OverflowError, RuntimeError)


class _Opened:
    """A zip with its directory in columns. zipfile's own takes 500 bytes a member."""

    def __init__(self, archive: zipfile.ZipFile) -> None:
        infos = archive.infolist()
        self.zip, self.names = archive, Texts(info.filename for info in infos)
        self._stored_names = {
            n: one.orig_filename for n, one in enumerate(infos) if one.orig_filename != one.filename
        }
        for info in infos:
            info.header_offset %= 2**64  # Negative if bytes are missing, which need not spoil later members.
        self.columns = {field: array("Q", map(attrgetter(field), infos)) for field in _FIELDS}
        self.overlapping = _overlapping(self.columns["header_offset"], self.columns["compress_size"])
        infos.clear()
        archive.NameToInfo.clear()

    def __len__(self) -> int:
        return len(self.names)

    def info(self, index: int) -> zipfile.ZipInfo:
        info = zipfile.ZipInfo(self._stored_names.get(index, self.names[index]))
        for field, column in self.columns.items():
            setattr(info, field, column[index])
        return info


def _overlapping(starts: "array[int]", lengths: "array[int]") -> Bools:
    """The members that reach into the next, by which a zip could have its bytes read a million times."""
    order, marks = np.argsort(starts), np.zeros(len(starts), dtype=np.bool_)
    marks[order[:-1]] = np.take(lengths, order[:-1]) > np.diff(np.take(starts, order))
    return marks


@dataclass(frozen=True)
class _Archive:
    source: File | str

    @property
    def name(self) -> str:
        return self.source.name if isinstance(self.source, File) else self.source

    @cached_property
    def opened(self) -> _Opened:
        content = io.BytesIO(self.source.data) if isinstance(self.source, File) else self.source
        try:
            # macOS writes its names in UTF-8, and does not say so.
            return _Opened(zipfile.ZipFile(content, metadata_encoding="utf-8"))
        except UnicodeDecodeError:
            return _Opened(zipfile.ZipFile(content))

    def __reduce__(self) -> tuple[Any, ...]:
        return _Archive, (self.source,)


@dataclass(frozen=True)
class Member:
    """A file in a zip, not yet unpacked."""

    archive: _Archive
    index: int

    def read(self, limit: int) -> bytes:
        with _refusing(self.archive.name):
            info = self.archive.opened.info(self.index)
        name = f"{info.filename} in {self.archive.name}"
        if info.file_size > limit:
            raise InputError(f"{name} is past the limit of {byte_size(limit)}. Use a smaller file.")
        with _refusing(name), self.archive.opened.zip.open(info) as stream:
            if self.archive.opened.overlapping[self.index]:
                raise zipfile.BadZipFile
            # With a size, zipfile stops there however much more the data would unpack to.
            return stream.read(info.file_size + 1)


def members(source: File | str) -> tuple[Iterator[tuple[str, int]], Callable[[int], Member]]:
    """Each file's name as stored and its number; and the member of a number.

    The limits are checked from the zip's directory alone.
    """
    archive = _Archive(source)
    content = io.BytesIO(source.data) if isinstance(source, File) else reading(source)
    with content as stream, _refusing(archive.name):
        _check_count(archive.name, _declared_count(stream))
        opened = archive.opened
    _check_count(archive.name, len(opened))
    limit = MAX_UNZIPPED_UPLOAD_BYTES if isinstance(source, File) else MAX_UNZIPPED_BYTES
    if (size := sum(opened.columns["file_size"])) > limit:
        raise InputError(
            f"{archive.name} unpacks to {byte_size(size)}, past the limit of {byte_size(limit)}. "
            "Unpack it, and give the folder to the command."
        )
    for name, flags, method in zip(
        opened.names, opened.columns["flag_bits"], opened.columns["compress_type"], strict=True
    ):
        if flags & _ENCRYPTED:
            raise InputError(f"{archive.name} is encrypted. Unpack it with its password, and give the files.")
        # zipfile cannot bound what the other methods unpack to.
        if method not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise InputError(
                f"{archive.name} packs {quoted(name)} by a method other than Deflate. "
                "Unpack it, and give the files."
            )
    files = ((name, index) for index, name in enumerate(opened.names) if not name.endswith(("/", "\\")))
    return files, partial(Member, archive)


def _declared_count(stream: BinaryIO) -> int:
    """The count of a zip with over 65,535 members, whose directory may be too long to read; else 0."""
    stream.seek(max(stream.seek(0, os.SEEK_END) - _LONGEST_END, 0))
    _, found, record = stream.read().rpartition(_ZIP64_END)
    return int.from_bytes(record[28:36], "little") if found and b"PK\x06\x07" in record else 0


def _check_count(name: str, total: int) -> None:
    if total > MAX_ZIP_MEMBERS:
        raise InputError(
            f"{name} holds {total:,} files, past the limit of {MAX_ZIP_MEMBERS:,}. "
            "Unpack it, and give the folder to the command."
        )


@contextmanager
def _refusing(name: str) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except _DAMAGE as error:
        raise InputError(
            f"Cannot unpack {name}: it is damaged, cut short or not a zip. Copy or download it again."
        ) from error


def zip_names(file: File) -> list[str] | None:
    """None unless it is a zip archive."""
    if not file.data.startswith(b"PK\x03\x04"):
        return None
    try:
        with zipfile.ZipFile(io.BytesIO(file.data)) as archive:
            return archive.namelist()
    except (zipfile.BadZipFile, ValueError, NotImplementedError) as error:
        raise InputError(f"{file.name} is a damaged zip archive. Check that it is complete.") from error
