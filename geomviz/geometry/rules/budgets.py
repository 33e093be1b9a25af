"""Rules that resize to a budget of pixels or patches."""

from dataclasses import dataclass, replace

import numpy as np

from geomviz.core.arrays import Floats, Ints
from geomviz.core.settings import setting
from geomviz.geometry.rules.draft import Draft, Rule, length
from geomviz.geometry.rules.rounding import to_multiple
from geomviz.geometry.stages import Either, Pair, Resize

MAX_PATCHES = 2**24


@dataclass(frozen=True)
class PixelBudget(Rule):
    """Round each side to a multiple, then scale into a range of areas: Qwen's `smart_resize`.

    Example:
        >>> gv.Recipe.of([PixelBudget(28)]).plan_one((1280, 720)).canvas.size.at(0)
        (1288, 728)
    """

    name = "pixel-budget"
    multiple: int = length(28, "Each side becomes a multiple of this.")
    min_pixels: int = setting(3136, "The smallest area.", low=1, high=2**53)
    max_pixels: int = setting(1003520, "The largest area.", low=1, high=2**53)
    max_ratio: int = setting(200, "A more elongated image is refused.", low=1, advanced=True)
    frames: int = setting(1, "How many times the area counts, as in GLM.", low=1, high=64, advanced=True)
    enlarge_first: bool = setting(
        False, "First enlarge a side under the multiple, as GLM does.", advanced=True
    )
    round_enlarged: bool = setting(
        False,
        "With enlarge_first, round the other side as PaddleOCR-VL does, and do not truncate.",
        advanced=True,
    )
    at_least_one: bool = setting(False, "Round no side to 0 before the area is looked at.", advanced=True)
    qwen_vl_utils: bool = setting(
        False,
        "As that library does: round no side to 0, and resize with Pillow's bicubic filter.",
        advanced=True,
    )

    def apply(self, draft: Draft) -> None:
        w, h = self._enlarged(draft) if self.enlarge_first else draft.size
        ratio = np.maximum(w, h) / np.minimum(w, h)
        draft.refuse(
            ratio > self.max_ratio,
            "One side is {ratio} times the other, and the most allowed is {most}. Pad or crop the image.",
            most=self.max_ratio,
            ratio=ratio,
        )
        x, y = (to_multiple(side, self.multiple, "half to even") for side in (w, h))
        if self.at_least_one or self.qwen_vl_utils:
            x, y = np.maximum(x, self.multiple), np.maximum(y, self.multiple)
        rounded, area = draft.pair(x, y), x * y * self.frames
        over = area > self.max_pixels
        under = ~over & (area < self.min_pixels)
        beta = np.ones(len(x))
        if (rows := np.flatnonzero(over)).size:
            beta[rows] = shrink = np.sqrt(self.frames * w[rows] * h[rows] / self.max_pixels)
            for new, side in ((x, w), (y, h)):
                new[rows] = np.maximum(to_multiple(side[rows] / shrink, self.multiple, "down"), self.multiple)
        if (rows := np.flatnonzero(under)).size:
            beta[rows] = grow = np.sqrt(self.min_pixels / (self.frames * w[rows] * h[rows]))
            for new, side in ((x, w), (y, h)):
                new[rows] = to_multiple(side[rows] * grow, self.multiple, "up")
        twice = f"counted {self.frames} times as " if self.frames > 1 else ""
        pixels = (f"{self.frames} × " if self.frames > 1 else "") + "{w} × {h}"
        shrunk = f"is over {{max_pixels}}. The sides are divided by √({pixels} / {{max_pixels}}) = {{beta}}"
        grown = (
            f"is under {{min_pixels}}. The sides are multiplied by √({{min_pixels}} / ({pixels})) = {{beta}}"
        )
        draft.add(
            "Resize in qwen_vl_utils" if self.qwen_vl_utils else "Resize to the pixel budget",
            draft.positive(x, y),
            Resize("pillow-bicubic" if self.qwen_vl_utils else draft.resampler),
            "Each side is rounded to a multiple of {multiple}, halves to even: {rounded}. Its area, "
            "{twice}{area}, {outcome}.",
            outcome=Either(
                over,
                shrunk + " and rounded down to a multiple: {after}",
                Either(
                    under,
                    grown + " and rounded up to a multiple: {after}",
                    "is within {min_pixels} to {max_pixels}",
                ),
            ),
            w=w,
            h=h,
            rounded=rounded,
            area=area,
            twice=twice,
            beta=beta,
        )
        draft.remark(
            "warning",
            x * y * self.frames > self.max_pixels,
            "{size} is over the maximum of {most} pixels: rounding up to whole patches overshoots it.",
            size=draft.size,
            most=self.max_pixels // self.frames,
        )

    def _enlarged(self, draft: Draft) -> Pair:
        scale = np.maximum(self.multiple / np.minimum(*draft.size), 1)
        size = draft.pair(draft.size.x * scale, draft.size.y * scale)
        if self.round_enlarged:
            w, h = (side.astype(np.float64) for side in draft.size)
            for _ in "hw":  # each side in turn
                h, w = (
                    np.where(h < self.multiple, np.rint(w * self.multiple / h), w),
                    np.maximum(h, self.multiple),
                )
            size = draft.pair(w, h)
        text = Either(
            scale > 1,
            "A side is under {multiple}, so both are multiplied by {scale} and "
            + ("rounded: {size}." if self.round_enlarged else "truncated: {size}."),
            "No side is under {multiple}, so nothing changes.",
        )
        draft.decide("Check the short side", text, scale=scale, size=size)
        return size


@dataclass(frozen=True)
class CellBudget(Rule):
    """Scale up or down to the area of a number of cells, and round down to whole cells, as Gemma 4 does.

    Example:
        >>> gv.Recipe.of([CellBudget(48, 12)]).plan_one((400, 200)).canvas.size.at(0)
        (192, 96)
    """

    name = "cell-budget"
    cell: int = length(48, "Side of a cell.")
    cells: int = setting(280, "The most cells.", low=1, high=MAX_PATCHES)

    def apply(self, draft: Draft) -> None:
        w, h = draft.size
        scale = np.sqrt(float(self.cells * self.cell**2) / (w * h))
        x, y = (to_multiple(scale * side, self.cell, "down") for side in (w, h))
        thin = (x == 0) | (y == 0)
        strip = np.minimum(np.floor(np.maximum(w, h) / np.minimum(w, h)), self.cells) * self.cell
        draft.resize(
            "Resize to the token budget",
            np.where(x == 0, self.cell, np.where(thin, strip, x)),
            np.where(y == 0, self.cell, np.where(thin, strip, y)),
            "Scale = √({cells} × {cell}² / ({w} × {h})) = {scale}. Each side is scaled and rounded down to a "
            "multiple of {cell}{thin}: {after}.",
            thin=Either(
                thin, ". One reaches 0, so it gets one cell and the other a cell for each unit of the ratio"
            ),
            scale=scale,
        )


@dataclass(frozen=True)
class PatchBudget(Rule):
    """Search for the largest scale at which whole patches fit a budget, as SigLIP 2 NaFlex does.

    Example:
        >>> gv.Recipe.of([PatchBudget(16, 12)]).plan_one((640, 480)).canvas.size.at(0)
        (64, 48)
    """

    name = "patch-budget"
    patch: int = length(16, "Side of a patch.")
    patches: int = setting(256, "The most patches.", low=1, high=MAX_PATCHES)

    def apply(self, draft: Draft) -> None:
        w, h = (side.astype(np.float64) for side in draft.size)
        low, high = np.full(len(w), 1e-5 / 10), np.full(len(w), 100.0)
        for _ in range(24):  # the halvings that take an interval of 100 below upstream's 1e-5
            middle = (low + high) / 2
            fits = self._along(w, middle) * self._along(h, middle) <= self.patches
            low, high = np.where(fits, middle, low), np.where(fits, high, middle)
        columns, rows = self._along(w, low), self._along(h, low)
        draft.resize(
            "Resize to the patch budget",
            columns * self.patch,
            rows * self.patch,
            "Bisection finds {scale}, the largest scale at which whole patches of {patch} number at most "
            "{patches}: {rows} rows × {columns} columns, or {after}.",
            scale=low,
            rows=rows,
            columns=columns,
        )

    def _along(self, side: Floats, scale: Floats) -> Floats:
        return np.ceil(side * scale / self.patch)


@dataclass(frozen=True)
class PatchLimit(Rule):
    """Shrink an image that has too many whole patches, in all or along a side, as Kimi does.

    Example:
        >>> gv.Recipe.of([PatchLimit(10, 12)]).plan_one((80, 60)).canvas.size.at(0)
        (40, 30)
    """

    name = "patch-limit"
    patch: int = length(14, "Side of a patch.")
    patches: int = setting(16384, "The most patches.", low=1, high=MAX_PATCHES)
    along: int = length(512, "The most patches along a side.")

    def apply(self, draft: Draft) -> None:
        w, h = draft.size
        count = np.maximum(w // self.patch, 1) * np.maximum(h // self.patch, 1)
        by_side = self.along * self.patch / np.maximum(w, h)
        scale = np.minimum(np.minimum(np.sqrt(self.patches / count), by_side), 1)
        x, y = scale * w, scale * h
        draft.resize(
            "Shrink to the patch limit",
            np.maximum(x, 1),
            np.maximum(y, 1),
            Either(
                scale < 1,
                "Scale = min(√({patches} / {count} whole patches), {along} × {patch} / {long}) = {scale}. "
                "{before} times that is {x}×{y}, rounded down: {after}.",
                "{before} has {count} whole patches, within the limits, so it is left as it is.",
            ),
            count=count,
            long=np.maximum(w, h),
            scale=scale,
            x=x,
            y=y,
        )


@dataclass(frozen=True)
class TileArea(Rule):
    """Give each tile of the chosen grid about the area of a square, in its own proportions: MiniCPM's.

    Example:
        >>> gv.Recipe.of([AreaGrid(448), TileArea(448)]).plan_one((800, 400)).canvas.size.at(0)
        (896, 448)
    """

    name = "tile-area"
    side: int = length(448, "Side of the square.")
    multiple: int = length(56, "Each side of a tile becomes a multiple of this.")

    def apply(self, draft: Draft) -> None:
        grid = draft.chosen_grid()
        part = draft.pair(
            *(np.maximum(np.rint(s / n), 1) for s, n in zip(draft.size, grid.counts, strict=True))
        )
        tile = draft.pair(*near_square_area(*part, self.side, self.multiple))
        draft.grid = replace(grid, tile=tile)
        draft.resize(
            "Resize each slice",
            *draft.grid.canvas,
            "A slice of {part} is scaled to about {side}² pixels and rounded to multiples of {multiple}: "
            "{tile}. The whole is {after}.",
            part=part,
            tile=tile,
        )


def near_square_area(w: Ints, h: Ints, side: int, multiple: int) -> tuple[Floats, Floats]:
    """About `side` squared in the proportions of w x h: height first, both truncated, then rounded."""
    height = np.floor(side / np.sqrt(w / h))
    x, y = (to_multiple(n, multiple, "half to even") for n in (np.floor(height * (w / h)), height))
    return np.maximum(x, multiple), np.maximum(y, multiple)
