"""The JSON that the labelling tools LabelMe and Label Studio save."""

from collections.abc import Iterator
from itertools import chain
from typing import Any

import msgspec

from geomviz.core.result import Finding
from geomviz.formats.boxes.fields import plain
from geomviz.formats.boxes.known import Reader
from geomviz.formats.boxes.raw import Raw, rotated
from geomviz.formats.boxes.reading import Reading
from geomviz.formats.boxes.rows import Rows

_LABELME = Reading(format="labelme", order="xy", form="corners", units="pixels", origin=0)
_STUDIO = Reading(format="label-studio", order="xy", form="corner-size", units="percent", origin=0)
_SEVERAL = Finding("Some images were annotated more than once. The boxes of every annotation are kept.")


class _Shape(msgspec.Struct):
    points: list[tuple[float, float]]
    label: str | int | None = None
    shape_type: str | None = None
    score: float | None = None


class _LabelMe(msgspec.Struct, rename="camel"):
    shapes: list[_Shape]
    image_path: str | None = None
    image_width: float | None = None
    image_height: float | None = None


def is_labelme(value: Any) -> bool:
    return isinstance(value, dict) and "shapes" in value


def read_labelme(name: str, value: Any) -> Raw:
    document, rows = msgspec.convert(value, _LabelMe, strict=False), Rows(name)
    rows.image(document.image_path or "", document.image_width, document.image_height)
    for number, shape in enumerate(document.shapes, 1):
        where, kind = f"shape {number}", shape.shape_type or "polygon"
        if plain(kind) in ("rectangle", "polygon", "rotation", "orientedrectangle"):
            corners = rows.hull(where, list(chain.from_iterable(shape.points)))
            rows.add(where, corners, "" if shape.label is None else str(shape.label), shape.score)
        else:
            rows.skipped[kind] += 1
    return rows.raw(_LABELME)


class _Value(msgspec.Struct):
    """A region's geometry, in percent of the image."""

    x: float | None = None
    y: float | None = None
    width: float | None = None
    height: float | None = None
    rotation: float | None = None
    points: list[tuple[float, float]] = []
    rectanglelabels: list[str] = []
    polygonlabels: list[str] = []
    labels: list[str] = []


class _Region(msgspec.Struct):
    value: _Value = msgspec.field(default_factory=_Value)
    id: str | int | None = None
    type: str = "region"
    original_width: float | None = None
    original_height: float | None = None
    score: float | None = None


class _Labelling(msgspec.Struct):
    result: list[_Region] = []
    was_cancelled: bool = False


class _Task(msgspec.Struct):
    data: dict[str, Any] = {}
    annotations: list[_Labelling] = []
    predictions: list[_Labelling] = []


def is_label_studio(value: Any) -> bool:
    return any(_is_full(task) or any(_short_regions(task)) for task in _tasks(value)[:100])


def read_label_studio(name: str, value: Any) -> Raw:
    rows = Rows(name)
    tasks = msgspec.convert([_in_full(task) for task in _tasks(value)], list[_Task], strict=False)
    for number, task in enumerate(tasks, 1):
        texts = [text for text in (task.data.get("image"), *task.data.values()) if isinstance(text, str)]
        image = texts[0].split("?d=")[-1].split("?")[0].rpartition("/")[2] if texts else f"task {number}"
        rows.image(image)
        annotations = [one for one in task.annotations if not one.was_cancelled] or task.predictions
        if len(annotations) > 1:
            rows.findings.append(_SEVERAL)
        for annotation in annotations:
            for place, region in enumerate(_merged(annotation.result), 1):
                rows.image(image, region.original_width, region.original_height)
                _add_region(rows, f"task {number}, region {place}", region)
    return rows.raw(_STUDIO)


def _tasks(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _is_full(task: Any) -> bool:
    keys = task.keys() if isinstance(task, dict) else set()
    return bool(keys & {"annotations", "predictions"}) and isinstance(task.get("data"), dict)


def _short_regions(task: Any) -> Iterator[dict[str, Any]]:
    """The regions of a task in the JSON-MIN export, which lists them under each control's name."""
    lists = (item for item in task.values() if isinstance(item, list)) if isinstance(task, dict) else ()
    for region in chain.from_iterable(lists):
        if isinstance(region, dict) and "original_width" in region:
            yield {"value": region, **region}


def _in_full(task: Any) -> Any:
    if _is_full(task) or not isinstance(task, dict):
        return task
    return {"data": task, "annotations": [{"result": list(_short_regions(task))}]}


def _merged(regions: list[_Region]) -> list[_Region]:
    """One region for each id. A shape and its labels may be saved as two results."""
    first: dict[object, _Region] = {}
    for place, region in enumerate(regions):
        kept = first.setdefault(region.id or (place,), region)
        kept.value.labels = kept.value.labels or region.value.labels
    return list(first.values())


def _add_region(rows: Rows, where: str, region: _Region) -> None:
    value = region.value
    if value.points:
        x1, y1, x2, y2 = rows.hull(where, list(chain.from_iterable(value.points)))
        numbers = [x1, y1, x2 - x1, y2 - y1]
    elif value.height is not None or region.type.startswith("rectangle"):
        fields = ("x", "y", "width", "height")
        numbers = rows.numbers(where, fields, [getattr(value, field) for field in fields])
        numbers = _around_rotated(rows, where, numbers, region) if value.rotation else numbers
    else:
        rows.skipped[region.type] += 1
        return
    labels = value.rectanglelabels or value.polygonlabels or value.labels
    rows.add(where, numbers, ", ".join(labels), region.score)


def _around_rotated(rows: Rows, where: str, numbers: list[float], region: _Region) -> list[float]:
    """The turn is about the top left corner and in pixels, so y is first put in the units of x."""
    fields = ("rotation", "original_width", "original_height")
    given = region.value.rotation, region.original_width or None, region.original_height or None
    degrees, width, height = rows.numbers(where, fields, given)
    aspect = max(height, 1) / max(width, 1)
    x, y, across, down = numbers
    outline = rotated((x, y * aspect, x + across, (y + down) * aspect), degrees, about=(x, y * aspect))
    x1, y1, x2, y2 = rows.hull(where, outline)
    return [x1, y1 / aspect, x2 - x1, (y2 - y1) / aspect]


LABELME = Reader(
    lambda content: bool(content.keys & {"shapes", "imageData"}) and is_labelme(content.value),
    lambda content, _: read_labelme(content.name, content.value),
)
LABEL_STUDIO = Reader(
    lambda content: bool(content.keys & {"data", "original_width"}) and is_label_studio(content.value),
    lambda content, _: read_label_studio(content.name, content.value),
)
