"""Marks that several figures share."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from geomviz.core.arrays import Bools, Floats, Ints
from geomviz.figures import theme
from geomviz.figures.scene import (
    Dots,
    Key,
    Labels,
    Lines,
    Mark,
    Picture,
    Polygons,
    Raster,
    Rect,
    Rects,
    Sample,
)
from geomviz.figures.strokes import MAX_POINTS, Pieces, Strokes, within_cap
from geomviz.figures.theme import Style
from geomviz.geometry.boxes import Boxes
from geomviz.geometry.mapping import PointMap
from geomviz.geometry.outlines import Outlines, clamped
from geomviz.geometry.rectangles import clipped, ordered, outside
from geomviz.geometry.shapes import hulls
from geomviz.geometry.transformed_shapes import TransformedShapes
from geomviz.pixels.photo import Photo

MAX_BOX_LABELS = 40
_COLOURS = (*theme.CLASSES, theme.GREY)
_NEUTRAL = "#c3cadb"
_DOT_RADIUS = 1.7
"""In line widths."""
_LOST_AREA = replace(theme.LOST, width=0)
_LOST_DOT = Style(theme.WHITE, theme.RED, width=1.2)


class Fault(NamedTuple):
    """Boxes whose lines show a fault in place of their class."""

    rows: Bools
    style: Style
    legend: str


def as_rect(xyxy: ArrayLike) -> Rect:
    x1, y1, x2, y2 = np.asarray(xyxy, dtype=np.float64).ravel().tolist()
    return x1, y1, x2, y2


def frame_of(size: tuple[float, float]) -> Rect:
    return 0, 0, size[0], size[1]


def photo_marks(photo: Photo, rect: Rect | None = None) -> list[Mark]:
    """The photo in a thin frame, at its own coordinates unless `rect` places it."""
    rect = rect or frame_of(photo.size)
    return [Picture(Raster.of(photo), rect), Rects(rect, theme.FRAME)]


def box_marks(
    boxes: Boxes,
    style: Style = theme.BOX,
    legend: str = "Box",
    *,
    within: ArrayLike | None = None,
    fault: Fault | None = None,
    labels: Bools | bool = True,
    by_class: bool = True,
    upright: bool = False,
    most_points: int = MAX_POINTS,
) -> list[Mark]:
    """Boxes as their shapes, in `style` but in the colours of their classes, with labels and a legend.

    `legend` names boxes that have no class. `within` cuts them to one rectangle, or to one each.
    `upright` draws the upright box around an outline too.
    """
    strokes = Strokes.of(boxes, upright, most_points)
    strokes = strokes if within is None else strokes.within(within, len(boxes))
    by_class = by_class and any(boxes.names)
    of_names = _colour_indices(boxes.names) if by_class else np.zeros(len(boxes.names), dtype=np.int64)
    styles = _in_colours(style) if by_class else [style]
    colours, looks = of_names[boxes.classes], [(one, "" if by_class else legend) for one in styles]
    groups = colours if fault is None else np.where(fault.rows, len(looks), colours)
    looks += [(fault.style, fault.legend)] if fault else []
    marks: list[Mark] = []
    for group in np.flatnonzero(np.bincount(groups)).tolist():
        marks += _stroke_marks(strokes, groups == group, *looks[group], len(boxes) > theme.CROWD)
    if labels is not False:
        marks += _labels(boxes, strokes, labels, [styles[colour] for colour in of_names.tolist()])
    totals = np.bincount(boxes.classes).tolist() if by_class and legend else []
    classes = {boxes.names[n] or "No label": (m, styles[of_names[n]]) for n, m in enumerate(totals) if m}
    entries = dict(_shape_keys(strokes))
    if classes and style.dash:  # the colours name classes, so the dashes need an entry of their own
        entries[legend] = "rect", replace(style, stroke=_NEUTRAL)
    return [*marks, Key(entries, classes)] if legend else marks


def piece_marks(
    boxes: Boxes, mappings: PointMap, bounds: Floats, style: Style, most_points: int = MAX_POINTS
) -> list[Mark]:
    """The boxes on several pieces of the picture, which have a row of `mappings` and `bounds` each."""
    shapes, reach = boxes.shapes, ordered(boxes.xyxy)
    if len(shapes):
        around = hulls(shapes.xy, shapes.point_rows, len(boxes))
        reach = np.hstack([np.fmin(reach, around)[:, :2], np.fmax(reach, around)[:, 2:]])
    with np.errstate(invalid="ignore"):  # a piece that is seen edge on has no inverse, and shows nothing
        shown = mappings.inverse().boxes(bounds)[:, None]
    rows, pieces = np.nonzero(
        ((reach[:, :2] <= shown[..., 2:]) & (reach[:, 2:] >= shown[..., :2])).all(axis=2).T
    )
    placed = boxes.take(rows).mapped(mappings.take(pieces))
    return box_marks(placed, style, within=bounds[pieces], labels=False, most_points=most_points)


def lost_marks(transformed: TransformedShapes, kept: Floats) -> list[Mark]:
    """On the source: the parts of boxes and outlines that lie outside `kept`."""
    boxes, legend = transformed.boxes, "Part of a box that is lost"
    if not boxes.shape_source:
        return [Rects(outside(boxes.xyxy, kept), theme.LOST, legend)]
    outlines = Outlines.of(within_cap(boxes))
    cut = outlines.take(np.flatnonzero(outlines.closed & (transformed.surviving[outlines.rows] < 1)))
    rings = []
    for strip in outside(np.array(extent_around(as_rect(kept), cut.hulls, reach=1e6)), kept):
        shapes = cut.shapes.take(np.flatnonzero(cut.within(np.tile(strip, (len(cut), 1))).shares))
        points = clamped(shapes.edges(), strip)
        segments = np.concatenate([points[:, :-1], points[:, 1:]], axis=2).reshape(-1, 4)
        rings.append(Polygons(segments[(segments[:, :2] != segments[:, 2:]).any(axis=1)], _LOST_AREA, legend))
    return [Rects(outside(np.delete(boxes.xyxy, outlines.rows, axis=0), kept), theme.LOST, legend), *rings]


def lost_signs(transformed: TransformedShapes) -> list[Mark]:
    """To lie over the boxes: the labels of those that are lost, and a dot on each lost keypoint."""
    boxes, lost = transformed.boxes, transformed.boxes.take(transformed.lost)
    dots = boxes.shapes.xy[transformed.lost_points][:MAX_POINTS]
    labels = _labels(lost, Strokes.of(lost), True, [theme.LOST] * len(lost.names))
    return [Dots(dots, _LOST_DOT, "Lost keypoint", radius=4.5), *labels]


@cache
def _in_colours(style: Style) -> Sequence[Style]:
    return [replace(style, stroke=colour) for colour in _COLOURS]


def _colour_indices(names: Sequence[str]) -> Ints:
    """By the order of the classes, or by a class's number where that is its name. Colours then repeat."""
    named = np.array([bool(name) for name in names])
    places = np.cumsum(named) - 1
    if all(name.isdecimal() and len(name) < 10 for name in names if name):
        places = np.array([int(name or 0) for name in names])
    return np.where(named, places % len(theme.CLASSES), len(theme.CLASSES))


def _stroke_marks(strokes: Strokes, rows: Bools, style: Style, legend: str, crowded: bool) -> Iterator[Mark]:
    def chosen(pieces: Pieces) -> Floats:
        return pieces.xyxy[rows[pieces.rows]]

    if crowded:
        style = Style(style.stroke, width=min(style.width, 1))
    if len(rects := chosen(strokes.rects)):
        yield Rects(rects, style, legend)
    if len(edges := chosen(strokes.edges)):
        yield Lines(edges, style, legend)
    if len(bones := chosen(strokes.bones)):
        yield Lines(bones, replace(style, width=0.75 * style.width, dash=None))
    if len(strokes.dots.rows) or len(strokes.hidden_dots.rows):
        (seen, hidden), radius = _dot_styles(style.stroke), max(_DOT_RADIUS * style.width, 2)
        yield Dots(chosen(strokes.dots)[:, :2], seen, "" if len(rects) or len(edges) else legend, radius)
        yield Dots(chosen(strokes.hidden_dots)[:, :2], hidden, radius=radius)


def _dot_styles(colour: str | None) -> tuple[Style, Style]:
    """Filled for what can be seen, and hollow for what is hidden."""
    return Style(theme.DARK, colour, width=0.8), Style(colour, theme.DARK, width=1.4)


def _shape_keys(strokes: Strokes) -> Iterator[tuple[str, tuple[Sample, Style]]]:
    if len(strokes.hidden_dots.rows):
        seen, hidden = _dot_styles(_NEUTRAL)
        yield from (("Visible keypoint", ("dot", seen)), ("Hidden or unsure", ("dot", hidden)))
    if strokes.capped:
        yield "Too many points: later shapes are drawn as upright boxes", ("rect", theme.FRAME)


def _labels(boxes: Boxes, strokes: Strokes, wanted: Bools | bool, styles: Sequence[Style]) -> list[Labels]:
    """Names above the first few boxes that have one. `styles` has one for each class."""
    anchors = strokes.anchors(len(boxes))
    named = np.array([bool(name) for name in boxes.names], dtype=np.bool_)[boxes.classes]
    first = np.flatnonzero(named & wanted & ~np.isnan(anchors[:, 0]))[:MAX_BOX_LABELS]
    above_dot = np.zeros(len(boxes), dtype=np.bool_)
    above_dot[strokes.dots.rows], above_dot[strokes.rects.rows], above_dot[strokes.edges.rows] = (
        True,
        False,
        False,
    )
    groups: dict[tuple[str | None, bool], list[int]] = {}
    for row in first.tolist():
        groups.setdefault((styles[boxes.classes[row]].stroke, above_dot[row]), []).append(row)
    return [
        Labels(
            anchors[rows],
            [boxes.names[boxes.classes[row]] or boxes.name_of(row) for row in rows],
            (0, 1.35 if raised else 1),
            chip,
            size=11,
        )
        for (chip, raised), rows in groups.items()
    ]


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
