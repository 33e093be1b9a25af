"""Models that see the whole image in one view, and its parts in others of another size."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Literal

from geomviz.core.errors import InputError
from geomviz.core.result import Finding
from geomviz.core.settings import setting
from geomviz.geometry.rules.budgets import MAX_PATCHES, PixelBudget
from geomviz.geometry.rules.draft import Rule, length, tile_budget
from geomviz.geometry.rules.local import AddLocalTiles, AddQuarters, MarginTiles
from geomviz.geometry.rules.resizes import Fit, Stretch
from geomviz.geometry.rules.sides import ClampSides
from geomviz.geometry.rules.tiles import AddOverview
from geomviz.geometry.rules.tokens import CellTokens, PooledTokens, ViewTokens
from geomviz.geometry.rules.windows import Colour, PadToBatch, PadToSquare
from geomviz.recipes.families import common
from geomviz.recipes.families.common import BILINEAR, BOUNDED, EXACT, ImageProcessor, Size, size_keys, switch

_ANY_RATIO = 2**31 - 1


@dataclass(frozen=True)
class DeepseekOcr2(ImageProcessor):
    processors = ("DeepseekOcr2Processor",)
    processor_keys = ("patch_size", "downsample_ratio")
    idle_keys = ("do_resize",)
    crop_to_patches: bool = setting(True, "Add tiles of an image that is larger than one.")
    max_patches: int = tile_budget(6)
    min_patches: int = tile_budget(2, "The fewest tiles to cut.")
    tensor: Literal["pixel_values", "pixel_values_local"] = setting(
        "pixel_values", "Which of the model's two inputs the tensor is: the overview, or the tiles."
    )
    size: Size = length(common.square(1024), "Side of the overview.", advanced=True)
    tile_size: int = length(768, "Side of a tile.", advanced=True)
    background_color: Colour = setting((127, 127, 127), "Of the padding.", low=0, high=255, advanced=True)
    patch_size: int = common.patch_side(16)
    downsample_ratio: int = length(4, "Patches along a side of a token.", advanced=True)

    def rules(self) -> Iterator[Rule]:
        whole, tile = common.width_height("size", self.size)[1], self.tile_size
        side = whole if self.crop_to_patches else tile
        yield Fit(side, side, at_least_one=False)
        yield PadToSquare(centre=True, colour=self.background_color)
        if self.crop_to_patches:
            yield AddLocalTiles(tile, tile, self.min_patches, self.max_patches, above_side=tile)
        per_tile, per_whole = (
            math.ceil(n / self.patch_size / self.downsample_ratio) ** 2 for n in (tile, whole)
        )
        yield ViewTokens(per_tile if self.crop_to_patches else per_whole, overview=per_whole, separators=1)

    def packing(self) -> dict[str, Any]:
        return {"stacking": "overview" if self.tensor == "pixel_values" else "tiles"}

    def findings(self) -> Iterator[Finding]:
        if self.crop_to_patches:
            other = "pixel_values_local" if self.tensor == "pixel_values" else "pixel_values"
            yield Finding(
                "The model takes the overview as pixel_values and the tiles as pixel_values_local. "
                f"The tensor here is {self.tensor}; for the other, set tensor={other}."
            )


@dataclass(frozen=True)
class Lfm2Vl(ImageProcessor, resample=BILINEAR):
    resamplers = common.TORCH
    processors = ("Lfm2VlProcessor",)
    idle_keys = ("size", "do_resize", "max_num_patches", "return_row_col_info")
    do_image_splitting: bool = setting(True, "Cut a large image into tiles.")
    max_tiles: int = tile_budget(10)
    min_tiles: int = tile_budget(2, "The fewest tiles to cut.")
    max_image_tokens: int = setting(256, "The most tokens of the whole image.", low=1, high=MAX_PATCHES)
    min_image_tokens: int = setting(64, "The fewest tokens of the whole image.", low=1, high=MAX_PATCHES)
    use_thumbnail: bool = switch(True, "Add the whole image after its tiles.")
    max_pixels_tolerance: float = setting(
        2.0, "An image is large past this many times max_image_tokens.", low=0, high=1e6, advanced=True
    )
    tile_size: int = length(512, "Side of a tile.", advanced=True)
    encoder_patch_size: int = common.patch_side(16)
    downsample_factor: int = setting(2, "Patches along a side of a token.", low=1, high=64, advanced=True)
    do_pad: bool = switch(True, "Fill each view up with patches of zeros.")

    def rules(self) -> Iterator[Rule]:
        cell, tile = self.encoder_patch_size * self.downsample_factor, self.tile_size
        least, most = self.min_image_tokens * cell**2, self.max_image_tokens * cell**2
        yield PixelBudget(cell, least, most, _ANY_RATIO, at_least_one=True)
        if self.do_image_splitting and (self.min_tiles, self.max_tiles) != (1, 1):
            if self.min_tiles == 1:
                raise InputError("min_tiles is 1, at which transformers miscounts a lone tile. Set it to 2.")
            if tile % cell:
                raise InputError(
                    f"tile_size is {tile}, not a multiple of encoder_patch_size × downsample_factor, "
                    f"{cell}. Make it one."
                )
            yield AddLocalTiles(
                *(tile, tile, self.min_tiles, self.max_tiles),
                above_area=int(most * self.max_pixels_tolerance),
                multiple=cell,
                least=self.encoder_patch_size,
                overview="last" if self.use_thumbnail else "none",
            )
        yield CellTokens(cell)

    def packing(self) -> dict[str, Any]:
        per_tile = (self.tile_size // self.encoder_patch_size) ** 2 * self.do_image_splitting
        slots = max(self.max_image_tokens * self.downsample_factor**2, per_tile) * self.do_pad
        return {"packing": "patches", "patch": self.encoder_patch_size, "slots": slots}


@dataclass(frozen=True)
class Molmo2(ImageProcessor, resample=BILINEAR):
    resamplers = common.ROUNDED
    processors = ("Molmo2Processor",)
    idle_keys = ("do_resize",)
    max_crops: int = tile_budget(8)
    size: Size = common.view_size(378)
    overlap_margins: tuple[int, int] = setting(
        (4, 4), "Patches at the start and the end of a tile that its neighbours repeat.", low=0, high=4096
    )
    pooling_size: tuple[int, int] = length((2, 2), "Rows and columns of patches in a token.", advanced=True)
    patch_size: int = common.patch_side(14)

    def rules(self) -> list[Rule]:
        side, (down, across) = common.square_side("size", self.size), self.pooling_size
        if side % self.patch_size or sum(self.overlap_margins) * self.patch_size >= side:
            raise InputError("size must be a multiple of patch_size, and longer than overlap_margins cover.")
        return [
            MarginTiles(side, self.max_crops, sum(self.overlap_margins) * self.patch_size),
            AddOverview(),
            PooledTokens(self.patch_size, across, down),
        ]

    def packing(self) -> dict[str, Any]:
        return {"packing": "patches", "patch": self.patch_size}


@dataclass(frozen=True)
class Idefics2(ImageProcessor, resample=BILINEAR):
    processors = ("Idefics2Processor",)
    processor_keys = ("image_seq_len",)
    size: Size = length({"shortest_edge": 378, "longest_edge": 980}, "The limits of each side.")
    do_image_splitting: bool = setting(False, "Add the four quarters of the image.")
    image_seq_len: int = common.view_tokens(64)
    do_resize: bool = common.resize_switch()
    do_pad: bool = switch(True, "Pad the views to the largest, right and below.")

    def rules(self) -> Iterator[Rule]:
        size = size_keys("size", self.size, EXACT, BOUNDED, int_is_square=False) if self.do_resize else {}
        edges = size.get("shortest_edge", 1), size.get("longest_edge")
        if self.do_resize:
            yield Stretch(**size) if "height" in size else ClampSides(*edges)
        if self.do_image_splitting:
            yield AddQuarters(*edges, stretch="height" in size)
        yield ViewTokens(self.image_seq_len, cells=False)
        if self.do_pad:
            yield PadToBatch(zero=True)

    def packing(self) -> dict[str, Any]:
        return {"packing": "1NCHW", "stacking": "padded" if self.do_pad else "equal"}
