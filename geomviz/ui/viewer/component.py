"""Mounting the viewer, and acting on what the user does in it."""

from collections.abc import Callable
from pathlib import Path
from typing import Literal

import msgspec
import numpy as np
import streamlit as st

from geomviz.figures.arrange import SCREEN
from geomviz.figures.scene import Scene
from geomviz.geometry.boxes import Boxes
from geomviz.geometry.rectangles import ordered, sides
from geomviz.ui.session import current
from geomviz.ui.viewer.feed import Feed
from geomviz.ui.viewer.payload import payload
from geomviz.ui.viewer.rasters import RasterCache

OnPick = Callable[[str, float, float], None]
"""Takes a panel's `pick` name and the click's x and y in that panel."""
OnEdit = Callable[[Boxes], None]

_HERE = Path(__file__).parent
# The files share one module scope, in this order.
_FILES = ("pictures", "feed", "edits", "editor", "panel", "player", "viewer")
_SCRIPT = "\n".join((_HERE / f"{name}.js").read_text("utf-8") for name in _FILES)
_STYLE = (_HERE / "viewer.css").read_text("utf-8")
_mount = st.components.v2.component("geomviz_viewer", css=_STYLE, js=_SCRIPT)


class _Action(msgspec.Struct):
    kind: Literal["pick", "add", "change", "delete"]
    panel: int
    index: int = 0
    numbers: list[float] = []
    """A click's position, a new box's corners, or how far each corner of a box has moved."""


def viewer(scene: Scene, on_pick: OnPick | None = None, on_edit: OnEdit | None = None) -> None:
    session, panels = current(), scene.panels

    def act() -> None:
        action = msgspec.convert(st.session_state["viewer"]["action"], _Action)
        panel = panels[action.panel]
        with session.refusals():
            if action.kind == "pick" and on_pick:
                on_pick(panel.pick, *action.numbers)
            elif action.kind != "pick" and panel.boxes is not None:
                (on_edit or session.set_boxes)(
                    _edited(Boxes.of(panel.boxes) if on_edit else session.boxes, action)
                )

    def resize() -> None:
        session.screen_width = min(max(int(st.session_state["viewer"]["width"]), 240), SCREEN[0])

    drawn = payload(scene, session.screen_width, session.kept("rasters", RasterCache))
    data = session.kept("feed", Feed).publish(drawn)
    _mount(key="viewer", data=data, on_action_change=act, on_width_change=resize)


def _edited(boxes: Boxes, action: _Action) -> Boxes:
    if action.kind == "add":
        corners = np.vstack([boxes.xyxy, ordered(np.array(action.numbers))])
        more = Boxes.of(corners, [*boxes.labels, ""], [*boxes.scores, np.nan])
        return boxes.edited([*range(len(boxes)), -1], more)
    chosen = np.arange(len(boxes)) == action.index
    if action.kind == "delete":
        return boxes.take(~chosen)
    moved = np.where(action.numbers, (boxes.xyxy + action.numbers).round(6), boxes.xyxy)
    if action.numbers[:2] != action.numbers[2:]:  # a resize; a move leaves a file's inverted box as it is
        moved = ordered(moved)
        if ((sides(moved) == 0) & (sides(boxes.xyxy) != 0))[chosen].any():
            return boxes
    return boxes.edited(range(len(boxes)), boxes.moved_to(np.where(chosen[:, None], moved, boxes.xyxy)))
