"""The sizes that were measured, as one plan to hold candidates against."""

from collections.abc import Callable, Iterable, Mapping
from itertools import product
from typing import Any, TypeVar

import numpy as np

from geomviz.core.arrays import Bools, Floats, Ints
from geomviz.core.errors import InputError
from geomviz.geometry.placement import Axis, Placement
from geomviz.geometry.plan import Plan
from geomviz.geometry.rules.draft import Draft, Rule
from geomviz.geometry.stages import Pair, Stage
from geomviz.measuring.measurement import Measurement
from geomviz.measuring.patterns import Size
from geomviz.measuring.plans import plan_of
from geomviz.recipes.presets import PRESETS, preset

R = TypeVar("R", bound=Rule)
Rules = tuple[Rule, ...]
_REFUSED = 5
"""To refuse a size counts as missing it in this many ways."""


class Misfit(Exception):
    """What the code does at this size, and no rules do, as a clause such as "it pads by reflection"."""

    def __init__(self, size: Size, what: str) -> None:
        self.size, self.what = size, what


class Observations:
    def __init__(self, measured: Mapping[Size, Measurement]) -> None:
        self.sizes, self.measurements = list(measured), list(measured.values())
        self.geometries = [one.geometry for one in self.measurements]
        self._array = np.array(self.sizes)
        self.plan = plan_of(Pair(*self._array.T), self.geometries, np.arange(len(measured)))
        self.placement = Placement.of(self.plan.canvas)
        self.exact = np.array([one.exact for one in self.measurements])
        self._doubts = self._doubt(self.placement.x), self._doubt(self.placement.y)

    def planned(self, rules: Rules) -> Plan | None:
        """None if the rules cannot run in this order. It skips the checks of making a `Recipe`."""
        draft = Draft(self._array, "pillow-bilinear", (0, 0, 0))
        try:
            for rule in rules:
                draft.settings = vars(rule)
                rule.apply(draft)
        except InputError:
            return None
        return draft.plan()

    def misplaced(self, canvas: Stage, *fields: str, slack: float = 0) -> Bools:
        """The rows on which these fields of the placement differ by more than measuring can be off."""
        return self.misses(canvas, *fields, slack=slack) > 0

    def misses(self, canvas: Stage, *fields: str, slack: float = 0) -> Ints:
        """For each row, how many of the fields do."""
        other, wrong = Placement.of(canvas), np.zeros((len(fields), len(self.sizes)), dtype=np.bool_)
        for seen, got, doubt in zip(self.placement[:2], other[:2], self._doubts, strict=True):
            for row, field in zip(wrong, fields, strict=True):
                row |= np.abs(getattr(seen, field) - getattr(got, field)) > doubt + slack
        counts: Ints = wrong.sum(axis=0)
        return counts

    def _doubt(self, seen: Axis) -> Floats:
        """A pixel or two after an unknown filter, and more where a crop shows only a part of the length."""
        parts = np.asarray(seen.length / seen.size)
        return np.where(parts > 4, 0.05 * seen.length, np.where(self.exact, 1e-6, 1.5 * parts + 1))

    def kept(
        self,
        candidates: Iterable[Rules],
        misses: Callable[[Plan], Bools | Ints],
        did: Callable[[Plan, int], str],
        most: int | None = None,
    ) -> list[Rules]:
        """The first `most` that miss no size. With none, a `Misfit` from the nearest, in the words of `did`.

        `misses` marks the sizes that a plan misses, or counts in how many ways.
        """
        found: list[Rules] = []
        nearest: tuple[tuple[int, int], Rules, Plan] | None = None
        for rules in dict.fromkeys(candidates):
            if (plan := self.planned(rules)) is None:
                continue
            missed = np.where(plan.refused, _REFUSED, misses(plan))
            if not len(rows := np.flatnonzero(missed)):
                found.append(rules)
                if len(found) == most:
                    break
            elif nearest is None or (missed.sum(), -rows[0]) < nearest[0]:
                nearest = (missed.sum(), -rows[0]), rules, plan
        if found or nearest is None:
            return found
        (_, row), rules, plan = nearest
        theirs = "refuse it" if plan.refused[-row] else f"give {did(plan, -row)}"
        names = ", ".join(rule.name for rule in rules) or "none"
        raise Misfit(
            self.sizes[-row], f"it gives {did(self.plan, -row)}, where the nearest rules ({names}) {theirs}"
        )


def variants(kind: type[R], **given: Iterable[Any]) -> list[R]:
    """Every mix of the values given and of the rule's other declared choices, its defaults first."""
    options = {name: list(dict.fromkeys(values)) for name, values in given.items()}
    for name, declared in kind.declared().items():
        choices = (False, True) if isinstance(declared.default, bool) else declared.choices
        if name not in options and choices:
            options[name] = list(dict.fromkeys((declared.default, *choices)))
    made = []
    for values in product(*options.values()):
        try:
            made.append(kind.of(dict(zip(options, values, strict=True))))
        except InputError:  # a number that is past the setting's limits
            continue
    return made


def in_presets(kind: type[R]) -> list[R]:
    return [*dict.fromkeys(rule for name in PRESETS for rule in preset(name).rules if isinstance(rule, kind))]


def common_divisor(*columns: Any) -> int:
    return int(np.gcd.reduce(np.concatenate(columns)))
