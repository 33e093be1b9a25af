"""Rows of numbers with no field names: which of them are the box, the score, the class and the angle."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from geomviz.core.arrays import Floats
from geomviz.core.errors import InputError, quoted
from geomviz.core.result import Finding
from geomviz.formats.boxes.content import Content
from geomviz.formats.boxes.fields import IMAGE_FILE, label_text
from geomviz.formats.boxes.numerals import NUMBER, parse_numbers
from geomviz.formats.boxes.raw import Raw
from geomviz.formats.boxes.reading import ORDERED_BY_CHANCE, Reading, Undecided, unknown_layout
from geomviz.formats.boxes.rows import Rows
from geomviz.geometry.shapes import ShapeKind

_PARTS = {"b": "box", "p": "point", "c": "class", "s": "score", "a": "angle", "t": "track id"}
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
_WIDTHS = frozenset(map(len, (*_UPRIGHT, *_ROTATED)))
_MOST_POINTS = 10_000
_NUMBERS = Reading(format="numbers")
_FIFTH_UNNAMED = Reading(format="numbers", score_column="last")


class BareRow(NamedTuple):
    where: str
    values: Sequence[Any]
    label: str = ""
    score: Any = None
    image: str = ""
    record: int | None = None


def read_numbers(content: Content, reading: Reading) -> Raw:
    """Numbers, with any words before or after them as the label. A line may start with its image's file."""
    rows, bare = Rows(content.name), []
    first, intern = "", lru_cache(maxsize=4096)(str)  # Cells that recur are held once.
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
        bare.append(
            BareRow(
                where, (*map(intern, values),), intern(label.rstrip(":=")), None, intern(image), number - 1
            )
        )
    if bare and not any(all(map(NUMBER.fullmatch, row.values)) for row in bare[:20]):
        raise unknown_layout(rows.name, "words stand among the numbers", first)
    return rows.raw(add_bare(rows, bare, reading, first))


def label_first(cells: list[str]) -> tuple[str, list[str]]:
    start = next((index for index, cell in enumerate(cells) if NUMBER.fullmatch(cell)), len(cells))
    return " ".join(cells[:start]), cells[start:]


def add_bare(rows: Rows, bare: Sequence[BareRow], reading: Reading, first: object = None) -> Reading:
    """Add the rows, and give what is known of them. Those of one length share a layout.

    `first` is the first row as written.
    """
    groups = defaultdict(list)
    for index, row in enumerate(bare):
        groups[len(row.values), bool(row.label)].append(index)
    if sum(len(group) for (width, _), group in groups.items() if width == 2) > _MOST_POINTS:
        raise InputError(f"{rows.name} holds over {_MOST_POINTS:,} points. A box is 4 numbers; give boxes.")
    placed: dict[tuple[int, bool], tuple[str, Iterator[Floats]]] = {}
    for (width, labelled), group in groups.items():
        alike = [bare[index] for index in group]
        table = _table(rows.name, alike) if width in _WIDTHS else np.empty((0, width))
        if (layout := _layout(rows.name, table, labelled, reading)) is None:
            problem = f"nothing tells which of the {width:,} numbers are the box"
            problem = problem if width > 1 else "a row holds just one number"
            if group[0] and 2 * len(group) <= len(bare):
                raise rows.refusal(alike[0].where, f"unlike in the rows before, {problem}")
            raise unknown_layout(rows.name, problem, first or list(bare[0].values))
        if width != 4:
            order = ", ".join(_PARTS[letter] for letter in dict.fromkeys(layout))
            order = order.replace("score", "score or angle") if layout == "bbbbs" else order
            may_turn = layout == "bbbbc" and reading.angle == "auto"
            doubt = " If the last is an angle, choose angle degrees." * may_turn
            rows.findings.append(Finding(f"Rows of {width} numbers are read as: {order}.{doubt}"))
        rows.unused.update(["track id"] * ("t" in layout))
        placed[width, labelled] = layout, iter(table)
    for row in bare:
        layout, following = placed[len(row.values), bool(row.label)]
        values = next(following).tolist()
        named = dict(zip(layout, values, strict=True))
        label, score = label_text(named.get("c", row.label)), named.get("s", row.score)
        rows.image(row.image)
        if layout == "pp":
            rows.add_shape(row.where, ShapeKind.POINT, values, label, score, row.record)
        else:
            box = values[layout.index("b") :][:4]
            rows.add(row.where, box, label, score, record=row.record, angle=named.get("a"))
    return _FIFTH_UNNAMED if {layout for layout, _ in placed.values()} == {"bbbbs"} else _NUMBERS


def _table(name: str, alike: Sequence[BareRow]) -> Floats:
    width, cells = len(alike[0].values), list(chain.from_iterable(row.values for row in alike))
    numbers = parse_numbers(name, cells, lambda at: (alike[at // width].where, f"value {at % width + 1}"))
    return numbers.reshape(-1, width)


def _are_like_angles(values: Floats) -> bool:
    """Whole numbers that are round angles, or more than the classes of COCO."""
    return bool(values.max() > 90 or (values.max() >= 30 and not (values % 15).any()))


def _layout(name: str, table: Floats, labelled: bool, reading: Reading) -> str | None:
    """The one that the values of all the rows bear out."""
    width = table.shape[1]
    if width <= 4 or not len(table):
        return {2: "pp", 4: "bbbb"}.get(width)
    whole = ((table >= 0) & (table % 1 == 0)).all(axis=0).tolist()
    unit = ((table >= 0) & (table <= 1)).all(axis=0).tolist()
    suits = {"c": whole, "t": whole, "s": unit, "a": (np.abs(table) <= 360).all(axis=0).tolist()}

    def box(layout: str) -> Floats:
        return table[:, layout.index("b") :][:, :4]

    def fits(layout: str) -> bool:
        side = "last" if layout.find("s") > layout.find("b") else "second"
        return (
            len(layout) == width
            and all(suits[letter][place] for place, letter in enumerate(layout) if letter != "b")
            and ("s" not in layout or reading.score_column in ("auto", side))
        )

    def merit(layout: str) -> tuple[bool, ...]:
        """A score has decimals, a row has a name or a class, a box has some width, corners are in order."""
        return (
            "s" in layout and not whole[layout.index("s")],
            labelled != ("c" in layout),
            bool((box(layout)[:, 2:] > 0).all()),
            bool((box(layout)[:, 2:] > box(layout)[:, :2]).all()),
        )

    def is_centred(layout: str) -> bool:
        """Whether each centre leaves room for its box, however that is turned."""
        centres, sides = box(layout)[:, :2].min(axis=1), box(layout)[:, 2:].min(axis=1)
        return bool((sides > 0).all() and (4 * centres >= sides).all())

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
        if by_chance and _are_like_angles(table[:, 4]):
            in_order = told = False
    if rotated is None or in_order or told:
        return upright
    if not (winners and best[2]):
        return rotated
    if reading.angle == "none":
        return None
    order = ", ".join(_PARTS[letter] for letter in dict.fromkeys(rotated))
    question = f"The rows of {name} may be rotated boxes ({order}), or upright ones (none)."
    raise Undecided(question, "angle", ("degrees", "radians", "none"))
