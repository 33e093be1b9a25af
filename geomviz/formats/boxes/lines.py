"""The formats with a box on each line and no header: YOLO, KITTI, DOTA, and typed numbers."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from geomviz.core.errors import quoted
from geomviz.core.result import Finding
from geomviz.formats.boxes.bare import BareRow, add_bare
from geomviz.formats.boxes.fields import IMAGE_FILE
from geomviz.formats.boxes.raw import Raw, Rows
from geomviz.formats.boxes.reading import Format, Reading

_YOLO = Reading(format="yolo", order="xy", form="centre-size", units="fractions", origin=0)
_YOLO_SCORE_LAST = Reading(score_column="last").over(_YOLO)
_KITTI = Reading(format="kitti", order="xy", form="corners", units="pixels", origin=0)
_DOTA = Reading(format="dota", order="xy", form="corners", units="pixels", origin=0)
_NUMBERS = Reading(format="numbers")

_YOLO_FIELDS = ("centre x", "centre y", "width", "height")
_KEYPOINTS = Finding("The numbers after each box are keypoints, and are left out.")
_TRACKS = Finding("The last number of each line is a track id, and is left out.")
_NUMBER = re.compile(r"[-+]?(\d+([.,]\d*)?|\.\d+)(e[-+]?\d+)?|[-+]?(nan|inf)", re.IGNORECASE)
_DECIMAL_COMMAS = re.compile(r"(?:[^\s,]+(?:,\d[^\s,]*)?\s+){3,}[^\s,]+(?:,\d[^\s,]*)?")
# A spreadsheet's #N/A or #DIV/0! is a bad cell, not a comment.
_COMMENT = re.compile(r"^\s?(#(?!N/A|[A-Z/0]+[!?])|```|//).*|\s(#\s|//).*")
_MOST_ON_A_LINE = 50_000
_SAMPLE = 200


class Line(NamedTuple):
    where: str
    cells: list[str]


def split_lines(text: str) -> list[Line]:
    """The cells of each line, without blank lines and comments."""
    cells = (_cells(line) for line in text.splitlines())
    return [Line(f"line {number}", found) for number, found in enumerate(cells, 1) if found]


def _cells(line: str) -> list[str]:
    line = _COMMENT.sub("", line)
    line = line.replace(";", " ").replace("|", " ").replace('"', " ").replace("−", "-").strip()
    # Commas separate the cells, unless spaces do and the commas stand inside numbers.
    return (line.replace(",", " ") if "," in line and not _DECIMAL_COMMAS.fullmatch(line) else line).split()


def line_format(lines: Sequence[Line]) -> Format:
    """What most of the first lines look like."""
    kinds = [_kind(line.cells) for line in _without_titles(lines)[:_SAMPLE]]
    return max(dict.fromkeys(kinds), key=kinds.count, default="numbers")


def _kind(cells: list[str]) -> Format:
    shape = "".join("n" if _NUMBER.fullmatch(cell) else "w" for cell in cells)
    if re.fullmatch("w+n{14,15}", shape):
        return "kitti"
    if re.fullmatch("n{8}w+n?", shape):
        return "dota"
    if re.fullmatch("n{5,}", shape):
        label, *values = (float(cell.replace(",", ".")) for cell in cells)
        if label >= 0 and label.is_integer() and all(abs(value) < 2 for value in values[:4]):
            return "yolo"
    return "numbers"


def _without_titles(lines: Sequence[Line]) -> Sequence[Line]:
    """The lines from the first that starts with a number or has several."""
    for index, line in enumerate(lines):
        numbers = [bool(_NUMBER.fullmatch(cell)) for cell in line.cells]
        if sum(numbers) >= 2 or all(numbers):
            return lines[index:]
    return []


def _body(rows: Rows, lines: Sequence[Line]) -> Sequence[Line]:
    body = _without_titles(lines)
    if lines and not body:
        raise rows.refusal(lines[0].where, f"{quoted(' '.join(lines[0].cells))} is not a box")
    for title in lines[: len(lines) - len(body)]:
        rows.skipped["heading line"] += not title.cells[0].startswith(("imagesource:", "gsd:"))
    return body


def read_yolo(name: str, lines: Sequence[Line]) -> Raw:
    """A sixth number is put down as the score; whether it really is the second is decided later."""
    rows, says = Rows(name), _YOLO
    body = _body(rows, lines)
    tracked = all(len(cells) in (6, 7) and cells[-1].isdigit() for _, cells in body) and any(
        cells[-1] not in ("0", "1") for _, cells in body
    )
    if tracked:
        rows.findings.append(_TRACKS)
    for where, cells in body:
        label, values = rows.number(where, "class", cells[0]), cells[1 : -1 if tracked else None]
        if label < 0 or not label.is_integer():
            raise rows.refusal(where, f"class is {quoted(cells[0])}, not a whole number from 0")
        if len(values) > _MOST_ON_A_LINE:
            raise rows.refusal(where, f"there are over {_MOST_ON_A_LINE:,} numbers, too many for one shape")
        if len(values) < 4:
            raise rows.refusal(where, f"{_YOLO_FIELDS[len(values)]} is missing")
        if len(values) <= 5:
            box, score = rows.numbers(where, _YOLO_FIELDS, values[:4]), values[4] if values[4:] else None
        else:
            box, score = _long_yolo(rows, where, values)
        if score is not None and (tracked or len(values) > 5):
            says = _YOLO_SCORE_LAST
        rows.add(where, box, f"{label:.0f}", score)
    return rows.raw(says)


def _long_yolo(rows: Rows, where: str, values: list[str]) -> tuple[list[float], str | None]:
    """A pose, an oriented box or a polygon, with or without a score."""
    numbers = [rows.number(where, f"value {i}", value) for i, value in enumerate(values, 2)]
    if _is_pose(numbers):
        rows.findings.append(_KEYPOINTS)
        return numbers[:4], values[-1] if len(values) % 3 == 2 else None
    x1, y1, x2, y2 = rows.hull(where, numbers[: len(numbers) // 2 * 2])
    return [(x1 + x2) / 2, (y1 + y2) / 2, x2 - x1, y2 - y1], values[-1] if len(values) % 2 else None


def _is_pose(numbers: list[float]) -> bool:
    """Whether a box is followed by x, y, visibility: flags of 0, 1 or 2, or COCO's 17 points inside it."""
    cx, cy, width, height = numbers[:4]
    points = list(zip(numbers[4::3], numbers[5::3], numbers[6::3], strict=False))
    if len(numbers) % 3 == 1 and all(flag in (0, 1, 2) for *_, flag in points):
        return len(points) > 2 or any(flag == 2 for *_, flag in points)
    inside = all(abs(x - cx) <= width and abs(y - cy) <= height for x, y, _ in points if x or y)
    near = all(abs(flag - cx) <= width or abs(flag - cy) <= height for *_, flag in points)
    return len(numbers) in (55, 56) and inside and (not near or min(flag for *_, flag in points) > 0.9)


def read_kitti(name: str, lines: Sequence[Line]) -> Raw:
    rows = Rows(name)
    for where, cells in _body(rows, lines):
        label, values = _label_first(cells)
        if len(values) not in (14, 15):
            raise rows.refusal(where, f"there are {len(cells)} fields, and KITTI has 15, or 16 with a score")
        corners = rows.numbers(where, ("left", "top", "right", "bottom"), values[3:7])
        rows.add(where, corners, label, values[14] if values[14:] else None)
    return rows.raw(_KITTI)


def read_dota(name: str, lines: Sequence[Line]) -> Raw:
    rows = Rows(name)
    for where, cells in _body(rows, lines):
        if len(cells) < 9:
            raise rows.refusal(where, f"there are {len(cells)} fields, and DOTA has 8 numbers and a label")
        label = cells[8:-1] if len(cells) > 9 and cells[-1].isdigit() else cells[8:]
        rows.add(where, rows.hull(where, cells[:8]), " ".join(label))
    return rows.raw(_DOTA)


def read_numbers(name: str, lines: Sequence[Line], reading: Reading) -> Raw:
    """Numbers, with any words before or after them as the label. A line may start with its image's file."""
    rows, bare = Rows(name), []
    for where, cells in _body(rows, lines):
        image = cells[0] if IMAGE_FILE.search(cells[0]) else ""
        if cells == [image]:
            rows.image(image)
            continue
        label, values = _label_first(cells[1:] if image else cells)
        if not label:
            words = [index for index, cell in enumerate(values) if not _NUMBER.fullmatch(cell)]
            if words and words[0] >= 4:
                label, after = _label_first(values[words[0] :])
                values = values[: words[0]] + after
        if not values:
            raise rows.refusal(where, f"{quoted(label)} has no numbers")
        bare.append(BareRow(where, values, label.rstrip(":="), image=image))
    add_bare(rows, bare, reading)
    return rows.raw(_NUMBERS)


def _label_first(cells: list[str]) -> tuple[str, list[str]]:
    start = next((index for index, cell in enumerate(cells) if _NUMBER.fullmatch(cell)), len(cells))
    return " ".join(cells[:start]), cells[start:]
