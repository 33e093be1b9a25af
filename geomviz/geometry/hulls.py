"""The upright box around each object's polygons, which stands for them for as long as nothing cuts it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from geomviz.core.arrays import Bools, Floats, Ints
from geomviz.geometry.outlines import DUST
from geomviz.geometry.rectangles import area
from geomviz.geometry.shapes import Shapes, ShapeSource, hulls_from


class Hulls(NamedTuple):
    """Of boxes that follow each other, and whose parts are all rings."""

    shaped: Bools
    solid: Bools
    """Those whose rings plainly enclose something."""
    xyxy: Floats
    """Around each solid one."""

    @classmethod
    def of(cls, rings: Shapes, total: int) -> "Hulls":
        """Several times quicker than `Outlines`, as one triangle of each ring shows that it is not flat."""
        shaped, solid = np.zeros((2, total), dtype=np.bool_)
        shaped[rings.rows] = True
        if not (rings := rings.only(rings.lengths > 2)):
            return cls(shaped, solid, np.empty((0, 4)))
        xy, starts = rings.xy, rings.starts[:-1]
        middles, firsts = starts + rings.lengths // 2, np.flatnonzero(np.diff(rings.rows, prepend=-1))
        around = hulls_from(xy, starts[firsts])
        (x1, y1), (x2, y2) = ((xy.take(at, 0) - xy.take(starts, 0)).T for at in (middles, middles + 1))
        encloses = np.add.reduceat(np.abs(x1 * y2 - x2 * y1) / 2, firsts) > DUST * area(around)
        solid[rings.rows[firsts]] = encloses
        return cls(shaped, solid, around[encloses])


@dataclass(frozen=True, eq=False)
class WithHulls:
    """A `ShapeSource` whose hulls were found while its file was read. One made from it has none."""

    source: ShapeSource
    hulls: Sequence[Hulls]

    def __call__(self, rows: Ints) -> Shapes:
        return self.source(rows)


def with_hulls_of(
    whole: ShapeSource, parts: Sequence[ShapeSource | None], totals: Sequence[int]
) -> ShapeSource:
    """The source of parts that follow each other, with their hulls if all have them."""
    if not all(isinstance(part, WithHulls | None) for part in parts):
        return whole
    nothing, hulls = Shapes.of(), list[Hulls]()
    for part, total in zip(parts, totals, strict=True):
        hulls += part.hulls if isinstance(part, WithHulls) else [Hulls.of(nothing, total)]
    return WithHulls(whole, hulls)
