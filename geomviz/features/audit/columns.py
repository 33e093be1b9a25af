"""Work on columns with a row for each box, where numpy's own way would take eight bytes a row or more."""

from collections.abc import Iterable
from functools import partial

import numpy as np

from geomviz.core.arrays import Array, Bools, Floats, Ints, chunks, nonzero_rows
from geomviz.core.long_arrays import FloatRows, row_by_row


def rows_of(mask: Bools) -> Ints:
    """`np.flatnonzero`, in 32 bits."""
    found, end = np.empty(np.count_nonzero(mask), dtype=np.int32), 0
    for rows in nonzero_rows(mask):
        found[end : (end := end + len(rows))] = rows
    return found


def tally(indices: Array, total: int, where: Bools | None = None) -> Ints:
    """How often each index below `total` occurs."""
    counts = np.zeros(total, dtype=np.int64)
    for part in chunks(len(indices)):
        np.add.at(counts, indices[part] if where is None else indices[part][where[part]], 1)
    return counts


def at_ranks(values: Floats, among: Bools, ranks: Ints) -> list[int]:
    """The rows that a stable sort of the chosen values would put at these places. NaN comes last."""
    if not len(ranks):
        return []
    ranked = values[among]
    ranked.sort()
    wanted = ranked[ranks]
    ties_before = ranks - ranked.searchsorted(wanted)
    del ranked
    return [
        int(rows_of((np.isnan(values) if np.isnan(value) else values == value) & among)[ties])
        for value, ties in zip(wanted, ties_before, strict=True)
    ]


def patched(corners: FloatRows, changes: Iterable[tuple[Ints, Floats]]) -> FloatRows:
    """With other corners for some rows. Only those that differ are kept."""
    # Memory that is never written to is not taken. The first row of `others` stands for no change.
    places, others, end = np.zeros(len(corners), dtype=np.int32), np.zeros((len(corners) + 1, 4)), 1
    for rows, xyxy in changes:
        differing = np.flatnonzero(np.asfortranarray(xyxy != corners[rows]).any(axis=1))
        start, end = end, end + len(differing)
        places[rows[differing]], others[start:end] = np.arange(start, end), xyxy.take(differing, axis=0)
    return corners if end == 1 else row_by_row(partial(_patched, others), corners, places)


def _patched(others: Floats, corners: Floats, places: Ints) -> Floats:
    return np.where((places > 0).repeat(4).reshape(-1, 4), others.take(places, axis=0), corners)
