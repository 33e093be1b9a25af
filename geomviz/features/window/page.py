"""The Window page."""

from functools import partial
from typing import Any

import streamlit as st

from geomviz.features.window import window
from geomviz.features.window.access import AccessResult
from geomviz.features.window.convolution import ConvolutionResult
from geomviz.features.window.convolution_figure import element_at
from geomviz.ui.call import Call
from geomviz.ui.frame import Frame
from geomviz.ui.session import current
from geomviz.ui.widgets import Form, bound, switch

_SMALL = (20, 10)
_NAMES = {"access": "ACL access", "convolution": "Convolution"}
_SENTENCES = {
    "access": "What an Arm Compute Library kernel reads, pads and leaves out. Click to pick an iteration.",
    "convolution": "What a convolution pads, reads and skips. Click to pick an output.",
}


def page() -> None:
    sentence = _SENTENCES.get(current().workspace.settings.get("window.mode", ""), _SENTENCES["access"])
    frame: Frame[Any] = Frame(window, sentence)
    with frame.controls:
        switch("window", "mode", _NAMES)
        _cell_by_cell(frame.form)
    frame.settings(name for name in frame.form.declared if name != "mode")
    frame.show(on_pick=partial(_pick, frame.form, frame.call()))


def _cell_by_cell(form: Form) -> None:
    def set_small(small: bool) -> None:
        form.reset("iteration", "element")
        form.set("tensor_size", _SMALL if small else None)

    st.toggle(
        "Cell by cell, at 20×10",
        help="A tensor small enough to count. Your image and boxes stay as they are.",
        **bound("window-small", form["tensor_size"] == _SMALL, set_small),
    )


def _pick(form: Form, call: Call[AccessResult | ConvolutionResult], panel: str, x: float, y: float) -> None:
    result = call.run().result
    if isinstance(result, ConvolutionResult):
        form.set("element", element_at(result, (x, y)))
    elif result.iterations:
        operand = result.input if panel == "input" else result.output
        form.set("iteration", result.iteration_at(operand, (x, y)))
