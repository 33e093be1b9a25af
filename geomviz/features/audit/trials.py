"""Trying a data set at each other setting of its model that makes a difference."""

import hashlib
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from geomviz.core.arrays import Ints
from geomviz.core.errors import InputError
from geomviz.core.progress import tracked
from geomviz.features.audit.audited import Audited
from geomviz.features.audit.feeding import Feed, pixel_counts
from geomviz.features.audit.judging import Judge, Trial
from geomviz.features.audit.options import UNSLICED, Choice, own_choices, slicings
from geomviz.geometry.plan import Plan
from geomviz.geometry.views import pass_of
from geomviz.recipes.recipe import Recipe

_MOST_MEASURED = 16
_LEAST_PIXELS = 128 * 128


class Trials(NamedTuple):
    rows: list[Trial]
    """The present setting is the first."""
    notes: list[str]


def try_settings(result: Audited) -> Trials:
    recipe, judge, notes = result.recipe, Judge(result), []
    own = own_choices(recipe, result.plan) or [Choice("size", "No slices", "no slices", "", {})]
    sliced = [*slicings(recipe, result.annotations.image_sizes[result.sized])]
    if result.batch_size > 1:
        sliced, notes = [], ["Slices are not tried, as they do not go in batches of several images."]
    elif not recipe.sweeps and len(result.plan) > _MOST_MEASURED:
        sliced = sliced[: bool(recipe.slices.side)]
        notes = [f"Other slices are not tried, as {recipe.name} would have to be measured at every size."]
    present = sliced[0] if recipe.slices.side else own[0]
    rows = [judge.trial(present, {}, recipe, result.plan, result.plan_rows)]
    feed = Feed.of(result.annotations.image_sizes, result.turns)
    seen = {_outcome(result.plan, result.plan_rows)}
    for choice in tracked("Trying settings", (*own, *sliced), len(own) + len(sliced)):
        wanted = {**UNSLICED, **choice.changes}
        now = recipe.settings | {"slices.side": recipe.slices.side, "slices.overlap": recipe.slices.overlap}
        changes = {key: value for key, value in wanted.items() if value != now[key]}
        with suppress(InputError):
            changed = recipe.with_settings(**changes)
            plan, plan_rows = feed.plan(changed, result.batch_size)
            if (outcome := _outcome(plan, plan_rows)) not in seen and _is_sensible(
                choice, plan, plan_rows, result
            ):
                seen.add(outcome)
                rows.append(judge.trial(choice, changes, changed, plan, plan_rows))
    if sum(row.choice.kind != "slices" for row in rows) < 2:
        notes.append(_why_fixed(recipe, len(own) > 1))
    elif own[0].kind == "size":
        notes.append("A model may need other weights, or a new export, for another input size.")
    return Trials(rows, notes)


def _why_fixed(recipe: Recipe, has_choices: bool) -> str:
    if has_choices:
        return f"No other size or budget of {recipe.name} changes what it does to these images."
    if recipe.family == "measured":
        return f"The input size of {recipe.name} is in its own code, so only slices are varied."
    return f"{recipe.name} has no setting for its input size and no budget, so only slices are varied."


def _outcome(plan: Plan, plan_rows: Ints) -> bytes:
    """The same for settings that do the same to every image."""
    parts = [plan.per_pass.canvas.size.stacked(), plan.per_pass.grid, plan.grid, plan.refused]
    if plan.slicing:
        parts += [plan.per_pass.source.size.stacked(), (plan.grid > 2) * ((plan.cut and plan.cut.step) or 0)]
    of_rows = np.array([hash(tuple(row)) for row in np.column_stack(parts).tolist()])
    return hashlib.sha256(of_rows[plan_rows].tobytes()).digest()


def _is_sensible(choice: Choice, plan: Plan, plan_rows: Ints, result: Audited) -> bool:
    """Not a mere thumbnail, and not an enlargement that is too slight to matter or too great to pay for."""
    if not (accepted := result.sized & ~plan.refused[plan_rows]).any():
        return False
    pixels = pixel_counts(plan, result.recipe.output)[plan_rows[accepted]].mean()
    now = pixel_counts(pass_of(result.plan), result.recipe.output)[result.plan_rows[accepted]].mean()
    if choice.kind == "floor":
        return bool(1.2 * now < pixels < 10 * now)
    return bool(choice.kind != "budget" or min(_LEAST_PIXELS, now) <= pixels)
