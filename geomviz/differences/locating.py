"""Finds an image in the views of one tensor, to the pixel, by the means of its rows and of its columns."""

from collections.abc import Iterator, Sequence
from itertools import product
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from geomviz.core.arrays import Bytes, Floats
from geomviz.geometry.disagreement import main_placement
from geomviz.geometry.plan import Plan
from geomviz.geometry.stages import Pair
from geomviz.measuring.axis import MeasuredAxis, Window
from geomviz.measuring.plans import plan_of
from geomviz.measuring.tiling import Geometry, ViewChain

_NEAR = range(-2, 3)
_SURE, _LEAST = 0.97, 0.6
"""Correlations: one that ends the search, and the least that counts as found."""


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


def locate(image: Bytes, pictures: Sequence[NDArray[Any]], like: Plan) -> Plan | None:
    """A plan that resizes once, pads or crops, and cuts a grid. The lengths of `like` are tried first."""
    if len({picture.shape for picture in pictures}) > 1:
        return None
    profiles = [(_profile(picture, 0), _profile(picture, 1)) for picture in pictures]
    across, down = _profile(image, 0).means, _profile(image, 1).means
    hints = [
        round(float(np.ravel(axis.length)[0])) for axis in (main_placement(like).x, main_placement(like).y)
    ]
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
            x, y = (
                MeasuredAxis(
                    len(s),
                    Window(0, len(s)),
                    m.length,
                    Window(m.offset, n * side),
                    tuple(range(0, n * side, side)),
                    side,
                    side,
                )
                for s, m, n, side in zip(sources, matches, grid.shape[::-1], (width, height), strict=True)
            )
            whole = ViewChain(
                MeasuredAxis.stretch(x.source, width),
                MeasuredAxis.stretch(y.source, height),
                "pillow-bilinear",
            )
            mirrored, main = (matches[0].mirrored, matches[1].mirrored), ViewChain(x, y, "pillow-bilinear")
            best = score
            found = Geometry(
                turned, mirrored, main, by_column, None if overview is None else whole, overview == 0
            )
        if best > _SURE:
            break
    size = Pair(*np.array([image.shape[1::-1]]).T)
    return plan_of(size, [found], np.zeros(1, dtype=np.int64)) if found else None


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
    return _Profile(picture.mean(axis=(axis, 2), dtype=np.float64), varies)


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


def _match(source: Floats, profile: _Profile, lengths: set[int]) -> _Match:
    """Steps from pixel to pixel are compared, as they fall out of line at the least shift."""
    best, inside = _Match(0.0, 1, 0, False), np.flatnonzero(profile.varies)
    if len(inside) < 4:
        return best
    seen = np.diff(profile.means[inside[0] : inside[-1] + 1])
    for length, mirrored in product(sorted(n for n in lengths if n > len(seen)), (False, True)):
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
