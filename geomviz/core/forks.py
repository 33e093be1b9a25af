"""Work that holds the interpreter's lock, shared among copies of a command's process."""

import os
import pickle
import signal
import sys
import threading
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from typing import TypeVar

from geomviz.core import errors

T = TypeVar("T")
R = TypeVar("R")

_MOST = 4


def workers() -> int:
    """1 in a server or a user's program, whose process is not ours to fork, and where forking is unsafe."""
    is_ours = errors.interface == "command" and threading.current_thread() is threading.main_thread()
    return min(len(os.sched_getaffinity(0)), _MOST) if is_ours and sys.platform == "linux" else 1


def in_copies(work: Callable[[T], R], items: Sequence[T]) -> Generator[R, None, None]:
    """`map`, with each item after the first begun at once in a copy of the process."""
    with ExitStack() as stack:
        others = [stack.enter_context(_forked(work, item)) for item in items[1:]]
        yield from map(work, items[:1])
        yield from (result() for result in others)


@contextmanager
def _forked(work: Callable[[T], R], item: T) -> Iterator[Callable[[], R]]:
    """Work that fails in the copy is done again here, where its error can be raised."""
    reading, writing = os.pipe()
    child = -1
    with open(reading, "rb") as source:  # noqa: PTH123
        with open(writing, "wb") as sink, suppress(OSError):  # noqa: PTH123
            if not (child := os.fork()):
                try:
                    source.close()
                    pickle.dump(work(item), sink, pickle.HIGHEST_PROTOCOL)
                    sink.flush()
                finally:
                    os._exit(0)

        def result() -> R:
            with suppress(EOFError, pickle.UnpicklingError):
                done: R = pickle.load(source)
                return done
            return work(item)

        try:
            yield result
        finally:
            if child > 0:
                with suppress(ProcessLookupError, ChildProcessError):  # if our caller ignores SIGCHLD
                    os.kill(child, signal.SIGKILL)
                    os.waitpid(child, 0)
