"""What transformers' image processors share: normalising, resampling and the spellings of a size."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, Literal

from geomviz.core.errors import InputError, quoted
from geomviz.core.settings import setting
from geomviz.core.words import listed
from geomviz.geometry.rules.draft import Rule, length
from geomviz.geometry.rules.tokens import MAX_VIEW_TOKENS, Patches
from geomviz.pixels.output import Channels, Output
from geomviz.recipes.config import Family, fixed
from geomviz.recipes.families.unconverting import UNCONVERTING

HALF: Channels = (0.5, 0.5, 0.5)
CLIP_MEAN: Channels = (0.48145466, 0.4578275, 0.40821073)
CLIP_STD: Channels = (0.26862954, 0.26130258, 0.27577711)
IMAGENET_MEAN: Channels = (0.485, 0.456, 0.406)
IMAGENET_STD: Channels = (0.229, 0.224, 0.225)
HALF_VALUES = {"image_mean": HALF, "image_std": HALF}
CLIP_VALUES = {"image_mean": CLIP_MEAN, "image_std": CLIP_STD}
IMAGENET_VALUES = {"image_mean": IMAGENET_MEAN, "image_std": IMAGENET_STD}

Filter = Literal[0, 1, 2, 3, 4, 5]
LANCZOS: Filter = 1
BILINEAR: Filter = 2
BICUBIC: Filter = 3
FILTER_NAMES = ("nearest", "lanczos", "bilinear", "bicubic", "box", "hamming")
PILLOW: Mapping[int, str] = {number: f"pillow-{name}" for number, name in enumerate(FILTER_NAMES)}
TORCH: Mapping[int, str] = {number: f"torch-{FILTER_NAMES[number]}" for number in (1, 2, 3)}
ANTIALIASED_IN_FLOATS: Mapping[int, str] = {2: "float-bilinear", 3: "float-bicubic"}
ROUNDED: Mapping[int, str] = {2: "rounded-linear", 3: "rounded-cubic"}

Forms = tuple[tuple[str, ...], ...]
EXACT, SHORTEST = ("height", "width"), ("shortest_edge",)
BOUNDED, INSIDE = ("shortest_edge", "longest_edge"), ("max_height", "max_width")
Size = int | tuple[int, int] | dict[str, int]
PerChannel = float | Channels
EDGE_HELP = "An int is the short side; a list is height, width."
CROP_HELP = "Size of the centre crop."

NO_CROP = {"do_center_crop": fixed(False), "crop_size": fixed(None)}
NO_PAD = {"do_pad": fixed(False), "pad_size": fixed(None)}
LABEL_KEYS = ("do_reduce_labels", "reduce_labels", "ignore_index", "num_labels")
"""The keys by which a segmenter prepares its masks."""


def square(side: int) -> dict[str, int]:
    return {"height": side, "width": side}


def both_sides(size: int | tuple[int, int]) -> tuple[int, int]:
    return (size, size) if isinstance(size, int) else size


def mean_setting(default: PerChannel, help: str = "Subtracted from red, green and blue.") -> PerChannel:
    return setting(default, help, low=-1e6, high=1e6, advanced=True)


def std_setting(default: PerChannel, help: str = "Red, green and blue are divided by this.") -> PerChannel:
    return setting(default, help, low=1e-9, high=1e6, advanced=True)


def switch(default: bool, help: str) -> bool:
    """One of upstream's `do_` keys, which few people change."""
    return setting(default, help, advanced=True)


def resize_switch() -> bool:
    return switch(True, "Resize the image.")


def drawn_patch() -> int | None:
    """The encoder's patch size, which upstream's preprocessing does not have."""
    return length(None, "Side of the model's patches. It only draws their grid.", advanced=True)


def patch_side(default: int) -> int:
    return length(default, "Side of a patch.", advanced=True)


def view_size(side: int) -> Size:
    return length(square(side), "Size of a view.", advanced=True)


def view_tokens(default: int) -> int:
    return setting(default, "Tokens for each view.", low=1, high=MAX_VIEW_TOKENS, advanced=True)


def divisor(default: int) -> int:
    return length(default, "Each side becomes a multiple of this.")


def patches(side: int | None) -> list[Rule]:
    return [Patches(side)] if side else []


def channels(value: PerChannel) -> Channels:
    return value if isinstance(value, tuple) else (value, value, value)


def mean_colour(mean: PerChannel) -> tuple[int, int, int]:
    red, green, blue = (int(value * 255) for value in channels(mean))
    return red, green, blue


def size_keys(
    key: str, size: Size | None, *forms: tuple[str, ...], int_is_square: bool = True
) -> dict[str, int]:
    """A size as upstream's dictionary, which must have one of `forms`. A list is height first."""
    if isinstance(size, int):
        spelt = square(size) if int_is_square else {"shortest_edge": size}
    else:
        spelt = dict(zip(("height", "width"), size, strict=True)) if isinstance(size, tuple) else size or {}
    if not any(set(form) == set(spelt) for form in forms):
        wanted = ", or ".join(" and ".join(form) for form in forms)
        raise InputError(
            f"{key} is {quoted(size)}, which does not work for this class. Give it the keys {wanted}."
        )
    return spelt


def width_height(key: str, size: Size | None) -> tuple[int, int]:
    spelt = size_keys(key, size, EXACT)
    return spelt["width"], spelt["height"]


def square_side(key: str, size: Size) -> int:
    width, height = width_height(key, size)
    if width != height:
        raise InputError(f"{key} is {width}×{height}, but this model's tiles must be square.")
    return width


def require(switches: Mapping[str, bool], family: str) -> None:
    """Refuse switches that are off where upstream, or our model of it, needs them on."""
    if off := [key for key, on in switches.items() if not on]:
        raise InputError(f"{off[0]} is off, which {family} does not support. Turn it on.")


@dataclass(frozen=True)
class ImageProcessor(Family):
    """The keys that every image processor of transformers honours. Pixels follow its Pillow backend."""

    resamplers: ClassVar[Mapping[int, str]] = PILLOW
    """What each value of `resample` does. A class that has no Pillow backend has others, such as `TORCH`."""
    resample: Filter = setting(
        BICUBIC,
        "Pillow's filter: 0 nearest, 1 Lanczos, 2 bilinear, 3 bicubic, 4 box, 5 Hamming.",
        advanced=True,
    )
    do_rescale: bool = switch(True, "Multiply by rescale_factor.")
    rescale_factor: float = setting(
        1 / 255, "Each 8-bit value is multiplied by this.", low=1e-9, high=1e6, advanced=True
    )
    do_normalize: bool = switch(True, "Subtract image_mean and divide by image_std.")
    image_mean: PerChannel = mean_setting(HALF)
    image_std: PerChannel = std_setting(HALF)
    do_convert_rgb: bool | None = setting(
        None,
        "Convert an image that is handed over in another mode. Unset, the class decides.",
        advanced=True,
    )

    def packing(self) -> dict[str, Any]:
        """The fields of `Output` in which this family departs from plain NCHW."""
        return {}

    def _converts(self) -> bool:
        if self.do_convert_rgb is None:
            return type(self).__name__ not in UNCONVERTING
        return self.do_convert_rgb

    def output(self) -> Output:
        if self.resample not in self.resamplers:
            known = listed([*map(str, self.resamplers)])
            raise InputError(f"resample is {self.resample}. For this class geomviz models only {known}.")
        usual = {
            "resampler": self.resamplers[self.resample],
            "rescale": self.rescale_factor if self.do_rescale else 1.0,
            "mean": channels(self.image_mean if self.do_normalize else 0.0),
            "std": channels(self.image_std if self.do_normalize else 1.0),
            "loader": "do_convert_rgb" if self._converts() else "load_image",
            "dtype": "float32" if self.do_rescale or self.do_normalize else "uint8",
        }
        return Output.of(usual | self.packing())
