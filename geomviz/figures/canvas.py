"""A model's canvas: the photo where the plan puts it, with its padding, patches and tiles."""

from itertools import pairwise

import numpy as np

from geomviz.core.arrays import Floats
from geomviz.figures import theme
from geomviz.figures.marks import as_rect, frame_of, grid_lines
from geomviz.figures.scene import Labels, Lines, Mark, Picture, Raster, Rect, Rects
from geomviz.figures.theme import Style
from geomviz.geometry.mapping import PointMap
from geomviz.geometry.plan import Plan
from geomviz.geometry.rectangles import clipped, outside
from geomviz.geometry.stages import PadOrCrop
from geomviz.geometry.views import passes, tile_rectangles
from geomviz.pixels import opencv
from geomviz.pixels.loaders import as_loaded
from geomviz.pixels.photo import Photo
from geomviz.recipes.recipe import Recipe

_MOST_NUMBERED = 64


def canvas_marks(photo: Photo, recipe: Recipe, plan: Plan) -> list[Mark]:
    """In canvas coordinates. The photo shows at once, and the exact pixels once they could be told apart."""
    size, content = plan.canvas.size.at(0), as_rect(plan.content())
    frame = frame_of(size)
    if plan.slicing:
        edges = clipped(plan.mapping().boxes(seams(plan)), content)
        return [
            *canvas_marks(photo, recipe, plan.slicing.whole),
            Lines(edges, theme.SLICE, "Edge of a slice"),
        ]
    key = "canvas", photo.key, recipe.key, size, *plan.mapping().offset[0].tolist(), *plan.kept()[0].tolist()
    exact = Raster(key, size, lambda: recipe.stage_image(photo, plan, plan.canvas))
    refusal = opencv.refusal(plan, plan.canvas)
    marks: list[Mark] = [
        placed_photo(as_loaded(photo, recipe.loader), plan.mapping(), content),
        *([] if refusal else [Picture(exact, frame, content, detail=True)]),
        *padding_marks(plan, outside(np.array(frame), content)),
        outline(np.array(frame), refusal),
    ]
    is_cut = plan.split is not None and plan.uncut is plan.canvas
    if plan.token_cell and not (is_cut and plan.grid.prod() > 1):
        what = "token" if plan.token_parts else "patch"
        marks.append(grid_lines(frame, plan.token_cell, theme.PATCH, f"Grid: one {what} a cell"))
    if is_cut:
        tiles = tile_rectangles(plan)
        named = numbered(len(tiles), plan.grid[0, 1])
        marks += [
            Lines(seams(plan), theme.TILE, "Tile seam"),
            Labels(tiles[named, :2], [str(n + 1) for n in named], (-0.2, -0.2), theme.DARK),
        ]
    return marks


def seams(plan: Plan) -> Floats:
    """The edges of the tiles that lie inside the stage that is cut, as segments."""
    tiles, (width, height) = tile_rectangles(plan), plan.uncut.size.at(0)
    upright = [(x, 0, x, height) for x in np.unique(tiles[:, ::2]) if 0 < x < width]
    level = [(0, y, width, y) for y in np.unique(tiles[:, 1::2]) if 0 < y < height]
    return np.array(upright + level, dtype=np.float64).reshape(-1, 4)


def outline(xyxy: Floats, refusal: str) -> Rects:
    """The frame of a model's pixels. If those cannot be made, its entry in the legend says so."""
    return Rects(xyxy, theme.FRAME, refusal and f"Drawn from the photo. {refusal}")


def numbered(tiles: int, columns: int) -> list[int]:
    """The tiles to label: all, or where the labels would hide the picture, each row's first and the last."""
    return list(range(tiles)) if tiles <= _MOST_NUMBERED else [*range(0, tiles - 1, columns), tiles - 1]


def placed_photo(photo: Photo, mapping: PointMap, clip: Rect) -> Picture:
    rect = as_rect(mapping.boxes(frame_of(photo.size)))
    return Picture(Raster.of(photo).flipped(*mapping.mirrored()), rect, clip, bool(mapping.swapped[0]))


def padding_marks(plan: Plan, xyxy: Floats) -> list[Mark]:
    """Padding in the colour that it really has, under hatching that says it is padding."""
    fills = {
        stage.primitive.fill
        for parent, stage in (pair for one, _ in passes(plan) for pair in pairwise(one.canvas.lineage()))
        # A crop that lies inside its parent adds no padding.
        if isinstance(stage.primitive, PadOrCrop) and np.greater(stage.size.at(0), parent.size.at(0)).any()
    }
    if len(fills) != 1:
        return [Rects(xyxy, theme.PADDING, "Padding, of several values" if fills else "Padding")]
    fill = fills.pop()
    if fill.extension != "constant" or fill.levels:
        return [Rects(xyxy, theme.PADDING, f"Padding, {fill.name}")]
    if fill.when == "after":
        return [Rects(xyxy, theme.PADDING, "Padding, 0.0 after normalising")]
    value = ", ".join(map(str, fill.colour if len(set(fill.colour)) > 1 else fill.colour[:1]))
    colour = Style(fill=f"#{bytes(fill.colour).hex()}")
    return [Rects(xyxy, colour), Rects(xyxy, theme.PADDING, f"Padding, value {value}")]
