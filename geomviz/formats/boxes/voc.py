"""Pascal VOC's XML, with the polygons and rotated boxes that labelling tools add to it."""

import math
import re
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

from geomviz.core.result import Finding
from geomviz.formats.boxes.content import Content, child_text
from geomviz.formats.boxes.known import Reader
from geomviz.formats.boxes.raw import Raw, rotated
from geomviz.formats.boxes.reading import Reading
from geomviz.formats.boxes.rows import Rows
from geomviz.geometry.shapes import ShapeKind

if TYPE_CHECKING:
    from xml.etree.ElementTree import Element

VOC_TERMS = Reading(format="voc", order="xy", form="corners", units="pixels", origin=0)
GEOMETRY = {
    "bndbox": ShapeKind.ROTATED,
    "robndbox": ShapeKind.ROTATED,
    "polygon": ShapeKind.POLYGON,
    "point": ShapeKind.POINT,
}
"""The tags that hold coordinates, and what a list of points in each is."""

_FROM_ONE = replace(VOC_TERMS, origin=1)
_CORNERS = ("xmin", "ymin", "xmax", "ymax")
_CENTRED = ("cx", "cy", "w", "h", "angle")
_COORDINATE = re.compile(r"[xy](\d*|_\w+)")
_READ = {"name", "score", "confidence", "part", *GEOMETRY}
_SAYS_NOTHING = ("", "0", "Unspecified")


class VocShape(NamedTuple):
    kind: ShapeKind
    element: "Element"
    leaves: "list[Element]"
    """x, y, x, y, ...; or roLabelImg's centre, size and clockwise angle in radians."""
    is_centred: bool = False


def objects(root: "Element") -> "list[Element]":
    """Each object, followed by its parts. A record is a place in this list."""
    return [one for top in root.findall("object") for one in (top, *top.iter("part"))]


def upright_box(element: "Element") -> "list[Element]":
    return _children(element.find("bndbox"), _CORNERS)


def score_tag(element: "Element") -> "Element | None":
    return next((tag for name in ("score", "confidence") if (tag := element.find(name)) is not None), None)


def shapes(element: "Element") -> list[VocShape]:
    found = []
    for child in element:
        if child.tag == "robndbox" and (leaves := _children(child, _CENTRED)):
            found.append(VocShape(ShapeKind.ROTATED, child, leaves, is_centred=True))
        elif child.tag in GEOMETRY and (child.tag != "bndbox" or len(child) > 4):
            leaves = [leaf for leaf in child.iter() if _COORDINATE.fullmatch(leaf.tag)]
            xs, ys = ([leaf for leaf in leaves if leaf.tag[0] == axis] for axis in "xy")
            if xs and len(xs) == len(ys) and (len(xs) == 4 or GEOMETRY[child.tag] != ShapeKind.ROTATED):
                pairs = [leaf for pair in zip(xs, ys, strict=True) for leaf in pair]
                found.append(VocShape(GEOMETRY[child.tag], child, pairs))
    return found


def _children(element: "Element | None", tags: tuple[str, ...]) -> "list[Element]":
    """All of these, or none."""
    found = [] if element is None else [leaf for leaf in map(element.find, tags) if leaf is not None]
    return found if len(found) == len(tags) else []


def _read(content: Content, reading: Reading) -> Raw:
    rows, root = Rows(content.name), content.xml
    rows.image(child_text(root, "filename"), child_text(root, "size/width"), child_text(root, "size/height"))
    number = parts = 0
    for record, element in enumerate(objects(root)):
        number, parts = number + (element.tag == "object"), parts + (element.tag == "part")
        _add(rows, f"object {number}" + (", part" if element.tag == "part" else ""), element, record)
        others = (child for child in element if child.tag not in _READ)
        rows.unused.update(
            one.tag for one in others if len(one) or (one.text or "").strip() not in _SAYS_NOTHING
        )
    if parts:
        rows.findings.append(
            Finding("Each part of an object, such as a head or a hand, is a box of its own.")
        )
    # Only the original data set counts from 1; tools write 0-based numbers in the same tags.
    original = re.search(r"(?<![a-z])voc(?![a-z])", child_text(root, "source/database"), re.IGNORECASE)
    return rows.raw(_FROM_ONE if original else VOC_TERMS)


def _add(rows: Rows, where: str, element: "Element", record: int) -> None:
    label, tag, box = child_text(element, "name"), score_tag(element), element.find("bndbox")
    score = None if tag is None else child_text(tag, ".") or None
    outlines = [(shape.kind, _points(rows, where, shape)) for shape in shapes(element)]
    if box is not None and (not outlines or upright_box(element)):
        rows.add(where, [child_text(box, name) for name in _CORNERS], label, score, _CORNERS, record)
    elif outlines:
        rows.add_shape(where, *outlines.pop(0), label, score, record)
    else:
        rows.skipped[element.tag] += 1
    for kind, flat in outlines:
        rows.attach(where, kind, flat)


def _points(rows: Rows, where: str, shape: VocShape) -> list[str] | list[float]:
    texts = [(leaf.text or "").strip() for leaf in shape.leaves]
    if not shape.is_centred:
        return texts
    x, y, width, height, angle = rows.numbers(where, _CENTRED, texts)
    return rotated(
        (x - width / 2, y - height / 2, x + width / 2, y + height / 2), math.degrees(angle), (x, y)
    )


VOC = Reader(lambda content: content.root_tag == "annotation", _read)
