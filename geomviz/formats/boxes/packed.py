"""What `Rows` has collected, in arrays. Where each row stood is kept too, for a refusal."""

import pickle
import struct
import zlib
from array import array
from bisect import bisect
from collections.abc import Iterable, Sequence
from functools import partial, reduce
from itertools import accumulate
from operator import iadd, itemgetter
from typing import Any, NamedTuple

import numpy as np

from geomviz.core.arrays import Bools
from geomviz.core.long_arrays import LongArray, packed
from geomviz.formats.boxes.cells import Cells
from geomviz.geometry.shapes import ShapeKind, ShapeSource, shapes_at

FROM_SHAPE = (0.0, 0.0, 0.0, 0.0)
"""Stands for the numbers of a box that is to go around its shapes."""


def flattened(points: Iterable[Iterable[Any]]) -> list[Any]:
    return reduce(iadd, points, [])


class Groups(NamedTuple):
    """The `where` of rows that are counted afresh in each group, as in each image."""

    wheres: Sequence[str]
    totals: Sequence[int]


class _Places:
    """Tuples in the order of their first item, which is a count."""

    def __init__(self) -> None:
        self._blocks: list[tuple[int, bytes]] = []

    def extend(self, places: Sequence[tuple[Any, ...]]) -> None:
        self._blocks.append((places[0][0], zlib.compress(pickle.dumps(places), 1)))

    def last_up_to(self, count: int) -> Any:
        _, block = self._blocks[bisect(self._blocks, count, key=itemgetter(0)) - 1]
        places = pickle.loads(zlib.decompress(block))
        return places[bisect(places, count, key=itemgetter(0)) - 1]


class PackedRows:
    def __init__(self) -> None:
        self.columns = [Cells(4), Cells(), Cells(), Cells(2), Cells()]
        self.boxes, self.scores, self.angles, self._xy, self._flags = self.columns
        self.records, self.images, self._outlined = array("i"), array("i"), array("b")
        self._kinds, self._owners, self._starts = array("b"), array("i"), array("i", [0])
        self._row_places, self._part_places = _Places(), _Places()

    def add_runs(self, runs: Sequence[tuple[Any, ...]]) -> None:
        places, records, numbers, scores, angles, images = zip(*runs, strict=True)
        self._row_places.extend(places)
        self.boxes.extend(flattened(numbers))
        totals = list(map(len, images))
        self.scores.extend_runs(scores, totals)
        self.angles.extend_runs(angles, totals)
        offsets = np.repeat(np.array(records) - np.cumsum(totals) + totals, totals)
        self.records.frombytes((offsets + np.arange(len(offsets))).astype(np.int32).tobytes())
        self._outlined.frombytes(np.repeat([four is FROM_SHAPE for four in numbers], totals).tobytes())
        self.images.frombytes(struct.pack(f"{len(offsets)}i", *flattened(images)))

    def add_parts(self, parts: Sequence[tuple[Any, ...]]) -> None:
        wheres, rows, kinds, flats, flags = zip(*parts, strict=True)
        starts = (self._starts[-1] + np.cumsum([0, *map(len, flats)]) // 2).tolist()
        self._part_places.extend(list(zip(starts[:-1], wheres, strict=True)))
        self._starts.extend(starts[1:])
        self._owners.extend(rows)
        self._kinds.extend(kinds)
        self._xy.extend(flattened(flats))
        self._flags.extend_runs(flags, [len(flat) // 2 for flat in flats])

    def place(self, cell: int) -> tuple[str, str]:
        """Of one of the boxes' numbers: its line or item, and its field."""
        row, where, first, fields = self._row_places.last_up_to(cell // 4)
        if isinstance(where, Groups):
            group = bisect(starts := list(accumulate(where.totals, initial=row)), cell // 4) - 1
            row, where = starts[group], where.wheres[group]
        return where if first is None else f"{where}{first + cell // 4 - row}", fields[cell % 4]

    def where(self, row: int) -> str:
        return self.place(4 * row)[0]

    @property
    def outlined(self) -> Bools:
        return np.frombuffer(self._outlined, np.bool_)

    def shapes(self, name: str) -> ShapeSource | None:
        def place(cell: int) -> tuple[str, str]:
            start, where = self._part_places.last_up_to(cell // 2)
            return where, f"{'xy'[cell % 2]}{cell // 2 - start + 1}"

        if not self._kinds:
            return None
        kinds, starts = np.asarray(self._kinds), np.asarray(self._starts)
        xy = self._xy.numbers(name, place, np.repeat(kinds == ShapeKind.KEYPOINTS, 2 * np.diff(starts)))
        visibility = self._flags.column(name, lambda at: (place(2 * at)[0], "visibility"))
        xy = xy if isinstance(xy, LongArray) else packed(xy)  # A folder keeps those of many short files.
        return partial(shapes_at, np.asarray(self._owners), kinds, starts, xy, visibility)
