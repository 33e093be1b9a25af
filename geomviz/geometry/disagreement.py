"""Where two plans of the same sizes give the model different geometry or tokens, whatever their stages.

Each view is reduced to where the picture ends up in it. This is `Plan.mapping` and `Plan.content` taken one
axis at a time, which keeps whole numbers whole and is many times quicker over millions of sizes.
"""

from enum import IntEnum
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from geomviz.core.arrays import Bools, Bytes
from geomviz.geometry.plan import Plan
from geomviz.geometry.stages import Mirror, PadOrCrop, Resize, Rotate90, Split, Stage

Column = NDArray[Any] | int
_AFTER_A_TURN = (5, 7, 4, 6, 1, 3, 0, 2)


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


class Axis(NamedTuple):
    """One axis of a view whose tiles lie side by side."""

    size: Column
    start: Column
    """Where the whole picture starts: below 0 if it is cropped."""
    length: Column
    low: Column
    """With `high`, the part of the view that shows picture."""
    high: Column
    tiles: Column = 1

    @classmethod
    def filled(cls, size: Column) -> "Axis":
        return cls(size, 0, size, 0, size)

    def resized(self, tile: Column) -> "Axis":
        if self.length is self.size is self.high and np.isscalar(self.start):
            return Axis.filled(tile)
        size = tile * self.tiles
        scale = size / np.maximum(self.size, 1)
        return Axis(
            size, self.start * scale, self.length * scale, self.low * scale, self.high * scale, self.tiles
        )

    def spread(self, size: Column) -> "Axis":
        """Stretched over tiles that overlap, so that the measures of one tile follow from the whole."""
        return self._replace(tiles=1).resized(size)

    def windowed(self, size: Column, offset: Column) -> "Axis":
        """After a split, each tile is padded or cropped alike."""
        if not np.isscalar(self.tiles):
            size, offset = size * self.tiles, offset * self.tiles
        low, high = np.maximum(self.low + offset, 0), np.minimum(self.high + offset, size)
        return Axis(size, self.start + offset, self.length, low, high, self.tiles)

    def mirrored(self) -> "Axis":
        size = self.size
        return Axis(size, size - self.start - self.length, self.length, size - self.high, size - self.low)

    def where(self, rows: Bools, other: "Axis") -> "Axis":
        return Axis(*(np.where(rows, mine, its) for mine, its in zip(self, other, strict=True)))


class Placement(NamedTuple):
    x: Axis
    y: Axis
    turned: Column = 0
    """How the picture lies: 4 if x and y are exchanged, plus 1 if it runs leftwards and 2 if upwards."""

    @classmethod
    def of(cls, stage: Stage) -> "Placement":
        width, height = stage.size
        if stage.parent is None:
            return cls(Axis.filled(width), Axis.filled(height))
        x, y, turned = cls.of(stage.parent)
        match stage.primitive:
            case Rotate90(rows):
                turned = np.where(rows, np.take(_AFTER_A_TURN, turned), turned)
                return cls(y.mirrored().where(rows, x), x.where(rows, y), turned)
            case Mirror(in_x, in_y):
                turned = turned ^ (in_x + 2 * in_y)
                return cls(x.mirrored().where(in_x, x), y.mirrored().where(in_y, y), turned)
            case PadOrCrop(offset):
                return cls(x.windowed(width, offset.x), y.windowed(height, offset.y), turned)
            case Split(grid) as cut:
                columns, lines = grid.x * x.tiles, grid.y * y.tiles
                if not cut.side_by_side:
                    x, y = x.spread(width * columns), y.spread(height * lines)
                across = x._replace(size=width * columns, tiles=columns)
                return cls(across, y._replace(size=height * lines, tiles=lines), turned)
            case Resize():
                return cls(x.resized(width), y.resized(height), turned)
            case _:
                return cls(x, y, turned)

    def differs(self, other: "Placement", *fields: str) -> Bools:
        """The rows on which any of these fields differs, along either axis."""
        found = np.zeros(np.shape(self.x.size), dtype=np.bool_)
        for mine, its in ((self.x, other.x), (self.y, other.y)):
            for field in fields:
                gap = np.subtract(getattr(mine, field), getattr(its, field))
                found |= np.abs(gap) > 1e-6 if gap.dtype.kind == "f" else gap != 0
        return found


def main_placement(plan: Plan) -> Placement:
    """Of the tiles, or of the overview on the rows where the model gets nothing else."""
    tiles = Placement.of(plan.tiles)
    if plan.tiled is None or plan.overview is None:
        return tiles
    alone = Placement.of(plan.overview.stage)
    turned = np.where(plan.tiled, tiles.turned, alone.turned)
    return Placement(tiles.x.where(plan.tiled, alone.x), tiles.y.where(plan.tiled, alone.y), turned)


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
