"""Names for the array types that signatures use, and how many rows of a long one to take at a time."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = np.ndarray[Any, Any]
Bools = NDArray[np.bool_]
Bytes = NDArray[np.uint8]
Floats = NDArray[np.float64]
Ints = NDArray[np.signedinteger[Any]]
"""Of 64 bits, but for indices with a row for each box of a file, which may have 32."""

CHUNK = 2**14
"""So few that the intermediate arrays stay in the processor's cache."""


def chunks(total: int, size: int | None = None) -> Iterator[slice]:
    step = size or CHUNK
    return (slice(start, start + step) for start in range(0, total, step))


def nonzero_rows(column: NDArray[Any]) -> Iterator[Ints]:
    """`np.flatnonzero`, for a chunk of the column at a time. No part is empty."""
    for part in chunks(len(column)):
        if len(rows := part.start + np.flatnonzero(column[part])):
            yield rows
