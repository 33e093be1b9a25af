"""The operators of PaddleOCR's text detectors, recognisers and orientation classifiers."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, ClassVar, Literal

from geomviz.core.errors import InputError
from geomviz.core.settings import Settings, setting
from geomviz.geometry.rules.draft import MAX_SIDE, Rule, length
from geomviz.geometry.rules.limits import PadAtLeast, ScaleEdges
from geomviz.geometry.rules.resizes import Fit, Snap, Stretch
from geomviz.geometry.rules.sides import TextLine
from geomviz.geometry.rules.windows import CentreCrop
from geomviz.pixels.output import Output
from geomviz.recipes.config import Chain
from geomviz.recipes.families import common
from geomviz.recipes.families.common import HALF, PerChannel, both_sides, channels, mean_setting, std_setting

_IN_ORDER = "in the order of img_mode."
_FILTERS = {"bilinear": "linear", "bicubic": "cubic", "lanczos4": "lanczos"}


@dataclass(frozen=True)
class DecodeImage(Settings):
    img_mode: Literal["RGB", "BGR"] = setting("RGB", "The order of the channels.", advanced=True)


@dataclass(frozen=True)
class _Geometry(Settings, ABC):
    @abstractmethod
    def rules(self) -> Iterator[Rule]: ...


@dataclass(frozen=True)
class DetResizeForTest(_Geometry):
    limit_side_len: int = length(736, "The limit of a side.")
    limit_type: Literal["min", "max", "resize_long"] = setting(
        "min", "Raise the short side to the limit, lower the long side to it, or set the long side."
    )
    max_side_limit: int | None = length(None, "Shrink again if the long side passes this.", advanced=True)
    resize_long: int | None = length(
        None, "If given: the long side, before both go up to 128s.", advanced=True
    )
    image_shape: tuple[int, int] | None = length(None, "If given: height and width.", advanced=True)
    keep_ratio: bool = setting(False, "With image_shape, let the width follow the height.", advanced=True)

    def rules(self) -> Iterator[Rule]:
        yield PadAtLeast(32, 32, under=64)
        if self.image_shape and self.keep_ratio:
            if self.image_shape[0] % 32:
                raise InputError("With keep_ratio, geomviz models only a height that is a multiple of 32.")
            yield Fit(MAX_SIDE, self.image_shape[0], "up", other_side="product")
            yield Snap(32, "up", replace=True)
        elif self.image_shape:
            yield Stretch(*self.image_shape[::-1])
        elif self.resize_long:
            yield from (ScaleEdges(None, self.resize_long), Snap(128, "up", replace=True))
        else:
            yield {
                "min": ScaleEdges(self.limit_side_len, None, "enlarge"),
                "max": ScaleEdges(None, self.limit_side_len, "shrink"),
                "resize_long": ScaleEdges(None, self.limit_side_len),
            }[self.limit_type]
            if self.max_side_limit:
                yield ScaleEdges(None, self.max_side_limit, "shrink", replace=True)
            yield Snap(32, "half to even", replace=True)


@dataclass(frozen=True)
class LineResize(_Geometry):
    """RecResizeImg and ClsResizeImg, which also normalise to −1…1 and put the channels first."""

    image_shape: tuple[int, int, int] = length((3, 48, 320), "Channels, height, width.")
    max_width: int | None = length(None, "If given, a long line widens the input up to this.")
    padding: bool = setting(True, "Keep the proportions and pad. Otherwise stretch.", advanced=True)

    def rules(self) -> Iterator[Rule]:
        depth, height, width = self.image_shape
        if depth != 3:
            raise InputError(
                f"image_shape starts with {depth}. geomviz models colour input, with 3 channels."
            )
        if self.padding:
            yield TextLine(height, width, self.max_width or width)
            least = min(int(height * (width / height)), self.max_width) if self.max_width else width
            yield PadAtLeast(least, height, zero=True)
        else:
            yield Stretch(width, height)


@dataclass(frozen=True)
class ResizeImage(_Geometry):
    size: int | tuple[int, int] | None = length(None, "A square's side, or width and height.")
    resize_short: int | None = length(None, "If given: length of the short side.")
    backend: Literal["cv2", "pil"] = setting("cv2", "The library that resizes.", advanced=True)
    interpolation: Literal["nearest", "linear", "bilinear", "bicubic", "area", "box", "lanczos4"] = setting(
        "linear", "The filter.", advanced=True
    )

    def rules(self) -> Iterator[Rule]:
        if self.resize_short:
            yield ScaleEdges(self.resize_short, None, rounding="half to even")
        elif self.size:
            yield Stretch(*both_sides(self.size))
        else:
            raise InputError("ResizeImage has neither size nor resize_short. Give one.")

    def resampler(self) -> str:
        if self.backend == "pil":
            return f"pillow-{self.interpolation.removesuffix('4')}"
        return f"opencv-{_FILTERS.get(self.interpolation, self.interpolation)}"


@dataclass(frozen=True)
class CropImage(_Geometry):
    size: int | tuple[int, int] = length(224, "A square's side, or width and height.")

    def rules(self) -> Iterator[Rule]:
        yield CentreCrop(*both_sides(self.size))


@dataclass(frozen=True)
class NormalizeImage(Settings):
    scale: float = setting(
        1 / 255, "Each value is first multiplied by this.", low=1e-9, high=1e6, advanced=True
    )
    mean: PerChannel = mean_setting(common.IMAGENET_MEAN, f"Subtracted, {_IN_ORDER}")
    std: PerChannel = std_setting(common.IMAGENET_STD, f"The divisors, {_IN_ORDER}")


@dataclass(frozen=True)
class ToCHWImage(Settings):
    """Channels first."""


@dataclass(frozen=True)
class PaddleOcr(Chain[Settings]):
    family = "PaddleOCR"
    kinds: ClassVar = {
        "DetResizeForTest": DetResizeForTest,
        "RecResizeImg": LineResize,
        "ClsResizeImg": LineResize,
        **{kind.__name__: kind for kind in (ResizeImage, CropImage, DecodeImage, NormalizeImage, ToCHWImage)},
    }

    def rules(self) -> Iterator[Rule]:
        return (rule for _, step in self.operators if isinstance(step, _Geometry) for rule in step.rules())

    def output(self) -> Output:
        fields: dict[str, Any] = {"resampler": "opencv-linear", "rescale": 1.0, "packing": "NHWC"}
        for name, step in self.operators:
            if "mean" in fields and not isinstance(step, ToCHWImage):
                raise InputError(f"geomviz does not model {name} after the image is normalised.")
            match step:
                case DecodeImage():
                    fields["channel_order"] = step.img_mode
                case ResizeImage():
                    fields["resampler"] = step.resampler()
                case LineResize():
                    fields |= {"rescale": 1 / 255, "mean": HALF, "std": HALF, "packing": "NCHW"}
                case NormalizeImage():
                    order = -1 if fields.get("channel_order") == "BGR" else 1
                    mean, std = channels(step.mean)[::order], channels(step.std)[::order]
                    fields |= {"rescale": step.scale, "mean": mean, "std": std}
                case ToCHWImage():
                    fields["packing"] = "NCHW"
        return Output.of({"loader": "opencv", **fields})
