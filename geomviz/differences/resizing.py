"""Words for two resizes that end at different sizes: another rounding, or another scale."""

import math
from collections.abc import Iterator

import numpy as np

from geomviz.core.words import number, size_text
from geomviz.geometry.plan import Plan
from geomviz.geometry.route import main_view

Lengths = tuple[float, float]
_SIDES = ("width", "height")
_LEAST_MULTIPLE = 4


def resize_text(reference: Plan, source: tuple[int, int], wanted: Lengths, got: Lengths) -> str:
    """`wanted` and `got` are the whole picture's width and height after resizing."""
    gaps = np.abs(np.subtract(wanted, got))
    step, axis = float(gaps.max()), int(gaps.argmax())
    is_multiple = step >= _LEAST_MULTIPLE and not any(length % step for length in (*wanted, *got))
    sizes = f"{size_text(got)}, where the reference resizes to {size_text(wanted)}"
    if step == 1 or is_multiple:
        low, high = sorted((wanted[axis], got[axis]))
        for exact in _unrounded(reference, source, wanted, axis, step):
            if low - 1e-6 <= exact <= high + 1e-6:
                return _rounding(_SIDES[axis], exact, wanted[axis], got[axis], step)
    if got == source:
        verb = "enlarged" if math.prod(wanted) > math.prod(source) else "shrunk"
        return f"The picture is not {verb}: it stays {sizes}."
    if wanted == source:
        return f"The picture is resized to {size_text(got)}, where the reference leaves it as it is."
    if got == wanted[::-1]:
        return f"Width and height are exchanged: the picture is resized to {sizes}."
    if step <= 1:
        return f"The {_SIDES[axis]} is off by {number(step)} px: the picture is resized to {sizes}."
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


def _unrounded(
    plan: Plan, source: tuple[int, int], wanted: Lengths, axis: int, step: float
) -> Iterator[float]:
    """What the length may have been before it was rounded: what a rule recorded, or else the proportion."""
    if step > 1:
        if abs(source[1 - axis] - wanted[1 - axis]) < step:
            yield source[axis]
        return
    proportion = source[axis] * wanted[1 - axis] / source[1 - axis]
    recorded = [
        float(value[0])
        for stage in main_view(plan).lineage()
        for value in stage.formula.values.values()
        if isinstance(value, np.ndarray) and value.dtype.kind == "f" and value.ndim
    ]
    yield from sorted(recorded, key=lambda value: abs(value - proportion))
    yield proportion


def _rounding(side: str, exact: float, wanted: float, got: float, step: float) -> str:
    right, found, shown = (
        number(wanted),
        number(got),
        number(exact, 2 if abs(exact - round(exact)) > 0.01 else 4),
    )
    multiple = f" to a multiple of {step:.0f}" if step > 1 else ""
    share = (exact - min(wanted, got)) / step
    if min(share, 1 - share) < 1e-6:
        if abs(exact - wanted) < 1e-6:
            cause = "a float that falls just short is truncated" if got < wanted else "it is rounded up"
            return f"The {side} is {found}, where the reference has exactly {right}: {cause}."
        return (
            f"The {side} is {found}, where the reference's floats give {exact!r}, which it takes to {right}."
        )
    if abs(share - 0.5) < 1e-6:
        tie = shown if share == 0.5 else repr(exact)
        even = "the even multiple, " if step > 1 else "the even "
        even = even if share == 0.5 and wanted / step % 2 == 0 else ""
        way = "up" if got > wanted else "down"
        rounds = f"where the reference rounds {tie} to {even}{right}"
        return f"A half is rounded {way}{multiple}: the {side} is {found}, {rounds}."
    if (share > 0.5) == (wanted > got):
        how = "rounded up" if got > wanted else "rounded down" if step > 1 else "truncated"
        return f"The {side} is {how}{multiple}: {found}, where the reference rounds {shown} to {right}."
    verb = f"truncates {shown}" if wanted < got else f"rounds {shown} up"
    return f"The {side} is rounded to the nearest: {found}, where the reference {verb} to {right}."
