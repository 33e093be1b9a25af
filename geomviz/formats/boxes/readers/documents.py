"""Text and page layout: Tesseract's box files, PaddleOCR's labels, Docling and LayoutParser."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise
from typing import Any, Literal

import msgspec

from geomviz.core.errors import InputError, quoted
from geomviz.formats.boxes.content import Content
from geomviz.formats.boxes.fields import label_text
from geomviz.formats.boxes.known import Reader
from geomviz.formats.boxes.line_cells import most
from geomviz.formats.boxes.literals import literals
from geomviz.formats.boxes.long_json import as_json, converted, whole
from geomviz.formats.boxes.nesting import as_list, first_record, gathered, has_keys
from geomviz.formats.boxes.numerals import refusal
from geomviz.formats.boxes.outlines import outlines
from geomviz.formats.boxes.packed import flattened
from geomviz.formats.boxes.raw import Raw
from geomviz.formats.boxes.reading import Reading, Undecided, stated
from geomviz.formats.boxes.rows import Rows
from geomviz.formats.boxes.unused_fields import unused_in
from geomviz.geometry.shapes import ShapeKind

_SYMBOL = re.compile(r"(\S*|\s)[ \t]+" + r"(-?\d+)[ \t]+" * 4 + r"(\d+)(?: #(.*)|\s*)")
_TESSERACT_SIDES = ("left", "bottom", "right", "top")
_PADDLE_LINE = re.compile(r"([^\t\[{]+?)\s+(\[\s*[{\[\]].*)")
_PADDLE_POINTS = re.compile(r"\.\w{3,4}\t\[\[\[[-\d.]+, ?[-\d.]+\]")
_LAYOUT_CORNERS = ("x_1", "y_1", "x_2", "y_2")
_LAYOUT_USED = {*_LAYOUT_CORNERS, "block_type", "block_attr", "points", "type", "score"}
_LAYOUT_USED |= {"page_data", "file_name", "width", "height"}
_DOCLING_USED = {"schema_name", "label", "type", "prov", "page_no", "page", "bbox", *"ltrb", "coord_origin"}
_DOCLING_USED |= {"pages", "page-dimensions", "size", "width", "height"}


def _is_symbol(text: str) -> bool:
    """One character with its marks, or the sign that the text follows the numbers."""
    return text == "WordStr" or sum(unicodedata.category(letter)[0] != "M" for letter in text) <= 1


def _claims_tesseract(content: Content) -> bool:
    """A symbol, left, bottom, right, top and a page, all whole, with the pages counted from 0."""
    lines = content.first_lines
    if not (lines and _SYMBOL.fullmatch(lines[0][:2000])):
        return False
    found = [match for line in lines if (match := _SYMBOL.fullmatch(line[:2000]))]
    pages = [int(match[6][:9]) for match in found]
    in_order = most(lambda m: float(m[2]) <= float(m[4]) and float(m[3]) <= float(m[5]), found)
    symbols = 2 * sum(_is_symbol(match[1]) for match in found) >= len(lines)
    return symbols and in_order and pages[0] == 0 and pages == sorted(pages)


def _symbols(content: Content) -> Iterator[tuple[int, re.Match[str]]]:
    """Each with the number of its line."""
    for number, line in enumerate(content.written_lines(), 1):
        if match := _SYMBOL.fullmatch(line[:2000]):
            yield number, match
        elif line.strip():
            problem = f"{quoted(line)} is not a symbol, four edges and a page"
            raise refusal(content.name, f"line {number}", problem)


def _read_tesseract(content: Content, reading: Reading) -> Raw:
    if reading.format == "auto" and all(match[1].isdigit() for _, match in _symbols(content)):
        question = f"{content.name} may be Tesseract's boxes of digits, or a class before each box."
        raise Undecided(question, "format", ("tesseract", "numbers"))
    rows, several = Rows(content.name), any(a[6] != b[6] for (_, a), (_, b) in pairwise(_symbols(content)))
    for number, match in _symbols(content):
        rows.image(f"page {match[6]}" if several else "")
        if symbol := (match[7] or match[1]).strip():
            rows.add(f"line {number}", match.groups()[1:5], symbol, None, _TESSERACT_SIDES, number - 1)
        else:
            rows.skipped["space or end of line"] += 1
    return rows.raw(replace(stated("tesseract"), y_from="bottom"))


class _Text(msgspec.Struct, gc=False):
    points: list[tuple[float, float]]
    transcription: str | int | float | None = ""
    score: float | None = None


def _read_paddle(content: Content, reading: Reading) -> Raw:
    rows = Rows(content.name)
    for number, line in enumerate(content.written_lines(), 1):
        where, start = f"line {number}", line.find("[", line.find("\t") + 1)
        if not line.strip():
            continue
        if start < 1:
            raise rows.refusal(where, f"{quoted(line)} is not an image and a list of its texts")
        rows.image(line[:start].strip())
        if (value := as_json(line[start:])) is None:
            value = literals(f"{content.name}, {where},", line[start:])[0].value
        texts = [{"points": text} if isinstance(text, list) else text for text in as_list(value)]
        for text in msgspec.convert(texts, list[_Text], strict=False):
            rows.add_outline(where, flattened(text.points), label_text(text.transcription), text.score)
        rows.unused.update(*texts)
    rows.unused.difference_update(_Text.__struct_fields__)
    return rows.raw(stated("paddleocr"))


def _claims_paddle(content: Content) -> bool:
    """Each line is an image, a tab, then a list of texts with their points, or of the points alone."""
    marked = content.keys >= {"points", "transcription"} or _PADDLE_POINTS.search(content.head)
    return bool(marked) and most(lambda line: _PADDLE_LINE.match(line[:500]), content.first_lines)


class _Rectangle(msgspec.Struct, rename={"left": "l", "top": "t", "right": "r", "bottom": "b"}):
    left: float
    top: float
    right: float
    bottom: float
    coord_origin: Literal["TOPLEFT", "BOTTOMLEFT"] = "TOPLEFT"


class _Place(msgspec.Struct):
    page_no: int
    bbox: _Rectangle


class _Item(msgspec.Struct):
    label: str = ""
    prov: list[_Place] = []


class _Page(msgspec.Struct):
    size: dict[str, float]


def _is_docling(record: dict[str, Any]) -> bool:
    named = record.get("schema_name") == "DoclingDocument" or has_keys(record, "texts", "body")
    return (named and "pages" in record) or has_keys(record, "main-text", "page-dimensions")


def _is_placed(record: dict[str, Any]) -> bool:
    return "prov" in record


def _documents(content: Content) -> list[dict[str, Any]]:
    """Docling's server wraps the document in its reply."""
    marked = content.keys & {"schema_name", "prov", "page-dimensions"}
    return [document for _, document in gathered(content.value, _is_docling)] if marked else []


class _OldPlace(msgspec.Struct):
    page: int
    bbox: tuple[float, float, float, float]


class _OldItem(msgspec.Struct):
    type: str = ""
    prov: list[_OldPlace] | None = None


def _pages(document: dict[str, Any]) -> Iterator[tuple[int, _Page]]:
    pages = document.get("pages")
    if "page-dimensions" in document:
        sizes = msgspec.convert(whole(document["page-dimensions"]), list[dict[str, float]])
        pages = {label_text(size.get("page")): {"size": size} for size in sizes}
    parts = ({key: whole(page)} for key, page in pages.items()) if isinstance(pages, dict) else [whole(pages)]
    for part in parts:
        yield from msgspec.convert(part, dict[int, _Page], strict=False).items()


def _items(listed: list[Any], is_old: bool) -> Iterator[_Item]:
    """Docling 1 lists left, bottom, right and top, from the bottom. Its main text refers to the tables."""
    if is_old:
        for item in converted((item for item in listed if has_keys(item, "prov")), _OldItem):
            yield _Item(item.type, list(map(_upgraded, item.prov or ())))
    elif has_keys(first_record(listed), "prov"):
        yield from converted(listed, _Item)


def _upgraded(place: _OldPlace) -> _Place:
    left, bottom, right, top = place.bbox
    return _Place(place.page, _Rectangle(left, top, right, bottom, "BOTTOMLEFT"))


def _read_docling(content: Content, reading: Reading) -> Raw:
    """Each page is an image, measured in points. An item that runs over several places has a box in each."""
    rows, (document, *others) = Rows(content.name), content.parsed(_documents)
    if others:
        raise InputError(f"{content.name} holds several Docling documents. Give each in a file of its own.")
    rows.unused = unused_in(content.value, lambda key: key in _DOCLING_USED or key.isdigit(), _is_placed)
    heights, is_old = dict[int, float | None](), "page-dimensions" in document
    for number, page in _pages(document):
        heights[number] = page.size.get("height")
        rows.image(f"page {number}", page.size.get("width"), page.size.get("height"))
    for kind, listed in document.items():
        for number, item in enumerate(_items(listed, is_old) if isinstance(listed, list) else (), 1):
            where = f"{kind[:30]}, item {number}"
            rows.skipped["item on no page"] += not item.prov
            for place in item.prov:
                box, top, bottom = place.bbox, place.bbox.top, place.bbox.bottom
                if box.coord_origin == "BOTTOMLEFT":
                    height = rows.number(where, "the height of its page", heights.get(place.page_no))
                    top, bottom = height - top, height - bottom
                rows.image(f"page {place.page_no}")
                rows.add(where, (box.left, top, box.right, bottom), item.label, fields=tuple("ltrb"))
    return rows.raw(stated("docling"))


def _blocks(content: Content) -> list[Any]:
    """Those of a layout's `to_dict`, or a list of them."""
    if "block_type" not in content.keys:
        return []
    blocks = as_list(content.value["blocks"] if has_keys(content.value, "blocks") else content.value)
    if not all(has_keys(block, "block_type") for block in blocks):
        return []
    # The first releases kept the numbers under block_attr.
    blocks = [one | one["block_attr"] if has_keys(one.get("block_attr")) else one for one in blocks]
    return blocks if any("x_1" in one or one["block_type"] == "quadrilateral" for one in blocks) else []


def _read_layout(content: Content, reading: Reading) -> Raw:
    rows = Rows(content.name)
    rows.unused = unused_in(content.value, _LAYOUT_USED.__contains__, lambda record: "block_type" in record)
    page = content.value.get("page_data") if isinstance(content.value, dict) else None
    if isinstance(page, dict):
        rows.image(label_text(page.get("file_name")), page.get("width"), page.get("height"))
    for place, block in enumerate(_blocks(content)):
        where, score = f"block {place + 1}", block.get("score")
        label = label_text(block.get("type")) or label_text(block.get("text"))
        if "x_1" in block:
            rows.add(where, list(map(block.get, _LAYOUT_CORNERS)), label, score, _LAYOUT_CORNERS, place)
        elif parts := outlines(ShapeKind.POLYGON, block.get("points")):
            rows.add_outline(where, parts[0].flat, label, score, place)
        else:
            rows.skipped[label_text(block.get("block_type")) or "block"] += 1
    return rows.raw(stated("layoutparser"))


TESSERACT = Reader(_claims_tesseract, _read_tesseract)
PADDLEOCR = Reader(_claims_paddle, _read_paddle)
DOCLING = Reader(lambda content: bool(content.parsed(_documents)), _read_docling)
LAYOUTPARSER = Reader(lambda content: bool(_blocks(content)), _read_layout)
