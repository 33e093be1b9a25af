"""A column of a file's numbers, held in a few bytes each while the rest of the file is read."""

import marshal
from collections.abc import Callable, Sequence
from itertools import chain
from typing import Any

import numpy as np

from geomviz.core.arrays import Bools, Floats
from geomviz.formats.boxes.numerals import are_valid, parse_numbers, plain_numbers


class Cells:
    """The cells are kept too, packed: a later one such as 1,5 changes what an earlier 1.234 means."""

    def __init__(self) -> None:
        self._values: list[Floats | None] = []
        self._cells: list[Sequence[Any] | bytes | int] = []
        """As given; or packed; or, if all are None, their number."""

    def extend(self, cells: Sequence[Any]) -> None:
        self._values.append(values := plain_numbers(cells))
        self._cells.append(cells if values is None else marshal.dumps(cells, 2))

    def extend_runs(self, runs: Sequence[Sequence[Any] | None], totals: Sequence[int]) -> None:
        """A run that is empty stands for its total of cells without a value."""
        if any(runs):
            self.extend([cell for run, n in zip(runs, totals, strict=True) for cell in run or [None] * n])
        else:
            self._values.append(np.broadcast_to(np.nan, total := sum(totals)))
            self._cells.append(total)

    @property
    def is_plain(self) -> bool:
        """Whether each cell means the same whatever the others are."""
        return all(values is not None for values in self._values)

    def numbers(
        self, name: str, place: Callable[[int], tuple[str, str]], optional: bool | Bools = False
    ) -> Floats:
        """As `parse_numbers` gives them."""
        if self.is_plain:
            values = np.concatenate([np.zeros(0), *(part for part in self._values if part is not None)])
            if are_valid(values, optional):
                return values
        return parse_numbers(name, list(chain.from_iterable(map(_unpacked, self._cells))), place, optional)


def _unpacked(cells: Sequence[Any] | bytes | int) -> Sequence[Any]:
    if isinstance(cells, int):
        return [None] * cells
    return marshal.loads(cells) if isinstance(cells, bytes) else cells
