"""The line from a picture's levels to a tensor's values: a channel, a gain and an offset for each plane."""

import math
from dataclasses import dataclass, replace
from itertools import permutations
from typing import Any

import numpy as np
from numpy.typing import NDArray

from geomviz.core.arrays import Floats
from geomviz.differences.account import Account
from geomviz.measuring.gaps import CONSTANTS, ROUNDING

EXACT, ROUNDED = 0.05, 0.8
"""Levels of root mean square error: next to none, and the most that rounding explains."""
_USUAL_ROUNDING = 0.6
_BIAS = 0.3
"""Levels by which rounding can move a line through the pixels, as OpenCV's fixed point does."""


@dataclass(frozen=True, eq=False)
class Line:
    levels: Floats
    values: Floats
    """Both are (samples, planes)."""
    channels: tuple[int, ...]
    """The source's channel in each plane."""
    gain: Floats
    offset: Floats
    error: float
    doubt: float = math.inf
    """Levels by which the gain and the offset may be off."""

    @classmethod
    def through(cls, levels: Floats, values: Floats, channels: tuple[int, ...], usual: float) -> "Line":
        """A plane whose levels do not vary keeps the `usual` gain."""
        spread = levels - levels.mean(axis=0)
        gain = ((spread * values).mean(axis=0) + 1e-6 * usual) / (np.square(spread).mean(axis=0) + 1e-6)
        offset = values.mean(axis=0) - gain * levels.mean(axis=0)
        return cls(levels, values, channels, gain, offset, _rms((values - offset) / gain - levels))

    def as_levels(self, values: NDArray[Any]) -> Floats:
        """Red, green and blue."""
        return np.asarray((values - self.offset) / self.gain)[..., np.argsort(self.channels)]

    def stands_against(self, best: "Line") -> bool:
        """Whether a better fit proves nothing. Rounding alone sets our 8-bit pixels apart from floats."""
        if best.error > ROUNDED:
            return self.error <= 1.5 * best.error
        in_floats = len(np.unique(self.values[:, 0])) > 256
        if self.error <= _USUAL_ROUNDING and best.error > (EXACT if in_floats else 0.45 * self.error):
            return True
        return self.error <= 1.1 * best.error


def fit_line(levels: Floats, values: Floats, reference: Account) -> Line | None:
    if len(levels) < 3:
        return None
    related = np.nan_to_num(np.abs(np.corrcoef(values.T, levels.T)[:3, 3:]))
    closest = max(permutations(range(3)), key=lambda order: float(related[range(3), order].sum()))
    usual, best = (
        Line.through(levels[:, channels], values, channels, reference.level)
        for channels in (_channels(reference), closest)
    )
    line = usual if usual.error <= 1.2 * best.error + EXACT else best
    return line if math.isfinite(line.error) else None


def settled(line: Line, reference: Account) -> Line:
    """Without stray values, and as exact as the values allow. The reference's own, if that is as good."""
    for _ in range(3 * (line.error > EXACT)):
        misses = np.abs((line.values - line.offset) / line.gain - line.levels).max(axis=1)
        kept = misses <= max(ROUNDING, 6 * float(np.median(misses)))
        line = Line.through(line.levels[kept], line.values[kept], line.channels, float(line.gain.max()))
    # Its constants may have stayed with their planes, or with their colours.
    usual = [(reference.gain[[*by]], reference.offset[[*by]]) for by in (_channels(reference), line.channels)]
    if line.error < EXACT:
        line = replace(line, doubt=CONSTANTS)
    else:
        doubt = _BIAS if line.error <= ROUNDED else max(1.5 * line.error, 1)
        line = _on_steps(line, usual) or replace(line, doubt=doubt)
    for gain, offset in usual:
        gaps = (line.levels * (line.gain - gain) + line.offset - offset) / gain
        if (_rms(gaps) if line.doubt > _BIAS else np.abs(gaps).max()) <= line.doubt:
            return replace(line, gain=gain, offset=offset)
    return line


def _on_steps(line: Line, usual: list[tuple[Floats, Floats]]) -> Line | None:
    """Values that were made of 8-bit pixels lie on even steps, which give the gain whatever the filter."""
    gains, offsets = [], []
    for plane, (levels, values) in enumerate(zip(line.levels.T, line.values.T, strict=True)):
        distinct, index = np.unique(values, return_inverse=True)
        if not 16 <= len(distinct) <= 256:
            return None
        steps = np.r_[0, np.cumsum(np.rint(np.diff(distinct) / line.gain[plane]))]
        gain, start = np.polyfit(steps, distinct, 1) if steps.any() else (0, 0)
        is_even = np.abs(steps * gain + start - distinct).max() < 0.15 * abs(gain)
        if not (is_even and abs(gain / line.gain[plane] - 1) * levels.std() < _BIAS + line.error / 2):
            return None
        # The level of the first step is a whole number. Pixels that were truncated are half a level darker.
        first = float(np.mean(levels - steps[index]))
        wanted = [(start - offset[plane]) / gain for _, offset in usual]
        near = [
            one for one in wanted if abs(one - round(one)) < 0.15 and abs(one - first) < 0.75 + line.error / 4
        ]
        gains.append(gain)
        offsets.append(start - gain * round(near[0] if near else first - 0.2))
    doubt = CONSTANTS if line.error <= ROUNDED else max(1.5 * line.error, 1)
    return replace(line, gain=np.array(gains), offset=np.array(offsets), doubt=doubt)


def _channels(account: Account) -> tuple[int, ...]:
    return (0, 1, 2) if account.order == "grey" else tuple(map("RGB".index, account.order))


def _rms(values: Floats) -> float:
    return float(np.sqrt(np.square(values).mean()))
