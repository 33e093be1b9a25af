"""A model's canvas: the photo where the plan puts it, with its padding, patches and tiles."""

import numpy as np

from geomviz.core.arrays import Floats
from geomviz.figures import theme
from geomviz.figures.marks import as_rect, frame_of, grid_lines
from geomviz.figures.scene import Labels, Mark, Picture, Raster, Rect, Rects
from geomviz.figures.theme import Style
from geomviz.geometry.boxes import outside
from geomviz.geometry.mapping import PointMap
from geomviz.geometry.plan import Plan
from geomviz.geometry.stages import Window
from geomviz.geometry.views import tile_rectangles
from geomviz.pixels.photo import Photo
from geomviz.recipes.recipe import Recipe


def canvas_marks(photo: Photo, recipe: Recipe, plan: Plan) -> list[Mark]:
    """In canvas coordinates. The photo shows at once, and the exact pixels once they could be told apart."""
    size, content = plan.canvas.size.at(0), as_rect(plan.content())
    frame = frame_of(size)
    exact = Raster(
        ("canvas", photo.key, recipe.key), size, lambda: recipe.stage_image(photo, plan, plan.canvas)
    )
    marks: list[Mark] = [
        placed_photo(photo, plan.mapping(), content),
        Picture(exact, frame, content, detail=True),
        *padding_marks(plan, outside(np.array(frame), content)),
        Rects(frame, theme.FRAME),
    ]
    is_cut = plan.split is not None and plan.split.parent is plan.canvas
    if plan.token_cell and not (is_cut and plan.grid.prod() > 1):
        what = "token" if plan.token_parts else "patch"
        marks.append(grid_lines(frame, plan.token_cell, theme.PATCH, f"Grid: one {what} a cell"))
    if is_cut:
        tiles = tile_rectangles(plan)
        numbers = [str(n + 1) for n in range(len(tiles))]
        marks += [
            grid_lines(frame, plan.tiles.size.at(0), theme.TILE, "Tile seam"),
            Labels(tiles[:, :2], numbers, (-0.2, -0.2), theme.DARK),
        ]
    return marks


def placed_photo(photo: Photo, mapping: PointMap, clip: Rect) -> Picture:
    return Picture(
        Raster.of(photo), as_rect(mapping.boxes(frame_of(photo.size))), clip, bool(mapping.swapped[0])
    )


def padding_marks(plan: Plan, xyxy: Floats) -> list[Mark]:
    """Padding in the colour that it really has, under hatching that says it is padding."""
    fills = [stage.primitive.fill for stage in plan.canvas.lineage() if isinstance(stage.primitive, Window)]
    if not fills or fills[-1].when == "after":
        return [Rects(xyxy, theme.PADDING, "Padding, 0.0 after normalising" if fills else "Padding")]
    colour = fills[-1].colour
    value = ", ".join(map(str, colour if len(set(colour)) > 1 else colour[:1]))
    return [
        Rects(xyxy, Style(fill=f"#{bytes(colour).hex()}")),
        Rects(xyxy, theme.PADDING, f"Padding, value {value}"),
    ]
