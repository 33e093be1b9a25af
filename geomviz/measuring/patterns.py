"""The test images. They are made of whole numbers alone, so every machine makes the same ones."""

from functools import cache, partial
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from geomviz.pixels.photo import Photo

if TYPE_CHECKING:
    from PIL.Image import Image

Size = tuple[int, int]
Pattern = Literal["plaid", "black", "white", "colour", "tones", "edges"]
"""Every size gets the plaid, and one size the others as well."""
FLATS: dict[Pattern, tuple[int, int, int]] = {
    "black": (0, 0, 0),
    "white": (255, 255, 255),
    "colour": (200, 20, 131),
}
_STRIPES = {1: 10, 3: 7, 11: 5, 37: 4}
"""Widths, and their strengths in levels."""
_GRAIN, _GRAIN_BLOCK = 22, (251, 241, 3)
_BLOCK = 24


class Case(NamedTuple):
    size: Size
    pattern: Pattern = "plaid"

    @property
    def name(self) -> str:
        return f"{self.size[0]}x{self.size[1]}-{self.pattern}"

    def image(self) -> "Image":
        from PIL import Image

        if self.pattern in FLATS:
            return Image.new("RGB", self.size, FLATS[self.pattern])
        if self.pattern == "plaid":
            return _plaid(*self.size)
        make = _tones if self.pattern == "tones" else _edges
        return Image.fromarray(make(*self.size).astype(np.uint8))

    def photo(self) -> Photo:
        return Photo(f"{self.name}.png", self.size, partial(Case.image, self), key=f"check {self.name}")


def _plaid(width: int, height: int) -> "Image":
    """Colours that tell corners and channels apart, stripes that show a shift, and grain that shows a filter.

    It keeps clear of black and white, where libraries clip a filter's overshoot at different points.
    """
    from PIL import Image

    across = 61 + _stripes(width, 1)[:, None] + _ramp(width, 24)[:, None] * [1, -1, 0]
    down = 67 + _stripes(height, 2)[:, None] + _ramp(height, 16)[:, None] * [-1, -1, 2]
    band = _grain()[:height].take(np.arange(width) % _GRAIN_BLOCK[1], axis=1) + _words(across)
    image = Image.new("RGB", (width, height), None)
    for top in range(0, height, len(band)):
        words = (band[: height - top] + _words(down[top : top + len(band), None])).astype("<u4", copy=False)
        levels = words.view(np.uint8)
        levels.clip(np.uint8(24), np.uint8(231), out=levels)
        words |= 0xFF000000
        image.paste(Image.frombytes("RGB", words.shape[::-1], levels.data, "raw", "RGBX"), (0, top))
    return image


def _words(colours: NDArray[Any]) -> NDArray[Any]:
    """Each as one number, as Pillow stores it. Terms may wrap round, if each channel's sum fits its byte."""
    words: NDArray[Any] = colours @ [1, 2**8, 2**16]
    return words.astype(np.uint32)


@cache
def _grain() -> NDArray[Any]:
    return _words(_noise(int(np.prod(_GRAIN_BLOCK)), _GRAIN, 0).reshape(_GRAIN_BLOCK))


def _ramp(length: int, reach: int) -> NDArray[Any]:
    return (2 * np.arange(length) + 1) * reach // length - reach


def _stripes(length: int, seed: int) -> NDArray[Any]:
    lines = [_noise(length, most, 100 * seed + wide).repeat(wide)[:length] for wide, most in _STRIPES.items()]
    stripes: NDArray[Any] = np.sum(lines, axis=0).clip(-20, 20)
    return stripes


def _noise(count: int, most: int, seed: int) -> NDArray[Any]:
    """From the generator's raw words, which numpy promises not to change."""
    return (np.random.PCG64(seed).random_raw(count) % (2 * most + 1)).astype(np.int64) - most


def _tones(width: int, height: int) -> NDArray[Any]:
    """Every level in every channel, smoothly, also in the middle that a crop keeps."""
    x, y = (np.abs((np.arange(n) * 1020 // n + 128) % 510 - 255) for n in (width, height))
    return np.stack(np.broadcast_arrays(x, y[:, None], 255 - x), axis=-1)


def _edges(width: int, height: int) -> NDArray[Any]:
    """Black and white squares, at which a sharp filter overshoots."""
    dark = (np.arange(width) // _BLOCK + np.arange(height)[:, None] // _BLOCK) % 2
    return np.repeat(dark[..., None] * 255, 3, axis=2)
