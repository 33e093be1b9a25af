"""Finds an image in the views of one tensor, to the pixel, by the means of its rows and of its columns."""

from collections.abc import Iterator, Sequence
from itertools import product
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from geomviz.core.arrays import Bytes, Floats
from geomviz.differences.matching import TURNS, WORST_MISFIT, Plane, find_placement
from geomviz.geometry.placement import resized_lengths
from geomviz.geometry.plan import Plan
from geomviz.geometry.stages import Pair, Resampler
from geomviz.measuring.axis import MeasuredAxis, Window
from geomviz.measuring.plans import plan_of
from geomviz.measuring.tiling import Geometry, ViewChain

_NEAR = range(-2, 3)
_CERTAIN, _SURE, _LEAST = 0.995, 0.97, 0.6
"""Correlations: one that needs no second opinion, one that ends a search, and the least that counts."""
_ANY: Resampler = "pillow-bilinear"
_SOURCE_SIDE = 1024


class _Profile(NamedTuple):
    """Of one view or of a canvas, along one axis."""

    means: Floats
    varies: NDArray[np.bool_]
    """False where a whole column, or row, is padding."""


class _Match(NamedTuple):
    score: float
    length: int
    offset: int
    mirrored: bool


def located(image: Bytes, pictures: Sequence[NDArray[Any]], like: Plan) -> Iterator[Plan]:
    """Plans that resize once, pad or crop, and cut a grid. The lengths of `like` are tried first."""
    if len({picture.shape for picture in pictures}) > 1:
        return
    size = Pair(*np.array([image.shape[1::-1]]).T)
    score, whole = _by_whole_profiles(image, pictures, like)
    if whole:
        yield plan_of(size, [whole], np.zeros(1, dtype=np.int64))
    part = _by_cells(image, pictures[0], score < _SURE) if score < _CERTAIN and len(pictures) == 1 else None
    if part and part != whole:
        yield plan_of(size, [part], np.zeros(1, dtype=np.int64))


def _by_whole_profiles(
    image: Bytes, pictures: Sequence[NDArray[Any]], like: Plan
) -> tuple[float, Geometry | None]:
    profiles = [(_profile(picture, 0), _profile(picture, 1)) for picture in pictures]
    across, down = _means(image, 0), _means(image, 1)
    hints = [*map(round, resized_lengths(like))]
    height, width = pictures[0].shape[:2]
    best, found = _LEAST, None
    for turned, (overview, grid, by_column) in product((False, True), _arrangements(len(pictures), like)):
        sources = (down[::-1], across) if turned else (across, down)
        canvas = [
            _joined([[profiles[n][axis] for n in line] for line in lines])
            for axis, lines in enumerate((grid.T, grid))
        ]
        matches = _matches(sources, canvas, hints)
        if (score := min(match.score for match in matches)) > best + 0.01:
            x, y = map(_axis, map(len, sources), matches, (width, height), grid.shape[::-1])
            stretched = MeasuredAxis.stretch(x.source, width), MeasuredAxis.stretch(y.source, height)
            whole = None if overview is None else ViewChain(*stretched, _ANY)
            mirrored = matches[0].mirrored, matches[1].mirrored
            best = score
            found = Geometry(turned, mirrored, ViewChain(x, y, _ANY), by_column, whole, overview in (0, None))
        if best > _SURE:
            break
    return best, found


def _by_cells(image: Bytes, picture: NDArray[Any], thorough: bool) -> Geometry | None:
    """A crop of a photo has other means than the whole. So it is found roughly, then among its own lines."""
    step = -(-max(image.shape) // _SOURCE_SIDE)
    source = Plane(image[::step, ::step], (image.shape[1], len(image)), step)
    rough = find_placement(Plane(picture, (picture.shape[1], len(picture)), 1), source, thorough)
    if rough.misfit > WORST_MISFIT:
        return None
    exchanged, down, across = TURNS[rough.turn]
    turned = (image.swapaxes(0, 1) if exchanged else image)[::down, ::across]
    left, top, right, bottom = rough.kept.round().astype(int).clip(0)
    sources = _means(turned[top : max(bottom, top + 1)], 0), _means(turned[:, left : max(right, left + 1)], 1)
    matches = []
    for axis, length in enumerate((rough.rect[2:] - rough.rect[:2]).round().astype(int).tolist()):
        reach = 3 + length // 50
        lengths = set(range(length - reach, length + reach + 1))
        matches.append(_match(sources[axis], _profile(picture, axis), lengths, mirrors=(False,)))
    if not all(match.score > 0 for match in matches):
        return None
    x, y = map(_axis, map(len, sources), matches, picture.shape[1::-1], (1, 1))
    return Geometry(exchanged, ((across < 0) != exchanged, down < 0), ViewChain(x, y, _ANY))


def _axis(source: int, match: _Match, side: int, tiles: int) -> MeasuredAxis:
    canvas = Window(match.offset, tiles * side)
    return MeasuredAxis(
        source, Window(0, source), match.length, canvas, tuple(range(0, tiles * side, side)), side, side
    )


def _arrangements(views: int, like: Plan) -> Iterator[tuple[int | None, NDArray[Any], bool]]:
    """The overview's index, the tiles' indices as they lie, and whether those go column by column."""
    ends = (0, views - 1) if like.overview and like.overview.first else (views - 1, 0)
    for overview in (*ends, None) if views > 1 else (None,):
        tiles = np.array([n for n in range(views) if n != overview])
        for rows in sorted((n for n in range(1, len(tiles) + 1) if len(tiles) % n == 0), reverse=True):
            yield overview, tiles.reshape(rows, -1), False
            if 1 < rows < len(tiles):
                yield overview, tiles.reshape(-1, rows).T, True


def _profile(picture: NDArray[Any], axis: int) -> _Profile:
    varies = (picture.max(axis=axis) != picture.min(axis=axis)).any(axis=-1)
    return _Profile(_means(picture, axis), varies)


def _means(picture: NDArray[Any], axis: int) -> Floats:
    return np.asarray(picture.mean(axis=axis, dtype=np.float64).mean(axis=-1))


def _joined(groups: Sequence[Sequence[_Profile]]) -> _Profile:
    """Each group is the tiles of one column, or of one row."""
    means = [np.mean([tile.means for tile in group], axis=0) for group in groups]
    varies = [np.any([tile.varies for tile in group], axis=0) for group in groups]
    return _Profile(np.concatenate(means), np.concatenate(varies))


def _matches(sources: Sequence[Floats], canvas: Sequence[_Profile], hints: Sequence[int]) -> list[_Match]:
    """An axis that is not cropped is as long as what shows of it. A cropped one may share that scale."""
    shown = [int(np.count_nonzero(profile.varies)) for profile in canvas]
    found = [
        _match(source, profile, {length, *(hint + n for n in _NEAR)})
        for source, profile, length, hint in zip(sources, canvas, shown, hints, strict=True)
    ]
    short = int(len(sources[1]) < len(sources[0]))
    if max(match.score for match in found) < _SURE and len(canvas[short].means) <= 512:
        more = _match(sources[short], canvas[short], set(range(shown[short], shown[short] * 4 // 3)))
        found[short] = max(found[short], more)
    sure = int(found[1].score > found[0].score)
    follows = round(found[sure].length * len(sources[1 - sure]) / len(sources[sure]))
    found[1 - sure] = max(
        found[1 - sure], _match(sources[1 - sure], canvas[1 - sure], {follows + n for n in _NEAR})
    )
    return found


def _match(
    source: Floats, profile: _Profile, lengths: set[int], mirrors: Sequence[bool] = (False, True)
) -> _Match:
    """Steps from pixel to pixel are compared, as they fall out of line at the least shift."""
    best, inside = _Match(0.0, 1, 0, False), np.flatnonzero(profile.varies)
    if len(inside) < 4:
        return best
    seen = np.diff(profile.means[inside[0] : inside[-1] + 1])
    for length, mirrored in product(sorted(n for n in lengths if n > len(seen)), mirrors):
        steps = np.diff(_stretched(source[::-1] if mirrored else source, length))
        energy = np.r_[0, np.cumsum(steps**2)]
        norms = np.sqrt((energy[len(seen) :] - energy[: -len(seen)]) * (seen @ seen))
        scores = np.nan_to_num(np.abs(np.correlate(steps, seen)) / norms, posinf=0)
        best = max(best, _Match(float(scores.max()), length, int(inside[0] - scores.argmax()), mirrored))
    return best


def _stretched(line: Floats, length: int) -> Floats:
    """Each new pixel is the mean around its centre, over an old pixel or a new one, whichever is wider."""
    step = len(line) / length
    centres, half = (np.arange(length) + 0.5) * step, max(step, 1) / 2
    ends = np.clip([centres - half, centres + half], 0, len(line))
    low, high = np.interp(ends, np.arange(len(line) + 1), np.r_[0, np.cumsum(line)])
    means: Floats = (high - low) / (ends[1] - ends[0])
    return means
