"""CVAT's XML, for images and for video."""

from collections.abc import Iterator
from dataclasses import replace
from operator import itemgetter
from typing import TYPE_CHECKING

from geomviz.core.errors import quoted
from geomviz.formats.boxes.content import Content
from geomviz.formats.boxes.known import Reader
from geomviz.formats.boxes.packed import Groups, flattened
from geomviz.formats.boxes.raw import Raw, rotated
from geomviz.formats.boxes.reading import Reading, stated
from geomviz.formats.boxes.rows import Rows
from geomviz.formats.boxes.xml_views import child_text
from geomviz.geometry.shapes import ShapeKind

if TYPE_CHECKING:
    from xml.etree.ElementTree import Element

_CORNERS = ("xtl", "ytl", "xbr", "ybr")
_CORNERS_OF = itemgetter(*_CORNERS)
_KINDS = {"polygon": ShapeKind.POLYGON, "polyline": ShapeKind.POLYLINE, "points": ShapeKind.POINT}
_USED = {*_CORNERS, "label", "points", "rotation", "frame", "outside"}


def _read(content: Content, reading: Reading) -> Raw:
    """CVAT writes the meta block, then images, then tracks. A file in another order takes more passes."""
    shapes = _Shapes(Rows(content.name))
    if not all(map(shapes.add_batch, content.xml_batches())):
        shapes = _Shapes(Rows(content.name))
        for batch in _in_order(content):
            shapes.add_batch(batch)
    raw, names = shapes.rows.raw(stated("cvat")), {label: tuple(own) for label, own in shapes.joints.items()}
    return replace(raw, boxes=replace(raw.boxes, keypoint_names=names))


def _in_order(content: Content) -> Iterator["Element"]:
    metas = [meta for batch in content.xml_batches() for meta in batch.findall("meta")]
    for tracks in (False, True):
        for batch in content.xml_batches():
            batch[:] = metas + [one for one in batch if one.tag != "meta" and (one.tag == "track") == tracks]
            metas = []
            yield batch


class _Shapes:
    def __init__(self, rows: Rows) -> None:
        self.rows, self._record, self._tracks = rows, -1, 0
        self.joints: dict[str, dict[str, None]] = {}
        """For each skeleton, the names of its keypoints in order."""
        self._has_meta, self._frame_size, self._given = False, ["", ""], set[str]()

    def add_batch(self, root: "Element") -> bool:
        """False if something in it should have come earlier."""
        rows, images, has_meta = self.rows, root.findall("image"), root.find("meta") is not None
        if (has_meta and (self._has_meta or self._record >= 0 or self._tracks)) or (images and self._tracks):
            return False
        if has_meta:
            self._add_meta(root)
        for image in () if self._add_upright(images) else images:
            self._add_image(image)
        for track in root.iterfind("track"):
            self._tracks += 1
            rows.unused.add("track id")
            for shape in track:
                if shape.get("outside") != "1" and (frame := shape.get("frame")):
                    rows.image(f"frame_{frame:0>6}", *self._frame_size)
                    self.add(f"track {self._tracks}, frame {quoted(frame)}", shape, track.get("label", ""))
        rows.unused.update(self._given - _USED)
        rows.unused.update(one.get("name", "attribute") for one in root.iter("attribute") if one.attrib)
        return True

    def _add_meta(self, root: "Element") -> None:
        """Of this block, which names people, only the labels and a video's frame size are looked at."""
        self._has_meta = True
        self._frame_size = [child_text(root, f"meta//original_size/{side}") for side in ("width", "height")]
        for label in root.iterfind("meta//labels/label"):
            if parent := child_text(label, "parent"):
                self.joints.setdefault(parent, {})[child_text(label, "name")] = None
            else:
                self.rows.classes.append(child_text(label, "name"))

    def _add_upright(self, images: "list[Element]") -> bool:
        """All at once, if they hold only whole boxes without a rotation."""
        shapes, rows = flattened([image[:] for image in images]), self.rows
        boxes = [shape.attrib for shape in shapes if shape.tag == "box"]
        if len(boxes) < len(shapes) or "rotation" in (given := set[str]().union(*boxes)):
            return False
        try:
            corners, labels = flattened(map(_CORNERS_OF, boxes)), [box["label"] for box in boxes]
        except KeyError:
            return False
        names, *sides = ([image.get(key, "") for image in images] for key in ("name", "width", "height"))
        groups = Groups(list(map(_where, names)), list(map(len, images)))
        rows.extend(groups, 1, corners, labels, _CORNERS, self._record + 1, images=rows.images(names, *sides))
        self._record += len(boxes)
        self._given |= given
        return True

    def _add_image(self, image: "Element") -> None:
        self.rows.image(name := image.get("name", ""), image.get("width"), image.get("height"))
        where = _where(name)
        for number, shape in enumerate(image, 1):
            self.add(f"{where}{number}", shape, shape.get("label", ""))

    def add(self, where: str, shape: "Element", label: str) -> None:
        rows, given = self.rows, shape.attrib
        self._record += 1
        self._given.update(given)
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


def _where(image: str) -> str:
    return f"image {quoted(image)}, shape "


def _points(shape: "Element") -> list[str]:
    return shape.get("points", "").replace(";", ",").split(",")


CVAT = Reader(lambda content: content.root_tag == "annotations", _read)
