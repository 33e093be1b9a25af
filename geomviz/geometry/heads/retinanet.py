"""torchvision's RetinaNet: anchors that overlap a box by half answer for it, and so do its best ones."""

import numpy as np

from geomviz.core.arrays import Bools, Floats, Ints
from geomviz.core.words import number, size_text
from geomviz.geometry.heads.head import Assignment, Head, Singles, Sites, areas, contest, winners

_MATCH = 0.5
_SLACK = 1e-5
"""Anchors are found in double and judged in float32, so a few more are looked at."""
_ANCHORS_AT_ONCE = 256
_SIZES = np.array([[int(32 * 2**level * 2 ** (n / 3)) for n in range(3)] for level in range(5)])
_TALLNESS = np.sqrt([0.5, 1, 2])
_HALVES: Floats = np.round(
    np.stack([_SIZES[:, None] / _TALLNESS[:, None], _SIZES[:, None] * _TALLNESS[:, None]], axis=-1) / 2
).reshape(-1, 2)
"""Half the width and height of each shape of anchor, nine to a level."""
_LEVELS = np.arange(len(_HALVES)) // 9
_AREAS = 4 * _HALVES.prod(axis=1)


class RetinaNet(Head):
    title = "torchvision RetinaNet"
    strides = (8, 16, 32, 64, 128)
    site = "anchor"
    contests = True
    last_resort = f"only for want of a better anchor: none has an IoU of {_MATCH}"

    def assign(self, boxes: Singles, canvas: tuple[int, int], shown: int, contested: bool) -> Assignment:
        widest, best = self._best(boxes, canvas)
        needed = np.minimum(best.max(axis=1, keepdims=True), _MATCH) * (1 - _SLACK)
        rows, shapes, cells = self._near(boxes, canvas, widest, np.where(best >= needed, needed, np.nan))
        points = cells * self.steps(canvas)[_LEVELS[shapes]]
        anchors = np.hstack([points - _HALVES[shapes], points + _HALVES[shapes]]).astype(np.float32)
        levels = _LEVELS[shapes]
        sites = ((levels << 20 | cells[:, 0]) << 20 | cells[:, 1]) * 64 + shapes
        overlaps, highest = _iou(boxes[rows], anchors), np.zeros(len(boxes), np.float32)
        np.maximum.at(highest, rows, overlaps)
        claims = np.flatnonzero((overlaps >= _MATCH) | ((overlaps == highest[rows]) & (overlaps > 0)))
        rows = rows[claims]
        if contested:  # a box can win an anchor that only another box's last resort made positive
            poor = claims[overlaps[claims] < _MATCH]
            poor = poor[np.unique(sites[poor], return_index=True)[1]]
            claims, rows = np.append(claims, poor), np.append(rows, _closest(boxes, anchors[poor]))
            ranks = np.unique(sites[claims], return_inverse=True)[1]
            once = np.unique(ranks * len(boxes) + rows, return_index=True)[1]
            claims, rows = claims[once], rows[once]
        sites, levels, anchors = sites[claims], levels[claims], anchors[claims]
        overlaps = _iou(boxes[rows], anchors)
        owners = winners(sites, rows, overlaps) if contested else rows
        own = np.flatnonzero(rows == shown)
        own = own[np.argsort(-overlaps[own], kind="stable")]
        chosen = Sites(levels[own], anchors[own].astype(np.float64), owners[own] == shown)
        counts, rivals = contest(rows, levels, owners, (len(boxes), len(self.strides)))
        return Assignment(counts, chosen, rivals, highest < _MATCH)

    def fault(self, boxes: Singles, canvas: tuple[int, int]) -> tuple[Bools, str]:
        anchors = 9 * int(self.grids(canvas).prod(axis=1).sum())
        return self._best(boxes, canvas)[1].max(axis=1) == 0, (
            "No anchor overlaps it, so torchvision counts every anchor with an IoU of 0 as its best, and all "
            f"{anchors:,} become positives. The counts here are those without it."
        )

    def formulas(self, box: Singles, canvas: tuple[int, int]) -> list[str]:
        widest, best = (of[0] for of in self._best(box[None], canvas))
        area, texts = float(areas(box)), []
        for level in range(len(self.strides)):
            shape = 9 * level + int(best[level == _LEVELS].argmax())
            shared, overlap = widest[shape].prod(), best[shape]
            verdict = "under 0.5, but the best that the box has" if overlap == best.max() else "under 0.5"
            texts.append(
                f"The best anchor is {size_text(2 * _HALVES[shape])}. Its IoU is {number(shared, 1)} / "
                f"({number(area, 1)} + {_AREAS[shape]:g} − {number(shared, 1)}) = {number(overlap, 3)}, "
                f"{'a match' if overlap >= _MATCH else verdict}."
            )
        return texts

    def _best(self, boxes: Singles, canvas: tuple[int, int]) -> tuple[Floats, Floats]:
        """For each box and shape of anchor: the most overlap along each axis, and the IoU that gives."""
        low, high = boxes[:, None, :2].astype(np.float64), boxes[:, None, 2:].astype(np.float64)
        step, grid = self.steps(canvas)[_LEVELS], self.grids(canvas)[_LEVELS]
        points = np.rint((low + high) / 2 / step).clip(0, grid - 1) * step
        widest = np.maximum(np.minimum(high, points + _HALVES) - np.maximum(low, points - _HALVES), 0)
        shared = widest.prod(axis=2)
        return widest, shared / ((high - low).prod(axis=2) + _AREAS - shared)

    def _near(
        self, boxes: Singles, canvas: tuple[int, int], widest: Floats, needed: Floats
    ) -> tuple[Ints, Ints, Ints]:
        """The box, shape and cell of each anchor that may reach the IoU `needed`; NaN where none can."""
        rows, shapes = np.nonzero(needed > 0)
        low, high, least = (
            boxes[rows, :2].astype(np.float64),
            boxes[rows, 2:].astype(np.float64),
            needed[rows, shapes],
        )
        shared = least * ((high - low).prod(axis=1) + _AREAS[shapes]) / (1 + least)
        play = _HALVES[shapes] - shared[:, None] / widest[rows, shapes, ::-1]
        step, grid = self.steps(canvas)[_LEVELS[shapes]], self.grids(canvas)[_LEVELS[shapes]]
        first = np.maximum(np.ceil((low - play) / step), 0).astype(np.int64)
        spans = np.maximum(np.minimum(np.floor((high + play) / step) + 1, grid).astype(np.int64) - first, 0)
        many = spans.prod(axis=1)
        of = np.repeat(np.arange(len(many)), many)
        down, across = np.divmod(np.arange(len(of)) - (np.cumsum(many) - many)[of], spans[of, 0])
        return rows[of], shapes[of], first[of] + np.stack([across, down], axis=-1)


def _closest(boxes: Singles, anchors: Singles) -> Ints:
    """The box that each anchor overlaps most. Anchors come column by column, so a run meets few boxes."""
    found = np.empty(len(anchors), np.int64)
    for start in range(0, len(anchors), _ANCHORS_AT_ONCE):
        run = anchors[start : start + _ANCHORS_AT_ONCE]
        (x1, y1, _, _), (_, _, x2, y2) = run.min(axis=0), run.max(axis=0)
        near = np.flatnonzero(
            (boxes[:, 0] < x2) & (boxes[:, 2] > x1) & (boxes[:, 1] < y2) & (boxes[:, 3] > y1)
        )
        found[start : start + len(run)] = near[_iou(boxes[near], run[:, None]).argmax(axis=1)]
    return found


def _iou(boxes: Singles, anchors: Singles) -> Singles:
    across, down = (
        np.minimum(boxes[..., axis + 2], anchors[..., axis + 2])
        - np.maximum(boxes[..., axis], anchors[..., axis])
        for axis in (0, 1)
    )
    shared: Singles = np.maximum(across, 0) * np.maximum(down, 0)
    return np.asarray(shared / (areas(boxes) + areas(anchors) - shared), dtype=np.float32)
