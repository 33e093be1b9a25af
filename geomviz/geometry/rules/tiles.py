"""Rules that fill a chosen grid, cut it into tiles and add the overview."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from geomviz.core.errors import InputError
from geomviz.core.limits import MAX_TILES
from geomviz.core.settings import setting
from geomviz.geometry.plan import Overview
from geomviz.geometry.rules.budgets import near_square_area
from geomviz.geometry.rules.draft import MAX_SIDE, Draft, Grid, Rule, length, tile_budget
from geomviz.geometry.rules.rounding import ROUND, Rounding, ceil_divide
from geomviz.geometry.stages import Either, Pair, Resampler, Resize, Split


@dataclass(frozen=True)
class StretchToGrid(Rule):
    """Stretch to the chosen grid, whatever the proportions.

    Example:
        >>> gv.Recipe.of([ListedGrid(336), StretchToGrid()]).plan_one((600, 200)).canvas.size.at(0)
        (672, 336)
    """

    name = "resize-to-grid"

    def apply(self, draft: Draft) -> None:
        draft.resize("Resize", *draft.chosen_grid().canvas, "{before} is stretched to the grid's {after}.")


@dataclass(frozen=True)
class FitToGrid(Rule):
    """Scale both sides alike until one meets the edge of the chosen grid.

    Example:
        >>> gv.Recipe.of([ListedGrid(336), FitToGrid()]).plan_one((600, 200)).canvas.size.at(0)
        (672, 224)
    """

    name = "fit-to-grid"
    rounding: Rounding = setting("down", "How the other side becomes whole pixels.")
    enlarge: bool = setting(True, "Enlarge to the whole grid. Otherwise no side is enlarged past one tile.")
    shortest: int = setting(0, "Refuse a result with a side under this.", low=0, high=MAX_SIDE, advanced=True)
    float32: bool = setting(
        False, "Where the grid's edge sets a scale, use single precision, as Llama 4 does.", advanced=True
    )

    def apply(self, draft: Draft) -> None:
        grid, (w, h) = draft.chosen_grid(), draft.size
        room = grid.canvas
        if not self.enlarge:
            room = Pair(np.clip(w, grid.tile.x, room.x), np.clip(h, grid.tile.y, room.y))
        by_width = room.x / w < room.y / h
        scale = np.minimum(room.x / w, room.y / h)
        exact = np.where(by_width, h, w) * scale
        if self.float32:
            single = (np.array((w, h)) > grid.canvas) | self.enlarge
            across, down = np.divide(room, (w, h), dtype=np.float32)
            by_width = np.where(single.any(axis=0), across < down, by_width)
            in_single = np.where(by_width, h.astype(np.float32) * across, w.astype(np.float32) * down)
            in_double = np.where(by_width, h * (room.x / w), w * (room.y / h))
            exact = np.where(np.where(by_width, *single), in_single, in_double)
        other = np.clip(ROUND[self.rounding](exact), 1, np.where(by_width, room.y, room.x))
        draft.resize(
            "Fit",
            np.where(by_width, room.x, other),
            np.where(by_width, other, room.y),
            "The room is {room}, so scale = min({room_x} / {w}, {room_y} / {h}) = {scale}. "
            "One side fills it, and the {other} is {exact}, rounded {rounding}: {after}.",
            other=Either(by_width, "height", "width"),
            room=room,
            room_x=room.x,
            room_y=room.y,
            scale=scale,
            exact=exact,
        )
        draft.refuse(
            np.minimum(*draft.size) < self.shortest,
            "Fitted to its grid it has a side under {shortest} pixels. Use an image that is less elongated.",
        )


@dataclass(frozen=True)
class Tiles(Rule):
    """Cut into tiles, row by row or column by column.

    Example:
        >>> gv.Recipe.of([Tiles(320)]).tensor((640, 320)).shape
        (2, 3, 320, 320)
    """

    name = "tile"
    side: int | None = length(None, "Side of a tile. Without it, the chosen grid is used.")
    by_column: bool = setting(False, "Give the model the tiles column by column.", advanced=True)

    def apply(self, draft: Draft) -> None:
        whole = draft.current
        if self.side:
            counts = Pair(*(ceil_divide(side, self.side) for side in whole.size))
            draft.grid = Grid(counts, draft.pair(self.side, self.side), draft.stages[0].size)
        grid = draft.chosen_grid()
        draft.refuse(
            (grid.canvas.x != whole.size.x) | (grid.canvas.y != whole.size.y),
            "The image is {size} by then, and the tiles need {canvas}. Pad or resize it to that first.",
            size=whole.size,
            canvas=grid.canvas,
        )
        count = grid.counts.x * grid.counts.y
        draft.refuse(
            count > MAX_TILES,
            f"It would be cut into {{count}} tiles, past the limit of {MAX_TILES:,}. Use larger tiles.",
            count=count,
        )
        counts = draft.pair(*np.where(count > MAX_TILES, 1, grid.counts)) if draft.remarks else grid.counts
        text = Either(
            count == 1,
            "{before} is one tile.",
            "{before} is cut into {rows}×{columns} (rows × columns) of {after}"
            + (", column by column." if self.by_column else "."),
        )
        split = Split(counts, by_column=self.by_column)
        draft.add("Cut into tiles", grid.tile, split, text, rows=grid.counts.y, columns=grid.counts.x)
        draft.canvas = whole


@dataclass(frozen=True)
class AddOverview(Rule):
    """Add a small view of the whole picture beside the tiles.

    Example:
        >>> gv.Recipe.of([Tiles(320), AddOverview()]).tensor((640, 320)).shape
        (3, 3, 320, 320)
    """

    name = "overview"
    made_from: Literal["source", "canvas"] = setting(
        "source", "Make it from the source, or from the padded canvas."
    )
    first: bool = setting(True, "Put it before the tiles, and not after them.")
    always: bool = setting(True, "Add it even when there is only one tile.")
    resampler: Resampler | None = setting(None, "Its own resampler, if it has one.", advanced=True)

    def apply(self, draft: Draft) -> None:
        if draft.canvas is None or draft.overview:
            raise InputError("There can be one overview, and it comes after the rule that cuts the tiles.")
        counts = draft.chosen_grid().counts
        stage = draft.branch(
            draft.canvas if self.made_from == "canvas" else draft.stages[0],
            "Overview",
            self._size(draft),
            Resize(self.resampler or draft.resampler),
            "The whole {made_from}, {before}, is resized to {after} and goes {where} the tiles.",
            where="before" if self.first else "after",
        )
        draft.overview = Overview(stage, (counts.x * counts.y > 1) | self.always, self.first)

    def _size(self, draft: Draft) -> Pair:
        return draft.size


@dataclass(frozen=True)
class AddAreaOverview(AddOverview):
    """Add an overview in the source's proportions, with about the area of a square, as MiniCPM does.

    Example:
        >>> gv.Recipe.of([Tiles(448), AddAreaOverview(side=448)]).tensor((896, 896)).shape
        (5, 3, 448, 448)
    """

    name = "overview-by-area"
    side: int = length(448, "Side of the square.")
    multiple: int = length(56, "Each side becomes a multiple of this.")

    def _size(self, draft: Draft) -> Pair:
        return draft.positive(*near_square_area(*draft.stages[0].size, self.side, self.multiple))


@dataclass(frozen=True)
class PanAndScan(Rule):
    """Add crops along the source's long side, each as large as the picture so far, as Gemma 3 does.

    Example:
        >>> gv.Recipe.of([Stretch(224, 224), PanAndScan()]).tensor((900, 300)).shape
        (4, 3, 224, 224)
    """

    name = "pan-and-scan"
    min_crop: int = length(256, "No crops are made if one would have a side under this.")
    max_crops: int = tile_budget(4, "The most crops.")
    min_ratio: float = setting(1.2, "Crop from this ratio of long to short side up.", low=0)

    def apply(self, draft: Draft) -> None:
        whole, source = draft.untiled(), draft.stages[0]
        w, h = source.size
        long, short = np.maximum(w, h), np.minimum(w, h)
        ratio = long / short
        wanted = np.minimum(np.floor(ratio + 0.5).astype(np.int64), long // self.min_crop)
        count = np.minimum(np.maximum(wanted, 2), self.max_crops)
        crop_length = ceil_divide(long, count)
        cropped = (ratio >= self.min_ratio) & (np.minimum(crop_length, short) >= self.min_crop)
        draft.refuse(
            cropped & (crop_length * (count - 1) >= long), "Its last crop would be empty. Allow fewer crops."
        )
        counts = Pair(np.where(cropped & (w >= h), count, 1), np.where(cropped & (w < h), count, 1))
        crops = draft.branch(
            source,
            "Pan and scan",
            Pair(ceil_divide(w, counts.x), ceil_divide(h, counts.y)),
            Split(counts),
            "Long / short = {ratio}, at least {min_ratio}. Rounded, capped by {long} // {min_crop}, "
            "raised to 2 and capped at {max_crops}, that gives {count} crops of {after}; "
            "the last may be shorter.",
            ratio=ratio,
            long=long,
            count=count,
        )
        text = "Each crop is stretched to {after}. They go after the whole image."
        draft.current = draft.branch(crops, "Resize the crops", whole.size, Resize(draft.resampler), text)
        draft.grid = Grid(counts, whole.size, source.size)
        draft.canvas, draft.tiled = whole, cropped
        draft.overview = Overview(whole, np.ones_like(cropped), first=True)
        draft.remark(
            "note",
            ~cropped,
            "Pan and scan makes no crops here: {why}.",
            why=Either(
                ratio < self.min_ratio,
                "the long side is {ratio} times the short one, under {min_ratio}",
                "a crop would have a side under {min_crop}",
            ),
            ratio=ratio,
        )
