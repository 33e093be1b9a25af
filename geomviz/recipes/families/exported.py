"""Models that are deployed from one flat file: open_clip, DeepStream's nvinfer and a bare ONNX input."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Literal

from geomviz.core.errors import InputError, spelt
from geomviz.core.result import Finding
from geomviz.core.settings import setting
from geomviz.geometry.rules.draft import Rule, length
from geomviz.geometry.rules.edges import ShortestEdge
from geomviz.geometry.rules.limits import CropToMultiple
from geomviz.geometry.rules.resizes import Fit, Stretch
from geomviz.geometry.rules.windows import CentreCrop, Pad
from geomviz.pixels.output import Output
from geomviz.recipes.config import Family
from geomviz.recipes.families import common
from geomviz.recipes.families.common import PerChannel, channels, mean_setting, std_setting, width_height

_NVIDIA_FILTERS = ("nearest", "linear", "cubic", "area", "lanczos", "lanczos", "nearest")


class UnknownSize(InputError):
    """The file does not hold the input's size. Ask for it, and pass it as the setting `key`."""

    key: str
    example: str

    @classmethod
    def of(cls, text: str, key: str, example: str) -> "UnknownSize":
        error = cls(f"{text}, or its size, for example with {spelt('settings', example, key)}.")
        error.key, error.example = key, example
        return error


@dataclass(frozen=True)
class OpenClip(Family):
    image_size: int | tuple[int, int] = length(224, "A square's side, or height and width.")
    resize_mode: Literal["shortest", "longest", "squash"] = setting(
        "shortest", "Fit the short side and crop, fit the long side and pad, or stretch."
    )
    interpolation: Literal["bicubic", "bilinear", "random"] = setting(
        "bicubic", "Pillow's filter. Outside training, random is bicubic.", advanced=True
    )
    fill_color: int = setting(0, "The grey of the padding.", low=0, high=255, advanced=True)
    mean: PerChannel = mean_setting(common.CLIP_MEAN)
    std: PerChannel = std_setting(common.CLIP_STD)
    patch_size: int | None = common.drawn_patch()

    def rules(self) -> Iterator[Rule]:
        width, height = width_height("image_size", self.image_size)
        if self.resize_mode == "squash":
            yield Stretch(width, height)
        else:
            cover = self.resize_mode == "shortest"
            yield (
                ShortestEdge(width)
                if cover and width == height
                else Fit(width, height, cover=cover, divide=True)
            )
            grey = (self.fill_color,) * 3
            yield (
                CentreCrop(width, height, "torchvision")
                if cover
                else Pad(width, height, centre=True, colour=grey)
            )
        yield from common.patches(self.patch_size)

    def output(self) -> Output:
        resampler: Any = "pillow-bilinear" if self.interpolation == "bilinear" else "pillow-bicubic"
        return Output(
            resampler, mean=channels(self.mean), std=channels(self.std), packing="CHW", loader="pillow"
        )


@dataclass(frozen=True)
class DeepStream(Family):
    """The keys of nvinfer's [property] group. A value is net_scale_factor × (pixel − offset)."""

    infer_dims: tuple[int, int, int] | None = length(None, "Channels, height, width.")
    maintain_aspect_ratio: bool = setting(False, "Scale both sides alike, and pad with black.")
    symmetric_padding: bool = setting(False, "Pad both sides, and not only right and below.")
    net_scale_factor: float = setting(
        1.0, "Each value is multiplied by this.", low=1e-9, high=1e3, advanced=True
    )
    offsets: PerChannel = setting(
        0.0, "Subtracted first, in the model's channel order.", low=-1e3, high=1e3, advanced=True
    )
    model_color_format: Literal[0, 1, 2] = setting(0, "0 RGB, 1 BGR, 2 grey.", advanced=True)
    network_input_order: Literal[0, 1] = setting(0, "0 NCHW, 1 NHWC.", advanced=True)
    scaling_filter: Literal[0, 1, 2, 3, 4, 5, 6] = setting(
        6, "0 and 6 nearest, 1 bilinear. On the GPU: 2 cubic, 3 supersampling, 4 Lanczos.", advanced=True
    )

    @classmethod
    def normalise_keys(cls, values: Mapping[str, Any]) -> dict[str, Any]:
        return {key if "." in key else key.replace("-", "_"): value for key, value in values.items()}

    def rules(self) -> Iterator[Rule]:
        if self.infer_dims is None:
            raise UnknownSize.of(
                "It has no infer-dims, so the input size is in the model. Give its ONNX file with it",
                "infer_dims",
                "3,640,640",
            )
        depth, height, width = self.infer_dims
        if depth != 3 or self.model_color_format == 2:
            raise InputError(
                f"infer-dims starts with {depth} and model-color-format is {self.model_color_format}. "
                "geomviz models RGB and BGR input, with 3 channels written first."
            )
        yield CropToMultiple(2)
        if self.maintain_aspect_ratio:
            yield Fit(width, height, "down", at_least_one=False, other_side="product")
            yield Pad(width, height, centre=self.symmetric_padding)
        else:
            yield Stretch(width, height)

    def output(self) -> Output:
        offsets = channels(self.offsets)[:: -1 if self.model_color_format else 1]
        return Output.of(
            {
                "resampler": f"opencv-{_NVIDIA_FILTERS[self.scaling_filter]}",
                "rescale": self.net_scale_factor,
                "mean": [offset * self.net_scale_factor for offset in offsets],
                "channel_order": "BGR" if self.model_color_format else "RGB",
                "packing": "NHWC" if self.network_input_order else "NCHW",
            }
        )

    def findings(self) -> Iterator[Finding]:
        yield Finding(
            "The image stands for the frame that nvinfer gets, after any scaling by nvstreammux. The tensor "
            f"is approximate: OpenCV's {_NVIDIA_FILTERS[self.scaling_filter]} filter stands in for NVIDIA's."
        )
        if self.symmetric_padding and not self.maintain_aspect_ratio:
            yield Finding("symmetric-padding has no effect while maintain-aspect-ratio is off.", "warning")


@dataclass(frozen=True)
class OnnxInput(Family):
    """A model of which only the input is known. All else is the user's to say."""

    size: int | tuple[int, int] | None = length(None, "A square's side, or height and width.")
    resize_mode: Literal["stretch", "letterbox", "crop"] = setting(
        "stretch", "Stretch; fit, and pad both sides with grey 114; or cover, and keep the centre."
    )
    channel_order: Literal["RGB", "BGR"] = setting("RGB", "The order in which channels are stored.")
    rescale: float = setting(
        1 / 255, "Each 8-bit value is multiplied by this.", low=1e-9, high=1e6, advanced=True
    )
    mean: PerChannel = mean_setting(0.0)
    std: PerChannel = std_setting(1.0)
    packing: Literal["NCHW", "NHWC", "CHW", "HWC"] = setting("NCHW", "The order of the axes.", advanced=True)
    dtype: Literal["float32", "uint8"] = setting("float32", "The type of the values.", advanced=True)

    def rules(self) -> list[Rule]:
        if self.size is None:
            raise UnknownSize.of(
                "Its input has no fixed height and width, so the file does not say how images are resized. "
                "Give the model's config",
                "size",
                "640,640",
            )
        width, height = width_height("size", self.size)
        if self.resize_mode == "letterbox":
            return [Fit(width, height), Pad(width, height, centre=True, colour=(114, 114, 114))]
        if self.resize_mode == "crop":
            return [Fit(width, height, cover=True), CentreCrop(width, height)]
        return [Stretch(width, height)]

    def output(self) -> Output:
        mean, std = channels(self.mean), channels(self.std)
        return Output(
            "pillow-bilinear", self.rescale, mean, std, self.channel_order, self.packing, self.dtype
        )
