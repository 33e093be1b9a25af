"""Which sizes a check tries, by what is known of its two models."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import pairwise

import numpy as np

from geomviz.core.errors import InputError
from geomviz.differences.values import verdicts_with_values
from geomviz.features.check.ties import float32_ties, float32_ties_of
from geomviz.geometry.disagreement import Verdict
from geomviz.geometry.views import view_sizes
from geomviz.measuring.failures import CodeRaised, Unmeasurable
from geomviz.measuring.patterns import Case, Size
from geomviz.measuring.recipe import MeasuredRecipe
from geomviz.measuring.sizes import COMMON, THIN, TINY, ChosenSize, choose, costs, exact_fits, pool
from geomviz.recipes.recipe import Recipe

_AWKWARD = ((877, 533), (155, 233), (701, 467), (211, 389), (1013, 619), (333, 517), (97, 61), (1499, 1001))
_LADDERS = (
    [(side, side) for side in (24, 96, 300, 500, 800, 1200)],
    [(side, 300) for side in (300, 500, 700, 1000, 1400)],
    [(300, side) for side in (300, 500, 700, 1000, 1400)],
)


def sizes_for(reference: Recipe, candidate: Recipe | None) -> list[ChosenSize]:
    """Code has no rules to read. Those that were inferred from it stand in, or else what running it shows."""
    if isinstance(reference, MeasuredRecipe):
        rules = None
        with suppress(Unmeasurable, CodeRaised):
            rules = reference.inferred(10**6)
        found = _by_rules(rules) if rules else list(_by_running(reference))
    else:
        found = _by_rules(reference)
    if candidate and not isinstance(candidate, MeasuredRecipe):
        if isinstance(reference, MeasuredRecipe):
            found += _by_rules(candidate)
        else:
            found[2:2] = _where_plans_differ(reference, candidate)
    return _distinct(found)


def _by_rules(rules: Recipe) -> list[ChosenSize]:
    found = choose(rules)
    cliffs = next((n for n, choice in enumerate(found) if choice.why == "cliff"), len(found))
    return [*found[:cliffs], *float32_ties(rules), *found[cliffs:]]


def _distinct(choices: list[ChosenSize]) -> list[ChosenSize]:
    first: dict[Size, ChosenSize] = {}
    for choice in choices:
        first.setdefault(choice.size, choice)
    return list(first.values())


def _where_plans_differ(reference: Recipe, candidate: Recipe) -> Iterator[ChosenSize]:
    """Of all the sizes of both pools, the cheapest for each kind of disagreement."""
    sizes = np.concatenate([pool(reference), pool(candidate)])
    wanted, got = reference.plan(sizes), candidate.plan(sizes)
    found, (cost, _) = verdicts_with_values(reference, wanted, candidate, got), costs(wanted)
    for verdict in sorted({*np.unique(found).tolist()} - {Verdict.AGREE, Verdict.BOTH_REFUSE}, reverse=True):
        row = int(np.where(found == verdict, cost, np.inf).argmin())
        yield ChosenSize(wanted.source.size.at(row), "the plans differ")


def _by_running(code: MeasuredRecipe) -> Iterator[ChosenSize]:
    yield from (ChosenSize(size, "awkward in many ways") for size in _AWKWARD)
    yield from (ChosenSize(size, "common") for size in COMMON[:3])
    with suppress(InputError):
        plan = code.plan_one(COMMON[0])
        cell = round(plan.token_cell[0]) if plan.token_cell else 0
        for size in _ties(plan.resized.at(0), cell):
            yield from (ChosenSize(size, "rounding"), ChosenSize((size[1], size[0]), "rounding"))
        yield from (ChosenSize(size, "rounding") for size in float32_ties_of(plan.resized.at(0)))
        yield from (ChosenSize(size, "exact fit") for size in exact_fits(plan))
        if len(view_sizes(plan)) > 1 or plan.cut or _shape(code, (24, 24)) != _shape(code, (500, 500)):
            yield from (ChosenSize(size, "cliff") for ladder in _LADDERS for size in _cliffs(code, ladder))
    for why, sizes in (("tiny", TINY), ("thin", THIN), ("common", COMMON[3:])):
        yield from (ChosenSize(size, why) for size in sizes)


def _ties(resized: Size, cell: int) -> Iterator[Size]:
    """Whichever side sets the scale, these halve exactly. The other meets each tie and each odd margin."""
    long, short = max(resized), min(resized)
    for more in (1, 2, 3, 6):
        yield 2 * long, long // 2 * 2 + more
        yield 2 * short + short // 2 * 2 + more, 2 * short
    for cells in (4, 5, 8) if cell > 1 else ():
        yield cells * cell + cell // 2, (cells + 1) * cell


def _cliffs(code: MeasuredRecipe, ladder: list[Size]) -> Iterator[Size]:
    """Between rungs whose tensors have different shapes, two neighbouring sizes that do."""
    shapes = [_shape(code, size) for size in ladder]
    for (low, below), (high, above) in pairwise(zip(ladder, shapes, strict=True)):
        if below != above:
            while max(high[0] - low[0], high[1] - low[1]) > 1:
                middle = (low[0] + high[0]) // 2, (low[1] + high[1]) // 2
                low, high = (middle, high) if _shape(code, middle) == below else (low, middle)
            yield from (low, high)


def _shape(code: MeasuredRecipe, size: Size) -> tuple[int, ...] | None:
    try:
        return code.run(Case(size, "colour").image()).tensor.shape
    except CodeRaised:
        return None
