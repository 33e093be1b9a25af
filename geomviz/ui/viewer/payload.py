"""A scene as the data that the viewer's JavaScript reads. Positions are in each cell's stage pixels."""

import base64
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from geomviz.figures.arrange import NARROW, SCREEN, Cell, arrange
from geomviz.figures.overlay import overlay, swatch_svg
from geomviz.figures.scene import Picture, Raster, Scene, Track
from geomviz.figures.theme import Style
from geomviz.geometry.mapping import PointMap
from geomviz.ui.viewer.rasters import TILE, RasterCache, is_small


def payload(scene: Scene, width: int, raster_cache: RasterCache) -> dict[str, Any]:
    motion = scene.motion
    tracks = motion.tracks if motion else ()
    pictures = [mark.raster for panel in scene.panels for mark in panel.marks if isinstance(mark, Picture)]
    raster_cache.stock([*pictures, *(track.look for track in tracks if isinstance(track.look, Raster))])
    cells, height = arrange(scene, (width, SCREEN[1]))
    return {
        "size": [width, height],
        "fullWidth": SCREEN[0],
        "narrow": NARROW,
        "cells": [
            _cell(cell, [t for t in tracks if t.panel == n], raster_cache) for n, cell in enumerate(cells)
        ],
        "legend": [[text, swatch_svg(*entry)] for text, entry in scene.legend().items()],
        "motion": motion
        and {"captions": motion.captions, "rate": motion.frames_per_second, "start": motion.start},
    }


def _cell(cell: Cell, tracks: list[Track], raster_cache: RasterCache) -> dict[str, Any]:
    panel, to_stage = cell.panel, cell.to_stage
    to_panel = to_stage.inverse()
    return {
        "title": panel.title,
        "subtitle": panel.subtitle,
        "place": [cell.x, cell.y, cell.width, cell.height, cell.heading],
        "extent": to_stage.boxes(panel.extent)[0].tolist(),
        "svg": overlay(cell, [track.look for track in tracks if isinstance(track.look, Style)]),
        "pictures": [
            _picture(mark, to_stage, raster_cache) for mark in panel.marks if isinstance(mark, Picture)
        ],
        "tracks": [_track(track, to_stage, raster_cache) for track in tracks],
        "toPanel": _map(to_panel),
        "readout": [
            [
                name,
                _map(to_panel.then(mapping)),
                to_stage.boxes(panel.regions.get(name, panel.extent))[0].tolist(),
            ]
            for name, mapping in panel.readout.items()
        ],
        "boxes": None if panel.boxes is None else _packed(to_stage.boxes(panel.boxes)),
        "pick": panel.pick,
        "pickLeaves": panel.pick_leaves,
    }


def _picture(picture: Picture, to_stage: PointMap, raster_cache: RasterCache) -> dict[str, Any]:
    rect, clip = to_stage.boxes([picture.rect, picture.clip or picture.rect]).tolist()
    return _raster(picture.raster, raster_cache) | {
        "rect": rect,
        "clip": clip,
        "turned": picture.turned,
        "detail": picture.detail,
    }


def _track(track: Track, to_stage: PointMap, raster_cache: RasterCache) -> dict[str, Any]:
    moving = {
        "count": track.rects.shape[1],
        "rects": _packed(to_stage.points(track.rects)),
        "lines": track.lines,
    }
    if isinstance(track.look, Style):
        return moving
    clips = track.rects if track.clips is None else track.clips
    return (
        moving
        | _raster(track.look, raster_cache)
        | {"clips": _packed(to_stage.points(clips)), "turned": track.turned}
    )


def _raster(raster: Raster, raster_cache: RasterCache) -> dict[str, Any]:
    return {"url": raster_cache.address(raster), "size": raster.size, "tile": 0 if is_small(raster) else TILE}


def _map(mapping: PointMap) -> list[Any]:
    return [*mapping.scale[0].tolist(), *mapping.offset[0].tolist(), bool(mapping.swapped[0])]


def _packed(numbers: ArrayLike) -> str:
    return base64.b64encode(np.asarray(numbers, dtype="<f4").tobytes()).decode()
