"""Which of the numbers belong to which box of the ground truth, when a file gives it in any order.

One box of the truth is fitted to each row in turn, and the fits that bring the most other boxes home win.
"""

from dataclasses import dataclass, replace

import numpy as np

from geomviz.core.arrays import Bools, Floats, Ints
from geomviz.features.diagnose.boxes.likelihood import Target
from geomviz.features.diagnose.boxes.solve import Fits, Solver
from geomviz.geometry.rectangles import area

_FOUND = 0.8
"""How likely a box of the truth is to be among the numbers at all."""
_MOST_SEEDS = 1200
_MOST_FITS = 60_000
_MOST_CHECKS = 3_000_000


@dataclass(frozen=True)
class Pairing:
    rows: tuple[int, ...]
    truths: tuple[int, ...]
    price: float = 0.0
    """The logarithm of its probability before any box is compared."""
    astray: int = 0
    """How many boxes of the truth are left over beside numbers that are left over."""


class Matcher:
    """`together` tells for each box of the truth which rows are of its image, and `alike` of its label."""

    def __init__(self, solver: Solver, target: Target, together: Bools, alike: Bools) -> None:
        self._solver, self._together, self._alike = solver, together, alike
        self._target, self._rows = replace(target, loose=True), np.arange(together.shape[1])
        self._possible = np.nonzero(together)
        self._each = self._target.take(self._possible[0][:, None])
        self._choice = np.log(_FOUND / together.sum(axis=1))

    def guesses(self) -> list[Pairing]:
        """The few pairings that deserve a full search."""
        solver, (truths, rows) = self._solver, self._seeds()
        target = self._target.take(truths[:, None])
        priors = np.array([solver.priors(cause) for cause in solver.causes])
        least = np.sort(priors, axis=None)[-min(_MOST_FITS // len(rows), priors.size)]
        most = int(np.clip(_MOST_CHECKS / self._together.size / len(priors), 2, 40))
        ranked: list[tuple[float, Fits]] = []
        for cause, weights in zip(solver.causes, priors, strict=True):
            if len(ways := np.flatnonzero(weights >= max(least, 1e-6))):
                values, scores, solved = solver.fit(cause, ways, rows[:, None], target)
                before = np.log(weights[ways, None])
                fits = Fits.best(cause, ways, values, scores + before, most * max(solved, 1) ** 2)
                if len(fits.ways):
                    gains = np.maximum(self._gains(fits).max(axis=-1), 0)
                    # The best gain is the seed's own, which the fit's score holds.
                    support = fits.scores + gains.sum(axis=-1) - gains.max(axis=-1)
                    ranked += [(support[n], fits.take([n])) for n in np.argsort(-support)[:3]]
        ranked.sort(key=lambda entry: -entry[0])
        found = [self.under(fits) for support, fits in ranked[:12] if support > ranked[0][0] - 10]
        found = [pairing for pairing in dict.fromkeys(found) if pairing.rows][:3]
        if len(self._together) == 1 and len(rows) <= 8:  # No other box can vouch for a guess.
            found += [self._assigned(np.eye(1, len(self._rows), row)) for row in rows]
        elif len(found) != 1 or found[0].astray:
            found.append(self._assigned(1e6 - np.abs(self._lag())))  # in the order of the files
        return list(dict.fromkeys(found))

    def under(self, fit: Fits) -> Pairing:
        """The pairing that one reading suggests."""
        return self._assigned(self._gains(fit)[0])

    def _lag(self) -> Floats:
        """How far each row is from each box of the truth, in their orders within an image."""
        together = self._together
        place = np.tril(together[:, together.argmax(axis=1)]).sum(axis=1)
        lag: Floats = together.cumsum(axis=1) - place[:, None].astype(np.float64)
        return lag

    def _seeds(self) -> tuple[Ints, Ints]:
        """Large boxes fix a map best. Several are tried, as any may be missing from the numbers."""
        few = int(np.clip(120 // self._together.sum(axis=1).max(), 3, 6))
        anchors = np.argsort(-area(self._target.boxes), kind="stable")[:few]
        at, rows = np.nonzero(self._together[anchors])
        truths = anchors[at]
        order = np.lexsort((np.abs(self._lag()[truths, rows]), at, ~self._alike[truths, rows]))[:_MOST_SEEDS]
        return truths[order], rows[order]

    def _gains(self, fits: Fits) -> Floats:
        """For each reading, box of the truth and row: how much likelier they are a pair than not."""
        truths, rows = self._possible
        boxes = self._solver.boxes(fits, self._rows)[:, rows, None]
        gains = np.full((len(boxes), *self._together.shape), -np.inf)
        agreement = np.nan_to_num(self._each.agreement(boxes), nan=-np.inf)
        gains[:, truths, rows] = agreement + self._choice[truths] - np.log(1 - _FOUND)
        return gains

    def _assigned(self, gains: Floats) -> Pairing:
        gains, pairs = np.where(self._together, gains, 0), dict[int, int]()
        while gains.max() > 0:
            truth, row = map(int, np.unravel_index(gains.argmax(), gains.shape))
            pairs[truth], gains[truth], gains[:, row] = row, 0, 0
        truths = sorted(pairs)
        spare = np.delete(np.delete(self._together, truths, axis=0), [*pairs.values()], axis=1)
        price = self._choice[truths].sum() + len(spare) * np.log(1 - _FOUND)
        astray = min(spare.any(axis=1).sum(), spare.any(axis=0).sum())
        return Pairing(tuple(pairs[truth] for truth in truths), tuple(truths), float(price), int(astray))
