"""Anything that stands for an image, as a `Photo`. A size loads no imaging library."""

import os
import re
from typing import TYPE_CHECKING, Annotated, Any, TypeAlias, Union

import numpy as np
from numpy.typing import NDArray

from geomviz.core.errors import InputError, quoted
from geomviz.core.files import File, PathLike
from geomviz.core.signature import Input
from geomviz.pixels import examples
from geomviz.pixels.photo import Photo

if TYPE_CHECKING:
    from PIL.Image import Image

ImageLike: TypeAlias = Annotated[
    Union[Photo, File, PathLike, tuple[int, int], "Image", NDArray[Any]], Input("image", "IMAGE")
]

IMAGE_SUFFIXES = (
    *(".jpg", ".jpeg", ".jfif", ".mpo", ".png", ".webp", ".tif", ".tiff"),
    *(".bmp", ".gif", ".avif", ".heic", ".heif", ".hif"),
)
_SIZE = re.compile(r"(-?\d{1,18})\s*[x×*,\s]\s*(-?\d{1,18})(?:\s*px)?", re.IGNORECASE)
_NEARLY_A_SIZE = re.compile(r"(?:[-\d\s.,:;x×*()\[\]kpwh=]|by)*", re.IGNORECASE)
_SIZE_REMEDY = "Give width x height in whole pixels, such as 640x480."


def parse_size(text: str) -> tuple[int, int] | None:
    """Width and height from "640x480", or None if the text is no size."""
    match = _SIZE.fullmatch(" ".join(text.split()))
    return (int(match[1]), int(match[2])) if match else None


def typed_photo(text: str) -> Photo:
    """The stand-in for a typed size. It never looks for a file, so it suits text from a browser."""
    if size := parse_size(text):
        return Photo.of_size(*size)
    raise InputError(f"{quoted(text)} is not a size. {_SIZE_REMEDY}")


def as_photo(image: ImageLike) -> Photo:
    """Text such as "640x480" is a size, unless a file has that name. "example:coffee" is a bundled photo."""
    if isinstance(image, Photo):
        return image
    if isinstance(image, str) and image.startswith(examples.PREFIX):
        return examples.photo(image)
    if isinstance(image, tuple | list):
        if len(image) != 2 or not all(isinstance(side, int | np.integer) for side in image):
            raise InputError(f"{quoted(image)} is not a size. Give (width, height) in whole pixels.")
        return Photo.of_size(int(image[0]), int(image[1]))
    if isinstance(image, str) and not os.path.isfile(image):  # noqa: PTH113 - Path raises on a long name
        if size := parse_size(image):
            return Photo.of_size(*size)
        if _NEARLY_A_SIZE.fullmatch(image):
            raise InputError(f"{quoted(image)} is neither a file nor a size. {_SIZE_REMEDY}")
        if "://" in image:
            raise InputError(f"{quoted(image)} is an address. Download the image and give its path.")
    return _with_pixels(image)


def _with_pixels(image: object) -> Photo:
    from PIL.Image import Image

    from geomviz.pixels.image_files import read_photo
    from geomviz.pixels.in_memory import photo_of_array, photo_of_image

    if isinstance(image, str | os.PathLike):
        return read_photo(File.read(image))
    if isinstance(image, File):
        return read_photo(image)
    if isinstance(image, Image):
        return photo_of_image(image)
    if isinstance(image, np.ndarray):
        return photo_of_array(image)
    raise InputError(
        f"The image is of type {type(image).__name__}. Give a path, a size, a Pillow image or a numpy array."
    )
