"""LabelMe's JSON, and that of the editors which extend it."""

import msgspec

from geomviz.formats.boxes.content import Content
from geomviz.formats.boxes.fields import label_text, plain
from geomviz.formats.boxes.known import Reader
from geomviz.formats.boxes.long_json import whole
from geomviz.formats.boxes.nesting import first_record, has_keys
from geomviz.formats.boxes.packed import flattened
from geomviz.formats.boxes.raw import Raw
from geomviz.formats.boxes.reading import Reading, stated
from geomviz.formats.boxes.rows import Rows
from geomviz.geometry.shapes import ShapeKind

_KINDS = {
    "polygon": ShapeKind.POLYGON,
    "rotation": ShapeKind.ROTATED,
    "orientedrectangle": ShapeKind.ROTATED,
    "line": ShapeKind.POLYLINE,
    "linestrip": ShapeKind.POLYLINE,
    "point": ShapeKind.POINT,
    "points": ShapeKind.POINT,
}
_USED = {
    "shapes",
    "points",
    "label",
    "shape_type",
    "score",
    "imagePath",
    "imageWidth",
    "imageHeight",
    "version",
}


class _Shape(msgspec.Struct):
    points: list[tuple[float, float]]
    label: str | int | None = None
    shape_type: str | None = None
    score: float | None = None


class _Document(msgspec.Struct, rename="camel"):
    shapes: list[_Shape]
    image_path: str | None = None
    image_width: float | None = None
    image_height: float | None = None


def _claims(content: Content) -> bool:
    if not (content.keys & {"shapes", "imageData"} and has_keys(content.value, "shapes")):
        return False
    return "imagePath" in content.value or has_keys(first_record(content.value["shapes"]), "points")


def _read(content: Content, reading: Reading) -> Raw:
    document, rows = msgspec.convert(whole(content.value), _Document, strict=False), Rows(content.name)
    rows.image(document.image_path or "", document.image_width, document.image_height)
    for record in (content.value, *content.value["shapes"]):
        rows.unused.update(key for key in record.keys() - _USED if record[key] not in (None, "", {}, []))
    for place, shape in enumerate(document.shapes):
        where, kind, label = f"shape {place + 1}", shape.shape_type or "polygon", label_text(shape.label)
        if plain(kind) == "rectangle":
            if len(shape.points) < 2:
                raise rows.refusal(where, "a rectangle needs two corners")
            xs, ys = zip(*shape.points, strict=True)
            rows.add(where, (min(xs), min(ys), max(xs), max(ys)), label, shape.score, record=place)
        elif plain(kind) in _KINDS:
            rows.add_shape(where, _KINDS[plain(kind)], flattened(shape.points), label, shape.score, place)
        else:
            rows.skipped[kind] += 1
    return rows.raw(stated("labelme"))


LABELME = Reader(_claims, _read)
