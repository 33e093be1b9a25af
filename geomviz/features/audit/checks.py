"""What an audit looks for, and the array expressions that find it."""

from collections.abc import Iterator, Mapping
from typing import Literal, NamedTuple

import numpy as np

from geomviz.core.arrays import CHUNK, Bools, Floats, Ints
from geomviz.core.collector import collector_paused
from geomviz.core.progress import tell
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

    xyxy: Floats
    plain: Bools
    """False where the shapes must be looked at even then."""

    @classmethod
    @collector_paused()
    def of(cls, boxes: Boxes) -> "Extents":
        """A polygon need not fit the box that is written beside it, so each is read."""
        if not (boxes.shape_source and boxes.only_polygons):
            return cls(boxes.xyxy, np.full(len(boxes), not boxes.shape_source))
        source = boxes.shape_source
        xyxy, plain, start = boxes.xyxy.copy(), np.empty(len(boxes), dtype=np.bool_), 0
        for hulls in source.hulls if isinstance(source, WithHulls) else _hulls(source, len(boxes)):
            part = slice(start, start := start + len(hulls.solid))
            xyxy[part][hulls.solid], plain[part] = hulls.xyxy, hulls.solid | ~hulls.shaped
        return cls(xyxy, plain)


def _hulls(source: ShapeSource, total: int) -> Iterator[Hulls]:
    for start in steps("Reading polygons", total, SHAPE_CHUNK):
        rows = np.arange(start, min(start + SHAPE_CHUNK, total))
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


def box_checks(plan: Plan) -> Mapping[str, BoxCheck]:
    """`BOX_CHECKS` in the words that fit a plan. Among slices, a box is cut only if none holds it whole."""
    return {**BOX_CHECKS, "seam": _NEVER_WHOLE} if plan.slicing else BOX_CHECKS


def check_boxes(
    annotations: Annotations,
    plan: Plan,
    plan_rows: Ints,
    thresholds: Thresholds,
    extents: Extents,
    head: Head | None = None,
) -> tuple[Mapping[str, Bools], Floats]:
    """The boxes that fail each check, and their shorter sides at the model (NaN if not there).

    `plan_rows` gives each image's row of the plan.
    """
    total = len(annotations.boxes)
    flags = {name: np.zeros(total, dtype=np.bool_) for name in BOX_CHECKS}
    flags["duplicated"][duplicates(annotations)] = True
    x1, y1, x2, y2 = annotations.boxes.xyxy.T
    flags["inverted"] = (x2 < x1) | (y2 < y1)
    shorter_sides, chain = np.empty(total), TransformChain(plan)
    for start in steps("Checking boxes", total, CHUNK):
        part = slice(start, start + CHUNK)
        images = annotations.image_of[part]
        xyxy = np.asfortranarray(extents.xyxy[part])
        sizes = by_column(annotations.image_sizes, images)
        found, shorter_sides[part] = _check_chunk(xyxy, sizes, chain, plan_rows[images], thresholds, head)
        for name, failing in found.items():
            flags[name][part] = failing
    doubtful = unsettled(annotations, chain, plan_rows, extents)
    for start in steps("Checking outlines", len(doubtful), SHAPE_CHUNK):
        rows = doubtful[start : start + SHAPE_CHUNK]
        transformed = transformed_shapes(annotations, chain, plan_rows, rows)
        shaped = np.flatnonzero(np.bincount(transformed.boxes.shapes.rows))
        sizes = annotations.image_sizes[annotations.image_of[rows]]
        found, shorter = _check_shapes(transformed, sizes, thresholds, head)
        shorter_sides[rows[shaped]] = shorter[shaped]
        for name, failing in found.items():
            flags[name][rows[shaped]] = failing[shaped]
    return flags, shorter_sides


def steps(task: str, total: int, step: int) -> Iterator[int]:
    for start in range(0, total, step):
        tell(task, start, total)
        yield start
    tell(task, total, total)


def shape_chunks(rows: Ints) -> Iterator[Ints]:
    return (rows[start : start + SHAPE_CHUNK] for start in range(0, len(rows), SHAPE_CHUNK))


def lost_keypoints(annotations: Annotations, plan: Plan, plan_rows: Ints, rows: Ints) -> dict[int, list[str]]:
    """The names of those that these boxes lose, by box."""
    chain, found = TransformChain(plan), dict[int, list[str]]()
    for some in shape_chunks(rows):
        lost = transformed_shapes(annotations, chain, plan_rows, some).lost_keypoints
        found |= {int(some[place]): names for place, names in lost.items()}
    return found


def unsettled(annotations: Annotations, chain: TransformChain, plan_rows: Ints, extents: Extents) -> Ints:
    """The boxes whose shapes must be looked at.

    A polygon whose extent reaches the model whole has that extent's size, and spans the same seams.
    """
    boxes = annotations.boxes
    if not boxes.shape_source or chain.crops_slices:
        return np.arange(len(boxes) if boxes.shape_source else 0)
    x1, y1, x2, y2 = extents.xyxy.T
    edges = (edge[plan_rows][annotations.image_of] for edge in chain.kept.T)  # one in memory at a time
    whole = (next(edges) <= x1) & (next(edges) <= y1) & (x2 <= next(edges)) & (y2 <= next(edges))
    whole &= (x1 < x2) & (y1 < y2)
    return np.flatnonzero(~(whole & extents.plain))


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


def _check_chunk(
    xyxy: Floats, sizes: Ints, chain: TransformChain, rows: Ints, thresholds: Thresholds, head: Head | None
) -> tuple[dict[str, Bools], Floats]:
    upright, extent = ordered(xyxy), sides(xyxy)
    # The model is answerable only for the part of a box that is in the image.
    inside = np.clip(upright, 0, sizes[:, [0, 1, 0, 1]])
    judged = (sides(inside).min(axis=1) > 0) & ~chain.plan.refused[rows]
    transformed = TransformedBoxes(chain, inside, rows)
    flags, shorter_sides = at_the_model(transformed, judged, thresholds.min_side, head)
    return flags | {
        "empty": (extent == 0).any(axis=1),
        "out-of-bounds": _overhang(upright, sizes) > thresholds.tolerance,
        "cropped": judged & ~transformed.lost & (transformed.surviving < 1 - 1e-6),
    }, shorter_sides
