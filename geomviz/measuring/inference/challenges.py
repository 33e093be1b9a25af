"""The sizes at which a candidate would most likely part from the code, were it only nearly right."""

from collections.abc import Collection, Iterator, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from geomviz.core.arrays import Bools, Ints
from geomviz.core.errors import InputError
from geomviz.geometry.disagreement import Verdict, verdicts
from geomviz.geometry.plan import Plan
from geomviz.geometry.stages import Pair, Resize
from geomviz.measuring.patterns import Size
from geomviz.measuring.sizes import choose, costs, pool
from geomviz.recipes.recipe import Recipe

_SCATTERED = 48
_TIE_SIDE = 2048
_LARGE = ((12_001, 301), (301, 12_001), (2161, 3841), (6001, 4001))
_MOST_CLIFFS = 80
_MOST_STAGE_PIXELS = 2**26
"""Sizes are left out at which the rules make more, as when a thin image is enlarged before its crop."""
_STEPS = (1, 16, 256)
_BATCH = 2**14
"""Sizes that are planned together. Their columns stay in the cache."""


class Challenges:
    def __init__(self, recipe: Recipe) -> None:
        self.recipe = recipe

    @cached_property
    def _pool(self) -> Ints:
        return pool(self.recipe)

    @cached_property
    def _plan(self) -> Plan:
        return self.recipe.plan(self._pool)

    @cached_property
    def _batches(self) -> list[tuple[Ints, Plan]]:
        """The pool's sizes that can be tried, and their plans: the cheapest first."""
        cost = np.where(_too_large(self._plan), np.inf, costs(self._plan)[0])
        sizes = self._pool[np.argsort(cost, kind="stable")[: np.isfinite(cost).sum()]]
        parts = np.split(sizes, range(_BATCH, len(sizes), _BATCH))
        return [(part, self.recipe.plan(part)) for part in parts]

    def own(self) -> list[Size]:
        """Ties, cliffs, extremes and sizes at random, the cheapest first."""
        chosen = choose(self.recipe)
        cliffs = [one.size for one in chosen if one.why == "cliff"][:_MOST_CLIFFS]
        random = np.random.default_rng(0)
        scattered = np.exp(random.uniform(np.log(24), np.log(3000), (_SCATTERED, 2))).astype(int).tolist()
        sizes = [*(one.size for one in chosen if one.why != "cliff"), *cliffs, *self._float_orders()]
        plan = self.recipe.plan([*dict.fromkeys([*sizes, *map(tuple, scattered), *_LARGE])])
        order = np.argsort(plan.source.size.x * plan.source.size.y + costs(plan)[1], kind="stable")
        return [plan.source.size.at(row) for row in order[~_too_large(plan)[order]]]

    def against(self, rivals: Sequence[Recipe], tried: Collection[Size]) -> Iterator[Size]:
        """A size for each rival that the sizes tried so far do not tell from it. `tried` may grow."""
        sizes: list[Size] = []
        for rival in rivals:
            if len(sizes) != len(tried):
                own = self.recipe.plan(sizes := [*tried])
            if not _differ(own, rival.plan(sizes)).any():
                yield from self._cheapest(rival)

    def neighbours(self) -> list[Recipe]:
        """With one number a little off. The code's own may be one that was not thought of."""
        found = []
        for key, value in self.recipe.settings.items():
            if type(value) is int and not key.startswith("output.") and value < 2**30:
                for step in (sign * n for n in _STEPS for sign in (1, -1) if n == 1 or n < value / 100):
                    try:
                        found.append(self.recipe.with_settings(**{key: value + step}))
                    except InputError:  # past the setting's limits
                        continue
        return found

    def _cheapest(self, rival: Recipe) -> Iterator[Size]:
        for sizes, own in self._batches:
            if (rows := _differ(own, rival.plan(sizes))).any():
                yield own.source.size.at(int(rows.argmax()))
                return

    def _float_orders(self) -> Iterator[Size]:
        """Where side × target / other is whole or a half, and two ways to write it round differently."""
        for step, stage in enumerate(self._plan.canvas.lineage()):
            for flip in (1, -1) if isinstance(stage.primitive, Resize) else ():
                lengths = stage.size[::flip][0]
                target = int(np.bincount(np.minimum(lengths, 2**16)).argmax())
                if np.isin(lengths, (target - 1, target)).mean() > 0.05:
                    yield from self._telling_ties(step, flip, target)

    def _telling_ties(self, step: int, flip: int, target: int) -> Iterator[Size]:
        """`step` resizes the width to `target`, or with a `flip` of -1 the height."""
        plan = self.recipe.plan(_ties(target)[:, ::flip])
        parent, stage = plan.canvas.lineage()[step - 1 : step + 1]
        before, cost = Pair(*parent.size[::flip]), costs(plan)[0]
        aimed = np.isin(stage.size[::flip][0], (target - 1, target)) & ~plan.refused & ~_too_large(plan)
        for side in before:
            rows = np.flatnonzero(aimed & (2 * side * target % before.x == 0))
            rows = rows[np.argsort(cost[rows], kind="stable")]
            yield from (plan.source.size.at(rows[n]) for n in _telling(side[rows], before.x[rows], target))


def _ties(target: int) -> Ints:
    """Every size up to `_TIE_SIDE` whose height is whole or a half once its width is scaled to `target`."""
    sides = np.arange(1, _TIE_SIDE + 1)
    steps = sides // np.gcd(sides, 2 * target)
    heights = [np.arange(step, _TIE_SIDE + 1, step) for step in steps]
    return np.stack([sides.repeat(_TIE_SIDE // steps), np.concatenate(heights)], axis=1)


def _telling(side: Ints, other: Ints, target: int) -> set[int]:
    """For each two orders of the arithmetic and each rounding, the first row at which they differ."""
    operands: list[Any] = [(side.astype(k), other.astype(k), k(target)) for k in (np.float64, np.float32)]
    values = [
        value.astype(np.float64)
        for a, b, t in operands
        for value in (a * t / b, a * (t / b), a / (b / t), t * (a / b), t / (b / a))
    ]
    rows: set[int] = set()
    for rounding in (np.floor, np.ceil, np.rint, lambda value: np.floor(value + 0.5)):
        whole = [rounding(value) for value in values]
        for differ in (one != another for one in whole[:5] for another in whole):
            if differ.any() and not differ[list(rows)].any():
                rows.add(int(differ.argmax()))
    return rows


def _differ(one: Plan, other: Plan) -> Bools:
    found = verdicts(one, other)
    return np.asarray((found != Verdict.AGREE) & (found != Verdict.BOTH_REFUSE))


def _too_large(plan: Plan) -> Bools:
    largest = np.max([stage.size.x * 1.0 * stage.size.y for stage in plan.stages], axis=0)
    return np.asarray((largest > _MOST_STAGE_PIXELS) & ~plan.refused)
