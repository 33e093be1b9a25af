"""A torchvision `Compose` of fixed transforms, given a Pillow image, and the one that timm builds."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import dropwhile
from typing import Any, ClassVar, Literal

from geomviz.core.errors import InputError
from geomviz.core.result import Finding
from geomviz.core.settings import Settings, setting
from geomviz.geometry.rules.draft import MAX_SIDE, Rule, length
from geomviz.geometry.rules.edges import ShortestEdge
from geomviz.geometry.rules.limits import Margins
from geomviz.geometry.rules.resizes import Fit, Stretch
from geomviz.geometry.rules.windows import CentreCrop
from geomviz.geometry.stages import Extension
from geomviz.pixels.output import Output
from geomviz.recipes.config import Chain, Family
from geomviz.recipes.families import common
from geomviz.recipes.families.common import HALF, PerChannel, channels, mean_setting, std_setting

Interpolation = Literal["nearest", "bilinear", "bicubic", "box", "hamming", "lanczos"]
Size = int | tuple[int, ...]
Form = Literal["Pillow", "uint8", "float", "scaled", "normalised"]
"""What the image is between two transforms: from "float" on, a tensor of floats."""
_FORMS: Mapping[Form, Mapping[str, Any]] = {
    "uint8": {"packing": "CHW"},
    "float": {"dtype": "float32"},
    "scaled": {"packing": "CHW", "dtype": "float32", "rescale": 1 / 255},
}


def _sides(name: str, size: Size) -> tuple[int, ...]:
    sides = (size,) if isinstance(size, int) else size
    if len(sides) not in (1, 2):
        raise InputError(f"{name}.size has {len(sides)} numbers. Give one, or height and width.")
    return sides


@dataclass(frozen=True)
class TorchResize(Settings):
    size: Size | None = length(256, "The short side, or height and width. Unset, max_size decides.")
    max_size: int | None = length(None, "Limit of the long side.", advanced=True)
    interpolation: Literal[Interpolation, "nearest_exact"] = setting("bilinear", "The filter.", advanced=True)
    antialias: bool = setting(True, "Antialias a tensor. A Pillow image always is.", advanced=True)

    def resampler(self, form: Form) -> str:
        name = self.interpolation
        if form == "Pillow" or name == "nearest_exact":
            return f"pillow-{name.removesuffix('_exact')}"
        if name == "nearest":
            return "opencv-nearest"  # both sample at the top left of a pixel
        if name not in ("bilinear", "bicubic"):
            raise InputError(f"geomviz does not model Resize of a tensor with the filter {name}.")
        return f"{'torch' if form == 'uint8' else 'float'}-{name if self.antialias else name[2:]}"

    def rule(self) -> Rule:
        if self.size is None:
            if not self.max_size:
                raise InputError("Resize has neither size nor max_size. Give one.")
            return Fit(self.max_size, self.max_size, "down", at_least_one=False, other_side="product")
        sides = _sides("Resize", self.size)
        if self.max_size and (len(sides) == 2 or self.max_size <= sides[0]):
            raise InputError("torchvision takes Resize.max_size only with a single size, and larger than it.")
        return Stretch(sides[1], sides[0]) if len(sides) == 2 else ShortestEdge(sides[0], self.max_size)


@dataclass(frozen=True)
class CenterCrop(Settings):
    size: Size = length(224, "A square's side, or height and width.")

    def rule(self) -> CentreCrop:
        sides = _sides("CenterCrop", self.size)
        return CentreCrop(sides[-1], sides[0], "torchvision")


@dataclass(frozen=True)
class TorchPad(Settings):
    padding: Size = setting(
        0, "For all sides; for x and y; or left, top, right, bottom.", low=0, high=MAX_SIDE
    )
    fill: PerChannel = setting(
        0.0, "The padding, in the units of the values by then.", low=0, high=255, advanced=True
    )
    padding_mode: Extension = setting("constant", "Any other pads with the picture's pixels.", advanced=True)

    def rule(self, form: Form) -> Rule:
        sides = (self.padding,) if isinstance(self.padding, int) else self.padding
        if len(sides) not in (1, 2, 4):
            raise InputError(f"Pad.padding has {len(sides)} numbers. Give one, two or four.")
        if form == "normalised" and any(channels(self.fill)):
            raise InputError("After Normalize, geomviz models Pad only with a fill of 0.")
        colour = [round(level * (255 if form == "scaled" else 1)) for level in channels(self.fill)]
        zero = form == "normalised" and self.padding_mode == "constant"
        return Margins.of(
            {"margins": (sides * 4)[:4], "colour": colour, "zero": zero, "extension": self.padding_mode}
        )


@dataclass(frozen=True)
class ToImage(Settings):
    """To an 8-bit tensor, channels first."""


@dataclass(frozen=True)
class ToDtype(Settings):
    """To floats."""

    scale: bool = setting(False, "Divide by 255.", advanced=True)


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
    kinds: ClassVar = {
        "Resize": TorchResize,
        "CenterCrop": CenterCrop,
        "Pad": TorchPad,
        **{kind.__name__: kind for kind in (ToTensor, Normalize, ToImage, ToDtype)},
    }

    def steps(self) -> Iterator[tuple[Settings, Form]]:
        """Each transform, with what it gives."""
        form: Form = "Pillow"
        for name, step in self.operators:
            match step, form:
                case ToTensor(), "Pillow":
                    form = "scaled"
                case ToImage(), "Pillow":
                    form = "uint8"
                case ToDtype(scale), "uint8":
                    form = "scaled" if scale else "float"
                case Normalize(), "float" | "scaled":
                    form = "normalised"
                case (ToTensor() | Normalize(), _) | (ToDtype(), "Pillow"):
                    raise InputError(
                        f"geomviz does not model {name} in that place. It takes ToTensor, or ToImage and "
                        "ToDtype, and then one Normalize."
                    )
            yield step, form

    def rules(self) -> Iterator[Rule]:
        for step, form in self.steps():
            if isinstance(step, TorchPad):
                yield step.rule(form)
            elif isinstance(step, CenterCrop) and form == "normalised":
                yield replace(step.rule(), colour=self.output().zero_colour)
            elif isinstance(step, TorchResize | CenterCrop):
                yield step.rule()

    def output(self) -> Output:
        fields: dict[str, Any] = {"packing": "HWC", "dtype": "uint8", "rescale": 1.0}
        for step, form in self.steps():
            fields |= _FORMS.get(form, {})
            if isinstance(step, Normalize):
                fields |= {"mean": channels(step.mean), "std": channels(step.std)}
            elif isinstance(step, TorchResize):
                resampler = step.resampler(form)
                if fields.setdefault("resampler", resampler) != resampler:
                    raise InputError("The Resize steps use different filters, which geomviz does not model.")
        return Output.of({"loader": "pillow", **fields})

    def findings(self) -> Iterator[Finding]:
        if self.output().resampler == "opencv-nearest":
            yield Finding("At some sizes, torch's nearest filter takes the pixel next to the one shown.")
        in_floats = (step for step, form in self.steps() if form not in ("Pillow", "uint8"))
        after_resize = [*dropwhile(lambda step: not isinstance(step, TorchResize), in_floats)][1:]
        if any(
            isinstance(s, TorchResize) or getattr(s, "padding_mode", "constant") != "constant"
            for s in after_resize
        ):
            yield Finding(
                "It resizes floats, and then resizes or extends them. Between those steps geomviz keeps 8 "
                "bits, so the tensor is approximate."
            )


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
