"""Upstream's resamplers. Pillow's runs on every core, with the same result to the bit."""

from functools import partial

import numpy as np
import PIL
from numpy.typing import NDArray
from PIL import Image

from geomviz.geometry.stages import Resampler
from geomviz.pixels import opencv
from geomviz.pixels.fixed_point import in_fixed_point
from geomviz.pixels.interpolate import (
    Taps,
    antialiased,
    asymmetric,
    centres,
    corners,
    cubic,
    gaussian,
    interpolated,
    linear,
    side_by_side,
)

Size = tuple[int, int]
Box = tuple[int, int, int, int]

_PILLOW = int(PIL.__version__.split(".")[0])
_STRIP_PIXELS = 2**18
_FEW_PIXELS = 2**19
_SLIVER = 100
_WIDEST_FILTER = 3
_PLAIN_FILTERS = {"linear": linear, "cubic": cubic, "gaussian": gaussian}
_SAMPLINGS = {"": centres, "corners": corners, "asymmetric": asymmetric}


def resized(
    image: Image.Image, size: Size, resampler: Resampler, keep: Box, factor: float | None = None
) -> Image.Image:
    """The part `keep` of the image at `size`. With a `factor`, OpenCV samples by that."""
    if size == image.size:
        return cropped(image, keep)
    library, _, name = resampler.partition("-")
    if library == "pillow":
        return _with_pillow(image, size, Image.Resampling[name.upper()], keep)
    if library == "torch":
        return cropped(
            Image.fromarray(in_fixed_point(np.asarray(image), *_taps(image, size, resampler))), keep
        )
    if library in ("float", "rounded"):
        return cropped(eight_bit(resized_in_floats(image, size, resampler)), keep)
    return cropped(Image.fromarray(opencv.resize(np.asarray(image), size, name, factor)), keep)


def eight_bit(values: NDArray[np.float32]) -> Image.Image:
    return Image.fromarray(np.clip(np.rint(values), 0, 255).astype(np.uint8))


def cropped(image: Image.Image, box: Box) -> Image.Image:
    return image if box == (0, 0, *image.size) else image.crop(box)


def resized_in_floats(image: Image.Image, size: Size, resampler: Resampler) -> NDArray[np.float32]:
    """Values on the scale of 0 to 255, neither rounded nor clipped, as torch and SciPy give them."""
    return interpolated(np.asarray(image), *_taps(image, size, resampler))


def _taps(image: Image.Image, size: Size, resampler: Resampler) -> list[Taps]:
    """Across, and down."""
    name, _, sampling = resampler.partition("-")[2].partition("-")
    taps, places = _PLAIN_FILTERS.get(name, partial(antialiased, name)), _SAMPLINGS[sampling]
    return [taps(places(old, new), old) for old, new in zip(image.size, size, strict=True)]


def _with_pillow(image: Image.Image, size: Size, method: Image.Resampling, keep: Box) -> Image.Image:
    """Pillow resizes one axis at a time, and each line by itself: strips of a pass can run side by side."""
    (w, h), (width, height) = image.size, size
    small = max(w * h, width * height) < _FEW_PIXELS
    # The order of the passes is known for these releases, and for images that are not slivers.
    if small or _PILLOW not in (12, 13) or h > _SLIVER * w or method == Image.Resampling.NEAREST:
        return cropped(image.resize(size, method), keep)
    image.load()  # before the threads share it
    left, top, right, bottom = keep
    passes = [(0, width, (left, right)), (1, height, (top, bottom))]
    vertical_first = _PILLOW == 13 and h - height > max(2 * (w - width), 0)
    first, second = reversed(passes) if vertical_first else passes
    axis, length, kept = second
    image = _one_pass(image, *first, method, _lines_read(image.size[axis], length, kept))
    return _one_pass(image, *second, method, (0, image.size[1 - axis]))


def _lines_read(before: int, length: int, kept: Size) -> Size:
    """The range of an axis that goes into the range `kept` of it at `length`, under the widest filter."""
    scale = before / length
    reach = _WIDEST_FILTER * max(scale, 1) + 2
    return max(int(kept[0] * scale - reach), 0), min(int(kept[1] * scale + reach), before)


def _one_pass(
    image: Image.Image, axis: int, length: int, kept: Size, method: Image.Resampling, lines: Size
) -> Image.Image:
    """Resize along `axis` to `length`, and keep a range of it. Only the range of `lines` is filled."""
    before, across = image.size[axis], image.size[1 - axis]

    def along(on_axis: int, on_other: int) -> Size:
        return (on_other, on_axis) if axis else (on_axis, on_other)

    if before == length:
        return cropped(image, (*along(kept[0], 0), *along(kept[1], across)))
    result = Image.new("RGB", along(kept[1] - kept[0], across), None)
    step = max(_STRIP_PIXELS // max(before, length), 128)

    def strip(start: int) -> None:
        end = min(start + step, lines[1])
        part = image.crop((*along(0, start), *along(before, end))).resize(along(length, end - start), method)
        result.paste(part, along(-kept[0], start))

    side_by_side(strip, range(*lines, step))
    return result
