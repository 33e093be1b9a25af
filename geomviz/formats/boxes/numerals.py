"""Numbers as spreadsheets write them, with decimal commas and thousands separators."""

import re
import unicodedata
from dataclasses import dataclass

_TWO_MEANINGS = re.compile(r"[-+]?[1-9]\d{0,2}([.,])\d{3}")
_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}([.,'’ ])\d{3}(?:\1\d{3})*(?:(?!\1)[.,]\d*)?")


@dataclass(frozen=True)
class Numerals:
    """What a point and a comma mean in one table, where a cell such as 1,234 leaves it open."""

    decimal: str
    thousands: str

    @classmethod
    def of(cls, text: str, delimiter: str) -> "Numerals":
        """The decimal mark is the only one that some cell cannot mean in any other way."""
        proved = [mark for mark in ".," if _is_proved(mark, text, delimiter)]
        if len(proved) == 1:
            return cls(proved[0], "," if proved == ["."] else ".")
        # Countries that write decimal commas separate cells by semicolons or tabs, and thousands by points.
        return cls("" if proved or delimiter in ";\t" else ".", "")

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
    if mark == delimiter and '"' not in text:
        return False
    edge = '"' if mark == delimiter else rf'"\r\n{re.escape(delimiter)}'
    # No coordinate is in the hundreds of thousands, so 172.125 is a decimal, while 1.172 may not be.
    not_thousands = rf"(?![1-9]\d?[{mark}]\d{{3}}(?!\d))"
    whole_part = rf"(?:\d{{1,3}}[^\w{edge}{mark}])?\d{{1,12}}"
    return bool(re.search(rf"[{edge}] ?-?{not_thousands}{whole_part}[{mark}]\d+ ?(?![^{edge}])", text))
