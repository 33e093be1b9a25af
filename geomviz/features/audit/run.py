"""Auditing a data set, and saying what was found."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Literal

from geomviz.core.result import Finding
from geomviz.core.words import count, listed, number, percent
from geomviz.features.audit.checks import BOX_CHECKS, Extents, Thresholds, check_boxes
from geomviz.features.audit.columns import rows_of
from geomviz.features.audit.feeding import (
    Feed,
    batch_findings,
    loader_findings,
    loader_turns,
    named_images,
)
from geomviz.features.audit.limits import Limit
from geomviz.features.audit.result import AuditResult
from geomviz.formats.boxes.wording import named_boxes
from geomviz.formats.dataset import Dataset
from geomviz.geometry.heads import HEADS, HeadName
from geomviz.recipes.recipe import Recipe


def audit_dataset(
    dataset: Dataset,
    recipe: Recipe,
    thresholds: Thresholds,
    limits: Mapping[str, Limit],
    batch_size: int,
    head_name: HeadName | None,
) -> AuditResult:
    turns = loader_turns(dataset, recipe.loader)
    plan, plan_rows = Feed.of(dataset.annotations.image_sizes, turns).plan(recipe, batch_size)
    extents = Extents.of(dataset.annotations.boxes)
    head = HEADS[head_name] if head_name else None
    severity, shorter_sides, lost = check_boxes(
        dataset.annotations, plan, plan_rows, thresholds, extents, head
    )
    result = AuditResult(
        dataset=dataset,
        recipe=recipe,
        head_name=head_name,
        extents=extents,
        thresholds=thresholds,
        plan=plan,
        plan_rows=plan_rows,
        turns=turns,
        severity=severity,
        lost_keypoints=lost,
        shorter_sides=shorter_sides,
        limits=limits,
        batch_size=batch_size,
    )
    of_data = (*_set_findings(result), *_box_findings(result), *dataset.annotations.findings)
    of_data += (*loader_findings(result), *batch_findings(result, recipe))
    return replace(result, findings=(*of_data, *_remarks(result), *recipe.findings, *recipe.provenance))


def _set_findings(result: AuditResult) -> Iterator[Finding]:
    if result.failed:
        yield Finding(f"The audit fails on: {', '.join(result.failed)}.", "fault")
    by_reasons: dict[str, list[str]] = {}
    for name in result.failed:
        if result.counts[name] <= result.allowed(name):
            by_reasons.setdefault(listed(result.unchecked[name], most=9), []).append(name)
    for reasons, names in by_reasons.items():
        yield Finding(f"Could not fully check {listed(names, len(names))}: {reasons}.", "fault")
    for name, limit in result.limits.items():
        if limit.most and (failing := result.counts[name]):
            (total, noun), over = result.population(name), failing > result.allowed(name)
            share = f"{failing:,} of {total:,} {noun} ({percent(failing / total)})"
            allows = f", which allows {result.allowed(name):,}" * limit.in_percent
            text = f"For {name}, {share} is {'over' if over else 'within'} the limit of {limit}{allows}."
            yield Finding(text, "fault" if over else "note")
    if len(refused := rows_of(result.refused)):
        reason = result.plan.refusal(result.plan_rows[refused[0]])
        yield Finding(f"{result.model} refuses {named_images(result, refused)}. {reason}", "fault")
    if len(unsized := rows_of(~result.sized)):
        yield Finding(
            f"No size is known for {named_images(result, unsized)}. Give the images too: without them, "
            "neither the right and bottom edges nor the model can be checked.",
            "warning",
        )


def _box_findings(result: AuditResult) -> Iterator[Finding]:
    for name, check in result.checks.items():
        if result.counts[name]:
            named = named_boxes(result.annotations, rows_of(result.failing(name)))
            phrase = check.phrase.format(min_side=number(result.thresholds.min_side))
            subject = count(result.counts[name], "box is", "boxes are")
            yield Finding(f"{subject} {phrase}: {named}.", check.level)
    if losses := [f"{name} ({times:,})" for name, times in result.lost_keypoints.counts().items()]:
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
            images = rows_of(remark.rows[result.plan_rows] & result.accepted)
            for image in images[:1]:
                others = f" and {len(images) - 1:,} more" if len(images) > 1 else ""
                text = remark.formula.at(result.plan_rows[image])
                name = result.annotations.image_names[image]
                yield Finding(f"For {name}{others}: {text}", level, about_model=remark.level == "model")
