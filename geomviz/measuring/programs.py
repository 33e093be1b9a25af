"""A program in any language as a model: it is given a PNG's path, and writes a .npy file."""

import atexit
import os
import shlex
import shutil
import signal
import subprocess
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Lock
from typing import TYPE_CHECKING

import numpy as np

from geomviz.core.errors import InputError, quoted
from geomviz.core.limits import MAX_TENSOR_BYTES
from geomviz.core.words import byte_size, size_text
from geomviz.measuring.calling import overdue
from geomviz.measuring.code import Code, write_png
from geomviz.measuring.failures import CodeError, CodeRaised
from geomviz.measuring.returned import Returned, read_returned

if TYPE_CHECKING:
    from PIL.Image import Image

_FORM = "Write it as 'cmd:PROGRAM {image} {tensor}'."
_running: set[subprocess.Popen[bytes]] = set()
_starting = Lock()
_LAST_WORDS = 2000


@dataclass(frozen=True, eq=False)
class Program(Code):
    name: str
    words: tuple[str, ...]

    @classmethod
    def of(cls, name: str, command: str) -> "Program":
        """The command is split into words at spaces and quotes. No shell ever sees it."""
        try:
            words = shlex.split(command.replace("\\", "\\\\") if os.name == "nt" else command)
        except ValueError as error:
            raise InputError(f"{quoted(name, 200)} has an unclosed quote. {_FORM}") from error
        for gap in ("{image}", "{tensor}"):
            if not any(gap in word for word in words[1:]):
                raise InputError(f"{quoted(name, 200)} has no {gap} among its arguments. {_FORM}")
        if not (program := shutil.which(os.path.expanduser(words[0]))):  # noqa: PTH111 - Path drops "./"
            remedy = "Check its path, and that it is executable. One in this folder is ./NAME."
            raise InputError(f"There is no program {quoted(words[0], 200)}. {remedy}")
        return cls(name, (str(Path(program).absolute()), *words[1:]))

    def run(self, image: "Image", seed: int, timeout: float) -> Returned:
        where = f"on an image of {size_text(image.size)}"
        with TemporaryDirectory(prefix="geomviz-", ignore_cleanup_errors=True) as folder:
            given, tensor, log = (
                write_png(image, Path(folder)),
                Path(folder, "tensor.npy"),
                Path(folder, "log"),
            )
            words = [w.replace("{image}", str(given)).replace("{tensor}", str(tensor)) for w in self.words]
            try:
                status = _status(words, log, timeout)
            except OSError as error:
                raise CodeError(f"{self.name} could not be started: {error.strerror}. Check it.") from error
            if status is None:
                raise CodeError(overdue(self.name, where, timeout) + _last_words(log))
            if status:
                how = f"with status {status}" if status > 0 else f"by a signal ({signal.strsignal(-status)})"
                raise CodeRaised(f"{self.name} ended {how} {where}.{_last_words(log)}")
            if not tensor.is_file():
                remedy = "It must save a .npy file at the path that it gets for {tensor}."
                raise CodeError(f"{self.name} wrote no tensor {where}. {remedy}{_last_words(log)}")
            return read_returned(self._array(tensor, where), self.name, where)

    def _array(self, path: Path, where: str) -> object:
        if path.stat().st_size > MAX_TENSOR_BYTES:
            raise CodeError(
                f"{self.name} wrote over {byte_size(MAX_TENSOR_BYTES)} {where}. That is the limit."
            )
        try:  # mapping checks the header's shape against the file's length before anything is allocated
            return np.array(np.lib.format.open_memmap(path, mode="r"))
        except Exception as error:  # numpy's parser of headers lets several kinds through
            raise CodeError(
                f"What {self.name} wrote {where} is not a whole .npy file of numbers ({error}). "
                "Write numpy's header, then the values."
            ) from error


def _status(words: list[str], log: Path, timeout: float) -> int | None:
    """None if it ran out of time. However it ends, nothing that it started is left running."""
    with log.open("wb") as stream, _starting:
        process = subprocess.Popen(
            words, stdin=subprocess.DEVNULL, stdout=stream, stderr=stream, start_new_session=True
        )
        _running.add(process)
    try:
        return process.wait(timeout)
    except subprocess.TimeoutExpired:
        return None
    finally:
        _end(process)


def _end(process: subprocess.Popen[bytes]) -> None:
    if os.name == "nt":
        subprocess.run(["taskkill", "/F", "/T", "/PID", str(process.pid)], capture_output=True)
    else:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)
    _running.discard(process)
    process.wait()


@atexit.register
def _end_all() -> None:
    """The server does not wait for its pages' threads. The lock is kept, so that they start no more."""
    _starting.acquire()
    for process in [*_running]:
        _end(process)


def _last_words(log: Path) -> str:
    with log.open("rb") as stream:
        stream.seek(max(log.stat().st_size - _LAST_WORDS, 0))
        text = stream.read().decode(errors="replace").strip()
    return f" It printed:\n{text}" if text else ""
