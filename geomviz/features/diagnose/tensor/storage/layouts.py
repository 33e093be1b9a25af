"""Evidence, in points, for a layout: its pixels, planes and images, and where padding begins in its rows."""

import math
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from geomviz.core.arrays import Bools, Floats, Ints
from geomviz.features.diagnose.tensor.hints import Hints
from geomviz.features.diagnose.tensor.storage.strided import Levels, StridedView, bits, is_noise
from geomviz.geometry.layout import PACKED_YUV, Y_PLANE, Layout

_PERIODS = (1, 2, 3, 4, 6, 8, 16, 32)
"""Elements to a pixel. No layout has 6: it is the rival that the bytes of 16-bit colours give."""
_COMMON_ASPECTS = np.array([4 / 3, 3 / 2, 16 / 9, 3 / 4, 2 / 3, 9 / 16])
_LETTERBOX_GREYS = (114, 127, 128)
_MAX_ALIGNMENT = 256
_NARROW = 48


def structure_evidence(view: StridedView, layout: Layout) -> float:
    """For everything about the layout except its width."""
    period = layout.strides["w"] // layout.itemsize
    pixels = (
        max(_pixels(view, period), _pixels(view, 4)) if layout.order in PACKED_YUV else _pixels(view, period)
    )
    points = pixels + _lanes(view, layout, period)
    return (
        points
        + _planes(view, layout)
        + _chroma(view, layout)
        + _packed_chroma(view, layout)
        + _batch(view, layout)
    )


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
    return max(float(np.clip(50 * (share - 0.08), -5, 12)), 7 if _breaks(view, starts, height).all() else -5)


def _likeness(edges: Levels, others: Levels) -> Floats:
    """How well two sets of steps agree, up to 1: in their directions, and in their sizes."""
    directions = (np.sign(edges) * np.sign(others)).sum() / (np.count_nonzero(edges) + 50)
    a, b = (np.abs(steps) - np.abs(steps).mean() for steps in (edges, others))
    sizes = (a * b).sum() / (np.sqrt(np.square(a).sum() * np.square(b).sum()) + a.size)
    return np.array([directions, sizes / 2])


def _chroma(view: StridedView, layout: Layout) -> float:
    """U and V stay near 128. In pairs, each is more like itself than like the other. Planes are half rows."""
    if layout.order not in Y_PLANE:
        return 0
    rows = view.spread(layout.shape.height, layout.sizes["h"], 48)
    whole, half = view.levels(rows), view.columns // 2
    levels = view.left(whole)
    if levels.shape[1] < 3:
        return 0
    alternating = bits(levels[:, 2:] - levels[:, :-2]).mean() < 0.95 * bits(np.diff(levels)).mean()
    colour = np.abs(levels - 128).mean()
    if layout.order == "NV12":
        return 9 if colour < 6 or (alternating and colour < 70) else -9
    left, right = whole[:, : half // 2 + 1], whole[:, half : half + half // 2 + 1]
    halved = bits(right - left).mean() < 0.95 * bits(view.levels(rows + 1)[:, : half // 2 + 1] - left).mean()
    # Where the Y plane ends is what tells 4:2:0 from 4:2:2.
    around = view.left(view.levels((layout.shape.height + np.arange(-2, 2)).clip(0)))
    before, across, after = bits(np.diff(around, axis=0)).mean(axis=1)
    seam = 0 if across > max(before, after) + 0.5 else -8
    return 10 + seam if halved and not alternating and colour < 70 else 8 + seam if colour < 6 else -9


def _packed_chroma(view: StridedView, layout: Layout) -> float:
    """Of four bytes, the two Ys are neighbours. U and V stay near 128, and change less than Y does."""
    if layout.order not in PACKED_YUV:
        return 0
    fours, first = view.top[:, : view.top.shape[1] // 4 * 4], int(layout.order == "UYVY")
    if not fours.shape[1] > 4:
        return -9
    luma, chroma = fours[:, first::2], fours[:, 1 - first :: 2]
    next_to, next_but_one = bits(np.diff(luma)).mean(), bits(luma[:, 2:] - luma[:, :-2]).mean()
    is_calm = bits(chroma[:, 2:] - chroma[:, :-2]).mean() < 0.85 * next_but_one
    is_centred = np.abs(chroma.mean() - 128) < 24 and np.ptp(chroma) < 230
    return 12 if next_to < next_but_one and is_calm and is_centred else -12


def _batch(view: StridedView, layout: Layout) -> float:
    """One image ends where the next begins, and nowhere between. Letterboxes meet in blank rows."""
    batch, rows = layout.shape.batch, layout.strides["n"] // layout.row_stride
    if batch == 1:
        return 0
    starts = np.arange(1, min(batch, 9)) * rows
    strictness = 1 if batch < 6 else 0.4  # many faint breaks in step are no chance
    if _breaks(view, starts, rows, strictness).mean() > 0.7:
        is_one_plane = layout.order == "NHWC" or layout.shape.channels == 1
        within = (np.r_[0, starts[:4]] + rows // n for n in (2, 3, 5, 7) if is_one_plane and rows % n == 0)
        return (
            -8
            if any(_breaks(view, some, rows, 0.5).mean() > 0.7 for some in within)
            else 1
            if batch < 6
            else 4
        )
    period = layout.strides["w"] // layout.itemsize
    ends, middles = (
        (levels[:, period:] == levels[:, :-period]).all(axis=1)
        for some in (np.r_[starts - 1, starts], np.r_[0, starts] + layout.shape.height // 2)
        for levels in [view.left(view.levels(some))]
    )
    return -2 if ends.all() and not middles.any() else -8


def _breaks(view: StridedView, starts: Ints, height: int, strictness: float = 1) -> Bools:
    """Which of these rows, unlike its neighbours, is about as unlike the row above as a far one."""
    places = np.r_[np.add.outer([-2, -1, 0, 1], starts).ravel(), np.abs(starts - height // 2)].clip(0)
    *rows, distant = view.as_levels(np.ascontiguousarray(view.left(view.values(places)))).reshape(
        5, len(starts), -1
    )
    before, across, after = bits(np.diff(rows, axis=0)).mean(axis=2)
    far = bits(rows[2] - distant).mean(axis=1)
    return np.asarray(
        (across > np.maximum(before, after) + 1.5 * strictness)
        & (across > 0.8 * strictness * far)
        & (before * after > 0)
    )


def width_evidence(view: StridedView, layout: Layout, hints: Hints) -> Floats:
    """Points for each width from 1 to the layout's own, on top of the layout's `strip_evidence`."""
    seen = _column_evidence(view, layout)[: layout.shape.width]
    widths, height = np.arange(1, len(seen) + 1), layout.shape.height
    usual = _usual_sizes(widths, height) + _usual_padding(widths * layout.strides["w"], view.stride)
    usual -= 6 * (widths % 2) * layout.is_yuv
    strips = _strips(widths, height, hints.claim)
    return seen + usual + _expected_width(widths, height, hints) + strips - float(strips[-1])


def strip_evidence(layout: Layout, claim: Layout | None) -> float:
    return float(_strips(np.array([layout.shape.width]), layout.shape.height, claim)[0])


def _column_evidence(view: StridedView, layout: Layout) -> Floats:
    """What the columns say, for each width that the stride allows."""
    period = layout.strides["w"] // layout.itemsize
    widest = view.columns // period
    rows = view.spread(0, layout.shape.height - 1 if layout.order in Y_PLANE else view.rows - 1)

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
    places, like_first = np.arange(1, len(blank) + 1), blank & (levels == levels[0])
    band = places - np.maximum.accumulate(np.where(like_first, 0, places))  # the run that ends at each place
    left_band = int(np.argmin(blank))
    twin = (left_band > 0) & (band > 0) & (np.abs(band - left_band) <= 1)
    return np.where(twin, 7 - 0.5 * (band < left_band), -4 * (left_band > 0) - blank)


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
    if (
        hints.expected
        and hints.expected.height == height
        and not (hints.claim and height in hints.claim.shape[2:])
    ):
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
