"""A dump against the tensor that a model should get: named faults first, then whether the rest is noise."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import product
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from geomviz.core.arrays import Bytes, Floats
from geomviz.core.result import Finding
from geomviz.core.words import count, number, percent, size_text
from geomviz.differences.matching import Plane, SourcePlacement
from geomviz.features.diagnose.tensor import wording
from geomviz.features.diagnose.tensor.encoding import PixelEncoding, find_encodings
from geomviz.features.diagnose.tensor.hints import Quantisation
from geomviz.features.diagnose.tensor.readings import SourceMatch, TensorReading, sample_step, sampled
from geomviz.features.diagnose.tensor.storage.strided import DType
from geomviz.formats.dumps import Dump
from geomviz.geometry.layout import Order, Shape
from geomviz.geometry.views import views
from geomviz.pixels.output import Output
from geomviz.pixels.photo import Photo
from geomviz.recipes.recipe import Recipe

_FLOATS: tuple[DType, ...] = (np.dtype("float32"), np.dtype("float16"))
Verdict = Literal["identical", "noise", "fault"]

_CELL = 12
"""Pixels along a side of the cells in which resampling noise cancels out."""
_MOST_VIEWS = 32


@dataclass(frozen=True, eq=False)
class Reference:
    """The tensor that a model should get for a photo, as pictures."""

    recipe: Recipe
    tensor_shape: tuple[int, ...]
    values: NDArray[Any]
    """(views, rows, columns, stored channels). Of a tensor of patches, only the first view."""
    source_rect: Floats
    """The whole source, in the first view's coordinates."""

    @classmethod
    def of(cls, recipe: Recipe, photo: Photo) -> "Reference":
        tensor, first = recipe.tensor(photo), views(recipe.plan_image(photo))[0]
        whole = Dump("", tensor.ravel().view(np.uint8), "", tensor.shape, tensor.dtype)
        picture = as_picture(whole, recipe.output, tensor.shape, first.size)
        flat, (width, height) = picture.data.view(tensor.dtype), first.size
        if recipe.output.packing.endswith("HWC"):
            values = flat.reshape(-1, height, width, 3)
        else:
            values = flat.reshape(-1, 3, height, width).transpose(0, 2, 3, 1)
        return cls(recipe, tensor.shape, values, first.mapping.boxes((0, 0, *photo.size))[0])

    @property
    def shape(self) -> Shape:
        batch, height, width, channels = self.values.shape
        return Shape(batch, channels, height, width)

    @property
    def size(self) -> tuple[int, int]:
        return self.shape.width, self.shape.height

    @property
    def order(self) -> Order:
        return "NHWC" if self.recipe.output.packing.endswith("HWC") else "NCHW"

    @property
    def encoding(self) -> PixelEncoding:
        output = self.recipe.output
        mean, std = np.array([output.mean, output.std])[:, :: 1 if output.channel_order == "RGB" else -1]
        return PixelEncoding(output.channel_order, output.rescale / std, -mean / std, None, None)


def _unpatched(dump: Dump, dtype: DType, output: Output, size: tuple[int, int]) -> Dump:
    """The first view, of this width and height, as a dump in NCHW."""
    (width, height), side, merge = size, output.patch, output.merge
    rows, columns = height // side, width // side
    # Each leads to (frame, channel, the axes of y, the axes of x).
    shape, axes = {
        "merged-patches": (
            (rows // merge, columns // merge, merge, merge, 3, output.frames, side, side),
            (5, 4, 0, 2, 6, 1, 3, 7),
        ),
        "patches": ((1, rows, columns, side, side, 3), (0, 5, 1, 3, 2, 4)),
        "patch-strip": ((1, 3, side, rows, columns, side), (0, 1, 3, 2, 4, 5)),
    }[output.packing]
    lines = 3 * side if output.packing == "patch-strip" else 1
    used = math.prod(shape) // lines
    patches = dump.data.view(dtype).reshape(lines, -1)[:, :used].reshape(shape)
    load = (
        f"np.frombuffer({dump.load}, {str(dtype)!r}).reshape({lines}, -1)[:, :{used}]"
        f".reshape{shape}.transpose{axes}[0].tobytes()"
    )
    data = patches.transpose(axes)[0].ravel().view(np.uint8)
    return replace(
        dump, data=data, dims=(1, 3, height, width), dtype=dtype, load=load, key=f"{dump.key} {shape}"
    )


def as_picture(dump: Dump, output: Output, shape: tuple[int, ...], size: tuple[int, int]) -> Dump:
    """The dump unpatched, if it is this model's patches: a tensor of `shape`, or another grid of them."""
    if "patch" not in output.packing:
        return dump
    for dtype in (dump.dtype,) if dump.dtype else _FLOATS:
        if dump.data.size == math.prod(shape) * dtype.itemsize:
            return _unpatched(dump, dtype, output, size)
    if output.packing != "merged-patches" or dump.dims[-1:] != shape[-1:] or dump.dtype is None:
        return dump
    blocks, odd = divmod(dump.data.size, output.merge**2 * shape[-1] * dump.dtype.itemsize)
    if odd:
        return dump
    divisors = (n for n in range(1, math.isqrt(blocks) + 1) if blocks % n == 0)
    grids = (grid for n in divisors for grid in ((n, blocks // n), (blocks // n, n)))
    columns, rows = min(grids, key=lambda grid: abs(math.log(grid[0] * size[1] / (grid[1] * size[0]))))
    side = output.patch * output.merge
    return _unpatched(dump, dump.dtype, output, (columns * side, rows * side))


@dataclass(frozen=True, eq=False)
class TensorComparison:
    reference: Reference
    differences: tuple[Finding, ...]
    verdict: Verdict
    error: Floats | None = None
    """For each pixel of one view, in 8-bit levels, if the sizes agree."""
    view: int = 0
    """The one that differs most."""


def compare(
    reading: TensorReading, data: Bytes, reference: Reference, given: Quantisation | None
) -> TensorComparison:
    storage, right = reading.storage, reference.encoding
    encoding = reading.match.encoding if reading.match else _encoding_by_view(reading, data, reference, given)
    colours = list(_colours(encoding, reading, right)) if encoding else []
    geometry = list(_geometry(reading, reference))
    named = [*_storage(reading, reference), *colours, *geometry]
    if storage.layout.shape[1:] != reference.shape[1:]:
        return TensorComparison(reference, tuple(named), "fault")

    step = sample_step(storage.layout)

    def gaps(view: int, by: PixelEncoding) -> Floats:
        return by.rgb(sampled(storage, data, view).values) - right.rgb(reference.values[view, ::step, ::step])

    # A runtime turns bytes into the model's values itself, so those are compared as pixels.
    as_taken = encoding if encoding and storage.dtype.itemsize == 1 else right
    views = range(min(storage.layout.shape.batch, reference.shape.batch, _MOST_VIEWS))
    worst = max(views, key=lambda view: np.abs(gaps(view, as_taken)).mean())
    error = np.abs(gaps(worst, as_taken)).max(axis=2)
    if geometry:
        return TensorComparison(reference, tuple(named), "fault", error, worst)
    corrected = encoding if encoding and _any_fault(colours) else as_taken
    rounding = {1: 0.51 / as_taken.scale.min(), 2: 0.3}.get(storage.dtype.itemsize, 0.02)
    wanted = right.rgb(reference.values[worst, ::step, ::step])
    faulty = _any_fault(named)
    verdict, rest = _remainder(wanted + gaps(worst, corrected), wanted, rounding, faulty)
    return TensorComparison(reference, (*named, rest), "fault" if faulty else verdict, error, worst)


def _any_fault(findings: list[Finding]) -> bool:
    return any(finding.level == "fault" for finding in findings)


def _encoding_by_view(
    reading: TensorReading, data: Bytes, reference: Reference, given: Quantisation | None
) -> PixelEncoding | None:
    """For a dump that shows too little of the source to match it, such as one tile."""
    tensor = sampled(reading.storage, data)
    view = Plane(reference.encoding.rgb(reference.values[0]), reference.size)
    placement = SourcePlacement(np.array([0.0, 0, *tensor.size]), tensor, view)
    return next(iter(find_encodings(placement, reading.storage, given)), None)


def _storage(reading: TensorReading, reference: Reference) -> Iterator[Finding]:
    layout, dtype, wanted = reading.storage.layout, reading.storage.dtype, reference.shape
    if layout.order != reference.order:
        yield Finding(f"Layout: the model takes {reference.order}, and the dump is {layout.order}.", "fault")
    if layout.shape[2:] != wanted[2:]:
        sizes = size_text(reference.size), wording.size_words(layout)
        yield Finding("Size: the model takes {}, and the dump is {}.".format(*sizes), "fault")
    for noun, got, right in zip(("image", "channel"), layout.shape, wanted, strict=False):
        if got != right:
            yield Finding(f"The model takes {count(right, noun)}, and the dump has {got:,}.", "fault")
    if layout.row_padding:
        yield Finding("Rows: the model takes them packed, and the dump's are padded.", "fault")
    if dtype != reference.values.dtype:
        yield Finding(f"Type: the model takes {reference.values.dtype}, and the dump is {dtype}.", "warning")


def _colours(encoding: PixelEncoding, reading: TensorReading, right: PixelEncoding) -> Iterator[Finding]:
    if encoding.order != right.order:
        order = wording.order_words(encoding)
        yield Finding(f"Channel order: the model takes {right.order}, and the dump is {order}.", "fault")
    if len(encoding.order) < 3 or "U" in encoding.order:
        return
    step, ends = encoding.quantisation or Quantisation(), np.array([[0.0], [255.0]])
    real = (ends * encoding.scale + encoding.offset - step.zero_point) * step.scale
    if np.abs(right.pixels(real) - ends).max() > (0.25 if encoding.normalisation else 3):
        wanted, found = wording.formula(right), wording.normalisation_words(encoding)
        text = f"Normalisation: the model takes {wanted}, and the dump has {found}."
        if reading.storage.dtype.itemsize == 1 and not (encoding.quantisation and encoding.crossed):
            yield Finding(f"{text} That is right only if the runtime converts it.", "warning")
        else:
            yield Finding(text, "fault")


def _geometry(reading: TensorReading, reference: Reference) -> Iterator[Finding]:
    match = reading.match
    if match is None or reference.shape.batch > 1:
        return
    placement, view = match.placement, Plane(reference.values[0], reference.size, 1)
    right = SourcePlacement(reference.source_rect, view, placement.source)
    gap = np.abs(placement.rect * np.tile(np.divide(reference.size, placement.tensor.size), 2) - right.rect)
    if placement.turn != "upright":
        yield Finding(f"Orientation: the dump is {placement.turn}.", "fault")
    elif gap.max() > max(2.5, 0.005 * max(reference.size)):
        takes, has = map(wording.placement_words, (right, placement))
        yield Finding(f"Geometry: the model takes the image {takes}, and the dump has it {has}.", "fault")
    wanted = SourceMatch(right, reference.encoding)
    if match.pad_colour is not None and wanted.pad_colour is not None:
        both_zero = not (np.any(match.pad) or np.any(wanted.pad))
        if np.abs(match.pad_colour - wanted.pad_colour).max() > 0.9 and not both_zero:
            pads = map(wording.pad_words, (wanted, match))
            yield Finding("Padding: the model takes {}, and the dump has {}.".format(*pads), "fault")


def _remainder(got: Floats, wanted: Floats, rounding: float, corrected: bool) -> tuple[Verdict, Finding]:
    """What the pixels say when nothing that has a name is left."""
    error, lead = got - wanted, "Apart from that, the" if corrected else "The"
    if np.abs(error).max() <= rounding:
        return "identical", Finding(f"{lead} values equal the model's, up to rounding.")
    if any(shift := _shift(got, wanted)):
        text = f"{lead} picture is shifted by {shift[0]} px in x and {shift[1]} px in y from the model's."
        return "fault", Finding(text, "fault")
    if (share := _share_beyond_noise(error, wanted)) > 0:
        text = f"{lead} values differ in {percent(share)} of the picture by more than resampling explains."
        return "fault", Finding(f"{text} The error map shows where.", "fault")
    sizes = f"{number(np.abs(error).mean())} levels of 255 on average, {np.abs(error).max():.0f} at most"
    return "noise", Finding(f"{lead} values differ by {sizes}. That is resampling noise, not a fault.")


def _shift(got: Floats, wanted: Floats, reach: int = 3) -> tuple[int, int]:
    """The move in x and y that takes most of the error away, or (0, 0)."""
    moved, fixed = got.mean(axis=2), wanted.mean(axis=2)
    height, width = (side - 2 * reach for side in fixed.shape)
    if min(height, width) < 1:
        return 0, 0

    def error(shift: tuple[int, int]) -> float:
        left, top = reach + shift[0], reach + shift[1]
        gaps = moved[top : top + height : 2, left : left + width] - fixed[reach:-reach:2, reach:-reach]
        return float(np.square(gaps).mean())

    best = min(((x, y) for x, y in product(range(-reach, reach + 1), repeat=2)), key=error)
    return best if error(best) < 0.4 * error((0, 0)) else (0, 0)


def _share_beyond_noise(error: Floats, wanted: Floats) -> float:
    """Noise is large only at edges and cancels out within a few pixels. A fault does neither."""
    height, width = error.shape[:2]
    whole, grid = np.array([0.0, 0, width, height]), np.maximum(np.array([width, height]) // _CELL, 1)
    bias, mean, square = (Plane(v, (width, height)).cells(whole, grid) for v in (error, wanted, wanted**2))
    deviation = np.pad(np.sqrt(np.maximum(square - mean**2, 0)), [(1, 1), (1, 1), (0, 0)])
    contrast = np.lib.stride_tricks.sliding_window_view(deviation, (3, 3), (0, 1)).max(axis=(3, 4))
    return float((np.abs(bias) > 2.5 + 0.3 * contrast).any(axis=2).mean())
