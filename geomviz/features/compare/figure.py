"""Two canvases of one image side by side, what their difference does to boxes, and a map of their pixels'."""

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from geomviz.core.words import count, percent, size_text
from geomviz.differences.aspects import Side
from geomviz.features.compare.image import Comparison
from geomviz.features.compare.pixels import PixelDifference
from geomviz.figures import ramps, theme
from geomviz.figures.arrange import arrange
from geomviz.figures.canvas import canvas_marks
from geomviz.figures.marks import box_marks, extent_around, frame_of, photo_marks
from geomviz.figures.scene import Labels, Mark, Panel, Picture, Raster, Rect, Rects, Scene
from geomviz.geometry.mapping import PointMap
from geomviz.geometry.rectangles import sides

if TYPE_CHECKING:
    from PIL.Image import Image

_MOST_SHARED_SCALE = 2.5


def compare_scene(result: Comparison) -> Scene:
    canvases = [_canvas(result, side) for side in result.sides]
    # A slow map is not worked out until it is fetched, so it is shown even if it turns out blank.
    possible = (pixels for pixels in result.pixels if not pixels.refusal)
    maps = [_pixels(pixels) for pixels in possible if not pixels.is_quick or pixels.worst]
    effects = [_source(result), *maps]
    outcome = "they agree" if result.same else f"the first difference is {result.differences[0].name.lower()}"
    title = f"{result.sides[0].name} against {result.sides[1].name}: {outcome}"
    in_one_row = Scene([[*canvases, *effects]], title, key=ramps.ERROR_KEY if maps else {})
    return max(in_one_row, replace(in_one_row, rows=[canvases, effects], heights=[4, 3]), key=_picture_area)


def _picture_area(scene: Scene) -> float:
    return sum(float(sides(np.array(cell.window)).prod()) for cell in arrange(scene)[0])


def _canvas(result: Comparison, side: Side) -> Panel:
    size = side.plan.canvas.size.at(0)
    if side.refusal or 0 in size:
        text = "Refuses this size" if side.refusal else f"An empty canvas, {size_text(size)}"
        frame = frame_of((1, 1))
        marks: list[Mark] = [Rects(frame, theme.LOST), Labels([0.5, 0.5], [text], chip=theme.DARK)]
        return Panel(side.name, frame, marks, "nothing reaches the model")
    plan = side.plan
    boxes = box_marks(result.boxes.mapped(plan.mapping()), within=plan.content(), labels=False)
    tokens = "" if side.tokens is None else f", {count(side.tokens, 'token')}"
    tokens += f"; the whole image, and its {count(int(plan.grid[0].prod()), 'slice')}" if plan.slicing else ""
    marks = [*canvas_marks(result.photo, side.recipe, plan), *boxes]
    readout = {"source": plan.mapping().inverse(), "model": PointMap.of()}
    return Panel(side.name, _extent(result, size), marks, f"{size_text(size)} px{tokens}", readout=readout)


def _extent(result: Comparison, size: tuple[int, int]) -> Rect:
    """Both canvases are drawn at one scale, unless that would make one of them tiny."""
    both = np.array([side.plan.canvas.size.at(0) for side in result.sides])
    if result.shifts is None or both.max() > _MOST_SHARED_SCALE * both.max(axis=1).min():
        return frame_of(size)
    width, height = both.max(axis=0).tolist()
    return (size[0] - width) / 2, 0, (size[0] + width) / 2, height


def _source(result: Comparison) -> Panel:
    photo, boxes, shifts = result.photo, result.boxes, result.shifts
    marks = [*photo_marks(photo), *box_marks(boxes)]
    shown, subtitle = boxes.xyxy, f"{size_text(photo.size)} px"
    if shifts and shifts.in_source.any():
        marks.append(Rects(shifts.crossed, theme.BOX_OTHER, "Found by A, mapped back by B"))
        shown = np.vstack([shown, shifts.crossed])
    extent = extent_around(frame_of(photo.size), shown, reach=0.15)
    return Panel("Source", extent, marks, subtitle, readout={"source": PointMap.of()}, boxes=boxes.xyxy)


def _pixels(difference: PixelDifference) -> Panel:
    def render() -> "Image":
        image = difference.levels.copy()
        image.putpalette(ramps.error_colours(range(256)).tobytes())
        return image

    left, top, right, bottom = rect = tuple(difference.overlap.tolist())
    key = ("difference", difference.name, difference.photo.key, *(s.recipe.key for s in difference.sides))
    size = right - left, bottom - top
    marks: list[Mark] = [Picture(Raster(key, size, render), rect), Rects(rect, theme.FRAME)]
    remarks = ["pictures aligned"] if difference.offset.any() else []
    remarks += ["on the test pattern"] if difference.photo.stand_in else []
    if difference.is_quick:
        remarks.insert(0, f"{percent(difference.share)} differ, by up to {difference.worst}")
    title = f"Pixel difference: {difference.name}"
    readout = {"A": PointMap.of(), "B": PointMap.of(offset=-difference.offset)}
    return Panel(title, rect, marks, "; ".join(remarks) or f"{size_text(size)} px", readout=readout)
