"""A data set at one setting of its model: what that costs, and which boxes it fails."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from geomviz.core.arrays import Bools, Floats, Ints, chunks, nonzero_rows
from geomviz.core.long_arrays import FloatRows, LongArray
from geomviz.features.audit.audited import Audited
from geomviz.features.audit.checks import (
    SEVERITIES,
    SEVERITY,
    at_the_model,
    inside,
    shape_chunks,
    transformed_shapes,
    unsettled,
)
from geomviz.features.audit.columns import patched, tally
from geomviz.features.audit.feeding import Feed, pixel_counts
from geomviz.features.audit.limits import BY_SETTING
from geomviz.features.audit.options import Choice
from geomviz.geometry.boxes import Boxes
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


class Failures(NamedTuple):
    """The boxes in images of known size that fail anything, counted by class and verdict."""

    classes: Ints
    verdicts: Ints
    """The `BITS` of the checks that they fail."""
    counts: Ints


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
    failures: Failures


class _Uncropped(TransformedBoxes):
    """Upright boxes in their images, for a plan that crops nothing: there is nothing to clip."""

    @cached_property
    def _remains(self) -> Remains:
        return Remains(np.ones(len(self.xyxy)), self.xyxy)


class Judge:
    """Each shape is read once, for the box around its part of the image. Without a crop, that tells all."""

    def __init__(self, result: Audited) -> None:
        self._result, total = result, len(result.annotations.boxes)
        self._xyxy: FloatRows = LongArray(total, partial(_in_image, result))
        self._judged = np.empty(total, dtype=np.bool_)
        for part in chunks(total):
            self._judged[part] = sides(self._xyxy[part]).min(axis=1) > 0
        self._thinness: Floats = np.broadcast_to(1.0, total)
        """A shape's own shorter side over that of its box; NaN for points and lines."""
        if result.annotations.boxes.shape_source:
            self._thinness = np.ones(total)
            self._xyxy = patched(self._xyxy, self._read_shapes())

    def _read_shapes(self) -> Iterator[tuple[Ints, Floats]]:
        annotations, extents = self._result.annotations, self._result.extents
        feed = Feed.of(annotations.image_sizes, np.ones_like(self._result.turns))
        plan, plan_rows = feed.plan(Recipe.of([]))
        chain = TransformChain(plan)
        doubtful = np.empty_like(self._judged)
        for part in chunks(len(doubtful)):
            rows = plan_rows[annotations.image_of[part]]
            doubtful[part] = unsettled(extents.xyxy[part], extents.plain[part], chain, rows)
        for rows in shape_chunks(doubtful):
            shapes = transformed_shapes(annotations, chain, plan_rows, rows)
            shaped = np.flatnonzero(np.bincount(shapes.boxes.shapes.rows))
            own, around = shapes.size.min(axis=1), np.maximum(sides(shapes.visible).min(axis=1), 1e-9)
            self._judged[rows[shaped]] = ((shapes.on_image > 0) & ~shapes.empty)[shaped]
            self._thinness[rows[shaped]] = np.where(shapes.sizeless, np.nan, own / around)[shaped]
            yield rows[shaped], np.nan_to_num(shapes.visible[shaped])

    def trial(
        self, choice: Choice, changes: Mapping[str, Any], recipe: Recipe, plan: Plan, plan_rows: Ints
    ) -> Trial:
        result, sized = self._result, self._result.sized
        refused = plan.refused[plan_rows] & sized
        uses = tally(plan_rows, len(plan), accepted := sized & ~refused)
        if plan is result.plan:
            verdicts = _packed({name: SEVERITIES & SEVERITY[name] > 0 for name in BY_SETTING})[
                result.severity
            ]
        else:
            verdicts = self._verdicts(plan, plan_rows, accepted)
        if not accepted.all():
            verdicts[~sized[result.annotations.image_of]] = 0
            verdicts[refused[result.annotations.image_of]] = BITS["refused"]
        return Trial(
            choice,
            changes,
            images=int(uses.sum()),
            refused=int(refused.sum()),
            tokens=int(plan.tokens @ uses),
            most_tokens=int(plan.tokens[uses > 0].max(initial=0)),
            pixels=int(pixel_counts(plan, recipe.output) @ uses),
            passes=int(plan.passes @ uses),
            failures=_failures(result.annotations.boxes, verdicts),
        )

    def _verdicts(self, plan: Plan, plan_rows: Ints, accepted: Bools) -> NDArray[np.uint8]:
        """For each box, the `BITS` of the checks that it fails."""
        result, chain = self._result, TransformChain(plan)
        annotations, min_side = result.annotations, result.thresholds.min_side
        keeps_all = area(chain.kept) >= plan.source.size.stacked().prod(axis=1) * (1 - 1e-9)
        crops = chain.crops_slices or not (keeps_all & chain.has_picture)[~plan.refused].all()
        total = len(self._judged)
        verdicts, doubtful = np.empty(total, dtype=np.uint8), np.zeros(total, dtype=np.bool_)
        for part in chunks(total):
            images, thinness = annotations.image_of[part], self._thinness[part]
            rows, judged = plan_rows.take(images).astype(np.int64), self._judged[part] & accepted.take(images)
            boxes = (TransformedBoxes if crops else _Uncropped)(
                chain, np.asfortranarray(self._xyxy[part]), rows
            )
            flags, shorter = at_the_model(boxes, judged, min_side, result.head, thinness)
            verdicts[part] = _packed(flags)
            if annotations.boxes.shape_source:
                cut, rotated = (boxes.surviving < 1) & ~boxes.lost, np.flatnonzero(thinness < 1)
                # Unequal scales change a rotated box's shorter side by no more than their ratio.
                scales = np.abs(by_column(chain.to_canvas.scale, rows[rotated]))
                short, least, most = shorter[rotated], scales.min(axis=1), scales.max(axis=1)
                cut[rotated] |= (short * least <= min_side * most) & (
                    min_side * least <= (short + 1e-5) * most
                )
                doubtful[part] = judged & (cut | np.isnan(thinness) & crops)
        for some in shape_chunks(doubtful):
            self._judge_shapes(verdicts, some, chain, plan_rows[annotations.image_of[some]])
        return verdicts

    def _judge_shapes(
        self, verdicts: NDArray[np.uint8], some: Ints, chain: TransformChain, rows: Ints
    ) -> None:
        result, min_side = self._result, self._result.thresholds.min_side
        own = result.annotations.boxes.take(some)
        own = replace(own, shape_source=own.shapes.take)  # to read them once
        if own.only_polygons and not (chain.each or result.head):
            # What is left of a polygon lies between its corners in the crop and its box in the crop.
            inner = _around_corners_within(own.shapes, chain.kept[rows])
            least = TransformedBoxes(chain, inner, rows)
            agree = _packed(at_the_model(least, self._judged[some], min_side, None)[0]) == verdicts[some]
            left = ~(agree & (area(inner) > 0) & (self._thinness[some] == 1))
            some, rows, own = some[left], rows[left], own.take(left)
        if len(some):
            shapes = TransformedShapes(chain, own.xyxy, rows, own)
            sized = np.where(np.isnan(self._thinness[some]), np.nan, 1)
            verdicts[some] = _packed(
                at_the_model(shapes, self._judged[some], min_side, result.head, sized)[0]
            )


def _in_image(result: Audited, rows: slice | Ints) -> Floats:
    sizes = by_column(result.annotations.image_sizes, result.annotations.image_of[rows])
    return inside(ordered(np.asfortranarray(result.extents.xyxy[rows])), sizes)


def _failures(boxes: Boxes, verdicts: NDArray[np.uint8]) -> Failures:
    kinds = BITS["refused"] + 1
    counts = np.zeros(len(boxes.names) * kinds, dtype=np.int64)
    for rows in nonzero_rows(verdicts):
        np.add.at(counts, boxes.classes[rows].astype(np.int64) * kinds + verdicts[rows], 1)
    found = np.flatnonzero(counts)
    return Failures(found // kinds, found % kinds, counts[found])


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
