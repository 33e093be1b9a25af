"""The JSON of Microsoft's VoTT: one asset, the export of a project, or the frames of VoTT 1."""

from collections.abc import Iterable
from typing import Any

import msgspec

from geomviz.core.errors import quoted
from geomviz.formats.boxes.content import Content
from geomviz.formats.boxes.fields import label_text
from geomviz.formats.boxes.known import Reader
from geomviz.formats.boxes.long_json import converted, whole
from geomviz.formats.boxes.nesting import as_list, has_keys
from geomviz.formats.boxes.outlines import outlines
from geomviz.formats.boxes.packed import flattened
from geomviz.formats.boxes.raw import Raw
from geomviz.formats.boxes.reading import Reading, stated
from geomviz.formats.boxes.rows import Rows
from geomviz.formats.boxes.unused_fields import unused_in
from geomviz.geometry.shapes import ShapeKind

_KINDS = {"POLYGON": ShapeKind.POLYGON, "POLYLINE": ShapeKind.POLYLINE, "POINT": ShapeKind.POINT}
_SIDES = ("left", "top", "width", "height")
_ON_CANVAS = ("x1", "y1", "x2", "y2", "width", "height")
_USED = {"asset", "name", "size", "regions", "type", "tags", "boundingBox", *_SIDES, "points", "x", "y"}
_USED_IN_FRAMES = {"frames", "inputTags", "type", "tags", *_ON_CANVAS, "points", "x", "y"}


class _Size(msgspec.Struct):
    width: float = 0
    height: float = 0


class _Asset(msgspec.Struct):
    name: str = ""
    size: _Size = msgspec.field(default_factory=_Size)


class _Point(msgspec.Struct):
    x: float
    y: float


class _Region(msgspec.Struct, rename="camel"):
    bounding_box: dict[str, Any] = {}
    type: str = "RECTANGLE"
    tags: list[str] = []
    points: list[_Point] = []


class _Entry(msgspec.Struct):
    asset: _Asset
    regions: list[_Region]


def _entries(content: Content) -> Iterable[Any]:
    exported = has_keys(value := content.value, "assets") and isinstance(value["assets"], dict)
    entries: Iterable[Any] = value["assets"].values() if exported else as_list(value)
    return entries


def _has_entries(content: Content) -> bool:
    marked = content.keys >= {"asset", "regions"}
    return marked and has_keys(next(iter(_entries(content)), None), "asset", "regions")


def _has_frames(content: Content) -> bool:
    marked = content.keys >= {"frames", "x1", "tags", "width"} and has_keys(content.value, "frames")
    return marked and isinstance(content.value["frames"], dict)


def _read_frames(content: Content) -> Raw:
    """A region is measured on the canvas that showed the image, and carries that canvas's size."""
    rows = Rows(content.name)
    frames = content.value["frames"]
    rows.unused = unused_in(
        content.value, lambda key: key in _USED_IN_FRAMES or key in frames, lambda record: False
    )
    rows.classes += filter(None, label_text(content.value.get("inputTags")).split(","))
    for frame, given in frames.items():
        (regions,) = msgspec.convert({frame: whole(given)}, dict[str, list[dict[str, Any]]]).values()
        rows.image(frame)
        for number, region in enumerate(regions, 1):
            where = f"{quoted(frame)}, region {number}"
            *corners, width, height = rows.numbers(where, _ON_CANVAS, list(map(region.get, _ON_CANVAS)))
            if min(width, height) <= 0:
                raise rows.refusal(where, "the width or height of its canvas is not above 0")
            rows.image(frame, width, height)
            shares = [value / side for value, side in zip(corners, (width, height) * 2, strict=True)]
            rows.add(where, shares, label_text(region.get("tags")))
            if label_text(region.get("type")).lower() == "polygon":
                for part in outlines(ShapeKind.POLYGON, region.get("points")):
                    flat = rows.numbers(where, ["a point"] * len(part.flat), part.flat)
                    rows.attach(where, part.kind, [v / (width, height)[n % 2] for n, v in enumerate(flat)])
    return rows.raw(stated("vott", units="fractions"))


def _read(content: Content, reading: Reading) -> Raw:
    from urllib.parse import unquote

    if _has_frames(content):
        return _read_frames(content)
    rows = Rows(content.name)
    rows.unused = unused_in(content.value, _USED.__contains__, lambda record: "asset" in record)
    if has_keys(content.value, "tags"):
        rows.classes += map(label_text, as_list(content.value["tags"]))
    for entry in converted(_entries(content), _Entry):
        rows.image(unquote(entry.asset.name), entry.asset.size.width, entry.asset.size.height)
        for number, region in enumerate(entry.regions, 1):
            where, label = f"{quoted(entry.asset.name)}, region {number}", ", ".join(region.tags)
            if region.type in _KINDS:
                rows.add_shape(
                    where, _KINDS[region.type], flattened((p.x, p.y) for p in region.points), label
                )
            else:
                rows.add(where, list(map(region.bounding_box.get, _SIDES)), label, fields=_SIDES)
    return rows.raw(stated("vott", "corner-size"))


VOTT = Reader(lambda content: _has_entries(content) or _has_frames(content), _read)
