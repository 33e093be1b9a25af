"""The plan of a sliced model, put together from the model's plans for a slice and for the whole image."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from geomviz.core.arrays import Bools
from geomviz.geometry.plan import Overview, Passes, Plan, Remark
from geomviz.geometry.rules.draft import Draft
from geomviz.geometry.rules.slices import Slices, cut_overlapping
from geomviz.geometry.stages import Either, Formula


def sliced_plan(plan_of: Callable[[ArrayLike], Plan], sizes: ArrayLike, slices: Slices) -> Plan:
    """All slices of an image have one size, so the model plans two sizes an image, however many slices."""
    assert slices.side
    whole, draft = plan_of(sizes), Draft(sizes, "pillow-bilinear", (0, 0, 0))
    cut_overlapping(draft, slices.side, slices.overlap, "slice")
    split, count = replace(draft.current, parent=whole.source), draft.plan().grid.prod(axis=1)
    passes = Passes(plan_of(split.size.stacked()), whole, (count > 1) & slices.whole)
    each, shown = passes.each.after(split), passes.with_whole
    plan = Plan(
        (*whole.stages, *each.stages[1:]),
        whole.canvas,
        each.tiles,
        Overview(whole.tiles, shown, first=False),
        token_cell=each.token_cell,
        remarks=(*draft.remarks, *_told(passes, count > 1, each.remarks, whole.remarks)),
        deferred=partial(_deferred, passes),
        slicing=passes,
    )
    if not (each.token_parts and whole.token_parts):
        return plan
    parts = {"slices": count * passes.each.tokens, "whole image": shown * whole.tokens}
    values = {"count": count, "each": passes.each.tokens, "whole": whole.tokens, "total": sum(parts.values())}
    more = Either(shown, " + whole image {whole}")
    formula = Formula("Slices {count} × {each}{more} = {total}.", {**values, "more": more})
    return replace(plan, token_parts=parts, token_formula=formula)


def _deferred(passes: Passes, plan: Plan) -> Iterator[Remark]:
    of_each, of_whole = (one.all_remarks[len(one.remarks) :] for one in (passes.each, passes.whole))
    return _told(passes, plan.grid.prod(axis=1) > 1, of_each, of_whole)


def _told(
    passes: Passes, several: Bools, of_each: Iterable[Remark], of_whole: Iterable[Remark]
) -> Iterator[Remark]:
    """The model's remarks, each with the pass that it is about."""
    for remark in of_each:
        text = Either(several, "For each slice of {size}: {text}", "{text}")
        yield replace(
            remark, formula=Formula(text, {"size": passes.each.source.size, "text": remark.formula})
        )
    for remark in of_whole:
        if np.any(rows := remark.rows & passes.with_whole):
            yield Remark(rows, Formula("For the whole image: {text}", {"text": remark.formula}), remark.level)
