"""Anything that stands for an image, as a `Photo`."""

import io
import os
import re
from typing import TYPE_CHECKING, Any, TypeAlias, Union

import numpy as np
from numpy.typing import NDArray

from geomviz.core.errors import InputError
from geomviz.core.files import File, PathLike
from geomviz.pixels.photo import Photo

if TYPE_CHECKING:
    from PIL.Image import Image

ImageLike: TypeAlias = Union[Photo, File, PathLike, tuple[int, int], "Image", NDArray[Any]]


def parse_size(text: str) -> tuple[int, int] | None:
    """Width and height from "640x480", or None if the text is no size."""
    match = re.fullmatch(r"\s*(-?\d{1,18})\s*[x×*,]\s*(-?\d{1,18})\s*", text, re.IGNORECASE)
    return (int(match[1]), int(match[2])) if match else None


def as_photo(image: ImageLike) -> Photo:
    if isinstance(image, Photo):
        return image
    if size := (parse_size(image) if isinstance(image, str) else image if isinstance(image, tuple) else None):
        return Photo.of_size(*size)
    from PIL import Image, ImageOps

    if isinstance(image, str | os.PathLike):
        image = File.read(image)
    if isinstance(image, File):
        try:
            upright = ImageOps.exif_transpose(Image.open(io.BytesIO(image.data))).convert("RGB")
        except OSError as error:
            raise InputError(f"{image.name} is not an image that can be read: {error}") from error
        return Photo(image.name, upright.size, lambda: upright)
    assert not isinstance(image, tuple)
    pixels = Image.fromarray(image) if isinstance(image, np.ndarray) else image
    return Photo("image", pixels.size, lambda: pixels if pixels.mode == "RGB" else pixels.convert("RGB"))
