"""Lessons on padding: of a canvas, of a buffer, and of a convolution."""

from geomviz.core.words import count, number, size_text
from geomviz.features.crops.result import Crops
from geomviz.features.window import window
from geomviz.features.window.access import AccessResult
from geomviz.features.window.convolution import ConvolutionResult
from geomviz.lessons.lesson import Script, lesson, rising
from geomviz.lessons.views import on, on_crops

_SMALL = (20, 10)


@lesson(
    "letterbox",
    "Undoing a letterbox",
    "A ported detector finds everything, but each box sits a little too high.",
    on_crops("example:coffee", "yolo", imgsz=320),
    on_crops("example:coffee", "yolo", imgsz=320, center=False),
    cover=(1,),
)
def letterbox(centred: Crops, cornered: Crops) -> Script:
    _, top, _, end = centred.plan.content()[0]
    below, source_rows = centred.canvas[1] - end, centred.photo.size[1] / (end - top)
    return Script(
        f"YOLO shrinks a {size_text(centred.photo.size)} photo to {size_text(centred.plan.resized.at(0))} "
        f"and centres it on a {size_text(centred.canvas)} canvas. How many rows of padding lie above it?",
        rising(top, (top + below) / 2, below, top + below, spelt=number),
        number(top),
        f"The {top + below:.0f} spare rows do not split evenly: {top:.0f} go above and {below:.0f} below. An "
        f"inverse that takes off {below:.0f} is one canvas row out, and that row is {number(source_rows)} px "
        "of the photo. Subtract the padding that was really added, then divide by the scale.",
        "Pad at the bottom only",
        f"Some runtimes start the picture at row {cornered.plan.content()[0, 1]:.0f}. An inverse that still "
        f"takes off {top:.0f} rows is then {top * source_rows:,.0f} px out.",
    )


@lesson(
    "vector-padding",
    "How much padding a small filter needs",
    "A buffer with a border just wide enough for the filter is still read out of bounds.",
    on(window, "example:coffee", tensor_size=_SMALL),
    on(window, "example:coffee", tensor_size=(24, 10)),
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
    on(window, "example:coffee", tensor_size=_SMALL, resizable="neither"),
    on(window, "example:coffee", tensor_size=_SMALL, resizable="input"),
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
    on(window, "example:cat", mode="convolution", tensor_size=(224, 224), element=(0, 0)),
    on(
        window, "example:cat", mode="convolution", tensor_size=(224, 224), element=(0, 0), padding="symmetric"
    ),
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
        f"The first output now reads from x = −{even.before}, not −{x.before}. For a faithful "
        f"port, pad by {x.before} and {x.after} yourself and give the convolution no padding.",
    )
