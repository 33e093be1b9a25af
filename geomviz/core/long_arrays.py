"""Columns of millions of rows, which as arrays of floats would outweigh the text that they were read from.

Code that may meet one takes a part at a time, as in `column[part]`. That works on an array too.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

import numpy as np

from geomviz.core import decimals
from geomviz.core.arrays import CHUNK, Array, Bools, Floats, Ints, chunks


class LongArray:
    """Rows of floats that are unpacked, or worked out, each time that they are asked for."""

    def __init__(self, total: int, fetch: Callable[[slice | Ints], Floats]) -> None:
        """`fetch` is given a slice with a start and a stop, or places from 0."""
        self._total, self._fetch = total, fetch

    def __len__(self) -> int:
        return self._total

    def __getitem__(self, rows: slice | Ints | Bools) -> Floats:
        """A new array."""
        wanted = range(self._total)[rows] if isinstance(rows, slice) else _places(rows, self._total)
        if len(wanted) <= CHUNK:
            return self._fetched(wanted)
        found = np.empty((len(wanted), *self._fetched(wanted[:0]).shape[1:]))
        for part in chunks(len(wanted)):
            found[part] = self._fetched(wanted[part])
        return found

    def _fetched(self, rows: range | Ints) -> Floats:
        if isinstance(rows, range) and rows.step == 1:
            return self._fetch(slice(rows.start, rows.start + len(rows)))
        return self._fetch(np.asarray(rows, dtype=np.int64))


FloatRows = Floats | LongArray


def _places(given: Ints | Bools, total: int) -> Ints:
    rows: Array = np.asarray(given)
    if rows.dtype == np.bool_:
        if len(rows) != total:
            raise IndexError(f"a mask of {len(rows)} for {total} rows")
        return np.flatnonzero(rows)
    if len(rows) and not -total <= rows.min() <= rows.max() < total:
        raise IndexError(f"a place is outside {total} rows")
    return rows % total if rows.min(initial=0) < 0 else rows


def in_parts(column: FloatRows) -> Iterator[Floats]:
    return map(column.__getitem__, chunks(len(column)))


def whole(column: FloatRows) -> Floats:
    return column[:] if isinstance(column, LongArray) else column


def packed(numbers: Floats) -> LongArray:
    """In a quarter or a half of the memory, if they were written with few digits."""
    return LongArray(len(numbers), partial(_unpacked, decimals.packed(numbers)))


def _unpacked(held: decimals.Packed, rows: slice | Ints) -> Floats:
    return decimals.unpacked(held[rows])


def stacked(parts: Sequence[FloatRows]) -> FloatRows:
    """One after another. If any is long, none is copied."""
    if not any(isinstance(part, LongArray) for part in parts):
        return np.concatenate([whole(part) for part in parts])
    starts = np.cumsum([0, *map(len, parts)])
    return LongArray(int(starts[-1]), partial(_from_parts, tuple(parts), starts))


def _from_parts(parts: Sequence[FloatRows], starts: Ints, rows: slice | Ints) -> Floats:
    if isinstance(rows, slice):
        first, past = np.searchsorted(starts, [rows.start + 1, rows.stop])
        spans = zip(parts[first - 1 : past], starts[first - 1 :].tolist(), strict=False)
        found = [part[max(rows.start - start, 0) : rows.stop - start] for part, start in spans]
        return np.concatenate(found or [parts[0][:0]])
    order = np.argsort(rows, kind="stable")
    ranked, some = rows[order], np.empty((len(rows), *parts[0][:0].shape[1:]))
    cuts = np.searchsorted(ranked, starts)
    for part in np.flatnonzero(np.diff(cuts)).tolist():
        own = slice(cuts[part], cuts[part + 1])
        some[order[own]] = parts[part][ranked[own] - starts[part]]
    return some


class Packer:
    """Collects rows, and packs them a chunk at a time."""

    def __init__(self, width: int) -> None:
        self._packed: list[FloatRows] = []
        self._waiting, self._total = [np.empty((0, width))], 0

    def extend(self, rows: Floats) -> None:
        self._waiting.append(rows)
        self._total += len(rows)
        if self._total >= CHUNK:
            self._packed.append(packed(np.concatenate(self._waiting)))
            self._waiting, self._total = [rows[:0].copy()], 0

    def rows(self) -> FloatRows:
        """An array, if they are less than a chunk."""
        return stacked([*self._packed, np.concatenate(self._waiting)])


def row_by_row(make: Callable[..., Floats], *columns: Array | LongArray) -> FloatRows:
    """`make(*columns)`, which must treat each row by itself. If any column is long, so is the result."""
    made = LongArray(len(columns[0]), partial(_made, make, columns))
    return made if any(isinstance(column, LongArray) for column in columns) else made[:]


def _made(make: Callable[..., Floats], columns: Sequence[Array | LongArray], rows: slice | Ints) -> Floats:
    return make(*(column[rows] for column in columns))


def taken(column: FloatRows, rows: slice | Ints | Bools) -> FloatRows:
    """`column[rows]`. Many rows of a long column stay long."""
    if not isinstance(column, LongArray):
        return column[rows]
    total = len(column)
    places = np.arange(*rows.indices(total)) if isinstance(rows, slice) else _places(rows, total)
    if len(places) <= CHUNK:
        return column[places]
    return LongArray(len(places), partial(_at, column, places.astype(np.int32)))


def _at(column: LongArray, places: Ints, rows: slice | Ints) -> Floats:
    return column[places[rows]]


def blank(total: int) -> Floats:
    """A column of NaN, which takes no memory and cannot be written to."""
    return np.broadcast_to(np.nan, total)


def is_blank(column: Floats) -> bool:
    """Whether it was made by `blank`."""
    return not column.flags.writeable and column.strides == (0,) and bool(np.isnan(column[:1]).all())
