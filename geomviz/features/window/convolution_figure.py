"""A convolution's input and output side by side, with a receptive field tied to its output."""

from collections.abc import Sequence

import numpy as np

from geomviz.core.arrays import Floats, Ints
from geomviz.core.words import percent, size_text
from geomviz.features.window import cells
from geomviz.features.window.convolution import RULE_NAMES, ConvolutionResult, rule_of
from geomviz.features.window.result import XY
from geomviz.figures import theme
from geomviz.figures.marks import as_rect, frame_of, grid_lines, photo_marks
from geomviz.figures.scene import Labels, Mark, Motion, Panel, Picture, Rect, Rects, Scene, Track
from geomviz.figures.theme import Style
from geomviz.geometry.mapping import PointMap
from geomviz.geometry.rectangles import outside

TIE = Style(theme.PURPLE, width=1)
OUTLINE = Style(theme.PURPLE, width=2.5)
TAP = Style(theme.WHITE, theme.PURPLE, opacity=0.8, width=1)
_MOST_TAPS = 81
_LEAST_OUTPUT = 0.6
"""The output is enlarged until it is this share of the input's size."""


def convolution_scene(result: ConvolutionResult) -> Scene:
    rows = [[_side_by_side(result)]]
    if not cells.shows_cells(result.padded_rect):
        rows.append(_close_ups(result))
    x, y = result.axes
    title = f"Kernel {x.kernel}×{y.kernel}, stride {x.stride}×{y.stride}, dilation {x.dilation}×{y.dilation}"
    title += f", {RULE_NAMES[rule_of(result.asked_padding)]} padding"
    return Scene(rows, title, [3, 2][: len(rows)], _motion(result, sum(map(len, rows))))


def element_at(result: ConvolutionResult, xy: Sequence[float]) -> XY:
    """The output under a point of the scene; on the input, the one whose field is centred there."""
    placed = _output_place(result)
    if (np.array(xy) >= placed.offset[0]).all():
        element = np.floor(placed.inverse().points(xy)[0])
    else:
        centres = zip(xy, result.axes, strict=True)
        element = np.round([(at + s.before - s.span / 2) / s.stride for at, s in centres])
    x, y = element.clip(0, np.subtract(result.output_size, 1)).astype(int).tolist()
    return x, y


def _output_place(result: ConvolutionResult) -> PointMap:
    """From the output's cells to the panel: at the right of the input, or under it if that is a strip."""
    x1, y1, x2, y2 = result.padded_rect
    room = np.array([x2 - x1, y2 - y1])
    scale = max(1.0, _LEAST_OUTPUT * float((room / result.output_size).min()))
    x, y = (x1, y1) + (room - scale * np.array(result.output_size)) / 2
    gap = 0.12 * room.max()
    return PointMap.of(scale, (x, y2 + gap) if room[0] > 4 * room[1] else (x2 + gap, y))


def _input_marks(result: ConvolutionResult, view: Rect) -> list[Mark]:
    padded = result.padded_rect
    return [
        Rects(outside(np.array(padded), frame_of(result.size)), theme.NEEDED, "Padding"),
        *cells.tensor_marks(result.photo, result.size, padded, view),
        cells.missed_marks(result.coverage, "Skipped", view),
    ]


def _output_marks(result: ConvolutionResult, rect: Rect) -> list[Mark]:
    whole = frame_of(result.output_size)
    if not cells.shows_cells(whole):
        return photo_marks(result.photo, rect)
    cell = (rect[2] - rect[0]) / whole[2]
    picture = Picture(cells.cell_raster(result.photo, result.output_size, whole), rect)
    return [picture, grid_lines(rect, (cell, cell), cells.CELL), Rects(rect, theme.FRAME)]


def _side_by_side(result: ConvolutionResult) -> Panel:
    placed, padded = _output_place(result), result.padded_rect
    output = as_rect(placed.boxes(frame_of(result.output_size)))
    skipped = f", {percent(result.coverage.missed_share)} skipped" if result.coverage.missed else ""
    names = [f"Input {size_text(result.size)}{skipped}", f"Output {size_text(result.output_size)}"]
    tops = [((rect[0] + rect[2]) / 2, rect[1]) for rect in (padded, output)]
    x1, y1, x2, y2 = cells.with_boxes(result, result.size, padded)
    return Panel(
        "",
        (x1, y1, max(x2, output[2]), max(y2, output[3])),
        [
            *_input_marks(result, padded),
            *_output_marks(result, output),
            Labels(tops, names, align=(0.5, 2), size=13),
            cells.side_labels(result.size, result.padding, "+{}", theme.ORANGE),
            *cells.user_boxes(result, result.size),
        ],
        margin=(10, 32, 6, 8),
        readout={"input": PointMap.of(), "output": placed.inverse()},
        boxes=cells.editable_boxes(result, result.size),
        pick="both",
    )


def _close_ups(result: ConvolutionResult) -> list[Panel]:
    """Both corners of the input, and the chosen field if it is in neither."""
    height = max(14, *(slide.span + 7 for slide in result.axes))
    size, panels = (int(1.6 * height), height), []
    for last, sides in ((False, ("top", "left")), (True, ("bottom", "right"))):
        view, ruler = cells.corner_view(result.padded_rect, size, last)
        pads = ", ".join(f"{side} {getattr(result.padding, side)}" for side in sides)
        marks = [*_input_marks(result, view), ruler]
        panels.append(cells.close_up(f"Input, {' '.join(sides)}", f"padding: {pads}", view, marks, "input"))
    field = as_rect(result.field)
    if middle := cells.view_of(field, size, [panel.extent for panel in panels]):
        title, marks = "Field of output {}, {}".format(*result.element), _input_marks(result, middle)
        panels.insert(1, cells.close_up(title, _field_text(field), middle, marks, "input"))
    return panels


def _motion(result: ConvolutionResult, panels: int) -> Motion:
    elements, start = cells.sweep(result.output_size, result.element)
    fields = result.fields(elements).astype(np.float64)
    outputs = _output_place(result).boxes(np.hstack([elements, elements + 1]))
    across, down = result.axes
    with_taps = max(across.dilation, down.dilation) > 1 and across.kernel * down.kernel <= _MOST_TAPS
    look = OUTLINE if with_taps else theme.ACTIVE
    corners = [[0, 1], [2, 1], [2, 3], [0, 3]]
    tracks = [
        Track(0, np.concatenate([fields[:, corners], outputs[:, corners]], axis=-1), TIE, lines=True),
        Track(0, outputs[:, None], cells.WRITE, legend="Output element"),
        *(Track(n, fields[:, None], look, legend="Receptive field") for n in range(panels)),
    ]
    if with_taps:
        taps = _taps(result, elements)
        tracks += [Track(n, taps, TAP, legend="Tap") for n in range(1, panels) or [0]]
    pairs = zip(elements.tolist(), fields.tolist(), strict=True)
    captions = [f"Output {x}, {y} reads {_field_text(field)}" for (x, y), field in pairs]
    return Motion(captions, tracks, frames_per_second=5, start=start)


def _taps(result: ConvolutionResult, elements: Ints) -> Floats:
    across, down = (slide.taps(index) for slide, index in zip(result.axes, elements.T, strict=True))
    x, y = np.broadcast_arrays(across[:, None, :], down[:, :, None])
    return np.stack([x, y, x + 1, y + 1], axis=-1).reshape(len(elements), -1, 4).astype(np.float64)


def _field_text(field: Sequence[float]) -> str:
    return "x {0:.0f}..{2:.0f}, y {1:.0f}..{3:.0f}".format(*field)
