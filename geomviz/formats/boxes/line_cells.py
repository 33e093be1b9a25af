"""The cells of plain lines, whatever parts them: spaces, commas, semicolons or bars. Comments give none."""

import re
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple, TypeVar

from geomviz.formats.boxes.numerals import NUMBER

T = TypeVar("T")

_EMPTY_CELL = re.compile(r"[,;] ?(?=[,;])")
_DECIMAL_COMMAS = re.compile(r"(?:[^\s,]+(?:,\d[^\s,]*)?\s+){3,}[^\s,]+(?:,\d[^\s,]*)?")
# A spreadsheet's #N/A or #DIV/0! is a bad cell, not a comment.
_COMMENT = re.compile(r"^\s?(#(?!N/A|[A-Z/0]+[!?])|```|//).*|\s(#\s|//).*")
_NOT_ONLY_SPACES = re.compile(r'[#/`,;|"−]')
_NOT_ONLY_COMMAS = re.compile(r"[^-\w.,\r\n]")


class Line(NamedTuple):
    number: int
    """From 1."""
    cells: list[str]

    @property
    def where(self) -> str:
        return f"line {self.number}"


def cells_by_line(passage: str) -> list[list[str]]:
    """`cells_of` each line, and quicker where only spaces or only commas part them."""
    if not (_NOT_ONLY_COMMAS.search(passage) or ",," in passage):
        passage = passage.replace(",", " ")
    return list(map(cells_of if _NOT_ONLY_SPACES.search(passage) else str.split, passage.splitlines()))


def cells_of(line: str) -> list[str]:
    if "#" in line or "//" in line or "```" in line:
        line = _COMMENT.sub("", line)
    if gaps := ("," in line or ";" in line) and _EMPTY_CELL.search(line):
        line = _EMPTY_CELL.sub("\\g<0>\0", line.strip(",; "))  # Text has no NUL, so one can hold the place.
    line = line.replace(";", " ").replace("|", " ").replace('"', " ").replace("−", "-").strip()
    # Commas separate the cells, unless spaces do and the commas stand inside numbers.
    cells = (line.replace(",", " ") if "," in line and not _DECIMAL_COMMAS.fullmatch(line) else line).split()
    return [cell.strip("\0") for cell in cells] if gaps else cells


def is_title(line: Line) -> bool:
    """Whether it would be one above the rows: it has words, and at most one number."""
    cells = line.cells
    if cells[1:] and NUMBER.fullmatch(cells[0]) and NUMBER.fullmatch(cells[1]):
        return False
    return sum(map(bool, map(NUMBER.fullmatch, cells[:100]))) < min(2, len(cells))


def numbered(lines: Iterable[list[str]], first: int) -> list[Line]:
    return [Line(number, cells) for number, cells in enumerate(lines, first) if cells]


def most(fits: Callable[[T], object], lines: Sequence[T]) -> bool:
    return bool(lines) and 2 * sum(map(bool, map(fits, lines))) >= len(lines)
