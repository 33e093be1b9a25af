"""CSV, TSV and printed tables, read by their headers."""

import csv
import io
from array import array
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain, islice

import numpy as np

from geomviz.core.arrays import Ints
from geomviz.core.encodings import cut_after
from geomviz.core.long_arrays import FloatRows, Packer, in_parts
from geomviz.formats.boxes import fields
from geomviz.formats.boxes.content import Content
from geomviz.formats.boxes.literals import literals
from geomviz.formats.boxes.long_json import as_json
from geomviz.formats.boxes.numerals import Numerals, refusal
from geomviz.formats.boxes.original import NUMBER_IN_CELL, TableLayout
from geomviz.formats.boxes.raw import Raw
from geomviz.formats.boxes.reading import Reading
from geomviz.formats.boxes.records import Records
from geomviz.formats.boxes.table_columns import TABLE, Batch, Columns, TableHeader
from geomviz.formats.table import unguarded

DELIMITERS = ",\t;| "
_HEADER_WITHIN = 30
BATCH = 512
_WHOLE_BOXES = {*fields.BOX_KEYS, *fields.VIA_SHAPES, *fields.SHAPE_KEYS} - {"points"}
_BESIDE_BOXES = {*fields.LABEL, *fields.IMAGE}


def find_header(text: str, roles: Mapping[str, str] | None = None) -> TableHeader | None:
    """The first line whose cells name a box. Anything above it is a title. `roles` renames headings."""
    for number, line in enumerate(text[: 2**16].splitlines()[:_HEADER_WITHIN], 1):
        if "{" in line:
            return None
        for delimiter in DELIMITERS:
            titles = next(split_cells([line.lstrip("# ")], delimiter), [])
            header = TableHeader(number, delimiter, tuple(fields.renamed(titles, roles) if roles else titles))
            names = frozenset(header.names)
            in_one_cell = delimiter != " " and names & _WHOLE_BOXES and (roles or names & _BESIDE_BOXES)
            if fields.box_fields(names) or in_one_cell:
                return header
    return None


def _has_bare_quotes(content: Content, header: TableHeader) -> bool:
    """Whether each line is a whole row, although one leaves a quotation mark open."""
    if header.delimiter != "\t" or not content.holds('"'):
        return False
    lines = filter(None, islice(content.written_lines(), header.line, None))
    kinds = {(line.count("\t") + 1, line.count('"') % 2) for line in lines}
    return all(width == len(header.titles) for width, _ in kinds) and any(is_open for _, is_open in kinds)


def read_table(
    content: Content, header: TableHeader, reading: Reading, batches: Iterable[Batch] | None = None
) -> Raw:
    """`batches` are the rows, if they are not those of the text under its header."""
    is_json = batches is not None and content.json is not None
    if batches is None:
        header = replace(header, quoted=not _has_bare_quotes(content, header))
    name, names, batches = content.name, header.names, batches or _batches(content, header)
    box = fields.box_fields(frozenset(names))
    if box and len(box[0]) == 4 and not (fields.SHAPE_KEYS.keys() & names and content.holds("[")):
        # JSON may be one long line. No number touches the outside of a list, so it can be cut there.
        texts = cut_after(content.told_pieces(), "]") if is_json else content.passages()
        numerals = Numerals.of(texts, header.delimiter)
        return Columns(name, header, numerals, *box).read(batches)
    records, found, places = Records(name, reading), Packer(4), array("i")
    whole = next((place for place, title in enumerate(names) if title in _WHOLE_BOXES), 0)
    for lines, rows in batches:
        numbers = list[float]()
        for line, row in zip(lines, rows, strict=True):
            cells = {title: _cell_value(name, cell) for title, cell in zip(header.titles, row, strict=True)}
            records.add_table_row(cells, f"line {line}")
            if len(four := NUMBER_IN_CELL.findall(row[whole][:200])) == 4:
                numbers += map(float, four)
                places.append(line - header.line - 1)
        found.extend(np.reshape(numbers, (-1, 4)))
    raw = _located(records.raw(may_be_empty=True), header, whole, found.rows(), np.asarray(places))
    return replace(raw, reading=TABLE.over(raw.reading)) if raw.reading.format == "records" else raw


def _located(raw: Raw, header: TableHeader, column: int, found: FloatRows, places: Ints) -> Raw:
    """With its layout, for a save, if the boxes are those `found` in this column, in these rows."""
    read = raw.boxes.corners
    if not (0 < len(found) == len(read) and all(map(np.array_equal, in_parts(found), in_parts(read)))):
        return raw
    names = header.names
    size = tuple(map(names.index, fields.size_fields(frozenset(names))))
    others = (header.column_of(choices) for choices in (fields.LABEL, fields.SCORE, fields.IMAGE))
    layout = TableLayout(header.delimiter, ".", header.line, len(names), (column,), size, *others)
    boxes = replace(raw.boxes, records=places)
    return replace(raw, boxes=boxes, image_ids=raw.image_names, table=layout)


def _cell_value(name: str, cell: str) -> object:
    cell = cell.strip()
    if cell.startswith(("{", "[")) and cell.endswith(("}", "]")):
        return literals(name, cell)[0].value if (value := as_json(cell)) is None else value
    return unguarded(cell) or None


def split_cells(lines: Iterable[str], delimiter: str, quoted: bool = True) -> Iterator[list[str]]:
    csv.field_size_limit(2**31 - 1)  # A cell may hold a polygon or a mask.
    return csv.reader(
        lines,
        delimiter=delimiter,
        skipinitialspace=True,
        quoting=csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE,
    )


def _batches(content: Content, header: TableHeader) -> Iterator[Batch]:
    """Line numbers and rows, each as wide as the header."""
    stream = chain.from_iterable(io.StringIO(passage, newline=None) for passage in content.passages())
    name, line, width = content.name, header.line + 1, len(header.titles)
    # The blank line at the end is a row of its own, unless a quotation mark is still open.
    reader = split_cells(chain(islice(stream, header.line, None), ["\n"]), header.delimiter, header.quoted)
    following = list(islice(reader, BATCH))
    while rows := following:
        if not (following := list(islice(reader, BATCH))) and rows.pop():
            raise refusal(name, f"line {line + len(rows)}", "a quotation mark is never closed")
        lines: Sequence[int] = range(line, line + len(rows))
        line += len(rows)
        if set(map(len, rows)) != {width}:
            rows = [_fitted(name, number, row, header) for number, row in zip(lines, rows, strict=True)]
        yield lines, rows


def _fitted(name: str, line: int, row: list[str], header: TableHeader) -> list[str]:
    width = len(header.titles)
    if not row or row[0].startswith(("#", "```")):
        return [""] * width
    if header.delimiter == " " and len(row) > width and row[0] == str(line - header.line - 1):
        # As pandas prints: a row number under no heading, and spaces inside the last cell.
        return [*row[1:width], " ".join(row[width:])]
    if any(cell.strip() for cell in row[width:]):
        raise refusal(name, f"line {line}", f"there are {len(row)} cells under {width} headings")
    return row[:width] + [""] * (width - len(row))
