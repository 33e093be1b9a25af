"""Boxes in free text: a model's reply, bracketed values with words around them, and named numbers."""

import re
from collections.abc import Iterable, Sequence
from itertools import groupby
from operator import attrgetter

from geomviz.formats.boxes import fields
from geomviz.formats.boxes.bare import BareRow
from geomviz.formats.boxes.literals import Literal
from geomviz.formats.boxes.nesting import first_record
from geomviz.formats.boxes.outlines import is_row
from geomviz.formats.boxes.records import Records

REPLY_KEY = re.compile(r"""["']bb?ox_2d\\?["']\s*:""")
_ESCAPE = re.compile(r"""\\([nrt"'])""")
_NAMED = re.compile(r"""(?<![\w"'])([A-Za-z_]\w{0,30}) ?[:=] *([^\s,;:=()]+)(?![^\s,;()])""")
_AFTER_LABEL = re.compile(r"[:(]|\w+ ?[:=] *[-\d.]+[ ,;]")
_SIZE = re.compile(r"size|shape|resolution|dimensions", re.IGNORECASE)
_SCORE = re.compile(r"(?<![\w.])(0?\.\d+|1\.0+)(?!\w|\.\d)")
_FILLER = re.compile(
    r"^\W*(\d+[.)] )?(detected )?|\b(with )?(confidence|conf|score)\b|(\bat( location)?|@)\W*$", re.IGNORECASE
)


def without_prose(text: str) -> str:
    """A reply's fenced boxes, still on the same lines; or, with no fence, the reply out of a printed list."""
    if "\\n" in text and text.count("```") == 2 and "\n" not in text.split("```")[1]:
        # The reply is itself a string, in a printed list or an API's response.
        text = _ESCAPE.sub(lambda match: match[1] if match[1] in "\"'" else " ", text)
    parts = text.split("```")
    if not any(map(REPLY_KEY.search, parts[1::2])):
        return text.strip()[2:].removesuffix("']") if text.lstrip().startswith("['") else text
    return "".join(part if REPLY_KEY.search(part) else "\n" * part.count("\n") for part in parts)


def box_names(head: str) -> tuple[str, ...]:
    """The names in lines such as `cup x1=10 y1=20 x2=110 y2=220`, if such lines hold the boxes."""
    if re.search(r"\{|\[\w*\(", head):
        return ()
    found = (fields.box_fields(frozenset(_named(line[:1000]))) for line in head.splitlines()[:200])
    return next((names for names, _ in filter(None, found)), ())


def add_named_numbers(records: Records, lines: Iterable[str], names: Sequence[str]) -> None:
    for number, line in enumerate(lines, 1):
        where, named = f"line {number}", _named(line)
        missing = [name for name in names if name not in named]
        if len(missing) == len(names):
            records.rows.skipped["line"] += bool(line.strip())
            continue
        if missing:
            raise records.rows.refusal(where, f"{missing[0]} is missing")
        if len(named) < len(_NAMED.findall(line)):
            raise records.rows.refusal(where, "a name is repeated, and a line holds one box")
        label = fields.value_of(fields.LABEL, named) or _label(_AFTER_LABEL.split(line[:200])[0])
        records.walk(named | {"label": label}, where)


def _named(line: str) -> dict[str, str]:
    return {fields.plain(name): value.strip("\"'") for name, value in _NAMED.findall(line)}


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
                # InternVL puts the label right against its list of boxes.
                glued = one.before[-1:].isalnum()
                records.like_reply |= glued and is_row(first_record(one.value))
                records.walk_item(one.value, where, label=_label(one.before) if glued else None)
            elif len(one.value) < 4 and _SIZE.search(one.before[-40:]):
                records.rows.skipped["size"] += 1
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
    label = fields.value_of(fields.LABEL, _named(words)) or _label(_SCORE.sub("", words))
    return BareRow(where, literal.value, label, score and score[0])


def _label(words: str) -> str:
    return " ".join(_FILLER.sub("", words).split()).strip(" :=,;.-*`")
