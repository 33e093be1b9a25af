"""How far slow work has got. Any loop may tell, and the page or the terminal that runs it listens."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from time import monotonic
from typing import TypeVar

T = TypeVar("T")
Display = Callable[[str, float | None], object]
"""Is given words and the share that is done, if that is known. No words mean that the work has ended."""

PATIENCE = 0.7
"""Seconds for which nothing is shown."""
_EVERY = 0.2


class _Listener:
    def __init__(self, display: Display, patience: float) -> None:
        self._display, self._next, self._doing = display, monotonic() + patience, ""

    def tell(self, doing: str, done: int, total: int) -> None:
        if done >= total:
            self.end()
        elif monotonic() >= self._next or self._doing not in ("", doing):
            self._next, self._doing = monotonic() + _EVERY, doing
            if total == 1:
                self._display(doing, None)
            else:
                self._display(f"{doing}: {done:,} of {total:,}", done / total)

    def end(self) -> None:
        if self._doing:
            self._doing = ""
            self._display("", None)


_listener: ContextVar[_Listener | None] = ContextVar("listener", default=None)


@contextmanager
def listening(display: Display, patience: float = PATIENCE) -> Iterator[None]:
    """Show what this thread tells during the block, a few times a second."""
    token = _listener.set(listener := _Listener(display, patience))
    try:
        yield
    finally:
        _listener.reset(token)
    listener.end()


def tell(doing: str, done: int, total: int) -> None:
    """For work that is no plain loop."""
    if listener := _listener.get():
        listener.tell(doing, done, total)


def tracked(doing: str, items: Iterable[T], total: int, each: int = 1) -> Iterator[T]:
    """The items, each counted once the next is asked for. One stands for `each` of the total."""
    for done, item in enumerate(items):
        tell(doing, done * each, total)
        yield item
    tell(doing, total, total)
