"""The Layout page."""

from geomviz.features.layout import layout
from geomviz.features.layout.analysis import is_line
from geomviz.features.layout.figure import element_at, layout_scene
from geomviz.ui.frame import Frame
from geomviz.ui.session import current
from geomviz.ui.widgets import bound

DEFAULT_SHAPE = "1,3,3,4"


def page() -> None:
    frame = Frame(
        layout, "One tensor in two memory orders, and a photo read the wrong way. Click a cell to trace it."
    )
    session, form = current(), frame.form
    shape = form["shape"] or DEFAULT_SHAPE
    call = frame.call(shape=shape)

    def reshape(text: str) -> None:
        layout(text)  # Refuses a bad shape before it replaces the good one.
        form.set("shape", text)
        # A line brings its own values, and what was set for one line says nothing of the next shape.
        form.reset("element", *(("order", "type", "row_padding") if is_line(text) or is_line(shape) else ()))

    def trace(pick: str, x: float, y: float) -> None:
        with session.refusals():
            if element := element_at(call.run().result, pick, x, y, session.screen_width):
                form.set("element", element)

    frame.controls.text_input(
        "Shape N,C,H,W, or an RKNN attribute line", **bound("layout-shape", shape, reshape)
    )
    frame.settings(name for name in form.declared if name != "shape")
    frame.show(call, scene=lambda shown, width: layout_scene(shown.result, width), on_pick=trace)
