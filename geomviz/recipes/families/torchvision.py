"""A torchvision `Compose` of fixed transforms, applied to a Pillow image, and the one that timm builds."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, ClassVar, Literal

from geomviz.core.errors import InputError
from geomviz.core.settings import Settings, setting
from geomviz.geometry.rules.draft import Rule, length
from geomviz.geometry.rules.resizes import Fit, ShortestEdge, Stretch
from geomviz.geometry.rules.windows import CentreCrop
from geomviz.pixels.output import Output
from geomviz.recipes.config import Chain, Family
from geomviz.recipes.families import common
from geomviz.recipes.families.common import HALF, PerChannel, channels, mean_setting, std_setting

Interpolation = Literal["nearest", "bilinear", "bicubic", "box", "hamming", "lanczos"]
Size = int | tuple[int, ...]


def _sides(name: str, size: Size) -> tuple[int, ...]:
    sides = (size,) if isinstance(size, int) else size
    if len(sides) not in (1, 2):
        raise InputError(f"{name}.size has {len(sides)} numbers. Give one, or height and width.")
    return sides


@dataclass(frozen=True)
class Resize(Settings):
    size: Size = length(256, "The short side, or height and width.")
    max_size: int | None = length(None, "Limit of the long side.", advanced=True)
    interpolation: Interpolation = setting("bilinear", "Pillow's filter.", advanced=True)

    def rule(self) -> Rule:
        sides = _sides("Resize", self.size)
        if self.max_size and (len(sides) == 2 or self.max_size <= sides[0]):
            raise InputError("torchvision takes Resize.max_size only with a single size, and larger than it.")
        return Stretch(sides[1], sides[0]) if len(sides) == 2 else ShortestEdge(sides[0], self.max_size)


@dataclass(frozen=True)
class CenterCrop(Settings):
    size: Size = length(224, "A square's side, or height and width.")

    def rule(self) -> Rule:
        sides = _sides("CenterCrop", self.size)
        return CentreCrop(sides[-1], sides[0], "torchvision")


@dataclass(frozen=True)
class ToTensor(Settings):
    """To floats from 0 to 1, channels first."""


@dataclass(frozen=True)
class Normalize(Settings):
    mean: PerChannel = mean_setting(HALF)
    std: PerChannel = std_setting(HALF)


@dataclass(frozen=True)
class Compose(Chain[Settings]):
    family = "torchvision"
    kinds: ClassVar = {kind.__name__: kind for kind in (Resize, CenterCrop, ToTensor, Normalize)}

    def rules(self) -> Iterator[Rule]:
        return (step.rule() for _, step in self.operators if isinstance(step, Resize | CenterCrop))

    def output(self) -> Output:
        fields: dict[str, Any] = {"packing": "HWC", "dtype": "uint8", "rescale": 1.0}
        for name, step in self.operators:
            is_tensor = fields["packing"] == "CHW"
            match step:
                case Resize() | CenterCrop() if not is_tensor:
                    resampler = f"pillow-{step.interpolation}" if isinstance(step, Resize) else None
                    if resampler and fields.setdefault("resampler", resampler) != resampler:
                        raise InputError(
                            "The Resize steps use different filters, which geomviz does not model."
                        )
                case ToTensor() if not is_tensor:
                    fields |= {"packing": "CHW", "dtype": "float32", "rescale": 1 / 255}
                case Normalize() if is_tensor and "mean" not in fields:
                    fields |= {"mean": channels(step.mean), "std": channels(step.std)}
                case _:
                    raise InputError(
                        f"geomviz does not model {name} in that place. It takes Resize and CenterCrop on the "
                        "Pillow image, then ToTensor, then Normalize."
                    )
        return Output.of({"loader": "pillow", **fields})


@dataclass(frozen=True)
class Timm(Family):
    """The evaluation transform, from the keys of `pretrained_cfg`."""

    input_size: tuple[int, int, int] = length((3, 224, 224), "Channels, height, width.")
    crop_pct: float = setting(
        0.875, "The share of the resized image that the crop keeps.", low=0.01, high=100
    )
    crop_mode: Literal["center", "squash", "border"] = setting(
        "center", "Fit the short side, both, or the long one."
    )
    interpolation: Interpolation = setting("bicubic", "Pillow's filter.", advanced=True)
    mean: PerChannel = mean_setting(common.IMAGENET_MEAN)
    std: PerChannel = std_setting(common.IMAGENET_STD)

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
        return Output.of(
            {"resampler": f"pillow-{self.interpolation}", "packing": "CHW", "loader": "pillow", **values}
        )
