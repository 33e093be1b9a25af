"""Which files are COCO, of those that `coco_streamed` does not take as they are."""

import re
from dataclasses import replace

import msgspec

from geomviz.core.files import File
from geomviz.formats.boxes.coco import GEOMETRY, Document, document_of, raw_of
from geomviz.formats.boxes.coco_rotated import with_fifths
from geomviz.formats.boxes.coco_shapes import ABSENT
from geomviz.formats.boxes.coco_streamed import read_streamed
from geomviz.formats.boxes.content import Content
from geomviz.formats.boxes.known import Reader
from geomviz.formats.boxes.long_json import dumped
from geomviz.formats.boxes.nesting import first_record
from geomviz.formats.boxes.raw import Raw
from geomviz.formats.boxes.reading import Reading


def _decoded(content: Content) -> Document | None:
    """The fast way in. None if this is not COCO in well-formed UTF-8 JSON."""
    if content.json_bytes is None:
        return None
    try:
        document = document_of(content.json_bytes)
    except msgspec.ValidationError as error:
        # Once one annotation has been read, the file is COCO and the fault is its own.
        if re.search(r"`\$(\.annotations)?\[[1-9]", str(error)):
            raise
        return None
    except (msgspec.DecodeError, UnicodeError, RecursionError):
        return None
    if isinstance(document, list):
        return (
            document
            if any(one.bbox or one.segmentation != ABSENT or one.keypoints != ABSENT for one in document)
            else None
        )
    return document if document.annotations or document.images else None


def _claims(content: Content) -> bool:
    if content.parsed(_decoded):
        return True
    if not content.keys & {"images", "categories", "category_id"}:
        return False
    if isinstance(value := content.value, dict):
        return "annotations" in value and ("images" in value or "categories" in value)
    first = first_record(value)
    return (
        isinstance(first, dict)
        and first.keys() >= {"image_id", "category_id"}
        and bool(first.keys() & GEOMETRY)
    )


def _read(content: Content, reading: Reading) -> Raw:
    if document := content.parsed(_decoded):
        return with_fifths(raw_of(content.name, document), content.file, reading)
    # JSON Lines, a printed list or another encoding: a save starts from the same values as plain JSON.
    file = File(content.name, dumped(content.value))
    return read_streamed(file, reading) or with_fifths(
        replace(raw_of(content.name, document_of(file.data)), files=(file,)), file, reading
    )


COCO = Reader(_claims, _read)
