"""YOLO's label files, and what Ultralytics' `save_txt` writes."""

from geomviz.core.errors import quoted
from geomviz.core.result import Finding
from geomviz.formats.boxes.content import Content
from geomviz.formats.boxes.known import Reader
from geomviz.formats.boxes.numerals import NUMBER
from geomviz.formats.boxes.raw import Raw
from geomviz.formats.boxes.reading import Reading
from geomviz.formats.boxes.rows import Rows
from geomviz.geometry.shapes import ShapeKind

_YOLO = Reading(format="yolo", order="xy", form="centre-size", units="fractions", origin=0)
_YOLO_SCORE_LAST = Reading(score_column="last").over(_YOLO)
_YOLO_FIELDS = ("centre x", "centre y", "width", "height")
_KEYPOINTS = Finding("The numbers after each box are keypoints, and are left out.")
_TRACKS = Finding("The last number of each line is a track id, and is left out.")
_MOST_ON_A_LINE = 50_000


def _is_yolo(cells: list[str]) -> bool:
    """A class number, then normalised coordinates."""
    if len(cells) < 5 or not all(map(NUMBER.fullmatch, cells)):
        return False
    try:
        label, *box = (float(cell.replace(",", ".")) for cell in cells[:5])
    except ValueError:
        return False
    return label >= 0 and label.is_integer() and all(abs(value) < 2 for value in box)


def _read(content: Content, reading: Reading) -> Raw:
    """A sixth number is put down as the score; whether it really is the second is decided later."""
    rows, says = Rows(content.name), _YOLO
    body = rows.body(content)
    tracked = all(len(cells) in (6, 7) and cells[-1].isdigit() for _, cells in body) and any(
        cells[-1] not in ("0", "1") for _, cells in body
    )
    if tracked:
        rows.findings.append(_TRACKS)
    for number, cells in body:
        where = f"line {number}"
        label, values = rows.number(where, "class", cells[0]), cells[1 : -1 if tracked else None]
        if label < 0 or not label.is_integer():
            raise rows.refusal(where, f"class is {quoted(cells[0])}, not a whole number from 0")
        if len(values) > _MOST_ON_A_LINE:
            raise rows.refusal(where, f"there are over {_MOST_ON_A_LINE:,} numbers, too many for one shape")
        if len(values) < 4:
            raise rows.refusal(where, f"{_YOLO_FIELDS[len(values)]} is missing")
        if len(values) <= 5:
            score = values[4] if values[4:] else None
            rows.add(where, values[:4], f"{label:.0f}", score, _YOLO_FIELDS, number - 1)
        else:
            score = _add_long(rows, number, f"{label:.0f}", values)
        if score is not None and (tracked or len(values) > 5):
            says = _YOLO_SCORE_LAST
    return rows.raw(says)


def _add_long(rows: Rows, line: int, label: str, values: list[str]) -> str | None:
    """A pose, an oriented box or a polygon. Gives its score, if it has one."""
    where = f"line {line}"
    numbers = rows.numbers(where, [f"value {i + 2}" for i in range(len(values))], values)
    if _is_pose(numbers):
        rows.findings.append(_KEYPOINTS)
        score = values[-1] if len(values) % 3 == 2 else None
        rows.add(where, numbers[:4], label, score, record=line - 1)
    else:
        score = values[-1] if len(values) % 2 else None
        rows.add_shape(where, ShapeKind.POLYGON, numbers[: len(numbers) // 2 * 2], label, score, line - 1)
    return score


def _is_pose(numbers: list[float]) -> bool:
    """Whether a box is followed by x, y, visibility: flags of 0, 1 or 2, or COCO's 17 points inside it."""
    cx, cy, width, height = numbers[:4]
    points = list(zip(numbers[4::3], numbers[5::3], numbers[6::3], strict=False))
    if len(numbers) % 3 == 1 and all(flag in (0, 1, 2) for *_, flag in points):
        return len(points) > 2 or any(flag == 2 for *_, flag in points)
    inside = all(abs(x - cx) <= width and abs(y - cy) <= height for x, y, _ in points if x or y)
    near = all(abs(flag - cx) <= width or abs(flag - cy) <= height for *_, flag in points)
    return len(numbers) in (55, 56) and inside and (not near or min(flag for *_, flag in points) > 0.9)


YOLO = Reader(lambda content: content.mostly(_is_yolo), _read)
