"""Where each element of an image tensor lies in memory: named axes, each with a stride."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, TypeVar

import numpy as np
from numpy.typing import DTypeLike, NDArray

from geomviz.core.arrays import Bytes, Ints
from geomviz.core.errors import InputError, quoted

Order = Literal["NCHW", "NHWC", "NC1HWC2", "NV12", "I420", "I422", "YUYV", "UYVY"]
Index = TypeVar("Index", int, Ints)

AXES: dict[Order, tuple[str, ...]] = {
    "NCHW": ("n", "c", "h", "w"),
    "NHWC": ("n", "h", "w", "c"),
    "NC1HWC2": ("n", "c1", "h", "w", "c2"),
    "NV12": ("n", "h", "w"),
    "I420": ("n", "h", "w"),
    "I422": ("n", "h", "w"),
    "YUYV": ("n", "h", "w", "pair"),
    "UYVY": ("n", "h", "w", "pair"),
}
"""Outermost first. Where Y has a plane, `h` runs through that and on through the rows of U and V.

NV12 has those in pairs; I420 and I422 in two planes of half the stride.
A `pair` is a Y, and a U or a V by turns.
"""
Y_PLANE: dict[Order, int] = {"NV12": 2, "I420": 2, "I422": 1}
"""With the rows of Y that share a row of U and V."""
PLANAR_YUV: tuple[Order, ...] = ("I420", "I422")
PACKED_YUV: tuple[Order, ...] = ("YUYV", "UYVY")


class Shape(NamedTuple):
    """The sizes of a tensor, whatever their order in memory."""

    batch: int
    channels: int
    height: int
    width: int


@dataclass(frozen=True)
class Layout:
    order: Order
    shape: Shape
    itemsize: int = 1
    row_padding: int = 0
    """Unused bytes after each row."""
    block: int = 1
    """C2, the channels in each block of NC1HWC2."""

    @classmethod
    def of_dims(cls, order: Order, dims: Sequence[int], itemsize: int = 1) -> "Layout":
        """From the sizes of the axes, outermost first. Missing axes are 1; spare ones join the batch."""
        if min(dims, default=0) < 1:
            raise InputError(f"{quoted(tuple(dims))} is not a tensor's shape. Give sizes of at least 1.")
        inner = AXES[order][1:]
        size = dict.fromkeys(("c", "h", "w", "c1", "c2"), 1)
        size.update(zip(reversed(inner), reversed(dims), strict=False))
        batch = math.prod(dims[: -len(inner)])
        shape = Shape(batch, size["c"] * size["c1"] * size["c2"], size["h"], size["w"])
        return cls(order, shape, itemsize, block=size["c2"])

    @property
    def is_yuv(self) -> bool:
        return self.order in (*Y_PLANE, *PACKED_YUV)

    @property
    def sizes(self) -> dict[str, int]:
        """The length of each axis, outermost first."""
        n, c, h, w = self.shape
        h, w = h + chroma_rows(self.order, h), w + w % 2 * self.is_yuv
        size = {"n": n, "c": c, "h": h, "w": w, "c1": -(-c // self.block), "c2": self.block, "pair": 2}
        return {axis: size[axis] for axis in AXES[self.order]}

    @property
    def strides(self) -> dict[str, int]:
        """The bytes from one index to the next along each axis, outermost first."""
        strides, step = {}, self.itemsize
        for axis, size in reversed(self.sizes.items()):
            strides[axis] = step
            step = step * size + (self.row_padding if axis == "w" else 0)
        return dict(reversed(strides.items()))

    @property
    def row_stride(self) -> int:
        return self.strides["h"]

    @property
    def row_bytes(self) -> int:
        return self.row_stride - self.row_padding

    @property
    def nbytes(self) -> int:
        return self.shape.batch * self.strides["n"]

    def offset(self, n: Index, c: Index, h: Index, w: Index) -> Index:
        """The byte at which an element starts. Arrays of indices broadcast."""
        chroma, height = c > 0, self.shape.height
        if self.order in PLANAR_YUV:
            half_row = (c - 1) * chroma_rows(self.order, height) + h // Y_PLANE[self.order]
            start = height * self.row_stride
            in_chroma = start + (half_row * (self.row_stride // self.itemsize // 2) + w // 2) * self.itemsize
            in_luma = h * self.row_stride + w * self.itemsize
            return n * self.strides["n"] + in_luma + chroma * (in_chroma - in_luma)
        if self.is_yuv:
            w = w + chroma * (c - 1 - w % 2)
        if self.order == "NV12":
            h = h + chroma * (height + h // 2 - h)
        index = {"n": n, "c": c, "h": h, "w": w, "c1": c // self.block, "c2": c % self.block}
        index["pair"] = 1 * (chroma == (self.order == "YUYV"))
        offset: Index = sum(index[axis] * stride for axis, stride in self.strides.items())  # type: ignore[assignment]
        return offset

    def indices(self, offset: Index) -> dict[str, Index]:
        """The index along each axis of the element that starts at `offset`."""
        found = {}
        for axis, stride in self.strides.items():
            found[axis], offset = offset // stride, offset % stride
        return found

    def view(self, buffer: Bytes, dtype: DTypeLike) -> NDArray[Any]:
        """The buffer as an array with this layout's axes. The last row need not have its padding."""
        return np.ndarray(tuple(self.sizes.values()), dtype, buffer, strides=tuple(self.strides.values()))

    def picture(self, buffer: Bytes, dtype: DTypeLike, n: int = 0, step: int = 1) -> NDArray[Any]:
        """Every `step`-th row and column of one image, as (rows, columns, channels)."""
        _, channels, height, width = self.shape
        if self.is_yuv:
            rows, columns, planes = np.ogrid[:height:step, :width:step, :3]
            places, size = self.offset(np.array(n), planes, rows, columns), self.itemsize
            at_each_byte: NDArray[Any] = np.ndarray((buffer.size - size + 1,), dtype, buffer, strides=(1,))
            return at_each_byte[np.minimum(places, len(at_each_byte) - 1)]
        image = self.view(buffer, dtype)[n]
        blocks = image[None] if self.order == "NHWC" else image[..., None] if self.order == "NCHW" else image
        pixels: NDArray[Any] = blocks[:, ::step, ::step].transpose(1, 2, 0, 3)
        return pixels.reshape(*pixels.shape[:2], -1)[..., :channels]


def chroma_rows(order: Order, height: int) -> int:
    """The rows of memory that follow a Y plane of this height."""
    return -(-height // Y_PLANE[order]) if order in Y_PLANE else 0


def likely_order(dims: Sequence[int]) -> Order:
    """The order that a bare shape suggests: the channels are at the shorter end."""
    if len(dims) < 3 or dims[-1] >= dims[-3]:
        return "NCHW"
    return "NC1HWC2" if len(dims) == 5 and dims[-1] != 3 else "NHWC"


def misread(pixels: Bytes, written: Layout, read: Layout) -> Bytes:
    """What a reader of one layout sees in (rows, columns, channels) written as NCHW or NHWC."""
    buffer = np.zeros(max(written.nbytes, read.nbytes), np.uint8)
    written.view(buffer, np.uint8)[0] = pixels.transpose(
        ["hwc".index(axis) for axis in AXES[written.order][1:]]
    )
    return read.picture(buffer, np.uint8)
