"""Pascal VOC's XML, with the polygons and rotated boxes that labelling tools add to it."""

import math
import re
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import lru_cache
from operator import itemgetter
from typing import TYPE_CHECKING, NamedTuple

from geomviz.core.errors import InputError
from geomviz.core.result import Finding
from geomviz.formats.boxes.content import Content
from geomviz.formats.boxes.known import Reader
from geomviz.formats.boxes.markup import numbered_tree, tags_and_texts
from geomviz.formats.boxes.raw import Raw, rotated
from geomviz.formats.boxes.reading import Reading
from geomviz.formats.boxes.rows import Rows
from geomviz.formats.boxes.xml_views import child_text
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
_NOT_UPRIGHT = re.compile(rf"\b({'|'.join(_READ - {'name', 'bndbox'})})\b", re.IGNORECASE)
_ABOUT_IMAGE = ("filename", "size/width", "size/height", "source/database")
_MOST_MARKUP = 50_000
_PARTS = Finding("Each part of an object, such as a head or a hand, is a box of its own.")
_SAYS_NOTHING = {"", "0", "Unspecified"}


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
    rows = Rows(content.name)
    _, database, rows.unused = _add_file(rows, content.xml)
    return rows.raw(_terms(database))


def _read_together(contents: Iterable[Content]) -> Raw:
    rows, names, unused, databases = Rows(""), [], list[str](), set()
    for content in contents:
        if ord("{") in content.file.data:
            raise InputError(f"{content.name} may be claimed by another format too.")
        if (split := tags_and_texts(content)) and (layout := _layout(split[0])):
            name, database, own = layout.add(rows, split[1], content.name)
        elif VOC.claims(content):
            name, database, own = _add_file(rows, content.xml, content.name)
        else:
            raise InputError(f"{content.name} is not Pascal VOC.")
        names.append(name)
        databases.add(database)
        unused += sorted(own)
    terms, *others = set(map(_terms, databases))
    if others or not rows.is_plain():
        raise InputError("The files differ in how they write numbers.")
    return replace(rows.raw(terms), image_names=(*names,), unused=(*dict.fromkeys(unused),))


def _terms(database: str) -> Reading:
    """Only the original data set counts from 1; tools write 0-based numbers in the same tags."""
    return _FROM_ONE if re.search(r"(?<![a-z])voc(?![a-z])", database, re.IGNORECASE) else VOC_TERMS


def _add_file(rows: Rows, root: "Element", key: str = "") -> tuple[str, str, set[str]]:
    """It gives the image's name, its database and the unused tags. `key` keeps it apart from namesakes."""
    name, width, height, database = (child_text(root, path) for path in _ABOUT_IMAGE)
    rows.image(key or name, width, height)
    number, elements = 0, objects(root)
    for record, element in enumerate(elements):
        number += element.tag == "object"
        _add(rows, f"object {number}" + (", part" if element.tag == "part" else ""), element, record)
    if number < len(elements):
        rows.findings.append(_PARTS)
    return name, database, {tag for tag, text in _others(elements) if text not in _SAYS_NOTHING}


def _others(elements: "list[Element]") -> list[tuple[str, str | None]]:
    """The tags that are not read, with their text; None for one that holds others."""
    others = (child for element in elements for child in element if child.tag not in _READ)
    return [(one.tag, None if len(one) else (one.text or "").strip()) for one in others]


class _Layout(NamedTuple):
    """Which texts are read, in all the files that have the same tags and only upright boxes."""

    pick: Callable[[list[str]], tuple[str, ...]]
    """Those about the image, the labels, the corners, and those of `others`."""
    total: int
    others: list[str]
    nested: list[str]

    def add(self, rows: Rows, texts: list[str], key: str) -> tuple[str, str, set[str]]:
        """As `_add_file`."""
        picked, total, unused = self.pick(texts), self.total, set(self.nested)
        name, width, height, database, *labels = map(str.strip, picked[: 4 + total])
        rows.image(key, width, height)
        rows.extend("object ", 1, picked[4 + total : 4 + 5 * total], labels, _CORNERS, 0)
        if not _SAYS_NOTHING.issuperset(rest := picked[4 + 5 * total :]):
            said = zip(self.others, map(str.strip, rest), strict=True)
            unused.update(tag for tag, text in said if text not in _SAYS_NOTHING)
        return name, database, unused


@lru_cache(maxsize=256)
def _layout(tags: str) -> _Layout | None:
    if len(tags) > _MOST_MARKUP or _NOT_UPRIGHT.search(tags):
        return None
    elements = objects(root := numbered_tree(tags))
    boxes, others = [upright_box(one) for one in elements], _others(elements)
    if root.tag != "annotation" or not all(boxes) or any(map(shapes, elements)):
        return None
    places = [child_text(root, path) for path in _ABOUT_IMAGE] + [child_text(one, "name") for one in elements]
    places += [leaf.text or "" for box in boxes for leaf in box]
    places += [text for _, text in others if text is not None]
    flat, nested = ([tag for tag, text in others if (text is None) == holds] for holds in (False, True))
    return _Layout(itemgetter(*(int(place or 0) for place in places)), len(elements), flat, nested)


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


VOC = Reader(lambda content: content.root_tag == "annotation", _read, _read_together)
