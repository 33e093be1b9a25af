"""How Arm Compute Library (ACL) shapes a tensor and lays it out in memory."""

import operator
from dataclasses import dataclass, replace
from itertools import accumulate
from math import prod
from typing import Literal, NamedTuple

Format = Literal["U8", "S16", "U16", "F16", "RGB888", "S32", "F32", "RGBA8888"]
ELEMENT_BYTES: dict[Format, int] = {
    "U8": 1,
    "S16": 2,
    "U16": 2,
    "F16": 2,
    "RGB888": 3,
    "S32": 4,
    "F32": 4,
    "RGBA8888": 4,
}


class Sides(NamedTuple):
    """Padding or a border, in elements, in ACL's order."""

    top: int = 0
    right: int = 0
    bottom: int = 0
    left: int = 0

    def along(self, axis: int) -> tuple[int, int]:
        """The sides before and after the data, along x (0) or y (1)."""
        return (self.top, self.bottom) if axis else (self.left, self.right)

    def around(self, size: tuple[int, int]) -> tuple[int, int, int, int]:
        """The corners of data of this size with its padding. The first element is at 0, 0."""
        return -self.left, -self.top, size[0] + self.right, size[1] + self.bottom


NO_SIDES = Sides()
AUTO_PADDING = Sides(top=4, right=36, bottom=4, left=4)


@dataclass(frozen=True)
class TensorShape:
    """As in ACL: x first. Make one with `of`."""

    dims: tuple[int, ...]
    """The dimensions that count towards the rank. Empty once a zero has wiped the shape."""

    @classmethod
    def of(cls, *dims: int) -> "TensorShape":
        """Trailing dimensions of size 1 are dropped, down to rank 1."""
        while len(dims) > 1 and dims[-1] == 1:
            dims = dims[:-1]
        return cls(dims)

    @property
    def rank(self) -> int:
        return len(self.dims)

    @property
    def width(self) -> int:
        return self.dim(0)

    @property
    def height(self) -> int:
        return self.dim(1)

    def dim(self, axis: int) -> int:
        """Past the rank a dimension reads as 1, or as 0 in a wiped shape."""
        return self.dims[axis] if axis < self.rank else int(self.rank > 0)

    def with_dim(self, axis: int, size: int) -> "TensorShape":
        """`TensorShape::set`: 0 wipes every dimension, and any other size revives wiped ones as 1."""
        if size == 0:
            return TensorShape(())
        dims = [*self.dims, *[1] * (axis + 1 - self.rank)]
        dims[axis] = size
        return TensorShape.of(*dims)


@dataclass(frozen=True)
class Buffer:
    """ACL's `TensorInfo`: a shape with padding around each plane."""

    shape: TensorShape
    element_bytes: int = 1
    padding: Sides = NO_SIDES

    @property
    def padded_size(self) -> tuple[int, int]:
        """Width and height of one plane with its padding, in elements."""
        top, right, bottom, left = self.padding
        return left + self.shape.width + right, top + self.shape.height + bottom

    @property
    def row_bytes(self) -> int:
        return self.padded_size[0] * self.element_bytes

    @property
    def plane_bytes(self) -> int:
        return self.padded_size[1] * self.row_bytes

    @property
    def strides_bytes(self) -> tuple[int, ...]:
        """One for each dimension, at least two, and none for a wiped shape."""
        planes = accumulate(self.shape.dims[2:], operator.mul, initial=self.plane_bytes)
        strides = (self.element_bytes, self.row_bytes, *planes)
        return strides[:-1] if self.shape.rank else ()

    @property
    def offset_bytes(self) -> int:
        """Where the first element lies."""
        return self.byte_at(0, 0)

    @property
    def total_bytes(self) -> int:
        return self.plane_bytes * prod(self.shape.dims[2:]) if self.shape.rank else 0

    def byte_at(self, x: int, y: int) -> int:
        """Where an element of the first plane lies. It may be in the padding, or outside the buffer."""
        return (self.padding.top + y) * self.row_bytes + (self.padding.left + x) * self.element_bytes

    def extended(self, padding: Sides) -> "Buffer":
        """`extend_padding`: the larger value on each side. It equals `self` if no side grew."""
        return replace(self, padding=Sides(*map(max, self.padding, padding)))

    def auto_padded(self) -> "Buffer":
        """`auto_padding`: rank 1 gets none above or below, and a wiped shape none at all."""
        by_rank = {0: NO_SIDES, 1: AUTO_PADDING._replace(top=0, bottom=0)}
        return self.extended(by_rank.get(self.shape.rank, AUTO_PADDING))

    def formula(self) -> str:
        """How the layout of one plane comes about."""
        (top, right, bottom, left), element, row = self.padding, self.element_bytes, self.row_bytes
        return (
            f"row = ({left} + {self.shape.width} + {right}) × {element} = {row} bytes; "
            f"first element at {top} × {row} + {left} × {element} = {self.offset_bytes}; "
            f"total = ({top} + {self.shape.height} + {bottom}) × {row} = {self.plane_bytes}"
        )

    def layout(self) -> dict[str, object]:
        """The layout as JSON keys."""
        return {
            "padding": self.padding._asdict(),
            "strides_bytes": self.strides_bytes,
            "offset_bytes": self.offset_bytes,
            "total_bytes": self.total_bytes,
        }
