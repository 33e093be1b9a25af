"""timm's evaluation transform, from the keys of `pretrained_cfg`."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from geomviz.core.errors import InputError
from geomviz.core.settings import setting
from geomviz.geometry.rules.draft import MAX_SIDE, Rule
from geomviz.geometry.rules.resizes import Fit, ShortestEdge, Stretch
from geomviz.geometry.rules.windows import CentreCrop
from geomviz.pixels.output import Output
from geomviz.recipes.config import Family
from geomviz.recipes.families.common import (
    IMAGENET_MEAN,
    IMAGENET_STD,
    PerChannel,
    channels,
    mean_setting,
    std_setting,
)

Interpolation = Literal["nearest", "bilinear", "bicubic", "box", "hamming", "lanczos"]


@dataclass(frozen=True)
class Timm(Family):
    family = "Timm"
    input_size: tuple[int, int, int] = setting(
        (3, 224, 224), "Channels, height, width.", low=1, high=MAX_SIDE
    )
    crop_pct: float = setting(
        0.875, "The share of the resized image that the crop keeps.", low=0.01, high=100
    )
    crop_mode: Literal["center", "squash", "border"] = setting(
        "center", "Fit the short side, both, or the long one."
    )
    interpolation: Interpolation = setting("bicubic", "Pillow's filter.", advanced=True)
    mean: PerChannel = mean_setting(IMAGENET_MEAN)
    std: PerChannel = std_setting(IMAGENET_STD)

    def rules(self) -> Iterator[Rule]:
        depth, height, width = self.input_size
        if depth != 3:
            raise InputError(f"input_size has {depth} channels first. geomviz models RGB input, with 3.")
        x, y = (math.floor(side / self.crop_pct) for side in (width, height))
        border = self.crop_mode == "border"
        if self.crop_mode == "squash":
            yield Stretch(x, y)
        elif x == y and not border:
            yield ShortestEdge(x)
        else:
            yield Fit(x, y, cover=not border, at_least_one=False, divide=True)
        yield CentreCrop(width, height, "torchvision", self.output().zero_colour if border else (0, 0, 0))

    def output(self) -> Output:
        values = {"mean": channels(self.mean), "std": channels(self.std)}
        return Output.of({"resampler": f"pillow-{self.interpolation}", "packing": "CHW", **values})
