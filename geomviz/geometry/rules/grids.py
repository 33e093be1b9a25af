"""Rules that choose a grid of tiles. None costs a pass over the sizes for each grid that a budget allows."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from geomviz.core.arrays import Floats, Ints
from geomviz.core.errors import InputError
from geomviz.core.limits import MAX_TILES
from geomviz.core.settings import setting
from geomviz.geometry.rules.draft import Draft, Rule, length, tile_budget
from geomviz.geometry.rules.rounding import ceil_divide
from geomviz.geometry.stages import Either, Pair

_GRID = "{rows}×{columns} (rows × columns)"
_BLOCK = 2**15


def _best_of(options: int, rows: int, best: Callable[[slice], NDArray[np.intp]]) -> Ints:
    """`best` for a few rows at a time, so that its table of rows by options stays in the cache."""
    chosen, step = np.empty(rows, dtype=np.int64), max(_BLOCK // options, 1)
    for start in range(0, rows, step):
        chosen[start : start + step] = best(slice(start, start + step))
    return chosen


@dataclass(frozen=True)
class ListedGrid(Rule):
    """Of the grids listed, take the one that keeps the most source pixels, then wastes least: LLaVA's.

    Example:
        >>> gv.Recipe.of([ListedGrid(336), StretchToGrid()]).plan_one((300, 900)).canvas.size.at(0)
        (336, 1008)
    """

    name = "grid-from-list"
    tile: int = length(336, "Side of a tile.")
    grids: tuple[tuple[int, int], ...] = setting(
        ((1, 2), (2, 1), (2, 2), (3, 1), (1, 3)), "Rows and columns of each grid.", low=1, high=MAX_TILES
    )

    def apply(self, draft: Draft) -> None:
        if not 0 < len(self.grids) <= MAX_TILES or max(map(math.prod, self.grids)) > MAX_TILES:
            raise InputError(f"List from 1 to {MAX_TILES:,} grids, each of at most {MAX_TILES:,} tiles.")
        rows, columns = np.array(sorted(self.grids, key=math.prod)).T
        w, h = (side.astype(np.float64) for side in draft.size)

        def kept(w: Floats, h: Floats, columns: Ints, rows: Ints) -> Floats:
            scale = np.minimum(columns * float(self.tile) / w, rows * float(self.tile) / h)
            pixels: Floats = np.minimum(np.floor(w * scale) * np.floor(h * scale), w * h)
            return pixels

        best = _best_of(
            len(rows), len(w), lambda at: kept(w[at, None], h[at, None], columns, rows).argmax(axis=1)
        )
        counts = Pair(columns[best], rows[best])
        draft.choose_grid(
            counts,
            draft.pair(self.tile, self.tile),
            f"Of the {len(rows)} grids listed, {_GRID} keeps the most of the source's pixels, {{kept}} of "
            "{area}, and on a tie has the fewest tiles. Its canvas is {canvas}.",
            kept=kept(w, h, *counts),
            area=w * h,
        )


class _RatioTable(NamedTuple):
    """Every grid in a budget, in the order in which upstream tries them, grouped by columns / rows."""

    columns: Ints
    rows: Ints
    ratios: Floats
    """The distinct ratios, rising. A group is an index into them."""
    keys: Ints
    """Sorted; for each grid, its group and then its number of tiles."""
    grid_of_key: Ints
    first_key: Ints
    """For each group, where its keys start."""


_KEY_BASE = MAX_TILES + 1


@lru_cache(maxsize=32)
def _ratio_table(fewest: int, most: int, along: int) -> _RatioTable:
    grids = [(c, r) for c in range(1, along + 1) for r in range(-(-fewest // c), min(most // c, along) + 1)]
    if not grids:
        raise InputError(f"No grid of {fewest} to {most} tiles has at most {along} along a side.")
    columns, rows = np.array(sorted(grids, key=math.prod)).T
    ratios, group = np.unique(columns / rows, return_inverse=True)
    keys = group * _KEY_BASE + columns * rows
    order = np.argsort(keys)
    first_key = np.searchsorted(keys[order], np.arange(len(ratios)) * _KEY_BASE)
    return _RatioTable(columns, rows, ratios, keys[order], order, first_key)


@dataclass(frozen=True)
class NearestRatioGrid(Rule):
    """Take the grid nearest to the image's proportions, and a larger one for a large image: InternVL's.

    Example:
        >>> gv.Recipe.of([NearestRatioGrid(448, 448), StretchToGrid()]).plan_one((800, 400)).canvas.size.at(0)
        (896, 448)
    """

    name = "grid-by-ratio"
    tile_width: int = length(448, "Width of a tile.")
    tile_height: int = length(448, "Height of a tile.")
    min_tiles: int = tile_budget(1, "The fewest tiles to cut.")
    max_tiles: int = tile_budget(12)
    cover_first: bool = setting(
        False, "Prefer the grid that just covers the image, if it is in budget (Phi-4)."
    )
    max_along: int | None = setting(
        None, "The most tiles along a side.", low=1, high=MAX_TILES, advanced=True
    )

    def apply(self, draft: Draft) -> None:
        if self.min_tiles > self.max_tiles:
            raise InputError(f"The fewest tiles, {self.min_tiles}, is above the most, {self.max_tiles}.")
        w, h = draft.size
        counts = self._nearest(w, h)
        text: str | Either = (
            f"Width / height = {{ratio}}. Of the grids of {{min_tiles}} to {{max_tiles}} tiles, {_GRID} is "
            "nearest. On a tie, a larger grid wins if the image has over half its area. "
            "The canvas is {canvas}."
        )
        if self.cover_first:
            cover = Pair(ceil_divide(w, self.tile_width), ceil_divide(h, self.tile_height))
            covered = cover.x * cover.y <= self.max_tiles
            counts = Pair(*np.where(covered, cover, counts))
            text = Either(
                covered, f"{_GRID} tiles of {{tile}} just cover {{before}}, within {{max_tiles}}.", text
            )
        draft.choose_grid(counts, draft.pair(self.tile_width, self.tile_height), text, ratio=w / h)

    def _nearest(self, w: Ints, h: Ints) -> Pair:
        """Of the nearest grids, upstream ends on the last that the image half fills, or on the first."""
        table, ratio = _ratio_table(self.min_tiles, self.max_tiles, self.max_along or self.max_tiles), w / h
        above = np.searchsorted(table.ratios, ratio)
        groups = np.clip([above - 1, above], 0, len(table.ratios) - 1)
        distance = np.abs(ratio - table.ratios[groups])
        groups = np.where(distance == distance.min(axis=0), groups, groups[::-1])
        half_filled = np.minimum((2 * w * h - 1) // (self.tile_width * self.tile_height), MAX_TILES)
        last_key = np.searchsorted(table.keys, groups * _KEY_BASE + half_filled, side="right") - 1
        first_key = table.first_key[groups]
        last = np.where(last_key >= first_key, table.grid_of_key[last_key], -1).max(axis=0)
        chosen = np.where(last >= 0, last, table.grid_of_key[first_key].min(axis=0))
        return Pair(table.columns[chosen], table.rows[chosen])


@dataclass(frozen=True)
class LeastScaleGrid(Rule):
    """Take the smallest grid that holds the image unshrunk, or the one that shrinks it least: Llama's.

    Example:
        >>> gv.Recipe.of([LeastScaleGrid(560, 4), StretchToGrid()]).plan_one((1000, 500)).canvas.size.at(0)
        (1120, 560)
    """

    name = "grid-by-scale"
    tile: int = length(560, "Side of a tile.")
    max_tiles: int = tile_budget(4)
    largest: bool = setting(False, "Take the grid that allows the largest scale, even above 1.")
    float32: bool = setting(False, "Compare scales in single precision, as Llama 4 does.", advanced=True)

    def counts(self, w: Ints, h: Ints) -> tuple[Pair, NDArray[Any]]:
        """The grid, and the scale that it allows."""
        columns = np.arange(1, self.max_tiles + 1)
        rows = self.max_tiles // columns
        # Along these grids the scale across rises and the scale down falls: the best is where they cross.
        above = np.searchsorted(columns / rows, w / h)
        near = np.clip([above - 1, above], 0, self.max_tiles - 1)
        scale = np.minimum(self._scale(columns[near], w), self._scale(rows[near], h)).max(axis=0)
        scale = scale if self.largest else np.minimum(scale, 1)
        return Pair(self._fewest(w, scale), self._fewest(h, scale)), scale

    def apply(self, draft: Draft) -> None:
        counts, scale = self.counts(*draft.size)
        draft.choose_grid(
            counts,
            draft.pair(self.tile, self.tile),
            f"{{why}} The smallest grid that allows it is {_GRID}, a canvas of {{canvas}}.",
            why=Either(
                (scale == 1) & (not self.largest),
                "{before} fits in {max_tiles} tiles of {tile} without shrinking.",
                "The largest scale at which {before} fits in {max_tiles} tiles of {tile} is {scale}.",
            ),
            scale=scale,
        )

    def _scale(self, tiles: Ints, side: Ints) -> NDArray[Any]:
        return np.divide(tiles * self.tile, side, dtype=np.float32 if self.float32 else np.float64)

    def _fewest(self, side: Ints, scale: NDArray[Any]) -> Ints:
        """The fewest tiles along a side that reach `scale`, by upstream's own comparison."""
        nearest = np.rint(scale * side / self.tile).astype(np.int64)
        return np.asarray(nearest + (self._scale(nearest, side) < scale))


@lru_cache(maxsize=32)
def _slice_table(most: int) -> tuple[Ints, Ints, Floats]:
    """For each ideal number of slices: columns, rows and log ratio of its grids, most rows first."""
    exactly: list[list[tuple[int, int]]] = [[] for _ in range(most + 2)]
    for rows in range(1, most + 1):
        for columns in range(1 + (rows == 1), most // rows + 1):
            exactly[rows * columns].append((columns, rows))
    near = [[(1, 1)], [(1, 1)]] + [
        sorted(exactly[n - 1] + exactly[n] + exactly[n + 1], key=lambda grid: -grid[1])
        for n in range(2, most + 1)
    ]
    widest = max(map(len, near))
    table = [grids + grids[-1:] * (widest - len(grids)) for grids in near]
    logs = np.array([[math.log(columns / rows) for columns, rows in grids] for grids in table])
    return np.array(table)[..., 0], np.array(table)[..., 1], logs


@dataclass(frozen=True)
class AreaGrid(Rule):
    """Take about as many tiles as the area needs, in the grid nearest in proportion: MiniCPM's.

    Example:
        >>> gv.Recipe.of([AreaGrid(448, 9), StretchToGrid()]).plan_one((800, 400)).canvas.size.at(0)
        (896, 448)
    """

    name = "grid-by-area"
    tile: int = length(448, "Side of the square whose area a tile should have.")
    max_tiles: int = tile_budget(9)

    def apply(self, draft: Draft) -> None:
        w, h = draft.size
        needed = w * h / self.tile**2
        ideal = np.clip(np.ceil(needed), 1, self.max_tiles).astype(np.int64)
        columns, rows, logs = _slice_table(self.max_tiles)
        # Ties turn on the last bit, in which numpy's vectorised log can differ from upstream's math.log.
        log_ratio = np.log((w / h).astype(np.longdouble)).astype(np.float64)
        best = _best_of(
            logs.shape[1], len(w), lambda at: abs(log_ratio[at, None] - logs[ideal[at]]).argmin(axis=1)
        )
        draft.choose_grid(
            Pair(columns[ideal, best], rows[ideal, best]),
            draft.pair(self.tile, self.tile),
            "{before} is {needed} times the area of {tile}. Rounded up and capped at {max_tiles}, "
            "that is {ideal}. {pick}",
            pick=Either(
                ideal > 1,
                f"Of the grids of that many slices, or one more or fewer, {_GRID} is nearest in proportion.",
                "So it is not sliced.",
            ),
            needed=needed,
            ideal=ideal,
        )
