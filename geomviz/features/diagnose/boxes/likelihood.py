"""How well boxes suit an image and the ground truth, as logarithms of probability densities.

Arrays of boxes have any leading axes, and are in shares of the image's width and height.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from geomviz.core.arrays import Bools, Floats, Ints
from geomviz.geometry.rectangles import sides

# How exact the truth is, is unknown, so each way is tried. An edge's standard error is in shares of the
# box's side, in shares of the image's side and in pixels.
_PRECISIONS = np.array(
    [
        (0.08, 0, 0, 0.02),
        (0.08, 0, 0, 0.4),
        (0.08, 0, 0, 2.5),
        (0.12, 0.012, 0, 0.4),
        (0.22, 0.025, 0, 0.4),
        (0.22, 0.05, 0, 0.4),
        (0.06, 0.09, 0, 0.4),
        (0.08, 0, 0.004, 0.4),
        (0.05, 0, 0.012, 0.4),
        (0.01, 0, 0.025, 0.4),
    ]
)
_LOOSE = np.array([(1, 0.07, 0.008, 1.0)])
_WARPS = np.array([0.015, 0.04])
_AIMED_AT = 0.2
"""The side of the thing that a point is taken to be on."""
_EDGE = 0.005
_INVERTED = 8.0


def overshoot(boxes: Floats) -> Floats:
    """How far each box reaches out of the image."""
    # Reducing so short an axis is slow, unless it comes first.
    farthest = np.abs(np.subtract(np.moveaxis(boxes, -1, 0), 0.5, order="C")).max(axis=0)
    beyond: Floats = np.maximum(farthest - 0.5, 0)
    return beyond


def inverted(boxes: Floats) -> Bools:
    flags: Bools = (boxes[..., 2] < boxes[..., 0]) | (boxes[..., 3] < boxes[..., 1])
    return flags


def possible(boxes: Floats) -> Bools:
    """Right way round, and not far outside the image."""
    return (overshoot(boxes) < 0.15) & ~inverted(boxes)


def plausibility(boxes: Floats, stretch: Floats, points: bool) -> Floats:
    """The density of a file's numbers under each reading. The last axis but one runs over its boxes.

    `stretch` is the share of the image's area that one square unit of the numbers covers, for each box. It
    makes numbers up to 1 likelier as fractions than as pixels huddled in a corner. The boxes of one image
    are not independent, so many count for only a few.
    """
    n = boxes.shape[-2]
    beyond = overshoot(boxes)
    # Real boxes do stick out a little. The logarithm outgrows what `stretch` gains by flinging them far.
    faults = 2 * np.minimum(beyond / _EDGE, 1) + 5 * np.log1p(beyond / 0.1) + _INVERTED * inverted(boxes)
    spread = np.log(stretch) if points else 2 * np.log(stretch) + _box_density(boxes)
    total: Floats = min(n**0.5, 2) * spread.mean(axis=-1) - min(n, 5) * faults.mean(axis=-1)
    return total


def tilt(corners: Floats) -> Floats:
    """Which way four corners lean, from -1 to 1. No scale or offset changes it, and a mirror negates it."""
    x, y = np.moveaxis(corners - corners.mean(axis=-2, keepdims=True), -1, 0)
    lean: Floats = (x * y).sum(axis=-1) / np.sqrt((x * x).sum(axis=-1) * (y * y).sum(axis=-1) + 1e-300)
    return lean


@dataclass(frozen=True, eq=False)
class Target:
    """Boxes of the ground truth. The last axis but one runs over those that are compared together."""

    boxes: Floats
    sizes: Floats
    """Of their images, in pixels."""
    tilts: Floats
    """NaN unless a box is rotated."""
    points: bool
    """Whether the numbers are points. Where they or the truth are, centres are compared."""
    rounding: float
    """The numbers' own error."""
    loose: bool = False
    """Whether to allow for one wide error alone, which is quicker."""

    def take(self, rows: Ints) -> "Target":
        return replace(self, boxes=self.boxes[rows], sizes=self.sizes[rows], tilts=self.tilts[rows])

    def measured(self, boxes: Floats) -> Floats:
        """The coordinates that are compared, of all the boxes in a row."""
        values = boxes if self._by_edges else (boxes[..., :2] + boxes[..., 2:]) / 2
        return values.reshape(*values.shape[:-2], -1)

    def misses(self, boxes: Floats) -> Floats:
        return self.measured(boxes) - self.measured(self.boxes)

    @cached_property
    def weights(self) -> Floats:
        """One over the variance: for each precision, of each coordinate."""
        _, of_box, of_image, pixels = self._precisions.T[..., None, None]
        error = of_box * self._reach[..., None, :, :] + of_image + pixels / self.sizes[..., None, :, :]
        variance = np.tile(np.square(error) + self.rounding**2, 2 if self._by_edges else 1)
        weights: Floats = 1 / variance.reshape(*variance.shape[:-2], -1)
        return weights

    def evidence(self, squares: Floats) -> Floats:
        """How much likelier the truth is than by chance, from weighted squared misses at each precision."""
        each: Floats = self._at_no_miss - squares / 2
        return each

    def agreement(self, boxes: Floats) -> Floats:
        squares, weights = np.square(self.misses(boxes)), self.weights.swapaxes(-1, -2)
        squares = squares @ weights if weights.ndim == 2 else (squares[..., None, :] @ weights)[..., 0, :]
        return total(self.evidence(squares), -1)

    def warp(self, boxes: Floats) -> float:
        """How much likelier the misses are if some smooth distortion is left than if none is."""
        misses, places = self.misses(boxes), self.measured(self.boxes).reshape(-1, 2)
        nearness = np.exp(-np.square(places[:, None] - places).sum(axis=-1) / 0.3)
        covariance = _WARPS[:, None, None, None] ** 2 * np.kron(nearness, np.eye(2))
        covariance = covariance + np.eye(len(misses)) / self.weights[:, None]
        squares = np.linalg.solve(covariance, misses) @ misses + np.linalg.slogdet(covariance)[1]
        warped = total(self.evidence(squares + np.log(self.weights).sum(axis=-1))) - np.log(len(_WARPS))
        return float(np.exp(min(warped - self.agreement(boxes), 50)))

    def leaning(self, tilts: Floats) -> Floats:
        """The same for the tilts of rotated boxes."""
        near = -0.5 * np.square((tilts - self.tilts) / 0.1) - np.log(0.1 * 2.5)
        each: Floats = np.nansum(np.logaddexp(near + np.log(2), np.log(0.01)), axis=-1)
        return each

    def askew(self, tilts: Floats) -> int:
        """How many rotated boxes lean otherwise than the truth's."""
        return int((np.abs(tilts - self.tilts) > 0.3).sum())

    def near(self, boxes: Floats) -> bool:
        """Whether a hand could have missed by this much."""
        allowed = np.maximum(0.3 * self._reach, np.maximum(0.05, 3 / self.sizes))
        return bool((np.abs(self.misses(boxes)).reshape(len(boxes), -1, 2) <= allowed[:, None]).all())

    def error(self, boxes: Floats) -> float:
        """The worst coordinate's distance from the truth, in pixels."""
        return float(np.abs(self.misses(boxes).reshape(len(boxes), -1, 2) * self.sizes[:, None]).max())

    @cached_property
    def _at_no_miss(self) -> Floats:
        chance = _box_density(self.boxes).sum(axis=-1)[..., None] if self._by_edges else 0
        scale: Floats = np.log(self._precisions[:, 0]) + np.log(self.weights / (2 * np.pi)).sum(axis=-1) / 2
        return scale - chance

    @property
    def _precisions(self) -> Floats:
        return _LOOSE if self.loose else _PRECISIONS

    @cached_property
    def _by_edges(self) -> bool:
        return not self.points and bool(sides(self.boxes).any())

    @property
    def _reach(self) -> Floats:
        """The sides that errors grow with. A point may be anywhere in a box drawn around it."""
        extent = sides(self.boxes)
        return np.where(extent.any(axis=-1, keepdims=True), extent * (2 if self.points else 1), _AIMED_AT)


def total(scores: Floats, axis: int | None = None) -> Floats:
    """The logarithm of the sum of the densities."""
    if axis is not None and scores.shape[axis] == 1:
        return scores.squeeze(axis)
    top = np.maximum(scores.max(axis=axis, keepdims=True), -1e300)
    summed: Floats = np.log(np.exp(np.maximum(scores - top, -50)).sum(axis=axis)) + top.squeeze(axis)
    return summed


def _box_density(boxes: Floats) -> Floats:
    """Small boxes are commoner than large ones, and a box may be anywhere that it has room."""
    width, height = (np.minimum(np.abs(boxes[..., axis + 2] - boxes[..., axis]), 1) for axis in (0, 1))
    density: Floats = -np.log(9 * (width + 0.05) * (1.1 - width) * (height + 0.05) * (1.1 - height))
    return density
