"""From an image, its boxes and a detector to a feature pyramid, with its findings and formulas."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from geomviz.core.arrays import Ints
from geomviz.core.errors import InputError, spelt
from geomviz.core.result import Finding, Step
from geomviz.core.settings import as_text
from geomviz.core.words import count, listed, size_text
from geomviz.features.pyramid.detection import placing
from geomviz.features.pyramid.detection.result import FeaturePyramid, level_name
from geomviz.formats.inputs import Inputs
from geomviz.geometry.boxes import area, sides
from geomviz.geometry.heads import HEADS, HeadName
from geomviz.geometry.heads.head import padded
from geomviz.recipes.detectors import at_input_size, head_of, input_size
from geomviz.recipes.recipe import Recipe

_MOST_TOLD = 3


def analyse_levels(inputs: Inputs, recipe: Recipe, name: HeadName | None, box: int | None) -> FeaturePyramid:
    """`box` counts from 1. By default the one in most trouble is shown."""
    photo, boxes = inputs.photo, inputs.boxes
    plan = recipe.plan_image(photo)
    if plan.per_pass.split:
        raise InputError(
            f"{recipe.name} cuts the image into tiles, which no detection head takes. Name a detector."
        )
    if not (name := name or head_of(recipe)):
        heads = listed(list(HEADS)).replace(" and ", " or ")
        raise InputError(f"The head of {recipe.name} is not known. Give {spelt('head')}: {heads}.")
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
        plan=placing.pass_of(plan, int(placed.slices[box - 1]) if box else 0),
        placed=placed,
        chosen=(box or 0) - 1,
        smallest_inputs=placing.smallest_inputs(photo, recipe, head, boxes.xyxy, placed),
    )
    findings = (*_boxes(result), *_method(result), *plan.findings(), *recipe.findings, *inputs.findings)
    return replace(result, findings=findings, steps=tuple(_steps(result)))


def _steps(result: FeaturePyramid) -> Iterator[Step]:
    if result.placed.sites is None:
        yield from result.plan.steps()
        return
    box = result.placed.xyxy[result.chosen]
    x1, y1, x2, y2 = (f"{n:g}" for n in box.round(2))
    yield Step(f"Box {result.chosen + 1}", f"At the model it runs from {x1}, {y1} to {x2}, {y2}.")
    levels, _, won = result.placed.sites
    formulas = result.head.formulas(box.astype(np.float32), result.canvas)
    for level, (stride, formula) in enumerate(zip(result.head.strides, formulas, strict=True)):
        lost = int((~won & (levels == level)).sum())
        yield Step(
            f"{level_name(stride)}, stride {stride}", formula + f" Another box gets {lost}." * bool(lost)
        )


def _boxes(result: FeaturePyramid) -> Iterator[Finding]:
    placed, site = result.placed, result.head.site
    missed = np.flatnonzero(placed.reaches & ~placed.taken)
    for row in missed[:_MOST_TOLD]:
        rival, size = placed.rivals[row], size_text(sides(placed.xyxy)[row].tolist())
        why = f"At the model it is {size} px, and no {site} fits it."
        if rival >= 0:
            why = f"Each {site} that fits it goes to another box, such as box {rival + 1}."
        lead = f"No {site} takes box {row + 1}, “{result.boxes.name_of(row)}”, so training never learns it."
        yield Finding(f"{lead} {why} {_remedy(result, missed[missed == row])}".strip(), "warning")
    if len(rest := missed[_MOST_TOLD:]):
        yield Finding(f"Nor does any take {result.named(rest)}. {_remedy(result, rest)}".strip(), "warning")
    if len(weak := np.flatnonzero(placed.weak & placed.taken)):
        text = f"{result.named(weak)} {'is' if len(weak) == 1 else 'are'} taken {result.head.last_resort}."
        yield Finding(f"{text} {_remedy(result, weak)}".strip(), "warning")
    if len(lost := np.flatnonzero(~placed.reaches)):
        yield Finding(
            f"No area of {result.named(lost)} reaches the model, so no level can answer.", "warning"
        )


def _remedy(result: FeaturePyramid, rows: Ints) -> str:
    sizes = result.smallest_inputs[rows]
    sizes = sizes[sizes >= 0]
    if not len(sizes):
        return "A larger input, or slices, may change that." * (input_size(result.recipe) is None)
    if not sizes.any():
        return f"No input up to {placing.LARGEST_INPUT:,} changes that."
    side = int(sizes[sizes > 0].min())
    settings = ", ".join(
        f"{key}={as_text(value)}" for key, value in at_input_size(result.recipe, side).items()
    )
    if len(rows) == 1:
        return f"The smallest larger input that changes that is {side:,} ({settings})."
    return f"The first of them is mended by an input of {side:,} ({settings}); the table has each one's."


def _method(result: FeaturePyramid) -> Iterator[Finding]:
    head, canvas = result.head, result.canvas
    if head.caveat and len(result.boxes):
        yield Finding(head.caveat)
    if head_of(result.recipe) != result.head_name:
        yield Finding(
            f"This is the head of {head.title}, with its defaults, on the input of {result.recipe.name}."
        )
    if (whole := tuple(padded(canvas).tolist())) != canvas:
        yield Finding(
            f"The head needs multiples of 32, so {size_text(canvas)} is padded to {size_text(whole)}."
        )
    steps = zip(head.strides, head.steps(canvas).tolist(), strict=True)
    if odd := [f"{size_text(step)} px on {level_name(n)}" for n, step in steps if step != [n, n]]:
        text = f"torchvision divides the input by the grid, so {head.site}s lie closer than the stride"
        yield Finding(f"{text}: {listed(odd)}.", about_model=True)
    if result.recipe.slices.side:
        yield Finding("Each box is judged in the slice that holds the most of it. The chosen box's is drawn.")
    if np.bincount(result.placed.slices + 1).max(initial=0) > placing.MOST_RIVALS and not head.caveat:
        yield Finding(f"Past {placing.MOST_RIVALS:,} boxes in one input, each is judged as if it were alone.")
