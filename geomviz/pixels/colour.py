"""Any Pillow image as 8-bit RGB to look at: what `convert("RGB")` gives, unless that destroys the picture."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from geomviz.core.arrays import Bytes
from geomviz.core.result import Finding
from geomviz.core.words import number, percent

_GREY = Finding("The image is grey; its one channel is repeated as R, G and B.")
_PALETTE = Finding(
    "The image has a palette; its colours are used. np.array() without convert() would give the indices."
)
_CMYK = Finding(
    "CMYK is converted to RGB by Pillow's plain formula. Colour-managed viewers show other colours."
)
_BY_MODE = {"1": _GREY, "L": _GREY, "LA": _GREY, "P": _PALETTE, "PA": _PALETTE, "CMYK": _CMYK}


def as_rgb(image: Image.Image, held: bool = False) -> tuple[Image.Image, list[Finding]]:
    """The pixels, and what was done to them. An opaque RGB image is returned itself.

    A file's alpha is dropped, and an image `held` in memory is laid over white.
    """
    if image.mode.startswith(("I", "F")):
        grey, scaled = eight_bit(np.asarray(image))
        return Image.fromarray(grey).convert("RGB"), [scaled, _GREY]
    findings = [_BY_MODE[image.mode]] if image.mode in _BY_MODE else []
    if image.has_transparency_data:
        opaque, flattened = _without_alpha(_with_alpha(image), held)
        return opaque, [flattened, *findings]
    if image.mode == "RGB":
        return image, []
    return image.convert("RGB"), findings or [Finding(f"Pillow converted {image.mode} to RGB.")]


def eight_bit(values: NDArray[Any]) -> tuple[Bytes, Finding]:
    """Samples of more than 8 bits, brought into 0 to 255 by the range that they use."""
    floating = values.dtype.kind == "f"
    values = np.nan_to_num(values, posinf=0, neginf=0) if floating else values
    low, high = float(values.min()), float(values.max())
    held = f"The {values.dtype.name} values run from {number(low)} to {number(high)}"
    if low >= 0 and floating and high <= 1:
        scaled, how = np.rint(values * 255), "multiplied by 255"
    elif low >= 0 and high <= 255:
        return values.astype(np.uint8), Finding(f"{held} and are shown unscaled.")
    elif low >= 0 and not floating and high < 2**16:
        scaled, how = values >> 8, "scaled from 16-bit to 8-bit by keeping the high byte"
    else:
        scaled, how = np.rint((values.astype(np.float64) - low) * (255 / (high - low or 1))), "stretched"
    return scaled.astype(np.uint8), Finding(f"{held} and are shown {how}.")


def see_through(image: Image.Image) -> float:
    """The share of the pixels that are not opaque."""
    if not image.has_transparency_data:
        return 0.0
    return 1 - _with_alpha(image).getchannel("A").histogram()[255] / (image.width * image.height)


def over_white(image: Image.Image) -> Image.Image:
    white = Image.new("RGBA", image.size, "white")
    return Image.alpha_composite(white, _with_alpha(image).convert("RGBA")).convert("RGB")


def _with_alpha(image: Image.Image) -> Image.Image:
    return image.convert("LA" if image.mode == "La" else "RGBA")


def _without_alpha(image: Image.Image, held: bool) -> tuple[Image.Image, Finding]:
    dropped = image.convert("RGB")
    if not (share := see_through(image)):
        return dropped, Finding("The alpha channel is dropped; every pixel is opaque.")
    some = f"{percent(share)} of the pixels are not opaque, and are shown"
    if held or (dropped.getcolors(1) and not image.getcolors(1)):
        return over_white(image), Finding(f"{some} over white.")
    return dropped, Finding(f"{some} in the colour stored under them.")
