"""The level sizes of image pyramids: Arm Compute Library's (ACL), and other libraries' rules beside it.

Each rule works on one side at a time, in upstream's float type and order.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from geomviz.core.errors import InputError
from geomviz.geometry.buffer import Buffer, Sides, TensorShape

Size = tuple[int, int]

HALF = np.float32(0.5)
ORB = np.float32(2**-0.25)
_ORB_TABLE = (HALF, ORB, ORB * ORB, ORB * ORB * ORB)
_LONGEST_SIDE = 2**30  # keeps every byte count within 64 bits


@dataclass(frozen=True)
class Shrink:
    """One side of one level: `base` x `factor` in float32, then rounded."""

    base: int
    factor: np.float32
    rounding: Callable[[float], int]

    @property
    def product(self) -> float:
        return float(np.float32(self.base) * self.factor)

    @property
    def side(self) -> int:
        return self.rounding(self.product)


@dataclass(frozen=True)
class Level:
    buffer: Buffer
    shrinks: tuple[Shrink, ...] = ()
    """How the width and the height came about; empty for level 0."""

    @property
    def size(self) -> Size:
        """The stored shape, which is not the computed one once a side has reached 0."""
        return self.buffer.shape.width, self.buffer.shape.height


def acl_levels(size: Size, count: int, scale: np.float32, element_bytes: int, padded: bool) -> list[Level]:
    """`CLPyramid::init`, or `init_auto_padding` if `padded`."""

    def level(shape: TensorShape, *shrinks: Shrink) -> Level:
        buffer = Buffer(shape, element_bytes)
        return Level(buffer.auto_padded() if padded else buffer, shrinks)

    levels = [level(TensorShape.of(*size))]
    for x, y in zip(*(_shrinks(side, count, scale, _acl_step) for side in size), strict=True):
        levels.append(level(levels[-1].buffer.shape.with_dim(0, x.side).with_dim(1, y.side), x, y))
    return levels


def openvx_sizes(size: Size, count: int, scale: np.float32) -> list[Size]:
    """The Khronos sample's set-up: ACL's table at ORB scale, and otherwise the product rounded up."""
    x, y = (_shrinks(side, count, scale, partial(Shrink, rounding=math.ceil)) for side in size)
    return [size, *((width.side, height.side) for width, height in zip(x, y, strict=True))]


def pyrdown_sizes(size: Size, count: int) -> list[Size]:
    """OpenCV's `pyrDown`: half, rounded up."""
    return [(-(-size[0] >> level), -(-size[1] >> level)) for level in range(count)]


def skimage_sizes(size: Size, count: int, downscale: float) -> list[Size]:
    """scikit-image's `pyramid_gaussian`: divided in double and rounded up, until neither side changes."""
    sizes = [size]
    while len(sizes) < count:
        size = math.ceil(size[0] / downscale), math.ceil(size[1] / downscale)
        if size == sizes[-1]:
            break
        sizes.append(size)
    return sizes


def orb_detector_sizes(size: Size, count: int, factor: float) -> list[Size]:
    """OpenCV's ORB detector: level 0 times the float32 reciprocal of factor^level, halves to even."""
    with np.errstate(over="ignore"):
        powers = (np.float64(np.float32(factor)) ** np.arange(count)).astype(np.float32)
    sides = np.rint(np.array(size, dtype=np.float32) * (1 / powers)[:, None])
    return [(int(width), int(height)) for width, height in sides]


def first_kept(side: int) -> int:
    """ACL's half pyramid keeps every second pixel: the odd ones of an even side, and the reverse."""
    return 1 - side % 2


def invalid_margins(sizes: list[Size]) -> list[Sides]:
    """For each level of a half pyramid, the rim into which the 5x5 blur has spread an undefined border."""
    margins = [Sides()]
    for width, height in sizes[:-1]:
        top, right, bottom, left = (margin + 2 for margin in margins[-1])
        margins.append(
            Sides((top + height % 2) // 2, (right + 1) // 2, (bottom + 1) // 2, (left + width % 2) // 2)
        )
    return margins


def safe_size(size: Size, count: int) -> Size:
    """The nearest size that halves exactly down to the last level. A tie goes up."""
    unit = 1 << (count - 1)
    width, height = (max((side + unit // 2) // unit, 1) * unit for side in size)
    return width, height


def _acl_step(side: int, scale: np.float32) -> Shrink:
    return Shrink(side + 1, scale, math.trunc)


def _shrinks(
    side: int, count: int, scale: np.float32, step: Callable[[int, np.float32], Shrink]
) -> list[Shrink]:
    """One side from level 1 on. At ORB scale each comes from the last level whose number divides by 4."""
    sides, shrinks = [side], []
    for level in range(1, count):
        if scale == ORB:
            shrink = Shrink(sides[(level - 1) // 4 * 4], _ORB_TABLE[level % 4], math.ceil)
        else:
            shrink = step(sides[-1], scale)
        if shrink.side > _LONGEST_SIDE:
            raise InputError(
                f"At scale {scale!s}, a side of level {level} passes {_LONGEST_SIDE:,} pixels. "
                "Use fewer levels, or a scale below 1."
            )
        sides.append(shrink.side)
        shrinks.append(shrink)
    return shrinks
