"""The pictures on which a box's numbers may have been measured, each with a prior weight.

Every frame is told the same way, by the rectangle that the photo covers in the numbers' coordinates.
That holds for a model's canvas, and for the botched inverse of one too.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from itertools import product
from typing import Any

import numpy as np

from geomviz.core.arrays import Floats
from geomviz.core.words import number, size_text
from geomviz.geometry.boxes import sides
from geomviz.geometry.plan import Plan
from geomviz.pixels.photo import Photo, turned_size
from geomviz.recipes.presets import PRESETS, preset
from geomviz.recipes.recipe import Recipe

Size = tuple[int, int]

_COMMON_SIDES = {
    640: 0.36, 1024: 0.09, 1280: 0.09, 512: 0.08, 416: 0.08, 320: 0.06, 224: 0.04, 800: 0.03, 384: 0.025,
    448: 0.025, 768: 0.025, 960: 0.02, 608: 0.015, 300: 0.015, 336: 0.01, 896: 0.01, 256: 0.01, 1536: 0.005,
}  # fmt: skip
_COMMON_SCREENS = ((1280, 720), (1920, 1080), (640, 480), (1024, 768), (1280, 800), (640, 360), (800, 600))
_COMMON_MODELS: tuple[tuple[str, Mapping[str, Any], float], ...] = (
    ("qwen2.5-vl", {}, 0.02),
    ("qwen2.5-vl", {"max_pixels": 1280 * 28**2}, 0.03),
    *(("qwen2.5-vl", {"max_pixels": tokens * 28**2}, 0.003) for tokens in (256, 512, 768, 1024, 2048)),
    ("detr", {}, 0.015),
    *((name, {}, 0.0005) for name in PRESETS),
)
_TURNS = {
    2: ("mirrored left to right", 0.003),
    3: ("turned half round", 0.012),
    4: ("with y counted from the bottom", 0.004),
    5: ("mirrored along its diagonal", 0.0005),
    6: ("before a quarter turn clockwise", 0.02),
    7: ("mirrored along its other diagonal", 0.0005),
    8: ("before a quarter turn anticlockwise", 0.02),
}
_ORIENTATIONS = dict(zip(product((False, True), repeat=3), (1, 4, 2, 3, 8, 5, 7, 6), strict=True))
"""Of a canvas, by whether it is turned, and the source mirrored in x and in y."""
_preset = cache(preset)


@dataclass(frozen=True)
class CoordinateFrame:
    name: str
    """What the numbers were measured on, to follow "pixels of"."""
    weight: float
    picture: tuple[float, ...]
    """Where the photo's corners lie in this frame's pixels, before any turn."""
    size: Size | None = None
    """What relative units are shares of. None where they would repeat another frame, or make no sense."""
    remark: str = ""
    """The rest of the sentence: what went wrong on the way back, or where the padding is."""
    orientation: int = 1
    slack: float = 0.0
    """By how many of its pixels two right implementations may differ, through rounding."""


def frames(photo: Photo, declared: Size, model: Recipe | None, doubt: float) -> list[CoordinateFrame]:
    """`declared` is the size that the box file gives, or zeros. `doubt` scales the weight of every guess."""
    size, orientation = photo.size, photo.orientation
    found = _unturned(size, model, doubt)
    if all(declared) and declared not in (size, photo.stored_size):
        name = f"a {size_text(declared)} copy, the size that the file declares"
        found.append(_stretched(name, 0.5, declared))
    if orientation != 1:
        stored = _unturned(photo.stored_size, model, doubt)
        found += [_turned(frame, orientation, 0.7) for frame in stored]
    return found + [
        _turned(_source(turned_size(size, turn), doubt), turn, weight)
        for turn, (_, weight) in _TURNS.items()
        if turn != orientation
    ]


def _unturned(size: Size, model: Recipe | None, doubt: float) -> list[CoordinateFrame]:
    share = doubt * (0.08 if model else 1)
    guesses = [replace(frame, weight=frame.weight * share) for frame in _common(size)]
    if model is None:
        return [_source(size, 0.45), *guesses]
    named = _canvas(f"{model.name}'s {{canvas}}", 0.5, model.plan_one(size), inverses=True)
    return [_source(size, 0.25), *named, *guesses]


@lru_cache(maxsize=16)
def _common(size: Size) -> tuple[CoordinateFrame, ...]:
    """What pipelines often use, for when no model is named or the wrong one is."""
    found = [*_rescaled(size)]
    for side, share in _COMMON_SIDES.items():
        found += _of_side(size, side, share)
    for name, overrides, weight in _COMMON_MODELS:
        at = "".join(f" at {key}={value}" for key, value in overrides.items())
        found += _canvas(f"{name}'s {{canvas}}{at}", weight, _preset(name, **overrides).plan([size]))
    distinct: dict[object, CoordinateFrame] = {}
    for frame in found:
        first = distinct.get(key := (frame.picture, frame.size))
        distinct[key] = replace(first, weight=first.weight + frame.weight) if first else frame
    return tuple(distinct.values())


def _rescaled(size: Size) -> Iterator[CoordinateFrame]:
    width, height = size
    for screen in _COMMON_SCREENS:
        yield _stretched(f"the image resized to {size_text(screen)}", 0.002, screen)
    for factor, weight in ((1 / 2, 0.008), (2, 0.005), (1 / 3, 0.001), (1 / 4, 0.002)):
        copy = width * factor, height * factor
        yield _stretched(f"the image at {number(factor)} times its size", weight, copy)
    swapped = "scaled with its width and height swapped"
    yield replace(_stretched("the image", 0.015, (height, width)), remark=swapped)
    yield CoordinateFrame("the image", 0.008, (0, 0, width, height), (height, width), swapped)


def _of_side(size: Size, side: int, share: float) -> Iterator[CoordinateFrame]:
    """The usual ways of making an input of one side length."""

    def plan(name: str, **overrides: Any) -> Plan:
        return _preset(name, **overrides).plan([size])

    letterbox, to_stride = plan("yolo", imgsz=side), plan("yolo", imgsz=side, auto=True)
    yield _stretched(f"the image squashed to {side}×{side}", 0.12 * share, (side, side))
    for weight, canvas in (
        (0.14, letterbox),
        (0.07, to_stride),
        (0.05, plan("yolo", imgsz=side, center=False)),
        (0.02, plan("clip", size=side, crop_size=side)),
    ):
        yield from _canvas("a {canvas}", weight * share, canvas, inverses=True)
    if letterbox.refused[0]:
        return
    square, padded = f"{side}×{side}", size_text(to_stride.canvas.size.at(0))
    corners = letterbox.to_source([0, 0, side, side])
    yield _undone(0.01 * share, corners, f"a squash to {square} was undone as a letterbox")
    if padded != square:
        corners = letterbox.to_source(to_stride.to_model([0, 0, *size]))
        yield _undone(0.005 * share, corners, f"a {padded} letterbox was undone as a {square} one")
        corners = to_stride.to_source(letterbox.to_model([0, 0, *size]))
        yield _undone(0.005 * share, corners, f"a {square} letterbox was undone as a {padded} one")


def _canvas(name: str, weight: float, plan: Plan, inverses: bool = False) -> list[CoordinateFrame]:
    """A plan's canvas and, with `inverses`, the ways of undoing it wrongly. `name` has a gap for its kind."""
    source, canvas = plan.source.size.at(0), plan.canvas.size.at(0)
    if plan.refused[0] or not all(canvas):
        return []
    picture = plan.to_model([0, 0, *source]).round(6)
    padding = np.concatenate([picture[:2], canvas - picture[2:]])
    kind = "crop" if padding.min() < 0 else "letterbox" if padding.any() else "resized input"
    name = name.replace("{canvas}", f"{size_text(canvas)} {kind}")
    turn = _ORIENTATIONS[bool(plan.mapping().swapped[0]), *plan.mapping().mirrored()]
    size = canvas if padding.any() or turn != 1 else None
    places = ("on the left", "on top", "on the right", "below")
    padded = " and ".join(f"{number(n)} px {at}" for n, at in zip(padding, places, strict=True) if n > 0)
    remark = padded and f"padded by {padded}"
    frame = CoordinateFrame(name, weight, tuple(picture.tolist()), size, remark, turn, slack=0.2)
    return [frame, *_wrong_inverses(frame, source, padding)] if inverses and turn == 1 else [frame]


def _wrong_inverses(canvas: CoordinateFrame, source: Size, padding: Floats) -> Iterator[CoordinateFrame]:
    """Numbers that were brought back to the photo's pixels from `canvas`, but wrongly."""
    if canvas.size is None:
        return
    picture, whole = np.array(canvas.picture), np.array([0, 0, *source])
    pixel = np.tile(source / sides(picture), 2)
    before = np.tile(padding[:2], 2)
    name, weight = canvas.name, canvas.weight
    squashed = picture * np.tile(np.divide(source, canvas.size), 2)
    yield _undone(0.3 * weight, squashed, f"{name} was undone as a squash")
    if not before.any():
        return
    border = "padding" if before.max() > 0 else "offset"
    for share, place, mistake in (
        (0.3, picture * pixel, "left in"),
        (0.04, picture * pixel - before, "taken off after scaling"),
        (0.02, whole - before * pixel, "taken off twice"),
    ):
        yield _undone(share * weight, place, f"the {border} of {name} was {mistake}", source)
    axis = int(np.abs(padding[:2]).argmax())
    true, uneven = padding[axis], padding[axis + 2] - padding[axis]
    for error in (1, -1, 0.5) if uneven == 1 else (1, -1):
        shift = error * pixel * (np.arange(4) % 2 == axis)
        yield _undone(
            (0.3 if error == uneven else 0.03) * weight,
            whole - shift,
            f"{name} was undone with {number(true + error)} px of {border} {('on the left', 'on top')[axis]} "
            f"where it has {number(true)}, which moves them {number(np.abs(shift).max())} px",
        )


def _undone(weight: float, picture: Floats, what: str, size: Size | None = None) -> CoordinateFrame:
    corners = tuple(picture.round(6).tolist())
    return CoordinateFrame("the image", weight, corners, size, f"but {what}", slack=0.1)


def _source(size: Size, weight: float) -> CoordinateFrame:
    return CoordinateFrame("the image", weight, (0, 0, *size), size)


def _stretched(name: str, weight: float, size: tuple[float, float]) -> CoordinateFrame:
    return CoordinateFrame(name, weight, (0, 0, *size))


def _turned(frame: CoordinateFrame, orientation: int, share: float) -> CoordinateFrame:
    """A frame of the photo as stored. A canvas that turns the photo itself gets no weight here."""
    turn = f"{_TURNS[orientation][0]} (EXIF orientation {orientation})"
    remark = f"{frame.remark}, {turn}" if frame.remark else turn
    weight = frame.weight * share * (frame.orientation == 1)
    return replace(frame, weight=weight, remark=remark, orientation=orientation)
