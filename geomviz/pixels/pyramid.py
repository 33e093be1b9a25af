"""The pixels of a pyramid's levels, made on demand. OpenCV is loaded only then."""

from dataclasses import dataclass, field
from threading import Lock
from weakref import WeakKeyDictionary

import numpy as np

from geomviz.core.arrays import Bytes
from geomviz.geometry.pyramid import Size, first_kept
from geomviz.pixels.photo import Photo

DETAIL_GAIN = 4
_BAND_PIXELS = 2**18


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
        import cv2

        if self.halving:
            return self._octave(level)
        size = self.size(level)
        ratio = min(whole // max(side, 1) for whole, side in zip(self.photo.size, size, strict=True))
        return _resized(self._octave(ratio.bit_length() - 1), size, cv2.INTER_LINEAR)

    def dropped(self, level: int) -> Bytes:
        """The level without the blur: single pixels of the photo."""
        import cv2

        pixels = self._octave(0)
        if not self.halving:
            return _resized(pixels, self.size(level), cv2.INTER_NEAREST_EXACT)
        for width, height in self.sizes[:level]:
            pixels = pixels[first_kept(height) :: 2, first_kept(width) :: 2]
        return pixels

    def laplacian(self, level: int, step: int = 1) -> Bytes:
        """What the next level lacks, as 128 + DETAIL_GAIN x the difference. The last level is left whole.

        A `step` above 1 picks single pixels of it for a quick look: averaging would leave plain grey.
        """
        import cv2

        fine = self.filtered(level)[::step, ::step]
        if level + 1 == len(self.sizes) or 0 in self.sizes[level + 1]:
            return fine
        if self.halving:
            scale, shift = np.full(2, 0.5), [-first_kept(side) / 2 for side in self.size(level)]
        else:
            scale = np.divide(self.size(level + 1), self.size(level))
            shift = list((scale - 1) / 2)
        coarse = cv2.warpAffine(
            self.filtered(level + 1),
            np.column_stack([np.diag(step * scale), shift]),
            (fine.shape[1], fine.shape[0]),
            flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
            borderMode=cv2.BORDER_REPLICATE,
        )
        return np.asarray(cv2.addWeighted(fine, DETAIL_GAIN, coarse, -DETAIL_GAIN, 128), dtype=np.uint8)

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
    """ACL's step: the 5x5 binomial blur, truncated, at every second pixel.

    `pyrDown` has the same kernel, but rounds, mirrors the border and keeps even pixels. So it gets values
    times 256, which leaves nothing to round, inside a rim that puts the pixels to keep at even positions.
    """
    import cv2

    height, width = pixels.shape[:2]
    half = np.empty(((height + 1) // 2, (width + 1) // 2, *pixels.shape[2:]), dtype=np.uint8)
    mode = cv2.BORDER_REPLICATE if border is None else cv2.BORDER_CONSTANT
    rows = max(_BAND_PIXELS // width, 8)
    for start in range(0, len(half), rows):
        band = half[start : start + rows]
        top = first_kept(height) + 2 * start - 2
        bottom = top + 2 * len(band) + 3
        rim = max(-top, 0), max(bottom - height, 0), 2 - first_kept(width), 2
        rimmed = cv2.copyMakeBorder(pixels[max(top, 0) : bottom], *rim, mode, value=[border or 0] * 4)
        sums = np.asarray(cv2.pyrDown(np.left_shift(rimmed, 8, dtype=np.uint16)), dtype=np.uint16)
        band[:] = sums[1 : 1 + len(band), 1 : 1 + half.shape[1]] >> 8
    half.setflags(write=False)
    return half


def _resized(pixels: Bytes, size: Size, interpolation: int) -> Bytes:
    import cv2

    if 0 in size or size == pixels.shape[1::-1]:
        return pixels[: size[1], : size[0]]
    return np.asarray(cv2.resize(pixels, size, interpolation=interpolation), dtype=np.uint8)
