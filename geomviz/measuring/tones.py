"""What code does to flat colours beyond a gain and an offset. No filter changes those, so none is blamed."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from geomviz.core.arrays import Floats
from geomviz.core.words import number
from geomviz.measuring.probes import COLOUR

_GREYS = (8, 32, 64, 104, 152, 208)
_LEVELS = np.array([0, *_GREYS, 255], dtype=np.float64)


class Tones(NamedTuple):
    curves: Floats | None = None
    """For red, green and blue, what `_LEVELS` become."""
    phrases: tuple[str, ...] = ()

    def undone(self, levels: Floats, channel: int) -> Floats:
        if self.curves is None:
            return levels
        return np.asarray(levels + np.interp(levels, self.curves[channel], _LEVELS - self.curves[channel]))


def tones_of(flat: Callable[[tuple[int, int, int]], Floats], grey: bool, rounding: float) -> Tones:
    """`flat` gives the levels that a colour becomes, which the tensor's type may move by `rounding`."""
    sent = (_GREYS[3],) * 3 if grey else COLOUR
    seen = flat(sent)
    if np.abs(seen - sent).max() <= 0.3 + rounding:
        return Tones()
    curves = np.transpose([(0, 0, 0), *(flat((n, n, n)) for n in _GREYS), (255, 255, 255)])
    bends, tones = np.abs(curves - _LEVELS)[:, 1:-1], Tones()
    if np.median(bends, axis=1).max() > 0.3 + rounding or bends.max() > 1.5 + rounding:
        curve = (
            f"bends the values with a curve{_gamma(curves)}, by up to {number(bends.max(), 1)} of 255 levels"
        )
        tones = Tones(curves, (curve,))
    if (rest := max(abs(tones.undone(seen, n)[n] - sent[n]) for n in range(3))) > 1.5 + rounding:
        mixing = f"mixes the channels, which moves a colour by {number(rest, 1)} of 255 levels"
        return tones._replace(phrases=(*tones.phrases, mixing))
    return tones


def _gamma(curves: Floats) -> str:
    gammas = np.arange(50, 200) / 100
    misses = np.abs(255 * (_LEVELS / 255) ** gammas[:, None, None] - curves)
    best = (misses**2).sum(axis=(1, 2)).argmin()
    return f", about a gamma of {gammas[best]:g}" if misses[best].max() <= 1 and gammas[best] != 1 else ""
