"""Every recipe that agrees with the measured sizes. It is built step by step, and filtered after each."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice, product
from typing import Any

import numpy as np

from geomviz.core.arrays import Bools
from geomviz.core.errors import InputError
from geomviz.core.words import size_text
from geomviz.geometry.placement import Placement
from geomviz.geometry.plan import Plan
from geomviz.geometry.rules import tokens
from geomviz.geometry.rules.draft import Rule
from geomviz.geometry.rules.registry import RULE_GROUPS
from geomviz.geometry.rules.resizes import Stretch
from geomviz.geometry.rules.tiles import AddOverview, Tiles
from geomviz.geometry.rules.turns import Flip, QuarterTurn
from geomviz.geometry.rules.windows import CentreCrop, Pad, PadToGrid, PadToMultiple, PadToSquare
from geomviz.geometry.stages import Fill, Pair
from geomviz.geometry.views import view_sizes
from geomviz.measuring.inference.evidence import (
    Misfit,
    Observations,
    Rules,
    common_divisor,
    in_presets,
    variants,
)
from geomviz.measuring.inference.sizing import sizings
from geomviz.measuring.plans import fill_of
from geomviz.pixels.output import Output
from geomviz.recipes.presets import PRESETS, preset
from geomviz.recipes.recipe import Recipe

NEAR_TYPES = ("float64", "float16")
"""float32 stands for these."""
_MOST_CANDIDATES = 1500
_COUNTERS = RULE_GROUPS["Count tokens"]
_WHERE = ("size", "start", "length", "low", "high")


def candidates(evidence: Observations) -> list[Recipe]:
    """The likeliest first. With none, it raises a `Misfit`."""
    outputs = _outputs(evidence)
    with np.errstate(all="ignore"):
        found = _presets(evidence)
        try:
            found += _built(evidence)
        except Misfit:
            if not found:
                raise
        found = _counted(evidence, list(dict.fromkeys(found))[:_MOST_CANDIDATES])
    recipes = []
    for rules, output in islice(product(found, outputs), _MOST_CANDIDATES):
        try:
            recipes.append(Recipe.of(rules, output))
        except InputError:  # this packing cannot hold these views
            continue
    return recipes


def _outputs(evidence: Observations) -> list[Output]:
    """One size may not show the empty slots, or tell two resamplers apart."""
    for size, one in zip(evidence.sizes, evidence.measurements, strict=True):
        if beyond := [what for what in one.beyond_output if what.removeprefix("returns ") not in NEAR_TYPES]:
            raise Misfit(size, f"it {' and '.join(beyond)}, which no output does")
    seen = [one.output for one in evidence.measurements]
    resizing = [
        one.output.resampler
        for one in evidence.measurements
        if any(axis.resized != axis.before.length for axis in (one.geometry.main.x, one.geometry.main.y))
    ]
    resamplers = [name for name, _ in Counter(resizing or [seen[0].resampler]).most_common()]
    slots = max(one.slots for one in seen)
    by_packing = {(one.packing, one.patch, one.merge): one for one in reversed(seen)}
    return [replace(one, resampler=name, slots=slots) for name in resamplers for one in by_packing.values()]


def _presets(evidence: Observations) -> list[Rules]:
    every = (tuple(r for r in preset(name).rules if not isinstance(r, _COUNTERS)) for name in PRESETS)
    return [
        rules
        for rules in dict.fromkeys(every)
        if (plan := evidence.planned(rules))
        and not (evidence.misplaced(plan.canvas, *_WHERE) | _other_views(evidence, plan)).any()
    ]


def _built(evidence: Observations) -> list[Rules]:
    turns = [(), *((rule,) for rule in variants(QuarterTurn))]
    flips = [(), *((rule,) for rule in variants(Flip) if rule.horizontal or rule.vertical)]
    found = evidence.kept(
        (turn + flip for turn, flip in product(turns, flips)),
        lambda plan: np.resize(Placement.of(plan.canvas).turned != evidence.placement.turned, len(plan)),
        _lie,
    )[:1]

    mains = [geometry.main for geometry in evidence.geometries]
    if any(axis.is_windowed_first for chain in mains for axis in (chain.x, chain.y)):
        before = Pair(*np.array([(chain.x.before.length, chain.y.before.length) for chain in mains]).T)
        found = [found[0] + window for window in _windows(evidence, before)]
    found = evidence.kept(
        (rules for head in found if evidence.planned(head) for rules in sizings(evidence, head)),
        lambda plan: evidence.misplaced(plan.canvas, "length"),
        _scale,
    )

    windows = _windows(evidence, evidence.plan.canvas.size)
    found = evidence.kept(
        _with_windows(evidence, found, windows),
        lambda plan: evidence.misses(plan.canvas, *_WHERE),
        _place,
        most=None if evidence.plan.split else _MOST_CANDIDATES,
    )
    if not evidence.plan.split:
        return found
    cuts, side = list(_after_the_cut(evidence)), evidence.plan.split.size.at(0)[0]
    tiles = Tiles(by_column=any(geometry.by_column for geometry in evidence.geometries))
    found = [
        (*rules, tiles if evidence.planned((*rules, tiles)) else replace(tiles, side=side)) for rules in found
    ]
    return evidence.kept(
        (rules + cut for rules in found for cut in cuts), lambda plan: _other_views(evidence, plan), _views
    )


def _with_windows(
    evidence: Observations, found: Sequence[Rules], windows: Sequence[Rules]
) -> Iterator[Rules]:
    """The windows that suit the first suit the others, which scale alike. Only a grid makes a difference."""
    suiting = [
        window
        for window in windows
        if not (plans := [*filter(None, map(evidence.planned, _orders(evidence, found[0] + window)))])
        or not all(evidence.misplaced(plan.canvas, *_WHERE).any() for plan in plans)
    ]
    if not evidence.exact.all() or not any(evidence.planned(found[0] + window) for window in suiting):
        suiting = list(windows)
    return (order for window in suiting for rules in found for order in _orders(evidence, rules + window))


def _orders(evidence: Observations, rules: Rules) -> Iterator[Rules]:
    """With the flip, or a part of it, at each later place. A lopsided resampler or window shows which."""
    yield rules
    turn = tuple(rule for rule in rules if isinstance(rule, QuarterTurn))
    rest = tuple(rule for rule in rules if not isinstance(rule, QuarterTurn | Flip))
    both = next(((one.horizontal, one.vertical) for one in rules if isinstance(one, Flip)), (False, False))
    for late in filter(any, dict.fromkeys((*(one.mirrored_last for one in evidence.geometries), both))):
        early = both[0] != late[0], both[1] != late[1]
        head = (*turn, Flip(*early)) if any(early) else turn
        yield from ((*head, *rest[:n], Flip(*late), *rest[n:]) for n in range(len(rest), 0, -1))


def _fills(evidence: Observations) -> list[Fill]:
    fills: dict[Fill, None] = {}
    for size, geometry in zip(evidence.sizes, evidence.geometries, strict=True):
        chain = geometry.main
        for padding in (chain.before, chain.after):
            if (fill := fill_of(padding, chain)).levels:
                raise Misfit(size, f"it pads with {fill.name}, which is no colour and not 0.0")
            if padding or fill.extension != "constant":
                fills[fill] = None
    return list(fills) or [Fill()]


def _windows(evidence: Observations, size: Pair) -> list[Rules]:
    """The pads and crops that could end at these sizes. The first is none."""
    width, height = int(size.x.max()), int(size.y.max())
    multiple, stride = common_divisor(*size), common_divisor(width - size.x, height - size.y)
    found: list[Rule] = []
    for fill in _fills(evidence):
        zero = fill.when == "after"
        filled: dict[str, list[Any]] = {"colour": [(0, 0, 0) if zero else fill.colour], "zero": [zero]}
        filled["extension"] = [fill.extension]
        if not stride:
            found += variants(Pad, width=[width], height=[height], **filled)
            found += variants(CentreCrop, width=[width], height=[height], colour=[fill.colour])
        elif multiple > 1:
            found += variants(PadToMultiple, multiple=[multiple], **filled)
        if stride > 1 and stride != multiple:
            found += variants(Pad, width=[width], height=[height], stride=[stride], **filled)
        found += variants(PadToSquare, **filled)
        found += variants(PadToGrid, **filled) if evidence.plan.split else []
    return [(), *((rule,) for rule in found)]


def _after_the_cut(evidence: Observations) -> Iterator[Rules]:
    plan = evidence.plan
    assert plan.split
    side, tile = plan.split.size.at(0), plan.tiles.size.at(0)
    stretch = () if side == tile else (Stretch(*tile),)
    if not plan.overview:
        yield stretch
        return
    main = {geometry.main.resampler for geometry in evidence.geometries}
    own = (g.overview.resampler for g in evidence.geometries if g.overview and {g.overview.resampler} != main)
    for overview in variants(AddOverview, first=[plan.overview.first], resampler=[None, *own]):
        yield (*stretch, overview)


def _other_views(evidence: Observations, plan: Plan) -> Bools:
    """What the overview is made from is left for the tensors to decide."""
    rows = range(len(plan))
    return np.array(
        [plan.refused[n] or sorted(view_sizes(plan, n)) != sorted(view_sizes(evidence.plan, n)) for n in rows]
    )


def _counted(evidence: Observations, found: list[Rules]) -> list[Rules]:
    counts = [one.tokens[0] for one in evidence.measurements if one.tokens]
    cell = evidence.measurements[0].cell
    if len(counts) < len(evidence.sizes):
        return [(*rules, tokens.Patches(cell)) if cell else rules for rules in found]
    tile, views = evidence.plan.tiles.size.at(0)[0], len(view_sizes(evidence.plan))
    cells = [n for n in (cell, 14, 16, 28, 32, 48) if n]
    counters = [
        *variants(tokens.CellTokens, cell=cells, extra=(0, 1, -1)),
        *variants(tokens.ViewTokens, tokens=[counts[0] // views]),
        *variants(tokens.RowTokens, side=[tile // n for n in cells]),
        *variants(
            tokens.UnpaddedTokens, side=[tile // n for n in cells], extra=(0, 1, -1), max_tiles=(None, 9)
        ),
        *(rule for kind in _COUNTERS if kind.__module__ == tokens.__name__ for rule in in_presets(kind)),
    ]
    fitting = evidence.kept(
        ((*found[0], counter) for counter in counters),
        lambda plan: plan.tokens != counts,
        lambda plan, row: f"{counts[row] if plan is evidence.plan else plan.tokens[row]:,} tokens",
    )
    return [(*rules, fit[-1]) for rules in found for fit in fitting]


def _lie(plan: Plan, row: int) -> str:
    code = int(np.resize(Placement.of(plan.canvas).turned, len(plan))[row])
    return f"{'an upright' if not code else 'a turned' if code in (3, 5, 6) else 'a mirrored'} picture"


def _scale(plan: Plan, row: int) -> str:
    where = Placement.of(plan.canvas)
    return "a picture of {:.6g}×{:.6g}".format(*(np.asarray(axis.length)[row] for axis in (where.x, where.y)))


def _place(plan: Plan, row: int) -> str:
    where = Placement.of(plan.canvas)
    x, y = (np.resize(axis.start, len(plan))[row] for axis in (where.x, where.y))
    return f"a canvas of {size_text(plan.canvas.size.at(row))} with the picture at x = {x:.6g}, y = {y:.6g}"


def _views(plan: Plan, row: int) -> str:
    sizes = Counter(view_sizes(plan, row))
    return " and ".join(f"{n} view{'s' * (n != 1)} of {size_text(size)}" for size, n in sizes.items())
