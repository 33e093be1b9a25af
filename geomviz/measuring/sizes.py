"""Chooses the sizes to try: the cheapest that show each trait of a plan, and both sides of each cliff.

Rules record their intermediate values and their branches for the formulas. So ties and cliffs are read from
a plan of many sizes, and nothing here knows any one rule.
"""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from geomviz.core.arrays import Bools, Floats, Ints
from geomviz.geometry.plan import Plan
from geomviz.geometry.stages import Either, PadOrCrop, Resize, Stage
from geomviz.measuring.patterns import Size
from geomviz.recipes.recipe import Recipe

COMMON = ((640, 480), (480, 640), (1280, 720), (1920, 1080), (4032, 3024))
TINY = ((1, 1), (2, 2), (7, 5), (5, 13))
THIN = ((640, 8), (8, 640), (1200, 12), (12, 1200))
_LONGEST, _THINNEST = 6000, 256
_LINES = (5, 48, 240, 600, 1100)
"""Short sides, along which every long side is planned."""
_RATIOS = ((1, 1), (4, 3), (16, 9), (3, 1))
_RANDOM = 24_000
_TIE = 1e-9
_WHOLE, _JUST_UNDER, _JUST_OVER, _LOW, _EVEN_TIE, _ODD_TIE, _HIGH = range(7)


class ChosenSize(NamedTuple):
    size: Size
    why: str
    values: int = 0
    """About how many the tensor has, where that is known."""


def pool(recipe: Recipe) -> Ints:
    """Sizes to choose from. Along its lines, neighbouring rows differ by one step."""
    steps = np.arange(1, _LONGEST + 1)
    lines = [np.stack([steps, np.full(_LONGEST, short)], axis=1)[: short * _THINNEST] for short in _LINES]
    lines += [np.stack([steps, np.maximum(steps * y // x, 1)], axis=1) for x, y in _RATIOS]
    words = np.random.PCG64(0).random_raw((_RANDOM, 3)).astype(np.int64) & 0xFFFFFF
    scattered = 16 + words[:, :2] % (128 << words[:, 2:] % 5)
    fits = np.array([*exact_fits(recipe.plan(COMMON[:2]))], dtype=np.int64).reshape(-1, 2)
    wide = np.concatenate([*lines, scattered, fits, TINY, THIN, COMMON])
    return np.concatenate([wide, wide[:, ::-1]])


def exact_fits(plan: Plan) -> Iterator[Size]:
    """Images that a stage has nothing to do to, those a pixel off, and those that it halves or doubles."""
    ends = dict.fromkeys(stage.size.at(0) for stage in (plan.canvas, plan.tiles))
    for width, height in ends if not plan.refused[0] else ():
        near = ((width, height), (width + 1, height), (width, height - 1), (width, height * 3 // 4))
        scaled = ((2 * width, 2 * height), (width // 2, height // 2))
        yield from (size for size in (*near, *scaled) if min(size) > 0)


def costs(plan: Plan) -> tuple[Floats, Ints]:
    """What trying each size costs, with small, plain ones first; and about how many values its tensor has."""
    w, h = plan.source.size
    views = plan.grid.prod(axis=1) + (plan.overview.rows if plan.overview else 0)
    values = np.where(plan.refused, 0, 3 * views * plan.tiles.size.x * plan.tiles.size.y)
    largest = np.max([stage.size.x * 1.0 * stage.size.y for stage in plan.stages], axis=0)
    work = values + 6.0 * w * h + np.where(plan.refused, 0, largest)
    return work * np.where(is_plain(w, h), 1, 100), values


def is_plain(width: Any, height: Any) -> Any:
    """Neither tiny nor thin."""
    short, long = np.minimum(width, height), np.maximum(width, height)
    return (short >= 48) & (long <= 4 * short)


def choose(recipe: Recipe) -> list[ChosenSize]:
    """The most telling first."""
    plan = recipe.plan(pool(recipe))
    cost, values = costs(plan)
    source, branches = plan.source.size, _branches(plan)
    chosen: dict[Size, ChosenSize] = {}

    def add(rows: Iterable[int], why: str) -> None:
        for row in rows:
            chosen.setdefault(source.at(row), ChosenSize(source.at(row), why, int(values[row])))

    def named(sizes: Iterable[Size]) -> list[int]:
        return [int(np.argmax((source.x == w) & (source.y == h))) for w, h in sizes]

    traits = [*_traits(plan)]
    add(_most_awkward(plan, traits, cost), "awkward in many ways")
    add(named(COMMON[:3]), "common")
    for why, codes in traits:
        add(_covering(codes, cost, named(chosen), ~plan.refused), why)
    add(named(exact_fits(recipe.plan(COMMON[:2]))), "exact fit")
    add(named(TINY), "tiny")
    add(named(THIN), "thin")
    add(named(COMMON[3:]), "common")
    add(_budget_edges(plan, branches, cost, values), "cliff")
    add(_on_the_budget(plan, cost), "cliff")
    add(_cliffs(plan, branches, cost), "cliff")
    return list(chosen.values())


def _covering(codes: Ints, cost: Floats, taken: list[int], usable: Bools) -> list[int]:
    """The cheapest row for each code that no row so far has. A negative code needs none."""
    covered = set(codes[[row for row in taken if usable[row]]].tolist())
    present = np.flatnonzero(np.bincount(codes[usable & (codes >= 0)]))
    wanted = (code for code in present.tolist() if code not in covered)
    return [int(np.where(usable & (codes == code), cost, np.inf).argmin()) for code in wanted]


def _most_awkward(plan: Plan, traits: list[tuple[str, Ints]], cost: Floats) -> Iterator[int]:
    """A wide image that is shrunk and a tall one that is enlarged, with high fractions and odd margins."""
    w, h = plan.source.size
    score = np.zeros(len(plan))
    for why, codes in traits:
        if why != "scale":
            score += (codes % 8 == _HIGH) if why == "rounding" else (codes >= 0) & (codes % 2 == 1)
    scale = np.sqrt(plan.resized.x * 1.0 * plan.resized.y / (w * h))
    kinds = ((w > 1.3 * h) & (w < 2 * h), scale < 0.77), ((h > 1.3 * w) & (h < 2 * w), scale > 1.3)
    for shaped, scaled in kinds:
        usable = shaped & ~plan.refused & (np.minimum(w, h) >= 100)
        if usable.any():
            cheap = usable & (cost <= max(4 * cost[usable].min(), 2e7))
            merit = np.where(cheap, score + 100 * scaled, -1)
            yield int(np.where(merit == merit.max(), cost, np.inf).argmin())


def _traits(plan: Plan) -> Iterator[tuple[str, Ints]]:
    """Each trait as a small code for every row."""
    tall = plan.source.size.y > plan.source.size.x
    moves = [stage for stage in plan.stages if stage.parent]
    for stage in moves:
        if isinstance(stage.primitive, Resize):
            yield from (("rounding", _fraction(one) + 8 * tall) for one in _unrounded(stage, ~plan.refused))
    for stage in moves:
        for before, after in zip((stage.parent or stage).size, stage.size, strict=True):
            margin = after - before
            if isinstance(stage.primitive, PadOrCrop):
                code = np.abs(margin) % 4 + 4 * (margin < 0) + 8 * (np.abs(margin) == 1)
                yield "padding or crop", np.where(margin == 0, -1, code)
            elif isinstance(stage.primitive, Resize):
                bands = np.digitize(after / np.maximum(before, 1), [0.25, 0.5, 1, 2])
                yield "scale", np.where(margin == 0, 5, bands)


def _unrounded(stage: Stage, usable: Bools) -> Iterator[Floats]:
    """The lengths that a resize rounds: those that it recorded, and sides counted in its multiple."""
    assert stage.parent
    for value in stage.formula.values.values():
        if isinstance(value, np.ndarray) and value.dtype.kind == "f" and value.shape == usable.shape:
            near = np.minimum(*(np.abs(value - side) for side in stage.size)) < 2
            if near.mean() > 0.2:
                yield value
    for before, after in zip(stage.parent.size, stage.size, strict=True):
        if 1 < (multiple := np.gcd.reduce(after[usable])) < after[usable].max(initial=0):
            yield np.where(np.abs(before - after) < multiple, before / multiple, np.nan)


def _fraction(value: Floats) -> Ints:
    with np.errstate(invalid="ignore"):
        whole, part = np.divmod(value, 1)
        tie = np.abs(part - 0.5) < _TIE
        kinds = {
            _WHOLE: part == 0,
            _JUST_UNDER: part > 1 - _TIE,
            _JUST_OVER: part < _TIE,
            _EVEN_TIE: tie & (whole % 2 == 0),
            _ODD_TIE: tie,
            _LOW: (part > 0.1) & (part < 0.4),
            _HIGH: (part > 0.6) & (part < 0.9),
        }
    return np.select(list(kinds.values()), list(kinds), -16)


def _branches(plan: Plan) -> Ints:
    """One number for each row that changes wherever the plan takes another turn."""
    formulas = [f for stage in plan.stages for f in (stage.formula, *(one for _, one in stage.decisions))]
    marks = [rows for formula in formulas for rows in _marks({"": formula.template, **formula.values})]
    marks += [remark.rows for remark in plan.remarks]
    marks += [*([plan.overview.rows] if plan.overview else []), *([] if plan.tiled is None else [plan.tiled])]
    code = plan.grid @ [2048, 1]
    for rows in marks:
        code = code * 3 + rows  # it may wrap round
    return np.where(plan.refused, -1, code)


def _marks(values: Mapping[str, Any]) -> Iterator[NDArray[Any]]:
    for value in values.values():
        if isinstance(value, Either):
            yield value.rows
            yield from _marks({"then": value.then, "otherwise": value.otherwise})


def _budget_edges(plan: Plan, branches: Ints, cost: Floats, values: Ints) -> Iterator[int]:
    """Where the canvas grows by whole patches: in each branch, the largest tensor, and both sides of a step.

    A budget that is slightly off gives the same canvas at most sizes, and moves these.
    """
    (w, h), size = plan.source.size, plan.tiles.size
    adjacent = np.maximum(np.abs(np.diff(w)), np.abs(np.diff(h))) == 1
    moves = np.maximum(np.abs(np.diff(size.x)), np.abs(np.diff(size.y)))
    usable = is_plain(w, h) & ~plan.refused
    if not usable.any() or np.gcd.reduce(size.x[usable]) < 2:
        return
    steps = np.flatnonzero(
        adjacent & (moves > 0) & (branches[1:] == branches[:-1]) & usable[1:] & usable[:-1]
    )
    for branch in np.unique(branches[steps]):
        own, rows = steps[branches[steps] == branch], usable & (branches == branch)
        step = int(own[cost[own].argmin()])
        yield from (step, step + 1)
        yield int(np.where(rows & (values == values[rows].max()), cost, np.inf).argmin())


def _on_the_budget(plan: Plan, cost: Floats) -> Iterator[int]:
    """Sizes that round to exactly the most pixels, or the fewest: `>` and `>=` differ only there."""
    (w, h), (across, down) = plan.source.size, plan.resized
    areas, usable = across * down, ~plan.refused & is_plain(w, h)
    if usable.any() and np.gcd.reduce(across[usable]) > 1 and np.ptp(areas[usable]):
        for budget in (areas[usable].max(), areas[usable].min()):
            if (rows := usable & (areas == budget) & (w * down != h * across)).any():
                yield int(np.where(rows, cost, np.inf).argmin())


def _cliffs(plan: Plan, branches: Ints, cost: Floats) -> Iterator[int]:
    """Neighbouring sizes on different branches: a pair for each two, first those that reach a new one."""
    w, h = plan.source.size
    adjacent = np.maximum(np.abs(np.diff(w)), np.abs(np.diff(h))) == 1
    rows = np.flatnonzero(adjacent & (branches[1:] != branches[:-1]))
    pairs: dict[frozenset[int], int] = {}
    areas = w * 1.0 * h
    is_coarse = (
        np.abs(areas[rows + 1] / areas[rows] - 1) > 0.05
    )  # such a step says little of where the edge is
    for row in rows[np.lexsort((cost[rows] + cost[rows + 1], is_coarse))].tolist():
        pairs.setdefault(frozenset(branches[row : row + 2].tolist()), row)
    reached, later = set[int](), list[int]()
    for pair, row in pairs.items():
        if pair <= reached:
            later += [row, row + 1]
        else:
            reached |= pair
            yield from (row, row + 1)
    yield from later
