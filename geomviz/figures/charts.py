"""Axes and bar charts, built from the same marks as every other figure."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from geomviz.core.arrays import Floats
from geomviz.figures import theme
from geomviz.figures.scene import Labels, Lines, Mark, Panel, Rect, Rects
from geomviz.figures.theme import Style

AXES_MARGIN = (52, 22, 16, 24)
"""Room for the marks of `axes`."""


def round_ticks(low: float, high: float, most: int = 7) -> Floats:
    """Whole multiples of 1, 2 or 5 times a power of ten, from `low` to `high`."""
    rough = max((high - low) / most, 1)
    power = 10 ** math.floor(math.log10(rough))
    step = next(factor * power for factor in (1, 2, 5, 10) if factor * power >= rough)
    return np.arange(math.ceil(low / step), math.floor(high / step) + 1) * float(step)


def axes(extent: Rect, x_name: str = "", y_name: str = "") -> list[Mark]:
    """A frame with the panel's own coordinates along its bottom and left edges."""
    x1, y1, x2, y2 = extent
    xs, ys, gap = round_ticks(x1, x2), round_ticks(y1, y2), max(x2 - x1, y2 - y1) / 100
    return [
        Rects(extent, theme.FRAME),
        Labels([x2, y2 + gap], [x_name and f"{x_name} →"], align=(1, 0), size=11),
        Labels([x1, y1 - gap], [y_name and f"↓ {y_name}"], align=(0.5, 1), size=11),
        Labels([(x, y2 + gap) for x in xs], [f"{x:,.0f}" for x in xs], align=(0.5, 0), size=11),
        Labels([(x1 - gap, y) for y in ys], [f"{y:,.0f}" for y in ys], align=(1, 0.5), size=11),
    ]


def bar_panel(
    title: str, names: Sequence[str], counts: ArrayLike, subtitle: str = "", style: Style = theme.BAR
) -> Panel:
    """Upright bars, each with its name below and its count above."""
    width, height = 180.0, 100.0
    values = np.asarray(counts, dtype=np.float64)
    pitch = width / max(len(values), 4)
    middles = width / 2 + pitch * (np.arange(len(values)) - (len(values) - 1) / 2)
    tops, floor = height * (1 - values / values.max(initial=1)), np.full(len(values), height)
    marks: list[Mark] = [
        Rects(np.stack([middles - 0.4 * pitch, tops, middles + 0.4 * pitch, floor], axis=-1), style),
        Lines([0, height, width, height], theme.FRAME),
        Labels(np.stack([middles, floor + 2], axis=-1), names, align=(0.5, 0), size=11),
        Labels(
            np.stack([middles, tops - 1], axis=-1),
            [f"{v:,.0f}" if v else "" for v in values],
            (0.5, 1),
            size=11,
        ),
    ]
    return Panel(title, (0, 0, width, height), marks, subtitle, margin=(8, 18, 8, 22))
