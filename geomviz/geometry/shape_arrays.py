"""Shapes from the lists and arrays that a Python user has."""

import math
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from geomviz.core.arrays import Floats
from geomviz.core.errors import InputError
from geomviz.core.limits import MAX_COORDINATE
from geomviz.geometry.keypoints import labelled
from geomviz.geometry.shapes import Part, ShapeKind, Shapes, hulls

PerBox = Iterable[Any] | None
"""An entry for each box, or None for one that has no such shape."""

_FORMS = {
    "polygons": "three or more rows of x, y, or a list of such rings",
    "rotated": "four rows of x, y, or cx, cy, width, height and an angle in radians",
    "keypoints": "rows of x, y, or of x, y and visibility",
}


def shapes_from(total: int | None, **given: PerBox) -> tuple[Shapes, int]:
    """With the number of boxes, which `total` gives if it is known. The keywords are those of `Boxes.of`."""
    parts: list[Part] = []
    for name, entries in given.items():
        if entries is None:
            continue
        listed = list(entries) if np.iterable(entries) else [entries]
        total = len(listed) if total is None else total
        if len(listed) != total:
            raise InputError(
                f"`{name}` has length {len(listed):,}, not {total:,}. Give an entry, or None, for each box."
            )
        for row, entry in enumerate(listed):
            try:
                parts += () if entry is None or not len(entry) else _READERS[name](row, entry)
            except (ValueError, TypeError, LookupError, OverflowError) as error:
                raise InputError(
                    f"Cannot use {name}[{row}]. For each box give {_FORMS[name]}, "
                    f"as numbers within ±{MAX_COORDINATE:.0e}."
                ) from error
    return Shapes.of(parts), total or 0


def boxes_around(shapes: Shapes, total: int) -> Floats:
    """The upright box around each row's outline, or else around its keypoints."""
    rows, of_outline, marked = shapes.point_rows, np.repeat(shapes.closed, shapes.lengths), labelled(shapes)
    around = hulls(shapes.xy[of_outline], rows[of_outline], total)
    around = np.where(np.isnan(around), hulls(shapes.xy[marked], rows[marked], total), around)
    if len(bare := np.flatnonzero(np.isnan(around[:, 0]))):
        raise InputError(f"Entry {bare[0]} has no point to put a box around. Give `xyxy` too.")
    return around


def _numbers(entry: Any, gaps: bool = False) -> Floats:
    numbers = np.array(entry, dtype=np.float64)
    if not ((np.abs(numbers) <= MAX_COORDINATE) | (gaps & np.isnan(numbers))).all():
        raise ValueError
    return numbers


def _points(entry: Any) -> Floats:
    numbers = _numbers(entry)
    if numbers.ndim > 1 and numbers.shape[-1] != 2:
        raise ValueError
    return numbers.reshape(-1, 2)


def _polygons(row: int, entry: Any) -> Iterator[Part]:
    is_one_ring = np.size(entry[0]) <= 2
    for ring in map(_points, [entry] if is_one_ring else entry):
        if len(ring) < 3:
            raise ValueError
        yield Part(row, ShapeKind.POLYGON, ring)


def _rotated(row: int, entry: Any) -> Iterator[Part]:
    if np.shape(entry) == (5,):
        x, y, width, height, angle = _numbers(entry).tolist()
        if abs(angle) > 2 * math.pi + 1e-6:
            raise ValueError
        cos, sin = math.cos(angle), math.sin(angle)
        upright = np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]]) * (width / 2, height / 2)
        entry = upright @ np.array([[cos, sin], [-sin, cos]]) + (x, y)
    yield Part(row, ShapeKind.ROTATED, _points(entry).reshape(4, 2))


def _keypoints(row: int, entry: Any) -> Iterator[Part]:
    numbers = _numbers(entry, gaps=True)
    if numbers.ndim != 2 or numbers.shape[1] not in (2, 3):
        raise ValueError
    xy, visibility = numbers[:, :2], numbers[:, 2] if numbers.shape[1] == 3 else None
    # COCO and Ultralytics put a keypoint that they lack at the origin.
    lacking = (xy == 0).all(axis=1) & (True if visibility is None else visibility < 0.5)
    xy[lacking | np.isnan(xy).any(axis=1)] = np.nan
    yield Part(row, ShapeKind.KEYPOINTS, xy, visibility)


_READERS = {"polygons": _polygons, "rotated": _rotated, "keypoints": _keypoints}
