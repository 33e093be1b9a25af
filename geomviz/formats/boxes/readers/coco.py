"""Which files are COCO, of those that `coco_streamed` does not take as they are."""

import re
from dataclasses import replace
from functools import cached_property
from itertools import islice

import msgspec

from geomviz.core.files import File
from geomviz.formats.boxes.coco import (
    GEOMETRY,
    Document,
    Part,
    Result,
    catalogued,
    document_of,
    part_of,
    raw_of,
    shapes_of,
)
from geomviz.formats.boxes.coco_rotated import with_fifths
from geomviz.formats.boxes.coco_shapes import ABSENT
from geomviz.formats.boxes.coco_streamed import is_long, read_streamed
from geomviz.formats.boxes.content import Content
from geomviz.formats.boxes.known import Reader
from geomviz.formats.boxes.long_json import LongList, converted, dumped, dumped_pieces
from geomviz.formats.boxes.nesting import first_record
from geomviz.formats.boxes.raw import Raw
from geomviz.formats.boxes.reading import Reading

_AT_ONCE = 2**12


class _AsJson(File):
    """A file's values as plain JSON. They are written when a save asks for them."""

    def __init__(self, content: Content) -> None:
        object.__setattr__(self, "name", content.name)
        self._source = content.file, content.encoding

    @cached_property
    def data(self) -> bytes:
        return dumped(Content(*self._source).value)


def _decoded(content: Content) -> Document | None:
    """The fast way in. None if this is not COCO in well-formed UTF-8 JSON."""
    if content.json_bytes is None or content.is_in_named_encoding:
        return None
    if is_long(content.file) and content.json is None and not any(map(content.holds, ("NaN", "Infinity"))):
        return None  # It would be decoded, and held, up to where it breaks off.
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
        return with_fifths(raw_of(content.name, document), [content.file.data], reading)
    # JSON Lines, a printed list or another encoding: a save starts from the same values as plain JSON.
    if isinstance(content.value, LongList):
        raw = replace(_results(content.name, content.value), files=(_AsJson(content),))
        return with_fifths(raw, dumped_pieces(content.value), reading)
    file = File(content.name, dumped(content.value))
    return read_streamed(file, reading) or with_fifths(
        replace(raw_of(content.name, document_of(file.data)), files=(file,)), [file.data], reading
    )


def _results(name: str, items: LongList) -> Raw:
    following, parts = converted(items, Result), list[Part]()
    while records := list(islice(following, _AT_ONCE)):
        part = part_of(name, records, shapes_of(records, True), 1 + _AT_ONCE * len(parts))
        parts.append(part.packed())
    return catalogued(name, None, parts)


COCO = Reader(_claims, _read)
