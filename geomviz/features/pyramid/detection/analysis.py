"""From an image, its boxes and a detector to a feature pyramid, with its formulas."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from geomviz.core.errors import InputError, spelt
from geomviz.core.result import Step
from geomviz.core.words import count
from geomviz.features.pyramid.detection import placing
from geomviz.features.pyramid.detection.findings import level_findings
from geomviz.features.pyramid.detection.larger_inputs import smallest_inputs
from geomviz.features.pyramid.detection.result import FeaturePyramid, level_name
from geomviz.formats.inputs import Inputs
from geomviz.geometry.heads import HEADS, HeadName
from geomviz.geometry.rectangles import area
from geomviz.geometry.views import pass_of
from geomviz.recipes.detectors import head_of
from geomviz.recipes.recipe import Recipe


def analyse_levels(inputs: Inputs, recipe: Recipe, name: HeadName | None, box: int | None) -> FeaturePyramid:
    """`box` counts from 1. By default the one in most trouble is shown."""
    photo, boxes = inputs.photo, inputs.boxes
    plan = recipe.plan_image(photo)
    if plan.per_pass.split:
        raise InputError(
            f"{recipe.name} cuts the image into tiles, which no detection head takes. Name a detector."
        )
    if not (name := name or head_of(recipe)):
        heads = ", ".join(HEADS)
        raise InputError(f"The head of {recipe.name} is not known. Give {spelt('head')}, one of {heads}.")
    if box and box > len(boxes):
        raise InputError(f"There is no box {box:,}: the image has {count(len(boxes), 'box', 'boxes')}.")
    head = HEADS[name]
    placed = placing.place(plan, head, boxes.xyxy, box - 1 if box else -1)
    if not box and placed.reaches.any():
        box = 1 + int(np.lexsort((area(placed.xyxy), ~placed.weak, placed.taken, ~placed.reaches))[0])
        placed = placing.place(plan, head, boxes.xyxy, box - 1)
    result = FeaturePyramid(
        photo=photo,
        boxes=boxes,
        recipe=recipe,
        head_name=name,
        plan=pass_of(plan, int(placed.slices[box - 1]) if box else 0),
        placed=placed,
        chosen=(box or 0) - 1,
        smallest_inputs=smallest_inputs(photo, recipe, head, boxes.xyxy, placed),
    )
    findings = (*level_findings(result), *plan.findings(), *recipe.findings, *inputs.findings)
    return replace(result, findings=findings, steps=tuple(_steps(result)))


def _steps(result: FeaturePyramid) -> Iterator[Step]:
    if result.placed.sites is None:
        yield from result.plan.steps()
        return
    box = result.placed.xyxy[result.chosen]
    x1, y1, x2, y2 = (f"{n:g}" for n in box.round(2))
    yield Step(f"Box {result.chosen + 1}", f"At the model it runs from {x1}, {y1} to {x2}, {y2}.")
    levels, _, won = result.placed.sites
    formulas = result.head.formulas(result.placed.singles[result.chosen], result.canvas)
    for level, (stride, formula) in enumerate(zip(result.head.strides, formulas, strict=True)):
        lost = int((~won & (levels == level)).sum())
        yield Step(
            f"{level_name(stride)}, stride {stride}", formula + f" Another box gets {lost}." * bool(lost)
        )
