"""Upstream's resamplers. Pillow's runs on every core, with the same result to the bit."""

import os
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

import numpy as np
import PIL
from numpy.typing import NDArray
from PIL import Image

from geomviz.geometry.stages import Resampler

T = TypeVar("T")
R = TypeVar("R")
Size = tuple[int, int]
Box = tuple[int, int, int, int]

_WORKERS = min(os.cpu_count() or 1, 8)
_PILLOW = int(PIL.__version__.split(".")[0])
_STRIP_PIXELS = 2**18
_FEW_PIXELS = 2**19
_SLIVER = 100


def side_by_side(work: Callable[[T], R], items: Iterable[T]) -> list[R]:
    """`work` on each item, on all cores. Pillow, OpenCV and numpy release the interpreter's lock."""
    queued = list(items)
    if len(queued) < 2 or _WORKERS == 1:
        return [work(item) for item in queued]
    with ThreadPoolExecutor(_WORKERS) as pool:
        return list(pool.map(work, queued))


def resized(
    image: Image.Image, size: Size, resampler: Resampler, keep: Box, factor: float | None = None
) -> Image.Image:
    """The part `keep` of the image at `size`. With a `factor`, OpenCV samples by that."""
    library, _, name = resampler.partition("-")
    if library == "pillow":
        return _with_pillow(image, size, Image.Resampling[name.upper()], keep)
    if library == "float":
        return cropped(eight_bit(resized_in_floats(image, size, resampler)), keep)
    return cropped(Image.fromarray(_with_opencv(np.asarray(image), size, name, factor)), keep)


def eight_bit(values: NDArray[np.float32]) -> Image.Image:
    return Image.fromarray(np.clip(np.rint(values), 0, 255).astype(np.uint8))


def cropped(image: Image.Image, box: Box) -> Image.Image:
    return image if box == (0, 0, *image.size) else image.crop(box)


def resized_in_floats(image: Image.Image, size: Size, resampler: Resampler) -> NDArray[np.float32]:
    """Values on the scale of 0 to 255, neither rounded nor clipped, as torch and SciPy give them."""
    name = resampler.removeprefix("float-")

    def resize(channel: int) -> NDArray[Any]:
        band = np.asarray(image.getchannel(channel), dtype=np.float32)
        return _blurred_and_resized(band, size) if name == "gaussian" else _with_opencv(band, size, name)

    return np.dstack([resize(channel) for channel in range(3)])


def _with_opencv(pixels: NDArray[Any], size: Size, name: str, factor: float | None = None) -> NDArray[Any]:
    import cv2

    method = getattr(cv2, "INTER_LANCZOS4" if name == "lanczos" else f"INTER_{name.upper()}")
    if factor:
        return cv2.resize(pixels, None, fx=factor, fy=factor, interpolation=method)
    return cv2.resize(pixels, size, interpolation=method)


def _blurred_and_resized(band: NDArray[Any], size: Size) -> NDArray[Any]:
    """scikit-image's way: a Gaussian as wide as the shrink, then linear, with mirrored borders."""
    import cv2

    factors = np.divide(band.shape[::-1], size)
    sigmas = np.maximum((factors - 1) / 2, 1e-6)
    kernels = [cv2.getGaussianKernel(2 * int(4 * sigma + 0.5) + 1, sigma) for sigma in sigmas]
    band = cv2.sepFilter2D(band, -1, kernels[0], kernels[1], borderType=cv2.BORDER_REFLECT_101)
    for axis, factor, length in ((0, factors[1], size[1]), (1, factors[0], size[0])):
        at = (np.arange(length) + 0.5) * factor - 0.5
        low, last = np.floor(at).astype(np.int64), band.shape[axis] - 1
        first, second = (
            band.take(np.abs(last - np.abs(last - np.abs(n))), axis, mode="clip") for n in (low, low + 1)
        )
        band = first + (second - first) * np.expand_dims(at - low, 1 - axis).astype(np.float32)
    return band


def _with_pillow(image: Image.Image, size: Size, method: Image.Resampling, keep: Box) -> Image.Image:
    """Pillow resizes one axis at a time, and each line by itself: strips of a pass can run side by side."""
    if size == image.size:
        return cropped(image, keep)
    (w, h), (width, height) = image.size, size
    small = max(w * h, width * height) < _FEW_PIXELS
    # The order of the passes is known for these releases, and for images that are not slivers.
    if small or _PILLOW not in (12, 13) or h > _SLIVER * w or method == Image.Resampling.NEAREST:
        return cropped(image.resize(size, method), keep)
    image.load()  # before the threads share it
    left, top, right, bottom = keep
    passes = [(0, width, (left, right)), (1, height, (top, bottom))]
    vertical_first = _PILLOW == 13 and h - height > max(2 * (w - width), 0)
    for axis, length, kept in reversed(passes) if vertical_first else passes:
        image = _one_pass(image, axis, length, kept, method)
    return image


def _one_pass(
    image: Image.Image, axis: int, length: int, kept: Size, method: Image.Resampling
) -> Image.Image:
    """Resize along `axis` to `length`, and keep a range of it."""
    before, across = image.size[axis], image.size[1 - axis]

    def along(on_axis: int, on_other: int) -> Size:
        return (on_other, on_axis) if axis else (on_axis, on_other)

    if before == length:
        return cropped(image, (*along(kept[0], 0), *along(kept[1], across)))
    result = Image.new("RGB", along(kept[1] - kept[0], across), None)
    step = max(_STRIP_PIXELS // max(before, length), 128)

    def strip(start: int) -> None:
        end = min(start + step, across)
        part = image.crop((*along(0, start), *along(before, end))).resize(along(length, end - start), method)
        result.paste(part, along(-kept[0], start))

    side_by_side(strip, range(0, across, step))
    return result
