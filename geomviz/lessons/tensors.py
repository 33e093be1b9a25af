"""Lessons on tensors: their shapes, and their order in memory."""

from geomviz.core.words import number
from geomviz.features.diagnose.tensor import diagnose_tensor
from geomviz.features.diagnose.tensor.diagnosis import TensorDiagnosis
from geomviz.features.layout import layout
from geomviz.features.layout.analysis import LayoutResult, rgb_rows
from geomviz.features.pyramid import pyramid
from geomviz.features.pyramid.result import PyramidResult
from geomviz.lessons.lesson import Script, lesson, rising
from geomviz.lessons.views import on

_CAT_SHAPE = "1,3,300,451"


@lesson(
    "odd-size",
    "Down, and back up",
    "A skip connection fails with a shape mismatch, but only for some input sizes.",
    on(pyramid, "153x153", mode="image"),
    on(pyramid, "160x160", mode="image"),
)
def odd_size(odd: PyramidResult, safe: PyramidResult) -> Script:
    (side, _), (half, _) = odd.sizes[:2]
    return Script(
        f"A pyramid halves an image {side} px wide. You double that level again. How wide is the result?",
        rising(side - 1, side, 2 * half),
        str(2 * half),
        f"Half of {side} is not whole, and Arm Compute Library rounds up, to {half}. So does half of "
        f"{2 * half}: the level cannot tell which it came from. Resize to the size of the level above, and "
        "not by a factor.",
        "Try a safe size",
        f"The widths are now {', '.join(str(width) for width, _ in safe.sizes)}: every halving is exact. "
        "This is why networks want sides that are a multiple of their stride.",
    )


@lesson(
    "channel-order",
    "NCHW read as NHWC",
    "The tensor has the right size and the right values, and the model outputs nonsense.",
    on(layout, _CAT_SHAPE, image="example:cat", show="misread"),
    on(layout, "1,3,3,4", image="example:cat", show="memory"),
    cover=(2,),
)
def channel_order(photo: LayoutResult, small: LayoutResult) -> Script:
    channels, planar = photo.shape.channels, photo.layouts[0]
    answer = f"{channels**2} small grey copies"
    first, second = (layout.offset(*small.element) for layout in small.layouts)
    return Script(
        f"A photo is stored as {channels} colour planes (NCHW), and read as if each pixel's colours lay "
        "together (NHWC). What do you see?",
        ["Swapped colours", f"{channels} tinted copies", answer, "Pure noise"],
        answer,
        f"A pixel's colours are really {planar.strides['c']:,} elements apart. The reader takes {channels} "
        "neighbours from one plane instead, and as they are nearly equal, it sees grey. It uses up "
        f"{channels} rows for each of its own, and the {channels} planes follow one another down the "
        "picture.",
        "Trace one element",
        f"The marked element is number {first} in NCHW and number {second} in NHWC. A transpose moves it "
        "there; a reshape leaves it where it was. Click any cell to trace it.",
    )


@lesson(
    "row-stride",
    "A wrong row stride",
    "Camera frames look fine at some widths, and are ruined at others.",
    on(layout, _CAT_SHAPE, image="example:cat", show="stride", row_padding=3),
    on(layout, _CAT_SHAPE, image="example:cat", show="stride", row_padding=7),
    cover=(1,),
)
def row_stride(whole: LayoutResult, broken: LayoutResult) -> Script:
    channels, size = whole.shape.channels, (whole.shape.width, whole.shape.height)
    rows, wider = (rgb_rows(size, result.row_padding) for result in (whole, broken))
    slip = rows.row_padding / channels
    return Script(
        f"A row of {size[0]} RGB pixels is {rows.row_bytes:,} bytes, stored in {rows.row_stride:,} for "
        "alignment. Your code assumes no gap. How far does each row slip against the one above?",
        rising(0, slip, rows.row_padding, rows.row_padding * channels, spelt="{:g} px".format),
        f"{slip:g} px",
        f"Each row starts {rows.row_padding} bytes later than the reader thinks, and a pixel is {channels} "
        f"bytes. The error adds up, to {(size[1] - 1) * slip:g} px at the last row, so the picture leans and "
        "wraps round. Widths that are already aligned hide the bug.",
        "Align the rows more coarsely",
        f"Rows of {wider.row_stride:,} bytes slip {number(wider.row_padding / channels)} px each. That is "
        "not a whole pixel, so red, green and blue also trade places from row to row.",
    )


@lesson(
    "crossed-means",
    "The tensor that looks almost right",
    "After a move from Pillow to OpenCV, accuracy drops a little and nothing fails.",
    on(diagnose_tensor, "example:means", image="example:coffee"),
    on(diagnose_tensor, "example:reshaped", image="example:coffee"),
    cover=(0, 1),
)
def crossed_means(crossed: TensorDiagnosis, reshaped: TensorDiagnosis) -> Script:
    match = crossed.readings[0].match
    assert match
    shifts = ", ".join(number(offset) for offset in match.encoding.offset).replace("-", "−")
    return Script(
        "A photo is loaded with OpenCV and normalised with ImageNet's mean and std, as printed in every "
        "tutorial. In which order does the model get its channels?",
        ["RGB", match.encoding.order, "It depends on the file"],
        match.encoding.order,
        f"OpenCV decodes to {match.encoding.order}, so the first plane is blue and gets red's mean. Fitting "
        f"each plane to the source photo shows both faults: the order, and offsets of {shifts}, which are "
        "ImageNet's for red, green and blue. Shapes survive, so the model half works.",
        "Try another dump",
        f"This dump is scrambled as well. {reshaped.findings[0].text}",
    )
