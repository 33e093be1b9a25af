"""The separate pictures that the model gets for one row of a plan: its tiles and its overview."""

from dataclasses import dataclass

import numpy as np

from geomviz.core.arrays import Floats, Ints
from geomviz.geometry.boxes import clipped, sides
from geomviz.geometry.mapping import PointMap
from geomviz.geometry.plan import Plan
from geomviz.geometry.stages import Stage


@dataclass(frozen=True, eq=False)
class View:
    cell: tuple[int, int] | None
    """Row and column in the grid; None for the overview."""
    size: tuple[int, int]
    mapping: PointMap
    """From source coordinates to this view's."""
    content: Floats
    """The rectangle of the view that holds picture, not padding."""


def tile_rectangles(plan: Plan, row: int = 0) -> Floats:
    """Each tile, row by row, in the coordinates of the stage that is cut up."""
    rows, columns = plan.grid[row]
    y, x = np.divmod(np.arange(rows * columns), max(columns, 1))
    corners = np.stack([x, y, x + 1, y + 1], axis=-1) * np.tile((plan.split or plan.tiles).size.at(row), 2)
    if plan.cut and plan.cut.starts:
        starts = np.stack([plan.cut.starts[0][row, x], plan.cut.starts[1][row, y]], axis=-1)
        corners += np.tile(starts - corners[:, :2], 2)
    return clipped(corners.astype(np.float64), (0, 0, *plan.uncut.size.at(row)))


def views(plan: Plan, row: int = 0) -> list[View]:
    """In the order in which the model gets them."""

    def overview(stage: Stage) -> View:
        return View(None, stage.size.at(row), plan.mapping(stage).take([row]), plan.content(stage)[row])

    return plan.in_order(_tiles(plan, row), overview, row)


def view_sizes(plan: Plan, row: int = 0) -> list[tuple[int, int]]:
    """The size of each of `views`, without working out the rest."""
    tiles = [plan.tiles.size.at(row)] * int(plan.grid[row].prod())
    return plan.in_order(tiles, lambda overview: overview.size.at(row), row)


def view_counts(plan: Plan) -> Ints:
    """How many views each row has."""
    tiles: Ints = plan.grid.prod(axis=1) * (True if plan.tiled is None else plan.tiled)
    return tiles + plan.overview.rows if plan.overview else tiles


def _tiles(plan: Plan, row: int) -> list[View]:
    size, rectangles = plan.tiles.size.at(row), tile_rectangles(plan, row)
    scale = np.array(size) / np.maximum(sides(rectangles), 1)
    to_tile = PointMap.of(scale, -rectangles[:, :2] * scale)
    mappings = plan.mapping(plan.uncut).take([row]).then(to_tile)
    contents = clipped(to_tile.boxes(plan.content(plan.uncut)[row]), (0, 0, *size))
    columns = int(plan.grid[row, 1])
    return [View(divmod(n, columns), size, mappings.take([n]), contents[n]) for n in range(len(rectangles))]
