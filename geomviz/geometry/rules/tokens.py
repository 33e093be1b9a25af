"""Rules that count image tokens, as named parts, and say which cell of a tile becomes one."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from geomviz.core.arrays import Ints
from geomviz.core.errors import InputError
from geomviz.core.limits import MAX_TILES
from geomviz.core.settings import setting
from geomviz.geometry.rules.draft import Draft, Rule, length
from geomviz.geometry.rules.rounding import ceil_divide
from geomviz.geometry.stages import Either, Pair

MAX_VIEW_TOKENS = 2**24


def _count_views(
    draft: Draft, per_tile: Ints | int, per_overview: Ints | int, one: str, separators: int, **values: object
) -> None:
    """Count tiles and overview. `one` words the tokens of a single view."""
    once = {"separators": separators} if separators else {}
    if draft.canvas is None:
        text = one + (". With {separators} more for the image, that is {total}." if once else ".")
        draft.count_tokens({"image": per_tile, **once}, text, each=per_tile, **values)
        return
    counts = draft.chosen_grid().counts
    tiles: Ints = counts.x * counts.y * (True if draft.tiled is None else draft.tiled)
    parts: dict[str, ArrayLike] = {"tiles": tiles * per_tile}
    shown = draft.overview.rows if draft.overview else np.zeros(len(tiles), dtype=np.bool_)
    if draft.overview:
        parts["overview"] = shown * per_overview
    text = one + ". Tiles {tiles} × {each}{more}" + " + separators {separators}" * bool(once) + " = {total}."
    more = Either(shown, " + overview {whole}")
    draft.count_tokens(
        {**parts, **once}, text, tiles=tiles, each=per_tile, whole=per_overview, more=more, **values
    )


def _separators() -> int:
    return setting(0, "Tokens added once to the image.", low=0, high=MAX_VIEW_TOKENS, advanced=True)


def _divide_tile(draft: Draft, side: int) -> None:
    """Mark `side` token cells along each side of a tile, if the tile is the same for every image."""
    if all(len(lengths) and (lengths == lengths[0]).all() for lengths in draft.size):
        width, height = draft.size.at(0)
        draft.token_cell = (width / side, height / side)


def _tiled_grid(draft: Draft) -> Pair:
    if not (draft.canvas and draft.overview):
        raise InputError("It counts tiles and an overview. Put the rules that make them before it.")
    return draft.chosen_grid().counts


@dataclass(frozen=True)
class Patches(Rule):
    """Show the patches that the vision encoder sees. They are not counted as tokens of a prompt.

    Example:
        >>> gv.Recipe.of([Patches(16)]).plan_one((224, 224)).token_cell
        (16, 16)
    """

    name = "patches"
    side: int = length(16, "Side of a patch.")

    def apply(self, draft: Draft) -> None:
        draft.token_cell = (self.side, self.side)


@dataclass(frozen=True)
class CellTokens(Rule):
    """One token for each whole cell of each view.

    Example:
        >>> gv.Recipe.of([CellTokens(28)]).plan_one((280, 140)).tokens
        array([50])
    """

    name = "tokens-per-cell"
    cell: int = length(28, "Side of the square that becomes one token.")
    extra: int = setting(
        0, "Tokens added to each view, such as a class token.", low=-1, high=MAX_VIEW_TOKENS, advanced=True
    )
    per_row: int = setting(0, "Tokens added to each row of cells.", low=0, high=64, advanced=True)
    separators: int = _separators()

    def apply(self, draft: Draft) -> None:
        columns, rows = (side // self.cell for side in draft.size)
        text = "{size} holds {rows} rows × {columns} columns of {cell}-pixel cells, a token each"
        text += ", and {per_row} more for each row" * bool(self.per_row)
        text += f", {self.extra:+} for the class token: {{each}}" if self.extra else ": {each}"
        per_view = self._of(draft.size), self._of(draft.overview.stage.size) if draft.overview else 0
        _count_views(draft, *per_view, text, self.separators, size=draft.size, rows=rows, columns=columns)
        draft.token_cell = (self.cell, self.cell)

    def _of(self, size: Pair) -> Ints:
        return (size.x // self.cell + self.per_row) * (size.y // self.cell) + self.extra


@dataclass(frozen=True)
class PooledTokens(Rule):
    """A token for each block of patches, whole or not, of the uncut canvas and the overview: Molmo's.

    Example:
        >>> gv.Recipe.of([Tiles(42), AddOverview(), PooledTokens(14)]).plan_one((84, 42)).tokens
        array([10])
    """

    name = "tokens-pooled"
    patch: int = length(14, "Side of a patch.")
    across: int = length(2, "Columns of patches in a block.")
    down: int = length(2, "Rows of patches in a block.")

    def apply(self, draft: Draft) -> None:
        _tiled_grid(draft)
        assert draft.canvas and draft.overview
        canvas, whole = (
            Pair(ceil_divide(size.y // self.patch, self.down), ceil_divide(size.x // self.patch, self.across))
            for size in (draft.canvas.size, draft.overview.stage.size)
        )
        draft.count_tokens(
            {"tiles": canvas.x * canvas.y, "overview": whole.x * whole.y * draft.overview.rows},
            "Patches of {patch} are pooled {down}×{across}, and those that tiles share count once. "
            "Canvas {canvas} + overview {whole} (rows × columns) = {total}.",
            canvas=canvas,
            whole=whole,
        )
        draft.token_cell = (self.across * self.patch, self.down * self.patch)


@dataclass(frozen=True)
class ViewTokens(Rule):
    """The same number of tokens for each tile and for the overview.

    Example:
        >>> gv.Recipe.of([Tiles(320), ViewTokens(256)]).plan_one((640, 320)).tokens
        array([512])
    """

    name = "tokens-per-view"
    tokens: int = setting(256, "Tokens for each view.", low=0, high=MAX_VIEW_TOKENS)
    overview: int | None = setting(
        None, "Tokens for the overview, if it has another number.", low=1, high=MAX_VIEW_TOKENS, advanced=True
    )
    separators: int = _separators()
    cells: bool = setting(
        True, "Each token stands for a cell of the view, and not for all of it.", advanced=True
    )

    def apply(self, draft: Draft) -> None:
        view = "tile" if self.overview and draft.canvas else "view"
        text = f"A {view} costs {{each}} tokens, whatever it shows"
        _count_views(draft, self.tokens, self.overview or self.tokens, text, self.separators)
        if self.cells and self.tokens and math.isqrt(self.tokens) ** 2 == self.tokens:
            _divide_tile(draft, math.isqrt(self.tokens))


@dataclass(frozen=True)
class OneToken(Rule):
    """One placeholder for the whole image, which the model reads by cross-attention, as in Llama 3.2.

    Example:
        >>> gv.Recipe.of([Tiles(320), OneToken()]).plan_one((640, 320)).tokens
        array([1])
    """

    name = "one-token"

    def apply(self, draft: Draft) -> None:
        draft.count_tokens(
            {"placeholder": 1}, "The prompt holds 1 placeholder; the tiles enter by cross-attention."
        )


@dataclass(frozen=True)
class RowTokens(Rule):
    """A square of tokens for each view, a separator after each row of them, and one more: Phi-3-V's count.

    Example:
        >>> gv.Recipe.of([Tiles(336), AddOverview(), RowTokens(12)]).plan_one((672, 336)).tokens
        array([457])
    """

    name = "tokens-with-rows"
    side: int = setting(12, "Tokens along a side of a view.", low=1, high=4096)

    def apply(self, draft: Draft) -> None:
        columns, rows = _tiled_grid(draft)
        each, separators = self.side**2, self.side * (rows + 1)
        draft.count_tokens(
            {"tiles": each * columns * rows, "overview": each, "row separators": separators, "separator": 1},
            "Crops {crops} × {each} + overview {each} + row separators {side} × ({rows} + 1) "
            "+ separator 1 = {total}.",
            crops=columns * rows,
            each=each,
            rows=rows,
        )
        _divide_tile(draft, self.side)


@dataclass(frozen=True)
class UnpaddedTokens(Rule):
    """The canvas in patches, less whole rows or columns of padding, and a separator a row: LLaVA's count.

    Example:
        >>> gv.Recipe.of([Tiles(336), AddOverview(), UnpaddedTokens(24)]).plan_one((672, 336)).tokens
        array([1752])
    """

    name = "tokens-unpadded"
    side: int = setting(24, "Patches along a side of a tile.", low=1, high=4096)
    extra: int = setting(
        0, "Tokens added to the overview, such as a class token.", low=-1, high=MAX_VIEW_TOKENS
    )
    max_tiles: int | None = setting(
        None, "Pool the patches if they fill over this many tiles, as OneVision does.", low=1, high=MAX_TILES
    )

    def apply(self, draft: Draft) -> None:
        all_columns, all_rows = (count * self.side for count in _tiled_grid(draft))
        w, h = draft.chosen_grid().picture
        wide = w / h > all_columns / all_rows
        exact = np.where(wide, h * (all_columns / w), w * (all_rows / h))
        filled = np.round(exact, 7).astype(np.int64)
        kept_rows = np.where(wide, all_rows - (all_rows - filled) // 2 * 2, all_rows)
        kept_columns = np.where(wide, all_columns, all_columns - (all_columns - filled) // 2 * 2)
        excess = np.sqrt(kept_rows * kept_columns / ((self.max_tiles or np.inf) * self.side**2))
        pooled = excess > 1.1
        rows, columns = kept_rows.copy(), kept_columns.copy()
        for counts in (rows, columns):
            counts[pooled] = counts[pooled] // excess[pooled]
        parts = {"tiles": rows * columns, "overview": self.side**2, "row separators": rows}
        draft.count_tokens(
            {**parts, "class token": self.extra} if self.extra else parts,
            "The canvas is {all} patches (rows × columns); "
            "without whole rows or columns of padding, {kept}.{pool} "
            "Tiles {rows} × {columns} + overview {each} + row separators {rows}{extra} = {total}.",
            all=Pair(all_rows, all_columns),
            kept=Pair(kept_rows, kept_columns),
            pool=Either(pooled, " That is over {max_tiles} tiles' worth, so each is divided by {excess}."),
            extra=f" + class token {self.extra}" if self.extra else "",
            excess=excess,
            rows=rows,
            columns=columns,
            each=self.side**2,
        )
        _divide_tile(draft, self.side)


@dataclass(frozen=True)
class MaskedTokens(Rule):
    """Patches that are not wholly padding, pooled two by two, and a separator a row: Phi-4's count.

    Example:
        >>> gv.Recipe.of([Tiles(448), AddOverview(), MaskedTokens(14)]).plan_one((896, 448)).tokens
        array([801])
    """

    name = "tokens-masked"
    patch: int = length(14, "Side of a patch.")

    def apply(self, draft: Draft) -> None:
        counts, plan = _tiled_grid(draft), draft.plan()
        padding = (canvas - picture for canvas, picture in zip(plan.canvas.size, plan.resized, strict=True))
        columns, rows = map(self._pooled, counts, draft.size, padding)
        draft.count_tokens(
            {"tiles": rows * columns, "overview": 256, "row separators": rows + 16, "separator": 1},
            "Without whole patches of padding, and pooled 2×2, "
            "the canvas is {rows} rows × {columns} columns. "
            "Tiles {rows} × {columns} + overview 256 + row separators ({rows} + 16) + separator 1 = {total}.",
            rows=rows,
            columns=columns,
        )
        draft.token_cell = (2 * self.patch, 2 * self.patch)

    def _pooled(self, tiles: Ints, tile: Ints, padding: Ints) -> Ints:
        per_tile = np.maximum(tile // self.patch, 1)
        whole, rest = np.divmod(
            np.maximum(tiles * per_tile - np.maximum(padding, 0) // self.patch, 0), per_tile
        )
        return whole * ceil_divide(per_tile, 2) + ceil_divide(rest, 2)
