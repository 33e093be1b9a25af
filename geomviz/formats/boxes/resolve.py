"""From a file's numbers to source pixels: the one step that all formats share."""

from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from geomviz.core.arrays import Bools, Floats, Ints
from geomviz.core.errors import InputError, quoted
from geomviz.core.long_arrays import row_by_row
from geomviz.core.result import Finding
from geomviz.core.words import count, listed, size_text
from geomviz.formats.boxes.angles import turned
from geomviz.formats.boxes.annotations import Annotations
from geomviz.formats.boxes.decide import Decision, as_corners, decide
from geomviz.formats.boxes.original import Original
from geomviz.formats.boxes.raw import Raw, renumbered
from geomviz.formats.boxes.reading import AUTO, FULL_SCALE, UNIT_TITLES, Reading
from geomviz.geometry.boxes import Boxes
from geomviz.geometry.mapping import PointMap
from geomviz.geometry.shapes import Shapes, ShapeSource

if TYPE_CHECKING:
    from geomviz.recipes.recipe import Recipe


def resolve(
    raw: Raw, reading: Reading = AUTO, *, sizes: ArrayLike | None = None, model: "Recipe | None" = None
) -> Annotations:
    """`sizes` is each image's real size (0 if unknown), or one size for the images that declare none.

    `model` is the one whose output the file is.
    """
    given = np.asarray((0, 0) if sizes is None else sizes, dtype=np.int64)
    preferred, other = (given, raw.image_sizes) if given.ndim == 2 else (raw.image_sizes, given)
    known = np.where(preferred > 0, preferred, other)
    annotations = in_pixels(decide(raw, reading, known, model), known, model).unpacked()
    borrowed = int((raw.image_sizes[:, 0] == 0).sum()) if given.ndim == 1 else 0
    if borrowed > 1 and annotations.reading.units != "pixels":
        images, size = count(borrowed, "image"), size_text(given.tolist())
        text = f"{raw.name} gives no size for {images}; all are taken as {size}."
        return replace(annotations, findings=(Finding(text, "warning"), *annotations.findings))
    return annotations


def in_pixels(decision: Decision, sizes: Ints, model: "Recipe | None") -> Annotations:
    raw, reading = decision.raw, decision.reading
    boxes = _as_xyxy(raw, reading)
    # A turn keeps its angle only in pixels, the image's or the model's.
    if reading.units in FULL_SCALE and len(boxes):
        _require_sizes(raw, reading, sizes)
        boxes = _scaled(boxes, FULL_SCALE[reading.units], sizes, raw.image_of)
    if raw.angles is not None:
        boxes = turned(boxes, raw.angles, reading)
    if reading.units == "model" and len(boxes):
        _require_sizes(raw, reading, sizes)
        boxes = _from_model(boxes, raw, sizes, model)
    if reading.y_from == "bottom" and len(boxes):
        _require_sizes(raw, reading, sizes)
        boxes = boxes.mapped(PointMap.of((1, -1), sizes * (0, 1)), raw.image_of)
    findings = [Finding(f"{raw.name} was read as {reading.sentence()}."), *decision.reasons, *raw.findings]
    if raw.skipped:
        kinds = listed([f"{kind[:30]} ({n:,})" for kind, n in raw.skipped.items()], most=6)
        findings.append(Finding(f"Skipped, having no box: {kinds}.", "warning"))
    if raw.unused:
        findings.append(Finding(f"Fields not used: {listed([name[:30] for name in raw.unused], most=8)}."))
    if not len(boxes):
        findings.append(Finding(f"{raw.name} has no boxes.", "warning"))
    return raw.resolved(
        boxes=boxes,
        image_sizes=sizes,
        reading=reading,
        findings=tuple(findings),
        original=Original(raw, sizes),
    )


def _as_xyxy(raw: Raw, reading: Reading) -> Boxes:
    """Corners and shapes with x first, counted from 0."""
    boxes = raw.boxes
    if reading.order == "xy" and reading.origin == 0:
        if reading.form == "corners" or raw.outlined.all():
            return boxes
    elif boxes.shape_source:
        boxes = boxes.mapped(_to_xy(reading))
    return boxes.moved_to(row_by_row(partial(_corners, reading), raw.boxes.corners, raw.outlined))


def _to_xy(reading: Reading) -> PointMap:
    return PointMap.of(1, -int(reading.origin), reading.order == "yx")


def _corners(reading: Reading, numbers: Floats, outlined: Bools) -> Floats:
    xyxy = as_corners(numbers, reading.order, reading.form)
    if reading.origin == 1:
        xyxy = xyxy - (1, 1, 0, 0) if reading.form == "corners" else xyxy - 1
    return np.where(outlined[:, None], _to_xy(reading).boxes(numbers), xyxy) if outlined.any() else xyxy


def _require_sizes(raw: Raw, reading: Reading, sizes: Ints) -> None:
    if not sizes.all() and (unsized := (sizes.min(axis=1) == 0)[raw.image_of]).any():
        image = raw.image_names[raw.image_of[unsized.argmax()]]
        units = "in " * (reading.units not in FULL_SCALE) + UNIT_TITLES[reading.units]
        cause = "counts y from the bottom" if reading.units == "pixels" else f"is {units}"
        raise InputError(
            f"{raw.name} {cause} and gives no size for {quoted(image) if image else 'it'}. "
            "Give the image, or its size such as 640x480."
        )


def _scaled(boxes: Boxes, full: int, sizes: Ints, image_of: Ints) -> Boxes:
    corners, source = (
        row_by_row(partial(_scaled_corners, full, sizes), boxes.corners, image_of),
        boxes.shape_source,
    )
    source = source and partial(_scaled_shapes, source, full, sizes, image_of)
    return replace(boxes, corners=corners, shape_source=source)


def _scaled_corners(full: int, sizes: Ints, xyxy: Floats, images: Ints) -> Floats:
    """Multiplying first keeps whole numbers whole."""
    return xyxy * np.tile(sizes[images], 2) / full


def _scaled_shapes(source: ShapeSource, full: int, sizes: Ints, image_of: Ints, rows: Ints) -> Shapes:
    return source(rows).mapped(PointMap.of(sizes[image_of[rows]] / full))


def _from_model(boxes: Boxes, raw: Raw, sizes: Ints, model: "Recipe | None") -> Boxes:
    if model is None:
        raise InputError(f"{raw.name} is in pixels of a model's input. Name the model whose output it is.")
    has_boxes = np.zeros(len(sizes), dtype=np.bool_)
    has_boxes[raw.image_of] = True
    distinct, rows = np.unique(sizes[has_boxes], axis=0, return_inverse=True)
    plan, rows = model.plan(distinct), renumbered(raw.image_of, rows[np.cumsum(has_boxes) - 1])
    if plan.refused.any():
        reason = plan.refusal(int(rows[plan.refused[rows].argmax()]))
        raise InputError(f"{raw.name} cannot come from {model.name}: {reason}")
    return boxes.mapped(plan.mapping().inverse(), rows)
