"""The searches, against trying every grid in turn."""

import math

import numpy as np
import pytest

from geomviz.geometry.rules.grids import AreaGrid, LeastScaleGrid, NearestRatioGrid
from geomviz.geometry.rules.hd import HdResize
from geomviz.geometry.rules.tiles import StretchToGrid, Tiles
from geomviz.recipes.recipe import Recipe

TILE = 20
rng = np.random.default_rng(0)
SIZES = [
    *rng.integers(1, 900, (40, 2)).tolist(),
    *(rng.integers(1, 13, (60, 2)) * 10).tolist(),
    [9000, 1],
    [1, 9000],
]
budgets = pytest.mark.parametrize("most", [1, 2, 12, 97, 1024])


def grids(fewest, most):
    every = ((c, r) for c in range(1, most + 1) for r in range(1, most // c + 1))
    return sorted((grid for grid in every if math.prod(grid) >= fewest), key=math.prod)


def chosen(rule):
    return [(c, r) for r, c in Recipe.of([rule, StretchToGrid(), Tiles()]).plan(SIZES).grid.tolist()]


@budgets
@pytest.mark.parametrize("share", [0, 0.5])
def test_nearest_ratio(most, share):
    fewest = max(int(most * share), 1)
    options = grids(fewest, most)

    def slowly(w, h):
        errors = [abs(w / h - c / r) for c, r in options]
        least = min(errors)
        nearest = [grid for grid, error in zip(options, errors, strict=True) if error == least]
        return [nearest[0], *(grid for grid in nearest if w * h > math.prod(grid) * TILE**2 / 2)][-1]

    assert chosen(NearestRatioGrid(TILE, TILE, fewest, most)) == [slowly(*size) for size in SIZES]


@budgets
@pytest.mark.parametrize(("largest", "kind"), [(False, np.float64), (False, np.float32), (True, np.float32)])
def test_least_scale(most, largest, kind):
    options = np.array(grids(1, most))

    def slowly(size):
        scales = ((options * TILE).astype(kind) / np.array(size, kind)).min(axis=1)
        scale = scales.max() if largest or scales.max() < 1 else scales[scales >= 1].min()
        return tuple(options[scales == scale][0])

    assert chosen(LeastScaleGrid(TILE, most, largest, kind is np.float32)) == list(map(slowly, SIZES))


@budgets
def test_area(most):
    options = grids(2, most)

    def slowly(w, h):
        ideal = min(math.ceil(w * h / TILE**2), most)
        near = [(c, r) for c, r in options if abs(c * r - ideal) <= 1] if ideal > 1 else [(1, 1)]
        return min(near, key=lambda grid: (abs(math.log(w / h) - math.log(grid[0] / grid[1])), -grid[1]))

    assert chosen(AreaGrid(TILE, most)) == [slowly(*size) for size in SIZES]


@budgets
def test_hd_search(most):
    def slowly(w, h):
        return next(s for s in range(1, most + 2) if s * math.ceil(s / (w / h)) > most) - 1

    plan = Recipe.of([HdResize(TILE, most, transpose=False)]).plan(SIZES)
    assert (plan.resized.x // TILE).tolist() == [slowly(*size) for size in SIZES]
