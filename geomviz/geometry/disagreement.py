"""Where two plans of the same sizes give the model different geometry or tokens, whatever their stages."""

from enum import IntEnum
from typing import Any

import numpy as np
from numpy.typing import NDArray

from geomviz.core.arrays import Bools, Bytes
from geomviz.geometry.placement import Axis, Column, Placement, main_placement
from geomviz.geometry.plan import Plan


class Verdict(IntEnum):
    """What two plans make of one size. Where several apply, the greatest is given."""

    AGREE = 0
    VALUES = 1
    """Only normalising, packing or the padding's value differs. Plans alone cannot tell."""
    TOKENS = 2
    OVERVIEW = 3
    PLACEMENT = 4
    SCALE = 5
    GRID = 6
    A_REFUSES = 7
    B_REFUSES = 8
    BOTH_REFUSE = 9


def verdicts(a: Plan, b: Plan) -> Bytes:
    """A `Verdict` for each size."""
    if a.slicing and b.slicing:
        return _sliced_verdicts(a, b)
    one, other = main_placement(a), main_placement(b)
    cases = {
        Verdict.TOKENS: a.tokens != b.tokens,
        Verdict.OVERVIEW: _overviews_differ(a, b),
        Verdict.PLACEMENT: one.differs(other, "size", "start", "low", "high"),
        Verdict.SCALE: one.differs(other, "length") | (one.turned != other.turned),
        Verdict.GRID: one.differs(other, "tiles") | _cuts_differ(a, b),
    }
    found = _greatest(a, b, cases, np.zeros(len(a), dtype=np.uint8))
    if (sliced := a if a.slicing else b).slicing:  # an image that is one slice is not sliced at all
        return np.where(
            sliced.passes == 1, np.maximum(verdicts(a.per_pass, b.per_pass), found * sliced.refused), found
        )
    return found


def _sliced_verdicts(a: Plan, b: Plan) -> Bytes:
    assert a.slicing and b.slicing
    in_a, in_b = a.slicing.with_whole, b.slicing.with_whole
    of_whole = np.minimum(verdicts(a.slicing.whole, b.slicing.whole), np.uint8(Verdict.OVERVIEW)) * (
        in_a & in_b
    )
    cases = {
        Verdict.OVERVIEW: in_a != in_b,
        Verdict.GRID: (a.grid != b.grid).any(axis=1)
        | _cuts_differ(a, b)
        | (a.per_pass.source.size.stacked() != b.per_pass.source.size.stacked()).any(axis=1),
    }
    return _greatest(a, b, cases, np.maximum(verdicts(a.per_pass, b.per_pass), of_whole))


def _greatest(a: Plan, b: Plan, cases: dict[Verdict, Bools], found: Bytes) -> Bytes:
    refusals = {
        Verdict.A_REFUSES: a.refused,
        Verdict.B_REFUSES: b.refused,
        Verdict.BOTH_REFUSE: a.refused & b.refused,
    }
    for verdict, rows in (cases | refusals).items():
        np.maximum(found, rows * np.uint8(verdict), out=found)
    return found


def _cuts_differ(a: Plan, b: Plan) -> Bools:
    """Where the same grid of tiles starts at other places, or goes to the model in another order."""
    found = np.zeros(len(a), dtype=np.bool_)
    if not (a.cut and b.cut):
        return found
    if a.cut.by_column != b.cut.by_column:
        found |= np.minimum(*a.cut.grid) > 1
    for axis, counts in enumerate(() if a.cut.side_by_side and b.cut.side_by_side else a.cut.grid):
        listed = range(1, int(counts.max(initial=0)))
        for index in listed if a.cut.starts or b.cut.starts else (1, counts - 1):  # a step tells the rest
            found |= (index < counts) & (np.abs(_start(a, axis, index) - _start(b, axis, index)) > 1e-9)
    return found


def _start(plan: Plan, axis: int, index: Column) -> NDArray[Any]:
    """Of a column or a row of tiles, as a share of the length that is cut."""
    assert plan.split
    return plan.split.tile_starts(axis, index) / np.maximum(plan.uncut.size[axis], 1)


def _overviews_differ(a: Plan, b: Plan) -> Bools:
    in_a, in_b = _has_added_overview(a), _has_added_overview(b)
    if a.overview is None or b.overview is None:
        return in_a | in_b
    unlike = Placement.of(a.overview.stage).differs(Placement.of(b.overview.stage), *Axis._fields)
    found: Bools = (in_a != in_b) | (in_a & (unlike | (a.overview.first != b.overview.first)))
    return found


def _has_added_overview(plan: Plan) -> Bools:
    if plan.overview is None:
        return np.zeros(len(plan), dtype=np.bool_)
    return plan.overview.rows if plan.tiled is None else plan.overview.rows & plan.tiled
