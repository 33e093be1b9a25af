"""COCO's polygons and keypoints, which stay JSON text until someone asks for them."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, TypeVar

import msgspec
import numpy as np

from geomviz.core.arrays import Floats, Ints
from geomviz.core.limits import MAX_COORDINATE
from geomviz.formats.boxes.numerals import are_valid, as_array
from geomviz.formats.boxes.packed import flattened
from geomviz.formats.boxes.run_length import mask_box
from geomviz.geometry.shapes import ShapeKind, Shapes, hulls

T = TypeVar("T")

ABSENT = msgspec.Raw(b"null")
_BATCH = 2048


class _Unread(msgspec.Struct):
    """A run-length mask, when polygons are wanted."""


class _Mask(msgspec.Struct):
    size: tuple[int, int]
    counts: str | list[int]


Segmentation = list[list[float] | float] | _Unread | None


class _Segmented(msgspec.Struct, gc=False):
    segmentation: Segmentation = None


_RINGS = msgspec.json.Decoder(list[Segmentation], strict=False)
_RECORDS = msgspec.json.Decoder(list[_Segmented], strict=False)
_KEYPOINTS = msgspec.json.Decoder(list[list[float] | None], strict=False)


@dataclass(frozen=True, eq=False)
class CocoShapes:
    """A `ShapeSource`. A list is empty if no row has that field. A malformed value gives no shape."""

    segmentations: Sequence[msgspec.Raw]
    keypoints: Sequence[msgspec.Raw]
    are_results: bool

    def __call__(self, rows: Ints) -> Shapes:
        if len(rows) <= _BATCH:
            return self._batch(rows.tolist())
        firsts = range(0, len(rows), _BATCH)
        return Shapes.joined([self._batch(rows[first : first + _BATCH].tolist()) for first in firsts], firsts)

    def _batch(self, rows: list[int]) -> Shapes:
        rings = polygons_of(_decoded(_RINGS, self.segmentations, rows))
        if not self.keypoints:
            return rings
        values = _decoded(_KEYPOINTS, self.keypoints, rows)
        points = _parts(
            [[flat] if flat and not len(flat) % 3 else [] for flat in values], ShapeKind.KEYPOINTS, 3
        )
        # In results the third number is a confidence, if it is anything.
        unlabelled = (points.visibility <= 0) & ~(self.are_results & points.xy.any(axis=1))
        points.xy[unlabelled] = np.nan
        return rings.beside(points)

    def boxes(self, rows: Ints) -> Floats:
        """x, y, width and height around each row's mask, or else its shapes; NaN if it has none."""
        shapes = self(rows)
        corners = hulls(shapes.xy, shapes.point_rows, len(rows))
        corners[:, 2:] -= corners[:, :2]
        for place, row in enumerate(rows.tolist() if self.segmentations else ()):
            with suppress(msgspec.ValidationError, OverflowError, UnicodeError):
                mask = msgspec.json.decode(self.segmentations[row], type=_Mask, strict=False)
                corners[place] = mask_box(mask.size[0], mask.counts) or corners[place]
        return corners


def polygons_in(records: bytes) -> Shapes:
    """Straight from a list of records. It raises one of `NOT_JSON` if a segmentation is malformed."""
    return polygons_of([record.segmentation for record in _RECORDS.decode(records)])


def polygons_of(segmentations: Sequence[Any]) -> Shapes:
    if set(map(type, segmentations)) == {list} and set(map(type, rings := flattened(segmentations))) == {
        list
    }:
        lengths = set(map(len, rings))
        if min(lengths) > 2 and not any(length % 2 for length in lengths):  # as in nearly every stretch
            return _parts(segmentations, ShapeKind.POLYGON, 2)
    return _parts(list(map(_rings, segmentations)), ShapeKind.POLYGON, 2)


def _decoded(
    decoder: "msgspec.json.Decoder[list[T | None]]", column: Sequence[msgspec.Raw], rows: list[int]
) -> list[T | None]:
    """All at once; if one is malformed, by halves."""
    try:
        return decoder.decode(b"[%b]" % b",".join(map(column.__getitem__, rows))) if column else []
    except (msgspec.DecodeError, UnicodeError):
        half = len(rows) // 2
        return (
            _decoded(decoder, column, rows[:half]) + _decoded(decoder, column, rows[half:])
            if half
            else [None]
        )


def _rings(value: object) -> list[list[float]]:
    if type(value) is not list or not value:
        return []
    if len(value) == 1 and type(value[0]) is list:  # as nearly all are
        return value if value[0] and not len(value[0]) % 2 else []
    if set(map(type, value)) == {float}:  # a lone polygon without the outer list
        value = [value]
    # No COCO loader reads a list of points.
    whole = all(type(ring) is list and not len(ring) % 2 and len(ring) != 2 for ring in value)
    return list(filter(None, value)) if whole else []


def _parts(by_row: Sequence[list[list[float]]], kind: ShapeKind, numbers_each: int) -> Shapes:
    flats = flattened(by_row)
    starts = np.cumsum([0, *map(len, flats)])
    if not are_valid(numbers := as_array(flattened(flats)).reshape(-1, numbers_each)):
        numbers = np.nan_to_num(numbers).clip(-MAX_COORDINATE, MAX_COORDINATE)
    rows = np.repeat(np.arange(len(by_row)), np.fromiter(map(len, by_row), np.int64))
    visibility = numbers[:, 2] if numbers_each == 3 else np.full(len(numbers), np.nan)
    return Shapes(rows, np.full(len(rows), int(kind)), starts // numbers_each, numbers[:, :2], visibility)
