"""The readings in order of probability, with a share left for "none of these"."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from geomviz.core.arrays import Floats, Ints
from geomviz.features.diagnose.boxes.causes import causes
from geomviz.features.diagnose.boxes.layouts import layouts
from geomviz.features.diagnose.boxes.likelihood import Target, tilt, total
from geomviz.features.diagnose.boxes.matching import Matcher, Pairing
from geomviz.features.diagnose.boxes.readings import Choice
from geomviz.features.diagnose.boxes.solve import TURNS, Fits, Solver
from geomviz.features.diagnose.boxes.truth import Case
from geomviz.formats.boxes.written import Written
from geomviz.geometry.boxes import Boxes
from geomviz.recipes.recipe import Recipe

MOST_TRUTHS, MOST_IMAGES, MOST_ROWS = 24, 8, 2000
"""How many boxes of the truth are compared, on how many images, and with how many of the numbers."""
_CONTENDERS = 300
_SAME = 0.004
"""Boxes closer than this share of the image's sides are one answer."""


@dataclass(frozen=True, eq=False)
class Ranked:
    """The likeliest of some readings that give the same boxes to the eye, and the next of them."""

    choice: Choice
    twin: Choice | None
    probability: float
    solved: int
    """How many of its numbers were fitted to the truth, and are not round."""
    pairs: Ints
    """Rows of the numbers and of the truth that belong together."""
    error: float | None
    """The worst coordinate's distance from the truth, in pixels."""
    near: bool


@dataclass(frozen=True, eq=False)
class Ranking:
    readings: list[Ranked]
    none: float
    tried: int
    compared: int
    """How many boxes of the truth."""


@np.errstate(all="ignore")
def ranked(written: Written, case: Case, model: Recipe | None, row: int, top: int) -> Ranking:
    """`row` is the one that a rough truth belongs to."""
    photo, (rows, truths) = case.photo, _in_play(written, case, row)
    turns = TURNS | {photo.orientation: 1.0 if photo.orientation == 1 else 0.7}
    turns |= {1: 0.1, 4: 1.0} if written.says.y_from == "bottom" else {}
    # With no truth to ask for more, the simplest causes are preferred.
    doubt = 1.0 if len(truths) else 0.1
    possible = causes(written, photo.size, model, doubt)
    solver = Solver(
        written.rows[rows], case.sizes[written.image_of[rows]], layouts(written, doubt), possible, turns
    )
    target = _target(written, case, truths, solver.rows) if len(truths) else None
    if target and case.name:
        together = case.truth_of[truths, None] == written.image_of[rows]
        alike = np.array(case.truth.take(truths).labels)[:, None] == np.array(written.boxes.take(rows).labels)
        searches = _matched(solver, target, Matcher(solver, target, together, alike))
    else:
        pairing = Pairing((0,), (0,)) if target else Pairing((), ())
        searches = {pairing: solver.search(np.array(pairing.rows), target)}

    found = [(pairing, fits) for pairing, (every, _) in searches.items() for fits in every]
    scores = np.concatenate([fits.scores + pairing.price for pairing, fits in found])
    shares = np.exp(scores - total(np.append(scores, solver.unexplained())))
    order = np.argsort(-scores, kind="stable")[:_CONTENDERS]
    starts = np.cumsum([0, *(len(fits.ways) for _, fits in found)])
    among = np.searchsorted(starts, order, side="right") - 1
    places = {
        index: (*found[at], n)
        for index, at, n in np.column_stack([order, among, order - starts[among]]).tolist()
    }

    def choice(index: int) -> Choice:
        _, fits, n = places[index]
        layout, turn = solver.layouts[solver.layout[fits.ways[n]]], int(solver.turn[fits.ways[n]])
        values = {name: value[n, 0] for name, value in fits.values.items()}
        values = {name: _tidy(name, value) for name, value in values.items()} if fits.solved else values
        return Choice(layout, fits.cause, values, turn, photo.size, turn == photo.orientation)

    def reading(group: Ints) -> Ranked:
        (pairing, fits, n), best = places[group[0]], choice(group[0])
        rivals = [
            other
            for other in group[1:]
            if shares[other] > shares[group[0]] / 5 and not places[other][1].solved
        ]
        twin = next((one for one in map(choice, rivals[:3]) if one.described() != best.described()), None)
        pairs = np.column_stack([rows[[*pairing.rows]], truths[[*pairing.truths]]])
        error, near, odds = None, True, 0.1
        if target:
            fit = replace(
                fits.take([n]), values={name: value[None, None] for name, value in best.values.items()}
            )
            boxes, aim = solver.boxes(fit, np.array(pairing.rows))[0], target.take(np.array(pairing.truths))
            error, near = aim.error(boxes), aim.near(boxes)
            askew = aim.askew(solver.tilts(fit.ways, np.array(pairing.rows))[0])
            odds = _odds_against(pairing.astray, askew, fits.solved, aim, boxes)
        return Ranked(best, twin, float(shares[group].sum() / (1 + odds)), fits.solved, pairs, error, near)

    groups = sorted(
        _alike(_looks(solver, [fits for _, fits in found], order), order),
        key=lambda group: -shares[group].sum(),
    )[: max(top, 12)]
    tried = sum(tried for _, tried in searches.values())
    readings = sorted(map(reading, groups), key=lambda one: -one.probability)
    doubted = sum(shares[group].sum() for group in groups) - sum(one.probability for one in readings)
    return Ranking(readings[:top], float(1 - shares.sum() + doubted), tried, len(truths))


def _in_play(written: Written, case: Case, row: int) -> tuple[Ints, Ints]:
    """The rows of the numbers and of the truth that the search looks at."""
    if not case.name:
        rows = np.flatnonzero(written.image_of == case.shown)
        return _spread(np.roll(rows, -int(np.searchsorted(rows, row))), 10), np.arange(len(case.truth))
    images = np.intersect1d(case.truth_of, written.image_of)
    images = np.union1d(_spread(images, MOST_IMAGES - 1), images[images == case.shown])
    rows = np.flatnonzero(np.isin(written.image_of, images))
    rows = np.sort(rows[np.argsort(-np.nan_to_num(written.boxes.scores[rows]), kind="stable")[:MOST_ROWS]])
    return rows, _spread(np.flatnonzero(np.isin(case.truth_of, written.image_of[rows])), MOST_TRUTHS)


def _spread(items: Ints, most: int) -> Ints:
    return np.take(items, np.linspace(0, len(items) - 1, min(len(items), most)).astype(np.int64))


def _target(written: Written, case: Case, truths: Ints, numbers: Floats) -> Target:
    boxes, sizes, numbers = case.truth.take(truths), case.sizes[case.truth_of[truths]], numbers[:, :4]
    step = next((10.0**-n for n in range(7) if (numbers.round(n) == numbers).all()), 0.0)
    rounding = min(0.3 * step / (np.abs(numbers).max() + 1e-12), 0.003)
    tilts = _tilts(boxes) if written.turned else np.full(len(boxes), np.nan)
    return Target(boxes.xyxy / np.tile(sizes, 2), sizes, tilts, written.points, rounding)


def _tilts(boxes: Boxes) -> Floats:
    shapes, tilts = (
        boxes.shapes.only(boxes.shapes.closed & (boxes.shapes.lengths == 4)),
        np.full(len(boxes), np.nan),
    )
    tilts[shapes.rows] = tilt(shapes.xy.reshape(-1, 4, 2))
    return tilts


def _matched(solver: Solver, target: Target, matcher: Matcher) -> dict[Pairing, tuple[list[Fits], int]]:
    """A search for each likely pairing, and for the pairing that its best reading suggests in turn."""
    searches: dict[Pairing, tuple[list[Fits], int]] = {}
    for pairing in matcher.guesses():
        for _ in range(3):
            if pairing in searches or not pairing.rows:
                break
            searches[pairing] = solver.search(np.array(pairing.rows), target.take(np.array(pairing.truths)))
            best = max(searches[pairing][0], key=lambda fits: fits.scores.max())
            pairing = matcher.under(best.take([int(best.scores.argmax())]))
    return searches


def _odds_against(astray: int, askew: int, solved: int, target: Target, boxes: Floats) -> float:
    """That the fault is one which we do not model, and which only resembles the reading.

    It may hold for just some boxes, or leave a distortion. Around few boxes, any looks like a shift.
    """
    missed = min((astray + 2 * askew) / (astray + len(boxes)), 1)
    return float(
        0.003 * np.exp(9 * missed) + 0.25 * target.warp(boxes) + 0.45 * solved / target.misses(boxes).size
    )


def _looks(solver: Solver, found: list[Fits], order: Ints) -> Floats:
    """What tells readings apart to the eye, a row for each of `order`."""
    boxes = np.concatenate([fits.sample for fits in found])[order].reshape(len(order), -1)
    tilts = solver.tilts(np.concatenate([fits.ways for fits in found])[order], solver.sample)
    return np.hstack([boxes, tilts / 20])


def _alike(looks: Floats, order: Ints) -> Iterator[Ints]:
    """The contenders in groups around the best of each."""
    left = np.ones(len(order), dtype=np.bool_)
    while left[best := left.argmax()]:
        near = np.flatnonzero(left & (np.abs(looks[:, 0] - looks[best, 0]) <= _SAME))
        left[same := near[np.abs(looks[near] - looks[best]).max(axis=1) <= _SAME]] = False
        yield order[same]


def _tidy(name: str, value: Floats) -> Floats:
    """A solved number to the digits that can matter."""
    if name == "corner" or (name in ("side", "canvas") and value.min() > 100):
        return value.round(1 if name == "corner" else 0)
    return np.array([float(f"{n:.5g}") for n in value])
