"""Boxes in lists and dictionaries, as detectors print them and vision-language models reply."""

from array import array
from collections.abc import Mapping
from dataclasses import replace
from itertools import compress
from operator import not_
from typing import Any, NamedTuple

from geomviz.core.errors import InputError, quoted
from geomviz.core.result import Finding
from geomviz.core.words import listed
from geomviz.formats.boxes import fields
from geomviz.formats.boxes.alike import Alike, ColumnDecoder, alike
from geomviz.formats.boxes.bare import BareRow, BareRows, add_bare
from geomviz.formats.boxes.enclosing import class_names, image_size, is_batch, is_result
from geomviz.formats.boxes.fields import BOX_KEYS, IMAGE_FILE, PLACE, RECORD_FORMS, label_text
from geomviz.formats.boxes.keys import LISTS_OF_BOXES, Keys, keys_in
from geomviz.formats.boxes.long_json import LongList
from geomviz.formats.boxes.outlines import is_pairs, is_row, is_word
from geomviz.formats.boxes.packed import Groups, flattened
from geomviz.formats.boxes.raw import Raw
from geomviz.formats.boxes.reading import Reading
from geomviz.formats.boxes.record_boxes import OtherWay, RecordBoxes
from geomviz.geometry.shapes import ShapeKind

_LISTS_OF_ROWS = ("", "detections", "predictions", "results", "objects", "data", "output", "points")
_OF_AN_OBJECT = {"label", "class", "category", "score"}
_Keyed = tuple[dict[str, Any], Keys]
_NESTED = (dict, list)
_LONGEST_TUPLE = 4
_MOST_WITHOUT_BOXES = 50_000


class _Above(NamedTuple):
    """What holds for each item of a list, as `walk_item` takes it."""

    key: str
    label: Any
    score: Any
    batch: bool


class Records(RecordBoxes):
    """Walks a value and gathers its boxes. Bare rows of numbers count only where no key names a box."""

    def __init__(self, name: str, reading: Reading, roles: Mapping[str, str] | None = None) -> None:
        super().__init__(name, reading, roles)
        self._image = ""
        self._is_file = False
        """Whether a record above this one named the image's file."""
        self._entered = array("i")
        """The number of each image, as often as the walk came to it."""
        self._numbered = 0
        """How many images have a number for a name."""
        self._in_numbered = False
        self._in_named = False
        """Whether the boxes that come next belong to an image that was named."""
        self.like_reply = False
        """Whether a label stands right against its boxes, as in InternVL's `cup[[1, 2, 3, 4]]`."""
        self._bare = BareRows()
        self._walked = 0

    def raw(self, may_be_empty: bool = False) -> Raw:
        if not (may_be_empty or self.has_boxes()):
            raise self.without_boxes()
        self._first = None  # It may hold all of the file.
        if self._numbered > 1:
            text = f"{self._numbered:,} results name no image. They are taken as image 1, image 2 and so on."
            self.rows.findings.append(Finding(text))
        raw = replace(self._raw(), like_reply=self.like_reply)
        return replace(raw, image_names=("",)) if self._numbered == len(raw.image_names) == 1 else raw

    def without_boxes(self) -> InputError:
        return self._unknown("it holds no boxes under a key such as xyxy or bbox")

    def _raw(self) -> Raw:
        if self._says is None and not len(self.rows):
            return self.rows.raw(add_bare(self.rows, self._bare, self._reading))
        self.rows.skipped["row of numbers"] += len(self._bare)
        says = self._says or RECORD_FORMS["corners"]
        open_ends = Reading(angle=self._angle, score_column="last" if self._fifth else "auto")
        return self.rows.raw(says.over(open_ends), self._forms)

    def add_row(self, row: BareRow) -> None:
        self._bare.append(row._replace(image=self._image) if self._image else row)

    def add_table_row(self, cells: dict[str, Any], where: str) -> None:
        """One that gives no box is counted, unless it is VIA's for an image without regions."""
        before = len(self.rows) + self.rows.skipped.total()
        self.walk(cells, where)
        if len(self.rows) + self.rows.skipped.total() == before and not self._keyed(cells)[1].via:
            self.rows.skipped["row"] += any(cells.values())

    def has_boxes(self) -> bool:
        return bool(self._names_boxes or self._bare or len(self.rows))

    def walk(
        self,
        value: Any,
        where: str,
        key: str = "",
        label: Any = None,
        score: Any = None,
        keyed: _Keyed | None = None,
    ) -> None:
        """`key` is the one under which the value was found; `label` and `score` stand above it.

        `keyed` is what `_keyed` has made of it, if that was asked.
        """
        self._walked += 1
        if self._walked > _MOST_WITHOUT_BOXES and not self.has_boxes():
            raise self._unknown(f"it holds no boxes in its first {_MOST_WITHOUT_BOXES:,} values")
        if self._first is None:
            self._first = value
        if isinstance(value, dict):
            self._record(*keyed or self._keyed(value), where, key, label, score)
        elif value == []:
            self._names_boxes |= key in LISTS_OF_BOXES
        elif is_row(value):
            if key in _LISTS_OF_ROWS and not self._within_box:
                words = " ".join(filter(is_word, value)) or label_text(label)
                self.add_row(BareRow(where or "the list", [one for one in value if not is_word(one)], words))
        elif isinstance(value, list):
            self._list(value, where, key, label, score)

    def walk_item(
        self, value: Any, where: str, key: str = "", label: Any = None, score: Any = None, batch: bool = False
    ) -> None:
        """One of several. If it is an image's result, or one of a `batch`, it is an image of its own."""
        may_be_image = not (self._in_named or self._within_box or label)
        keyed = self._keyed(value) if may_be_image and isinstance(value, dict) else None
        if not (may_be_image and (batch or (keyed and is_result(*keyed)))):
            self.walk(value, where, key, label, score, keyed)
            return
        self._leave_numbered()
        self._numbered += 1
        self._enter(f"image {self._numbered}", named=False)
        self.walk(value, where, key, label, score, keyed)
        self._in_numbered = self._in_named = False

    def _enter(self, image: str, *size: Any, named: bool = True) -> None:
        self._leave_numbered()
        self._image, self._in_named, self._in_numbered = image, named, not named
        self._entered.append(self.rows.image(image, *size))

    def _leave_numbered(self) -> None:
        """A result needs no number if the images are named, or numbered, further in."""
        if self._in_numbered and self._bare.last_image != self._image:
            self._numbered -= self.rows.forget_image()
        self._in_numbered = False

    def _list(self, value: list[Any], where: str, key: str, label: Any, score: Any) -> None:
        if key in _LISTS_OF_ROWS and len(value) <= _LONGEST_TUPLE:
            self._check_complete(value := list(value), where)
            if self._add_tuple(value, where, key):
                return
        above = _Above(key, label, score, key in _LISTS_OF_ROWS and is_batch(value))
        if not isinstance(value, LongList):
            self._items(value, where, 1, above)
            return
        first, decoder = 1, ColumnDecoder(()) if self._may_be_alike(above) else None
        for batch in value.batches:
            columns = decoder.columns(batch) if decoder else {}
            if columns and (rest := alike(columns)) and not rest.totals:
                record = {name: column[0] for name, column in columns.items()}
                self.walk_item(record, f"{_item_of(where)}{first}", *above)
                self._add_alike(rest, _item_of(where), first)
            else:
                self._items(items := batch.decoded(object), where, first, above)
                is_hopeful = not columns and set(map(type, items)) == {dict}
                decoder = ColumnDecoder(decoder.names.union(*items)) if decoder and is_hopeful else None
                del items
            first += batch.total

    def _check_complete(self, items: list[Any], where: str) -> None:
        if "..." in items and not self._within_box:
            raise self.rows.refusal(where or "the list", "rows were left out of the printout at '...'")

    def _may_be_alike(self, above: _Above) -> bool:
        return above.label is above.score is None and not (self._roles or self._within_box)

    def _items(self, items: list[Any], where: str, first: int, above: _Above) -> None:
        """Those of a list from the one numbered `first`."""
        self._check_complete(items, where)
        if self._walked <= 4 and first == 1 and isinstance(items[0], dict):
            self._first = items[0]
        where, may_be_alike = _item_of(where), self._may_be_alike(above)
        for at, item in enumerate(items):
            before, was_named = len(self.rows), self._in_named
            self.walk_item(item, f"{where}{first + at}", *above)
            if may_be_alike and len(self.rows) > before:
                if (rest := alike(items[at:])) and not (rest.totals and was_named):
                    self._add_alike(rest, where, first + at)
                    return
                may_be_alike = False

    def _add_alike(self, rest: Alike, where: str, walked: int) -> None:
        """The items that follow the one numbered `walked`."""
        rows = self.rows
        images, (last, fields) = rows.images(rest.images, *rest.sizes), rows.last_place
        if images:
            self._image = rest.images[-1]
            self._entered.extend(dict.fromkeys(images))
        self._walked += len(rest.labels)
        rows.unused.update(rest.unused)
        if not rest.totals:
            rows.extend(where, walked + 1, rest.numbers, rest.labels, fields, None, rest.scores, (), images)
            return
        within = last.removeprefix(f"{where}{walked}").rstrip("0123456789")
        groups = Groups([f"{where}{n}{within}" for n, _ in enumerate(images, walked + 1)], rest.totals)
        rows.extend(groups, 1, rest.numbers, rest.labels, fields, None, rest.scores, (), images)

    def _add_tuple(self, value: list[Any], where: str, key: str) -> bool:
        """A row such as ("cup", 0.9, [1, 2, 3, 4]), a quadrilateral with its text, or a rotated box."""
        first, *rest = value
        rest = rest[0] if len(rest) == 1 and isinstance(rest[0], list) else rest
        if is_pairs(first) and len(first) > 2 and rest and isinstance(rest[0], str):
            self._state(where, RECORD_FORMS["corners"])
            self.rows.add_outline(where, flattened(first), rest[0], rest[1] if rest[1:] else None)
        elif where and _is_rectangle(value):
            self.rows.add_shape(where, ShapeKind.ROTATED, flattened(value))
        elif len(value) == 3 and is_pairs(value[:2]) and isinstance(value[2], float):  # OpenCV's RotatedRect
            self._state(where, RECORD_FORMS["centre-size"])
            self._angle = "degrees"
            self.rows.add(where, flattened(value[:2]), angle=value[2])
        else:
            inner = [item for item in value if isinstance(item, list | dict)]
            if not (len(inner) == 1 < len(value) <= 3 and is_row(inner[0])):
                return False
            self.walk([*inner[0], *(item for item in value if item is not inner[0])], where, key)
        return True

    def _record(
        self, record: dict[str, Any], keys: Keys, where: str, parent: str, label: Any, score: Any
    ) -> None:
        entered, bare, of_image = len(self._entered), len(self._bare), self._in_numbered or not where
        was_named = self._in_named
        named_image = self._note_image(record, keys) if keys.images or keys.files else ""
        if keys.label and not (keys.label in keys.files and record[keys.label] == named_image):
            label = record[keys.label]
        score = record[keys.score] if keys.score else score
        if keys.label == "tags" and keys.box in ("boxes", "bboxes"):  # They are the image's, not one a box.
            label = None
        before, rows = len(self.rows), self.rows
        if boxed := self._add(record, keys, where or "the record", parent, label, score):
            rows.unused.update(record.keys() - keys.used)
        # What the outermost record, or one of an image, is called says nothing of each box.
        if boxed or not where or named_image or isinstance(label, list) or isinstance(score, list | dict):
            label = score = None
        groups, used = [], set[str]()
        fruitful = bytearray(len(record))  # For each key, whether it led to boxes or images.
        depth, was_file = self._within_box, self._is_file
        for place, (name, value) in enumerate(record.items()):
            if (
                (boxed and name in keys.used)
                or not isinstance(value, _NESTED)
                or (boxed and fields.plain(name) in BOX_KEYS)
            ):
                continue
            found, names_image = len(rows), bool(IMAGE_FILE.search(name))
            so_far = len(self._bare) + len(self._entered)
            if names_image:
                self._enter(name)
            within = f"{where}, {quoted(name, 30)}" if where else quoted(name, 30)
            self._within_box = depth + boxed
            self._is_file = was_file or names_image or bool(IMAGE_FILE.search(named_image))
            try:
                self.walk(value, within, "" if names_image else fields.plain(name), label, score)
            except OtherWay:
                if not boxed:
                    raise
                rows.skipped["inner boxes in another form"] += 1
            if gave_rows := len(rows) > found:
                rows.unused.discard(name)
                groups += [name] * (not (where or self._image))
                used.update(self._use_metadata(record, f"{name}-metadata", found))
            fruitful[place] = gave_rows or len(self._bare) + len(self._entered) > so_far
        self._within_box, self._is_file = depth, was_file
        if (has_rows := len(rows) > before) or len(self._bare) > bare:
            if keys.size or keys.about_image:
                used.update(self._use_size(record, keys, entered, (of_image or bool(named_image)), boxed))
            for name in keys.class_maps:
                if rows.name_classes(before, class_names(record[name], may_be_list=not boxed)):
                    used.add(name)
            if not boxed:
                used.update(name for name, one in ((keys.label, label), (keys.score, score)) if name and one)
                idle = () if all(fruitful) else compress(record.items(), map(not_, fruitful))
                rest = (name for name, value in idle if value not in ("", [], {}))
                rows.unused.update(name for name in rest if name not in keys.images[:1])
            if rows.unused:
                rows.unused.difference_update(used, compress(record, fruitful))
            if named_image:
                rows.unused.difference_update(name for name in keys.files if record[name] == named_image)
                self._in_named = was_named
        if len(groups) > 1 and not (boxed or self._image or where):
            shown = listed([quoted(name, 30) for name in groups], 3)
            rows.findings.append(Finding(f"The boxes under {shown} are all taken as one image's.", "warning"))
        if not (has_rows or self._within_box) and keys.spelt.keys() & _OF_AN_OBJECT:
            rows.skipped["record"] += not boxed

    def _use_size(
        self, record: dict[str, Any], keys: Keys, entered: int, of_image: bool, boxed: bool
    ) -> tuple[str, ...]:
        """Give it to the images since `entered`. The keys that held it."""
        names, size = image_size(record, keys, of_image and (not boxed or is_result(record, keys)))
        if size:
            known, since = self.rows.listed, self._entered[entered:]
            images = (known.names[image] for image in since if image < len(known.names))
            for image in images if since else [self._image]:
                known.offer_size(image, *size)
        return names

    def _use_metadata(self, record: dict[str, Any], name: str, first: int) -> list[str]:
        """SageMaker Ground Truth names the classes of `job` in `job-metadata`."""
        if not isinstance(metadata := record.get(name), dict):
            return []
        for key in keys_in(metadata).class_maps:
            if self.rows.name_classes(first, class_names(metadata[key], may_be_list=True)):
                self.rows.unused.update(f"{other} (metadata)" for other in metadata if other != key)
                return [name]
        return []

    def _note_image(self, record: dict[str, Any], keys: Keys) -> str:
        named = [key for key in keys.images if not isinstance(record[key], dict | list)]
        # A page or a frame within a named image is still that image.
        names = [record[key] for key in named if not (fields.plain(key) in PLACE and self._is_file)]
        names += [record[key] for key in keys.files if IMAGE_FILE.search(label_text(record[key]))]
        if name := next(filter(None, map(label_text, names)), ""):
            self._enter(name.strip(), *map(record.get, keys.size))
        return name


def _item_of(where: str) -> str:
    return f"{where}, item " if where else "item "


def _is_rectangle(value: list[Any]) -> bool:
    """Whether four points go round a rectangle, or one that normalising has sheared."""
    if len(value) != 4 or not is_pairs(value) or any(type(n) not in (int, float) for n in flattened(value)):
        return False
    a, b, c, d = (complex(*(min(max(n, -1e12), 1e12) for n in point)) for point in value)
    return abs(a + c - b - d) < 0.01 * abs(a - c)
