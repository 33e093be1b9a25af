"""A recipe's plan: its rules run on sizes, with a photo's loading before them and other usual ways beside."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from geomviz.core.errors import InputError
from geomviz.geometry.plan import Plan, Remark
from geomviz.geometry.rules.batches import BatchesLike
from geomviz.geometry.stages import Formula
from geomviz.geometry.turning import after_turns
from geomviz.pixels.loaders import loading_findings, turn_of
from geomviz.pixels.photo import Photo, turned_size
from geomviz.recipes.batches import batch_remarks, check_stacking, drafts_for

if TYPE_CHECKING:
    from geomviz.recipes.recipe import Recipe


def plan_by_rules(recipe: "Recipe", sizes: ArrayLike, batches: BatchesLike | None) -> Plan:
    with np.errstate(all="ignore"):  # refused rows carry on with meaningless numbers
        draft, *others = drafts_for(sizes, recipe.output, batches, recipe.batch)
        for number, rule in enumerate(recipe.rules, 1):
            try:
                for one in (draft, *others):
                    one.settings = vars(rule)
                    rule.apply(one)
            except InputError as error:
                raise InputError(
                    f"Rule {number} of {recipe.name}, {rule.name}, cannot run. {error}"
                ) from error
        recipe.output.check(draft)
        check_stacking(draft, recipe.output)
    return replace(draft.plan(), deferred=partial(_variant_remarks, recipe))


def plan_with_loading(recipe: "Recipe", photo: Photo, refusing: bool = True) -> Plan:
    """Without `refusing`, a size that the model refuses only marks the row."""
    turn = turn_of(photo, recipe.loader)
    size = turned_size(photo.size, turn)
    plan = recipe.plan_one(size) if refusing else recipe.plan([size])
    remarks = [
        Remark(np.ones(1, np.bool_), Formula("{text}", {"text": finding.text}), finding.level)
        for finding in loading_findings(photo, recipe.loader)
    ]
    return after_turns(plan, np.array([turn]), remarks) if remarks else plan


def _variant_remarks(recipe: "Recipe", plan: Plan) -> Iterator[Remark]:
    """How the result would differ if the model were run another usual way. Each takes a second plan."""
    if recipe.batch:
        yield from batch_remarks(
            plan, recipe.in_batch(()).plan(plan.source.size.stacked()), len(recipe.batch)
        )
    for settings, wording in recipe.config.variants():
        other = recipe.with_settings(**settings).sliced(None).plan(plan.source.size.stacked())
        rows = (other.tokens != plan.tokens) & ~other.refused & ~plan.refused
        if rows.any():
            values = {"ours": plan.tokens, "tokens": other.tokens, "canvas": other.canvas.size}
            yield Remark(rows, Formula(wording, values), "warning")
