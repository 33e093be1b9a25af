"""Tells a user's edit from a value that the browser sent only because it had not yet drawn the next."""

import re
from collections import deque
from contextlib import suppress
from typing import Any

import msgspec

from geomviz.ui.session import Session, live

_MOST_UNDRAWN = 8


class _Touches(msgspec.Struct):
    key: str
    widgets: list[str]
    """By their CSS classes."""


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
            for widget in touches.widgets:
                _replaced(session).pop(widget, None)
