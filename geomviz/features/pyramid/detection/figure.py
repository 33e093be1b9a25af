"""For each level: its grid and its boxes over the model's input, and under that a close-up of one box."""

from dataclasses import replace

import numpy as np

from geomviz.core.arrays import Bools, Ints
from geomviz.core.words import count, size_text
from geomviz.features.pyramid.detection.result import FeaturePyramid, level_name
from geomviz.figures import theme
from geomviz.figures.canvas import canvas_marks
from geomviz.figures.marks import as_rect, box_marks, frame_of, grid_lines
from geomviz.figures.scene import Dots, Lines, Mark, Panel, Rect, Rects, Scene
from geomviz.figures.theme import Style
from geomviz.geometry.rectangles import area, clipped

PICK = "input"
_MOST_BOXES, _MOST_CELLS, _MOST_ANCHORS, _MOST_POINTS = 1000, 1500, 3, 100
_CHOSEN = Style(theme.CYAN, width=2, halo=True)
_ELSEWHERE = Style(theme.WHITE, width=1, dash=(2, 3))
_MISSED = Style(theme.RED, width=1.6, dash=(4, 2), halo=True)
_CELL = Style(theme.PURPLE, theme.PURPLE, opacity=0.45, width=0.8)
_ANCHOR = Style(theme.PURPLE, width=2, halo=True)
_RIVALS = Style(theme.ORANGE, width=1.6, dash=(4, 3), halo=True)
_POINT = Style(theme.DARK, theme.WHITE, width=0.8)


def levels_scene(result: FeaturePyramid) -> Scene:
    picture = canvas_marks(result.photo, result.recipe, replace(result.plan, token_cell=None))
    levels = range(len(result.head.strides))
    rows = [[_level(result, level, picture) for level in levels]]
    if result.placed.sites is not None:
        rows.append([_close_up(result, level, picture) for level in levels])
    return Scene(rows, f"{result.head.title}: the levels that answer for each box of {result.photo.name}")


def box_at(result: FeaturePyramid, x: float, y: float) -> int | None:
    """The row of the smallest box under a click on the input, or else of the nearest."""
    rows = np.flatnonzero(_drawn(result))
    xyxy = result.placed.xyxy[rows]
    distance = np.maximum(np.maximum(xyxy[:, :2] - (x, y), (x, y) - xyxy[:, 2:]), 0).max(axis=1)
    slack = max(result.canvas) / 80  # a small box is hard to hit
    return int(rows[np.lexsort((area(xyxy), np.maximum(distance, slack)))[0]]) if len(rows) else None


def _drawn(result: FeaturePyramid) -> Bools:
    placed = result.placed
    same: Bools = placed.slices == placed.slices[max(result.chosen, 0) :][:1]
    return placed.reaches & same


def _level(result: FeaturePyramid, level: int, picture: list[Mark]) -> Panel:
    placed, stride, frame = result.placed, result.head.strides[level], frame_of(result.canvas)
    own = np.flatnonzero(_drawn(result) & (placed.counts[:, level] > 0))
    boxes = replace(result.boxes, corners=placed.xyxy, shape_source=None).take(own[:_MOST_BOXES])
    missed = placed.xyxy[_drawn(result) & ~placed.taken][:_MOST_BOXES]
    style = replace(theme.BOX, width=1.3)
    marks = [
        *picture,
        _grid(result, level, frame),
        *box_marks(boxes, style, within=frame, labels=False),
        *_outlines(result, own[:_MOST_BOXES]),
        Rects(missed, _MISSED, "Taken by no level"),
        Rects(placed.xyxy[own[own == result.chosen]], _CHOSEN, "Chosen box"),
    ]
    subtitle = f"{size_text(result.sizes[level])} cells, {count(len(own), 'box', 'boxes')}"
    readout = {"source": result.plan.mapping().inverse()}
    return Panel(f"{level_name(stride)}: stride {stride}", frame, marks, subtitle, readout=readout, pick=PICK)


def _outlines(result: FeaturePyramid, rows: Ints) -> list[Mark]:
    """A head sees only the upright box around a shape. The shape shows which object that is."""
    if not result.boxes.shape_source:
        return []
    shapes = result.boxes.take(rows).mapped(result.plan.mapping())
    return box_marks(shapes, replace(theme.BOX, width=0.7), within=result.plan.content(), labels=False)


def _close_up(result: FeaturePyramid, level: int, picture: list[Mark]) -> Panel:
    head, placed = result.head, result.placed
    assert placed.sites is not None
    box, here = placed.xyxy[result.chosen], placed.sites.levels == level
    most, style = (_MOST_ANCHORS, _ANCHOR) if head.site == "anchor" else (_MOST_CELLS, _CELL)
    won, lost = (placed.sites.xyxy[here & (placed.sites.won == mine)] for mine in (True, False))
    if len(won) > most and head.site != "anchor":  # a block of cells, which the grid divides
        won = np.array([[*won[:, :2].min(axis=0), *won[:, 2:].max(axis=0)]])
    won, lost = won[:most], lost[:most]
    centre, around = (box[:2] + box[2:]) / 2, np.vstack([box, won, lost])
    half = max(1.2 * np.abs(around - np.tile(centre, 2)).max(), 1.1 * head.strides[level], 14)
    middle = np.divide(result.canvas, 2)
    centre = centre.clip(np.minimum(half, middle), np.maximum(2 * middle - half, middle))  # keep to the input
    extent = as_rect([*(centre - half), *(centre + half)])
    inside = as_rect(clipped(np.array(extent), frame_of(result.canvas)))
    names = {"cell": "Its cells", "anchor": "Its best anchors", "RoI": "Its 7×7 bins"}
    marks = [
        *picture,
        _grid(result, level, inside),
        Rects(won, style, names[head.site]),
        Rects(lost, _RIVALS, "Goes to another box"),
        *([] if head.site == "RoI" else [_points(result, level, inside)]),
        Rects(box, _CHOSEN if len(won) else replace(_ELSEWHERE, width=1.6, halo=True)),
    ]
    got = int(placed.counts[result.chosen, level])
    what = "pooled here" if head.site == "RoI" else count(got, head.site)
    return Panel(
        f"Box {result.chosen + 1}: {what if got else 'not here'}", extent, marks, margin=(0, 2, 0, 2)
    )


def _grid(result: FeaturePyramid, level: int, within: Rect) -> Lines:
    """The edges of the cells, each of which has its point at its centre."""
    step = result.head.steps(result.canvas)[level]
    corner = result.head.origin(level) - step / 2
    first = corner + np.floor((within[:2] - corner) / step) * step
    cells = (np.subtract(within[2:], within[:2]) / step).max()
    style = Style(
        theme.WHITE, width=round(min(12 / max(cells, 1), 0.6), 2)
    )  # many lines would hide the photo
    lines = grid_lines((first[0], first[1], *within[2:]), (step[0], step[1]), style)
    return Lines(clipped(np.reshape(lines.xyxy, (-1, 4)), within), style)


def _points(result: FeaturePyramid, level: int, within: Rect) -> Dots:
    grid, step = result.head.spacing(result.canvas, level)
    axes = [result.head.origin(level) + np.arange(n) * apart for n, apart in zip(grid, step, strict=True)]
    x, y = (
        at[(at >= low) & (at <= high)] for at, low, high in zip(axes, within[:2], within[2:], strict=True)
    )
    points = np.stack(np.meshgrid(x, y if len(x) * len(y) <= _MOST_POINTS else y[:0]), axis=-1).reshape(-1, 2)
    return Dots(points, _POINT, "A cell's point", radius=2.2)
