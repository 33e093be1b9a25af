"""A column of a file's numbers, held in a few bytes each while the rest of the file is read."""

import marshal
import zlib
from array import array
from collections.abc import Callable, Sequence
from itertools import chain
from typing import Any

import numpy as np

from geomviz.core.arrays import Bools, Floats
from geomviz.formats.boxes.numerals import are_valid, parse_numbers, plain_numbers

_Block = list[Any] | bytes | str | int | tuple[type, int, int]
"""Cells as given, packed or joined; the number of Nones; or the cells' one type and their values' span."""


class Cells:
    """The cells are kept too, packed: a later one such as 1,5 changes what an earlier 1.234 means."""

    def __init__(self, compressed: bool = False) -> None:
        """`compressed` is for a column that is long for the size of its file. It is slower."""
        self._level = int(compressed)
        self._values, self._missing = array("d"), 0
        """The last cells that have no value are only counted."""
        self._cells: list[_Block] = []
        self.is_plain = True
        """Whether each cell means the same whatever the others are."""

    @property
    def is_blank(self) -> bool:
        return self.is_plain and not self._values

    def extend(self, cells: list[Any]) -> None:
        if (values := plain_numbers(cells)) is None:
            self.is_plain = False
            self._cells.append(cells)
            return
        self._values.frombytes(np.full(self._missing, np.nan).tobytes() + values.tobytes())
        self._missing = 0
        kinds = set(map(type, cells))
        if kinds in ({int}, {float}) and are_valid(values):
            self._cells.append((kinds.pop(), len(self._values) - len(cells), len(self._values)))
        elif kinds == {str} and not self._level:
            self._cells.append("\0".join(cells))
        else:
            self._cells.append(zlib.compress(marshal.dumps(cells, 2), self._level))

    def extend_runs(self, runs: Sequence[Sequence[Any] | None], totals: Sequence[int]) -> None:
        """A run that is empty stands for its total of cells without a value."""
        if any(runs):
            self.extend([cell for run, n in zip(runs, totals, strict=True) for cell in run or [None] * n])
        else:
            self._missing += sum(totals)
            self._cells.append(sum(totals))

    def numbers(
        self, name: str, place: Callable[[int], tuple[str, str]], optional: bool | Bools = False
    ) -> Floats:
        """As `parse_numbers` gives them. It takes no more cells afterwards."""
        values = np.frombuffer(self._values)
        values = np.pad(values, (0, self._missing), constant_values=np.nan) if self._missing else values
        if not (self.is_plain and are_valid(values, optional)):
            values = parse_numbers(
                name, list(chain.from_iterable(map(self._unpacked, self._cells))), place, optional
            )
        self._cells.clear()
        return values

    def _unpacked(self, cells: _Block) -> Sequence[Any]:
        if isinstance(cells, int):
            return [None] * cells
        if isinstance(cells, str):
            return cells.split("\0")
        if isinstance(cells, tuple):
            kind, start, end = cells
            return list(map(kind, self._values[start:end]))
        return marshal.loads(zlib.decompress(cells)) if isinstance(cells, bytes) else cells
