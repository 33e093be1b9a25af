"""What boxes meet on their way through a plan: the part that is kept, the mappings, and the tiles."""

from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from geomviz.core.arrays import Ints
from geomviz.geometry.overlaps import SLACK, Overlaps
from geomviz.geometry.plan import Plan
from geomviz.geometry.rectangles import area, frames


class TransformChain:
    """What boxes meet on each row of a plan. Worked out once, it serves any number of them."""

    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self.kept = plan.kept()
        self.has_picture = area(plan.content()) > 0
        self.to_canvas = plan.mapping()
        self.to_grid = plan.mapping(plan.uncut)
        self.tile = np.maximum((plan.split or plan.tiles).size.stacked(), 1)
        self.each = TransformChain(plan.slicing.each) if plan.slicing else None
        """Within a slice. `kept` is then the hull of what all passes keep, and `to_canvas` a slice's."""
        self.last = plan.uncut.size.stacked() - self.tile
        if plan.slicing and self.each:
            self.to_canvas, self.has_picture = self.each.to_canvas, self.each.has_picture
            self.kept_whole = self.kept * plan.slicing.with_whole[:, None]
            slices = self.each.kept + frames(self.last)
            both = np.hstack([np.minimum(slices, self.kept)[:, :2], np.maximum(slices, self.kept)[:, 2:]])
            self.kept = np.where(plan.slicing.with_whole[:, None], both, slices)
            self.crops_slices = bool((area(self.each.kept) < self.tile.prod(axis=1) * (1 - SLACK)).any())
        else:
            self.crops_slices = False

    @cached_property
    def _counts(self) -> Ints:
        return np.ascontiguousarray(self.plan.grid[:, ::-1])

    def overlaps(self, rows: Ints, kept: bool = False) -> Overlaps | None:
        """The tiles, if they start at a regular step. With `kept`, what the model keeps of each slice."""
        if not (self.plan.cut and self.plan.cut.step):
            return None
        counts, last = by_column(self._counts, rows), by_column(self.last, rows)
        if kept and self.each and self.crops_slices:
            window = by_column(self.each.kept, rows)
            return Overlaps(self.plan.cut.step, counts, last, window[:, :2], window[:, 2:])
        return Overlaps(self.plan.cut.step, counts, last, np.zeros((1, 2)), by_column(self.tile, rows) * 1.0)


def by_column(table: NDArray[Any], rows: Ints) -> NDArray[Any]:
    """`table[rows]`, laid out column by column: numpy is several times slower across rows of two or four."""
    return np.asfortranarray(table.take(rows, axis=0))
