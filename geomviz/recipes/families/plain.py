"""Classifiers, detectors and readers of transformers that take one view: resize, crop, pad."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

from geomviz.core.errors import InputError
from geomviz.core.result import Finding
from geomviz.core.settings import setting
from geomviz.geometry.rules.draft import Rule, length
from geomviz.geometry.rules.edges import BoundedEdges, ShortestEdge
from geomviz.geometry.rules.resizes import Fit, Stretch, Thumbnail
from geomviz.geometry.rules.turns import QuarterTurn
from geomviz.geometry.rules.windows import CentreCrop, Pad, PadToBatch, PadToSquare
from geomviz.recipes.families import common
from geomviz.recipes.families.common import (
    BILINEAR,
    BOUNDED,
    EXACT,
    INSIDE,
    SHORTEST,
    Forms,
    ImageProcessor,
    Size,
    size_keys,
    square,
    switch,
)

_ANY_FORM: Forms = (EXACT, SHORTEST, BOUNDED, INSIDE)
_SQUARE_HELP = "An int is a square; a list is height, width."
_PAD, _PAD_SIZE = "Pad right and below: to pad_size, or else to the batch's largest.", "Size after padding."


def resize_to(size: Size, int_is_square: bool, forms: Forms = _ANY_FORM) -> Rule:
    """transformers' common resize, which takes its rule from the keys of `size`."""
    keys = size_keys("size", size, *forms, int_is_square=int_is_square)
    match keys:
        case {"shortest_edge": shortest, "longest_edge": longest}:
            return BoundedEdges(shortest, longest)
        case {"shortest_edge": shortest}:
            return ShortestEdge(shortest)
        case {"max_height": height, "max_width": width}:
            return Fit(width, height, "down", at_least_one=False)
    return Stretch(keys["width"], keys["height"])


def _int_size_note(size: Size, meaning: str) -> list[Finding]:
    text = f"size is the int {size}, which this class reads as {meaning}."
    return [Finding(text)] if isinstance(size, int) else []


@dataclass(frozen=True)
class _Cropping(ImageProcessor):
    do_resize: bool = common.resize_switch()
    do_center_crop: bool = switch(False, "Keep only the centre.")
    crop_size: Size | None = length(None, common.CROP_HELP, advanced=True)
    patch_size: int | None = common.drawn_patch()

    def _crop(self) -> list[Rule]:
        return (
            [self._centre(*common.width_height("crop_size", self.crop_size))] if self.do_center_crop else []
        )

    def _centre(self, width: int, height: int) -> Rule:
        return CentreCrop(
            width, height, "transformers" if self.resamplers is common.PILLOW else "transformers-fast"
        )


def _pad(do_pad: bool, pad_size: Size | None) -> list[Rule]:
    if not do_pad:
        return []
    return [Pad(*common.width_height("pad_size", pad_size), zero=True) if pad_size else PadToBatch(zero=True)]


@dataclass(frozen=True)
class ViT(_Cropping, resample=BILINEAR):
    forms: ClassVar[Forms] = _ANY_FORM
    """The keys that `size` may have."""
    stored: ClassVar[Mapping[str, Any]] = {}
    """What `packing` returns."""
    size: Size = length(square(224), _SQUARE_HELP)
    default_to_square: bool = switch(True, "Read an int size as a square, and not as the short side.")
    do_pad: bool = switch(False, _PAD)
    pad_size: Size | None = length(None, _PAD_SIZE, advanced=True)

    @classmethod
    def normalise_keys(cls, values: Mapping[str, Any]) -> dict[str, Any]:
        spelt = dict(values)
        if cls.family == "CLIP" and spelt.pop("use_square_size", False):
            spelt["size"] = square(224)  # upstream squares its default, not the size given
        return spelt

    def rules(self) -> Iterator[Rule]:
        if self.do_resize:
            yield from self._resize()
        yield from self._crop() + self._pad() + common.patches(self.patch_size)

    def _size(self, *forms: tuple[str, ...]) -> dict[str, int]:
        return size_keys("size", self.size, *forms, int_is_square=self.default_to_square)

    def _resize(self) -> list[Rule]:
        return [resize_to(self.size, self.default_to_square, self.forms)]

    def _pad(self) -> list[Rule]:
        return _pad(self.do_pad, self.pad_size)

    def packing(self) -> dict[str, Any]:
        return dict(self.stored)

    def findings(self) -> list[Finding]:
        return _int_size_note(self.size, "a square" if self.default_to_square else "the short side")


@dataclass(frozen=True)
class Unpadded(ViT, **common.NO_PAD):
    pass


@dataclass(frozen=True)
class ConvNext(_Cropping):
    size: Size = length({"shortest_edge": 384}, "Under 384, the centre crop. From 384, a squashed square.")
    crop_pct: float | None = setting(
        0.875, "The share of the short side that the crop keeps.", low=0.01, high=100
    )

    def rules(self) -> Iterator[Rule]:
        if self.do_resize:
            side = size_keys("size", self.size, SHORTEST, BOUNDED, int_is_square=False)["shortest_edge"]
            if side >= 384:
                yield Stretch(side, side)
            elif self.crop_pct is None:
                raise InputError(
                    f"crop_pct is null, and transformers divides by it if size is under 384, as {side} is. "
                    "Null does not mean the default: set crop_pct, usually to 0.875."
                )
            else:
                yield from (ShortestEdge(int(side / self.crop_pct)), CentreCrop(side, side))
        yield from self._crop() + common.patches(self.patch_size)

    def findings(self) -> Iterator[Finding]:
        if self.crop_pct is None:
            yield Finding(
                "crop_pct is null, which is not the default: with a size under 384, transformers crashes."
            )


@dataclass(frozen=True)
class RTDetr(ImageProcessor, resample=BILINEAR, do_normalize=False, **common.IMAGENET_VALUES):
    idle_keys: ClassVar[tuple[str, ...]] = ("format", "do_convert_annotations")
    size: Size = length(square(640), "Height and width, or the most of each.")
    do_resize: bool = common.resize_switch()
    do_pad: bool = switch(False, _PAD)
    pad_size: Size | None = length(None, _PAD_SIZE, advanced=True)

    def rules(self) -> Iterator[Rule]:
        if self.do_resize:
            yield from self._resize()
        yield from _pad(self.do_pad, self.pad_size)

    def _resize(self) -> list[Rule]:
        return [resize_to(self._size(), int_is_square=False, forms=(EXACT, BOUNDED, INSIDE))]

    def _size(self) -> Size:
        return self.size


@dataclass(frozen=True)
class Detr(RTDetr, do_pad=True, do_normalize=True):
    idle_keys: ClassVar[tuple[str, ...]] = (*RTDetr.idle_keys, "default_to_square")
    size: Size = length({"shortest_edge": 800, "longest_edge": 1333}, common.EDGE_HELP)
    max_size: int = length(1333, "Limit of the long side, if size is an int.", advanced=True)

    @classmethod
    def normalise_keys(cls, values: Mapping[str, Any]) -> dict[str, Any]:
        spelt = dict(values)
        if "pad_and_return_pixel_mask" in spelt:
            spelt.setdefault("do_pad", spelt.pop("pad_and_return_pixel_mask"))
        return spelt

    def _size(self) -> Size:
        size = self.size
        return {"shortest_edge": size, "longest_edge": self.max_size} if isinstance(size, int) else size

    def findings(self) -> Iterator[Finding]:
        yield from _int_size_note(self.size, f"the short side, with the long side up to {self.max_size}")
        if not isinstance(self.size, int) and "max_size" in self.changed():
            yield Finding("max_size has no effect, because size is not an int.", "warning")


@dataclass(frozen=True)
class Sam(_Cropping, resample=BILINEAR, **common.IMAGENET_VALUES):
    idle_keys = ("mask_size", "mask_pad_size")
    size: Size = length({"longest_edge": 1024}, "Length of the long side.")
    do_pad: bool = switch(True, _PAD)
    pad_size: Size | None = length(square(1024), _PAD_SIZE)

    def rules(self) -> Iterator[Rule]:
        if self.do_resize:
            side = size_keys("size", self.size, ("longest_edge",), BOUNDED)["longest_edge"]
            yield Fit(side, side, "half up", at_least_one=False)
        yield from self._crop() + _pad(self.do_pad, self.pad_size) + common.patches(self.patch_size)


@dataclass(frozen=True)
class Owlv2(ImageProcessor, resample=BILINEAR, **common.CLIP_VALUES):
    size: Size = length(square(960), _SQUARE_HELP)
    do_resize: bool = common.resize_switch()
    do_pad: bool = switch(True, "Pad to a square first, right and below.")
    patch_size: int | None = common.drawn_patch()

    @classmethod
    def normalise_keys(cls, values: Mapping[str, Any]) -> dict[str, Any]:
        return {"do_rescale" if key == "rescale" else key: value for key, value in values.items()}

    def rules(self) -> Iterator[Rule]:
        if self.do_pad:
            yield PadToSquare()
        if self.do_resize:
            yield Stretch(*common.width_height("size", self.size))
        yield from common.patches(self.patch_size)

    def packing(self) -> dict[str, Any]:
        return {"resampler": "float-gaussian"}

    def findings(self) -> Iterator[Finding]:
        if self.resample != BILINEAR:
            yield Finding("resample has no effect: OWLv2 always blurs, then resizes linearly.", "warning")
        if not self.do_rescale:
            yield Finding(
                "Without do_rescale, transformers resizes in 8 bits. The tensor is within a level of that."
            )


@dataclass(frozen=True)
class Donut(_Cropping, resample=BILINEAR):
    size: Size = length({"height": 2560, "width": 1920}, "The page. A list is width, height.")
    do_align_long_axis: bool = setting(False, "Turn the image if its long side is not the page's.")
    do_thumbnail: bool = switch(True, "Shrink what overflows the page.")
    do_pad: bool = switch(True, "Pad to the page, on all sides.")

    def rules(self) -> Iterator[Rule]:
        width, height = self.size if isinstance(self.size, tuple) else common.width_height("size", self.size)
        if self.do_align_long_axis and width != height:
            yield QuarterTurn("portrait" if width < height else "landscape")
        if self.do_resize:
            yield ShortestEdge(min(width, height))
        if self.do_thumbnail:
            if self.resample == 0:
                raise InputError(
                    "resample is 0, which Donut's second resize takes for bicubic. Choose another."
                )
            yield Thumbnail(width, height)
        if self.do_pad:
            yield Pad(width, height, centre=True)
        yield from self._crop() + common.patches(self.patch_size)

    def findings(self) -> Iterator[Finding]:
        if isinstance(self.size, tuple):
            yield Finding(f"size is a list, which Donut alone reads width first: {self.size[0]} wide.")
