"""Pyramid: the levels that Arm Compute Library builds from an image."""

from functools import partial
from typing import Annotated

from geomviz.core.limits import MAX_PYRAMID_LEVELS
from geomviz.core.settings import Option
from geomviz.core.signature import FileIn, Pairs, feature
from geomviz.features.pyramid.analysis import analyse_pyramid
from geomviz.features.pyramid.figure import pyramid_scene
from geomviz.features.pyramid.result import Border, LevelView, PyramidResult, PyramidSettings, Scale, not_zero
from geomviz.figures.report import Report
from geomviz.formats.inputs import BoxesLike, described, load_inputs
from geomviz.geometry.buffer import Format
from geomviz.pixels.decode import ImageLike


@feature
def pyramid(
    image: ImageLike,
    *,
    boxes: BoxesLike = None,
    names: FileIn = None,
    read: Pairs = None,
    levels: Annotated[int, Option(low=1, high=MAX_PYRAMID_LEVELS)] = 5,
    scale: Annotated[Scale, Option(low=0, high=16, check=not_zero)] = "half",
    view: LevelView = "filtered",
    same_size: Annotated[bool, Option(advanced=True)] = False,
    format: Annotated[Format, Option(advanced=True)] = "U8",
    auto_padding: Annotated[bool, Option(advanced=True)] = True,
    border: Annotated[Border, Option(advanced=True)] = "replicate",
    border_value: Annotated[int, Option(low=0, high=255, advanced=True)] = 0,
    min_side: Annotated[float, Option(low=0.01, high=4096, advanced=True)] = 1.0,
    downscale: Annotated[float | None, Option(low=1, high=4096, advanced=True)] = None,
) -> Report[PyramidResult]:
    """Arm Compute Library's image pyramid: each level's size, padding and pixels, and where boxes vanish.

    Args:
        image: An image file, a size such as 640x480, or a bundled photo such as example:coffee. From Python,
            also a Pillow image or an array.
        boxes: Bounding boxes: a file in any known format, or rows of x1, y1, x2, y2 in pixels.
        names: A file of class names for the boxes.
        read: What the box file leaves open, such as form=xywh.
        levels: How many levels, level 0 included.
        scale: From one level to the next: half, orb (2^-1/4) or any number.
        view: Draw the blurred levels, pixels dropped without the blur, or the detail that each step loses.
        same_size: Enlarge every level to the size of level 0.
        format: ACL's element format, which sets strides and bytes.
        auto_padding: Pad each level as init_auto_padding does.
        border: What the blur reads outside the image, at half scale.
        border_value: The value of a constant border.
        min_side: A box has vanished once a side is under this many pixels.
        downscale: scikit-image's downscale and the ORB detector's scaleFactor, if not 1 / scale.

    Example:
        >>> gv.pyramid("153x96", levels=3).result.sizes
        [(153, 96), (77, 48), (39, 24)]
    """
    inputs = load_inputs(image, described(boxes, names, read))
    chosen = PyramidSettings(
        levels, scale, view, same_size, format, auto_padding, border, border_value, min_side, downscale
    )
    result = analyse_pyramid(inputs, chosen)
    return Report(result, partial(pyramid_scene, result))
