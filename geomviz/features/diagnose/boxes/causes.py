"""What the numbers may have been measured on, and how the way back may have gone wrong.

A cause is a few lines of numpy that bring `xy` to the pixels of an image of some `size`, with numbers left
free for `solve` to find. The search runs the lines that the fix shows. Weights are estimates.
"""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import cache, cached_property, lru_cache, partial
from itertools import product
from types import SimpleNamespace
from typing import Any

import numpy as np

from geomviz.core.arrays import Floats
from geomviz.features.diagnose.boxes.layouts import run, stated_first
from geomviz.formats.boxes.reading import FULL_SCALE, Units
from geomviz.formats.boxes.written import Written
from geomviz.pixels.photo import turned_size
from geomviz.recipes.families.registry import box_units
from geomviz.recipes.presets import preset
from geomviz.recipes.recipe import Recipe

Size = tuple[int, int]

_UNITS: Mapping[Units, float] = {
    "pixels": 0.45, "fractions": 0.2, 1000: 0.17, "percent": 0.08, 1024: 0.07, 999: 0.03
}  # fmt: skip
_ORIENTATIONS = dict(zip(product((False, True), repeat=3), (1, 4, 2, 3, 8, 5, 7, 6), strict=True))
"""Of a canvas, by whether it is turned, and the source mirrored in x and in y."""
_SMOOTH = SimpleNamespace(**vars(np) | dict.fromkeys(("round", "floor", "ceil"), np.positive))
_PAPERS = np.array(
    [(612, 792), (595.28, 841.89), (612, 1008), (841.89, 1190.55), (419.53, 595.28), (792, 1224)]
)
"""In points: letter, A4, legal, A3, A5 and tabloid."""
_preset = cache(preset)
_PER_IMAGE = {
    "max": partial(np.maximum.reduce, axis=-1, keepdims=True),
    "min": partial(np.minimum.reduce, axis=-1, keepdims=True),
}


@dataclass(frozen=True, eq=False)
class Free:
    """A number that a cause leaves open, or a pair of them. Its price is how little weight a value has."""

    name: str
    usual: float
    """The middle of its range. One of 0 is an offset in pixels, and any other is a factor."""
    rounds: Mapping[Any, float] = field(default_factory=dict)
    """The values that people choose, with their shares of the weight."""
    other: float = 1.0
    """The share that is spread over all other values."""
    power: int = -1
    """The lines are linear in this power of it. With 0 they are in none, and only round values are tried."""
    axes: tuple[int, ...] = ()
    """Of a pair, the axes that are free. On the other it has no effect."""
    spread: float = 0.45
    least: float = 0.0

    @cached_property
    def start(self) -> Floats:
        neutral = float(bool(self.usual))
        return (
            np.where(np.isin((0, 1), self.axes), self.usual, neutral) if self.axes else np.array([self.usual])
        )

    def log_density(self, value: Floats, side: float) -> Floats:
        """Logistic, in an offset's share of the image's side or in a factor's logarithm."""
        if self.usual:
            width, z = self.spread * value, np.log(np.where(value > self.least, value, np.nan) / self.usual)
        else:
            width, z = np.full_like(value, self.spread * side), value / side - 0.1
        density: Floats = -2 * np.logaddexp(z / self.spread / 2, -z / self.spread / 2) - np.log(width)
        return density


_SIDE = Free(
    "side",
    640.0,
    dict.fromkeys((*range(100, 2001, 50), *range(112, 2049, 16)), 0.0002)
    | dict.fromkeys(range(128, 2049, 32), 0.0035)
    | dict.fromkeys((256, 300, 336, 608, 896, 960), 0.012)
    | dict.fromkeys((224, 384, 448, 768, 800), 0.022)
    | dict.fromkeys((320, 416, 512, 1024, 1280), 0.06)
    | {640: 0.28},
    other=0.06,
)
_FRACTIONS = {Fraction(p, q) for p, q in product(range(1, 6), repeat=2)} - {1}
_RATIO = Free("ratio", 0.9, {float(f): 0.25 / (f.numerator * f.denominator) ** 1.4 for f in _FRACTIONS}, 0.6)
_ANY_RATIO = replace(_RATIO, rounds={}, other=1.0)
_SCREENS = (
    (1280, 720),
    (1920, 1080),
    (640, 480),
    (1024, 768),
    (1280, 800),
    (1366, 768),
    (640, 360),
    (800, 600),
)
_CANVAS = Free(
    "canvas", 900.0, {s[::way]: w for s in _SCREENS for way, w in ((1, 0.05), (-1, 0.01))}, 0.5, -1, (0, 1)
)
_ANY_CANVAS = replace(_CANVAS, rounds={}, other=1.0)
_CORNER = Free("corner", 0.0, power=1, axes=(0, 1), spread=0.12)
_GROWN = Free("grown", 1.25, power=1, spread=0.1, least=1.0)
_SLIP = Free("slip", 1.0, {1: 0.5, -1: 0.5}, 0.0, 0)
_ROUNDED = replace(_SLIP, rounds={1: 0.8, 0.5: 0.2})
"""Half of an odd padding may be rounded up, or not at all."""


@dataclass(frozen=True, eq=False)
class Cause:
    weight: float
    name: str
    """What the numbers were measured on, to follow "pixels of". It and `remark` have gaps for `wording`."""
    lines: tuple[str, ...] = ()
    free: tuple[Free, ...] = ()
    remark: str = ""
    relative: bool = False
    has_units: bool = False
    """Whether `name` says what the units are."""
    plain: bool = False
    """Whether it is the image itself."""
    turns: Mapping[int, float] | None = None
    """Its own weights for EXIF orientations."""
    model: str = ""
    planned: Callable[[Size], Floats] | None = None
    """A model's `scale`, `pad` and `canvas` for an image."""

    def run(
        self, xy: Floats, size: Floats, values: Mapping[str, Any], smooth: bool = False
    ) -> dict[str, Any]:
        """The names after its lines. Arrays have any leading axes. `smooth` leaves rounding out."""
        return run(self.lines, np=_SMOOTH if smooth else np, xy=xy, size=size, **_PER_IMAGE, **values)


def causes(written: Written, size: Size, model: Recipe | None, doubt: float) -> list[Cause]:
    """`doubt` scales the weight of every guess."""
    says = written.says.units
    known = box_units(model.base_family, model.processor) if model else None
    is_trained = says == "auto" and known in FULL_SCALE
    units = dict(stated_first(_UNITS, known if known and is_trained else says))
    units["pixels"] *= doubt if is_trained else 1
    full = _full(*(units[name] / 0.55 for name in FULL_SCALE))
    found = [
        Cause(0.2, "the image", plain=True),
        Cause(0.25, "the image", ("xy = xy / full * size",), (full,), relative=True, plain=True),
    ]
    found += _guesses(full, size, written.is_reply, doubt, doubt * (0.1 if model else 1))
    if model:
        found += _of_model(model, model.name, 0.04 if is_trained else 0.45, size, full)
    if all(written.declared) and sorted(written.declared) != sorted(size):
        declared = replace(_CANVAS, rounds={written.declared: 1.0}, other=0.0, power=0)
        name = "a {copy} copy, the size that the file declares"
        found.append(Cause(0.25, name, ("xy = xy / canvas * size",), (declared,)))

    def in_units(cause: Cause) -> Cause:
        own: Units = "fractions" if cause.relative else "pixels"
        has_full = any(free.name == "full" for free in cause.free)
        return cause if has_full else replace(cause, weight=cause.weight * units[own] / _UNITS[own])

    return list(map(in_units, found))


@lru_cache(maxsize=32)
def _full(*weights: float) -> Free:
    return Free("full", 1000.0, dict(zip(FULL_SCALE.values(), weights, strict=True)), 0.0)


@lru_cache(maxsize=32)
def _guesses(full: Free, size: Size, is_reply: bool, doubt: float, of_canvases: float) -> tuple[Cause, ...]:
    """They are kept, as the numbers and the truth change more often than the image's size."""
    groups = (of_canvases, _canvases(full, is_reply)), (doubt, _others(full, size))
    return tuple(replace(cause, weight=cause.weight * share) for share, group in groups for cause in group)


def _canvases(full: Free, is_reply: bool) -> Iterator[Cause]:
    """The usual ways of making a model's input, at any size."""
    fit, centre = "scale = side / max(size)", "pad = np.floor((canvas - np.round(size * scale)) / 2)"
    to_stride = "canvas = np.ceil(np.round(size * scale) / 32) * 32"
    square = "canvas = side * np.ones(2)"
    in_view = ("scale = min(canvas / size)", centre)
    for weight, lines, free in (
        (0.063, (fit, square, centre), _SIDE),
        (0.028, (fit, to_stride, centre), replace(_SIDE, other=0.0)),
        (0.008, ("scale = side / min(size)", square, centre), _SIDE),
        (0.004, in_view, replace(_CANVAS, power=0)),
    ):
        yield from _undoings(Cause(weight, "{input}", lines, (free,)), full)
    yield Cause(0.054, "the image squashed to {copy}", ("xy = xy / side * size",), (_SIDE,))
    yield Cause(0.026, "a {copy} copy", ("xy = xy / side * max(size)",), (_SIDE,), "{factor}")
    yield Cause(0.005, "a {copy} copy", ("xy = xy / side * min(size)",), (_SIDE,), "{factor}")
    tried = (replace(_SIDE, power=0),)
    squash = (fit, square, centre, "xy = (xy * scale + pad) / canvas * size")
    yield Cause(0.004, "the image", squash, tried, "but a squash to {canvas} was undone as a letterbox")
    lines = (fit, to_stride, "gap = np.floor((side - canvas) / 2) / scale")
    for sign, true, taken in (("+", "{canvas}", "{side}×{side}"), ("-", "{side}×{side}", "{canvas}")):
        remark = f"but a {true} letterbox was undone as a {taken} one"
        yield Cause(0.002, "the image", (*lines, f"xy = xy {sign} gap"), tried, remark)
    fit = "scale = np.minimum(800 / min(size), 1333 / max(size))  # as most detectors resize"
    yield Cause(0.007, "a {copy} copy", (fit, "xy = xy / np.round(size * scale) * size"), (), "{factor}")
    name = "qwen2.5-vl"
    for budget, weight in (
        {0: 0.01, 1280: 0.014} | dict.fromkeys((256, 512, 768, 1024, 2048), 0.002)
    ).items():
        overrides = {"max_pixels": budget * 28**2} if budget else {}
        planned = lru_cache(maxsize=64)(partial(_planned, _preset(name, **overrides), 1))
        title = "{input}" + "".join(f" at {key}={value}" for key, value in overrides.items())
        weight *= 5 if is_reply else 1
        yield Cause(weight, title, ("xy = xy / scale",), model=name, planned=planned)


def _undoings(canvas: Cause, full: Free) -> Iterator[Cause]:
    """Numbers on a canvas whose lines give `scale`, `pad` and `canvas`, or brought back from it wrongly."""
    border, slipped = "but the {border} of {input} was ", "but {input} was undone with {slipped}"
    for share, line, power, more, remark in (
        (1, "(xy - pad) / scale", -1, (), ""),
        (1.2, "(xy / full * canvas - pad) / scale", 0, (full,), ""),
        (0.3, "(xy / size * canvas - pad) / scale", 0, (), "but {input} was undone as a squash"),
        (0.3, "xy - pad / scale", 0, (), border + "left in"),
        (0.35, "xy / full * size - pad / scale", 0, (full,), border + "left in"),
        (0.04, "xy + pad - pad / scale", 1, (), border + "taken off after scaling"),
        (0.03, "xy + pad / scale", 0, (), border + "taken off twice"),
        (0.04, "xy * scale + pad", 1, (), "but {input} was undone twice"),
        (0.02, "((xy - pad) / scale - pad) / scale", 0, (), "but {input} was applied twice"),
        (0.1, "xy + (canvas - np.round(size * scale)) % 2 * slip / scale", 0, (_ROUNDED,), slipped),
        (0.02, "xy + (pad != 0) * slip / scale", 0, (_SLIP,), slipped),
    ):
        free = tuple(replace(one, power=power if one.power else 0) for one in canvas.free)
        yield replace(
            canvas,
            weight=canvas.weight * share,
            name="the image" if remark else canvas.name,
            lines=(*canvas.lines, f"xy = {line}"),
            free=(*free, *more),
            remark=remark or "{padding}",
            relative=full in more,
        )


def _others(full: Free, size: Size) -> Iterator[Cause]:
    """Scales and offsets that need no model."""

    def cause(
        weight: float, name: str, line: str, *free: Free, remark: str = "", unit: bool = False
    ) -> Cause:
        return Cause(weight, name, (f"xy = {line}",), free, remark, unit or full in free)

    yield cause(0.06, "a {copy} copy", "xy / ratio", _RATIO, remark="{factor}")
    yield cause(0.014, "a {copy} copy", "xy / canvas * size", _CANVAS, remark="{factor}")
    yield cause(0.04, "{crop}", "xy + corner", _CORNER)
    yield cause(0.012, "{crop}", "xy / ratio + corner", _RATIO, _CORNER, remark="{factor}")
    zoom = Free("zoom", 0.9, axes=(0, 1))
    yield cause(0.008, "a {copy} copy", "xy / zoom", zoom, remark="{factor}")
    yield cause(0.004, "{crop}", "xy / zoom + corner", zoom, _CORNER, remark="{factor}")
    crop = replace(_ANY_CANVAS, power=1)
    yield cause(
        0.003, "a {canvas} crop that starts at {corner}", "xy * canvas + corner", crop, _CORNER, unit=True
    )
    yield cause(0.003, "a {canvas} picture, where the image starts at 0, 0", "xy * canvas", crop, unit=True)
    for axis in (0, 1):
        bars = replace(_CORNER, axes=(axis,))
        yield cause(0.004, "{crop}", "xy + corner", bars)
        yield cause(0.005, "{crop}", "xy / ratio + corner", _ANY_RATIO, bars, remark="{factor}")

    for axes in ((0,), (1,), (0, 1)):
        grown, batch = replace(_GROWN, axes=axes), "the image padded to {grown}, as in a batch"
        yield cause(0.004, batch, "xy * grown * size", grown, unit=True)
        yield cause(
            0.004,
            "the image",
            "xy * grown",
            grown,
            remark="but too small, having been normalised on " + batch,
        )
        remark = "but too large, having been multiplied by the size of " + batch
        yield cause(0.002, "the image", "xy / grown", replace(grown, power=-1), remark=remark)
    lines = ("canvas = np.ceil(size / 32) * 32", "xy = xy / full * canvas")
    yield Cause(0.003, "the image padded to {canvas}, as in a batch", lines, (full,), relative=True)

    swapped = "scaled with its width and height swapped"
    yield cause(0.007, "the image", "xy * size / np.flip(size, -1)", remark=swapped)
    yield cause(0.004, "the image", "xy * np.flip(size, -1) / size", remark=swapped)
    yield cause(0.005, "the image", "xy / full * np.flip(size, -1)", full, remark=swapped)
    remark = "but x and y were both divided by its {longer}, as on a square padded at the far end"
    yield cause(0.027, "the image", "xy / full * max(size)", full, remark=remark)
    yield cause(
        0.004,
        "the image",
        "xy / full * min(size)",
        full,
        remark="but x and y were both divided by its {shorter}",
    )
    yield cause(0.003, "the image", "xy * size * size", remark="but divided by its size twice", unit=True)
    yield cause(
        0.003, "the image", "xy / size", remark="but multiplied by its size, as if they were normalised"
    )

    usual = dict.fromkeys((96, 100, 120, 144, 150, 200, 300, 400, 600), 0.05)
    dpis = (max(size) * 72 / _PAPERS[:, 1]).round()
    on_paper = dpis[(np.abs(dpis[:, None] / 72 * _PAPERS - sorted(size)).max(axis=1) < 3) & (dpis > 72)]
    dpi = Free("dpi", 150.0, usual | {n: 10.0 if n in usual else 3.0 for n in on_paper}, 0.1, 1)
    pdf = cause(0.004, "PDF points of a {copy} page, rendered at {dpi} dpi", "xy * dpi / 72", dpi)
    yield replace(pdf, turns={1: 1.0, 4: 1.0}, has_units=True)
    yield replace(cause(0.001, "inches of a page rendered at {dpi} dpi", "xy * dpi", dpi), has_units=True)
    device = cause(0.002, "normalised to −1 to 1 on the image", "(xy + 1) / 2 * size", unit=True)
    yield replace(device, turns={1: 1.0, 4: 1.0}, has_units=True)


def _of_model(model: Recipe, name: str, weight: float, size: Size, full: Free) -> list[Cause]:
    plan = model.plan_one(size)
    turn = _ORIENTATIONS[bool(plan.mapping().swapped[0]), *plan.mapping().mirrored()]
    turns = None if turn == 1 else {turn: 1.0}
    canvas = Cause(weight, "{input}", turns=turns, model=name, planned=partial(_planned, model, turn))
    scale, pad, extent = _planned(model, turn, turned_size(size, turn))
    # Without padding, or with none before the photo, the later ways are no mistakes.
    ways = None if pad.any() else 1 if turn == 1 and np.allclose(scale * size, extent) else 3
    return list(_undoings(canvas, full))[:ways]


def _planned(model: Recipe, turn: int, stored: Size) -> Floats:
    size = turned_size(stored, turn)
    plan = model.plan([size])
    if plan.refused[0]:
        return np.full((3, 2), np.nan)
    corner, far = plan.to_model([0, 0, *size]).reshape(2, 2)
    return np.array([(far - corner) / stored, corner.round(6), plan.canvas.size.at(0)])
