"""Classes that resize, crop and pad as ViT's does, but for one step."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from geomviz.core.errors import InputError
from geomviz.core.settings import setting
from geomviz.geometry.rules.draft import Rule, length
from geomviz.geometry.rules.edges import BoundedEdges, ShortestEdge
from geomviz.geometry.rules.resizes import Fit, Snap, Stretch
from geomviz.geometry.rules.sides import ClampSides
from geomviz.geometry.rules.tokens import ViewTokens
from geomviz.geometry.rules.windows import CentreCrop, PadToSquare
from geomviz.pixels.output import Output
from geomviz.recipes.config import fixed
from geomviz.recipes.families import common
from geomviz.recipes.families.common import BICUBIC, BOUNDED, EXACT, SHORTEST, Size, square, switch
from geomviz.recipes.families.plain import Unpadded, ViT, resize_to

_CENTRE_224 = {"do_center_crop": True, "crop_size": square(224)}
_SHORT_224 = {"size": {"shortest_edge": 224}, "default_to_square": False}
_LESS_ONE = "Subtract 1 after rescaling."


@dataclass(frozen=True)
class Counted(ViT):
    image_seq_length: int = common.view_tokens(256)

    def rules(self) -> Iterator[Rule]:
        yield from (*super().rules(), ViewTokens(self.image_seq_length))


@dataclass(frozen=True)
class Flipping(ViT):
    do_flip_channel_order: bool = setting(True, "Store blue first.")

    def packing(self) -> dict[str, Any]:
        return super().packing() | {"channel_order": "BGR" if self.do_flip_channel_order else "RGB"}


@dataclass(frozen=True)
class Tvp(
    Flipping,
    size={"longest_edge": 448},
    default_to_square=False,
    do_center_crop=True,
    crop_size=square(448),
    do_pad=True,
    pad_size=square(448),
):
    stored = {"packing": "1NCHW"}
    only = {"constant_values": 0, "pad_mode": "constant"}

    def _resize(self) -> list[Rule]:
        side = self.size.get("longest_edge") if isinstance(self.size, dict) else None
        return (
            [Fit(side, side, "down", at_least_one=False, other_side="ratio")] if side else super()._resize()
        )


def _less_one(output: Output) -> Output:
    return replace(output, mean=tuple(np.add(output.mean, 1)))


@dataclass(frozen=True)
class Offset(ViT, rescale_factor=1 / 127.5):
    offset: bool = switch(True, _LESS_ONE)

    def output(self) -> Output:
        if self.offset:
            common.require({"do_rescale": self.do_rescale}, "offset")
        return _less_one(super().output()) if self.offset else super().output()


@dataclass(frozen=True)
class EfficientNet(Unpadded, resample=BICUBIC, size=square(346), crop_size=square(289)):
    rescale_offset: bool = switch(False, _LESS_ONE)
    include_top: bool = setting(True, "Divide by image_std a second time.")

    def output(self) -> Output:
        output = _less_one(super().output()) if self.rescale_offset and self.do_rescale else super().output()
        if not self.include_top:
            return output
        return replace(output, std=tuple(np.multiply(output.std, self.image_std)), dtype="float32")


@dataclass(frozen=True)
class Idefics(ViT, resample=BICUBIC, **common.CLIP_VALUES):
    idle_keys = ("image_num_channels",)

    @classmethod
    def normalise_keys(cls, values: Mapping[str, Any]) -> dict[str, Any]:
        spelt = dict(values)
        if (side := spelt.pop("image_size", None)) is not None:
            spelt["size"] = square(side)
        return spelt


@dataclass(frozen=True)
class Levit(ViT, resample=BICUBIC, **_SHORT_224, **_CENTRE_224, **common.IMAGENET_VALUES):
    def _resize(self) -> list[Rule]:
        size = self._size(EXACT, SHORTEST, BOUNDED)
        return [
            ShortestEdge(int(256 / 224 * size["shortest_edge"])) if "height" not in size else Stretch(**size)
        ]


@dataclass(frozen=True)
class PoolFormer(ViT, resample=BICUBIC, **_SHORT_224, **_CENTRE_224, **common.IMAGENET_VALUES):
    crop_pct: float | None = setting(0.9, "size is divided by this before resizing.", low=0.01, high=100)

    def _resize(self) -> list[Rule]:
        if self.crop_pct is None:
            return super()._resize()
        size = self._size(EXACT, SHORTEST, BOUNDED)
        width, height = (size.get("shortest_edge") or size[key] for key in ("width", "height"))
        larger = int(width / self.crop_pct), int(height / self.crop_pct)
        return [ShortestEdge(larger[0]) if width == height else Stretch(*larger)]


@dataclass(frozen=True)
class Sapiens2(
    ViT,
    size={"height": 1024, "width": 768},
    crop_size=square(224),
    pad_size=fixed(None),
    **common.IMAGENET_VALUES,
):
    resamplers = common.TORCH
    idle_keys = ("do_reduce_labels", "keypoint_heatmap_*")
    do_pad: bool = setting(False, "Keep the proportions, and pad to size on all sides.")

    def _resize(self) -> list[Rule]:
        if not self.do_pad:
            return super()._resize()
        size = self._size(EXACT)
        inside = {"max_height": size["height"], "max_width": size["width"]}
        return [resize_to(inside, int_is_square=False), self._centre(size["width"], size["height"])]

    def _pad(self) -> list[Rule]:
        return []


@dataclass(frozen=True)
class Vilt(
    ViT,
    resample=BICUBIC,
    size={"shortest_edge": 384},
    default_to_square=False,
    do_pad=True,
    pad_size=fixed(None),
    **common.NO_CROP,
):
    size_divisor: int = common.divisor(32)

    def _resize(self) -> list[Rule]:
        short = self._size(SHORTEST, BOUNDED)["shortest_edge"]
        return [
            BoundedEdges(short, int(1333 / 800 * short), "detectron2"),
            Snap(self.size_divisor, "down", replace=True, at_least_one=False),
        ]


@dataclass(frozen=True)
class BridgeTower(Vilt, size={"shortest_edge": 288}, **common.CLIP_VALUES):
    do_center_crop: bool = switch(True, "Keep only the centre.")
    crop_size: Size | None = length({"shortest_edge": 288}, "Side of the centre crop.")

    def _crop(self) -> list[Rule]:
        if not self.do_center_crop:
            return []
        side = common.size_keys("crop_size", self.crop_size, SHORTEST, BOUNDED)["shortest_edge"]
        return [CentreCrop(side, side)]


@dataclass(frozen=True)
class Janus(common.ImageProcessor, **common.CLIP_VALUES):
    processor_keys = ("num_image_tokens",)
    idle_keys = ("background_color",)  # it is worked out again from image_mean
    size: Size = length(square(384), "Side of the square.")
    min_size: int = length(14, "A shorter side is stretched to this.", advanced=True)
    do_resize: bool = common.resize_switch()
    do_pad: bool = switch(True, "Pad to a square of the mean colour.")
    num_image_tokens: int = common.view_tokens(576)

    def rules(self) -> Iterator[Rule]:
        if self.do_resize:
            side = common.square_side("size", self.size)
            yield from (Fit(side, side), ClampSides(self.min_size, replace=True))
        if self.do_pad:
            if not isinstance(self.image_mean, tuple):
                raise InputError("image_mean is one number, but this class needs three. Repeat it.")
            yield PadToSquare(centre=True, colour=common.mean_colour(self.image_mean))
        yield ViewTokens(self.num_image_tokens)
