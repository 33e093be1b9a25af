"""The Check page."""

from dataclasses import replace
from functools import partial
from typing import Any

import streamlit as st

from geomviz.core.files import zipped
from geomviz.core.words import size_text
from geomviz.features.check import check
from geomviz.features.check.figure import check_scene
from geomviz.features.check.outputs import image_files
from geomviz.features.check.result import Check
from geomviz.features.check.run import Schedule
from geomviz.figures.report import Report
from geomviz.recipes.recipe import Recipe
from geomviz.ui.bar import item_rows
from geomviz.ui.downloads import download
from geomviz.ui.frame import Frame
from geomviz.ui.session import current
from geomviz.ui.tab.component import door
from geomviz.ui.widgets import Form, bound
from geomviz.workspace.in_use import in_use

_SENTENCE = "Whether a candidate gives the reference's tensor, on test images of every size that matters."


def page() -> None:
    session = current()
    frame: Frame[Any] = Frame(check, _SENTENCE)
    reference, outputs = frame.model("reference", "yolo", folded=True), session.workspace.outputs
    candidate = outputs or frame.model("candidate", "yolo-pt", folded=True)
    with frame.controls:
        item_rows((item for item in in_use(session.workspace) if item.role == "Outputs"), "outputs")
        _from_a_device(reference, frame.form["limit"])
    frame.settings(["exact", "limit"])
    choice = frame.controls.container()
    call = frame.call(candidate=candidate)
    key = reference, candidate, frame.form["exact"], frame.form["limit"]

    def report() -> Report[Check]:
        found = session.cached("check", key, call.run)
        return replace(found, scene=partial(check_scene, found.result, frame.form["show"]))

    if (shown := frame.show(call, report=report)) and len(shown.result.differences) > 1:
        with choice:
            _choose_difference(frame.form, shown.result)


def _from_a_device(reference: Recipe, limit: int) -> None:
    def images() -> bytes:
        return zipped(image_files(Schedule.of(reference, None, limit).cases))

    with st.expander("A port on a phone or a board"):
        st.caption(
            "Run it on each test image, and save the tensor under the image's name, as .npy or raw bytes."
        )
        download("Download the test images", images, "test-images.zip", "application/zip")
        door("Open a zip of the outputs", "outputs")


def _choose_difference(form: Form, result: Check) -> None:
    names = [f"{slip.title}, at {size_text(slip.size)}" for slip in result.differences]
    shown = names[min(form["show"], len(names)) - 1]

    def choose(name: str) -> None:
        form.set("show", names.index(name) + 1)

    st.selectbox("Difference to draw", names, **bound("check-difference", shown, choose))
