"""COCO's annotation records: new ones, and changes to those of a file."""

import json
import re
from typing import Any

import msgspec
import numpy as np

from geomviz.core.errors import InputError, quoted, spelt
from geomviz.core.limits import MAX_COORDINATE
from geomviz.core.result import Finding
from geomviz.core.words import listed, number
from geomviz.formats.boxes.coco import Catalogue, Id, without_nan
from geomviz.formats.boxes.raw import Raw
from geomviz.formats.boxes.write.classes import plain_numbers
from geomviz.formats.boxes.write.edits import POINTS, RINGS, Change, FileEdits, Row, same
from geomviz.formats.boxes.write.export import DECIMALS
from geomviz.formats.boxes.write.json_text import JsonObject, edited_array, with_numbers
from geomviz.geometry.rectangles import clipped

_NUMBER_LIST = re.compile(r"\[[\[\s]*[-\d]")
_MASK = re.compile(r"\{\s*\"")


class _Ids(msgspec.Struct, gc=False):
    image_id: Id
    category_id: Id | None = None
    id: Any = None


def new_fields(row: Row) -> dict[str, Any]:
    """Those of a new annotation, but for its ids."""
    bbox = [round(value, DECIMALS) for value in row.box]
    fields: dict[str, Any] = {"bbox": bbox, "area": round(_area(row), DECIMALS), "iscrowd": 0}
    # pycocotools takes a list of four numbers for a box, and cannot draw fewer.
    if rings := [ring.xy.round(DECIMALS) for ring in row.of_kind(*RINGS) if len(ring.xy) > 2]:
        fields["segmentation"] = [ring.ravel().tolist() for ring in rings]
    if row.of_kind(*POINTS):
        points = row.keypoints().round(DECIMALS)
        fields["keypoints"] = [
            int(value) if value.is_integer() else value for value in points.ravel().tolist()
        ]
        fields["num_keypoints"] = int((points[:, 2] > 0).sum())
    return fields | ({} if row.score is None else {"score": row.score})


class CocoPatch:
    """Makes the edits in the text of instances or results."""

    def __init__(self, raw: Raw, edits: FileEdits) -> None:
        self._raw, self._edits = raw, edits
        self._image_of = {key: image for image, key in enumerate(raw.image_ids)}
        self._catalogue: Catalogue | None = None
        self._ids: list[_Ids] = []
        self._category_ids: dict[str, Id | None] = {}
        self._new_categories: list[dict[str, Any]] = []
        self._unmoved: set[str] = set()

    def applied(self, text: str) -> str:
        if text.lstrip().startswith("["):
            return self._annotations(text)
        document = JsonObject(text, large=True)
        self._catalogue = msgspec.json.decode(without_nan(text.encode()), type=Catalogue, strict=False)
        document["annotations"] = self._annotations(document["annotations"])
        if self._catalogue.images:
            document["images"] = edited_array(document["images"], self._image)
        if self._new_categories:
            known = document.get("categories", "[]")
            document["categories"] = edited_array(known, lambda _, item: item, self._new_categories)
        return str(document)

    def findings(self) -> list[Finding]:
        text = f"Any coordinates in {listed([key[:40] for key in sorted(self._unmoved)])} are not moved."
        return [Finding(text, "warning")] if self._unmoved else []

    def _image(self, index: int, text: str) -> str | None:
        assert self._catalogue
        if (image := self._image_of.get(str(self._catalogue.images[index].id))) is None:
            return None
        if image not in self._edits.sizes:
            return text
        record = JsonObject(text)
        for key, side in zip(("width", "height"), self._edits.sizes[image], strict=True):
            if record.value(key) != side:
                record[key] = str(side)
        return str(record)

    def _annotations(self, text: str) -> str:
        self._ids = msgspec.json.decode(without_nan(text.encode()), type=list[_Ids], strict=False)
        catalogue = self._catalogue or Catalogue()
        names = {**self._raw.declared.names, **catalogue.declared().names}
        # The names given for results are those of the instances, whose ids the results use.
        given = [] if self._catalogue else [int(key) for key in names if plain_numbers([key])]
        for key in [
            *(one.id for one in catalogue.categories),
            *(one.category_id for one in self._ids),
            *given,
        ]:
            self._category_ids.setdefault(names.get(str(key), str(key)), key)
        image_ids = {
            str(key): key
            for key in (*(one.image_id for one in self._ids), *(one.id for one in catalogue.images))
        }
        added, first = [], _next_id([one.id for one in self._ids])
        for new_id, row in enumerate(self._edits.added, first):
            ids = {
                "image_id": image_ids.get(self._raw.image_ids[row.image]),
                "category_id": self._category(row.label),
            }
            added.append(({"id": new_id} if self._catalogue else {"score": 1.0}) | ids | new_fields(row))
        return edited_array(text, self._annotation, added)

    def _annotation(self, index: int, text: str) -> str | None:
        image = self._image_of.get(str(self._ids[index].image_id))
        if image is None or index in self._edits.deleted:
            return None
        change, resized = self._edits.changed.get(index), image in self._edits.sizes
        if not (change or resized):
            return text
        record = JsonObject(text)
        has_mask = bool(_MASK.match(record.get("segmentation", "")))
        if has_mask and (resized or (change and not _mask_follows(record, change))):
            raise InputError(
                f"{self._raw.name}, annotation {index + 1}: its run-length mask cannot follow the change of "
                "coordinates. Leave them as they are, or save the boxes without masks, as CSV, VOC or YOLO."
            )
        if resized:
            others = set(record).difference(("bbox", "segmentation", "keypoints"))
            self._unmoved.update(key for key in others if _NUMBER_LIST.match(record[key]))
        if change:
            _move(record, change, has_mask)
            self._relabel(record, change)
        return str(record)

    def _relabel(self, record: JsonObject, change: Change) -> None:
        before, after = change
        if after.label != before.label:
            record["category_id"] = json.dumps(self._category(after.label))
            if "category_name" in record:
                record["category_name"] = json.dumps(after.label)
        if after.score != before.score:
            record["score"] = json.dumps(after.score)

    def _category(self, label: str) -> Id | None:
        if label in self._category_ids:
            return self._category_ids[label]
        if self._catalogue:
            taken = [*(one.id for one in self._catalogue.categories), *self._category_ids.values()]
            self._category_ids[label] = new_id = _next_id(taken)
            self._new_categories.append({"id": new_id, "name": label or "object"})
            return new_id
        if not plain_numbers([label]):
            raise InputError(
                f"COCO results hold category ids, and the label {quoted(label)} has none. Label the box with "
                f"a number, give the instances file with {spelt('names')}, or save in another format."
            )
        return int(label)


def _move(record: JsonObject, change: Change, has_mask: bool) -> None:
    before, after = change
    if record.value("bbox") and not same(before.box, after.box).all():
        record["bbox"] = with_numbers(record["bbox"], after.box)
    if before.of_kind(*RINGS):
        rings = [ring.xy.ravel().tolist() for ring in after.of_kind(*RINGS)]
        record["segmentation"] = _with_rings(record["segmentation"], rings)
    if before.of_kind(*POINTS):
        old, new = before.keypoints(), after.keypoints()
        written = np.array(record.value("keypoints"), dtype=np.float64).reshape(-1, 3)
        new = new if len(new) == len(old) else 0 * old
        record["keypoints"] = with_numbers(
            record["keypoints"], np.where(same(old, new), written, new).ravel().tolist()
        )
        if "num_keypoints" in record and ((old[:, 2] > 0) != (new[:, 2] > 0)).any():
            record["num_keypoints"] = str((new[:, 2] > 0).sum())
    if (
        not has_mask
        and isinstance(area := record.value("area"), int | float)
        and abs(area) <= MAX_COORDINATE**2
    ):
        # Tools differ on what the area is of, so it changes by the same factor as the outline's does.
        old_area, new_area = _area(before), _area(after)
        if not same(old_area, new_area):
            record["area"] = number(area * new_area / old_area if old_area else new_area, DECIMALS)


def _with_rings(text: str, rings: list[list[float]]) -> str:
    if text.count("[") == 1:  # Some tools write a lone polygon without the outer list.
        return with_numbers(text, rings[0]) if len(rings) == 1 else json.dumps(rings)
    left = iter(rings)

    def ring(_: int, old: str) -> str | None:
        if not old.strip("[] \t\r\n"):
            return old
        return with_numbers(old, new) if (new := next(left, None)) else None

    return edited_array(text, ring)


def _mask_follows(record: JsonObject, change: Change) -> bool:
    """Whether the box lost nothing but what lay beyond the mask's image."""
    old, new = (np.add(row.box, [0, 0, *row.box[:2]]) for row in change)
    try:
        height, width = map(float, record.value("segmentation")["size"])
    except (KeyError, TypeError, ValueError, OverflowError):
        return bool(same(old, new).all())
    return bool((same(old, new) | same(clipped(old, (0, 0, width, height)), new)).all())


def _area(row: Row) -> float:
    rings = [ring.xy - ring.xy[0] for ring in row.of_kind(*RINGS)]
    doubled = sum(abs(xy[:-1, 0] @ xy[1:, 1] - xy[1:, 0] @ xy[:-1, 1]) for xy in rings)
    return float(doubled / 2 if rings else abs(row.box[2] * row.box[3]))


def _next_id(taken: list[Any]) -> int:
    return (
        max((int(key) for key in taken if isinstance(key, int) or plain_numbers([str(key)])), default=0) + 1
    )
