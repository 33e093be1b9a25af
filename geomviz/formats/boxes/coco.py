"""COCO instances and results. Typed decoding skips the polygons, and no Python code runs for each box."""

import re
from array import array
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import chain, islice
from operator import attrgetter
from typing import Any, NamedTuple, TypeVar, cast

import msgspec
import numpy as np
from numpy.typing import NDArray

from geomviz.core.arrays import Bools, Floats, Ints
from geomviz.core.limits import MAX_COORDINATE
from geomviz.core.long_arrays import FloatRows, blank, in_parts, is_blank, packed, stacked, whole
from geomviz.core.result import Finding
from geomviz.core.texts import held
from geomviz.core.words import count
from geomviz.formats.boxes.coco_shapes import ABSENT, CocoShapes
from geomviz.formats.boxes.fields import label_text
from geomviz.formats.boxes.merge import stacked_angles, stacked_source
from geomviz.formats.boxes.numerals import as_array, parse_numbers, refusal
from geomviz.formats.boxes.original import Declared
from geomviz.formats.boxes.packed import flattened
from geomviz.formats.boxes.raw import Raw, declared_sizes, indices, relabelled, renumbered
from geomviz.formats.boxes.reading import Reading
from geomviz.geometry.boxes import Boxes
from geomviz.geometry.shapes import ShapeSource

COCO_TERMS = Reading(format="coco", order="xy", form="corner-size", units="pixels", origin=0)

Id = int | str
T = TypeVar("T")

_UP_TO_NAN = re.compile(rb'((?:[^"NI]++|"(?:[^"\\]++|\\.)*+")*+)(NaN|Infinity|.|\Z)', re.DOTALL)
GEOMETRY = {"bbox", "segmentation", "keypoints"}
_WRITTEN_AFRESH = {"image_id", "category_id", "category_name", "score", "area", "num_keypoints", *GEOMETRY}
_SAYS_NOTHING = re.compile(rb'0|null|false|""|\[\s*\]|\{\s*\}')


class Record(msgspec.Struct, gc=False):
    image_id: Id
    category_id: Id | None = None
    bbox: tuple[float, ...] | None = None
    score: float | None = None


class Annotation(Record):
    segmentation: msgspec.Raw = ABSENT
    keypoints: msgspec.Raw = ABSENT


class Result(msgspec.Struct, gc=False):
    image_id: Id
    category_id: Id
    bbox: tuple[float, ...] | None = None
    score: float | None = None
    segmentation: msgspec.Raw = ABSENT
    keypoints: msgspec.Raw = ABSENT
    category_name: str | None = None


class _Image(msgspec.Struct, gc=False):
    id: Id
    file_name: str | None = None
    width: float | None = None
    height: float | None = None


class _Category(msgspec.Struct):
    id: Id
    name: Id | None = None
    keypoints: object = None


class Catalogue(msgspec.Struct, kw_only=True):
    """What an instances file says of its classes and images."""

    categories: list[_Category] = []
    images: list[_Image] = []

    def keypoint_names(self) -> dict[str, tuple[str, ...]]:
        """By class name."""
        labels = self.declared().names
        named = ((labels[str(one.id)], one.keypoints) for one in self.categories)
        return {label: tuple(map(str, names)) for label, names in named if isinstance(names, list)}

    def classes(self) -> dict[str, str]:
        return {str(category.id): label_text(category.name).strip() for category in self.categories}

    def declared(self) -> Declared:
        """A lone category named "" is that of unlabelled boxes. Others with no name go by their ids."""
        unnamed = [str(one.id) for one in self.categories if one.name == ""]
        names = {key: name or ("" if unnamed == [key] else key) for key, name in self.classes().items()}
        return Declared(names, "categories")

    def entries(self) -> dict[str, tuple[str, float, float]]:
        """Name, width and height by image id."""
        return {str(i.id): (i.file_name or str(i.id), i.width or 0, i.height or 0) for i in self.images}


class _Instances(Catalogue):
    annotations: list[Annotation]


Document = _Instances | list[Result]
_DECODER = msgspec.json.Decoder(Document, strict=False)


def without_nan(data: bytes, instead: Callable[[bytes], bytes] = lambda _: b"null") -> bytes:
    """Python's json module writes NaN and Infinity, which are not JSON."""
    if b"NaN" not in data and b"Infinity" not in data:
        return data

    def mended(match: re.Match[bytes]) -> bytes:
        if len(match[2]) < 2:
            return match[0]
        before = match[1].removesuffix(b"-")
        return before + instead(match[0][len(before) :])

    return _UP_TO_NAN.sub(mended, data)


def despite_nan(decode: Callable[[bytes], T], data: bytes | memoryview) -> T:
    """A `DecodeError` counts the bytes as they are given."""
    try:
        return decode(cast(bytes, data))
    except msgspec.ValidationError:
        raise
    except msgspec.DecodeError:
        data = bytes(data)
        msgspec.json.decode(without_nan(data, lambda word: b"0".ljust(len(word))), type=msgspec.Raw)
        return decode(without_nan(data))


def document_of(data: bytes | memoryview) -> Document:
    return despite_nan(_DECODER.decode, data)


def other_fields(text: str) -> list[str]:
    """What the file says besides what is read, for a save in another format to own up to."""
    fields = dict[str, msgspec.Raw]
    data = without_nan(text.encode(errors="replace"))
    top = msgspec.json.decode(data, type=fields | list[fields])
    read = {
        "annotations": _WRITTEN_AFRESH,
        "images": set(_Image.__struct_fields__),
        "categories": {"id", "name"},
    }
    lists = (
        {"annotations": top}
        if isinstance(top, list)
        else {key: msgspec.json.decode(top[key], type=list[fields]) for key in read if key in top}
    )
    masks = (record.get("segmentation", ABSENT) for record in lists["annotations"])
    names = ["segmentation (run-length masks)"] * any(memoryview(mask)[0] == ord("{") for mask in masks)
    for records, known in [
        *((lists[key], read[key]) for key in lists),
        ([top] if isinstance(top, dict) else [], read),
    ]:
        for name in dict.fromkeys(chain.from_iterable(records)):
            if name not in known and not all(
                _SAYS_NOTHING.fullmatch(one.get(name, ABSENT)) for one in records
            ):
                names.append(name)
    return names


class Part(NamedTuple):
    """Some records, as columns."""

    numbers: FloatRows
    """NaN if the record has no box or shape."""
    scores: Floats
    category_ids: NDArray[Any]
    image_ids: NDArray[Any]
    outlined: Bools
    """The records whose shapes stand in for a `bbox`. Their numbers are corners."""
    fifths: Floats | None
    """Each `bbox`'s fifth number, if any has one."""
    shapes: ShapeSource | None
    has_keypoints: bool
    names: dict[str, str]
    """What results call their classes."""

    def packed(self) -> "Part":
        """For one of many."""
        return self._replace(numbers=packed(whole(self.numbers)))


def raw_of(name: str, document: Document) -> Raw:
    if isinstance(document, list):
        return catalogued(name, None, [part_of(name, document, shapes_of(document, True))])
    records = document.annotations
    return catalogued(name, document, [part_of(name, records, shapes_of(records, False))])


def catalogued(name: str, catalogue: Catalogue | None, parts: list[Part]) -> Raw:
    """With the classes and images named. Results have no catalogue. It empties `parts`, to save memory."""
    named = {key: label for part in parts for key, label in part.names.items()}
    totals = [len(part.scores) for part in parts]
    shapes = stacked_source([part.shapes for part in parts], totals)
    fifths = stacked_angles([part.fifths for part in parts], totals)
    only_polygons = not any(part.has_keypoints for part in parts)
    numbers = stacked([part.numbers for part in parts])
    boxed = np.concatenate([np.empty(0, np.bool_), *(~np.isnan(some[:, 0]) for some in in_parts(numbers))])
    outlined = np.concatenate([part.outlined for part in parts])
    total, columns = len(numbers), [part.scores for part in parts]
    scores = blank(total) if all(map(is_blank, columns)) else np.concatenate(columns)
    category_ids, classes = _distinct([part.category_ids for part in parts])
    listed = catalogue.images if catalogue else []
    image_ids, places = _distinct([_ids(listed, "id"), *(part.image_ids for part in parts)])
    del columns, parts[:]
    images, image_of = _in_order(listed, image_ids, places)
    joints, records = catalogue.keypoint_names() if catalogue else {}, np.arange(total, dtype=np.int32)
    boxes = Boxes(
        numbers, classes, tuple(map(str, category_ids)), scores, shapes, records, joints, only_polygons
    )
    declared = catalogue.declared() if catalogue else Declared(named, "some")
    warning = f"{name} has boxes for {count(images.unlisted, 'image id')} missing from its list of images."
    raw = Raw(
        relabelled(boxes, (declared.names.get(key, key) for key in boxes.names), declared.names.values()),
        image_of,
        images.names or ("",),
        images.sizes,
        COCO_TERMS,
        findings=(Finding(warning, "warning"),) if listed and images.unlisted else (),
        declared=declared,
        name=name,
        outlined=outlined,
        angles=fifths,
        image_ids=images.ids or ("",),
    )
    return raw if boxed.all() else replace(raw.take(boxed), skipped={"annotation": total - int(boxed.sum())})


class _Images(NamedTuple):
    ids: Sequence[str]
    names: Sequence[str]
    sizes: Ints
    unlisted: int


def _in_order(listed: list[_Image], ids: NDArray[Any], places: Ints) -> tuple[_Images, Ints]:
    """The listed images lead. An id that is listed twice has its first place and its last entry.

    `places` are among `ids`: those of the listed, and then the records', which it gives renumbered.
    """
    own, entries = places[: len(listed)], np.arange(len(listed))
    firsts, lasts = np.full(len(ids), len(listed)), np.full(len(ids), -1)
    np.minimum.at(firsts, own, entries)
    np.maximum.at(lasts, own, entries)
    order = np.argsort(firsts, kind="stable")
    keys = names = held(map(str, ids[order].tolist()))
    if kept := [listed[at] for at in lasts[order[: np.count_nonzero(lasts >= 0)]].tolist()]:
        names = held(chain((one.file_name or str(one.id) for one in kept), islice(keys, len(kept), None)))
    sides = np.zeros((len(keys) or 1, 2))
    sides[: len(kept)] = np.array([[one.width or 0 for one in kept], [one.height or 0 for one in kept]]).T
    images = _Images(keys, names, declared_sizes(sides), len(keys) - len(kept))
    return images, renumbered(places[len(listed) :], np.argsort(order))


def part_of(name: str, records: Sequence[Record | Result], shapes: CocoShapes, first: int = 1) -> Part:
    """`first` is what a refusal calls the first record."""
    are_results = shapes.are_results
    where = "item" if are_results else "annotation"
    given = list(map(attrgetter("bbox"), records))
    fours = list(filter(None, given))
    lengths, fifths = set(map(len, fours)), None
    if lengths - {4, 5}:
        row = next(row for row, bbox in enumerate(given) if bbox and len(bbox) not in (4, 5))
        raise refusal(name, f"{where} {first + row}", "bbox is not the four numbers x, y, width, height")
    if 5 in lengths:
        cells = [bbox[4] if bbox and bbox[4:] else None for bbox in given]
        fifths = parse_numbers(name, cells, lambda at: (f"{where} {first + at}", "bbox[4]"), optional=True)
        fours = [bbox[:4] for bbox in fours]
    numbers = as_array(flattened(fours)).reshape(-1, 4)
    if len(bad := np.flatnonzero(~(np.abs(numbers) <= MAX_COORDINATE).all(axis=1))):
        row = [row for row, bbox in enumerate(given) if bbox][bad[0]]
        parse_numbers(name, fours[bad[0]], lambda at: (f"{where} {first + row}", f"bbox[{at}]"))
    outlined = np.zeros(len(given), dtype=np.bool_)
    if len(fours) < len(given):
        has_box, boxed, numbers = np.array(list(map(bool, given))), numbers, np.empty((len(given), 4))
        numbers[has_box], numbers[~has_box] = boxed, shapes.boxes(np.flatnonzero(~has_box))
        if shapes.keypoints:
            outlined = ~has_box & np.array([len(points) > len(ABSENT) for points in shapes.keypoints])
            numbers[outlined, 2:] += numbers[outlined, :2]
    values = list(map(attrgetter("score"), records))
    scores = blank(len(values)) if values.count(None) == len(values) else np.array(values, np.float64)
    source = shapes if shapes.segmentations or shapes.keypoints else None
    named = (one for one in records if isinstance(one, Result)) if are_results else ()
    names = {str(one.category_id): one.category_name for one in named if one.category_name}
    ids = _ids(records, "category_id"), _ids(records, "image_id")
    return Part(numbers, scores, *ids, outlined, fifths, source, bool(shapes.keypoints), names)


def shapes_of(records: Sequence[Annotation | Result], are_results: bool) -> CocoShapes:
    return CocoShapes(_column(records, "segmentation"), _column(records, "keypoints"), are_results)


def _column(records: Sequence[Annotation | Result], field: str) -> list[msgspec.Raw]:
    """Empty if no record has more than an empty list there."""
    column = list(map(attrgetter(field), records))
    return column if any(map(len(ABSENT).__lt__, map(len, column))) else []


def _ids(records: Sequence[Record | Result | _Image], field: str) -> NDArray[Any]:
    ids = list(map(attrgetter(field), records))
    for code in "iq":
        with suppress(TypeError, OverflowError):
            return np.array(array(code, ids))
    return np.fromiter(map(dict[Any, Any]().setdefault, ids, ids), object, len(ids))  # one copy of each


def _distinct(columns: list[NDArray[Any]]) -> tuple[NDArray[Any], Ints]:
    """The different ids, and each one's place among them. 7 and "7" are the same."""
    if all(column.dtype != object for column in columns):
        ids = np.concatenate(columns)
        if len(ids) and 0 <= ids.min() <= ids.max() < 2 * len(ids):  # Counting is quicker than sorting.
            used = np.zeros(ids.max() + 1, dtype=np.bool_)
            used[ids] = True
            return np.flatnonzero(used), (np.cumsum(used, dtype=np.int32) - 1)[ids]
        numbers = np.unique(ids)
        return numbers, np.concatenate([numbers.searchsorted(column) for column in columns], dtype=np.int32)
    texts, places = dict[str, int](), []
    for column in columns:
        own = indices(column.tolist(), index := dict[Id | None, int]())
        places.append(
            indices(("" if key is None else str(key) for key in index), texts).astype(np.int32)[own]
        )
    return np.fromiter(texts, object, len(texts)), np.concatenate(places)
