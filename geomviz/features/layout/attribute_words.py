"""What is worth a warning in an RKNN attribute line."""

import math
from collections.abc import Iterator

from geomviz.core.words import count
from geomviz.formats.rknn import UNKNOWN, Attribute
from geomviz.geometry.layout import Layout


def overruled(given: Attribute, used: Attribute) -> Iterator[str]:
    for key, setting in ("fmt", "order"), ("type", "type"):
        if (own := getattr(given, key)) not in (getattr(used, key), "UNDEFINED", UNKNOWN):
            yield f"The line's {key} is {own}. It is read as {getattr(used, key)}, as the {setting} is set."


def line_warnings(attribute: Attribute) -> Iterator[str]:
    layout, elements = attribute.layout(), math.prod(attribute.dims)
    if attribute.fmt != layout.order:
        yield f"The line's fmt is {attribute.fmt}. Its dims are taken to be {layout.order}."
    if layout.order != "NC1HWC2" and attribute.n_elems not in (0, elements):
        yield f"The line says n_elems {attribute.n_elems:,}, but its dims give {elements:,}."
    if layout.row_padding:
        yield (
            f"w_stride is {attribute.w_stride:,} for a width of {layout.shape.width:,}: rows start "
            f"{layout.row_stride:,} bytes apart, not {layout.row_bytes:,}. Copy them one by one."
        )
    if attribute.size_with_stride > layout.nbytes:
        yield _native_buffer(attribute)


def _native_buffer(attribute: Attribute) -> str:
    """Why `size_with_stride` is more than the dims and `w_stride` account for."""
    declared, size = attribute.layout(), attribute.size_with_stride
    times, spare = divmod(size, attribute.size or declared.nbytes)
    more = (
        f"{times:,} × size" if times > 1 and not spare else f"where the dims take {declared.nbytes:,} bytes"
    )
    lead = f"size_with_stride is {size:,}, {more}"
    if not (natives := attribute.native_layouts()):
        return (
            f"{lead}, and no block of channels or alignment of rows gives that. The type or the height may "
            "differ too: query the native attribute for the buffer's own dims."
        )
    native, *others = natives
    also = f" The same size fits {_native_words(others[0])}." if others else ""
    return (
        f"{lead}, which fits {_native_words(native)}. In a zero-copy buffer of that layout, "
        f"an element is at byte {offset_formula(native)}.{also}"
    )


def _native_words(layout: Layout) -> str:
    words, (_, channels, _, width) = [], layout.shape
    if layout.order == "NC1HWC2":
        stored = layout.sizes["c1"] * layout.block
        padded = f" ({count(channels, 'channel')} padded to {stored:,})" * (stored > channels)
        words.append(f"C2 = {layout.block}{padded}")
    if layout.row_padding:
        words.append(f"rows padded from {width:,} to {layout.row_stride // layout.strides['w']:,} px")
    return f"{layout.order} with {' and '.join(words)}"


def offset_formula(layout: Layout) -> str:
    return " + ".join(f"{axis}×{stride}" for axis, stride in layout.strides.items())
