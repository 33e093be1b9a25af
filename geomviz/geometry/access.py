"""ACL's `AccessWindowRectangle`: the padding that a kernel needs, and the window it gets without it.

Whatever is multiplied by a scale is float32, rounded after each operation, then truncated toward zero.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike, NDArray

from geomviz.core.arrays import Ints
from geomviz.core.errors import InputError
from geomviz.geometry.buffer import NO_SIDES, Buffer, Sides
from geomviz.geometry.window import Region, Span, Window, validate


@dataclass(frozen=True)
class Reach:
    """An access along one axis: `size` elements from position × `scale` + `offset`."""

    offset: int
    size: int
    scale: np.float32

    def starts(self, positions: ArrayLike) -> Ints:
        return self._origins(positions).astype(np.int64)

    def ends(self, positions: ArrayLike) -> Ints:
        return (self._origins(positions) + self.size).astype(np.int64)

    def bounds(self, span: Span) -> tuple[int, int]:
        """The first element touched, and the one just past the last."""
        return int(self.starts(span.start)), int(self.ends(span.last))

    def _origins(self, positions: ArrayLike) -> NDArray[np.float32]:
        return np.asarray(positions, dtype=np.float32) * self.scale + self.offset


@dataclass(frozen=True)
class Access:
    """The rectangle that a kernel reads or writes at each position of its window."""

    x: int
    y: int
    width: int
    height: int
    scale_x: float = 1.0
    scale_y: float = 1.0

    def __post_init__(self) -> None:
        for name in ("width", "height", "scale_x", "scale_y"):
            if (value := getattr(self, name)) < 0:
                raise InputError(f"An access has {name} {value}, so ACL asserts. It must not be negative.")

    @property
    def axes(self) -> tuple[Reach, Reach]:
        return (
            Reach(self.x, self.width, np.float32(self.scale_x)),
            Reach(self.y, self.height, np.float32(self.scale_y)),
        )

    def rects(self, positions: Ints) -> Ints:
        """The corners of the access at each of (N, 2) positions."""
        (across, down), (x, y) = self.axes, positions.T
        return np.stack([across.starts(x), down.starts(y), across.ends(x), down.ends(y)], axis=-1)


@dataclass(frozen=True)
class Tensor:
    buffer: Buffer
    resizable: bool = True
    """True until it is allocated: its padding may still grow."""


def needed_padding(buffer: Buffer, access: Access, window: Window) -> Sides:
    """`get_needed_padding`."""
    across, down = access.axes
    if not (across.scale and down.scale):
        raise InputError("An access has scale 0, so ACL asserts. Use a positive scale.")
    (left, right), (top, bottom) = across.bounds(window[0]), down.bounds(window[1])
    beyond = -top, right - buffer.shape.width, bottom - buffer.shape.height, -left
    return Sides(*(max(0, side) for side in beyond))


def update_padding(tensor: Tensor, access: Access, window: Window) -> Tensor:
    """`update_padding_if_needed`: a resizable tensor gets the padding that the access needs."""
    if not tensor.resizable:
        return tensor
    return replace(tensor, buffer=tensor.buffer.extended(needed_padding(tensor.buffer, access, window)))


def update_window(tensor: Tensor, access: Access, window: Window) -> tuple[Window, bool]:
    """`update_window_if_needed`: the window that fits a tensor which cannot be resized, and ACL's flag.

    Opposite paddings count as one pool, so the result can still reach past the padding on one side.
    """
    buffer = tensor.buffer
    if tensor.resizable or buffer.extended(needed_padding(buffer, access, window)) == buffer:
        return window, False
    across, down = access.axes
    width, height, element = buffer.shape.width, buffer.shape.height, buffer.element_bytes

    rows = buffer.padded_size[1]
    y, rows_in_front, y_changed = _shrink(window[1], down, height, buffer.padding.top, rows)

    row_bytes = buffer.row_bytes if buffer.shape.rank > 1 else buffer.total_bytes
    bytes_in_front = _int32(buffer.offset_bytes - rows_in_front * buffer.row_bytes)
    front = math.trunc(min(bytes_in_front, row_bytes - width * element) / element)
    x, _, x_changed = _shrink(window[0], across, width, front, row_bytes // element)

    shrunk = x, y, *window[2:]
    validate(shrunk)
    return shrunk, x_changed or y_changed


def update_window_and_padding(
    window: Window, tensors: Sequence[Tensor], accesses: Sequence[tuple[int | None, Access]]
) -> tuple[Window, bool, list[Tensor]]:
    """Each access shrinks the window once, in order; then each tensor is padded for what is left.

    An access comes with the index of its tensor, or None for none. The flag reports the window alone.
    """
    present = [(index, access) for index, access in accesses if index is not None]
    changed, padded = False, list(tensors)
    for index, access in present:
        window, shrank = update_window(tensors[index], access, window)
        changed |= shrank
    for index, access in present:
        padded[index] = update_padding(padded[index], access, window)
    return window, changed, padded


def valid_region(
    buffer: Buffer, access: Access, window: Window, source: Region, border: Sides = NO_SIDES
) -> Region:
    """`compute_valid_region`: what a write leaves valid, given the input's region and an undefined `border`.

    The access's offset moves the start and not the end, and a size of 0 wipes the sizes set before it.
    """
    anchor = [source.start(axis) for axis in range(max(len(source.anchor), buffer.shape.rank, 1))]
    shape = source.shape
    for axis in range(max(1, buffer.shape.rank)):
        span = window[axis] if axis < len(window) else Span(0, 1)
        if axis < 2:
            reach, (before, after) = access.axes[axis], border.along(axis)
            start = max(int(span.start * reach.scale), anchor[axis] + before) + reach.offset
            end = min(anchor[axis] + shape.dim(axis) - after, int(span.last * reach.scale + reach.size))
        else:
            start, end = max(span.start, anchor[axis]), min(span.end, shape.dim(axis))
        anchor[axis], shape = start, shape.with_dim(axis, end - start)
    return Region(tuple(anchor), shape)


def _shrink(span: Span, reach: Reach, length: int, front: int, pitch: int) -> tuple[Span, int, bool]:
    """Fit one axis to data of `length`, with `front` elements of room before it and `pitch` in all.

    Gives the span, how much of the room in front it uses, and whether ACL counts it as changed.
    """
    low, high = reach.bounds(span)
    stride = span.step * reach.scale
    used, changed = 0, False
    if low < 0:
        if low < -front:
            start = low + _whole_steps(-front - low, stride) - reach.offset
            span, changed = span._replace(start=min(int(start / reach.scale), span.end)), True
        used = max(0, math.floor(-span.start * reach.scale) - reach.offset)
    if high > max(length, pitch - used):
        end = int(high - _whole_steps(high - (pitch - used), stride) + stride - reach.offset - reach.size)
        span, changed = span._replace(end=max(span.start, int(end / reach.scale))), True
    return span, used, changed


def _whole_steps(distance: int, stride: np.float32) -> int:
    """`distance` rounded up to a multiple of the truncated `stride`, as `adjust_up` and `adjust_down` do."""
    if stride < 1:
        raise InputError(
            f"The window must shrink, but its step times the access's scale is {stride:g}, so ACL asserts. "
            "Use a larger step, or pad the tensor."
        )
    return distance + -distance % int(stride)


def _int32(value: int) -> int:
    return (value + 2**31) % 2**32 - 2**31
