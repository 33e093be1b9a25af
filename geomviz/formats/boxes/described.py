"""A file in a format that geomviz does not know, read as the user's `columns` describe it."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, islice, pairwise
from typing import Any

import msgspec

from geomviz.core.errors import InputError, quoted, unknown
from geomviz.formats.boxes import fields, prose
from geomviz.formats.boxes.content import Content
from geomviz.formats.boxes.line_cells import Line
from geomviz.formats.boxes.long_json import whole
from geomviz.formats.boxes.raw import Raw
from geomviz.formats.boxes.reading import Reading
from geomviz.formats.boxes.records import Records
from geomviz.formats.boxes.table_columns import Batch, TableHeader
from geomviz.formats.boxes.tables import BATCH, DELIMITERS, find_header, read_table, split_cells
from geomviz.formats.boxes.yaml_records import is_yaml, yaml_records

_USUAL = (
    "image", "label", "score", "skip", "x1", "y1", "x2", "y2", "x", "y", "w", "h", "cx", "cy", "angle",
    "width", "height", "xyxy", "xywh", "cxcywh", "polygon", "keypoints",
)  # fmt: skip
_NUMERIC = re.compile(r"(?<![\w.])\.?\d")
_WHOLE = {*fields.BOX_KEYS, *fields.SHAPE_KEYS}


def read_described(content: Content, reading: Reading) -> Raw:
    keyed = bool(re.search("[=:]", reading.columns))
    named = re.split("[,;]" if keyed else " *[,;] *| +", reading.columns.strip())
    items = [re.split("[=:]", item, maxsplit=1) for item in named]
    if keyed and min(map(len, items)) == 1:
        raise InputError("columns mixes places and keys. Write image,x,y,w,h, or else xyxy=KEY,label=KEY.")
    roles = [_role(item[0]) for item in items]
    if twice := next((role for role in roles if role != "skip" and roles.count(role) > 1), None):
        raise InputError(f"columns has {twice} twice. Call one of them skip.")
    if keyed:
        return _by_key(
            content, reading, {key.strip(): role for (_, key), role in zip(items, roles, strict=True)}
        )
    is_point = {"x", "y"} <= set(roles) and not {"w", "h", "width", "height"} & set(roles)
    if not (fields.box_fields(frozenset(roles)) or _WHOLE & set(roles) or is_point):
        raise InputError("columns names no box. Give x1,y1,x2,y2, or x,y,w,h, or cx,cy,w,h, in any order.")
    return _by_place(content, reading, roles)


def _role(name: str) -> str:
    if (role := fields.plain(name) or "skip") not in fields.ROLES:
        raise unknown("column", name.strip(), _USUAL)
    return role


def _by_key(content: Content, reading: Reading, given: dict[str, str]) -> Raw:
    if absent := next((key for key in given if not _mentions(content, key)), None):
        raise InputError(f"{content.name} has no key or heading {quoted(absent)}. Check columns.")
    roles = {fields.plain(key): role for key, role in given.items()}
    value = yaml_records(content) if is_yaml(content) else content.json
    if value is None and not content.is_xml_document and (header := find_header(content.opening, roles)):
        return read_table(content, header, reading)
    records = Records(content.name, reading, roles)
    if content.is_xml_document:
        records.walk(content.xml_record(), "")
    elif value is None:
        prose.add_literals(records, content.literals)
    else:
        records.walk(value, "")
    return records.raw()


def _mentions(content: Content, key: str) -> bool:
    neighbours = pairwise(chain(content.pieces(), [""]))
    return any(key.lower() in (piece + following).lower() for piece, following in neighbours)


def _by_place(content: Content, reading: Reading, roles: list[str]) -> Raw:
    delimiter, lines = _cells(content, len(roles))
    box = fields.box_fields(frozenset(roles))
    place = next(at for at, role in enumerate(roles) if role in (box[0] if box else {"x", *_WHOLE}))
    # Titles and a header of the file's own have no number where the box is.
    starts = (one for one in enumerate(lines) if _NUMERIC.search("".join(one[1].cells[place : place + 1])))
    headings, first = next(starts, (0, None))
    if first is None:
        raise InputError(
            f"{content.name} has no numbers in column {place + 1}. Check columns; for keys, write "
            "xyxy=KEY,label=KEY."
        )
    batches = _batches(content.name, chain([first], lines), roles)
    raw = read_table(content, TableHeader(0, delimiter, tuple(roles)), reading, batches)
    skipped = {**raw.skipped, "heading line": headings} if headings > 1 else raw.skipped
    # It is no table of our own, so a save writes it afresh.
    return replace(raw, reading=replace(raw.reading, format="numbers"), skipped=skipped, table=None)


def _batches(name: str, lines: Iterator[Line], roles: list[str]) -> Iterator[Batch]:
    while some := list(islice(lines, BATCH)):
        yield [line.number for line in some], [_fitted(name, line, roles) for line in some]


def _cells(content: Content, width: int) -> tuple[str, Iterator[Line]]:
    """The delimiter, and the rows: the innermost lists of JSON or a printout, or else the lines."""
    if content.head.lstrip().startswith(("[", "{", "tensor(", "array(")):
        values = [one.value for one in content.literals] if content.json is None else content.json
        return ",", (Line(number, cells) for number, cells in enumerate(_lists(values, width), 1))
    last = content.first_lines[-1:]
    for delimiter in sorted(DELIMITERS[:-1], key=lambda mark: mark == ","):
        cells = next(split_cells(last, delimiter), [])
        if len(cells) >= width - 1 and not any(re.fullmatch(r"[\d.]+ [-\d. ]*\d", cell) for cell in cells):
            rows = enumerate(split_cells(content.written_lines(), delimiter), 1)
            return delimiter, (Line(n, row) for n, row in rows if "".join(row).strip() and row[0][:1] != "#")
    return " ", content.lines()


def _lists(value: Any, width: int) -> Iterator[list[str]]:
    items = value.values() if isinstance(value, dict) else value if isinstance(value, list) else []
    if isinstance(value, list) and not all(isinstance(item, list | dict) for item in value):
        if len(value) >= width - 1:
            yield [item if isinstance(item, str) else _text(item) for item in value]
        return
    for item in items:
        yield from _lists(item, width)


def _text(value: Any) -> str:
    return (
        msgspec.json.encode(whole(value)).decode()
        if isinstance(value, list | dict)
        else fields.label_text(value)
    )


def _fitted(name: str, line: Line, roles: list[str]) -> list[str]:
    """A last column that is the label, or is skipped, takes the rest of the line."""
    cells, width = line.cells, len(roles)
    if roles[-1] == "skip" or roles[-1] in fields.LABEL:
        cells = [*cells[: width - 1], " ".join(cells[width - 1 :])]
    if len(cells) < width or any(cells[width:]):
        raise InputError(
            f"{name}, {line.where} has {len(line.cells)} cells, and columns names {width}. "
            "Name each one; a last skip stands for all the rest."
        )
    return cells[:width]
