"""Every level of a pyramid in one panel, whose coordinates are those of level 0."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from geomviz.core.arrays import Floats
from geomviz.core.words import byte_size, count, listed, number, size_text
from geomviz.features.pyramid.result import PyramidResult
from geomviz.figures import theme
from geomviz.figures.arrange import HEADING, SCREEN
from geomviz.figures.marks import as_rect, box_marks, extent_around
from geomviz.figures.scene import Dots, Labels, Mark, Panel, Picture, Raster, Rect, Rects, Scene, image_of
from geomviz.figures.strokes import MAX_POINTS
from geomviz.figures.theme import Style
from geomviz.geometry.mapping import PointMap
from geomviz.geometry.rectangles import outside, sides
from geomviz.pixels.pyramid import DETAIL_GAIN

_MARGINS = 8
_OVERHANG = 0.1
_LETTER_WIDTH = 7.4
_FEW_LEVELS = 16
_MOST_BOXES = 5000
_MOST_NAMED = 8
_PADDING = Style(theme.GREY, theme.GREY, opacity=0.2, width=0, hatch="//")
_SMALL_BOX = Style(theme.YELLOW, width=1.2, halo=True)
_VANISHED = Style(theme.WHITE, theme.RED, width=1)
_VIEWS = {
    "filtered": "Blurred, then subsampled",
    "unfiltered": "Pixels dropped without a blur: fine patterns alias",
    "laplacian": f"What the next level lacks (grey is 0, contrast ×{DETAIL_GAIN}); the last level is whole",
}
_CAPTION_HEIGHT = 20
_GAP = np.array([14.0, 10.0])
_ZOOM_STEP = 0.97
_SMALLEST = 40


class _Place(NamedTuple):
    """Where a level is drawn."""

    level: int
    to_panel: PointMap
    """From the level's own pixels."""
    frame: Rect
    buffer: Rect
    """The frame with its padding."""
    zoom: float
    """Screen pixels for each of the level's."""
    caption: str
    caption_xy: Floats


def pyramid_scene(result: PyramidResult, width: float = SCREEN[0]) -> Scene:
    """Laid out for a screen of this width."""
    settings = result.settings
    places, extent = _arranged(result, width)
    marks = [mark for place in places for mark in _level_marks(result, place)]
    captions = Labels([p.caption_xy for p in places], [p.caption for p in places], align=(0, 1.3))
    how = "enlarged to one size" if settings.same_size else "drawn to scale"
    panel = Panel(
        f"{count(len(places), 'level')} at {settings.scale_name}, {how}",
        extent,
        [*marks, captions, *box_marks(result.boxes)],
        subtitle=_subtitle(result),
        readout={f"level {place.level}": place.to_panel.inverse() for place in places},
        regions={f"level {place.level}": place.buffer for place in places},
        boxes=result.boxes.xyxy,
    )
    return Scene([[panel]], f"Arm Compute Library's pyramid of {result.photo.name}", notes=_vanishing(result))


def _vanishing(result: PyramidResult) -> list[str]:
    """Which boxes vanish at each level, by name."""
    if not len(result.boxes):
        return []
    parts = []
    for level in np.unique(result.vanish_levels[result.vanish_levels < len(result.levels)]):
        rows = np.flatnonzero(result.vanish_levels == level)
        names = [f"“{result.boxes.name_of(row)[:40]}”" for row in rows[:_MOST_NAMED]]
        parts.append(f"At level {level}: {listed(names, _MOST_NAMED, len(rows))}.")
    rule = f"A box vanishes once a side is under {number(result.settings.min_side)} px."
    return [" ".join([rule, *(parts or ["None does."])])]


def _arranged(result: PyramidResult, width: float) -> tuple[list[_Place], Rect]:
    """Each level's place, with level 0's first pixel at the origin, and the extent of them all."""
    sizes, same_size = np.array(result.sizes, dtype=np.float64), result.settings.same_size
    units = sizes[0] / np.maximum(sizes, 1) if same_size else np.ones_like(sizes)
    frames = np.hstack([np.zeros_like(sizes), sizes * units])
    padded = np.array([level.buffer.padding.around(level.size) for level in result.levels])
    # Enlarged with its level, the padding of a small one would dwarf every picture.
    buffers = frames if same_size else padded
    cells = np.vstack([extent_around(as_rect(buffers[0]), result.boxes.xyxy, _OVERHANG), buffers[1:]])
    captions = [_captions(result, level) for level in range(len(sizes))]
    room = width - _MARGINS, min(SCREEN[1], 1.2 * width) - HEADING - _MARGINS
    least_widths = _LETTER_WIDTH * np.array([len(texts[0]) for texts in captions])
    corners, extent, zoom = _packed(sides(cells), least_widths, room)
    places = []
    for level, corner in enumerate(corners + cells[0, :2]):
        origin, letters = corner - cells[level, :2], sides(cells[level])[0] * zoom / _LETTER_WIDTH
        frame, buffer = (as_rect(rects[level] + np.tile(origin, 2)) for rects in (frames, buffers))
        caption = next((text for text in captions[level][::-1] if len(text) <= letters), captions[level][0])
        to_panel = PointMap.of(units[level], origin)
        places.append(_Place(level, to_panel, frame, buffer, zoom * units[level, 0], caption, corner))
    return places, as_rect(extent + np.tile(cells[0, :2], 2))


def _captions(result: PyramidResult, level: int) -> list[str]:
    """What may be said above a level, the shortest first."""
    buffer = result.levels[level].buffer
    name = f"{level}: {size_text(result.sizes[level])}"
    name = f"Level {name}" if len(result.levels) <= _FEW_LEVELS else name
    parts = name, byte_size(buffer.total_bytes), f"rows of {count(buffer.row_bytes, 'byte')}"
    return [" · ".join(parts[:length]) for length in (1, 2, 3)]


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
    yield Rects(outside(np.array(place.buffer), place.frame), _PADDING, "Padding")
    yield Rects(place.buffer, theme.GUIDE)
    yield Rects(place.frame, theme.FRAME)
    x, y, width, height = result.valid_regions[place.level]
    undefined = outside(np.array([0.0, 0.0, *size]), (x, y, x + width, y + height))
    yield Rects(place.to_panel.boxes(undefined), theme.LOST, "Undefined")
    if place.level:
        shown = slice(_MOST_BOXES // len(result.levels))
        to_panel = PointMap.of(result.ratios[place.level]).then(place.to_panel)
        boxes = to_panel.boxes(result.inside[shown])
        vanished = result.vanish_levels[shown] <= place.level
        left = result.boxes.take(np.flatnonzero(~vanished)).mapped(to_panel)
        points = MAX_POINTS // len(result.levels)
        yield from box_marks(left, _SMALL_BOX, "", within=place.frame, labels=False, most_points=points)
        legend = f"Vanished box: a side under {number(result.settings.min_side)} px"
        yield Dots((boxes[vanished, :2] + boxes[vanished, 2:]) / 2, _VANISHED, legend)


def _pictures(result: PyramidResult, place: _Place) -> Iterator[Picture]:
    """A level that the screen shrinks gets any quick look-alike that it has, and its pixels on zooming in.

    Blurred levels look like the photo. Unfiltered ones do not: that is what they are there to show.
    """
    pixels, view, level = result.pixels, result.settings.view, place.level
    size = pixels.size(level)
    photo = Picture(Raster.of(result.photo), place.frame)
    if view != "laplacian" and size == result.photo.size and not (level and pixels.halving):
        yield photo
        return
    make = {"filtered": pixels.filtered, "unfiltered": pixels.dropped, "laplacian": pixels.laplacian}[view]
    below = result.sizes[level + 1 : level + 2] if view == "laplacian" else ()
    key = result.photo.key, view, level, size, *below, pixels.halving, pixels.border
    step = 1 if view == "unfiltered" else int(size[0] / result.sizes[level][0] / place.zoom)
    if step > 1 and view == "laplacian":
        sampled = -(-size[0] // step), -(-size[1] // step)
        quick = Raster((*key, step), sampled, lambda: image_of(pixels.laplacian(level, step)))
        yield Picture(quick, place.frame)
    elif step > 1:
        yield photo
    own = Raster(key, size, lambda: image_of(make(level)))
    yield Picture(own, place.frame, detail=step > 1, zoomed_only=step > 1 and view == "laplacian")


def _packed(sizes: Floats, caption_widths: Floats, screen: tuple[float, float]) -> tuple[Floats, Rect, float]:
    """Each rectangle's top left corner, the extent of all with their captions, and screen pixels a unit.

    In rows or in columns, whichever allows the larger zoom. Captions keep their size in screen pixels.
    """
    room = screen + _GAP
    zoom = float((np.subtract(screen, (0, _CAPTION_HEIGHT)) / sizes.max(axis=0)).min())
    while True:
        widths, heights = (sizes * zoom).T
        cells = np.column_stack([np.maximum(widths, caption_widths), heights + _CAPTION_HEIGHT]) + _GAP
        for corners in (_in_rows(cells, room[0]), _in_rows(cells[:, ::-1], room[1])[:, ::-1]):
            used = (corners + cells).max(axis=0)
            # On a screen too small for the captions alone, no zoom fits.
            if (used <= room + 1e-6).all() or sizes.max() * zoom < _SMALLEST:
                right, bottom = (used - _GAP - (0, _CAPTION_HEIGHT)) / zoom
                return corners / zoom, (0, -_CAPTION_HEIGHT / zoom, right, bottom), zoom
        zoom *= _ZOOM_STEP


def _in_rows(cells: Floats, room: float) -> Floats:
    corners, x, y, bottom = [], 0.0, 0.0, 0.0
    for width, height in cells.tolist():
        if x and x + width > room:
            x, y = 0.0, bottom
        corners.append((x, y))
        x, bottom = x + width, max(bottom, y + height)
    return np.array(corners)
