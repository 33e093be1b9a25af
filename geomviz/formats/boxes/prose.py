"""Bracketed values in free text, and what the words around them say."""

import re
from collections.abc import Sequence
from itertools import groupby
from operator import attrgetter

from geomviz.formats.boxes import fields
from geomviz.formats.boxes.bare import BareRow
from geomviz.formats.boxes.literals import Literal
from geomviz.formats.boxes.records import Records, is_row

_SCORE = re.compile(r"(?<![\w.])(0?\.\d+|1\.0+)(?!\w|\.\d)")
_BULLET = re.compile(r"^\W*(\d+[.)] )?")


def add_literals(records: Records, found: Sequence[Literal]) -> None:
    """The words on a line label its numbers, or name them, as in `xyxy: tensor(...)`."""
    assigned = {fields.plain(one.before): one.value for one in found}
    if fields.first_of(fields.BOX_KEYS, assigned) and len(assigned) == len(found) > 1:
        records.walk(assigned, "the text")
        return
    for line, group in groupby(found, attrgetter("line")):
        where = f"line {line}"
        for one in _corners_joined(list(group)):
            if fields.plain(one.before) in fields.BOX_KEYS:
                records.walk({one.before: one.value}, where)
            elif not is_row(one.value):
                records.walk(one.value, where)
            elif len(one.value) > 1:
                records.add_row(_row(where, one))


def _corners_joined(on_line: list[Literal]) -> list[Literal]:
    """A line of just two pairs, such as `cup (1, 2), (3, 4)`, is one box."""
    if len(on_line) == 2 and all(is_row(one.value) and len(one.value) == 2 for one in on_line):
        first, second = on_line
        return [Literal(first.value + second.value, first.line, first.before, second.after)]
    return on_line


def _row(where: str, literal: Literal) -> BareRow:
    words = f"{literal.before[-200:]} {literal.after[:200]}"
    score = _SCORE.search(words)
    label = " ".join(_BULLET.sub("", _SCORE.sub("", words)).split()).strip(" :=,;.-*`")
    return BareRow(where, literal.value, label, score and score[0])
