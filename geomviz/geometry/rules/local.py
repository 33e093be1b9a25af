"""Rules that cut their own tiles from the source, where those differ from the overview or overlap."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from geomviz.core.arrays import Bools
from geomviz.core.errors import InputError
from geomviz.core.settings import setting
from geomviz.geometry.plan import Overview
from geomviz.geometry.rules.draft import MAX_SIDE, Draft, Grid, Rule, length, tile_budget
from geomviz.geometry.rules.grids import LeastScaleGrid, NearestRatioGrid
from geomviz.geometry.rules.rounding import to_multiple
from geomviz.geometry.rules.sides import ClampSides
from geomviz.geometry.stages import Either, Pair, Resize, Split

_CUT = "{before} is cut into {rows}×{columns} (rows × columns) of {after}"


@dataclass(frozen=True)
class AddLocalTiles(NearestRatioGrid):
    """If the source is large, add tiles of it. The picture so far is the overview, as in DeepSeek-OCR.

    Example:
        >>> gv.Recipe.of([Stretch(64, 64), AddLocalTiles(64, 64, 2, 2)]).tensor((200, 100)).shape
        (3, 3, 64, 64)
    """

    name = "local-tiles"
    above_side: int = setting(0, "Tile only if the long side passes this.", low=0, high=MAX_SIDE)
    above_area: int = setting(0, "Tile only if the area passes this.", low=0, high=2**62)
    multiple: int = length(1, "For the area, each side is rounded to a multiple of this.", advanced=True)
    least: int = length(1, "For the area, each side counts as at least this.", advanced=True)
    overview: Literal["first", "last", "none"] = setting("first", "Where it goes if there are tiles.")

    def apply(self, draft: Draft) -> None:
        whole, source = draft.untiled(), draft.stages[0]
        x, y = (
            np.maximum(to_multiple(side, self.multiple, "half to even"), self.least) for side in source.size
        )
        is_long: Bools = np.maximum(*source.size) > self.above_side
        tiled = is_long & (x * y > self.above_area)
        draft.current = source
        super().apply(draft)
        chosen = draft.chosen_grid()
        counts = Pair(*np.where(tiled, chosen.counts, 1))
        draft.grid = Grid(counts, chosen.tile, source.size)
        draft.resize(
            "Resize for the tiles", *draft.grid.canvas, "{before} is stretched to the grid's {after}."
        )
        draft.add("Cut into tiles", chosen.tile, Split(counts), _CUT + ".", rows=counts.y, columns=counts.x)
        draft.canvas, draft.tiled = whole, tiled
        draft.overview = Overview(whole, ~tiled | (self.overview != "none"), self.overview == "first")
        why = Either(
            is_long,
            "its area, {area}, does not pass {above_area}",
            "its long side does not pass {above_side}",
        )
        draft.remark("note", ~tiled, "The image gets no tiles: {why}.", why=why, area=x * y)


@dataclass(frozen=True)
class AddQuarters(Rule):
    """Add the source's four quarters before the picture so far, each clamped by itself, as Idefics2 does.

    Example:
        >>> gv.Recipe.of([Stretch(64, 64), AddQuarters(stretch=True)]).tensor((200, 100)).shape
        (5, 3, 64, 64)
    """

    name = "quarters"
    shortest: int = length(378, "A side under this is stretched to it.")
    longest: int | None = length(None, "A longer quarter is first shrunk to this, in proportion.")
    stretch: bool = setting(False, "Stretch each to the size of the picture so far instead.")

    def apply(self, draft: Draft) -> None:
        whole, source = draft.untiled(), draft.stages[0]
        w, h = source.size
        draft.refuse(np.minimum(w, h) < 2, "A side of 1 cannot be halved. Use a larger image.")
        counts, half = draft.pair(2, 2), Pair(np.maximum(w // 2, 1), np.maximum(h // 2, 1))
        text = _CUT + ". An odd pixel goes to the right and the lower ones."
        cut = draft.branch(
            source, "Cut into quarters", half, Split(counts, to_edge=True), text, rows=2, columns=2
        )
        clamp = ClampSides(self.shortest, self.longest)
        sizes = [
            whole.size if self.stretch else draft.pair(*np.maximum(clamp.shrunk(x, y), self.shortest))
            for y in (half.y, h - half.y)
            for x in (half.x, w - half.x)
        ]
        text = "Each is resized as the whole image is, the first to {after}. They go before the whole image."
        resize = Resize(draft.resampler, each=tuple(sizes))
        draft.current = draft.branch(cut, "Resize the quarters", sizes[0], resize, text)
        draft.grid, draft.canvas = Grid(counts, sizes[0], source.size), whole
        draft.overview = Overview(whole, np.ones(len(w), dtype=np.bool_), first=False)


@dataclass(frozen=True)
class MarginTiles(Rule):
    """Stretch to the smallest grid of overlapping tiles that holds the image, and cut it, as Molmo does.

    Example:
        >>> gv.Recipe.of([MarginTiles(100, 8, 20)]).plan_one((170, 90)).canvas.size.at(0)
        (180, 100)
    """

    name = "margin-tiles"
    tile: int = length(378, "Side of a tile.")
    max_tiles: int = tile_budget(8)
    overlap: int = setting(112, "Pixels that neighbouring tiles share.", low=0, high=MAX_SIDE)

    def apply(self, draft: Draft) -> None:
        if (step := self.tile - self.overlap) < 1:
            raise InputError(f"The overlap, {self.overlap}, must be less than the tile, {self.tile}.")
        inner = Pair(*(side - self.overlap for side in draft.size))
        held, _ = LeastScaleGrid(step, self.max_tiles, float32=True).counts(*np.maximum(inner, 1))
        counts, tile = Pair(*np.where(np.minimum(*inner) < 0, 1, held)), draft.pair(self.tile, self.tile)
        draft.resize(
            "Resize",
            counts.x * step + self.overlap,
            counts.y * step + self.overlap,
            "Tiles of {tile} that share {overlap} pixels are {step} apart. {why} "
            "So {before} is stretched to {after}.",
            why=Either(
                np.minimum(*inner) < 0,
                "A side under {overlap} gives one tile.",
                "Of up to {max_tiles}, {rows}×{columns} (rows × columns) are the fewest to shrink it least.",
            ),
            step=step,
            rows=counts.y,
            columns=counts.x,
        )
        whole, cut = draft.current, Split(counts, step=step)
        draft.add("Cut into tiles", tile, cut, _CUT + ".", rows=counts.y, columns=counts.x)
        draft.grid, draft.canvas = Grid(counts, tile, draft.stages[0].size), whole
