"""Calls the user's Python so that it can neither hang geomviz, end it, nor write into its results."""

import ctypes
import os
import sys
import traceback
from collections.abc import Callable, Iterator
from concurrent.futures import Future, wait
from contextlib import contextmanager, redirect_stdout
from contextvars import copy_context
from pathlib import Path
from threading import Thread
from typing import TypeVar

from geomviz.core import errors
from geomviz.core.errors import spelt
from geomviz.measuring.failures import CodeError, CodeRaised

T = TypeVar("T")

_MACHINERY = (str(Path(__file__).parent), "<frozen ", str(Path(os.__file__).with_name("threading.py")))
_MOST_FRAMES = 12


def guarded(work: Callable[[], T], name: str, where: str, timeout: float, advice: str = "") -> T:
    """`work()`, in a thread that can be given up. `advice` is for the errors that a wrong argument causes."""
    outcome: Future[T] = Future()

    def attempt() -> None:
        try:
            outcome.set_result(work())
        except BaseException as error:
            outcome.set_exception(error)

    thread = Thread(target=copy_context().run, args=(attempt,), daemon=True)
    with _printing_aside():
        thread.start()
        try:
            if not wait([outcome], timeout).done:
                raise CodeError(f"{overdue(name, where, timeout)}{_whereabouts(thread)}")
        finally:
            if not outcome.done():
                _stop(thread)
    error = outcome.exception()
    if error is None:
        return outcome.result()
    trace = _trace(traceback.extract_tb(error.__traceback__))
    said = "".join(traceback.format_exception_only(error)).strip()
    if isinstance(error, SystemExit):
        first = f"{name} called sys.exit {where}. It must return, and leave the process running."
    else:
        wrong_argument = isinstance(error, TypeError | AttributeError) or type(error).__module__ == "cv2"
        first = f"{name} raised {type(error).__name__} {where}. {advice if wrong_argument else ''}".strip()
    raise CodeRaised(f"{first}\n{trace}{said}") from error


def overdue(name: str, where: str, timeout: float) -> str:
    more = spelt("settings", f"{timeout * 4:g}", "timeout")
    return f"{name} did not finish in {timeout:g} s {where}. If it is only slow, give it longer with {more}."


def _trace(frames: traceback.StackSummary) -> str:
    """The user's own frames; of very many, the first and the last."""
    lines = traceback.format_list([frame for frame in frames if not frame.filename.startswith(_MACHINERY)])
    if len(lines) > _MOST_FRAMES:
        lines = [*lines[: _MOST_FRAMES // 2], "  ...\n", *lines[-_MOST_FRAMES // 2 :]]
    return "".join(["Traceback (most recent call last):\n", *lines]) if lines else ""


def _whereabouts(thread: Thread) -> str:
    frame = sys._current_frames().get(thread.ident or 0)
    return f"\n{_trace(traceback.extract_stack(frame))}".rstrip() if frame else ""


def _stop(thread: Thread) -> None:
    """Raise SystemExit in the thread. One that is blocked outside Python gets it when it comes back."""
    ctypes.pythonapi.PyThreadState_SetAsyncExc(
        ctypes.c_ulong(thread.ident or 0), ctypes.py_object(SystemExit)
    )
    thread.join(0.5)


@contextmanager
def _printing_aside() -> Iterator[None]:
    """The command's standard output holds its result, so what Python, C or a child prints goes to stderr."""
    if errors.interface != "command":
        yield
        return
    sys.stdout.flush()
    saved = os.dup(1)
    os.dup2(2, 1)
    try:
        with redirect_stdout(sys.stderr):
            yield
    finally:
        for stream in filter(None, (sys.stdout, sys.__stdout__)):
            stream.flush()
        ctypes.CDLL("ucrtbase" if os.name == "nt" else None).fflush(None)
        os.dup2(saved, 1)
        os.close(saved)
