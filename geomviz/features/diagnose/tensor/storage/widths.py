"""Where the picture ends in each row and padding begins."""

from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from geomviz.core.arrays import Bools, Floats, Ints
from geomviz.features.diagnose.tensor.hints import Hints
from geomviz.features.diagnose.tensor.storage.strided import Levels, StridedView, bits, is_noise
from geomviz.geometry.layout import Layout

_COMMON_ASPECTS = np.array([4 / 3, 3 / 2, 16 / 9, 3 / 4, 2 / 3, 9 / 16])
_LETTERBOX_GREYS = (114, 127, 128)
_MAX_ALIGNMENT = 256
_NARROW = 48


def width_evidence(view: StridedView, layout: Layout, hints: Hints) -> Floats:
    """Points for each width from 1 to the layout's own, on top of the layout's `strip_evidence`."""
    seen = _column_evidence(view, layout)[: layout.shape.width]
    widths, height = np.arange(1, len(seen) + 1), layout.shape.height
    usual = _usual_sizes(widths, height) + _usual_padding(widths * layout.strides["w"], view.stride)
    strips = _strips(widths, height, hints.claim)
    return seen + usual + _expected_width(widths, height, hints) + strips - float(strips[-1])


def strip_evidence(layout: Layout, claim: Layout | None) -> float:
    return float(_strips(np.array([layout.shape.width]), layout.shape.height, claim)[0])


def _column_evidence(view: StridedView, layout: Layout) -> Floats:
    """What the columns say, for each width that the stride allows."""
    period = layout.strides["w"] // layout.itemsize
    widest = view.columns // period
    rows = view.spread(0, view.rows - 1)

    def pixels(levels: Levels) -> Levels:
        return levels[:, : widest * period].reshape(len(rows), -1, period)[..., : layout.shape.channels]

    levels, below = pixels(view.levels(rows)), pixels(view.levels(rows + 1))
    blank, noise = np.ptp(levels, axis=(0, 2)) == 0, is_noise(levels, below, (0, 2))
    steps = bits(np.diff(levels, axis=1, prepend=levels[:, :1])).mean(axis=(0, 2), dtype=np.float64)
    filler = _filler_points(pixels(view.values(rows))[0, -1, 0], levels[0, -1, 0])
    starts_padding = _as_padding(steps, blank, noise, filler)
    ends_in_noise = noise & (noise[: widest // 2 + 1].mean() < 0.2)  # Unless the picture itself is noisy.
    points: Floats = np.append(starts_padding[1:], 0) + _balance(levels[0, :, 0], blank) - 6 * ends_in_noise
    return points


def _seams(steps: Floats, blank: Bools) -> Floats:
    """About 1 where a column breaks with the one before, by the standard of the last few."""
    before = np.sort(sliding_window_view(np.pad(steps, (8, 0)), 8)[:-1], axis=1)
    jump = (steps - before[:, -2]) / (0.35 + (before[:, -2] - before[:, 2]) / 2)
    return np.where(blank & (steps > 0), 1, np.clip(jump - 0.4, 0, 1.3))


def _as_padding(steps: Floats, blank: Bools, noise: Bools, filler: float) -> Floats:
    """Points for each column and all after it being padding: blank, noise, or a few stale pixels."""
    remaining = np.arange(len(steps), 0, -1)

    def share(marked: Bools) -> Floats:
        return np.cumsum(marked[::-1])[::-1] / remaining

    seams, level = _seams(steps, blank), np.append(share(steps == 0)[1:], 1) == 1
    as_blank = np.where(level & blank, filler, -20)
    as_noise = 16 * (share(noise) - 1)
    # Stale pixels show only by their seam, which says little in a picture that has many, like a screenshot.
    other_seams = np.clip(np.count_nonzero(seams[8:] > 0.9) - 2, 0, 5)
    as_stale = -2 - 2 * other_seams - 20 * remaining / len(steps)
    as_stale -= 8 * (blank[-1] | noise[-1]) + 15 * (level & (remaining > 1))
    points: Floats = 7 * seams + np.max([as_blank, as_noise, as_stale], axis=0)
    return points


def _filler_points(value: NDArray[Any], level: int) -> float:
    """A blank end of a row is padding if it is zero, and more likely a letterbox if it is a pixel's grey."""
    filled = set(value.tobytes())
    if filled in ({0x00}, {0xFF}):
        return -2 if value else 0
    return -6 if (level in _LETTERBOX_GREYS if value.itemsize == 1 else len(filled) > 1) else -2


def _balance(levels: Levels, blank: Bools) -> Floats:
    """A blank band on the left is half of a letterbox, and has its twin at the picture's right edge."""
    left_band, band = int(np.argmin(blank)), _run_lengths(blank & (levels == levels[0]))
    twin = (left_band > 0) & (band > 0) & (np.abs(band - left_band) <= 1)
    return np.where(twin, 7 - 0.5 * (band < left_band), -4 * (left_band > 0) - blank)


def _run_lengths(marked: Bools) -> Ints:
    """How many marked places in a row end at each place."""
    places = np.arange(1, len(marked) + 1)
    return places - np.maximum.accumulate(np.where(marked, 0, places))


def _usual_sizes(widths: Ints, height: int) -> Floats:
    roundness = sum(widths % multiple == 0 for multiple in (2, 8, 32))
    points: Floats = 0.5 * roundness + 5.5 * (widths == height) + np.isin(widths, _COMMON_ASPECTS * height)
    return points


def _strips(widths: Ints, height: int, claim: Layout | None) -> Floats:
    """Long or very narrow pictures are rare, but not ruled out if one is declared."""
    octaves = np.abs(np.log2(widths / height))
    narrow = np.maximum(np.log2(_NARROW / widths), 0)
    points: Floats = -0.7 * octaves[-1] - 2.3 * np.maximum(octaves - 1.5, 0) - 5 * narrow
    return np.maximum(points, -6.5) if claim and claim.shape.height == height else points


def _expected_width(widths: Ints, height: int, hints: Hints) -> Floats:
    """The width that goes with this height, by the source's aspect, the model and the claimed shape."""
    points = np.zeros(len(widths))
    if hints.source_size:
        points += 1.5 * (np.abs(widths - height * hints.source_size[0] / hints.source_size[1]) < 1)
    if hints.expected and hints.expected.height == height:
        points += 4 * (widths == hints.expected.width)
    if hints.claim and height in (sides := list(hints.claim.shape[1:])):
        sides.remove(height)
        points += 7 * np.isin(widths, sides) + (widths == hints.claim.shape.width)
    return points


def _usual_padding(row_bytes: Ints, stride: int) -> Ints:
    """Most rows have no padding, and most that do are rounded up to a power of two or by under a pixel."""
    padding, alignment = stride - row_bytes, min(stride & -stride, _MAX_ALIGNMENT)
    cases = [padding == 0, padding < row_bytes[0], padding < alignment, padding <= row_bytes]
    return np.select(cases, [0, -2, -3, -5], -9)
