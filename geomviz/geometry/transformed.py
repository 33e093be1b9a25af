"""What a plan does to boxes, for one image or for a whole data set at once."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from geomviz.core.arrays import Bools, Floats, Ints
from geomviz.geometry.boxes import area, clipped, ordered, sides
from geomviz.geometry.mapping import PointMap
from geomviz.geometry.plan import Plan

_SLACK = 1e-6  # a box that ends on a seam, give or take float error, does not cross it


class TransformChain:
    """What boxes meet on each row of a plan. Worked out once, it serves any number of them."""

    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self.kept = plan.kept()
        self.has_picture = area(plan.content()) > 0
        self.to_canvas = plan.mapping()
        self.to_grid = plan.mapping(plan.uncut)
        self.tile = np.maximum((plan.split or plan.tiles).size.stacked(), 1)


@dataclass(frozen=True, eq=False)
class TransformedBoxes:
    """Each answer is computed when it is first asked for."""

    chain: TransformChain
    xyxy: Floats
    rows: Ints
    """Each box's row of the plan, or one row for all."""

    @cached_property
    def mapped(self) -> Floats:
        """Each box on the canvas, not clipped."""
        return self._through(self.chain.to_canvas, self.xyxy)

    @cached_property
    def visible(self) -> Floats:
        """The part of it that lies on picture."""
        return self._through(self.chain.to_canvas, self._kept)

    @cached_property
    def surviving(self) -> Floats:
        """The share of its area that reaches the model."""
        whole = area(self.xyxy)
        # A box of no area survives if clipping leaves it where it was.
        unmoved = (self._kept == self._source).all(axis=1) * 1.0
        shares: Floats = np.divide(area(self._kept), whole, out=unmoved, where=whole > 0)
        return shares * self.chain.has_picture[self.rows]

    @cached_property
    def tiles(self) -> Ints:
        """The first column and row of tiles that it covers, and those just past the last."""
        if (spans := self._among_starts) is None:
            return self._covered(self.chain.tile)
        return spans[0] * ~self.lost[:, None]

    @cached_property
    def cells(self) -> Ints:
        """How many token cells it covers; 0 for a model without them."""
        plan = self.chain.plan
        if not plan.token_cell:
            return np.zeros(len(self.xyxy), dtype=np.int64)
        covered = self._covered(self.chain.tile / np.maximum(plan.tiles.size.stacked() / plan.token_cell, 1))
        return (covered[:, 2] - covered[:, 0]) * (covered[:, 3] - covered[:, 1])

    @property
    def size(self) -> Floats:
        return sides(self.visible)

    @property
    def lost(self) -> Bools:
        return self.surviving <= 0

    @property
    def cut_by_seam(self) -> Bools:
        if not self.chain.plan.split:
            return np.zeros(len(self.xyxy), dtype=np.bool_)
        if self._among_starts is not None:
            return ~self._among_starts[1] & ~self.lost
        spans = self.tiles[:, 2:] - self.tiles[:, :2]
        return (spans[:, 0] > 1) | (spans[:, 1] > 1)

    @cached_property
    def _among_starts(self) -> tuple[Ints, Bools] | None:
        """For tiles that overlap or lie apart: those that each box meets, and whether one holds it whole."""
        cut = self.chain.plan.cut
        if not (cut and cut.starts):
            return None
        xyxy = self._through(self.chain.to_grid, self._kept)
        spans, whole = np.empty(xyxy.shape, dtype=np.int64), np.ones(len(xyxy), dtype=np.bool_)
        for axis, table in enumerate(cut.starts):
            low, high = xyxy[:, [axis]] + _SLACK, xyxy[:, [axis + 2]] - _SLACK
            starts = table[self.rows]
            ends = starts + self.chain.tile[self.rows, axis, None]
            spans[:, axis], spans[:, axis + 2] = (ends <= low).sum(axis=1), (starts < high).sum(axis=1)
            whole &= ((starts <= low) & (high <= ends)).any(axis=1)
        return spans, whole

    @cached_property
    def _source(self) -> Floats:
        return ordered(self.xyxy)

    @cached_property
    def _kept(self) -> Floats:
        return clipped(self._source, by_column(self.chain.kept, self.rows))

    def _through(self, mapping: PointMap, xyxy: Floats) -> Floats:
        scale, offset = by_column(mapping.scale, self.rows), by_column(mapping.offset, self.rows)
        return PointMap(scale, offset, mapping.swapped[self.rows]).boxes(xyxy)

    def _covered(self, cells: Floats | Ints) -> Ints:
        xyxy, cell = self._through(self.chain.to_grid, self._kept), by_column(cells, self.rows)
        first = np.floor((xyxy[:, :2] + _SLACK) / cell)
        past = np.maximum(np.ceil((xyxy[:, 2:] - _SLACK) / cell), first)
        return np.hstack([first, past]).astype(np.int64) * ~self.lost[:, None]


def fates(plan: Plan, xyxy: Floats) -> TransformedBoxes:
    """Of boxes that all belong to the plan's first row."""
    return TransformedBoxes(TransformChain(plan), xyxy, np.zeros(1, dtype=np.int64))


def by_column(table: NDArray[Any], rows: Ints) -> NDArray[Any]:
    """`table[rows]`, laid out column by column: numpy is several times slower across rows of two or four."""
    return np.asfortranarray(table.take(rows, axis=0))
