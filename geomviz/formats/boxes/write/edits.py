"""Boxes in a file's own terms, and how they differ from those in the file that was read."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from geomviz.core.arrays import Bools, Floats, Ints
from geomviz.core.errors import quoted
from geomviz.core.result import Finding
from geomviz.core.words import count
from geomviz.formats.boxes.annotations import Annotations
from geomviz.formats.boxes.content import Content
from geomviz.formats.boxes.decide import in_stated_form
from geomviz.formats.boxes.raw import Raw, indices
from geomviz.formats.boxes.reading import FULL_SCALE, Reading
from geomviz.formats.boxes.write.export import stems
from geomviz.geometry.boxes import Boxes
from geomviz.geometry.mapping import PointMap
from geomviz.geometry.shapes import ShapeKind

RINGS = (ShapeKind.POLYGON, ShapeKind.ROTATED)
POINTS = (ShapeKind.KEYPOINTS, ShapeKind.POINT)
SKEW = 0.5
"""A corner of a rotated box may lie so many pixels from the rectangle that stands for it."""
_DUST = 1e-9


class EditedOutline(NamedTuple):
    """One part of a row's shapes."""

    kind: ShapeKind
    xy: Floats
    visibility: Floats


class Row(NamedTuple):
    image: int
    box: list[float]
    label: str
    score: float | None
    shapes: list[EditedOutline]

    def of_kind(self, *kinds: ShapeKind) -> list[EditedOutline]:
        return [shape for shape in self.shapes if shape.kind in kinds]

    def keypoints(self) -> Floats:
        """x, y and visibility, as COCO and YOLO have them: 0, 0, 0 for one that was not labelled."""
        parts = [np.column_stack([part.xy, part.visibility]) for part in self.of_kind(*POINTS)]
        points = np.vstack(parts) if parts else np.empty((0, 3))
        return np.where(np.isnan(points[:, :1]), 0, np.nan_to_num(points, nan=2))


class Change(NamedTuple):
    before: Row
    after: Row


@dataclass
class FileEdits:
    """What must change in one file. Rows are found by their records."""

    content: Content
    changed: dict[int, Change] = field(default_factory=dict)
    deleted: set[int] = field(default_factory=set)
    added: list[Row] = field(default_factory=list)
    sizes: dict[int, tuple[int, int]] = field(default_factory=dict)
    """For each image whose coordinates are now those of another picture, that picture's size."""

    def __bool__(self) -> bool:
        return bool(self.changed or self.deleted or self.added or self.sizes)


class Edits(NamedTuple):
    raw: Raw
    """The rows that were read, as written."""
    files: list[FileEdits]
    """For each of `raw.files`."""
    findings: list[Finding]

    def stems(self, annotations: Annotations) -> Iterator[str]:
        """For a format with a file for each image. The files of a set keep their names."""
        names = [file.name for file in self.raw.files]
        return stems(names if len(names) > 1 else [annotations.image_names[0] or names[0]])


def in_terms_of(annotations: Annotations, reading: Reading) -> Boxes:
    """The boxes and shapes in this order, form and units: the way back from `in_pixels`."""
    boxes, origin, swapped = annotations.boxes, int(reading.origin), reading.order == "yx"
    if reading.units in FULL_SCALE:
        sizes = annotations.image_sizes[annotations.image_of]
        boxes = boxes.mapped(PointMap.of(FULL_SCALE[reading.units] / sizes)) if len(boxes) else boxes
    if origin or swapped:
        boxes = boxes.mapped(PointMap.of(1, origin, swapped))
    first, second = boxes.xyxy[:, :2], boxes.xyxy[:, 2:]
    if reading.form == "corners":
        return boxes.moved_to(np.hstack([first, second - origin]))
    anchor = first if reading.form == "corner-size" else (first + second) / 2
    return boxes.moved_to(np.hstack([anchor, second - first]))


def rows_of(boxes: Boxes, image_of: Ints) -> Iterator[Row]:
    shapes: defaultdict[int, list[EditedOutline]] = defaultdict(list)
    for row, kind, xy, visibility in boxes.shapes.parts():
        shapes[row].append(EditedOutline(kind, np.asarray(xy), np.asarray(visibility)))
    scores = [score if score == score else None for score in boxes.scores.tolist()]
    columns = zip(image_of.tolist(), boxes.xyxy.tolist(), boxes.labels, scores, strict=True)
    return (Row(*values, shapes.get(row, [])) for row, values in enumerate(columns))


def edits_of(annotations: Annotations, reading: Reading) -> Edits | None:
    """None unless the annotations are those of a file in this format, on the images that it gave them."""
    original = annotations.original
    if not original or not (raw := original.raw).files or raw.reading.format != reading.format:
        return None
    if raw.angles is not None and reading.format != "csv":
        return None
    if reading.format == "coco":  # A record may be given the bbox that it lacks.
        raw = in_stated_form(raw, raw.outlined)
    images = len(annotations.image_names)
    if len(raw.image_names) != images or len(raw.files) not in (1, images) or raw.boxes.records is None:
        return None
    if (was := _rows_read(annotations, raw)) is None:
        return None
    files = [FileEdits(Content(file, annotations.reading.encoding)) for file in raw.files]
    edits_for = files if len(files) > 1 else files * len(raw.image_names)
    now, records = in_terms_of(annotations, reading), raw.boxes.records
    kept = np.flatnonzero(was >= 0)
    before, after = raw.boxes.take(was[kept]), now.take(kept)
    rows = np.flatnonzero(_differ(before, after, raw.outlined[was[kept]]))
    image_of = annotations.image_of[kept[rows]]
    pairs = zip(rows_of(before.take(rows), image_of), rows_of(after.take(rows), image_of), strict=True)
    for record, (old, new) in zip(records[was[kept[rows]]].tolist(), pairs, strict=True):
        edits_for[new.image].changed[record] = Change(old, new)
    for gone in np.setdiff1d(np.arange(len(records)), was).tolist():
        edits_for[raw.image_of[gone]].deleted.add(int(records[gone]))
    for new in rows_of(now.take(was < 0), annotations.image_of[was < 0]):
        edits_for[new.image].added.append(new)
    sizes = annotations.image_sizes
    moved = (sizes != original.sizes).any(axis=1) | (annotations.reading.frame in ("stored", "declared"))
    for image in np.flatnonzero(moved & sizes.all(axis=1) & (sizes != raw.image_sizes).any(axis=1)).tolist():
        edits_for[image].sizes[image] = tuple(sizes[image].tolist())
    return Edits(raw, files, list(_findings(raw, any(edits.sizes for edits in files))))


def same(old: ArrayLike, new: ArrayLike) -> Bools:
    """But for the float dust of the way to pixels and back."""
    a, b = np.asarray(old), np.asarray(new)
    alike: Bools = (np.abs(a - b) <= _DUST * (1 + np.abs(a))) | ((a != a) & (b != b))
    return alike


def _rows_read(annotations: Annotations, raw: Raw) -> Ints | None:
    """For each box, the row that it was read as; -1 if drawn or a copy. None if one has no such row."""
    assert raw.boxes.records is not None
    if (records := annotations.boxes.records) is None:
        return np.full(len(annotations.boxes), -1)
    read = zip(raw.image_of.tolist(), raw.boxes.records.tolist(), strict=True)
    row_of = {key: row for row, key in enumerate(read)}
    keys = list(zip(annotations.image_of.tolist(), records.tolist(), strict=True))
    if len(row_of) < len(raw.boxes) or not all(key in row_of or key[1] < 0 for key in keys):
        return None
    return np.array([row_of.pop(key, -1) for key in keys], dtype=np.int64)


def _differ(before: Boxes, after: Boxes, outlined: Bools) -> Bools:
    index: dict[str, int] = {}
    differ: Bools = indices(before.names, index)[before.classes] != indices(after.names, index)[after.classes]
    differ |= ~same(before.scores, after.scores) | ~(same(before.xyxy, after.xyxy).all(axis=1) | outlined)
    old, new = before.shapes, after.shapes
    old_rows, new_rows, total = old.point_rows, new.point_rows, len(before)
    differ |= np.bincount(old_rows, minlength=total) != np.bincount(new_rows, minlength=total)
    alike = same(old.xy[~differ[old_rows]], new.xy[~differ[new_rows]]).all(axis=1)
    differ[old_rows[~differ[old_rows]][~alike]] = True
    return differ


def _findings(raw: Raw, resized: bool) -> Iterator[Finding]:
    if raw.is_excerpt:
        image = quoted(raw.image_names[0])
        yield Finding(f"The saved file has the records of {image} alone, not the other images of {raw.name}.")
    if resized and (skipped := sum(raw.skipped.values())):
        yield Finding(f"{count(skipped, 'record')} with no box stayed as written, unmoved.", "warning")
