"""The one mapping that points, boxes and the way back all use."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from geomviz.core.arrays import Bools, Floats

_ONES = np.ones((1, 2))
_ONE_ROW = {(), (2,), (1, 2)}


@dataclass(frozen=True, eq=False)
class PointMap:
    """For each row: exchange x and y where `swapped`, then multiply by `scale` and add `offset`.

    A map of one row applies to any number of points; a map of N rows to N points, row by row.
    """

    scale: Floats
    offset: Floats
    swapped: Bools

    @classmethod
    def of(cls, scale: ArrayLike = 1.0, offset: ArrayLike = 0.0, swapped: ArrayLike = False) -> "PointMap":
        flags = np.asarray(swapped, dtype=np.bool_).reshape(-1, 1)
        scales, offsets = np.asarray(scale, dtype=np.float64), np.asarray(offset, dtype=np.float64)
        if flags.size == 1 and {scales.shape, offsets.shape} <= _ONE_ROW:
            return cls(scales * _ONES, offsets * _ONES, flags[0])
        shape = np.broadcast_shapes(scales.shape, offsets.shape, flags.shape, (1, 2))
        return cls(
            np.broadcast_to(scales, shape),
            np.broadcast_to(offsets, shape),
            np.broadcast_to(flags, shape)[:, 0],
        )

    @classmethod
    def stacked(cls, maps: Sequence["PointMap"]) -> "PointMap":
        """The rows of several maps, one after another."""
        scales, offsets = np.vstack([one.scale for one in maps]), np.vstack([one.offset for one in maps])
        return cls(scales, offsets, np.concatenate([one.swapped for one in maps]))

    def mirrored(self) -> tuple[bool, bool]:
        """Whether the first row mirrors the source's x, and its y, before any quarter turn clockwise."""
        across, down = (self.scale[0] < 0).tolist()
        return (down, not across) if self.swapped[0] else (across, down)

    def points(self, xy: ArrayLike) -> Floats:
        return self._swap(np.asarray(xy, dtype=np.float64).reshape(-1, 2)) * self.scale + self.offset

    def boxes(self, xyxy: ArrayLike) -> Floats:
        """Mapped boxes. A turn keeps x1 <= x2, and an inverted box stays inverted."""
        corners = np.asarray(xyxy, dtype=np.float64).reshape(-1, 4)
        first, second = self.points(corners[:, :2]), self.points(corners[:, 2:])
        if (mirrored := self.scale < 0).any():
            first, second = np.where(mirrored, second, first), np.where(mirrored, first, second)
        return np.concatenate([first, second], axis=1)

    def then(self, after: "PointMap") -> "PointMap":
        return PointMap(
            after._swap(self.scale) * after.scale, after.points(self.offset), self.swapped ^ after.swapped
        )

    def inverse(self) -> "PointMap":
        with np.errstate(divide="ignore", invalid="ignore"):
            return PointMap(self._swap(1 / self.scale), self._swap(-self.offset / self.scale), self.swapped)

    def take(self, rows: NDArray[Any] | list[int]) -> "PointMap":
        return PointMap(self.scale[rows], self.offset[rows], self.swapped[rows])

    def _swap(self, xy: Floats) -> Floats:
        return np.where(self.swapped[:, None], xy[:, ::-1], xy) if self.swapped.any() else xy
