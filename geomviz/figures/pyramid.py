"""Every level of a pyramid in one panel, whose coordinates are those of level 0."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from geomviz.analysis.pyramid.result import PyramidResult
from geomviz.core.arrays import Bytes
from geomviz.core.words import byte_size, count, size_text
from geomviz.figures import theme
from geomviz.figures.arrange import HEADING, SCREEN
from geomviz.figures.marks import as_rect, box_marks, extent_around
from geomviz.figures.scene import Dots, Labels, Mark, Panel, Picture, Raster, Rect, Rects, Scene
from geomviz.figures.shelves import shelve
from geomviz.figures.theme import Style
from geomviz.geometry.boxes import outside
from geomviz.geometry.mapping import PointMap
from geomviz.pixels.pyramid import DETAIL_GAIN

if TYPE_CHECKING:
    from PIL.Image import Image

_ROOM = SCREEN[0] - 8, SCREEN[1] - HEADING - 8
_LETTER_WIDTH = 7.4
_MOST_BOXES = 5000
_PADDING = Style(theme.GREY, theme.GREY, opacity=0.2, width=0, hatch="//")
_SMALL_BOX = Style(theme.YELLOW, width=1.2, halo=True)
_VANISHED = Style(theme.WHITE, theme.RED, width=1)
_VIEWS = {
    "filtered": "Blurred, then subsampled",
    "unfiltered": "Pixels dropped without a blur: fine patterns alias",
    "laplacian": f"What the next level lacks (grey is 0, contrast ×{DETAIL_GAIN}); the last level is whole",
}


@dataclass(frozen=True, eq=False)
class _Place:
    """Where a level is drawn."""

    level: int
    to_panel: PointMap
    """From the level's own pixels."""
    frame: Rect
    zoom: float
    """Screen pixels for each of the level's."""


def pyramid_scene(result: PyramidResult) -> Scene:
    settings, sizes = result.settings, np.array(result.sizes, dtype=np.float64)
    units = sizes[0] / np.maximum(sizes, 1) if settings.same_size else np.ones_like(sizes)
    # Enlarged with its level, the padding of a small one would dwarf every picture.
    padding = np.array([level.buffer.padding for level in result.levels]) * (not settings.same_size)
    before, after = padding[:, [3, 0]], padding[:, [1, 2]]
    outer = before + sizes * units + after
    names = [f"{level}: {size_text(size)}" for level, size in enumerate(result.sizes)]
    shelving = shelve(outer, _LETTER_WIDTH * np.array([len(name) for name in names]), _ROOM)
    corners = shelving.corners - before[0]

    marks: list[Mark] = []
    for level, size in enumerate(result.sizes):
        to_panel = PointMap.of(units[level], corners[level] + before[level])
        frame = as_rect(to_panel.boxes((0, 0, *size)))
        place = _Place(level, to_panel, frame, shelving.zoom * units[level].max())
        buffer = np.concatenate([corners[level], corners[level] + outer[level]])
        marks += [Rects(outside(buffer, frame), _PADDING, "Padding"), Rects(buffer, theme.GUIDE)]
        marks += _level_marks(result, place)
    captions = map(partial(_caption, result), range(len(names)), names, outer[:, 0] * shelving.zoom)
    marks.append(Labels(corners - (0, 3 / shelving.zoom), list(captions), align=(0, 1)))
    marks += box_marks(result.boxes)

    extent = as_rect(np.subtract(shelving.extent, np.tile(before[0], 2)))
    title = f"{count(len(sizes), 'level')} at {settings.scale_name}, "
    panel = Panel(
        title + ("enlarged to one size" if settings.same_size else "drawn to scale"),
        extent_around(extent, result.boxes.xyxy, reach=0.03),
        marks,
        subtitle=_subtitle(result),
        readout={"level 0": PointMap.of()},
        boxes=result.boxes.xyxy,
    )
    return Scene([[panel]], f"Arm Compute Library's pyramid of {result.photo.name}")


def _caption(result: PyramidResult, level: int, name: str, room: float) -> str:
    """As much about the level as fits above it."""
    buffer = result.levels[level].buffer
    total, row = byte_size(buffer.total_bytes), count(buffer.row_bytes, "byte")
    longer = (f"Level {name} · {total} · rows of {row}", f"Level {name} · {total}", f"Level {name}")
    return next((text for text in longer if _LETTER_WIDTH * len(text) <= room), name)


def _subtitle(result: PyramidResult) -> str:
    view, most = result.settings.view, _MOST_BOXES // len(result.levels)
    exact = ": ACL's exact pixels" if view == "filtered" and result.settings.halving else ""
    some = f". Past level 0, the first {most:,} boxes" if len(result.boxes) > most else ""
    return _VIEWS[view] + exact + some


def _level_marks(result: PyramidResult, place: _Place) -> Iterator[Mark]:
    size = result.sizes[place.level]
    if 0 in size:
        return
    yield from _pictures(result, place)
    yield Rects(place.frame, theme.FRAME)
    x, y, width, height = result.valid_regions[place.level]
    undefined = outside(np.array([0.0, 0.0, *size]), (x, y, x + width, y + height))
    yield Rects(place.to_panel.boxes(undefined), theme.LOST, "Undefined")
    if place.level:
        shown = slice(_MOST_BOXES // len(result.levels))
        boxes = PointMap.of(result.ratios[place.level]).then(place.to_panel).boxes(result.inside[shown])
        vanished = result.vanish_levels[shown] <= place.level
        yield Rects(boxes[~vanished], _SMALL_BOX)
        yield Dots((boxes[vanished, :2] + boxes[vanished, 2:]) / 2, _VANISHED, "Vanished box")


def _pictures(result: PyramidResult, place: _Place) -> Iterator[Picture]:
    """A level that the screen shrinks gets a quick look-alike, and its own pixels on zooming in."""
    pixels, view, level = result.pixels, result.settings.view, place.level
    size = pixels.size(level)
    photo = Picture(Raster.of(result.photo), place.frame)
    if view != "laplacian" and size == result.photo.size and not (level and pixels.halving):
        yield photo
        return
    make = {"filtered": pixels.filtered, "unfiltered": pixels.dropped, "laplacian": pixels.laplacian}[view]
    below = result.sizes[level + 1 : level + 2] if view == "laplacian" else ()
    key = result.photo.key, view, level, size, *below, pixels.halving, pixels.border
    step = int(size[0] / result.sizes[level][0] / place.zoom)
    if step > 1 and view == "laplacian":
        sampled = -(-size[0] // step), -(-size[1] // step)
        yield Picture(
            Raster((*key, step), sampled, partial(_image, pixels.laplacian, level, step)), place.frame
        )
    elif step > 1:
        yield photo
    yield Picture(Raster(key, size, partial(_image, make, level)), place.frame, detail=step > 1)


def _image(make: Callable[..., Bytes], *arguments: int) -> "Image":
    from PIL import Image

    return Image.fromarray(make(*arguments))
