"""CVAT's XML, for images and for video."""

from dataclasses import replace
from typing import TYPE_CHECKING

from geomviz.core.errors import quoted
from geomviz.formats.boxes.content import Content, child_text
from geomviz.formats.boxes.known import Reader
from geomviz.formats.boxes.raw import Raw, rotated
from geomviz.formats.boxes.reading import Reading, stated
from geomviz.formats.boxes.rows import Rows, flattened
from geomviz.geometry.shapes import ShapeKind

if TYPE_CHECKING:
    from xml.etree.ElementTree import Element

_CORNERS = ("xtl", "ytl", "xbr", "ybr")
_KINDS = {"polygon": ShapeKind.POLYGON, "polyline": ShapeKind.POLYLINE, "points": ShapeKind.POINT}
_USED = {*_CORNERS, "label", "points", "rotation", "frame", "outside"}


def _read(content: Content, reading: Reading) -> Raw:
    """Of the meta block, which names people, only the labels and a video's frame size are looked at."""
    root, shapes = content.xml, _Shapes(Rows(content.name))
    rows = shapes.rows
    for label in root.iterfind("meta//labels/label"):
        if parent := child_text(label, "parent"):
            shapes.joints.setdefault(parent, {})[child_text(label, "name")] = None
        else:
            rows.classes.append(child_text(label, "name"))
    for image in root.iterfind("image"):
        name = image.get("name", "")
        rows.image(name, image.get("width"), image.get("height"))
        prefix = f"image {quoted(name)}, shape "
        for number, shape in enumerate(image, 1):
            shapes.add(f"{prefix}{number}", shape, shape.get("label", ""))
    size = [child_text(root, f"meta//original_size/{side}") for side in ("width", "height")]
    for number, track in enumerate(root.iterfind("track"), 1):
        rows.unused.add("track id")
        for shape in track:
            if shape.get("outside") != "1" and (frame := shape.get("frame")):
                rows.image(f"frame_{frame:0>6}", *size)
                shapes.add(f"track {number}, frame {quoted(frame)}", shape, track.get("label", ""))
    rows.unused -= _USED
    rows.unused.update(
        attribute.get("name", "attribute") for attribute in root.iter("attribute") if attribute.attrib
    )
    raw, names = rows.raw(stated("cvat")), {label: tuple(joints) for label, joints in shapes.joints.items()}
    return replace(raw, boxes=replace(raw.boxes, keypoint_names=names))


class _Shapes:
    def __init__(self, rows: Rows) -> None:
        self.rows, self._record = rows, -1
        self.joints: dict[str, dict[str, None]] = {}
        """For each skeleton, the names of its keypoints in order."""

    def add(self, where: str, shape: "Element", label: str) -> None:
        rows, given = self.rows, shape.attrib
        self._record += 1
        rows.unused.update(given)
        if shape.tag == "box":
            corners = tuple(map(given.get, _CORNERS))
            if "rotation" in given and (degrees := rows.number(where, "rotation", given["rotation"])):
                x1, y1, x2, y2 = numbers = rows.numbers(where, _CORNERS, corners)
                turned = rotated(numbers, degrees, about=((x1 + x2) / 2, (y1 + y2) / 2))
                rows.add_shape(where, ShapeKind.ROTATED, turned, label, record=self._record)
            else:
                rows.add(where, corners, label, None, _CORNERS, self._record)
        elif shape.tag in _KINDS:
            rows.add_shape(where, _KINDS[shape.tag], _points(shape), label, record=self._record)
        elif shape.tag == "skeleton" and any(point.get("outside") != "1" for point in shape.iter("points")):
            self._add_skeleton(where, shape, label)
        else:
            rows.skipped[shape.tag] += 1

    def _add_skeleton(self, where: str, shape: "Element", label: str) -> None:
        """Visibility is as in COCO: 0 outside, 1 occluded, 2 visible."""
        points = {point.get("label", str(n)): point for n, point in enumerate(shape.iter("points"))}
        order = self.joints.setdefault(label, {})
        order.update(dict.fromkeys(points))
        found = [points.get(name) for name in order]
        seen = [None if point is None or point.get("outside") == "1" else point for point in found]
        flat = flattened((None, None) if point is None else _points(point) for point in seen)
        flags = [0 if point is None else 1 if point.get("occluded") == "1" else 2 for point in seen]
        self.rows.add_shape(where, ShapeKind.KEYPOINTS, flat, label, None, self._record, flags)


def _points(shape: "Element") -> list[str]:
    return shape.get("points", "").replace(";", ",").split(",")


CVAT = Reader(lambda content: content.root_tag == "annotations", _read)
