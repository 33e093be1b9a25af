"""Microsoft's Phi-3-V and Phi-4, and MLC LLM's port of Phi-3-V."""

from dataclasses import dataclass
from typing import Any, ClassVar

from geomviz.core.errors import InputError
from geomviz.core.result import Finding
from geomviz.geometry.rules.draft import Rule, tile_budget
from geomviz.geometry.rules.grids import NearestRatioGrid
from geomviz.geometry.rules.hd import HdResize, MlcFaults
from geomviz.geometry.rules.tiles import AddOverview, FitToGrid, Tiles
from geomviz.geometry.rules.tokens import MaskedTokens, RowTokens
from geomviz.geometry.rules.windows import WHITE, PadToBatch, PadToGrid
from geomviz.geometry.stages import Resampler
from geomviz.pixels.output import Output
from geomviz.recipes.config import Family
from geomviz.recipes.families import common
from geomviz.recipes.families.common import BICUBIC, BILINEAR, ImageProcessor, Size

_UNCHECKED = Finding("The tensor follows the model's source code; no recorded pixels exist to check it.")


def _hd_crops(budget: int, transpose: bool, overview: Resampler) -> list[Rule]:
    return [
        HdResize(336, budget, transpose),
        PadToGrid(centre=True, colour=WHITE),
        Tiles(),
        AddOverview("canvas", resampler=overview),
        RowTokens(12),
    ]


@dataclass(frozen=True)
class Phi3V(Family):
    processors = ("Phi3VProcessor",)
    idle_keys = ("num_img_tokens",)
    caveats = (_UNCHECKED,)
    num_crops: int = tile_budget(1, "The most crops of 336×336.")
    image_mean: common.PerChannel = common.mean_setting(common.CLIP_MEAN)
    image_std: common.PerChannel = common.std_setting(common.CLIP_STD)

    def rules(self) -> list[Rule]:
        return _hd_crops(self.num_crops, transpose=True, overview="float-cubic")

    def output(self) -> Output:
        mean, std = common.channels(self.image_mean), common.channels(self.image_std)
        return Output(
            "pillow-bilinear",
            mean=mean,
            std=std,
            packing="1NCHW",
            slots=self.num_crops + 1,
            loader="do_convert_rgb",
        )


@dataclass(frozen=True)
class MlcPhi3V(Family):
    caveats = (_UNCHECKED,)
    num_crops: int = tile_budget(4, "The most crops of 336×336. MLC LLM has 4 built in.")

    def rules(self) -> list[Rule]:
        crops = _hd_crops(self.num_crops, transpose=False, overview="float-linear")
        return [*crops, MlcFaults(self.num_crops)]

    def output(self) -> Output:
        return Output("opencv-linear", mean=common.CLIP_MEAN, std=common.CLIP_STD, packing="1NCHW", slots=17)


@dataclass(frozen=True)
class Phi4Multimodal(ImageProcessor):
    processors = ("Phi4MultimodalProcessor",)
    main_resampler: ClassVar[Resampler] = "torch-bilinear"
    """`resample` is only the overview's."""
    dynamic_hd: int = tile_budget(36)
    size: Size = common.view_size(448)
    patch_size: int = common.patch_side(14)

    def rules(self) -> list[Rule]:
        if self.resample not in (BILINEAR, BICUBIC):
            raise InputError(
                f"resample is {self.resample}. For Phi-4's overview geomviz models only 2 and 3."
            )
        tile = common.square_side("size", self.size)
        return [
            NearestRatioGrid(tile, tile, 1, self.dynamic_hd, cover_first=True),
            FitToGrid(shortest=10),
            PadToGrid(colour=WHITE),
            Tiles(),
            AddOverview("canvas", resampler="float-cubic" if self.resample == BICUBIC else "float-linear"),
            MaskedTokens(self.patch_size),
            PadToBatch(),
        ]

    def packing(self) -> dict[str, Any]:
        return {"packing": "1NCHW", "resampler": self.main_resampler}
