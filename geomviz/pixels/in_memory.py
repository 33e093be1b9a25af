"""Pillow images and arrays, taken as they are held: nothing is turned and no channel is reordered."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from geomviz.core.errors import InputError
from geomviz.core.limits import check_image_size
from geomviz.core.result import Finding
from geomviz.pixels.colour import as_rgb, eight_bit
from geomviz.pixels.image_files import decoding, orientation_of
from geomviz.pixels.photo import Original, Photo


@dataclass(frozen=True)
class _Held:
    pixels: Image.Image

    def __call__(self) -> Image.Image:
        return self.pixels

    def __reduce__(self) -> tuple[Any, ...]:
        """The pixels alone: the image of an opened file also holds its reader's state."""
        return _Held, (Image.frombytes("RGB", self.pixels.size, self.pixels.tobytes()),)


def photo_of_image(image: Image.Image, *findings: Finding) -> Photo:
    check_image_size(*image.size)
    with decoding("The Pillow image's source"):
        image.load()
        pixels, conversions = as_rgb(image, held=True)
    if (orientation := orientation_of(image)) != 1:
        text = (
            f"The Pillow image has EXIF orientation {orientation}, which is not applied: transformers would "
            "not apply it either. Pass the file, or call ImageOps.exif_transpose first."
        )
        conversions.append(Finding(text, "warning"))
    original = None
    if pixels is not image or orientation != 1:
        original = Original(image.copy().copy, image.mode, image.has_transparency_data, unapplied=orientation)
    return Photo("image", pixels.size, _Held(pixels), findings=(*findings, *conversions), original=original)


def photo_of_array(array: NDArray[Any]) -> Photo:
    _check_array(array)
    array = array[..., 0] if array.shape[2:] == (1,) else array
    if array.dtype in (np.uint8, np.bool_):
        return photo_of_image(Image.fromarray(array))
    narrowed, finding = eight_bit(array)
    image = Image.fromarray(narrowed)
    original = Original(partial(np.asarray, array.copy()), image.mode, bits=8 * array.itemsize)
    return replace(photo_of_image(image, finding), original=original)


def _check_array(array: NDArray[Any]) -> None:
    shape = array.shape
    if array.ndim != 2 and shape[2:] not in ((1,), (3,), (4,)):
        if array.ndim == 3 and shape[0] in (1, 3, 4):
            remedy = "Its channels seem to come first: pass array.transpose(1, 2, 0)."
        elif array.ndim == 4:
            remedy = "It seems to be a batch: pass one image, such as array[0]."
        else:
            remedy = "For a size alone, pass (width, height) as a tuple."
        raise InputError(f"The array has shape {shape}, not (H, W) or (H, W, 1, 3 or 4). {remedy}")
    check_image_size(shape[1], shape[0], "The array")
    if array.dtype.kind not in "bui" or (array.dtype.kind == "i" and array.min() < 0):
        raise InputError(
            f"The array holds {'negative ' * (array.dtype.kind == 'i')}{array.dtype} values, whose range is "
            "unknown. Pass uint8 pixels: for 0 to 1, (array * 255).round().astype('uint8'). "
            "For a normalised tensor, use diagnose_tensor."
        )
