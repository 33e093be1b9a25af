"""Fit first, name second.

Each cause's free numbers are solved for by least squares, under every layout and turn, and each pays for the
range that it might have had. Then round values are tried for the layouts and turns that fitted. Scores are
logarithms of probabilities, on one scale with that of "none of these".

Arrays of boxes have the axes: way (a layout and a turn), alternative, box.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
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

    @classmethod
    def best(
        cls, cause: Cause, ways: Ints, values: Values, scores: Floats, most: int, solved: int = 0
    ) -> "Fits":
        """Out of a table of ways by alternatives."""
        order = np.argsort(-scores, axis=None)[:most]
        at = np.unravel_index(order[np.isfinite(scores.flat[order])], scores.shape)
        kept = {
            name: np.broadcast_to(v, (*scores.shape, v.shape[-1]))[at][:, None] for name, v in values.items()
        }
        return cls(cause, ways[at[0]], kept, scores[at], solved)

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
        self._one_size = bool((sizes == sizes[0]).all())
        self.priors = cache(self._priors)
        self._tilts = np.array([tilt(xy) if turned else np.zeros(len(rows)) for xy, turned in shapes])
        traits = [
            (one.weight, one.order == "yx", one.plain_only, one.relative is True, one.relative is False)
            for one in layouts
        ]
        self._traits = np.array(traits)[self.layout].T

    def _priors(self, cause: Cause) -> Floats:
        """The weight of each way under a cause."""
        weight, y_first, plain_only, relative, in_pixels = self._traits
        turns = np.array([(cause.turns or self._turns).get(turn, 0) for turn in range(9)])[self.turn]
        # Two oddities at once are rarer than each suggests. y first with a turn is a mirror in other words.
        turns = turns * np.where(turns < 0.1, (1 - 0.7 * y_first) * (1 if cause.plain else 0.6), 1)
        barred = (in_pixels if cause.relative else relative) + plain_only * (not cause.plain)
        barred = barred + (plain_only + relative) * _UPRIGHT.swapped[self.turn]
        priors: Floats = cause.weight * weight * turns * (barred == 0)
        return priors

    def _maps(
        self, cause: Cause, ways: Ints, values: Values, rows: Ints, smooth: bool = False
    ) -> tuple[Floats, Floats]:
        """The factors and offsets that bring `_corners` to shares of the upright image."""
        turns, at = self.turn[ways], np.arange(len(ways))
        if all(len(value) == 1 for value in values.values()):
            turns, at = np.unique(turns, return_inverse=True)
        rows = rows[:1, :1] if self._one_size else rows
        turn = turns[:, None, None, None, None]
        swapped, mirrored = _UPRIGHT.swapped[turn], _UPRIGHT.scale[turn[..., 0]] < 0
        size = self.sizes[rows][..., None, :]
        size = np.where(swapped, size[..., ::-1], size)
        given = {name: value[:, :, None, None] for name, value in values.items()}
        if cause.planned:
            table = self._planned(cause)[swapped[..., 0, 0].astype(int), rows]
            given |= {name: table[..., [n], :] for n, name in enumerate(("scale", "pad", "canvas"))}
        ends = cause.run(np.array([[0.0], [1.0]]), size, given, smooth)["xy"] / size
        ends = np.where(swapped, ends[..., ::-1], ends)
        ends = np.tile(np.where(mirrored, 1 - ends, ends), 2)
        return (ends[..., 1, :] - ends[..., 0, :])[at], ends[..., 0, :][at]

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
        start = {free.name: free.start()[None, None] for free in cause.free}
        unknown = [(free, axis) for free in cause.free if free.power for axis in free.axes or (0,)]
        base = self.place(cause, ways, start, rows, smooth=True)
        if not unknown:
            return start, target.agreement(base), 0

        def moved(steps: Floats) -> dict[str, Floats]:
            """The boxes move in proportion to the steps."""
            values = {name: np.tile(value, (*steps.shape[:2], 1)) for name, value in start.items()}
            for (free, axis), step in zip(unknown, np.moveaxis(steps, -1, 0), strict=True):
                values[free.name][..., axis] = free.usual * (1 + step) ** free.power if free.usual else step
            return values

        unit = np.eye(len(unknown))
        probes = [self.place(cause, ways, moved(step[None, None]), rows, smooth=True) - base for step in unit]
        slopes, misses = np.stack([target.measured(probe) for probe in probes], axis=-1), target.misses(base)
        weighted = (slopes[:, :, None] * target.weights[..., None]).swapaxes(-1, -2)
        normal = np.nan_to_num(weighted @ slopes[:, :, None])
        normal += unit * (1e-10 * normal + 1e-30)
        steps = -np.linalg.solve(normal, weighted @ misses[:, :, None, :, None])
        left = misses[:, :, None] + (slopes[:, :, None] @ steps)[..., 0]
        each = target.evidence((np.square(left) * target.weights).sum(axis=-1))
        volume = (len(unknown) * np.log(2 * np.pi) - np.linalg.slogdet(normal)[1]) / 2
        best = np.nan_to_num(each + volume, nan=-np.inf).argmax(axis=-1)[..., None, None]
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
        loose = target and replace(target, loose=True)  # for a first look at the many round values
        found, tried, every = list[Fits](), 0, np.arange(len(self.turn))
        leaning = target.leaning(self.tilts(every, rows)) if target else np.zeros(len(every))
        promise = np.log(self.priors(self.causes[0]) + self.priors(self.causes[1]))
        if target:
            promise, compared = np.full(len(every), -np.inf), target.measured(target.boxes).size
            for cause in self.causes:
                ways = np.flatnonzero((priors := self.priors(cause)) > _NEGLIGIBLE)
                if not len(ways):
                    continue
                values, scores, solved = self.fit(cause, ways, rows[None], target)
                scores = scores + (np.log(priors) + leaning)[ways, None]
                if solved >= compared and any(free.other for free in cause.free):
                    continue  # As many unknowns as numbers fit anything.
                fits, tried = (
                    self._plausible(Fits.best(cause, ways, values, scores, 24, solved)),
                    tried + len(ways),
                )
                np.maximum.at(promise, fits.ways, fits.scores)
                if solved and (share := np.prod([free.other * bool(free.power) for free in cause.free])):
                    found.append(Fits(cause, fits.ways, fits.values, fits.scores + np.log(share), solved))
        ways = np.argsort(-promise)[: _NAMED_WAYS if target else 60]
        ways = ways[promise[ways] >= promise.max() - 25]
        for cause in self.causes:
            values, weights = _round_values(cause.free)
            scores = (np.log(self.priors(cause)) + leaning)[ways, None] + np.log(weights)
            tried += int(np.isfinite(scores).sum())
            if loose and len(weights):
                scores = scores + loose.agreement(self.place(cause, ways, values, rows[None]))
            fits = Fits.best(cause, ways, values, scores, 60 if target else 200)
            if target and loose and len(fits.ways):
                boxes = self.boxes(fits, rows)
                fits = replace(fits, scores=fits.scores - loose.agreement(boxes) + target.agreement(boxes))
            found.append(self._plausible(fits))
        return [fits for fits in found if len(fits.ways)], tried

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
            scores += [*self._plausible(Fits.best(cause, np.arange(len(priors)), values, priors, 40)).scores]
        return float(np.log(_NONE) + total(np.nan_to_num(np.array(scores), nan=-np.inf)))

    def _plausible(self, fits: Fits) -> Fits:
        if not len(fits.ways):
            return fits
        factor, offset = self._maps(fits.cause, fits.ways, fits.values, self.sample[None])
        boxes = (self._corners[fits.ways[:, None, None], self.sample] * factor + offset)[:, 0]
        stretch = np.abs(factor[:, 0, :, 0] * factor[:, 0, :, 1]) + 1e-60
        scores = fits.scores + plausibility(boxes, stretch, self.layouts[0].points)
        return Fits(fits.cause, fits.ways, fits.values, scores, fits.solved).take(
            np.flatnonzero(np.isfinite(scores))
        )

    def _planned(self, cause: Cause) -> Floats:
        """For each row as it is and with its sides exchanged, what the cause's model does."""
        if cause.planned and cause.planned not in self._tables:
            planned, sizes = cache(cause.planned), self.sizes.astype(int).tolist()
            self._tables[cause.planned] = np.array(
                [[planned((*size[::way],)) for size in sizes] for way in (1, -1)]
            )
        return self._tables[cause.planned]


def _round_values(free: Sequence[Free]) -> tuple[Values, Floats]:
    """Every combination of round values, as alternatives, and the weight of each."""
    chosen: list[tuple[Any, ...]] = [*product(*(one.rounds for one in free))]
    weights = (
        np.array([*product(*(one.rounds.values() for one in free))]).prod(axis=-1) if chosen else np.empty(0)
    )

    def columns() -> Iterator[tuple[str, Floats]]:
        for n, one in enumerate(free):
            yield one.name, np.array([row[n] for row in chosen], np.float64).reshape(1, -1, len(one.start()))

    return dict(columns()), weights
