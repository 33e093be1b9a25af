"""Boxes in lists and dictionaries, as detectors print them and vision-language models reply."""

import re
from dataclasses import replace
from typing import Any

from geomviz.core.errors import InputError, quoted
from geomviz.formats.boxes import fields, tokens
from geomviz.formats.boxes.bare import BareRow, add_bare
from geomviz.formats.boxes.fields import BOX_KEYS, DISPUTED, IMAGE_FILE, RECORD_FORMS, VIA_SHAPES
from geomviz.formats.boxes.raw import Raw
from geomviz.formats.boxes.reading import Form, Reading
from geomviz.formats.boxes.rows import Rows
from geomviz.geometry.shapes import ShapeKind

_NUMBERS = Reading(format="numbers")
_LISTS_OF_ROWS = ("", "detections", "predictions", "results", "objects", "data", "output", "points")
_FORM_KEYS = ("format", "boxformat", "bboxformat", "bboxmode")
_STATED_FORM = re.compile(r"cxcywh|xywh|xyxy")
_MOST_WITHOUT_BOXES = 50_000


class Records:
    """Walks a value and gathers its boxes. Bare rows of numbers count only where no key names a box."""

    def __init__(self, name: str, reading: Reading) -> None:
        self.rows = Rows(name)
        self._names_boxes = False
        """Whether some key is for boxes, even if its list is empty."""
        self._reading = reading
        self._says: Reading | None = None
        self._forms: tuple[Form, ...] = ()
        self._image = ""
        self._bare: list[BareRow] = []
        self._walked = 0

    def raw(self, may_be_empty: bool = False) -> Raw:
        if self._says is None:
            add_bare(self.rows, self._bare, self._reading)
        if not (may_be_empty or self._has_boxes()):
            raise self._no_boxes()
        return self.rows.raw(self._says or _NUMBERS, self._forms)

    def add_row(self, row: BareRow) -> None:
        self._bare.append(replace(row, image=self._image) if self._image else row)

    def _has_boxes(self) -> bool:
        return bool(self._names_boxes or self._bare or len(self.rows))

    def _no_boxes(self, where: str = "") -> InputError:
        return InputError(
            f"{self.rows.name} holds no boxes{where}. Give lists of 4 numbers, or records such as "
            '[{"xyxy": [10, 20, 110, 220], "label": "cup"}].'
        )

    def walk(self, value: Any, where: str, key: str = "") -> None:
        """`key` is the one under which the value was found."""
        self._walked += 1
        if self._walked > _MOST_WITHOUT_BOXES and not self._has_boxes():
            raise self._no_boxes(f" in its first {_MOST_WITHOUT_BOXES:,} values")
        if isinstance(value, dict):
            self._record(value, where, key)
        elif value == []:
            self._names_boxes |= key in ("detections", "predictions", "objects", "annotations")
        elif is_row(value):
            if key in _LISTS_OF_ROWS:
                label = " ".join(item for item in value if _is_word(item))
                numbers = [item for item in value if not _is_word(item)]
                self.add_row(BareRow(where or "the list", numbers, label))
        elif isinstance(value, list):
            if "..." in value:
                raise self.rows.refusal(where or "the list", "rows were left out of the printout at '...'")
            if key in _LISTS_OF_ROWS and (row := _nested_row(value)):
                self.walk(row, where, key)
                return
            for number, item in enumerate(value, 1):
                self.walk(item, _within(where, f"item {number}"), key)

    def _record(self, given: dict[Any, Any], where: str, key: str) -> None:
        record = _plain_keys(given)
        self._note_image(record)
        if self._add(record, where or "the record", key):
            return
        before = len(self.rows)
        for name, value in given.items():
            if isinstance(value, dict | list):
                names_image = bool(IMAGE_FILE.search(str(name))) and isinstance(value, list)
                if names_image:
                    self._note_image({"image": name})
                inner = _within(where, quoted(name, 30))
                self.walk(value, inner, "" if names_image else fields.plain(name))
        if len(self.rows) == before and record.keys() & {"label", "class", "score"}:
            self.rows.skipped["record"] += 1

    def _note_image(self, record: dict[str, Any]) -> None:
        names = [fields.label_text(record[key]) for key in fields.IMAGE if key in record]
        names += filter(
            IMAGE_FILE.search, (fields.label_text(record.get(key)) for key in ("name", "sourceref"))
        )
        if name := next(filter(None, names), ""):
            self._image = name.strip()
            self.rows.image(self._image, *(record[key] for key in fields.size_fields(frozenset(record))))

    def _add(self, record: dict[str, Any], where: str, parent: str) -> bool:
        """Add the record's own boxes, if it has any."""
        label, score = fields.value_of(fields.LABEL, record), fields.value_of(fields.SCORE, record)
        if isinstance(extra := record.get("data"), dict):  # where supervision keeps the names
            label = extra.get("class_name", label)
        if isinstance(reply := record.get("suffix"), str) and "prefix" in record:
            self._state(where, tokens.PALIGEMMA)
            tokens.add_locations(self.rows, reply, where)
        elif via := fields.first_of(VIA_SHAPES, record):
            self._add_via(record[via], record.get("regionattributes"), where)
        elif fields.box_fields(frozenset(record)):
            is_roboflow = "confidence" in record and (parent == "predictions" or "detectionid" in record)
            self._add_fields(record, where, label, score, centred=is_roboflow)
        elif key := fields.first_of(BOX_KEYS, record):
            self._add_under(_telling_key(key, record), record[key], where, label, score)
        else:
            return False
        return True

    def _add_fields(self, record: dict[str, Any], where: str, label: Any, score: Any, centred: bool) -> bool:
        """A box with a key for each number. Roboflow and Create ML are `centred`: x, y is the middle."""
        if not (found := fields.box_fields(frozenset(record))):
            return False
        names, form = found
        values = [record[name] for name in names]
        numbers = (
            self.rows.numbers(where, names, values) if len(names) == 4 else self.rows.hull(where, values)
        )
        self._state(where, RECORD_FORMS["centre-size" if centred and names[0] == "x" else form])
        self._forms = () if centred else DISPUTED.get(names[0], ())
        self.rows.add(where, numbers, fields.label_text(label), score)
        return True

    def _add_under(self, key: str, value: Any, where: str, label: Any, score: Any) -> None:
        """One box under `key`, or a list of them beside lists of labels and scores."""
        self._names_boxes = True
        if isinstance(value, str):
            value = re.findall(r"[^\s,;\[\]()]+", value)
        if isinstance(value, dict):
            self._add_inner(key, _plain_keys(value), where, label, score)
        elif not isinstance(value, list):
            raise self.rows.refusal(where, f"{key} is {quoted(value)}, not a list of numbers")
        elif value and not isinstance(value[0], list | dict):
            self._add_numbers(key, value, where, label, score)
        elif not key.startswith("point") and len(value) > 1 and all(_is_pair(item) for item in value):
            self._state(where, BOX_KEYS[key] if BOX_KEYS[key].form == "corners" else RECORD_FORMS["corners"])
            corners = self.rows.hull(where, [number for pair in value for number in pair])
            self.rows.add(where, corners, fields.label_text(label), score)
        else:
            labels, scores = (self._column(where, column, len(value)) for column in (label, score))
            for number, item in enumerate(value):
                self._add_under(key, item, f"{where}, box {number + 1}", labels[number], scores[number])

    def _add_inner(self, key: str, inner: dict[str, Any], where: str, label: Any, score: Any) -> None:
        label, score = (
            fields.value_of(fields.LABEL, inner, label),
            fields.value_of(fields.SCORE, inner, score),
        )
        centred = key == "coordinates"
        if not (self._add_fields(inner, where, label, score, centred) or self._add(inner, where, key)):
            raise self.rows.refusal(where, f"{key} lacks one of its fields, such as xmin, ymin, xmax, ymax")

    def _add_numbers(self, key: str, values: list[Any], where: str, label: Any, score: Any) -> None:
        wanted = 2 if key.startswith("point") else 4
        numbers = self.rows.numbers(where, [f"{key}[{i}]" for i in range(len(values))], values)
        if len(numbers) == 5 and score is None and 0 <= numbers[4] <= 1:
            score = numbers.pop()
        if len(numbers) != wanted:
            raise self.rows.refusal(where, f"{key} has {len(values)} numbers, not {wanted}")
        self._state(where, BOX_KEYS[key])
        self._forms = self._forms or DISPUTED.get(key, ())
        if wanted == 2:
            self.rows.add_shape(where, ShapeKind.POINT, numbers, fields.label_text(label), score)
        else:
            self.rows.add(where, numbers, fields.label_text(label), score)

    def _column(self, where: str, given: Any, length: int) -> list[Any]:
        if isinstance(given, list) and len(given) != length:
            raise self.rows.refusal(where, f"there are {length} boxes but {len(given)} labels or scores")
        return given if isinstance(given, list) else [given] * length

    def _add_via(self, shape: Any, attributes: Any, where: str) -> None:
        """A region of the VGG Image Annotator. The annotator chooses the label's key."""
        if not isinstance(shape, dict) or not shape:
            return
        values = attributes.values() if isinstance(attributes, dict) else ()
        label = next(filter(None, map(fields.label_text, values)), "")
        xs, ys = shape.get("all_points_x"), shape.get("all_points_y")
        if shape.get("name") == "polygon" and isinstance(xs, list) and isinstance(ys, list):
            x1, y1, x2, y2 = self.rows.hull(where, [n for pair in zip(xs, ys, strict=False) for n in pair])
            shape = {"x": x1, "y": y1, "width": x2 - x1, "height": y2 - y1}
        if not self._add_fields(shape, where, label, None, centred=False):
            self.rows.skipped[fields.label_text(shape.get("name")) or "region"] += 1

    def _state(self, where: str, says: Reading) -> None:
        if self._says is not says and self._says not in (None, says):
            raise self.rows.refusal(where, "this box is written in another way than those before it")
        self._says = says


def _telling_key(key: str, record: dict[str, Any]) -> str:
    """In place of a key that leaves the form open, one that names it, if the rest of the record does."""
    if BOX_KEYS[key].form != "auto":
        return key
    stated = fields.value_of(_FORM_KEYS, record)
    if match := _STATED_FORM.search(stated.lower() if isinstance(stated, str) else ""):
        return match[0].replace("xywh", "ltwh")
    is_coco = key == "bbox" and "categoryid" in record and stated is None
    return "ltwh" if is_coco else key


def _plain_keys(record: dict[Any, Any]) -> dict[str, Any]:
    return {fields.plain(name): value for name, value in record.items() if value is not None}


def _within(where: str, part: str) -> str:
    return f"{where}, {part}" if where else part


def _is_word(item: Any) -> bool:
    return isinstance(item, str) and not re.fullmatch(r"[-+\d.eE ]*\d[\d. ]*", item[:40])


def is_row(value: Any) -> bool:
    """A flat list, most of it numbers."""
    if not isinstance(value, list) or any(isinstance(item, list | dict) for item in value):
        return False
    return 2 * sum(map(_is_word, value)) < len(value)


def _is_pair(value: Any) -> bool:
    return isinstance(value, list) and len(value) == 2


def _nested_row(value: list[Any]) -> list[Any] | None:
    """A tuple such as ("cup", 0.9, [1, 2, 3, 4]) as one flat row, its box first."""
    inner = [item for item in value if isinstance(item, list | dict)]
    if len(inner) == 1 < len(value) <= 3 and is_row(inner[0]):
        return [*inner[0], *(item for item in value if item is not inner[0])]
    return None
