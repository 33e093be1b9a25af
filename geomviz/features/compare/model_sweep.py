"""One recipe over a range of sizes: its tokens, grid or padding, and the cliffs between them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from geomviz.core.arrays import Bools, Bytes, Ints
from geomviz.core.errors import InputError
from geomviz.core.result import Columns, Finding, Metric, Result, Table
from geomviz.core.words import count, percent, size_text
from geomviz.differences.aspects import name_of
from geomviz.features.compare.sizes import Size, SizeRange
from geomviz.geometry.placement import Placement, main_placement
from geomviz.geometry.plan import Plan
from geomviz.recipes.recipe import Recipe

Values = NDArray[np.signedinteger[Any]]

_ROWS = 2**11
"""A grid is stored as one number that sorts by tiles: their count times this, plus the rows."""
MAX_BANDS = 12
_REFUSED = -1
_ORDINARY_SIDE, _ORDINARY_RATIO, _USUAL_SIDE = 200, 2.5, 640


class Quantity(NamedTuple):
    title: str
    measure: Callable[[Plan], Ints]
    """A whole number, at least 0, for each size."""
    text: Callable[[int], str]
    is_cliff: Callable[[Values, Values], Bools]
    """Of the lesser and the greater of two neighbours."""
    cliff: str
    """The same in words."""
    is_amount: bool = True

    def range_text(self, ascending: Values) -> str:
        return " to ".join(dict.fromkeys(self.text(int(value)) for value in ascending[[0, -1]]))


def _grid(plan: Plan) -> Ints:
    x, y, _ = main_placement(plan)
    return np.broadcast_to(x.tiles * y.tiles * _ROWS + y.tiles, len(plan))


def _grid_text(value: int) -> str:
    tiles, rows = divmod(value, _ROWS)
    return f"{rows}×{tiles // max(rows, 1)}"


def _padding_percent(plan: Plan) -> Ints:
    """Rounded up, so that 0 means none at all."""
    x, y, _ = Placement.of(plan.per_pass.canvas)
    picture, whole = np.maximum(x.high - x.low, 0) * np.maximum(y.high - y.low, 0), x.size * y.size
    return np.asarray(np.ceil(100 * (whole - picture) / np.maximum(whole, 1) - 1e-9), dtype=np.int64)


QUANTITIES = {
    "tokens": Quantity(
        "Tokens", lambda plan: plan.tokens, "{:,}".format, lambda a, b: b - a > a // 10, "over 10% more"
    ),
    "grid": Quantity("Grid", _grid, _grid_text, np.not_equal, "another grid", is_amount=False),
    "padding": Quantity(
        "Padding", _padding_percent, "{}%".format, lambda low, high: high - low > 5, "over 5 points more"
    ),
}


@dataclass(frozen=True)
class Band:
    """The sizes that get one colour on the map."""

    label: str
    count: int
    example: Size


@dataclass(frozen=True)
class Cliff:
    """Two sizes one pixel apart, the lesser value first."""

    sizes: tuple[Size, Size]
    values: tuple[str, str]


@dataclass(frozen=True, kw_only=True, eq=False)
class ModelSweep(Result):
    name: str
    show: str
    sizes: SizeRange
    values: Values
    distinct: Values
    """The values that occur, in order."""
    bands: tuple[Band, ...]
    codes: Bytes
    """For each size, 0 if it is refused, or else its band counted from 1."""
    refused: int
    cliffs: Bools
    """The sizes whose neighbour, one pixel narrower or lower, lies across a cliff."""
    steepest: Cliff | None

    @property
    def quantity(self) -> Quantity:
        return QUANTITIES[self.show]

    def text_at(self, cell: tuple[int, int]) -> str:
        value = int(self.values[cell])
        return "refused" if value == _REFUSED else self.quantity.text(value)

    def answer(self) -> str:
        title, values = self.quantity.title, self.quantity.range_text(self.distinct)
        if len(self.distinct) == 1:
            return f"{title}: {values} at every size that the model takes."
        return f"{title}: {values}, depending on the image's size."

    def headline(self) -> Sequence[Metric]:
        kinds = count(len(self.distinct), "value")
        metrics = [
            Metric(self.quantity.title, self.quantity.range_text(self.distinct), kinds),
            Metric("Refused", percent(self.refused / len(self.sizes)), f"of sizes from {self.sizes}"),
        ]
        if cliff := self.steepest:
            where = " → ".join(map(size_text, cliff.sizes))
            metrics.insert(1, Metric("Steepest cliff", " → ".join(cliff.values), where))
        return metrics

    def numbers(self) -> Mapping[str, Any]:
        return {
            "shows": self.show,
            **self.sizes.numbers(),
            "bands": self.bands,
            "share_refused": self.refused / len(self.sizes),
            "steepest_cliff": self.steepest,
        }

    def settings_used(self) -> Mapping[str, Any]:
        return {"max_width": self.sizes.widths[-1], "max_height": self.sizes.heights[-1]}

    def tables(self) -> Sequence[Table]:
        columns: Columns = {
            self.quantity.title: [band.label for band in self.bands],
            "Sizes": [band.count for band in self.bands],
            "Share": [percent(band.count / len(self.sizes)) for band in self.bands],
            "Example": [size_text(band.example) for band in self.bands],
        }
        return [Table("Bands", lambda: columns)]


def sweep_model(recipe: Recipe, sizes: SizeRange, show: str) -> ModelSweep:
    findings, first = [], sizes.prepare(recipe)
    if show == "tokens" and not first.token_parts:
        show = "padding"
        findings.append(Finding(f"{recipe.name} has no image tokens, so the map shows its padding."))
    quantity = QUANTITIES[show]

    def measure(chunk: Ints) -> Values:
        plan = recipe.plan(chunk)
        values = np.where(plan.refused, _REFUSED, quantity.measure(plan))
        return values.astype(np.min_scalar_type(-2 - values.max()))  # signed, and as narrow as can be

    values = sizes.map(measure)
    refused = values == _REFUSED
    if refused.any():
        size = sizes.ordinary(refused)
        refusal = f"{recipe.name} refuses {size_text(size)}. {recipe.plan([size]).refusal()}"
        if refused.all():
            raise InputError(f"Every size from {sizes} is refused. {refusal}")
        findings.append(Finding(refusal))
    distinct, counts = np.unique(values[~refused], return_counts=True)
    runs = _runs(distinct, counts)
    codes = np.zeros(values.shape, dtype=np.uint8)
    for run in runs:
        codes += values >= run[0]
    members = (codes == code for code in range(1, len(runs) + 1))
    bands = [
        Band(quantity.range_text(run), int(np.count_nonzero(marked)), sizes.ordinary(marked))
        for run, marked in zip(runs, members, strict=True)
    ]
    cliffs, steepest = _cliffs(values, sizes, quantity)
    if steepest:
        (low, high), (before, after) = map(size_text, steepest.sizes), steepest.values
        text = f"One pixel takes the {show} from {before} at {low} to {after} at {high}."
        findings.insert(0, Finding(text, "warning"))
    return ModelSweep(
        findings=(*findings, *recipe.findings, *recipe.provenance),
        name=name_of(recipe),
        show=show,
        sizes=sizes,
        values=values,
        distinct=distinct,
        bands=tuple(bands),
        codes=codes,
        refused=int(np.count_nonzero(refused)),
        cliffs=cliffs,
        steepest=steepest,
    )


def _runs(distinct: Values, counts: Ints) -> list[Values]:
    """A band for each value if they are few; else for ranges that hold about as many sizes each."""
    before = np.cumsum(counts) - counts
    _, starts = np.unique(before * MAX_BANDS // counts.sum(), return_index=True)
    return np.split(distinct, starts[1:] if len(distinct) > MAX_BANDS else len(distinct))


def _cliffs(values: Values, sizes: SizeRange, quantity: Quantity) -> tuple[Bools, Cliff | None]:
    cliffs = np.zeros(values.shape, dtype=np.bool_)
    edges = []
    for down, across in ((0, 1), (1, 0)):
        later, earlier = values[down:, across:], values[: -down or None, : -across or None]
        low = np.minimum(earlier, later)
        steep = (low != _REFUSED) & quantity.is_cliff(low, np.maximum(earlier, later))
        cliffs[down:, across:] |= steep
        cells = np.stack(np.divmod(np.flatnonzero(steep), max(steep.shape[1], 1)), axis=-1)
        edges.append(np.stack([cells, cells + np.array([down, across])], axis=1))
    pairs = np.concatenate(edges)
    return cliffs, _steepest(pairs, values, sizes, quantity) if len(pairs) and quantity.is_amount else None


def _steepest(pairs: Ints, values: Values, sizes: SizeRange, quantity: Quantity) -> Cliff:
    """Of these pairs of cells, the greatest jump at a size of ordinary shape, or else at any."""
    ends = values[pairs[..., 0], pairs[..., 1]]
    short, long = np.sort(pairs[:, 0] + (sizes.heights.start, sizes.widths.start), axis=1).T
    odd = (short < _ORDINARY_SIDE) | (long > _ORDINARY_RATIO * short)
    best = np.lexsort((abs(long - _USUAL_SIDE), -np.ptp(ends, axis=1), odd))[0]
    low, high = (tuple(cell) for cell in pairs[best, np.argsort(ends[best])])
    texts = quantity.text(int(values[low])), quantity.text(int(values[high]))
    return Cliff((sizes.size_at(*low), sizes.size_at(*high)), texts)
