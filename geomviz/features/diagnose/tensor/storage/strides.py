"""The row stride, whatever the type and layout: the distance at which a picture's edges come round again."""

import math
from dataclasses import dataclass

import numpy as np

from geomviz.core.arrays import Bytes, Floats
from geomviz.features.diagnose.tensor.storage.strided import StridedView

_PIXEL_BYTES = (1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 64, 128)
_MAX_STRIDE = 2**17
_STRETCH = 2**19 - _MAX_STRIDE - 1
_STRETCHES = 5
_FEWEST_ROWS = 6
_MULTIPLES = range(2, 25)
_SHORTEST_PART = 32
_PROBES, _PROBE_LENGTH = 96, 384
_GRAIN = 6
"""Elements that are averaged along a row, to even out noise."""
_GOLDEN = 0.6180339887
"""Its multiples spread evenly, in step with no stride."""


@dataclass(frozen=True, eq=False)
class Autocorrelation:
    """How strongly the slopes of the bytes repeat, at each distance."""

    strength: Floats
    noise: float
    """The strength that random bytes may reach by chance."""
    size: int

    @classmethod
    def of(cls, data: Bytes) -> "Autocorrelation":
        stretches = _stretches(data)
        pixel = _pixel_bytes(stretches)
        slopes = np.sign(_differences(stretches, pixel)).astype(np.float32)
        longest = min(_MAX_STRIDE, data.size // _FEWEST_ROWS)
        length = 1 << (slopes.shape[1] + longest + 1).bit_length()
        power = sum(np.abs(np.fft.rfft(row, length)) ** 2 for row in slopes)
        sloped = max(1, int(np.count_nonzero(slopes)))
        correlation = np.fft.irfft(power)[: longest + 1].astype(np.float64) / sloped
        # A smooth picture correlates at every short distance, and its rows at twice their stride.
        halfway = np.arange(longest + 1) // (2 * pixel) * pixel
        strength = correlation - np.maximum(correlation[halfway], 0) / 2
        fading = np.minimum.accumulate(correlation[::pixel]) > 0.05
        strength[: min(max(4, 2 * int(fading.sum())), 24) * pixel] = 0
        return cls(strength, 4.5 / np.sqrt(sloped), data.size)

    def strides(self) -> set[int]:
        """The likeliest, and their parts, as a pattern may hide the true one. Empty if there are no rows."""
        peaks = self._peaks()
        parts = {lag // n for lag in peaks for n in (2, 3, 4) if lag % n == 0}
        return {*peaks, *(part for part in parts if part >= _SHORTEST_PART)}

    def _peaks(self, count: int = 3) -> list[int]:
        clear = np.flatnonzero(self.strength > max(1.5 * self.noise, 0.04))
        faint = np.flatnonzero(self.strength > max(self.noise, 0.004))
        whole = faint[self.size % faint == 0]
        strongest = {
            int(lag) for lags in (whole, clear) for lag in lags[np.argsort(-self.strength[lags])[:count]]
        }
        fractions = {lag // n for lag in strongest for n in _MULTIPLES if lag % n == 0} & set(faint.tolist())
        ranked = sorted(strongest | fractions, key=self.evidence, reverse=True)
        return [lag for lag in ranked[: 2 * count] if self.evidence(lag) > self.evidence(ranked[0]) - 8]

    def evidence(self, stride: int) -> float:
        """A pattern may repeat best after a few rows, so a stride shares in the peaks of its multiples."""
        own, *multiples = np.append(self.strength[stride::stride][: _MULTIPLES.stop], [0, 0])
        strength = max(own, min(3 * own, 0.95 * max(multiples)), self.noise)
        share = strength / max(self.strength.max(), self.noise)
        return float(10 * np.log(share)) - (6 if self.size % stride else 0)


def smooth_strides(data: Bytes) -> set[int]:
    """For when grain drowns the peaks: the divisors of the size that are far smoother than the rest."""
    side = math.isqrt(data.size)
    plausible = range(max(_SHORTEST_PART, side // 2), min(8 * side, _MAX_STRIDE))
    divisors = [n for n in plausible if data.size % n == 0]
    found: set[int] = set()
    for dtype in map(np.dtype, ("uint8", "float16", "float32", ">f4")):
        if strides := [n for n in divisors if n % dtype.itemsize == 0]:
            view = StridedView(data, strides[0], dtype)
            roughness = {stride: _roughness(view, stride) for stride in strides}
            smoothest = min(strides, key=roughness.__getitem__)
            if roughness[smoothest] < np.median([*roughness.values()]) - 1:
                found.add(smoothest)
    return found


def stride_evidence(
    strides: list[int], view: StridedView, autocorrelation: Autocorrelation
) -> dict[int, float]:
    """Points for each stride. The right one has a peak, and gives the smoothest picture."""
    roughness = {stride: _roughness(view, stride) for stride in strides}
    least, points = min(roughness.values()), {}
    for stride, rough in roughness.items():
        without_peak = -11 if autocorrelation.size % stride else -5
        points[stride] = max(autocorrelation.evidence(stride), without_peak) - 7 * min(rough - least, 2)
    return points


def _roughness(view: StridedView, stride: int) -> float:
    """The log of the mean square step down: from row to row, and from three rows to the next three.

    Every stride is probed at the same places, and on the strided view's scale.
    """
    size, itemsize = view.data.size, view.dtype.itemsize
    length = min(_PROBE_LENGTH, size // itemsize // (8 * _GRAIN) * _GRAIN)
    if not length or not view.columns:
        return 0
    runs = np.ndarray((size - length * itemsize, length), view.dtype, view.data, strides=(1, itemsize))
    starts = (np.arange(_PROBES) * _GOLDEN % 1 * 0.9 * size).astype(np.int64)
    starts -= starts % view.stride % itemsize
    rows = np.array([view.as_levels(runs[(starts + n * stride) % len(runs)]) for n in range(6)])
    rows = rows.reshape(6, _PROBES, -1, _GRAIN).mean(axis=3)
    fine, coarse = np.diff(rows, axis=0), rows[3:].mean(axis=0) - rows[:3].mean(axis=0)
    squares = np.square(fine).mean(axis=(0, 2)), np.square(coarse).mean(axis=1)
    # The few probes that cross a letterbox's edge or the end of a plane would outweigh all the others.
    return float(np.mean([np.log(np.minimum(s, np.percentile(s, 85)).mean() + 0.05) for s in squares]))


def _stretches(data: Bytes) -> Bytes:
    """A few evenly spaced runs of bytes, so that a huge dump costs no more than a small one."""
    count = min(_STRETCHES, -(-data.size // _STRETCH))
    length = min(_STRETCH, data.size // count)
    starts = (np.arange(count) + 0.5) * data.size / count - length / 2
    return np.stack([data[start : start + length] for start in starts.astype(int)])


def _differences(stretches: Bytes, lag: int) -> np.typing.NDArray[np.int8]:
    """Wrapped around, which makes signed and unsigned bytes alike."""
    return (stretches[:, lag:] - stretches[:, :-lag]).view(np.int8)


def _pixel_bytes(stretches: Bytes) -> int:
    """The short distance at which bytes differ least."""
    if stretches.shape[1] <= 2 * _PIXEL_BYTES[-1]:
        return 1
    sample = stretches[:, ::7]
    roughness = {
        lag: np.log1p(np.abs(_differences(stretches, lag)[:, ::7].astype(np.float32))).mean()
        for lag in _PIXEL_BYTES
    }
    # Only a block that is mostly padding, blank or garbage, is long. Anything else so long may be a row.
    padded = np.bincount(sample.ravel()).max() > 0.55 * sample.size or min(roughness.values()) > 2.8
    return min((lag for lag in roughness if lag < 32 or padded), key=roughness.__getitem__)
