"""What a difference between two plans does to boxes."""

from dataclasses import dataclass

import numpy as np

from geomviz.core.arrays import Floats, Ints
from geomviz.core.result import Columns
from geomviz.geometry.boxes import Boxes
from geomviz.geometry.plan import Plan
from geomviz.geometry.transformed_shapes import fates
from geomviz.geometry.views import pass_mappings, tile_rectangles


@dataclass(frozen=True, eq=False)
class Shifts:
    """How far boxes move between the two canvases. Without boxes, the frames of the passes stand in."""

    boxes: Boxes
    on_a: Floats
    on_b: Floats
    crossed: Floats
    """In source pixels: mapped forward by A, and back by B."""
    slices: dict[str, Ints]
    """For each side that is sliced, the slice on whose canvas each box is placed; -1 for the whole image."""

    @classmethod
    def of(cls, boxes: Boxes, a: Plan, b: Plan) -> "Shifts":
        boxes = boxes if len(boxes) else _frames(a if a.slicing else b)
        in_a = fates(a, boxes).slice
        same_grid = a.slicing and b.slicing and (a.grid == b.grid).all()
        in_b = in_a if same_grid else fates(b, boxes).slice
        on_a, to_b = pass_mappings(a, in_a).boxes(boxes.xyxy), pass_mappings(b, in_b)
        slices = {letter: own for letter, plan, own in (("A", a, in_a), ("B", b, in_b)) if plan.slicing}
        with np.errstate(invalid="ignore"):
            return cls(boxes, on_a, to_b.boxes(boxes.xyxy), to_b.inverse().boxes(on_a), slices)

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
            **{f"{letter} slice": own + 1 for letter, own in self.slices.items()},
            **dict(zip(("A x1", "A y1", "A x2", "A y2"), self.on_a.round(2).T, strict=True)),
            **dict(zip(("B x1", "B y1", "B x2", "B y2"), self.on_b.round(2).T, strict=True)),
            "Shift at the model": self.at_model.round(2),
            "Shift in the source": self.in_source.round(2),
        }


def _frames(plan: Plan) -> Boxes:
    if not plan.slicing:
        return Boxes.of([0, 0, *plan.source.size.at(0)], ["the image's frame"])
    return Boxes.of(tile_rectangles(plan), "a slice's frame")


def _largest_gap(one: Floats, other: Floats) -> Floats:
    """For each box, the most that any of its coordinates differs."""
    return np.asarray(np.abs(one - other).max(axis=1).round(6))
