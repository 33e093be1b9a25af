"""Every combination of order, form, units and frame, weighed at once, and the numpy that applies one."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import astuple, dataclass
from itertools import product
from typing import TypeVar

import numpy as np

from geomviz.core.arrays import Floats
from geomviz.core.words import number
from geomviz.features.diagnose.boxes import likelihood
from geomviz.features.diagnose.boxes.frames import CoordinateFrame, Size
from geomviz.formats.boxes.decide import as_corners
from geomviz.formats.boxes.match import upright_map
from geomviz.formats.boxes.reading import FORM_TITLES, FULL_SCALE, UNIT_TITLES, Form, Order, Reading, Units
from geomviz.geometry.boxes import Boxes, sides
from geomviz.geometry.mapping import PointMap
from geomviz.pixels.photo import turned_size

T = TypeVar("T")

_ORDERS: Mapping[Order, float] = {"xy": 0.75, "yx": 0.25}
_FORMS: Mapping[Form, float] = {"corners": 0.5, "corner-size": 0.27, "centre-size": 0.23}
_UNITS: Mapping[Units, float] = {
    "pixels": 0.45, "fractions": 0.2, 1000: 0.17, "percent": 0.08, 1024: 0.07, 999: 0.03
}  # fmt: skip
_AGAINST_THE_FORMAT = 0.2
"""Of a choice's weight, where the file's format states another."""
_SAMPLE = 10
"""How many of a file's boxes the search looks at."""
_CONTENDERS = 200
_SAME = 0.004
"""Boxes closer than this share of the image's sides are one answer."""
_TURNS = PointMap(
    *map(np.concatenate, zip(*(astuple(upright_map(n, (1, 1))) for n in range(1, 9)), strict=True))
)
"""Row n - 1 puts the unit square upright from EXIF orientation n."""
_ADD_SIZE = "xy[:, 1] += xy[:, 0]  # size to far corner"
_TO_CORNERS = {
    "corners": (),
    "corner-size": (_ADD_SIZE,),
    "centre-size": ("xy[:, 0] -= xy[:, 1] / 2  # centre to corner", _ADD_SIZE),
}


@dataclass(frozen=True)
class Choice:
    """One way to read the numbers."""

    order: Order
    form: Form
    units: Units
    frame: CoordinateFrame
    points: bool

    def corners(self, numbers: Floats, size: Size) -> Floats:
        """The boxes in pixels of the upright photo."""
        return self._to_photo(size).boxes(as_corners(numbers, self.order, self.form))

    def boxes(self, written: Boxes, size: Size) -> Boxes:
        """The same with their shapes, whose points have an order and units, but no form."""
        mapping = PointMap.of(swapped=self.order == "yx").then(self._to_photo(size))
        return written.mapped(mapping).moved_to(self.corners(written.xyxy, size))

    def _to_photo(self, size: Size) -> PointMap:
        return _to_shares([(self.units, self.frame)]).then(PointMap.of(size))

    @property
    def form_title(self) -> str:
        """Such as "xywh", or with y first "yxhw"."""
        title = FORM_TITLES[self.form]
        return title.translate(str.maketrans("xywh", "yxhw")) if self.order == "yx" else title

    def columns(self) -> str:
        names = ", ".join(self.order) if self.points else Reading(order=self.order, form=self.form).numbers()
        return f"{names} (y first)" if self.order == "yx" else names

    def described(self) -> str:
        return f"{self.columns()} {'' if self.units in FULL_SCALE else 'in '}{self.measure()}"

    def measure(self) -> str:
        """Such as "pixels of a 640×640 letterbox, padded by 140 px on top"."""
        units = f"{UNIT_TITLES[self.units]} {'on' if self.units in FULL_SCALE else 'of'} {self.frame.name}"
        return ", ".join(filter(None, [units, self.frame.remark]))


@dataclass(frozen=True, eq=False)
class RankedChoice:
    """The likeliest of some readings that give the same boxes to the eye, and the next of them."""

    choice: Choice
    twin: Choice | None
    probability: float


def search(
    numbers: Floats,
    points: bool,
    says: Reading,
    frames: Sequence[CoordinateFrame],
    target: likelihood.Target | None,
    most: int,
) -> tuple[list[RankedChoice], int, bool]:
    """The likeliest answers, how many were tried, and whether the best come nearer the target than chance.

    Among so many, some come near any box. The target belongs to the first row; points are a, b, a, b.
    """
    sample = numbers[np.linspace(0, len(numbers) - 1, min(len(numbers), _SAMPLE)).astype(int)]
    orders, units = _weights(_ORDERS, says.order), _weights(_UNITS, says.units)
    forms: Mapping[Form, float] = {"corners": 1} if points else _weights(_FORMS, says.form)
    layouts = list(product(orders, forms))
    measures = [(u, f) for f in frames for u in units if f.weight and (f.size or u == "pixels")]

    maps = _to_shares(measures)
    corners = [as_corners(sample, *layout) for layout in layouts]
    boxes = np.array([[maps.boxes(box) for box in rows] for rows in corners])
    boxes = boxes.swapaxes(1, 2)  # (layouts, maps, boxes, 4)
    prior = np.outer([orders[o] * forms[f] for o, f in layouts], [units[u] * f.weight for u, f in measures])
    before = np.log(prior) + likelihood.plausibility(boxes, np.abs(maps.scale).prod(axis=1), points)
    scores, beats_chance = before, True
    if target:
        slack = np.array([[frame.slack if u == "pixels" else 0] for u, frame in measures])
        rounding = np.minimum(np.abs(maps.scale) * (_last_digit(sample) * 0.4 + slack), 0.003)
        scores = before + target.agreement(boxes[:, :, 0], rounding)
        beats_chance = _total(scores) - _total(before) > target.by_chance() - 2

    def choice(index: int) -> Choice:
        layout, measure = divmod(index, len(measures))
        return Choice(*layouts[layout], *measures[measure], points)

    def answer(group: list[int]) -> RankedChoice:
        twin = choice(group[1]) if len(group) > 1 else None
        return RankedChoice(choice(group[0]), twin, float(np.exp(_total(scores.flat[group]) - total)))

    groups = _alike(boxes.reshape(scores.size, -1), scores.ravel())[:most]
    total = _total(scores)
    return list(map(answer, groups)), scores.size, beats_chance


def _weights(usual: Mapping[T, float], stated: T) -> Mapping[T, float]:
    if stated not in usual:
        return usual
    return {option: weight * _AGAINST_THE_FORMAT for option, weight in usual.items()} | {stated: 0.6}


def _to_shares(measures: Sequence[tuple[Units, CoordinateFrame]]) -> PointMap:
    """For each, the map from numbers to shares of the upright photo's width and height."""
    unit = [np.divide(f.size or 1, FULL_SCALE[u]) if u in FULL_SCALE else (1, 1) for u, f in measures]
    pictures = np.array([frame.picture for _, frame in measures])
    extent = sides(pictures)
    upright = _TURNS.take([frame.orientation - 1 for _, frame in measures])
    return PointMap.of(np.array(unit) / extent, -pictures[:, :2] / extent).then(upright)


def _last_digit(numbers: Floats) -> float:
    """The step to which the numbers were rounded."""
    return next((10.0**-n for n in range(6) if (numbers.round(n) == numbers).all()), 0.0)


def _total(scores: Floats) -> float:
    return float(np.logaddexp.reduce(scores, axis=None))


def _alike(boxes: Floats, scores: Floats) -> list[list[int]]:
    """The contenders in groups around the best of each, the likeliest group first."""
    left = np.argsort(-scores, kind="stable")[:_CONTENDERS]
    groups: list[list[int]] = []
    while len(left):
        same = np.abs(boxes[left] - boxes[left[0]]).max(axis=1) <= _SAME
        groups.append(left[same].tolist())
        left = left[~same]
    return sorted(groups, key=lambda group: -_total(scores[group]))


def fix_code(choice: Choice, size: Size) -> str:
    """Defines `fix(numbers)`, which gives rows of x1, y1, x2, y2, or of x, y, in the photo's pixels."""
    points = choice.points
    body = [
        f"xy = np.array(numbers, dtype=float).reshape(-1, {1 if points else 2}, 2)",
        *(["xy = xy[..., ::-1]  # y first to x first"] if choice.order == "yx" else []),
        *_TO_CORNERS[choice.form],
        *_to_photo(choice, size),
        *_turn(choice.frame.orientation, size, points),
        f"return xy.reshape(-1, {2 if points else 4})",
    ]
    return "import numpy as np\n\ndef fix(numbers):\n" + "".join(f"    {line}\n" for line in body)


def _to_photo(choice: Choice, size: Size) -> Iterator[str]:
    frame = choice.frame
    corner, extent = frame.picture[:2], tuple(sides(np.array(frame.picture)).round(6))
    stored = turned_size(size, frame.orientation)
    if frame.size and choice.units in FULL_SCALE:
        divided = f" / {FULL_SCALE[choice.units]}" if choice.units != "fractions" else ""
        yield f"xy = xy{divided} * {_pair(frame.size)}  # to pixels"
    if any(corner):
        yield f"xy = xy - {_pair(corner)}  # the photo starts here"
    if extent != stored:
        yield f"xy = xy / {_pair(extent)} * {_pair(stored)}  # to the photo's size"


def _turn(orientation: int, size: Size, points: bool) -> Iterator[str]:
    turn = upright_map(orientation, size)
    if turn.swapped[0]:
        yield "xy = xy[..., ::-1]  # the turn exchanges x and y"
    for axis in np.flatnonzero(turn.scale[0] < 0):
        corners = ":" if points else "::-1"
        yield f"xy[:, :, {axis}] = {size[axis]} - xy[:, {corners}, {axis}]  # reverse {'xy'[axis]}"


def _pair(values: Iterable[float]) -> str:
    return f"({', '.join(number(value, 4) for value in values)})"
