"""Readings of a dump: a storage and, given the source image, how the image got there."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from geomviz.analysis.diagnose.tensor.coding import Coding, find_codings
from geomviz.analysis.diagnose.tensor.hints import Hints
from geomviz.analysis.diagnose.tensor.placement import WORST_MISFIT, Placement, Plane, find_placement
from geomviz.analysis.diagnose.tensor.storage import Storage
from geomviz.core.arrays import Bytes, Floats
from geomviz.geometry.boxes import area
from geomviz.geometry.layout import Layout
from geomviz.pixels.photo import Photo, shrunk

_SAMPLE_VALUES = 3 * 1500**2
_SOURCE_SIDE = 1024
_WITHIN_REACH = 12
"""The points that a perfect match with the source earns."""


@dataclass(frozen=True, eq=False)
class Match:
    placement: Placement
    coding: Coding

    @cached_property
    def pad(self) -> Floats | None:
        """The stored values of a letterbox's border, if it has one colour."""
        tensor = self.placement.tensor
        x1, y1, x2, y2 = (self.placement.shown / tensor.step).round().astype(int)
        border = np.ones(tensor.values.shape[:2], dtype=np.bool_)
        border[y1:y2, x1:x2] = False
        values = tensor.values[border]
        if self.placement.fit != "letterbox" or not len(values):
            return None
        usual: Floats = np.median(values, axis=0).astype(np.float64)
        return usual if (values == usual).all(axis=1).mean() >= 0.4 else None

    @property
    def pad_colour(self) -> Floats | None:
        """The same as red, green and blue from 0 to 255."""
        return None if self.pad is None else self.coding.rgb(self.pad)

    @property
    def believable(self) -> bool:
        """A likeness in a small part of the tensor is chance, unless the rest is padding."""
        share = float(area(self.placement.shown)) / math.prod(self.placement.tensor.size)
        return self.pad is not None or share > 0.4


@dataclass(frozen=True, eq=False)
class Reading:
    storage: Storage
    match: Match | None = None

    @property
    def points(self) -> float:
        if self.match is None:
            return self.storage.points
        placement, coding = self.match.placement, self.match.coding
        closeness = float(np.interp(placement.misfit, [0.02, WORST_MISFIT], [_WITHIN_REACH, 6]))
        # uint8 mostly holds plain pixels. Quantised values that fit both types are likelier to be int8.
        rescaled = self.storage.dtype == np.uint8 and coding.quantisation is not None
        unusual = 2 * rescaled + 2 * (placement.turn != "upright") + (placement.fit == "crop")
        return self.storage.points + closeness + coding.points - unusual


def sample_step(layout: Layout) -> int:
    """Which rows and columns to look at, to stay within about two megapixels."""
    _, channels, height, width = layout.shape
    return math.ceil(
        max(max(height, width) / 4096, math.sqrt(height * width * max(channels, 3) / _SAMPLE_VALUES))
    )


def sampled(storage: Storage, data: Bytes, n: int = 0) -> Plane:
    """One image of the dump in one or three channels, every value finite."""
    (_, channels, height, width), step = storage.layout.shape, sample_step(storage.layout)
    with np.errstate(invalid="ignore", over="ignore"):
        values = storage.picture(data, n, step)[..., : 3 if channels >= 3 else 1].astype(np.float32)
        return Plane(np.where(np.abs(values) < 1e9, values, 0), (width, height), step)


def find_readings(storages: list[Storage], data: Bytes, hints: Hints, photo: Photo | None) -> list[Reading]:
    """The likeliest first."""
    if photo is None:
        return [Reading(storage) for storage in storages]
    source = Plane(np.asarray(shrunk(photo.preview(), _SOURCE_SIDE)), photo.size)
    readings: list[Reading] = []
    for rank, storage in enumerate(storages):
        if readings and storage.points + _WITHIN_REACH < max(reading.points for reading in readings) - 3:
            break
        placement = find_placement(sampled(storage, data), source, thorough=rank < 2)
        matches = [
            Match(placement, coding) for coding in find_codings(placement, storage, hints.quantisation)
        ]
        readings += [Reading(storage, match) for match in matches[:2] if match.believable] or [
            Reading(storage)
        ]
    return sorted(readings, key=lambda reading: -reading.points)
