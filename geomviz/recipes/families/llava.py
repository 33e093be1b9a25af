"""LLaVA 1.5's one view, and its successors' grid from a list, with an overview before the tiles."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Literal

from geomviz.core.errors import InputError, quoted
from geomviz.core.result import Finding
from geomviz.core.settings import setting
from geomviz.geometry.rules.draft import Rule, length
from geomviz.geometry.rules.grids import ListedGrid
from geomviz.geometry.rules.tiles import AddOverview, FitToGrid, Tiles
from geomviz.geometry.rules.tokens import MAX_VIEW_TOKENS, CellTokens, UnpaddedTokens
from geomviz.geometry.rules.windows import CentreCrop, PadToBatch, PadToGrid, PadToSquare
from geomviz.recipes.families import common
from geomviz.recipes.families.common import ImageProcessor, Size, size_keys, square, switch
from geomviz.recipes.families.plain import resize_to

Pinpoints = tuple[tuple[int, int], ...]
_CANVASES = "Height and width of each canvas to choose from."


def listed_grid(key: str, canvases: Pinpoints, tile: int, remedy: str) -> Rule:
    if uneven := [point for point in canvases if point[0] % tile or point[1] % tile]:
        raise InputError(f"{key} has {list(uneven[0])}, which is not whole tiles of {tile}. {remedy}")
    return ListedGrid(tile, tuple((height // tile, width // tile) for height, width in canvases))


def _uncounted(key: str) -> Finding:
    text = f"Tokens are not counted, because {key} has no default. Add processor_config.json, or set it."
    return Finding(text, "warning")


@dataclass(frozen=True)
class _Selecting(ImageProcessor):
    vision_feature_select_strategy: Literal["default", "full"] | None = setting(
        None, "`default` drops one token: the class token."
    )

    def _dropped(self) -> int:
        return int(self.vision_feature_select_strategy == "default")


@dataclass(frozen=True)
class _Patching(_Selecting):
    processor_keys = ("patch_size", "num_additional_image_tokens", "vision_feature_select_strategy")
    patch_size: int | None = length(None, "Side of a patch.", advanced=True)
    num_additional_image_tokens: int = setting(
        0, "1 if there is a class token.", low=0, high=4096, advanced=True
    )

    def _extra_tokens(self) -> int:
        return self.num_additional_image_tokens - self._dropped()

    def findings(self) -> Iterator[Finding]:
        if not self.patch_size:
            yield _uncounted("patch_size")
        elif self._extra_tokens() < 0:
            text = "The count drops a class token that it never added."
            yield Finding(f"{text} num_additional_image_tokens is usually 1.", "warning")


@dataclass(frozen=True)
class Llava(_Patching, **common.CLIP_VALUES):
    processors = ("LlavaProcessor",)
    size: Size = length({"shortest_edge": 224}, "An int is the short side.")
    crop_size: Size = length(square(224), common.CROP_HELP)
    do_pad: bool = setting(False, "First pad to a square of the mean colour, as the original LLaVA 1.5 does.")
    do_resize: bool = common.resize_switch()
    do_center_crop: bool = switch(True, "Keep only the centre.")

    def rules(self) -> Iterator[Rule]:
        if self.do_pad:
            yield PadToSquare(centre=True, colour=common.mean_colour(self.image_mean))
        if self.do_resize:
            yield resize_to(self.size, int_is_square=False)
        if self.do_center_crop:
            yield CentreCrop(*common.width_height("crop_size", self.crop_size))
        if self.patch_size:
            yield CellTokens(self.patch_size, self._extra_tokens())


@dataclass(frozen=True)
class _AnyResolution(_Selecting, **common.CLIP_VALUES):
    idle_keys = ("do_resize", "do_center_crop", "do_pad", "aspect_ratio_setting")
    image_grid_pinpoints: Pinpoints = length(
        ((336, 672), (672, 336), (672, 672), (1008, 336), (336, 1008)), _CANVASES
    )
    size: Size = length({"shortest_edge": 224}, "Side of a tile.", advanced=True)
    crop_size: Size | None = length(square(224), "It must equal size.", advanced=True)

    def _tile(self) -> int:
        size = size_keys("size", self.size, common.SHORTEST, common.EXACT, int_is_square=False)
        tile = size.get("shortest_edge") or common.square_side("size", size)
        if self.crop_size and common.square_side("crop_size", self.crop_size) != tile:
            raise InputError(
                "size and crop_size differ, so transformers would resize and crop each tile again, which "
                "geomviz does not model. Make them equal."
            )
        return tile

    def _tiling(self) -> list[Rule]:
        grid = listed_grid(
            "image_grid_pinpoints",
            self.image_grid_pinpoints,
            self._tile(),
            "Make size and crop_size divide every pinpoint.",
        )
        return [grid, FitToGrid("up"), PadToGrid(centre=True), Tiles(), AddOverview()]

    def packing(self) -> dict[str, Any]:
        return {"packing": "1NCHW"}


@dataclass(frozen=True)
class LlavaNext(_AnyResolution, _Patching):
    processors = ("LlavaNextProcessor",)

    def rules(self) -> Iterator[Rule]:
        yield from (*self._tiling(), PadToBatch())
        if self.patch_size:
            yield UnpaddedTokens(self._tile() // self.patch_size, self._extra_tokens())


@dataclass(frozen=True)
class LlavaOnevision(_AnyResolution):
    processors = ("LlavaOnevisionProcessor",)
    processor_keys = ("num_image_tokens", "vision_aspect_ratio", "vision_feature_select_strategy")
    image_grid_pinpoints: Pinpoints = length(
        tuple((384 * rows, 384 * columns) for rows in range(1, 7) for columns in range(1, 7)), _CANVASES
    )
    size: Size = length(square(384), "Side of a tile.", advanced=True)
    crop_size: Size | None = length(None, "It must equal size.", advanced=True)
    num_image_tokens: int | None = setting(
        None, "Tokens of a view.", low=1, high=MAX_VIEW_TOKENS, advanced=True
    )
    vision_aspect_ratio: str = setting("anyres_max_9", "Patches are pooled down to about this many tiles.")

    def rules(self) -> Iterator[Rule]:
        most = re.fullmatch(r"(?:anyres_max_)?(\d{1,4})", self.vision_aspect_ratio)
        if not most:
            raise InputError(
                f"vision_aspect_ratio is {quoted(self.vision_aspect_ratio)}. Write it as anyres_max_9."
            )
        yield from (*self._tiling(), PadToBatch())
        if self.num_image_tokens:
            side = math.isqrt(self.num_image_tokens)
            yield UnpaddedTokens(side, self.num_image_tokens - side**2 - self._dropped(), int(most[1]))

    def findings(self) -> Iterator[Finding]:
        if not self.num_image_tokens:
            yield _uncounted("num_image_tokens")
