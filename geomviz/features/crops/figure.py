"""The source beside the model's canvas, and the views as the model gets them."""

import math
from dataclasses import replace
from functools import cache, partial
from typing import TYPE_CHECKING

import numpy as np

from geomviz.core.arrays import Floats
from geomviz.core.words import a_size, count, size_text
from geomviz.features.crops.motion import recipe_motion_scene
from geomviz.features.crops.result import Crops
from geomviz.figures import theme
from geomviz.figures.canvas import canvas_marks, numbered, outline, padding_marks, placed_photo, seams
from geomviz.figures.marks import (
    Fault,
    as_rect,
    box_marks,
    extent_around,
    frame_of,
    lost_marks,
    lost_signs,
    photo_marks,
    piece_marks,
)
from geomviz.figures.scene import Labels, Lines, Mark, Panel, Picture, Raster, Rects, Scene
from geomviz.geometry.mapping import PointMap
from geomviz.geometry.rectangles import clipped, outside
from geomviz.geometry.transformed_shapes import fates
from geomviz.geometry.views import View
from geomviz.pixels import opencv
from geomviz.pixels.loaders import as_loaded

if TYPE_CHECKING:
    from PIL.Image import Image

_MOST_BOXES_IN_VIEWS = 400
_TALL_PAIR = 1.5
"""The width of the source and the canvas together, over their height."""
_MOST_EXACT_VIEWS = 64


def crops_scene(result: Crops) -> Scene:
    """The views go below, or beside pictures that are too tall to fill the width."""
    row = [_sliced_source(result) if result.plan.slicing else _source(result), _canvas(result)]
    if len(result.views) <= 1:
        return Scene([row], _title(result))
    if sum((x2 - x1) / (y2 - y1) for x1, y1, x2, y2 in (panel.extent for panel in row)) <= _TALL_PAIR:
        return Scene([[*row, _views(result, shape=0.7)]], _title(result))
    return Scene([row, [_views(result, shape=7.5)]], _title(result), heights=(7, 3))


def tiles_scene(result: Crops) -> Scene:
    return Scene([[_views(result, shape=1.8)]], _title(result)) if result.views else crops_scene(result)


def motion_scene(result: Crops) -> Scene:
    loaded = as_loaded(result.photo, result.recipe.loader)
    return replace(recipe_motion_scene(loaded, result.boxes, result.shown), title=_title(result))


def _title(result: Crops) -> str:
    tokens = "" if result.tokens is None else f": {count(result.tokens, 'token')}"
    slices = f" in {count(len(result.slices), 'slice')}" if result.plan.slicing else ""
    return f"{result.recipe.name} on {a_size(result.photo.size)} image{slices}{tokens}"


def _cut(result: Crops) -> Fault:
    legend = "Box never whole in a slice" if result.plan.slicing else "Box cut by a seam"
    return Fault(result.fates.cut_by_seam, theme.BOX_CUT, legend)


def _under(result: Crops, kept: Floats) -> list[Mark]:
    """The photo, with what is lost of it."""
    discarded = outside(np.array(frame_of(result.photo.size)), kept)
    shade = Rects(discarded, theme.SHADE, "Discarded")
    return [*photo_marks(result.photo), shade, *lost_marks(result.fates, kept)]


def _source_panel(result: Crops, marks: list[Mark]) -> Panel:
    """With the boxes on top."""
    boxes, size = result.boxes, result.photo.size
    return Panel(
        "Source",
        extent_around(frame_of(size), result.fates.reach),
        [*marks, *box_marks(boxes, fault=_cut(result), labels=~result.fates.lost), *lost_signs(result.fates)],
        f"{size_text(size)} px",
        readout={"source": PointMap.of(), "model": result.shown.mapping()},
        boxes=boxes.xyxy,
    )


def _sliced_source(result: Crops) -> Panel:
    size, slices = result.photo.size, np.array(result.slices)
    named = numbered(len(slices), result.grid[1])
    shown = slices[result.in_slice - 1] if result.in_slice else np.array(frame_of(size))
    marks = [
        *_under(result, result.fates.chain.kept[0]),
        Rects(_shared(slices, size), theme.OVERLAP, "Overlap of slices"),
        Lines(seams(result.plan), theme.SLICE),
        Rects(shown, theme.SLICE_SHOWN, "Slice shown" if result.in_slice else ""),
        Labels((slices[named, :2] + slices[named, 2:]) / 2, [str(n + 1) for n in named], chip=theme.DARK),
    ]
    return replace(_source_panel(result, marks), regions={"model": as_rect(shown)})


def _shared(slices: Floats, size: tuple[int, int]) -> Floats:
    """The bands that two columns, or two rows, of slices have in common."""
    (lefts, rights), (tops, bottoms) = (np.unique(slices[:, axis::2], axis=0).T for axis in (0, 1))
    upright = [(start, 0, end, size[1]) for start, end in zip(lefts[1:], rights, strict=False) if start < end]
    level = [(0, start, size[0], end) for start, end in zip(tops[1:], bottoms, strict=False) if start < end]
    return np.array(upright + level, dtype=np.float64).reshape(-1, 4)


def _source(result: Crops) -> Panel:
    plan, kept = result.plan, result.plan.kept()[0]
    marks = _under(result, kept)
    if 0 < plan.kept_share[0] < 1 - 1e-6:  # the shade alone does not show on a dark photo
        marks.append(Rects(kept, theme.TILE, "Edge of the crop"))
    if plan.split and len(result.views) > 1:
        on_source = clipped(plan.mapping(plan.uncut).inverse().boxes(seams(plan)), kept)
        marks.append(Lines(on_source, theme.TILE, "Tile seam"))
    return _source_panel(result, marks)


def _canvas(result: Crops) -> Panel:
    plan, size = result.shown, result.canvas
    if not min(size):
        marks: list[Mark] = [
            Rects((0, 0, 1, 1), theme.LINK),
            Labels((0.5, 0.5), ["No pixels reach the model"], chip=theme.RED, size=11),
        ]
        return Panel("Model canvas", (0, 0, 1, 1), marks, f"{size_text(size)} px")
    resized = plan.resized.at(0)
    title = "Model canvas" if plan.uncut is plan.canvas else "Model canvas: the overview"
    if result.plan.slicing:
        title = f"Model canvas: slice {result.in_slice}" if result.in_slice else "Model canvas: whole image"
    picture = "" if resized == size else f", picture resized to {size_text(resized)}"
    marks = canvas_marks(result.photo, result.recipe, plan)
    boxes, fault = result.boxes, _cut(result)
    if result.plan.slicing:
        met = ~fates(plan, boxes).lost
        boxes, fault = boxes.take(met), fault._replace(rows=result.fates.cut_by_seam[met])
    marks += box_marks(boxes.mapped(plan.mapping()), within=plan.content(), fault=fault)
    readout = {"source": plan.mapping().inverse(), "model": PointMap.of()}
    return Panel(title, frame_of(size), marks, f"{size_text(size)} px{picture}", readout=readout)


def _views(result: Crops, shape: float) -> Panel:
    """The views in the model's order, in rows whose outline comes nearest to `shape`, width over height."""
    views = result.views
    cell = np.max([view.size for view in views], axis=0)
    gap = 0.06 * cell.max()
    pitch = cell + gap
    rows = max(1, round(math.sqrt(len(views) * pitch[0] / pitch[1] / shape)))
    columns = math.ceil(len(views) / rows)
    corners = np.array([divmod(n, columns)[::-1] for n in range(len(views))]) * pitch
    frames = np.hstack([corners, corners + [view.size for view in views]])
    contents = np.array([view.content for view in views]) + np.tile(corners, 2)
    padding = outside(frames, contents)

    plan = result.plan if result.has_all_views else result.shown
    images = cache(partial(result.recipe.view_images, result.photo, plan))

    def image(index: int) -> "Image":
        return images()[index]

    marks: list[Mark] = [*padding_marks(result.plan, padding)]
    boxes = result.boxes.take(slice(_MOST_BOXES_IN_VIEWS))
    loaded = as_loaded(result.photo, result.recipe.loader)
    mappings, refusal = [], opencv.refusal(result.plan)
    for n, view in enumerate(views):
        mapping = view.mapping.then(PointMap.of(offset=corners[n]))
        marks.append(placed_photo(loaded, mapping, as_rect(contents[n])))
        if len(views) <= _MOST_EXACT_VIEWS and not refusal:
            only = None if result.has_all_views else result.in_slice
            key = ("view", n, result.photo.key, result.recipe.key, only)
            exact = Raster(key, view.size, partial(image, n))
            marks.append(Picture(exact, as_rect(frames[n]), as_rect(contents[n]), detail=True))
        mappings.append(mapping)
    named = numbered(len(views), columns)
    names = [_view_name(result, views[n]) for n in named]
    marks += [
        outline(frames, refusal),
        *piece_marks(boxes, PointMap.stacked(mappings), contents, theme.BOX_THIN),
        Labels(corners[named], names, (0, 0), theme.DARK, size=11),
    ]
    sizes = " and ".join(dict.fromkeys(size_text(view.size) for view in views))
    some = f"; the first {len(boxes)} boxes" if len(boxes) < len(result.boxes) else ""
    extent = (0, 0, float(frames[:, 2].max()), float(frames[:, 3].max()))
    subtitle = f"{count(len(views), 'view')} of {sizes} px, in order{some}"
    subtitle += "" if result.has_all_views else "; of the slice shown only"
    return Panel("As the model gets them", extent, marks, subtitle)


def _view_name(result: Crops, view: View) -> str:
    plan = result.plan if result.has_all_views else result.shown
    if not plan.slicing:
        return str(view.cell[0] * int(plan.grid[0, 1]) + view.cell[1] + 1) if view.cell else "Overview"
    return "Whole" if view.slice is None else str(view.slice + 1)
