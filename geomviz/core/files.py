"""Reading and writing files, with every failure turned into a refusal."""

import io
import os
import shutil
import stat
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass, field
from pathlib import Path
from typing import BinaryIO

from geomviz.core.encodings import encoding_of
from geomviz.core.errors import InputError, quoted
from geomviz.core.limits import MAX_UPLOAD_BYTES
from geomviz.core.words import byte_size

PathLike = str | os.PathLike[str]

_TO_READ = os.O_RDONLY | getattr(os, "O_BINARY", 0)
_inputs: ContextVar[bytearray] = ContextVar("inputs")
"""The `_identity` of each file read, end to end: a set would take ten times the memory."""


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
        return cls(os.path.basename(path), data)  # noqa: PTH119

    def text(self, encoding: str = "") -> str:
        """`encoding` is for a file that is not Unicode. With none, only Western text is read."""
        return self.data.decode(encoding_of(self.name, lambda: [self.data], encoding))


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
    token = _inputs.set(_inputs.get(bytearray()))
    try:
        yield
    finally:
        _inputs.reset(token)


@contextmanager
def reading(path: PathLike) -> Iterator[BinaryIO]:
    _check_name(path)
    try:
        with open(path, "rb", io.DEFAULT_BUFFER_SIZE) as stream:  # noqa: PTH123 (twice as quick)
            _inputs.get(bytearray()).extend(_identity(os.fstat(stream.fileno())))
            yield stream
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror or error}. Check the path.") from error


def short_content(path: str, most: int) -> bytes | None:
    """In half the time of `reading`. None for any but a plain, readable file of at most so many bytes."""
    try:
        descriptor = os.open(path, _TO_READ)
        try:
            status = os.fstat(descriptor)
            if not stat.S_ISREG(status.st_mode) or status.st_size > most:
                return None
            data = os.read(descriptor, status.st_size + 1)
        finally:
            os.close(descriptor)
    except (OSError, ValueError):
        return None
    _inputs.get(bytearray()).extend(_identity(status))
    return data if len(data) == status.st_size else None


@dataclass
class _Outputs:
    """Outputs are made in hidden folders, each inside the folder that is to receive its content."""

    stages: list[Path] = field(default_factory=list)
    targets: set[Path] = field(default_factory=set)
    moves: list[tuple[Path, Path]] = field(default_factory=list)
    replaced: list[Path] = field(default_factory=list)
    """Older files, set aside until every output is in its place."""

    def staged(self, path: PathLike, target: Path, home: Path) -> Path:
        """Where to make `target`, which is `home` or lies below it."""
        if target in self.targets:
            raise InputError(f"Two outputs are both called {path}. Give each a name of its own.")
        self.targets.add(target)
        self.stages.append(stage := home / f".{os.urandom(6).hex()}.partial")
        stage.mkdir()
        return stage / target.relative_to(home)

    def publish(self) -> None:
        """Only renames are left, so Ctrl+C waits for them. If one fails, those before it are undone."""
        try:
            for stage in self.stages:
                self._move_content(stage, stage.parent, is_last=stage is self.stages[-1])
        except KeyboardInterrupt:
            self.publish()
            raise
        except OSError:
            for source, target in reversed(self.moves):
                with suppress(OSError):
                    target.replace(source)
            raise
        for old in self.replaced:
            old.unlink(missing_ok=True)

    def _move_content(self, source: Path, home: Path, is_last: bool) -> None:
        """The last file replaces an older one in one step, as nothing can fail after it."""
        for entry in list(source.iterdir()):
            target = home / entry.name
            if entry.is_dir() and target.is_dir():
                self._move_content(entry, target, is_last)
                continue
            if target.is_file() and not is_last:
                self.replaced.append(home / f".{os.urandom(6).hex()}.old")
                self._move(target, self.replaced[-1])
            self._move(entry, target)

    def _move(self, source: Path, target: Path) -> None:
        source.replace(target)
        self.moves.append((source, target))


_outputs: ContextVar[_Outputs] = ContextVar("outputs")


@contextmanager
def all_or_nothing() -> Iterator[_Outputs]:
    """What is written within the outermost such block appears when it ends, and only if it ends well."""
    if outputs := _outputs.get(None):
        yield outputs
        return
    token = _outputs.set(outputs := _Outputs())
    try:
        yield outputs
        with _refusing("the output"):
            outputs.publish()
    finally:
        _outputs.reset(token)
        for stage in outputs.stages:
            shutil.rmtree(stage, ignore_errors=True)


@contextmanager
def writing(path: PathLike) -> Iterator[BinaryIO]:
    """A stream whose content reaches `path` whole or not at all."""
    target = _real(path)
    with all_or_nothing() as outputs, _refusing(path):
        if target.exists() and not target.is_file():
            raise InputError(f"Cannot write {path}: it is not an ordinary file. Give a file name.")
        if target.exists() and _identity(target.stat()) in _inputs.get(bytearray()):
            raise InputError(f"{path} is one of the inputs. Choose another name for the output.")
        with outputs.staged(path, target, target.parent).open("wb") as stream:
            yield stream


def write_folder(path: PathLike, files: Iterable[File]) -> None:
    """Fill a new or empty folder, whole or not at all. The files' names are relative paths."""
    target = _real(path)
    with all_or_nothing() as outputs, _refusing(path):
        if target.exists() and set(target.iterdir()).difference(outputs.stages):
            raise InputError(f"The folder {path} is not empty. Give a new one, so that nothing is replaced.")
        folder = outputs.staged(path, target, next(filter(Path.exists, (target, *target.parents))))
        folder.mkdir(parents=True, exist_ok=True)
        for file in files:
            (folder / file.name).parent.mkdir(parents=True, exist_ok=True)
            (folder / file.name).write_bytes(file.data)


@contextmanager
def _refusing(path: PathLike) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror or error}. Check the folder.") from error


def _real(path: PathLike) -> Path:
    _check_name(path)
    return Path(os.path.realpath(path))


def _check_name(path: PathLike) -> None:
    if "\0" in os.fspath(path):
        raise InputError(f"{quoted(os.fspath(path))} holds a NUL, which no file name can. Check the path.")


def _identity(status: os.stat_result) -> bytes:
    return b"<%x:%x>" % (status.st_dev, status.st_ino)
