"""Readings of a dump: a storage and, given the source image, how the image got there."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from geomviz.core.arrays import Bytes, Floats
from geomviz.differences.matching import WORST_MISFIT, Plane, SourcePlacement, find_placement
from geomviz.features.diagnose.tensor.encoding import PixelEncoding, find_encodings, guess_encoding
from geomviz.features.diagnose.tensor.hints import PICTURE_TYPES, Hints
from geomviz.features.diagnose.tensor.storage.search import Storage
from geomviz.geometry.layout import Layout
from geomviz.geometry.rectangles import area
from geomviz.pixels.photo import Photo, shrunk

_SAMPLE_VALUES = 3 * 1500**2
_SOURCE_SIDE = 1024
_MISFITS, _MATCH_POINTS = (0.0005, 0.02, WORST_MISFIT), (22, 18, 8)
"""What a match with the source earns, from a perfect one to the worst that counts."""
_ECHO = 0.25
"""The correlation of edges that lie far apart, past which they are the same edges."""
_NONE_OF_THESE = 3
"""The points of "none of these", which is always a candidate."""


@dataclass(frozen=True, eq=False)
class SourceMatch:
    placement: SourcePlacement
    encoding: PixelEncoding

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
        return None if self.pad is None else self.encoding.rgb(self.pad)

    @property
    def believable(self) -> bool:
        """A likeness in a small part of the tensor is chance, unless the rest is padding."""
        share = float(area(self.placement.shown)) / math.prod(self.placement.tensor.size)
        return self.pad is not None or share > 0.4


@dataclass(frozen=True, eq=False)
class TensorReading:
    storage: Storage
    match: SourceMatch | None = None
    guess: PixelEncoding | None = None
    """What the values alone suggest, where there is no match."""
    garbled: bool = False
    """Whether the picture has the marks of a format that was misread, and the source has not."""

    @property
    def encoding(self) -> PixelEncoding | None:
        return self.match.encoding if self.match else self.guess

    @property
    def channel_order(self) -> str | None:
        """None if nothing tells red from blue: no source, and no constants that differ by channel."""
        guess = self.guess
        if guess and guess.order == "RGB" and not (guess.normalisation and guess.normalisation.meant_for):
            return None
        return self.encoding.order if self.encoding else None

    @property
    def points(self) -> float:
        if self.match is None:
            return self.storage.points
        placement, encoding = self.match.placement, self.match.encoding
        closeness = float(np.interp(math.log(placement.misfit + 1e-9), np.log(_MISFITS), _MATCH_POINTS))
        # uint8 mostly holds plain pixels. Quantised values that fit both types are likelier to be int8.
        rescaled = self.storage.dtype == np.uint8 and encoding.quantisation is not None
        unusual = 2 * rescaled + 2 * (placement.turn != "upright") + (placement.fit == "crop")
        return self.storage.points + closeness + encoding.points - unusual


def is_convincing(reading: TensorReading, has_source: bool) -> bool:
    """Whether it beats "none of these". A source that was given must be found, and closely."""
    if reading.garbled:
        return False
    if (match := reading.match) is None:
        return not has_source and reading.storage.points > _NONE_OF_THESE
    is_usual = match.encoding.points > -3 and (
        match.encoding.normalisation or not reading.storage.layout.is_yuv
    )
    return bool(
        is_usual and match.placement.misfit < _MISFITS[1] and reading.storage.points > -_NONE_OF_THESE
    )


def is_picture(storage: Storage, data: Bytes) -> bool:
    """Each row is more like the next than like a far one, and about as smooth downwards as across."""
    values = sampled(storage, data).values
    if min(values.shape[:2]) < 2:
        return False
    rows = np.arange(0, len(values) - 1, 1 + len(values) // 128)
    some, others = values[rows], (values[rows + 1], values[(rows + len(values) // 3) % len(values)])
    down, far = (np.abs(some - other).mean() for other in others)
    return bool(down < 0.9 * far and down < 7 * np.abs(np.diff(some, axis=1)).mean())


def _is_garbled(picture: Plane) -> bool:
    """Whether parts that belong together were read as pixels of their own, woven in or side by side.

    A pixel is then less like its neighbour than like one a few further on, or no more like it than like any;
    or each edge shows several times.
    """
    plane = picture.values[..., 0]
    if min(plane.shape) < 16:
        return False
    for lines in (plane, plane.T):
        some = lines[:: 1 + len(lines) // 128].astype(np.float32)
        next_to, *further = (np.abs(some[:, lag:] - some[:, :-lag]).mean() for lag in range(1, 5))
        if min(further) < 0.9 * next_to or next_to > some.std():
            return True
    rows = np.arange(0, len(plane) - 1, 1 + len(plane) // 128)
    edges = np.sign(plane[rows + 1].astype(np.float32) - plane[rows])
    edges -= edges.mean(axis=1, keepdims=True)  # stripes and a letterbox's border run the whole way
    lags = (round(plane.shape[1] / copies) for copies in (2, 3, 4))
    return any((edges[:, lag:] * edges[:, :-lag]).mean() > _ECHO * np.square(edges).mean() for lag in lags)


def sample_step(layout: Layout) -> int:
    """Which rows and columns to look at, to stay within about two megapixels."""
    _, channels, height, width = layout.shape
    values = height * width * max(channels, 3)
    return math.ceil(max(height / 4096, width / 4096, math.sqrt(values / _SAMPLE_VALUES)))


def sampled(storage: Storage, data: Bytes, n: int = 0) -> Plane:
    """One image of the dump in one or three channels, every value finite."""
    (_, channels, height, width), step = storage.layout.shape, sample_step(storage.layout)
    with np.errstate(invalid="ignore", over="ignore"):
        values = storage.picture(data, n, step)[..., : 3 if channels >= 3 else 1].astype(np.float32)
        return Plane(np.where(np.abs(values) < 1e9, values, 0), (width, height), step)


def find_readings(
    storages: list[Storage], data: Bytes, hints: Hints, photo: Photo | None
) -> list[TensorReading]:
    """The likeliest first."""
    source = Plane(np.asarray(shrunk(photo.preview(), _SOURCE_SIDE)), photo.size) if photo else None
    readings: list[TensorReading] = []
    for rank, storage in enumerate(storages):
        if any(reading.points > storage.points + _MATCH_POINTS[0] + 3 for reading in readings):
            break  # Not even a perfect match would come close.
        tensor, matches = sampled(storage, data), []
        if source:
            placement = find_placement(tensor, source, thorough=rank < 2)
            encodings = find_encodings(placement, storage, hints.quantisation)[:2]
            matches = [match for one in encodings if (match := SourceMatch(placement, one)).believable]
        found = [TensorReading(storage, match) for match in matches] or [_guessed(tensor, storage, hints)]
        garbled = _is_garbled(tensor) and not (source and _is_garbled(source))
        readings += [replace(reading, garbled=garbled) for reading in found]
    return sorted(readings, key=lambda reading: -reading.points)


def _guessed(tensor: Plane, storage: Storage, hints: Hints) -> TensorReading:
    if storage.layout.shape.channels not in (1, 3, 4) or storage.dtype.name not in PICTURE_TYPES:
        return TensorReading(storage)
    values = tensor.values.reshape(-1, tensor.values.shape[2])
    some = values[:: len(values) // 5000 | 1].astype(np.float64)
    return TensorReading(storage, guess=guess_encoding(some, storage, hints.quantisation))
