"""The test pipelines of MMDetection and MMYOLO, and the data preprocessor that follows them.

Images are loaded as BGR, so every triple in a config is in the order that the channels have by then.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, ClassVar, Literal

from geomviz.core.errors import InputError
from geomviz.core.settings import Settings, setting
from geomviz.geometry.rules import windows
from geomviz.geometry.rules.draft import Rule, length
from geomviz.geometry.rules.edges import BoundedEdges
from geomviz.geometry.rules.limits import PadAtLeast, ScaleEdges
from geomviz.geometry.rules.resizes import Fit, Stretch
from geomviz.geometry.rules.rounding import Rounding
from geomviz.geometry.stages import Extension
from geomviz.pixels.output import Output
from geomviz.recipes.config import Chain
from geomviz.recipes.families.common import PerChannel, both_sides, channels, mean_setting, std_setting

_OPENCV_NAMES = {"bilinear": "linear", "bicubic": "cubic"}
_IN_ORDER = "in the order that the channels have by then."
PadValue = int | tuple[int, int, int]


def _pad_value() -> PadValue:
    return setting(0, "The padding: a grey, or blue, green and red.", low=0, high=255, advanced=True)


def _colour(value: PadValue) -> windows.Colour:
    return (value, value, value) if isinstance(value, int) else value[::-1]


@dataclass(frozen=True)
class _Resizing(Settings, ABC):
    scale: int | tuple[int, int] = length(640, "Width and height; with keep_ratio, the limits of both sides.")
    interpolation: Literal["nearest", "bilinear", "bicubic", "area", "lanczos"] = setting(
        "bilinear", "The filter.", advanced=True
    )
    backend: Literal["cv2", "pillow"] = setting("cv2", "The library that resizes.", advanced=True)

    def sides(self) -> tuple[int, int]:
        return both_sides(self.scale)

    def resampler(self) -> str:
        if self.backend == "pillow":
            return f"pillow-{self.interpolation}"
        return f"opencv-{_OPENCV_NAMES.get(self.interpolation, self.interpolation)}"

    @abstractmethod
    def rules(self) -> list[Rule]: ...


@dataclass(frozen=True)
class MMResize(_Resizing):
    rounding: ClassVar[Rounding] = "half up"
    keep_ratio: bool = setting(False, "Scale both sides alike.")

    def rules(self) -> list[Rule]:
        if self.keep_ratio:
            return [BoundedEdges(min(self.sides()), max(self.sides()), "mmcv", self.rounding)]
        return [Stretch(*self.sides())]


@dataclass(frozen=True)
class FixScaleResize(MMResize):
    rounding = "down"


@dataclass(frozen=True)
class YOLOv5KeepRatioResize(_Resizing):
    def resampler(self) -> str:
        return "opencv-linear"

    def rules(self) -> list[Rule]:
        """It enlarges with one filter and shrinks with another. An image meets only one of the two."""
        if self.backend != "cv2":
            raise InputError("YOLOv5KeepRatioResize shrinks by area, which needs the backend cv2.")
        short, long = sorted(self.sides())
        return [
            ScaleEdges(short, long, "enlarge", resampler="opencv-linear"),
            ScaleEdges(short, long, "shrink", resampler="opencv-area"),
        ]


@dataclass(frozen=True)
class LetterResize(_Resizing):
    allow_scale_up: bool = setting(True, "Enlarge a smaller image.", advanced=True)
    use_mini_pad: bool = setting(False, "Pad only to a stride of 32.")
    stretch_only: bool = setting(False, "Stretch to the scale, with no padding.", advanced=True)
    pad_val: PadValue = _pad_value()

    def rules(self) -> list[Rule]:
        if self.stretch_only and not self.use_mini_pad:
            return [Stretch(*self.sides())]
        stride = 32 if self.use_mini_pad else None
        pad = windows.Pad(*self.sides(), stride, centre=True, colour=_colour(self.pad_val))
        return [Fit(*self.sides(), enlarge=self.allow_scale_up), pad]


@dataclass(frozen=True)
class MMPad(Settings):
    size: tuple[int, int] | None = length(None, "The least width and height.")
    size_divisor: int | None = length(None, "Pad to a multiple of this.")
    pad_to_square: bool = setting(False, "Pad to a square.", advanced=True)
    pad_val: PadValue = _pad_value()
    padding_mode: Extension = setting("constant", "Any other pads with the picture's pixels.", advanced=True)

    def rules(self, normalised: bool) -> Iterator[Rule]:
        if bool(self.size) == bool(self.size_divisor or self.pad_to_square):
            raise InputError("Pad takes either a size, or size_divisor and pad_to_square. Give one of them.")
        colour = _colour(self.pad_val)
        if normalised and any(colour):
            raise InputError("After Normalize, geomviz models Pad only with a pad_val of 0.")
        fill: dict[str, Any] = {"colour": colour, "zero": normalised, "extension": self.padding_mode}
        if self.size:
            yield PadAtLeast(*self.size, **fill)
        if self.pad_to_square:
            yield windows.PadToSquare(**fill)
        if self.size_divisor:
            yield windows.PadToMultiple(self.size_divisor, **fill)


@dataclass(frozen=True)
class _Normalising(Settings):
    mean: PerChannel = mean_setting(0.0, f"Subtracted, {_IN_ORDER}")
    std: PerChannel = std_setting(1.0, f"The divisors, {_IN_ORDER}")


@dataclass(frozen=True)
class Normalize(_Normalising):
    to_rgb: bool = setting(True, "Exchange blue and red first.", advanced=True)


@dataclass(frozen=True)
class DataPreprocessor(_Normalising):
    bgr_to_rgb: bool = setting(False, "Exchange blue and red first.", advanced=True)
    pad_size_divisor: int = length(1, "Pad with 0.0 to a multiple of this.")


@dataclass(frozen=True)
class MMDetection(Chain[Settings]):
    family = "MMDetection"
    kinds: ClassVar = {
        "Resize": MMResize,
        **{kind.__name__: kind for kind in (FixScaleResize, YOLOv5KeepRatioResize, LetterResize)},
        "Pad": MMPad,
        "Normalize": Normalize,
        "data_preprocessor": DataPreprocessor,
    }

    def rules(self) -> Iterator[Rule]:
        normalised = False
        for name, step in self.operators:
            match step:
                case MMPad():
                    yield from step.rules(normalised)
                case _ if normalised:
                    raise InputError(f"geomviz does not model {name} after the image is normalised.")
                case _Resizing():
                    yield from step.rules()
                case DataPreprocessor() if step.pad_size_divisor > 1:
                    yield windows.PadToMultiple(step.pad_size_divisor, zero=True)
            normalised |= isinstance(step, _Normalising)
        yield windows.PadToBatch(zero=True)

    def output(self) -> Output:
        steps = [step for _, step in self.operators]
        resamplers = {step.resampler() for step in steps if isinstance(step, _Resizing)} or {"opencv-linear"}
        if len(resamplers) > 1:
            raise InputError("Its resizes use different filters, which geomviz does not model.")
        fields: dict[str, Any] = {"resampler": resamplers.pop(), "rescale": 1.0, "channel_order": "BGR"}
        for step in steps:
            if isinstance(step, Normalize | DataPreprocessor):
                rgb = step.to_rgb if isinstance(step, Normalize) else step.bgr_to_rgb
                mean, std = (channels(values)[:: 1 if rgb else -1] for values in (step.mean, step.std))
                fields |= {"mean": mean, "std": std, "channel_order": "RGB" if rgb else "BGR"}
        return Output.of({"loader": "opencv", **fields})
