"""What an object has besides its upright box: polygons, a rotated box, lines, points and keypoints."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from enum import IntEnum
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from geomviz.core.arrays import Bools, Floats, Ints
from geomviz.core.long_arrays import FloatRows
from geomviz.geometry.mapping import PointMap


class ShapeKind(IntEnum):
    POLYGON = 0
    """A closed ring. An object in several pieces has several."""
    ROTATED = 1
    """The four corners of a rotated box, in order around it."""
    POLYLINE = 2
    POINT = 3
    KEYPOINTS = 4
    """In the order of the model's skeleton. One that was not labelled is NaN, NaN."""


class Part(NamedTuple):
    row: int
    kind: ShapeKind
    xy: ArrayLike
    visibility: ArrayLike | None = None


@dataclass(frozen=True, eq=False)
class Shapes:
    """Parts of any length, as columns. They are sorted by the box that they belong to."""

    rows: Ints
    """For each part, its box."""
    kinds: Ints
    starts: Ints
    """Part n is `xy[starts[n] : starts[n + 1]]`."""
    xy: Floats
    visibility: Floats
    """For each point, a keypoint's flag or confidence as the file has it; NaN where there is none."""

    @classmethod
    def of(cls, parts: Iterable[Part] = ()) -> "Shapes":
        parts = sorted(parts, key=lambda part: part.row)
        points = [np.asarray(part.xy, dtype=np.float64).reshape(-1, 2) for part in parts]
        flags = [
            np.full(len(xy), np.nan) if part.visibility is None else np.asarray(part.visibility, np.float64)
            for part, xy in zip(parts, points, strict=True)
        ]
        rows, kinds = np.array([part[:2] for part in parts], dtype=np.int64).reshape(-1, 2).T
        starts = np.cumsum([0, *map(len, points)])
        return cls(rows, kinds, starts, np.vstack([np.empty((0, 2)), *points]), np.hstack([(), *flags]))

    @classmethod
    def joined(cls, sets: Sequence["Shapes"], first_rows: Iterable[int]) -> "Shapes":
        """Those of several sets of boxes, once the boxes are put one after another."""
        return cls(
            np.concatenate([one.rows + first for one, first in zip(sets, first_rows, strict=False)]),
            np.concatenate([one.kinds for one in sets]),
            np.cumsum(np.concatenate([[0], *(one.lengths for one in sets)])),
            np.vstack([one.xy for one in sets]),
            np.concatenate([one.visibility for one in sets]),
        )

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def lengths(self) -> Ints:
        return np.diff(self.starts)

    @property
    def point_rows(self) -> Ints:
        """For each point, its box."""
        return np.repeat(self.rows, self.lengths)

    @property
    def point_parts(self) -> Ints:
        """For each point, its part."""
        return np.repeat(np.arange(len(self)), self.lengths)

    @property
    def closed(self) -> Bools:
        """For each part, whether it is a ring."""
        return self.kinds <= int(ShapeKind.ROTATED)

    def edges(self) -> Floats:
        """For each point, the segment to the next along its ring or line; to itself where there is none."""
        parts, own = self.point_parts, np.arange(len(self.xy))
        is_last, closed = own + 1 == self.starts[1:][parts], self.closed[parts]
        runs_on = ~is_last & (closed | (self.kinds == ShapeKind.POLYLINE)[parts])
        return np.hstack([self.xy, self.xy[np.where(is_last & closed, self.starts[parts], own + runs_on)]])

    def only(self, parts: Bools) -> "Shapes":
        """Some parts, which still belong to the same boxes."""
        if parts.all():
            return self
        points, starts = np.repeat(parts, self.lengths), np.cumsum(np.append(0, self.lengths[parts]))
        return Shapes(self.rows[parts], self.kinds[parts], starts, self.xy[points], self.visibility[points])

    def parts(self) -> list[Part]:
        spans = map(slice, self.starts[:-1].tolist(), self.starts[1:].tolist())
        return [
            Part(row, ShapeKind(kind), self.xy[span], self.visibility[span])
            for row, kind, span in zip(self.rows.tolist(), self.kinds.tolist(), spans, strict=True)
        ]

    def take(self, rows: Ints) -> "Shapes":
        """Those of these boxes, which are numbered afresh in the order given."""
        return shapes_at(self.rows, self.kinds, self.starts, self.xy, self.visibility, rows)

    def beside(self, others: "Shapes") -> "Shapes":
        """With more parts of the same boxes, which follow each box's own."""
        both = Shapes.joined([self, others], (0, 0))
        order = np.argsort(both.rows, kind="stable")
        return replace(replace(both, rows=np.arange(len(both))).take(order), rows=both.rows[order])

    def mapped(self, mapping: PointMap) -> "Shapes":
        """By a map of one row, or of a row for each box."""
        per_point = mapping if len(mapping.scale) == 1 else mapping.take(self.point_rows)
        return replace(self, xy=per_point.points(self.xy)) if len(self) else self


ShapeSource = Callable[[Ints], Shapes]
"""Gives the shapes of some rows, as `Shapes.take` does, so that polygons are parsed only when needed."""


def shapes_at(
    owners: Ints, kinds: Ints, starts: Ints, xy: FloatRows, visibility: Floats, rows: Ints
) -> Shapes:
    """`Shapes.take`, from columns that may be packed or narrow."""
    rows = np.asarray(rows, dtype=owners.dtype)  # or else numpy would convert all the owners
    first, past = np.searchsorted(owners, rows), np.searchsorted(owners, rows, side="right")
    parts = ranges(first, past - first)
    lengths = starts[parts + 1] - starts[parts]
    points = ranges(starts[parts], lengths)
    owners, starts = np.repeat(np.arange(len(rows)), past - first), np.cumsum(np.append(0, lengths))
    return Shapes(owners, kinds[parts].astype(np.int64), starts, xy[points], visibility[points])


def hulls(xy: Floats, rows: Ints, total: int) -> Floats:
    """The upright box around the points of each row; NaN for a row with none."""
    found, order = np.full((total, 4), np.nan), np.argsort(rows, kind="stable")
    if len(rows):
        xy, rows = xy[order], rows[order]
        starts = np.flatnonzero(np.diff(rows, prepend=-1))
        found[rows[starts]] = hulls_from(xy, starts)
    return found


def hulls_from(xy: Floats, starts: Ints) -> Floats:
    """`hulls`, ten times as quick, for points that lie in runs from each start to the next."""
    return np.hstack([np.fmin.reduceat(xy, starts), np.fmax.reduceat(xy, starts)])


def ranges(starts: Ints, lengths: Ints) -> Ints:
    """start, start + 1, ... for each start and length, end to end."""
    return np.arange(lengths.sum()) + np.repeat(starts - np.cumsum(lengths) + lengths, lengths)
