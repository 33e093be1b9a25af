"""Pixels that were read as signed bytes on their way to floats, so that 128 to 255 became −128 to −1."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class Wrap:
    cuts: tuple[float, ...]
    """For each channel, the value below which a pixel has wrapped around."""
    periods: tuple[float, ...]
    """What 256 levels are worth in it; 0 if nothing wraps there."""

    def undone(self, values: NDArray[Any]) -> NDArray[Any]:
        return np.asarray(values + (values < self.cuts) * np.array(self.periods, np.float32))


def find_wrap(picture: NDArray[Any]) -> Wrap | None:
    """Where a slope passes 127, neighbours jump from near the greatest value to near the least."""
    if picture.dtype.kind != "f" or picture.shape[2] > 4 or not np.isfinite(picture).all():
        return None
    planes = picture.astype(np.float64).transpose(2, 0, 1)
    far, halfway = np.transpose([_jumps(plane) for plane in planes])
    # Print jumps like that too, but has hardly any other levels.
    middle = np.abs(picture - (picture.min() / 2 + picture.max() / 2)) < 0.38 * float(np.ptp(planes))
    if not (far > 20 + halfway).any() or picture.min() >= 0 or middle.mean() < 0.2:
        return None
    # A channel that stays below 128 has at most half the range of one that wraps.
    least = 0.6 * np.ptp(planes[np.argmax(far - halfway)])
    periods = [256 * _step(plane) if np.ptp(plane) > least else 0.0 for plane in planes]
    cuts = [float(plane.min() + plane.max()) / 2 for plane in planes]
    # A channel that lacks its very least or greatest byte misses the cut, which the widest one may share.
    widest = int(np.ptp(planes, axis=(1, 2)).argmax())
    cuts = [cuts[widest] if abs(cut - cuts[widest]) < periods[widest] / 200 else cut for cut in cuts]
    return Wrap(tuple(cuts), tuple(periods))


def _jumps(plane: NDArray[np.float64]) -> tuple[int, int]:
    """How many neighbours are nearly the whole range apart, and how many half of it."""
    levels = np.rint((plane - plane.min()) * (255 / max(np.ptp(plane), 1e-300)))
    one, other = levels[:, 1:], levels[:, :-1]
    # Hard edges between pure black and pure white say nothing.
    jumps = np.abs(one - other)[(np.minimum(one, other) > 0) & (np.maximum(one, other) < 255)]
    return int((jumps > 224).sum()), int(((jumps > 128) & (jumps <= 160)).sum())


def _step(plane: NDArray[np.float64]) -> float:
    """What a level is worth, though the very least or greatest byte may be missing."""
    steps, span = np.diff(np.unique(plane)), float(np.ptp(plane))
    if not 32 < len(steps) < 256:
        return span / 255
    return float(span / np.rint(steps / np.median(steps)).sum())
