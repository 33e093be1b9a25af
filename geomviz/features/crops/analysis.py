"""What one recipe does to one image and its boxes."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np

from geomviz.core.arrays import Bools
from geomviz.core.result import Columns, Finding, Metric, Result, Table
from geomviz.core.settings import as_text
from geomviz.core.words import count, listed, number, percent, size_text
from geomviz.features.crops.costs import Jump, nearest_jump
from geomviz.features.crops.round_trip import RoundTrip, letterbox_findings, round_trip_columns, round_trips
from geomviz.formats.inputs import Inputs
from geomviz.geometry.boxes import Boxes, area, clipped, ordered, sides
from geomviz.geometry.letterbox import scale_boxes_error
from geomviz.geometry.plan import Plan
from geomviz.geometry.transformed import TransformedBoxes, fates
from geomviz.geometry.views import View, views
from geomviz.pixels.photo import Photo
from geomviz.recipes.recipe import Recipe

_TINY = 4
_NOTABLE_STRETCH = 1.1


@dataclass(frozen=True, kw_only=True, eq=False)
class Crops(Result):
    photo: Photo
    boxes: Boxes
    recipe: Recipe
    plan: Plan
    fates: TransformedBoxes
    views: Sequence[View]
    round_trips: Sequence[RoundTrip]

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(self.recipe.shape(self.plan))

    @property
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
        return self.plan.canvas.size.at(0)

    @cached_property
    def jump(self) -> Jump | None:
        """The nearest size with another token count. Finding it can take a sweep, so it waits until asked."""
        return nearest_jump(self.recipe, self.photo.size)

    def headline(self) -> Sequence[Metric]:
        kept = float(self.plan.kept_share[0])
        scale = dict.fromkeys(number(abs(factor), 3) for factor in self.plan.mapping().scale[0])
        terms = " + ".join(f"{name} {tokens:,}" for name, tokens in self.token_parts.items())
        shape = "[" + ", ".join(map(str, self.shape)) + "]"
        metrics = [
            Metric("Canvas", size_text(self.canvas), f"width × height; scale {' by '.join(scale)}"),
            Metric(
                "Padding", percent(float(self.plan.padding_share[0])), f"{percent(kept)} of the image is kept"
            ),
        ]
        if self.plan.split:
            metrics.insert(0, Metric("Tile grid", "{}×{}".format(*self.grid), "rows × columns"))
        if self.tokens is not None:
            metrics.insert(
                0, Metric("Tokens", f"{self.tokens:,}", terms if len(self.token_parts) > 1 else "")
            )
        return [*metrics, Metric("Tensor", shape)]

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
        }
        return {
            "size": self.photo.size,
            "shape": self.shape,
            "grid": self.grid,
            "tokens": self.tokens,
            "token_parts": self.token_parts,
            "nearest_jump": self.jump,
            "resized": self.plan.resized.at(0),
            "canvas": self.canvas,
            "content": self.plan.content()[0],
            "kept": self.plan.kept()[0],
            "padding_share": self.plan.padding_share[0],
            "boxes": [dict(zip(boxes, row, strict=True)) for row in zip(*boxes.values(), strict=True)],
            "mapped": self.round_trips,
            "settings": {
                key: {"value": value, "origin": self.recipe.origins[key]}
                for key, value in self.recipe.settings.items()
            },
        }

    def tables(self) -> Sequence[Table]:
        tables = [
            (len(self.boxes), Table("Boxes", self.box_columns)),
            (self.round_trips, Table("Both ways", lambda: round_trip_columns(self.round_trips))),
            (self.recipe.settings, Table("Settings", self._setting_columns)),
        ]
        return [table for has_rows, table in tables if has_rows]

    def postscript(self) -> str:
        return f"{self.jump.sentence()}\n`geomviz models --image IMAGE` compares models." if self.jump else ""

    def box_columns(self) -> Columns:
        columns: dict[str, Any] = {"Box": np.arange(1, len(self.boxes) + 1), "Label": self.boxes.labels}
        columns |= dict(zip(("Model x1", "y1", "x2", "y2"), self.fates.mapped.round(2).T, strict=True))
        columns |= dict(zip(("Width", "Height"), self.fates.size.round(2).T, strict=True))
        columns["Survives %"] = (100 * self.fates.surviving).round(1)
        if self.plan.split:
            columns["Tiles"] = [self._tile_numbers(*span) for span in self.fates.tiles.tolist()]
        if self.plan.token_cell:
            columns["Patches" if self.tokens is None else "Tokens"] = self.fates.cells
        if _is_letterbox(self.recipe):
            columns["scale_boxes error"] = scale_boxes_error(self.plan, self.fates.mapped).round(2)
        return columns

    def _tile_numbers(self, left: int, top: int, right: int, bottom: int) -> str:
        """Tiles are numbered from 1, row by row; a run within a row is written as a range."""
        starts = (row * self.grid[1] for row in range(top, bottom) if right > left)
        return ", ".join("–".join(map(str, sorted({start + left + 1, start + right}))) for start in starts)

    def _setting_columns(self) -> Columns:
        values = self.recipe.settings
        return {
            "Setting": list(values),
            "Value": [as_text(value) or "not set" for value in values.values()],
            "From": [self.recipe.origins[key] for key in values],
        }


def analyse_crops(
    inputs: Inputs, recipe: Recipe, to_model: Sequence[float], to_source: Sequence[float]
) -> Crops:
    photo, boxes = inputs.photo, inputs.boxes
    plan = recipe.plan_one(photo.size)
    transformed = fates(plan, boxes.xyxy)
    findings = [
        *plan.findings(),
        *_box_findings(photo, boxes, transformed),
        *_stretch(plan),
        *recipe.findings,
        *inputs.findings,
    ]
    findings += letterbox_findings(plan, boxes) if _is_letterbox(recipe) else []
    return Crops(
        findings=tuple(findings),
        steps=tuple(plan.steps()),
        photo=photo,
        boxes=boxes,
        recipe=recipe,
        plan=plan,
        fates=transformed,
        views=views(plan),
        round_trips=round_trips(plan, to_model, to_source, _is_letterbox(recipe)),
    )


def _is_letterbox(recipe: Recipe) -> bool:
    return recipe.base_family == "Ultralytics" and all(rule.name != "tile" for rule in recipe.rules)


def _box_findings(photo: Photo, boxes: Boxes, transformed: TransformedBoxes) -> Iterator[Finding]:
    whole = ordered(boxes.xyxy)
    on_image = clipped(whole, (0, 0, *photo.size))
    beyond = (on_image != whole).any(axis=1)
    off_image = beyond & (area(on_image) == 0)
    trimmed = ~transformed.lost & (transformed.surviving * area(whole) < area(on_image) * (1 - 1e-6))
    tiny = ~transformed.lost & (transformed.size.min(axis=1) < _TINY)
    cases: list[tuple[Bools, str, Literal["note", "warning"]]] = [
        (transformed.lost & ~off_image, "lost on the way to the model", "warning"),
        (trimmed, "partly lost by the crop", "warning"),
        (tiny, f"under {_TINY} px on a side at the model", "warning"),
        (sides(boxes.xyxy).min(axis=1) < 0, "inverted, with x2 < x1 or y2 < y1", "warning"),
        (off_image, "wholly outside the image", "warning"),
        (transformed.cut_by_seam, "cut by a tile seam", "note"),
        (beyond & ~off_image, "partly outside the image", "note"),
    ]
    for chosen, what, level in cases:
        if rows := np.flatnonzero(chosen).tolist():
            names = listed([boxes.name_of(row) for row in rows[:4]] + [""] * (len(rows) - 4))
            yield Finding(f"{count(len(rows), 'box is', 'boxes are')} {what} ({names}).", level)


def _stretch(plan: Plan) -> Iterator[Finding]:
    across, down = np.abs(plan.mapping().scale[0]).tolist()
    if min(across, down) > 0 and (ratio := max(across / down, down / across)) > _NOTABLE_STRETCH:
        shape = "wide" if across > down else "tall"
        yield Finding(f"The picture is stretched: a square becomes {number(ratio)} times too {shape}.")
