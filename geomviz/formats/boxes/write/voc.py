"""Writing Pascal VOC: afresh, or the files that were read."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from html import escape
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from geomviz.core.arrays import Floats
from geomviz.core.files import File
from geomviz.core.result import Finding
from geomviz.core.words import count, number
from geomviz.formats.boxes import voc
from geomviz.formats.boxes.annotations import Annotations
from geomviz.formats.boxes.numerals import parse_numbers
from geomviz.formats.boxes.write.edits import SKEW, Change, FileEdits, Row, edits_of, rows_of, same
from geomviz.formats.boxes.write.export import DECIMALS, Export, left_out, saved_names, stems, text_file
from geomviz.formats.boxes.write.text import Splice, encoded_like, line_end, respelt, spliced
from geomviz.formats.boxes.xml_views import child_text

if TYPE_CHECKING:
    from xml.etree.ElementTree import Element

_SIZE = "  <size><width>{}</width><height>{}</height><depth>3</depth></size>"
_OBJECT = """  <object>
    <name>{}</name><difficult>0</difficult>{}
    <bndbox><xmin>{}</xmin><ymin>{}</ymin><xmax>{}</xmax><ymax>{}</ymax></bndbox>
  </object>"""
_TAG = re.compile(
    r"""<!--.*?-->|<!\[CDATA\[.*?\]\]>|<\?.*?\?>|<![^\[>]*|<(/?)(?:[^>"']++|"[^"]*"|'[^']*')*+>""", re.DOTALL
)


def write_voc(annotations: Annotations) -> Export:
    origin = annotations.reading.origin if annotations.reading.format == "voc" else 0
    if (edits := edits_of(annotations, replace(voc.VOC_TERMS, origin=origin))) is None:
        return _afresh(annotations)
    names = [f"{stem}.xml" for stem in edits.stems(annotations)]
    patches = [_Patch(own) for own in edits.files]
    labels, findings = (
        [File(name, patch.data()) for name, patch in zip(names, patches, strict=True)],
        edits.findings,
    )
    if skewed := sum(patch.skewed for patch in patches):
        boxes = count(
            skewed, "rotated box is no longer a rectangle", "rotated boxes are no longer rectangles"
        )
        findings.append(
            Finding(f"{boxes}; robndbox holds a rectangle of the same centre and area.", "warning")
        )
    return Export(labels, findings)


def _afresh(annotations: Annotations) -> Export:
    names = [f"{stem}.xml" for stem in stems(annotations.image_names)]
    objects: list[list[str]] = [[] for _ in names]
    for row in rows_of(replace(annotations.boxes, shape_source=None), annotations.image_of):
        objects[row.image].append(_object(row))
    image_names, stand_ins = saved_names(annotations)
    labels, images = [], zip(image_names, annotations.image_sizes.tolist(), strict=True)
    for name, (image, size), own in zip(names, images, objects, strict=True):
        head = [f"  <filename>{_xml_text(image)}</filename>", *([_SIZE.format(*size)] if size[0] else [])]
        labels.append(text_file(name, ["<annotation>", *head, *own, "</annotation>"]))
    return Export(labels, left_out(annotations, "VOC labels", unused_classes=True) + stand_ins)


def _object(row: Row) -> str:
    scored = "" if row.score is None else f"<score>{row.score}</score>"
    return _OBJECT.format(_xml_text(row.label), scored, *(number(value, DECIMALS) for value in row.box))


def _xml_text(text: str) -> str:
    """Escaped, and without the control characters that XML has no way to hold."""
    return escape(re.sub("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]", "\ufffd", text), quote=False)


class _Place(NamedTuple):
    """Where an element, and its content, start and end."""

    start: int
    opened: int
    closing: int
    end: int


def _places(text: str) -> list[_Place]:
    """Of each element of well-formed XML, in document order."""
    places: list[_Place] = []
    unclosed: list[int] = []
    for tag in _TAG.finditer(text):
        if tag[1]:
            index = unclosed.pop()
            places[index] = places[index]._replace(closing=tag.start(), end=tag.end())
        elif tag[1] is not None:
            unclosed += [] if tag[0].endswith("/>") else [len(places)]
            places.append(_Place(tag.start(), tag.end(), tag.end(), tag.end()))
    return places


class _Patch:
    def __init__(self, edits: FileEdits) -> None:
        self._content, self._edits = edits.content, edits
        self._places: dict[Element, _Place] = {}
        self.skewed = 0

    def data(self) -> bytes:
        if not self._edits:
            return self._content.file.data
        text = self._content.text
        self._places = dict(zip(self._content.xml.iter(), _places(text), strict=True))
        return encoded_like(self._content, spliced(text, self._splices()))

    def _splices(self) -> Iterator[Splice]:
        root, edits, text = self._content.xml, self._edits, self._content.text
        added, objects = list(map(_object, edits.added)), voc.objects(root)
        for size in edits.sizes.values():
            sides = [root.find(f"size/{side}") for side in ("width", "height")]
            if root.find("size") is None:
                added.insert(0, _SIZE.format(*size))
            yield from (self._set(tag, str(n)) for tag, n in zip(sides, size, strict=True) if tag is not None)
        for record, change in edits.changed.items():
            yield from self._changed(objects[record], change)
        deleted = {objects[record] for record in edits.deleted}
        for element in deleted:
            yield from self._removal(element, deleted)
        if added:
            closing, end = self._places[root].closing, line_end(text)
            yield Splice(closing, closing, "".join(f"{one}\n" for one in added).replace("\n", end))

    def _removal(self, element: "Element", deleted: set["Element"]) -> Iterator[Splice]:
        """The parts of a deleted object that were not deleted themselves stay, in an object with no box."""
        stays = [part for part in element.iter("part") if part not in deleted]
        for gone in [child for child in element if child.tag in voc.GEOMETRY] if stays else [element]:
            start, *_, end = self._places[gone]
            indent = self._content.text[max(start - 200, 0) : start]
            yield Splice(start - len(indent) + len(indent.rstrip()), end, "")

    def _changed(self, element: "Element", change: Change) -> Iterator[Splice]:
        before, after = change
        if box := voc.upright_box(element):
            yield from self._numbers(box, after.box)
        for shape, old, new in zip(voc.shapes(element), before.shapes, after.shapes, strict=False):
            if len(new.xy) == len(old.xy) and same(old.xy, new.xy).all():
                continue
            if shape.is_centred:
                yield from self._numbers(
                    shape.leaves, self._rectangle(new.xy, child_text(shape.leaves[4], "."))
                )
            elif len(new.xy) == len(old.xy):
                yield from self._numbers(shape.leaves, new.xy.ravel().tolist())
            else:
                yield self._ring(shape, new.xy)
        if after.label != before.label and (name := element.find("name")) is not None:
            yield self._set(name, _xml_text(after.label))
        if after.score != before.score and (score := voc.score_tag(element)) is not None:
            yield self._set(score, "" if after.score is None else str(after.score))

    def _spelt(self, leaves: Sequence["Element"], values: Sequence[float]) -> list[str]:
        texts = [child_text(leaf, ".") for leaf in leaves]
        return respelt(texts, parse_numbers("", texts, lambda _: ("", "")).tolist(), values)

    def _numbers(self, leaves: Sequence["Element"], values: Sequence[float]) -> Iterator[Splice]:
        for leaf, text in zip(leaves, self._spelt(leaves, values), strict=True):
            if text != child_text(leaf, "."):
                yield self._set(leaf, text)

    def _ring(self, shape: voc.VocShape, xy: Floats) -> Splice:
        """More or fewer vertices, tagged as the file does: x1, y1, x2, ... or a parent for each."""
        texts, (first, *_, last) = self._spelt(shape.leaves, xy.ravel().tolist()), shape.leaves
        pairs = list(zip(texts[::2], texts[1::2], strict=True))
        if holders := [child for child in shape.element if len(child) and child.find("x") is not None]:
            first, last, tag = holders[0], holders[-1], holders[0].tag
            tags = [f"<{tag}><x>{x}</x><y>{y}</y></{tag}>" for x, y in pairs]
        else:
            suffixes = [str(n + (first.tag != "x0")) * (first.tag != "x") for n in range(len(pairs))]
            tags = [f"<x{n}>{x}</x{n}><y{n}>{y}</y{n}>" for n, (x, y) in zip(suffixes, pairs, strict=True)]
        return Splice(self._places[first].start, self._places[last].end, "".join(tags))

    def _rectangle(self, corners: Floats, old_angle: str) -> list[float]:
        """Centre, width, height and angle. The angle is the one nearest to that which the file had."""
        a, b, c, d = corners @ np.array([1, 1j])
        across, down, centre = (b - a + c - d) / 2, (d - a + c - b) / 2, (a + b + c + d) / 4
        angle = float(np.angle(across))
        height = (down * np.exp(-1j * angle)).imag
        self.skewed += abs(centre - (across + 1j * height * np.exp(1j * angle)) / 2 - a) > SKEW
        old = float(parse_numbers("", [old_angle], lambda _: ("", ""))[0])
        return [
            centre.real,
            centre.imag,
            abs(across),
            abs(height),
            old + math.remainder(angle - old, math.tau),
        ]

    def _set(self, leaf: "Element", text: str) -> Splice:
        start, opened, closing, end = self._places[leaf]
        if opened == end:
            return Splice(start, end, f"<{leaf.tag}>{text}</{leaf.tag}>")
        return Splice(opened, closing, text)
