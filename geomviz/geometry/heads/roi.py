"""torchvision's Faster R-CNN: the level from which a region of interest is pooled."""

import numpy as np

from geomviz.core.words import number, size_text
from geomviz.geometry.heads.head import Assignment, Head, Singles, Sites, areas

_FIRST, _LAST, _BINS = 2, 5, 7


class RoiLevels(Head):
    title = "torchvision Faster R-CNN"
    strides = (4, 8, 16, 32)
    site = "RoI"
    caveat = (
        "This is the level of a proposal that equals the box, as one does in training. The others are "
        "predicted, and one of another size can be pooled from another level."
    )

    def origin(self, level: int) -> float:
        return self.strides[level] / 2

    def assign(self, boxes: Singles, canvas: tuple[int, int], shown: int, contested: bool) -> Assignment:
        levels = np.floor(_exact_levels(boxes)).clip(_FIRST, _LAST).astype(np.int64) - _FIRST
        bins = np.indices((_BINS, _BINS)).reshape(2, -1).T[: _BINS**2 * (shown >= 0)]
        box = boxes[shown] if shown >= 0 else np.zeros(4)
        xyxy = np.hstack([bins, bins + 1]) * np.tile((box[2:] - box[:2]) / _BINS, 2) + np.tile(box[:2], 2)
        sites = Sites(
            np.repeat(levels[shown : shown + 1], len(bins)), xyxy, np.ones(len(bins), dtype=np.bool_)
        )
        return Assignment.uncontested(np.eye(len(self.strides), dtype=np.int64)[levels], sites)

    def formulas(self, box: Singles, canvas: tuple[int, int]) -> list[str]:
        exact, side = float(_exact_levels(box[None])[0]), number(float(np.sqrt(areas(box))), 1)
        level = min(max(int(np.floor(exact)), _FIRST), _LAST)
        cells = size_text(((box[2:] - box[:2]) / 2**level).tolist())
        chosen = (
            f"4 + log₂({side} / 224) = {number(exact)}, rounded down and kept within {_FIRST} to {_LAST}, "
            f"is {level}. The box covers {cells} cells, pooled into 7×7 bins."
        )
        sides = ("under 112", "112 to 224", "224 to 448", "448 or more")
        others = (f"It takes boxes whose √area is {text} px, and this one's is {side}." for text in sides)
        return [chosen if own == level else text for own, text in enumerate(others, _FIRST)]


def _exact_levels(boxes: Singles) -> Singles:
    levels: Singles = 4 + np.log2(np.sqrt(areas(boxes)) / 224) + np.float32(1e-6)
    return levels
