"""One browser tab: its workspace, the history of that, and what the screen needs besides."""

import secrets
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from threading import RLock
from typing import Any, TypeVar
from weakref import WeakValueDictionary

import streamlit as st

from geomviz.core.errors import InputError
from geomviz.core.result import Finding
from geomviz.figures.arrange import SCREEN
from geomviz.geometry.boxes import Boxes
from geomviz.pixels.photo import Photo
from geomviz.workspace.history import History
from geomviz.workspace.inbox import Inbox
from geomviz.workspace.state import Workspace
from geomviz.workspace.store import Store

T = TypeVar("T")

_opening: list[Workspace] = []
_store = Store()
live: "WeakValueDictionary[str, Session]" = WeakValueDictionary()
"""By their keys."""


class Session:
    """Callbacks put the next workspace in `workspace`. The next run makes one step of all they did."""

    def __init__(self) -> None:
        self.key = secrets.token_urlsafe(24)
        """Known only to the tab. It lets the tab upload files, and find its history after a reload."""
        self.workspace = Workspace()
        self.history = History(self.workspace)
        self.notices: list[Finding] = []
        """Messages for the top of the page, shown once."""
        self.screen_width = SCREEN[0]
        """Pixels across that the picture is laid out for."""
        self.resumed = 0
        """How often it went back or forth in its history. The tab tells by this that an undo is drawn."""
        self.inbox = Inbox()
        self.lock = RLock()
        """A new run can begin while the last one is still reading files."""
        self._kept: dict[str, Any] = {}
        live[self.key] = self

    @property
    def photo(self) -> Photo:
        return self.workspace.photo

    @property
    def boxes(self) -> Boxes:
        return self.workspace.boxes

    def set_boxes(self, boxes: Boxes) -> None:
        self.workspace = self.workspace.with_boxes(boxes)

    def update(self, group: str, values: Mapping[str, Any]) -> None:
        """Set settings from code, as after a click. Their widgets follow."""
        self.workspace = self.workspace.with_settings(group, values)

    def reset(self, group: str, *names: str) -> None:
        self.workspace = self.workspace.without_settings(group, *names)

    def change(self, action: Callable[..., Workspace], *arguments: Any, **keywords: Any) -> None:
        """A callback that applies a method of `Workspace`, or any function of one."""
        with self.refusals():
            self.workspace = action(self.workspace, *arguments, **keywords)

    def commit(self, name: str = "") -> None:
        with self.lock:
            self._keep(self.history.then(self.workspace, name))

    def amend(self, workspace: Workspace) -> None:
        """A correction by the page itself, which is nothing to undo."""
        self._keep(replace(self.history, present=workspace))

    def undo(self) -> None:
        self.commit()
        self.resume(self.history.undone())

    def redo(self) -> None:
        self.commit()
        self.resume(self.history.redone())

    def resume(self, history: History) -> None:
        """Widgets are brought into line with it, even those that hold a refused value."""
        self.kept("shown in widgets", dict).clear()
        self.resumed += 1
        self._keep(history)

    def _keep(self, history: History) -> None:
        self.workspace = history.present
        if history is not self.history:
            self.history = history
            _store.put(self.key, history)

    def kept(self, name: str, make: Callable[[], T]) -> T:
        """State of the screen, made once. What the user gave belongs in the workspace, never here."""
        if name not in self._kept:
            self._kept[name] = make()
        value: T = self._kept[name]
        return value

    def cached(self, name: str, key: object, compute: Callable[[], T]) -> T:
        """The last result under `name`, computed again only when `key` changes."""
        last: list[tuple[object, T]] = self.kept(f"cached {name}", list)
        if not last or last[0][0] != key:
            last[:] = [(key, compute())]
        return last[0][1]

    @contextmanager
    def refusals(self) -> Iterator[None]:
        """Turn bad input into a notice, and leave the workspace as it was before the block."""
        before = self.workspace
        try:
            yield
        except InputError as error:
            self.workspace = before
            self.notices.append(Finding(str(error), "fault"))


def current() -> Session:
    if "session" not in st.session_state:
        st.session_state["session"] = Session()
    session: Session = st.session_state["session"]
    return session


def history_of(key: str) -> History | None:
    """Of a tab that was reloaded or duplicated. A history never changes, so two tabs can share one."""
    session = live.get(key)
    return session.history if session else _store.get(key)


def opening() -> Workspace | None:
    return _opening[0] if _opening else None


def open_on(workspace: Workspace | None) -> None:
    """What new sessions start with, in place of the default example."""
    _opening[:] = [workspace] if workspace else []
