"""The few sets of whole numbers that lie near the measured positions, for each way of sampling."""

import math
from collections.abc import Iterator
from dataclasses import replace
from heapq import nsmallest
from itertools import pairwise, product
from typing import get_args

import numpy as np

from geomviz.core.arrays import Ints
from geomviz.measuring.axis import MeasuredAxis, Sampling, Window, sampled
from geomviz.measuring.line import NoiseLine, extremes, slope

_NEAR = (0, -1, 1)
_LONGEST = 2**21
_REACH = 48
"""How many pixels of a first window a second may hide, on each side."""
_PER_PIXEL = 0.001
_MOST_TWICE = 10

Candidates = Iterator[tuple[MeasuredAxis, Sampling]]


def _intercepts(line: NoiseLine, step: float) -> list[float]:
    """The position that each tile's first pixel has on the straight line; NaN if it holds too little."""
    found = []
    for at, marked in zip(np.split(line.at, line.tiles), np.split(line.trusted, line.tiles), strict=True):
        places = np.flatnonzero(marked)
        enough = len(places) >= (6 if line.tiles > 1 else 1)
        found.append(float(np.mean(at[places] - step * places)) if enough else math.nan)
    return found


def _canvases(line: NoiseLine) -> Iterator[MeasuredAxis]:
    """A stretch to each canvas that the tiles may be cut from: side by side, or where they were measured."""
    source, tile = len(line.sent), line.tile
    step = slope(line.at, line.trusted, line.tiles)
    gaps = [(b - a) / step if step > 0 else math.nan for a, b in pairwise(_intercepts(line, step))]
    measured = np.cumsum(
        [0, *(tile if math.isnan(gap) else min(max(round(gap), 1), 9 * tile) for gap in gaps)]
    )
    for starts in dict.fromkeys((tuple(range(0, len(line.at), tile)), tuple(measured.tolist()))):
        length = starts[-1] + tile
        yield MeasuredAxis(source, Window(0, source), length, Window(0, length), starts, tile, tile)


def cut_last(line: NoiseLine) -> Candidates:
    """Those that cut any tiles last, and have a window on one side of the resize."""
    for plain in _canvases(line):
        places, length = plain.on_canvas(), plain.after.length
        if not len(shown := places[line.cover > 0.5]):
            continue
        runs = [Window(int(shown.min()), int(shown.max() - shown.min() + 1))]
        if line.whole.all():
            start, end = sorted(places[extremes(line.at, line.doubt)].tolist())
            runs.append(Window(start, end - start + 1))
        for sampling in get_args(Sampling):
            yield replace(plain, resized=runs[0].length, after=Window(runs[0].offset, length)), sampling
            if not (trend := _trend(places, line)):
                continue
            for one, run in product(_resized_first(plain, sampling, *trend), runs):
                trim = (
                    max(run.offset - one.after.offset, 0),
                    max(one.after.offset + one.resized - sum(run), 0),
                )
                yield one, sampling
                is_padded_there = (trim[0] and run.offset) or (trim[1] and sum(run) < length)
                if is_padded_there and sum(trim) < one.resized:
                    yield replace(one, trim=trim), sampling
            step, middle, there = trend
            for filled in {*runs, Window(0, length)}:
                outline = replace(plain, resized=filled.length, after=Window(filled.offset, length))
                found = _windowed_first(outline, sampling, step, middle - filled.offset, there)
                yield from ((one, sampling) for one in found)


def _trend(places: Ints, line: NoiseLine) -> tuple[float, float, float] | None:
    """The step, and the canvas pixel and the source position in the middle of the straight run."""
    places, at = places[line.trusted], line.at[line.trusted]
    if len(at) < 2:
        return None
    centred = places - places.mean()
    step = float(centred @ at / max(centred @ centred, 1e-9))
    return (step, float(places.mean()), float(at.mean())) if step > 0 else None


def windowed_twice(line: NoiseLine, sampling: Sampling) -> list[MeasuredAxis]:
    """The likeliest with a window on each side of the resize, of which the second may hide the first.

    Only the scale and the phase then show the first. Its edges are sought near those of the source, of the
    picture that is seen and of the canvas.
    """
    found: list[tuple[float, int, int, int, int, MeasuredAxis]] = []
    for plain in _canvases(line):
        if not (trend := _trend(plain.on_canvas(), line)):
            continue
        (step, middle, there), seen = trend, line.at[line.trusted]
        starts = _edges(0, seen.min(), there - step * middle)
        ends = _edges(-plain.source, -seen.max(), step * (middle - plain.after.length) - there)
        for length in {-end - start for start in starts for end in ends if 0 < -end - start <= _LONGEST}:
            resized = max(round(_resized_length(length, step, sampling)), 1)
            first, pitch = sampled(sampling, length, resized)
            if not pitch or (tilt := abs(pitch / step - 1) * len(seen) / math.sqrt(12)) > 0.2:
                continue
            for start in (one for one in starts if -one - length in ends):
                offset = middle - (there - start - first) / pitch
                miss = math.hypot(tilt, offset - round(offset))
                miss += _PER_PIXEL * (starts[start] + ends[-start - length])
                found.append((miss, -start, length, resized, round(offset), plain))
    return [
        replace(plain, before=Window(early, length), resized=resized, after=Window(late, plain.after.length))
        for _, early, length, resized, late, plain in nsmallest(_MOST_TWICE, found, key=lambda one: one[0])
        if -resized < late < plain.after.length and -plain.source < early < length
    ]


def _edges(source: int, seen: float, canvas: float) -> dict[int, float]:
    """Where a window may start, and how far each place is from the nearest of these three starts."""
    marks = source, round(seen), round(canvas)
    places = {mark + n for mark in marks for n in range(-_REACH, _REACH) if mark + n <= seen}
    return {place: min(abs(place - mark) for mark in marks) for place in places}


def _resized_length(length: int, step: float, sampling: Sampling) -> float:
    return (length - 1) / step + 1 if sampling == "corners" else length / step


def last_short(line: NoiseLine) -> Candidates:
    """Those whose last tile is cut short and then enlarged, which its steps show."""
    head, tile = line.without_last_tile(), line.tile
    whole = np.flatnonzero(line.whole[-tile:])
    if not len(whole) or (step := slope(head.at, head.trusted, head.tiles)) <= 0:
        return
    for axis, sampling in dict.fromkeys(cut_last(head)):
        start, starts = axis.after.length, (*axis.starts, axis.after.length)
        edge = (start - axis.landing(0)) * step
        shares = (line.at[-tile:][whole] - edge) / (whole + 0.5) / step
        guess = round(tile * float(np.median(shares[len(whole) // 2 :])))
        for length in range(max(guess - 2, 1), min(guess + 3, tile)):
            yield replace(axis, after=Window(axis.after.offset, start + length), starts=starts), sampling


def _resized_first(
    plain: MeasuredAxis, sampling: Sampling, step: float, middle: float, there: float
) -> Iterator[MeasuredAxis]:
    """Canvas pixel `middle` was taken at `there`, and each further one `step` on."""
    source = plain.source
    guess = round(_resized_length(source, step, sampling))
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


def cut_first(line: NoiseLine) -> Candidates:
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
