"""What a plan does to boxes, for one image or for a whole data set at once."""

from dataclasses import dataclass

import numpy as np

from geomviz.core.arrays import Bools, Floats, Ints
from geomviz.geometry.boxes import area, clipped, ordered, sides
from geomviz.geometry.plan import Plan

_SLACK = 1e-6  # a box that ends on a seam, give or take float error, does not cross it


@dataclass(frozen=True, eq=False)
class Fates:
    mapped: Floats
    """Each box on the canvas, not clipped."""
    visible: Floats
    """The part of it that lies on picture."""
    surviving: Floats
    """The share of its area that reaches the model."""
    tiles: Ints
    """The first column and row of tiles that it covers, and those just past the last."""
    cells: Ints
    """How many token cells it covers; 0 for a model without them."""

    @property
    def size(self) -> Floats:
        return sides(self.visible)

    @property
    def lost(self) -> Bools:
        return self.surviving <= 0

    @property
    def cut_by_seam(self) -> Bools:
        spans = self.tiles[:, 2:] - self.tiles[:, :2]
        return (spans[:, 0] > 1) | (spans[:, 1] > 1)


def fates(plan: Plan, xyxy: Floats, rows: Ints | None = None) -> Fates:
    """`rows` gives each box's row of the plan; without it, all belong to the first."""
    rows = np.zeros(1, dtype=np.int64) if rows is None else rows
    mapping = plan.mapping().take(rows)
    source = ordered(xyxy)
    kept = clipped(source, plan.kept()[rows])
    whole = area(source)
    # A box of no area survives if clipping leaves it where it was.
    surviving = np.divide(area(kept), whole, out=(kept == source).all(axis=1) * 1.0, where=whole > 0)
    surviving *= (area(plan.content()) > 0)[rows]
    alive = (surviving > 0)[:, None]

    cut = (plan.split and plan.split.parent) or plan.tiles
    on_cut = plan.mapping(cut).take(rows).boxes(kept)
    tile = np.maximum((plan.split or plan.tiles).size.stacked()[rows], 1)
    cells = np.zeros(len(xyxy), dtype=np.int64)
    if plan.token_cell:
        per_tile = np.maximum(plan.tiles.size.stacked()[rows] / plan.token_cell, 1)
        covered = _covered(on_cut, tile / per_tile) * alive
        cells = (covered[:, 2] - covered[:, 0]) * (covered[:, 3] - covered[:, 1])
    return Fates(mapping.boxes(xyxy), mapping.boxes(kept), surviving, _covered(on_cut, tile) * alive, cells)


def _covered(xyxy: Floats, cell: Floats | Ints) -> Ints:
    first = np.floor((xyxy[:, :2] + _SLACK) / cell)
    past = np.maximum(np.ceil((xyxy[:, 2:] - _SLACK) / cell), first)
    return np.hstack([first, past]).astype(np.int64)
