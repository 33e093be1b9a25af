"""The boxes and shapes that one record holds under its own keys."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from geomviz.core.errors import InputError, quoted
from geomviz.formats.boxes import fields, tokens
from geomviz.formats.boxes.fields import BOX_KEYS, DISPUTED, RECORD_FORMS, label_text
from geomviz.formats.boxes.keys import Keys, keys_in
from geomviz.formats.boxes.long_json import LongObject
from geomviz.formats.boxes.outlines import Outline, is_pairs, is_row, outlines
from geomviz.formats.boxes.packed import flattened
from geomviz.formats.boxes.readers.via import add_region
from geomviz.formats.boxes.reading import CORNER_FORMS, Angle, Form, Reading, unknown_layout
from geomviz.formats.boxes.rows import Rows
from geomviz.geometry.shapes import ShapeKind

_STATED_FORM = re.compile(r"cxcywh|xywh|xyxy")
_BOX_MODES = {"0": "xyxy", "1": "ltwh", "4": "xywhaabs"}  # detectron2's
_PLACES = {key: tuple(f"{key}[{place}]" for place in range(4)) for key in BOX_KEYS}


class OtherWay(InputError):
    """The refusal of a box that is written in another way than those before it."""


class RecordBoxes:
    """Adds them to `rows`, and notes what the keys say of their numbers."""

    def __init__(self, name: str, reading: Reading, roles: Mapping[str, str] | None) -> None:
        """`roles` are the user's names for keys."""
        self.rows = Rows(name)
        self._reading, self._roles = reading, roles
        self._names_boxes = False
        """Whether some key is for boxes, even if its list is empty."""
        self._says: Reading | None = None
        self._forms: tuple[Form, ...] = ()
        self._angle: Angle = "auto"
        self._fifth = False
        """Whether some box has a fifth number."""
        self._first: Any = None
        """The first record of a list, or else the outermost."""
        self._within_box = 0
        """How many of the records around this one have a box."""

    def _unknown(self, problem: str) -> InputError:
        return unknown_layout(self.rows.name, problem, self._first, keyed=isinstance(self._first, dict))

    def _refusal(self, where: str, problem: str) -> InputError:
        """A first box that cannot be read is more likely another format's than faulty."""
        return (
            self.rows.refusal(where, problem) if len(self.rows) else self._unknown(f"in {where}, {problem}")
        )

    def _keyed(self, record: dict[str, Any]) -> tuple[dict[str, Any], Keys]:
        if isinstance(record, LongObject):
            record = record.changed(self._tidied) if self._roles or record.has_nulls else record
        elif self._roles or None in record.values():
            record = self._tidied(record)
        return record, keys_in(record)

    def _tidied(self, members: dict[str, Any]) -> dict[str, Any]:
        """Without nulls, and under the user's roles."""
        if None in members.values():
            members = {name: value for name, value in members.items() if value is not None}
        if self._roles:
            members = dict(zip(fields.renamed(members, self._roles), members.values(), strict=True))
            members.pop("skip", None)
        return members

    def _add(
        self, record: dict[str, Any], keys: Keys, where: str, parent: str, label: Any, score: Any
    ) -> bool:
        """Add the record's own boxes, if it has any."""
        if isinstance(extra := record.get("data"), dict):  # where supervision keeps the names
            label = extra.get("class_name", label)
        angle, before = record[keys.angle] if keys.angle else None, len(self.rows)
        if keys.angle:
            self._angle = fields.angle_unit(keys.angle)
        if "prefix" in record and isinstance(reply := record.get("suffix"), str):
            self._state(where, tokens.PALIGEMMA)
            tokens.add_locations(self.rows, reply, where)
        elif keys.via:
            self._state(where, RECORD_FORMS["corner-size"])
            add_region(self.rows, where, record[keys.via], record.get(keys.spelt.get("regionattributes", "")))
            self._names_boxes = True
        elif keys.numbers:
            is_roboflow = "confidence" in keys.spelt and (
                parent == "predictions" or "detectionid" in keys.spelt
            )
            self._add_fields(record, keys, where, label, score, centred=is_roboflow)
        elif keys.box:
            value = record[keys.spelt[keys.box]]
            if keys.shapes and isinstance(value, list) and len(value) > 1 and is_row(value[0]):
                return self._add_columns(record, keys, where, label, score)
            self._add_under(key := _telling_key(keys, record), value, where, label, score, angle)
            is_face = "confidence" in keys.spelt and label_text(label).lower() in ("", "face")
            if key == "box" and is_face and self._says == BOX_KEYS[key]:  # as MTCNN writes x, y, w, h
                self._forms = CORNER_FORMS
        else:
            return self._add_alone(record, keys, where, label, score)
        if keys.shapes:
            self._attach(where, self._outlines(record, keys, len(self.rows) == before + 1))
        return True

    def _add_columns(self, record: dict[str, Any], keys: Keys, where: str, label: Any, score: Any) -> bool:
        """A list of boxes beside lists of their shapes."""
        boxes = record[keys.spelt[keys.box or ""]]
        if is_pairs(boxes) and not (keys.box or "").startswith("point"):
            boxes, record = [boxes], {name: [value] for name, value in record.items()}
        labels, scores = (self._column(where, column, len(boxes)) for column in (label, score))
        shapes = {name: record[name] for name, _ in keys.shapes}
        for number, box in enumerate(boxes):
            place, before = f"{where}, box {number + 1}", len(self.rows)
            self._add_under(_telling_key(keys, record), box, place, labels[number], scores[number])
            own = {name: _item(column, number, len(boxes)) for name, column in shapes.items()}
            self.rows.unused.update(name for name in own if own[name] is None and shapes[name])
            self._attach(place, self._outlines(own, keys, len(self.rows) == before + 1))
        return True

    def _add_alone(self, record: dict[str, Any], keys: Keys, where: str, label: Any, score: Any) -> bool:
        """A shape that has no box beside it. Unlabelled `points` are so many points, and no polygon."""
        if self._reading.columns and keys.spelt.keys() >= {"x", "y"}:
            parts = [Outline(ShapeKind.POINT, [record[keys.spelt[axis]] for axis in "xy"])]
        elif keys.shapes and (keys.label or keys.shapes[0][0] != "points"):
            parts = [part for name, kind in keys.shapes for part in outlines(kind, record[name])]
        else:
            return False
        if parts and any(number is not None for number in parts[0].flat):
            kind, flat, visibility = parts[0]
            self.rows.add_shape(where, kind, flat, label_text(label), score, visibility=visibility)
            self._attach(where, parts[1:])
            return True
        return False

    def _outlines(self, record: dict[str, Any], keys: Keys, of_one_box: bool) -> list[Outline]:
        """Not beside a box with y first: nothing tells whether the points follow it in that."""
        usable, found = of_one_box and not (self._says and self._says.order == "yx"), []
        for name, kind in keys.shapes:
            found += (parts := outlines(kind, record[name]) if usable else [])
            if record[name] and not parts:
                self.rows.unused.add(name)
        return found

    def _attach(self, where: str, parts: Sequence[Outline]) -> None:
        for part in parts:
            self.rows.attach(where, *part)

    def _add_fields(
        self, record: dict[str, Any], keys: Keys, where: str, label: Any, score: Any, centred: bool
    ) -> None:
        """A box with a key for each number. Roboflow and Create ML are `centred`: x, y is the middle."""
        values, first = [record[name] for name in keys.numbers], fields.plain(keys.numbers[0])
        if len(values) == 8:
            self.rows.add_shape(where, ShapeKind.ROTATED, values, label_text(label), score)
            return
        self._state(where, RECORD_FORMS["centre-size" if centred and first == "x" else keys.form])
        self._forms = () if centred else DISPUTED.get(first, ())
        angle = record[keys.angle] if keys.angle else None
        self.rows.add(where, values, label_text(label), score, keys.numbers, angle=angle)

    def _add_under(self, key: str, value: Any, where: str, label: Any, score: Any, angle: Any = None) -> None:
        """One box under `key`, or a list of them beside lists of labels and scores."""
        self._names_boxes = True
        if isinstance(value, str):
            value = re.findall(r"[^\s,;\[\]()]+", value)
        if isinstance(value, dict):
            self._add_inner(key, value, where, label, score)
        elif not isinstance(value, list):
            raise self._refusal(where, f"{key} is {quoted(value)}, not a list of numbers")
        elif value and not isinstance(value[0], list | dict):
            self._add_numbers(key, value, where, label, score, angle)
        elif not key.startswith("point") and is_pairs(value):
            self._state(where, BOX_KEYS[key] if BOX_KEYS[key].form == "corners" else RECORD_FORMS["corners"])
            if len(value) == 2:
                self.rows.add(where, flattened(value), label_text(label), score, _PLACES[key])
            else:
                self.rows.add_outline(where, flattened(value), label_text(label), score)
        else:
            labels, scores, angles = (self._column(where, one, len(value)) for one in (label, score, angle))
            for at, item in enumerate(value):
                self._add_under(key, item, f"{where}, box {at + 1}", labels[at], scores[at], angles[at])

    def _add_inner(self, key: str, given: dict[str, Any], where: str, label: Any, score: Any) -> None:
        inner, keys = self._keyed(given)
        label, score = inner.get(keys.label or "", label), inner.get(keys.score or "", score)
        self.rows.unused.update(inner.keys() - keys.used)
        if keys.numbers:
            self._add_fields(inner, keys, where, label, score, centred=key == "coordinates")
        elif not self._add(inner, keys, where, key, label, score):
            if not self._within_box:
                raise self._refusal(where, f"{key} lacks one of its fields, such as xmin, ymin, xmax, ymax")
            self.rows.unused.add(key)

    def _add_numbers(
        self, key: str, values: list[Any], where: str, label: Any, score: Any, angle: Any
    ) -> None:
        says, wanted = BOX_KEYS[key], 2 if key.startswith("point") else 4
        if wanted == 4 and len(values) == 8 and says.form == "auto":
            self.rows.add_shape(where, ShapeKind.POLYGON, values, label_text(label), score)
            return
        if wanted == 4 and len(values) == 5:
            *four, fifth = values
            may_turn = says.form in ("auto", "centre-size")
            if key in ("xywhr", "xywhaabs") or (may_turn and score is not None):
                values, angle = four, fifth
            elif score is None and (may_turn or 0 <= self.rows.number(where, f"{key}[4]", fifth) <= 1):
                values, score, self._fifth = four, fifth, may_turn
        if len(values) != wanted:
            raise self._refusal(where, f"{key} has {len(values)} numbers, not {wanted}")
        self._state(where, says)
        self._forms = self._forms or DISPUTED.get(key, ())
        if wanted == 2:
            self.rows.add_shape(where, ShapeKind.POINT, values, label_text(label), score)
        else:
            self.rows.add(where, values, label_text(label), score, _PLACES[key], angle=angle)

    def _column(self, where: str, given: Any, length: int) -> list[Any]:
        if isinstance(given, list) and len(given) != length:
            raise self.rows.refusal(where, f"there are {length} boxes but {len(given)} labels or scores")
        return given if isinstance(given, list) else [given] * length

    def _state(self, where: str, says: Reading) -> None:
        if self._says is not says and self._says not in (None, says):
            problem = "this box is written in another way than those before it"
            raise OtherWay(f"{self.rows.name}, {where}: {problem}. Give each kind in a file of its own.")
        self._says = says


def _telling_key(keys: Keys, record: dict[str, Any]) -> str:
    """In place of a key that leaves the form open, one that names it, if the rest of the record does."""
    key = keys.box or ""
    if BOX_KEYS[key].form != "auto":
        return key
    if keys.stated_form is None:
        return "ltwh" if key == "bbox" and "categoryid" in keys.spelt else key
    stated = label_text(record[keys.stated_form]).lower()
    if fields.plain(keys.stated_form) == "bboxmode" and stated in _BOX_MODES:
        return _BOX_MODES[stated]
    if "xywha_abs" in stated:
        return "xywhaabs"
    match = _STATED_FORM.search(stated)
    return match[0].replace("xywh", "ltwh") if match else key


def _item(column: Any, number: int, length: int) -> Any:
    return column[number] if isinstance(column, list) and len(column) == length else None
