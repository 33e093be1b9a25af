"""What an image costs: in every preset, and at the nearest size where one recipe's token count changes."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from geomviz.core.arrays import Ints
from geomviz.core.limits import MAX_IMAGE_PIXELS
from geomviz.core.result import Columns, Table
from geomviz.core.words import count, size_text
from geomviz.geometry.route import main_view
from geomviz.geometry.views import view_sizes
from geomviz.recipes.presets import PRESETS, preset
from geomviz.recipes.recipe import Recipe

_NUMBERS = ("Tokens", "Resolution kept (%)", "Picture kept (%)", "Padding (%)", "Views")
_NEAR, _FAR = 16, 512
_STRAIGHT = 4096


@dataclass(frozen=True)
class Jump:
    size: tuple[int, int]
    old: int
    new: int

    def sentence(self) -> str:
        return f"At {size_text(self.size)} the count goes from {self.old:,} to {count(self.new, 'token')}."


def cost_table(size: tuple[int, int]) -> Table:
    return Table(f"Every model at {size_text(size)}", lambda: cost_columns(size))


@lru_cache(maxsize=16)
def cost_columns(size: tuple[int, int]) -> Columns:
    """A row for each preset. A number is NaN where the preset refuses the size or has no tokens."""
    rows = [_costs(preset(name), size) for name in PRESETS]
    return {
        "Model": tuple(PRESETS),
        "Kind": tuple(entry.kind for entry in PRESETS.values()),
        **{heading: tuple(row.get(heading, np.nan) for row in rows) for heading in _NUMBERS},
        **{heading: tuple(row.get(heading, "") for row in rows) for heading in ("Grid", "Canvas", "Refused")},
    }


def _costs(recipe: Recipe, size: tuple[int, int]) -> dict[str, float | str]:
    plan = recipe.plan([size])
    if reason := plan.refusal():
        return {"Refused": reason}
    scale = np.abs(plan.mapping(main_view(plan)).scale[0])
    x1, y1, x2, y2 = plan.kept()[0]
    return {
        "Tokens": int(plan.tokens[0]) if plan.token_parts else np.nan,
        "Resolution kept (%)": round(100 * float(np.minimum(scale, 1).prod()), 2),
        "Picture kept (%)": round(100 * (x2 - x1) * (y2 - y1) / (size[0] * size[1]), 1),
        "Padding (%)": round(100 * float(plan.padding_share[0]), 1),
        "Views": len(view_sizes(plan)),
        "Grid": "{}×{}".format(*plan.grid[0]) if plan.split else "",
        "Canvas": size_text(plan.canvas.size.at(0)),
    }


def nearest_jump(recipe: Recipe, size: tuple[int, int]) -> Jump | None:
    """The size with another token count that takes the fewest pixels of width plus height to reach.

    Of equally near sizes, the one with the greatest jump. Every size within 16 pixels is tried, then those
    along each axis. A jump on an axis within 512 pixels bounds a search of all the sizes that are as near;
    one further away is given as it is.
    """
    plan = recipe.plan([size])
    if not plan.token_parts or plan.refused[0]:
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
    if jump is None:
        return None
    distance = int(np.abs(np.subtract(jump.size, size)).sum())
    return nearest(_within(distance)) if distance <= _FAR else jump


def _within(distance: int) -> Ints:
    """Every (x, y) with |x| + |y| up to `distance`, as two rows."""
    steps = np.arange(-distance, distance + 1)
    return np.array(np.nonzero(np.add.outer(abs(steps), abs(steps)) <= distance)) - distance
