"""Marks as matplotlib paths, in stage pixels. The screen's overlay and every export draw these."""

import math
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import pairwise
from typing import Literal, NamedTuple

import numpy as np
from matplotlib.colors import to_rgba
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
Rgba = tuple[float, float, float, float]
Join = Literal["miter", "round"]


class Rectangles(Path):
    """Upright ones, of five vertices each."""


class Pen(NamedTuple):
    """One pass over a path."""

    colour: Rgba = (0, 0, 0, 0)
    """Of the line, or of the hatching."""
    width: float = 0
    join: Join = "miter"
    dash: tuple[float, float] | None = None
    fill: Rgba | None = None
    hatch: str | None = None


def paths(marks: Iterable[Mark], mapping: PointMap) -> Iterator[tuple[Path, Pen]]:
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
        join: Join = "round" if isinstance(mark, Lines) else "miter"
        pens = _pens(mark.style, join, filled=type(mark) is not Lines, crowded=len(starts) > CROWD)
        for start, end in pairwise([*starts[::_PER_PATH].tolist(), len(steps)]):
            path = (Rectangles if isinstance(mark, Rects) else Path)(vertices[start:end], steps[start:end])
            path.should_simplify = False
            yield from ((path, pen) for pen in pens)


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


@lru_cache(maxsize=512)
def _pens(style: Style, join: Join, filled: bool, crowded: bool) -> tuple[Pen, ...]:
    """Fill, hatch, halo and stroke. A crowd of shapes gets thin plain lines, which read better and faster."""
    pens = []
    if style.fill and filled:
        pens.append(Pen(fill=to_rgba(style.fill, style.opacity)))
    if style.hatch and filled and not crowded:
        pens.append(Pen(to_rgba(style.stroke or "black", 0.75), hatch=style.hatch))
    if style.halo and not crowded:
        pens.append(Pen(_HALO, style.width + 1.6, join))
    if style.stroke and style.width:
        width, dash = (min(style.width, 1), None) if crowded else (style.width, style.dash)
        pens.append(Pen(to_rgba(style.stroke), width, join, dash))
    return tuple(pens)
