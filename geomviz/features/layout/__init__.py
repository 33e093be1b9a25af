"""Layout: one tensor in NCHW and in NHWC."""

from collections.abc import Sequence
from functools import partial
from typing import Annotated, Literal

from geomviz.core.arrays import Array
from geomviz.core.settings import Option
from geomviz.core.signature import feature
from geomviz.features.layout.analysis import MAX_ROW_PADDING, Element, LayoutResult, Show, analyse_layout
from geomviz.features.layout.figure import layout_scene
from geomviz.figures.report import Report
from geomviz.pixels.decode import ImageLike, as_photo


@feature
def layout(
    shape: Annotated[str | Sequence[int] | Array, Option(high=2**53)],
    *,
    image: ImageLike | None = None,
    show: Show = "all",
    element: Annotated[Element | None, Option(low=0)] = None,
    row_padding: Annotated[Literal["auto"] | int, Option(low=0, high=MAX_ROW_PADDING)] = "auto",
    order: Annotated[Literal["auto", "NCHW", "NHWC"], Option(advanced=True)] = "auto",
    type: Annotated[Literal["auto", "FP32", "FP16", "INT8", "UINT8"], Option(advanced=True)] = "auto",
    custom: Annotated[str | None, Option(label="Custom string", advanced=True)] = None,
) -> Report[LayoutResult]:
    """Where a tensor's elements lie in NCHW and NHWC, and how a photo looks in the wrong layout or stride.

    Args:
        shape: N,C,H,W such as 1,3,224,224, or an RKNN attribute line.
        image: An image file, a size such as 640x480, or a bundled photo such as example:coffee. From Python,
            also a Pillow image or an array.
        show: The memory orders, the photo read in the other layout, or read with a wrong row stride.
        element: The element to trace, as n,c,h,w.
        row_padding: Unused bytes after each row of the photo. auto follows a line's w_stride, or is 3.
        order: The order in which the sizes are given. auto is a line's fmt, or NCHW.
        type: The element type. auto is a line's type, or FP32.
        custom: An RKNN custom string, k=v;k=v, to parse as sherpa-onnx does.

    Example:
        >>> gv.layout((1, 2, 2, 3), element=(0, 1, 0, 0)).to_dict()["index"]
        {'NCHW': 6, 'NHWC': 1}
    """
    photo = None if image is None else as_photo(image)
    given = shape if isinstance(shape, str) else tuple(shape)
    result = analyse_layout(given, order, type, photo, show, element, row_padding, custom)
    return Report(result, partial(layout_scene, result))
