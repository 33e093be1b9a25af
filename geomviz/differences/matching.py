"""About where an image lies in a picture, by the means of cells: squashed, letterboxed, cropped or turned."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from geomviz.core.arrays import Floats
from geomviz.geometry.mapping import PointMap
from geomviz.geometry.rectangles import clipped

Fit = Literal["resize", "squash", "letterbox", "crop"]

TURNS = {
    "upright": (False, 1, 1),
    "transposed": (True, 1, 1),
    "upside down": (False, -1, 1),
    "mirrored": (False, 1, -1),
    "turned a quarter clockwise": (True, 1, -1),
    "turned a quarter anticlockwise": (True, -1, 1),
    "turned half a turn": (False, -1, -1),
    "transposed and turned half a turn": (True, -1, -1),
}
"""Whether rows and columns are exchanged, then the direction of each."""
GOOD_MISFIT = 0.004
WORST_MISFIT = 0.25
_MOST_CUT = 32
"""No crop is sought that keeps less than one part in this many of the source's long side."""


@dataclass(frozen=True, eq=False)
class Plane:
    """Every `step`-th pixel of a picture, ready to give the mean of any rectangle."""

    values: NDArray[Any]
    size: tuple[int, int]
    """Of the whole picture."""
    step: int = 0
    """0 for a picture that was resized, not sampled."""

    def turned(self, turn: str) -> "Plane":
        exchanged, down, across = TURNS[turn]
        values = self.values.swapaxes(0, 1) if exchanged else self.values
        return Plane(values[::down, ::across], self.size[::-1] if exchanged else self.size, self.step)

    @cached_property
    def _sums(self) -> Floats:
        return _integral(np.atleast_3d(self.values).astype(np.float32, copy=False))

    def cells(self, rect: Floats, grid: NDArray[Any]) -> Floats:
        """The means of `grid` (columns, rows) equal cells of the rectangle, as (rows, columns, channels)."""
        sums, edges = self._sums, []
        for axis in (0, 1):
            at, last = np.linspace(rect[axis], rect[axis + 2], grid[axis] + 1), self.values.shape[1 - axis]
            at = (at - 0.5) / self.step + 0.5 if self.step else at * last / self.size[axis]
            whole = np.clip(at.astype(int), 0, last - 1)
            weights = np.stack([whole + 1 - at, at - whole])
            edges.append((np.stack([whole, whole + 1]), weights, at[1] - at[0]))
        (xs, x_weights, width), (ys, y_weights, height) = edges
        corners = np.einsum("iyjxc,iy,jx->yxc", sums[ys[:, :, None, None], xs], y_weights, x_weights)
        means: Floats = np.diff(np.diff(corners, axis=0), axis=1) / (width * height)
        return means


@dataclass(frozen=True, eq=False)
class SourcePlacement:
    rect: Floats
    """The whole source, in the tensor's coordinates."""
    tensor: Plane
    source: Plane
    turn: str = "upright"

    @property
    def shown(self) -> Floats:
        """The part of the tensor that holds picture."""
        return clipped(self.rect, (0, 0, *self.tensor.size))

    @property
    def kept(self) -> Floats:
        """The part of the source that reaches the tensor."""
        return self._in_source(self.shown)

    @property
    def fit(self) -> Fit:
        margins = (self.rect - (0, 0, *self.tensor.size)) * (1, 1, -1, -1)
        if margins.max() > 0.75:
            return "letterbox"
        if margins.min() < -0.75:
            return "crop"
        scales = np.divide(self.tensor.size, self.source.size)
        return "squash" if np.ptp(scales) * min(self.source.size) > 1.5 else "resize"

    def pairs(self, most: int = 48, smallest: int = 3) -> tuple[Floats, Floats]:
        """Means of the same cells in source and tensor, each (cells, channels)."""
        shown = self.shown
        inner = shown + np.array([1, 1, -1, -1]) * min(1.5, (shown[2:] - shown[:2]).min() / 4)
        kept = self._in_source(inner)
        sides = np.minimum(inner[2:] - inner[:2], kept[2:] - kept[:2])
        grid = np.clip(sides // smallest, 3, most).astype(int)
        source, tensor = self.source.cells(kept, grid), self.tensor.cells(inner, grid)
        return source.reshape(grid.prod(), -1), tensor.reshape(grid.prod(), -1)

    @cached_property
    def misfit(self) -> float:
        """The share of the tensor's variation that no mix of the source's colours explains."""
        source, tensor = (cells - cells.mean(axis=0) for cells in self.pairs())
        residual = tensor - source @ np.linalg.lstsq(source, tensor, rcond=1e-6)[0]
        variation = np.square(tensor).sum()
        return float(np.square(residual).sum() / variation) if variation > 1e-16 else 1.0

    def _in_source(self, rect: Floats) -> Floats:
        scale = np.divide(self.source.size, self.rect[2:] - self.rect[:2])
        return PointMap.of(scale, -self.rect[:2] * scale).boxes(rect).ravel()


def find_placement(tensor: Plane, source: Plane, thorough: bool) -> SourcePlacement:
    """The simplest placement that fits. A thorough search also tries every turn, and crops anywhere."""
    best = _usual(tensor, source, "upright")
    stretch = np.divide(tensor.size, source.size)
    if thorough and best.misfit > GOOD_MISFIT and stretch.max() < _MOST_CUT * stretch.min():
        best = _simplest([best, _refined(_any_crop(tensor, source))], doubt=2)
    if thorough and best.misfit > 10 * GOOD_MISFIT:
        best = _simplest([best, *(_usual(tensor, source.turned(t), t) for t in list(TURNS)[1:])], doubt=2)
    return best


def _simplest(placements: list[SourcePlacement], doubt: float) -> SourcePlacement:
    """The first that is not clearly worse than the best."""
    least = min(placement.misfit for placement in placements)
    return next(placement for placement in placements if placement.misfit <= doubt * least + 1e-5)


def _usual(tensor: Plane, source: Plane, turn: str) -> SourcePlacement:
    rects = (rect for rect in _usual_rects(tensor, source) if (rect[2:] - rect[:2]).min() >= 1)
    return _simplest([SourcePlacement(rect, tensor, source, turn) for rect in rects], doubt=1.2)


def _usual_rects(tensor: Plane, source: Plane) -> Iterator[Floats]:
    frame, size = np.array(tensor.size, np.float64), np.array(source.size)
    yield np.array([0, 0, *frame])
    yield _inside_borders(tensor)
    contain, cover = sorted(frame / size)
    for scale, anchor in product((contain, cover, cover * 256 / 224, 1), (0.5, 0)):
        sides = np.round(size * scale)
        corner = np.trunc((frame - sides) * anchor)
        yield np.concatenate([corner, corner + sides])


def _inside_borders(tensor: Plane) -> Floats:
    """What is left when borders of one colour are taken off."""
    values = tensor.values
    blank_rows, blank_columns = ((v == v[:, :1]).all(axis=(1, 2)) for v in (values, values.swapaxes(0, 1)))
    starts = [np.argmin(blank) for blank in (blank_columns, blank_rows)]
    stops = [len(blank) - np.argmin(blank[::-1]) for blank in (blank_columns, blank_rows)]
    return clipped(np.array([*starts, *stops], np.float64) * tensor.step, (0, 0, *tensor.size))


def _any_crop(tensor: Plane, source: Plane) -> SourcePlacement:
    """The best match of a thumbnail of the tensor in the source, over a range of zooms."""

    def thumbnail(plane: Plane, grid: Floats) -> Floats:
        cells = plane.cells(np.array([0.0, 0, *plane.size]), np.ceil(grid).astype(int)).mean(axis=2)
        return np.asarray((cells - cells.mean()) / (cells.std() + 1e-30))

    frame, size = np.array(tensor.size), np.array(source.size)
    cover = size * (frame / size).max()
    cell = max(frame.max() / 32, cover.max() / 128)
    template, found = thumbnail(tensor, frame / cell), []
    cell_sides = frame / template.shape[::-1]
    for zoom in np.geomspace(1, 3, 24):
        searched = thumbnail(source, cover * zoom / cell_sides)
        scores = _correlations(searched, template)
        corner = np.unravel_index(scores.argmax(), scores.shape)[::-1]
        start = -np.array(corner) / searched.shape[::-1] * cover * zoom
        found.append((scores.max(), np.concatenate([start, start + cover * zoom])))
    return SourcePlacement(max(found, key=lambda pair: pair[0])[1], tensor, source)


def _integral(values: NDArray[Any]) -> Floats:
    """For each pixel corner, the sum of all that is above it and to its left."""
    sums = np.zeros((len(values) + 1, values.shape[1] + 1, *values.shape[2:]))
    sums[1:, 1:] = values
    return sums.cumsum(axis=0, out=sums).cumsum(axis=1, out=sums)


def _correlations(picture: Floats, template: Floats) -> Floats:
    """Pearson's r of a template of mean 0 and deviation 1 with each window of the picture; 0 if flat."""
    (h, w), padded = template.shape, [-(-side // 32) * 32 for side in picture.shape]
    mean, square = (
        (sums[h:, w:] - sums[:-h, w:] - sums[h:, :-w] + sums[:-h, :-w]) / template.size
        for sums in map(_integral, (picture, picture**2))
    )
    products = np.fft.irfft2(np.fft.rfft2(picture, padded) * np.fft.rfft2(template, padded).conj(), padded)
    deviation = np.sqrt(np.maximum(square - mean**2, 1e-6))
    return np.asarray(products[: len(mean), : mean.shape[1]] / template.size / deviation)


def _refined(placement: SourcePlacement) -> SourcePlacement:
    """Shifts and zooms a crop by ever smaller steps, for as long as that helps."""
    tensor = placement.tensor
    centre, side = np.tile(tensor.size, 2) / 2, max(tensor.size)
    reach = min(tensor.size) / 40
    for _ in range(24):
        rect = placement.rect
        moves = [np.array([1, 0, 1, 0]), np.array([0, 1, 0, 1]), (rect - centre) * 2 / side]
        nearby = (replace(placement, rect=rect + sign * reach * move) for move in moves for sign in (1, -1))
        better = min(nearby, key=lambda other: other.misfit)
        placement, reach = (better, reach) if better.misfit < placement.misfit else (placement, reach / 2)
        if reach < 0.2:
            break
    # A side that ends within a pixel or two of the frame was not cut.
    frame = np.array([0.0, 0, *tensor.size])
    cut = (placement.rect - frame) * (1, 1, -1, -1) < -max(1.5, side / 300)
    return replace(placement, rect=np.where(cut, placement.rect.round(), frame))
