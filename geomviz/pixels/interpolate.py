"""Resampling in floats, one axis after the other. Pixel centres are at whole positions."""

import os
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from geomviz.core.arrays import Bytes, Floats, Ints

T = TypeVar("T")
R = TypeVar("R")

_WORKERS = min(os.cpu_count() or 1, 8)
_BAND_VALUES = 2**19
_CUBIC = -0.75
_KERNELS: dict[str, tuple[int, Callable[[Floats], Floats]]] = {
    "bilinear": (1, lambda d: np.maximum(1 - d, 0)),
    "bicubic": (2, lambda d: _keys(d, -0.5)),
    "lanczos": (3, lambda d: np.sinc(d) * np.sinc(d / 3) * (d < 3)),
}


def side_by_side(work: Callable[[T], R], items: Iterable[T]) -> list[R]:
    """`work` on each item, on all cores. Pillow, OpenCV and numpy release the interpreter's lock."""
    queued = list(items)
    if len(queued) < 2 or _WORKERS == 1:
        return [work(item) for item in queued]
    with ThreadPoolExecutor(_WORKERS) as pool:
        return list(pool.map(work, queued))


class Taps(NamedTuple):
    """For each new pixel of an axis, a row of the old pixels that it mixes, and a row of their weights."""

    indices: Ints
    weights: Floats


def centres(before: int, after: int) -> Floats:
    """Where the pixels of a resized axis lie among the old ones."""
    return (np.arange(after) + 0.5) * (before / after) - 0.5


def corners(before: int, after: int) -> Floats:
    """As `centres`, if the first and the last pixel stay where they are."""
    return np.arange(after, dtype=np.float64) * ((before - 1) / max(after - 1, 1))


def asymmetric(before: int, after: int) -> Floats:
    """As `centres`, if only the first pixel stays where it is."""
    return np.arange(after, dtype=np.float64) * (before / after)


def linear(at: Floats, length: int) -> Taps:
    """Between the two nearest of `length` pixels. The edge is repeated."""
    indices = np.floor(at).astype(np.int64)[:, None] + np.arange(2)
    return Taps(indices.clip(0, length - 1), 1 - np.abs(indices - at[:, None]))


def cubic(at: Floats, length: int) -> Taps:
    """Keys' kernel over the four nearest, as in torch. The edge is repeated."""
    indices = np.floor(at).astype(np.int64)[:, None] + np.arange(-1, 3)
    return Taps(indices.clip(0, length - 1), _keys(np.abs(indices - at[:, None]), _CUBIC))


def _keys(d: Floats, a: float) -> Floats:
    return np.where(d <= 1, ((a + 2) * d - a - 3) * d * d + 1, a * (d - 1) * np.minimum(d - 2, 0) ** 2)


def antialiased(name: str, at: Floats, length: int) -> Taps:
    """Pillow's kernel, as wide as the shrink. What lies past the edge is left out."""
    (radius, kernel), scale = _KERNELS[name], max(length / len(at), 1)
    first, end = ((at + 1 + side * radius * scale).astype(np.int64).clip(0, length) for side in (-1, 1))
    indices = first[:, None] + np.arange((end - first).max())
    weights = kernel(np.abs(indices - at[:, None]) / scale) * (indices < end[:, None])
    return Taps(np.minimum(indices, length - 1), weights / weights.sum(axis=1, keepdims=True))


def gaussian(at: Floats, length: int) -> Taps:
    """scikit-image's way: a Gaussian as wide as the shrink, then linear. The edge is mirrored."""
    sigma = max((length / len(at) - 1) / 2, 1e-6)
    radius, low = int(4 * sigma + 0.5), np.floor(at)[:, None]
    bell = np.exp(-0.5 * (np.arange(-radius, radius + 1) / sigma) ** 2)
    share = at[:, None] - low
    weights = ((1 - share) * np.r_[bell, 0] + share * np.r_[0, bell]) / bell.sum()
    indices, last = low.astype(np.int64) + np.arange(-radius, radius + 2), length - 1
    return Taps(last - np.abs(last - indices % max(2 * last, 1)), weights)


def interpolated(pixels: Bytes, across: Taps, down: Taps) -> NDArray[np.float32]:
    """(rows, columns, channels) resampled, in bands that stay in the cache."""
    (height, width, channels), new_width = pixels.shape, len(across.indices)
    if len(down.indices) * width > 4 * height * new_width:  # much less work the other way round
        return interpolated(np.ascontiguousarray(pixels.swapaxes(0, 1)), down, across).swapaxes(0, 1)
    rows, row_weights = pixels.reshape(height, -1), down.weights.astype(np.float32)
    columns = (across.indices.T[..., None] * channels + np.arange(channels)).reshape(-1, new_width * channels)
    column_weights = across.weights.T.astype(np.float32).repeat(channels, axis=1)
    result = np.empty((len(down.indices), new_width * channels), np.float32)
    step = max(_BAND_VALUES // max(columns.size, rows[0].size * row_weights.shape[1]), 1)

    def fill(start: int) -> None:
        band = slice(start, start + step)
        mixed = np.einsum("ytx,yt->yx", rows[down.indices[band]].astype(np.float32), row_weights[band])
        result[band] = np.einsum("ytx,tx->yx", mixed.take(columns, axis=1, mode="wrap"), column_weights)

    side_by_side(fill, range(0, len(result), step))
    return result.reshape(-1, new_width, channels)


def bilinear(pixels: Bytes, across: Taps, down: Taps) -> Bytes:
    """For `linear` taps, in 16-bit integers: quicker than `interpolated`, and within two levels of it."""
    rows, channels = pixels.reshape(len(pixels), -1), pixels.shape[2]
    left, right = (across.indices.T[..., None] * channels + np.arange(channels)).reshape(2, -1)
    rightward, downward = (np.rint(256 * taps.weights[:, 1]).astype(np.uint16) for taps in (across, down))
    rightward = rightward.repeat(channels)
    result = np.empty((len(downward), len(rightward)), np.uint8)
    step = max(_BAND_VALUES // 2 // max(len(rightward), rows.shape[1]), 1)

    def widened(some: NDArray[np.uint16]) -> NDArray[np.uint16]:
        return _blend(some.take(left, 1, mode="wrap"), some.take(right, 1, mode="wrap"), rightward)

    def fill(start: int) -> None:
        band = slice(start, start + step)
        (above, below), share = down.indices[band].T, downward[band, None]
        if len(result) > len(rows):  # picking columns is the slow part, so it gets the fewer rows
            wide = widened(rows[above[0] : below[-1] + 1].astype(np.uint16))
            result[band] = _blend(wide[above - above[0]], wide[below - above[0]], share)
        else:
            result[band] = widened(
                _blend(rows[above].astype(np.uint16), rows[below].astype(np.uint16), share)
            )

    side_by_side(fill, range(0, len(result), step))
    return result.reshape(len(result), -1, channels)


def _blend(
    one: NDArray[np.uint16], other: NDArray[np.uint16], share: NDArray[np.uint16]
) -> NDArray[np.uint16]:
    """`share` is the other's, in 256ths. Both arrays are overwritten."""
    one *= 256 - share
    other *= share
    one += other
    one += 128
    one >>= 8
    return one
