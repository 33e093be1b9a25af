"""Boxes and their shapes as the rectangles, segments and dots that draw them."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from geomviz.core.arrays import Bools, Floats, Ints
from geomviz.geometry import keypoints
from geomviz.geometry.boxes import Boxes
from geomviz.geometry.outlines import Outlines, clipped_segments
from geomviz.geometry.rectangles import clipped, ordered, sides
from geomviz.geometry.shapes import ShapeKind

MAX_POINTS = 20_000
"""Of the shapes in one panel. Boxes past it are drawn as upright boxes."""
_DOT_COST = 4
_DUST = 1e-9


class Pieces(NamedTuple):
    """Rows of x1, y1, x2, y2, and the box of each. A dot is a segment of no length."""

    xyxy: Floats
    rows: Ints

    def where(self, chosen: Bools) -> "Pieces":
        return Pieces(self.xyxy[chosen], self.rows[chosen])


_NONE = Pieces(np.empty((0, 4)), np.empty(0, dtype=np.int64))


@dataclass(frozen=True, eq=False)
class Strokes:
    rects: Pieces
    edges: Pieces = _NONE
    bones: Pieces = _NONE
    dots: Pieces = _NONE
    hidden_dots: Pieces = _NONE
    capped: bool = False

    @classmethod
    def of(cls, boxes: Boxes, upright: bool = False, most: int = MAX_POINTS) -> "Strokes":
        """An outline stands in for its box, unless `upright` asks for both."""
        rects = Pieces(boxes.xyxy, np.arange(len(boxes)))
        if not boxes.shape_source:
            return cls(rects)
        first = within_cap(boxes, most)
        shapes = first.shapes
        rows, edges, kinds = shapes.point_rows, shapes.edges(), shapes.kinds[shapes.point_parts]
        points, marked = Pieces(np.tile(shapes.xy, 2), rows), keypoints.labelled(shapes)
        hidden = marked & keypoints.hidden(first)
        return cls(
            rects if upright else rects.where(~np.isin(rects.rows, Outlines.of(first).rows)),
            Pieces(edges, rows).where((kinds <= ShapeKind.POLYLINE) & (edges != points.xyxy).any(axis=1)),
            Pieces(*keypoints.bones(first)),
            points.where((kinds == ShapeKind.POINT) | (marked & ~hidden)),
            points.where(hidden),
            first is not boxes,
        )

    def within(self, bounds: ArrayLike, total: int) -> "Strokes":
        """What lies in one rectangle, or in one for each of the `total` boxes."""
        limits = np.broadcast_to(np.asarray(bounds, dtype=np.float64), (total, 4))

        def cut(pieces: Pieces) -> Pieces:
            if not len(pieces.rows):
                return pieces
            parts, inside = clipped_segments(pieces.xyxy, limits[pieces.rows])
            return Pieces(parts, pieces.rows).where(inside)

        whole, rows = ordered(self.rects.xyxy), self.rects.rows
        left = clipped(whole, limits[rows])
        rects = Pieces(left, rows).where((sides(left) > _DUST).all(axis=1) | (left == whole).all(axis=1))
        edges, bones, dots, hidden = map(cut, (self.edges, self.bones, self.dots, self.hidden_dots))
        return Strokes(rects, edges, bones, dots, hidden, self.capped)

    def anchors(self, total: int) -> Floats:
        """Where each box's label goes: its top left corner, or its outline's highest point; else NaN."""
        found = np.full((total, 2), np.nan)
        for xyxy, rows in (self.dots, self.edges):
            xy, owners = xyxy.reshape(-1, 2), rows.repeat(2)
            order = np.lexsort((xy[:, 0], xy[:, 1], owners))
            highest = order[np.diff(owners[order], prepend=-1) > 0]
            found[owners[highest]] = xy[highest]
        found[self.rects.rows] = ordered(self.rects.xyxy)[:, :2]
        return found


def within_cap(boxes: Boxes, most: int = MAX_POINTS) -> Boxes:
    """As many of the first boxes as have no more than `most` points to draw."""
    shapes = boxes.shapes
    costs = np.cumsum(shapes.lengths * np.where(shapes.kinds >= ShapeKind.POINT, _DOT_COST, 1))
    return boxes.take(slice(shapes.rows[costs > most][0])) if (costs > most).any() else boxes
