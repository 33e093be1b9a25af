"""`geomviz.pyramid`."""

from functools import partial
from typing import Any

from geomviz.features.pyramid.build import build_pyramid
from geomviz.features.pyramid.figure import pyramid_scene
from geomviz.features.pyramid.result import PyramidResult
from geomviz.features.pyramid.settings import PyramidSettings
from geomviz.figures.report import Report
from geomviz.formats.inputs import BoxesLike, load_inputs
from geomviz.pixels.decode import ImageLike


def pyramid(image: ImageLike, *, boxes: BoxesLike = None, **settings: Any) -> Report[PyramidResult]:
    """Arm Compute Library's pyramid of an image: level sizes, memory, pixels, and where boxes vanish.

    The settings are those of `PyramidSettings`, such as `levels=8, scale="orb"`.
    """
    chosen = PyramidSettings.of(settings)
    inputs = load_inputs(image, boxes)
    result = build_pyramid(inputs.photo, inputs.boxes, chosen, inputs.findings)
    return Report(result, partial(pyramid_scene, result))
