"""A file's numbers for a diagnosis, which takes none of their conventions on trust.

So it also takes what other features would guess at: an agent's actions, and bare keypoints or polygons.
"""

import re
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from geomviz.core.arrays import Floats, Ints
from geomviz.core.errors import InputError
from geomviz.core.result import Finding
from geomviz.formats.boxes.annotations import unpacked
from geomviz.formats.boxes.content import Content
from geomviz.formats.boxes.long_json import whole
from geomviz.formats.boxes.raw import Raw
from geomviz.formats.boxes.reading import Reading, Undecided, stated
from geomviz.formats.boxes.rows import Rows
from geomviz.formats.inputs import BoxFile, described, load_raw
from geomviz.geometry.boxes import Boxes
from geomviz.geometry.shapes import ShapeKind, hulls

Part = Literal["boxes", "points", "keypoints", "polygons"]

_NUMBER = r"(-?\d{1,9}(?:\.\d{1,20})?)"
_ACTION = re.compile(
    r"(?:_box|point\w{0,3}|coordinates?|position|element|click|tap|(?:move|drag)_?to|\bx\d?(?=[\"']? ?[:=]))"
    rf"(?:<\|box_start\|>|<point>|<bbox>|\bx\b|[^\w-]){{1,16}}{_NUMBER}(?:\by\d?\b|[^\w.-]){{1,16}}{_NUMBER}"
    rf"(?:[, ]{{1,2}}{_NUMBER}[, ]{{1,2}}{_NUMBER})?",
    re.IGNORECASE,
)
_VERB = re.compile(r"action|click|\btap|drag|scroll|pyautogui|<point", re.IGNORECASE)


@dataclass(frozen=True, eq=False)
class Written:
    """One part of a file, as a row of numbers for each box or point."""

    part: Part
    rows: Floats
    """Two numbers, four, or five where the last may be an angle."""
    boxes: Boxes
    """The same with labels and shapes. A point is x, y, x, y."""
    image_of: Ints
    says: Reading
    declared: tuple[int, int]
    outlined: bool
    """Whether the rows are the upright boxes around shapes."""
    turned: float
    """How likely the fifth number is an angle."""
    is_reply: bool

    @property
    def points(self) -> bool:
        return self.part in ("points", "keypoints")


def raw_numbers(file: BoxFile) -> Raw:
    """Of all the file's images."""
    try:
        return load_raw(file)
    except Undecided as doubt:
        if doubt.choice != "angle":
            raise
        raw = load_raw(described(file, read={"angle": "degrees"}))
        return replace(raw, reading=replace(raw.reading, angle="auto"), forms=("centre-size",))
    except InputError:
        content = Content(file.content(), file.reading.encoding)
        if file.reading.columns or (found := _actions(content) or _bare_shapes(content)) is None:
            raise
        return replace(found, files=(content.file,), reading=file.reading.over(found.reading))


def _actions(content: Content) -> Raw | None:
    """Points in replies such as `click(start_box='(1200,640)')`. What comes before "Action:" is thought."""
    rows = Rows(content.name)
    text = re.sub(r"Thought:(?s:.*?)(?=Action:|Thought:|\Z)", "", content.text)
    for n, found in enumerate(_ACTION.findall(text) if _VERB.search(content.head) else (), 1):
        if found[2]:
            rows.add(f"action {n}", found)
        else:
            rows.add_shape(f"action {n}", ShapeKind.POINT, found[:2])
    return replace(rows.raw(Reading(format="numbers")), like_reply=True) if len(rows) else None


def as_outlines(raw: Raw) -> Raw:
    """Points that the file groups, as in [[[x, y], [x, y], [x, y]], ...], as a polygon for each group."""
    if not (len(raw.files) == 1 and raw.reading.format == "numbers" and raw.is_point.all()):
        return raw
    table = _table(Content(raw.files[0], raw.reading.encoding))
    if table.ndim != 3 or table.shape[1] < 3 or table.shape[2] != 2:
        return raw
    return replace(_shapes(raw.name, table.reshape(len(table), -1)), files=raw.files)


def _table(content: Content) -> Floats:
    try:
        return np.array(whole(content.json), dtype=np.float64, ndmin=2)
    except (TypeError, ValueError, OverflowError):
        return np.empty((0, 0))


def _bare_shapes(content: Content) -> Raw | None:
    width = (table := _table(content)).shape[-1]
    fits = np.isfinite(table).all() and (width == 3 or (width >= 8 and width % 2 == 0))
    return _shapes(content.name, table) if fits else None


def _shapes(name: str, table: Floats) -> Raw:
    width, rows = table.shape[-1], Rows(name)
    for n, values in enumerate(table.reshape(-1, width).tolist(), 1):
        rows.add_shape(
            f"row {n}", *((ShapeKind.POINT, values[:2]) if width == 3 else (ShapeKind.POLYGON, values))
        )
    what = "a point and its confidence" if width == 3 else "a polygon"
    rows.findings.append(Finding(f"Rows of {width} numbers are read as {what}."))
    return rows.raw(stated("numbers", units="auto") if width > 3 else Reading(format="numbers"))


def part_of(boxes: Boxes, part: Part) -> tuple[Boxes, Ints]:
    """The keypoints, labelled by their numbers, or the box around each polygon; and the row of each."""
    shapes = boxes.shapes.only((boxes.shapes.kinds == ShapeKind.KEYPOINTS) == (part == "keypoints"))
    if part == "keypoints":
        known = ~np.isnan(shapes.xy).any(axis=1) & (shapes.visibility != 0)
        numbers = np.arange(len(shapes.xy)) - shapes.starts[shapes.point_parts] + 1
        return Boxes.of(np.tile(shapes.xy[known], 2), numbers[known].tolist()), shapes.point_rows[known]
    rows = np.unique(shapes.rows)
    around = hulls(shapes.xy, shapes.point_rows, len(boxes))
    return replace(boxes, corners=around, shape_source=shapes.take).take(rows), rows


def written(raw: Raw, part: Part) -> Written:
    says, turned, fifth = raw.reading, 0.0, raw.angles
    if part in ("boxes", "points"):
        rows = np.flatnonzero(raw.is_point == (part == "points"))
        boxes, outlined = raw.boxes.take(rows), bool(raw.outlined[rows].all())
    else:
        (boxes, rows), outlined = part_of(raw.boxes, part), True
    boxes = unpacked(boxes)
    numbers = boxes.xyxy[:, : 2 if part in ("points", "keypoints") else 4]
    if fifth is None and (says.score_column == "last" or says.format == "yolo"):
        fifth = raw.boxes.scores
    if (
        not outlined
        and fifth is not None
        and says.angle != "none"
        and (angles := np.nan_to_num(fifth[rows])).any()
    ):
        is_sure = says.angle != "auto" or (raw.angles is not None and not raw.forms)
        turned = 0.99 if is_sure else 0.02 if angles.min() >= 0 and angles.max() <= 1 else 0.7
        numbers = np.column_stack([numbers, angles])
    width, height = raw.image_sizes[0].tolist() if len(raw.image_sizes) else (0, 0)
    is_reply = raw.like_reply or says.format == "qwen"
    return Written(
        part, numbers, boxes, raw.image_of[rows], says, (width, height), outlined, turned, is_reply
    )
