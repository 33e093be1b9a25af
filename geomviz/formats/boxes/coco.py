"""COCO instances and results. Typed decoding skips the polygons, and no Python code runs for each box."""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import chain, compress
from operator import attrgetter

import msgspec
import numpy as np

from geomviz.core.arrays import Ints
from geomviz.core.limits import MAX_COORDINATE
from geomviz.core.result import Finding
from geomviz.core.words import count
from geomviz.formats.boxes.content import Content, first_record
from geomviz.formats.boxes.fields import label_text
from geomviz.formats.boxes.known import Reader
from geomviz.formats.boxes.numerals import parse_numbers, refusal
from geomviz.formats.boxes.raw import Raw, declared_sizes, indices, relabelled
from geomviz.formats.boxes.reading import Reading
from geomviz.geometry.boxes import Boxes

SAYS = Reading(format="coco", order="xy", form="corner-size", units="pixels", origin=0)

Id = int | str


class _Annotation(msgspec.Struct, gc=False):
    image_id: Id
    category_id: Id | None = None
    bbox: tuple[float, ...] | None = None
    score: float | None = None


class _Result(msgspec.Struct, gc=False):
    image_id: Id
    category_id: Id
    bbox: tuple[float, ...]
    score: float | None = None
    category_name: str | None = None


class _Image(msgspec.Struct, gc=False):
    id: Id
    file_name: str | None = None
    width: float | None = None
    height: float | None = None


class _Category(msgspec.Struct):
    id: Id
    name: Id | None = None


class Catalogue(msgspec.Struct, kw_only=True):
    """What an instances file says of its classes and images."""

    categories: list[_Category] = []
    images: list[_Image] = []

    def classes(self) -> dict[str, str]:
        return {str(category.id): label_text(category.name).strip() for category in self.categories}

    def entries(self) -> dict[str, tuple[str, float, float]]:
        """Name, width and height by image id."""
        return {str(i.id): (i.file_name or str(i.id), i.width or 0, i.height or 0) for i in self.images}


class _Instances(Catalogue):
    annotations: list[_Annotation]


_DECODER = msgspec.json.Decoder(_Instances | list[_Result], strict=False)


def _decoded(content: Content) -> _Instances | list[_Result] | None:
    """The fast way in. None if this is not COCO in well-formed UTF-8 JSON."""
    if content.json_bytes is None:
        return None
    try:
        document = _DECODER.decode(content.json_bytes)
    except msgspec.ValidationError as error:
        # Once one annotation has been read, the file is COCO and the fault is its own.
        if re.search(r"`\$(\.annotations)?\[[1-9]", str(error)):
            raise
        return None
    except (msgspec.DecodeError, UnicodeError, RecursionError):
        return None
    return document if _has_content(document) else None


def _claims(content: Content) -> bool:
    if content.parsed(_decoded):
        return True
    if not content.keys & {"images", "categories", "category_id"}:
        return False
    if isinstance(value := content.value, dict):
        return "annotations" in value and ("images" in value or "categories" in value)
    first = first_record(value)
    return isinstance(first, dict) and first.keys() >= {"image_id", "category_id", "bbox"}


def _read(content: Content, reading: Reading) -> Raw:
    document = content.parsed(_decoded) or msgspec.convert(content.value, _DECODER.type, strict=False)
    return _raw(content.name, document)


COCO = Reader(_claims, _read)


def _has_content(document: _Instances | list[_Result]) -> bool:
    return bool(document if isinstance(document, list) else document.annotations or document.images)


def _raw(name: str, document: _Instances | list[_Result]) -> Raw:
    shapes: Sequence[_Annotation | _Result]
    if isinstance(document, list):
        shapes, where, entries = document, "item", {}
        classes = {str(shape.category_id): shape.category_name for shape in document if shape.category_name}
    else:
        shapes, where, entries = document.annotations, "annotation", document.entries()
        classes = document.classes()
    boxes = _boxes(name, where, shapes)
    image_ids, image_of = _distinct(filter(attrgetter("bbox"), shapes), "image_id")
    index = {key: row for row, key in enumerate(entries)}
    image_of = indices(image_ids, index)[image_of]
    images = [entries.get(key, (key, 0, 0)) for key in index] or [("", 0, 0)]
    unlisted = len(index) - len(entries) if entries else 0
    warning = f"{name} has boxes for {count(unlisted, 'image id')} missing from its list of images."
    return Raw(
        relabelled(boxes, (classes.get(key) or key for key in boxes.names)),
        image_of,
        tuple(image[0] for image in images),
        declared_sizes([image[1:] for image in images]),
        SAYS,
        name=name,
        outlined=np.zeros(len(boxes), dtype=np.bool_),
        skipped={"annotation": len(shapes) - len(boxes)} if len(shapes) > len(boxes) else {},
        findings=(Finding(warning, "warning"),) if unlisted else (),
    )


def _boxes(name: str, where: str, shapes: Sequence[_Annotation | _Result]) -> Boxes:
    """The shapes that have a `bbox`, each named by its category id."""
    has_box = list(map(bool, map(attrgetter("bbox"), shapes)))
    boxed = list(compress(shapes, has_box))
    fours = list(map(attrgetter("bbox"), boxed))
    if set(map(len, fours)) - {4}:
        row = next(row for row, shape in enumerate(shapes) if shape.bbox and len(shape.bbox) != 4)
        raise refusal(name, f"{where} {row + 1}", "bbox is not the four numbers x, y, width, height")
    numbers = np.fromiter(chain.from_iterable(fours), np.float64, 4 * len(fours)).reshape(-1, 4)
    records = np.flatnonzero(has_box)
    if len(bad := np.flatnonzero(~(np.abs(numbers) <= MAX_COORDINATE).all(axis=1))):
        parse_numbers(name, fours[bad[0]], lambda at: (f"{where} {records[bad[0]] + 1}", f"bbox[{at}]"))
    category_ids, classes = _distinct(boxed, "category_id")
    given = list(map(attrgetter("score"), boxed))
    scores = np.full(len(given), np.nan) if given.count(None) == len(given) else np.array(given, np.float64)
    return Boxes(numbers, classes, tuple(category_ids), scores, records=records)


def _distinct(shapes: Iterable[_Annotation | _Result], field: str) -> tuple[list[str], Ints]:
    """The different ids in a field, as text, and each shape's place among them."""
    ids = list(map(attrgetter(field), shapes))
    if set(map(type, ids)) == {int}:
        with suppress(OverflowError):
            numbers, places = np.unique(np.fromiter(ids, np.int64, len(ids)), return_inverse=True)
            return list(map(str, numbers.tolist())), places
    index: dict[Id | None, int] = {}
    places = indices(ids, index)
    return ["" if key is None else str(key) for key in index], places
