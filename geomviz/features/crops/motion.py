"""A recipe in motion: the photo on its way from source to tiles, read from the plan alone."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from geomviz.core.arrays import Floats
from geomviz.features.crops.keyframes import Keyframe, Move, moves
from geomviz.figures import theme
from geomviz.figures.marks import as_rect, grid_lines, piece_marks
from geomviz.figures.scene import (
    MAX_FRAMES,
    Dots,
    Key,
    Lines,
    Mark,
    Motion,
    Panel,
    Raster,
    Rects,
    Scene,
    Track,
)
from geomviz.figures.theme import Style
from geomviz.geometry.boxes import Boxes
from geomviz.geometry.mapping import PointMap
from geomviz.geometry.plan import Plan
from geomviz.geometry.rectangles import outside, sides
from geomviz.geometry.stages import PadOrCrop
from geomviz.pixels.photo import Photo

MAX_RECTANGLES = 400
"""In one frame of one track."""
MAX_MOVING_BOXES = 100
MAX_MOVING_POINTS = MAX_RECTANGLES
_DOT_REACH = 0.004 * np.array([-1, -1, 1, 1])
_FRAMES_PER_SECOND = 20
_MOVING, _RESTING = 14, 14


class _Frame(NamedTuple):
    keyframe: Keyframe
    caption: str
    ruled: float = 0
    """How far the token grid has been drawn."""


def recipe_motion_scene(photo: Photo, boxes: Boxes, plan: Plan) -> Scene:
    """The first row of `plan`, step by step. At rest it shows the last frame."""
    steps = list(moves(plan))
    frames = [*_frames(steps), *_token_frames(plan, steps[-1].end)]
    frames += [frames[-1]] * _RESTING
    frames = [frames[n] for n in np.linspace(0, len(frames) - 1, min(len(frames), MAX_FRAMES), dtype=int)]

    def table(rects_of: Callable[[Keyframe], Floats]) -> Floats:
        found = {keyframe: rects_of(keyframe) for keyframe in {frame.keyframe for frame in frames}}
        return _stacked([found[frame.keyframe] for frame in frames])

    photos, shown = table(lambda keyframe: keyframe.photos), table(lambda keyframe: keyframe.shown)
    outlines = table(lambda keyframe: keyframe.frames)
    first = boxes.take(np.flatnonzero(np.isfinite(boxes.xyxy).all(axis=1))[:MAX_MOVING_BOXES])
    normalised = first.mapped(PointMap.of(1 / np.array(photo.size)))
    carried = {keyframe: _carried(normalised, keyframe) for keyframe in {frame.keyframe for frame in frames}}
    cells = _token_lines(plan, steps[-1].end)
    lies = [(frame.keyframe.turned, frame.keyframe.mirrored) for frame in frames]
    poses = {pose: np.array([one == pose for one in lies])[:, None, None] for pose in dict.fromkeys(lies)}
    empty = (sides(shown) <= 0).any(axis=-1, keepdims=True)
    tracks = [
        *(
            Track(
                0,
                np.where(when & ~empty, photos, np.nan),
                Raster.of(photo).flipped(*mirrored),
                shown,
                turned=turned,
            )
            for (turned, mirrored), when in poses.items()
        ),
        Track(0, table(lambda p: outside(p.frames, p.contents)), _padding_style(plan), legend="Padding"),
        Track(0, table(lambda p: outside(p.shown, p.contents)), theme.SHADE, legend="Discarded"),
        Track(0, _stacked([_drawn(cells, frame.ruled) for frame in frames]), theme.PATCH, lines=True),
        Track(0, outlines, theme.FRAME),
        *_box_tracks([carried[frame.keyframe] for frame in frames]),
    ]
    tracks = [track for track in tracks if not np.isnan(track.rects).all()]
    motion = Motion([frame.caption for frame in frames], tracks, _FRAMES_PER_SECOND, start=len(frames) - 1)
    corners = np.concatenate([outlines, shown], axis=1).reshape(-1, 2)
    extent = as_rect([*np.nanmin(corners, axis=0) - 0.02, *np.nanmax(corners, axis=0) + 0.02])
    keys = [mark for mark in carried[frames[0].keyframe] if isinstance(mark, Key)]
    return Scene([[Panel("", extent, keys)]], motion=motion)


def _frames(steps: Sequence[Move]) -> Iterator[_Frame]:
    for step in steps:
        for start, end in step.legs if step is not steps[0] else ():
            yield from (_Frame(start.toward(end, share), step.caption) for share in _eased(len(step.legs)))
        yield from [_Frame(step.end, step.caption)] * _RESTING


def _token_frames(plan: Plan, keyframe: Keyframe) -> list[_Frame]:
    if not plan.token_parts:
        return []
    parts = [f"{part[0]:,} {name}" for name, part in plan.token_parts.items() if part[0]]
    caption = f"Tokens: {plan.tokens[0]:,}" + (f" = {' + '.join(parts)}" if len(parts) > 1 else "")
    return [_Frame(keyframe, caption, share) for share in [*_eased(), *[1.0] * _RESTING]]


def _eased(legs: int = 1) -> list[float]:
    """Shares of the way, slow at both ends."""
    return [float(1 - np.cos(angle)) / 2 for angle in np.linspace(0, np.pi, _MOVING // legs + 1)[1:]]


def _stacked(frames: Sequence[Floats]) -> Floats:
    """Any number of rectangles for each frame, as one table."""
    table = np.full((len(frames), min(max(map(len, frames)), MAX_RECTANGLES), 4), np.nan)
    for row, rects in zip(table, frames, strict=True):
        row[: len(rects)] = rects[:MAX_RECTANGLES]
    return table


def _carried(normalised: Boxes, keyframe: Keyframe) -> list[Mark]:
    """The part of each box that lies on each piece."""
    x, y = keyframe.mirrored
    flips, extents = np.array([not y, x] if keyframe.turned else [x, y]), sides(keyframe.photos)
    onto_photos = PointMap.of(
        np.where(flips, -extents, extents), keyframe.photos[:, :2] + flips * extents, keyframe.turned
    )
    return piece_marks(normalised, onto_photos, keyframe.contents, theme.BOX, MAX_MOVING_POINTS)


def _box_tracks(frames: Sequence[Sequence[Mark]]) -> Iterator[Track]:
    """A track for each look that the frames' marks have. Dots move as small squares."""
    tables: dict[tuple[Style, bool, str], list[Floats]] = defaultdict(
        lambda: [np.empty((0, 4))] * len(frames)
    )
    for frame, marks in enumerate(frames):
        for mark in marks:
            if isinstance(mark, Rects | Lines | Dots):
                look = mark.style, isinstance(mark, Lines), mark.legend
                rects = np.tile(mark.xy, 2) + _DOT_REACH if isinstance(mark, Dots) else np.asarray(mark.xyxy)
                tables[look][frame] = rects
    for (style, lines, legend), table in tables.items():
        yield Track(0, _stacked(table), style, legend=legend, lines=lines)


def _padding_style(plan: Plan) -> Style:
    """Hatched, over the padding's own colour if it has one."""
    fills = [stage.primitive.fill for stage in plan.stages if isinstance(stage.primitive, PadOrCrop)]
    if not fills or fills[-1].when == "after":
        return theme.PADDING
    return replace(theme.PADDING, fill=f"#{bytes(fills[-1].colour).hex()}")


def _token_lines(plan: Plan, keyframe: Keyframe) -> Floats:
    """The lines between token cells on every piece; none if they are too many."""
    if not plan.token_cell:
        return np.empty((0, 4))
    cell = plan.token_cell[0] * keyframe.zoom, plan.token_cell[1] * keyframe.zoom
    lines = np.concatenate([np.reshape(grid_lines(as_rect(f), cell).xyxy, (-1, 4)) for f in keyframe.frames])
    return lines if len(lines) <= MAX_RECTANGLES else lines[:0]


def _drawn(lines: Floats, share: float) -> Floats:
    return np.hstack([lines[:, :2], lines[:, :2] + share * sides(lines)]) if share else lines[:0]
