"""Points as JSON and Python write them: flat, in pairs or triples, as records, or a list for each axis."""

from typing import Any, NamedTuple

from geomviz.formats.boxes.numerals import NUMBER
from geomviz.formats.boxes.packed import flattened
from geomviz.geometry.shapes import ShapeKind

_FLAGS = ("visible", "visibility", "confidence", "conf", "score")


class Outline(NamedTuple):
    kind: ShapeKind
    flat: list[Any]
    visibility: list[Any] | None = None


def outlines(kind: ShapeKind, value: Any) -> list[Outline]:
    """The parts of one object. There are none if the value is no list of points, such as a mask."""
    if isinstance(value, list) and value and all(map(_is_part, value)):
        return [part for item in value for part in outlines(kind, item)]
    points = _points(value, kind)
    if not points or len(widths := set(map(len, points))) > 1 or widths - {2, 3}:
        return []
    if kind != ShapeKind.KEYPOINTS:
        enough = len(points) >= (2 if kind == ShapeKind.POLYLINE else 3) and widths == {2}
        return [Outline(kind, flattened(points))] * enough
    # COCO and Ultralytics put a keypoint that was not labelled or not found at 0, 0.
    flat = flattened(point[:2] if point[0] or point[1] else (None, None) for point in points)
    return [Outline(kind, flat, [point[2] for point in points] if widths == {3} else None)]


def _is_part(value: Any) -> bool:
    return isinstance(value, list) and (
        len(value) > 3 or any(isinstance(item, list | dict) for item in value)
    )


def _points(value: Any, kind: ShapeKind) -> list[Any]:
    if isinstance(value, dict):
        if isinstance(value.get("x"), list):
            axes = [value["x"], value.get("y"), *(value[key] for key in _FLAGS if key in value)][:3]
            alike = all(isinstance(axis, list) and len(axis) == len(value["x"]) for axis in axes)
            return list(zip(*axes, strict=True)) if alike else []
        return [_point(item) for item in value.values()] if kind == ShapeKind.KEYPOINTS else []
    if not isinstance(value, list):
        return []
    if not all(isinstance(item, int | float) for item in value):
        return [_point(item) for item in value]
    flagged = kind == ShapeKind.KEYPOINTS and not len(value) % 3
    step = 3 if flagged and (len(value) % 2 or all(0 <= flag <= 2 for flag in value[2::3])) else 2
    return [value[start : start + step] for start in range(0, len(value), step)]


def _point(value: Any) -> list[Any]:
    if isinstance(value, dict):
        lower = {str(key).lower(): item for key, item in value.items()}
        flags = [lower[key] for key in _FLAGS if isinstance(lower.get(key), int | float)]
        return [lower["x"], lower["y"], *map(float, flags[:1])] if lower.keys() >= {"x", "y"} else []
    return value if isinstance(value, list) else []


def is_word(item: Any) -> bool:
    return isinstance(item, str) and not NUMBER.fullmatch(item[:40].strip())


def is_row(value: Any) -> bool:
    """A flat list, most of it numbers."""
    if not isinstance(value, list) or any(isinstance(item, list | dict) for item in value):
        return False
    return 2 * sum(map(is_word, value)) < len(value)


def is_pairs(value: Any) -> bool:
    """A list of two or more points."""
    return isinstance(value, list) and len(value) > 1 and all(is_row(one) and len(one) == 2 for one in value)
