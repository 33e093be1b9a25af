"""Lays captioned rectangles out in order, all at one scale, as large as a screen allows."""

from dataclasses import dataclass

import numpy as np

from geomviz.core.arrays import Floats

CAPTION_HEIGHT = 20
_GAP = np.array([14.0, 10.0])
_ZOOM_STEP = 0.97
_SMALLEST = 40


@dataclass(frozen=True, eq=False)
class PackedRectangles:
    corners: Floats
    """The top left corner of each rectangle, in the rectangles' units. The first is at (0, 0)."""
    extent: tuple[float, float, float, float]
    """All of them with their captions, which stand above them."""
    zoom: float
    """Screen pixels for each unit."""


def pack_rectangles(sizes: Floats, caption_widths: Floats, screen: tuple[float, float]) -> PackedRectangles:
    """In rows or in columns, whichever allows the larger zoom. Captions keep their size in screen pixels."""
    room = screen + _GAP
    zoom = float((np.subtract(screen, (0, CAPTION_HEIGHT)) / sizes.max(axis=0)).min())
    while True:
        widths, heights = (sizes * zoom).T
        cells = np.column_stack([np.maximum(widths, caption_widths), heights + CAPTION_HEIGHT]) + _GAP
        for corners in (_in_rows(cells, room[0]), _in_rows(cells[:, ::-1], room[1])[:, ::-1]):
            used = (corners + cells).max(axis=0)
            # On a screen too small for the captions alone, no zoom fits.
            if (used <= room + 1e-6).all() or sizes.max() * zoom < _SMALLEST:
                right, bottom = (used - _GAP - (0, CAPTION_HEIGHT)) / zoom
                return PackedRectangles(corners / zoom, (0, -CAPTION_HEIGHT / zoom, right, bottom), zoom)
        zoom *= _ZOOM_STEP


def _in_rows(cells: Floats, room: float) -> Floats:
    corners, x, y, bottom = [], 0.0, 0.0, 0.0
    for width, height in cells.tolist():
        if x and x + width > room:
            x, y = 0.0, bottom
        corners.append((x, y))
        x, bottom = x + width, max(bottom, y + height)
    return np.array(corners)
