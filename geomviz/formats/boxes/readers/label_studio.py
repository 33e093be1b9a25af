"""Label Studio's JSON and JSON-MIN."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, groupby
from operator import attrgetter
from typing import Any, Literal

import msgspec

from geomviz.core.result import Finding
from geomviz.formats.boxes.content import Content
from geomviz.formats.boxes.known import Reader
from geomviz.formats.boxes.long_json import converted, whole
from geomviz.formats.boxes.nesting import as_list, has_keys
from geomviz.formats.boxes.packed import flattened
from geomviz.formats.boxes.raw import Raw, rotated
from geomviz.formats.boxes.reading import Reading, stated
from geomviz.formats.boxes.rows import Rows
from geomviz.formats.boxes.unused_fields import converted_noting
from geomviz.geometry.shapes import ShapeKind

_SEVERAL = Finding("Some images were annotated more than once. The boxes of every annotation are kept.")
_CANCELLED, _PREDICTED = "cancelled region", "prediction beside annotations"
_SIDES = ("x", "y", "width", "height")
_SIDES_OF = attrgetter(*_SIDES)


class _Value(msgspec.Struct, gc=False):
    """A region's geometry, in percent of the image."""

    x: float | None = None
    y: float | None = None
    width: float | None = None
    height: float | None = None
    rotation: float | None = None
    points: tuple[tuple[float, float], ...] = ()
    closed: bool = True
    rectanglelabels: tuple[str, ...] = ()
    polygonlabels: tuple[str, ...] = ()
    keypointlabels: tuple[str, ...] = ()
    labels: tuple[str, ...] = ()


class _Region(msgspec.Struct, gc=False):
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
    data: dict[str, Any]
    annotations: list[_Labelling] | None = None
    predictions: list[_Labelling | int] | None = None
    """An export may give only their ids."""


_USED = {"image", *flattened(kind.__struct_fields__ for kind in (_Value, _Region, _Labelling, _Task))}


def _claims(content: Content) -> bool:
    keys = content.keys
    marked = ("data" in keys and keys & {"annotations", "predictions"}) or "original_width" in keys
    return bool(marked and (content.parsed(_streams) or any(map(_is_task, as_list(content.value)[:100]))))


def _streams(content: Content) -> bool:
    """Whether it opens as a full export in strict JSON, which is decoded straight from its bytes."""
    if content.keys >= {"result", "value"} and content.head.lstrip().startswith("[") and content.json:
        with suppress(msgspec.ValidationError):
            return any(task.annotations or task.predictions for task in converted(content.json, _Task))
    return False


def _is_task(task: Any) -> bool:
    return _is_full(task) or any(_short_regions(task))


def _is_full(task: Any) -> bool:
    if not (has_keys(task, "data") and isinstance(task["data"], dict)):
        return False
    lists = [task[key] for key in ("annotations", "predictions") if isinstance(task.get(key), list)]
    return any(not one or has_keys(one[0], "result") for one in lists)


def _short_regions(task: Any) -> Iterator[dict[str, Any]]:
    """The regions of a task in the JSON-MIN export, which lists them under each control's name."""
    lists = (item for item in task.values() if isinstance(item, list)) if isinstance(task, dict) else ()
    for region in chain.from_iterable(lists):
        if has_keys(region, "original_width"):
            yield {"value": region, **region}


def _in_full(task: Any) -> Any:
    if _is_full(task) or not isinstance(task, dict):
        return task
    return {"data": task, "annotations": [{"result": list(_short_regions(task))}]}


def _read(content: Content, reading: Reading) -> Raw:
    if content.parsed(_streams):
        with suppress(msgspec.ValidationError):
            return _raw(content, content.json)
    return _raw(content, (_in_full(whole(task)) for task in as_list(content.value)))


def _raw(content: Content, tasks: Iterable[Any]) -> Raw:
    rows, record = Rows(content.name), 0
    rows.skipped.update({_CANCELLED: 0, _PREDICTED: 0})  # They are told of first.
    for number, task in enumerate(converted_noting(tasks, _Task, rows.unused), 1):
        texts = [text for text in (task.data.get("image"), *task.data.values()) if isinstance(text, str)]
        image = texts[0].split("?d=")[-1].split("?")[0].rpartition("/")[2] if texts else f"task {number}"
        rows.image(image)
        if len(task.data) > bool(texts):
            rows.unused.update(_beside_image(task.data, texts[:1]))
        kept = task.annotations or []
        if task.predictions or len(kept) != 1 or kept[0].was_cancelled:
            kept = _chosen(rows, task)
        for annotation in kept:
            regions, where = _merged(annotation.result), f"task {number}, region "
            for region in reversed(regions):  # The last size holds.
                if region.original_width and region.original_height:
                    rows.image(image, region.original_width, region.original_height)
                    break
            _add_regions(rows, where, regions, record)
            record += len(regions)
    rows.unused -= _USED
    return rows.raw(stated("label-studio", "corner-size", "percent"))


def _chosen(rows: Rows, task: _Task) -> list[_Labelling]:
    """The annotations that stand, or else the predictions. The regions of the others are counted."""
    made = [one for one in task.annotations or () if not one.was_cancelled]
    cancelled = [one for one in task.annotations or () if one.was_cancelled]
    predicted = [one for one in task.predictions or () if isinstance(one, _Labelling)]
    rows.skipped[_CANCELLED] += sum(len(one.result) for one in cancelled)
    rows.skipped[_PREDICTED] += sum(len(one.result) for one in predicted if made)
    if len(made or predicted) > 1 and _SEVERAL not in rows.findings:
        rows.findings.append(_SEVERAL)
    return made or predicted


def _beside_image(data: dict[str, Any], image: list[str]) -> Iterator[str]:
    """In JSON-MIN, the regions stand there too."""
    return (key for key, item in data.items() if item not in image and not any(_short_regions({key: item})))


def _merged(regions: list[_Region]) -> list[_Region]:
    """One region for each id. A shape and its labels may be saved as two results."""
    if len({region.id for region in regions}) == len(regions):
        return regions
    first: dict[object, _Region] = {}
    for place, region in enumerate(regions):
        kept = first.setdefault(region.id or (place,), region)
        kept.value.labels = kept.value.labels or region.value.labels
    return list(first.values())


def _add_regions(rows: Rows, where: str, regions: list[_Region], record: int) -> None:
    place = 0
    for kind, same in groupby(regions, _kind):
        run = list(same)
        values, scores = [region.value for region in run], [region.score for region in run]
        labels = [
            ", ".join(v.rectanglelabels or v.polygonlabels or v.keypointlabels or v.labels) for v in values
        ]
        if kind == "box":
            given = scores if scores.count(None) < len(scores) else ()
            rows.extend(
                where, place + 1, flattened(map(_SIDES_OF, values)), labels, _SIDES, record + place, given
            )
        elif kind is None:
            rows.skipped.update(region.type for region in run)
        else:
            for at, (region, label) in enumerate(zip(run, labels, strict=True), place):
                flat = _points(rows, own := f"{where}{at + 1}", region, kind)
                rows.add_shape(own, kind, flat, label, region.score, record + at)
        place += len(run)


def _kind(region: _Region) -> ShapeKind | Literal["box"] | None:
    value = region.value
    if value.points:
        return ShapeKind.POLYGON if value.closed else ShapeKind.POLYLINE
    if value.keypointlabels or region.type.startswith("keypoint"):
        return ShapeKind.POINT
    if value.height is None and not region.type.startswith("rectangle"):
        return None
    return ShapeKind.ROTATED if value.rotation else "box"


def _points(rows: Rows, where: str, region: _Region, kind: ShapeKind) -> list[Any]:
    if kind == ShapeKind.ROTATED:
        return _corners(rows, where, region)
    return flattened(region.value.points) or [region.value.x, region.value.y]


def _corners(rows: Rows, where: str, region: _Region) -> list[float]:
    """The turn is about the top left corner and in pixels, so y is first put in the units of x."""
    value, size = region.value, (region.original_width or None, region.original_height or None)
    x, y, across, down, degrees, width, height = rows.numbers(
        where,
        (*_SIDES, "rotation", "original_width", "original_height"),
        (value.x, value.y, value.width, value.height, value.rotation, *size),
    )
    aspect = max(height, 1) / max(width, 1)
    corners = rotated((x, y * aspect, x + across, (y + down) * aspect), degrees, about=(x, y * aspect))
    corners[1::2] = [y / aspect for y in corners[1::2]]
    return corners


LABEL_STUDIO = Reader(_claims, _read)
