"""Rows of numbers with no field names: which of them are the box, the score and the class."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from geomviz.core.arrays import Floats
from geomviz.core.errors import InputError
from geomviz.core.result import Finding
from geomviz.formats.boxes.fields import label_text
from geomviz.formats.boxes.reading import Reading
from geomviz.formats.boxes.rows import Rows
from geomviz.geometry.shapes import ShapeKind

# One letter a number: b is part of the box or point, c the class, s the score.
_LAYOUTS = ("bb", "bbbb", "bbbbs", "cbbbb", "bbbbc", "sbbbb", "bbbbsc", "csbbbb", "cbbbbs", "bbbbcs")
_MOST_POINTS = 10_000
_HEADER_REMEDY = "Put a header line above them, such as: label x1 y1 x2 y2 score."


@dataclass(frozen=True)
class BareRow:
    where: str
    values: Sequence[Any]
    label: str = ""
    score: Any = None
    image: str = ""


def add_bare(rows: Rows, bare: Sequence[BareRow], reading: Reading) -> None:
    """Add the rows. Those of one length share a layout, which their values together decide."""
    if odd := next((row for row in bare if len(row.values) not in map(len, _LAYOUTS)), None):
        problem = f"a box is 4 numbers, with a class and a score at most, and this is {len(odd.values):,}"
        raise rows.refusal(odd.where, problem)
    if sum(len(row.values) == 2 for row in bare) > _MOST_POINTS:
        raise InputError(f"{rows.name} holds over {_MOST_POINTS:,} points. A box is 4 numbers; give boxes.")
    numbers = [
        [rows.number(row.where, f"value {i}", value) for i, value in enumerate(row.values, 1)] for row in bare
    ]
    groups = defaultdict(list)
    for index, row in enumerate(bare):
        groups[len(row.values), bool(row.label)].append(index)
    layouts = {
        key: _layout(rows, bare[group[0]], np.array([numbers[index] for index in group]), reading)
        for key, group in groups.items()
    }
    for row, values in zip(bare, numbers, strict=True):
        layout = layouts[len(values), bool(row.label)]
        label = label_text(values[layout.index("c")]) if "c" in layout else row.label
        score = values[layout.index("s")] if "s" in layout else row.score
        rows.image(row.image)
        if layout == "bb":
            rows.add_shape(row.where, ShapeKind.POINT, values, label, score)
            continue
        rows.add(row.where, values[layout.index("b") : layout.rindex("b") + 1], label, score)


def _layout(rows: Rows, first: BareRow, table: Floats, reading: Reading) -> str:
    width = table.shape[1]
    whole = [bool(((column >= 0) & (column % 1 == 0)).all()) for column in table.T]
    unit = [bool(((column >= 0) & (column <= 1)).all()) for column in table.T]

    def fits(layout: str) -> bool:
        score, label = layout.find("s"), layout.find("c")
        side = "last" if score > layout.index("b") else "second"
        return (score < 0 or (unit[score] and reading.score_column in ("auto", side))) and (
            label < 0 or whole[label]
        )

    def merit(layout: str) -> tuple[bool, ...]:
        """A score has decimals, a row has a name or a class, a box has some width, corners are in order."""
        box = table[:, layout.index("b") :][:, :4]
        return (
            "s" in layout and not whole[layout.index("s")],
            bool(first.label) != ("c" in layout),
            bool((box[:, 2:] > 0).all()),
            bool((box[:, 2:] > box[:, :2]).all()),
        )

    possible = [layout for layout in _LAYOUTS if len(layout) == width and fits(layout)]
    if width <= 4:
        return possible[0]
    best = max(map(merit, possible), default=None)
    winners = [layout for layout in possible if merit(layout) == best]
    if len({layout.index("b") for layout in winners}) != 1:
        raise InputError(
            f"{rows.name}, {first.where}: nothing tells which of the {width} numbers are the box. "
            + _HEADER_REMEDY
        )
    parts = {"c": "class", "s": "score", "b": "box"}
    order = ", ".join(parts[letter] for letter in dict.fromkeys(winners[0]))
    rows.findings.append(Finding(f"Rows of {width} numbers are read as: {order}."))
    return winners[0]
