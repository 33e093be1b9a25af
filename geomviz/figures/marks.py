"""Marks that several figures share."""

import numpy as np
from numpy.typing import ArrayLike

from geomviz.core.arrays import Floats
from geomviz.figures import theme
from geomviz.figures.scene import Labels, Lines, Mark, Picture, Raster, Rect, Rects
from geomviz.figures.theme import Style
from geomviz.geometry.boxes import Boxes, clipped, ordered
from geomviz.pixels.photo import Photo

MAX_BOX_LABELS = 40


def as_rect(xyxy: ArrayLike) -> Rect:
    x1, y1, x2, y2 = np.asarray(xyxy, dtype=np.float64).ravel().tolist()
    return x1, y1, x2, y2


def frame_of(size: tuple[float, float]) -> Rect:
    return 0, 0, size[0], size[1]


def photo_marks(photo: Photo, rect: Rect | None = None) -> list[Mark]:
    """The photo in a thin frame, at its own coordinates unless `rect` places it."""
    rect = rect or frame_of(photo.size)
    return [Picture(Raster.of(photo), rect), Rects(rect, theme.FRAME)]


def box_marks(boxes: Boxes, style: Style = theme.BOX, legend: str = "Box") -> list[Mark]:
    return [Rects(boxes.xyxy, style, legend), box_labels(boxes, style)]


def box_labels(boxes: Boxes, style: Style = theme.BOX) -> Labels:
    """Names above the first few boxes that have one."""
    named = np.array([bool(name) for name in boxes.names], dtype=np.bool_)
    first = boxes.take(np.flatnonzero(named[boxes.classes])[:MAX_BOX_LABELS])
    return Labels(ordered(first.xyxy)[:, :2], first.labels, align=(0, 1), chip=style.stroke, size=11)


def grid_lines(rect: Rect, cell: tuple[float, float], style: Style = theme.GUIDE, legend: str = "") -> Lines:
    """The inner lines of a grid that starts at the top left corner; none where they would be a blur."""
    x1, y1, x2, y2 = rect
    if max((x2 - x1) / cell[0], (y2 - y1) / cell[1]) > 300:
        return Lines([], style)
    upright = [(x, y1, x, y2) for x in np.arange(x1 + cell[0], x2 - 1e-6, cell[0])]
    level = [(x1, y, x2, y) for y in np.arange(y1 + cell[1], y2 - 1e-6, cell[1])]
    return Lines(upright + level, style, legend)


def extent_around(rect: Rect, xyxy: Floats, reach: float = 0.35) -> Rect:
    """`rect`, grown to show boxes that stick out of it, by at most `reach` of its longer side."""
    spare = reach * max(rect[2] - rect[0], rect[3] - rect[1])
    near = clipped(ordered(xyxy[np.isfinite(xyxy).all(axis=1)]), np.add(rect, [-spare, -spare, spare, spare]))
    every = np.vstack([near, rect])
    return as_rect([*every[:, :2].min(axis=0), *every[:, 2:].max(axis=0)])
