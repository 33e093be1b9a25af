"""Where each panel of a scene goes, in screen pixels."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from geomviz.figures.scene import Panel, Rect, Scene
from geomviz.geometry.mapping import PointMap

SCREEN = (1040, 600)
NARROW = 700
HEADING = 38
_GAP = 14
_LEAST_WIDTH = 110


@dataclass(frozen=True)
class Cell:
    """A panel's place: its heading starts at (x, y), and its stage, of this size, lies under that."""

    panel: Panel
    x: float
    y: float
    width: float
    height: float

    @property
    def heading(self) -> float:
        return _heading(self.panel)

    @property
    def stage(self) -> Rect:
        return 0, 0, self.width, self.height

    @property
    def window(self) -> Rect:
        """The part of the stage that shapes may cover: the extent and its margin."""
        x1, y1, x2, y2 = self.to_stage.boxes(self.panel.extent)[0].tolist()
        left, top, right, bottom = self.panel.margin
        return x1 - left, y1 - top, x2 + right, y2 + bottom

    @cached_property
    def to_stage(self) -> PointMap:
        """From the panel's coordinates to stage pixels: as large as fits, centred, at the top."""
        left, top, right, bottom = self.panel.margin
        width, height = _extent_size(self.panel)
        room = max(self.width - left - right, 1), max(self.height - top - bottom, 1)
        scale = min(room[0] / width, room[1] / height)
        corner = np.array([left + (room[0] - scale * width) / 2, top])
        return PointMap.of(scale, corner - scale * np.array(self.panel.extent[:2]))


def arrange(scene: Scene, size: tuple[float, float] = SCREEN) -> tuple[list[Cell], float]:
    """The cells, and the height that they use. On a narrow screen panels stack, and may run longer."""
    width, height = size
    rows: Sequence[Sequence[Panel]] = scene.rows
    if width < NARROW:
        rows = [part for row in rows for part in _stacked(row)]
        heights = [min(_full_height(row, width), width * 1.2) for row in rows]
    else:
        wanted = [_full_height(row, width) for row in rows]
        heights = _shared(height - _GAP * (len(rows) - 1), scene.heights or [1] * len(rows), wanted)
    cells, y = [], 0.0
    for row, row_height in zip(rows, heights, strict=True):
        x = 0.0
        for panel, cell_width in zip(row, _widths(row, width, row_height), strict=True):
            cells.append(Cell(panel, x, y, cell_width, max(row_height - _heading(panel), 1)))
            x += cell_width + _GAP
        y += row_height + _GAP
    return cells, y - _GAP


def _stacked(row: Sequence[Panel]) -> list[Sequence[Panel]]:
    """A row on a narrow screen: one panel under another, or a long row of thumbnails in pairs."""
    step = 2 if len(row) > 3 else 1
    return [row[start : start + step] for start in range(0, len(row), step)]


def _extent_size(panel: Panel) -> tuple[float, float]:
    x1, y1, x2, y2 = panel.extent
    return (x2 - x1) or 1, (y2 - y1) or 1


def _shape(panel: Panel) -> float:
    """Width over height, kept within reason so that a strip neither vanishes nor takes the whole row."""
    width, height = _extent_size(panel)
    return min(max(width / height, 0.2), 12) * panel.weight


def _heading(panel: Panel) -> float:
    return HEADING if panel.subtitle else 22 if panel.title else 0


def _trim(row: Sequence[Panel]) -> float:
    return max(_heading(panel) + panel.margin[1] + panel.margin[3] for panel in row)


def _room(row: Sequence[Panel], width: float) -> float:
    return width - _GAP * (len(row) - 1) - sum(panel.margin[0] + panel.margin[2] for panel in row)


def _full_height(row: Sequence[Panel], width: float) -> float:
    """The height at which the row would fill the width."""
    tallest = max(1.0, *(panel.weight for panel in row)) if len(row) > 1 else row[0].weight
    return _trim(row) + tallest * _room(row, width) / sum(map(_shape, row))


def _shared(total: float, shares: Sequence[float], wanted: Sequence[float]) -> list[float]:
    """`total` split by `shares`. What a row does not want goes to the others."""
    given, left = [0.0] * len(shares), sum(shares)
    for n in sorted(range(len(shares)), key=lambda n: wanted[n] / shares[n]):
        given[n] = min(wanted[n], total * shares[n] / left)
        total, left = total - given[n], left - shares[n]
    return given


def _widths(row: Sequence[Panel], width: float, height: float) -> list[float]:
    room = _room(row, width)
    widths = np.maximum([_shape(panel) * (height - _trim(row)) for panel in row], _LEAST_WIDTH)
    spare = room - widths.sum()
    widths = widths + spare / len(row) if spare > 0 else widths * room / widths.sum()
    return [w + panel.margin[0] + panel.margin[2] for w, panel in zip(widths.tolist(), row, strict=True)]
