"""Clipping boxes to an image: PaddlePaddle's `box_clip` and torchvision's `clip_boxes_to_image`."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from geomviz.core.arrays import Bools, Floats, Ints
from geomviz.core.errors import InputError, quoted
from geomviz.core.words import count
from geomviz.geometry.rectangles import sides

OUTCOMES = ("inside", "clipped", "collapsed", "inverted", "unchecked")
INSIDE, CLIPPED, COLLAPSED, INVERTED, UNCHECKED = range(len(OUTCOMES))


def paddle_limits(im_info: ArrayLike, dtype: DTypeLike = "float32") -> Floats:
    """The largest x and y that Paddle lets through, for each row of height, width and scale."""
    info = np.asarray(im_info, dtype=dtype).reshape(-1, 3)
    with np.errstate(all="ignore"):
        fraction, whole = np.modf(info[:, [1, 0]] / info[:, 2:])
    # C's round takes halves away from zero; numpy's takes them to the even neighbour.
    return np.asarray(whole + np.trunc(2 * fraction) - 1, dtype=np.float64)


def clamped(boxes: ArrayLike, limits: ArrayLike) -> Floats:
    """Each coordinate capped at its axis's limit, then raised to 0. NaN passes; as a limit it caps nothing.

    With the image's width and height as the limits, this is torchvision's rule.
    """
    corners, caps = _as_boxes(boxes), np.tile(limits, 2)
    return np.maximum(np.where(caps < corners, caps, corners), 0.0)


def paddle_clip(
    boxes: ArrayLike, im_info: ArrayLike, lod: Sequence[Sequence[int]], dtype: DTypeLike = "float32"
) -> Floats:
    """The batched operator, for N x 4 or N x k x 4 boxes, with its fault on a batch of one row."""
    corners, limits = _as_boxes(boxes), paddle_limits(im_info, dtype)
    check_one_level(lod)
    images = images_of(lod[0], len(corners), len(limits))
    if len(corners) == 1:
        # Upstream's slice of a one-row tensor is the whole tensor, so the last image's turn overwrites it.
        images[:] = len(lod[0]) - 2
    return clamped(corners, np.expand_dims(limits[images], tuple(range(1, corners.ndim - 1))))


def check_one_level(lod: Sequence[Sequence[int]]) -> None:
    if len(lod) != 1:
        raise InputError(
            f"box_clip needs one level of LoD offsets, and got {len(lod)}. Give one, like 0,2,5."
        )


def images_of(offsets: Sequence[int], rows: int, infos: int) -> Ints:
    """For each of `rows` box rows, the image that LoD offsets give it to."""
    counts: Ints = np.subtract(offsets[1:], offsets[:-1])
    if not len(counts) or offsets[0] != 0 or offsets[-1] != rows or (counts < 0).any():
        raise InputError(
            f"The LoD offsets are {quoted(list(offsets))}. They must start at 0, never fall, "
            f"and end at the number of boxes, {rows:,}."
        )
    if infos < len(counts):
        raise InputError(
            f"The LoD offsets describe {count(len(counts), 'image')}, but im_info has {count(infos, 'row')}. "
            "Give a row of height, width and scale for each image."
        )
    return np.repeat(np.arange(len(counts)), counts)


def outcomes(before: Floats, after: Floats, limited: Bools) -> Ints:
    """What became of each box, as an index into OUTCOMES. `limited` marks those that had an upper limit."""
    moved = (before != after).any(axis=1)
    inverted, flat = (sides(before) < 0).any(axis=1), (sides(after) == 0).any(axis=1)
    return np.select(
        [inverted, moved & flat, moved, limited], [INVERTED, COLLAPSED, CLIPPED, INSIDE], UNCHECKED
    )


def _as_boxes(boxes: ArrayLike) -> Floats:
    corners = np.asarray(boxes, dtype=np.float64)
    if not corners.size:
        return corners.reshape(0, 4)
    if corners.ndim < 2 or corners.shape[-1] != 4:
        raise InputError(
            f"The boxes have shape {corners.shape}. The last dimension must be 4: x1, y1, x2, y2."
        )
    return corners
