"""One image's boxes and shapes exactly as geomviz holds them: for the Code tab and saved workspaces."""

from dataclasses import replace

import msgspec
import numpy as np

from geomviz.core.errors import InputError
from geomviz.core.files import File
from geomviz.core.limits import MAX_COORDINATE
from geomviz.core.result import strict_json
from geomviz.formats.boxes.content import Content
from geomviz.formats.boxes.known import Reader
from geomviz.formats.boxes.raw import Raw
from geomviz.formats.boxes.reading import Reading, stated
from geomviz.geometry.boxes import Boxes
from geomviz.geometry.shapes import Part, ShapeKind, Shapes

_KEY = "geomviz_boxes"


class StoredBoxes(msgspec.Struct, forbid_unknown_fields=True, omit_defaults=True):
    xyxy: list[tuple[float, float, float, float]]
    classes: list[int]
    names: list[str]
    scores: list[float | None]
    records: list[int] | None = None
    parts: list[tuple[int, ShapeKind, list[tuple[float | None, float | None, float | None]]]] = []
    """The box, the kind, and each point's x, y and visibility."""
    keypoint_names: dict[str, tuple[str, ...]] = {}


def stored_boxes(boxes: Boxes) -> StoredBoxes:
    """JSON has null for NaN."""
    parts = [
        (part.row, part.kind, np.column_stack([np.asarray(part.xy), np.asarray(part.visibility)]).tolist())
        for part in boxes.shapes.parts()
    ]
    records = None if boxes.records is None else boxes.records.tolist()
    columns = boxes.xyxy.tolist(), boxes.classes.tolist(), list(boxes.names), boxes.scores.tolist()
    return StoredBoxes(*columns, records, parts, dict(boxes.keypoint_names))


def restored_boxes(stored: StoredBoxes) -> Boxes:
    plain, total = Boxes.of(stored.xyxy, None, np.array(stored.scores, dtype=np.float64)), len(stored.xyxy)
    points = [np.array(rows, dtype=np.float64).reshape(-1, 3) for _, _, rows in stored.parts]
    fits = (
        len(stored.classes) == total
        and all(0 <= index < len(stored.names) for index in stored.classes)
        and (stored.records is None or len(stored.records) == total)
        and all(0 <= row < total for row, _, _ in stored.parts)
        and all(len(xyv) and not (np.abs(xyv) > MAX_COORDINATE).any() for xyv in points)
    )
    if not fits:
        raise ValueError("the columns of its boxes do not agree")
    shapes = Shapes.of(
        Part(row, kind, xyv[:, :2], xyv[:, 2])
        for (row, kind, _), xyv in zip(stored.parts, points, strict=True)
    )
    return replace(
        plain,
        classes=np.array(stored.classes, dtype=np.int64),
        names=tuple(stored.names),
        keypoint_names=stored.keypoint_names,
        shape_source=shapes.take if len(shapes) else None,
        records=None if stored.records is None else np.array(stored.records, dtype=np.int64),
    )


def own_file(boxes: Boxes) -> File:
    return File("boxes.json", strict_json({_KEY: stored_boxes(replace(boxes, records=None))}))


def _read(content: Content, _: Reading) -> Raw:
    try:
        boxes = restored_boxes(msgspec.json.decode(content.text, type=dict[str, StoredBoxes])[_KEY])
    except (ValueError, KeyError, msgspec.DecodeError) as error:
        raise InputError(f"{content.name} is damaged: {error}. Download it again.") from error
    return replace(Raw.of(boxes), name=content.name, reading=stated("geomviz"))


OWN = Reader(lambda content: content.head.lstrip("{ \t\r\n").startswith(f'"{_KEY}"'), _read)
