"""Ultralytics' `TaskAlignedAssigner`, as far as geometry goes: the cells that are candidates for a box."""

import numpy as np

from geomviz.core.arrays import Ints
from geomviz.core.words import count, number, size_text
from geomviz.geometry.heads.head import Assignment, Head, Singles, Sites

_LEAST_SIDE = 16
"""A shorter side is taken to be this long: the second stride."""


class Yolo(Head):
    title = "Ultralytics YOLO"
    strides = (8, 16, 32)
    clips = True
    caveat = (
        "These cells are candidates. In training, the 10 whose predictions fit a box best answer for it, "
        "and a cell that two boxes pick goes to the one that it predicts better. Geometry decides neither."
    )
    last_resort = f"only because a side under {_LEAST_SIDE} px is widened to that: no cell's centre is inside"

    def origin(self, level: int) -> float:
        return self.strides[level] / 2

    def assign(self, boxes: Singles, canvas: tuple[int, int], shown: int, contested: bool) -> Assignment:
        first, spans = self._cells(_widened(boxes), canvas)
        levels, cells = [], []
        for level, stride in enumerate(self.strides) if shown >= 0 else ():
            corners = np.indices(spans[shown, level]).reshape(2, -1).T + first[shown, level]
            cells.append(np.hstack([corners, corners + 1.0]) * stride)
            levels += [level] * len(corners)
        sites = Sites(
            np.array(levels, np.int64), np.vstack([np.empty((0, 4)), *cells]), np.ones(len(levels), bool)
        )
        would_be_missed = ~self._cells(boxes, canvas)[1].prod(axis=2).any(axis=1)
        return Assignment.uncontested(spans.prod(axis=2), sites, would_be_missed)

    def formulas(self, box: Singles, canvas: tuple[int, int]) -> list[str]:
        widened = _widened(box[None])
        x1, y1, x2, y2 = map(number, widened[0].tolist())
        is_small = (box[2:] - box[:2] < _LEAST_SIDE).any()
        lead = f"The box is widened to {size_text((widened[0, 2:] - widened[0, :2]).tolist())}. " * bool(
            is_small
        )
        return [
            f"{lead}Centres lie at (i + 0.5) × {stride}. {count(columns, 'column')} between x = {x1} and "
            f"{x2}, and {count(rows, 'row')} between y = {y1} and {y2}, make "
            f"{count(columns * rows, 'candidate')}."
            for stride, (columns, rows) in zip(
                self.strides, self._cells(widened, canvas)[1][0].tolist(), strict=True
            )
        ]

    def _cells(self, boxes: Singles, canvas: tuple[int, int]) -> tuple[Ints, Ints]:
        """For each box and level: the first column and row whose centres lie inside it, and how many do."""
        at = boxes[:, None].astype(np.float64) / np.array(self.strides)[:, None] - 0.5
        first = np.maximum(np.floor(at[..., :2]) + 1, 0).astype(np.int64)
        beyond = np.minimum(np.ceil(at[..., 2:]), self.grids(canvas)).astype(np.int64)
        return first, np.maximum(beyond - first, 0)


def _widened(boxes: Singles) -> Singles:
    centres, halves = (
        (boxes[:, :2] + boxes[:, 2:]) / 2,
        np.maximum(boxes[:, 2:] - boxes[:, :2], _LEAST_SIDE) / 2,
    )
    return np.hstack([centres - halves, centres + halves])
