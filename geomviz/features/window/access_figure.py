"""An ACL kernel's input and output buffers, drawn over the photo."""

from typing import NamedTuple

import numpy as np

from geomviz.core.arrays import Floats, Ints
from geomviz.core.words import listed, size_text
from geomviz.features.window import cells
from geomviz.features.window.access import AccessResult, Operand
from geomviz.features.window.result import XY
from geomviz.figures import theme
from geomviz.figures.marks import as_rect, frame_of
from geomviz.figures.scene import Labels, Mark, Motion, Panel, Rect, Rects, Scene, Track
from geomviz.figures.theme import Style
from geomviz.geometry.buffer import Sides
from geomviz.geometry.mapping import PointMap
from geomviz.geometry.rectangles import outside
from geomviz.geometry.window import Window

WINDOW = Style(theme.BLUE, width=2.5)
ORIGINAL_WINDOW = Style(theme.BLUE, width=1.5, dash=(2, 3))
CROSSHAIR = Style(theme.PURPLE, width=0.75)
_CLOSE_UP_SHAPE = 1.6


class _View(NamedTuple):
    operand: Operand
    panel: Panel
    sighted: bool = False
    """True where an access is too small to see without a crosshair."""


def access_scene(result: AccessResult, kernel: str) -> Scene:
    frames = np.array([cells.with_boxes(result, o.size, _reached(result, o)) for o in result.operands])
    shared = as_rect([*frames[:, :2].min(axis=0), *frames[:, 2:].max(axis=0)])
    width, height = shared[2] - shared[0], shared[3] - shared[1]
    detailed = cells.shows_cells(shared)
    # One extent draws both tensors to one scale, so that their cells line up.
    extents = [shared, shared] if detailed else map(as_rect, frames)
    wholes = [_whole(result, *pair, detailed) for pair in zip(result.operands, extents, strict=True)]
    rows = [[view] for view in wholes] if width > (2 if detailed else 4) * height else [wholes]
    heights = [3.0] * len(rows)
    if not detailed:
        rows, heights = [*rows, _close_ups(result)], [*heights, 2.0]
    read, written = (size_text((one.access.width, one.access.height)) for one in result.operands)
    tensor = f"{size_text(result.input.size)} {result.settings.format} tensor"
    title = f"Kernel {kernel}: reads {read} and writes {written}, on a {tensor}"
    motion = _motion(result, [view for row in rows for view in row]) if result.iterations else None
    return Scene([[view.panel for view in row] for row in rows], title, heights, motion)


def _wanted(result: AccessResult, operand: Operand) -> Sides:
    """What a resizable tensor is asked for; for a fixed one, what would have kept the window whole."""
    return operand.needs(result.window if operand.given.resizable else result.original_window)


def _reached(result: AccessResult, operand: Operand) -> Rect:
    return operand.buffer.extended(_wanted(result, operand)).padding.around(operand.size)


def _window_on(operand: Operand, window: Window) -> Floats:
    (x, y), scale = window, (operand.access.scale_x, operand.access.scale_y)
    return PointMap.of(scale).boxes([x.start, y.start, x.end, y.end])


def _marks(result: AccessResult, operand: Operand, view: Rect) -> list[Mark]:
    data, had = frame_of(operand.size), operand.given.buffer.padding.around(operand.size)
    short = outside(np.array(_reached(result, operand)), had)
    marks: list[Mark] = [
        Rects(outside(np.array(had), data), theme.PADDING, "Available padding"),
        Rects(short, theme.NEEDED, "Needed padding")
        if operand.given.resizable
        else Rects(short, theme.LOST, "Missing padding"),
        *cells.tensor_marks(result.photo, operand.size, _reached(result, operand), view),
    ]
    if operand is result.output:
        marks.append(cells.missed_marks(result.coverage, "Never computed", view))
    if result.window_changed:
        marks.append(Rects(_window_on(operand, result.original_window), ORIGINAL_WINDOW, "Original window"))
    legend = "Shrunk window" if result.window_changed else "Window"
    marks.append(Rects(_window_on(operand, result.window), WINDOW, legend))
    if operand is result.output and not result.valid_region.is_empty:
        x, y, width, height = result.valid_region.xywh
        marks.append(Rects([x, y, x + width, y + height], theme.VALID, "Valid region"))
    return marks


def _whole(result: AccessResult, operand: Operand, extent: Rect, detailed: bool) -> _View:
    buffer = operand.buffer
    has_boxes = operand is result.input or result.coverage.missed
    boxes = cells.user_boxes(result, operand.size) if has_boxes else []
    rulers = _rulers(operand, extent) if detailed else []
    if operand.given.resizable:
        state, amounts = "resizable", cells.side_labels(operand.size, buffer.padding, "+{}", theme.ORANGE)
    else:
        lacking = operand.lacks(result.original_window)
        state, amounts = "not resizable", cells.side_labels(operand.size, lacking, "−{}", theme.RED)
    panel = Panel(
        f"{operand.name.capitalize()} {size_text(operand.size)}, {state}",
        extent,
        [*_marks(result, operand, extent), amounts, *rulers, *boxes],
        subtitle=f"{buffer.row_bytes:,} bytes a row, {buffer.total_bytes:,} in all"
        + ("; each row's first byte is at its left" if detailed else ""),
        margin=(46, 18, 10, 6) if detailed else (10, 8, 10, 8),
        readout={operand.name: PointMap.of()},
        boxes=cells.editable_boxes(result, operand.size) if operand is result.input else None,
        pick=operand.name,
    )
    return _View(operand, panel, sighted=not detailed)


def _rulers(operand: Operand, extent: Rect) -> list[Mark]:
    """Column numbers above, and the byte at which each row of the buffer starts at the left."""
    left, top, _, bottom = operand.buffer.padding.around(operand.size)
    starts = [str(operand.buffer.byte_at(left, y)) for y in range(top, bottom)]
    places = [(extent[0] - 0.6, y + 0.5) for y in range(top, bottom)]
    return [cells.ruler(extent, extent[1]), Labels(places, starts, align=(1, 0.5), size=10)]


def _close_ups(result: AccessResult) -> list[_View]:
    """The corners, which between them show all four sides, and the chosen iteration if it is elsewhere."""
    source, read = result.input, result.input.access
    deepest = max(source.needs(result.original_window))
    width = max(28, read.width + 10, deepest + 12, int((read.height + 6) * _CLOSE_UP_SHAPE))
    size = width, int(width / _CLOSE_UP_SHAPE)
    corners = (source, False), (source, True), (result.output, True)
    views = [_corner(result, operand, size, last) for operand, last in corners]
    if result.iterations:
        position = result.position(result.iteration)
        shown = [view.panel.extent for view in views[:2]]
        if middle := cells.view_of(as_rect(read.rects(position[None])), size, shown):
            title, subtitle = f"Input, iteration {result.iteration:,}", "at x {}, y {}".format(*position)
            panel = cells.close_up(title, subtitle, middle, _marks(result, source, middle), source.name)
            views.insert(1, _View(source, panel))
    return views


def _corner(result: AccessResult, operand: Operand, size: XY, last: bool) -> _View:
    needed, has = _wanted(result, operand), operand.buffer.padding
    # Ample existing padding must not push the data out of sight.
    shown = Sides(*(max(need, min(had, need + 4)) for need, had in zip(needed, has, strict=True)))
    view, ruler = cells.corner_view(shown.around(operand.size), size, last)
    sides = ("bottom", "right") if last else ("top", "left")
    needs = ", ".join(f"{side} {getattr(needed, side)}" for side in sides)
    subtitle = f"needs {needs}; has {', '.join(str(getattr(has, side)) for side in sides)}"
    title, marks = f"{operand.name.capitalize()}, {' '.join(sides)}", [*_marks(result, operand, view), ruler]
    return _View(operand, cells.close_up(title, subtitle, view, marks, operand.name))


def _motion(result: AccessResult, views: list[_View]) -> Motion:
    row, column = divmod(result.iteration - 1, result.grid[0])
    visited, start = cells.sweep(result.grid, (column, row))
    iterations = (visited[:, 1] * result.grid[0] + visited[:, 0] + 1).tolist()
    positions = np.array([result.position(iteration) for iteration in iterations])
    tracks = []
    for index, (operand, _, sighted) in enumerate(views):
        rects = operand.access.rects(positions).astype(np.float64)
        if sighted:
            tracks.append(Track(index, _crosshairs(rects, _reached(result, operand)), CROSSHAIR))
        look = theme.ACTIVE if operand is result.input else cells.WRITE
        tracks.append(Track(index, rects[:, None], look, legend=operand.verb.capitalize()))
    captions = [_caption(result, iteration, at) for iteration, at in zip(iterations, positions, strict=True)]
    return Motion(captions, tracks, frames_per_second=5, start=start)


def _crosshairs(rects: Floats, extent: Rect) -> Floats:
    """Two rectangles of no area that cross at the middle of each of `rects`."""
    lines = np.tile(np.array(extent, dtype=np.float64), (len(rects), 2, 1))
    for axis in (0, 1):
        lines[:, axis, axis::2] = rects[:, axis::2].mean(axis=1, keepdims=True)
    return lines


def _caption(result: AccessResult, iteration: int, position: Ints) -> str:
    parts = [f"{iteration:,} of {result.iterations:,}: x {position[0]}, y {position[1]}"]
    for operand in result.operands:
        if runs := operand.runs(position):
            offsets = listed([str(run.first_byte) for run in runs], most=5)
            astray = runs[0].first_byte < 0 or runs[-1].end_byte > operand.buffer.total_bytes
            warning = ", outside the buffer" if astray else ""
            length = runs[0].end_byte - runs[0].first_byte
            parts.append(f"{operand.verb}s {length} bytes at {offsets}{warning}")
    return " · ".join(parts)
