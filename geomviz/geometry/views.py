"""The separate pictures that the model gets for one row of a plan: its tiles and its overview."""

import builtins
from dataclasses import dataclass, replace

import numpy as np

from geomviz.core.arrays import Bools, Floats, Ints
from geomviz.geometry.mapping import PointMap
from geomviz.geometry.plan import Plan
from geomviz.geometry.rectangles import clipped, frames, sides
from geomviz.geometry.stages import Pair, Resize, Stage


@dataclass(frozen=True, eq=False)
class View:
    cell: tuple[int, int] | None
    """Row and column in the grid; None for the overview."""
    size: tuple[int, int]
    mapping: PointMap
    """From source coordinates to this view's."""
    content: Floats
    """The rectangle of the view that holds picture, not padding."""
    slice: int | None = None
    """The slice that it comes from, from 0; None if it comes from the whole image."""

    @property
    def inside(self) -> tuple[builtins.slice, builtins.slice]:
        """The rows and the columns of `content`, to the nearest pixel."""
        left, top, right, bottom = np.rint(self.content).astype(int).tolist()
        return slice(top, bottom), slice(left, right)

    @property
    def padding(self) -> Bools:
        """The pixels that hold no picture at all."""
        (left, top), (right, bottom) = np.floor(self.content[:2] + 1e-6), np.ceil(self.content[2:] - 1e-6)
        outside = np.ones(self.size[::-1], np.bool_)
        outside[int(top) : int(bottom), int(left) : int(right)] = False
        return outside


def tile_rectangles(plan: Plan, row: int = 0) -> Floats:
    """Each tile, row by row, in the coordinates of the stage that is cut up."""
    rows, columns = plan.grid[row]
    y, x = np.divmod(np.arange(rows * columns), max(columns, 1))
    if plan.split:
        x, y = plan.split.tile_starts(0, x, row), plan.split.tile_starts(1, y, row)
    width, height = (plan.split or plan.tiles).size.at(row)
    corners = np.stack([x, y, x + width, y + height], axis=-1)
    if plan.cut and plan.cut.to_edge:
        corners[x == x.max(), 2], corners[y == y.max(), 3] = plan.uncut.size.at(row)
    return clipped(corners.astype(np.float64), (0, 0, *plan.uncut.size.at(row)))


def views(plan: Plan, row: int = 0) -> list[View]:
    """In the order in which the model gets them."""
    if plan.slicing:
        own, corners = views(plan.slicing.each, row), tile_rectangles(plan, row)[:, :2]
        return [
            replace(view, mapping=PointMap.of(offset=-corner).then(view.mapping), slice=index)
            for index, corner in enumerate(corners)
            for view in own
        ] + (views(plan.slicing.whole, row) if plan.slicing.with_whole[row] else [])

    def overview(stage: Stage) -> View:
        return View(None, stage.size.at(row), plan.mapping(stage).take([row]), plan.content(stage)[row])

    return plan.in_order(_tiles(plan, row), overview, row)


def view_sizes(plan: Plan, row: int = 0) -> list[tuple[int, int]]:
    """The size of each of `views`, without working out the rest."""
    if plan.slicing:
        return [size for one, times in passes(plan, row) for size in view_sizes(one, row) * times]
    return plan.in_order(tile_sizes(plan, row), lambda overview: overview.size.at(row), row)


def tile_sizes(plan: Plan, row: int = 0) -> list[tuple[int, int]]:
    """At the last stage, row by row."""
    if isinstance(last := plan.tiles.primitive, Resize) and last.each:
        return [size.at(row) for size in last.each]
    return [plan.tiles.size.at(row)] * int(plan.grid[row].prod())


def largest_view(plan: Plan) -> Pair:
    """The largest width and the largest height among each row's views."""
    last = plan.tiles.primitive
    sizes = [size.stacked() for size in (isinstance(last, Resize) and last.each) or [plan.tiles.size]]
    sizes += [plan.overview.stage.size.stacked() * plan.overview.rows[:, None]] if plan.overview else []
    return Pair(*np.max(sizes, axis=0).T)


def view_counts(plan: Plan) -> Ints:
    """How many views each row has."""
    if of := plan.slicing:
        counts: Ints = plan.grid.prod(axis=1) * view_counts(of.each) + of.with_whole * view_counts(of.whole)
        return counts
    tiles: Ints = plan.grid.prod(axis=1) * (True if plan.tiled is None else plan.tiled)
    return tiles + plan.overview.rows if plan.overview else tiles


def passes(plan: Plan, row: int = 0) -> list[tuple[Plan, int]]:
    """The model's plans for the images that it is given, in order, and how many it is given of each."""
    if not plan.slicing:
        return [(plan, 1)]
    whole = [(plan.slicing.whole, 1)] if plan.slicing.with_whole[row] else []
    return [(plan.slicing.each, int(plan.grid[row].prod())), *whole]


def pass_of(plan: Plan, slice: int = -1) -> Plan:
    """From the source, the plan of one slice, or for -1 of the whole image. Without slices, `plan`."""
    if not plan.slicing:
        return plan
    return plan.slice(slice) if slice >= 0 else plan.slicing.whole


def pass_plans(plan: Plan) -> list[Plan]:
    """Of a plan of one size: a plan from the source for each time that the model runs."""
    if not plan.slicing:
        return [plan]
    (_, slices), *whole = passes(plan)
    return [*map(plan.slice, range(slices)), *(one for one, _ in whole)]


def pass_mappings(plan: Plan, slices: Ints) -> PointMap:
    """Of a plan of one size: from the source to the canvas of each slice named, or for -1 of the whole."""
    if not plan.slicing:
        return plan.mapping()
    each = PointMap.of(offset=-tile_rectangles(plan)[:, :2]).then(plan.per_pass.mapping())
    return PointMap.stacked([each, plan.mapping()]).take(slices)


def _tiles(plan: Plan, row: int) -> list[View]:
    sizes, rectangles = tile_sizes(plan, row), tile_rectangles(plan, row)
    cut, last, ends = np.maximum(sides(rectangles), 1), plan.tiles.primitive, np.reshape(sizes, (-1, 2))
    resized, start = last.of_tiles(cut, ends) if isinstance(last, Resize) else (ends, 0)
    to_tile = PointMap.of(resized / cut, -rectangles[:, :2] * (resized / cut) - start)
    mappings = plan.mapping(plan.uncut).take([row]).then(to_tile)
    contents = clipped(to_tile.boxes(plan.content(plan.uncut)[row]), frames(ends))
    columns = int(plan.grid[row, 1])
    return [View(divmod(n, columns), size, mappings.take([n]), contents[n]) for n, size in enumerate(sizes)]
