"""What a map of one recipe can show, and how great a jump in it is a cliff."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from geomviz.core.arrays import Bools, Ints
from geomviz.geometry.disagreement import Placement, main_placement
from geomviz.geometry.plan import Plan

Values = NDArray[np.signedinteger[Any]]

_ROWS = 2**11
"""A grid is stored as one number that sorts by tiles: their count times this, plus the rows."""


@dataclass(frozen=True)
class Quantity:
    title: str
    measure: Callable[[Plan], Ints]
    """A whole number, at least 0, for each size."""
    text: Callable[[int], str]
    is_cliff: Callable[[Values, Values], Bools]
    """Of the lesser and the greater of two neighbours."""
    cliff: str
    """The same in words."""
    is_amount: bool = True

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickled by name, as its functions have none."""
        return _named, (self.title.lower(),)


def _named(name: str) -> Quantity:
    return QUANTITIES[name]


def _grid(plan: Plan) -> Ints:
    x, y, _ = main_placement(plan)
    return np.broadcast_to(x.tiles * y.tiles * _ROWS + y.tiles, len(plan))


def _grid_text(value: int) -> str:
    tiles, rows = divmod(value, _ROWS)
    return f"{rows}×{tiles // max(rows, 1)}"


def _padding_percent(plan: Plan) -> Ints:
    """Rounded up, so that 0 means none at all."""
    x, y, _ = Placement.of(plan.canvas)
    picture, whole = np.maximum(x.high - x.low, 0) * np.maximum(y.high - y.low, 0), x.size * y.size
    return np.asarray(np.ceil(100 * (whole - picture) / np.maximum(whole, 1) - 1e-9), dtype=np.int64)


QUANTITIES = {
    "tokens": Quantity(
        "Tokens",
        lambda plan: plan.tokens,
        "{:,}".format,
        lambda low, high: high - low > low // 10,
        "over 10% more",
    ),
    "grid": Quantity("Grid", _grid, _grid_text, np.not_equal, "another grid", is_amount=False),
    "padding": Quantity(
        "Padding", _padding_percent, "{}%".format, lambda low, high: high - low > 5, "over 5 points more"
    ),
}
