"""The code that mends the numbers. It is run on the user's input before it is shown.

It is made of our own lines and of numbers. Nothing that the user wrote goes into it.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np

from geomviz.core.arrays import Floats
from geomviz.features.diagnose.boxes.causes import Size
from geomviz.features.diagnose.boxes.readings import Choice
from geomviz.formats.boxes.match import upright_map
from geomviz.formats.boxes.raw import Raw
from geomviz.formats.boxes.written import Written
from geomviz.formats.inputs import BoxFile

_KEYS = ("bbox_2d", "box_2d", "point_2d", "bbox", "box", "xyxy", "xywh", "point")
_LONGEST_TEXT = 2**18
_IF_TEXT = "if isinstance(numbers, str):"
_ROWS = "rows = np.array(numbers, dtype=float, ndmin=2)"
_FLAT = "rows = rows.reshape(-1, rows.shape[-1])"


@dataclass(frozen=True, eq=False)
class Opening:
    """The lines with which a fix gets `rows` out of the input as it was given."""

    module: str
    lines: tuple[str, ...]
    given: object
    start: int = 0
    """The column at which a row's numbers begin."""
    read: dict[str, Any] | None = None
    rows: Floats | None = None
    """What the lines gave, if they call geomviz's readers, which are too slow to run for each reading."""


def opening_for(file: BoxFile, raw: Raw, written: Written) -> Opening:
    """The plainest that finds the numbers. Any other format is left to geomviz's readers."""
    source, wanted = file.source, written.rows
    if len(raw.files) == 1 and len(raw.files[0].data) <= _LONGEST_TEXT:
        for module, lines in _plain_openings():
            with suppress(
                ValueError, TypeError, LookupError, SyntaxError, RecursionError, MemoryError, OverflowError
            ):
                text = raw.files[0].text(file.reading.encoding)
                rows = _defined(_function(module, "numbers", [*lines, "return rows"]))(text)
                for start in range(rows.shape[1]):
                    if np.array_equal(rows[:, start : start + wanted.shape[1]], wanted):
                        return Opening(module, lines, text, start)
    read = file.reading.changed()
    part = "" if written.part == "boxes" else f'"{written.part}"'
    line = f"rows = gv.BoxFile(numbers{', **read' * bool(read)}).numbers({part})  # a path, text or records"
    code = _function("geomviz as gv", "numbers, **read", [line, "return rows"])
    return Opening("geomviz as gv", (line,), source, read=read, rows=_defined(code)(source, **read))


def _plain_openings() -> Iterator[tuple[str, tuple[str, ...]]]:
    yield "ast", (_IF_TEXT, "    numbers = ast.literal_eval(numbers.strip())", _ROWS, _FLAT)
    split = '    numbers = [line.replace(",", " ").split() for line in numbers.strip().splitlines()]'
    yield "", (_IF_TEXT, split, _ROWS)
    parse = '    numbers = json.loads(numbers[numbers.index("[") : numbers.rindex("]") + 1])'
    for key in _KEYS:
        pick = f'numbers = [row["{key}"] if isinstance(row, dict) else row for row in numbers]'
        yield "json", (_IF_TEXT, parse, pick, _ROWS)


def fix_code(choice: Choice, opening: Opening, sizes: Sequence[Size], has_shapes: bool) -> str:
    """Defines `fix(numbers)`. With shapes, `fix_points(xy)` as well."""
    layout, start = choice.layout, opening.start
    width = len(layout.columns)
    if layout.rotated:
        ending = ["return xy.reshape(-1, 8)  # x, y of the four corners"]
    else:
        columns = "x, y" if layout.points else "x1, y1, x2, y2"
        ending = [
            f"rows[:, {start or ''}:{start + width}] = xy.reshape(-1, {width})  # {columns}",
            "return rows",
        ]
    size, is_box = f"size={choice.size}", not (layout.points or layout.rotated)
    body = [
        *opening.lines,
        *_sized(choice, [*layout.lines(start), *_to_photo(choice, sizes, is_box)]),
        *ending,
    ]
    code = _function(opening.module, f"numbers, {size}{', **read' * bool(opening.read)}", body)
    if has_shapes:
        body = [f"xy = np.array(xy, dtype=float){'[..., ::-1]' * (layout.order == 'yx')}"]
        body += [*_sized(choice, [*_to_photo(choice, sizes, False)]), "return xy"]
        code += f"\ndef fix_points(xy, {size}):  # for polygons and keypoints\n{_indented(body)}"
    return code


def run_fix(code: str, opening: Opening, choice: Choice) -> Floats:
    """The upright boxes that the code makes of the user's input."""
    if opening.rows is None:
        rows = _defined(code)(opening.given)
    else:
        rows = _defined(code.replace(opening.lines[0], "rows = numbers.copy()"))(opening.rows)
    start, width = (0, 8) if choice.layout.rotated else (opening.start, len(choice.layout.columns))
    xy = rows[:, start : start + width].reshape(len(rows), -1, 2)
    return np.hstack([xy.min(axis=1), xy.max(axis=1)])


def _function(module: str, parameters: str, body: Sequence[str]) -> str:
    imports = "".join(f"import {name}\n" for name in (module, "numpy as np") if name)
    return f"{imports}\ndef fix({parameters}):\n{_indented(body)}"


def _indented(body: Sequence[str]) -> str:
    return "".join(f"    {line}\n" for line in body)


def _defined(code: str) -> Callable[..., Floats]:
    scope: dict[str, Any] = {}
    exec(code, scope)
    function: Callable[..., Floats] = scope["fix"]
    return function


def _sized(choice: Choice, lines: list[str]) -> list[str]:
    """With the image's size first, if the lines need it."""
    if not re.search(r"\b(size|width|height)\b", "\n".join(lines)):
        return lines
    if upright_map(choice.turn, choice.size).swapped[0]:
        return ["width, height = size", "size = np.array([height, width])  # before the turn", *lines]
    return ["width, height = size = np.array(size)", *lines]


def _to_photo(choice: Choice, sizes: Sequence[Size], is_box: bool) -> Iterator[str]:
    for name, value in choice.values.items():
        yield f"{name} = {_literal(value)}"
    if choice.cause.planned:
        yield "scale, pad, canvas = np.array({  # the model's, by the image's size"
        yield from (
            f"    {size}: [{', '.join(map(_literal, choice.planned(size).values()))}]," for size in sizes
        )
        yield "}[width, height])"
    yield from choice.cause.lines
    turn = upright_map(choice.turn, choice.size)
    if turn.swapped[0]:
        yield "xy = xy[..., ::-1]  # the turn exchanges x and y"
    for axis in np.flatnonzero(turn.scale[0] < 0):
        side, corners = ("width", "height")[axis], ":, ::-1" if is_box else "..."
        yield f"xy[..., {axis}] = {side} - xy[{corners}, {axis}]  # reverse {'xy'[axis]}"


def _literal(value: Floats) -> str:
    text = ", ".join(f"{n:.9g}" for n in value.ravel())
    return f"({text})" if value.size > 1 else text
