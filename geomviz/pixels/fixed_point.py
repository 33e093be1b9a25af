"""torch's resize of 8-bit images on a CPU: 16-bit weights, across and then down, rounded after each pass."""

import numpy as np

from geomviz.core.arrays import Bytes
from geomviz.pixels.interpolate import Taps, side_by_side

_BLOCK = 16
_MOST_BITS = 22


def in_fixed_point(pixels: Bytes, across: Taps, down: Taps) -> Bytes:
    """(rows, columns, channels) resampled. An axis that keeps its length is left alone."""
    for taps in (across, down):
        pixels = pixels.swapaxes(0, 1)
        if len(taps.indices) != len(pixels):
            pixels = _resampled_rows(pixels, taps)
    return pixels


def _resampled_rows(pixels: Bytes, taps: Taps) -> Bytes:
    starts = taps.indices[:, :1]
    weights = np.zeros(taps.weights.shape)
    np.add.at(weights, (np.arange(len(starts))[:, None], taps.indices - starts), taps.weights)  # the edge
    bits = next((n for n in range(_MOST_BITS) if weights.max() * 2 ** (n + 1) + 0.5 >= 2**15), _MOST_BITS)
    weights = np.trunc(weights * 2**bits + np.copysign(0.5, weights)) / 2**bits
    result = np.empty((len(starts), *pixels.shape[1:]), np.uint8)

    def fill(first: int) -> None:
        """As a product of matrices, in which doubles hold every sum exactly."""
        block = slice(first, first + _BLOCK)
        low, at = starts[first, 0], starts[block] - starts[first] + np.arange(weights.shape[1])
        band = np.zeros((len(at), at.max() + 1))
        np.put_along_axis(band, at, weights[block], axis=1)
        rows = pixels[low : low + band.shape[1]].astype(np.float64, order="C")
        sums = band[:, : len(rows)] @ rows.reshape(len(rows), -1)
        result[block] = (sums + 0.5).clip(0, 255).reshape(-1, *pixels.shape[1:])

    side_by_side(fill, range(0, len(result), _BLOCK))
    return result
