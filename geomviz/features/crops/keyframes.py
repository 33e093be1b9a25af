"""The key frames of a recipe in motion: where the pieces of the picture lie before and after each step."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from geomviz.core.arrays import Floats
from geomviz.core.words import size_text
from geomviz.geometry.mapping import PointMap
from geomviz.geometry.plan import Plan
from geomviz.geometry.rectangles import clipped, sides
from geomviz.geometry.route import added_overview, main_view, route, size_before
from geomviz.geometry.stages import Mirror, PadOrCrop, Resize, Rotate90, Split, Stage
from geomviz.geometry.views import tile_rectangles

MAX_PIECES = 64
"""More tiles than this stay together."""
_GAP = 0.035
"""Between tiles that have moved apart, as a share of the canvas's longer side."""


@dataclass(frozen=True, eq=False)
class Keyframe:
    """Four rectangles for each piece of the picture."""

    frames: Floats
    """What the model gets of it, padding included."""
    photos: Floats
    """Where the whole photo would lie."""
    contents: Floats
    """The part of the frame that holds picture."""
    shown: Floats
    """The contents, and whatever has just been cropped away."""
    zoom: float
    """Units on screen for each of the stage's pixels."""
    turned: bool = False
    mirrored: tuple[bool, bool] = (False, False)
    """The photo's x and y, before it is turned."""

    @property
    def bounds(self) -> Floats:
        return np.hstack([self.frames[:, :2].min(axis=0), self.frames[:, 2:].max(axis=0)])

    @property
    def rects(self) -> Floats:
        return np.stack([self.frames, self.photos, self.contents, self.shown])

    def with_rects(self, rects: Iterable[Floats]) -> "Keyframe":
        frames, photos, contents, shown = rects
        return Keyframe(frames, photos, contents, shown, self.zoom, self.turned, self.mirrored)

    def toward(self, end: "Keyframe", share: float) -> "Keyframe":
        return end.with_rects(self.rects + (end.rects - self.rects) * share)

    def moved_to(self, frames: Floats) -> "Keyframe":
        """Each piece stretched from its frame onto a new one."""
        scale = sides(frames) / np.maximum(sides(self.frames), 1e-9)
        move = PointMap.of(scale, frames[:, :2] - self.frames[:, :2] * scale)
        return self.with_rects(map(move.boxes, self.rects))

    def shifted(self, by: Floats) -> "Keyframe":
        return self.with_rects(self.rects + np.tile(by, 2))

    def centred(self) -> "Keyframe":
        return self.shifted(-(self.bounds[:2] + self.bounds[2:]) / 2)

    def joined(self, other: "Keyframe") -> "Keyframe":
        return self.with_rects(np.concatenate([self.rects, other.rects], axis=1))


class Move(NamedTuple):
    """One step: its caption, and the stretches of smooth motion that it is made of."""

    caption: str
    legs: tuple[tuple[Keyframe, Keyframe], ...]

    @property
    def end(self) -> Keyframe:
        return self.legs[-1][1]


def moves(plan: Plan) -> Iterator[Move]:
    """From the source, whose longer side is 1 on screen, to the last view."""
    keyframe = _whole(plan, plan.source, 1 / max(plan.source.size.at(0)))
    yield Move(f"Source: {size_text(plan.source.size.at(0))}", ((keyframe, keyframe),))
    for stage in route(main_view(plan)):
        move = _move(plan, stage, keyframe)
        yield move
        keyframe = move.end
        if 0 in stage.size.at(0):
            return
    if overview := added_overview(plan):
        yield _add_overview(plan, overview, keyframe)


def _move(plan: Plan, stage: Stage, start: Keyframe) -> Move:
    caption = f"{stage.title}: {size_text(size_before(stage))} → {size_text(stage.size.at(0))}"
    match stage.primitive:
        case Rotate90() | Mirror() as step:
            end = _whole(plan, stage, start.zoom)
            edge_on = np.tile([not step.x[0], not step.y[0]] if isinstance(step, Mirror) else [0, 1], 2)
            legs = (start, start.moved_to(start.frames * edge_on)), (end.moved_to(end.frames * edge_on), end)
            return Move(caption, legs)
        case PadOrCrop():
            end = _whole(plan, stage, start.zoom)
            end = replace(end, shown=start.contents + (end.photos - start.photos))
        case Split(grid):
            columns, rows = grid.at(0)
            caption = f"{stage.title}: {rows}×{columns} (rows × columns) of {size_text(stage.size.at(0))}"
            if rows * columns > MAX_PIECES:
                return Move(caption, ((start, start),))
            start = _cut(start, tile_rectangles(plan))
            end = _spread(start, sides(start.frames), plan)
        case _:
            end = _resized(plan, stage, start)
    return Move(caption, ((start, end),))


def _whole(plan: Plan, stage: Stage, zoom: float) -> Keyframe:
    mapping, content = plan.mapping(stage), plan.content(stage)
    photo = mapping.boxes([0, 0, *plan.source.size.at(0)])
    frame = np.array([[0, 0, *stage.size.at(0)]]) * zoom
    turned = bool(mapping.swapped[0])
    return Keyframe(
        frame, photo * zoom, content * zoom, content * zoom, zoom, turned, mapping.mirrored()
    ).centred()


def _resized(plan: Plan, stage: Stage, start: Keyframe) -> Keyframe:
    """A resize shows its true change of shape, but only hints at its change of size, to stay in view."""
    assert isinstance(stage.primitive, Resize)
    growth = max(*stage.size.at(0), 1) / max(size_before(stage))
    zoom = start.zoom * float(np.clip(growth**0.2, 0.85, 1.15)) / growth
    if not any(isinstance(step.primitive, Split) for step in stage.lineage()):
        return _whole(plan, stage, zoom)
    if len(start.frames) == 1:
        return start
    tile = np.broadcast_to(np.multiply(stage.size.at(0), zoom), (len(start.frames), 2))
    return replace(_spread(start, tile, plan), zoom=zoom)


def _cut(keyframe: Keyframe, tiles: Floats) -> Keyframe:
    frames = tiles * keyframe.zoom + np.tile(keyframe.frames[0, :2], 2)
    contents = clipped(keyframe.contents.repeat(len(frames), axis=0), frames)
    return keyframe.with_rects([frames, keyframe.photos.repeat(len(frames), axis=0), contents, contents])


def _spread(keyframe: Keyframe, sizes: Floats, plan: Plan) -> Keyframe:
    """The pieces at these sizes, in their grid, with gaps between them."""
    rows, columns = plan.grid[0]
    y, x = np.divmod(np.arange(len(sizes)), columns)
    gap = _GAP * max(sizes[0] * (columns, rows)) / np.sqrt(max(rows, columns) / 2)
    corners = np.stack([x, y], axis=-1) * (sizes[0] + gap)
    return keyframe.moved_to(np.hstack([corners, corners + sizes])).centred()


def _add_overview(plan: Plan, stage: Stage, tiles: Keyframe) -> Move:
    """The overview grows beside the tiles, on the side that says whether it comes first or last."""
    assert plan.overview is not None
    view, first = _whole(plan, stage, tiles.zoom), plan.overview.first
    width, height = sides(tiles.bounds)
    along = np.array([0, 1] if width > 2.5 * height else [1, 0])
    reach = (sides(tiles.bounds) + sides(view.bounds)) / 2 + 2 * _GAP * max(width, height)
    view = view.shifted(along * reach * (-1 if first else 1))
    seed = view.moved_to(np.tile((view.frames[:, :2] + view.frames[:, 2:]) / 2, 2))
    caption = f"Overview: {size_text(stage.size.at(0))}, {'before' if first else 'after'} the tiles"
    return Move(caption, ((tiles.joined(seed), tiles.joined(view).centred()),))
