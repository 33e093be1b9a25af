"""The stages that act on one image, as a few moves in words: resize, crop, padding, tiles."""

from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

import numpy as np

from geomviz.core.arrays import Floats
from geomviz.core.words import count, listed, number, size_text
from geomviz.geometry.disagreement import Verdict
from geomviz.geometry.plan import Plan
from geomviz.geometry.rectangles import clipped
from geomviz.geometry.route import added_overview, route, size_before
from geomviz.geometry.stages import Mirror, PadOrCrop, Rotate90, Split, Stage

_EDGES = ("left", "above", "right", "below")


class Move(NamedTuple):
    """The net effect of neighbouring stages of one kind."""

    kind: Verdict
    name: str
    effect: str


def moves(stages: Sequence[Stage]) -> list[Move]:
    return [_move(list(run)) for _, run in groupby(stages, lambda stage: type(stage.primitive))]


def _move(run: Sequence[Stage]) -> Move:
    size = size_text(run[-1].size.at(0))
    match run[-1].primitive:
        case Rotate90():
            return Move(Verdict.SCALE, "Turn", f"{count(len(run), 'quarter turn')} clockwise")
        case Mirror(x, y):
            ways = [way for way, rows in (("left to right", x), ("top to bottom", y)) if rows[0]]
            return Move(Verdict.SCALE, "Mirror", " and ".join(ways))
        case Split():
            return Move(Verdict.GRID, "Tiles", ", each in ".join(map(_cut_text, run)))
        case PadOrCrop():
            return _window_move(run)
        case _:
            return Move(Verdict.SCALE, "Resize", f"to {size}")


def _cut_text(stage: Stage) -> str:
    assert isinstance(stage.primitive, Split)
    (columns, rows), size = stage.primitive.grid.at(0), stage.size.at(0)
    text = f"{rows}×{columns} (rows × columns) of {size_text(size)}"
    starts = [stage.tile_starts(axis, np.arange(n), 0) for axis, n in enumerate((columns, rows))]
    if all((at == side * np.arange(len(at))).all() for at, side in zip(starts, size, strict=True)):
        return text
    x, y = (listed([*map(str, at)], 12) for at in starts)
    return f"{text}, from x = {x}; y = {y}"


def _window_move(run: Sequence[Stage]) -> Move:
    whole = kept = np.array([0.0, 0, *size_before(run[0])])
    for stage in run:
        move, frame = stage.from_parent, np.array([0, 0, *stage.size.at(0)])
        whole, kept = move.boxes(whole)[0], clipped(move.boxes(kept)[0], frame)
    padded, cropped = _margins(frame, kept), _margins(whole, kept)
    effects = [f"{verb} {margins}" for verb, margins in (("crops", cropped), ("pads", padded)) if margins]
    effect = f"{', then '.join(effects)}, to {size_text(run[-1].size.at(0))}"
    return Move(Verdict.PLACEMENT, "Crop" if cropped else "Padding", effect)


def _margins(outer: Floats, inner: Floats) -> str:
    widths = np.abs(outer - inner).tolist()
    return listed([f"{number(width)} {edge}" for width, edge in zip(widths, _EDGES, strict=True) if width])


def overview_text(plan: Plan) -> str:
    stage = added_overview(plan)
    if not (stage and plan.overview):
        return ""
    changes = [move.effect for move in moves(route(stage)) if move.name != "Resize"]
    source = f"the canvas ({'; '.join(changes)})" if changes else "the whole picture"
    return f"{size_text(stage.size.at(0))}, {'first' if plan.overview.first else 'last'}, from {source}"
