"""CSV, TSV and printed tables, read by their headers."""

import csv
import io
from array import array
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain, islice
from typing import Any

import numpy as np
from numpy.typing import NDArray

from geomviz.core.arrays import Floats
from geomviz.formats.boxes import fields
from geomviz.formats.boxes.content import Content
from geomviz.formats.boxes.literals import literals
from geomviz.formats.boxes.long_json import as_json
from geomviz.formats.boxes.numerals import Numerals, parse_numbers, refusal
from geomviz.formats.boxes.original import NUMBER_IN_CELL, TableLayout
from geomviz.formats.boxes.raw import Raw, declared_sizes, indices, relabelled, renumbered
from geomviz.formats.boxes.reading import Angle, Form, Reading, Units
from geomviz.formats.boxes.records import Records
from geomviz.formats.table import unguarded
from geomviz.geometry.boxes import Boxes

DELIMITERS = ",\t;| "
_HEADER_WITHIN = 30
BATCH = 512
_TABLE = Reading(format="csv")
_WHOLE_BOXES = {*fields.BOX_KEYS, *fields.VIA_SHAPES, *fields.SHAPE_KEYS} - {"points"}
_BESIDE_BOXES = {*fields.LABEL, *fields.IMAGE}
_UNIT_MARKS: dict[str, Units] = {"px": "pixels", "pixel": "pixels", "%": "percent"}


@dataclass(frozen=True)
class TableHeader:
    line: int
    delimiter: str
    titles: tuple[str, ...]
    """As written."""
    quoted: bool = True
    """Whether a quotation mark encloses a cell. Tesseract's TSV has them as text."""

    @property
    def names(self) -> list[str]:
        return [fields.plain(title) for title in self.titles]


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
                return replace(header, quoted=not (delimiter == "\t" and _has_bare_quotes(text, header)))
    return None


def _has_bare_quotes(text: str, header: TableHeader) -> bool:
    """Whether each line is a whole row, although one leaves a quotation mark open."""
    lines = text.splitlines()[header.line :] if '"' in text else []
    whole = all(line.count("\t") == len(header.titles) - 1 for line in lines if line)
    return whole and any(line.count('"') % 2 for line in lines)


Batch = tuple[Sequence[int], list[list[str]]]


def read_table(
    content: Content, header: TableHeader, reading: Reading, batches: Iterable[Batch] | None = None
) -> Raw:
    """`batches` are the rows, if they are not those of the text under its header."""
    name, names, batches = content.name, header.names, batches or _batches(content, header)
    box = fields.box_fields(frozenset(names))
    if box and len(box[0]) == 4 and not _has_shapes(names, content.text):
        numerals = Numerals.of(content.text, header.delimiter)
        content.forget_text()
        return _Columns(name, header, numerals, *box).read(batches)
    content.forget_text()
    records, found = Records(name, reading), array("d")
    whole = next((place for place, title in enumerate(names) if title in _WHOLE_BOXES), 0)
    for lines, rows in batches:
        for line, row in zip(lines, rows, strict=True):
            cells = {title: _cell_value(name, cell) for title, cell in zip(header.titles, row, strict=True)}
            records.add_table_row(cells, f"line {line}")
            if len(four := NUMBER_IN_CELL.findall(row[whole][:200])) == 4:
                found.extend((line, *map(float, four)))
    raw = _located(records.raw(may_be_empty=True), header, whole, np.asarray(found).reshape(-1, 5))
    return replace(raw, reading=_TABLE.over(raw.reading)) if raw.reading.format == "records" else raw


def _located(raw: Raw, header: TableHeader, column: int, found: Floats) -> Raw:
    """With its layout, for a save, if the boxes are those `found` in this column, each after its line."""
    if not (len(found) and np.array_equal(found[:, 1:], raw.boxes.xyxy)):
        return raw
    names = header.names
    size = tuple(map(names.index, fields.size_fields(frozenset(names))))
    others = (_column_of(choices, names) for choices in (fields.LABEL, fields.SCORE, fields.IMAGE))
    layout = TableLayout(header.delimiter, ".", header.line, len(names), (column,), size, *others)
    boxes = replace(raw.boxes, records=found[:, 0].astype(np.int64) - header.line - 1)
    return replace(raw, boxes=boxes, image_ids=raw.image_names, table=layout)


def _column_of(choices: Sequence[str], names: Sequence[str]) -> int | None:
    return names.index(found) if (found := fields.first_of(choices, names)) else None


def _has_shapes(names: Sequence[str], text: str) -> bool:
    return bool(fields.SHAPE_KEYS.keys() & names) and "[" in text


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


def _has_totals(numbers: Floats, names: Sequence[str]) -> bool:
    """Whether the last row is the sum of the others, and some cell says so."""
    if len(numbers) < 2 or not np.allclose(numbers[-1], [np.nansum(column) for column in numbers[:-1].T]):
        return False
    return any(fields.plain(name) in ("total", "totals", "grandtotal", "sum") for name in names)


class _Columns:
    """Reads a table that has a column for each of the four numbers, a batch of rows at a time."""

    def __init__(
        self, name: str, header: TableHeader, numerals: Numerals, box: tuple[str, ...], form: Form
    ) -> None:
        self.name, self.header, self.numerals, self.form = name, header, numerals, form
        names = header.names
        if repeated := next((one for one in box if names.count(one) > 1), None):
            raise refusal(name, f"line {header.line}", f"two columns are called {repeated}")
        self.box = [names.index(one) for one in box]
        self.size = [names.index(one) for one in fields.size_fields(frozenset(names))]
        self.label, self.score, self.image, self.angle = (
            _column_of(choices, names)
            for choices in (fields.LABEL, fields.SCORE, fields.IMAGE, fields.ANGLE * (form != "corners"))
        )

    def read(self, batches: Iterable[Batch]) -> Raw:
        labels, images, image_names = dict[str, int](), dict[str, int](), dict[str, int]()
        packed: list[array[Any]] = [array(code) for code in "ddddqqq"]
        for lines, rows in map(self._data_rows, batches):
            if rows:
                for whole, part in zip(packed, self._batch(lines, rows, labels, images), strict=True):
                    whole.frombytes(part.tobytes())
        xyxy, scores, angles, stated, classes, image_of, records = map(np.asarray, packed)
        xyxy, stated = xyxy.reshape(-1, 4), stated.reshape(-1, 4)
        if _has_totals(xyxy, [*labels, *images]):
            xyxy[-1], stated = np.nan, stated[stated[:, 0] != records[-1]]
        merged = indices((unguarded(image.strip()) for image in images or [""]), image_names)
        del images
        image_of, sizes = renumbered(image_of, merged), np.zeros((len(image_names), 2))
        sizes[merged[stated[:, 1].astype(np.int64)]] = stated[:, 2:]
        scores = np.full(len(xyxy), np.nan) if self.score is None else scores
        boxes = Boxes(xyxy, classes, tuple(labels), scores, records=records)
        used = {*self.box, *self.size, self.label, self.score, self.image, self.angle}
        unused = (title.strip() for place, title in enumerate(self.header.titles) if place not in used)
        boxed = ~np.isnan(xyxy[:, 0])
        kept = slice(None) if boxed.all() else boxed  # A slice copies nothing.
        return Raw(
            relabelled(boxes, (unguarded(label.strip()) for label in labels)).take(kept),
            image_of[kept],
            names := tuple(image_names),
            declared_sizes(sizes),
            replace(_TABLE, order="xy", form=self.form, units=self._units(), angle=self._angle()),
            unused=tuple(title for title in unused if title not in ("", "skip")),
            name=self.name,
            image_ids=names,
            table=self._layout(),
            angles=None if self.angle is None else angles[kept],
            outlined=np.zeros(boxed.sum(), dtype=np.bool_),
            forms=fields.DISPUTED.get(self.header.names[self.box[0]], ()),
            skipped={} if boxed.all() else {"row": int((~boxed).sum())},
        )

    def _layout(self) -> TableLayout | None:
        """None for a printed table, whose cells need not stand under their headings."""
        header, columns = self.header, (tuple(self.box), tuple(self.size), self.label, self.score, self.image)
        layout = TableLayout(
            header.delimiter, self.numerals.decimal, header.line, len(header.titles), *columns
        )
        return layout if header.delimiter != " " and header.quoted else None

    def _units(self) -> Units:
        """What a heading such as "xmin (px)" says."""
        title = self.header.titles[self.box[0]].lower()
        return next((units for mark, units in _UNIT_MARKS.items() if mark in title), "auto")

    def _angle(self) -> Angle:
        return "auto" if self.angle is None else fields.angle_unit(self.header.titles[self.angle])

    def _data_rows(self, batch: Batch) -> Batch:
        """Without blank rows, rules and repeats of the header."""
        first, title = self.box[0], self.header.titles[self.box[0]]
        if all(row[first][-1:].isdigit() for row in batch[1]):
            return batch
        kept = {
            line: row
            for line, row in zip(*batch, strict=True)
            if row[first] != title and "".join(row).strip(" \t-:=")
        }
        return list(kept), list(kept.values())

    def _batch(
        self, lines: Sequence[int], rows: list[list[str]], labels: dict[str, int], images: dict[str, int]
    ) -> tuple[NDArray[Any], ...]:
        """Boxes, any scores and angles, stated sizes, classes, images, and places under the header.

        A size is a row of its place, its image, the width and the height. One that only repeats is left out.
        """
        columns = list(zip(*rows, strict=True))
        label, image = ([""] * len(rows) if i is None else columns[i] for i in (self.label, self.image))
        numbers, owners = self._numbers(lines, columns), indices(image, images)
        places = np.subtract(lines, self.header.line + 1, dtype=np.int64)
        stated = np.column_stack([places, owners, numbers[:, 5:7]])[numbers[:, 5] > 0]
        stated = stated[(np.diff(stated[:, 1:], axis=0, prepend=np.nan) != 0).any(axis=1)]
        scores, angles = (
            numbers[: 0 if i is None else None, n] for i, n in ((self.score, 4), (self.angle, 7))
        )
        return numbers[:, :4], scores, angles, stated, indices(label, labels), owners, places

    def _numbers(self, lines: Sequence[int], columns: list[tuple[str, ...]]) -> Floats:
        """Each row's box, score, image size and angle; NaN for an empty cell."""
        numbers = np.full((len(lines), 8), np.nan)
        for place, column in enumerate([*self.box, self.score, *(self.size or (None, None)), self.angle]):
            if column is not None:
                numbers[:, place] = self._column(lines, columns[column], self.header.titles[column].strip())
        missing = np.isnan(numbers[:, :4])
        if len(partial := np.argwhere(missing & ~missing.all(axis=1, keepdims=True))):
            row, place = partial[0]
            raise refusal(
                self.name, f"line {lines[row]}", f"{self.header.titles[self.box[place]]} is missing"
            )
        return numbers

    def _column(self, lines: Sequence[int], cells: Sequence[str], title: str) -> Floats:
        if not any(cells):
            return np.full(len(cells), np.nan)
        return parse_numbers(self.name, cells, lambda at: (f"line {lines[at]}", title), True, self.numerals)
