"""What a difference between two plans does to boxes."""

from dataclasses import dataclass

import numpy as np

from geomviz.core.arrays import Floats
from geomviz.core.result import Columns
from geomviz.geometry.boxes import Boxes
from geomviz.geometry.plan import Plan


@dataclass(frozen=True, eq=False)
class Shifts:
    """How far boxes move between the two canvases. Without boxes, the image's own frame stands in."""

    boxes: Boxes
    on_a: Floats
    on_b: Floats
    crossed: Floats
    """In source pixels: mapped forward by A, and back by B."""

    @classmethod
    def of(cls, boxes: Boxes, a: Plan, b: Plan) -> "Shifts":
        boxes = boxes if len(boxes) else Boxes.of([0, 0, *a.source.size.at(0)], ["the image's frame"])
        on_a = a.to_model(boxes.xyxy)
        return cls(boxes, on_a, b.to_model(boxes.xyxy), b.to_source(on_a))

    @property
    def at_model(self) -> Floats:
        return _largest_gap(self.on_a, self.on_b)

    @property
    def in_source(self) -> Floats:
        return _largest_gap(self.crossed, self.boxes.xyxy)

    @property
    def worst(self) -> int:
        """The row of the box that moves most."""
        return int(np.argmax(np.nan_to_num(self.at_model)))

    def columns(self) -> Columns:
        return {
            "Box": np.arange(1, len(self.boxes) + 1),
            "Label": self.boxes.labels,
            **dict(zip(("A x1", "A y1", "A x2", "A y2"), self.on_a.round(2).T, strict=True)),
            **dict(zip(("B x1", "B y1", "B x2", "B y2"), self.on_b.round(2).T, strict=True)),
            "Shift at the model": self.at_model.round(2),
            "Shift in the source": self.in_source.round(2),
        }


def _largest_gap(one: Floats, other: Floats) -> Floats:
    """For each box, the most that any of its coordinates differs."""
    return np.asarray(np.abs(one - other).max(axis=1).round(6))
