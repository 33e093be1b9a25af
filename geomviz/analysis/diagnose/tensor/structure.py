"""Evidence, in points, for how a sheet's elements make pixels and its rows make planes and images."""

import numpy as np

from geomviz.analysis.diagnose.tensor.sheet import Levels, Sheet, bits
from geomviz.core.arrays import Bools
from geomviz.geometry.layout import Layout

_PERIODS = (1, 2, 3, 4, 8, 16, 32)


def structure_evidence(sheet: Sheet, layout: Layout) -> float:
    """For everything about the layout except its width."""
    period = layout.strides["w"] // layout.itemsize
    best = min(sheet.entropy(other) for other in (*_PERIODS, period))
    pixels = max(-25.0, -25 * np.log((sheet.entropy(period) + 0.01) / (best + 0.01)))
    chroma = _chroma(sheet, layout) if layout.order == "NV12" else 0
    return float(
        pixels + chroma + _lanes(sheet, layout, period) + _planes(sheet, layout) + _batch(sheet, layout)
    )


def is_noise(levels: Levels, below: Levels, axis: int | tuple[int, ...]) -> Bools:
    """Where values are rough, and no more like the next row's than like those of a far row."""
    near = bits(levels - below).mean(axis=axis)
    far = bits(levels - np.roll(below, len(below) // 3 + 1, axis=0)).mean(axis=axis)
    noise: Bools = (near > np.clip(1.2 * np.median(near), 2.4, 3)) & (near > 0.88 * far)
    return noise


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
    """The colour planes of a picture have their edges in the same places, and not a few rows off."""
    planes = layout.shape.channels if layout.order == "NCHW" else layout.sizes.get("c1", 1)
    if planes == 1:
        return 0
    height = layout.shape.height
    shift = max(2, height // 12)
    rows = sheet.spread(0, height - shift - 1, 48)

    def edges(start: int) -> Levels:
        return sheet.left(np.sign(sheet.levels(rows + start + 1) - sheet.levels(rows + start)))

    first = edges(0)
    others = range(height, height * min(planes, 3), height)
    agreement = sum(int((first * (edges(start) - edges(start + shift))).sum()) for start in others)
    share = agreement / len(others) / (np.count_nonzero(first) + 50)
    return float(np.clip(50 * (share - 0.08), -5, 12))


def _chroma(sheet: Sheet, layout: Layout) -> float:
    """U and V stay near 128, and each is more like itself than like the other."""
    levels = sheet.left(sheet.levels(sheet.spread(layout.shape.height, layout.sizes["h"], 48)))
    if levels.shape[1] < 3:
        return 0
    alternating = bits(levels[:, 2:] - levels[:, :-2]).mean() < 0.95 * bits(np.diff(levels)).mean()
    colour = np.abs(levels - 128).mean()
    return 9 if colour < 6 or (alternating and colour < 70) else -9


def _batch(sheet: Sheet, layout: Layout) -> float:
    """One image ends and the next begins with a break as great as that between rows far apart."""
    if layout.shape.batch == 1:
        return 0
    starts = np.arange(1, min(layout.shape.batch, 9)) * (layout.strides["n"] // layout.row_stride)
    rows = [sheet.left(sheet.levels(np.maximum(starts + offset, 0))) for offset in (-2, -1, 0, 1)]
    before, across, after = bits(np.diff(rows, axis=0)).mean(axis=2)
    far = bits(rows[2] - sheet.left(sheet.levels(starts // 2))).mean(axis=1)
    breaks = (across > np.maximum(before, after) + 1.5) & (across > 0.8 * far) & (before * after > 0)
    return 1 if breaks.all() else -5
