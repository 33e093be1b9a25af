"""What both modes draw: a photo as a tensor's cells, close-ups of it, and the frames of a sweep."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from geomviz.core.arrays import Floats, Ints
from geomviz.features.window.result import XY, WindowResult
from geomviz.figures import theme
from geomviz.figures.marks import as_rect, box_marks, extent_around, frame_of, grid_lines, photo_marks
from geomviz.figures.scene import Labels, Mark, Panel, Picture, Raster, Rect, Rects
from geomviz.figures.theme import Style
from geomviz.geometry.buffer import Sides
from geomviz.geometry.coverage import Coverage
from geomviz.geometry.mapping import PointMap
from geomviz.geometry.rectangles import clipped, outside
from geomviz.pixels.photo import Photo

if TYPE_CHECKING:
    from PIL.Image import Image

CELL_BY_CELL = 80
"""The longest side at which a panel shows single cells."""
MISSED = Style(theme.WHITE, "#10131c", opacity=0.7, width=0.5, hatch="..")
CELL = Style(f"{theme.GREY}90", width=0.5)
WRITE = Style(theme.WHITE, theme.TEAL, opacity=0.6, width=2, halo=True)
_OVERHANG = 0.1
_WHOLE_SWEEP = 200
_SAMPLED_SIDE = 10
_AT_EDGES = 4
_MOST_GAPS = 100


def shows_cells(rect: Rect) -> bool:
    return max(rect[2] - rect[0], rect[3] - rect[1]) <= CELL_BY_CELL


def tensor_marks(photo: Photo, size: XY, padded: Rect, view: Rect) -> list[Mark]:
    """The photo stretched over a tensor. In a small `view` it has one pixel a cell, under a grid."""
    whole = frame_of(size)
    if not shows_cells(view):
        return photo_marks(photo, whole)
    data, buffer = (as_rect(clipped(np.array(view), rect)) for rect in (whole, padded))
    in_sight = data[0] < data[2] and data[1] < data[3]
    pictures = [Picture(cell_raster(photo, size, data), data)] if in_sight else []
    return [*pictures, grid_lines(buffer, (1, 1), CELL), Rects(whole, theme.FRAME)]


def cell_raster(photo: Photo, size: XY, part: Rect) -> Raster:
    """`part` of the photo, once that is stretched to `size`. At the photo's own size these are its pixels."""
    cells = int(part[2] - part[0]), int(part[3] - part[1])

    def render() -> "Image":
        from PIL.Image import Resampling

        source = photo.image() if size == photo.size and not photo.stand_in else photo.preview()
        box = np.array(part) * np.tile(source.size, 2) / np.tile(size, 2)
        return source.resize(cells, Resampling.BOX, as_rect(box))

    return Raster((photo.key, "cells", size, part), cells, render)


def missed_marks(coverage: Coverage, legend: str, view: Rect) -> Rects:
    """The untouched columns and rows in view; only the outermost, if all would hide the photo."""
    strips = []
    for axis in (0, 1):
        gaps = coverage.gaps(axis)
        gaps = gaps[(gaps[:, 1] > view[axis]) & (gaps[:, 0] < view[axis + 2])]
        gaps = gaps if len(gaps) <= _MOST_GAPS else gaps[[0, -1]]
        rects = np.tile(frame_of(coverage.size), (len(gaps), 1))
        rects[:, axis::2] = gaps
        strips.append(rects)
    return Rects(np.vstack(strips), MISSED, legend)


def user_boxes(result: WindowResult, size: XY) -> list[Mark]:
    """Among cells, boxes are drawn faintly: there they would drown the window."""
    boxes = result.boxes_on(size)
    return box_marks(boxes, theme.BOX_THIN, labels=False) if shows_cells(frame_of(size)) else box_marks(boxes)


def with_boxes(result: WindowResult, size: XY, rect: Rect) -> Rect:
    """`rect`, grown to show boxes that cross its edge. Among cells the room goes to the cells."""
    return rect if shows_cells(rect) else extent_around(rect, result.boxes_on(size).xyxy, _OVERHANG)


def side_labels(size: XY, amounts: Sides, text: str, chip: str) -> Labels:
    """Each side's amount, put into `text`, in the middle of that side's padding."""
    (x1, y1, x2, y2), (width, height) = amounts.around(size), size
    x, y = width / 2, height / 2
    middles = (x, y1 / 2), ((width + x2) / 2, y), (x, (height + y2) / 2), (x1 / 2, y)
    shown = {middle: text.format(amount) for middle, amount in zip(middles, amounts, strict=True) if amount}
    return Labels(list(shown), list(shown.values()), chip=chip, size=11)


def editable_boxes(result: WindowResult, size: XY) -> Floats | None:
    """The mouse edits boxes only where the tensor has the photo's own coordinates."""
    return result.boxes.xyxy if size == result.photo.size else None


def ruler(view: Rect, y: float, below: bool = False) -> Labels:
    """The number of every fourth column in view, or every eighth where numbers are long."""
    every, start = 4 if view[2] < 100 else 8, max(0, int(view[0]) + below)
    columns = range(start + -start % every, int(view[2]) - below, every)
    points = [(column + 0.5, y) for column in columns]
    return Labels(points, list(map(str, columns)), align=(0.5, -0.2 if below else 1.2), size=10)


def corner_view(rect: Rect, size: XY, last: bool) -> tuple[Rect, Labels]:
    """A view of the top left of `rect`, or the bottom right if `last`, and a ruler in the room beside it."""
    room = 1 + size[1] // 12
    x, y = (rect[2] + 1 - size[0], rect[3] + room - size[1]) if last else (rect[0] - 1, rect[1] - room)
    view = x, y, x + size[0], y + size[1]
    return view, ruler(view, rect[3] if last else rect[1], below=last)


def view_of(rect: Rect, size: XY, corners: Sequence[Rect]) -> Rect | None:
    """A view centred on `rect`, unless one of the `corners` already shows all of it."""
    if not all(len(outside(np.array(rect), corner)) for corner in corners):
        return None
    x, y = (rect[0] + rect[2] - size[0]) // 2, (rect[1] + rect[3] - size[1]) // 2
    return x, y, x + size[0], y + size[1]


def close_up(title: str, subtitle: str, view: Rect, marks: Sequence[Mark], tensor: str) -> Panel:
    readout = {tensor: PointMap.of()}
    return Panel(title, view, marks, subtitle, margin=(0, 0, 0, 0), readout=readout, pick=tensor)


def sweep(grid: XY, chosen: XY) -> tuple[Ints, int]:
    """The (N, 2) columns and rows that a motion visits in order, and the frame of the `chosen` one.

    A large grid is sampled, and keeps the first and last few of each axis: that is where reads go wrong.
    """
    frames = _WHOLE_SWEEP if grid[0] * grid[1] <= _WHOLE_SWEEP else _SAMPLED_SIDE**2
    rows = min(grid[1], frames // min(grid[0], _SAMPLED_SIDE))
    x, y = _sampled(grid[0], frames // rows, chosen[0]), _sampled(grid[1], rows, chosen[1])
    cells = np.stack(np.meshgrid(x, y), axis=-1).reshape(-1, 2)
    return cells, int(np.flatnonzero((cells == chosen).all(axis=1))[0])


def _sampled(length: int, most: int, chosen: int) -> Ints:
    if length <= most:
        return np.arange(length)
    edge = np.arange(_AT_EDGES)
    middle = np.linspace(edge[-1], length - _AT_EDGES, most - 2 * _AT_EDGES + 2).astype(np.int64)
    return np.unique(np.concatenate([edge, middle, length - 1 - edge, [chosen]]))
