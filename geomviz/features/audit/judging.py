"""A data set at one setting of its model: what that costs, and which boxes it fails."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from geomviz.core.arrays import CHUNK, Bools, Floats, Ints
from geomviz.features.audit.audited import Audited
from geomviz.features.audit.checks import at_the_model, shape_chunks, transformed_shapes, unsettled
from geomviz.features.audit.feeding import pixel_counts, plan_images
from geomviz.features.audit.limits import BY_SETTING
from geomviz.features.audit.options import Choice
from geomviz.geometry.outlines import Remains
from geomviz.geometry.plan import Plan
from geomviz.geometry.rectangles import area, ordered, sides
from geomviz.geometry.shapes import Shapes, hulls
from geomviz.geometry.transform_chain import TransformChain, by_column
from geomviz.geometry.transformed import TransformedBoxes
from geomviz.geometry.transformed_shapes import TransformedShapes
from geomviz.recipes.recipe import Recipe

BITS = {name: 1 << place for place, name in enumerate((*BY_SETTING, "refused"))}
_LEAST_TURN = 0.01


@dataclass(frozen=True, eq=False)
class Trial:
    """One setting. Costs are sums over the images that it accepts."""

    choice: Choice
    changes: Mapping[str, Any]
    """The model's settings that differ from the present ones."""
    images: int
    refused: int
    tokens: int
    most_tokens: int
    pixels: int
    passes: int
    verdicts: NDArray[np.uint8]
    """For each box, the `BITS` of the checks that it fails."""


class _Uncropped(TransformedBoxes):
    """Upright boxes in their images, for a plan that crops nothing: there is nothing to clip."""

    @cached_property
    def _remains(self) -> Remains:
        return Remains(np.ones(len(self.xyxy)), self.xyxy)


class Judge:
    """Each shape is read once, for the box around its part of the image. Without a crop, that tells all."""

    def __init__(self, result: Audited) -> None:
        self._result, annotations = result, result.annotations
        total = len(annotations.boxes)
        self._xyxy, self._judged = np.empty((total, 4), order="F"), np.empty(total, dtype=np.bool_)
        for start in range(0, total, CHUNK):
            part = slice(start, start + CHUNK)
            sizes = by_column(annotations.image_sizes, annotations.image_of[part])
            self._xyxy[part] = np.clip(ordered(result.extents.xyxy[part]), 0, sizes[:, [0, 1, 0, 1]])
            self._judged[part] = sides(self._xyxy[part]).min(axis=1) > 0
        self._thinness: Floats = (
            np.ones(total) if annotations.boxes.shape_source else np.broadcast_to(1.0, total)
        )
        """A shape's own shorter side over that of its box; NaN for points and lines."""
        if annotations.boxes.shape_source:
            self._read_shapes()
        self._rotated = np.flatnonzero(self._thinness < 1)

    def _read_shapes(self) -> None:
        result = self._result
        plan, plan_rows = plan_images(result.dataset, Recipe.of([]))
        chain = TransformChain(plan)
        for rows in shape_chunks(unsettled(result.annotations, chain, plan_rows, result.extents)):
            shapes = transformed_shapes(result.annotations, chain, plan_rows, rows)
            shaped = np.flatnonzero(np.bincount(shapes.boxes.shapes.rows))
            own, around = shapes.size.min(axis=1), np.maximum(sides(shapes.visible).min(axis=1), 1e-9)
            self._xyxy[rows[shaped]] = np.nan_to_num(shapes.visible[shaped])
            self._judged[rows[shaped]] = ((shapes.on_image > 0) & ~shapes.empty)[shaped]
            self._thinness[rows[shaped]] = np.where(shapes.sizeless, np.nan, own / around)[shaped]

    def trial(
        self, choice: Choice, changes: Mapping[str, Any], recipe: Recipe, plan: Plan, plan_rows: Ints
    ) -> Trial:
        result = self._result
        refused = plan.refused[plan_rows] & result.sized
        rows = plan_rows[result.sized & ~refused]
        verdicts = _packed(result.flags) if plan is result.plan else self._verdicts(plan, plan_rows)
        if refused.any():
            verdicts[refused[result.annotations.image_of]] = BITS["refused"]
        tokens, pixels = (
            plan.tokens[rows],
            pixel_counts(plan, recipe.output)[rows],
        )
        costs = tokens.sum(), tokens.max(initial=0), pixels.sum(), plan.passes[rows].sum()
        total, most, pixel_sum, passes = map(int, costs)
        return Trial(choice, changes, len(rows), int(refused.sum()), total, most, pixel_sum, passes, verdicts)

    def _verdicts(self, plan: Plan, plan_rows: Ints) -> NDArray[np.uint8]:
        result, chain = self._result, TransformChain(plan)
        annotations, min_side = result.annotations, result.thresholds.min_side
        keeps_all = area(chain.kept) >= plan.source.size.stacked().prod(axis=1) * (1 - 1e-9)
        crops = chain.crops_slices or not (keeps_all & chain.has_picture)[~plan.refused].all()
        rows, cut = plan_rows[annotations.image_of], np.zeros(len(self._xyxy), dtype=np.bool_)
        judged = self._judged & ~plan.refused[rows] & result.sized[annotations.image_of]
        verdicts, shorter = np.empty(len(rows), dtype=np.uint8), np.empty(len(rows))
        for start in range(0, len(rows), CHUNK):
            part = slice(start, start + CHUNK)
            boxes = (TransformedBoxes if crops else _Uncropped)(chain, self._xyxy[part], rows[part])
            flags, shorter[part] = at_the_model(
                boxes, judged[part], min_side, result.head, self._thinness[part]
            )
            verdicts[part], cut[part] = _packed(flags), (boxes.surviving < 1) & ~boxes.lost
        if not annotations.boxes.shape_source:
            return verdicts
        # Unequal scales change a rotated box's shorter side by no more than their ratio.
        scales = np.abs(chain.to_canvas.scale[rows[self._rotated]])
        short, least, most = shorter[self._rotated], scales.min(axis=1), scales.max(axis=1)
        cut[self._rotated] |= (short * least <= min_side * most) & (min_side * least <= (short + 1e-5) * most)
        doubtful = np.flatnonzero(judged & (cut | np.isnan(self._thinness) & crops))
        for some in shape_chunks(doubtful):
            own = annotations.boxes.take(some)
            own = replace(own, shape_source=own.shapes.take)  # to read them once
            if own.only_polygons and not (chain.each or result.head):
                # What is left of a polygon lies between its corners in the crop and its box in the crop.
                inner = _around_corners_within(own.shapes, chain.kept[rows[some]])
                least = TransformedBoxes(chain, inner, rows[some])
                agree = _packed(at_the_model(least, judged[some], min_side, None)[0]) == verdicts[some]
                left = ~(agree & (area(inner) > 0) & (self._thinness[some] == 1))
                some, own = some[left], own.take(left)
            if len(some):
                shapes = TransformedShapes(chain, own.xyxy, rows[some], own)
                sized = np.where(np.isnan(self._thinness[some]), np.nan, 1)
                verdicts[some] = _packed(at_the_model(shapes, judged[some], min_side, result.head, sized)[0])
        return verdicts


def _around_corners_within(shapes: Shapes, bounds: Floats) -> Floats:
    """For each box, the hull of its rings' true corners inside its bounds. Zeros if there are none."""
    rings = shapes.only(shapes.lengths > 2)
    (x, y), owners, parts = rings.xy.T, rings.point_rows, rings.point_parts
    left, top, right, bottom = (edge[owners] for edge in bounds.T)
    chosen = (left < x) & (x < right) & (top < y) & (y < bottom)
    dx, dy, turns = np.diff(x), np.diff(y), np.zeros(len(x), dtype=np.bool_)
    turns[1:-1] = (np.abs(dx[:-1] * dy[1:] - dy[:-1] * dx[1:]) > _LEAST_TURN) & (parts[:-2] == parts[2:])
    chosen &= turns
    return np.nan_to_num(hulls(rings.xy[chosen], owners[chosen], len(bounds)))


def _packed(flags: Mapping[str, Bools]) -> NDArray[np.uint8]:
    bits = np.zeros(len(flags["small"]), dtype=np.uint8)
    for name in BY_SETTING:
        bits += flags[name] * np.uint8(BITS[name])
    return bits
