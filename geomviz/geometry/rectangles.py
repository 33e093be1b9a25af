"""Arithmetic on arrays of rectangles. Corners are x1, y1, x2, y2; continuous."""

import numpy as np
from numpy.typing import ArrayLike

from geomviz.core.arrays import Floats, Ints


def frames(sizes: Ints) -> Floats:
    """For each width and height, the rectangle of that size at the origin."""
    return np.hstack([np.zeros(sizes.shape), sizes])


def ordered(xyxy: Floats) -> Floats:
    """The same rectangles with x1 <= x2 and y1 <= y2."""
    first, second = xyxy[..., :2], xyxy[..., 2:]
    return np.concatenate([np.minimum(first, second), np.maximum(first, second)], axis=-1)


def sides(xyxy: Floats) -> Floats:
    """Widths and heights; negative where a box is inverted."""
    return xyxy[..., 2:] - xyxy[..., :2]


def area(xyxy: Floats) -> Floats:
    extent = np.abs(sides(xyxy))
    return extent[..., 0] * extent[..., 1]


def clipped(xyxy: Floats, bounds: ArrayLike) -> Floats:
    """Each corner moved to the nearest point of `bounds`: one rectangle, or one for each box."""
    limits = np.asarray(bounds, dtype=np.float64)
    return np.clip(xyxy, limits[..., [0, 1, 0, 1]], limits[..., [2, 3, 2, 3]])


def outside(xyxy: Floats, bounds: ArrayLike) -> Floats:
    """The parts of the rectangles that lie outside `bounds`, as rectangles that do not overlap."""
    whole = ordered(np.asarray(xyxy, dtype=np.float64).reshape(-1, 4))
    limits = np.broadcast_to(np.asarray(bounds, dtype=np.float64), whole.shape)
    x1, y1, x2, y2 = whole.T
    left, top, right, bottom = clipped(limits, whole).T
    strips = [(x1, y1, x2, top), (x1, bottom, x2, y2), (x1, top, left, bottom), (right, top, x2, bottom)]
    parts = np.concatenate([np.stack(strip, axis=-1) for strip in strips])
    return parts[area(parts) > 0]
