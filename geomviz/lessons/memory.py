"""Lessons on tensors in memory: padding, windows, layouts and strides."""

from geomviz.analysis.layout import LayoutResult, rgb_rows
from geomviz.analysis.window.access import AccessResult
from geomviz.analysis.window.convolution import ConvolutionResult
from geomviz.core.words import count, number, size_text
from geomviz.lessons.lesson import Script, lesson, rising
from geomviz.lessons.views import on_convolution, on_layout, on_window

_SMALL = (20, 10)
_CAT_SHAPE = "1,3,300,451"


@lesson(
    "vector-padding",
    "How much padding a small filter needs",
    "A buffer with a border just wide enough for the filter is still read out of bounds.",
    on_window("example:coffee", tensor_size=_SMALL),
    on_window("example:coffee", tensor_size=(24, 10)),
)
def vector_padding(ragged: AccessResult, whole: AccessResult) -> Script:
    read, span, width = ragged.input.access, ragged.window[0], ragged.input.size[0]
    needed, reach = ragged.input.buffer.padding.right, ragged.border.right
    return Script(
        f"A {read.height}×{read.height} filter runs over a tensor {width} wide. It makes {span.step} "
        f"outputs at a time, from vector loads of {read.width}. How many columns of padding does it need on "
        "the right?",
        rising(reach, span.end - width, span.step, needed),
        str(needed),
        f"The last step starts at x = {span.last}, and loads {read.width} elements from x = "
        f"{span.last + read.x}. That ends {needed} past the data. The filter itself needs only {reach}: the "
        "rest is loaded and thrown away, but the memory must exist.",
        "Make the width a whole number of steps",
        f"At width {whole.input.size[0]} the last step is full, yet {whole.input.buffer.padding.right} "
        "columns are still needed, as the load is wider than what the filter uses.",
    )


@lesson(
    "shrinking-window",
    "The window that shrinks",
    "A kernel runs without an error on imported memory, and its output is wrong.",
    on_window("example:coffee", tensor_size=_SMALL, resizable="neither"),
    on_window("example:coffee", tensor_size=_SMALL, resizable="input"),
)
def shrinking_window(fixed: AccessResult, padded: AccessResult) -> Script:
    (width, height), read, missed = fixed.output.size, fixed.input.access, fixed.coverage.missed
    inner = (width - 2 * fixed.border.right) * (height - 2 * fixed.border.top)
    return Script(
        f"A vectorised {read.height}×{read.height} filter gets {size_text(fixed.output.size)} tensors that "
        f"are already allocated, with no padding. How many of its {width * height} outputs are never "
        "computed?",
        rising(0, width * height - inner, padded.coverage.missed, missed),
        str(missed),
        "When Arm Compute Library cannot pad a tensor, it shrinks the window by whole steps until every "
        f"access fits. The first step starts left of the data, and the next reads up to x = "
        f"{fixed.window[0].step + read.x + read.width - 1}. Neither fits, so the window becomes x "
        f"{fixed.window[0]}: nothing. Configure kernels before you allocate.",
        "Let the input be padded",
        f"Now {padded.iterations} iterations run. The output still cannot take the last, partial step, so "
        f"{count(padded.coverage.missed // height, 'column')} on the right are never written.",
    )


@lesson(
    "same-padding",
    "What SAME really pads",
    "Weights ported from TensorFlow to PyTorch give the right shapes and the wrong values.",
    on_convolution("example:cat", tensor_size=(224, 224)),
    on_convolution("example:cat", tensor_size=(224, 224), padding="symmetric"),
)
def same_padding(same: ConvolutionResult, symmetric: ConvolutionResult) -> Script:
    x, even = same.axes[0], symmetric.axes[0]
    pairs = [(x.before, x.before), (x.before, x.after), (x.after, x.before), (even.before, even.after)]
    return Script(
        f"A convolution with kernel {x.kernel} and stride {x.stride} runs over {x.length} pixels with SAME "
        "padding. How much is added on the left and on the right?",
        [f"{left} and {right}" for left, right in pairs],
        f"{x.before} and {x.after}",
        f"SAME adds only what {x.outputs} outputs need: {x.before + x.after} pixels, with the odd one at the "
        f"end. PyTorch's padding={even.before} gives {even.outputs} outputs too, so nothing fails, but each "
        f"window starts {even.before - x.before} px earlier than the weights were trained for.",
        "Pad as PyTorch does",
        f"The marked output now reads from x = {symmetric.field[0]}, not {same.field[0]}. For a faithful "
        f"port, pad by {x.before} and {x.after} yourself and give the convolution no padding.",
    )


@lesson(
    "channel-order",
    "NCHW read as NHWC",
    "The tensor has the right size and the right values, and the model outputs nonsense.",
    on_layout("example:cat", _CAT_SHAPE, show="misread"),
    on_layout("example:cat", "1,3,3,4", show="memory"),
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
    on_layout("example:cat", _CAT_SHAPE, show="stride", row_padding=3),
    on_layout("example:cat", _CAT_SHAPE, show="stride", row_padding=7),
    cover=(1,),
)
def row_stride(whole: LayoutResult, broken: LayoutResult) -> Script:
    channels, size = whole.shape.channels, (whole.shape.width, whole.shape.height)
    rows, wider = (rgb_rows(size, result.settings.row_padding) for result in (whole, broken))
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
