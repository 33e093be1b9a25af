"""YOLO's label files, and what Ultralytics' `save_txt` writes.

A line is a class; a box, a polygon, four corners, or a box and keypoints; perhaps a score; perhaps a track
id. Reading keeps long lines whole, and `laid_out` takes them apart once the whole file or folder is known.
"""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import chain, compress
from typing import NamedTuple, TypeVar

import numpy as np

from geomviz.core.arrays import Bools, Floats, Ints
from geomviz.core.errors import InputError, quoted, spelt
from geomviz.core.result import Finding
from geomviz.core.words import count
from geomviz.formats.boxes.bare import batched_layouts
from geomviz.formats.boxes.content import Content, Line
from geomviz.formats.boxes.known import Reader
from geomviz.formats.boxes.numerals import NUMBER, are_valid, floats, parse_numbers, plain_numbers
from geomviz.formats.boxes.raw import Raw, indices
from geomviz.formats.boxes.reading import Reading, Task, Undecided
from geomviz.formats.boxes.rows import Rows
from geomviz.formats.boxes.tables import find_header
from geomviz.formats.boxes.yolo_tasks import NUMBERS_A_KEYPOINT, ends_in_track_id, has_flags, possible_tasks
from geomviz.geometry.boxes import Boxes
from geomviz.geometry.shapes import ShapeKind, Shapes

T = TypeVar("T")

YOLO_TERMS = Reading(format="yolo", order="xy", form="centre-size", units="fractions", origin=0)
_FIELDS = ("class", "centre x", "centre y", "width", "height")
_MOST_ON_A_LINE = 50_000
_SAMPLE = 200
_TASK_TITLES = {
    "detect": "boxes, and numbers that are not read",
    "segment": "polygons",
    "obb": "oriented boxes",
    "pose-xy": "poses, with x and y for each keypoint",
    "pose-xyv": "poses, with x, y and visibility for each keypoint",
}


class LongLine(NamedTuple):
    numbers: Floats
    """All but the class."""
    ends_whole: bool
    """Whether the last is written as a track id is."""


def _is_yolo(cells: list[str]) -> bool:
    """A class number, then normalised coordinates."""
    if len(cells) < 5 or not all(map(NUMBER.fullmatch, cells)) or not (numbers := floats(cells[:5])):
        return False
    label, *box = numbers
    return label >= 0 and label.is_integer() and all(abs(value) < 2 for value in box)


def _read(contents: Iterable[Content]) -> Raw:
    """For now the first four numbers are the box, and a fifth that is the last is the score."""
    rows, body, totals = Rows(""), list[Line](), []
    for content in contents:
        rows.name = content.name
        body += (own := list(rows.body(content)))
        totals.append(len(own))
    lines = [line.cells for line in body]
    lengths = np.fromiter(map(len, lines), np.int64, len(lines))
    starts, cells = np.cumsum(lengths) - lengths, list(chain.from_iterable(lines))

    def place(at: int) -> tuple[str, str]:
        row = int(np.searchsorted(starts, at, side="right")) - 1
        column = at - starts[row]
        return body[row].where, _FIELDS[column] if column < 5 else f"value {column + 1}"

    if (numbers := plain_numbers(cells)) is None and len(totals) > 1:
        raise InputError("Each file shows by itself what its commas and points mean.")
    if numbers is None or not are_valid(numbers):
        numbers = parse_numbers(rows.name, cells, place)
    labels, long_lines = numbers[starts], np.empty(len(body), dtype=object)
    is_class = (labels >= 0) & (labels % 1 == 0)
    for row in np.flatnonzero(~is_class | (lengths != 5)).tolist():
        total, line = len(lines[row]), body[row]
        if not is_class[row]:
            raise rows.refusal(line.where, f"class is {quoted(line.cells[0])}, not a whole number from 0")
        if total < 5:
            raise rows.refusal(line.where, f"{_FIELDS[total]} is missing")
        if total > _MOST_ON_A_LINE:
            raise rows.refusal(
                line.where, f"there are over {_MOST_ON_A_LINE:,} numbers, too many for one shape"
            )
        if total > 6 or line.cells[-1].isdigit():
            long_lines[row] = LongLine(numbers[starts[row] + 1 :][: total - 1], line.cells[-1].isdigit())
    index: dict[float, int] = {}
    boxes = Boxes(
        numbers[starts[:, None] + (1, 2, 3, 4)],
        indices(labels.tolist(), index),
        tuple(f"{abs(label):.0f}" for label in index),
        np.where(lengths == 6, numbers[starts + lengths - 1], np.nan),
        records=np.array([line.number - 1 for line in body], dtype=np.int64),
    )
    return Raw(
        boxes,
        np.repeat(np.arange(len(totals)), totals),
        ("",) * len(totals),
        np.zeros((len(totals), 2), dtype=np.int64),
        YOLO_TERMS,
        name=rows.name,
        outlined=np.zeros(len(body), dtype=np.bool_),
        skipped=dict(+rows.skipped),
        long_lines=long_lines if any(long_lines) else None,
    )


def _claims(content: Content) -> bool:
    """Not under a header that names the columns."""
    return content.mostly(_is_yolo) and (content.head[0].isdigit() or not find_header(content.head))


def _read_alone(content: Content, reading: Reading) -> Raw:
    """SSD's rows for the classes 0 and 1 are also triangles that each start at the image's edge."""
    raw, sample = _read([content]), content.sample
    if reading.format == reading.task == "auto" and set(map(len, sample)) == {7}:
        numbers = plain_numbers(list(chain.from_iterable(sample)))
        if numbers is not None and batched_layouts(numbers.reshape(-1, 7)):
            question = (
                f"The lines of {content.name} may be a detector's image, class, score and box (numbers), "
                "or YOLO's triangles."
            )
            raise Undecided(question, "format", ("numbers", "yolo"))
    return raw


YOLO = Reader(_claims, _read_alone, _read)


def laid_out(raw: Raw, chosen: Reading) -> Raw:
    """The rows with their shapes and scores, and without their track ids."""
    if raw.long_lines is None:
        return raw
    rows = np.flatnonzero(list(map(bool, raw.long_lines)))
    lines: list[LongLine] = raw.long_lines[rows].tolist()
    tracked = _tracked(raw, rows, lines, chosen)
    numbers = [line.numbers[: -1 if cut else None] for line, cut in zip(lines, tracked.tolist(), strict=True)]
    scores, is_long = raw.boxes.scores.copy(), np.array([len(row) > 5 for row in numbers])
    scores[rows] = [row[4] if len(row) == 5 else np.nan for row in numbers]
    raw = replace(raw, boxes=replace(raw.boxes, scores=scores), long_lines=None)
    if tracked.any():
        note = Finding("The last number of a line is taken as its track id.")
        reading = replace(raw.reading, track_ids="yes", score_column="last")
        raw = replace(raw, reading=reading, findings=(*raw.findings, note), unused=(*raw.unused, "track id"))
    if not (numbers := list(compress(numbers, is_long))):
        return raw
    task = chosen.task if chosen.task != "auto" else _task(raw, numbers)
    note = Finding(f"The long lines of {raw.name} are taken as {_TASK_TITLES[task]}.")
    reading = replace(raw.reading, task=task, score_column="last")
    raw, rows = replace(raw, reading=reading, findings=(*raw.findings, note)), rows[is_long]
    if task == "detect":
        return replace(raw, unused=(*raw.unused, "numbers after the box"))
    return (_with_keypoints if task in NUMBERS_A_KEYPOINT else _with_outlines)(raw, rows, numbers)


def _tracked(raw: Raw, rows: Ints, lines: Sequence[LongLine], chosen: Reading) -> Bools:
    """Ultralytics counts tracks from 1, and gives no id in a frame where it has no track."""
    whole: Bools = np.array([line.ends_whole for line in lines])
    never, declared = np.zeros_like(whole), raw.declared
    if chosen.track_ids != "auto" or not whole.any():
        return whole if chosen.track_ids == "yes" else never
    before, last = np.array([line.numbers[-2:] for line in lines]).T
    if declared.keypoints and chosen.task in ("auto", declared.task):
        length = 4 + declared.keypoints * NUMBERS_A_KEYPOINT[declared.task]
        return np.where([len(line.numbers) != length for line in lines], whole, never)
    sample = _sample([line.numbers for line in lines])
    is_pose = has_flags(sample) if chosen.task == "auto" else chosen.task == "pose-xyv"
    if is_pose and 2 * sum(len(row) % 3 == 1 for row in sample) > len(sample):
        return never
    whole &= before <= 2  # or else the line is in pixels
    surely: Bools = whole & (last > 1)
    if 2 * whole.sum() < len(raw.boxes):
        return surely
    if surely.any():
        return whole
    if (last[whole] == 0).any() or np.bincount(raw.image_of[rows[whole]]).max() > 1:
        return never
    votes = {ends_in_track_id(line.numbers) for line in list(compress(lines, whole))[:20]} - {None}
    if len(votes) != 1:
        question = f"In {raw.name} a line ends in 1, which may be a track id or a coordinate."
        raise Undecided(question, "track_ids", ("no", "yes"))
    return whole if votes.pop() else never


def _task(raw: Raw, numbers: Sequence[Floats]) -> Task:
    declared, sample = raw.declared, _sample(numbers)
    if declared.task == "auto":
        tasks = possible_tasks(sample)
        doubt = (
            f"The long lines of {raw.name} may be {' or '.join(tasks)}, and no data.yaml gives a kpt_shape."
        )
    else:
        length = 4 + declared.keypoints * NUMBERS_A_KEYPOINT.get(declared.task, 0)
        fits = not declared.keypoints or 2 * sum(len(row) - length in (0, 1) for row in sample) >= len(sample)
        tasks = [declared.task] if fits else ["segment", "obb", *NUMBERS_A_KEYPOINT]
        doubt = (
            f"The lines of {raw.name} do not have the {declared.keypoints} keypoints that kpt_shape declares."
        )
    if len(tasks) > 1:
        raise Undecided(doubt, "task", tasks)
    return tasks[0]


def _sample(rows: Sequence[T]) -> Sequence[T]:
    return rows[:: len(rows) // _SAMPLE + 1]


def _with_outlines(raw: Raw, rows: Ints, numbers: Sequence[Floats]) -> Raw:
    xyxy, scores, outlined = raw.boxes.xyxy.copy(), raw.boxes.scores.copy(), raw.outlined.copy()
    scores[rows], outlined[rows] = [row[-1] if len(row) % 2 else np.nan for row in numbers], True
    lengths = np.array([len(row) // 2 for row in numbers])
    xy = np.concatenate([row[: len(row) // 2 * 2] for row in numbers]).reshape(-1, 2)
    starts = np.cumsum(np.append(0, lengths))
    kinds = np.where((lengths == 4) & (raw.reading.task == "obb"), ShapeKind.ROTATED, ShapeKind.POLYGON)
    xyxy[rows] = np.hstack([edge.reduceat(xy, starts[:-1]) for edge in (np.minimum, np.maximum)])
    shapes = Shapes(rows, kinds, starts, xy, np.full(len(xy), np.nan))
    return replace(
        raw, boxes=replace(raw.boxes, xyxy=xyxy, scores=scores, shape_source=shapes.take), outlined=outlined
    )


def _with_keypoints(raw: Raw, rows: Ints, numbers: Sequence[Floats]) -> Raw:
    """A line with another number of keypoints than the rest gives only its box."""
    each, lengths = NUMBERS_A_KEYPOINT[raw.reading.task], np.array([len(row) - 4 for row in numbers])
    declared = raw.declared.keypoints if raw.declared.task == raw.reading.task else 0
    total = declared or int(np.bincount(lengths // each).argmax())
    fit = np.isin(lengths - total * each, (0, 1)) & (total > 0)
    if misfits := int((~fit).sum()):
        lines = count(misfits, "line of", "lines of")
        text = f"{lines} {raw.name} lacked the {total} keypoints of a pose, and gave only a box."
        raw = replace(
            raw, findings=(*raw.findings, Finding(f"{text} Check {spelt('read', key='task')}.", "warning"))
        )
    rows, numbers, scores = rows[fit], list(compress(numbers, fit)), raw.boxes.scores.copy()
    scores[rows] = [row[-1] if (len(row) - 4) % each else np.nan for row in numbers]
    points = np.array([row[4 : 4 + total * each] for row in numbers]).reshape(-1, each)
    xy, visibility = points[:, :2], points[:, 2] if each == 3 else np.full(len(points), np.nan)
    unlabelled = (
        (visibility == 0)
        | ((xy < 0).any(axis=1) & (each == 2))
        | ((xy == 0).all(axis=1) & ~(visibility >= 1))
    )
    xy = np.where(unlabelled[:, None], np.nan, xy)
    kinds = np.full(len(rows), int(ShapeKind.KEYPOINTS))
    shapes = Shapes(rows, kinds, total * np.arange(len(rows) + 1), xy, visibility)
    return replace(raw, boxes=replace(raw.boxes, scores=scores, shape_source=shapes.take))
