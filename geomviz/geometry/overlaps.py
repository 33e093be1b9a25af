"""Boxes among tiles or slices that start at a regular step. The cost does not grow with their number."""

from dataclasses import dataclass

import numpy as np

from geomviz.core.arrays import Bools, Floats, Ints

SLACK = 1e-6
"""A box that ends on a seam, give or take float error, does not cross it."""


@dataclass(frozen=True, eq=False)
class Overlaps:
    """Windows of one size in rows and columns. Each array has x and y, for each box or once for all.

    Spans are the first column and row, and those just past the last.
    """

    step: int
    counts: Ints
    last: Ints
    """Where the last tile starts. It may be less than a step after the one before."""
    low: Floats
    high: Floats
    """With `low`, the part of a tile that is its window."""

    def start(self, index: Ints) -> Ints:
        return np.minimum(index * self.step, self.last)

    def meeting(self, xyxy: Floats) -> Ints:
        """The span of the windows that hold some of each box."""
        first = np.minimum(self._started(xyxy[:, :2] - self.high + SLACK), self.counts - 1)
        return np.hstack([first, np.maximum(self._started(xyxy[:, 2:] - self.low - SLACK), first + 1)])

    def holding(self, xyxy: Floats) -> Ints:
        """The span of the windows that hold all of each box; zeros if none does."""
        first = self._started(xyxy[:, 2:] - self.high - SLACK)
        past = self._started(xyxy[:, :2] - self.low + SLACK)
        some: Bools = (first[:, 0] < past[:, 0]) & (first[:, 1] < past[:, 1])
        return np.hstack([first, past]) * some[:, None]

    def best(self, xyxy: Floats) -> Ints:
        """The column and row of the first window that holds each box, or else of one that holds the most."""
        first = np.minimum(self._started(xyxy[:, 2:] - self.high - SLACK), self.counts - 1)
        before = np.maximum(self._started(xyxy[:, :2] - self.low + SLACK) - 1, 0)
        after = np.minimum(before + 1, self.counts - 1)
        held, next_held = (
            np.minimum(xyxy[:, 2:], start + self.high) - np.maximum(xyxy[:, :2], start + self.low)
            for start in map(self.start, (before, after))
        )
        return np.where(first <= before, first, np.where(next_held > held + SLACK, after, before))

    def covered(self, xyxy: Floats) -> Floats:
        """The share of each box that lies in any window. Without area, 1 if it lies in one."""
        extent = xyxy[:, 2:] - xyxy[:, :2]
        within = self._length_up_to(xyxy[:, 2:]) - self._length_up_to(xyxy[:, :2])
        reached = self._started(xyxy[:, :2] - self.high - SLACK) < self._started(
            xyxy[:, :2] - self.low + SLACK
        )
        shares = np.divide(within, extent, out=reached * 1.0, where=extent > 0)
        return np.asarray(shares[:, 0] * shares[:, 1]).round(9)

    def _started(self, at: Floats) -> Ints:
        """How many tiles start at or before a place."""
        regular = np.maximum(np.floor(np.nan_to_num(at) / self.step) + 1, 0)
        return np.where(at >= self.last, self.counts, regular).astype(np.int64)

    def _length_up_to(self, at: Floats) -> Floats:
        index, width = np.maximum(self._started(at - self.low) - 1, 0), self.high - self.low
        start, previous = self.start(index), np.maximum(index - 1, 0)
        earlier = previous * np.minimum(self.step, width) + np.minimum(start - self.start(previous), width)
        length: Floats = earlier + np.clip(at - self.low - start, 0, width)
        return length
