"""The Window page."""

from functools import partial

import streamlit as st

from geomviz.features.window import window
from geomviz.features.window.access import AccessResult
from geomviz.features.window.convolution import ConvolutionResult
from geomviz.features.window.convolution_figure import element_at
from geomviz.features.window.settings import MODE_SETTINGS, WindowSettings
from geomviz.ui.call import Call
from geomviz.ui.frame import Frame
from geomviz.ui.session import current
from geomviz.ui.widgets import bound, group_values, settings_form, switch

_GROUP = "window"
_SMALL = (20, 10)
_NAMES = {"access": "ACL access", "convolution": "Convolution"}
_SENTENCES = {
    "access": "What an Arm Compute Library kernel reads, pads and leaves out. Click to pick an iteration.",
    "convolution": "What a convolution pads, reads and skips. Click to pick an output.",
}


def page() -> None:
    session = current()
    stored = WindowSettings(**group_values(_GROUP, WindowSettings.declared()))
    names = [*MODE_SETTINGS[stored.mode].declared(), "tensor_size"]
    frame = Frame(_SENTENCES[stored.mode])
    with frame.controls:
        switch(_GROUP, "mode", _NAMES)
        _cell_by_cell(stored)
        settings = settings_form(WindowSettings, _GROUP, only=names)
    used = {name: value for name, value in settings.changed().items() if name in ("mode", *names)}
    call = Call(window, session.photo, boxes=session.call_boxes, **used)
    frame.show(call, on_pick=partial(_pick, call))


def _cell_by_cell(settings: WindowSettings) -> None:
    session = current()

    def set_small(small: bool) -> None:
        session.reset(_GROUP, "tensor_size", "iteration", "element")
        session.update(_GROUP, {"tensor_size": _SMALL} if small else {})

    st.toggle(
        "Cell by cell, at 20×10",
        help="A tensor small enough to count. Your image and boxes stay as they are.",
        **bound("window-small", settings.tensor_size == _SMALL, set_small),
    )


def _pick(call: Call[AccessResult | ConvolutionResult], panel: str, x: float, y: float) -> None:
    result = call.run().result
    if isinstance(result, ConvolutionResult):
        current().update(_GROUP, {"element": element_at(result, (x, y))})
    elif result.iterations:
        operand = result.input if panel == "input" else result.output
        current().update(_GROUP, {"iteration": result.iteration_at(operand, (x, y))})
