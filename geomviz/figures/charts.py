"""Axes and bar charts, built from the same marks as every other figure."""

import math
from collections.abc import Mapping

import numpy as np

from geomviz.core.arrays import Floats
from geomviz.figures import theme
from geomviz.figures.scene import Labels, Lines, Mark, Panel, Rects
from geomviz.figures.theme import Style


def round_ticks(low: float, high: float, most: int = 7) -> Floats:
    """Whole multiples of 1, 2 or 5 times a power of ten, from `low` to `high`."""
    rough = max((high - low) / most, 1)
    power = 10 ** math.floor(math.log10(rough))
    step = next(factor * power for factor in (1, 2, 5, 10) if factor * power >= rough)
    return np.arange(math.ceil(low / step), math.floor(high / step) + 1) * float(step)


def bar_panel(title: str, subtitle: str, counts: Mapping[str, int], style: Style = theme.BAR) -> Panel:
    """Level bars that share the panel's height, each with its name before it and its count after it."""
    width, height, axis, longest = 180.0, 130.0, 54.0, 94.0
    values, pitch = np.array(list(counts.values()), dtype=np.float64), height / max(len(counts), 1)
    middles, starts = pitch * (np.arange(len(values)) + 0.5), np.full(len(values), axis)
    ends, half = axis + longest * values / values.max(initial=1), min(0.36 * pitch, 16)
    names = [name if len(name) <= 15 else f"{name[:14]}…" for name in counts]
    totals = [f"{n:,}" for n in counts.values()]
    marks: list[Mark] = [
        Rects(np.stack([starts, middles - half, ends, middles + half], axis=-1), style),
        Lines([axis, 0, axis, height], theme.FRAME),
        Labels(np.stack([starts - 2, middles], axis=-1), names, align=(1, 0.5), size=11),
        Labels(np.stack([ends + 2, middles], axis=-1), totals, align=(0, 0.5), size=11),
    ]
    return Panel(title, (0, 0, width, height), marks, subtitle, margin=(8, 6, 8, 6))
