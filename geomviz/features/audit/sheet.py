"""The contact sheet: the worst boxes as they are in their images, and as the model gets them."""

import hashlib
from collections.abc import Iterator
from functools import partial

import numpy as np
from PIL import Image

from geomviz.core.arrays import Floats
from geomviz.core.words import class_name, size_text
from geomviz.features.audit.checks import SEVERITY
from geomviz.features.audit.cutouts import Cutout, ShownBox
from geomviz.features.audit.result import AuditResult
from geomviz.figures import theme
from geomviz.figures.marks import as_rect, frame_of, grid_lines
from geomviz.figures.scene import Labels, Lines, Mark, Panel, Picture, Raster, Rect, Rects, Scene
from geomviz.figures.theme import Style
from geomviz.geometry.mapping import PointMap
from geomviz.geometry.rectangles import area, clipped, outside, sides

_COLUMNS = 4
_EXTENT = (0, 0, 204, 100)
_SQUARES = (0, 0, 100, 100), (104, 0, 204, 100)
_STRIPS = (0, 0, 204, 48), (0, 52, 204, 100)
_BOX, _BLANK = Style(theme.YELLOW, width=1, halo=True), Style(fill=theme.GREY, opacity=0.15)
_MOST_CELLS, _SHARP_SIDE, _LONGEST_NAME = 40, 384, 28
_SHORT_SIDE = 32
HOW_TO_READ = "Left or above: the image. Right or below: the pixels that the model gets."


def sheet_notes(result: AuditResult) -> list[str]:
    return [HOW_TO_READ, *dict.fromkeys(one.lack for one in result.shown_boxes if one.lack)]


def sheet_scene(result: AuditResult) -> Scene:
    title = f"The worst boxes, as {result.model} gets them"
    if not (panels := [_panel(result, one) for one in result.shown_boxes]):
        nothing = Labels([(102, 20)], ["No box is in an image that reaches the model."], size=15)
        return Scene([[Panel("", (0, 0, 204, 40), [nothing])]], title)
    columns = _COLUMNS if len(panels) > 6 else min(len(panels), 2 + (len(panels) > 4))
    panels += [Panel("", _EXTENT, [])] * (-len(panels) % columns)
    rows = [panels[start : start + columns] for start in range(0, len(panels), columns)]
    return Scene(rows, title, notes=sheet_notes(result))


def _panel(result: AuditResult, shown: ShownBox) -> Panel:
    annotations, row = result.annotations, shown.row
    image = int(annotations.image_of[row])
    label = class_name(annotations.boxes.names[annotations.boxes.classes[row]]) or "box"
    title = f"{label} · {annotations.image_names[image].rpartition('/')[2]}"
    title = title if len(title) <= _LONGEST_NAME else f"{title[: _LONGEST_NAME - 12]}…{title[-11:]}"
    failed = [name for name in result.checks if result.severity[row] & SEVERITY[name]]
    trouble = result.checks[failed[0]].title if failed else "passes"
    sizes = [_size_of(one.box) for one in (shown.source, shown.model)]
    subtitle = f"{trouble}: {' → '.join(sizes[: 2 - ('cropped-away' in failed)])} px"
    width, height = sides(shown.source.window[None])[0]
    first, second = _STRIPS if width > 2 * height else _SQUARES
    marks = [*_marks(shown.source, first, False), *_marks(shown.model, second, True)]
    return Panel(title, _EXTENT, marks, subtitle, pick=str(image), pick_leaves=True)


def _size_of(box: Floats) -> str:
    """A short side keeps its tenths: 7.8 is small where 8 is not."""
    own = sides(box[None])[0]
    return size_text(np.where(own < _SHORT_SIDE, own.round(1), own.round()).tolist())


def _marks(cutout: Cutout, place: Rect, at_model: bool) -> Iterator[Mark]:
    scale = (place[3] - place[1]) / (cutout.window[3] - cutout.window[1])
    to_panel = PointMap.of(scale, place[:2] - scale * cutout.window[:2])
    part = as_rect(to_panel.boxes(cutout.part))
    seen = clipped(to_panel.boxes(frame_of(cutout.frame)), place)
    if cutout.pixels:
        yield Picture(_raster(cutout.pixels), part, as_rect(seen))
    else:
        yield Rects(seen, _BLANK)
        if at_model and area(seen).any() and sides(cutout.part[None]).max() <= _MOST_CELLS * 2:
            grid = np.reshape(grid_lines(part, (scale, scale)).xyxy, (-1, 4))
            yield Lines(clipped(grid, place), theme.GUIDE, "The model's pixels")
    beyond = outside(np.array(place, dtype=np.float64), as_rect(seen)) if area(seen).any() else place
    if at_model:
        yield Rects(beyond, theme.PADDING, "Outside the model's input")
    cuts = to_panel.boxes(cutout.seams)
    meeting = ((cuts[:, 2:] > place[:2]) & (cuts[:, :2] < place[2:])).all(axis=1)
    yield Lines(clipped(cuts[meeting], place), theme.TILE, "Tile seam")
    yield Rects(place, theme.FRAME)
    yield Rects(to_panel.boxes(cutout.box), _BOX, "Box")


def _raster(pixels: Image.Image) -> Raster:
    """Enlarged by a whole factor, so that whatever draws it keeps each pixel a square."""
    factor = max(_SHARP_SIDE // max(pixels.size), 1)
    size = pixels.width * factor, pixels.height * factor
    key = "cutout", pixels.size, hashlib.sha256(pixels.tobytes()).hexdigest()
    return Raster(key, size, partial(pixels.resize, size, Image.Resampling.NEAREST))
