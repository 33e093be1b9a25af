"""Models that, like Qwen2-VL, take an image near its own size, each with a difference."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from geomviz.core.errors import InputError
from geomviz.core.result import Finding
from geomviz.core.settings import setting
from geomviz.geometry.rules.budgets import MAX_PATCHES, PatchLimit, PixelBudget
from geomviz.geometry.rules.draft import Rule, length
from geomviz.geometry.rules.tokens import CellTokens
from geomviz.geometry.rules.windows import PadToBatch, PadToMultiple
from geomviz.recipes.config import fixed
from geomviz.recipes.families import common
from geomviz.recipes.families.common import BICUBIC, ImageProcessor, size_keys, switch
from geomviz.recipes.families.patches import Gemma4, Glm4v, Merged

_UNCOUNTED = Finding("geomviz does not count this model's tokens.")


@dataclass(frozen=True)
class HunYuanVL(
    Merged,
    min_pixels=512**2,
    max_pixels=2048**2,
    patch_size=16,
    temporal_patch_size=1,
    resample=fixed(BICUBIC),
):
    processors = ("HunYuanVLProcessor",)
    processor_keys = ("cat_extra_token",)
    idle_keys = ("resample",)
    only = {"spatial_patch_size": 1}
    cat_extra_token: bool = switch(True, "Add a token before the image and one after it.")

    def rules(self) -> Iterator[Rule]:
        *resize, _ = super().rules()
        yield from resize
        yield CellTokens(self.patch_size * self.merge_size, per_row=1, separators=2 * self.cat_extra_token)

    def packing(self) -> dict[str, Any]:
        return super().packing() | {"merge": 1}


@dataclass(frozen=True)
class PaddleOCRVL(Merged, min_pixels=384**2, max_pixels=1536**2, temporal_patch_size=1):
    def rules(self) -> Iterator[Rule]:
        return self._within(self.min_pixels, self.max_pixels, enlarge_first=True, round_enlarged=True)

    def packing(self) -> dict[str, Any]:
        return super().packing() | {"merge": 1, "flat": False}


@dataclass(frozen=True)
class Kimi_K25(ImageProcessor):
    resamplers = common.TORCH
    max_patches: int = setting(16384, "The most patches.", low=1, high=MAX_PATCHES)
    size: dict[str, int] = length({"max_height": 512, "max_width": 512}, "The most patches along a side.")
    patch_size: int = common.patch_side(14)
    merge_size: int = setting(2, "Patches along a side of a token.", low=1, high=64, advanced=True)
    do_resize: bool = common.resize_switch()

    def rules(self) -> Iterator[Rule]:
        size, cell = size_keys("size", self.size, common.INSIDE), self.patch_size * self.merge_size
        if size["max_height"] != size["max_width"]:
            raise InputError("size has a max_height unlike its max_width, which transformers refuses.")
        if self.do_resize:
            yield from (
                PatchLimit(self.patch_size, self.max_patches, size["max_height"]),
                PadToMultiple(cell),
            )
        yield CellTokens(cell)

    def packing(self) -> dict[str, Any]:
        return {"packing": "merged-patches", "patch": self.patch_size, "flat": False}


@dataclass(frozen=True)
class Gemma4Unified(Gemma4):
    resamplers = common.TORCH
    processors = ("Gemma4UnifiedProcessor",)

    def packing(self) -> dict[str, Any]:
        side = self.patch_size * self.pooling_kernel_size
        return {"packing": "patches", "patch": side, "slots": self.max_soft_tokens}


@dataclass(frozen=True)
class Emu3(ImageProcessor, **common.CLIP_VALUES):
    caveats = (_UNCOUNTED,)
    idle_keys = ("size", "do_pad")
    max_pixels: int = setting(1024**2, "The largest area after resizing.", low=1, high=2**53)
    min_pixels: int = setting(512**2, "The smallest area after resizing.", low=1, high=2**53)
    spatial_factor: int = common.divisor(8)
    do_resize: bool = common.resize_switch()

    def rules(self) -> Iterator[Rule]:
        if self.do_resize:
            yield PixelBudget(self.spatial_factor, self.min_pixels, self.max_pixels)
        yield PadToBatch(zero=True)


@dataclass(frozen=True)
class Apertus1p5(Emu3, min_pixels=128**2, max_pixels=1400**2, spatial_factor=16, **common.HALF_VALUES):
    resamplers = common.TORCH

    @classmethod
    def normalise_keys(cls, values: Mapping[str, Any]) -> dict[str, Any]:
        """It reads the two areas from `size` alone."""
        spelt = dict(values)
        if (size := spelt.pop("size", None)) is not None:
            spelt |= size_keys("size", Glm4v.declared()["size"].parse(size), ("min_pixels", "max_pixels"))
        return spelt
