"""What a plan does to boxes that have outlines or keypoints."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from geomviz.core.arrays import Bools, Floats, Ints
from geomviz.geometry import keypoints
from geomviz.geometry.boxes import Boxes
from geomviz.geometry.outlines import Outlines, Remains, sizeless
from geomviz.geometry.overlaps import SLACK
from geomviz.geometry.plan import Plan
from geomviz.geometry.rectangles import area, clipped, frames, sides
from geomviz.geometry.shapes import hulls
from geomviz.geometry.transform_chain import TransformChain
from geomviz.geometry.transformed import TransformedBoxes
from geomviz.geometry.views import tile_rectangles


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
        return frames(self.chain.plan.source.size.stacked()[self._plan_rows])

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


def _numbered(spans: Ints, columns: int) -> list[list[int]]:
    return [
        [row * columns + column for row in range(top, bottom) for column in range(left, right)]
        for left, top, right, bottom in spans.tolist()
    ]
