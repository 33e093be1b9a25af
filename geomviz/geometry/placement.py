"""Where the picture ends up in a view, whatever the stages that put it there.

This is `Plan.mapping` and `Plan.content` taken one axis at a time, which keeps whole numbers whole and is
many times quicker over millions of sizes.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from geomviz.core.arrays import Bools
from geomviz.geometry.plan import Plan
from geomviz.geometry.stages import Mirror, PadOrCrop, Resize, Rotate90, Split, Stage

Column = NDArray[Any] | int
_AFTER_A_TURN = (5, 7, 4, 6, 1, 3, 0, 2)


def on_first_row(column: Column) -> float:
    """Without float error."""
    return round(float(np.ravel(column)[0]), 6)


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


def resized_lengths(plan: Plan) -> tuple[float, float]:
    """The whole picture's width and height in the main view of the first row, cropped or not."""
    x, y, _ = main_placement(plan)
    return on_first_row(x.length), on_first_row(y.length)


def turned_source(plan: Plan) -> tuple[int, int]:
    """The first row's size, as it lies in the main view."""
    width, height = plan.source.size.at(0)
    return (height, width) if on_first_row(main_placement(plan).turned) >= 4 else (width, height)
