"""Tells a user's edit from a value that the browser sent only because it had not yet drawn the next."""

import re
from collections import deque
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import msgspec

from geomviz.ui.session import Session, live

_MOST_UNDRAWN = 8


class _Touches(msgspec.Struct):
    key: str
    widgets: list[str]
    """By their CSS classes."""
    drawn: int


@dataclass
class Given:
    """The values that the page has put into widgets, numbered from 1.

    Streamlit sends such a value once. The browser misses it if it draws two runs as one, and else lays it
    over an edit that was made meanwhile. So a widget is given its value until the tab has drawn that.
    """

    total: int = 0
    drawn: int = 0
    """The `total` of the last run that the tab has drawn."""
    last: dict[str, tuple[int, Any]] = field(default_factory=dict)
    """Each widget's, with its number."""

    def note(self, key: str, value: Any) -> None:
        self.total += 1
        self.last[key] = self.total, value

    def is_undrawn(self, key: str) -> bool:
        return key in self.last and self.last[key][0] > self.drawn


def given(session: Session) -> Given:
    return session.kept("given to widgets", Given)


def _replaced(session: Session) -> dict[str, deque[Any]]:
    """The values that the page has taken out of each widget since the user last touched it."""
    return session.kept("replaced in widgets", dict)


def _css_class(key: str) -> str:
    return "st-key-" + re.sub(r"[^a-zA-Z0-9_-]", "-", key.strip())


def note_replaced(session: Session, key: str, value: Any) -> None:
    _replaced(session).setdefault(_css_class(key), deque(maxlen=_MOST_UNDRAWN)).append(value)


def is_outdated(session: Session, key: str, value: Any) -> bool:
    return value in _replaced(session).get(_css_class(key), ())


def take_touches(said: str) -> None:
    """What `touches.js` says."""
    with suppress(msgspec.DecodeError):
        touches = msgspec.json.decode(said, type=_Touches)
        if session := live.get(touches.key):
            given(session).drawn = touches.drawn
            for widget in touches.widgets:
                _replaced(session).pop(widget, None)
