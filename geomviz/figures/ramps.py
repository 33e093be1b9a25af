"""Colours that stand for amounts."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from geomviz.core.arrays import Bytes
from geomviz.figures.theme import Style

AMOUNT = ("#46307e", "#3b5a8e", "#2a7f8e", "#21a286", "#5bc863", "#b0dc32", "#fbe625")
ERROR = ("#14161f", "#4a2a8c", "#9c3090", "#ec5c4c", "#fdb53c", "#fffbd0")
_ERROR_LEVELS = (0, 1, 4, 16, 64, 255)
ERROR_KEY = {
    "Pixel off by 1" if level == 1 else str(level): Style(fill=colour)
    for level, colour in zip(_ERROR_LEVELS[1:], ERROR[1:], strict=True)
}


def levels_of(colour: str) -> Bytes:
    return np.frombuffer(bytes.fromhex(colour.removeprefix("#")), dtype=np.uint8)


def along(ramp: Sequence[str], places: ArrayLike) -> Bytes:
    """Red, green and blue at each place, where 0 is the ramp's first colour, 1 its second, and so on."""
    channels = np.transpose([levels_of(colour) for colour in ramp])
    mixed = [np.interp(np.asarray(places, dtype=np.float64), range(len(ramp)), levels) for levels in channels]
    return np.stack(mixed, axis=-1).round().astype(np.uint8)


def error_colours(levels: ArrayLike) -> Bytes:
    """For differences in 8-bit levels. The scale is fixed, so that noise never looks like a fault."""
    logarithms = np.log1p(np.asarray(levels, dtype=np.float64))
    return along(ERROR, np.interp(logarithms, np.log1p(_ERROR_LEVELS), range(len(ERROR))))
