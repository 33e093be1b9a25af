"""MOTChallenge's ground truth, detections and results: a frame, a track id, then x, y, width and height."""

from functools import lru_cache
from itertools import chain

from geomviz.formats.boxes.content import Content
from geomviz.formats.boxes.known import Reader
from geomviz.formats.boxes.line_cells import most
from geomviz.formats.boxes.numerals import floats
from geomviz.formats.boxes.raw import Raw
from geomviz.formats.boxes.reading import Reading, Undecided, stated
from geomviz.formats.boxes.rows import Rows

_SIDES = ("left", "top", "width", "height")


def _candidates(content: Content) -> list[list[float]]:
    """The first rows that could be MOT's, if most could."""
    rows = [
        row
        for row in (floats(cells) for cells in content.sample if 6 <= len(cells) <= 10)
        if row and row[0] >= 0 and row[1] >= -1 and row[0].is_integer() and row[1].is_integer()
        if min(row[4:6]) > 0 and max(row[4:6]) >= 2
    ]
    return rows if 2 * len(rows) >= len(content.sample) else []


def _is_marked(row: list[float]) -> bool:
    """By -1 for no track, or by what follows the confidence: -1s, a class or a place in 3D."""
    if row[1] == -1 or row[8:] == [-1, -1]:
        return True
    return len(row) >= 9 and (row[6] in (0, 1) or (-1 <= row[6] <= 1 and row[7] % 1 == 0))


def _are_tracks(rows: list[list[float]]) -> bool:
    """Whether no id is twice in a frame, and boxes stay close to where their id was a frame before."""
    boxes = {(frame, track): box for frame, track, *box in rows if min(box[2:4]) > 1}
    steps = [(box, boxes[f - 1, track]) for (f, track), box in boxes.items() if (f - 1, track) in boxes]
    near = most(lambda step: all(abs(step[0][n] - step[1][n]) < step[0][2 + n % 2] for n in range(4)), steps)
    return near and len(boxes) > 0.9 * len(rows)


def _is_proved(rows: list[list[float]]) -> bool:
    return most(_is_marked, rows) or _are_tracks(rows)


def _claims(content: Content) -> bool:
    rows = content.parsed(_candidates)
    starts_so = bool(rows) and rows[0][:2] == [1, 1] and min(rows[0][4:6]) > 1
    return starts_so or _is_proved(rows)


def _read(content: Content, reading: Reading) -> Raw:
    """In ground truth, the seventh number only says whether a box counts, and the eighth is its class."""
    if reading.format == "auto" and not _is_proved(content.parsed(_candidates)):
        question = f"The rows of {content.name} may start with MOT's frame and track id, or be plain boxes."
        raise Undecided(question, "format", ("mot", "numbers"))
    rows = Rows(content.name)
    confidences = (cells[6] for _, cells in Rows(content.name).body(content) if cells[6:])
    first = next(confidences, None)
    scored = first is not None and not all(map(_is_flag, chain([first], confidences)))
    rows.unused.update(["track id", *["the flag to ignore a box"] * (first is not None and not scored)])
    for number, cells in rows.body(content):
        where = f"line {number}"
        if len(cells) < 6:
            raise rows.refusal(
                where, f"there are {len(cells)} fields, and MOT starts with frame, id, x, y, w, h"
            )
        rows.image((_whole(cells[0]) or cells[0]).zfill(6))
        label = _whole(cells[7]) if cells[7:] else ""
        rows.add(where, cells[2:6], label, cells[6] if scored and cells[6:] else None, _SIDES, number - 1)
        if len(cells) == 9:
            rows.unused.add("visibility")
    return rows.raw(stated("mot", "corner-size"))


@lru_cache(maxsize=256)
def _is_flag(cell: str) -> bool:
    return floats([cell]) in ([0], [1], [-1])


@lru_cache(maxsize=256)
def _whole(cell: str) -> str:
    """A whole number from 0, which numpy saves as 1.2e+01; "" for anything else."""
    return next((f"{value:.0f}" for value in floats([cell]) if value >= 0 and value.is_integer()), "")


MOT = Reader(_claims, _read)
