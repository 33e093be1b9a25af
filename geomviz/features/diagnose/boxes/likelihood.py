"""How well boxes suit an image and the user's rough truth, as logarithms of probability densities.

Arrays of boxes have any leading axes, and are in shares of the image's width and height.
"""

from dataclasses import dataclass

import numpy as np

from geomviz.core.arrays import Bools, Floats
from geomviz.geometry.boxes import sides

# How exact the truth is, is unknown, so each way is tried. An edge's standard error is in shares of the
# box's side, in shares of the image's side and in pixels.
_SHARE, _OF_BOX, _OF_IMAGE, _PIXELS = np.array(
    [
        (0.08, 0, 0, 0.02),
        (0.08, 0, 0, 0.4),
        (0.08, 0, 0, 2.5),
        (0.12, 0.012, 0, 0.4),
        (0.22, 0.025, 0, 0.4),
        (0.20, 0.05, 0, 0.4),
        (0.08, 0.1, 0, 0.4),
        (0.06, 0, 0.005, 0.4),
        (0.06, 0, 0.012, 0.4),
        (0.02, 0, 0.025, 0.4),
    ]
).T
_AIMED_AT = 0.2
"""The side of the thing that a point is taken to be on."""
_EDGE = 0.005
_INVERTED = 8.0


def overshoot(boxes: Floats) -> Floats:
    """How far each box reaches out of the image."""
    beyond: Floats = np.maximum(np.abs(boxes - 0.5).max(axis=-1) - 0.5, 0)
    return beyond


def inverted(boxes: Floats) -> Bools:
    flags: Bools = (boxes[..., 2] < boxes[..., 0]) | (boxes[..., 3] < boxes[..., 1])
    return flags


def possible(boxes: Floats) -> Bools:
    """Right way round, and not far outside the image."""
    return (overshoot(boxes) < 0.15) & ~inverted(boxes)


def plausibility(boxes: Floats, stretch: Floats, points: bool) -> Floats:
    """The density of a file's numbers under each reading. The last axis but one runs over its boxes.

    `stretch` is the share of the image's area that one square unit of the numbers covers. It makes
    numbers up to 1 likelier as fractions than as pixels huddled in a corner. The boxes of one image
    are not independent, so many count for only a few.
    """
    n = boxes.shape[-2]
    beyond = overshoot(boxes)
    # Real boxes do stick out a little. The logarithm outgrows what `stretch` gains by flinging them far.
    faults = 2 * np.minimum(beyond / _EDGE, 1) + 5 * np.log1p(beyond / 0.1) + _INVERTED * inverted(boxes)
    spread = np.log(stretch) if points else 2 * np.log(stretch) + _box_density(boxes).mean(axis=-1)
    total: Floats = min(n**0.5, 2) * spread - min(n, 5) * faults.mean(axis=-1)
    return total


@dataclass(frozen=True, eq=False)
class Target:
    """The truth for one box. Where it or the numbers are points, centres are compared."""

    truth: Floats
    size: Floats
    """The image's, in pixels."""
    points: bool
    """Whether the numbers are points."""

    def agreement(self, boxes: Floats, rounding: Floats) -> Floats:
        """The density of the truth, given each of the boxes. `rounding` is their own error along x and y."""
        misses = self._misses(boxes)
        squares, edges = np.square(misses).sum(axis=-2), misses.shape[-2]
        hand = np.outer(_OF_BOX, self._reach) + _OF_IMAGE[:, None] + np.outer(_PIXELS, 1 / self.size)
        variance = np.square(hand) + np.square(rounding)[..., None, :]
        each = -0.5 * (squares[..., None, :] / variance + edges * np.log(2 * np.pi * variance)).sum(axis=-1)
        total: Floats = np.logaddexp.reduce(np.log(_SHARE) + each, axis=-1)
        return total

    def by_chance(self) -> float:
        """The density of the truth if it has nothing to do with the numbers."""
        return float(_box_density(self.truth)) if self._by_edges else 0.0

    def near(self, box: Floats) -> bool:
        """Whether a hand could have missed by this much."""
        allowed = np.maximum(0.25 * self._reach, np.maximum(0.05, 3 / self.size))
        return bool((np.abs(self._misses(box)) <= allowed).all())

    def error(self, box: Floats) -> float:
        """The worst coordinate's distance from the truth, in pixels."""
        return float(np.abs(self._misses(box) * self.size).max())

    @property
    def _by_edges(self) -> bool:
        return not self.points and bool(sides(self.truth).any())

    @property
    def _reach(self) -> Floats:
        """The sides that errors grow with. A point may be anywhere in a box drawn around it."""
        if not sides(self.truth).any():
            return np.full(2, _AIMED_AT)
        return sides(self.truth) * (3 if self.points else 1)

    def _misses(self, boxes: Floats) -> Floats:
        misses = (boxes - self.truth).reshape(*boxes.shape[:-1], 2, 2)
        return misses if self._by_edges else misses.mean(axis=-2, keepdims=True)


def _box_density(boxes: Floats) -> Floats:
    """Small boxes are commoner than large ones, and a box may be anywhere that it has room."""
    extent = np.minimum(np.abs(sides(boxes)), 1)
    density: Floats = -np.log(3 * (extent + 0.05) * (1.1 - extent)).sum(axis=-1)
    return density
