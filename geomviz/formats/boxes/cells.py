"""A column of a file's numbers, held in a few bytes each while the rest of the file is read."""

import marshal
import zlib
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np

from geomviz.core.arrays import Bools, Floats, chunks
from geomviz.core.long_arrays import FloatRows, Packer, blank, whole
from geomviz.formats.boxes.numerals import Numerals, are_valid, parse_numbers, plain_numbers

Place = Callable[[int], tuple[str, str]]
"""Gives a cell's line or item, and its field."""
_Written = list[Any] | bytes | str | type | None
"""Cells as given, packed or joined; the type that their values had; or None if they have no values."""


class Cells:
    """What the values do not tell of the cells is kept: a later 1,5 changes what an earlier 1.234 means."""

    def __init__(self, width: int = 1) -> None:
        self._width, self._values = width, Packer(width)
        self._blocks: list[tuple[int, _Written]] = []
        """Each with its number of rows."""
        self._missing = 0
        """The last rows that have no values are only counted."""
        self.is_blank = self._is_valid = True
        self.is_plain = True
        """Whether each cell means the same whatever the others are."""

    def extend(self, cells: list[Any]) -> None:
        self._add_missing()
        values = plain_numbers(cells)
        is_valid = values is not None and are_valid(values)
        self.is_blank = False
        self.is_plain &= values is not None
        self._is_valid &= is_valid
        self._values.extend(
            rows := (np.zeros(len(cells)) if values is None else values).reshape(-1, self._width)
        )
        self._blocks.append((len(rows), _written(cells, is_valid)))

    def extend_runs(self, runs: Sequence[Sequence[Any] | None], totals: Sequence[int]) -> None:
        """For a width of 1. A run that is empty stands for its total of cells without a value."""
        if any(runs):
            self.extend([cell for run, n in zip(runs, totals, strict=True) for cell in run or [None] * n])
        else:
            self._missing += sum(totals)

    def _add_missing(self) -> None:
        for part in chunks(self._missing):
            self._values.extend(rows := blank(self._missing)[part, None])
            self._blocks.append((len(rows), None))
            self._is_valid = False
        self._missing = 0

    def numbers(self, name: str, place: Place, optional: bool | Bools = False) -> FloatRows:
        """As `parse_numbers` gives them, in rows."""
        self._add_missing()
        values, parsed = self._values.rows(), Packer(self._width)
        if self._is_valid:
            return values
        numerals = None if self.is_plain else Numerals.among(cells for _, cells in self._unpacked(values))
        for first, cells in self._unpacked(values):
            may_lack = np.broadcast_to(optional, len(values) * self._width)[first : first + len(cells)]
            own = parse_numbers(name, cells, partial(_counted_from, first, place), may_lack, numerals)
            parsed.extend(own.reshape(-1, self._width))
        return parsed.rows()

    def column(self, name: str, place: Place) -> Floats:
        """For a width of 1; NaN where a cell has no value."""
        return blank(self._missing) if self.is_blank else whole(self.numbers(name, place, True))[:, 0]

    def _unpacked(self, values: FloatRows) -> Iterator[tuple[int, Sequence[Any]]]:
        """The place of each block's first cell, and its cells."""
        row = 0
        for total, written in self._blocks:
            if isinstance(written, type):
                cells: list[Any] = list(map(written, values[row : row + total].ravel().tolist()))
            elif isinstance(written, bytes):
                cells = marshal.loads(zlib.decompress(written))
            else:
                cells = written.split("\0") if isinstance(written, str) else written or [None] * total
            yield row * self._width, cells
            row += total


def _written(cells: list[Any], is_valid: bool) -> _Written:
    kinds = set(map(type, cells))
    if is_valid and kinds <= {int, float}:
        return float if float in kinds else int
    if is_valid and kinds == {str}:
        text = "\0".join(cells)
        return text if any(mark in text for mark in ".eE") else int
    return zlib.compress(marshal.dumps(cells, 2), 1) if kinds <= {int, float, str, type(None)} else cells


def _counted_from(first: int, place: Place, at: int) -> tuple[str, str]:
    return place(first + at)
