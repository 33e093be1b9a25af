"""A range of image sizes: how to visit all of them, and which of them make good examples."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from geomviz.core.arrays import Bools, Floats, Ints
from geomviz.core.errors import InputError
from geomviz.core.limits import MAX_SWEEP_SIZES, check_image_size
from geomviz.core.progress import tracked
from geomviz.core.words import size_text
from geomviz.geometry.plan import Plan
from geomviz.recipes.recipe import Recipe

Size = tuple[int, int]

COMMON_SIZES = (
    *((640, 480), (1920, 1080), (1280, 720), (4032, 3024), (480, 640), (1080, 1920), (3024, 4032)),
    *((1024, 768), (800, 600), (512, 512), (1024, 1024), (640, 640), (224, 224), (1600, 1200), (1170, 2532)),
    *((2560, 1440), (3840, 2160), (6000, 4000), (2480, 3508), (8064, 6048)),
)
"""Of cameras, screens, scans and data sets; the most familiar first."""

_QUICK_REACH, _PHONE_REACH = 2048, 4096
_CHUNK = 2**15
_THREADS = min(os.cpu_count() or 1, 4)


class SizeBounds(NamedTuple):
    min_width: int
    min_height: int
    max_width: int | None
    max_height: int | None


@dataclass(frozen=True)
class SizeRange:
    """Maps over it have a row for each height and a column for each width."""

    widths: range
    heights: range

    @classmethod
    def of(cls, bounds: SizeBounds, reach: int = _QUICK_REACH) -> "SizeRange":
        """`reach` stands in for a greatest side that is not set."""
        width, height = bounds.max_width or reach, bounds.max_height or reach
        sizes = cls(range(bounds.min_width, width + 1), range(bounds.min_height, height + 1))
        for side, values in (("width", sizes.widths), ("height", sizes.heights)):
            if not values:
                raise InputError(
                    f"min_{side} is {values.start:,}, above max_{side} of {values.stop - 1:,}. "
                    f"Lower it, or raise max_{side}."
                )
        if len(sizes) > MAX_SWEEP_SIZES:
            raise InputError(
                f"{sizes} is {len(sizes):,} sizes, past the limit of {MAX_SWEEP_SIZES:,}. "
                "Lower max_width or max_height, or raise min_width or min_height."
            )
        check_image_size(width, height, "The greatest size in the range")
        return sizes

    def __len__(self) -> int:
        return len(self.widths) * len(self.heights)

    def __contains__(self, size: Size) -> bool:
        return size[0] in self.widths and size[1] in self.heights

    def __str__(self) -> str:
        return f"{size_text(self.size_at(0, 0))} to {size_text(self.size_at(-1, -1))}"

    def numbers(self) -> dict[str, Size]:
        return {"widths": (self.widths[0], self.widths[-1]), "heights": (self.heights[0], self.heights[-1])}

    def size_at(self, row: int, column: int) -> Size:
        return self.widths[column], self.heights[row]

    def cell_of(self, size: Size) -> tuple[int, int]:
        return size[1] - self.heights.start, size[0] - self.widths.start

    def prepare(self, recipe: Recipe) -> Plan:
        """A plan of the first sizes, or of none. Code has its rules inferred now, before threads start."""
        return recipe.plan(() if recipe.sweeps else self._chunk(0))

    def _chunk(self, start: int) -> Ints:
        index = np.arange(start, min(start + _CHUNK, len(self)))
        row = index // len(self.widths)
        widths = index - row * len(self.widths) + self.widths.start
        return np.stack([widths, row + self.heights.start]).T

    def map(self, measure: Callable[[Ints], NDArray[Any]]) -> NDArray[Any]:
        """`measure` of every size. It gets (N, 2) sizes, few enough to stay in the processor's cache."""
        # Once it has freed a block this large, glibc keeps the chunks' arrays for reuse, where it would hand
        # each back to the system and fault it in again. That is up to half of a sweep's time.
        np.empty(30 * 2**20, dtype=np.uint8)
        starts = range(0, len(self), _CHUNK)
        with ThreadPoolExecutor(_THREADS) as pool:
            measured = pool.map(lambda start: measure(self._chunk(start)), starts)
            chunks = list(tracked("Trying every size, in batches", measured, len(starts)))
        return np.concatenate(chunks).reshape(len(self.heights), len(self.widths))

    def ordinary(self, marked: Bools) -> Size:
        """The marked size that people are likeliest to have: a common one, else a round one near 800×600."""
        common = (size for size in COMMON_SIZES if size in self and marked[self.cell_of(size)])
        oddness = _oddness(self.widths, 800), _oddness(self.heights, 600)
        return next(common, None) or self._cheapest(marked, *oddness)

    def smallest(self, marked: Bools) -> Size:
        """The marked size with the least width plus height."""
        return self._cheapest(marked, np.arange(len(self.widths)), np.arange(len(self.heights)))

    def _cheapest(self, marked: Bools, of_width: Floats | Ints, of_height: Floats | Ints) -> Size:
        rows, order = np.flatnonzero(marked.any(axis=1)), np.argsort(of_width, kind="stable")
        columns = order[marked[rows].take(order, axis=1).argmax(axis=1)]
        best = np.argmin(of_width[columns] + of_height[rows])
        return self.size_at(int(rows[best]), int(columns[best]))


def reach_for(differing: Sequence[Size]) -> int:
    """How far a map must go to hold any of these sizes. Phone photos take four times as long."""
    nearest = min(map(max, differing), default=0)
    return _PHONE_REACH if _QUICK_REACH < nearest <= _PHONE_REACH else _QUICK_REACH


def _oddness(lengths: range, usual: int) -> Floats:
    values = np.arange(lengths.start, lengths.stop)
    return np.asarray(abs(np.log(values / usual)) + 0.2 * (values % 100 != 0) + 0.4 * (values % 10 != 0))
