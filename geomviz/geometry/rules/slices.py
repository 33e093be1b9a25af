"""Tiles that overlap, as SAHI cuts them, and slices: such tiles, each of which the model gets as an image."""

from dataclasses import dataclass

import numpy as np

from geomviz.core.errors import InputError
from geomviz.core.limits import MAX_SLICES
from geomviz.core.settings import Settings, setting
from geomviz.geometry.rules.draft import Draft, Grid, Rule, length
from geomviz.geometry.rules.rounding import ceil_divide
from geomviz.geometry.stages import Either, Pair, Split


def _overlap(what: str) -> float:
    return setting(0.2, f"The share of a {what}'s side that the next one repeats.", low=0, high=1, step=0.05)


def _check_overlap(overlap: float) -> None:
    if overlap == 1:
        raise InputError("An overlap of 1 would never move on. Give a share under 1, such as 0.2.")


@dataclass(frozen=True)
class OverlappingTiles(Rule):
    """Cut into overlapping tiles, row by row. The last of each row and column moves back to the edge.

    Example:
        >>> gv.Recipe.of([OverlappingTiles(320, 0.25)]).tensor((640, 320)).shape
        (3, 3, 320, 320)
    """

    name = "overlapping-tiles"
    side: int = length(640, "Side of a tile. It is shorter only where the picture is.")
    overlap: float = _overlap("tile")

    def __post_init__(self) -> None:
        super().__post_init__()
        _check_overlap(self.overlap)

    def apply(self, draft: Draft) -> None:
        cut_overlapping(draft, self.side, self.overlap, "tile")


@dataclass(frozen=True)
class Slices(Settings):
    """How an image is sliced before a model's own preprocessing."""

    side: int | None = length(None, "Cut square slices of this side, as SAHI does, and give the model each.")
    overlap: float = _overlap("slice")
    whole: bool = setting(True, "Where there are several slices, give the model the whole image too.")

    def __post_init__(self) -> None:
        super().__post_init__()
        _check_overlap(self.overlap)


def cut_overlapping(draft: Draft, side: int, overlap: float, what: str) -> None:
    whole, shared = draft.current, int(overlap * side)
    step = side - shared
    tile = Pair(*(np.minimum(extent, side) for extent in whole.size))
    counts = Pair(
        *(ceil_divide(extent - own, step) + 1 for extent, own in zip(whole.size, tile, strict=True))
    )
    count = counts.x * counts.y
    draft.refuse(
        count > MAX_SLICES,
        f"It would be cut into {{count}} {what}s, past the limit of {MAX_SLICES:,}. "
        f"Use larger {what}s, or less overlap.",
        count=count,
    )
    counts = draft.pair(*np.where(count > MAX_SLICES, 1, counts)) if draft.remarks else counts
    text = Either(
        count == 1,
        f"{{before}} is one {what}.",
        "The overlap is int({overlap} × {side}) = {shared} px, so the step is {step}; the last of each row "
        "and column moves back to the edge. {before} gives {rows}×{columns} (rows × columns) of {after}.",
    )
    numbers = {"overlap": overlap, "side": side, "shared": shared, "step": step}
    draft.add(
        f"Cut into {what}s", tile, Split(counts, step=step), text, rows=counts.y, columns=counts.x, **numbers
    )
    draft.grid, draft.canvas = Grid(counts, tile, draft.stages[0].size), whole
