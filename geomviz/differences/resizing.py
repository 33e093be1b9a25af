"""Words for two resizes that end at different sizes: another rounding, or another scale."""

import math
from collections.abc import Sequence

import numpy as np

from geomviz.core.words import number, size_text
from geomviz.differences.rounding import SIDES, Elsewhere, Lengths, rounding_text
from geomviz.geometry.placement import resized_lengths, turned_source
from geomviz.geometry.plan import Plan

_LEAST_MULTIPLE = 4


def resize_text(reference: Plan, got: Lengths, elsewhere: Sequence[Elsewhere] | None) -> str:
    """`got` is the whole picture's width and height after the candidate's resizing."""
    source, wanted = turned_source(reference), resized_lengths(reference)
    gaps = np.abs(np.subtract(wanted, got))
    step, axis = float(gaps.max()), int(gaps.argmax())
    is_multiple = step >= _LEAST_MULTIPLE and not any(length % step for length in (*wanted, *got))
    sizes = f"{size_text(got)}, where the reference resizes to {size_text(wanted)}"
    if (step == 1 or is_multiple) and (text := rounding_text(reference, wanted, got, axis, step, elsewhere)):
        return text
    if got == source:
        verb = "enlarged" if math.prod(wanted) > math.prod(source) else "shrunk"
        return f"The picture is not {verb}: it stays {sizes}."
    if wanted == source:
        return f"The picture is resized to {size_text(got)}, where the reference leaves it as it is."
    if got == wanted[::-1]:
        return f"Width and height are exchanged: the picture is resized to {sizes}."
    if step <= 1:
        return f"The {SIDES[axis]} is off by {number(step)} px: the picture is resized to {sizes}."
    if reference.token_cell and _varies(reference):
        areas = f"{math.prod(got):,.0f} pixels against {math.prod(wanted):,.0f}"
        advice = "Check the pixel budget, the multiple and its rounding."
        return f"The picture is resized to {sizes}: {areas}. {advice}"
    if _keeps_shape(source, wanted) != _keeps_shape(source, got):
        how = "stretched" if _keeps_shape(source, wanted) else "kept in proportion"
        return f"The picture is {how}: it becomes {sizes}."
    if max(got) == min(wanted) or min(got) == max(wanted):
        sides = ("long", "short") if max(got) == min(wanted) else ("short", "long")
        return f"The {sides[0]} side sets the scale, and not the {sides[1]} one: the picture becomes {sizes}."
    scales = [number(lengths[axis] / source[axis], 4) for lengths in (got, wanted)]
    return f"The picture is resized to {sizes}: a scale of {scales[0]}, not {scales[1]}."


def _varies(plan: Plan) -> bool:
    """Whether the picture itself is cut into patches, with no crop, padding or tiles."""
    return plan.resized.at(0) == plan.canvas.size.at(0) and not plan.cut


def _keeps_shape(source: tuple[int, int], lengths: Lengths) -> bool:
    """Give or take a pixel on each side."""
    return abs(lengths[0] * source[1] - lengths[1] * source[0]) <= sum(source)
