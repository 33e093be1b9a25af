"""What Python prints for the boxes, oriented boxes, keypoints and masks of an Ultralytics result."""

import re
from typing import Any

from geomviz.core.errors import InputError
from geomviz.formats.boxes.content import Content
from geomviz.formats.boxes.fields import label_text
from geomviz.formats.boxes.known import Reader
from geomviz.formats.boxes.literals import literals
from geomviz.formats.boxes.nesting import as_list
from geomviz.formats.boxes.outlines import outlines
from geomviz.formats.boxes.raw import Raw
from geomviz.formats.boxes.reading import Reading, stated
from geomviz.formats.boxes.rows import Rows
from geomviz.geometry.shapes import ShapeKind

_TITLE = re.compile(r"ultralytics\.engine\.results\.(\w+) object with attributes:")
_ATTRIBUTE = re.compile(r"^\s*(\w+): ", re.MULTILINE)
_POINTS = {"Keypoints": ("data", ShapeKind.KEYPOINTS), "Masks": ("xy", ShapeKind.POLYGON)}


class _Printed:
    """One object's attributes, each parsed when it is asked for."""

    def __init__(self, name: str, kind: str, text: str) -> None:
        _, *parts = _ATTRIBUTE.split(text)
        self.name, self.kind, self._texts = name, kind, dict(zip(parts[::2], parts[1::2], strict=True))

    def __getitem__(self, attribute: str) -> list[Any]:
        text = self._texts.get(attribute, "")
        if "..." in text:
            raise InputError(f"{self.name} leaves out rows of {attribute} at '...'. Give result.to_json().")
        found = literals(self.name, text) if text.startswith(("tensor(", "array(", "[", "(")) else []
        return as_list(found[0].value) if found else []

    def objects(self) -> list[Any]:
        return self[
            _POINTS[self.kind][0] if self.kind in _POINTS else "xyxyxyxy" if self.kind == "OBB" else "xyxy"
        ]


def _read(content: Content, reading: Reading) -> Raw:
    """Keypoints or masks that follow as many boxes belong to them. Any other object starts another image."""
    _, *parts = _TITLE.split(content.text.replace("\r", "\n"))
    results: list[list[_Printed]] = []
    for kind, text in zip(parts[::2], parts[1::2], strict=True):
        if kind in ("Boxes", "OBB", *_POINTS):
            one, last = _Printed(content.name, kind, text), results[-1] if results else []
            if kind in _POINTS and [other.kind for other in last] == ["Boxes"]:
                last.append(one)
            else:
                results.append([one])
    if not results:
        raise InputError(f"{content.name} is a whole result, which prints no boxes. Give result.to_json().")
    rows = Rows(content.name)
    for number, result in enumerate(results, 1):
        rows.image(f"result {number}" * (len(results) > 1), *result[0]["orig_shape"][:2][::-1])
        _add_result(rows, f"result {number}", *result)
    return rows.raw(stated("ultralytics"))


def _add_result(rows: Rows, where: str, first: _Printed, *others: _Printed) -> None:
    objects = first.objects()
    rows.unused.update(["id"] * bool(first["id"]))
    unknown = [None] * len(objects)
    named = (unknown, unknown) if first.kind in _POINTS else (first["cls"], first["conf"])
    columns = [objects, *named, *(other.objects() for other in others)]
    if len(set(map(len, columns))) > 1:
        raise rows.refusal(where, "its attributes differ in length")
    for value, label, score, *extras in zip(*columns, strict=True):
        if first.kind == "Boxes":
            if not (isinstance(value, list) and len(value) == 4):
                raise rows.refusal(where, "a row of xyxy is not 4 numbers")
            rows.add(where, value, label_text(label), score)
            for other, extra in zip(others, extras, strict=True):
                for part in outlines(_POINTS[other.kind][1], extra):
                    rows.attach(where, *part)
            continue
        parts = outlines(_POINTS[first.kind][1] if first.kind in _POINTS else ShapeKind.ROTATED, value)
        if parts and any(parts[0].flat):
            kind, flat, visibility = parts[0]
            rows.add_shape(where, kind, flat, label_text(label), score, visibility=visibility)
        else:
            rows.skipped["object without points"] += 1


PRINTOUT = Reader(lambda content: bool(_TITLE.search(content.head)), _read)
