"""A feature pyramid's numbers: its levels, and the cells or anchors that each box gets on each."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import compress
from typing import Any

import numpy as np

from geomviz.core.arrays import Ints
from geomviz.core.result import Columns, Metric, Result, Table
from geomviz.core.words import count, listed, size_text
from geomviz.features.pyramid.detection.placing import Placed
from geomviz.geometry.boxes import Boxes
from geomviz.geometry.heads import HEADS, HeadName
from geomviz.geometry.heads.head import Head
from geomviz.geometry.plan import Plan
from geomviz.geometry.rectangles import sides
from geomviz.pixels.photo import Photo
from geomviz.recipes.recipe import Recipe


def level_name(stride: int) -> str:
    return f"P{stride.bit_length() - 1}"


@dataclass(frozen=True, kw_only=True, eq=False)
class FeaturePyramid(Result):
    photo: Photo
    boxes: Boxes
    recipe: Recipe
    head_name: HeadName
    plan: Plan
    """To the input that is drawn: with slices, the one in which the chosen box is judged."""
    placed: Placed
    chosen: int
    """The row of the box whose cells are shown, or -1."""
    smallest_inputs: Ints

    @property
    def head(self) -> Head:
        return HEADS[self.head_name]

    @property
    def canvas(self) -> tuple[int, int]:
        return self.plan.canvas.size.at(0)

    @property
    def sizes(self) -> list[tuple[int, int]]:
        """Each level's columns and rows."""
        return [(width, height) for width, height in self.head.grids(self.canvas).tolist()]

    def strides_of(self, row: int) -> list[int]:
        """Those of the levels that answer for a box."""
        return [*compress(self.head.strides, self.placed.counts[row])]

    def answer(self) -> str:
        many, missed = len(self.boxes), int((~self.placed.taken).sum())
        levels = f"{level_name(self.head.strides[0])} to {level_name(self.head.strides[-1])}"
        if not many:
            return f"{self.head.title} has levels {levels}, the finest of {size_text(self.sizes[0])} cells."
        if missed:
            return f"{self.head.title} has no level for {missed:,} of {count(many, 'box', 'boxes')}."
        weak = int(self.placed.weak.sum())
        every = {1: "the box", 2: "both boxes"}.get(many, f"all {many:,} boxes")
        return f"Levels {levels} take {every}{f', {weak:,} of them only just' * bool(weak)}."

    def headline(self) -> Sequence[Metric]:
        cells = sum(width * height for width, height in self.sizes)
        metrics = [Metric("Input", size_text(self.canvas), f"{cells:,} cells on {len(self.sizes)} levels")]
        if self.chosen >= 0:
            size = size_text(sides(self.placed.xyxy)[self.chosen].tolist())
            levels = " ".join(map(level_name, self.strides_of(self.chosen))) or "no level"
            metrics.append(Metric(f"Box {self.chosen + 1}", levels, f"{size} px at the model"))
        return metrics

    def numbers(self) -> Mapping[str, Any]:
        placed, levels = self.placed, zip(self.head.strides, self.sizes, strict=True)
        columns = self.boxes.xyxy, placed.xyxy, placed.counts, self.smallest_inputs, placed.slices + 1
        rows = zip(self.boxes.labels, *(column.tolist() for column in columns), strict=True)
        return {
            "model": self.recipe.name,
            "head": self.head_name,
            "canvas": self.canvas,
            "levels": [{"stride": stride, "width": w, "height": h} for stride, (w, h) in levels],
            "boxes": [
                {
                    "label": label,
                    "xyxy": xyxy,
                    "at_model": at_model,
                    "strides": [*compress(self.head.strides, counts)],
                    "counts": counts,
                    "smallest_input": smallest if smallest > 0 else None,
                    **({"slice": slice} if self.recipe.slices.side else {}),
                }
                for label, xyxy, at_model, counts, smallest, slice in rows
            ],
        }

    def settings_used(self) -> Mapping[str, Any]:
        return {"head": self.head_name, "box": self.chosen + 1 or None}

    def tables(self) -> Sequence[Table]:
        levels = Table("Levels", self._level_columns)
        return [Table("Boxes", self._box_columns), levels] if len(self.boxes) else [levels]

    def _level_columns(self) -> Columns:
        return {
            "Level": [level_name(stride) for stride in self.head.strides],
            "Stride": self.head.strides,
            "Columns×rows": [size_text(size) for size in self.sizes],
            "Boxes": (self.placed.counts > 0).sum(axis=0),
        }

    def _box_columns(self) -> Columns:
        size, site = sides(self.placed.xyxy), self.head.site
        counts = zip(self.head.strides, self.placed.counts.T, strict=True)
        needed = np.where(self.smallest_inputs > 0, self.smallest_inputs, np.nan)
        return {
            "Box": np.arange(1, len(size) + 1),
            "Label": self.boxes.labels,
            **({"Slice": self.placed.slices + 1} if self.recipe.slices.side else {}),
            "Width at the model": size[:, 0],
            "Height": size[:, 1],
            **{f"{level_name(stride)} {site}s": column for stride, column in counts},
            **({"Needs an input of": needed} if np.isfinite(needed).any() else {}),
        }

    def named(self, rows: Ints) -> str:
        names = [f"“{self.boxes.name_of(row)}”" for row in rows[:3]]
        return listed(names + [""] * (len(rows) - len(names)), 3)
