"""Numbers of up to eight digits, held in two or four bytes each, and given back bit for bit."""

import numpy as np
from numpy.typing import NDArray

from geomviz.core.arrays import Floats

Packed = NDArray[np.int16] | NDArray[np.int32] | Floats
"""Whole numbers; or digits, then four bits for how many follow the point; or the numbers themselves."""

_POWERS = np.array([float(10**places) for places in range(16)])
_MOST_DIGITS = 1.3e8
"""A little under 2 ** 27."""


def packed(numbers: Floats) -> Packed:
    """As they are, unless every one comes back the same."""
    sizes = np.clip(np.abs(numbers), _MOST_DIGITS / _POWERS[-1] / 2, None)
    if not (largest := sizes.max(initial=0)) <= _MOST_DIGITS:
        return numbers
    if largest < 2**15 and unpacked(whole := numbers.astype(np.int16)).tobytes() == numbers.tobytes():
        return whole
    places = np.log10(_MOST_DIGITS / sizes.astype(np.float32)).astype(np.int32)
    short: NDArray[np.int32] = np.rint(numbers * _POWERS.take(places)).astype(np.int32) << 4 | places
    return short if unpacked(short).tobytes() == numbers.tobytes() else numbers


def unpacked(held: Packed) -> Floats:
    """A new array. The quotient of two whole floats is rounded once, as the number was when it was parsed."""
    if held.dtype != np.int32:
        return held.astype(np.float64)
    short = np.asarray(held, dtype=np.int32)
    numbers: Floats = (short >> 4) / _POWERS.take(short & 15)
    return numbers
