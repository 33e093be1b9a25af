"""The Pyramid page."""

from geomviz.analysis.pyramid.settings import PyramidSettings
from geomviz.api.call import Call
from geomviz.api.pyramid import pyramid
from geomviz.figures.pyramid import pyramid_scene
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
