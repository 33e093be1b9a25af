"""What a plan does to upright boxes, for one image or for a whole data set at once."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from geomviz.core.arrays import Bools, Floats, Ints
from geomviz.geometry.mapping import PointMap
from geomviz.geometry.outlines import Remains
from geomviz.geometry.overlaps import SLACK, Overlaps
from geomviz.geometry.rectangles import area, clipped, ordered, sides
from geomviz.geometry.transform_chain import TransformChain, by_column


@dataclass(frozen=True, eq=False)
class TransformedBoxes:
    """Upright boxes. Each answer is computed when it is first asked for."""

    chain: TransformChain
    xyxy: Floats
    rows: Ints
    """Each box's row of the plan, or one row for all."""

    @cached_property
    def mapping(self) -> PointMap:
        """From the source to the canvas: a row for each box, or one for all."""
        own = _rows_of(self.chain.to_canvas, self.rows)
        if not (self.chain.each and self._windows):
            return own
        own = PointMap.of(offset=-self._windows.start(self._best)).then(own)
        if not (alone := self._only_in_whole[:, None]).any():
            return own
        whole = _rows_of(self.chain.plan.mapping(), self.rows)
        scale, offset = np.where(alone, whole.scale, own.scale), np.where(alone, whole.offset, own.offset)
        return PointMap(scale, offset, np.where(alone[:, 0], whole.swapped, own.swapped))

    @cached_property
    def mapped(self) -> Floats:
        """Each box on the canvas, not clipped; with slices, on that of its `slice`."""
        return self.mapping.boxes(self.xyxy)

    @cached_property
    def visible(self) -> Floats:
        """The part of it that lies on picture. The edge of a slice does not shorten it."""
        return self.mapping.boxes(self._kept)

    @cached_property
    def surviving(self) -> Floats:
        """The share of its area that reaches the model."""
        shares = self._remains.shares * self.chain.has_picture[self.rows]
        return shares * self._in_passes(self._kept, self.rows) if self.chain.crops_slices else shares

    @cached_property
    def slice(self) -> Ints:
        """The first slice that holds it whole, or else one that holds the most of it: from 0, row by row.

        It is -1 without slices, and for a box that the model sees only in the whole image.
        """
        if not (self.chain.each and self._windows):
            return np.full(len(self.xyxy), -1)
        index = self._best[:, 1] * self._windows.counts[:, 0] + self._best[:, 0]
        return np.where(self._only_in_whole, -1, index)

    @cached_property
    def whole_in(self) -> Ints:
        """As `tiles`, for the slices or overlapping tiles that hold all of it. Zeros if none does."""
        if not self._windows:
            return np.zeros((len(self.xyxy), 4), dtype=np.int64)
        return self._windows.holding(self._on_grid) * ~self.lost[:, None]

    @cached_property
    def tiles(self) -> Ints:
        """The first column and row of tiles that it covers, and those just past the last."""
        if tiles := self.chain.overlaps(self.rows):
            return tiles.meeting(self._on_grid) * ~self.lost[:, None]
        if (spans := self._among_starts) is None:
            return self._covered(self.chain.tile)
        return spans[0] * ~self.lost[:, None]

    @cached_property
    def cells(self) -> Ints:
        """How many token cells it covers; 0 for a model without them."""
        plan = self.chain.plan
        if not plan.token_cell:
            return np.zeros(len(self.xyxy), dtype=np.int64)
        if self.chain.each and self._windows:
            within = self._kept - np.tile(self._windows.start(self._best), 2)
            return TransformedBoxes(self.chain.each, within, self.rows).cells * ~self.lost
        covered = self._covered(self.chain.tile / np.maximum(plan.tiles.size.stacked() / plan.token_cell, 1))
        return (covered[:, 2] - covered[:, 0]) * (covered[:, 3] - covered[:, 1])

    @property
    def size(self) -> Floats:
        if self.chain.each and not self.chain.crops_slices:  # any slice gives the same
            return sides(self._through(self.chain.to_canvas, self._kept))
        return sides(self.visible)

    @property
    def lost(self) -> Bools:
        return self.surviving <= 0

    @property
    def cut_by_seam(self) -> Bools:
        """Those that no tile holds whole; with slices, no slice."""
        if not self.chain.plan.split:
            return np.zeros(len(self.xyxy), dtype=np.bool_)
        if self._windows:
            return ~self.whole_in[:, 2].astype(np.bool_) & ~self.lost
        if self._among_starts is not None:
            return ~self._among_starts[1] & ~self.lost
        spans = self.tiles[:, 2:] - self.tiles[:, :2]
        return (spans[:, 0] > 1) | (spans[:, 1] > 1)

    @cached_property
    def _windows(self) -> Overlaps | None:
        return self.chain.overlaps(self.rows, kept=True)

    @cached_property
    def _on_grid(self) -> Floats:
        return self._kept if self.chain.each else self._through(self.chain.to_grid, self._kept)

    @cached_property
    def _best(self) -> Ints:
        assert self._windows
        return self._windows.best(self._kept)

    @cached_property
    def _only_in_whole(self) -> Bools:
        if not (self.chain.crops_slices and self._windows):
            return np.zeros(len(self.xyxy), dtype=np.bool_)
        return (self._windows.covered(self._kept) <= 0) & ~self.lost

    def _in_passes(self, xyxy: Floats, rows: Ints) -> Floats:
        """The share of each box that a slice or the whole image shows, where the model crops them."""
        windows = self.chain.overlaps(rows, kept=True)
        assert windows
        bounds = by_column(self.chain.kept_whole, rows)
        part = clipped(xyxy, bounds)
        in_whole = _share(part, xyxy) * (area(bounds) > 0)
        return (windows.covered(xyxy) + in_whole * (1 - windows.covered(part))).round(9)

    @cached_property
    def _among_starts(self) -> tuple[Ints, Bools] | None:
        """For tiles that overlap or lie apart: those that each box meets, and whether one holds it whole."""
        cut = self.chain.plan.cut
        if not (cut and cut.starts):
            return None
        xyxy = self._through(self.chain.to_grid, self._kept)
        spans, whole = np.empty(xyxy.shape, dtype=np.int64), np.ones(len(xyxy), dtype=np.bool_)
        for axis, table in enumerate(cut.starts):
            low, high = xyxy[:, [axis]] + SLACK, xyxy[:, [axis + 2]] - SLACK
            starts = table[self.rows]
            ends = starts + self.chain.tile[self.rows, axis, None]
            spans[:, axis], spans[:, axis + 2] = (ends <= low).sum(axis=1), (starts < high).sum(axis=1)
            whole &= ((starts <= low) & (high <= ends)).any(axis=1)
        return spans, whole

    @cached_property
    def _source(self) -> Floats:
        return ordered(self.xyxy)

    @cached_property
    def _remains(self) -> Remains:
        return self._within(by_column(self.chain.kept, self.rows))

    @property
    def _kept(self) -> Floats:
        return self._remains.hulls

    def _within(self, bounds: Floats) -> Remains:
        left = clipped(self._source, bounds)
        return Remains(_share(left, self._source), left)

    def _through(self, mapping: PointMap, xyxy: Floats) -> Floats:
        return _rows_of(mapping, self.rows).boxes(xyxy)

    def _covered(self, cells: Floats | Ints) -> Ints:
        xyxy, cell = self._through(self.chain.to_grid, self._kept), by_column(cells, self.rows)
        first = np.floor((xyxy[:, :2] + SLACK) / cell)
        past = np.maximum(np.ceil((xyxy[:, 2:] - SLACK) / cell), first)
        return np.hstack([first, past]).astype(np.int64) * ~self.lost[:, None]


def _rows_of(mapping: PointMap, rows: Ints) -> PointMap:
    return PointMap(by_column(mapping.scale, rows), by_column(mapping.offset, rows), mapping.swapped[rows])


def _share(part: Floats, whole: Floats) -> Floats:
    """A box of no area survives if clipping leaves it where it was."""
    areas, unmoved = area(whole), (part == whole).all(axis=1) * 1.0
    shares: Floats = np.divide(area(part), areas, out=unmoved, where=areas > 0)
    return shares
