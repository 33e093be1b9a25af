"""Which images go to the model together, for the rules whose result depends on that."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from geomviz.core.arrays import Bools, Ints
from geomviz.core.errors import InputError
from geomviz.geometry.rules.draft import Draft
from geomviz.geometry.stages import Pair


@dataclass(eq=False)
class Batches:
    numbers: Ints
    """Each row's batch, from 0."""
    others: Draft | None = None
    """Images that are in every batch, and have no rows. Each rule acts on them after it has on the rows."""
    heeded: bool = False
    """Whether a rule has looked at the batch, which it does only to bring its images to one size."""

    @classmethod
    def of(cls, numbers: ArrayLike, rows: int, others: Draft | None = None) -> "Batches":
        given = np.asarray(numbers)
        if given.shape != (rows,) or (rows and given.dtype.kind not in "iu"):
            raise InputError(f"batches must hold a whole number for each of the {rows:,} sizes.")
        return cls(np.unique(given, return_inverse=True)[1], others)

    def largest(self, draft: Draft, value: Callable[[Draft], Ints]) -> Ints:
        """For each row, the most in its batch. An image that is refused counts only for itself."""
        self.heeded = True
        own, usable = value(draft), ~draft.plan().refused
        most = np.full(len(own), value(self.others).max() if self.others else np.iinfo(np.int64).min)
        np.maximum.at(most, self.numbers[usable], own[usable])
        return np.where(usable, most[self.numbers], own)

    def largest_size(self, draft: Draft, size: Callable[[Draft], Pair]) -> Pair:
        return Pair(
            self.largest(draft, lambda one: size(one).x), self.largest(draft, lambda one: size(one).y)
        )

    def mixed(self, draft: Draft, size: Callable[[Draft], Pair]) -> Bools:
        """The rows in whose batch two images differ in `size`."""

        def code(one: Draft) -> Ints:
            return size(one).x << 32 | size(one).y

        differ: Bools = self.largest(draft, code) != -self.largest(draft, lambda one: -code(one))
        return differ
