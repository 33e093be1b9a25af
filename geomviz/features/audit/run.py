"""Auditing a data set, at one budget or several, and saying what was found."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Literal

import numpy as np

from geomviz.core.arrays import Ints
from geomviz.core.errors import InputError, spelt
from geomviz.core.result import Columns, Finding
from geomviz.core.words import count, listed, number
from geomviz.features.audit.checks import BOX_CHECKS, SAMPLE, Thresholds, box_checks, check_boxes, sample_fits
from geomviz.features.audit.feeding import batch_findings, loader_findings, plan_images
from geomviz.features.audit.result import AuditResult
from geomviz.formats.boxes.wording import MOST_NAMED, first_few, named_boxes
from geomviz.formats.dataset import Dataset
from geomviz.recipes.recipe import Recipe

_BUDGET_KEYS = (
    "max_pixels",
    "num_crops",
    "max_patches",
    "max_image_tiles",
    "dynamic_hd",
    "max_slice_nums",
    "max_soft_tokens",
    "max_num_patches",
    *("max_tiles", "cells", "patches"),  # of a pipeline's rules
)


def audit_dataset(
    dataset: Dataset,
    recipe: Recipe,
    thresholds: Thresholds,
    fail_on: tuple[str, ...] = (),
    batch_size: int = 1,
) -> AuditResult:
    plan, plan_rows = plan_images(dataset, recipe, batch_size)
    trusting = not fail_on and sample_fits(dataset.annotations.boxes, thresholds.tolerance)
    flags, shorter_sides = check_boxes(dataset.annotations, plan, plan_rows, thresholds, trusting)
    result = AuditResult(
        dataset=dataset,
        model=recipe.name,
        model_settings=recipe.settings,
        thresholds=thresholds,
        plan=plan,
        plan_rows=plan_rows,
        flags=flags,
        shorter_sides=shorter_sides,
        fail_on=fail_on,
        batch_size=batch_size,
    )
    of_data = (*_set_findings(result), *_box_findings(result), *dataset.annotations.findings)
    of_data += (*loader_findings(dataset, recipe.loader), *batch_findings(result, recipe))
    if trusting:
        text = f"{SAMPLE} sampled polygons fit their bbox, so the rest are taken to."
        of_data += (Finding(f"{text} With {spelt('fail_on')}, all are read."),)
    return replace(result, findings=(*of_data, *_remarks(result), *recipe.findings, *recipe.provenance))


def _set_findings(result: AuditResult) -> Iterator[Finding]:
    if result.failed:
        yield Finding(f"The audit fails on: {', '.join(result.failed)}.", "fault")
    by_reasons: dict[str, list[str]] = {}
    for name in result.failed:
        if not result.counts[name]:
            by_reasons.setdefault(listed(result.unchecked[name], most=9), []).append(name)
    for reasons, names in by_reasons.items():
        yield Finding(f"Could not fully check {listed(names, len(names))}: {reasons}.", "fault")
    if len(refused := np.flatnonzero(result.refused)):
        reason = result.plan.refusal(result.plan_rows[refused[0]])
        yield Finding(f"{result.model} refuses {_images(result, refused)}. {reason}", "fault")
    if len(unsized := np.flatnonzero(~result.sized)):
        yield Finding(
            f"No size is known for {_images(result, unsized)}. Give the images too: without them, neither "
            "the right and bottom edges nor the model can be checked.",
            "warning",
        )


def _box_findings(result: AuditResult) -> Iterator[Finding]:
    for name, check in box_checks(result.plan).items():
        if len(rows := np.flatnonzero(result.flags[name])):
            phrase = check.phrase.format(min_side=number(result.thresholds.min_side))
            subject = count(len(rows), "box is", "boxes are")
            yield Finding(f"{subject} {phrase}: {named_boxes(result.annotations, rows)}.", check.level)
    if losses := [f"{name} ({times:,})" for name, times in result.losses_by_keypoint().items()]:
        yield Finding(f"Keypoints lost, the most often first: {listed(losses, 6)}.", "warning")
    if len(result.annotations.boxes) and not any(result.counts[name] for name in BOX_CHECKS):
        partly = not result.unchecked.keys().isdisjoint(BOX_CHECKS)
        yield Finding(
            "Not everything could be checked; the rest passes." if partly else "No box fails a check."
        )


def _remarks(result: AuditResult) -> Iterator[Finding]:
    """The model's own flaws, each told of its first image. They rank a level below those of the data."""
    for remark in result.plan.all_remarks:
        if remark.level in ("warning", "fault", "model"):
            level: Literal["note", "warning"] = "warning" if remark.level == "fault" else "note"
            images = np.flatnonzero(remark.rows[result.plan_rows] & result.accepted)
            for image in images[:1]:
                others = f" and {len(images) - 1:,} more" if len(images) > 1 else ""
                text = remark.formula.at(result.plan_rows[image])
                name = result.annotations.image_names[image]
                yield Finding(f"For {name}{others}: {text}", level, about_model=remark.level == "model")


def _images(result: AuditResult, images: Ints) -> str:
    names = [result.annotations.image_names[image] for image in images[:MOST_NAMED]]
    return f"{count(len(images), 'image')}: {first_few(names, len(images))}"


def budget_key(recipe: Recipe) -> str | None:
    whole_numbers = (key for key, value in recipe.settings.items() if isinstance(value, int))
    return next((key for key in whole_numbers if key.rpartition(".")[2] in _BUDGET_KEYS), None)


def budget_columns(result: AuditResult, recipe: Recipe, key: str) -> Columns:
    """What more tokens would buy, and fewer would cost: a row for each doubling and halving of the budget."""
    audits = {}
    for value in sorted({int(recipe.settings[key] * 2.0**power) for power in range(-8, 3)}):
        with suppress(InputError):
            changed = recipe.with_settings(**{key: value})
            audits[value] = audit_dataset(result.dataset, changed, result.thresholds, (), result.batch_size)
    return {
        key: list(audits),
        "Total tokens": [int(audit.tokens.sum()) for audit in audits.values()],
        "Most for one image": [int(audit.tokens.max(initial=0)) for audit in audits.values()],
        "Small boxes": [audit.counts["small"] for audit in audits.values()],
        "Cut by a seam": [audit.counts["seam"] for audit in audits.values()],
        "Refused images": [audit.counts["refused"] for audit in audits.values()],
    }
