"""The number parser of every reader. It knows decimal commas and thousands separators."""

import math
import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import msgspec
import numpy as np

from geomviz.core.arrays import Bools, Floats
from geomviz.core.errors import InputError, quoted, spelt
from geomviz.core.limits import MAX_COORDINATE

NUMBER = re.compile(r"[-+]?(\d+([.,]\d+)*[.,]?|\.\d+)(e[-+]?\d+)?|[-+]?(nan|inf)", re.IGNORECASE)
_PACKED = np.dtype("u1,>f8")
_NO_VALUE = ("", "na", "n/a", "#n/a", "nan", "none", "null", "-")
_TWO_MEANINGS = re.compile(r"[-+]?[1-9]\d{0,2}([.,])\d{3}")
_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}([.,'’ ])\d{3}(?:\1\d{3})*(?:(?!\1)[.,]\d*)?")


@dataclass(frozen=True)
class Numerals:
    """What a point and a comma mean in one file, where a cell such as 1,234 leaves it open."""

    decimal: str
    thousands: str

    @classmethod
    def of(cls, passages: Iterable[str], delimiter: str) -> "Numerals":
        """The decimal mark is the only one that some cell of these whole lines cannot mean in another way."""
        proved: list[str] = []
        for text in passages:
            proved += [
                mark for mark in ".," if mark not in proved and _is_proved(mark, f"\n{text}", delimiter)
            ]
        if len(proved) == 1:
            return cls(proved[0], "," if proved == ["."] else ".")
        # Countries that write decimal commas separate cells by semicolons or tabs, and thousands by points.
        return cls("" if proved or delimiter in ";\t" else ".", "")

    @classmethod
    def among(cls, blocks: Iterable[Sequence[Any]]) -> "Numerals":
        """As cells show that are in no table."""
        texts = ("\n".join(str(cell) for cell in cells if type(cell) in (str, float)) for cells in blocks)
        return cls.of(texts, "\n")

    def plain(self, cell: str) -> str | None:
        """The cell as `float` reads it, or None if it has two meanings."""
        cell = unicodedata.normalize("NFKC", cell).replace("−", "-")
        doubt = _TWO_MEANINGS.fullmatch(cell)
        if doubt and doubt[1] not in (self.decimal, self.thousands):
            return None
        if (grouped := _GROUPED.fullmatch(cell)) and not (doubt and doubt[1] == self.decimal):
            cell = cell.replace(grouped[1], "")
        return cell.replace(",", ".")


def _is_proved(mark: str, text: str, delimiter: str) -> bool:
    if (mark == delimiter and '"' not in text) or not re.search(rf"[{mark}]\d", text):
        return False
    edge = '"' if mark == delimiter else rf'"\r\n{re.escape(delimiter)}'
    # No coordinate is in the hundreds of thousands, so 172.125 is a decimal, while 1.172 may not be.
    not_thousands = rf"(?![1-9]\d?[{mark}]\d{{3}}(?!\d))"
    whole_part = rf"(?:\d{{1,3}}[^\w{edge}{mark}])?\d{{1,12}}"
    return bool(re.search(rf"[{edge}] ?-?{not_thousands}{whole_part}[{mark}]\d+ ?(?![^{edge}])", text))


def refusal(name: str, where: str, problem: str) -> InputError:
    """For a fault in a file whose format is known, or that is valid and only resembles that format."""
    return InputError(
        f"{name}, {where}: {problem}. Mend it if it is a mistake; if not, say what the file's columns or "
        f"keys are with {spelt('read', key='columns')}."
    )


def floats(cells: Sequence[str]) -> list[float]:
    """Enough to tell a format by; empty unless all are numbers."""
    try:
        return [float(cell.replace(",", ".")) for cell in cells]
    except ValueError:
        return []


def plain_numbers(cells: Sequence[Any]) -> Floats | None:
    """With NaN for None; or None, unless `float` reads every other cell."""
    with suppress(msgspec.ValidationError, UnicodeError):  # four times as quick, for numbers as JSON has them
        return as_array(msgspec.convert(cells, list[float], strict=False))
    with suppress(ValueError, OverflowError):
        if set(map(type, cells)) <= {int, float, str, type(None)}:
            return np.fromiter(cells, np.float64, len(cells))
    return None


def as_array(values: list[float]) -> Floats:
    """Of floats only. MessagePack, with a byte before each, is several times as quick as numpy."""
    packed = msgspec.msgpack.encode(values)
    return np.frombuffer(packed, _PACKED, offset=len(packed) - 9 * len(values))["f1"].astype(np.float64)


def are_valid(values: Floats, optional: bool | Bools = False) -> bool:
    if values.min(initial=0) >= -MAX_COORDINATE and values.max(initial=0) <= MAX_COORDINATE:
        return True
    within = (values >= -MAX_COORDINATE) & (values <= MAX_COORDINATE)
    return bool((within | (np.isnan(values) & optional)).all())


def parse_numbers(
    name: str,
    cells: Sequence[Any],
    place: Callable[[int], tuple[str, str]],
    optional: bool | Bools = False,
    numerals: Numerals | None = None,
) -> Floats:
    """Numbers or text as numbers; NaN for an `optional` cell that has no value.

    `place` gives a cell's line or item, and its field, for a refusal. `numerals` is for a table's
    cells, which are all text; without it, the cells themselves show what their marks mean.
    """
    if numerals is None or numerals.decimal == ".":
        values = plain_numbers(cells)
        if values is not None and are_valid(values, optional):
            return values
    numerals = numerals or Numerals.among([cells])
    values, may_lack = np.empty(len(cells)), np.broadcast_to(optional, len(cells)).tolist()
    for at, cell in enumerate(cells):
        if (plain := numerals.plain(cell.strip()) if isinstance(cell, str) else cell) is None and cell:
            where, field = place(at)
            raise InputError(
                f"{name}, {where}: {field} is {quoted(cell)}, which may be a decimal or thousands. "
                "Save the file without thousands separators, and with one kind of decimal mark."
            )
        try:
            values[at] = math.nan if isinstance(plain, bool) else float(plain)  # type: ignore[arg-type]
        except (TypeError, ValueError, OverflowError):
            values[at] = math.nan
        if not (abs(values[at]) <= MAX_COORDINATE or (may_lack[at] and _is_blank(cell))):
            where, field = place(at)
            raise refusal(name, where, f"{field} is {_fault(cell, values[at])}")
    return values


def _is_blank(cell: Any) -> bool:
    return cell is None or (isinstance(cell, str | float) and str(cell).strip().lower() in _NO_VALUE)


def _fault(cell: Any, number: float) -> str:
    if cell is None or cell == "":
        return "missing"
    kind = next((one for one in (dict, list) if isinstance(cell, one)), type(cell))
    shown = quoted(cell) if isinstance(cell, str | float | int) else f"of type {kind.__name__}"
    wanted = "a number" if math.isnan(number) and type(cell) is not int else f"within ±{MAX_COORDINATE:.0e}"
    return f"{shown}, not {wanted}"
