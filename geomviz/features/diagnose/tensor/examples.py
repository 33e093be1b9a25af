"""Faulty dumps made from a photo, to try the diagnosis on."""

from collections.abc import Callable

import numpy as np

from geomviz.core.arrays import Bytes
from geomviz.core.files import File
from geomviz.formats.dumps import npy_file
from geomviz.pixels.photo import Photo
from geomviz.recipes.families.common import IMAGENET_MEAN, IMAGENET_STD


def _squashed(photo: Photo, width: int, height: int) -> Bytes:
    return np.asarray(photo.preview().resize((width, height)))


def _letterboxed(photo: Photo, side: int) -> Bytes:
    width, height = (max(1, round(n * side / max(photo.size))) for n in photo.size)
    margins = [((side - n) // 2, (side - n + 1) // 2) for n in (height, width)]
    return np.pad(_squashed(photo, width, height), [*margins, (0, 0)], constant_values=114)


def _reshaped(photo: Photo) -> File:
    values = _letterboxed(photo, 640)[..., ::-1] / np.float32(255)
    return npy_file("reshaped.npy", values.reshape(1, 3, 640, 640))


def _crossed_means(photo: Photo) -> File:
    values = (_squashed(photo, 224, 224)[..., ::-1] / 255 - IMAGENET_MEAN) / IMAGENET_STD
    return File("normalised.bin", values.transpose(2, 0, 1).astype(np.float32).tobytes())


def _padded_rows(photo: Photo) -> File:
    return File("frame.bin", np.pad(_squashed(photo, 720, 480).reshape(480, -1), [(0, 0), (0, 16)]).tobytes())


def _blocks(photo: Photo) -> File:
    values = (_letterboxed(photo, 320) - np.int16(128)).astype(np.int8)
    return File("npu-input.bin", np.pad(values, [(0, 0), (0, 0), (0, 13)]).tobytes())


EXAMPLES: dict[str, tuple[str, Callable[[Photo], File]]] = {
    "reshaped": ("Reshaped, not transposed", _reshaped),
    "means": ("RGB means on BGR data", _crossed_means),
    "stride": ("Padded rows", _padded_rows),
    "blocks": ("int8 in blocks of 16", _blocks),
}
"""A title and a maker for each."""
