"""From an image, its boxes and a recipe to a `Crops`, with its findings."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Literal

import numpy as np

from geomviz.core.arrays import Bools, Floats
from geomviz.core.limits import MAX_TILES
from geomviz.core.result import Finding
from geomviz.core.words import count, listed, number
from geomviz.features.crops.letterbox import is_letterbox, label_findings
from geomviz.features.crops.result import Crops
from geomviz.features.crops.round_trips import (
    WHOLE,
    pass_plan,
    round_trips,
)
from geomviz.formats.inputs import Inputs
from geomviz.geometry.boxes import Boxes
from geomviz.geometry.letterbox import scale_boxes_error
from geomviz.geometry.plan import Plan
from geomviz.geometry.rectangles import sides
from geomviz.geometry.transformed_shapes import TransformedShapes, fates
from geomviz.geometry.views import view_sizes, views
from geomviz.pixels.photo import Photo
from geomviz.recipes.recipe import Recipe

_NOTABLE_ERROR = 0.5
_TINY = 4
_NOTABLE_STRETCH = 1.1


def analyse_crops(
    inputs: Inputs,
    recipe: Recipe,
    to_model: Sequence[float],
    to_source: Sequence[float],
    in_slice: int | None = None,
) -> Crops:
    photo, boxes = inputs.photo, inputs.boxes
    plan = recipe.plan_image(photo)
    transformed, shown = fates(plan, boxes), pass_plan(plan, in_slice)
    findings = [*plan.findings(), *_box_findings(photo, boxes, transformed), *_stretch(plan.per_pass)]
    findings += [*_other_inputs(recipe, shown), *recipe.findings, *inputs.findings]
    findings += _letterbox_findings(plan.per_pass, transformed.mapped) if is_letterbox(recipe, plan) else []
    findings += label_findings(recipe, plan, boxes.xyxy)
    result = Crops(
        steps=tuple(plan.steps()),
        photo=photo,
        boxes=boxes,
        recipe=recipe,
        plan=plan,
        fates=transformed,
        views=views(plan if len(view_sizes(plan)) <= MAX_TILES + 1 else shown),
        round_trips=[*round_trips(plan, to_model, to_source, in_slice, is_letterbox(recipe, plan))],
        shown=shown,
        in_slice=1 if in_slice is None else in_slice,
    )
    return replace(result, findings=(*findings, *_whole_apart(result)))


def _whole_apart(result: Crops) -> Iterator[Finding]:
    if (shape := result.whole_apart) and result.in_slice != WHOLE:
        yield Finding(
            f"The tensor holds only the slices, as the whole image gives another shape, {list(shape)}. "
            "Show the whole image, slice 0, for its own."
        )


def _other_inputs(recipe: Recipe, plan: Plan) -> Iterator[Finding]:
    if inputs := recipe.config.other_inputs(plan):
        fed = (f"{name} = [{', '.join(f'{n:.7g}' for n in values)}]" for name, values in inputs.items())
        yield Finding(f"Where the model has these inputs, feed {' and '.join(fed)}: float32, height first.")


def _box_findings(photo: Photo, boxes: Boxes, transformed: TransformedShapes) -> Iterator[Finding]:
    reach, off_image = transformed.reach, transformed.on_image == 0
    beyond = ((reach[:, :2] < 0) | (reach[:, 2:] > photo.size)).any(axis=1)
    tiny = ~transformed.lost & ~transformed.sizeless & (transformed.size.min(axis=1) < _TINY)
    cases: list[tuple[Bools, str, Literal["note", "warning"]]] = [
        (transformed.lost & ~off_image, "lost on the way to the model", "warning"),
        (transformed.cropped, "partly lost by the crop", "warning"),
        (tiny, f"under {_TINY} px on a side at the model", "warning"),
        (sides(boxes.xyxy).min(axis=1) < 0, "inverted, with x2 < x1 or y2 < y1", "warning"),
        (off_image, "wholly outside the image", "warning"),
        (
            transformed.cut_by_seam,
            "never whole in any slice" if transformed.chain.each else "cut by a tile seam",
            "note",
        ),
        (beyond & ~off_image, "partly outside the image", "note"),
    ]
    for chosen, what, level in cases:
        if rows := np.flatnonzero(chosen).tolist():
            names = listed([boxes.name_of(row) for row in rows[:4]] + [""] * (len(rows) - 4))
            yield Finding(f"{count(len(rows), 'box is', 'boxes are')} {what} ({names}).", level)
    if lost := transformed.lost_keypoints:
        each = [f"{boxes.name_of(row)}: {listed(lost[row], 6)}" for row in list(lost)[:4]]
        each += [f"and those of {count(len(lost) - 4, 'more box', 'more boxes')}"] * (len(lost) > 4)
        subject = count(sum(map(len, lost.values())), "keypoint is", "keypoints are")
        yield Finding(f"{subject} lost by the crop ({'; '.join(each)}).", "warning")


def _letterbox_findings(plan: Plan, mapped: Floats) -> Iterator[Finding]:
    on_canvas = np.vstack([plan.content(), mapped])
    if (error := float(scale_boxes_error(plan, on_canvas).max())) >= _NOTABLE_ERROR:
        yield Finding(
            f"Ultralytics' scale_boxes puts boxes up to {number(error, 1)} px from the true inverse: "
            "it assumes a picture that was scaled to fit and centred.",
            "warning",
        )


def _stretch(plan: Plan) -> Iterator[Finding]:
    across, down = np.abs(plan.mapping().scale[0]).tolist()
    if min(across, down) > 0 and (ratio := max(across / down, down / across)) > _NOTABLE_STRETCH:
        shape = "wide" if across > down else "tall"
        yield Finding(f"The picture is stretched: a square becomes {number(ratio)} times too {shape}.")
