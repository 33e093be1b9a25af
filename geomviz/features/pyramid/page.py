"""The Pyramid page."""

from geomviz.features.pyramid import pyramid
from geomviz.features.pyramid.figure import pyramid_scene
from geomviz.features.pyramid.settings import PyramidSettings
from geomviz.ui.call import Call
from geomviz.ui.frame import Frame
from geomviz.ui.session import current
from geomviz.ui.widgets import settings_form


def page() -> None:
    frame = Frame(
        "Arm Compute Library's image pyramid: each level's size, padding and pixels, and where boxes vanish."
    )
    with frame.controls:
        settings = settings_form(PyramidSettings, "pyramid")
    session = current()
    frame.show(
        Call(pyramid, session.photo, boxes=session.call_boxes, **settings.changed()),
        scene=lambda report, width: pyramid_scene(report.result, width),
    )
