"""The ways upstream turns a length into whole pixels."""

from collections.abc import Callable, Mapping
from typing import Literal

import numpy as np

from geomviz.core.arrays import Floats, Ints

Rounding = Literal["down", "up", "half to even", "half up"]

ROUND: Mapping[Rounding, Callable[[Floats], Floats]] = {
    "down": np.floor,
    "up": np.ceil,
    "half to even": np.rint,
    "half up": lambda value: np.floor(value + 0.5),
}


def to_multiple(value: Floats | Ints, multiple: float, rounding: Rounding) -> Floats:
    return ROUND[rounding](value / multiple) * multiple


def ceil_divide(value: Ints, divisor: Ints | int) -> Ints:
    return -(-value // divisor)
