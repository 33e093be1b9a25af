"""What a plan does to boxes, for one image or for a whole data set at once."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from geomviz.core.arrays import Bools, Floats, Ints
from geomviz.geometry import keypoints
from geomviz.geometry.boxes import Boxes, area, clipped, ordered, sides
from geomviz.geometry.mapping import PointMap
from geomviz.geometry.outlines import Outlines, Remains, sizeless
from geomviz.geometry.overlaps import SLACK, Overlaps
from geomviz.geometry.plan import Plan
from geomviz.geometry.shapes import hulls
from geomviz.geometry.views import tile_rectangles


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
            slices = self.each.kept + np.hstack([0 * self.last, self.last])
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
        return PointMap.of(
            *(
                np.where(alone, *pair)
                for pair in (
                    (whole.scale, own.scale),
                    (whole.offset, own.offset),
                    (whole.swapped[:, None], own.swapped[:, None]),
                )
            )
        )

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


@dataclass(frozen=True, eq=False)
class TransformedShapes(TransformedBoxes):
    """Boxes that are judged by their own outlines, where they have them, and their keypoints."""

    boxes: Boxes

    @cached_property
    def outlines(self) -> Outlines:
        return Outlines.of(self.boxes)

    @cached_property
    def on_image(self) -> Floats:
        """The share of each that lies on the image."""
        return self._within(self._frames).shares

    @property
    def cropped(self) -> Bools:
        """Those that reach the model without some of what they have on the image."""
        return ~self.lost & (self.surviving < self.on_image * (1 - SLACK))

    @cached_property
    def reach(self) -> Floats:
        """The upright box around each outline and its keypoints."""
        own, shapes = self._source.copy(), self.boxes.shapes
        own[self.outlines.rows] = self.outlines.hulls
        marked = keypoints.labelled(shapes)
        around = hulls(shapes.xy[marked], shapes.point_rows[marked], len(own))
        return np.hstack([np.fmin(own, around)[:, :2], np.fmax(own, around)[:, 2:]])

    @cached_property
    def sizeless(self) -> Bools:
        return sizeless(self.boxes, self.outlines)

    @property
    def empty(self) -> Bools:
        found: Bools = area(self.xyxy) == 0
        found[self.outlines.rows] = self.outlines.flat
        return found & ~self.sizeless

    @cached_property
    def size(self) -> Floats:
        """Width and height of what reaches the model; for a rotated box, along its own sides."""
        sizes = sides(self.visible)
        if len(turned := self.outlines.take(np.flatnonzero(self.outlines.rotated))):
            rows, to_canvas = self._plan_rows[turned.rows], self.chain.to_canvas
            scale = np.where(
                to_canvas.swapped[rows, None], to_canvas.scale[rows, ::-1], to_canvas.scale[rows]
            )
            sizes[turned.rows] = turned.own_sides(self.chain.kept[rows], scale)
        return sizes

    @cached_property
    def lost_points(self) -> Bools:
        """For each point of the shapes, whether it is a keypoint on the image that misses the model."""
        found = keypoints.labelled(self.boxes.shapes)
        xy, owners = self.boxes.shapes.xy[found], self.boxes.shapes.point_rows[found]

        def lie_in(bounds: Floats) -> Bools:
            x, y = ((xy >= bounds[:, :2] - SLACK) & (xy <= bounds[:, 2:] + SLACK)).T
            inside: Bools = x & y
            return inside

        rows = self._plan_rows[owners]
        arrive = lie_in(self.chain.kept[rows]) & self.chain.has_picture[rows]
        if self.chain.crops_slices:
            arrive &= self._in_passes(np.hstack([xy, xy]), rows) > 0
        found[found.copy()] = lie_in(self._frames[owners]) & ~arrive
        return found

    @cached_property
    def lost_keypoints(self) -> dict[int, list[str]]:
        """Their names, for each box that loses any."""
        return keypoints.named(self.boxes, self.lost_points)

    def tiles_touched(self) -> list[list[int]]:
        """For each box of one image, the tiles that hold some of it, numbered from 0, row by row."""
        plan_row, ranges, outlines = self.rows[0], self.tiles, self.outlines
        columns = int(self.chain.plan.grid[plan_row, 1])
        touched = _numbered(ranges, columns)
        crossing = np.flatnonzero([len(touched[row]) > 1 for row in outlines.rows.tolist()])
        spans, to_source = ranges[outlines.rows[crossing]], self.chain.to_grid.take([plan_row]).inverse()
        missed, rectangles = set[tuple[int, int]](), tile_rectangles(self.chain.plan, int(plan_row))
        for tile in {tile for row in outlines.rows[crossing] for tile in touched[row]}:
            place = np.array(divmod(tile, columns)[::-1])
            near = outlines.take(crossing[((spans[:, :2] <= place) & (place < spans[:, 2:])).all(axis=1)])
            on_source = clipped(to_source.boxes(rectangles[tile]), self.chain.kept[plan_row])
            bounds = on_source.repeat(len(near), axis=0)
            missed.update((row, tile) for row in near.rows[near.within(bounds).shares == 0].tolist())
        return [[tile for tile in tiles if (row, tile) not in missed] for row, tiles in enumerate(touched)]

    def tiles_holding(self) -> list[list[int]]:
        """The same for the slices, or overlapping tiles, that hold all of it."""
        return _numbered(self.whole_in, int(self.chain.plan.grid[self.rows[0], 1]))

    @property
    def _plan_rows(self) -> Ints:
        return np.broadcast_to(self.rows, len(self.xyxy))

    @cached_property
    def _frames(self) -> Floats:
        sizes = self.chain.plan.source.size.stacked()[self._plan_rows]
        return np.hstack([np.zeros(sizes.shape), sizes])

    def _within(self, bounds: Floats) -> Remains:
        found = super()._within(bounds)
        if len(rows := self.outlines.rows):
            limits = np.broadcast_to(bounds, self.xyxy.shape)[rows]
            found.shares[rows], found.hulls[rows] = self.outlines.within(limits)
        return found

    def _covered(self, cells: Floats | Ints) -> Ints:
        """A point on a line between cells lies in the later one, if there is one."""
        covered = super()._covered(cells)
        if (thin := self.sizeless & ~self.lost).any():
            far = self._through(self.chain.to_grid, self.chain.kept[self._plan_rows])[:, 2:]
            last = np.ceil((far - SLACK) / cells[self.rows]) - 1
            covered[thin, :2] = np.minimum(covered[:, :2], last)[thin]
            covered[thin, 2:] = np.maximum(covered[thin, 2:], covered[thin, :2] + 1)
        return covered


def fates(plan: Plan, boxes: Boxes) -> TransformedShapes:
    """Of boxes that all belong to the plan's first row."""
    return TransformedShapes(TransformChain(plan), boxes.xyxy, np.zeros(1, dtype=np.int64), boxes)


def _rows_of(mapping: PointMap, rows: Ints) -> PointMap:
    return PointMap(by_column(mapping.scale, rows), by_column(mapping.offset, rows), mapping.swapped[rows])


def _numbered(spans: Ints, columns: int) -> list[list[int]]:
    return [
        [row * columns + column for row in range(top, bottom) for column in range(left, right)]
        for left, top, right, bottom in spans.tolist()
    ]


def _share(part: Floats, whole: Floats) -> Floats:
    """A box of no area survives if clipping leaves it where it was."""
    areas, unmoved = area(whole), (part == whole).all(axis=1) * 1.0
    shares: Floats = np.divide(area(part), areas, out=unmoved, where=areas > 0)
    return shares


def by_column(table: NDArray[Any], rows: Ints) -> NDArray[Any]:
    """`table[rows]`, laid out column by column: numpy is several times slower across rows of two or four."""
    return np.asfortranarray(table.take(rows, axis=0))
