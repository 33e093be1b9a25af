"""The Layout page."""

import streamlit as st

from geomviz.features.layout import layout
from geomviz.features.layout.analysis import LayoutSettings
from geomviz.features.layout.figure import element_at, layout_scene
from geomviz.ui.call import Call
from geomviz.ui.frame import Frame
from geomviz.ui.session import current
from geomviz.ui.widgets import bound, settings_form

DEFAULT_SHAPE = "1,3,3,4"


def page() -> None:
    session = current()
    frame = Frame(
        "One tensor in two memory orders, and a photo read the wrong way. Click a cell to trace it."
    )
    shape = session.group("layout_tensor").get("shape", DEFAULT_SHAPE)

    def reshape(text: str) -> None:
        layout(text)  # Refuses a bad shape before it replaces the good one.
        session.update("layout_tensor", {"shape": text})
        session.reset("layout", "element")

    def trace(pick: str, x: float, y: float) -> None:
        with session.refusals():
            if element := element_at(call.run().result, pick, x, y, session.screen_width):
                session.update("layout", {"element": element})

    with frame.controls:
        st.text_input("Shape N,C,H,W, or an RKNN attribute line", **bound("layout-shape", shape, reshape))
        settings = settings_form(LayoutSettings, "layout")
    call = Call(layout, shape, image=session.photo, **settings.changed())
    frame.show(call, scene=lambda shown, width: layout_scene(shown.result, width), on_pick=trace)
