"""Where the candidate has the reference's picture, block by block: in place, moved, rescaled or nowhere."""

from collections.abc import Callable
from itertools import product

import numpy as np

from geomviz.core.arrays import Floats
from geomviz.core.words import number, percent
from geomviz.differences.symptoms.pictures import Levels, Pictures, Symptom, Weight
from geomviz.measuring.gaps import ROUNDING

_LEAST, _MOST = 16, 128
"""The side of a block."""
_FOUND = 0.3
"""The least correlation of two blocks that show the same detail."""


def displaced(view: Pictures, flat: Callable[[], Pictures | None]) -> Symptom | None:
    """`flat` gives the same view of an image of one colour."""
    wanted, got = view.wanted[view.inside], view.got[view.inside]
    if not (blocks := blocks_of(wanted)):
        return None
    shifts = np.array([shift for block in blocks if (shift := shift_of(wanted[block], got[block]))])
    if len(shifts) < len(blocks) * 2 // 3:
        return None
    x, y = np.median(shifts, axis=0).astype(int).tolist()
    is_rigid, most = not np.ptp(shifts, axis=0).any(), float(np.abs(shifts).max())
    if (x or y) and is_rigid and _is_copy(wanted, got, x, y):
        return Symptom("placement", f"The picture is the same, and lies {way_text(x, y)}.")
    if most <= np.ceil(view.scale):
        return _in_place(view, flat())
    if np.ptp(shifts, axis=0).max() <= 1:
        return Symptom("placement", f"The picture lies about {way_text(x, y)}.", Weight.HINT)
    text = f"Parts of the picture lie up to {most:.0f} px from their place, some further than others."
    return Symptom("resize", text, Weight.HINT)


def blocks_of(picture: Levels) -> list[tuple[slice, slice]]:
    """Three rows of three, from corner to corner. None of a picture that is too small."""
    height, width = (min(side // 2, _MOST) for side in picture.shape[:2])
    if min(height, width) < _LEAST:
        return []
    tops, lefts = (
        np.linspace(0, room, 3).astype(int) for room in np.subtract(picture.shape[:2], (height, width))
    )
    return [np.s_[y : y + height, x : x + width] for y, x in product(tops, lefts)]


def shift_of(wanted: Levels, got: Levels) -> tuple[int, int] | None:
    """Of the grain alone: a difference along both axes takes out all stripes."""
    one, other = (np.diff(np.diff(levels.sum(axis=2), axis=0), axis=1) for levels in (wanted, got))
    scores = np.fft.irfft2(np.fft.rfft2(other) * np.fft.rfft2(one).conj(), one.shape)
    if not scores.max() > _FOUND * np.linalg.norm(one) * np.linalg.norm(other):
        return None
    shape = np.array(one.shape)
    y, x = ((np.unravel_index(scores.argmax(), one.shape) + shape // 2) % shape - shape // 2).tolist()
    return x, y


def _is_copy(wanted: Levels, got: Levels, x: int, y: int) -> bool:
    edge = max(abs(x), abs(y))
    gaps = np.abs(np.roll(wanted, (y, x), (0, 1)) - got)[edge:-edge, edge:-edge]
    return bool((gaps <= ROUNDING).all())


def way_text(x: float, y: float) -> str:
    ways = ((x, "left", "right"), (y, "up", "down"))
    return " and ".join(f"{abs(n):g} px further {more if n > 0 else less}" for n, less, more in ways if n)


def _in_place(view: Pictures, flat: Pictures | None) -> Symptom:
    """Every filter leaves a flat image as it is."""
    worst = number(float(np.abs(view.wanted - view.got)[view.inside].max()), 0)
    differ = (
        f"{percent(float(view.bad[view.inside].mean()))} of its pixels differ, by up to {worst} levels of 255"
    )
    if flat:
        middle = tuple(slice((3 * p.start + p.stop) // 4, (p.start + 3 * p.stop) // 4) for p in flat.inside)
        gaps = (flat.got - flat.wanted)[middle]
        if not np.abs(gaps).max() <= 1.5:
            if (
                1 < max(len(np.unique(gaps[..., n])) for n in range(3)) <= 3
                and np.ptp(gaps[..., 0]) > ROUNDING
            ):
                text = "The picture is in place, but one colour gives several values within a channel."
                return Symptom("normalisation", f"{text} Look at how the mean and the deviation are indexed.")
            text = f"The picture is in place, and {differ}. So does one colour, which no filter changes."
            return Symptom("values", text, Weight.HINT)
    text = (
        f"The picture is in place to a pixel, and its detail differs: {differ}. Look for another filter, "
        "a second resize, a cut before the resize, or samples that are off by part of a pixel."
    )
    return Symptom("resampler", text, Weight.LIKELY if flat and not flat.bad.any() else Weight.HINT)


def lost(view: Pictures) -> Symptom | None:
    """The reference's detail is nowhere near its place. Stripes that are still upright tell why."""
    wanted, got = view.wanted[view.inside], view.got[view.inside]
    if min(wanted.shape[:2]) < 2 * _LEAST:
        return None
    ratios = _stripes(got) / _stripes(wanted)
    is_rough = _roughness(got) > 1.5 * _roughness(wanted)
    if ((ratios > 0.5) & (ratios < 2)).all() and not is_rough:
        text = "The view shows another part of the picture, or shows it at another scale."
        return Symptom("resize", text, Weight.HINT)
    text = (
        "The picture is scrambled: its rows and columns do not line up. "
        "Look at the row stride, the bytes to a pixel and the order of the axes."
    )
    return Symptom("layout", text, Weight.HINT)


def _roughness(levels: Levels) -> float:
    """The change from pixel to pixel, as a share of the picture's spread."""
    return float(np.diff(levels, axis=1).std() / levels.std())


def _stripes(levels: Levels) -> Floats:
    """For columns and for rows: how much of the change over a few pixels runs the whole way across."""
    grey = levels.sum(axis=2, dtype=np.float64)
    steps = (one[:, 5:] - one[:, :-5] for one in (grey, grey.T))
    return np.array([step.mean(axis=0).std() / step.std() for step in steps])
