"""Evidence, in points, for how a sheet's elements make pixels and its rows make planes and images."""

import math

import numpy as np

from geomviz.analysis.diagnose.tensor.storage.sheet import Levels, Sheet, bits, is_noise
from geomviz.core.arrays import Floats, Ints
from geomviz.geometry.layout import Layout

_PERIODS = (1, 2, 3, 4, 8, 16, 32)


def structure_evidence(sheet: Sheet, layout: Layout) -> float:
    """For everything about the layout except its width."""
    period = layout.strides["w"] // layout.itemsize
    points = _pixels(sheet, period) + _lanes(sheet, layout, period)
    return points + _planes(sheet, layout) + _chroma(sheet, layout) + _batch(sheet, layout)


def _pixels(sheet: Sheet, period: int) -> float:
    """With the right number of elements to a pixel, each is best predicted from the pixel to its left."""
    best = min(sheet.entropy(other) for other in (*_PERIODS, period))
    return -25 * min(1, math.log((sheet.entropy(period) + 0.01) / (best + 0.01)))


def _lanes(sheet: Sheet, layout: Layout, period: int) -> float:
    """The places of a block past the last channel are constant or noise. An alpha channel is mostly full."""
    used = layout.shape.channels % period if layout.order == "NC1HWC2" else 0
    has_alpha = layout.order == "NHWC" and period == 4
    pixels = sheet.top.shape[1] // period
    if not (used or has_alpha) or not pixels:
        return 0
    height, planes = layout.shape.height, layout.sizes.get("c1", 1)
    rows = sheet.spread(height * (planes - 1), height * planes - 1, 48)
    levels, below = (
        sheet.levels(r)[:, : pixels * period].reshape(len(r), -1, period) for r in (rows, rows + 1)
    )
    if has_alpha:
        return 7 if np.median(levels[..., 3]) >= 254 else -4
    constant = np.ptp(levels, axis=(0, 1)) == 0
    noise = is_noise(levels, below, (0, 1))
    if constant[:used].any() or noise[:used].all():
        return -10
    return 7 if constant[used:].all() or noise[used:].all() else -15


def _planes(sheet: Sheet, layout: Layout) -> float:
    """Planes have their edges in the same places, not a few rows off; or else each starts with a break."""
    planes = layout.shape.channels if layout.order == "NCHW" else layout.sizes.get("c1", 1)
    if planes == 1:
        return 0
    height = layout.shape.height
    shift = 6 * max(1, height // 72)  # If the stride is half or a third of the true one, this keeps in step.
    rows = sheet.spread(0, height - shift - 1, 48)

    def edges(start: int) -> Levels:
        return sheet.left(sheet.levels(rows + start + 1) - sheet.levels(rows + start))

    first, starts = edges(0), np.arange(1, min(planes, 3)) * height
    shared = [
        _likeness(first, edges(start)) - _likeness(first, edges(start + shift)) for start in starts.tolist()
    ]
    share = np.mean(shared, axis=0).max()
    return max(float(np.clip(50 * (share - 0.08), -5, 12)), 7 if _breaks_before(sheet, starts) else -5)


def _likeness(edges: Levels, others: Levels) -> Floats:
    """How well two sets of steps agree, up to 1: in their directions, and in their sizes."""
    directions = (np.sign(edges) * np.sign(others)).sum() / (np.count_nonzero(edges) + 50)
    a, b = (np.abs(steps) - np.abs(steps).mean() for steps in (edges, others))
    sizes = (a * b).sum() / (np.sqrt(np.square(a).sum() * np.square(b).sum()) + a.size)
    return np.array([directions, sizes / 2])


def _chroma(sheet: Sheet, layout: Layout) -> float:
    """U and V stay near 128, and each is more like itself than like the other."""
    if layout.order != "NV12":
        return 0
    levels = sheet.left(sheet.levels(sheet.spread(layout.shape.height, layout.sizes["h"], 48)))
    if levels.shape[1] < 3:
        return 0
    alternating = bits(levels[:, 2:] - levels[:, :-2]).mean() < 0.95 * bits(np.diff(levels)).mean()
    colour = np.abs(levels - 128).mean()
    return 9 if colour < 6 or (alternating and colour < 70) else -9


def _batch(sheet: Sheet, layout: Layout) -> float:
    """One image ends where the next begins."""
    if layout.shape.batch == 1:
        return 0
    starts = np.arange(1, min(layout.shape.batch, 9)) * (layout.strides["n"] // layout.row_stride)
    return 1 if _breaks_before(sheet, starts) else -8


def _breaks_before(sheet: Sheet, starts: Ints) -> bool:
    """True if each of these rows, unlike its neighbours, is no more like the row above than a far one."""
    rows = [sheet.left(sheet.levels(np.maximum(starts + offset, 0))) for offset in (-2, -1, 0, 1)]
    before, across, after = bits(np.diff(rows, axis=0)).mean(axis=2)
    far = bits(rows[2] - sheet.left(sheet.levels(starts - starts[0] // 2))).mean(axis=1)
    breaks = (across > np.maximum(before, after) + 1.5) & (across > 0.8 * far) & (before * after > 0)
    return bool(breaks.all())
