"""The other settings of a model that are worth trying: input sizes, pixel or tile budgets, and slicings."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from geomviz.core.arrays import Ints
from geomviz.core.words import count, percent
from geomviz.geometry.plan import Plan
from geomviz.recipes.detectors import at_input_size, input_size
from geomviz.recipes.recipe import Recipe
from geomviz.recipes.slices import PREFIX

Kind = Literal["size", "budget", "floor", "slices"]
_BUDGETS = (
    *("max_pixels", "max_soft_tokens", "max_image_tokens", "max_num_patches", "max_image_size"),
    *("num_crops", "max_crops", "max_patches", "max_image_tiles", "dynamic_hd", "max_slice_nums"),
    *("max_tiles", "cells", "patches"),
)
_GRID_LISTS = ("image_grid_pinpoints", "grids")
# Fixed ladders, so that the choice stays the same after one of its settings is adopted.
_TILES = (1, 2, 4, 6, 9, 12, 16, 24, 36, 48, 64)
_SIDES = (32, 48, 64, 96, 128, 160, 224, 320, 416, 512, 640, 800, 960, 1280, 1600, 1920, 2560, 3840, 5120)
_SLICE_SIDES = (16, 32, 64, 128, 256, 320, 512, 640, 1024, 1280, 2048, 2560, 4096, 8192)
_OVERLAPS = (0.2, 0.4)
_MOST_ACROSS = 8
UNSLICED: Mapping[str, Any] = {PREFIX + "side": None}


@dataclass(frozen=True)
class Choice:
    kind: Kind
    """A floor is a least number of pixels, which enlarges small images."""
    series: str
    """The name of its line in the chart."""
    name: str
    mark: str
    """A few characters that tell it from the rest of its series."""
    changes: Mapping[str, Any]


def budget_keys(recipe: Recipe) -> list[str]:
    whole_numbers = (key for key, value in recipe.settings.items() if type(value) is int)
    return [key for key in whole_numbers if key.rpartition(".")[2] in _BUDGETS]


def own_choices(recipe: Recipe, plan: Plan) -> list[Choice]:
    """Its budgets or, if it has none, its input sizes: the size of a tile is fixed by the encoder.

    The present value of each comes before the others. Some may be refused, or change nothing.
    """
    return [*_budgets(recipe, plan)] or [*_input_sizes(recipe, plan)]


def slicings(recipe: Recipe, image_sizes: Ints) -> Iterator[Choice]:
    """Sides that cut the larger images into a few slices across; the present slicing first."""
    longest, now = np.percentile(image_sizes.max(axis=1), 90) if len(image_sizes) else 0, recipe.slices
    sides = [side for side in _SLICE_SIDES if longest / _MOST_ACROSS <= side < longest]
    pairs = [(side, overlap) for overlap in sorted({now.overlap, *_OVERLAPS}) for side in sides]
    for side, overlap in [(now.side, now.overlap), *pairs] if now.side else pairs:
        changes = {PREFIX + "side": side, PREFIX + "overlap": overlap}
        series = f"Slices, overlap {percent(overlap)}"
        yield Choice(
            "slices", series, f"slices of {side}, overlap {percent(overlap)}", f"slice {side}", changes
        )


def _budgets(recipe: Recipe, plan: Plan) -> Iterator[Choice]:
    settings = recipe.settings
    for key in budget_keys(recipe):
        least = min(settings.get(key.replace("max_", "min_")) or 1, settings[key]) if "max_" in key else 1
        for value in (value for value in _ladder(settings[key]) if value >= least):
            yield Choice("budget", key, f"{key}={value}", _short(value), {key: value})
        if (floor := key.replace("max_pixels", "min_pixels")) != key and floor in settings:
            for value in _floors(settings[key]):
                yield Choice("floor", floor, f"{floor}={value}", _short(value), {floor: value})
    size = settings.get("size")
    if "pixel-budget" in (rule.name for rule in recipe.rules) and not budget_keys(recipe) and size:
        yield from _edge_choices("budget", size, "longest_edge", _ladder(size["longest_edge"]))
        yield from _edge_choices("floor", size, "shortest_edge", _floors(size["longest_edge"]))
    for key in (key for key in settings if key.rpartition(".")[2] in _GRID_LISTS):
        yield from _grid_lists(key, settings[key], plan.per_pass.tiles.size.at(0)[0])
    if "do_pan_and_scan" in settings:
        for on in (bool(settings["do_pan_and_scan"]), not settings["do_pan_and_scan"]):
            name = f"do_pan_and_scan={str(on).lower()}"
            yield Choice("budget", "do_pan_and_scan", name, "on" if on else "off", {"do_pan_and_scan": on})


def _ladder(now: int) -> list[int]:
    if now <= _TILES[-1]:
        return [now, *(tiles for tiles in _TILES if tiles <= max(3 * now, 16))]
    return [now, *(int(now * 2.0**power) for power in range(-8, 5))]


def _floors(budget: int) -> list[int]:
    return [value for value in _ladder(budget) if value <= budget]


def _edge_choices(kind: Kind, size: Mapping[str, int], edge: str, values: list[int]) -> Iterator[Choice]:
    for value in values:
        yield Choice(
            kind, f"size.{edge}", f"size.{edge}={value}", _short(value), {"size": {**size, edge: value}}
        )


def _grid_lists(key: str, now: tuple[tuple[int, int], ...], tile: int) -> Iterator[Choice]:
    unit = 1 if min(map(min, now)) < tile else tile
    most = max(rows * columns for rows, columns in now) // unit**2
    name = f"{count(len(now), 'grid')} of up to {count(most, 'tile')}"
    yield Choice("budget", key, name, str(most), {key: now})
    for tiles in _ladder(min(most, _TILES[-1]))[1:]:
        grids = [(r * unit, c * unit) for r in range(1, tiles + 1) for c in range(1, tiles // r + 1)]
        yield Choice("budget", key, f"all grids of up to {count(tiles, 'tile')}", str(tiles), {key: grids})


def _input_sizes(recipe: Recipe, plan: Plan) -> Iterator[Choice]:
    if not (now := input_size(recipe)):
        return
    each = plan.per_pass
    tile, cell = (
        each.tiles.size.at(0)[0] if each.split else 0,
        int(each.token_cell[0] if each.token_cell else 0),
    )
    unit = next(unit for unit in (tile, cell, 1) if unit and now % unit == 0)
    near = (max(round(side / unit), 1) * unit for side in _SIDES if now / 2.5 <= side <= now * 4)
    for side in (now, *(side for side in near if abs(side - now) > now / 20)):
        changes = at_input_size(recipe, side)
        yield Choice("size", "Input size", f"input size {side}", str(side), changes if side != now else {})


def _short(value: int) -> str:
    return f"{value / 1e6:.2g}M" if value >= 1e6 else f"{value / 1e3:.0f}k" if value >= 1e4 else str(value)
