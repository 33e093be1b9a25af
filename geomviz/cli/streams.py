"""Standard output and error that never decide the exit status by being closed."""

import codecs
import io
import os
import sys
from typing import Any, TextIO

_LOOK_ALIKES = dict(zip("×·−–’÷→…≈≤≥", [*"x*--'/", "->", "...", "~", "<=", ">="], strict=True))


class _Pipe(io.FileIO):
    """Once the reader has gone, as `head` does, the rest is discarded."""

    def write(self, data: Any) -> int:
        try:
            return super().write(data)
        except BrokenPipeError:
            return len(data)


def prepare() -> None:
    """Also, where the terminal's encoding lacks a sign, print a look-alike."""
    codecs.register_error("look-alike", _look_alike)
    sys.stdout, sys.stderr = _prepared(sys.stdout), _prepared(sys.stderr)


def _prepared(stream: TextIO | None) -> TextIO:
    if stream is None:
        return open(os.devnull, "w", errors="replace")  # noqa: PTH123
    if stream.isatty() and isinstance(stream, io.TextIOWrapper):
        stream.reconfigure(errors="look-alike")
        return stream
    pipe = io.BufferedWriter(_Pipe(stream.fileno(), "w", closefd=False))
    return io.TextIOWrapper(pipe, stream.encoding, "look-alike", line_buffering=True)


def _look_alike(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeEncodeError)
    return _LOOK_ALIKES.get(error.object[error.start], "?"), error.start + 1
