"""torchvision's FCOS: a point answers for a box of its level's size, if inside it and near its centre."""

from typing import NamedTuple

import numpy as np

from geomviz.core.arrays import Bools, Ints
from geomviz.core.words import count, number
from geomviz.geometry.heads.head import Assignment, Head, Singles, Sites, areas, contest, winners

_RADIUS = 1.5
"""Of centre sampling, in strides."""
_NEAREST = np.arange(-2, 3, dtype=np.float32)
"""No more points than these can lie within the radius, even where the step is under the stride."""


class _Axes(NamedTuple):
    """For each box and axis, the points nearest to its centre."""

    indices: Singles
    reach: Singles
    """To the box's farther edge; infinite for a point that is outside it, or too far from its centre."""


class Fcos(Head):
    title = "torchvision FCOS"
    strides = (8, 16, 32, 64, 128)
    contests = True

    def assign(self, boxes: Singles, canvas: tuple[int, int], shown: int, contested: bool) -> Assignment:
        claims = []
        for level in range(len(self.strides)):
            axes = self._axes(boxes, np.array([canvas]), level)
            reach = np.maximum(axes.reach[:, 0, :, None], axes.reach[:, 1, None, :])
            lower, upper = self._range(level)
            rows, x, y = np.nonzero((reach > lower) & (reach < upper))
            claims.append(
                [rows, np.full(len(rows), level), axes.indices[rows, 0, x], axes.indices[rows, 1, y]]
            )
        rows, levels, x, y = np.hstack(claims).astype(np.int64)
        # The smaller box wins, but float32 tells areas apart only to 8 px² here.
        quality = np.float32(1e8) - areas(boxes)[rows]
        owners = winners((x << 32 | y) * 8 + levels, rows, quality) if contested else rows
        own = rows == shown
        steps = self.steps(canvas)[levels[own]]
        points = np.stack([x[own], y[own]], axis=-1) * steps
        sites = Sites(levels[own], np.hstack([points - steps / 2, points + steps / 2]), owners[own] == shown)
        counts, rivals = contest(rows, levels, owners, (len(boxes), len(self.strides)))
        return Assignment(counts, sites, rivals, np.zeros(len(boxes), dtype=np.bool_))

    def takes(self, boxes: Singles, canvases: Ints) -> Bools:
        taken, sides = np.zeros(len(boxes), dtype=np.bool_), boxes[:, 2:] - boxes[:, :2]
        least = np.maximum(sides[:, 0], sides[:, 1]) / 2
        for level, stride in enumerate(self.strides):
            lower, upper = self._range(level)
            rows = np.flatnonzero(~taken & (least < upper) & (least + _RADIUS * stride > lower))
            reach = self._axes(boxes[rows], canvases[rows], level).reach
            farthest = np.where(reach < upper, reach, -1).max(axis=2)
            taken[rows] = (farthest.min(axis=1) > 0) & (farthest.max(axis=1) > lower)
        return taken

    def formulas(self, box: Singles, canvas: tuple[int, int]) -> list[str]:
        texts = []
        for level, stride in enumerate(self.strides):
            (lower, upper), (across, down) = (
                self._range(level),
                self._axes(box[None], np.array([canvas]), level).reach[0],
            )
            reach = np.maximum.outer(across[np.isfinite(across)], down[np.isfinite(down)])
            wanted = f"over {lower:g}" if np.isinf(upper) else f"between {lower:g} and {upper:g}"
            near = f"inside the box and within 1.5 × {stride} px of its centre"
            if not reach.size:
                texts.append(f"No point is {near}.")
                continue
            span = " to ".join(dict.fromkeys(number(float(n), 1) for n in (reach.min(), reach.max())))
            fitting = int(((reach > lower) & (reach < upper)).sum())
            texts.append(
                f"{count(reach.size, 'point is', 'points are')} {near}. The farthest edge is {span} px "
                f"away, and must be {wanted}: that leaves {fitting}."
            )
        return texts

    def _range(self, level: int) -> tuple[float, float]:
        stride = self.strides[level]
        return 4 * stride if level else 0, 8 * stride if stride != self.strides[-1] else np.inf

    def _axes(self, boxes: Singles, canvases: Ints, level: int) -> _Axes:
        grid, step = (
            of[..., None].astype(np.float32) for of in self.spacing(np.asfortranarray(canvases), level)
        )
        boxes = np.asfortranarray(boxes)  # numpy is several times slower across short rows
        low, high = boxes[:, :2, None], boxes[:, 2:, None]
        centres = (low + high) / 2
        indices = np.add(np.rint(centres / step), _NEAREST, order="F")
        points = indices * step
        is_near = np.abs(points - centres) < _RADIUS * self.strides[level]
        usable = is_near & (points > low) & (points < high) & (indices >= 0) & (indices < grid)
        return _Axes(indices, np.where(usable, np.maximum(points - low, high - points), np.float32(np.inf)))
