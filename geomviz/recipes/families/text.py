"""transformers' detectors, classifiers and recognisers of text, most of them ports from PaddleOCR."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Literal

from geomviz.core.errors import InputError
from geomviz.core.result import Finding
from geomviz.core.settings import setting
from geomviz.geometry.rules.draft import Rule, length
from geomviz.geometry.rules.edges import ShortestEdge
from geomviz.geometry.rules.limits import PadAtLeast, ScaleEdges
from geomviz.geometry.rules.resizes import Fit, Snap
from geomviz.geometry.rules.sides import TextLine
from geomviz.pixels.output import Output
from geomviz.recipes.config import fixed
from geomviz.recipes.families import common
from geomviz.recipes.families.common import BILINEAR, BOUNDED, EXACT, SHORTEST, ImageProcessor, square
from geomviz.recipes.families.plain import Unpadded, ViT

_REVERSED = {"image_mean": common.IMAGENET_MEAN[::-1], "image_std": common.IMAGENET_STD[::-1]}
_LINE = {"height": 48, "width": 320}


@dataclass(frozen=True)
class TextNet(
    Unpadded,
    size={"shortest_edge": 640},
    default_to_square=False,
    crop_size=square(224),
    **common.IMAGENET_VALUES,
):
    size_divisor: int = common.divisor(32)

    def _resize(self) -> list[Rule]:
        short = self._size(SHORTEST, BOUNDED)["shortest_edge"]
        return [ShortestEdge(short), Snap(self.size_divisor, replace=True)]


@dataclass(frozen=True)
class PPLCNet(Unpadded, size=square(256), do_center_crop=True, crop_size=224, **_REVERSED):
    resamplers = common.TORCH
    stored = {"channel_order": "BGR"}
    resize_short: int | None = length(256, "Length of the short side. Without it, size is used.")
    size_divisor: int = common.divisor(1)

    def _resize(self) -> list[Rule]:
        if not (side := self.resize_short):
            return super()._resize()
        return [
            Fit(side, side, cover=True),
            *[Snap(self.size_divisor, replace=True)] * (self.size_divisor > 1),
        ]


@dataclass(frozen=True)
class PPOCRV5ServerDet(ImageProcessor, resample=BILINEAR, **_REVERSED):
    resamplers = common.ANTIALIASED_IN_FLOATS
    idle_keys = ("size",)
    limit_side_len: int = length(960, "The length to which limit_type holds a side.")
    limit_type: Literal["max", "min", "resize_long"] = setting(
        "max",
        "Shrink the long side to the limit, enlarge the short side to it, or scale the long side to it.",
    )
    max_side_limit: int | None = length(4000, "A result longer than this is shrunk again.", advanced=True)
    do_resize: bool = common.resize_switch()

    def rules(self) -> Iterator[Rule]:
        common.require({"do_resize": self.do_resize}, "PP-OCR's detector")
        side, limit = self.limit_side_len, self.max_side_limit
        if self.limit_type == "min":
            yield ScaleEdges(side, None, "enlarge")
        else:
            yield ScaleEdges(None, side, "shrink" if self.limit_type == "max" else "shrink or enlarge")
        if limit and (self.limit_type == "min" or side > limit):
            yield ScaleEdges(None, limit, "shrink", replace=True)
        yield Snap(32, "half to even", replace=True)

    def packing(self) -> dict[str, Any]:
        return {"channel_order": "BGR"}


@dataclass(frozen=True)
class TextRecogniser(ViT, size=_LINE, do_pad=True, pad_size=_LINE, patch_size=fixed(None)):
    flips_first: ClassVar[bool] = False
    """Whether it puts blue first before it normalises."""
    idle_keys = ("character_list",)
    max_image_width: int = length(3200, "A wider line is squashed to this.")

    def _resize(self) -> list[Rule]:
        size = self._size(EXACT)
        return [TextLine(size["height"], size["width"], self.max_image_width)]

    def _pad(self) -> list[Rule]:
        if not self.do_pad:
            return []
        width, height = common.width_height("pad_size", self.pad_size)
        if self.do_center_crop or not self.do_resize:
            raise InputError(
                "With do_pad, geomviz models this class only if do_resize is on and do_center_crop is off. "
                "Change them, or turn do_pad off."
            )
        return [PadAtLeast(width, height, under=width + self._size(EXACT)["height"], zero=True)]

    def findings(self) -> list[Finding]:
        if self.do_pad and common.width_height("pad_size", self.pad_size)[1] < self._size(EXACT)["height"]:
            text = "pad_size is lower than size, so transformers raises for a line narrower than pad_size."
            return [*super().findings(), Finding(text, "warning")]
        return super().findings()

    def output(self) -> Output:
        plain = super().output()
        flipped = replace(plain, channel_order="BGR", mean=plain.mean[::-1], std=plain.std[::-1])
        return flipped if self.flips_first else plain
