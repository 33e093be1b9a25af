"""Remarks on the sizes for which another usual way to run a model gives another token count."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from geomviz.geometry.plan import Plan, Remark
from geomviz.geometry.stages import Formula

if TYPE_CHECKING:
    from geomviz.recipes.recipe import Recipe


def variant_remarks(recipe: "Recipe", plan: Plan) -> Iterator[Remark]:
    for settings, wording in recipe.config.variants():
        other = recipe.with_settings(**settings).plan(plan.source.size.stacked())
        rows = (other.tokens != plan.tokens) & ~other.refused & ~plan.refused
        if rows.any():
            values = {"ours": plan.tokens, "tokens": other.tokens, "canvas": other.canvas.size}
            yield Remark(rows, Formula(wording, values), "warning")
