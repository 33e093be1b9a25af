"""The arguments of the feature that is running, as the words by which an export states them."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import PurePath
from typing import Any, Protocol, runtime_checkable

from geomviz.core.settings import as_text

_LONGEST = 400
_running: ContextVar[Mapping[str, str]] = ContextVar("running")


@runtime_checkable
class Stated(Protocol):
    """An input that has more to say of itself than its name."""

    def stated(self) -> str: ...


@contextmanager
def stating(words: Mapping[str, str]) -> Iterator[None]:
    token = _running.set(words)
    try:
        yield
    finally:
        _running.reset(token)


def running() -> Mapping[str, str]:
    """Empty outside a feature."""
    return _running.get({})


def words_for(value: Any, kind: str = "setting") -> str:
    """Empty for what has none, such as an array. A figure gets passed on, so a file loses its folder."""
    if isinstance(value, Stated):
        text = value.stated()
    elif kind == "setting" or (
        isinstance(value, list | tuple) and {*map(type, value)} in ({int}, {float}, {int, float})
    ):
        text = as_text(value).removesuffix(".0" if isinstance(value, float) else "")
    elif kind == "pairs":
        text = ", ".join(f"{key}={_plain(item)}" for key, item in (value or {}).items())
    elif kind == "words":
        text = ",".join(map(str, value)) if isinstance(value, list | tuple | set) else _name(value)
    else:
        text = _name(value if isinstance(value, str | os.PathLike) else getattr(value, "name", None))
    return " ".join(text[:_LONGEST].split()) + "…" * (len(text) > _LONGEST)


def _plain(value: Any) -> str:
    """An override is stated before its model has checked it, so it may be anything."""
    try:
        return as_text(value) or "none"
    except (TypeError, ValueError, OverflowError, RecursionError):
        return str(value.tolist()) if hasattr(value, "tolist") else type(value).__name__


def _name(value: object) -> str:
    text = os.fspath(value) if isinstance(value, os.PathLike) else value
    if not isinstance(text, str) or "\n" in text or len(text) > _LONGEST:
        return ""
    return PurePath(text).name or text if os.path.lexists(text) else text
