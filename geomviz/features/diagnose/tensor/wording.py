"""A reading in words: what is amiss first, then the rest of what happened to the image."""

from collections.abc import Iterator

import numpy as np

from geomviz.core.arrays import Floats
from geomviz.core.result import Finding
from geomviz.core.words import count, number, size_text
from geomviz.differences.difference import StepName
from geomviz.differences.matching import SourcePlacement
from geomviz.features.diagnose.tensor.encoding import PixelEncoding
from geomviz.features.diagnose.tensor.hints import Hints
from geomviz.features.diagnose.tensor.readings import SourceMatch, TensorReading
from geomviz.features.diagnose.tensor.storage.search import Storage
from geomviz.geometry.layout import PACKED_YUV, Layout
from geomviz.geometry.rectangles import sides

_ORDER_WORDS = {
    "Y": "grey",
    "YYY": "grey in all three channels",
    "R": "red alone",
    "G": "green alone",
    "B": "blue alone",
}
_V_FIRST = {"NV12": "NV21", "I420": "YV12", "I422": "YV16", "YUYV": "YVYU", "UYVY": "VYUY"}


def description(reading: TensorReading) -> str:
    stored, match = storage_words(reading.storage), reading.match
    if match is None:
        guess = f": by their values, probably {normalisation_words(reading.guess)}" if reading.guess else ""
        return f"The bytes are {stored}{guess}."
    colours = f"{order_words(match.encoding)}, {normalisation_words(match.encoding)}"
    pad = f" with {pad_words(match)} around it" * (match.placement.fit == "letterbox")
    return f"The bytes are {stored}: the image {placement_words(match.placement)}{pad}, as {colours}."


def causes(reading: TensorReading, hints: Hints) -> list[Finding]:
    """What would make this tensor look wrong."""
    return [*false_claims(reading, hints), *oddities(reading)]


def false_claims(reading: TensorReading, hints: Hints) -> Iterator[Finding]:
    layout, dtype = reading.storage.layout, reading.storage.dtype
    if (claimed := hints.claimed_dtype) is not None and claimed.name != dtype.name:
        text = f"The type is declared as {claimed.name}, but the bytes are {dtype.name}."
        signs = " Read as signed, pixels from 128 to 255 become −128 to −1."
        yield Finding(text + signs * ((claimed.name, dtype.name) == ("int8", "uint8")), "fault")
    elif claimed is not None and claimed != dtype and dtype.isnative:
        yield Finding("The type is declared as big-endian, but the bytes are little-endian.", "fault")
    if hints.claim and (conflict := _conflict(hints.claim, layout)):
        yield Finding(conflict, "fault")


def oddities(reading: TensorReading) -> Iterator[Finding]:
    """What most models do not expect."""
    yield from (finding for _, finding in storage_oddities(reading))
    encoding = reading.encoding
    if reading.match and reading.match.placement.turn != "upright":
        yield Finding(f"The picture is {reading.match.placement.turn}.", "fault")
    if encoding is None:
        return
    known = encoding.normalisation
    if known and encoding.crossed:
        what = "the means are in reverse order" if encoding.order == "RGB" else "the channels are swapped"
        yield Finding(f"{known.meant_for} means were applied to {encoding.order} data: {what}.", "fault")
    elif encoding.order == "BGR" and reading.match:
        text = "The channels are in BGR order: red and blue are swapped for a model of RGB."
        yield Finding(text, "warning")
    if known and known.mistake:
        how = (
            "divided by 255 twice" if known.std.min() > 255 else "not divided by 255 before the mean and std"
        )
        yield Finding(f"The pixels were {how}.", "fault")


def storage_oddities(reading: TensorReading) -> Iterator[tuple[StepName, Finding]]:
    storage, layout = reading.storage, reading.storage.layout
    if not storage.dtype.isnative:
        advice = "Write them in the machine's own order: in Java, ByteBuffer.order(ByteOrder.nativeOrder())."
        yield (
            "dtype",
            Finding(f"The values are big-endian, and runtimes take little-endian. {advice}", "fault"),
        )
    if storage.wrap:
        text = "Pixels were read as signed bytes, so 128 to 255 became −128 to −1."
        yield "values", Finding(f"{text} Read them as unsigned: uint8_t, or & 0xFF in Java.", "fault")
    if layout.row_padding:
        text = f"Each row is padded: the row stride is {layout.row_stride:,} bytes, not {layout.row_bytes:,}."
        yield "layout", Finding(f"{text} Code that assumes packed rows sees a slanted picture.", "warning")
    if layout.is_yuv and reading.channel_order == "YVU":
        text = f"V comes before U: this is {_V_FIRST[layout.order]}, not {layout.order}."
        yield "channel-order", Finding(text, "warning")


def _conflict(claim: Layout, found: Layout) -> str:
    if claim.shape.channels == 1 and found.shape.channels > 1:
        return ""  # Rows and columns of bytes make no claim about pixels.
    declared, size = f"{claim.order} {tuple(claim.sizes.values())}", size_words(found)
    if claim.order != found.order and found.shape.channels > 1:
        return (
            f"The shape says {declared}, but the bytes are in {found.order} order: "
            "the axes were renamed or reshaped, and the values not moved."
        )
    if claim.shape[2:] == found.shape[2:]:
        return ""
    if claim.shape[2:] == found.shape[:1:-1]:
        return f"Width and height are swapped: the shape says {declared}, but the picture is {size}."
    return f"The shape says {declared}, but the picture is {size}."


def size_words(layout: Layout) -> str:
    return size_text((layout.shape.width, layout.shape.height))


def type_words(storage: Storage) -> str:
    return "big-endian " * (not storage.dtype.isnative) + storage.dtype.name


def storage_words(storage: Storage) -> str:
    layout = storage.layout
    details = {
        "planar YUV 4:2:0": layout.order == "I420",
        "planar YUV 4:2:2": layout.order == "I422",
        "packed YUV 4:2:2": layout.order in PACKED_YUV,
        f"C2 = {layout.block}": layout.order == "NC1HWC2",
        count(layout.shape.channels, "channel"): layout.shape.channels != 3,
        f"{layout.shape.batch:,} images": layout.shape.batch > 1,
    }
    extra = ", ".join(detail for detail, applies in details.items() if applies)
    return f"{type_words(storage)} {layout.order}, {size_words(layout)}" + f" ({extra})" * bool(extra)


def order_words(encoding: PixelEncoding) -> str:
    return _ORDER_WORDS.get(encoding.order, encoding.order)


def normalisation_words(encoding: PixelEncoding) -> str:
    known, step = encoding.normalisation, encoding.quantisation
    if known is None:
        return formula(encoding)
    order = f" in {known.meant_for} order" * encoding.crossed
    quantised = f", quantised with scale {step.scale:.4g} and zero point {step.zero_point:g}" if step else ""
    return known.name + order + quantised


def placement_words(placement: SourcePlacement) -> str:
    rect, kept, frame = placement.rect, placement.kept, placement.tensor.size
    centred = np.abs(rect[:2] + rect[2:] - frame).max() <= 2
    if placement.fit == "letterbox":
        return f"letterboxed to {_sides(rect)} at {number(rect[0], 0)}, {number(rect[1], 0)}"
    if placement.fit == "crop":
        where = "centre-cropped" if centred else f"cropped at {number(kept[0], 0)}, {number(kept[1], 0)}"
        return f"{where} to {_sides(kept)} of its pixels"
    size = placement.source.size
    if placement.fit == "squash":
        return f"squashed from {size_text(size)}"
    return "at its own size" if frame == size else f"resized from {size_text(size)}"


def _sides(rect: Floats) -> str:
    return size_text(sides(rect).round().tolist())


def pad_words(match: SourceMatch) -> str:
    if (pixels := match.pad_colour) is None:
        return "no one colour"
    if not np.any(match.pad) and np.abs(pixels).max() > 2:
        return "zeros after normalising"
    levels = [number(level, 0) for level in pixels]
    return f"pad value {levels[0] if len(set(levels)) == 1 else ', '.join(levels)}"


def per_channel(values: Floats, digits: int = 4, brackets: str = "({})") -> str:
    """One number, if the channels agree."""
    texts = [f"{value:.{digits}g}" for value in values]
    return texts[0] if len(set(texts)) == 1 else brackets.format(", ".join(texts))


def formula(encoding: PixelEncoding) -> str:
    sign = "−" if encoding.offset.max() <= 0 else "+"
    offset = f" {sign} {per_channel(np.abs(encoding.offset) if sign == '−' else encoding.offset)}"
    return f"pixel × {per_channel(encoding.scale)}" + offset * bool(encoding.offset.any())
