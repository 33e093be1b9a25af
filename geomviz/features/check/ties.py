"""Sizes at which a length is exactly a half or a whole, and a float32 scale lands it on the other side."""

from collections.abc import Iterator

import numpy as np

from geomviz.core.arrays import Ints
from geomviz.measuring.sizes import COMMON, ChosenSize, costs
from geomviz.recipes.recipe import Recipe

_LONGEST = 6000


def float32_ties(recipe: Recipe) -> Iterator[ChosenSize]:
    """The cheapest for each way of rounding: to even, halves up, down and up."""
    common = recipe.plan(COMMON)
    sides = [common.resized.at(row) for row in np.flatnonzero(~common.refused).tolist()]
    fixed = {side for side in sum(sides, ()) if sum(side in size for size in sides) > 2}
    for side in sorted(fixed):
        setting, other = _on_halves(side).T
        exact = other * side / setting
        narrow = other.astype(np.float32) * (side / setting).astype(np.float32)
        rows = np.flatnonzero(narrow != exact)
        if not rows.size:
            continue
        plan = recipe.plan(np.stack([setting[rows], other[rows]], axis=1))
        exact, narrow, (cost, values) = exact[rows], narrow[rows], costs(plan)
        usable = ~plan.refused & (plan.resized.x == side) & (np.abs(plan.resized.y - exact) <= 1)
        for rounded in (np.rint, lambda length: np.floor(length + 0.5), np.floor, np.ceil):
            shows = usable & (rounded(exact) == plan.resized.y) & (rounded(narrow) != plan.resized.y)
            if shows.any():
                row = int(np.where(shows, cost, np.inf).argmin())
                yield ChosenSize(plan.source.size.at(row), "rounding", int(values[row]))


def _on_halves(side: int) -> Ints:
    """Sizes whose height, scaled as the width is to `side`, is a multiple of a half. Up to 64 a width."""
    widths = np.arange(1, _LONGEST + 1)[:, None]
    steps = widths // np.gcd(widths, 2 * side)
    heights = steps * (np.maximum(widths // 4 // steps, 1) + np.arange(64))
    sizes = np.stack(np.broadcast_arrays(widths, heights), axis=-1)
    found: Ints = sizes[heights <= np.minimum(4 * widths, _LONGEST)]
    return found
