"""Any Pillow image as 8-bit RGB: what `convert("RGB")` gives, unless that would destroy the picture."""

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

    transformers drops the alpha of a file that it opens, but lays an image `held` in memory over white.
    """
    if image.mode.startswith(("I", "F")):
        grey, scaled = eight_bit(np.asarray(image))
        return Image.fromarray(grey).convert("RGB"), [scaled, _GREY]
    findings = [_BY_MODE[image.mode]] if image.mode in _BY_MODE else []
    if image.has_transparency_data:
        opaque, flattened = _without_alpha(image.convert("LA" if image.mode == "La" else "RGBA"), held)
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
        return values.astype(np.uint8), Finding(f"{held} and are used unscaled, as Pillow does.")
    elif low >= 0 and not floating and high < 2**16:
        scaled, how = values >> 8, "scaled from 16-bit to 8-bit by keeping the high byte, as OpenCV does"
    else:
        scaled, how = np.rint((values.astype(np.float64) - low) * (255 / (high - low or 1))), "stretched"
    clips = 'Pillow\'s convert("RGB") does not scale: it would leave mostly white or black.'
    return scaled.astype(np.uint8), Finding(f"{held} and are {how}. {clips}", "warning")


def _without_alpha(image: Image.Image, held: bool) -> tuple[Image.Image, Finding]:
    dropped = image.convert("RGB")
    share = 1 - image.getchannel("A").histogram()[255] / (image.width * image.height)
    if share == 0:
        return dropped, Finding("The alpha channel is dropped; every pixel is opaque.")
    if held or (dropped.getcolors(1) and not image.getcolors(1)):
        white = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
        return white.convert("RGB"), Finding(
            f"{percent(share)} of the pixels are not opaque, and are laid over white, as transformers' "
            'processors do. Pillow\'s convert("RGB") and cv2.imread show the colour stored under them.',
            "warning",
        )
    return dropped, Finding(
        f'Alpha is dropped, as by Pillow\'s convert("RGB") and cv2.imread: {percent(share)} of the pixels '
        "show the colour stored under their transparency. A transformers processor given the RGBA image, "
        "and not its path, lays it over white instead.",
        "warning",
    )
