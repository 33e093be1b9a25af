"""Names for the array types that signatures use, and how many rows of a long one to take at a time."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = np.ndarray[Any, Any]
Bools = NDArray[np.bool_]
Bytes = NDArray[np.uint8]
Floats = NDArray[np.float64]
Ints = NDArray[np.int64]

CHUNK = 2**14
"""So few that the intermediate arrays stay in the processor's cache."""


def nonzero_rows(column: NDArray[Any]) -> Iterator[Ints]:
    """`np.flatnonzero`, for a chunk of the column at a time. No part is empty."""
    for start in range(0, len(column), CHUNK):
        if len(rows := start + np.flatnonzero(column[start : start + CHUNK])):
            yield rows
