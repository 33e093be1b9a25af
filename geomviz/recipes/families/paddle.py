"""The preprocessing operators of PaddleDetection's Python deployment code."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, Literal

import numpy as np

from geomviz.core.errors import InputError
from geomviz.core.settings import Settings, setting
from geomviz.geometry.plan import Plan
from geomviz.geometry.rules.draft import MAX_SIDE, Rule, length
from geomviz.geometry.rules.edges import BoundedEdges
from geomviz.geometry.rules.resizes import Stretch
from geomviz.geometry.rules.windows import Pad, PadToBatch, PadToMultiple
from geomviz.pixels.output import Output
from geomviz.recipes.config import Chain
from geomviz.recipes.families.common import (
    PerChannel,
    both_sides,
    channels,
    mean_setting,
    std_setting,
    switch,
)

_FILTERS = ("opencv-nearest", "opencv-linear", "opencv-cubic", "opencv-area", "opencv-lanczos")


@dataclass(frozen=True)
class _Resizing(Settings, ABC):
    interp: Literal[0, 1, 2, 3, 4] = setting(
        1, "OpenCV's filter: 0 nearest, 1 linear, 2 cubic, 3 area, 4 Lanczos.", advanced=True
    )

    @abstractmethod
    def rules(self) -> list[Rule]: ...


@dataclass(frozen=True)
class PaddleResize(_Resizing):
    target_size: int | tuple[int, int] = length(
        640, "Height and width; with keep_ratio, the short side and the long side's limit."
    )
    keep_ratio: bool = setting(True, "Scale both sides alike.")

    def rules(self) -> list[Rule]:
        height, width = both_sides(self.target_size)
        if self.keep_ratio:
            return [BoundedEdges(min(width, height), max(width, height), "paddle")]
        return [Stretch(width, height)]


@dataclass(frozen=True)
class LegacyResize(_Resizing):
    """The Resize of exports from before PaddleDetection 2.0."""

    target_size: int = length(608, "Side of the square; with keep_ratio and max_size, the short side.")
    max_size: int = setting(0, "Limit of the long side; 0 for none.", low=0, high=MAX_SIDE)
    keep_ratio: bool = switch(False, "Scale both sides alike, as for RCNN, RetinaNet and FCOS.")
    image_shape: tuple[int, ...] | None = setting(
        None, "If given, the image is padded to a square of max_size.", low=-1, advanced=True
    )

    def rules(self) -> list[Rule]:
        side, most = self.target_size, self.max_size
        resize = BoundedEdges(side, most, "paddle") if most and self.keep_ratio else Stretch(side, side)
        return [resize, Pad(most, most)] if most and self.image_shape is not None else [resize]


@dataclass(frozen=True)
class NormalizeImage(Settings):
    mean: PerChannel = mean_setting((0.0, 0.0, 0.0))
    std: PerChannel = std_setting((1.0, 1.0, 1.0))
    is_scale: bool = switch(True, "Divide by 255 first.")
    norm_type: Literal["mean_std", "none"] = setting(
        "mean_std", "`none` leaves out mean and std.", advanced=True
    )


@dataclass(frozen=True)
class Permute(Settings):
    channel_first: bool = switch(True, "Store channels first.")
    to_bgr: bool = switch(False, "Store blue first.")


@dataclass(frozen=True)
class PadStride(Settings):
    stride: int = setting(0, "Pad to a multiple of this; 0 or less for none.", low=-1, high=MAX_SIDE)


_ORDER = (_Resizing, NormalizeImage, Permute, PadStride)


@dataclass(frozen=True)
class PaddleDetection(Chain[Settings]):
    family = "PaddleDetection"
    kinds: ClassVar = {
        "Resize": PaddleResize,
        **{kind.__name__: kind for kind in _ORDER[1:]},
        "Normalize": NormalizeImage,
    }

    @classmethod
    def operator(cls, name: str, arguments: Mapping[str, Any]) -> tuple[str, Settings]:
        is_legacy = name == "Resize" and "max_size" in arguments
        return (name, LegacyResize.of(arguments)) if is_legacy else super().operator(name, arguments)

    def rules(self) -> Iterator[Rule]:
        remaining = iter(_ORDER)
        for name, step in self.operators:
            if not any(isinstance(step, kind) for kind in remaining):
                raise InputError(
                    f"geomviz does not model {name} in that place. It takes Resize, NormalizeImage, "
                    "Permute and PadStride, at most once each and in that order."
                )
            if isinstance(step, _Resizing):
                yield from step.rules()
            elif isinstance(step, PadStride) and step.stride > 0:
                yield PadToMultiple(step.stride, zero=True)
        yield PadToBatch(zero=True)

    def other_inputs(self, plan: Plan) -> dict[str, list[float]]:
        """Both are height first. With keep_ratio, the scale is the one from before the sides were rounded."""
        if any(isinstance(step, LegacyResize) for _, step in self.operators):
            return {}
        source, resized = (
            np.array(size.at(0)[::-1], np.float64) for size in (plan.source.size, plan.resized)
        )
        factors = (getattr(stage.primitive, "factor", None) for stage in plan.stages)
        scale = next((np.repeat(factor[0], 2) for factor in factors if factor is not None), resized / source)
        return {"im_shape": resized.tolist(), "scale_factor": scale.tolist()}

    def output(self) -> Output:
        fields: dict[str, Any] = {"packing": "HWC", "rescale": 1.0, "loader": "opencv"}
        for _, step in self.operators:
            match step:
                case _Resizing():
                    fields["resampler"] = _FILTERS[step.interp]
                case NormalizeImage():
                    fields["rescale"] = 1 / 255 if step.is_scale else 1.0
                    if step.norm_type == "mean_std":
                        fields |= {"mean": channels(step.mean), "std": channels(step.std)}
                case Permute():
                    fields["packing"] = "CHW" if step.channel_first else "HWC"
                    fields["channel_order"] = "BGR" if step.to_bgr else "RGB"
        return Output.of(fields)
