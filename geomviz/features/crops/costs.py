"""What an image costs: in every preset, and at the nearest size where one recipe's token count changes."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from geomviz.core.arrays import Floats, Ints
from geomviz.core.limits import MAX_IMAGE_PIXELS
from geomviz.core.result import Columns, Table
from geomviz.core.words import count, size_text
from geomviz.geometry.route import main_view
from geomviz.geometry.rules.tokens import OneToken
from geomviz.geometry.views import view_sizes
from geomviz.recipes.presets import PRESETS, preset
from geomviz.recipes.recipe import Recipe

_NEAR, _FAR = 16, 512
_STRAIGHT = 4096
_CROSS_ATTENTION = "Its tiles enter by cross-attention, so its one placeholder token is no measure of cost."


@dataclass(frozen=True)
class Jump:
    size: tuple[int, int]
    old: int
    new: int

    def sentence(self) -> str:
        change = f"from {self.old:,} to {count(self.new, 'token')}"
        return f"The nearest jump is at {size_text(self.size)}: {change}."


@dataclass(frozen=True)
class Cost:
    """What one recipe makes of one size. The numbers are None if it refuses it."""

    tokens: int | None = None
    resolution_kept: float | None = None
    picture_kept: float | None = None
    padding_share: float | None = None
    views: int | None = None
    grid: tuple[int, int] | None = None
    canvas: tuple[int, int] | None = None
    refusal: str | None = None
    note: str | None = None


@lru_cache(maxsize=16)
def costs(size: tuple[int, int]) -> Mapping[str, Cost]:
    """For each preset."""
    return {name: _cost(preset(name), size) for name in PRESETS}


def cost_table(size: tuple[int, int]) -> Table:
    return Table(f"Every model at {size_text(size)}", lambda: _columns(costs(size).values()))


def _columns(rows: Collection[Cost]) -> Columns:
    """A missing number is NaN, so that its column still sorts as numbers."""

    def percents(shares: list[float | None]) -> Floats:
        return np.round(100 * np.array(shares, dtype=np.float64), 2)

    return {
        "Model": list(PRESETS),
        "Kind": [entry.kind for entry in PRESETS.values()],
        "Tokens": [np.nan if row.tokens is None else row.tokens for row in rows],
        "Resolution kept (%)": percents([row.resolution_kept for row in rows]),
        "Picture kept (%)": percents([row.picture_kept for row in rows]),
        "Padding (%)": percents([row.padding_share for row in rows]),
        "Views": [np.nan if row.views is None else row.views for row in rows],
        "Grid": [size_text(row.grid) if row.grid else "" for row in rows],
        "Canvas": [size_text(row.canvas) if row.canvas else "" for row in rows],
        "Settings": ["" if entry.checked else "unconfirmed" for entry in PRESETS.values()],
        "Note": [row.note or "" for row in rows],
        "Refused": [row.refusal or "" for row in rows],
    }


def _cost(recipe: Recipe, size: tuple[int, int]) -> Cost:
    plan = recipe.plan([size])
    if reason := plan.refusal():
        return Cost(refusal=reason)
    scale, (rows, columns) = np.abs(plan.mapping(main_view(plan)).scale[0]), plan.grid[0].tolist()
    cross_attends = any(isinstance(rule, OneToken) for rule in recipe.rules)
    return Cost(
        note=_CROSS_ATTENTION if cross_attends else None,
        tokens=int(plan.tokens[0]) if plan.token_parts and not cross_attends else None,
        resolution_kept=float(np.minimum(scale, 1).prod()),
        picture_kept=float(plan.kept_share[0]),
        padding_share=float(plan.padding_share[0]),
        views=len(view_sizes(plan)),
        grid=(rows, columns) if plan.split else None,
        canvas=plan.canvas.size.at(0),
    )


def nearest_jump(recipe: Recipe, size: tuple[int, int]) -> Jump | None:
    """The size with another token count that takes the fewest pixels of width plus height to reach.

    Of equally near sizes, the one with the greatest jump. Every size within 16 pixels is tried, then those
    along each axis. A jump on an axis within 512 pixels bounds a search of all the sizes that are as near;
    one further away is given as it is.
    """
    plan = recipe.plan([size])
    if not (plan.token_parts and recipe.sweeps) or plan.refused[0]:
        return None
    old = int(plan.tokens[0])

    def nearest(offsets: Ints) -> Jump | None:
        width, height = offsets + np.array(size)[:, None]
        possible = (width > 0) & (height > 0) & (width * height <= MAX_IMAGE_PIXELS)
        sizes = np.stack([width[possible], height[possible]]).T
        near = recipe.plan(sizes)
        rows = np.flatnonzero((near.tokens != old) & ~near.refused)
        if not len(rows):
            return None
        best = rows[np.lexsort((-abs(near.tokens[rows] - old), abs(sizes[rows] - size).sum(axis=1)))[0]]
        return Jump(near.source.size.at(best), old, int(near.tokens[best]))

    if jump := nearest(_within(_NEAR)):
        return jump
    steps = np.arange(-_STRAIGHT, _STRAIGHT + 1)
    jump = nearest(np.hstack([np.outer(axis, steps) for axis in ((1, 0), (0, 1))]))
    if jump and (distance := int(np.abs(np.subtract(jump.size, size)).sum())) <= _FAR:
        return nearest(_within(distance))
    return jump


def _within(distance: int) -> Ints:
    """Every (x, y) with |x| + |y| up to `distance`, as two rows."""
    steps = np.arange(-distance, distance + 1)
    return np.array(np.nonzero(np.add.outer(abs(steps), abs(steps)) <= distance)) - distance
