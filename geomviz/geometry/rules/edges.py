"""Rules that set the short or the long side, whichever way the picture lies, and the other in proportion."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from geomviz.core.arrays import Bools, Floats, Ints
from geomviz.core.settings import setting
from geomviz.geometry.rules.draft import UNCHANGED, Draft, Rule, length
from geomviz.geometry.rules.rounding import ROUND, Rounding, to_multiple
from geomviz.geometry.stages import Either, Resize


def _oriented(wide: Bools, long: Floats | Ints | int, short: Floats | Ints | int) -> tuple[Floats, Floats]:
    """Width and height from the long and the short side."""
    return np.where(wide, long, short), np.where(wide, short, long)


@dataclass(frozen=True)
class ShortestEdge(Rule):
    """Scale the short side to a length and truncate the long one, as CLIP and torchvision do.

    Example:
        >>> gv.Recipe.of([ShortestEdge(224)]).plan_one((640, 480)).canvas.size.at(0)
        (298, 224)
    """

    name = "shortest-edge"
    edge: int = length(224, "Length of the short side.")
    longest: int | None = length(None, "Shrink again if the long side passes this.")

    def apply(self, draft: Draft) -> None:
        short, long = np.minimum(*draft.size), np.maximum(*draft.size)
        exact = self.edge * long / short
        new_long, limit = np.floor(exact), self.longest or np.inf
        over = new_long > limit
        new_short = np.where(over, np.floor(limit * self.edge / new_long), self.edge)
        draft.resize(
            "Resize the short side",
            *_oriented(draft.size.x > draft.size.y, np.minimum(new_long, limit), new_short),
            "The short side becomes {edge}, the long side {edge} × {long} / {short} = {exact}, rounded down."
            "{cap} The result is {after}.",
            cap=Either(over, " That passes {longest}, so both shrink until it fits."),
            long=long,
            short=short,
            exact=exact,
        )


def _short_side(w: Ints, h: Ints, long: Floats | Ints | int) -> Floats:
    """The short side that goes with `long`, truncated, by way of the ratio as Idefics3 has it."""
    return np.floor(np.where(w >= h, long / (w / h), long * (w / h)))


@dataclass(frozen=True)
class LongestEdge(Rule):
    """Scale the long side to a length, and raise the short side to an even number, as Idefics3 does.

    Example:
        >>> gv.Recipe.of([LongestEdge(100)]).plan_one((640, 480)).canvas.size.at(0)
        (100, 76)
    """

    name = "longest-edge"
    edge: int = length(1456, "Length of the long side.")
    cap: int = length(4096, "A result longer than this is shrunk again.", advanced=True)

    def apply(self, draft: Draft) -> None:
        short = _short_side(*draft.size, self.edge)
        even = draft.pair(
            *_oriented(draft.size.x >= draft.size.y, self.edge, np.maximum(short + short % 2, 1))
        )
        over = np.maximum(*even) > self.cap
        capped = _oriented(even.x >= even.y, self.cap, np.maximum(_short_side(*even, self.cap), 1))
        draft.resize(
            "Resize the long side",
            np.where(over, capped[0], even.x),
            np.where(over, capped[1], even.y),
            "The long side becomes {edge}. The short side, in proportion and truncated, is {short}, "
            "and is raised to an even number: {even}.{more}",
            more=Either(over, " That passes {cap}, so it shrinks to {after}."),
            short=short,
            even=even,
        )


@dataclass(frozen=True)
class BoundedEdges(Rule):
    """Scale the short side to a length, unless the long side would pass a limit: then that sets the scale.

    Example:
        >>> gv.Recipe.of([BoundedEdges(800, 1333)]).plan_one((640, 480)).canvas.size.at(0)
        (1066, 800)
    """

    name = "bounded-edges"
    shortest: int = length(800, "Length of the short side.")
    longest: int = length(1333, "Limit of the long side.")
    like: Literal["detr", "paddle", "mmcv", "detectron2", "yolos"] = setting(
        "detr",
        "DETR truncates the long side; Paddle rounds both. MMCV takes the lesser of two scales; "
        "detectron2 scales to the short side, and then again if it must. "
        "YOLOS is DETR, but leaves no portrait as it is.",
    )
    rounding: Rounding = setting(
        "half up", "Like MMCV or detectron2, how each side becomes whole pixels.", advanced=True
    )
    at_least_one: bool = setting(False, "Like those two, but raise a side of 0 to 1.", advanced=True)

    def apply(self, draft: Draft) -> None:
        short, long = np.minimum(*draft.size), np.maximum(*draft.size)
        ways = {"detr": self._as_detr, "yolos": self._as_detr, "paddle": self._as_paddle}
        ways.get(self.like, self._by_one_scale)(draft, short, long)

    def _by_one_scale(self, draft: Draft, short: Ints, long: Ints) -> None:
        scale: Floats = np.minimum(self.shortest / short, self.longest / long)
        new_long, new_short = scale * long, scale * short
        if self.like == "detectron2":
            wanted = self.shortest / short * long
            again = np.minimum(self.longest / wanted, 1)
            new_long, new_short = wanted * again, self.shortest * again
        x, y = _oriented(draft.size.x > draft.size.y, new_long, new_short)
        draft.resize(
            "Resize between two edges",
            np.maximum(ROUND[self.rounding](x), int(self.at_least_one)),
            np.maximum(ROUND[self.rounding](y), int(self.at_least_one)),
            "Scale = min({shortest} / {short}, {longest} / {long}) = {scale}. "
            "{before} times that is {x}×{y}, rounded {rounding}: {after}.",
            short=short,
            long=long,
            scale=scale,
            x=x,
            y=y,
        )

    def _as_detr(self, draft: Draft, short: Ints, long: Ints) -> None:
        wanted = long / short * self.shortest
        over = wanted > self.longest
        exact_short = np.where(over, self.longest * short / long, self.shortest)
        new_short, exact_long = np.rint(exact_short), exact_short * long / short
        kept = (new_short == short) & ((self.like == "detr") | (draft.size.x >= draft.size.y))
        draft.resize(
            "Resize between two edges",
            *_oriented(draft.size.x > draft.size.y, np.where(kept, long, exact_long), new_short),
            "A short side of {shortest} makes the long side {wanted}{check}. {result}",
            check=Either(
                over, ", past {longest}, so the short side is {longest} × {short} / {long} = {exact}"
            ),
            result=Either(
                kept,
                "The short side already has that length, so " + UNCHANGED,
                "The short side is rounded and the long side, {exact_long}, truncated: {after}.",
            ),
            wanted=wanted,
            short=short,
            long=long,
            exact=exact_short,
            exact_long=exact_long,
        )
        draft.remark(
            "note",
            kept & (long > self.longest),
            "The long side stays {long}, past the limit of {longest}: the short side already has its length.",
            long=long,
        )

    def _as_paddle(self, draft: Draft, short: Ints, long: Ints) -> None:
        over = np.rint(self.shortest / short * long) > self.longest
        scale = np.where(over, self.longest / long, self.shortest / short)
        draft.add(
            "Resize between two edges",
            draft.positive(np.rint(draft.size.x * scale), np.rint(draft.size.y * scale)),
            Resize(draft.resampler, factor=scale),
            "{why} = {scale}. Both sides are scaled and rounded: {after}.",
            why=Either(
                over,
                "A short side of {shortest} would take the long side past {longest}, "
                "so scale = {longest} / {long}",
                "Scale = {shortest} / {short}",
            ),
            short=short,
            long=long,
            scale=scale,
        )


@dataclass(frozen=True)
class WholeTiles(Rule):
    """Raise the long side to whole tiles, then the short side in proportion, as Idefics3 does.

    Example:
        >>> gv.Recipe.of([WholeTiles(100)]).plan_one((250, 120)).canvas.size.at(0)
        (300, 200)
    """

    name = "whole-tiles"
    tile: int = length(364, "Side of a tile.")

    def apply(self, draft: Draft) -> None:
        long = to_multiple(np.maximum(*draft.size), self.tile, "up")
        short = _short_side(*draft.size, long)
        draft.resize(
            "Resize to whole tiles",
            *_oriented(draft.size.x >= draft.size.y, long, to_multiple(short, self.tile, "up")),
            "The long side of {before} goes up to a multiple of {tile}: {long}. "
            "The short side, in proportion, is {short}, and goes up likewise: {after}.",
            long=long,
            short=short,
        )
