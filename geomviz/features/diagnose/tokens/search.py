"""What would make an image cost another number of tokens: one change, or failing that two."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from geomviz.core.errors import InputError
from geomviz.core.words import size_text
from geomviz.features.diagnose.tokens.breakdown import TokenBreakdown, recounts
from geomviz.features.diagnose.tokens.parameters import Alternative, alternatives, parameters
from geomviz.geometry.plan import Plan
from geomviz.recipes.presets import PRESETS, preset
from geomviz.recipes.recipe import Recipe

_SECOND_CHANGE = 0.1
"""Two things are wrong at once less often than their weights alone say."""
LIKELY = 0.2
"""Changes of this weight are combined with others. A cause of this weight ends the search."""
_LONG_SIDES = (448, 512, 640, 768, 800, 1024, 1280, 1536, 1920, 2048)


@dataclass(frozen=True, eq=False)
class Variant:
    """What the other side may be running: a recipe on some sizes, and how that differs from ours."""

    recipe: Recipe
    sizes: tuple[tuple[int, int], ...]
    changes: tuple[str, ...] = ()
    weight: float = 1.0
    _tried: dict[str, int | None] = field(default_factory=dict, init=False, repr=False)
    _built: dict[str, Recipe] = field(default_factory=dict, repr=False)
    """Its recipe with other settings. Variants of one recipe share these, which cost more than a plan."""

    @cached_property
    def plan(self) -> Plan:
        return self.recipe.plan(self.sizes)

    @property
    def size(self) -> tuple[int, int]:
        return self.sizes[0]

    @property
    def tokens(self) -> int:
        """Of all the images; 0 if one is refused."""
        return int(self.plan.tokens.sum()) if self.plan.tokens.all() else 0

    @property
    def breakdowns(self) -> tuple[TokenBreakdown, ...]:
        return tuple(TokenBreakdown.of(self.plan, row) for row in range(len(self.sizes)))

    def changed(self, text: str, weight: float, **fields: Any) -> "Variant":
        weight *= self.weight * (_SECOND_CHANGE if self.changes else 1)
        built = {} if "recipe" in fields else self._built
        return replace(self, changes=(*self.changes, text), weight=weight, _built=built, **fields)

    def _with(self, settings: Mapping[str, Any]) -> Recipe:
        if (key := repr(settings)) not in self._built:
            self._built[key] = self.recipe.with_settings(**settings)
        return self._built[key]

    def tokens_with(self, settings: Mapping[str, Any]) -> int | None:
        """None where upstream refuses the settings or the size."""
        key = repr(settings)
        if key not in self._tried:
            try:
                self._tried[key] = Variant(self._with(settings), self.sizes).tokens or None
            except InputError:
                self._tried[key] = None
        return self._tried[key]

    def set_to(self, other: Alternative) -> "Variant":
        return self.changed(other.text, other.weight, recipe=self._with(other.settings))


@dataclass(frozen=True, eq=False)
class CountMatch:
    """A variant and its way of counting, which together give the count looked for."""

    variant: Variant
    breakdowns: tuple[TokenBreakdown, ...]
    recounted: bool = False

    @property
    def tokens(self) -> int:
        return sum(breakdown.tokens for breakdown in self.breakdowns)


def search(ours: Variant, wanted: int, least: float) -> list[CountMatch]:
    """The likeliest first. Changes that cannot reach a weight of `least` are not looked for."""
    if least > 1:
        return []
    text = f"width and height are swapped (the count is for {size_text(ours.size[::-1])})"
    swapped = ours.changed(text, 0.8, sizes=tuple(size[::-1] for size in ours.sizes))
    others = [*_siblings(ours), swapped, *_resized(ours), *_switched(ours)]
    others = [other for other in others if other.tokens]
    found = [*_recounted(ours, wanted), *_solved(ours, wanted), *_matching(others, wanted)]
    best = max((match.variant.weight for match in found), default=0)
    if best < LIKELY and least <= _SECOND_CHANGE:
        found += _combined(ours, [other for other in others if other.tokens != wanted], wanted)
    if swapped.tokens not in (0, wanted) and least <= _SECOND_CHANGE:
        with_a_setting = [*_solved(swapped, wanted), *_matching(_switched(swapped), wanted)]
        found += (m for m in with_a_setting if replace(m.variant, sizes=ours.sizes).tokens != wanted)
    return sorted(found, key=lambda match: -match.variant.weight)


def _combined(ours: Variant, others: list[Variant], wanted: int) -> Iterator[CountMatch]:
    likely = [other for other in others if other.weight >= LIKELY]
    for other in likely:
        if other.recipe != ours.recipe:
            yield from _solved(other, wanted, advanced=False)
    for parameter in parameters(ours.recipe, _cell(ours.plan)):
        usual = (parameter.at(value) for value in parameter.usual)
        likely += [ours.set_to(a) for a in usual if a.weight >= LIKELY / 2 and ours.tokens_with(a.settings)]
    best = {other.tokens: other for other in sorted(likely, key=lambda other: other.weight)}
    for other in best.values():
        if other.tokens not in (ours.tokens, wanted):
            yield from _recounted(other, wanted)


def _matching(variants: Iterable[Variant], wanted: int) -> Iterator[CountMatch]:
    return (CountMatch(one, one.breakdowns) for one in variants if one.tokens == wanted)


def _recounted(variant: Variant, wanted: int) -> Iterator[CountMatch]:
    """Every image is counted in the same other way. One that the way does not touch keeps its count."""
    own, patches = variant.breakdowns, merged_patches(variant.recipe, variant.plan)
    ways = [
        {recount.way: recount for recount in recounts(breakdown, (rows, columns), patches)}
        for breakdown, (rows, columns) in zip(own, variant.plan.grid.tolist(), strict=True)
    ]
    for way, recount in {way: one for of_image in reversed(ways) for way, one in of_image.items()}.items():
        counted = tuple(of[way].breakdown if way in of else kept for of, kept in zip(ways, own, strict=True))
        if sum(breakdown.tokens for breakdown in counted) == wanted:
            text = recount.text + ", and likewise for the other images" * (len(own) > 1)
            yield CountMatch(variant.changed(text, recount.weight), counted, recounted=True)


def merged_patches(recipe: Recipe, plan: Plan) -> int:
    """How many patches become one token."""
    output = recipe.output
    patch = recipe.settings.get("patch_size", output.patch if "patch" in output.packing else None)
    return int((_cell(plan) // patch) ** 2) if patch else 1


def _solved(variant: Variant, wanted: int, advanced: bool = True) -> Iterator[CountMatch]:
    for parameter in parameters(variant.recipe, _cell(variant.plan)):
        if advanced or not parameter.setting.advanced:
            yield from _matching(map(variant.set_to, parameter.solve(variant.tokens_with, wanted)), wanted)


def _switched(ours: Variant) -> Iterator[Variant]:
    """Of the values of one setting that give the same count, the likeliest."""
    best: dict[object, Alternative] = {}
    for other in sorted(
        alternatives(ours.recipe), key=lambda one: (one.weight, None not in one.settings.values())
    ):
        if (tokens := ours.tokens_with(other.settings)) and (tokens != ours.tokens or other.weight >= LIKELY):
            best[*other.settings, tokens] = other
    return map(ours.set_to, best.values())


def _siblings(ours: Variant) -> Iterator[Variant]:
    """Every preset that counts differently. One of the same family or name is likelier than a stranger."""
    distinct = {recipe.rules: recipe for recipe in map(preset, PRESETS)}
    family, name = ours.recipe.base_family, ours.recipe.preset
    stems = {stem.lower() for stem in re.findall("[A-Za-z][a-z]{2,}", f"{name} {family}")} - {"vision"}
    for rules, recipe in distinct.items():
        if rules != ours.recipe.rules:
            related = recipe.family == family or any(stem in recipe.name for stem in stems)
            text = f"the count is that of another model, {recipe.name}"
            if recipe.name == name:
                text = f"your settings were not applied: the count is that of {recipe.name} as published"
            yield ours.changed(text, 0.5 if related else 0.04, recipe=recipe)


def _resized(ours: Variant) -> Iterator[Variant]:
    long = max(map(max, ours.sizes))
    squares = tuple((max(size), max(size)) for size in ours.sizes)
    yield ours.changed("the image was padded to a square first", 0.02, sizes=squares)
    for side in (side for side in {*_LONG_SIDES, long // 2} if side < long):
        scales = ((w, h, min(side / max(w, h), 1)) for w, h in ours.sizes)
        sizes = tuple((max(round(w * scale), 1), max(round(h * scale), 1)) for w, h, scale in scales)
        what = size_text(sizes[0]) if len(sizes) == 1 else f"a long side of {side}"
        yield ours.changed(f"the image was shrunk to {what} first", 0.015, sizes=sizes)


def _cell(plan: Plan) -> int:
    return round(plan.token_cell[0]) if plan.token_cell else 1
