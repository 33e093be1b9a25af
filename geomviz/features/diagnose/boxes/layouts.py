"""What the numbers of a row may be: their order, their form, a wrong conversion, and an angle's convention.

A layout is the lines of numpy that make points `xy` of a row. The search runs the lines that the fix shows.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cache
from itertools import compress, permutations, product
from types import CodeType
from typing import Any, TypeVar

import numpy as np

from geomviz.core.arrays import Floats
from geomviz.formats.boxes.decide import as_corners
from geomviz.formats.boxes.reading import FORM_TITLES, Form, Order, Reading
from geomviz.formats.boxes.written import Written

T = TypeVar("T")

_XY, _YX = (0, 1, 2, 3), (1, 0, 3, 2)
_ORDERS = dict.fromkeys(permutations(_XY), 0.0003) | {
    _XY: 0.75, _YX: 0.25, (0, 2, 1, 3): 0.02, (1, 2, 3, 0): 0.02, (1, 3, 0, 2): 0.008, (0, 3, 2, 1): 0.01,
    (2, 1, 0, 3): 0.005,
}  # fmt: skip
_SIZE_ORDERS = {(0, 1, 3, 2): 0.02, (1, 0, 2, 3): 0.01, (2, 3, 0, 1): 0.004}
"""Of the forms that hold a width and a height, beside x first and y first."""
_FORMS: Mapping[Form, float] = {"corners": 0.5, "corner-size": 0.27, "centre-size": 0.23}
_NAMES = {"corners": "x1 y1 x2 y2", "corner-size": "x y w h", "centre-size": "cx cy w h"}
_MISTAKEN = {
    ("centre-size", "corner-size"): "the centre was taken for a corner",
    ("corner-size", "centre-size"): "a corner was taken for the centre",
}


@cache
def _compiled(lines: tuple[str, ...]) -> CodeType:
    return compile("\n".join(lines), "<fix>", "exec")


def run(lines: tuple[str, ...], **names: Any) -> dict[str, Any]:
    """The names after the lines have run. Only lines that this package wrote get here."""
    scope = {"np": np, **names}
    exec(_compiled(lines), scope)
    return scope


def stated_first(usual: Mapping[T, float], stated: T) -> Mapping[T, float]:
    """Weights that favour what the file's format states."""
    return {key: weight / 5 for key, weight in usual.items()} | {stated: 0.6} if stated in usual else usual


@dataclass(frozen=True)
class Layout:
    weight: float
    columns: tuple[int, ...]
    """For each number as written, its place among the form's own."""
    form: Form
    steps: tuple[str, ...]
    remark: str = ""
    plain_only: bool = False
    """Whether it is tried on the image alone, and on no canvas."""
    relative: bool | None = None
    """Whether it needs relative units or pixels, if it needs either."""
    rotated: bool = False
    outlined: bool = False
    """Whether a row is the box around a shape, and so has no form that the user would know."""

    @property
    def points(self) -> bool:
        return len(self.columns) == 2

    @property
    def order(self) -> Order:
        return "yx" if self.columns[0] % 2 else "xy"

    @property
    def title(self) -> str:
        """Such as "xywh", or with y first "yxhw"."""
        if self.points or self.outlined:
            return "points" if self.points else "shapes"
        if self.form == "corners" and self.columns not in (_XY, _YX):
            return "edges"
        return "".join(_NAMES[self.form].split()[n].rstrip("12") for n in self.columns)

    def described(self) -> str:
        if self.points or self.outlined:
            return "y, x (y first)" if self.order == "yx" else "x, y"
        own = Reading(form=self.form).numbers().split(", ")
        names = ", ".join([*(own[n] for n in self.columns), *["angle"] * self.rotated])
        if self.title == "edges":
            return f"{names} ({', '.join(('left', 'top', 'right', 'bottom')[n] for n in self.columns)})"
        return f"{names} (y first)" if self.order == "yx" else names

    def lines(self, start: int = 0) -> tuple[str, ...]:
        """`start` is the column of `rows` at which the numbers begin."""
        own = ["x", "y"] if self.points else _NAMES[self.form].split()
        names = [*(own[n] for n in self.columns), *["angle"] * self.rotated]
        return f"{', '.join(names)} = rows[:, {start or ''}:{start + len(names)}].T", *self.steps

    def xy(self, rows: Floats, sizes: Floats) -> Floats:
        """For each row its point, two corners or four, in the units of the numbers."""
        xy: Floats = run(self.lines(), rows=rows, size=sizes[:, None], width=sizes[:, 0], height=sizes[:, 1])[
            "xy"
        ]
        return xy


def layouts(written: Written, doubt: float) -> list[Layout]:
    """`doubt` makes the odd ones rarer still."""
    says = written.says
    orders = stated_first(_ORDERS, {"xy": _XY, "yx": _YX}.get(says.order, ()))
    if written.points:
        step = ("xy = np.column_stack([x, y]).reshape(-1, 1, 2)",)
        return [Layout(orders[columns], columns[:2], "corners", step) for columns in (_XY, _YX)]
    if written.outlined:
        return [replace(_plain(orders[columns], columns, "corners"), outlined=True) for columns in (_XY, _YX)]
    forms = stated_first(_FORMS, says.form)
    found = [
        _plain(orders[columns] * forms[form], columns, form)
        for columns, form in product(orders, forms)
        if form == "corners" or columns in (_XY, _YX)
    ]
    found += [
        _plain(weight * forms[form], columns, form)
        for (columns, weight), form in product(_SIZE_ORDERS.items(), forms)
        if form != "corners"
    ]
    usual = [layout for layout in found if layout.columns == _XY]
    turned = [one for layout in usual for one in _rotated(layout, says)] if written.turned else []
    found += [one for layout in usual for one in (*_converted(layout), *_by_the_wrong_side(layout))]
    is_odd = [bool(one.remark) or one.columns not in (_XY, _YX) for one in found]
    upright = 1 - written.turned
    shares = (
        ([one for one, odd in zip(found, is_odd, strict=True) if not odd], upright),
        ([*compress(found, is_odd)], upright * doubt**2),
        (turned, written.turned),
    )
    return [replace(one, weight=one.weight * share) for group, share in shares for one in group]


def _to_corners(form: Form) -> Floats:
    return as_corners(np.eye(4), "xy", form).T


def _corners_line(matrix: Floats, form: Form) -> str:
    def total(factors: Floats) -> str:
        terms = [f"{k:g} * {name}" for k, name in zip(factors, _NAMES[form].split(), strict=True) if k]
        return f" {' + '.join(terms)}".replace("+ -", "- ").replace(" 1 * ", " ").replace("-1 * ", "-")[1:]

    return f"xy = np.column_stack([{', '.join(map(total, matrix.round(9)))}]).reshape(-1, 2, 2)"


def _plain(weight: float, columns: tuple[int, ...], form: Form) -> Layout:
    return Layout(weight, columns, form, (_corners_line(_to_corners(form), form),))


def _converted(layout: Layout) -> Iterator[Layout]:
    """Boxes that were converted to this form from one that they did not have."""
    form = layout.form
    for true, taken in permutations(_FORMS, 2):
        if taken == form:
            continue
        matrix = _to_corners(true) @ np.linalg.inv(_to_corners(taken)) @ _to_corners(form)
        was, source, target = (FORM_TITLES[one] for one in (true, taken, form))
        if true == form:
            what, share = f"the conversion from {source} to {target} was made twice", 0.01
        else:
            what = _MISTAKEN.get((true, taken), f"{was} was taken for {source}")
            what, share = f"{what} in the conversion to {target}", 0.025
        steps = (_corners_line(matrix, form),)
        yield replace(layout, weight=layout.weight * share, steps=steps, remark=f"but {what}")
    if form == "corner-size":
        raised, remark = ("y = y - h", *layout.steps), "but y is the box's other edge"
        yield replace(layout, weight=layout.weight * 0.01, steps=raised, remark=remark)


def _by_the_wrong_side(layout: Layout) -> Iterator[Layout]:
    names, titles = _NAMES[layout.form].split(), layout.described().split(", ")
    for wrong, verb in product([(0,), (1,), (2,), (3,), (1, 2), (2, 3)], ("divided", "multiplied")):
        sides = {n: ("height", "width") if n % 2 == 0 else ("width", "height") for n in wrong}
        ratios = {n: " / ".join(pair if verb == "divided" else pair[::-1]) for n, pair in sides.items()}
        steps = (*(f"{names[n]} = {names[n]} * {ratio}" for n, ratio in ratios.items()), *layout.steps)
        what = " and ".join(f"{titles[n]} was {verb} by the image's {pair[0]}" for n, pair in sides.items())
        yield Layout(layout.weight * 0.008, _XY, layout.form, steps, f"but {what}", True, verb == "divided")


def _rotated(layout: Layout, says: Reading) -> Iterator[Layout]:
    units = stated_first({"degrees": 0.5, "radians": 0.5}, says.angle)
    ways = stated_first({"clockwise": 0.6, "anticlockwise": 0.4}, says.angle_direction)
    pivots = {"its centre": "z.mean(axis=1, keepdims=True)"}
    pivots |= {"its first corner": "z[:, :1]"} if layout.form == "corner-size" else {}
    for unit, way, upright, pivot, relative in product(units, ways, (False, True), pivots, (False, True)):
        angle = "-" * (way == "anticlockwise") + ("np.radians(angle)" if unit == "degrees" else "angle")
        steps = (
            *layout.steps,
            *["xy = xy * size  # a turn keeps its angle only in pixels"] * relative,
            "z = xy[:, [0, 1, 1, 0], 0] + 1j * xy[:, [0, 0, 1, 1], 1]  # the four corners",
            f"pivot, turn = {pivots[pivot]}, {angle}{' + np.pi / 2' * upright}",
            "z = pivot + (z - pivot) * np.exp(1j * turn)[:, None]",
            f"xy = np.stack([z.real, z.imag], axis=-1){' / size' * relative}",
        )
        remark = f"each turned {way} about {pivot} by an angle in {unit}"
        remark += " that counts from the y axis, so width and height change places" * upright
        weight = layout.weight * units[unit] * ways[way] * (0.2 if upright else 0.8)
        weight *= 3 if layout.form == "centre-size" else 0.3
        yield Layout(weight, _XY, layout.form, steps, remark, relative=relative, rotated=True)
