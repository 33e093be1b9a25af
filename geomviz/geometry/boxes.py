"""Boxes as columns, and arithmetic on arrays of rectangles. Corners are x1, y1, x2, y2; continuous."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from geomviz.core.arrays import Floats, Ints


@dataclass(frozen=True, eq=False)
class Boxes:
    """Boxes as given: never clipped, sorted or dropped."""

    xyxy: Floats
    classes: Ints
    """For each box, an index into `names`."""
    names: tuple[str, ...]
    scores: Floats
    """NaN where a box has no score."""

    @classmethod
    def of(cls, xyxy: ArrayLike = (), labels: Sequence[str] = (), scores: ArrayLike | None = None) -> "Boxes":
        corners = np.asarray(xyxy, dtype=np.float64).reshape(-1, 4)
        index: dict[str, int] = {}
        classes = [index.setdefault(label, len(index)) for label in labels or [""] * len(corners)]
        confidence = np.full(len(corners), np.nan) if scores is None else np.asarray(scores, dtype=np.float64)
        return cls(corners, np.array(classes, dtype=np.int64), tuple(index), confidence)

    def __len__(self) -> int:
        return len(self.xyxy)

    @property
    def labels(self) -> list[str]:
        return [self.names[index] for index in self.classes.tolist()]

    def name_of(self, row: int) -> str:
        """What a sentence calls one box: its label, or else its number from 1."""
        return self.names[self.classes[row]] or f"box {row + 1}"

    def take(self, rows: NDArray[Any] | slice) -> "Boxes":
        return Boxes(self.xyxy[rows], self.classes[rows], self.names, self.scores[rows])

    def moved_to(self, xyxy: Floats) -> "Boxes":
        return replace(self, xyxy=xyxy)


def ordered(xyxy: Floats) -> Floats:
    """The same rectangles with x1 <= x2 and y1 <= y2."""
    first, second = xyxy[..., :2], xyxy[..., 2:]
    return np.concatenate([np.minimum(first, second), np.maximum(first, second)], axis=-1)


def sides(xyxy: Floats) -> Floats:
    """Widths and heights; negative where a box is inverted."""
    return xyxy[..., 2:] - xyxy[..., :2]


def area(xyxy: Floats) -> Floats:
    extent = np.abs(sides(xyxy))
    return extent[..., 0] * extent[..., 1]


def clipped(xyxy: Floats, bounds: ArrayLike) -> Floats:
    """Each corner moved to the nearest point of `bounds`: one rectangle, or one for each box."""
    limits = np.asarray(bounds, dtype=np.float64)
    return np.clip(xyxy, limits[..., [0, 1, 0, 1]], limits[..., [2, 3, 2, 3]])


def outside(xyxy: Floats, bounds: ArrayLike) -> Floats:
    """The parts of the rectangles that lie outside `bounds`, as rectangles that do not overlap."""
    whole = ordered(np.asarray(xyxy, dtype=np.float64).reshape(-1, 4))
    limits = np.broadcast_to(np.asarray(bounds, dtype=np.float64), whole.shape)
    x1, y1, x2, y2 = whole.T
    left, top, right, bottom = clipped(limits, whole).T
    strips = [(x1, y1, x2, top), (x1, bottom, x2, y2), (x1, top, left, bottom), (right, top, x2, bottom)]
    parts = np.concatenate([np.stack(strip, axis=-1) for strip in strips])
    return parts[area(parts) > 0]
