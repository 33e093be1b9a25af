"""Phi-3-V's HD transform, as Microsoft and as MLC LLM have it."""

from dataclasses import dataclass

import numpy as np

from geomviz.core.arrays import Bools, Floats, Ints
from geomviz.core.settings import setting
from geomviz.geometry.rules.draft import Draft, Rule, length, tile_budget
from geomviz.geometry.rules.rounding import ceil_divide
from geomviz.geometry.stages import Either, Pair, Resize

_MLC_DECLARED_TOKENS = 1921


@dataclass(frozen=True)
class HdResize(Rule):
    """Make the width as many whole tiles as a budget allows, and choose the grid that holds the result.

    Example:
        >>> gv.Recipe.of([HdResize(336, 4)]).plan_one((640, 480)).canvas.size.at(0)
        (672, 504)
    """

    name = "hd-resize"
    tile: int = length(336, "Side of a tile.")
    max_tiles: int = tile_budget(4)
    transpose: bool = setting(True, "Lay a portrait on its side first. Microsoft does; MLC LLM does not.")

    def apply(self, draft: Draft) -> None:
        transposed = (draft.size.x < draft.size.y) & self.transpose
        ratio, scale, size = self.search(draft.size, transposed)
        counts = self.counts(size)
        sides = {
            "along": Either(transposed, "height", "width"),
            "other": Either(transposed, "width", "height"),
        }
        draft.choose_grid(
            counts,
            draft.pair(self.tile, self.tile),
            "{turned}Ratio = {along} / {other} = {ratio}. "
            "The largest s with s × ⌈s / ratio⌉ ≤ {max_tiles} is {scale}: "
            "s = {next} would need {needed} crops.",
            turned=Either(transposed, "A portrait is laid on its side. "),
            **sides,
            ratio=ratio,
            scale=scale,
            next=scale + 1,
            needed=(scale + 1) * np.ceil((scale + 1) / ratio),
        )
        draft.add(
            "Resize",
            draft.positive(*size) if self.transpose else size,  # MLC LLM carries on with a side of 0
            Resize(draft.resampler, transposed=transposed),
            "The {along} becomes {scale} × {tile} = {length}, and the {other} {length} / {ratio} = {exact}, "
            "truncated: {after}.",
            **sides,
            scale=scale,
            length=scale * self.tile,
            ratio=ratio,
            exact=scale * self.tile / ratio,
        )

    def search(self, size: Pair, transposed: Bools) -> tuple[Floats, Ints, Pair]:
        """The ratio, the number of tiles along the side that is searched, and the resized size."""
        ratio = np.where(transposed, size.y / size.x, size.x / size.y)
        scale = np.zeros(len(ratio))
        for bit in reversed(range(self.max_tiles.bit_length())):
            trial = scale + 2**bit
            scale = np.where(trial * np.ceil(trial / ratio) <= self.max_tiles, trial, scale)
        tiles = scale.astype(np.int64)
        along, other = tiles * self.tile, (scale * self.tile / ratio).astype(np.int64)
        return ratio, tiles, Pair(np.where(transposed, other, along), np.where(transposed, along, other))

    def counts(self, size: Pair) -> Pair:
        return Pair(ceil_divide(size.x, self.tile), ceil_divide(size.y, self.tile))


@dataclass(frozen=True)
class MlcFaults(Rule):
    """Report where MLC LLM's Phi-3-V code goes wrong. It changes no number.

    Example:
        >>> gv.Recipe.of([HdResize(transpose=False), MlcFaults()]).plan([100, 401]).findings()[0].level
        'fault'
    """

    name = "mlc-faults"
    max_tiles: int = tile_budget(4, "The budget with which to work out Microsoft's grid.")

    def apply(self, draft: Draft) -> None:
        grid, plan = draft.chosen_grid(), draft.plan()
        resized, padded = plan.resized, plan.canvas.size
        empty = np.minimum(*resized) == 0
        draft.remark(
            "fault",
            empty,
            "MLC resizes this image to {resized} and reports no error: {why}",
            resized=resized,
            why=Either(
                resized.x == 0,
                "it is over {max_tiles} times taller than wide, so not even one column of crops "
                "fits the budget.",
                "it is so wide that its height is truncated to 0.",
            ),
        )
        self._compare_with_microsoft(draft, grid.picture, grid.counts)
        spare = padded.y - resized.y
        first, bottom = resized.y + spare // 2, spare - spare // 2
        draft.remark(
            "model",
            spare > 0,
            "MLC's pad kernel reads {which} of the canvas from past the end of the image. "
            "The tensor here has padding there.",
            which=Either((spare % 2 == 1) & (bottom > 1), "rows {first} and {second}", "row {first}"),
            first=first,
            second=first + 1,
        )
        draft.remark(
            "model",
            (plan.tokens != _MLC_DECLARED_TOKENS) & ~empty & bool(plan.token_parts),
            "MLC's serving code declares {declared} tokens for every image, "
            "but its layers give {tokens} here.",
            declared=_MLC_DECLARED_TOKENS,
            tokens=plan.tokens,
        )

    def _compare_with_microsoft(self, draft: Draft, picture: Pair, counts: Pair) -> None:
        microsoft = HdResize(max_tiles=self.max_tiles)
        theirs = microsoft.counts(microsoft.search(picture, picture.x < picture.y)[2])
        draft.remark(
            "warning",
            ((theirs.x != counts.x) | (theirs.y != counts.y)) & (np.minimum(*theirs) > 0),
            "MLC cuts this portrait into {ours} crops (rows × columns). Microsoft's processor lays portraits "
            "on their side first, and gives {theirs}.",
            ours=Pair(counts.y, counts.x),
            theirs=Pair(theirs.y, theirs.x),
        )
