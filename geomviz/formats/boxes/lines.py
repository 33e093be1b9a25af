"""The formats with a box on each line and no header: KITTI, DOTA, and typed numbers."""

import re

from geomviz.core.errors import quoted
from geomviz.formats.boxes.bare import BareRow, add_bare
from geomviz.formats.boxes.content import Content
from geomviz.formats.boxes.fields import IMAGE_FILE
from geomviz.formats.boxes.known import Reader
from geomviz.formats.boxes.numerals import NUMBER
from geomviz.formats.boxes.raw import Raw
from geomviz.formats.boxes.reading import Reading
from geomviz.formats.boxes.rows import Rows
from geomviz.geometry.shapes import ShapeKind

_KITTI = Reading(format="kitti", order="xy", form="corners", units="pixels", origin=0)
_DOTA = Reading(format="dota", order="xy", form="corners", units="pixels", origin=0)
_NUMBERS = Reading(format="numbers")


def _pattern(cells: list[str]) -> str:
    return "".join("n" if NUMBER.fullmatch(cell) else "w" for cell in cells)


def read_kitti(content: Content, reading: Reading) -> Raw:
    rows = Rows(content.name)
    for number, cells in rows.body(content):
        where = f"line {number}"
        label, values = _label_first(cells)
        if len(values) not in (14, 15):
            raise rows.refusal(where, f"there are {len(cells)} fields, and KITTI has 15, or 16 with a score")
        corners = rows.numbers(where, ("left", "top", "right", "bottom"), values[3:7])
        rows.add(where, corners, label, values[14] if values[14:] else None)
    return rows.raw(_KITTI)


def read_dota(content: Content, reading: Reading) -> Raw:
    rows = Rows(content.name)
    for number, cells in rows.body(content):
        where = f"line {number}"
        if len(cells) < 9:
            raise rows.refusal(where, f"there are {len(cells)} fields, and DOTA has 8 numbers and a label")
        label = cells[8:-1] if len(cells) > 9 and cells[-1].isdigit() else cells[8:]
        rows.add_shape(where, ShapeKind.ROTATED, cells[:8], " ".join(label))
    return rows.raw(_DOTA)


def read_numbers(content: Content, reading: Reading) -> Raw:
    """Numbers, with any words before or after them as the label. A line may start with its image's file."""
    rows, bare = Rows(content.name), []
    for number, cells in rows.body(content):
        where = f"line {number}"
        image = cells[0] if IMAGE_FILE.search(cells[0]) else ""
        if cells == [image]:
            rows.image(image)
            continue
        label, values = _label_first(cells[1:] if image else cells)
        if not label:
            words = [index for index, cell in enumerate(values) if not NUMBER.fullmatch(cell)]
            if words and words[0] >= 4:
                label, after = _label_first(values[words[0] :])
                values = values[: words[0]] + after
        if not values:
            raise rows.refusal(where, f"{quoted(label)} has no numbers")
        bare.append(BareRow(where, values, label.rstrip(":="), image=image))
    add_bare(rows, bare, reading)
    return rows.raw(_NUMBERS)


def _label_first(cells: list[str]) -> tuple[str, list[str]]:
    start = next((index for index, cell in enumerate(cells) if NUMBER.fullmatch(cell)), len(cells))
    return " ".join(cells[:start]), cells[start:]


KITTI = Reader(
    lambda content: content.mostly(lambda cells: re.fullmatch("w+n{14,15}", _pattern(cells))), read_kitti
)
DOTA = Reader(
    lambda content: content.mostly(lambda cells: re.fullmatch("n{8}w+n?", _pattern(cells))), read_dota
)
