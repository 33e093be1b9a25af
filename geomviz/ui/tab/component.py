"""Mounting the tab's script. It must stand outside all fragments, which a restarted server would not know."""

from collections.abc import Callable
from html import escape
from pathlib import Path

import msgspec
import streamlit as st

from geomviz.core.limits import MAX_UPLOAD_BYTES, MAX_UPLOAD_FILES
from geomviz.formats.folders import LABEL_SUFFIXES, YAML_SUFFIXES
from geomviz.pixels.decode import IMAGE_SUFFIXES
from geomviz.ui import selectors
from geomviz.ui.session import current
from geomviz.workspace.in_use import in_use
from geomviz.workspace.inbox import TOO_MUCH

_HERE = Path(__file__).parent
# The files share one module scope, in this order.
_FILES = ("headers", "onnx", "door", "steps", "touches", "prompt", "tab")
_SCRIPT = "\n".join((_HERE / f"{name}.js").read_text("utf-8") for name in _FILES)
_mount = st.components.v2.component("geomviz_tab", js=_SCRIPT, isolate_styles=False)
_FIXED = {
    "mostBytes": MAX_UPLOAD_BYTES,
    "mostFiles": MAX_UPLOAD_FILES,
    "tooMuch": TOO_MUCH,
    "images": IMAGE_SUFFIXES,
    "labels": (*LABEL_SUFFIXES, *YAML_SUFFIXES, ".names", ".labels"),
    "app": selectors.APP,
    "main": selectors.MAIN,
    "menuLink": selectors.MENU_LINK,
    "menuClose": selectors.MENU_CLOSE,
    "tableCells": selectors.TABLE_CELLS,
    "disconnected": selectors.DISCONNECTED,
    "running": selectors.NOT_AT_REST,
}


class Earlier(msgspec.Struct):
    """What the tab remembers of its last session. The key is empty if it had none."""

    key: str = ""
    had_files: bool = False


def tab_script(asks: bool, answered: bool, on_answer: Callable[[Earlier], None]) -> None:
    """A tab that had a session before says so. With `asks`, one that had none answers too."""
    session = current()

    def answer() -> None:
        on_answer(msgspec.convert(st.session_state["tab"]["earlier"], Earlier))

    now = {"key": session.key, "had_files": any(in_use(session.workspace))}
    lesson = session.workspace.lesson
    place = f"{session.workspace.page} {lesson.slug if lesson else ''}"
    data = _FIXED | {"now": now, "place": place, "asks": asks, "answered": answered}
    _mount(key="tab", data=data, on_earlier_change=answer, on_wake_change=lambda: None)


def door(label: str = "Open files", to: str = "", folder: str = "") -> None:
    """Buttons for the one file chooser, of files and perhaps a `folder`. `intake.received` gets `to`."""
    buttons = f"<button>{escape(label)}</button>"
    buttons += f"<button data-folder>{escape(folder)}</button>" if folder else ""
    st.html(
        f'<div class="gv-door" data-to="{escape(to)}">{buttons}</div>', width="stretch" if to else "content"
    )
