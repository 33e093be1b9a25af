"""Shapes for tests, and plain ways to measure them."""

from dataclasses import replace

import numpy as np

from geomviz.geometry.boxes import Boxes
from geomviz.geometry.shapes import Part, ShapeKind, Shapes


def shaped(*shapes, labels=None):
    """A box around each (kind, points)."""
    parts = [Part(row, ShapeKind[kind.upper()], xy) for row, (kind, xy) in enumerate(shapes)]
    around = [[*np.min(xy, axis=0), *np.max(xy, axis=0)] for _, xy in shapes]
    return replace(Boxes.of(around, labels), shape_source=Shapes.of(parts).take)


def star(random, centre, reach, convex=False):
    """A ring that does not cross itself."""
    points = random.integers(4, 12)
    angles = (np.arange(points) + random.random(points)) * 2 * np.pi / points * random.choice([-1, 1])
    radii = reach * random.uniform(0.1, 1, 1 if convex else points)
    return centre + np.column_stack([np.cos(angles), np.sin(angles)]) * radii[:, None]


def clip_ring(ring, rect):
    """Sutherland and Hodgman's algorithm."""
    ring = list(ring)
    for side, limit in enumerate(rect):
        depths = [(point[side % 2] - limit) * (1 if side < 2 else -1) for point in ring]
        kept = []
        for n, point in enumerate(ring):
            if (depths[n - 1] < 0) != (depths[n] < 0):
                kept.append(point + (ring[n - 1] - point) * depths[n] / (depths[n] - depths[n - 1]))
            if depths[n] >= 0:
                kept.append(point)
        ring = kept
    return np.reshape(ring, (-1, 2))


def ring_area(ring):
    x, y = np.transpose(ring)
    return abs(x @ np.roll(y, 1) - y @ np.roll(x, 1)) / 2
