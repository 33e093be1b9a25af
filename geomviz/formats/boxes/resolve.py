"""From a file's numbers to source pixels: the one step that all formats share."""

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from geomviz.core.arrays import Floats, Ints
from geomviz.core.errors import InputError, quoted
from geomviz.core.result import Finding
from geomviz.core.words import count, listed, size_text
from geomviz.formats.boxes.annotations import Annotations
from geomviz.formats.boxes.decide import Decision, as_corners, decide
from geomviz.formats.boxes.raw import Raw
from geomviz.formats.boxes.reading import AUTO, FULL_SCALE, UNIT_TITLES, Reading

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
    annotations = in_pixels(decide(without_points(raw), reading, known, model), known, model)
    borrowed = int((raw.image_sizes[:, 0] == 0).sum()) if given.ndim == 1 else 0
    if borrowed > 1 and annotations.reading.units != "pixels":
        images, size = count(borrowed, "image"), size_text(given.tolist())
        text = f"{raw.name} gives no size for {images}; all are taken as {size}."
        return replace(annotations, findings=(Finding(text, "warning"), *annotations.findings))
    return annotations


def without_points(raw: Raw) -> Raw:
    points = int(raw.is_point.sum())
    if points and points == len(raw.numbers):
        raise InputError(
            f"{raw.name} holds {count(points, 'point')} and no box. A box is 4 numbers; "
            "points can be checked with diagnose boxes."
        )
    return replace(raw.take(~raw.is_point), skipped={**raw.skipped, "point": points}) if points else raw


def in_pixels(decision: Decision, sizes: Ints, model: "Recipe | None") -> Annotations:
    raw, reading = decision.raw, decision.reading
    xyxy = as_corners(raw.numbers.xyxy, reading.order, reading.form)
    if reading.origin == 1:
        xyxy = xyxy - (1, 1, 0, 0) if reading.form == "corners" else xyxy - 1
    if reading.units != "pixels" and len(xyxy):
        xyxy = _scaled(xyxy, raw, reading, sizes[raw.image_of], model)
    findings = [Finding(f"{raw.name} was read as {reading.sentence()}."), *decision.reasons, *raw.findings]
    if raw.skipped:
        kinds = listed([f"{kind[:30]} ({n:,})" for kind, n in raw.skipped.items()], most=6)
        findings.append(Finding(f"Skipped, having no box: {kinds}.", "warning"))
    if not len(xyxy):
        findings.append(Finding(f"{raw.name} has no boxes.", "warning"))
    boxes = raw.numbers.moved_to(xyxy)
    return Annotations(boxes, raw.image_of, raw.image_names, sizes, reading, tuple(findings))


def _scaled(xyxy: Floats, raw: Raw, reading: Reading, sizes: Ints, model: "Recipe | None") -> Floats:
    """`sizes` has a row for each box."""
    if not sizes.all():
        image = raw.image_names[raw.image_of[sizes[:, 0].argmin()]]
        raise InputError(
            f"{raw.name} is in {UNIT_TITLES[reading.units]} and gives no size for "
            f"{quoted(image) if image else 'it'}. Give the image, or its size such as 640x480."
        )
    if reading.units in FULL_SCALE:
        return xyxy * np.tile(sizes, 2) / FULL_SCALE[reading.units]
    if model is None:
        raise InputError(f"{raw.name} is in pixels of a model's input. Name the model whose output it is.")
    plan = model.plan(sizes)
    if plan.refused.any():
        raise InputError(
            f"{raw.name} cannot come from {model.name}: {plan.refusal(int(plan.refused.argmax()))}"
        )
    return plan.to_source(xyxy)
