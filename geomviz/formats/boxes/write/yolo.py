"""Writing YOLO: boxes, polygons, oriented boxes or poses, and the files that name their classes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import reduce
from itertools import chain

import numpy as np

from geomviz.core.arrays import Floats
from geomviz.core.files import File
from geomviz.core.result import Finding
from geomviz.core.words import count, number
from geomviz.formats.boxes.annotations import Annotations
from geomviz.formats.boxes.numerals import parse_numbers
from geomviz.formats.boxes.raw import rotated
from geomviz.formats.boxes.write.classes import ClassIds, class_ids
from geomviz.formats.boxes.write.edits import (
    POINTS,
    RINGS,
    Change,
    FileEdits,
    Row,
    edits_of,
    in_terms_of,
    rows_of,
    same,
)
from geomviz.formats.boxes.write.export import Export, left_out, require_sizes, stems, text_file
from geomviz.formats.boxes.write.text import Splice, encoded_like, line_end, respelt, spliced
from geomviz.formats.boxes.yolo import YOLO_TERMS
from geomviz.geometry.shapes import ShapeKind, Shapes

_DECIMALS = 10
_HELD = {"detect": (), "segment": RINGS, "obb": RINGS, "pose": POINTS}


@dataclass(frozen=True)
class _Layout:
    """Ultralytics wants all the rows of a data set to be of one kind."""

    task: str
    keypoints: int = 0
    numbers_each: int = 3

    @classmethod
    def of(cls, shapes: Shapes) -> "_Layout":
        kinds = set(shapes.kinds.tolist())
        if ShapeKind.KEYPOINTS not in kinds and kinds.intersection(RINGS):
            return cls("segment" if ShapeKind.POLYGON in kinds else "obb")
        if not kinds.intersection(POINTS):
            return cls("detect")
        is_point = np.isin(shapes.kinds, POINTS)
        most = int(np.bincount(shapes.rows[is_point], shapes.lengths[is_point]).max())
        return cls("pose", most, 2 if np.isnan(shapes.visibility).all() else 3)

    def numbers(self, row: Row) -> list[float]:
        if self.task == "detect":
            return row.box
        if self.task == "pose":
            points, given = np.zeros((self.keypoints, 3)), row.keypoints()[: self.keypoints]
            points[: len(given)] = given
            # With two numbers each, Ultralytics takes negative ones for a keypoint that is not labelled.
            flat = points if self.numbers_each == 3 else np.where(points[:, 2:] > 0, points[:, :2], -1)
            return [*row.box, *flat.ravel().tolist()]
        if rings := [ring.xy for ring in row.of_kind(*RINGS) if len(ring.xy) > 2]:
            return list(reduce(_bridged, rings).ravel().tolist())
        x, y, width, height = row.box
        return rotated((x - width / 2, y - height / 2, x + width / 2, y + height / 2), 0, (0, 0))


def write_yolo(annotations: Annotations, task: str | None = None) -> Export:
    """Without a `task`, the rows are of the kind that the shapes call for."""
    require_sizes(annotations, "YOLO numbers are normalised to 0–1")
    classes, edits = class_ids(annotations, "yolo"), edits_of(annotations, YOLO_TERMS)
    layout = _Layout.of(annotations.boxes.shapes)
    if edits and edits.raw.boxes.shape_source:
        layout = _Layout.of(edits.raw.boxes.shapes)
    if edits and task in (None, layout.task):
        patch = _Patch(annotations, layout, classes)
        contents = [patch.applied(own) if own else own.content.file.data for own in edits.files]
        labels = [
            File(f"{stem}.txt", data) for stem, data in zip(edits.stems(annotations), contents, strict=True)
        ]
        return Export(labels, [*edits.findings, *classes.findings], _names(classes, layout))
    layout = _Layout(task) if task else layout
    rows = list(rows_of(in_terms_of(annotations, YOLO_TERMS), annotations.image_of))
    lines: list[list[str]] = [[] for _ in annotations.image_names]
    for row in rows:
        lines[row.image].append(" ".join(_cells(row, layout, classes)))
    labels = list(map(text_file, (f"{stem}.txt" for stem in stems(annotations.image_names)), lines))
    findings = [*left_out(annotations, "YOLO labels", _HELD[layout.task]), *_findings(rows, layout)]
    return Export(labels, [*findings, *classes.findings], _names(classes, layout))


def _cells(row: Row, layout: _Layout, classes: ClassIds) -> list[str]:
    cells = [str(classes.id_of[row.label]), *(number(value, _DECIMALS) for value in layout.numbers(row))]
    if row.score is not None:
        return [*cells, str(row.score)]
    # A whole number at the end of a polygon could be taken for a track id.
    return [*cells[:-1], "1.0"] if layout.task in ("segment", "obb") and cells[-1] == "1" else cells


def _bridged(first: Floats, second: Floats) -> Floats:
    """Two rings as one, joined there and back where they are near each other."""
    j = np.square(second - first.mean(axis=0)).sum(axis=1).argmin()
    i = np.square(first - second[j]).sum(axis=1).argmin()
    return np.vstack([first[: i + 1], second[j:], second[: j + 1], first[i:]])


def _findings(rows: Sequence[Row], layout: _Layout) -> Iterator[Finding]:
    if layout.task != "detect":
        yield Finding(
            f"The YOLO labels are for the task {layout.task}. Format yolo-detect saves boxes alone."
        )
    if layout.task in ("segment", "obb"):
        rings = [len(row.of_kind(*RINGS)) for row in rows]
        if plain := rings.count(0):
            yield Finding(f"{count(plain, 'box has', 'boxes have')} no outline, and the box is saved as one.")
        if split := sum(total > 1 for total in rings):
            objects = count(split, "object is", "objects are")
            yield Finding(f"{objects} in several pieces, which are joined by lines of no width.")


def _names(classes: ClassIds, layout: _Layout) -> list[File]:
    ids = range(max(classes.names, default=-1) + 1)
    names = [" ".join(classes.names.get(n, str(n)).splitlines()) or "object" for n in ids]
    files = [text_file("classes.txt", names)]
    if layout.task != "detect":
        import yaml

        shape = {"kpt_shape": [layout.keypoints, layout.numbers_each]} if layout.keypoints else {}
        document = {"task": layout.task, **shape, "names": dict(enumerate(names))}
        files.append(text_file("data.yaml", yaml.safe_dump(document, allow_unicode=True).splitlines()))
    return files


class _Patch:
    def __init__(self, annotations: Annotations, layout: _Layout, classes: ClassIds) -> None:
        self._reading, self._layout, self._classes = annotations.reading, layout, classes

    def applied(self, edits: FileEdits) -> bytes:
        content = edits.content
        cells, end = {line.number - 1: line.cells for line in content.lines()}, line_end(content.text)
        lines = content.text.splitlines(keepends=True)
        for record, change in edits.changed.items():
            lines[record] = self._changed(lines[record], cells[record], change)
        text = "".join(line for record, line in enumerate(lines) if record not in edits.deleted)
        if edits.added and text and not text.endswith(("\n", "\r")):
            text += end
        text += "".join(" ".join(line) + end for line in self._added(edits.added, list(cells.values())))
        return encoded_like(content, text)

    def _changed(self, line: str, cells: list[str], change: Change) -> str:
        before, after = change
        layout = self._layout if before.shapes else _Layout("detect")
        first = 2 if before.score is not None and self._reading.score_column == "second" else 1
        old, new = layout.numbers(before), layout.numbers(after)
        past, texts = first + len(old), cells[first : first + len(old)]
        written = parse_numbers("", texts, lambda _: ("", ""), optional=True)
        if len(new) == len(old):  # A keypoint that is not labelled keeps whatever stands for that.
            new = np.where(same(old, new), written, new).tolist()
        mark = "," if any("," in text for text in texts) else "."
        numbers = [text.replace(".", mark) for text in respelt(texts, written.tolist(), new, _DECIMALS)]
        spans, at, plain = [], 0, line.replace("−", "-")
        for cell in cells:
            spans.append((start := plain.index(cell, at), at := start + len(cell)))
        splices = [Splice(*span, text) for span, text in zip(spans[first:past], numbers, strict=False)]
        if len(new) != len(old):
            splices = [
                Splice(spans[first][0], spans[past - 1][1], line[spans[0][1] : spans[1][0]].join(numbers))
            ]
        if after.label != before.label:
            splices.append(Splice(*spans[0], str(self._classes.id_of[after.label])))
        if before.score is not None and after.score not in (None, before.score):
            splices.append(Splice(*spans[1 if first == 2 else past], str(after.score)))
        return spliced(line, splices)

    def _added(self, rows: list[Row], lines: list[list[str]]) -> Iterator[list[str]]:
        """With a score and a track id if the other lines have them."""
        last = max(chain([0], (int(line[-1]) for line in lines if line[-1].isdecimal())))
        for track, row in enumerate(rows, last + 1):
            if self._reading.score_column != "auto" and row.score is None:
                row = row._replace(score=1.0)
            label, *cells = _cells(row, self._layout, self._classes)
            if self._reading.score_column == "second":
                cells = [cells[-1], *cells[:-1]]
            yield [label, *cells, *[str(track)] * (self._reading.track_ids == "yes")]
