"""Remarks that take a second plan: how the result would differ if the model were run another usual way."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from geomviz.geometry.plan import Plan, Remark
from geomviz.geometry.stages import Formula
from geomviz.recipes.batches import batch_remarks

if TYPE_CHECKING:
    from geomviz.recipes.recipe import Recipe


def variant_remarks(recipe: "Recipe", plan: Plan) -> Iterator[Remark]:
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
