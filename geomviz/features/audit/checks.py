"""What an audit looks for, and the array expressions that find it."""

from collections import Counter
from collections.abc import Iterator, Mapping
from functools import reduce
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from geomviz.core.arrays import CHUNK, Bools, Floats, Ints, chunks
from geomviz.core.collector import collector_paused
from geomviz.core.long_arrays import FloatRows
from geomviz.core.progress import tracked
from geomviz.features.audit.columns import patched, rows_of, tally
from geomviz.features.audit.duplicates import duplicates
from geomviz.formats.boxes.annotations import Annotations
from geomviz.geometry.boxes import Boxes
from geomviz.geometry.heads.head import Head
from geomviz.geometry.hulls import Hulls, WithHulls
from geomviz.geometry.plan import Plan
from geomviz.geometry.rectangles import clipped, frames, ordered, sides
from geomviz.geometry.shapes import ShapeSource
from geomviz.geometry.transform_chain import TransformChain, by_column
from geomviz.geometry.transformed import TransformedBoxes
from geomviz.geometry.transformed_shapes import TransformedShapes

SHAPE_CHUNK = 1024


class Thresholds(NamedTuple):
    min_side: float
    tolerance: float


class Extents(NamedTuple):
    """The upright box that stands for each object for as long as nothing cuts it."""

    xyxy: FloatRows
    plain: Bools
    """False where the shapes must be looked at even then."""

    @classmethod
    @collector_paused()
    def of(cls, boxes: Boxes) -> "Extents":
        """A polygon need not fit the box that is written beside it, so each is read."""
        if not (boxes.shape_source and boxes.only_polygons):
            return cls(boxes.corners, np.broadcast_to(not boxes.shape_source, len(boxes)))
        source, plain = boxes.shape_source, np.empty(len(boxes), dtype=np.bool_)

        def solid_ones() -> Iterator[tuple[Ints, Floats]]:
            end = 0
            for hulls in source.hulls if isinstance(source, WithHulls) else _hulls(source, len(boxes)):
                start, end = end, end + len(hulls.solid)
                plain[start:end] = hulls.solid | ~hulls.shaped
                yield start + np.flatnonzero(hulls.solid), hulls.xyxy

        return cls(patched(boxes.corners, solid_ones()), plain)


def _hulls(source: ShapeSource, total: int) -> Iterator[Hulls]:
    for part in tracked("Reading polygons", chunks(total, SHAPE_CHUNK), total, SHAPE_CHUNK):
        rows = np.arange(*part.indices(total))
        yield Hulls.of(source(rows), len(rows))


class BoxCheck(NamedTuple):
    title: str
    phrase: str
    """Ends "3 boxes are ..."."""
    level: Literal["note", "warning", "fault"]


# The worst first. The keys are the names that `fail_on` takes.
BOX_CHECKS = {
    "cropped-away": BoxCheck("cropped away", "cropped away, and never seen by the model", "fault"),
    "inverted": BoxCheck("inverted", "inverted", "fault"),
    "empty": BoxCheck("no area", "without area", "warning"),
    "out-of-bounds": BoxCheck("out of bounds", "out of bounds", "warning"),
    "duplicated": BoxCheck("duplicated", "duplicated", "warning"),
    "cropped-keypoints": BoxCheck("keypoints lost", "left without keypoints that the crop loses", "warning"),
    "no-level": BoxCheck("no level", "of a size and place that no level of the head takes", "warning"),
    "small": BoxCheck("small", "under {min_side} px at the model", "warning"),
    "cropped": BoxCheck("partly cropped", "partly cropped", "note"),
    "seam": BoxCheck("cut by a seam", "cut by a seam", "note"),
}
_NEVER_WHOLE = BoxCheck("never whole", "never whole in any slice", "note")
CHECKS = ("refused", "unreadable", *BOX_CHECKS)
SEVERITY = {name: 1 << place for place, name in enumerate(reversed(BOX_CHECKS))}
"""A bit for each check: the worse the check, the higher."""
SEVERITIES = np.arange(2 ** len(BOX_CHECKS))
"""Every sum of them."""


def box_checks(plan: Plan) -> Mapping[str, BoxCheck]:
    """`BOX_CHECKS` in the words that fit a plan. Among slices, a box is cut only if none holds it whole."""
    return {**BOX_CHECKS, "seam": _NEVER_WHOLE} if plan.slicing else BOX_CHECKS


class LostKeypoints:
    """The names of those that a crop loses, for each box. Boxes that lose the same share one tuple."""

    def __init__(self, total: int) -> None:
        self._loss_of: Ints = np.broadcast_to(np.int32(0), total)
        self._numbers: dict[tuple[str, ...], int] = {(): 0}

    def add(self, row: int, names: tuple[str, ...]) -> None:
        if len(self._numbers) == 1:
            self._loss_of = self._loss_of.copy()
        self._loss_of[row] = self._numbers.setdefault(names, len(self._numbers))

    def of(self, rows: Ints) -> list[tuple[str, ...]]:
        return list(map([*self._numbers].__getitem__, self._loss_of[rows].tolist()))

    def counts(self) -> dict[str, int]:
        """How often each is lost, the most often first."""
        counts = Counter[str]()
        uses = tally(self._loss_of, len(self._numbers), self._loss_of > 0)
        for names, times in zip(self._numbers, uses.tolist(), strict=True):
            for name in names:
                counts[name] += times
        return dict(counts.most_common())


def check_boxes(
    annotations: Annotations,
    plan: Plan,
    plan_rows: Ints,
    thresholds: Thresholds,
    extents: Extents,
    head: Head | None = None,
) -> tuple[NDArray[np.uint16], Floats, LostKeypoints]:
    """Each box's bits of `SEVERITY`, shorter side at the model (NaN if not there), and lost keypoints.

    `plan_rows` gives each image's row of the plan.
    """
    boxes, total = annotations.boxes, len(annotations.boxes)
    severity = as_bits({"duplicated": duplicates(annotations)})
    shorter_sides, lost, chain = np.empty(total), LostKeypoints(total), TransformChain(plan)
    doubtful = np.zeros(total, dtype=np.bool_)
    for part in tracked("Checking boxes", chunks(total), total, CHUNK):
        images, xyxy = annotations.image_of[part], np.asfortranarray(extents.xyxy[part])
        sizes, rows = by_column(annotations.image_sizes, images), plan_rows.take(images).astype(np.int64)
        found, shorter_sides[part] = _check_chunk(xyxy, sizes, chain, rows, thresholds, head)
        x1, y1, x2, y2 = (xyxy if extents.xyxy is boxes.corners else boxes.corners[part]).T
        severity[part] |= as_bits(found | {"inverted": (x2 < x1) | (y2 < y1)})
        if boxes.shape_source:
            doubtful[part] = unsettled(xyxy, extents.plain[part], chain, rows)
    total = int(np.count_nonzero(doubtful))
    for rows in tracked("Checking outlines", shape_chunks(doubtful), total, SHAPE_CHUNK):
        transformed = transformed_shapes(annotations, chain, plan_rows, rows)
        shaped = np.flatnonzero(np.bincount(transformed.boxes.shapes.rows))
        sizes = annotations.image_sizes[annotations.image_of[rows]]
        found, shorter = _check_shapes(transformed, sizes, thresholds, head)
        shorter_sides[rows[shaped]] = shorter[shaped]
        severity[rows[shaped]] &= SEVERITY["duplicated"] | SEVERITY["inverted"]
        severity[rows[shaped]] |= as_bits(found)[shaped]
        for place in np.flatnonzero(found["cropped-keypoints"]).tolist():
            lost.add(rows[place], tuple(transformed.lost_keypoints[place]))
    return severity, shorter_sides, lost


def as_bits(flags: Mapping[str, Bools]) -> NDArray[np.uint16]:
    return reduce(np.bitwise_or, (failing * np.uint16(SEVERITY[name]) for name, failing in flags.items()))


def shape_chunks(chosen: Bools) -> Iterator[Ints]:
    rows = rows_of(chosen)
    return (rows[part].astype(np.int64) for part in chunks(len(rows), SHAPE_CHUNK))


def unsettled(extents: Floats, plain: Bools, chain: TransformChain, rows: Ints) -> Bools:
    """The boxes whose shapes must be looked at. `rows` are theirs of the plan.

    A polygon whose extent reaches the model whole has that extent's size, and spans the same seams.
    """
    (x1, y1, x2, y2), (left, top, right, bottom) = extents.T, chain.kept.take(rows, axis=0).T
    whole = (left <= x1) & (top <= y1) & (x2 <= right) & (y2 <= bottom) & (x1 < x2) & (y1 < y2)
    return np.asarray(~(whole & plain) | chain.crops_slices)


def transformed_shapes(
    annotations: Annotations, chain: TransformChain, plan_rows: Ints, rows: Ints
) -> TransformedShapes:
    boxes = annotations.boxes.take(rows)
    return TransformedShapes(chain, boxes.xyxy, plan_rows[annotations.image_of[rows]], boxes)


def at_the_model(
    boxes: TransformedBoxes, judged: Bools, min_side: float, head: Head | None, thinness: Floats | float = 1
) -> tuple[dict[str, Bools], Floats]:
    """The checks that a model's input size decides, and the shorter sides, which `thinness` multiplies."""
    lost = boxes.lost
    shorter_sides = np.where(judged & ~lost, boxes.size.min(axis=1) * thinness, np.nan)
    measured = shorter_sides > 0
    return {
        "cropped-away": judged & lost,
        "no-level": _on_no_level(boxes, measured, head),
        "small": shorter_sides < min_side - 1e-6,
        "seam": judged & boxes.cut_by_seam,
    }, shorter_sides


def _on_no_level(boxes: TransformedBoxes, measured: Bools, head: Head | None) -> Bools:
    """Each box alone. With slices: neither in its slice, nor in the whole image."""
    missed = np.zeros(len(measured), dtype=np.bool_)
    if head is None or type(head).takes is Head.takes:
        return missed

    def misses(plan: Plan, xyxy: Floats, rows: Ints) -> Bools:
        canvases = by_column(plan.canvas.size.stacked(), rows)
        on_canvas = clipped(xyxy, frames(canvases))
        return ~head.takes(on_canvas.astype(np.float32), canvases)

    plan = boxes.chain.plan
    missed = measured & misses(plan.per_pass, boxes.visible, boxes.rows)
    if plan.slicing and len(again := np.flatnonzero(missed & plan.slicing.with_whole[boxes.rows])):
        rows = boxes.rows[again]
        missed[again] = misses(plan, plan.mapping().take(rows).boxes(ordered(boxes.xyxy[again])), rows)
    return missed


def _check_shapes(
    transformed: TransformedShapes, sizes: Ints, thresholds: Thresholds, head: Head | None
) -> tuple[dict[str, Bools], Floats]:
    accepted = (sizes[:, 0] > 0) & ~transformed.chain.plan.refused[transformed.rows]
    judged = accepted & (transformed.on_image > 0) & ~transformed.empty
    thinness = np.where(transformed.sizeless, np.nan, 1)
    flags, shorter_sides = at_the_model(transformed, judged, thresholds.min_side, head, thinness)
    losing = transformed.boxes.shapes.point_rows[transformed.lost_points]
    return flags | {
        "empty": transformed.empty,
        "out-of-bounds": _overhang(transformed.reach, sizes) > thresholds.tolerance,
        "cropped-keypoints": accepted & (np.bincount(losing, minlength=len(sizes)) > 0),
        "cropped": judged & transformed.cropped,
    }, shorter_sides


def _overhang(upright: Floats, sizes: Ints) -> Floats:
    """How far each box passes an edge of its image; only the left and top, where the size is unknown."""
    farthest: Floats = np.maximum(-upright[:, :2], (upright[:, 2:] - sizes) * (sizes[:, :1] > 0)).max(axis=1)
    return farthest


def inside(upright: Floats, sizes: Ints) -> Floats:
    """The part of each box that is in its image. The model is answerable for that alone."""
    return np.clip(upright, 0, sizes[:, [0, 1, 0, 1]])


def _check_chunk(
    xyxy: Floats, sizes: Ints, chain: TransformChain, rows: Ints, thresholds: Thresholds, head: Head | None
) -> tuple[dict[str, Bools], Floats]:
    upright, extent = ordered(xyxy), sides(xyxy)
    on_image = inside(upright, sizes)
    judged = (sides(on_image).min(axis=1) > 0) & ~chain.plan.refused[rows]
    transformed = TransformedBoxes(chain, on_image, rows)
    flags, shorter_sides = at_the_model(transformed, judged, thresholds.min_side, head)
    return flags | {
        "empty": (extent == 0).any(axis=1),
        "out-of-bounds": _overhang(upright, sizes) > thresholds.tolerance,
        "cropped": judged & ~transformed.lost & (transformed.surviving < 1 - 1e-6),
    }, shorter_sides
