"""Words for a length that is one step from the reference's. A cause must also fit the other sizes tried."""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from geomviz.core.words import number
from geomviz.geometry.placement import resized_lengths, turned_source
from geomviz.geometry.plan import Plan
from geomviz.geometry.route import main_view

Lengths = tuple[float, float]
SIDES = ("width", "height")
_NEAR = 1e-6

_Way = Callable[[float], float | None]
"""Rounds a length that is counted in steps. None where floats may take it either way."""


class Elsewhere(NamedTuple):
    """What happened at another size."""

    plan: Plan
    """The reference's."""
    agrees: bool
    growth: float
    """The candidate's count of values over the reference's."""


def rounding_text(
    plan: Plan, wanted: Lengths, got: Lengths, axis: int, step: float, elsewhere: Sequence[Elsewhere] | None
) -> str | None:
    """None unless both lengths are roundings of one number to a multiple of `step`."""
    low, high = sorted((wanted[axis], got[axis]))
    exact = next((n for n in _unrounded(plan, axis, step) if low - _NEAR <= n <= high + _NEAR), None)
    if exact is None:
        return None
    side, found, share = SIDES[axis], number(got[axis]), (exact - low) / step
    right = _reference_text(exact, wanted[axis], share, step)

    def holds(way: _Way) -> bool:
        return elsewhere is not None and _explains(way, step, elsewhere)

    multiple, is_up = f" to a multiple of {step:.0f}" * (step > 1), got[axis] > wanted[axis]
    if min(share, 1 - share) < _NEAR:
        return f"The {side} is {found}, {right}."
    if abs(share - 0.5) < _NEAR:
        if holds(_halves(math.ceil if is_up else math.floor)):
            return f"A half is rounded {'up' if is_up else 'down'}{multiple}: the {side} is {found}, {right}."
        if holds(_only_halves):
            return f"The {side} is {found}, {right}. Only halves differ: look at the floats' precision."
    if abs(share - 0.5) >= _NEAR and (share > 0.5) == is_up and holds(_halves(None)):
        return f"The {side} is rounded to the nearest: {found}, {right}."
    if holds(_towards(math.ceil if is_up else math.floor)):
        how = "rounded up" if is_up else "rounded down" if step > 1 else "truncated"
        return f"The {side} is {how}{multiple}: {found}, {right}."
    return f"The {side} is {found}, {right}."


def _reference_text(exact: float, wanted: float, share: float, step: float) -> str:
    right, shown = number(wanted), number(exact, 2 if abs(exact - round(exact)) > 0.01 else 4)
    if abs(exact - wanted) < _NEAR:
        return f"where the reference has exactly {right}"
    if min(share, 1 - share) < _NEAR:
        return f"where the reference's floats give {exact!r}, which it takes to {right}"
    if abs(share - 0.5) < _NEAR:
        even = ("the even multiple, " if step > 1 else "the even ") * (
            share == 0.5 and wanted / step % 2 == 0
        )
        return f"where the reference rounds {shown if share == 0.5 else repr(exact)} to {even}{right}"
    if abs(exact - wanted) < step / 2:
        return f"where the reference rounds {shown} to {right}"
    return (
        f"where the reference {f'truncates {shown}' if wanted < exact else f'rounds {shown} up'} to {right}"
    )


def _towards(whole: Callable[[float], int]) -> _Way:
    return lambda length: None if 0 < abs(length - round(length)) < _NEAR else whole(length)


def _halves(whole: Callable[[float], int] | None) -> _Way:
    """To the nearest, with halves that go this way, or any way."""

    def rounded(length: float) -> float | None:
        if abs(length % 1 - 0.5) >= _NEAR:
            return round(length)
        return whole(length) if whole and length % 1 == 0.5 else None

    return rounded


def _only_halves(length: float) -> float | None:
    """As the reference does, for which NaN stands, except at a half."""
    return None if abs(length % 1 - 0.5) < _NEAR else math.nan


def _explains(way: _Way, step: float, elsewhere: Sequence[Elsewhere]) -> bool:
    """For both sides, or for one alone: the width, the height, the long one or the short one."""
    verdicts, largest = [], max((math.prod(resized_lengths(one.plan)) for one in elsewhere), default=0)
    for plan, agrees, growth in elsewhere:
        long = int(np.argmax(turned_source(plan)))
        exact = _nearest(plan, 0, step), _nearest(plan, 1, step)
        if exact[0] is None or exact[1] is None or resized_lengths(plan) == turned_source(plan):
            continue
        steps = way(exact[0] / step), way(exact[1] / step)
        if step > 1 and (steps[0] or 0) * (steps[1] or 0) * step**2 > largest:
            continue  # a pixel budget may take it back
        scopes = ((0, 1), (0,), (1,), (long,), (1 - long,))
        verdicts.append(
            [
                _fits([n if a in axes else math.nan for a, n in enumerate(steps)], step, plan, agrees, growth)
                for axes in scopes
            ]
        )
    return not verdicts or bool(np.all(verdicts, axis=0).any())


def _nearest(plan: Plan, axis: int, step: float) -> float | None:
    """The unrounded length. A whole one that a scale in floats can miss comes a little off."""
    source, wanted = turned_source(plan), resized_lengths(plan)
    exact = next((n for n in _unrounded(plan, axis, step) if abs(n - wanted[axis]) <= step), None)
    if exact is None or step > 1 or exact % 1:
        return exact
    scaled = (
        kind(source[axis]) * kind(to / of)
        for kind in (np.float32, np.float64)
        for to, of in zip(wanted, source, strict=True)
    )
    return exact + _NEAR / 2 * any(0 < abs(float(length) - exact) < 1e-3 for length in scaled)


def _fits(steps: Sequence[float | None], step: float, plan: Plan, agrees: bool, growth: float) -> bool:
    wanted = resized_lengths(plan)
    got = [own if n is None or math.isnan(n) else n * step for own, n in zip(wanted, steps, strict=True)]
    if tuple(got) == wanted:
        return agrees or None in steps
    fills_the_tensor = wanted == plan.canvas.size.at(0) and growth != 1 and None not in steps
    return not agrees and (not fills_the_tensor or math.isclose(math.prod(got) / math.prod(wanted), growth))


def _unrounded(plan: Plan, axis: int, step: float) -> Iterator[float]:
    """What the length may have been before it was rounded: what a rule recorded, or else the proportion."""
    source, wanted = turned_source(plan), resized_lengths(plan)
    if step > 1:
        if np.abs(np.subtract(source, wanted)).max() <= step / 2:  # else a budget has moved them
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
    yield wanted[axis]
