"""Other values of a recipe's settings, found from their declared types alone."""

import math
import re
from bisect import bisect_left
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from itertools import pairwise, product
from typing import Any

from geomviz.core.limits import MAX_IMAGE_PIXELS
from geomviz.core.settings import Setting, as_text
from geomviz.recipes.presets import PRESETS, preset
from geomviz.recipes.recipe import Recipe

ADVANCED = 0.15
"""The weight of a setting that few people change."""
_ODD_FACTORS = {1: 0.5, 3: 0.35, 5: 0.3, 7: 0.15, 9: 0.15}
"""People choose a power of two times one of these."""
_COMMON_AREAS = (
    *(side**2 for side in (256, 384, 512, 640, 768, 1000, 1024, 1280, 1536, 2048)), 1280 * 720, 1920 * 1080
)  # fmt: skip


@dataclass(frozen=True)
class Alternative:
    """One other value of a setting."""

    text: str
    weight: float
    settings: Mapping[str, Any]


@dataclass(frozen=True)
class Parameter:
    """A whole number in a setting: the setting itself, an entry of its dictionary, or digits in its text."""

    setting: Setting
    label: str
    value: int
    spell: Callable[[int], Any]
    """The setting's value with another number in this place."""
    unit: int
    """For an area, the pixels in a token; otherwise 1."""
    usual: Mapping[int, float]
    """Values that people choose, with weights, in rising order. The search starts from these."""

    def at(self, value: int) -> Alternative:
        return self._alternative(value, "", self.usual[value])

    def solve(
        self, tokens_with: Callable[[Mapping[str, Any]], int | None], wanted: int
    ) -> Iterator[Alternative]:
        """For each run of values that give `wanted` tokens, its most natural one."""

        def tokens(value: int) -> int | None:
            return tokens_with({self.setting.name: self.spell(value)})

        def hit(value: int) -> bool:
            return tokens(value) == wanted

        values = [*self.usual]
        spread = {tokens(value) for value in (*values[:: len(values) // 6 + 1], *values[-1:])}
        if len(spread) == 1 and not spread & {wanted, None}:  # it has no bearing on the count
            return
        if self.unit > 1:
            values = _around(values, tokens, wanted)
        probes = sorted({*values, *(_crossing(tokens, wanted, *pair) for pair in pairwise(values))})
        low = None
        for before, probe, after in zip([None, *probes], probes, [*probes[1:], None], strict=False):
            if not hit(probe):
                continue
            if low is None:
                low = probe if before is None else _first(before, probe, hit)
            if after is None or not hit(after):
                high = probe if after is None else _first(probe, after, lambda value: not hit(value)) - 1
                yield self._best_between(low, high, hit, open_ended=after is None)
                low = None

    def _best_between(self, low: int, high: int, hit: Callable[[int], bool], open_ended: bool) -> Alternative:
        inside = {value: weight for value, weight in self.usual.items() if low <= value <= high}
        steps = [*(self.unit * 10**n for n in (3, 2, 1, 0)), *(10**n for n in range(9, -1, -1))]
        rounded = (high // step * step for step in steps)
        natural = [*sorted(inside, key=inside.__getitem__, reverse=True), *rounded]
        value = next(value for value in [*natural, low] if value >= low and hit(value))
        span = f"{low:,} up" if open_ended else f"{low:,} to {high:,}"
        weight = min(sum(inside.values()), 1) + min(math.log((high + 1) / max(low, 1)), 1)
        remark = f" (any value from {span} gives this count)" if low < high else ""
        return self._alternative(value, remark, weight)

    def _alternative(self, value: int, remark: str, weight: float) -> Alternative:
        side = math.isqrt(self.unit)
        factors = f" = {value // self.unit} × {side}²" if self.unit > 1 and value % self.unit == 0 else ""
        text = f"the setting {self.label} is {value}{factors}, not {self.value}{remark}"
        return Alternative(text, weight * _weight(self.setting), {self.setting.name: self.spell(value)})


def parameters(recipe: Recipe, cell: int) -> Iterator[Parameter]:
    """`cell` is the side of a token, in pixels."""
    siblings = [preset(name).settings for name, row in PRESETS.items() if row.family == recipe.family]
    for name, value in recipe.settings.items() if recipe.rules else ():
        declared = recipe.declared[name]
        if declared.choices:
            continue
        others = [declared.default, *(settings.get(name) for settings in siblings)]
        for label, number, spell in _numbers_in(name, value):
            known = [n for other in others for same, n, _ in _numbers_in(name, other) if same == label]
            unit = cell**2 if declared.high > 2**31 else 1
            usual = _usual(number, unit) | dict.fromkeys(known, 1.0) | {number: 0.0}
            allowed = {n: usual[n] for n in sorted(usual) if max(declared.low, 0) <= n <= declared.high}
            yield Parameter(declared, label, number, spell, unit, allowed)


def alternatives(recipe: Recipe) -> Iterator[Alternative]:
    """The other values of the settings that hold no whole number to solve for."""
    for name, value in recipe.settings.items() if recipe.rules else ():
        declared, weight = recipe.declared[name], _weight(recipe.declared[name])
        options: tuple[Any, ...] = declared.choices
        if isinstance(value, bool):
            options = (not value,)
        elif isinstance(value, float):
            options, weight = (value / 2, value * 1.5, value * 2), weight / 3
        elif isinstance(value, tuple) and value and isinstance(value[0], tuple):
            yield from _canvases(name, value)
        for option in options:
            if option != value:
                new, old = as_text(option) or "not set", as_text(value) or "unset"
                yield Alternative(f"the setting {name} is {new}, not {old}", 0.7 * weight, {name: option})


def _canvases(name: str, listed: tuple[tuple[int, int], ...]) -> Iterator[Alternative]:
    """Only the canvas chosen from a list decides the count, so lists of one stand for all."""
    tile = math.gcd(*(side for canvas in listed for side in canvas))
    for rows, columns in product(range(1, 7), repeat=2):
        text = f"the setting {name} is another list, which gives a canvas of {columns * tile}×{rows * tile}"
        yield Alternative(text, 0.4 / math.sqrt(rows * columns), {name: [[rows * tile, columns * tile]]})


def _numbers_in(name: str, value: Any) -> Iterator[tuple[str, int, Callable[[int], Any]]]:
    """The label, value and spelling of each number. A square's sides move together."""
    if isinstance(value, int) and not isinstance(value, bool):
        yield name, value, int
    elif isinstance(value, dict) and set(value) == {"height", "width"}:
        yield name, value["width"], partial(dict.fromkeys, value)
    elif isinstance(value, dict):
        yield from ((f"{name}.{key}", n, partial(_with_entry, value, key)) for key, n in value.items())
    elif isinstance(value, str) and (match := re.fullmatch(r"([a-z_]*)(\d{1,9})", value)):
        yield name, int(match[2]), (match[1] + "{}").format


def _with_entry(entries: Mapping[str, int], key: str, value: int) -> dict[str, int]:
    return {**entries, key: value}


def _usual(value: int, unit: int) -> dict[int, float]:
    """Round values around `value`. Small counts need not change the tokens steadily, so all are tried."""
    rounded = {odd * 2**n * unit: weight for odd, weight in _ODD_FACTORS.items() for n in range(19)}
    if unit > 1:
        areas = {n: weight * min(n / unit / 128, 1) for n, weight in rounded.items() if n <= MAX_IMAGE_PIXELS}
        return dict.fromkeys(_COMMON_AREAS, 0.25) | areas
    small = dict.fromkeys(range(min(4 * value + 8, 48)), 0.03) if value <= 64 else {}
    return small | {n: weight for n, weight in rounded.items() if value / 8 <= n <= 16 * value}


def _weight(declared: Setting) -> float:
    return ADVANCED if declared.advanced else 1.0


def _around(areas: list[int], tokens: Callable[[int], int | None], wanted: int) -> list[int]:
    """Without the stretches that cannot give `wanted`. No count falls as an area grows."""
    start, end, middle = tokens(areas[0]), tokens(areas[-1]), len(areas) // 2
    if len(areas) < 4:
        return areas
    if (start and start > wanted) or (end and end < wanted):
        return [areas[0], areas[-1]]
    return _around(areas[: middle + 1], tokens, wanted)[:-1] + _around(areas[middle:], tokens, wanted)


def _crossing(tokens: Callable[[int], int | None], wanted: int, low: int, high: int) -> int:
    """Where the count reaches `wanted`, if it passes it between the two values; otherwise `low`."""
    start, end = tokens(low), tokens(high)
    if start is None or end is None or not min(start, end) < wanted < max(start, end):
        return low
    sign = 1 if start < end else -1
    return _first(low, high, lambda value: sign * (tokens(value) or 0) >= sign * wanted)


def _first(low: int, high: int, holds: Callable[[int], bool]) -> int:
    """The first value above `low` for which `holds`, given that it does for `high`."""
    return low + 1 + bisect_left(range(low + 1, high), True, key=holds)
