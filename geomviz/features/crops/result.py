"""What one recipe does to one image and its boxes, as words, numbers and tables."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from typing import Any

import numpy as np
from numpy.typing import NDArray

from geomviz.core.result import Columns, Metric, Result, Table
from geomviz.core.settings import as_text
from geomviz.core.words import a_size, count, number, percent, size_text
from geomviz.features.crops.costs import Jump, nearest_jump
from geomviz.features.crops.letterbox import is_letterbox, labels_of
from geomviz.features.crops.round_trips import (
    WHOLE,
    RoundTrip,
    round_trip_columns,
    slice_name,
)
from geomviz.geometry.boxes import Boxes
from geomviz.geometry.keypoints import names_of
from geomviz.geometry.letterbox import scale_boxes_error
from geomviz.geometry.plan import Plan
from geomviz.geometry.shapes import ShapeKind
from geomviz.geometry.transformed_shapes import TransformedShapes
from geomviz.geometry.views import View, passes, tile_rectangles, view_sizes
from geomviz.pixels.passes import joinable
from geomviz.pixels.photo import Photo
from geomviz.recipes.backends import backend_of
from geomviz.recipes.recipe import Recipe


@dataclass(frozen=True, kw_only=True, eq=False)
class Crops(Result):
    photo: Photo
    boxes: Boxes
    recipe: Recipe
    plan: Plan
    fates: TransformedShapes
    views: Sequence[View]
    """Where slices give too many to draw, only those of `shown`."""
    round_trips: Sequence[RoundTrip]
    shown: Plan
    """With slices, the plan of the pass that is shown. Otherwise `plan`."""
    in_slice: int
    """That slice's number, from 1; 0 for the whole image."""

    @cached_property
    def has_all_views(self) -> bool:
        return len(self.views) == len(view_sizes(self.plan))

    @property
    def slices(self) -> list[list[int]]:
        """As xyxy in the source, in SAHI's order."""
        return tile_rectangles(self.plan).astype(int).tolist() if self.plan.slicing else []

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(self.recipe.shape(self.tensor_plan))

    @property
    def whole_apart(self) -> tuple[int, ...] | None:
        """The shape of the whole image's tensor, if it makes no batch with those of the slices."""
        shapes = [self.recipe.shape(one) for one, _ in passes(self.plan)]
        return None if joinable(shapes) else shapes[-1]

    @cached_property
    def tensor_plan(self) -> Plan:
        """`plan`, unless the whole image is apart: then that of the slices, or of it where it is shown."""
        if not self.whole_apart:
            return self.plan
        return self.shown if self.in_slice == WHOLE else self._slices_alone.plan_image(self.photo)

    def tensor(self) -> NDArray[Any]:
        """The array that `shape` describes."""
        if not self.whole_apart:
            return self.recipe.tensor(self.photo)
        if self.in_slice == WHOLE:  # upright, as beside slices, whatever the model's own loader does
            return self.recipe.sliced(None).tensor(self.photo.image())
        return self._slices_alone.tensor(self.photo)

    @property
    def _slices_alone(self) -> Recipe:
        return self.recipe.with_settings(**{"slices.whole": False})

    @cached_property
    def grid(self) -> tuple[int, int]:
        """Rows and columns of tiles."""
        rows, columns = self.plan.grid[0].tolist()
        return rows, columns

    @property
    def tokens(self) -> int | None:
        return int(self.plan.tokens[0]) if self.plan.token_parts else None

    @property
    def token_parts(self) -> dict[str, int]:
        return {name: int(part[0]) for name, part in self.plan.token_parts.items() if part[0]}

    @property
    def canvas(self) -> tuple[int, int]:
        return self.shown.canvas.size.at(0)

    @cached_property
    def jump(self) -> Jump | None:
        """The nearest size with another token count. Finding it can take a sweep, so it waits until asked."""
        return nearest_jump(self.recipe, self.photo.size)

    def answer(self) -> str:
        own, slicing = self.plan.per_pass, self.plan.slicing
        form = f"{a_size(own.canvas.size.at(0))} canvas"
        form += f" in {count(int(own.grid[0].prod()), 'tile')}" if own.split else ""
        if slicing:
            slices = count(self.grid[0] * self.grid[1], "slice")
            form = f"{slices} of {size_text(own.source.size.at(0))}, each on {form}"
            form += ", and once whole" if slicing.with_whole[0] else ""
        cost = "" if self.tokens is None else f", for {count(self.tokens, 'token')}"
        return f"The model gets this {size_text(self.photo.size)} image as {form}{cost}."

    def headline(self) -> Sequence[Metric]:
        is_slice = self.plan.slicing and self.in_slice
        own = self.plan.per_pass if is_slice else self.shown
        padding, kept = percent(own.padding_share[0]), percent(own.kept_share[0])
        scale = dict.fromkeys(number(abs(factor), 3) for factor in own.mapping().scale[0])
        terms = [f"{name} {tokens:,}" for name, tokens in self.token_parts.items()]
        metrics, backend = [], backend_of(self.recipe)
        if self.tokens is not None:
            metrics.append(Metric("Tokens", f"{self.tokens:,}", " + ".join(terms) if len(terms) > 1 else ""))
        if self.plan.slicing:
            runs = count(int(self.plan.passes[0]), "pass", "passes")
            metrics.append(Metric("Slices", "{}×{}".format(*self.grid), f"rows × columns; {runs} in all"))
        elif self.plan.split:
            metrics.append(Metric("Tile grid", "{}×{}".format(*self.grid), "rows × columns"))
        return [
            *metrics,
            Metric("Canvas", size_text(self.canvas), f"width × height; scale {' by '.join(scale)}"),
            Metric("Padding", padding, f"{kept} of the {'slice' if is_slice else 'image'} is kept"),
            Metric(
                "Tensor", f"[{', '.join(map(str, self.shape))}]", backend.brief(self.photo) if backend else ""
            ),
        ]

    def numbers(self) -> Mapping[str, Any]:
        boxes = {
            "label": self.boxes.labels,
            "xyxy": self.boxes.xyxy.tolist(),
            "at_model": self.fates.mapped.tolist(),
            "size_at_model": self.fates.size.tolist(),
            "surviving": self.fates.surviving.tolist(),
            "cut_by_seam": self.fates.cut_by_seam.tolist(),
            "tile_range": self.fates.tiles.tolist(),
            "cells": self.fates.cells.tolist(),
            "tiles": [[tile + 1 for tile in tiles] for tiles in self.fates.tiles_touched()],
            "shapes": self._shape_records(),
            "lost_keypoints": [self.fates.lost_keypoints.get(row, []) for row in range(len(self.boxes))],
        }
        if self.plan.slicing:
            boxes["slice"] = (self.fates.slice + 1).tolist()
            boxes["whole_in"] = [[tile + 1 for tile in tiles] for tiles in self.fates.tiles_holding()]
        if (labels := labels_of(self.recipe, self.plan, self.boxes.xyxy)) is not None:
            boxes["letterbox_label"] = labels.tolist()
        backend = backend_of(self.recipe)
        return {
            "size": self.photo.size,
            "shape": self.shape,
            "backend": backend and backend.name,
            "grid": self.grid,
            "slices": self.slices,
            "passes": self.plan.passes[0],
            "tokens": self.tokens,
            "token_parts": self.token_parts,
            "nearest_jump": self.jump,
            "resized": self.shown.resized.at(0),
            "canvas": self.canvas,
            "content": self.shown.content()[0],
            "kept": self.shown.kept()[0],
            "padding_share": self.shown.padding_share[0],
            "boxes": [dict(zip(boxes, row, strict=True)) for row in zip(*boxes.values(), strict=True)],
            "mapped": self.round_trips,
            "other_inputs": self.recipe.config.other_inputs(self.shown),
            "settings": {
                key: {"value": value, "origin": self.recipe.origins[key]}
                for key, value in self.recipe.settings.items()
            },
        }

    def tables(self) -> Sequence[Table]:
        tables = [Table("Boxes", self.box_columns)] if len(self.boxes) else []
        if self.plan.slicing:
            tables.append(Table("Slices", self._slice_columns))
        if self.round_trips:
            tables.append(Table("Both ways", lambda: round_trip_columns(self.round_trips)))
        return [*tables, Table("Settings", self._setting_columns)] if self.recipe.settings else tables

    def postscript(self) -> str:
        if not self.jump:
            return ""
        lines = self.jump.sentence(), *(finding.text for finding in self.recipe.provenance)
        return "\n".join((*lines, "`geomviz models --image IMAGE` compares models."))

    def box_columns(self) -> Columns:
        columns: dict[str, Any] = {"Box": np.arange(1, len(self.boxes) + 1), "Label": self.boxes.labels}
        if self.plan.slicing:
            columns["Whole in"] = [self._tile_numbers(held) or "none" for held in self.fates.tiles_holding()]
            columns["Slice"] = [slice_name(index + 1) for index in self.fates.slice.tolist()]
        columns |= dict(zip(("Model x1", "y1", "x2", "y2"), self.fates.mapped.round(2).T, strict=True))
        columns |= dict(zip(("Width", "Height"), self.fates.size.round(2).T, strict=True))
        columns["Survives %"] = (100 * self.fates.surviving).round(1)
        if self.plan.split and not self.plan.slicing:
            columns["Tiles"] = list(map(self._tile_numbers, self.fates.tiles_touched()))
        if lost := self.fates.lost_keypoints:
            columns["Lost keypoints"] = [", ".join(lost.get(row, ())) for row in range(len(self.boxes))]
        if self.plan.token_cell:
            columns["Patches" if self.tokens is None else "Tokens"] = self.fates.cells
        if is_letterbox(self.recipe, self.plan):
            columns["scale_boxes error"] = scale_boxes_error(self.plan.per_pass, self.fates.mapped).round(2)
        if (labels := labels_of(self.recipe, self.plan, self.boxes.xyxy)) is not None:
            columns["LetterBox label"] = [", ".join(map(number, box)) for box in labels.tolist()]
        return columns

    def _slice_columns(self) -> Columns:
        slices = np.array(self.slices)
        columns = {
            "Slice": np.arange(1, len(slices) + 1),
            **dict(zip(("x1", "y1", "x2", "y2"), slices.T, strict=True)),
        }
        if len(self.boxes):
            held = [index for indices in self.fates.tiles_holding() for index in indices]
            columns["Whole boxes"] = np.bincount(np.array(held, dtype=np.int64), minlength=len(slices))
        return columns

    def _tile_numbers(self, tiles: list[int]) -> str:
        """Tiles are numbered from 1, row by row; a run within a row is written as a range."""
        columns = self.grid[1]
        groups = groupby(enumerate(tiles), lambda item: (item[1] - item[0], item[1] // columns))
        runs = ([tile + 1 for _, tile in run] for _, run in groups)
        return ", ".join("–".join(map(str, sorted({run[0], run[-1]}))) for run in runs)

    def _shape_records(self) -> list[list[dict[str, Any]]]:
        records: list[list[dict[str, Any]]] = [[] for _ in range(len(self.boxes))]
        at_model = self.boxes.mapped(self.fates.mapping).shapes
        for part, mapped in zip(self.boxes.shapes.parts(), at_model.parts(), strict=True):
            record = {"kind": part.kind.name.lower(), "xy": part.xy, "at_model": mapped.xy}
            if part.kind == ShapeKind.KEYPOINTS:
                names = names_of(self.boxes, part.row, np.shape(part.xy)[0])
                record |= {"visibility": np.asarray(part.visibility), "names": names}
            records[part.row].append(record)
        return records

    def _setting_columns(self) -> Columns:
        values = self.recipe.settings
        return {
            "Setting": list(values),
            "Value": [as_text(value) or "not set" for value in values.values()],
            "From": [self.recipe.origins[key] for key in values],
        }
