"""A dump cut into rows of one stride and type. Only a sample of the rows is ever looked at."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from geomviz.core.arrays import Bools, Bytes, Floats, Ints

DType = np.dtype[Any]
Levels = NDArray[np.int16]
UINT8 = np.dtype(np.uint8)

_BITS = np.log2(1 + np.arange(256, dtype=np.float32))
_SAMPLE = 2**18
_WIDEST = 2**18


def usual_type(itemsize: int) -> str:
    return {2: "float16", 4: "float32", 8: "float64"}.get(itemsize, "uint8")


def bits(differences: Levels) -> NDArray[np.float32]:
    """About what each difference costs to write down: low inside a picture, 5 to 6 in noise."""
    return _BITS[np.abs(differences)]


def plausible(values: NDArray[Any]) -> Bools:
    """Which floats have a size that pixels reach under some normalisation."""
    with np.errstate(invalid="ignore"):
        size = np.abs(values)
        sane: Bools = (size > (1e-4 if values.itemsize == 2 else 1e-7)) & (size < 1024)
    return sane


def is_noise(levels: Levels, below: Levels, axis: int | tuple[int, ...]) -> Bools:
    """Where values are rough, and no more like the next row's than like those of a far row."""
    near = bits(levels - below).mean(axis=axis)
    far = bits(levels - np.roll(below, len(below) // 3 + 1, axis=0)).mean(axis=axis)
    noise: Bools = (near > np.clip(1.2 * np.median(near), 2.4, 3)) & (near > 0.88 * far)
    return noise


@dataclass(frozen=True, eq=False)
class StridedView:
    data: Bytes
    stride: int
    dtype: DType
    _entropies: dict[int, float] = field(default_factory=dict, init=False)

    @property
    def rows(self) -> int:
        """Whole rows."""
        return self.data.size // self.stride

    @property
    def columns(self) -> int:
        return min(self.stride // self.dtype.itemsize, _WIDEST)

    def spread(self, start: int, stop: int, most: int = 160) -> Ints:
        """Evenly spaced rows, fewer where they are long."""
        count = min(max(24, _SAMPLE // self.columns), most, max(1, stop - start))
        return np.linspace(start, max(start, stop - 1), count).astype(np.int64)

    def values(self, rows: Ints) -> NDArray[Any]:
        strides = (self.stride, self.dtype.itemsize)
        whole = np.ndarray((self.rows, self.columns), self.dtype, self.data, strides=strides)
        return whole[np.minimum(rows, self.rows - 1)]

    def levels(self, rows: Ints) -> Levels:
        return self.as_levels(self.values(rows))

    def as_levels(self, values: NDArray[Any]) -> Levels:
        """Rows of values, from 0 to 255. A value that no picture could hold becomes noise."""
        if self.dtype.itemsize == 1:
            return values.astype(np.int16) + np.int16(128 * (self.dtype.kind == "i"))
        (low, high), size = self._range, self.dtype.itemsize
        with np.errstate(invalid="ignore", over="ignore"):
            scaled = (values.astype(np.float32) - low) * (255 / (high - low))
            sane = (np.abs(scaled - 128) < 512) & ((values == 0) | (np.abs(values) > 1e-12))
        noise = values.view(np.uint8)[:, (self.dtype.byteorder == ">") * (size - 1) :: size]
        return np.where(sane, scaled.clip(0, 255), noise).astype(np.int16)

    def left(self, rows: NDArray[Any]) -> NDArray[Any]:
        """The part of some rows that is unlikely to be padding."""
        return rows[:, : max(1, int(self.columns * 0.55))]

    @cached_property
    def top(self) -> Levels:
        """Rows that hold no chroma of 4:2:0."""
        return self.left(self.levels(self.spread(0, self.rows * 2 // 3)))

    def entropy(self, period: int) -> float:
        """Bits for each element when it is predicted from the pixel to its left, `period` elements back."""
        if period not in self._entropies:
            self._entropies[period] = _pixel_entropy(self.top, period)
        return self._entropies[period]

    @cached_property
    def _range(self) -> tuple[float, float]:
        values = self.left(self.values(self.spread(0, self.rows)))[:, ::5]
        sane = values[plausible(values) | (values == 0)].astype(np.float64)
        low, high = np.percentile(sane, [0.5, 99.5]).tolist() if sane.size else (0, 1)
        return low, max(high, low + 1e-6)


def _pixel_entropy(levels: Levels, period: int) -> float:
    pixels = levels[:, : levels.shape[1] // period * period].reshape(len(levels), -1, period)
    if pixels.shape[1] < 2:
        return 9.0
    steps = np.diff(pixels, axis=1).reshape(-1, period)
    # Channels change together and slopes go on, so a step may be cheaper given the step before it.
    given = np.diff(steps.ravel(), prepend=0).reshape(steps.shape)
    return float(np.minimum(_entropies(steps), _entropies(given)).mean())


def _entropies(samples: Levels) -> Floats:
    """Of each column, corrected for the bias of a small sample."""
    total, lanes = samples.shape
    codes = (samples & 0xFF) + 256 * np.arange(lanes)
    counts = np.bincount(codes.ravel(), minlength=256 * lanes).reshape(lanes, 256)
    entropy: Floats = -(counts * np.log2(np.maximum(counts, 1) / total) - (counts > 0)).sum(axis=1) / total
    return entropy
