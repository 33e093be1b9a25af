"""Ultralytics' own numbers for a letterbox's labels, beside the boxes that follow the pixels."""

from collections.abc import Iterator

import numpy as np

from geomviz.core.arrays import Floats
from geomviz.core.result import Finding
from geomviz.core.words import number, size_text
from geomviz.geometry.letterbox import letterbox_labels
from geomviz.geometry.plan import Plan
from geomviz.geometry.rules.resizes import Fit
from geomviz.recipes.recipe import Recipe

_SHOWN_GAP = 0.005


def is_letterbox(recipe: Recipe, plan: Plan) -> bool:
    """Whether Ultralytics' own ways in and back apply: to one view of an image that is not turned."""
    mapping = plan.per_pass.mapping()
    upright = not (mapping.swapped[0] or any(mapping.mirrored()))
    return recipe.base_family == "Ultralytics" and upright and all(r.name != "tile" for r in recipe.rules)


def labels_of(recipe: Recipe, plan: Plan, xyxy: Floats) -> Floats | None:
    """Where `LetterBox` puts these boxes. None for other models, for edited rules and for slices."""
    if recipe.family != "Ultralytics" or plan.slicing or not is_letterbox(recipe, plan):
        return None
    first = recipe.rules[0]
    return letterbox_labels(plan, first, xyxy) if isinstance(first, Fit) else plan.to_model(xyxy)


def label_findings(recipe: Recipe, plan: Plan, xyxy: Floats) -> Iterator[Finding]:
    if not len(xyxy) or (labels := labels_of(recipe, plan, xyxy)) is None:
        return
    if (gap := float(np.abs(labels - plan.to_model(xyxy)).max())) >= _SHOWN_GAP:
        yield Finding(
            f"Ultralytics' LetterBox puts labels up to {number(gap)} px from these boxes. It moves them by "
            f"the unrounded scale, though the picture is rounded to {size_text(plan.resized.at(0))}. "
            "The boxes here follow the pixels, and the table gives its labels too."
        )
