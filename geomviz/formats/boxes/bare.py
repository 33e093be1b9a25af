"""Rows of numbers with no field names: which of them are the box, the score, the class and the angle."""

import pickle
import zlib
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from geomviz.core.arrays import Bools, Floats
from geomviz.core.errors import InputError, quoted
from geomviz.core.long_arrays import FloatRows, in_parts, row_by_row
from geomviz.core.result import Finding
from geomviz.formats.boxes.cells import Cells
from geomviz.formats.boxes.content import Content
from geomviz.formats.boxes.fields import IMAGE_FILE, label_text
from geomviz.formats.boxes.numerals import NUMBER
from geomviz.formats.boxes.raw import Raw
from geomviz.formats.boxes.reading import ORDERED_BY_CHANCE, Reading, Undecided, unknown_layout
from geomviz.formats.boxes.rows import Rows
from geomviz.geometry.shapes import ShapeKind

_PARTS = {"b": "box", "p": "point", "c": "class", "s": "score", "a": "angle", "t": "track id", "i": "image"}
# One letter a number. A lone fifth number is put down as a score; `decide` may yet make it the angle.
_UPRIGHT = (
    "pp",
    "bbbb",
    "bbbbs",
    "cbbbb",
    "bbbbc",
    "sbbbb",
    "bbbbsc",
    "csbbbb",
    "cbbbbs",
    "bbbbcs",
    "bbbbtsc",
)
_ROTATED = ("bbbba", "cbbbba", "bbbbas", "bbbbac", "bbbbasc", "cbbbbas", "bbbbatsc")
_BATCHED = ("icsbbbb", "ibbbbcs")
"""SSD's DetectionOutput, as in OpenVINO and OpenCV; and YOLOv7's end-to-end output. Both hold corners."""
_WIDTHS = frozenset(map(len, (*_UPRIGHT, *_ROTATED)))
_MOST_POINTS = 10_000
_BLOCK = 1024
_NUMBERS = Reading(format="numbers")
_CORNERS = Reading(format="numbers", form="corners")
_FIFTH_UNNAMED = Reading(format="numbers", score_column="last")


class BareRow(NamedTuple):
    where: str
    values: Sequence[Any]
    label: str = ""
    score: Any = None
    image: str = ""
    record: int | None = None


_Kind = tuple[int, bool]
"""How many numbers a row has, and whether it has a label."""


class BareRows:
    """Rows that wait until all are known, packed a block at a time."""

    def __init__(self) -> None:
        self.totals = Counter[_Kind]()
        self.first: list[BareRow] = []
        """The first few."""
        self.last_image: str | None = None
        self._cells: dict[_Kind, Cells] = {}
        self._waiting: list[BareRow] = []
        self._blocks = deque[bytes]()

    def __len__(self) -> int:
        return self.totals.total()

    def append(self, row: BareRow) -> None:
        self.totals[len(row.values), bool(row.label)] += 1
        self.last_image = row.image
        self._waiting.append(row)
        if len(self.first) < 20:
            self.first.append(row)
        if len(self._waiting) == _BLOCK:
            self._pack()

    def _pack(self) -> None:
        cells, rest = defaultdict[_Kind, list[Any]](list), []
        for where, values, label, *others in self._waiting:
            cells[kind := (len(values), bool(label))] += values
            rest.append((kind, where, label, *others))
        for kind, own in cells.items():
            if kind[0] in _WIDTHS:
                self._cells.setdefault(kind, Cells(kind[0])).extend(own)
        self._blocks.append(zlib.compress(pickle.dumps(rest), 1))
        self._waiting = []

    def without_values(self) -> Iterator[tuple[_Kind, str, str, Any, str, int | None]]:
        """Each row's kind, and its other fields, once."""
        while self._blocks:
            yield from pickle.loads(zlib.decompress(self._blocks.popleft()))

    def where(self, kind: _Kind, row: int) -> str:
        """For a refusal, as it uses up the rows."""
        return next(islice((one[1] for one in self.without_values() if one[0] == kind), row, None))

    def table(self, name: str, kind: _Kind) -> FloatRows:
        """The numbers of the rows of one kind, once; none if no layout is so wide."""
        if self._waiting:
            self._pack()
        if (width := kind[0]) not in _WIDTHS:
            return np.empty((0, width))
        cells = self._cells.pop(kind)
        return cells.numbers(name, lambda at: (self.where(kind, at // width), f"value {at % width + 1}"))


def read_numbers(content: Content, reading: Reading) -> Raw:
    """Numbers, with any words before or after them as the label. A line may start with its image's file."""
    rows, bare, first = Rows(content.name), BareRows(), ""
    for number, cells in rows.body(content):
        first = first or " ".join(cells)
        where, image = f"line {number}", cells[0] if IMAGE_FILE.search(cells[0]) else ""
        if cells == [image]:
            rows.image(image)
            continue
        label, values = label_first(cells[1:] if image else cells)
        if not label:
            words = [index for index, cell in enumerate(values) if not NUMBER.fullmatch(cell)]
            if words and words[0] >= 4:
                label, after = label_first(values[words[0] :])
                values = values[: words[0]] + after
        if not values:
            raise rows.refusal(where, f"{quoted(label)} has no numbers")
        bare.append(BareRow(where, values, label.rstrip(":="), None, image, number - 1))
    if bare and not any(all(map(NUMBER.fullmatch, row.values)) for row in bare.first):
        raise unknown_layout(rows.name, "words stand among the numbers", first)
    return rows.raw(add_bare(rows, bare, reading, first))


def label_first(cells: list[str]) -> tuple[str, list[str]]:
    start = next((index for index, cell in enumerate(cells) if NUMBER.fullmatch(cell)), len(cells))
    return " ".join(cells[:start]), cells[start:]


def add_bare(rows: Rows, bare: BareRows, reading: Reading, first: object = None) -> Reading:
    """Add the rows, and give what is known of them. Those of one length share a layout.

    `first` is the first row as written.
    """
    if bare.totals[2, False] + bare.totals[2, True] > _MOST_POINTS:
        raise InputError(f"{rows.name} holds over {_MOST_POINTS:,} points. A box is 4 numbers; give boxes.")
    placed: dict[_Kind, tuple[str, Iterator[list[float]]]] = {}
    batches = set[_Kind]()
    for kind, total in bare.totals.items():
        (width, labelled), table = kind, bare.table(rows.name, kind)
        layout = _batched_layout(rows.name, table, reading) if width == 7 and not labelled else None
        if layout and not _all(table, lambda rows: rows[:, 0] <= 0):
            batches.add(kind)
        if (layout := layout or _layout(rows.name, table, kind, reading)) is None:
            problem = f"nothing tells which of the {width:,} numbers are the box"
            problem = problem if width > 1 else "a row holds just one number"
            if placed and 2 * total <= len(bare):
                raise rows.refusal(bare.where(kind, 0), f"unlike in the rows before, {problem}")
            raise unknown_layout(rows.name, problem, first or list(bare.first[0].values))
        if width != 4:
            order = _in_words(layout) + " or angle" * (layout == "bbbbs")
            may_turn = layout == "bbbbc" and reading.angle == "auto"
            doubt = " If the last is an angle, choose angle degrees." * may_turn
            rows.findings.append(Finding(f"Rows of {width} numbers are read as: {order}.{doubt}"))
        rows.unused.update(["track id"] * ("t" in layout))
        placed[kind] = layout, (row for part in in_parts(table) for row in part.tolist())
    for kind, where, label, score, image, record in bare.without_values():
        layout, following = placed[kind]
        values = next(following)
        if "i" in layout and not any(values[1:]):  # An output of fixed length is filled up with these.
            continue
        named = dict(zip(layout, values, strict=True))
        label, score = label_text(named.get("c", label)), named.get("s", score)
        rows.image(f"{image} image {named['i']:.0f}".lstrip() if kind in batches else image)
        if layout == "pp":
            rows.add_shape(where, ShapeKind.POINT, values, label, score, record)
        else:
            box = values[layout.index("b") :][:4]
            rows.add(where, box, label, score, record=record, angle=named.get("a"))
    layouts = {layout for layout, _ in placed.values()}
    if layouts and layouts <= set(_BATCHED):
        return _CORNERS
    return _FIFTH_UNNAMED if layouts == {"bbbbs"} else _NUMBERS


def batched_layouts(table: FloatRows) -> list[str]:
    """Those that rows of seven numbers bear out: a score has decimals, and corners are in order."""
    table = row_by_row(lambda rows: rows * rows[:, 1:].any(axis=1, keepdims=True), table)  # Filling fits all.
    whole, unit = _whole(table), _unit(table)

    def fits(layout: str) -> bool:
        score = layout.index("s")
        if not (whole[0] and whole[layout.index("c")] and unit[score] and not whole[score]):
            return False
        flat = _in_all(table, lambda rows: _sides(rows, layout) == 0)
        return _all(table, lambda rows: _sides(rows, layout) >= 0) and not any(flat)

    return list(filter(fits, _BATCHED))


def _batched_layout(name: str, table: FloatRows, reading: Reading) -> str | None:
    if reading.angle in ("degrees", "radians") or reading.form not in ("auto", "corners"):
        return None
    layouts = [one for one in batched_layouts(table) if reading.score_column in ("auto", _score_side(one))]
    if len(layouts) > 1:
        orders = " (second), or ".join(map(_in_words, layouts))
        raise Undecided(f"The rows of {name} may be {orders} (last).", "score_column", ("second", "last"))
    # A few rotated boxes may look like corners by chance. A batch starts at image 0.
    is_open = reading.angle == reading.form == "auto" and len(table) <= ORDERED_BY_CHANCE
    if layouts == ["ibbbbcs"] and is_open and (table[:1][0, 0] or _are_like_angles(table, 5)):
        raise _turned_or_not(name, "cbbbbas")
    return next(iter(layouts), None)


def _in_all(table: FloatRows, test: Callable[[Floats], Bools]) -> list[bool]:
    """For each column that `test` gives, whether it holds in every row."""
    return [*np.all([test(part).all(axis=0) for part in in_parts(table)], axis=0).reshape(-1).tolist()]


def _all(table: FloatRows, test: Callable[[Floats], Bools]) -> bool:
    return all(test(part).all() for part in in_parts(table))


def _whole(table: FloatRows) -> list[bool]:
    return _in_all(table, lambda rows: (rows >= 0) & (rows % 1 == 0))


def _unit(table: FloatRows) -> list[bool]:
    return _in_all(table, lambda rows: (rows >= 0) & (rows <= 1))


def _sides(rows: Floats, layout: str) -> Floats:
    """If the boxes are corners."""
    return _box(rows, layout)[:, 2:] - _box(rows, layout)[:, :2]


def _box(table: Floats, layout: str) -> Floats:
    return table[:, layout.index("b") :][:, :4]


def _score_side(layout: str) -> str:
    return "last" if layout.find("s") > layout.find("b") else "second"


def _in_words(layout: str) -> str:
    return ", ".join(_PARTS[letter] for letter in dict.fromkeys(layout))


def _turned_or_not(name: str, rotated: str) -> Undecided:
    question = f"The rows of {name} may be rotated boxes ({_in_words(rotated)}), or upright ones (none)."
    return Undecided(question, "angle", ("degrees", "radians", "none"))


def _are_like_angles(table: FloatRows, column: int) -> bool:
    """Whole numbers that are round angles, or more than the classes of COCO."""
    most = max(part[:, column].max() for part in in_parts(table))
    return bool(most > 90 or (most >= 30 and _all(table, lambda rows: rows[:, column] % 15 == 0)))


def _leave_room(boxes: Floats) -> Bools:
    """Whether each centre leaves room for its box, however that is turned."""
    centres, sides = boxes[:, :2].min(axis=1), boxes[:, 2:].min(axis=1)
    has_room: Bools = (sides > 0) & (4 * centres >= sides)
    return has_room


def _layout(name: str, table: FloatRows, kind: _Kind, reading: Reading) -> str | None:
    """The one that the values of all the rows bear out."""
    width, labelled = kind
    if width <= 4 or not len(table):
        return {2: "pp", 4: "bbbb"}.get(width)
    whole, unit = _whole(table), _unit(table)
    turns = _in_all(table, lambda rows: np.abs(rows) <= 360)
    suits = {"c": whole, "t": whole, "s": unit, "a": turns}

    def fits(layout: str) -> bool:
        return (
            len(layout) == width
            and all(suits[letter][place] for place, letter in enumerate(layout) if letter != "b")
            and ("s" not in layout or reading.score_column in ("auto", _score_side(layout)))
        )

    @cache
    def merit(layout: str) -> tuple[bool, ...]:
        """A score has decimals, a row has a name or a class, a box has some width, corners are in order."""
        return (
            "s" in layout and not whole[layout.index("s")],
            labelled != ("c" in layout),
            _all(table, lambda rows: _box(rows, layout)[:, 2:] > 0),
            _all(table, lambda rows: _sides(rows, layout) > 0),
        )

    def is_centred(layout: str) -> bool:
        return _all(table, lambda rows: _leave_room(_box(rows, layout)))

    turned = [layout for layout in _ROTATED if fits(layout)]
    if reading.angle == "auto":  # Flags of 0 and 1 are no sign of a detector's score.
        turned = [layout for layout in turned if "s" not in layout or merit(layout)[0]]
    rotated = max(filter(is_centred, turned), key=lambda layout: merit(layout)[:2], default=None)
    if reading.angle in ("degrees", "radians"):
        return rotated or next(iter(turned), None)
    possible = [layout for layout in _UPRIGHT if fits(layout)]
    best = max(map(merit, possible), default=(False,) * 4)
    winners = [layout for layout in possible if merit(layout) == best]
    upright = winners[0] if len({layout.index("b") for layout in winners}) == 1 else None
    if not (winners and best[2]) and width == 5:
        return upright if upright and not rotated else "bbbbs" if turned else None
    # Corners in order need no angle, and nor does a score that ends the row or stands before a class.
    in_order = best[3] and best[1]
    told = upright in ("bbbbs", "bbbbsc") or (upright and (reading.angle == "none" or reading.form != "auto"))
    if upright == "bbbbc" and reading.angle == "auto" and reading.form in ("auto", "centre-size"):
        by_chance = len(table) <= ORDERED_BY_CHANCE or reading.form == "centre-size"
        if by_chance and _are_like_angles(table, 4):
            in_order = told = False
    if rotated is None or in_order or told:
        return upright
    if not (winners and best[2]):
        return rotated
    if reading.angle == "none":
        return None
    raise _turned_or_not(name, rotated)
