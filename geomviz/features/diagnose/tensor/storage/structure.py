"""Evidence, in points, for how a strided view's elements make pixels and its rows make planes and images."""

import math

import numpy as np

from geomviz.core.arrays import Floats, Ints
from geomviz.features.diagnose.tensor.storage.strided import Levels, StridedView, bits, is_noise
from geomviz.geometry.layout import Layout

_PERIODS = (1, 2, 3, 4, 8, 16, 32)


def structure_evidence(view: StridedView, layout: Layout) -> float:
    """For everything about the layout except its width."""
    period = layout.strides["w"] // layout.itemsize
    points = _pixels(view, period) + _lanes(view, layout, period)
    return points + _planes(view, layout) + _chroma(view, layout) + _batch(view, layout)


def _pixels(view: StridedView, period: int) -> float:
    """With the right number of elements to a pixel, each is best predicted from the pixel to its left."""
    best = min(view.entropy(other) for other in (*_PERIODS, period))
    return -25 * min(1, math.log((view.entropy(period) + 0.01) / (best + 0.01)))


def _lanes(view: StridedView, layout: Layout, period: int) -> float:
    """The places of a block past the last channel are constant or noise. An alpha channel is mostly full."""
    used = layout.shape.channels % period if layout.order == "NC1HWC2" else 0
    has_alpha = layout.order == "NHWC" and period == 4
    pixels = view.top.shape[1] // period
    if not (used or has_alpha) or not pixels:
        return 0
    height, planes = layout.shape.height, layout.sizes.get("c1", 1)
    rows = view.spread(height * (planes - 1), height * planes - 1, 48)
    levels, below = (
        view.levels(r)[:, : pixels * period].reshape(len(r), -1, period) for r in (rows, rows + 1)
    )
    if has_alpha:
        return 7 if np.median(levels[..., 3]) >= 254 else -4
    constant = np.ptp(levels, axis=(0, 1)) == 0
    noise = is_noise(levels, below, (0, 1))
    if constant[:used].any() or noise[:used].all():
        return -10
    return 7 if constant[used:].all() or noise[used:].all() else -15


def _planes(view: StridedView, layout: Layout) -> float:
    """Planes have their edges in the same places, not a few rows off; or else each starts with a break."""
    planes = layout.shape.channels if layout.order == "NCHW" else layout.sizes.get("c1", 1)
    if planes == 1:
        return 0
    height = layout.shape.height
    shift = 6 * max(1, height // 72)  # If the stride is half or a third of the true one, this keeps in step.
    rows = view.spread(0, height - shift - 1, 48)

    def edges(start: int) -> Levels:
        return view.left(view.levels(rows + start + 1) - view.levels(rows + start))

    first, starts = edges(0), np.arange(1, min(planes, 3)) * height
    shared = [_likeness(first, edges(row)) - _likeness(first, edges(row + shift)) for row in starts.tolist()]
    share = np.mean(shared, axis=0).max()
    return max(float(np.clip(50 * (share - 0.08), -5, 12)), 7 if _breaks_before(view, starts) else -5)


def _likeness(edges: Levels, others: Levels) -> Floats:
    """How well two sets of steps agree, up to 1: in their directions, and in their sizes."""
    directions = (np.sign(edges) * np.sign(others)).sum() / (np.count_nonzero(edges) + 50)
    a, b = (np.abs(steps) - np.abs(steps).mean() for steps in (edges, others))
    sizes = (a * b).sum() / (np.sqrt(np.square(a).sum() * np.square(b).sum()) + a.size)
    return np.array([directions, sizes / 2])


def _chroma(view: StridedView, layout: Layout) -> float:
    """U and V stay near 128, and each is more like itself than like the other."""
    if layout.order != "NV12":
        return 0
    levels = view.left(view.levels(view.spread(layout.shape.height, layout.sizes["h"], 48)))
    if levels.shape[1] < 3:
        return 0
    alternating = bits(levels[:, 2:] - levels[:, :-2]).mean() < 0.95 * bits(np.diff(levels)).mean()
    colour = np.abs(levels - 128).mean()
    return 9 if colour < 6 or (alternating and colour < 70) else -9


def _batch(view: StridedView, layout: Layout) -> float:
    """One image ends where the next begins."""
    if layout.shape.batch == 1:
        return 0
    starts = np.arange(1, min(layout.shape.batch, 9)) * (layout.strides["n"] // layout.row_stride)
    return 1 if _breaks_before(view, starts) else -8


def _breaks_before(view: StridedView, starts: Ints) -> bool:
    """True if each of these rows, unlike its neighbours, is no more like the row above than a far one."""
    rows = [view.left(view.levels(np.maximum(starts + offset, 0))) for offset in (-2, -1, 0, 1)]
    before, across, after = bits(np.diff(rows, axis=0)).mean(axis=2)
    far = bits(rows[2] - view.left(view.levels(starts - starts[0] // 2))).mean(axis=1)
    breaks = (across > np.maximum(before, after) + 1.5) & (across > 0.8 * far) & (before * after > 0)
    return bool(breaks.all())
