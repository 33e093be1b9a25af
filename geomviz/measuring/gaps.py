"""Two tensors, value by value. Gaps are in levels: what one step of an 8-bit pixel is worth."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

ROUNDING = 3.0
"""Libraries that share a filter differ by up to this, as they round in different places."""
FLOAT_ORDER = 0.002
"""The same float32 arithmetic in another order differs by less."""
CONSTANTS = 0.05
"""A mean or a deviation that is written to four decimals is off by less."""
COARSE_TYPES = {"float16": 0.3, "bfloat16": 2.0}
"""What rounding to each of these types can cost."""

_CHUNK = 2**17
_SAMPLES = 100_000


class Gap(NamedTuple):
    worst: float
    """Infinite where only one tensor has a number."""
    beyond: int
    """How many values differ by more than was allowed."""
    place: int
    """Of the worst, in the flat tensor."""


def same_shape(one: tuple[int, ...], other: tuple[int, ...]) -> bool:
    """Axes of length 1 do not count, and a flat buffer has any shape of its length."""
    if 1 in (len(one), len(other)):
        return bool(np.prod(one) == np.prod(other))
    return [n for n in one if n != 1] == [n for n in other if n != 1]


def gap(one: NDArray[Any], other: NDArray[Any], level: float, allowed: float) -> Gap:
    """Of two tensors with as many values, in the order in which they are stored."""
    one, other = one.ravel(), other.ravel()
    worst, beyond, index = 0.0, 0, 0
    for start in range(0, one.size, _CHUNK):
        a, b = one[start : start + _CHUNK], other[start : start + _CHUNK]
        gaps = _distances(a, b)
        if np.isnan(most := gaps.max()):
            gaps[np.isnan(gaps)] = np.inf
            gaps[(a == b) | (np.isnan(a) & np.isnan(b))] = 0
            most = gaps.max()
        if most > allowed * level:
            beyond += int(np.count_nonzero(gaps > allowed * level))
        if most > worst:
            worst, index = float(most), start + int(gaps.argmax())
    return Gap(worst / level, beyond, index)


def flat_gap(one: NDArray[Any], other: NDArray[Any], level: float) -> float:
    """For the tensors of a flat image, which every filter leaves as it is: what rounding cannot explain.

    That is the most by which any of the first tensor's common values is missed nearly everywhere.
    """
    places = np.random.default_rng(0).integers(0, one.size, _SAMPLES)
    wanted, got = one.ravel()[places], other.ravel()[places]
    values, counts = np.unique(wanted[np.isfinite(wanted)], return_counts=True)
    gaps = np.nan_to_num(_distances(wanted, got), nan=0)
    common = values[counts > _SAMPLES // 500]
    return max((float(np.quantile(gaps[wanted == value], 0.02)) for value in common), default=0.0) / level


def _distances(one: NDArray[Any], other: NDArray[Any]) -> NDArray[np.float32]:
    with np.errstate(invalid="ignore", over="ignore"):
        gaps: NDArray[np.float32] = np.subtract(one, other, dtype=np.float32)
    return np.abs(gaps, out=gaps)
