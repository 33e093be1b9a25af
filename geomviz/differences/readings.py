"""The packings and view sizes in which a tensor of some shape may hold its pictures."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from geomviz.differences.account import Account
from geomviz.geometry.views import view_sizes
from geomviz.measuring.patterns import Size
from geomviz.pixels.output import Output
from geomviz.pixels.tensor import unpacked


class Unpacking(NamedTuple):
    output: Output
    sizes: list[Size]

    def views(self, tensor: NDArray[Any]) -> list[NDArray[Any]]:
        return unpacked(tensor.reshape(self.output.shape(self.sizes)), self.sizes, self.output)


def likeliest_reading(reference: Account, tensor: NDArray[Any]) -> Unpacking | None:
    """The packing and the view sizes that give the smoothest picture."""
    return min(
        readings_of(reference, tensor.shape), key=lambda one: _roughness(one.views(tensor)), default=None
    )


def readings_of(reference: Account, shape: tuple[int, ...]) -> Iterator[Unpacking]:
    """The packings and view sizes that a tensor of this shape may have, the reference's first."""
    output, sizes, total = reference.output, view_sizes(reference.plan), math.prod(shape)
    outputs = [replace(output, packing=packing) for packing in ("NCHW", "NHWC")]
    if "patch" in output.packing:
        outputs = [output, replace(output, merge=1), replace(output, frames=1), *outputs]
        if output.frames > 1 and total == math.prod(output.shape(sizes)):
            outputs = outputs[:2]  # an empty frame would pass for the smooth half of a larger picture
    guesses = [sizes]
    if len(sizes) > 1 or reference.plan.cut:
        guesses.append(sizes[:1] * (total // (3 * math.prod(sizes[0]))))
    for one in outputs:
        one = one if math.prod(one.shape(sizes)) == total else replace(one, slots=0)
        if "patch" in one.packing or len(shape) < 3:
            own = [] if one.slots else [[size] for size in _sizes_like(sizes[0], one, total)]
        else:
            planes, height, width = shape[-3:] if one.packing == "NCHW" else (shape[-1], *shape[-3:-1])
            own = [[(width, height)] * math.prod(shape[:-3])] if planes == 3 else []
        for guess in (*guesses, *own):
            if guess and math.prod(one.shape(guess)) == total:
                yield Unpacking(one, guess)


def _sizes_like(size: Size, output: Output, total: int) -> Iterator[Size]:
    """The sizes of one view with this many values, in about these proportions or on its side."""
    step = output.patch * output.merge if "patch" in output.packing else 1
    cells = total // math.prod(replace(output, slots=0).shape([(step, step)]))
    for short in range(1, math.isqrt(cells) + 1):
        if cells % short == 0 and cells / short**2 < 3 * max(size) / min(size):
            yield from {(short * step, cells // short * step), (cells // short * step, short * step)}


def _roughness(pictures: Sequence[NDArray[Any]]) -> float:
    """A picture that is read rightly changes little from pixel to pixel."""
    values = pictures[0].astype(np.float32)
    steps = sum(float(np.abs(np.diff(values, axis=axis)).sum()) for axis in (0, 1))
    return steps / values.size
