"""InternVL, Idefics3, Llama, Gemma 3 and MiniCPM: models that cut the image into several views."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Literal

from geomviz.core.errors import InputError
from geomviz.core.settings import setting
from geomviz.geometry.rules import tiles
from geomviz.geometry.rules.budgets import TileArea
from geomviz.geometry.rules.draft import Rule, length, tile_budget
from geomviz.geometry.rules.grids import AreaGrid, LeastScaleGrid, NearestRatioGrid
from geomviz.geometry.rules.resizes import LongestEdge, Stretch, WholeTiles
from geomviz.geometry.rules.tokens import MAX_VIEW_TOKENS, CellTokens, OneToken, ViewTokens
from geomviz.geometry.rules.windows import PadToBatch, PadToGrid
from geomviz.recipes.families import common
from geomviz.recipes.families.common import BILINEAR, ImageProcessor, Size, size_keys, switch
from geomviz.recipes.families.plain import resize_to


def _view_tokens(default: int) -> int:
    return setting(default, "Tokens for each view.", low=1, high=MAX_VIEW_TOKENS, advanced=True)


@dataclass(frozen=True)
class GotOcr2(ImageProcessor, **common.CLIP_VALUES):
    processors = ("InternVLProcessor", "GotOcr2Processor")
    box_units = (("InternVLProcessor", 1000),)
    processor_keys = ("image_seq_length",)
    forced_keys = ("crop_to_patches",)
    max_patches: int = tile_budget(12)
    min_patches: int = tile_budget(1, "The fewest tiles to cut.")
    crop_to_patches: bool = setting(True, "Cut into tiles.")
    size: Size = common.view_size(384)
    image_seq_length: int = _view_tokens(256)
    do_resize: bool = switch(True, "Resize an image that is not tiled.")

    def rules(self) -> Iterator[Rule]:
        tile = common.width_height("size", self.size)
        if self.crop_to_patches and self.max_patches > 1:
            yield NearestRatioGrid(*tile, self.min_patches, self.max_patches)
            yield from (tiles.StretchToGrid(), tiles.Tiles(), tiles.AddOverview(first=False, always=False))
        elif self.do_resize:
            yield Stretch(*tile)
        yield ViewTokens(self.image_seq_length)


@dataclass(frozen=True)
class Idefics3(ImageProcessor, resample=common.LANCZOS):
    processors = ("Idefics3Processor", "SmolVLMProcessor")
    processor_keys = ("image_seq_len",)
    idle_keys = ("do_pad", "return_row_col_info")
    size: Size = length({"longest_edge": 1456}, "The long side is scaled to this, up or down.")
    do_image_splitting: bool = setting(True, "Cut into tiles.")
    max_image_size: Size = length({"longest_edge": 364}, "Side of a tile.", advanced=True)
    image_seq_len: int = _view_tokens(169)
    do_resize: bool = common.resize_switch()

    def rules(self) -> Iterator[Rule]:
        tile = size_keys("max_image_size", self.max_image_size, ("longest_edge",))["longest_edge"]
        if self.do_resize:
            forms = ("longest_edge",), ("height", "width"), ("shortest_edge", "longest_edge")
            size = size_keys("size", self.size, *forms)
            yield LongestEdge(size["longest_edge"]) if "longest_edge" in size else Stretch(**size)
        if self.do_image_splitting:
            yield from (WholeTiles(tile), tiles.Tiles(tile))
            yield tiles.AddOverview("canvas", first=False, always=False)
        else:
            yield Stretch(tile, tile)
        yield from (ViewTokens(self.image_seq_len), PadToBatch(zero=True))

    def packing(self) -> dict[str, Any]:
        return {"packing": "1NCHW"}


@dataclass(frozen=True)
class Mllama(ImageProcessor, resample=BILINEAR):
    processors = ("MllamaProcessor",)
    max_image_tiles: int = tile_budget(4)
    size: Size = common.view_size(224)
    do_resize: bool = common.resize_switch()
    do_pad: bool = switch(True, "Pad to the grid.")
    patch_size: int | None = common.drawn_patch()

    def rules(self) -> Iterator[Rule]:
        common.require({"do_resize": self.do_resize, "do_pad": self.do_pad}, "MllamaImageProcessor")
        yield LeastScaleGrid(common.square_side("size", self.size), self.max_image_tiles)
        yield from (tiles.FitToGrid(enlarge=False), PadToGrid(), tiles.Tiles(), OneToken())
        yield from common.patches(self.patch_size)

    def packing(self) -> dict[str, Any]:
        return {"packing": "11NCHW", "slots": self.max_image_tiles, "dtype": "float32"}


@dataclass(frozen=True)
class Llama4(ImageProcessor, resample=BILINEAR):
    processors = ("Llama4Processor",)
    processor_keys = ("patch_size", "pixel_shuffle_ratio")
    caveats = (common.approximate("torchvision"),)
    max_patches: int = tile_budget(16)
    resize_to_max_canvas: bool = setting(False, "Enlarge to the largest grid that the budget allows.")
    size: Size = common.view_size(336)
    patch_size: int = common.patch_side(14)
    pixel_shuffle_ratio: float = setting(
        0.5, "Tokens for each patch along a side.", low=0.01, high=1, advanced=True
    )
    do_resize: bool = common.resize_switch()

    def rules(self) -> list[Rule]:
        common.require({"do_resize": self.do_resize}, "Llama4ImageProcessor")
        if self.resample not in (common.LANCZOS, BILINEAR, common.BICUBIC):
            raise InputError(f"resample is {self.resample}. For Llama 4 geomviz models only 1, 2 and 3.")
        tile = common.square_side("size", self.size)
        return [
            LeastScaleGrid(tile, self.max_patches, self.resize_to_max_canvas, float32=True),
            tiles.FitToGrid(enlarge=self.resize_to_max_canvas),
            PadToGrid(),
            tiles.Tiles(),
            tiles.AddOverview(first=False, always=False),
            ViewTokens((tile // self.patch_size) ** 2 // round(1 / self.pixel_shuffle_ratio**2)),
        ]

    def packing(self) -> dict[str, Any]:
        return {"dtype": "bfloat16"} if self.do_rescale and self.do_normalize else {}


@dataclass(frozen=True)
class Gemma3(ImageProcessor, resample=BILINEAR):
    processors = ("Gemma3Processor",)
    processor_keys = ("image_seq_length",)
    forced_keys = (
        "do_pan_and_scan",
        "pan_and_scan_max_num_crops",
        "pan_and_scan_min_crop_size",
        "pan_and_scan_min_ratio_to_activate",
    )
    do_pan_and_scan: bool = setting(False, "Add crops along the long side.")
    pan_and_scan_max_num_crops: int = tile_budget(4, "The most crops.")
    pan_and_scan_min_crop_size: int = length(256, "The shortest side of a crop.", advanced=True)
    pan_and_scan_min_ratio_to_activate: float = setting(1.2, "Crop from this ratio up.", low=0, advanced=True)
    size: Size = common.view_size(224)
    image_seq_length: int = _view_tokens(256)
    do_resize: bool = common.resize_switch()

    def rules(self) -> Iterator[Rule]:
        if self.do_resize:
            yield resize_to(self.size, int_is_square=True)
        if self.do_pan_and_scan:
            common.require({"do_resize": self.do_resize}, "pan and scan")
            common.width_height("size", self.size)  # crops of other sizes than the whole could not be stacked
            yield tiles.PanAndScan(
                self.pan_and_scan_min_crop_size,
                self.pan_and_scan_max_num_crops,
                self.pan_and_scan_min_ratio_to_activate,
            )
        yield ViewTokens(self.image_seq_length)


@dataclass(frozen=True)
class MiniCPMV4_6(ImageProcessor):
    processors = ("MiniCPMV4_6Processor",)
    box_units = (("MiniCPMV4_6Processor", 1000),)
    idle_keys = ("use_image_id",)
    max_slice_nums: int = tile_budget(9, "The most slices.")
    slice_mode: bool = setting(True, "Cut a large image into slices.")
    downsample_mode: Literal["16x", "4x"] = setting("16x", "Patches for each token.")
    scale_resolution: int = length(448, "Each view gets about the area of this square.", advanced=True)
    patch_size: int = common.patch_side(14)
    do_resize: bool = common.resize_switch()

    def rules(self) -> list[Rule]:
        common.require({"do_resize": self.do_resize}, "geomviz's MiniCPM-V")
        side, cell = self.scale_resolution, self.patch_size * (2 if self.downsample_mode == "4x" else 4)
        return [
            AreaGrid(side, self.max_slice_nums if self.slice_mode else 1),
            TileArea(side, cell),
            tiles.Tiles(),
            tiles.AddAreaOverview(always=False, side=side, multiple=cell),
            CellTokens(cell),
        ]

    def packing(self) -> dict[str, Any]:
        return {"packing": "patch-strip", "patch": self.patch_size}
