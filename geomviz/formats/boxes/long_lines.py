"""The numbers of YOLO's lines that hold more than a box, in an array for each batch of files."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from geomviz.core.arrays import Bools, Floats, Ints, nonzero_rows
from geomviz.core.decimals import Packed, packed, unpacked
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
        return cls((packed(numbers),), bounds, starts, lengths.astype(np.int32), ends_whole)

    @classmethod
    def none(cls, rows: int) -> "LongLines":
        return cls.of(np.empty(0), np.zeros(rows, dtype=np.int64), np.zeros(rows, dtype=np.bool_))

    @classmethod
    def joined(cls, parts: Sequence["LongLines"]) -> "LongLines":
        blocks = tuple(block for part in parts for block in part.blocks)
        firsts = np.cumsum([0, *(part.bounds[-1] for part in parts[:-1])])
        starts = np.concatenate([part.starts for part in parts])
        starts += np.repeat(firsts, list(map(len, parts)))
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

    def from_end(self, place: int, rows: Bools) -> Floats:
        """For each of these rows its last number (1), or the one before (2); NaN for the others."""
        found = np.full(len(self), np.nan)
        for some in nonzero_rows(rows):
            found[some] = self._at(self.starts[some] + self.lengths[some] - place, np.ones_like(some))
        return found

    def in_steps(self) -> Iterator[Ints]:
        """The rows that have a line, so few at a time that a copy of their numbers is small."""
        ends = np.cumsum(self.lengths)
        cuts = np.searchsorted(ends, np.arange(0, ends.max(initial=0), _NUMBERS_AT_A_TIME), side="right")
        del ends
        for first, past in pairwise([*np.unique(cuts).tolist(), len(self)]):
            yield first + np.flatnonzero(self.lengths[first:past])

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
