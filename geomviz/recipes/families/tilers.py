"""InternVL, Idefics3, Llama, Gemma 3 and MiniCPM: models that cut the image into several views."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Literal

from geomviz.core.settings import setting
from geomviz.geometry.rules import tiles
from geomviz.geometry.rules.budgets import TileArea
from geomviz.geometry.rules.draft import Rule, length, tile_budget
from geomviz.geometry.rules.edges import LongestEdge, WholeTiles
from geomviz.geometry.rules.grids import AreaGrid, LeastScaleGrid, NearestRatioGrid
from geomviz.geometry.rules.resizes import Fit, Stretch
from geomviz.geometry.rules.sides import ClampSides
from geomviz.geometry.rules.tokens import CellTokens, OneToken, ViewTokens
from geomviz.geometry.rules.windows import Pad, PadToBatch, PadToGrid
from geomviz.recipes.config import fixed
from geomviz.recipes.families import common
from geomviz.recipes.families.common import BILINEAR, ImageProcessor, Size, size_keys, switch
from geomviz.recipes.families.llava import listed_grid
from geomviz.recipes.families.plain import resize_to


@dataclass(frozen=True)
class _Stretching(ImageProcessor, **common.CLIP_VALUES):
    """Stretches to a grid of tiles, and puts the overview last."""

    max_patches: int = tile_budget(12)
    min_patches: int = tile_budget(1, "The fewest tiles to cut.")
    crop_to_patches: bool = setting(True, "Cut into tiles.")
    size: Size = common.view_size(384)
    image_seq_length: int = common.view_tokens(256)
    do_resize: bool = switch(True, "Resize an image that is not tiled.")

    def rules(self) -> Iterator[Rule]:
        if self.crop_to_patches and self.max_patches > 1:
            yield self._grid(*common.width_height("size", self.size))
            yield from (tiles.StretchToGrid(), tiles.Tiles(), tiles.AddOverview(first=False, always=False))
        elif self.do_resize:
            yield resize_to(self.size, int_is_square=True)
        yield ViewTokens(self._tokens())

    def _grid(self, width: int, height: int) -> Rule:
        return NearestRatioGrid(width, height, self.min_patches, self.max_patches)

    def _tokens(self) -> int:
        return self.image_seq_length


@dataclass(frozen=True)
class GotOcr2(_Stretching):
    processors = ("InternVLProcessor", "GotOcr2Processor")
    box_units = (("InternVLProcessor", 1000),)
    processor_keys = ("image_seq_length",)
    forced_keys = ("crop_to_patches",)


_OWN_PROCESSOR = {"size": common.square(512), "image_seq_length": fixed(0)}


@dataclass(frozen=True)
class Cohere2Vision(_Stretching, min_patches=fixed(1), **_OWN_PROCESSOR):
    resamplers = common.TORCH
    processors = ("Cohere2VisionProcessor",)
    idle_keys = ("min_patches",)
    patch_size: int = setting(16, "Tokens along a side of a view.", low=1, high=4096, advanced=True)

    def rules(self) -> Iterator[Rule]:
        if self.crop_to_patches and self.max_patches == 1:
            common.require({"do_resize": self.do_resize}, "geomviz's lone tile")
        return super().rules()

    def _grid(self, width: int, height: int) -> Rule:
        return LeastScaleGrid(common.square_side("size", self.size), self.max_patches)

    def _tokens(self) -> int:
        return self.patch_size**2


@dataclass(frozen=True)
class GraniteDocling(_Stretching, max_patches=32, do_resize=fixed(True), **_OWN_PROCESSOR):
    processors = ("GraniteDoclingProcessor",)
    processor_keys = ("image_seq_len",)
    idle_keys = ("do_resize", "dense_max_scale", "dense_*_aspect")
    only = {"dense_max_patches": 0}
    image_seq_len: int = common.view_tokens(64)

    def rules(self) -> Iterator[Rule]:
        yield from (*super().rules(), PadToBatch())

    def _grid(self, width: int, height: int) -> Rule:
        fewest = min(self.min_patches, self.max_patches)
        return NearestRatioGrid(width, height, fewest, self.max_patches, max_along=16)

    def _tokens(self) -> int:
        return self.image_seq_len

    def packing(self) -> dict[str, Any]:
        return {"packing": "1NCHW"}


_ARIA_GRIDS = (12, 13, 14, 15, 16, 17, 18, 24, 23, 22, 21, 31, 32, 41, 42, 51, 61, 71, 81)
"""Rows, then columns."""


@dataclass(frozen=True)
class Aria(ImageProcessor):
    processors = ("AriaProcessor",)
    max_image_size: Literal[490, 980] = setting(980, "Side of a view.")
    split_image: bool = setting(False, "Cut into tiles.")
    min_image_size: int = length(336, "A shorter side is stretched to this.", advanced=True)
    split_resolutions: tuple[tuple[int, int], ...] = length(
        tuple((490 * (grid // 10), 490 * (grid % 10)) for grid in _ARIA_GRIDS),
        "Height and width of each canvas to choose from.",
        advanced=True,
    )

    def rules(self) -> Iterator[Rule]:
        side = self.max_image_size
        if self.split_image:
            yield listed_grid(
                "split_resolutions",
                self.split_resolutions,
                side,
                "Set max_image_size to 490, or turn split_image off.",
            )
            yield from (tiles.FitToGrid("up"), PadToGrid(centre=True), tiles.Tiles())
        else:
            yield Fit(side, side, "down", other_side="factor")
            yield from (ClampSides(self.min_image_size, replace=True), Pad(side, side))
        yield ViewTokens(256 if side == 980 else 128, cells=False)


@dataclass(frozen=True)
class Idefics3(ImageProcessor, resample=common.LANCZOS):
    processors = ("Idefics3Processor", "SmolVLMProcessor")
    processor_keys = ("image_seq_len",)
    idle_keys = ("do_pad", "return_row_col_info")
    size: Size = length({"longest_edge": 1456}, "The long side is scaled to this, up or down.")
    do_image_splitting: bool = setting(True, "Cut into tiles.")
    max_image_size: Size = length({"longest_edge": 364}, "Side of a tile.", advanced=True)
    image_seq_len: int = common.view_tokens(169)
    do_resize: bool = common.resize_switch()

    def rules(self) -> Iterator[Rule]:
        tile = size_keys("max_image_size", self.max_image_size, ("longest_edge",))["longest_edge"]
        if self.do_resize:
            forms = ("longest_edge",), common.EXACT, common.BOUNDED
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
    resamplers = common.TORCH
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
        tile = common.square_side("size", self.size)
        return [
            LeastScaleGrid(tile, self.max_patches, self.resize_to_max_canvas, float32=True),
            tiles.FitToGrid(enlarge=self.resize_to_max_canvas, float32=True),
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
    image_seq_length: int = common.view_tokens(256)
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
