"""A table that has a column for each of a box's four numbers."""

from array import array
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from geomviz.core.arrays import Floats, Ints
from geomviz.core.long_arrays import Packer, blank
from geomviz.core.texts import held
from geomviz.formats.boxes import fields
from geomviz.formats.boxes.listed_images import ListedImages
from geomviz.formats.boxes.numerals import Numerals, parse_numbers, refusal
from geomviz.formats.boxes.original import TableLayout
from geomviz.formats.boxes.raw import Raw, indices, relabelled
from geomviz.formats.boxes.reading import Angle, Form, Reading, Units
from geomviz.formats.boxes.table_footers import ends_in_its_sum, forget_footer, says_total
from geomviz.formats.table import unguarded
from geomviz.geometry.boxes import Boxes

TABLE = Reading(format="csv")
_UNIT_MARKS: dict[str, Units] = {"px": "pixels", "pixel": "pixels", "%": "percent"}
Batch = tuple[Sequence[int], list[list[str]]]
"""Line numbers and rows."""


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

    def column_of(self, choices: Sequence[str]) -> int | None:
        return self.names.index(found) if (found := fields.first_of(choices, self.names)) else None


class Columns:
    """Reads the table once, a batch of rows at a time."""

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
            header.column_of(choices)
            for choices in (fields.LABEL, fields.SCORE, fields.IMAGE, fields.ANGLE * (form != "corners"))
        )
        self._labels, self._images, self._corners = dict[str, int](), ListedImages(), Packer(4)
        self._others: list[array[Any]] = [array(code) for code in "ddiii"]
        """Any scores and angles; classes, images, and places under the header."""
        self._skipped = 0
        self._last_row: list[str] = []
        """Of those with a box."""
        self._last_size: tuple[str, float, float] | None = None
        """With its image. It waits, as the last row with a box may hold totals."""

    def read(self, batches: Iterable[Batch]) -> Raw:
        for lines, rows in map(self._data_rows, batches):
            if rows:
                self._add(lines, list(zip(*rows, strict=True)))
        corners, labels, images = self._corners.rows(), self._labels, self._images
        scores, angles, classes, image_of, records = map(np.asarray, self._others)
        has_totals = says_total(*self._last_row) and ends_in_its_sum(corners)
        if self._last_size and not has_totals:
            images.add(*self._last_size)
        forget_footer(images, image_of[: len(corners) - has_totals].max(initial=0), image_of.max(initial=0))
        scores, skipped = blank(len(corners)) if self.score is None else scores, self._skipped + has_totals
        boxes = Boxes(corners, classes, tuple(labels), scores, records=records)
        used = {*self.box, *self.size, self.label, self.score, self.image, self.angle}
        unused = (title.strip() for place, title in enumerate(self.header.titles) if place not in used)
        raw = Raw(
            relabelled(boxes, (unguarded(label.strip()) for label in labels)),
            image_of,
            names := held(images.names) or ("",),
            images.sizes(self.name),
            replace(TABLE, order="xy", form=self.form, units=self._units(), angle=self._angle()),
            unused=tuple(title for title in unused if title not in ("", "skip")),
            name=self.name,
            image_ids=names,
            table=self._layout(),
            angles=None if self.angle is None else angles,
            outlined=np.zeros(len(corners), dtype=np.bool_),
            forms=fields.DISPUTED.get(self.header.names[self.box[0]], ()),
            skipped={"row": skipped} if skipped else {},
        )
        return raw.take(slice(-1)) if has_totals else raw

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
        """Without blank rows, rules, repeats of the header, and totals of other columns than the box's."""
        first, title = self.box[0], self.header.titles[self.box[0]]
        if all(row[first][-1:].isdigit() for row in batch[1]):
            return batch
        kept = {
            line: row
            for line, row in zip(*batch, strict=True)
            if row[first] != title
            and "".join(row).strip(" \t-:=")
            and (any(row[place].strip() for place in self.box) or not self._is_totals(row))
        }
        return list(kept), list(kept.values())

    def _is_totals(self, row: list[str]) -> bool:
        """In an image's row, the word is a class or a text."""
        image = "" if self.image is None else row[self.image].strip()
        return says_total(image) if image else says_total(*row)

    def _add(self, lines: Sequence[int], columns: list[tuple[str, ...]]) -> None:
        label, image = ([""] * len(lines) if i is None else columns[i] for i in (self.label, self.image))
        numbers = self._numbers(lines, columns)
        boxed = ~np.isnan(numbers[:, 0])
        self._skipped += len(lines) - int(boxed.sum())
        self._corners.extend(numbers[boxed, :4])
        if (row := int(np.flatnonzero(boxed).max(initial=-1))) >= 0:
            self._last_row = [column[row] for column in columns]
        parts = (
            None if self.score is None else numbers[:, 4],
            None if self.angle is None else numbers[:, 7],
            indices(label, self._labels),
            self._owners(image, numbers[:, 5:7], row),
            np.subtract(lines, self.header.line + 1),
        )
        for whole, part in zip(self._others, parts, strict=True):
            if part is not None:
                whole.frombytes(part[boxed].astype(whole.typecode).tobytes())

    def _owners(self, cells: Sequence[str], sizes: Floats, row: int) -> Ints:
        """Each row's image, which takes the last size stated for it. `row` is the last with a box, or -1."""
        written, is_stated = dict[str, int](), sizes.min(axis=1) > 0
        places = indices(cells, written)
        names = [unguarded(name.strip()) for name in written]
        if row >= 0:
            if self._last_size:
                self._images.add(*self._last_size)
            self._last_size = (names[places[row]], *sizes[row].tolist()) if is_stated[row] else None
            is_stated[row] = False
        stated, last = np.flatnonzero(is_stated), np.zeros((len(names), 2))
        if self._last_size and any(names[at] == self._last_size[0] for at in places[stated[stated > row]]):
            self._last_size = None
        last[places[stated]] = sizes[stated]
        return np.take(self._images.add_all(names, *last.T.tolist()), places)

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
