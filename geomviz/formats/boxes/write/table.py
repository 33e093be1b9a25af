"""Writing CSV: afresh, or the table that was read."""

import re
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from geomviz.core.arrays import Bools
from geomviz.core.files import File
from geomviz.core.words import count, number
from geomviz.formats.boxes.angles import turned
from geomviz.formats.boxes.annotations import Annotations
from geomviz.formats.boxes.decide import could_be_fractions
from geomviz.formats.boxes.original import NUMBER_IN_CELL, TableLayout
from geomviz.formats.boxes.raw import Raw
from geomviz.formats.boxes.reading import FULL_SCALE, Reading
from geomviz.formats.boxes.write.edits import SKEW, Edits, FileEdits, Row, edits_of, same
from geomviz.formats.boxes.write.export import DECIMALS, Export, left_out, require_sizes, saved_names
from geomviz.formats.boxes.write.text import encoded_like, line_end
from geomviz.formats.table import guarded, to_csv, unguarded
from geomviz.geometry.boxes import Boxes
from geomviz.geometry.mapping import PointMap
from geomviz.geometry.shapes import ShapeKind

_NAME = "boxes.csv"
_CORNERS = ("xmin", "ymin", "xmax", "ymax")


def write_csv(annotations: Annotations) -> Export:
    edits = _edits(annotations) if annotations.reading.format == "csv" else None
    if edits and len(edits.files) == 1:
        raw, (own,) = edits.raw, edits.files
        if not (own or raw.is_excerpt):
            return Export([File(_NAME, raw.files[0].data)], edits.findings)
        if raw.table and not any(change.before.shapes for change in own.changed.values()):
            patch = _Patch(raw, raw.table, own, 10 if annotations.reading.units in FULL_SCALE else DECIMALS)
            return Export([File(_NAME, patch.data())], edits.findings)
    return _afresh(annotations)


def _edits(annotations: Annotations) -> Edits | None:
    """A table fixes no terms, so it keeps its own. Only a model's output changes, to source pixels."""
    reading, boxes, original = annotations.reading, annotations.boxes, annotations.original
    if reading.units in FULL_SCALE or reading.y_from == "bottom":
        require_sizes(annotations, "The table's numbers depend on the image's size")
    if reading.y_from == "bottom" and len(boxes):
        boxes = boxes.mapped(PointMap.of((1, -1), annotations.image_sizes[annotations.image_of] * (0, 1)))
    if original and original.raw.angles is not None:
        if (upright := _unturned(boxes, original.raw, reading)) is None:
            return None
        boxes = upright
    return edits_of(replace(annotations, boxes=boxes), reading)


def _unturned(boxes: Boxes, raw: Raw, reading: Reading) -> Boxes | None:
    """The boxes that the table's angles turn into these; None if one is no such box any more."""
    if boxes.records is None or raw.boxes.records is None or raw.angles is None:
        return None
    xyxy, angles = boxes.xyxy.copy(), np.full(len(boxes), np.nan)
    shapes = boxes.shapes
    if (shapes.kinds != ShapeKind.ROTATED).any() or not np.isin(
        boxes.records[shapes.rows], raw.boxes.records
    ).all():
        return None
    angles[shapes.rows] = raw.angles[np.searchsorted(raw.boxes.records, boxes.records[shapes.rows])]
    corners = shapes.xy.reshape(-1, 4, 2)
    extent = np.linalg.norm(corners[:, [1, 3]] - corners[:, :1], axis=2)
    first = corners[:, 0] if reading.form == "corner-size" else corners.mean(axis=1) - extent / 2
    xyxy[shapes.rows] = np.hstack([first, first + extent])
    upright = replace(boxes, corners=xyxy, shape_source=None)
    return upright if np.allclose(turned(upright, angles, reading).shapes.xy, shapes.xy, atol=SKEW) else None


def _afresh(annotations: Annotations) -> Export:
    boxes, sizes = annotations.boxes, annotations.image_sizes[annotations.image_of]
    corners = boxes.xyxy.round(DECIMALS)
    unit = " (px)" if could_be_fractions(corners) else ""
    names, stand_ins = saved_names(annotations)
    columns = {
        "image": [names[image] for image in annotations.image_of.tolist()],
        "width": [width or None for width in sizes[:, 0].tolist()],
        "height": [height or None for height in sizes[:, 1].tolist()],
        "label": boxes.labels,
        **{name + unit: column for name, column in zip(_CORNERS, corners.T, strict=True)},
    }
    data = to_csv(columns if np.isnan(boxes.scores).all() else columns | {"score": boxes.scores})
    empty = len(annotations.image_names) - len(np.unique(annotations.image_of))
    others = [f"{count(empty, 'image')} without boxes"] if empty else []
    lost = left_out(annotations, "CSV", others=others, unused_classes=True)
    return Export([File(_NAME, data)], [*lost, *stand_ins])


class _Patch:
    def __init__(self, raw: Raw, layout: TableLayout, edits: FileEdits, decimals: int) -> None:
        self._content = edits.content
        self._raw, self._layout, self._edits, self._decimals = raw, layout, edits, decimals
        self._image_of = {name: image for image, name in enumerate(raw.image_ids)}
        delimiter = re.escape(layout.delimiter)
        self._cell = re.compile(rf'( *(?:"(?:[^"]++|"")*+")?[^{delimiter}\r\n]*)({delimiter}|\r\n?|\n|\Z)')

    def data(self) -> bytes:
        text, layout = self._content.text, self._layout
        start = sum(map(len, re.findall(r"[^\r\n]*(?:\r\n?|\n)?", text[: 2**17])[: layout.header_line]))
        lines, model = [text[:start]], None
        for record, (cells, end) in enumerate(self._rows(text, start)):
            if len(cells) > max(layout.box) and NUMBER_IN_CELL.search(cells[layout.box[0]]):
                model = model or list(cells)
            if self._edited(record, cells):
                lines.append(layout.delimiter.join(cells) + end)
        if self._edits.added and not lines[-1].endswith(("\r", "\n")):
            lines.append(line_end(text))
        lines += (layout.delimiter.join(self._new(row, model)) + line_end(text) for row in self._edits.added)
        return encoded_like(self._content, "".join(lines))

    def _rows(self, text: str, start: int) -> Iterator[tuple[list[str], str]]:
        """Each row's cells as written, and its line end."""
        cells = []
        for match in self._cell.finditer(text, start):
            cells.append(match[1])
            if match[2] != self._layout.delimiter:
                yield cells, match[2]
                cells = []

    def _edited(self, record: int, cells: list[str]) -> bool:
        """Changes the cells, and says whether the row stays."""
        layout, edits = self._layout, self._edits
        if record in edits.deleted:
            return False
        if len(cells) <= max(*layout.box, layout.image or 0) or cells[0].startswith("#"):
            return True
        image = self._image_of.get("" if layout.image is None else _value(cells[layout.image]))
        if image is None and self._raw.is_excerpt:
            return False
        if change := edits.changed.get(record):
            before, after = change
            self._set_box(cells, after.box, ~same(before.box, after.box))
            if after.label != before.label:
                self._set(cells, layout.label, guarded(after.label))
            if after.score != before.score:
                self._set(cells, layout.score, "" if after.score is None else self._marked(str(after.score)))
        if image in edits.sizes:
            for column, side in zip(layout.size, edits.sizes[image], strict=False):
                self._set(cells, column, str(side))
        return True

    def _new(self, row: Row, model: list[str] | None) -> list[str]:
        layout = self._layout
        cells = [""] * layout.width
        if len(layout.box) == 1:
            cells[layout.box[0]] = model[layout.box[0]] if model else '"[0, 0, 0, 0]"'
        self._set_box(cells, row.box, np.ones(4, dtype=np.bool_))
        self._set(cells, layout.image, guarded(self._raw.image_ids[row.image]))
        self._set(cells, layout.label, guarded(row.label))
        self._set(cells, layout.score, "" if row.score is None else self._marked(str(row.score)))
        size = self._edits.sizes.get(row.image) or self._raw.image_sizes[row.image].tolist()
        for column, side in zip(layout.size, size, strict=False):
            self._set(cells, column, str(side or ""))
        return cells

    def _set_box(self, cells: list[str], box: list[float], changed: Bools) -> None:
        columns = self._layout.box
        for index in np.flatnonzero(changed).tolist():
            text = number(box[index], self._decimals)
            if len(columns) == 1:
                pieces = NUMBER_IN_CELL.split(cells[columns[0]])
                pieces[2 * index + 1] = text
                cells[columns[0]] = "".join(pieces)
            else:
                self._set(cells, columns[index], self._marked(text))

    def _marked(self, text: str) -> str:
        """With the table's decimal mark, and so that no reader takes that for a thousands separator."""
        decimal = self._layout.decimal
        if re.fullmatch(r"-?[1-9]\d{0,2}\.\d{3}", text) and (decimal, self._layout.delimiter) != (".", ","):
            text += "0"
        return text.replace(".", decimal or ".")

    def _set(self, cells: list[str], column: int | None, text: str) -> None:
        if column is None:
            return
        cells += [""] * (column + 1 - len(cells))
        old = cells[column]
        if old.lstrip().startswith('"') or re.search(rf'["\r\n{re.escape(self._layout.delimiter)}]', text):
            text = '"' + text.replace('"', '""') + '"'
        cells[column] = old[: len(old) - len(old.lstrip(" "))] + text


def _value(cell: str) -> str:
    cell = cell.strip()
    return unguarded((cell[1:-1].replace('""', '"') if cell.startswith('"') else cell).strip())
