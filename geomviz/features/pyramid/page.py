"""The Pyramid page."""

from functools import partial
from typing import Any

import streamlit as st

from geomviz.features.pyramid import pyramid
from geomviz.features.pyramid.detection.figure import box_at
from geomviz.features.pyramid.detection.result import FeaturePyramid
from geomviz.features.pyramid.figure import pyramid_scene
from geomviz.geometry.heads import HEADS
from geomviz.recipes.detectors import head_of
from geomviz.ui.call import Call
from geomviz.ui.chosen_model import ChosenModel
from geomviz.ui.frame import Frame
from geomviz.ui.session import current
from geomviz.ui.slices import adopt_short_way, slices_switch
from geomviz.ui.widgets import Form, bound, switch

_DETECTOR = "yolo"
_NAMES = {"features": "Detector", "image": "ACL image"}
_SENTENCES = {
    "features": "The levels that answer for each box. Click a box for its cells.",
    "image": "Arm Compute Library's image pyramid: each level's size, padding and pixels.",
}


def page() -> None:
    session = current()
    chosen = session.workspace.group("pyramid")
    if chosen.get("mode") not in _NAMES:  # the address then names it, so that the link outlasts the default
        is_detector = chosen.keys() & {"head", "box", "slice"} or (
            not chosen and head_of(ChosenModel("model", _DETECTOR).recipe())
        )
        session.amend(
            session.workspace.with_settings("pyramid", {"mode": "features" if is_detector else "image"})
        )
    mode = session.workspace.group("pyramid")["mode"]
    frame: Frame[Any] = Frame(pyramid, _SENTENCES[mode])
    with frame.controls:
        switch("pyramid", "mode", _NAMES, always=True)
    if mode == "image":
        frame.settings(name for name in frame.form.declared if name != "mode")
        frame.show(frame.call(mode=None), scene=lambda report, width: pyramid_scene(report.result, width))
        return
    adopt_short_way(frame.form)
    own = head_of(frame.model(default=_DETECTOR))
    with frame.controls:
        slices_switch(ChosenModel("model", _DETECTOR))
        _choices(frame.form, own)
    box = frame.form["box"]
    call = frame.call(mode=None, box=box if box and box <= len(session.boxes) else None)
    frame.show(call, on_pick=partial(_pick, frame.form, call))


def _choices(form: Form, own: str | None) -> None:
    def choose(name: str) -> None:
        form.set("head", None if name == own else name)

    with st.container(horizontal=True, gap="xsmall", key="settings-pyramid"):
        st.selectbox(
            "Head",
            HEADS,
            index=None,
            help=form.declared["head"].help,
            **bound("pyramid.head", form["head"] or own, choose),
        )
        most = len(current().boxes)
        box = form["box"] if form["box"] and form["box"] <= most else None
        binding = bound("pyramid.box", box, partial(form.set, "box"))
        st.number_input("Box", 1, max(most, 1), None, placeholder="worst", disabled=not most, **binding)


def _pick(form: Form, call: Call[FeaturePyramid], panel: str, x: float, y: float) -> None:
    if (row := box_at(call.run().result, x, y)) is not None:
        form.set("box", row + 1)
