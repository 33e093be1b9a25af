"""Settles what a format leaves open: by the user's choice, then by the numbers, or else by asking."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from geomviz.core.arrays import Bools, Floats, Ints, chunks, nonzero_rows
from geomviz.core.long_arrays import FloatRows, in_parts, row_by_row
from geomviz.core.result import Finding
from geomviz.core.words import count
from geomviz.formats.boxes.angles import with_angles_placed
from geomviz.formats.boxes.raw import Raw
from geomviz.formats.boxes.reading import (
    CORNER_FORMS,
    FORM_TITLES,
    FORMS,
    FULL_SCALE,
    ORDERED_BY_CHANCE,
    SIZE_FORMS,
    Form,
    Order,
    Reading,
    Undecided,
    Units,
)
from geomviz.formats.boxes.yolo import laid_out
from geomviz.geometry.boxes import Boxes

if TYPE_CHECKING:
    from geomviz.recipes.recipe import Recipe

_DEFAULTS = Reading(order="xy", origin=0)
_IN_PIXELS = Reading(order="xy", units="pixels")
_FRACTIONS_UP_TO = 1.5
_PAST_THE_EDGE = 1.1
_TINY_SIDE = 8
"""In an image this small, numbers up to 1 may well be pixels."""


@dataclass(frozen=True, eq=False)
class Decision:
    raw: Raw
    reading: Reading
    """With no choice about the numbers left open."""
    reasons: tuple[Finding, ...]


def as_corners(numbers: Floats, order: Order, form: Form) -> Floats:
    """Rows of four numbers as x1, y1, x2, y2, in the same units. Nothing is sorted."""
    numbers = numbers[:, [1, 0, 3, 2]] if order == "yx" else numbers
    first, second = numbers[:, :2], numbers[:, 2:]
    if form not in SIZE_FORMS:
        return numbers
    corners = np.hstack([first, first], dtype=np.float64)
    for axis in (0, 1):
        reach = second[:, axis] / (2 if form == "centre-size" else 1)
        corners[:, axis + 2] += reach
        if form == "centre-size":
            corners[:, axis] -= reach
    return corners


def in_one_form(raw: Raw) -> Raw:
    """With the boxes around shapes, which are held as corners, in the form of the file's other rows."""
    return raw if raw.outlined.all() else in_stated_form(raw, raw.outlined & ~raw.is_point)


def in_stated_form(raw: Raw, rows: Bools) -> Raw:
    """With these outlined rows as if the file had written their boxes."""
    if raw.reading.form not in SIZE_FORMS or not rows.any():
        return raw
    numbers = raw.boxes.xyxy
    first, second = numbers[:, :2], numbers[:, 2:]
    sized = np.hstack([first if raw.reading.form == "corner-size" else (first + second) / 2, second - first])
    boxes = raw.boxes.moved_to(np.where(rows[:, None], sized, numbers))
    return replace(raw, boxes=boxes, outlined=raw.outlined & ~rows)


def decide(raw: Raw, chosen: Reading, sizes: Ints, model: "Recipe | None") -> Decision:
    """`sizes` has a row for each image, 0 where it is not known."""
    turned, doubts = with_angles_placed(raw, chosen, lambda: _fits_as_centres(raw, sizes))
    scored = with_score_placed(turned, chosen)
    raw, reading, reasons = scored.raw, scored.reading.over(_DEFAULTS), (*doubts, *scored.reasons)
    if reading.units == "auto":
        units, reason = _units(raw, sizes, model)
        reading, reasons = replace(reading, units=units), (*reasons, Finding(reason))
    if raw.angles is not None and raw.forms and chosen.form == "auto":
        question = f"{raw.name} does not say whether x, y is the centre or a corner of its rotated boxes."
        raise Undecided(question, "form", ("centre-size", "corner-size"))
    # In pixels, x, y, w, h starts at the corner; in fractions it is as often YOLO's centre.
    if reading.form == "auto" or (chosen.form == "auto" and raw.forms and reading.units == "fractions"):
        form, finding = _form(raw, reading, sizes)
        reading, reasons = replace(reading, form=form), (*reasons, finding)
    return Decision(raw, reading, tuple(reason for reason in reasons if reason.text))


def with_score_placed(raw: Raw, chosen: Reading) -> Decision:
    """YOLO lines of a class and five numbers, whose score some tools write second and others last."""
    raw = laid_out(raw, chosen)
    reading, numbers = chosen.over(raw.reading), raw.boxes
    scored = ~np.isnan(numbers.scores)
    if raw.reading.format != "yolo" or not scored.any():
        return Decision(raw, replace(reading, score_column="auto"), ())
    reasons: tuple[Finding, ...] = ()
    if reading.score_column == "auto":
        as_last = as_second = 0
        for some in map(numbers.take, nonzero_rows(scored)):
            as_last += _misfits(as_corners(some.xyxy, "xy", reading.form), np.ones(2))
            as_second += _misfits(as_corners(_score_second(some).xyxy, "xy", reading.form), np.ones(2))
        if as_last == as_second or min(as_last, as_second) > max(as_last, as_second) / 2:
            question = f"In {raw.name} the score may be the second number of each line or the last."
            raise Undecided(question, "score_column", ("last", "second"))
        reading = replace(reading, score_column="last" if as_last < as_second else "second")
        reasons = (
            Finding(f"The score is taken as {reading.score_column}: that keeps the boxes in the image."),
        )
    if reading.score_column == "second":
        raw = replace(raw, boxes=_score_second(numbers))
    return Decision(raw, reading, reasons)


def _score_second(boxes: Boxes) -> Boxes:
    """Rows that were read with their score last, had it come before the box."""
    scores = boxes.scores.copy()
    for part in chunks(len(boxes)):
        np.copyto(scores[part], boxes.corners[part][:, 0], where=~np.isnan(scores[part]))
    return replace(boxes, corners=row_by_row(_shifted, boxes.corners, boxes.scores), scores=scores)


def _shifted(numbers: Floats, fifths: Floats) -> Floats:
    return np.where(np.isnan(fifths)[:, None], numbers, np.column_stack([numbers[:, 1:], fifths]))


def _fits_as_centres(raw: Raw, sizes: Ints) -> bool:
    """Whether the numbers are no corners, and as cxcywh stay in the image."""
    fit = _Fit.of(raw, np.ones(len(raw.boxes), np.bool_), _IN_PIXELS, ("centre-size",), sizes)
    return 2 * fit.inverted > fit.total and not fit.misfits["centre-size"]


def could_be_fractions(numbers: FloatRows) -> bool:
    large = 0
    for part in in_parts(numbers):
        large += len(part) - int((np.abs(part) <= _FRACTIONS_UP_TO).all(axis=1).sum())
        if not len(numbers) - large > 0.9 * len(numbers):
            return False
    return any((part % 1).any() for part in in_parts(numbers))


def _units(raw: Raw, sizes: Ints, model: "Recipe | None") -> tuple[Units, str]:
    values = raw.boxes.corners
    if not len(values):
        return "pixels", ""
    if could_be_fractions(values) and not 0 < sizes.max() <= _TINY_SIDE:
        return "fractions", "Numbers so small are taken as normalised to 0–1."
    is_reply, units = raw.reading.format == "qwen", None
    spans = [(part.min(), part.max()) for part in in_parts(values)] if model or raw.like_reply else [(0, 0)]
    least, most = np.min(spans), np.max(spans)
    if model:
        from geomviz.recipes.families.registry import box_units

        units = box_units(model.base_family, model.processor)
    if model and units and (is_reply or (units == 1000 and most <= 1000)):
        return units, f"The numbers are taken as a reply of {model.name}."
    if is_reply:
        raise Undecided(
            f"{raw.name} is a Qwen reply: Qwen2.5-VL answers in pixels of its resized input, Qwen2-VL and "
            "Qwen3-VL normalised to 0–1000. Name the model that replied, or the units.",
            "units",
            (1000, "model", "pixels"),
        )
    if model is None and raw.like_reply and least >= 0 and most <= 1000:
        raise Undecided(
            f"{raw.name} has a label right against its boxes, as InternVL replies in numbers normalised to "
            "0–1000. Name the model that replied, or the units.",
            "units",
            (1000, "pixels"),
        )
    if model is None:
        return "pixels", ""
    if (
        sizes.all()
        and most > _PAST_THE_EDGE * model.plan(np.unique(sizes, axis=0)).canvas.size.stacked().max()
    ):
        return "pixels", f"The numbers exceed the input of {model.name}, so they are not mapped back."
    return (
        "model",
        f"The boxes are mapped back from {model.name}'s input. If they already were, choose units pixels.",
    )


def _form(raw: Raw, reading: Reading, sizes: Ints) -> tuple[Form, Finding]:
    """Corners where custom or their order says so; or else the form that fits the image best."""
    forms = raw.forms or FORMS
    total, inverted, misfits, unbounded = _Fit.of(raw, ~raw.outlined, reading, forms, sizes)
    best = [form for form in forms if misfits[form] == min(misfits.values())]
    by_fit = Finding("The file leaves the form open; this one keeps the most boxes inside the image.")
    if not total:
        return forms[0], Finding("")
    if forms == CORNER_FORMS and not inverted:
        best = list(forms)
    elif "corners" in forms and 2 * inverted <= total:
        if not inverted and (best == ["corners"] or total > ORDERED_BY_CHANCE):
            return "corners", Finding("")
        if not raw.forms and reading.units != "fractions":
            return "corners", _taken_as_corners(inverted)
        # A few inverted boxes are no proof of a size, unless the image's edges bear it out.
        if not inverted or unbounded:
            best = [*best, "corners"]
    if len(set(best)) == 1:
        return best[0], by_fit
    choices = " or ".join(FORM_TITLES[form] for form in forms)
    question = f"{raw.name} does not say whether its numbers are {choices}, and more than one fits."
    raise Undecided(question, "form", forms)


def _taken_as_corners(inverted: int) -> Finding:
    text = "Nothing names the four numbers, so they are taken as xyxy."
    if not inverted:
        return Finding(text)
    doubt = f"That inverts {count(inverted, 'box', 'boxes')}; if they are xywh, choose form xywh."
    return Finding(f"{text} {doubt}", "warning")


class _Fit(NamedTuple):
    """How some rows fit their images."""

    total: int
    inverted: int
    """As corners."""
    misfits: dict[Form, int]
    unbounded: bool
    """Whether the edges of any row's image are not known."""

    @classmethod
    def of(cls, raw: Raw, chosen: Bools, reading: Reading, forms: Sequence[Form], sizes: Ints) -> "_Fit":
        inverted, misfits, unbounded = 0, dict.fromkeys(forms, 0), False
        for part in chunks(len(chosen)):
            numbers, images = raw.boxes.corners[part], raw.image_of[part]
            if not chosen[part].all():
                numbers, images = numbers[chosen[part]], images[chosen[part]]
            limits = _limits(reading, sizes[images])
            inverted += int((numbers[:, 2:] < numbers[:, :2]).any(axis=1).sum())
            unbounded |= bool(np.isinf(limits).any())
            for form in forms:
                misfits[form] += _misfits(as_corners(numbers, reading.order, form), limits)
        return cls(int(chosen.sum()), inverted, misfits, unbounded)


def _limits(reading: Reading, sizes: Ints) -> Floats:
    """The images' widths and heights in the file's units, or one for all; infinite if unknown."""
    if reading.units == "pixels":
        return np.where(sizes > 0, sizes, np.inf)
    return np.full(2, FULL_SCALE.get(reading.units, np.inf))


def _misfits(xyxy: Floats, limits: Floats) -> int:
    """How many boxes are inverted or leave the image by more than rounding would."""
    misfit = np.zeros(len(xyxy), dtype=np.bool_)
    for first, second, limit in zip(xyxy.T[:2], xyxy.T[2:], limits.T, strict=True):
        slack = np.where(np.isfinite(limit), limit * 0.002, 1.0)
        misfit |= (first < -slack) | (second > limit + slack) | (second < first)
    return int(misfit.sum())
