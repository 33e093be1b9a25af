"""A user's points or boxes, of any shape, through a mapping."""

import math

import numpy as np
from numpy.typing import ArrayLike

from geomviz.core.arrays import Floats
from geomviz.core.errors import InputError
from geomviz.geometry.boxes import as_numbers
from geomviz.geometry.mapping import PointMap


def mapped(mapping: PointMap, coordinates: ArrayLike) -> Floats:
    array, sizes = as_numbers(coordinates, "Coordinates"), len(mapping.scale)
    if not array.size:
        return array.reshape(0, 2) if array.ndim == 1 else array
    if array.shape[-1:] not in ((2,), (4,)):
        raise InputError(f"Coordinates have shape {array.shape}. Give rows of x, y or of x1, y1, x2, y2.")
    if sizes != 1:
        array = np.atleast_2d(array)
        if len(array) not in (1, sizes):
            raise InputError(f"The plan has {sizes:,} sizes. Give one row of coordinates, or one for each.")
        array = np.broadcast_to(array, (sizes, *array.shape[1:]))
        if array.ndim > 2:
            mapping = mapping.take(np.arange(sizes).repeat(math.prod(array.shape[1:-1])))
    return (mapping.boxes if array.shape[-1] == 4 else mapping.points)(array).reshape(array.shape)
