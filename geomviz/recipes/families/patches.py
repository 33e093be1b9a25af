"""Models that keep the image's proportions and spend a patch on each part of it."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Literal

from geomviz.core.errors import InputError, quoted
from geomviz.core.result import Finding
from geomviz.core.settings import setting
from geomviz.geometry.rules.budgets import MAX_PATCHES, CellBudget, PatchBudget, PixelBudget
from geomviz.geometry.rules.draft import Rule, length
from geomviz.geometry.rules.resizes import Fit, Snap
from geomviz.geometry.rules.tokens import CellTokens, Patches
from geomviz.geometry.rules.windows import CentreCrop, PadToBatch
from geomviz.recipes.families import common
from geomviz.recipes.families.common import BILINEAR, ImageProcessor, Size, size_keys, switch

_MERGE = "Patches along a side of the block that becomes one token."
_AREAS = {"min_pixels": "shortest_edge", "max_pixels": "longest_edge"}


@dataclass(frozen=True)
class _Merging(ImageProcessor, **common.CLIP_VALUES):
    do_resize: bool = common.resize_switch()
    patch_size: int = common.patch_side(14)
    merge_size: int = setting(2, _MERGE, low=1, high=64, advanced=True)
    temporal_patch_size: int = setting(2, "Copies of the image in time.", low=1, high=64, advanced=True)

    def _within(self, least: int, most: int, **budget: Any) -> Iterator[Rule]:
        cell = self.patch_size * self.merge_size
        if self.do_resize:
            yield PixelBudget(cell, least, most, **budget)
        yield CellTokens(cell)

    def packing(self) -> dict[str, Any]:
        sizes = {"patch": self.patch_size, "merge": self.merge_size, "frames": self.temporal_patch_size}
        return {"packing": "merged-patches", "dtype": "float32", **sizes}


@dataclass(frozen=True)
class Merged(_Merging):
    """It takes the two areas under their own names, or in `size`."""

    max_pixels: int = setting(1003520, "The largest area after resizing.", low=1, high=2**53, step=100352)
    min_pixels: int = setting(3136, "The smallest area after resizing.", low=1, high=2**53, step=3136)

    @classmethod
    def normalise_keys(cls, values: Mapping[str, Any]) -> dict[str, Any]:
        """`size` holds the two areas under the names of edges, and loses to the top-level keys beside it."""
        spelt = {key: value for key, value in values.items() if value is not None or key not in _AREAS}
        if (given := spelt.pop("size", None)) is not None:
            size = Glm4v.declared()["size"].parse(given)
            for key, edge in _AREAS.items():
                if key not in spelt and edge not in size:
                    raise InputError(
                        f"size is {quoted(size)}, and transformers needs {edge} in it. Add that, or {key}."
                    )
                spelt.setdefault(key, size.get(edge))
        return spelt

    def rules(self) -> Iterator[Rule]:
        return self._within(self.min_pixels, self.max_pixels)


@dataclass(frozen=True)
class Qwen2VL(Merged):
    processors = ("Qwen2VLProcessor", "Qwen2_5_VLProcessor", "Qwen3VLProcessor")
    box_units = (("Qwen2VLProcessor", 1000), ("Qwen2_5_VLProcessor", "model"), ("Qwen3VLProcessor", 1000))
    qwen_vl_utils: bool = setting(
        False, "First resize as its process_vision_info does, which Qwen's own examples call."
    )

    def rules(self) -> Iterator[Rule]:
        if self.qwen_vl_utils:
            cell = 2 * self.patch_size  # its image_patch_size; it knows no other merge_size
            yield PixelBudget(cell, 4 * cell**2, 16384 * cell**2, qwen_vl_utils=True)
        yield from super().rules()

    def packing(self) -> dict[str, Any]:
        return super().packing() | ({"loader": "qwen_vl_utils"} if self.qwen_vl_utils else {})

    def variants(self) -> Iterator[tuple[dict[str, Any], str]]:
        if self.qwen_vl_utils:
            yield {"qwen_vl_utils": False}, "Without qwen_vl_utils this is {tokens} tokens at {canvas}."
        else:
            yield (
                {"qwen_vl_utils": True},
                "With qwen_vl_utils this is {tokens} tokens at {canvas}, not {ours}. Qwen's own examples "
                "call that library, which resizes before the processor. If you do, set qwen_vl_utils=true.",
            )


@dataclass(frozen=True)
class Ernie4_5_VLMoe(_Merging, temporal_patch_size=1):
    size: dict[str, int] = setting(
        {"shortest_edge": 3136, "longest_edge": 4842768},
        "The smallest and largest area, though named edges.",
        low=1,
        high=2**53,
    )

    def rules(self) -> Iterator[Rule]:
        size = size_keys("size", self.size, common.BOUNDED)
        return self._within(size["shortest_edge"], size["longest_edge"])


@dataclass(frozen=True)
class Glm4v(_Merging):
    processors = ("Glm4vProcessor",)
    box_units = (("Glm4vProcessor", 1000), ("Glm46VProcessor", 1000))
    size: dict[str, int] = setting(
        {"shortest_edge": 12544, "longest_edge": 11760000},
        "The smallest and largest area, though named edges. The image counts twice.",
        low=1,
        high=2**53,
    )

    def rules(self) -> Iterator[Rule]:
        size = size_keys("size", self.size, common.BOUNDED)
        least, most = size["shortest_edge"], size["longest_edge"]
        return self._within(least, most, frames=self.temporal_patch_size, enlarge_first=True)


@dataclass(frozen=True)
class Pixtral(ImageProcessor, **common.CLIP_VALUES):
    processors = ("PixtralProcessor",)
    processor_keys = ("patch_size", "spatial_merge_size")
    idle_keys = ("do_pad",)
    size: Size = length({"longest_edge": 1024}, "A larger image is shrunk to this.")
    patch_size: int = common.patch_side(16)
    spatial_merge_size: int = setting(1, _MERGE, low=1, high=64)
    do_resize: bool = common.resize_switch()
    do_center_crop: bool = switch(False, "Keep only the centre.")
    crop_size: Size | None = length(None, common.CROP_HELP, advanced=True)

    def rules(self) -> Iterator[Rule]:
        cell = self.patch_size * self.spatial_merge_size
        if self.do_resize:
            size = size_keys("size", self.size, ("longest_edge",), common.EXACT, common.BOUNDED)
            width, height = (size.get("longest_edge") or size[key] for key in ("width", "height"))
            yield Fit(width, height, "down", enlarge=False, at_least_one=False, divide=True)
            yield Snap(cell, "up", replace=True)
        if self.do_center_crop:
            yield CentreCrop(*common.width_height("crop_size", self.crop_size))
        yield from (CellTokens(cell), PadToBatch(zero=True))

    def findings(self) -> Iterator[Finding]:
        if self.spatial_merge_size > 1:
            yield Finding(
                f"The Processor rounds sides to patch × merge, {self.patch_size * self.spatial_merge_size}. "
                f"The image processor alone rounds to {self.patch_size}, and can give a smaller image."
            )
        yield Finding("The prompt also has a separator after each row of tokens, which is not counted here.")


@dataclass(frozen=True)
class Gemma4(ImageProcessor, do_normalize=False, image_mean=(0.0, 0.0, 0.0), image_std=(1.0, 1.0, 1.0)):
    processors = ("Gemma4Processor",)
    max_soft_tokens: Literal[70, 140, 280, 560, 1120] = setting(280, "The most tokens for an image.")
    patch_size: int = common.patch_side(16)
    pooling_kernel_size: int = setting(3, _MERGE, low=1, high=64, advanced=True)
    do_resize: bool = common.resize_switch()

    def rules(self) -> list[Rule]:
        common.require({"do_resize": self.do_resize}, "geomviz's Gemma 4")
        cell = self.patch_size * self.pooling_kernel_size
        return [CellBudget(cell, self.max_soft_tokens), CellTokens(cell)]

    def packing(self) -> dict[str, Any]:
        slots = self.max_soft_tokens * self.pooling_kernel_size**2
        return {"packing": "patches", "patch": self.patch_size, "slots": slots}


@dataclass(frozen=True)
class Siglip2(ImageProcessor, resample=BILINEAR):
    max_num_patches: int = setting(256, "The most patches.", low=1, high=MAX_PATCHES)
    patch_size: int = common.patch_side(16)
    do_resize: bool = common.resize_switch()

    def rules(self) -> Iterator[Rule]:
        if self.do_resize:
            yield PatchBudget(self.patch_size, self.max_num_patches)
        yield Patches(self.patch_size)

    def packing(self) -> dict[str, Any]:
        return {"packing": "patches", "patch": self.patch_size, "slots": self.max_num_patches}
