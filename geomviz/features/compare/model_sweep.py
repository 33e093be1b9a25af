"""One recipe over a range of sizes: its tokens, grid or padding, and the cliffs between them."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from geomviz.core.arrays import Bools, Bytes, Ints
from geomviz.core.errors import InputError
from geomviz.core.result import Columns, Finding, Metric, Result, Table
from geomviz.core.words import count, percent, size_text
from geomviz.features.compare.aspects import name_of
from geomviz.features.compare.quantities import QUANTITIES, Quantity, Values
from geomviz.features.compare.sizes import Size, SizeRange
from geomviz.recipes.recipe import Recipe

MAX_BANDS = 12
_REFUSED = -1
_ORDINARY_SIDE, _ORDINARY_RATIO, _USUAL_SIDE = 200, 2.5, 640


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
            Metric(title, " to ".join(ends), kinds),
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


def sweep_model(recipe: Recipe, sizes: SizeRange, show: str) -> ModelSweep:
    findings = []
    if show == "tokens" and not recipe.plan(()).token_parts:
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
    labels, codes = _ranges(values, distinct, counts, quantity)
    cliffs, steepest = _cliffs(values, sizes, quantity)
    if steepest:
        (low, high), (before, after) = map(size_text, steepest.sizes), steepest.values
        text = f"One pixel takes the {quantity.title.lower()} from {before} at {low} to {after} at {high}."
        findings.insert(0, Finding(text, "warning"))
    return ModelSweep(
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


def _bands(labels: Sequence[str], codes: Bytes, sizes: SizeRange) -> Iterator[Band]:
    for code, label in enumerate(labels, 1):
        marked = codes == code
        yield Band(label, int(np.count_nonzero(marked)), sizes.ordinary(marked))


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
