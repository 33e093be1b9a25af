"""Fit first, name second.

Each cause's free numbers are solved for by least squares, under every layout and turn, and each pays for the
range that it might have had. Then round values are tried for the layouts and turns that fitted. Scores are
logarithms of probabilities, on one scale with that of "none of these".

Arrays of boxes have the axes: way (a layout and a turn), alternative, box.
"""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, lru_cache
from itertools import product
from typing import Any

import numpy as np

from geomviz.core.arrays import Floats, Ints
from geomviz.features.diagnose.boxes.causes import Cause, Free
from geomviz.features.diagnose.boxes.layouts import Layout
from geomviz.features.diagnose.boxes.likelihood import Target, plausibility, tilt, total
from geomviz.formats.boxes.match import upright_map
from geomviz.geometry.mapping import PointMap

TURNS = {1: 1.0, 2: 0.03, 3: 0.015, 4: 0.03, 5: 0.0005, 6: 0.025, 7: 0.0005, 8: 0.025}
"""The weights of the EXIF orientations, for a photo that has none."""
_UPRIGHT = PointMap.stacked([upright_map(turn, (1, 1)) for turn in range(9)])
_ENDS = np.array([[0.0], [1.0]])
_NO_ROWS = np.zeros(0, dtype=np.int64)
_NONE = 0.05
"""The weight of "none of these"."""
_NEGLIGIBLE = 2e-7
_SAMPLE = 10
"""How many boxes are looked at for plausibility."""
_NAMED_WAYS = 12
Values = Mapping[str, Floats]


@dataclass(frozen=True, eq=False)
class Fits:
    """Some readings under one cause."""

    cause: Cause
    ways: Ints
    values: Values
    scores: Floats
    solved: int = 0
    """How many of their numbers are not round ones."""
    sample: Floats = field(default_factory=lambda: np.empty(0))
    """Where each puts the solver's sample of the boxes, once they were weighed for plausibility."""

    @classmethod
    def best(
        cls, cause: Cause, ways: Ints, values: Values, scores: Floats, most: int, solved: int = 0
    ) -> "Fits":
        """Out of a table of ways by alternatives."""
        losses = -scores.ravel()
        order = np.argpartition(losses, most)[:most] if len(losses) > most else np.arange(len(losses))
        order = order[np.lexsort((order, losses[order]))]
        way, other = np.divmod(order[np.isfinite(losses[order])], scores.shape[1])
        kept = {name: v[way % v.shape[0], other % v.shape[1], None] for name, v in values.items()}
        return cls(cause, ways[way], kept, scores[way, other], solved)

    def take(self, rows: Ints | list[int]) -> "Fits":
        values = {name: value[rows] for name, value in self.values.items()}
        return Fits(self.cause, self.ways[rows], values, self.scores[rows], self.solved)


class Solver:
    """`rows` are numbers as written, and `sizes` those of their images."""

    def __init__(
        self,
        rows: Floats,
        sizes: Floats,
        layouts: Sequence[Layout],
        causes: Sequence[Cause],
        turns: Mapping[int, float],
    ) -> None:
        self.rows, self.sizes, self.layouts, self.causes = rows, sizes, layouts, causes
        self.layout, self.turn = np.array([*product(range(len(layouts)), turns)]).T
        self._turns, self._tables = turns, dict[object, Floats]()
        self.sample = np.linspace(0, len(rows) - 1, min(len(rows), _SAMPLE)).astype(int)
        shapes = [(one.xy(rows, sizes), one.rotated) for one in layouts]
        hulls = [
            np.stack([xy.min(axis=1), xy.max(axis=1)], 1) if turned else xy[:, [0, -1]]
            for xy, turned in shapes
        ]
        columns = np.array([upright_map(turn, (0, 0)).boxes([1, 2, 3, 4])[0] for turn in turns])
        corners = np.reshape(hulls, (len(layouts), -1, 4))[..., np.abs(columns).astype(int) - 1]
        self._corners = corners.swapaxes(1, 2).reshape(len(self.turn), -1, 4)
        """For each way and row, in the order that the turn puts them in."""
        self._swapped = _UPRIGHT.swapped[self.turn].astype(np.int64)
        self._signs = np.tile(np.sign(_UPRIGHT.scale[self.turn]), 2)[:, None, None]
        self._sizes = np.stack([sizes, sizes[:, ::-1]])[:, :, None]
        self._one_size = bool((sizes == sizes[0]).all())
        self._of_kind = cache(self._kind_priors)
        self._tilts = np.array([tilt(xy) if turned else np.zeros(len(rows)) for xy, turned in shapes])
        traits = [
            (one.weight, one.order == "yx", one.plain_only, one.relative is True, one.relative is False)
            for one in layouts
        ]
        self._traits = np.array(traits)[self.layout].T

    def priors(self, cause: Cause) -> Floats:
        """The weight of each way under a cause."""
        return cause.weight * self._of_kind(tuple((cause.turns or {}).items()), cause.plain, cause.relative)

    def _kind_priors(self, own: tuple[tuple[int, float], ...], is_plain: bool, is_relative: bool) -> Floats:
        weight, y_first, plain_only, relative, in_pixels = self._traits
        turns = np.array([(dict(own) or self._turns).get(turn, 0) for turn in range(9)])[self.turn]
        # Two oddities at once are rarer than each suggests. y first with a turn is a mirror in other words.
        turns = turns * np.where(turns < 0.1, (1 - 0.7 * y_first) * (1 if is_plain else 0.6), 1)
        barred = (in_pixels if is_relative else relative) + plain_only * (not is_plain)
        barred = barred + (plain_only + relative) * self._swapped
        priors: Floats = weight * turns * (barred == 0)
        return priors

    def _maps(
        self, cause: Cause, ways: Ints, values: Values, rows: Ints, smooth: bool = False
    ) -> tuple[Floats, Floats]:
        """The factors and offsets that bring `_corners` to shares of the upright image."""
        swapped = self._swapped[ways]
        # With the same values, ways differ only in whether they exchange the image's sides.
        shared = all(len(value) == 1 for value in values.values())
        sides = np.arange(1 + swapped.any()) if shared else swapped
        rows = rows[:1, :1] if self._one_size else rows
        size = self._sizes[sides[:, None, None], rows]
        given = {name: value[:, :, None, None] for name, value in values.items()}
        if cause.planned:
            table = self._planned(cause)[sides[:, None, None], rows]
            given |= {name: table[..., [n], :] for n, name in enumerate(("scale", "pad", "canvas"))}
        ends = cause.run(_ENDS, size, given, smooth)["xy"] / size
        if sides.any():
            ends = np.where(sides[:, None, None, None, None], ends[..., ::-1], ends)
        ends = np.concatenate([ends, ends], axis=-1)
        factor, offset = ends[..., 1, :] - ends[..., 0, :], ends[..., 0, :]
        if shared:
            factor, offset = factor[swapped], offset[swapped]
        sign = self._signs[ways]
        return factor * sign, offset * sign + (sign < 0)

    def place(self, cause: Cause, ways: Ints, values: Values, rows: Ints, smooth: bool = False) -> Floats:
        """The boxes, in shares of the upright image. `rows` has the axes alternative and box."""
        factor, offset = self._maps(cause, ways, values, rows, smooth)
        boxes: Floats = self._corners[ways[:, None, None], rows] * factor + offset
        return boxes

    def boxes(self, fits: Fits, rows: Ints) -> Floats:
        return self.place(fits.cause, fits.ways, fits.values, rows[None])[:, 0]

    def tilts(self, ways: Ints, rows: Ints) -> Floats:
        sign = _UPRIGHT.scale[self.turn[ways]].prod(axis=-1).reshape(-1, *[1] * rows.ndim)
        tilts: Floats = self._tilts[:, rows][self.layout[ways]] * sign
        return tilts

    def fit(self, cause: Cause, ways: Ints, rows: Ints, target: Target) -> tuple[Values, Floats, int]:
        """The free numbers that bring `rows` nearest the target, the evidence, and how many were solved."""
        start = {free.name: free.start[None, None] for free in cause.free}
        unknown = [(free, axis) for free in cause.free if free.power for axis in free.axes or (0,)]
        if not unknown:
            return start, target.agreement(self.place(cause, ways, start, rows, smooth=True)), 0

        def moved(steps: Floats) -> dict[str, Floats]:
            """The boxes move in proportion to the steps."""
            values = {name: value + np.zeros((*steps.shape[:2], 1)) for name, value in start.items()}
            for (free, axis), step in zip(unknown, np.moveaxis(steps, -1, 0), strict=True):
                values[free.name][..., axis] = free.usual * (1 + step) ** free.power if free.usual else step
            return values

        # No step, and then one in each unknown, as alternatives of one call.
        trials = np.eye(len(unknown) + 1, len(unknown), -1)
        values, unit = moved(trials.repeat(len(rows), axis=0)[None]), trials[1:]
        placed = self.place(cause, ways, values, np.concatenate([rows] * len(trials)), smooth=True)
        base, *probes = placed.reshape(len(ways), -1, *rows.shape, 4).swapaxes(0, 1)
        slopes, misses = np.stack([target.measured(one - base) for one in probes], -1), target.misses(base)
        weighted = (slopes[:, :, None] * target.weights[..., None]).swapaxes(-1, -2)
        normal = weighted @ slopes[:, :, None]
        normal = normal if np.isfinite(normal).all() else np.nan_to_num(normal)
        normal += unit * (1e-10 * normal + 1e-30)
        steps, log_determinant = _solved(normal, -weighted @ misses[:, :, None, :, None])
        left = misses[:, :, None] + (slopes[:, :, None] @ steps)[..., 0]
        each = target.evidence((np.square(left) * target.weights).sum(axis=-1))
        volume = (len(unknown) * np.log(2 * np.pi) - log_determinant) / 2
        best = np.fmax(each + volume, -np.inf).argmax(axis=-1)[..., None, None]
        values = moved(np.take_along_axis(steps[..., 0], best, axis=2)[:, :, 0].astype(np.float64))
        for free, axis in unknown:
            value = values[free.name][..., axis, None]
            per_step = free.usual * (value / free.usual) ** (1 - free.power) if free.usual else 1
            volume = (
                volume + free.log_density(value, float(target.sizes[..., axis].mean())) + np.log(per_step)
            )
        return values, total(each + np.minimum(volume, 0), -1), len(unknown)

    def search(self, rows: Ints, target: Target | None) -> tuple[list[Fits], int]:
        """The contenders, and how many readings were weighed. `rows` belong to the target's boxes."""
        every = np.arange(len(self.turn))
        if target:
            leaning = target.leaning(self.tilts(every, rows))
            fitted, tried = self._fitted(rows, target, leaning)
            promise = np.full(len(every), -np.inf)
        else:
            leaning, fitted, tried = np.zeros(len(every)), [], 0
            promise = np.log(self.priors(self.causes[0]) + self.priors(self.causes[1]))
        found = []
        for fits in fitted:
            np.maximum.at(promise, fits.ways, fits.scores)
            if fits.solved and (share := math.prod(f.other * bool(f.power) for f in fits.cause.free)):
                found.append(replace(fits, scores=fits.scores + np.log(share)))
        ways = np.argsort(-promise)[: _NAMED_WAYS if target else 60]
        named, more = self._named(ways[promise[ways] >= promise.max() - 25], rows, target, leaning)
        return found + named, tried + more

    def _fitted(self, rows: Ints, target: Target, leaning: Floats) -> tuple[list[Fits], int]:
        """The best ways of each cause, with its numbers free."""
        found, tried, compared = [], 0, target.measured(target.boxes).size
        for cause in self.causes:
            if len(ways := np.flatnonzero((priors := self.priors(cause)) > _NEGLIGIBLE)):
                values, scores, solved = self.fit(cause, ways, rows[None], target)
                if solved >= compared and any(free.other for free in cause.free):
                    continue  # As many unknowns as numbers fit anything.
                scores = scores + (np.log(priors[ways]) + leaning[ways])[:, None]
                found.append(Fits.best(cause, ways, values, scores, 24, solved))
                tried += len(ways)
        return self._weighed(found), tried

    def _named(
        self, ways: Ints, rows: Ints, target: Target | None, leaning: Floats
    ) -> tuple[list[Fits], int]:
        """The best round values of each cause."""
        loose = target and replace(target, loose=True)  # for a first look at the many
        found, tried = [], 0
        for cause in self.causes:
            values, weights = _round_values(cause.free)
            priors = np.log(self.priors(cause)[ways]) + leaning[ways]
            own = ways[allowed := np.isfinite(priors)]
            if not (scores := priors[allowed, None] + np.log(weights)).size:
                continue
            tried += int(np.isfinite(scores).sum())
            if loose:
                scores += loose.agreement(self.place(cause, own, values, rows[None]))
            found.append(Fits.best(cause, own, values, scores, 60 if target else 200))

        def closer_look(boxes: Floats) -> Floats | float:
            return target.agreement(boxes) - loose.agreement(boxes) if target and loose else 0

        return self._weighed(found, rows.astype(np.int64), closer_look), tried

    def unexplained(self) -> float:
        """The score of "none of these": the numbers are boxes on some picture, and the truth is any box."""
        weights = np.array([layout.weight for layout in self.layouts])
        corners = self._corners[self.turn == 1][:, None, self.sample]
        reach = np.abs(corners).max(axis=(2, 3), keepdims=True) + 1e-12
        scales = np.geomspace(0.1, 1, 8)[:, None, None] / reach
        anywhere = plausibility(corners * scales, np.square(scales[..., 0]), self.layouts[0].points)
        scores = [total(anywhere + np.log(0.04 * weights)[:, None])]
        for cause in self.causes[:2]:
            values, shares = _round_values(cause.free)
            priors = np.log(np.outer(self.priors(cause), shares))
            for fits in self._weighed([Fits.best(cause, np.arange(len(priors)), values, priors, 40)]):
                scores += [*fits.scores]
        return float(np.log(_NONE) + total(np.nan_to_num(np.array(scores), nan=-np.inf)))

    def _weighed(
        self, found: list[Fits], rows: Ints = _NO_ROWS, more: Callable[[Floats], Floats | float] = lambda _: 0
    ) -> list[Fits]:
        """With their plausibility, and `more` of where they put `rows`. All causes at once is quicker."""
        if not (found := [fits for fits in found if len(fits.ways)]):
            return []
        looked_at, n = np.append(self.sample, rows), len(self.sample)
        maps = [self._maps(fits.cause, fits.ways, fits.values, looked_at[None]) for fits in found]
        factor, offset = (np.concatenate(part)[:, 0] for part in zip(*maps, strict=True))
        ways, scores = (
            np.concatenate(part) for part in zip(*((f.ways, f.scores) for f in found), strict=True)
        )
        boxes = self._corners[:, looked_at][ways] * factor + offset
        stretch = np.abs(factor[:, :n, 0] * factor[:, :n, 1]) + 1e-60
        scores += more(boxes[:, n:]) + plausibility(boxes[:, :n], stretch, self.layouts[0].points)
        weighed, ends = [], np.cumsum([len(fits.ways) for fits in found]).tolist()
        for fits, start, end in zip(found, [0, *ends], ends, strict=False):
            if len(kept := np.flatnonzero(np.isfinite(scores[start:end]))):
                fits = fits if len(kept) == end - start else fits.take(kept)
                weighed.append(replace(fits, scores=scores[start + kept], sample=boxes[start + kept, :n]))
        return weighed

    def _planned(self, cause: Cause) -> Floats:
        """For each row as it is and with its sides exchanged, what the cause's model does."""
        if cause.planned and cause.planned not in self._tables:
            planned, sizes = cache(cause.planned), self.sizes.astype(int).tolist()
            self._tables[cause.planned] = np.array(
                [[planned((*size[::way],)) for size in sizes] for way in (1, -1)]
            )
        return self._tables[cause.planned]


def _solved(normal: Floats, right: Floats) -> tuple[Floats, Floats]:
    """The solutions, and the logarithms of the determinants. Most causes have one unknown."""
    if normal.shape[-1] == 1:
        return right / normal, np.log(normal[..., 0, 0])
    return np.linalg.solve(normal, right).astype(np.float64, copy=False), np.linalg.slogdet(normal)[1]


@lru_cache(maxsize=512)
def _round_values(free: tuple[Free, ...]) -> tuple[Values, Floats]:
    """Every combination of round values, as alternatives, and the weight of each."""
    chosen: list[tuple[Any, ...]] = [*product(*(one.rounds for one in free))]
    weights = (
        np.array([*product(*(one.rounds.values() for one in free))]).prod(axis=-1) if chosen else np.empty(0)
    )

    def columns() -> Iterator[tuple[str, Floats]]:
        for n, one in enumerate(free):
            yield one.name, np.array([row[n] for row in chosen], np.float64).reshape(1, -1, len(one.start))

    return dict(columns()), weights
