"""What was measured along one row or column of a tensor, and the straight line through its positions."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from geomviz.core.arrays import Bools, Floats


@dataclass(frozen=True, eq=False)
class NoiseLine:
    """What was measured along one axis of a row of tiles, or of one view. Positions grow along it."""

    sent: Floats
    """The noise."""
    seen: Floats
    at: Floats
    cover: Floats
    tiles: int
    doubt: float
    enlarged: bool = False
    """Whether this axis or the other one is."""

    @property
    def tile(self) -> int:
        return len(self.at) // self.tiles

    @cached_property
    def whole(self) -> Bools:
        return np.isfinite(self.at)

    @cached_property
    def is_soft(self) -> bool:
        """Whether some pixel is part picture and part padding, which shows that padding was resized."""
        return bool((np.abs(self.cover - 0.5) < 0.45).any())

    @cached_property
    def trusted(self) -> Bools:
        """The pixels that lie on a straight run through the picture, clear of the filter's edges."""
        return np.concatenate(
            [straight(at, len(self.sent), self.doubt) for at in np.split(self.at, self.tiles)]
        )

    def without_last_tile(self) -> "NoiseLine":
        seen, at, cover = (one[: -self.tile] for one in (self.seen, self.at, self.cover))
        return replace(self, seen=seen, at=at, cover=cover, tiles=self.tiles - 1)

    def mirrored(self) -> "NoiseLine":
        return replace(self, sent=self.sent[::-1], at=len(self.sent) - self.at)


def extremes(at: Floats, doubt: float) -> list[int]:
    """The ends of the run from the least position to the greatest, without a mirrored or repeated edge."""
    near = min(doubt, 0.2)
    lows, highs = np.flatnonzero(at <= np.nanmin(at) + near), np.flatnonzero(at >= np.nanmax(at) - near)
    spans = highs[None, :256] - lows[-256:, None]
    low, high = np.unravel_index(np.where(spans > 0, spans, len(at) - spans).argmin(), spans.shape)
    return sorted((int(lows[-256:][low]), int(highs[high])))


def straight(at: Floats, source: int, doubt: float) -> Bools:
    """Marks the pixels between the `extremes`, clear of the filter's edges where there is room."""
    marked = np.zeros(len(at), dtype=np.bool_)
    if not np.isfinite(at).any():
        return marked
    start, end = extremes(at, doubt)
    marked[start : end + 1] = np.isfinite(at[start : end + 1])
    inner = marked & (at > 2) & (at < source - 2)
    inner[: start + 3] = inner[max(end - 2, 0) :] = False
    return inner if inner.sum() >= 6 else marked


def slope(at: Floats, trusted: Bools, tiles: int = 1) -> float:
    """Source pixels for each pixel of a view, by least squares within each tile. 0 if nothing shows it."""
    moment = spread = 0.0
    for positions, marked in zip(np.split(at, tiles), np.split(trusted, tiles), strict=True):
        if len(places := np.flatnonzero(marked)):
            centred = places - places.mean()
            moment, spread = moment + centred @ positions[places], spread + centred @ centred
    return float(moment / spread) if spread else 0.0
