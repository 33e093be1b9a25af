"""A convolution's output size, padding, receptive fields and skipped pixels."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from geomviz.core.arrays import Ints
from geomviz.core.errors import InputError
from geomviz.core.result import Columns, Finding, Metric, Step, Table
from geomviz.core.words import count, listed, size_text
from geomviz.features.window.result import XY, WindowResult, both_axes
from geomviz.formats.inputs import Inputs
from geomviz.geometry.buffer import Sides
from geomviz.geometry.convolution import Padding, Slide
from geomviz.geometry.coverage import Coverage

RULE_NAMES: Mapping[Padding, str] = {"same": "SAME", "valid": "VALID", "symmetric": "symmetric"}


@dataclass(frozen=True, kw_only=True, eq=False)
class ConvolutionResult(WindowResult):
    asked_padding: Padding | int | XY
    asked_element: XY | None
    axes: tuple[Slide, Slide]

    @property
    def size(self) -> XY:
        return self.axes[0].length, self.axes[1].length

    @property
    def output_size(self) -> XY:
        return self.axes[0].outputs, self.axes[1].outputs

    @property
    def padding(self) -> Sides:
        x, y = self.axes
        return Sides(y.before, x.after, y.after, x.before)

    @property
    def element(self) -> XY:
        """The output on show."""
        width, height = self.output_size
        x, y = self.asked_element or (width // 2, height // 2)
        return min(x, width - 1), min(y, height - 1)

    def fields(self, elements: Ints) -> Ints:
        """The corners of the receptive field of each of (N, 2) outputs, in input pixels."""
        x, y = (slide.taps(index) for slide, index in zip(self.axes, elements.T, strict=True))
        return np.stack([x[:, 0], y[:, 0], x[:, -1] + 1, y[:, -1] + 1], axis=-1)

    @property
    def field(self) -> list[int]:
        return list(map(int, self.fields(np.array([self.element]))[0]))

    @property
    def padded_rect(self) -> tuple[int, int, int, int]:
        return self.padding.around(self.size)

    def under(self, rule: Padding) -> tuple[Slide, Slide]:
        """The same kernel with another kind of padding."""
        return _padded(self.axes, rule, self.asked_padding)

    def answer(self) -> str:
        missed = self.coverage.missed
        reads = f"{count(missed, 'pixel is', 'pixels are')} never read" if missed else "every pixel is read"
        return f"The {size_text(self.size)} input becomes {size_text(self.output_size)}, and {reads}."

    def headline(self) -> Sequence[Metric]:
        (x1, y1, x2, y2), (x, y) = self.field, self.element
        return [
            Metric("Output", size_text(self.output_size), f"from {size_text(self.size)}"),
            Metric("Padding", ", ".join(map(str, self.padding)), "top, right, bottom, left"),
            Metric("Receptive field", size_text((x2 - x1, y2 - y1)), f"of output {x}, {y}"),
            self.missed_metric("Skipped pixels", "input"),
        ]

    def numbers(self) -> Mapping[str, Any]:
        return {
            "mode": "convolution",
            "input_size": self.size,
            "output_size": self.output_size,
            "padding": self.padding._asdict(),
            "element": self.element,
            "receptive_field": self.field,
            "skipped": self.coverage.missed,
        }

    def tables(self) -> Sequence[Table]:
        return [Table("The three paddings", self._rule_columns), Table("Taps", self._tap_columns)]

    def _rule_columns(self) -> Columns:
        rules = [self.under(rule) for rule in RULE_NAMES]
        return {
            "Padding": list(RULE_NAMES.values()),
            "Output": [size_text((x.outputs, y.outputs)) for x, y in rules],
            "Left, right": [f"{x.before}, {x.after}" for x, _ in rules],
            "Top, bottom": [f"{y.before}, {y.after}" for _, y in rules],
            "Skipped pixels": [Coverage(x.touched(), y.touched()).missed for x, y in rules],
        }

    def _tap_columns(self) -> Columns:
        taps = [
            (name, number, index, not 0 <= index < slide.length)
            for name, slide, output in zip("xy", self.axes, self.element, strict=True)
            for number, index in enumerate(slide.taps(output).tolist())
        ]
        return dict(zip(("Axis", "Tap", "Input index", "In padding"), zip(*taps, strict=True), strict=True))


def convolve(
    inputs: Inputs, slides: Sequence[Slide], padding: Padding | int | XY, element: XY | None
) -> ConvolutionResult:
    x, y = axes = _padded(slides, rule_of(padding), padding)
    if not (x.outputs and y.outputs):
        padded = size_text([slide.before + slide.length + slide.after for slide in axes])
        raise InputError(
            f"The kernel spans {size_text((x.span, y.span))}, more than the padded input of {padded}. "
            "Use SAME padding, or a smaller kernel or dilation."
        )
    result = ConvolutionResult(
        photo=inputs.photo,
        boxes=inputs.boxes,
        coverage=Coverage(x.touched(), y.touched()),
        asked_padding=padding,
        asked_element=element,
        axes=axes,
    )
    findings = (*_skipped(result), *result.box_findings("skipped pixels"), *_shift(result), *_notes(result))
    return replace(result, findings=findings + inputs.findings, steps=tuple(_steps(result)))


def rule_of(padding: Padding | int | XY) -> Padding:
    return padding if isinstance(padding, str) else "symmetric"


def _padded(axes: Sequence[Slide], rule: Padding, padding: Padding | int | XY) -> tuple[Slide, Slide]:
    across, down = (None, None) if isinstance(padding, str) else both_axes(padding)
    return axes[0].padded(rule, across), axes[1].padded(rule, down)


def _skipped(result: ConvolutionResult) -> Iterator[Finding]:
    tails, holes = [], []
    for slide, noun in zip(result.axes, ("column", "row"), strict=True):
        if tail := min(max(0, slide.spare - slide.after), slide.length):
            tails.append(count(tail, noun))
        if between := slide.length - tail - int(slide.touched().sum()):
            holes.append(count(between, noun))
    if holes:
        yield Finding(f"The stride steps over {listed(holes)}, which no tap ever lands on.", "warning")
    if tails:
        yield Finding(f"The last window ends {listed(tails)} short of the input's edge.", "warning")


def _shift(result: ConvolutionResult) -> Iterator[Finding]:
    """The classic fault of a port between TensorFlow and PyTorch: equal shapes, different values."""
    if result.asked_padding == "valid":
        return
    same, symmetric = result.under("same"), result.under("symmetric")
    moved = {
        axis: f"SAME pads {a.before} and {a.after}, not {b.before} and {b.after} as symmetric padding does, "
        f"so the two read windows {abs(a.before - b.before)} px apart"
        for axis, a, b in zip("xy", same, symmetric, strict=True)
        if a.before != b.before
    }
    for text in dict.fromkeys(moved.values()):
        yield Finding(f"Along {listed([axis for axis in moved if moved[axis] == text])}, {text}.", "warning")
    one, other = (size_text([slide.outputs for slide in rule]) for rule in (same, symmetric))
    if one != other:
        yield Finding(f"SAME gives an output of {one}, and symmetric padding one of {other}.", "warning")
    elif moved:
        yield Finding(f"Both give {one}, so weights ported between them raise no error: only values differ.")
    else:
        yield Finding("SAME and symmetric padding read the same windows at this size.")


def _notes(result: ConvolutionResult) -> Iterator[Finding]:
    named = zip(result.axes, ("column", "row"), strict=True)
    if unused := [count(min(s.spare, s.after), noun) for s, noun in named if s.spare and s.after]:
        yield Finding(f"The last window leaves {listed(unused)} of the padding unread.")
    if (asked := result.asked_element) and asked != result.element:
        yield Finding("There is no output {}, {}, so the nearest one is shown.".format(*asked))


def _steps(result: ConvolutionResult) -> Iterator[Step]:
    for name, s, output in zip("xy", result.axes, result.element, strict=True):
        yield Step(f"Kernel span, {name}", f"{s.dilation} × ({s.kernel} − 1) + 1 = {s.span}")
        if result.asked_padding == "same":
            total = f"max(0, (ceil({s.length} / {s.stride}) − 1) × {s.stride} + {s.span} − {s.length})"
            halves = f"{s.before} before, {s.after} after"
            yield Step(f"SAME padding, {name}", f"{total} = {s.before + s.after}: {halves}")
        size = f"floor(({s.before} + {s.length} + {s.after} − {s.span}) / {s.stride}) + 1 = {s.outputs}"
        yield Step(f"Output size, {name}", size)
        yield Step(f"First tap, {name}", f"{output} × {s.stride} − {s.before} = {s.taps(output)[0]}")
