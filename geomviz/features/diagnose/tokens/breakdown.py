"""A token count as a grid with extras, and the ways in which another program may count the same image."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import combinations, product
from typing import Any

from geomviz.core.words import count, listed
from geomviz.geometry.plan import Plan

_PARTS = {
    "overview": "the overview",
    "overview_separators": "the overview's row separators",
    "row_separators": "the row separators",
    "markers": "the single separator or class token",
}


@dataclass(frozen=True)
class TokenBreakdown:
    rows: int
    columns: int
    each: int = 1
    """Tokens in a cell of the grid. A cell of more than one is usually a tile."""
    row_separators: int = 0
    overview: int = 0
    overview_separators: int = 0
    markers: int = 0

    @classmethod
    def of(cls, plan: Plan, row: int = 0) -> "TokenBreakdown":
        parts = {name: int(values[row]) for name, values in plan.token_parts.items()}
        main = parts.get("tiles", parts.get("image", 0))
        overview, separators = parts.get("overview", 0), parts.get("row separators", 0)
        markers = int(plan.tokens[row]) - main - overview - separators
        # A separator between the views comes with separators in the overview's rows too.
        in_overview = math.isqrt(overview) if separators and "separator" in parts else 0
        separators -= in_overview
        rows, columns = plan.grid[row].tolist()
        if separators or (plan.token_cell and not plan.split):
            rows = separators or int(plan.canvas.size.y[row] / (plan.token_cell or (1, 1))[1] + 1e-6)
            columns = main // max(rows, 1)
        each, spare = divmod(main, max(rows * columns, 1))
        return cls(rows, columns, each, separators, overview, in_overview, markers + spare)

    @property
    def tokens(self) -> int:
        return self.rows * self.columns * self.each + sum(getattr(self, part) for part in _PARTS)

    def formula(self) -> str:
        grid = f"{count(self.rows, 'row')} × {count(self.columns, 'column')}"
        terms = [grid + (f" × {self.each}" if self.each > 1 else "")] if self.each else []
        extras = {"overview": self.overview, "separators": self.row_separators + self.overview_separators}
        terms += [f"{name} {n}" for name, n in extras.items() if n]
        return " + ".join([*terms, str(self.markers)] if self.markers else terms).replace("+ -", "− ")


@dataclass(frozen=True)
class Recount:
    """Another way to count the same pixels."""

    text: str
    weight: float
    breakdown: TokenBreakdown

    @property
    def way(self) -> str:
        """The same for any image: the text without the numbers that belong to this one."""
        return re.sub(r"\(.*?\)|\d+ (?=rows$|rows,|views)", "", self.text)


def recounts(own: TokenBreakdown, tiles: tuple[int, int], patches: int) -> Iterator[Recount]:
    """`tiles` is the rows and columns of tiles, and `patches` how many patches merge into one token."""
    yield from _left_out(own)
    yield from _added(own, tiles)
    if own.each:
        yield from _regridded(own, tiles)
    if patches > 1:
        text = f"patches are counted before each {patches} merge into one token"
        unmerged = replace(own, each=own.each * patches, overview=own.overview * patches)
        yield Recount(text, 0.3, unmerged)


def _left_out(own: TokenBreakdown) -> Iterator[Recount]:
    present = [part for part in _PARTS if getattr(own, part)]
    for n in range(1, len(present) + 1):
        for parts in combinations(present, n):
            names = listed([f"{_PARTS[part]} ({getattr(own, part)})" for part in parts])
            without: dict[str, Any] = dict.fromkeys(parts, 0)
            weight = 0.2 if parts == ("overview_separators",) else 0.6**n
            yield Recount(f"the count leaves out {names}", weight, replace(own, **without))
    if own.overview and own.each:
        only = TokenBreakdown(0, 0, 0, overview=own.overview)
        yield Recount("only the overview is counted, without the tiles", 0.3, only)


def _added(own: TokenBreakdown, tiles: tuple[int, int]) -> Iterator[Recount]:
    def marked(n: int) -> TokenBreakdown:
        return replace(own, markers=own.markers + n)

    yield Recount("one more token is counted, such as a class token or a closing separator", 0.2, marked(1))
    yield Recount("the separators that open and close the image are counted too", 0.25, marked(2))
    if not own.markers:
        yield Recount("one token is dropped, as if it were a class token", 0.05, marked(-1))
    if own.rows > 1 and own.each and not own.row_separators:
        rows, lined = own.rows, replace(own, row_separators=own.rows)
        yield Recount(f"one separator is counted for each of {rows} rows", 0.6, lined)
        between = replace(lined, row_separators=rows - 1)
        yield Recount(f"a separator is counted between the {rows} rows", 0.15, between)
        both = f"one separator is counted for each of {rows} rows, and two open and close the image"
        yield Recount(both, 0.05, replace(lined, markers=own.markers + 2))
    if (views := math.prod(tiles) + bool(own.overview)) > 1:
        yield Recount(f"a class token or separator is counted for each of {views} views", 0.15, marked(views))
    if own.each > 1 and not own.overview:
        yield Recount("an overview is counted too", 0.3, replace(own, overview=own.each))


def _regridded(own: TokenBreakdown, tiles: tuple[int, int]) -> Iterator[Recount]:
    """Another rounding adds or drops a line, or two where padding is cut from both sides."""
    noun = "tokens" if own.each == 1 else "tiles"
    side = math.isqrt(own.overview)  # of a tile, in tokens
    for down, across in product((0, 1, -1), repeat=2):
        if down or across:
            yield from _grown(own, (down, across), 1, noun, 0.08 if down and across else 0.25)
        if bool(down) == bool(across) or own.each > 1:
            continue
        yield from _grown(own, (2 * down, 2 * across), 1, noun, 0.25 if own.row_separators else 0.03)
        if side and (own.rows, own.columns) == (tiles[0] * side, tiles[1] * side):
            yield from _grown(own, (down, across), side, "tiles", 0.2)


def _grown(
    own: TokenBreakdown, by: tuple[int, int], side: int, noun: str, weight: float
) -> Iterator[Recount]:
    rows, columns = own.rows + by[0] * side, own.columns + by[1] * side
    if rows > 0 and columns > 0:
        lines = zip(by, ("row", "column"), strict=True)
        changes = [f"{count(abs(n), line)} {'more' if n > 0 else 'less'}" for n, line in lines if n]
        grid = f"{rows // side} × {columns // side}"
        grown = replace(own, rows=rows, columns=columns, row_separators=rows if own.row_separators else 0)
        text = f"the grid of {noun} has {listed(changes)} ({grid}), as another rounding gives"
        yield Recount(text, weight, grown)
