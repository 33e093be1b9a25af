"""Tables as CSV that a spreadsheet opens without running anything in it."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from geomviz.core.arrays import chunks
from geomviz.core.result import Columns

# Apostrophes already in front count too, so that taking one away always gives back the original.
_FORMULA = re.compile(r"'*(?:\s*[=+\-@]|[\t\r])")


def guarded(text: str) -> str:
    """Text that a spreadsheet would take for a formula, behind an apostrophe."""
    return f"'{text}" if _FORMULA.match(text) else text


def unguarded(cell: str) -> str:
    """The inverse of `guarded`."""
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def to_csv(columns: Columns) -> bytes:
    """UTF-8 with a header row. Numbers keep every digit; None and NaN are empty cells."""
    return b"".join(csv_parts(columns))


def csv_parts(columns: Columns) -> Iterator[bytes]:
    """The same, some rows at a time."""
    yield _encoded([map(guarded, columns)])
    for part in chunks(max(map(len, columns.values()), default=0)):
        yield _encoded(zip(*(_cells(column[part]) for column in columns.values()), strict=True))


def _encoded(rows: Iterable[Iterable[Any]]) -> bytes:
    csv.writer(text := io.StringIO()).writerows(rows)
    return text.getvalue().encode(errors="replace")


def _cells(column: Sequence[Any] | NDArray[Any]) -> list[Any]:
    values = column.tolist() if isinstance(column, np.ndarray) else column
    return [guarded(v) if isinstance(v, str) else v if v == v else None for v in values]
