"""What the results of both modes share: the photo and boxes laid over a tensor."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from geomviz.core.errors import InputError
from geomviz.core.result import Finding, Metric, Result
from geomviz.core.words import count, listed, percent
from geomviz.geometry.boxes import Boxes
from geomviz.geometry.coverage import Coverage
from geomviz.geometry.mapping import PointMap
from geomviz.pixels.photo import Photo

N = TypeVar("N", int, float)
XY = tuple[int, int]
Four = tuple[int, int, int, int]

MAX_SIDE = 2**20


@dataclass(frozen=True, kw_only=True, eq=False)
class WindowResult(Result):
    photo: Photo
    boxes: Boxes
    """In the photo's pixels."""
    coverage: Coverage
    """The output elements that an ACL kernel writes, or the input pixels that a convolution reads."""

    def boxes_on(self, size: tuple[int, int]) -> Boxes:
        """The boxes where they lie when the photo is stretched over a tensor of this size."""
        return self.boxes.mapped(PointMap.of(np.divide(size, self.photo.size)))

    def missed_metric(self, label: str, tensor: str) -> Metric:
        share = percent(self.coverage.missed_share)
        return Metric(label, f"{self.coverage.missed:,}", f"{share} of the {tensor}")

    def box_findings(self, missed_as: str) -> Iterator[Finding]:
        """Names the boxes that lie on elements outside the coverage, which `missed_as` describes."""
        missed = self.coverage.missed_in(self.boxes_on(self.coverage.size).xyxy)
        if total := int(np.count_nonzero(missed)):
            worst = np.argsort(-missed, kind="stable")[: min(total, 3)].tolist()
            named = [f"{self.boxes.name_of(row)} ({percent(missed[row])})" for row in worst]
            subject = count(total, "box covers", "boxes cover")
            yield Finding(f"{subject} {missed_as}: {listed(named, total=total)}.", "warning")


def both_axes(value: N | tuple[N, N]) -> tuple[N, N]:
    return value if isinstance(value, tuple) else (value, value)


def checked_size(size: XY, what: str) -> XY:
    if max(size) > MAX_SIDE:
        raise InputError(
            f"{what} is {size[0]}x{size[1]}, past the limit of {MAX_SIDE:,} a side. Use a smaller one."
        )
    return size
