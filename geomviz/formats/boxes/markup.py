"""The XML formats: Pascal VOC and CVAT."""

import re
from typing import TYPE_CHECKING

from geomviz.core.errors import InputError, quoted
from geomviz.formats.boxes.raw import Raw, Rows, rotated
from geomviz.formats.boxes.reading import Reading

if TYPE_CHECKING:
    from xml.etree.ElementTree import Element

_VOC = {
    origin: Reading(format="voc", order="xy", form="corners", units="pixels", origin=origin)
    for origin in (0, 1)
}
_CVAT = Reading(format="cvat", order="xy", form="corners", units="pixels", origin=0)
_VOC_CORNERS = ("xmin", "ymin", "xmax", "ymax")
_CVAT_CORNERS = ("xtl", "ytl", "xbr", "ybr")


def read_markup(name: str, text: str) -> Raw:
    from defusedxml import DefusedXmlException
    from defusedxml.ElementTree import ParseError, fromstring

    if "annotation" not in text[:10_000].lower():
        raise _other_xml(name)
    try:
        root = fromstring(text.lstrip())
    except ParseError as error:
        raise InputError(f"{name} is not well-formed XML: {error}. Check that it is complete.") from error
    except DefusedXmlException as error:
        raise InputError(f"{name} declares XML entities, which are not read. Remove its DOCTYPE.") from error
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2].lower()
    if root.tag not in ("annotation", "annotations"):
        raise _other_xml(name)
    return (_voc if root.tag == "annotation" else _cvat)(Rows(name), root)


def _other_xml(name: str) -> InputError:
    return InputError(
        f"{name} is XML of another kind. Give Pascal VOC (<annotation>) or CVAT (<annotations>)."
    )


def _voc(rows: Rows, root: "Element") -> Raw:
    rows.image(_text(root, "filename"), _text(root, "size/width"), _text(root, "size/height"))
    for number, shape in enumerate(root.findall("object"), 1):
        where = f"object {number}"
        if (box := shape.find("bndbox")) is None:
            rows.skipped["object"] += 1
            continue
        corners = rows.numbers(where, _VOC_CORNERS, [_text(box, tag) for tag in _VOC_CORNERS])
        rows.add(where, corners, _text(shape, "name"), _text(shape, "score") or _text(shape, "confidence"))
    # Only the original data set counts from 1; tools write 0-based numbers in the same tags.
    original = re.search(r"(?<![a-z])voc(?![a-z])", _text(root, "source/database"), re.IGNORECASE)
    return rows.raw(_VOC[1 if original else 0])


def _cvat(rows: Rows, root: "Element") -> Raw:
    """Of the meta block, which names people, only a video's frame size is looked at."""
    for image in root.findall("image"):
        name = image.get("name", "")
        rows.image(name, image.get("width"), image.get("height"))
        for number, shape in enumerate(image, 1):
            _cvat_shape(rows, f"image {quoted(name)}, shape {number}", shape, shape.get("label", ""))
    size = [_text(root, f"meta//original_size/{side}") for side in ("width", "height")]
    for number, track in enumerate(root.findall("track"), 1):
        for shape in track:
            if shape.get("outside") != "1" and (frame := shape.get("frame")):
                rows.image(f"frame_{frame:0>6}", *size)
                _cvat_shape(rows, f"track {number}, frame {quoted(frame)}", shape, track.get("label", ""))
    return rows.raw(_CVAT)


def _cvat_shape(rows: Rows, where: str, shape: "Element", label: str) -> None:
    if shape.tag == "polygon":
        rows.add(where, rows.hull(where, re.split("[,;]", shape.get("points", ""))), label)
    elif shape.tag == "box":
        x1, y1, x2, y2 = corners = rows.numbers(where, _CVAT_CORNERS, list(map(shape.get, _CVAT_CORNERS)))
        if degrees := rows.number(where, "rotation", shape.get("rotation", 0)):
            corners = rows.hull(where, rotated(corners, degrees, about=((x1 + x2) / 2, (y1 + y2) / 2)))
        rows.add(where, corners, label)
    else:
        rows.skipped[shape.tag] += 1


def _text(element: "Element", path: str) -> str:
    return (element.findtext(path) or "").strip()
