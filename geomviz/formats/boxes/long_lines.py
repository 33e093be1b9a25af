"""The numbers of YOLO's lines that hold more than a box, in an array for each batch of files."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from geomviz.core.arrays import Bools, Floats, Ints, chunks, nonzero_rows
from geomviz.core.decimals import Packed, packed, unpacked
from geomviz.core.long_arrays import LongArray
from geomviz.geometry.shapes import ranges

_NUMBERS_AT_A_TIME = 2**17


@dataclass(frozen=True, eq=False)
class LongLines:
    """A line for each row, without its class. Taking, cutting and joining them copies none of the numbers."""

    blocks: tuple[Packed, ...]
    bounds: Ints
    """Where each block starts, and the last ends, if they are counted through."""
    starts: Ints
    """Of each line, by that count."""
    lengths: NDArray[np.int32]
    """0 for a row that has no long line."""
    ends_whole: Bools
    """Whether a line's last number is written as a track id is."""

    @classmethod
    def of(cls, numbers: Floats, lengths: Ints, ends_whole: Bools) -> "LongLines":
        """`numbers` are those of the lines, end to end."""
        bounds, starts = np.array([0, len(numbers)]), np.cumsum(lengths) - lengths
        return cls(
            (packed(numbers),),
            bounds,
            starts.astype(_counting_to(len(numbers))),
            lengths.astype(np.int32),
            ends_whole,
        )

    @classmethod
    def none(cls, rows: int) -> "LongLines":
        return cls.of(np.empty(0), np.zeros(rows, dtype=np.int64), np.zeros(rows, dtype=np.bool_))

    @classmethod
    def joined(cls, parts: Sequence["LongLines"]) -> "LongLines":
        blocks = tuple(block for part in parts for block in part.blocks)
        firsts = np.cumsum([0, *(part.bounds[-1] for part in parts)])
        starts, done = np.concatenate([part.starts for part in parts], dtype=_counting_to(firsts[-1])), 0
        for part, first in zip(parts, firsts.tolist(), strict=False):
            starts[done : (done := done + len(part))] += first
        return cls(
            blocks,
            np.cumsum([0, *map(len, blocks)]),
            starts,
            np.concatenate([part.lengths for part in parts]),
            np.concatenate([part.ends_whole for part in parts]),
        )

    def __len__(self) -> int:
        return len(self.starts)

    def __getitem__(self, rows: Bools | Ints | slice) -> "LongLines":
        starts, lengths, ends_whole = self.starts[rows], self.lengths[rows], self.ends_whole[rows]
        return LongLines(self.blocks, self.bounds, starts, lengths, ends_whole)

    def cut_to(self, lengths: NDArray[np.int32]) -> "LongLines":
        return replace(self, lengths=lengths, ends_whole=self.ends_whole & (lengths == self.lengths))

    def only(self, rows: Bools) -> "LongLines":
        """The other rows stay, with no line."""
        return self if rows.all() else self.cut_to(self.lengths * rows)

    def numbers(self) -> Floats:
        """Those of all lines, end to end."""
        return self._at(self.starts, self.lengths.astype(np.int64))

    def apart(self) -> list[Floats]:
        """An array for each line, for a few lines."""
        return np.split(self.numbers(), np.cumsum(self.lengths))[:-1]

    def from_end(self, place: int, rows: Bools) -> LongArray:
        """For each of these rows its last number (1), or the one before (2); NaN for the others."""

        def fetch(part: slice | Ints) -> Floats:
            lines, wanted = self[part], rows[part]
            found = np.full(len(lines), np.nan)
            found[wanted] = self._at(lines.starts + lines.lengths - place, wanted.astype(np.int64))
            return found

        return LongArray(len(self), fetch)

    def spread(self, most: int) -> "LongLines":
        """Up to so many of the lines, at even steps."""
        step, passed, picked = np.count_nonzero(self.lengths) // most + 1, 0, list[int]()
        for rows in nonzero_rows(self.lengths):
            picked += rows[-passed % step :: step].tolist()
            passed += len(rows)
        return self[np.array(picked, dtype=np.int64)]

    def in_steps(self) -> Iterator[Ints]:
        """All rows, so few at a time that a copy of their numbers is small."""
        for part in chunks(len(self)):
            steps = np.cumsum(self.lengths[part]) // _NUMBERS_AT_A_TIME
            yield from np.split(part.start + np.arange(len(steps)), 1 + np.flatnonzero(np.diff(steps)))

    def _at(self, starts: Ints, lengths: Ints) -> Floats:
        """Spans that follow each other in one block are fetched together."""
        starts, lengths = starts[lengths > 0], lengths[lengths > 0]
        blocks = np.searchsorted(self.bounds, starts, side="right") - 1
        places = ranges(starts - self.bounds[blocks], lengths)
        firsts, found = np.flatnonzero(np.diff(blocks, prepend=-1)), np.empty(len(places))
        cuts = [*(np.cumsum(lengths) - lengths)[firsts].tolist(), len(places)]
        for block, (first, past) in zip(blocks[firsts].tolist(), pairwise(cuts), strict=True):
            found[first:past] = unpacked(self.blocks[block].take(places[first:past]))
        return found


def _counting_to(total: int) -> type[np.signedinteger[Any]]:
    return np.int32 if total < 2**31 else np.int64
