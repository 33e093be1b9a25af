"""The outlines by which objects are judged, and what is left of them inside rectangles."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from geomviz.core.arrays import Bools, Floats, Ints
from geomviz.geometry.boxes import Boxes
from geomviz.geometry.keypoints import labelled
from geomviz.geometry.rectangles import area, clipped, ordered
from geomviz.geometry.shapes import ShapeKind, Shapes, hulls

DUST = 1e-9
_ALL = slice(None)
_NUDGE = 1e-7 * np.array([1, 1, -1, -1])
_CORNERS = np.array([[0, 1], [2, 1], [2, 3], [0, 3]])


def clipped_segments(segments: Floats, bounds: Floats) -> tuple[Floats, Bools]:
    """The part of each segment in its rectangle, edges included, and whether it has one."""
    parts, inside = clipped(segments, bounds), np.ones(len(segments), dtype=np.bool_)
    left, top, right, bottom = (parts != segments).T
    rows = np.flatnonzero(left | top | right | bottom)
    start, end, limits = segments[rows, :2], segments[rows, 2:], bounds[rows]
    low, high = _crossings(segments[rows], limits)
    level = start == end
    enters = np.maximum(*np.where(level, 0, np.minimum(low, high)).T).clip(min=0)[:, None]
    leaves = np.minimum(*np.where(level, 1, np.maximum(low, high)).T).clip(max=1)[:, None]
    beside = np.logical_or(*(level & (start != parts[rows, :2])).T)
    inside[rows] = (enters <= leaves)[:, 0] & ~beside
    parts[rows] = clipped(
        np.hstack([start + enters * (end - start), end - (1 - leaves) * (end - start)]), limits
    )
    return parts, inside


def clamped(edges: Floats, bounds: Floats) -> Floats:
    """Each edge, pressed into its rectangle, as six points. A ring then encloses just its part in there."""
    shares = np.sort(np.hstack(_crossings(edges, bounds)).clip(0, 1))[:, :, None]
    start, end = edges[:, None, :2], edges[:, None, 2:]
    points = np.concatenate([start, start + shares * (end - start), end], axis=1)
    pressed: Floats = np.clip(points, bounds[..., None, :2], bounds[..., None, 2:])
    return pressed


def _crossings(segments: Floats, bounds: Floats) -> tuple[Floats, Floats]:
    """How far along each segment's line lie the rectangle's left and top, and its right and bottom."""
    start = segments[:, :2]
    step = np.where(segments[:, 2:] == start, np.inf, segments[:, 2:] - start)
    return (bounds[..., :2] - start) / step, (bounds[..., 2:] - start) / step


class Remains(NamedTuple):
    """What each outline has inside a rectangle."""

    shares: Floats
    """Of its area; of a line's length; of a set of points."""
    hulls: Floats
    """The upright box around that; one of no area if there is none."""


@dataclass(frozen=True, eq=False)
class Outlines:
    """Those of the boxes that stand for a shape. Keypoints, and points marked in a box, are no outline."""

    rows: Ints
    """For each outline, its box."""
    shapes: Shapes
    """Its `rows` count outlines."""

    @classmethod
    def of(cls, boxes: Boxes) -> "Outlines":
        shapes = boxes.shapes
        if not len(shapes):
            return cls(shapes.rows, shapes)
        points = shapes.only(shapes.kinds == ShapeKind.POINT)
        around_points = hulls(points.xy, points.point_rows, len(boxes))
        is_points = np.isclose(around_points, ordered(boxes.xyxy))[shapes.rows].all(axis=1)
        ranks = np.select(
            [
                shapes.closed & (shapes.lengths > 2),
                (shapes.kinds == ShapeKind.POLYLINE) & (shapes.lengths > 0),
                (shapes.kinds == ShapeKind.POINT) & is_points,
            ],
            [3, 2, 1],
        )
        best = np.ones(len(boxes), dtype=np.int64)
        np.maximum.at(best, shapes.rows, ranks)
        chosen = shapes.only(ranks == best[shapes.rows])
        rows, owners = np.unique(chosen.rows, return_inverse=True)
        return cls(rows, replace(chosen, rows=owners))

    def __len__(self) -> int:
        return len(self.rows)

    def take(self, which: Ints) -> "Outlines":
        return Outlines(self.rows[which], self.shapes.take(which))

    @cached_property
    def hulls(self) -> Floats:
        return hulls(self.shapes.xy, self._owners, len(self))

    @cached_property
    def closed(self) -> Bools:
        """The polygons and rotated boxes."""
        return np.bincount(self.shapes.rows, self.shapes.closed, len(self)) > 0

    @cached_property
    def rotated(self) -> Bools:
        shapes = self.shapes
        alone = np.bincount(shapes.rows, minlength=len(self)) == 1
        found: Bools = alone & (
            np.bincount(shapes.rows, (shapes.kinds == ShapeKind.ROTATED) & (shapes.lengths == 4)) > 0
        )
        return found

    @cached_property
    def flat(self) -> Bools:
        """Those that enclose nothing: all of a part's points lie on one line."""
        swept = self._total(np.abs(self._fan(self._edges.reshape(-1, 2, 2))))
        flat: Bools = swept <= DUST * area(self.hulls)
        return flat

    def within(self, bounds: Floats) -> Remains:
        """`bounds` has a rectangle for each outline. Only those that cross its edge cost much."""
        shares, found = np.ones(len(self)), clipped(self.hulls, bounds)
        if len(crossing := np.flatnonzero((found != self.hulls).any(axis=1))):
            some = self.take(crossing)
            cut = some._cut(bounds[crossing])
            shares[crossing] = some._shares(*cut)
            around = hulls(*some._corners(*cut), len(some))
            is_left = (shares[crossing] > 0) & ~np.isnan(around[:, 0])
            found[crossing] = np.where(is_left[:, None], around, found[crossing][:, [0, 1, 0, 1]])
        return Remains(shares, found)

    def own_sides(self, bounds: Floats, scale: Floats) -> Floats:
        """For rotated boxes: how long their part in `bounds` is along each side, once x and y are scaled."""
        corners = self.shapes.xy.reshape(-1, 4, 2)
        axes = (corners[:, [1, 3]] - corners[:, [0, 0]] + corners[:, [2, 2]] - corners[:, [3, 1]]) / 2

        def extents(xy: Floats, owners: Ints) -> Floats:
            spans = hulls((axes[owners] * xy[:, None]).sum(axis=2), owners, len(self))
            return np.nan_to_num(spans[:, 2:] - spans[:, :2])

        whole = extents(self.shapes.xy, self._owners)
        shares = extents(*self._corners(*self._cut(bounds))) / np.where(whole > 0, whole, 1)
        lengths: Floats = shares * np.linalg.norm(axes * scale[:, None], axis=2)
        return lengths

    @cached_property
    def _owners(self) -> Ints:
        return self.shapes.point_rows

    @cached_property
    def _edges(self) -> Floats:
        return self.shapes.edges()

    def _cut(self, bounds: Floats) -> tuple[Floats, Floats, Bools]:
        """The rectangles, the part of each edge in its own, and whether it has one."""
        return bounds, *clipped_segments(self._edges, bounds[self._owners])

    def _total(self, of_edges: Floats | Bools) -> Floats:
        return np.bincount(self._owners, of_edges, len(self)).astype(np.float64)

    def _fan(self, paths: Floats, edges: Ints | slice = _ALL) -> Floats:
        """The signed area between each edge's path and the first point of its part."""
        shapes = self.shapes
        x, y = (paths - shapes.xy[np.repeat(shapes.starts[:-1], shapes.lengths)[edges], None]).T
        areas: Floats = (x[:-1] * y[1:] - x[1:] * y[:-1]).sum(axis=0) / 2
        return areas

    def _areas(self, swept: Floats) -> Floats:
        rings = np.abs(np.bincount(self.shapes.point_parts, swept, len(self.shapes)))
        return np.bincount(self.shapes.rows, rings, len(self)).astype(np.float64)

    def _shares(self, bounds: Floats, parts: Floats, inside: Bools) -> Floats:
        edges, limits = self._edges, bounds[self._owners]
        length, length_left = (np.hypot(*(one[:, 2:] - one[:, :2]).T) for one in (edges, parts))
        ends = edges.reshape(-1, 2, 2)
        pressed = clipped(edges, limits)
        swept = self._fan(pressed.reshape(-1, 2, 2))
        # Only an edge that crosses the line of a side bends when it is pressed in.
        beyond = np.sign(edges - pressed)
        bent = np.flatnonzero((beyond[:, 0] != beyond[:, 2]) | (beyond[:, 1] != beyond[:, 3]))
        swept[bent] = self._fan(clamped(edges[bent], limits[bent]), bent)
        whole, left = self._areas(self._fan(ends)), self._areas(swept)
        # The loops of a ring that crosses itself can cancel. Then its length is all there is to go by.
        by_area = self.closed & (whole > DUST * area(self.hulls)) & (left <= whole * (1 + DUST))
        with np.errstate(divide="ignore", invalid="ignore"):
            shares = np.select(
                [by_area, self._total(length) > 0],
                [left / whole, self._total(length_left * inside) / self._total(length)],
                self._total(inside) / self._total(np.ones(len(edges))),
            )
        return np.where(shares > DUST, shares.clip(max=1), 0)

    def _corners(self, bounds: Floats, parts: Floats, inside: Bools) -> tuple[Floats, Ints]:
        """The corners of what lies in `bounds`, and the outline of each."""
        limits, shapes = bounds[self._owners], self.shapes
        # An area that only touches the rectangle from outside has nothing in it.
        solid = self.closed & ~self.flat
        middles, inner = (parts[:, :2] + parts[:, 2:]) / 2, limits + _NUDGE
        inside = inside & (
            ~solid[self._owners] | ((middles > inner[:, :2]) & (middles < inner[:, 2:])).all(axis=1)
        )
        (x, y), (x1, y1, x2, y2) = inner[:, _CORNERS].T, self._edges.T
        passes = ((y1 > y) != (y2 > y)) & (((x - x1) * (y2 - y1) < (y - y1) * (x2 - x1)) == (y2 > y1))
        corner, ring = np.nonzero(
            np.logical_xor.reduceat(passes, shapes.starts[:-1], axis=1) & solid[shapes.rows]
        )
        covered = bounds[shapes.rows[ring, None], _CORNERS[corner]]
        owners = np.concatenate([self._owners[inside].repeat(2), shapes.rows[ring]])
        return np.vstack([parts[inside].reshape(-1, 2), covered]), owners


def sizeless(boxes: Boxes, outlines: Outlines) -> Bools:
    """The boxes that stand for points or a line, and are not meant to have an area."""
    found, posed = np.zeros(len(boxes), dtype=np.bool_), boxes.shapes.point_rows[labelled(boxes.shapes)]
    found[posed] = area(boxes.xyxy[posed]) == 0
    found[outlines.rows] = ~outlines.closed
    return found
