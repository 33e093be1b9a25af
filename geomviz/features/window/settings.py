"""The settings of both modes, and the kernels that the access window offers."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from geomviz.core.errors import InputError
from geomviz.core.limits import check_image_size
from geomviz.core.settings import Settings, setting
from geomviz.geometry.buffer import Format
from geomviz.geometry.convolution import Padding

MAX_SIDE = 2**20
_MOST = 1024

Mode = Literal["access", "convolution"]
Preset = Literal["3x3-8", "3x3-16", "5x5-8", "5x5-16", "downscale", "upscale"]
Pair = tuple[int, int]
Four = tuple[int, int, int, int]


class Kernel(NamedTuple):
    """What an ACL kernel declares. Each field has a setting of the same name, which replaces it."""

    step: Pair
    read_rect: Four
    write_rect: Four
    border: int | Four
    read_scale: float | tuple[float, float] = 1.0
    write_scale: float | tuple[float, float] = 1.0


KERNELS: Mapping[Preset, Kernel] = {
    "3x3-8": Kernel((8, 1), (-1, -1, 16, 3), (0, 0, 8, 1), border=1),
    "3x3-16": Kernel((16, 1), (-1, -1, 32, 3), (0, 0, 16, 1), border=1),
    "5x5-8": Kernel((8, 1), (-2, -2, 16, 5), (0, 0, 8, 1), border=2),
    "5x5-16": Kernel((16, 1), (-2, -2, 32, 5), (0, 0, 16, 1), border=2),
    "downscale": Kernel((16, 2), (-2, -2, 32, 5), (0, 0, 8, 1), border=2, write_scale=0.5),
    "upscale": Kernel((8, 1), (0, 0, 8, 1), (0, 0, 16, 2), border=0, write_scale=2.0),
}


@dataclass(frozen=True)
class AccessSettings(Settings):
    preset: Preset = setting(
        "3x3-8", "The kernel: a filter and how many outputs it makes at once, or a scaler."
    )
    resizable: Literal["both", "input", "output", "neither"] = setting(
        "both", "Which tensors are not yet allocated, and so can still be padded."
    )
    border_undefined: bool = setting(False, "Skip the outputs whose filter would reach outside the image.")
    iteration: int | None = setting(
        None, "The iteration to show, from 1. By default the last.", low=1, high=MAX_SIDE**2, advanced=True
    )
    input_padding: int | Four = setting(
        0,
        "Padding that the input already has: one number, or top,right,bottom,left.",
        low=0,
        high=_MOST,
        advanced=True,
    )
    output_padding: int | Four = setting(0, "The same for the output.", low=0, high=_MOST, advanced=True)
    format: Format = setting("U8", "The element type of both tensors.", advanced=True)
    step: int | Pair | None = setting(
        None, "The window's step, if not the preset's: x, or x,y.", low=1, high=_MOST, advanced=True
    )
    read_rect: Four | None = setting(
        None, "The rectangle read at each position: x,y,width,height.", low=-_MOST, high=_MOST, advanced=True
    )
    write_rect: Four | None = setting(
        None,
        "The rectangle written at each position: x,y,width,height.",
        low=-_MOST,
        high=_MOST,
        advanced=True,
    )
    border: int | Four | None = setting(
        None, "The filter's reach: one number, or top,right,bottom,left.", low=0, high=_MOST, advanced=True
    )
    read_scale: float | tuple[float, float] | None = setting(
        None, "Position to input: one factor, or x,y.", low=0.001, high=64, advanced=True
    )
    write_scale: float | tuple[float, float] | None = setting(
        None, "Position to output: one factor, or x,y.", low=0.001, high=64, advanced=True
    )
    window: Four | None = setting(
        None,
        "The window: x start,x end,y start,y end. By default the maximum window.",
        low=-_MOST,
        high=MAX_SIDE,
        advanced=True,
    )
    input_region: Four | None = setting(
        None,
        "The input's valid region: x,y,width,height. By default all.",
        low=0,
        high=MAX_SIDE,
        advanced=True,
    )
    output_size: Pair | None = setting(
        None,
        "Width,height of the output. By default it follows the scales.",
        low=1,
        high=MAX_SIDE,
        advanced=True,
    )

    def declared_kernel(self) -> Kernel:
        """The preset, with whatever the free settings replace."""
        given = {name: value for name in Kernel._fields if (value := getattr(self, name)) is not None}
        if isinstance(self.step, int):
            given["step"] = self.step, 1
        return KERNELS[self.preset]._replace(**given)


@dataclass(frozen=True)
class ConvolutionSettings(Settings):
    kernel: int | Pair = setting(7, "Kernel size: one number, or width,height.", low=1, high=_MOST)
    stride: int | Pair = setting(2, "Stride: one number, or x,y.", low=1, high=_MOST)
    padding: Padding | int | Pair = setting(
        "same",
        "TensorFlow's same or valid, symmetric (half the kernel on both sides), or PyTorch's number or x,y.",
        low=0,
        high=_MOST,
    )
    dilation: int | Pair = setting(
        1, "Distance between taps: one number, or x,y.", low=1, high=_MOST, advanced=True
    )
    element: Pair | None = setting(
        None, "The output to show: x,y. By default the middle one.", low=0, high=2 * MAX_SIDE, advanced=True
    )

    @property
    def rule(self) -> Padding:
        return self.padding if isinstance(self.padding, str) else "symmetric"


MODE_SETTINGS: Mapping[Mode, type[Settings]] = {"access": AccessSettings, "convolution": ConvolutionSettings}


@dataclass(frozen=True)
class WindowSettings(ConvolutionSettings, AccessSettings):
    mode: Mode = setting("access", "Arm Compute Library's access window, or a convolution's.")
    tensor_size: Pair | None = setting(
        None,
        "Width,height to use in place of the image's, such as 20x10.",
        low=1,
        high=MAX_SIDE,
        advanced=True,
    )

    @classmethod
    def in_mode(cls, given: Mapping[str, Any]) -> "WindowSettings":
        """A convolution's settings imply its mode. One of the other mode is refused, not ignored."""
        implied = "convolution" if given.keys() & ConvolutionSettings.declared() else "access"
        settings = cls.of({"mode": implied, **given})
        for mode, group in MODE_SETTINGS.items():
            if mode != settings.mode and (stray := sorted(given.keys() & group.declared())):
                raise InputError(
                    f"{stray[0]} is a setting of the {mode} mode, not of {settings.mode}. Leave it out."
                )
        return settings


def checked_size(size: Pair, what: str) -> Pair:
    if max(size) > MAX_SIDE:
        raise InputError(
            f"{what} is {size[0]}x{size[1]}, past the limit of {MAX_SIDE:,} a side. Use a smaller one."
        )
    return size


def tensor_size(settings: WindowSettings, image_size: Pair) -> Pair:
    size = settings.tensor_size or image_size
    check_image_size(*size, "The tensor")
    return checked_size(size, "The tensor")
