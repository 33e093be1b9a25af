"""`geomviz.window`."""

from dataclasses import replace
from typing import Any

from geomviz.features.window.access import AccessResult
from geomviz.features.window.access_figure import access_scene
from geomviz.features.window.access_words import explained
from geomviz.features.window.configure import configure
from geomviz.features.window.convolution import ConvolutionResult, convolve
from geomviz.features.window.convolution_figure import convolution_scene
from geomviz.features.window.settings import WindowSettings
from geomviz.figures.report import Report
from geomviz.figures.scene import Scene
from geomviz.formats.inputs import BoxesLike, load_inputs
from geomviz.pixels.decode import ImageLike


def window(
    image: ImageLike, *, boxes: BoxesLike = None, **settings: Any
) -> Report[AccessResult | ConvolutionResult]:
    """What a sliding window reads, pads and leaves out: an ACL kernel's, or with `mode` a convolution's.

    The keywords are the fields of `WindowSettings`.
    """
    chosen = WindowSettings.in_mode(settings)
    inputs = load_inputs(image, boxes)
    found = (
        explained(configure(inputs.photo, inputs.boxes, chosen))
        if chosen.mode == "access"
        else convolve(inputs.photo, inputs.boxes, chosen)
    )
    result = replace(found, findings=found.findings + inputs.findings)

    def scene() -> Scene:
        return access_scene(result) if isinstance(result, AccessResult) else convolution_scene(result)

    return Report(result, scene)
