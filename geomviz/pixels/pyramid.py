"""The pixels of a pyramid's levels, made on demand."""

from dataclasses import dataclass, field
from threading import Lock
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from geomviz.core.arrays import Bytes
from geomviz.geometry.pyramid import Size, first_kept
from geomviz.pixels.interpolate import bilinear, centres, linear, side_by_side
from geomviz.pixels.photo import Photo

DETAIL_GAIN = 4
_BAND_PIXELS = 2**16


@dataclass
class _Octaves:
    """A photo and its exact halvings, for the border last used. Levels at any scale come from them."""

    border: int | None = None
    pixels: list[Bytes] = field(default_factory=list)
    lock: Lock = field(default_factory=Lock)


_OCTAVES: WeakKeyDictionary[Photo, _Octaves] = WeakKeyDictionary()


@dataclass(frozen=True, eq=False)
class LevelPixels:
    """Each method gives one level as (height, width, 3)."""

    photo: Photo
    sizes: tuple[Size, ...]
    halving: bool
    """True at scale 0.5, where the pixels are ACL's own."""
    border: int | None
    """The value that the blur reads outside the image; None repeats the edge."""

    def size(self, level: int) -> Size:
        """The size of a level's pixels. A level that outgrows the photo holds nothing more than the photo."""
        width, height = map(min, self.sizes[level], self.photo.size)
        return width, height

    def filtered(self, level: int) -> Bytes:
        """At other scales than a half, the level is interpolated from the nearest larger halving."""
        if self.halving:
            return self._octave(level)
        size = self.size(level)
        ratio = min(whole // max(side, 1) for whole, side in zip(self.photo.size, size, strict=True))
        octave = self._octave(ratio.bit_length() - 1)
        if 0 in size or size == octave.shape[1::-1]:
            return octave[: size[1], : size[0]]
        sides = zip(octave.shape[1::-1], size, strict=True)
        across, down = (linear(centres(old, new), old) for old, new in sides)
        return bilinear(octave, across, down)

    def dropped(self, level: int) -> Bytes:
        """The level without the blur: single pixels of the photo."""
        pixels = self._octave(0)
        if not self.halving:
            sides = zip(self.photo.size, self.size(level), strict=True)
            columns, rows = ((2 * np.arange(new) + 1) * old // (2 * new) for old, new in sides)
            return pixels[rows].take(columns, axis=1)
        for width, height in self.sizes[:level]:
            pixels = pixels[first_kept(height) :: 2, first_kept(width) :: 2]
        return pixels

    def laplacian(self, level: int, step: int = 1) -> Bytes:
        """What the next level lacks, as 128 + DETAIL_GAIN x the difference. The last level is left whole.

        A `step` above 1 picks single pixels of it for a quick look: averaging would leave plain grey.
        """
        fine = self.filtered(level)[::step, ::step]
        if level + 1 == len(self.sizes) or 0 in self.sizes[level + 1]:
            return fine
        across, down = (
            linear(
                ((np.arange(new) - first_kept(new)) / 2 if self.halving else centres(old, new))[::step], old
            )
            for old, new in zip(self.size(level + 1), self.size(level), strict=True)
        )
        detail, rows = bilinear(self.filtered(level + 1), across, down), max(_BAND_PIXELS // fine.shape[1], 1)

        def subtract(start: int) -> None:
            band = slice(start, start + rows)
            difference = np.subtract(fine[band], detail[band], dtype=np.int16)
            detail[band] = (difference * DETAIL_GAIN + 128).clip(0, 255)

        side_by_side(subtract, range(0, len(detail), rows))
        return detail

    def _octave(self, index: int) -> Bytes:
        octaves = _OCTAVES.setdefault(self.photo, _Octaves())
        with octaves.lock:
            if not octaves.pixels:
                octaves.pixels.append(np.asarray(self.photo.image()))
            if octaves.border != self.border:
                octaves.border, octaves.pixels = self.border, octaves.pixels[:1]
            while len(octaves.pixels) <= index:
                octaves.pixels.append(halved(octaves.pixels[-1], self.border))
            return octaves.pixels[index]


def halved(pixels: Bytes, border: int | None) -> Bytes:
    """ACL's step: the 5x5 binomial blur, truncated, at every second pixel. Its sums fit in 16 bits."""
    height, width, channels = pixels.shape
    half = np.empty(((height + 1) // 2, (width + 1) // 2, channels), dtype=np.uint8)
    rows = max(_BAND_PIXELS // width, 8)

    def fill(start: int) -> None:
        band = half[start : start + rows]
        top = first_kept(height) + 2 * start - 2
        bottom = top + 2 * len(band) + 3
        inside = pixels[max(top, 0) : bottom].astype(np.uint16)
        rim = (max(-top, 0), max(bottom - height, 0)), (2 - first_kept(width), 2), (0, 0)
        rimmed = (
            np.pad(inside, rim, "edge") if border is None else np.pad(inside, rim, constant_values=border)
        )
        down = _binomial(*(rimmed[n::2][: len(band)] for n in range(5)))
        # Blurring every column is quicker than stepping over pixels of three values.
        sums = _binomial(*(down[:, n : n + 2 * half.shape[1] - 1] for n in range(5))) >> 8
        for channel in range(channels):
            band[..., channel] = sums[:, ::2, channel]

    side_by_side(fill, range(0, len(half), rows))
    half.setflags(write=False)
    return half


def _binomial(*five: NDArray[np.uint16]) -> NDArray[np.uint16]:
    a, b, c, d, e = five
    return a + 4 * (b + d) + 6 * c + e
