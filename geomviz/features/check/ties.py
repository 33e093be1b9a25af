"""Sizes at which a length is exactly a half or a whole, and a float32 scale lands it on the other side."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from geomviz.core.arrays import Floats, Ints
from geomviz.measuring.patterns import Size
from geomviz.measuring.sizes import COMMON, ChosenSize, costs, is_plain
from geomviz.recipes.recipe import Recipe

_LONGEST = 6000
_ROUNDINGS: tuple[Callable[[Floats], Floats], ...] = (
    np.rint,
    lambda length: np.floor(length + 0.5),
    np.floor,
    np.ceil,
)


def float32_ties(recipe: Recipe) -> Iterator[ChosenSize]:
    """The cheapest for each way of rounding: to even, halves up, down and up."""
    common = recipe.plan(COMMON)
    for side in _fixed([common.resized.at(row) for row in np.flatnonzero(~common.refused).tolist()]):
        sizes, exact, narrow = _moved(side)
        if not len(sizes):
            continue
        plan = recipe.plan(sizes)
        cost, values = costs(plan)
        usable = ~plan.refused & (plan.resized.x == side) & (np.abs(plan.resized.y - exact) <= 1)
        for rounded in _ROUNDINGS:
            shows = usable & (rounded(exact) == plan.resized.y) & (rounded(narrow) != plan.resized.y)
            if shows.any():
                row = int(np.where(shows, cost, np.inf).argmin())
                yield ChosenSize(plan.source.size.at(row), "rounding", int(values[row]))


def float32_ties_of(resized: Size) -> Iterator[Size]:
    """Without rules: either side of one resized picture may set the scale, as the long or the short."""
    for side in sorted(set(resized)):
        sizes, exact, narrow = _moved(side)
        width, height = sizes.T
        cost = np.where(is_plain(width, height), 1, 100) * width * height
        is_its_kind = (
            (width >= height) if side == max(resized) else (width <= height) & (2 * height < 3 * width)
        )
        for rounded in _ROUNDINGS:
            if (shows := is_its_kind & (rounded(exact) != rounded(narrow))).any():
                row = int(np.where(shows, cost, np.inf).argmin())
                yield int(width[row]), int(height[row])


def _fixed(resized: Sequence[Size]) -> list[int]:
    """The lengths that several images are resized to."""
    return sorted({side for side in sum(resized, ()) if sum(side in size for size in resized) > 2})


def _moved(side: int) -> tuple[Ints, Floats, Floats]:
    """Sizes, and their height once their width is `side`: exactly, and by a float32 scale that moves it."""
    sizes = _on_halves(side)
    setting, other = sizes.T
    exact = other * side / setting
    narrow = other.astype(np.float32) * (side / setting).astype(np.float32)
    rows = narrow != exact
    return sizes[rows], exact[rows], narrow[rows]


def _on_halves(side: int) -> Ints:
    """Sizes whose height, scaled as the width is to `side`, is a multiple of a half. Up to 64 a width."""
    widths = np.arange(1, _LONGEST + 1)[:, None]
    steps = widths // np.gcd(widths, 2 * side)
    heights = steps * (np.maximum(widths // 4 // steps, 1) + np.arange(64))
    sizes = np.stack(np.broadcast_arrays(widths, heights), axis=-1)
    found: Ints = sizes[heights <= np.minimum(4 * widths, _LONGEST)]
    return found
