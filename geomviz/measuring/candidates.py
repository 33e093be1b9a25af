"""The few sets of whole numbers that lie near the measured positions, for each way of sampling."""

import math
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise, product
from typing import get_args

import numpy as np

from geomviz.core.arrays import Ints
from geomviz.measuring.axis import MeasuredAxis, Sampling, Window, sampled
from geomviz.measuring.line import NoiseLine, slope

_NEAR = (0, -1, 1)
_LONGEST = 2**21


def _intercepts(line: NoiseLine, step: float) -> list[float]:
    """The position that each tile's first pixel has on the straight line; NaN if it holds too little."""
    found = []
    for at, marked in zip(np.split(line.at, line.tiles), np.split(line.trusted, line.tiles), strict=True):
        places = np.flatnonzero(marked)
        enough = len(places) >= (6 if line.tiles > 1 else 1)
        found.append(float(np.mean(at[places] - step * places)) if enough else math.nan)
    return found


def cut_last(line: NoiseLine) -> Iterator[tuple[MeasuredAxis, Sampling]]:
    """Those that cut any tiles last."""
    source, tile = len(line.sent), line.tile
    step = slope(line.at, line.trusted, line.tiles)
    gaps = [(b - a) / step if step > 0 else math.nan for a, b in pairwise(_intercepts(line, step))]
    measured = np.cumsum(
        [0, *(tile if math.isnan(gap) else min(max(round(gap), 1), 9 * tile) for gap in gaps)]
    )
    for starts in dict.fromkeys((tuple(range(0, len(line.at), tile)), tuple(measured.tolist()))):
        length = starts[-1] + tile
        plain = MeasuredAxis(source, Window(0, source), length, Window(0, length), starts, tile, tile)
        places = plain.on_canvas()
        if not len(shown := places[line.cover > 0.5]):
            continue
        run = Window(int(shown.min()), int(shown.max() - shown.min() + 1))
        for sampling in get_args(Sampling):
            yield replace(plain, resized=run.length, after=Window(run.offset, length)), sampling
            if line.trusted.sum() < 2 or (step := _canvas_slope(places, line)) <= 0:
                continue
            middle, there = float(places[line.trusted].mean()), float(line.at[line.trusted].mean())
            for one in _resized_first(plain, sampling, step, middle, there):
                trim = (
                    max(run.offset - one.after.offset, 0),
                    max(one.after.offset + one.resized - sum(run), 0),
                )
                yield one, sampling
                is_padded_there = (trim[0] and run.offset) or (trim[1] and sum(run) < length)
                if is_padded_there and sum(trim) < one.resized:
                    yield replace(one, trim=trim), sampling
            for filled in {run, Window(0, length)}:
                outline = replace(plain, resized=filled.length, after=Window(filled.offset, length))
                found = _windowed_first(outline, sampling, step, middle - filled.offset, there)
                yield from ((one, sampling) for one in found)


def _canvas_slope(places: Ints, line: NoiseLine) -> float:
    centred = places[line.trusted] - places[line.trusted].mean()
    return float(centred @ line.at[line.trusted] / max(centred @ centred, 1e-9))


def _resized_first(
    plain: MeasuredAxis, sampling: Sampling, step: float, middle: float, there: float
) -> Iterator[MeasuredAxis]:
    """Canvas pixel `middle` was taken at `there`, and each further one `step` on."""
    source = plain.source
    guess = round((source - 1) / step + 1 if sampling == "corners" else source / step)
    reach = min(1 + guess // plain.after.length, 12)
    for length in dict.fromkeys(
        (*([source] if abs(guess - source) < 0.01 * source else []), *range(guess - reach, guess + reach + 1))
    ):
        if 1 <= length <= _LONGEST:
            first, pitch = sampled(sampling, source, length)
            offset = middle - (there - first) / (pitch or 1)
            for whole in {math.floor(offset + 0.3), math.ceil(offset - 0.3)}:
                if -length < whole < plain.after.length:
                    yield replace(plain, resized=length, after=Window(whole, plain.after.length))


def _windowed_first(
    plain: MeasuredAxis, sampling: Sampling, step: float, middle: float, there: float
) -> Iterator[MeasuredAxis]:
    guess = round(step * (plain.resized - 1) + 1 if sampling == "corners" else step * plain.resized)
    for length in (guess + n for n in _NEAR if 1 <= guess + n <= _LONGEST):
        first, pitch = sampled(sampling, length, plain.resized)
        offset = first + pitch * middle - there
        for whole in {math.floor(offset + 0.3), math.ceil(offset - 0.3)}:
            if -plain.source < whole < length and length != plain.resized:
                yield replace(plain, before=Window(whole, length))


def cut_first(line: NoiseLine) -> Iterator[tuple[MeasuredAxis, Sampling]]:
    """Those that cut the source into tiles, and then resize each."""
    source, tile = len(line.sent), line.tile
    steps = [
        slope(*pair)
        for pair in zip(*(np.split(one, line.tiles) for one in (line.at, line.trusted)), strict=True)
    ]
    if min(steps) <= 0 or not line.whole.all():
        return
    for sampling, more in product(get_args(Sampling), _NEAR):
        cut = round(steps[0] * (tile - 1) + 1 if sampling == "corners" else steps[0] * tile) + more
        if not 1 <= cut <= source:
            continue
        first, pitch = sampled(sampling, cut, tile)
        found = [at - first for at in _intercepts(line, pitch)]
        if not np.isfinite(found).all():
            continue
        left = max(round(found[0]), 0)
        for starts in {tuple(round(at) - left for at in found), tuple(range(0, cut * line.tiles, cut))}:
            length = min(starts[-1] + cut, source - left)
            if starts[0] == 0 and starts[-1] < length and all(a < b for a, b in pairwise(starts)):
                yield (
                    MeasuredAxis(source, Window(-left, length), length, Window(0, length), starts, cut, tile),
                    sampling,
                )


def in_proportion(axis: MeasuredAxis, other: MeasuredAxis) -> Iterator[MeasuredAxis]:
    """A cropped axis again, scaled as the other one is. Positions alone cannot fix the length of a sliver."""
    exact = axis.source * other.resized / other.before.length
    if axis.is_cropped and abs(exact - axis.resized) < 0.05 * exact:
        for length in {math.floor(exact), math.ceil(exact)}:
            middle = (axis.after.length / 2 - axis.after.offset) * length / axis.resized
            for offset in (round(axis.after.length / 2 - middle) + n for n in _NEAR):
                if axis.after.length - length <= offset <= 0:
                    yield replace(axis, resized=length, after=Window(offset, axis.after.length))
