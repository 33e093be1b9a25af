"""Which elements of a tensor a sliding window touches."""

from dataclasses import dataclass

import numpy as np

from geomviz.core.arrays import Bools, Floats, Ints
from geomviz.geometry.rectangles import ordered


@dataclass(frozen=True, eq=False)
class Coverage:
    """A window moves along each axis independently, so an element is touched if its column and row are."""

    columns: Bools
    rows: Bools

    @property
    def size(self) -> tuple[int, int]:
        return len(self.columns), len(self.rows)

    @property
    def missed(self) -> int:
        """How many elements are never touched."""
        return self.columns.size * self.rows.size - int(self.columns.sum()) * int(self.rows.sum())

    @property
    def missed_share(self) -> float:
        return self.missed / (self.columns.size * self.rows.size)

    def gaps(self, axis: int) -> Ints:
        """The start and end of each run of untouched columns (0) or rows (1)."""
        touched = self.rows if axis else self.columns
        return np.flatnonzero(np.diff(touched, prepend=True, append=True)).reshape(-1, 2)

    def missed_in(self, xyxy: Floats) -> Floats:
        """For each box, the share of the elements under it that are never touched."""
        corners = np.nan_to_num(ordered(xyxy), nan=-1.0)
        first = np.floor(corners[:, :2])
        past = np.maximum(np.ceil(corners[:, 2:]), first + 1)
        under, touched = np.ones(len(xyxy)), np.ones(len(xyxy))
        for axis, mask in enumerate((self.columns, self.rows)):
            start, end = (edge[:, axis].clip(0, len(mask)).astype(np.int64) for edge in (first, past))
            running = np.concatenate([[0], mask.cumsum()])
            under *= end - start
            touched *= running[end] - running[start]
        return (under - touched) / np.maximum(under, 1)


def touched_by(starts: Ints, ends: Ints, length: int) -> Bools:
    """Which of `length` elements lie in any of the intervals."""
    opened, closed = (np.bincount(edge.clip(0, length), minlength=length + 1) for edge in (starts, ends))
    return (opened - closed).cumsum()[:length] > 0
