"""A large file, left on disk so that it can be read a part at a time."""

import os
from collections.abc import Iterator
from contextlib import suppress

from geomviz.core.errors import InputError
from geomviz.core.files import File, PathLike, reading
from geomviz.core.limits import MAX_ANNOTATION_BYTES
from geomviz.core.progress import tell

LEFT_ON_DISK = 64 * 10**6


class OnDisk(File):
    """It is read whenever its content is asked for, and must not have changed."""

    def __init__(self, name: str, path: PathLike) -> None:
        object.__setattr__(self, "name", name)
        self.path = os.path.abspath(path)  # noqa: PTH100
        with reading(path) as stream:
            self.size, self._changed = _stamp(stream.fileno())

    def __repr__(self) -> str:
        return f"OnDisk({self.path!r})"

    @property
    def data(self) -> bytes:
        return self.part(0, self.size)

    def part(self, start: int, end: int) -> bytes:
        with reading(self.path) as stream:
            if _stamp(stream.fileno()) != (self.size, self._changed):
                raise InputError(f"{self.name} has changed since it was read. Read it again.")
            stream.seek(start)
            return stream.read(max(end - start, 0))


def left_on_disk(name: str, path: object) -> OnDisk | None:
    """None unless this is the path of a large file."""
    if isinstance(path, str | os.PathLike):
        with suppress(OSError, ValueError):
            if LEFT_ON_DISK <= os.path.getsize(path) <= MAX_ANNOTATION_BYTES:  # noqa: PTH202
                return OnDisk(name, path)
    return None


def loaded(file: File) -> File:
    return File(file.name, file.data) if isinstance(file, OnDisk) else file


def size_of(file: File) -> int:
    return file.size if isinstance(file, OnDisk) else len(file.data)


def bytes_of(file: File, start: int, end: int) -> bytes:
    return file.part(start, end) if isinstance(file, OnDisk) else file.data[start:end]


def parts_of(file: File, size: int, overlap: int = 0) -> Iterator[bytes]:
    return (bytes_of(file, at, at + size + overlap) for at in range(0, size_of(file), size))


def tell_read(file: File, done: int) -> None:
    """That so many bytes have been read."""
    if (total := size_of(file)) >= 10**6:
        tell(f"Reading {file.name} (MB)", done // 10**6, total // 10**6)


def _stamp(descriptor: int) -> tuple[int, int]:
    status = os.fstat(descriptor)
    return status.st_size, status.st_mtime_ns
