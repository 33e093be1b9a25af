"""The tensor that a model should get for a photo, as pictures: its patches are put back together."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from geomviz.core.arrays import Floats
from geomviz.features.diagnose.tensor.encoding import PixelEncoding
from geomviz.features.diagnose.tensor.storage.strided import DType
from geomviz.formats.dumps import Dump
from geomviz.geometry.layout import Order, Shape
from geomviz.geometry.views import views
from geomviz.pixels.output import Output
from geomviz.pixels.photo import Photo
from geomviz.recipes.recipe import Recipe

_FLOATS: tuple[DType, ...] = (np.dtype("float32"), np.dtype("float16"))


@dataclass(frozen=True, eq=False)
class Reference:
    recipe: Recipe
    tensor_shape: tuple[int, ...]
    values: NDArray[Any]
    """(views, rows, columns, stored channels). Of a tensor of patches, only the first view."""
    source_rect: Floats
    """The whole source, in the first view's coordinates."""

    @classmethod
    def of(cls, recipe: Recipe, photo: Photo) -> "Reference":
        tensor, first = recipe.tensor(photo), views(recipe.plan_one(photo.size))[0]
        whole = Dump("", tensor.ravel().view(np.uint8), "", tensor.shape, tensor.dtype)
        picture = as_picture(whole, recipe.output, tensor.shape, first.size)
        values = picture.data.view(tensor.dtype).reshape(-1, *picture.dims[-3:])
        values = values if recipe.output.packing.endswith("HWC") else values.transpose(0, 2, 3, 1)
        return cls(recipe, tensor.shape, values, first.mapping.boxes((0, 0, *photo.size))[0])

    @property
    def shape(self) -> Shape:
        batch, height, width, channels = self.values.shape
        return Shape(batch, channels, height, width)

    @property
    def size(self) -> tuple[int, int]:
        return self.shape.width, self.shape.height

    @property
    def order(self) -> Order:
        return "NHWC" if self.recipe.output.packing.endswith("HWC") else "NCHW"

    @property
    def encoding(self) -> PixelEncoding:
        output = self.recipe.output
        mean, std = np.array([output.mean, output.std])[:, :: 1 if output.channel_order == "RGB" else -1]
        return PixelEncoding(output.channel_order, output.rescale / std, -mean / std, None, None)


def unpatched(dump: Dump, dtype: DType, output: Output, size: tuple[int, int]) -> Dump:
    """The first view, of this width and height, as a dump in NCHW."""
    (width, height), side, merge = size, output.patch, output.merge
    rows, columns = height // side, width // side
    # Each leads to (frame, channel, the axes of y, the axes of x).
    shape, axes = {
        "merged-patches": (
            (rows // merge, columns // merge, merge, merge, 3, output.frames, side, side),
            (5, 4, 0, 2, 6, 1, 3, 7),
        ),
        "patches": ((1, rows, columns, side, side, 3), (0, 5, 1, 3, 2, 4)),
        "patch-strip": ((1, 3, side, rows, columns, side), (0, 1, 3, 2, 4, 5)),
    }[output.packing]
    lines = 3 * side if output.packing == "patch-strip" else 1
    used = math.prod(shape) // lines
    patches = dump.data.view(dtype).reshape(lines, -1)[:, :used].reshape(shape)
    load = (
        f"np.frombuffer({dump.load}, {str(dtype)!r}).reshape({lines}, -1)[:, :{used}]"
        f".reshape{shape}.transpose{axes}[0].tobytes()"
    )
    data = patches.transpose(axes)[0].ravel().view(np.uint8)
    return replace(
        dump, data=data, dims=(1, 3, height, width), dtype=dtype, load=load, key=f"{dump.key} {shape}"
    )


def as_picture(dump: Dump, output: Output, shape: tuple[int, ...], size: tuple[int, int]) -> Dump:
    """The dump unpatched, if it is this model's patches: a tensor of `shape`, or another grid of them."""
    if "patch" not in output.packing:
        return dump
    for dtype in (dump.dtype,) if dump.dtype else _FLOATS:
        if dump.data.size == math.prod(shape) * dtype.itemsize:
            return unpatched(dump, dtype, output, size)
    if output.packing != "merged-patches" or dump.dims[-1:] != shape[-1:] or dump.dtype is None:
        return dump
    blocks, odd = divmod(dump.data.size, output.merge**2 * shape[-1] * dump.dtype.itemsize)
    if odd:
        return dump
    divisors = (n for n in range(1, math.isqrt(blocks) + 1) if blocks % n == 0)
    grids = (grid for n in divisors for grid in ((n, blocks // n), (blocks // n, n)))
    columns, rows = min(grids, key=lambda grid: abs(math.log(grid[0] * size[1] / (grid[1] * size[0]))))
    side = output.patch * output.merge
    return unpatched(dump, dump.dtype, output, (columns * side, rows * side))
