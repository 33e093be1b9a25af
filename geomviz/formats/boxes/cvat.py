"""CVAT's XML, for images and for video."""

import re
from typing import TYPE_CHECKING

from geomviz.core.errors import quoted
from geomviz.formats.boxes.content import Content, child_text
from geomviz.formats.boxes.known import Reader
from geomviz.formats.boxes.raw import Raw, rotated
from geomviz.formats.boxes.reading import Reading
from geomviz.formats.boxes.rows import Rows
from geomviz.geometry.shapes import ShapeKind

if TYPE_CHECKING:
    from xml.etree.ElementTree import Element

_CVAT = Reading(format="cvat", order="xy", form="corners", units="pixels", origin=0)
_CVAT_CORNERS = ("xtl", "ytl", "xbr", "ybr")


def _read(content: Content, reading: Reading) -> Raw:
    """Of the meta block, which names people, only a video's frame size is looked at."""
    rows, root = Rows(content.name), content.xml
    for image in root.findall("image"):
        name = image.get("name", "")
        rows.image(name, image.get("width"), image.get("height"))
        for number, shape in enumerate(image, 1):
            _cvat_shape(rows, f"image {quoted(name)}, shape {number}", shape, shape.get("label", ""))
    size = [child_text(root, f"meta//original_size/{side}") for side in ("width", "height")]
    for number, track in enumerate(root.findall("track"), 1):
        for shape in track:
            if shape.get("outside") != "1" and (frame := shape.get("frame")):
                rows.image(f"frame_{frame:0>6}", *size)
                _cvat_shape(rows, f"track {number}, frame {quoted(frame)}", shape, track.get("label", ""))
    return rows.raw(_CVAT)


def _cvat_shape(rows: Rows, where: str, shape: "Element", label: str) -> None:
    if shape.tag == "polygon":
        rows.add_shape(where, ShapeKind.POLYGON, re.split("[,;]", shape.get("points", "")), label)
    elif shape.tag == "box":
        x1, y1, x2, y2 = corners = rows.numbers(where, _CVAT_CORNERS, list(map(shape.get, _CVAT_CORNERS)))
        if degrees := rows.number(where, "rotation", shape.get("rotation", 0)):
            corners = rows.hull(where, rotated(corners, degrees, about=((x1 + x2) / 2, (y1 + y2) / 2)))
        rows.add(where, corners, label)
    else:
        rows.skipped[shape.tag] += 1


CVAT = Reader(lambda content: content.root_tag == "annotations", _read)
