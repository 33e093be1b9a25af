"""YOLO's label files, and what Ultralytics' `save_txt` writes.

A line is a class; a box, a polygon, four corners, or a box and keypoints; perhaps a score; perhaps a track
id. Reading keeps long lines whole, and `laid_out` takes them apart once the whole file or folder is known.
"""

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from itertools import chain

import numpy as np

from geomviz.core.arrays import Bools, Floats, Ints, chunks
from geomviz.core.errors import InputError, quoted, spelt
from geomviz.core.long_arrays import LongArray, Packer, blank, in_parts
from geomviz.core.result import Finding
from geomviz.core.words import count
from geomviz.formats.boxes.bare import batched_layouts
from geomviz.formats.boxes.content import Content
from geomviz.formats.boxes.known import Reader
from geomviz.formats.boxes.line_cells import Line, cells_by_line, is_title
from geomviz.formats.boxes.long_lines import LongLines
from geomviz.formats.boxes.numerals import NUMBER, are_valid, floats, parse_numbers, plain_numbers
from geomviz.formats.boxes.raw import Raw, indices
from geomviz.formats.boxes.reading import Reading, Task, Undecided
from geomviz.formats.boxes.rows import Rows
from geomviz.formats.boxes.tables import find_header
from geomviz.formats.boxes.yolo_tasks import NUMBERS_A_KEYPOINT, ends_in_track_id, has_flags, possible_tasks
from geomviz.geometry.boxes import Boxes
from geomviz.geometry.shapes import ShapeKind, Shapes, hulls_from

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


def _is_yolo(cells: list[str]) -> bool:
    """A class number, then normalised coordinates."""
    if len(cells) < 5 or not all(map(NUMBER.fullmatch, cells)) or not (numbers := floats(cells[:5])):
        return False
    label, *box = numbers
    return label >= 0 and label.is_integer() and all(abs(value) < 2 for value in box)


def _read_together(contents: Iterable[Content]) -> Raw:
    """The lines are not numbered, which takes long: a faulty file is read again by itself."""
    rows, lines, totals = Rows(""), list[list[str]](), []
    for content in contents:
        rows.name, own = content.name, list(filter(None, cells_by_line(content.text)))
        if own and is_title(Line(1, own[0])):
            own = [line.cells for line in rows.body(content)]
        lines += own
        totals.append(len(own))
    return _read(rows, lines, totals, lambda _: "a line")


def _read(rows: Rows, lines: list[list[str]], totals: list[int], where: Callable[[int], str]) -> Raw:
    """Of files with so many lines each.

    For now the first four numbers are the box, and a fifth that is the last is the score.
    """
    lengths = np.fromiter(map(len, lines), np.int64, len(lines))
    starts, cells = np.cumsum(lengths) - lengths, list(chain.from_iterable(lines))

    def place(at: int) -> tuple[str, str]:
        row = int(np.searchsorted(starts, at, side="right")) - 1
        column = at - starts[row]
        return where(row), _FIELDS[column] if column < 5 else f"value {column + 1}"

    if (numbers := plain_numbers(cells)) is None and len(totals) > 1:
        raise InputError("Each file shows by itself what its commas and points mean.")
    if numbers is None or not are_valid(numbers):
        numbers = parse_numbers(rows.name, cells, place)
    labels = numbers[starts]
    is_class = (labels >= 0) & (labels % 1 == 0)
    for row in np.flatnonzero(~is_class | (lengths < 5) | (lengths > _MOST_ON_A_LINE))[:1].tolist():
        total, line = len(lines[row]), where(row)
        if not is_class[row]:
            raise rows.refusal(line, f"class is {quoted(lines[row][0])}, not a whole number from 0")
        if total < 5:
            raise rows.refusal(line, f"{_FIELDS[total]} is missing")
        raise rows.refusal(line, f"there are over {_MOST_ON_A_LINE:,} numbers, too many for one shape")
    index: dict[float, int] = {}
    boxes = Boxes(
        numbers[starts[:, None] + (1, 2, 3, 4)],
        indices(labels.tolist(), index),
        tuple(f"{abs(label):.0f}" for label in index),
        np.where(lengths == 6, numbers[starts + lengths - 1], np.nan),
    )
    return Raw(
        boxes,
        np.repeat(np.arange(len(totals)), totals),
        ("",) * len(totals),
        np.zeros((len(totals), 2), dtype=np.int64),
        YOLO_TERMS,
        name=rows.name,
        outlined=np.zeros(len(lines), dtype=np.bool_),
        skipped=dict(+rows.skipped),
        long_lines=_long_lines(lines, numbers, starts, lengths),
    )


def _long_lines(lines: list[list[str]], numbers: Floats, starts: Ints, lengths: Ints) -> LongLines | None:
    """Those with more than a box and a score, or whose score may be a track id."""
    if not (lengths > 5).any():
        return None
    ends_whole = (lengths > 5) & np.array([cells[-1].isdigit() for cells in lines])
    is_long = ends_whole | (lengths > 6)
    kept = np.repeat(is_long, lengths)
    kept[starts] = False
    return LongLines.of(numbers[kept], (lengths - 1) * is_long, ends_whole) if is_long.any() else None


def _claims(content: Content) -> bool:
    """Not under a header that names the columns."""
    return content.mostly(_is_yolo) and (content.head[0].isdigit() or not find_header(content.head))


def _read_alone(content: Content, reading: Reading) -> Raw:
    """SSD's rows for the classes 0 and 1 are also triangles that each start at the image's edge."""
    body, sample = list((rows := Rows(content.name)).body(content)), content.sample
    raw = _read(rows, [line.cells for line in body], [len(body)], lambda row: body[row].where)
    if reading.format == reading.task == "auto" and set(map(len, sample)) == {7}:
        numbers = plain_numbers(list(chain.from_iterable(sample)))
        if numbers is not None and batched_layouts(numbers.reshape(-1, 7)):
            question = (
                f"The lines of {content.name} may be a detector's image, class, score and box (numbers), "
                "or YOLO's triangles."
            )
            raise Undecided(question, "format", ("numbers", "yolo"))
    records = np.array([line.number - 1 for line in body], dtype=np.int64)
    return replace(raw, boxes=replace(raw.boxes, records=records))


YOLO = Reader(_claims, _read_alone, _read_together)


def laid_out(raw: Raw, chosen: Reading) -> Raw:
    """The rows with their shapes and scores, and without their track ids."""
    if (lines := raw.long_lines) is None:
        return raw
    raw = replace(raw, long_lines=None)
    if (tracked := _tracked(raw, lines, chosen)).any():
        note = Finding("The last number of a line is taken as its track id.")
        reading = replace(raw.reading, track_ids="yes", score_column="last")
        raw = replace(raw, reading=reading, findings=(*raw.findings, note), unused=(*raw.unused, "track id"))
        lines = lines.cut_to(lines.lengths - tracked)
        raw = replace(
            raw, boxes=_rescored(raw.boxes, tracked, lines.from_end(1, tracked & (lines.lengths == 5)))
        )
    if not (is_long := lines.lengths > 5).any():
        return raw
    lines = lines.only(is_long)
    task = chosen.task if chosen.task != "auto" else _task(raw, _sample(lines))
    note = Finding(f"The long lines of {raw.name} are taken as {_TASK_TITLES[task]}.")
    reading = replace(raw.reading, task=task, score_column="last")
    raw = replace(raw, reading=reading, findings=(*raw.findings, note))
    if task == "detect":
        return replace(raw, unused=(*raw.unused, "numbers after the box"))
    return (_with_keypoints if task in NUMBERS_A_KEYPOINT else _with_outlines)(raw, lines)


def _tracked(raw: Raw, lines: LongLines, chosen: Reading) -> Bools:
    """Ultralytics counts tracks from 1, and gives no id in a frame where it has no track."""
    whole, declared = lines.ends_whole, raw.declared
    never = np.zeros_like(whole)
    if chosen.track_ids != "auto" or not whole.any():
        return whole if chosen.track_ids == "yes" else never
    if declared.keypoints and chosen.task in ("auto", declared.task):
        return np.where(
            lines.lengths != 4 + declared.keypoints * NUMBERS_A_KEYPOINT[declared.task], whole, never
        )
    sample = _sample(lines)
    is_pose = has_flags(sample) if chosen.task == "auto" else chosen.task == "pose-xyv"
    if is_pose and 2 * sum(len(row) % 3 == 1 for row in sample) > len(sample):
        return never
    whole = _passing(lines.from_end(2, whole), lambda number: number <= 2)  # or else the line is in pixels
    last = lines.from_end(1, whole)
    surely = _passing(last, lambda number: number > 1)
    if 2 * whole.sum() < len(raw.boxes):
        return surely
    if surely.any():
        return whole
    shares_an_image = whole.sum() > len(raw.image_names) or np.bincount(raw.image_of[whole]).max() > 1
    if shares_an_image or _passing(last, lambda number: number == 0).any():
        return never
    votes = set(map(ends_in_track_id, lines[np.flatnonzero(whole)[:20]].apart())) - {None}
    if len(votes) != 1:
        question = f"In {raw.name} a line ends in 1, which may be a track id or a coordinate."
        raise Undecided(question, "track_ids", ("no", "yes"))
    return whole if votes.pop() else never


def _passing(column: LongArray, test: Callable[[Floats], Bools]) -> Bools:
    return np.concatenate([test(part) for part in in_parts(column)])


def _task(raw: Raw, sample: list[Floats]) -> Task:
    declared = raw.declared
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


def _sample(lines: LongLines) -> list[Floats]:
    return lines.spread(_SAMPLE).apart()


def _with_scores(boxes: Boxes, lines: LongLines, scored: Bools) -> Boxes:
    """The last number of these rows is their score."""
    return _rescored(boxes, scored, lines.from_end(1, scored)) if scored.any() else boxes


def _rescored(boxes: Boxes, rows: Bools, scores: LongArray) -> Boxes:
    """These rows take new scores."""
    found = None
    for part in chunks(len(boxes)):
        if not np.isnan(own := np.where(rows[part], scores[part], boxes.scores[part])).all():
            found = np.full(len(boxes), np.nan) if found is None else found
            found[part] = own
    return replace(boxes, scores=blank(len(boxes)) if found is None else found)


def _with_outlines(raw: Raw, lines: LongLines) -> Raw:
    boxes, corners = _with_scores(raw.boxes, lines, odd := lines.lengths % 2 == 1), Packer(4)
    lines = lines.cut_to(lines.lengths - odd) if odd.any() else lines
    source = partial(_outlines, lines, oriented := raw.reading.task == "obb")
    for rows in lines.in_steps():
        shapes, xyxy = source(rows), boxes.corners[rows]
        xyxy[shapes.rows] = hulls_from(shapes.xy, shapes.starts[:-1])
        corners.extend(xyxy)
    boxes = replace(boxes, corners=corners.rows(), shape_source=source, only_polygons=not oriented)
    return replace(raw, boxes=boxes, outlined=raw.outlined | (lines.lengths > 0))


def _outlines(lines: LongLines, oriented: bool, rows: Ints) -> Shapes:
    own = lines[rows]
    xy, shaped = own.numbers().reshape(-1, 2), np.flatnonzero(own.lengths)
    lengths = own.lengths[shaped] // 2
    kinds = np.where((lengths == 4) & oriented, ShapeKind.ROTATED, ShapeKind.POLYGON)
    return Shapes(shaped, kinds, np.cumsum(np.append(0, lengths)), xy, np.full(len(xy), np.nan))


def _with_keypoints(raw: Raw, lines: LongLines) -> Raw:
    """A line with another number of keypoints than the rest gives only its box."""
    each, is_long = NUMBERS_A_KEYPOINT[raw.reading.task], lines.lengths > 0
    declared = raw.declared.keypoints if raw.declared.task == raw.reading.task else 0
    total = declared or int(np.bincount((lines.lengths[is_long] - 4) // each).argmax())
    beyond = lines.lengths - (4 + total * each)
    fit = ((beyond == 0) | (beyond == 1)) & (total > 0)
    if misfits := int((is_long & ~fit).sum()):
        subject = count(misfits, "line of", "lines of")
        text = f"{subject} {raw.name} lacked the {total} keypoints of a pose, and gave only a box."
        raw = replace(
            raw, findings=(*raw.findings, Finding(f"{text} Check {spelt('read', key='task')}.", "warning"))
        )
    boxes = _with_scores(raw.boxes, lines, fit & (beyond == 1))
    source = partial(_keypoints, lines.cut_to((lines.lengths - beyond) * fit), total, each)
    return replace(raw, boxes=replace(boxes, shape_source=source))


def _keypoints(lines: LongLines, total: int, each: int, rows: Ints) -> Shapes:
    own = lines[rows]
    points = own.numbers().reshape(-1, 4 + total * each)[:, 4:].reshape(-1, each)
    xy, visibility = points[:, :2], points[:, 2] if each == 3 else np.full(len(points), np.nan)
    unlabelled = (
        (visibility == 0)
        | ((xy < 0).any(axis=1) & (each == 2))
        | ((xy == 0).all(axis=1) & ~(visibility >= 1))
    )
    xy, posed = np.where(unlabelled[:, None], np.nan, xy), np.flatnonzero(own.lengths)
    kinds = np.full(len(posed), int(ShapeKind.KEYPOINTS))
    return Shapes(posed, kinds, total * np.arange(len(posed) + 1), xy, visibility)
