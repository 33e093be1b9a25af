"""From measured positions to whole numbers: lists the few that are near, and tries each on the noise."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise, product
from typing import NamedTuple, get_args

import numpy as np

from geomviz.core.arrays import Bools, Floats
from geomviz.geometry.stages import Extension, Resampler
from geomviz.measuring.axis import Axis, Sampling, Window, sampled, sampling_of
from geomviz.pixels import opencv

_NEAR = (0, -1, 1)
_SHORTLIST = 4
_LONGEST = 2**21
_EXACT = 0.8
"""Levels of root mean square error that rounding explains."""
_SIMPLER = 0.02


@dataclass(frozen=True, eq=False)
class Line:
    """What was measured along one axis of a row of tiles, or of one view. Positions grow along it."""

    sent: Floats
    """The noise."""
    seen: Floats
    at: Floats
    cover: Floats
    tiles: int
    doubt: float

    @property
    def tile(self) -> int:
        return len(self.at) // self.tiles

    @cached_property
    def whole(self) -> Bools:
        return np.isfinite(self.at)

    @cached_property
    def trusted(self) -> Bools:
        """The pixels that lie on a straight run through the picture, clear of the filter's edges."""
        return np.concatenate(
            [straight(at, len(self.sent), self.doubt) for at in np.split(self.at, self.tiles)]
        )

    def mirrored(self) -> "Line":
        return replace(self, sent=self.sent[::-1], at=len(self.sent) - self.at)


class Fit(NamedTuple):
    x: Axis
    y: Axis
    resamplers: tuple[Resampler, ...]
    """Those that fit about as well as the best, which is first."""
    error: float
    """On the noise, in levels."""
    shift: float
    """How far the measured positions lie from the plan's at worst, in the view's pixels."""

    @property
    def exact(self) -> bool:
        return self.error <= _EXACT


def straight(at: Floats, source: int, doubt: float) -> Bools:
    """Marks the run from the least position to the greatest, which leaves out a mirrored or repeated edge."""
    marked = np.zeros(len(at), dtype=np.bool_)
    if not np.isfinite(at).any():
        return marked
    near = min(doubt, 0.2)
    lows, highs = np.flatnonzero(at <= np.nanmin(at) + near), np.flatnonzero(at >= np.nanmax(at) - near)
    spans = highs[None, :256] - lows[-256:, None]
    low, high = np.unravel_index(np.where(spans > 0, spans, len(at) - spans).argmin(), spans.shape)
    start, end = sorted((lows[-256:][low], highs[high]))
    marked[start : end + 1] = np.isfinite(at[start : end + 1])
    inner = marked & (at > 2) & (at < source - 2)
    inner[: start + 3] = inner[max(end - 2, 0) :] = False
    return inner if inner.sum() >= 6 else marked


def slope(at: Floats, trusted: Bools, tiles: int = 1) -> float:
    """Source pixels for each pixel of a view, by least squares within each tile. 0 if nothing shows it."""
    moment = spread = 0.0
    for positions, marked in zip(np.split(at, tiles), np.split(trusted, tiles), strict=True):
        if len(places := np.flatnonzero(marked)):
            centred = places - places.mean()
            moment, spread = moment + centred @ positions[places], spread + centred @ centred
    return float(moment / spread) if spread else 0.0


def fit(x: Line, y: Line) -> Fit | None:
    """The whole numbers and the resampler that give the noise back, or else those nearest the positions."""
    fits = [_fit([list(_candidates(line)) for line in (x, y)], (x, y))]
    if max(x.tiles, y.tiles) > 1 and not (fits[0] and fits[0].exact):
        fits.append(_fit([list(_cut_first(line)) for line in (x, y)], (x, y)))
    return min(filter(None, fits), key=lambda one: (not one.exact, max(one.shift, 0.1)), default=None)


def fit_stretch(x: Line, y: Line) -> Fit | None:
    """As `fit`, for a view that may only be the whole of its source."""
    samplings = get_args(Sampling)
    return _fit([[(Axis.stretch(len(one.sent), one.tile), s) for s in samplings] for one in (x, y)], (x, y))


def _fit(candidates: Sequence[Sequence[tuple[Axis, Sampling]]], lines: tuple[Line, Line]) -> Fit | None:
    across, down = (_shortlists(found, line) for found, line in zip(candidates, lines, strict=True))
    if not (across["centres"] and down["centres"]):
        return None
    tried = []
    for resampler in get_args(Resampler):
        sampling = sampling_of(resampler)
        if across[sampling] and down[sampling] and not (resampler.startswith("opencv") and opencv.problem()):
            (x_error, x), (y_error, y) = (
                _best(shortlist[sampling], line, resampler)
                for shortlist, line in zip((across, down), lines, strict=True)
            )
            tried.append((max(x_error, y_error), x_error + y_error, resampler, x, y))
    tried.sort(key=lambda one: round(one[1], 2))
    error, _, resampler, x, y = tried[0]
    if error <= _EXACT:
        ties = tuple(one[2] for one in tried if one[0] <= min(error + 0.5, _EXACT) and one[3:] == (x, y))
        ties = (resampler, *(one for one in get_args(Resampler) if one in ties[1:]))
        return Fit(x, y, ties, error, 0.0)
    x, y = across["centres"][0], down["centres"][0]
    error, _, resampler, _, _ = next(one for one in tried if sampling_of(one[2]) == "centres")
    x, y = (_best([axis], line, resampler)[1] for axis, line in zip((x, y), lines, strict=True))
    return Fit(x, y, (resampler,), error, max(_shift(x, lines[0]), _shift(y, lines[1])))


def _shortlists(candidates: Sequence[tuple[Axis, Sampling]], line: Line) -> dict[Sampling, list[Axis]]:
    """For each way of sampling, the candidates that lie nearest to the measured positions."""
    misses: dict[Sampling, dict[Axis, float]] = {sampling: {} for sampling in get_args(Sampling)}
    unit = slope(line.at, line.trusted, line.tiles) or len(line.sent) / line.tile
    for axis, sampling in dict.fromkeys(candidates):
        places = axis.positions(sampling)
        gaps = (places - line.at)[line.trusted]
        miss = math.sqrt(gaps @ gaps / max(len(gaps), 1)) / unit + _SIMPLER * _is_windowed_first(axis)
        places = places if sampling == "centres" else axis.positions("centres")
        outside = (places < -0.01 * unit) | (places > axis.source + 0.01 * unit)
        wrongly_padded = np.count_nonzero(~outside & (line.cover < 0.3))
        misses[sampling][axis] = miss + wrongly_padded + 0.2 * _overhang(outside, line)
    least = min((miss for found in misses.values() for miss in found.values()), default=0)
    slack = 0.12 + 0.1 / unit + 0.3 * least
    shortlists = {}
    for sampling, found in misses.items():
        ranked = sorted(found, key=found.__getitem__)[:_SHORTLIST]
        kept = [axis for axis in ranked if found[axis] <= least + slack]
        shortlists[sampling] = kept or ranked[: sampling == "centres"]
    return shortlists


def _overhang(outside: Bools, line: Line) -> int:
    """Pixels that a candidate takes for padding, though they continue the picture's straight run."""
    return min(int(np.count_nonzero(outside & line.whole)), 1)


def _is_windowed_first(axis: Axis) -> bool:
    return axis.before != (0, axis.source)


def _best(shortlist: Sequence[Axis], line: Line, resampler: Resampler) -> tuple[float, Axis]:
    errors = {}
    for plain in shortlist:
        extensions = get_args(Extension) if plain.pads and (line.cover > 0.97).all() else ("constant",)
        for axis in (replace(plain, extension=extension) for extension in extensions):
            levels, cover = axis.simulate(line.sent, resampler)
            # Where picture and padding mix, 8 bits clip what overshoots, so only a gross miss counts.
            gaps = np.where(line.whole, levels - line.seen, 0) + 255 * (np.abs(cover - line.cover) > 0.15)
            rms = math.sqrt(gaps @ gaps / max(np.count_nonzero(line.whole), 1))
            errors[axis] = max(rms, np.abs(gaps).max() / 5) + _SIMPLER * _is_windowed_first(axis)
    best = min(errors, key=errors.__getitem__)
    return errors[best], best


def _shift(axis: Axis, line: Line) -> float:
    """Averaged over stretches of the line, as single positions are noisy."""
    gaps = (axis.positions("centres") - line.at)[line.trusted]
    unit = max(slope(line.at, line.trusted, line.tiles), len(line.sent) / axis.resized / 2)
    parts = np.array_split(gaps, min(max(len(gaps) // 24, 1), 8 * line.tiles))
    return max(abs(float(part.mean())) for part in parts) / unit if len(gaps) else 0.0


def _intercepts(line: Line, step: float) -> list[float]:
    """The position that each tile's first pixel has on the straight line; NaN if it holds too little."""
    found = []
    for at, marked in zip(np.split(line.at, line.tiles), np.split(line.trusted, line.tiles), strict=True):
        places = np.flatnonzero(marked)
        enough = len(places) >= (6 if line.tiles > 1 else 1)
        found.append(float(np.mean(at[places] - step * places)) if enough else math.nan)
    return found


def _candidates(line: Line) -> Iterator[tuple[Axis, Sampling]]:
    """Those that cut any tiles last."""
    source, tile = len(line.sent), line.tile
    step = slope(line.at, line.trusted, line.tiles)
    gaps = [(b - a) / step if step > 0 else math.nan for a, b in pairwise(_intercepts(line, step))]
    measured = np.cumsum(
        [0, *(tile if math.isnan(gap) else min(max(round(gap), 1), 9 * tile) for gap in gaps)]
    )
    for starts in dict.fromkeys((tuple(range(0, len(line.at), tile)), tuple(measured.tolist()))):
        length = starts[-1] + tile
        plain = Axis(source, Window(0, source), length, Window(0, length), starts, tile, tile)
        places = plain.on_canvas()
        if not len(shown := places[line.cover > 0.5]):
            continue
        run = Window(int(shown.min()), int(shown.max() - shown.min() + 1))
        for sampling in get_args(Sampling):
            yield replace(plain, resized=run.length, after=Window(run.offset, length)), sampling
            if line.trusted.sum() < 2 or (step := slope_of(places, line)) <= 0:
                continue
            middle, there = float(places[line.trusted].mean()), float(line.at[line.trusted].mean())
            yield from ((one, sampling) for one in _resized_first(plain, sampling, step, middle, there))
            for filled in {run, Window(0, length)}:
                outline = replace(plain, resized=filled.length, after=Window(filled.offset, length))
                found = _windowed_first(outline, sampling, step, middle - filled.offset, there)
                yield from ((one, sampling) for one in found)


def slope_of(places: np.ndarray, line: Line) -> float:
    centred = places[line.trusted] - places[line.trusted].mean()
    return float(centred @ line.at[line.trusted] / max(centred @ centred, 1e-9))


def _resized_first(
    plain: Axis, sampling: Sampling, step: float, middle: float, there: float
) -> Iterator[Axis]:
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
    plain: Axis, sampling: Sampling, step: float, middle: float, there: float
) -> Iterator[Axis]:
    guess = round(step * (plain.resized - 1) + 1 if sampling == "corners" else step * plain.resized)
    for length in (guess + n for n in _NEAR if 1 <= guess + n <= _LONGEST):
        first, pitch = sampled(sampling, length, plain.resized)
        offset = first + pitch * middle - there
        for whole in {math.floor(offset + 0.3), math.ceil(offset - 0.3)}:
            if -plain.source < whole < length and length != plain.resized:
                yield replace(plain, before=Window(whole, length))


def _cut_first(line: Line) -> Iterator[tuple[Axis, Sampling]]:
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
                    Axis(source, Window(-left, length), length, Window(0, length), starts, cut, tile),
                    sampling,
                )
