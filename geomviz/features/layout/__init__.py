"""`geomviz.layout`."""

from typing import Any

from geomviz.features.layout.analysis import LayoutResult, LayoutSettings, ShapeLike, analyse_layout
from geomviz.features.layout.figure import layout_scene
from geomviz.figures.report import Report
from geomviz.formats.inputs import load_photo
from geomviz.pixels.decode import ImageLike


def layout(shape: ShapeLike, *, image: ImageLike | None = None, **settings: Any) -> Report[LayoutResult]:
    """Where a tensor's elements lie in NCHW and NHWC, and how `image` looks when its memory is misread.

    `shape` is N, C, H, W, or an RKNN attribute line. The keywords are those of `LayoutSettings`.
    """
    result = analyse_layout(shape, None if image is None else load_photo(image), LayoutSettings.of(settings))
    return Report(result, lambda: layout_scene(result))
