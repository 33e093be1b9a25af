"""Candidates for the rules that choose a size or a grid, with numbers taken from the measured sizes."""

import math
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

import numpy as np

from geomviz.core.arrays import Bools
from geomviz.geometry.rules.budgets import CellBudget, PatchBudget, PixelBudget
from geomviz.geometry.rules.draft import MAX_SIDE, Rule
from geomviz.geometry.rules.edges import BoundedEdges, LongestEdge, ShortestEdge, WholeTiles
from geomviz.geometry.rules.grids import AreaGrid, LeastScaleGrid, ListedGrid, NearestRatioGrid
from geomviz.geometry.rules.hd import HdResize
from geomviz.geometry.rules.resizes import Fit, Snap, Stretch, Thumbnail
from geomviz.geometry.rules.tiles import FitToGrid, StretchToGrid
from geomviz.geometry.stages import Pair
from geomviz.measuring.inference.evidence import Observations, Rules, common_divisor, in_presets, variants

_UNLIMITED = 2**31 - 1
_MOST_LIMITS = 5
"""Should none of these be right, a size that shows it is measured, and narrows the choice."""
_SCREENS = (640 * 480, 800 * 600, 1280 * 720, 1333 * 800, 1920 * 1080, 2560 * 1440, 3840 * 2160)


def sizings(evidence: Observations, head: Rules) -> Iterator[Rules]:
    """`head` and what may follow it to bring the picture to its scale, the plainest first."""
    after = evidence.plan.resized
    scalers = [(), *((rule,) for rule in _scalers(after, evidence.plan.canvas.size))]
    yield from (head + rules for rules in scalers)
    if evidence.plan.split:
        yield from _grids(evidence, head)
    if (multiple := common_divisor(*after)) == 1 or not (np.ptp(after.x) or np.ptp(after.y)):
        return
    yield from ((*head, rule) for rule in _budgets(evidence, head, multiple))
    snaps = [*variants(Snap, multiple=[multiple]), *variants(WholeTiles, tile=[multiple])]
    known = (rule for kind in (Fit, LongestEdge, BoundedEdges) for rule in in_presets(kind))
    for rules in (*scalers, *((rule,) for rule in known)):
        plan = evidence.planned(head + rules)
        if plan and not evidence.misplaced(plan.canvas, "length", slack=2 * multiple).any():
            yield from ((*head, *rules, snap) for snap in snaps)


def _scalers(after: Pair, canvas: Pair) -> Iterator[Rule]:
    """A length that the code aims at shows as the most or the least of a side, or one more if truncated."""
    short, long = np.minimum(*after), np.maximum(*after)
    most, least = (int(after.x.max()), int(after.y.max())), (int(after.x.min()), int(after.y.min()))
    edge, longest = int(short.max()), int(long.max())
    yield from variants(Stretch, width=most[:1], height=most[1:])
    yield from variants(ShortestEdge, edge=[edge], longest=[None, longest])
    for cover, sizes in (
        (False, (most, (longest, longest), (int(canvas.x.max()), int(canvas.y.max())))),
        (True, (least, (edge, edge))),
    ):
        for width, height in dict.fromkeys(sizes):
            yield from variants(Fit, width=[width], height=[height], cover=[cover])
    for rule in variants(BoundedEdges, shortest=[edge], longest=[longest, longest + 1, MAX_SIDE]):
        if rule.like not in ("detr", "paddle") or rule == BoundedEdges(edge, rule.longest, rule.like):
            yield rule
    yield from variants(LongestEdge, edge=[longest])
    yield from variants(Thumbnail, width=most[:1], height=most[1:])


def _budgets(evidence: Observations, head: Rules, multiple: int) -> Iterator[Rule]:
    start = evidence.planned(head)
    assert start
    before, after = start.canvas.size, evidence.plan.resized
    area = after.x * after.y
    moved = np.maximum(abs(after.x - before.x), abs(after.y - before.y)) > multiple / 2
    grown = area > before.x * before.y

    def limits(name: str, rows: Bools, unseen: int) -> list[int]:
        """A limit lies within a row and a column of cells of every area that it has set."""
        known = [*dict.fromkeys(getattr(rule, name) // rule.frames for rule in in_presets(PixelBudget))]
        if not rows.any():
            return [unseen, *known]
        reach = (after.x + after.y + multiple) * multiple
        low, high = (area - reach, area) if name == "min_pixels" else (area, area + reach)
        rows = rows & ((np.minimum(*after) > multiple) | (name == "min_pixels"))
        near = _round_areas(int(low[rows].max()), int(high[rows].min()), multiple) if rows.any() else []
        free = PixelBudget(multiple, 1, _UNLIMITED, _UNLIMITED)
        plans = ((n, evidence.planned((*head, free.of({**vars(free), name: n})))) for n in (*known, *near))
        fitting = (n for n, p in plans if p and not evidence.misplaced(p.canvas, "length")[rows].any())
        return [*islice(fitting, _MOST_LIMITS)]

    yield from variants(
        PixelBudget,
        multiple=[multiple],
        min_pixels=limits("min_pixels", moved & grown, 1),
        max_pixels=limits("max_pixels", moved & ~grown, _UNLIMITED),
        max_ratio=[200, _UNLIMITED],
    )
    yield from in_presets(PixelBudget)
    cells = area // multiple**2
    counts = range(int(cells.max()), int((cells + (after.x + after.y) // multiple).min()) + 2)
    yield from variants(CellBudget, cell=[multiple], cells=counts)
    yield from variants(PatchBudget, patch=[multiple], patches=counts)


def _round_areas(low: int, high: int, multiple: int) -> list[int]:
    """The areas that people write: screens, squares, whole cells and round numbers. The roundest first."""
    low = max(low, 1)
    digits = {n: 0.0 for n in _SCREENS if low <= n <= high}

    def add(area: int, written: int) -> None:
        """`written` is the number in the code, which is round if little is left without its twos or tens."""
        rest = min(written // (written & -written), int(str(written).rstrip("0")))
        digits[area] = min(digits.get(area, math.inf), math.log10(rest))

    for side in range(math.isqrt(low - 1) + 1, math.isqrt(high) + 1):
        add(side**2, side)
    for step, unit in ((multiple**2, multiple**2), (1024, 1), (10 ** max(len(str(high)) - 3, 0), 1)):
        for area in range(-(-low // step) * step, high + 1, step)[:1000]:
            add(area, area // unit)
    return sorted(digits, key=digits.__getitem__)


def _grids(evidence: Observations, head: Rules) -> Iterator[Rules]:
    assert evidence.plan.split
    (width, height), grids = evidence.plan.split.size.at(0), evidence.plan.grid
    counts = grids.prod(axis=1)
    budgets = range(int(counts.max()), 2 * int(counts.max()) + 5)
    choosers = [
        *variants(
            NearestRatioGrid,
            tile_width=[width],
            tile_height=[height],
            min_tiles=range(1, int(counts.min()) + 1),
            max_tiles=budgets,
        ),
        *variants(LeastScaleGrid, tile=[width], max_tiles=budgets),
        *variants(ListedGrid, tile=[width], grids=_lists({(int(r), int(c)) for r, c in grids}, budgets)),
        *variants(AreaGrid, tile=[width], max_tiles=budgets),
    ]
    fillers = [StretchToGrid(), *variants(FitToGrid)]
    for chooser in choosers:
        plan = evidence.planned((*head, chooser, StretchToGrid()))
        if plan and (plan.canvas.size.stacked() == evidence.plan.canvas.size.stacked()).all():
            yield from ((*head, chooser, filler) for filler in fillers)
    yield from ((*head, rule) for rule in variants(HdResize, tile=[width], max_tiles=budgets))
    yield from ((*head, replace(rule, tile=width), StretchToGrid()) for rule in in_presets(ListedGrid))


def _lists(seen: set[tuple[int, int]], budgets: range) -> Iterator[tuple[tuple[int, int], ...]]:
    """Those seen, and the usual ways to complete them. The order settles ties."""
    yield from (rule.grids for rule in in_presets(ListedGrid))
    side = max(map(max, seen))
    every = [(r, c) for r in range(1, budgets[-1] + 1) for c in range(1, budgets[-1] // r + 1)]
    for grids in (
        seen | {(c, r) for r, c in seen},
        seen,
        *([(r, c) for r in range(1, n + 1) for c in range(1, n + 1)] for n in range(side, side + 3)),
        *([grid for grid in every if math.prod(grid) <= most] for most in budgets),
    ):
        yield from (tuple(sorted(grids)), tuple(sorted(grids, reverse=True)))
