"""Clipping shapes to an image, so that they stay within their clipped boxes."""

from dataclasses import replace
from functools import partial

import numpy as np

from geomviz.core.arrays import Floats, Ints
from geomviz.geometry.boxes import Boxes
from geomviz.geometry.shapes import ShapeKind, Shapes


def with_clipped_shapes(boxes: Boxes, limits: Floats) -> Boxes:
    """`limits` is each box's largest x and y; not finite where there is none.

    A polygon is cut along the edges. A keypoint beyond them is no longer labelled. The corners of a rotated
    box, and the points of a line, move to the nearest edge, as the corners of an upright box do.
    """
    if not boxes.shape_source:
        return boxes
    return replace(boxes, shape_source=partial(_clipped, boxes, np.where(np.isnan(limits), np.inf, limits)))


def _clipped(boxes: Boxes, limits: Floats, rows: Ints) -> Shapes:
    shapes = boxes.take(rows).shapes
    caps = np.maximum(limits[rows], 0)
    xy = np.clip(shapes.xy, 0, caps[shapes.point_rows])
    # The way from normalised numbers to pixels can put a point on the edge just beyond it.
    beyond = (np.abs(xy - shapes.xy) > 1e-9).any(axis=1)
    part_of = np.repeat(np.arange(len(shapes)), shapes.lengths)
    lost = beyond & (shapes.kinds[part_of] == ShapeKind.KEYPOINTS)
    xy[lost] = np.nan
    visibility = np.where(lost & ~np.isnan(shapes.visibility), 0, shapes.visibility)
    clamped = replace(shapes, xy=xy, visibility=visibility)
    if not len(cut := np.unique(part_of[beyond & (shapes.kinds[part_of] == ShapeKind.POLYGON)])):
        return clamped
    parts = clamped.parts()
    for n in cut.tolist():
        ring = _cut(shapes.xy[shapes.starts[n] : shapes.starts[n + 1]], caps[shapes.rows[n]])
        parts[n] = parts[n]._replace(xy=ring, visibility=None)
    return Shapes.of(parts)


def _cut(ring: Floats, caps: Floats) -> Floats:
    """Sutherland and Hodgman's way. A ring that is wholly outside is flattened onto the edge, as a box is."""
    for axis, edge, sign in ((0, 0.0, 1), (1, 0.0, 1), (0, caps[0], -1), (1, caps[1], -1)):
        depth = sign * (ring[:, axis] - edge)
        if (depth >= 0).all():
            continue
        if (depth <= 0).all():
            ring = np.where(np.arange(2) == axis, edge, ring)
            continue
        following, next_depth = np.roll(ring, -1, axis=0), np.roll(depth, -1)
        crosses = depth * next_depth < 0
        share = np.divide(depth, depth - next_depth, out=np.zeros_like(depth), where=crosses)
        crossing = ring + share[:, None] * (following - ring)
        crossing[:, axis] = edge
        ring = np.stack([ring, crossing], axis=1)[np.column_stack([depth >= 0, crosses])]
    return ring
