"""Marks as matplotlib patches, in stage pixels. The screen's overlay and every export draw these."""

import math
from collections.abc import Iterable, Iterator
from itertools import pairwise

import numpy as np
from matplotlib.colors import to_rgba
from matplotlib.patches import PathPatch
from matplotlib.path import Path

from geomviz.core.arrays import Bytes, Floats
from geomviz.figures.scene import Dots, Lines, Mark, Rects
from geomviz.figures.theme import CROWD, Style
from geomviz.geometry.mapping import PointMap
from geomviz.geometry.rectangles import ordered

SWATCH = (22, 13)
_PER_PATH = 250  # larger compound paths are slow to rasterise, and smaller ones slow to parse
_FAR = 20_000
_HALO = (0.05, 0.06, 0.09, 0.55)
_CORNERS = np.array([[0, 1], [2, 1], [2, 3], [0, 3], [0, 1]])
_RECTANGLE = np.array([Path.MOVETO, *[Path.LINETO] * 3, Path.CLOSEPOLY])
_DIAMOND = Path([(1, 0), (0, 1), (-1, 0), (0, -1), (1, 0)], _RECTANGLE)


def patches(marks: Iterable[Mark], mapping: PointMap) -> Iterator[PathPatch]:
    # Short numbers keep the SVG small; these still resolve a thirtieth of a unit at any zoom.
    decimals = max(1, math.ceil(math.log10(30 / mapping.scale[0, 0])))
    for mark in marks:
        if isinstance(mark, Rects):
            outlines, codes = ordered(mapping.boxes(mark.xyxy))[:, _CORNERS], _RECTANGLE
        elif isinstance(mark, Lines):
            outlines = mapping.points(mark.xyxy).reshape(-1, 2, 2)
        elif isinstance(mark, Dots):
            centres = mapping.points(mark.xy)
            dot = _DIAMOND if len(centres) > CROWD else Path.unit_circle()
            outlines, codes = centres[:, None] + mark.radius * np.asarray(dot.vertices), np.asarray(dot.codes)
        else:
            continue
        outlines = outlines[~np.isnan(outlines).any(axis=(1, 2))].clip(-_FAR, _FAR).round(decimals)
        if isinstance(mark, Lines):
            vertices, steps = _joined(outlines)
        else:
            vertices, steps = outlines.reshape(-1, 2), np.tile(codes, len(outlines))
        starts = np.flatnonzero(steps == Path.MOVETO)
        for start, end in pairwise([*starts[::_PER_PATH].tolist(), len(steps)]):
            path = Path(vertices[start:end], steps[start:end])
            path.should_simplify = False
            yield from _styled(path, mark, crowded=len(starts) > CROWD)


def _joined(segments: Floats) -> tuple[Floats, Bytes]:
    """Vertices and their codes, with the pen lifted only where a segment does not go on from the last."""
    needed = np.ones((len(segments), 2), dtype=np.bool_)
    needed[1:, 0] = (segments[1:, 0] != segments[:-1, 1]).any(axis=1)
    return segments[needed], np.tile([Path.MOVETO, Path.LINETO], (len(segments), 1))[needed]


def swatch(kind: str, style: Style) -> Mark:
    """A legend entry's sample, within SWATCH."""
    width, height = SWATCH
    if kind == "dot":
        return Dots([width / 2, height / 2], style)
    if kind == "line":
        return Lines([1, height / 2, width - 1, height / 2], style)
    return Rects([1.5, 1.5, width - 1.5, height - 1.5], style)


def _styled(path: Path, mark: Rects | Lines | Dots, crowded: bool) -> Iterator[PathPatch]:
    """Fill, hatch, halo and stroke. A crowd of shapes gets thin plain lines, which read better and faster."""
    style, filled = mark.style, type(mark) is not Lines
    join = "round" if isinstance(mark, Lines) else "miter"
    if style.fill and filled:
        yield PathPatch(path, facecolor=to_rgba(style.fill, style.opacity), linewidth=0)
    if style.hatch and filled and not crowded:
        colour = to_rgba(style.stroke or "black", 0.75)
        yield PathPatch(path, fill=False, hatch=style.hatch, edgecolor=colour, linewidth=0)
    if style.halo and not crowded:
        yield PathPatch(path, fill=False, edgecolor=_HALO, linewidth=style.width + 1.6, joinstyle=join)
    if style.stroke:
        width = min(style.width, 1) if crowded else style.width
        dashes = (0, [length / width for length in style.dash]) if style.dash and not crowded else "solid"
        yield PathPatch(
            path, fill=False, edgecolor=style.stroke, linewidth=width, linestyle=dashes, joinstyle=join
        )
