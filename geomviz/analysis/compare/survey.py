"""One recipe over a range of sizes: its tokens, grid or padding, and the cliffs between them."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from geomviz.analysis.compare.aspects import name_of
from geomviz.analysis.compare.sizes import Size, SizeRange
from geomviz.core.arrays import Bools, Bytes, Ints
from geomviz.core.errors import InputError
from geomviz.core.result import Columns, Finding, Metric, Result, Table
from geomviz.core.words import count, percent, size_text
from geomviz.geometry.disagreement import Placement, main_placement
from geomviz.geometry.plan import Plan
from geomviz.recipes.recipe import Recipe

MAX_BANDS = 12
MAX_NAMED_GRIDS = 9
_REFUSED = -1
_ORDINARY_SIDE, _ORDINARY_RATIO = 200, 2.5
_AXES = "rows × columns"
_COLUMNS = 2**16
"""A grid is stored as one number: rows times this, plus columns."""

Values = NDArray[np.signedinteger[Any]]


@dataclass(frozen=True)
class Quantity:
    title: str
    measure: Callable[[Plan], Ints]
    """A whole number, at least 0, for each size."""
    text: Callable[[int], str]
    is_cliff: Callable[[Values, Values], Bools]
    """Of the lesser and the greater of two neighbours."""
    cliff: str
    ordered: bool = True


def _grid(plan: Plan) -> Ints:
    x, y, _ = main_placement(plan)
    return np.broadcast_to(y.tiles * _COLUMNS + x.tiles, len(plan))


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
    "grid": Quantity(
        "Grid",
        _grid,
        lambda n: "{}×{}".format(*divmod(n, _COLUMNS)),
        np.not_equal,
        "another grid",
        ordered=False,
    ),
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
class Survey(Result):
    name: str
    quantity: Quantity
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

    def text_at(self, cell: tuple[int, int]) -> str:
        value = int(self.values[cell])
        return "refused" if value == _REFUSED else self.quantity.text(value)

    def headline(self) -> Sequence[Metric]:
        ends = dict.fromkeys(self.quantity.text(int(value)) for value in self.distinct[[0, -1]])
        title, kinds = self.quantity.title, count(len(self.distinct), "value")
        metrics = [
            Metric(title, " to ".join(ends), kinds) if self.quantity.ordered else Metric(title, kinds, _AXES),
            Metric("Refused", percent(self.refused / len(self.sizes)), f"of sizes from {self.sizes}"),
        ]
        if cliff := self.steepest:
            where = " → ".join(map(size_text, cliff.sizes))
            metrics.insert(1, Metric("Steepest cliff", " → ".join(cliff.values), where))
        return metrics

    def numbers(self) -> Mapping[str, Any]:
        return {
            "shows": self.quantity.title.lower(),
            **self.sizes.numbers(),
            "bands": self.bands,
            "share_refused": self.refused / len(self.sizes),
            "steepest_cliff": self.steepest,
        }

    def tables(self) -> Sequence[Table]:
        columns: Columns = {
            self.quantity.title: [band.label for band in self.bands],
            "Sizes": [band.count for band in self.bands],
            "Share": [percent(band.count / len(self.sizes)) for band in self.bands],
            "Example": [size_text(band.example) for band in self.bands],
        }
        return [Table("Bands", lambda: columns)]


def survey(recipe: Recipe, sizes: SizeRange, show: str) -> Survey:
    findings = []
    if show == "tokens" and not recipe.plan(()).token_parts:
        show = "padding"
        findings.append(Finding(f"{recipe.name} has no image tokens, so the map shows its padding."))
    quantity = QUANTITIES[show]

    def measure(chunk: Ints) -> Values:
        plan = recipe.plan(chunk)
        values = np.where(plan.refused, _REFUSED, quantity.measure(plan))
        return values.astype(np.int32) if values.max() < 2**31 else values

    values = sizes.map(measure)
    refused = values == _REFUSED
    if refused.any():
        size = sizes.ordinary(refused)
        refusal = f"{recipe.name} refuses {size_text(size)}. {recipe.plan([size]).refusal()}"
        if refused.all():
            raise InputError(f"Every size from {sizes} is refused. {refusal}")
        findings.append(Finding(refusal))
    distinct, counts = np.unique(values[~refused], return_counts=True)
    labels, codes = (_ranges if quantity.ordered else _commonest)(values, distinct, counts, quantity)
    cliffs, steepest = _cliffs(values, sizes, quantity)
    if steepest:
        (low, high), (before, after) = map(size_text, steepest.sizes), steepest.values
        text = f"One pixel takes the {quantity.title.lower()} from {before} at {low} to {after} at {high}."
        findings.insert(0, Finding(text, "warning"))
    return Survey(
        findings=tuple(findings),
        name=name_of(recipe),
        quantity=quantity,
        sizes=sizes,
        values=values,
        distinct=distinct,
        bands=tuple(_bands(labels, codes, sizes)),
        codes=codes,
        refused=int(np.count_nonzero(refused)),
        cliffs=cliffs,
        steepest=steepest,
    )


def _ranges(values: Values, distinct: Values, counts: Ints, quantity: Quantity) -> tuple[list[str], Bytes]:
    """A band for each value if they are few; else for ranges that hold about as many sizes each."""
    starts = np.arange(len(distinct))
    if len(distinct) > MAX_BANDS:
        before = np.cumsum(counts) - counts
        starts = np.unique(before * MAX_BANDS // counts.sum(), return_index=True)[1]
    codes = np.zeros(values.shape, dtype=np.uint8)
    labels = []
    for run in np.split(distinct, starts[1:]):
        codes += values >= run[0]
        labels.append(" to ".join(dict.fromkeys(quantity.text(int(value)) for value in run[[0, -1]])))
    return labels, codes


def _commonest(values: Values, distinct: Values, counts: Ints, quantity: Quantity) -> tuple[list[str], Bytes]:
    """A band for each of the commonest values, and one for the rest."""
    named = np.sort(distinct[np.argsort(-counts, kind="stable")[:MAX_NAMED_GRIDS]])
    codes = (values != _REFUSED) * np.uint8(len(named) + 1)
    for code, value in enumerate(named, 1):
        codes[values == value] = code
    others = ["other"] if len(distinct) > len(named) else []
    return [*(quantity.text(int(value)) for value in named), *others], codes


def _bands(labels: Sequence[str], codes: Bytes, sizes: SizeRange) -> Iterator[Band]:
    for code, label in enumerate(labels, 1):
        marked = codes == code
        yield Band(label, int(np.count_nonzero(marked)), sizes.ordinary(marked))


def _cliffs(values: Values, sizes: SizeRange, quantity: Quantity) -> tuple[Bools, Cliff | None]:
    """Where the cliffs are, and the steepest: among sizes of ordinary shape, if any of those has one."""
    cliffs = np.zeros(values.shape, dtype=np.bool_)
    found = []
    for down, across in ((0, 1), (1, 0)):
        later, earlier = values[down:, across:], values[: len(values) - down, : values.shape[1] - across]
        rows, columns = np.divmod(np.flatnonzero(later != earlier), max(later.shape[1], 1))
        low, high = np.sort([earlier[rows, columns], later[rows, columns]], axis=0)
        steep = (low != _REFUSED) & quantity.is_cliff(low, high)
        rows, columns = rows[steep], columns[steep]
        cliffs[rows + down, columns + across] = True
        found.append(np.stack([rows, columns, rows + down, columns + across, (high - low)[steep]]))
    row, column, next_row, next_column, jump = np.hstack(found)
    if not (len(jump) and quantity.ordered):
        return cliffs, None
    width, height = column + sizes.widths.start, row + sizes.heights.start
    short, long = np.minimum(width, height), np.maximum(width, height)
    best = np.lexsort((long, -jump, (short < _ORDINARY_SIDE) | (long > _ORDINARY_RATIO * short)))[0]
    low_cell, high_cell = sorted(
        [(row[best], column[best]), (next_row[best], next_column[best])], key=lambda cell: int(values[cell])
    )
    texts = quantity.text(int(values[low_cell])), quantity.text(int(values[high_cell]))
    return cliffs, Cliff((sizes.size_at(*low_cell), sizes.size_at(*high_cell)), texts)
