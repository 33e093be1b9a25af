"""Faces and pedestrians: WIDER FACE, CrowdHuman, and what MTCNN returns. All write x, y, width, height."""

import math
import re
from collections.abc import Iterator
from itertools import chain
from typing import Any

import msgspec

from geomviz.formats.boxes.content import Content
from geomviz.formats.boxes.fields import IMAGE_FILE
from geomviz.formats.boxes.known import Reader
from geomviz.formats.boxes.long_json import whole
from geomviz.formats.boxes.nesting import as_list, gathered, has_keys
from geomviz.formats.boxes.numerals import NUMBER
from geomviz.formats.boxes.packed import flattened
from geomviz.formats.boxes.raw import Raw
from geomviz.formats.boxes.reading import Reading, stated
from geomviz.formats.boxes.rows import Rows
from geomviz.formats.boxes.unused_fields import converted_noting, unused_in
from geomviz.geometry.shapes import ShapeKind

_SIDES = ("x", "y", "width", "height")
_WIDER_FLAGS = ("blur", "expression", "illumination", "invalid", "occlusion", "pose")
_FACE = ("left_eye", "right_eye", "nose", "mouth_left", "mouth_right")


def _cells(line: str) -> list[str]:
    return line.replace(",", " ").split()


def _is_face(cells: list[str]) -> bool:
    """A box alone, with a score, with six flags, or with RetinaFace's five landmarks and their quality."""
    if not all(map(NUMBER.fullmatch, cells)):
        return False
    return len(cells) in (4, 5, 20) or (len(cells) == 10 and set(cells[4:]) <= {"0", "1", "2"})


def _claims_wider(content: Content) -> bool:
    """An image, the number of its faces, then a row for each. RetinaFace has "# image" and no number."""
    name, second, third = [*(line.strip() for line in content.first_lines[:3]), "", "", ""][:3]
    if name.startswith("# "):
        return bool(re.fullmatch(r"# \d+--\S+", name)) and _is_face(_cells(second))
    is_name = IMAGE_FILE.search(name) or re.fullmatch(r"\d+_\w+_\d+", name)
    return bool(is_name) and second.isdigit() and (second == "0" or _is_face(_cells(third)))


def _read_wider(content: Content, reading: Reading) -> Raw:
    rows, due = Rows(content.name), math.inf
    for number, line in enumerate(chain(content.written_lines(), ["the end"]), 1):
        where, cells = f"line {number}", _cells(line)
        if not cells:
            continue
        if not NUMBER.fullmatch(cells[0]):
            if 0 < due < math.inf:
                raise rows.refusal(where, f"{due:.0f} of the faces that were counted above are missing")
            if line != "the end":
                rows.image(line.removeprefix("#").strip())
            due = math.inf
        elif len(cells) == 1:
            due = rows.number(where, "the number of faces", cells[0])
        elif len(cells) < 4:
            raise rows.refusal(where, f"{_SIDES[len(cells)]} is missing")
        elif due > 0 or set(cells) != {"0"}:  # An image without faces has one row of zeros.
            due -= 1
            rows.add(where, cells[:4], "face", cells[4] if len(cells) == 5 else None, _SIDES, number - 1)
            rows.unused.update(_WIDER_FLAGS * (len(cells) == 10))
            if len(cells) == 20 and not cells[6].startswith("-"):
                rows.attach(where, ShapeKind.KEYPOINTS, flattened(cells[n : n + 2] for n in range(4, 19, 3)))
    return rows.raw(stated("wider-face", "corner-size"))


class _Person(msgspec.Struct, gc=False):
    tag: str | int = ""
    fbox: tuple[float, float, float, float] | None = None
    box: tuple[float, float, float, float] | None = None
    score: float | None = None


class _Crowd(msgspec.Struct):
    gtboxes: list[_Person] | None = None
    dtboxes: list[_Person] = []
    name: str | int = msgspec.field(name="ID", default="")
    width: float = 0
    height: float = 0


def _claims_crowd(content: Content) -> bool:
    return bool(content.keys & {"fbox", "box"}) and any(map(content.has_record, ("gtboxes", "dtboxes")))


def _read_crowd(content: Content, reading: Reading) -> Raw:
    """The full box is used, not the head's or the visible part's."""
    rows, record = Rows(content.name), 0
    for line, image in enumerate(converted_noting(as_list(content.value), _Crowd, rows.unused), 1):
        rows.image(str(image.name), image.width, image.height)
        rows.unused.update(["dtboxes"] * bool(image.dtboxes and image.gtboxes is not None))
        for person in image.dtboxes if image.gtboxes is None else image.gtboxes:
            if box := person.fbox or person.box:
                rows.add(f"line {line}", box, str(person.tag), person.score, _SIDES, record)
            else:
                rows.skipped["entry without fbox"] += 1
            record += 1
    return rows.raw(stated("crowdhuman", "corner-size"))


class _Face(msgspec.Struct):
    box: tuple[float, float, float, float]
    keypoints: dict[str, tuple[float, float]]
    confidence: float | None = None


def _values(content: Content) -> list[Any]:
    return [content.json] if content.json else [one.value for one in content.literals]


def _faces(content: Content) -> Iterator[tuple[str, dict[str, Any]]]:
    """Each with its image."""
    for value in _values(content) if content.keys.issuperset(("box", *_FACE)) else ():
        yield from gathered(value, _is_mtcnn)


def _is_mtcnn(record: dict[str, Any]) -> bool:
    return "box" in record and has_keys(record.get("keypoints"), *_FACE)


def _read_mtcnn(content: Content, reading: Reading) -> Raw:
    rows = Rows(content.name)
    rows.unused = unused_in(_values(content), {*_Face.__struct_fields__, *_FACE}.__contains__, _is_mtcnn)
    for number, (image, record) in enumerate(_faces(content), 1):
        face = msgspec.convert(whole(record), _Face, strict=False)
        rows.image(image)
        rows.add(f"face {number}", face.box, "face", face.confidence, _SIDES)
        points = flattened(face.keypoints.get(name, (None, None)) for name in _FACE)
        rows.attach(f"face {number}", ShapeKind.KEYPOINTS, points)
    return rows.raw(stated("mtcnn", "corner-size"))


WIDER_FACE = Reader(_claims_wider, _read_wider)
CROWDHUMAN = Reader(_claims_crowd, _read_crowd)
MTCNN = Reader(lambda content: any(_faces(content)), _read_mtcnn)
