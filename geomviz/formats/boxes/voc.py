"""Pascal VOC's XML."""

import re

from geomviz.formats.boxes.content import Content, child_text
from geomviz.formats.boxes.known import Reader
from geomviz.formats.boxes.raw import Raw
from geomviz.formats.boxes.reading import Reading
from geomviz.formats.boxes.rows import Rows

_VOC = {
    origin: Reading(format="voc", order="xy", form="corners", units="pixels", origin=origin)
    for origin in (0, 1)
}
_VOC_CORNERS = ("xmin", "ymin", "xmax", "ymax")


def _read(content: Content, reading: Reading) -> Raw:
    rows, root = Rows(content.name), content.xml
    rows.image(child_text(root, "filename"), child_text(root, "size/width"), child_text(root, "size/height"))
    for number, shape in enumerate(root.findall("object"), 1):
        where = f"object {number}"
        if (box := shape.find("bndbox")) is None:
            rows.skipped["object"] += 1
            continue
        corners = [child_text(box, tag) for tag in _VOC_CORNERS]
        score = child_text(shape, "score") or child_text(shape, "confidence")
        rows.add(where, corners, child_text(shape, "name"), score or None, _VOC_CORNERS, number - 1)
    # Only the original data set counts from 1; tools write 0-based numbers in the same tags.
    original = re.search(r"(?<![a-z])voc(?![a-z])", child_text(root, "source/database"), re.IGNORECASE)
    return rows.raw(_VOC[1 if original else 0])


VOC = Reader(lambda content: content.root_tag == "annotation", _read)
