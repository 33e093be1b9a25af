"""Which images go to the model together, for the rules whose result depends on that."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike

from geomviz.core.arrays import Array, Bools, Ints
from geomviz.core.errors import InputError
from geomviz.geometry.rules.draft import Draft
from geomviz.geometry.stages import Pair


@dataclass(eq=False)
class Batches:
    numbers: Ints
    """Each row's batch, from 0."""
    others: Draft | None = None
    """Images that are in every batch, and have no rows. Each rule acts on them after it has on the rows."""
    answers: list[Array] = field(default_factory=list)
    """For each row, what the rules were told of its batch, in the order that they asked."""
    known: Sequence[Array] = ()
    """The answers, if they were found earlier. The rest of each row's batch then need not be there."""

    @classmethod
    def of(cls, numbers: "BatchesLike", rows: int) -> "Batches":
        if isinstance(numbers, Batches):
            return numbers
        given = np.asarray(numbers)
        if given.shape != (rows,) or (rows and given.dtype.kind not in "iu"):
            raise InputError(f"batches must hold a whole number for each of the {rows:,} sizes.")
        return cls(np.unique(given, return_inverse=True)[1])

    @property
    def heeded(self) -> bool:
        """Whether a rule has looked at the batch, which it does only to bring its images to one size."""
        return bool(self.answers)

    def _answer(self, find: Callable[[], Array]) -> Array:
        self.answers.append(self.known[len(self.answers)] if self.known else find())
        return self.answers[-1]

    def largest(self, draft: Draft, value: Callable[[Draft], Ints]) -> Ints:
        """For each row, the most in its batch. An image that is refused counts only for itself."""
        return self._answer(lambda: self._most(draft, value))

    def _most(self, draft: Draft, value: Callable[[Draft], Ints]) -> Ints:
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

        differ = self._answer(lambda: self._most(draft, code) != -self._most(draft, lambda one: -code(one)))
        return differ.astype(np.bool_)


BatchesLike = ArrayLike | Batches
