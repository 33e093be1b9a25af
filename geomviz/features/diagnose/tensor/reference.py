"""The tensor that a model should get, and what that says about how to read a dump."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from geomviz.differences.account import Account
from geomviz.differences.readings import likeliest_reading
from geomviz.features.diagnose.tensor.encoding import PixelEncoding
from geomviz.features.diagnose.tensor.storage.search import Storage
from geomviz.features.diagnose.tensor.storage.strided import DType, usual_type
from geomviz.formats.dumps import Dump
from geomviz.geometry.layout import Layout, Order, Shape
from geomviz.geometry.views import view_sizes
from geomviz.measuring.gaps import ROUNDING, gap
from geomviz.pixels.output import Output
from geomviz.pixels.photo import Photo
from geomviz.recipes.recipe import Recipe


@dataclass(frozen=True, eq=False)
class Reference:
    recipe: Recipe
    account: Account
    tensor: NDArray[Any]

    @classmethod
    def of(cls, recipe: Recipe, photo: Photo) -> "Reference":
        tensor, plan, account = recipe.tensor(photo), recipe.plan_image(photo), Account.of(recipe, photo.size)
        output = account.output.for_batch(plan)
        account = replace(account, plan=output.held(plan), output=output, shape=tensor.shape)
        return cls(recipe, account, tensor)

    @property
    def has_patches(self) -> bool:
        return "patch" in self.account.output.packing

    @property
    def pictures(self) -> list[NDArray[Any]]:
        return self.account.views(self.tensor) or []

    @property
    def size(self) -> tuple[int, int]:
        """Of the first view, with any zeros that pad it to the others."""
        if self.account.output.stacking == "padded" and not self.has_patches:
            width, height = map(
                max, zip(*view_sizes(self.account.plan), self.account.output.room, strict=True)
            )
            return width, height
        return view_sizes(self.account.plan)[0]

    @property
    def shape(self) -> Shape:
        """Of patches, that of the first view."""
        width, height = self.size
        return Shape(1 if self.has_patches else self.tensor.size // (3 * width * height), 3, height, width)

    @property
    def order(self) -> Order:
        return "NHWC" if self.account.output.packing.endswith("HWC") else "NCHW"

    @property
    def encoding(self) -> PixelEncoding:
        order = self.account.output.channel_order
        planes = [*map("RGB".index, order)]
        return PixelEncoding(order, self.account.gain[planes], self.account.offset[planes], None, None)

    def as_many_values(self, dump: Dump) -> NDArray[Any] | None:
        """The dump in the model's shape, if it has the length for that."""
        itemsize, spare = divmod(dump.data.size, self.tensor.size)
        dtype = dump.dtype or np.dtype(usual_type(itemsize))
        if spare or dtype.itemsize != itemsize:
            return None
        values = dump.data.view(dtype).reshape(self.tensor.shape)
        # Half as many float32 have the length of float16, but some of their low halves are no numbers.
        return values if dump.dtype or dtype == self.tensor.dtype or np.isfinite(values).all() else None

    def own_storage(self, dump: Dump) -> Storage | None:
        """The model's, if nearly all values are right when read so, or if they are only 0 and 1.

        No search is needed then. Nor could one tell such floats, which are mostly zero bytes, from uint8.
        """
        if (values := self.as_many_values(dump)) is None:
            return None
        far = gap(self.tensor, values, float(self.account.gain.max()), ROUNDING).beyond
        layout = Layout(self.order, self.shape, values.itemsize)
        is_bits = not dump.dims and values.dtype == self.tensor.dtype and np.isin(values, (0, 1)).all()
        return Storage(layout, values.dtype) if is_bits or far < 0.02 * values.size else None

    def unpatched(self, dump: Dump) -> tuple[Dump, NDArray[Any] | None]:
        """If the dump is patches, on any grid: its first view in NCHW, and all its values."""
        if not self.has_patches:
            return dump, None
        values, dtype = self.as_many_values(dump), dump.dtype or np.dtype("float32")
        if values is None and dump.data.size % (self.tensor.shape[-1] * dtype.itemsize) == 0:
            values = dump.data.view(dtype)
        if values is None or values.dtype.kind != "f":
            return dump, None
        values = values.reshape(dump.dims if math.prod(dump.dims) == values.size else -1)
        start = values.ravel()[: self.tensor.size]
        if values.size > start.size and not gap(self.tensor, start, self.account.level, ROUNDING).beyond:
            return _first_view(dump, values.dtype, self.account.output, self.size), values
        with np.errstate(all="ignore"):
            reading = likeliest_reading(self.account, values)
        is_declared = len(dump.dims) > 1 and dump.dims[-1] == self.tensor.shape[-1]
        if reading and "patch" in reading.output.packing:
            return _first_view(dump, values.dtype, reading.output, reading.sizes[0]), values
        if is_declared and values.size == self.tensor.size:
            return _first_view(dump, values.dtype, self.account.output, self.size), values
        return dump, None


def _first_view(dump: Dump, dtype: DType, output: Output, size: tuple[int, int]) -> Dump:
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
