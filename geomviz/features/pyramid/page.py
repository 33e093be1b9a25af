"""The Pyramid page."""

from geomviz.features.pyramid import pyramid
from geomviz.features.pyramid.figure import pyramid_scene
from geomviz.ui.frame import Frame


def page() -> None:
    frame = Frame(pyramid)
    frame.settings()
    frame.show(scene=lambda report, width: pyramid_scene(report.result, width))
