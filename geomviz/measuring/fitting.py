"""From measured positions to whole numbers and a resampler: tries the nearest candidates on the noise."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import product
from typing import NamedTuple, get_args

import numpy as np

from geomviz.geometry.stages import DistinctResampler, Extension, Resampler
from geomviz.measuring.axis import MeasuredAxis, Sampling, is_lopsided, picks_pixels, sampling_of
from geomviz.measuring.candidates import (
    Candidates,
    cut_first,
    cut_last,
    in_proportion,
    last_short,
    windowed_twice,
)
from geomviz.measuring.line import NoiseLine, slope
from geomviz.pixels import opencv

_SHORTLIST = 4
_EXACT = 0.8
"""Levels of root mean square error that rounding explains."""
_SAME = 0.02
_EVERY: tuple[Resampler, ...] = get_args(DistinctResampler)
LOPSIDED = tuple(filter(is_lopsided, _EVERY))

Lines = tuple[NoiseLine, NoiseLine]
Shortlists = dict[Sampling, list[MeasuredAxis]]


class ResamplerFit(NamedTuple):
    x: MeasuredAxis
    y: MeasuredAxis
    resamplers: tuple[Resampler, ...]
    """Those that fit about as well as the best, which is first."""
    error: float
    """On the noise, in levels; infinite if no resampler comes near."""
    shift: float
    """How far the measured positions lie from the plan's at worst, in the view's pixels."""
    cost: float = 0.0
    doubt: float = 0.0
    """How far from this one the other fits that do as well put a point, in the canvas's pixels."""

    @property
    def exact(self) -> bool:
        return self.error <= _EXACT


def fit(x: NoiseLine, y: NoiseLine, *, among: Sequence[Resampler] = _EVERY) -> ResamplerFit | None:
    """The whole numbers and the resampler that give the noise back, or else those nearest the positions."""
    lines = _lines(x, y)
    shortlists = [_shortlists(cut_last(line), line) for line in lines]
    firsts = [{sampling: axes[:1] for sampling, axes in one.items()} for one in shortlists]
    found = _fit(firsts, lines, among)
    if not (found and _is_certain(found)):
        found = _fit(shortlists, lines, (among[0], *LOPSIDED) if found and found.error <= _SAME else among)
    if found and not found.exact:
        found = _by_factor(found, lines) or found
    if max(x.tiles, y.tiles) > 1 and not (found and found.exact):
        for cuts in (cut_first, _perhaps_short):
            other = _fit([_shortlists(cuts(line), line) for line in lines], lines, among)
            if other and (other.exact or not found or other.shift + 0.3 < found.shift):
                return other
    return found and _in_proportion(found, lines)


def refit(found: ResamplerFit, x: NoiseLine, y: NoiseLine) -> ResamplerFit:
    """With a window on each side of the resize, if that gives the noise back where `found` does not."""
    if found.exact or (found.shift < 0.05 and found.x.is_whole and found.y.is_whole):
        return found
    lines = _lines(x, y)
    shortlists = [
        {way: [*axes, *windowed_twice(line, way)] for way, axes in _shortlists(cut_last(line), line).items()}
        for line in lines
    ]
    other = _fit(shortlists, lines, give_up=True)
    # So many whole numbers come near any scale and offset that the limit is tighter.
    return other if other and other.error <= _EXACT / 2 else found


def _lines(x: NoiseLine, y: NoiseLine) -> Lines:
    if any(0 < slope(line.at, line.trusted, line.tiles) < 0.999 for line in (x, y)):
        return replace(x, enlarged=True), replace(y, enlarged=True)
    return x, y


def _perhaps_short(line: NoiseLine) -> Candidates:
    yield from cut_last(line)
    yield from last_short(line) if line.tiles > 1 else ()


def _is_certain(found: ResamplerFit) -> bool:
    """Whether no other candidate can do better. Nearest-neighbour sampling can pass for a crop."""
    limit = _EXACT / 2 if found.x.is_whole and found.y.is_whole else _SAME
    return found.error <= limit and not any(map(picks_pixels, found.resamplers))


def fit_stretch(x: NoiseLine, y: NoiseLine) -> ResamplerFit | None:
    """As `fit`, for a view that may only be the whole of its source."""
    whole = (MeasuredAxis.stretch(len(one.sent), one.tile) for one in (x, y))
    return _fit([{sampling: [axis] for sampling in get_args(Sampling)} for axis in whole], (x, y))


def _resamplers(among: Sequence[Resampler] = _EVERY) -> Iterator[Resampler]:
    return (one for one in dict.fromkeys(among) if not (one.startswith("opencv") and opencv.problem()))


def _fit(
    shortlists: Sequence[Shortlists], lines: Lines, among: Sequence[Resampler] = _EVERY, give_up: bool = False
) -> ResamplerFit | None:
    """With `give_up`, None unless it is exact."""
    across, down = shortlists
    if not (across["centres"] and down["centres"]):
        return None
    tried: list[ResamplerFit] = []
    for resampler in _resamplers(among):
        if across[sampling := sampling_of(resampler)] and down[sampling]:
            xs = _ranked(across[sampling], lines[0], resampler)
            if xs[0][0] > _EXACT and (give_up or any(one.exact for one in tried)):
                continue
            for (x_error, x), (y_error, y) in product(xs, _ranked(down[sampling], lines[1], resampler)):
                cost = round(_cost(x_error, x) + _cost(y_error, y), 2) + _SAME * _steps(x, y)
                tried.append(ResamplerFit(x, y, (resampler,), max(x_error, y_error), 0.0, cost))
    ranked = sorted(tried, key=lambda one: one.cost)
    if ranked and (best := ranked[0]).exact:
        ties = [one for one in tried if one.exact and one.error <= best.error + 0.5 and one[:2] == best[:2]]
        names = dict.fromkeys(one.resamplers[0] for one in (*[best] * (best.error < _SAME), *ties))
        doubt = max(_apart(best, one) for one in tried if one.error <= best.error + _SAME)
        return best._replace(resamplers=tuple(names), doubt=doubt)
    if give_up:
        return None
    nearest = next(one for one in ranked if sampling_of(one.resamplers[0]) == "centres")
    x, y = (_nearest(*pair, nearest.resamplers[0]) for pair in zip(shortlists, lines, strict=True))
    return ResamplerFit(x, y, nearest.resamplers, math.inf, max(_shift(x, lines[0]), _shift(y, lines[1])))


def _steps(*axes: MeasuredAxis) -> float:
    """Code does each step to both axes at once. Of equal fits, a crop is likelier than a slight resize."""
    done = [
        (
            axis.is_windowed_first,
            axis.resized != axis.before.length,
            axis.is_cropped,
            axis.extension != "constant",
        )
        for axis in axes
    ]
    return float((np.max(done, axis=0) + 0.05 * np.sum(done, axis=0)) @ (2, 1.5, 1, 1))


def _apart(one: ResamplerFit, other: ResamplerFit) -> float:
    """The most by which two fits differ on where a point of the source lands."""
    pairs = (one.x, other.x), (one.y, other.y)
    return float(max(abs(a.landing(at) - b.landing(at)) for a, b in pairs for at in (0, a.source)))


def _nearest(shortlists: Shortlists, line: NoiseLine, resampler: Resampler) -> MeasuredAxis:
    """By positions alone. A crop or a pad too slight to move them by half a pixel is not made up."""
    plain = [
        axis
        for axis in shortlists["centres"]
        if not line.is_soft and axis.is_whole and _shift(axis, line) < 0.5
    ]
    return _ranked((plain or shortlists["centres"])[:1], line, resampler)[0][1]


def _by_factor(found: ResamplerFit, lines: Lines) -> ResamplerFit | None:
    """OpenCV that was given a scale, and not a size, samples by that scale."""
    axes = found.x, found.y
    longer = max(lines, key=lambda line: line.trusted.sum())
    step = slope(longer.at, longer.trusted, longer.tiles)
    if step <= 0 or any(axis.is_windowed_first for axis in axes):
        return None
    factors = dict.fromkeys((round(1 / step, 2), *(axis.resized / axis.source for axis in axes), 1 / step))
    fits = []
    for factor in (one for one in factors if all(round(axis.source * one) == axis.resized for axis in axes)):
        x, y = (replace(axis, factor=factor) for axis in axes)
        for resampler in (one for one in _resamplers() if one.startswith("opencv")):
            error = max(_error(x, lines[0], resampler), _error(y, lines[1], resampler))
            fits.append(ResamplerFit(x, y, (resampler,), error, 0.0))
    return min((one for one in fits if one.exact), key=lambda one: round(one.error, 1), default=None)


def _in_proportion(found: ResamplerFit, lines: Lines) -> ResamplerFit:
    """With the picture's proportions kept, if that gives the noise back as well as the best fit does."""
    resampler, axes = found.resamplers[0], [found.x, found.y]
    for n, line in enumerate(lines if found.exact else ()):
        if others := [*in_proportion(axes[n], axes[1 - n])]:
            error, axis = _ranked(others, line, resampler)[0]
            axes[n] = axis if error <= _error(axes[n], line, resampler) + _SAME else axes[n]
    return found._replace(x=axes[0], y=axes[1])


def _shortlists(candidates: Iterable[tuple[MeasuredAxis, Sampling]], line: NoiseLine) -> Shortlists:
    """For each way of sampling, the candidates that lie nearest to the measured positions, nearest first."""
    misses: dict[Sampling, dict[MeasuredAxis, float]] = {sampling: {} for sampling in get_args(Sampling)}
    unit = slope(line.at, line.trusted, line.tiles) or len(line.sent) / line.tile
    for axis, sampling in dict.fromkeys(candidates):
        gaps = (axis.positions(sampling) - line.at)[line.trusted]
        miss = math.sqrt(gaps @ gaps / max(len(gaps), 1)) / unit
        outside = np.abs(axis.positions("centres") - axis.source / 2) > axis.source / 2 + 0.01 * unit
        outside |= axis.padded_after()
        wrongly_padded = np.count_nonzero(~outside & (line.cover < 0.3)) + 0.2 * (outside & line.whole).any()
        wrongly_padded += 0.3 * (line.is_soft and not axis.before.pads(axis.source))
        # Filters bend the positions near an edge, which is all that a tiny picture has.
        bent = 0.5 / unit if axis.source < 12 else 0.02 / unit
        miss = max(miss - bent, 0) if axis.is_whole else miss + _SAME * (1 + axis.is_windowed_first)
        misses[sampling][axis] = miss + wrongly_padded
    least = min((miss for found in misses.values() for miss in found.values()), default=0)
    slack = 0.12 + 0.1 / unit + 0.3 * least
    shortlists = {}
    for sampling, found in misses.items():
        ranked = sorted(found, key=found.__getitem__)[:_SHORTLIST]
        kept = [axis for axis in ranked if found[axis] <= least + slack]
        plain = sorted((axis for axis in found if axis.is_whole and found[axis] < 1), key=found.__getitem__)
        fallback = ranked[: sampling == "centres"]
        shortlists[sampling] = [*dict.fromkeys((*fallback, *kept, *plain[:1]))]
    return shortlists


def _cost(error: float, axis: MeasuredAxis) -> float:
    """Where rounding hides the difference, the simpler explanation wins."""
    return error if axis.is_whole else error + min(error, 0.3)


def _ranked(
    shortlist: Sequence[MeasuredAxis], line: NoiseLine, resampler: Resampler
) -> list[tuple[float, MeasuredAxis]]:
    """The best with its error, and then those that do about as well."""
    has_no_fill = (line.cover > 0.97).all()
    axes = (
        replace(axis, extension=extension)
        for axis in shortlist
        for extension in (get_args(Extension) if axis.pads and has_no_fill else ("constant",))
    )
    errors = [(_error(axis, line, resampler), axis) for axis in axes]
    errors.sort(key=lambda pair: _cost(*pair) + _SAME * _steps(pair[1]))
    return [pair for pair in errors if pair is errors[0] or pair[0] <= min(errors[0][0] + _SAME, _EXACT)]


def _error(axis: MeasuredAxis, line: NoiseLine, resampler: Resampler) -> float:
    levels, cover = axis.simulate(line.sent, resampler, line.enlarged)
    compared = line.whole
    if axis.before.pads(axis.source) and axis.extension == "constant":
        # Where picture and padding mix, 8 bits clip what overshoots, so only a gross miss counts.
        reach = math.ceil(4 * max(axis.resized / axis.before.length, 1))
        clear = np.convolve(~compared, np.ones(2 * reach + 1))[reach:-reach] == 0
        compared = clear if clear.sum() > len(clear) / 8 else compared
    gaps = np.where(compared, levels - line.seen, 0) + 255 * (np.abs(cover - line.cover) > 0.2)
    return max(math.sqrt(gaps @ gaps / max(np.count_nonzero(compared), 1)), float(np.abs(gaps).max()) / 5)


def _shift(axis: MeasuredAxis, line: NoiseLine) -> float:
    """Averaged over stretches of the line, as single positions are noisy."""
    gaps = (axis.positions("centres") - line.at)[line.trusted]
    unit = max(slope(line.at, line.trusted, line.tiles), len(line.sent) / axis.resized / 2)
    parts = np.array_split(gaps, min(max(len(gaps) // 24, 1), 8 * line.tiles))
    return max(abs(float(part.mean())) for part in parts) / unit if len(gaps) else 0.0
