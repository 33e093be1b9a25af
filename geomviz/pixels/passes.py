"""The tensors of a sliced model's passes, as one batch."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from geomviz.core.errors import InputError
from geomviz.geometry.plan import Plan
from geomviz.geometry.views import tile_rectangles

Shape = tuple[int, ...]


def pass_rectangles(plan: Plan) -> list[tuple[int, int, int, int]]:
    """What a sliced plan of one size gives the model: each slice, then perhaps the whole image."""
    rectangles = [*tile_rectangles(plan).astype(int).tolist(), [0, 0, *plan.source.size.at(0)]]
    return [(left, top, right, bottom) for left, top, right, bottom in rectangles[: plan.passes[0]]]


def joined(tensors: Sequence[NDArray[Any]]) -> NDArray[Any]:
    check_joinable([tensor.shape for tensor in tensors])
    return np.concatenate([tensor.reshape(_batched(tensor.shape)) for tensor in tensors])


def joined_shape(shapes: Sequence[tuple[Shape, int]]) -> Shape:
    """Of so many tensors of each shape, less those that do not go with the first."""
    first, batches = _batched(shapes[0][0]), [(_batched(shape), times) for shape, times in shapes]
    return sum(shape[0] * times for shape, times in batches if shape[1:] == first[1:]), *first[1:]


def joinable(shapes: Sequence[Shape]) -> bool:
    return len({_batched(shape)[1:] for shape in shapes}) == 1


def check_joinable(shapes: Sequence[Shape]) -> None:
    if not joinable(shapes):
        raise InputError(
            f"A slice gives a tensor of {list(shapes[0])} and the whole image one of {list(shapes[-1])}, "
            "which make no batch. Set slices.whole to false, and take the whole image without slices."
        )


def _batched(shape: Shape) -> Shape:
    """Three axes are one picture, unless the first is already a batch of one."""
    return (1, *shape) if len(shape) == 3 and shape[0] != 1 else shape
