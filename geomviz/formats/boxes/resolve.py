"""From a file's numbers to source pixels: the one step that all formats share."""

from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from geomviz.core.arrays import Floats, Ints
from geomviz.core.errors import InputError, quoted
from geomviz.core.result import Finding
from geomviz.core.words import count, listed, size_text
from geomviz.formats.boxes.angles import turned
from geomviz.formats.boxes.annotations import Annotations
from geomviz.formats.boxes.decide import Decision, as_corners, decide
from geomviz.formats.boxes.original import Original
from geomviz.formats.boxes.raw import Raw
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
    annotations = in_pixels(decide(raw, reading, known, model), known, model)
    # A save tells what was edited by the numbers as written, so the two must not be one array.
    annotations = replace(annotations, boxes=annotations.boxes.moved_to(annotations.boxes.xyxy.copy()))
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
        if np.may_share_memory(boxes.xyxy, raw.boxes.xyxy):
            boxes = boxes.moved_to(boxes.xyxy.copy())
        _require_sizes(raw, reading, sizes)
        boxes = _scaled(boxes, FULL_SCALE[reading.units], sizes, raw.image_of)
    if raw.angles is not None:
        boxes = turned(boxes, raw.angles, reading)
    if reading.units == "model" and len(boxes):
        boxes = _from_model(boxes, raw.name, _sizes_needed(raw, reading, sizes), model)
    if reading.y_from == "bottom" and len(boxes):
        boxes = boxes.mapped(PointMap.of((1, -1), _sizes_needed(raw, reading, sizes) * (0, 1)))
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
    mapping, numbers = PointMap.of(1, -int(reading.origin), reading.order == "yx"), raw.boxes.xyxy
    xyxy = as_corners(numbers, reading.order, reading.form)
    if reading.origin == 1:
        xyxy = xyxy - (1, 1, 0, 0) if reading.form == "corners" else xyxy - 1
    if not raw.boxes.shape_source or (reading.order == "xy" and reading.origin == 0):
        if xyxy is not numbers and raw.outlined.any():
            np.copyto(xyxy, numbers, where=raw.outlined[:, None])
        return raw.boxes.moved_to(xyxy)
    moved = raw.boxes.mapped(mapping)
    return moved.moved_to(np.where(raw.outlined[:, None], moved.xyxy, xyxy))


def _sizes_needed(raw: Raw, reading: Reading, sizes: Ints) -> Ints:
    """For each box, its image's size."""
    _require_sizes(raw, reading, sizes)
    return sizes[raw.image_of]


def _require_sizes(raw: Raw, reading: Reading, sizes: Ints) -> None:
    if not sizes.all() and not sizes[raw.image_of].all():
        image = raw.image_names[raw.image_of[sizes[raw.image_of, 0].argmin()]]
        units = "in " * (reading.units not in FULL_SCALE) + UNIT_TITLES[reading.units]
        cause = "counts y from the bottom" if reading.units == "pixels" else f"is {units}"
        raise InputError(
            f"{raw.name} {cause} and gives no size for {quoted(image) if image else 'it'}. "
            "Give the image, or its size such as 640x480."
        )


def _scaled(boxes: Boxes, full: int, sizes: Ints, image_of: Ints) -> Boxes:
    """It overwrites the corners that it is given. Multiplying first keeps whole numbers whole."""
    xyxy, source = boxes.xyxy, boxes.shape_source
    for axis in (0, 1):
        xyxy[:, axis::2] *= sizes[image_of, axis, None]
    xyxy /= full
    return replace(boxes, shape_source=source and partial(_scaled_shapes, source, sizes / full, image_of))


def _scaled_shapes(source: ShapeSource, scales: Floats, image_of: Ints, rows: Ints) -> Shapes:
    return source(rows).mapped(PointMap.of(scales[image_of[rows]]))


def _from_model(boxes: Boxes, name: str, sizes: Ints, model: "Recipe | None") -> Boxes:
    if model is None:
        raise InputError(f"{name} is in pixels of a model's input. Name the model whose output it is.")
    plan = model.plan(sizes)
    if plan.refused.any():
        raise InputError(f"{name} cannot come from {model.name}: {plan.refusal(int(plan.refused.argmax()))}")
    return boxes.mapped(plan.mapping().inverse())
