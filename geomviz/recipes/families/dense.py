"""Detectors, segmenters and depth estimators of transformers whose sides must be multiples of a stride."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from geomviz.core.settings import setting
from geomviz.geometry.rules.draft import MAX_SIDE, Rule, length
from geomviz.geometry.rules.edges import BoundedEdges
from geomviz.geometry.rules.limits import PadAtLeast
from geomviz.geometry.rules.resizes import Snap
from geomviz.geometry.rules.sides import NearestFit
from geomviz.geometry.rules.windows import PadByRoot, PadToMultiple
from geomviz.recipes.config import fixed
from geomviz.recipes.families import common
from geomviz.recipes.families.common import (
    BICUBIC,
    BILINEAR,
    BOUNDED,
    EXACT,
    SHORTEST,
    ImageProcessor,
    switch,
)
from geomviz.recipes.families.plain import Detr, ViT


@dataclass(frozen=True)
class Yolos(Detr):
    def _resize(self) -> list[Rule]:
        match super()._resize():
            case [BoundedEdges(shortest, longest)]:
                edges = BoundedEdges(shortest, longest, "yolos")
                return [edges, Snap(16, "down", replace=True, at_least_one=False)]
            case other:
                return other


@dataclass(frozen=True)
class MaskFormer(Detr, size=800, do_pad=fixed(True)):
    idle_keys = ("default_to_square", *common.LABEL_KEYS)
    size_divisor: int = setting(32, "Each side is stretched up to a multiple of this.", low=0, high=MAX_SIDE)

    def _resize(self) -> list[Rule]:
        return super()._resize() + ([Snap(self.size_divisor, replace=True)] if self.size_divisor else [])


@dataclass(frozen=True)
class Eomt(
    ViT,
    size={"shortest_edge": 640, "longest_edge": 640},
    default_to_square=False,
    do_pad=setting(
        False, "Pad with black, right and below, up to shortest_edge down and longest_edge across."
    ),
    pad_size=fixed(None),
    **common.NO_CROP,
    **common.IMAGENET_VALUES,
):
    idle_keys = common.LABEL_KEYS
    only = {"do_split_image": False}

    def _pad(self) -> list[Rule]:
        if not self.do_pad:
            return []
        size = self._size(SHORTEST, BOUNDED)
        return [PadAtLeast(size.get("longest_edge", size["shortest_edge"]), size["shortest_edge"])]


@dataclass(frozen=True)
class Depth(
    ViT,
    resample=BICUBIC,
    size=common.square(384),
    do_pad=switch(False, "Pad to size_divisor."),
    pad_size=fixed(None),
):
    idle_keys = common.LABEL_KEYS
    keep_aspect_ratio: bool = setting(False, "Scale to the width or the height, whichever changes less.")
    ensure_multiple_of: int | float = setting(
        1, "Each side is rounded to a multiple of this.", low=1e-3, high=MAX_SIDE
    )
    size_divisor: int | None = length(None, "With do_pad, all sides are padded to a multiple.", advanced=True)

    def _resize(self) -> list[Rule]:
        size = self._size(EXACT)
        return [NearestFit(size["width"], size["height"], self.ensure_multiple_of, self.keep_aspect_ratio)]

    def _pad(self) -> list[Rule]:
        padded = self.do_pad and self.size_divisor
        return [PadToMultiple(padded, centre=True, zero=True)] if padded else []


@dataclass(frozen=True)
class ZoeDepth(
    Depth,
    resample=BILINEAR,
    size={"height": 384, "width": 512},
    keep_aspect_ratio=True,
    ensure_multiple_of=1 / 32,
    do_pad=switch(True, "First pad all sides with the picture's reflection."),
    size_divisor=fixed(None),
    **common.NO_CROP,
):
    resamplers = {2: "float-linear-corners", 3: "float-cubic-corners"}

    def rules(self) -> Iterator[Rule]:
        common.require({"do_rescale": self.do_rescale or not self.do_resize}, "geomviz's ZoeDepth")
        if self.do_pad:
            yield PadByRoot(3, centre=True, extension="reflect")
        yield from super().rules()


@dataclass(frozen=True)
class GLPN(ImageProcessor, resample=BILINEAR, do_normalize=False):
    size_divisor: int = common.divisor(32)
    do_resize: bool = common.resize_switch()

    def rules(self) -> list[Rule]:
        return [Snap(self.size_divisor, "down", at_least_one=False)] if self.do_resize else []


@dataclass(frozen=True)
class Swin2SR(ImageProcessor, resample=fixed(BICUBIC), do_normalize=fixed(False)):
    do_pad: bool = switch(True, "Pad right and below with the picture's mirror image.")
    size_divisor: int = length(8, "Each side is padded to the next multiple of this.")

    @classmethod
    def normalise_keys(cls, values: Mapping[str, Any]) -> dict[str, Any]:
        spelt = dict(values)
        if (divisor := spelt.pop("pad_size", None)) is not None:
            spelt.setdefault("size_divisor", divisor)
        return spelt

    def rules(self) -> list[Rule]:
        return [PadToMultiple(self.size_divisor, always=True, extension="symmetric")] if self.do_pad else []
