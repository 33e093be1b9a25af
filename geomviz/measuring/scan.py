"""Sends the probes through the code, and reads any element of its answers as a level or a position.

A *pixel* is a group of elements, one from each plane of colour. Pixels are numbered in the order in which
they are stored, and only those that are asked for are ever worked out.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from itertools import permutations
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from geomviz.core.arrays import Floats, Ints
from geomviz.measuring import probes
from geomviz.measuring.failures import Unmeasurable
from geomviz.measuring.patterns import Size
from geomviz.measuring.probes import Along, Signals
from geomviz.measuring.tones import Tones, tones_of

Values = NDArray[Any]
"""One answer of the code, flat."""

_SAMPLES = 400
_WHOLE = 0.03
"""A pixel whose gain is this near the usual one holds no padding."""


@dataclass(frozen=True, eq=False)
class Planes:
    """Where each plane of colour is stored, and how a level from 0 to 255 becomes its value."""

    stride: int
    """Elements from a pixel's value in one plane to its value in the next."""
    channels: tuple[int, ...]
    """The source's channel in each plane. A grey tensor has one or three planes, all marked 0."""
    gain: Floats
    offset: Floats
    tones: Tones = field(default_factory=Tones)

    @property
    def grey(self) -> bool:
        return len(set(self.channels)) == 1

    def elements(self, pixels: Ints, plane: int) -> Ints:
        return pixels + (pixels // self.stride * (len(self.channels) - 1) + plane) * self.stride

    def level(self, values: Values, pixels: Ints, channel: int) -> Floats:
        plane = 0 if self.grey else self.channels.index(channel)
        levels: Floats = (values[self.elements(pixels, plane)] - self.offset[plane]) / self.gain[plane]
        return self.tones.undone(levels, channel)

    def levels(self, values: Values, pixels: Ints) -> Floats:
        """With red, green and blue on a last axis."""
        return np.stack([self.level(values, pixels, channel) for channel in range(3)], axis=-1)

    def stored(self, values: Values, pixels: Ints) -> Values:
        """The values themselves, with the planes on a last axis."""
        return np.stack([values[self.elements(pixels, n)] for n in range(len(self.channels))], axis=-1)


class Scan:
    def __init__(
        self, answer: Callable[[Image.Image], Values], size: Size, shape: tuple[int, ...], coarse: float
    ) -> None:
        """`coarse` is what rounding to the tensor's type of float can cost, in levels."""
        self.size = size
        self.black, self.white = (answer(Image.new("RGB", size, colour)) for colour in ("black", "white"))
        coloured = answer(Image.new("RGB", size, probes.COLOUR))
        self.planes, whole = _planes(self.black, self.white, coloured, shape)

        def flat(colour: tuple[int, int, int]) -> Floats:
            values = coloured if colour == probes.COLOUR else answer(Image.new("RGB", size, colour))
            return np.asarray(np.median(self.planes.levels(values, whole), axis=0))

        if self.black.dtype.kind != "f" and not np.allclose(gain := np.abs(self.planes.gain), 1):
            coarse = 1 / gain.min()
        self.planes = replace(self.planes, tones=tones_of(flat, self.planes.grey, coarse))
        self.count = self.black.size // len(self.planes.channels)
        self.sent = probes.signals(size[0], 0), probes.signals(size[1], 1)
        self._answers = self._sent_through(answer, 0), self._sent_through(answer, 1)

    def _sent_through(self, answer: Callable[[Image.Image], Values], along: Along) -> list[Values]:
        """The answer that holds each signal. Where colour is lost, each needs an image of its own."""
        levels = np.stack(self.sent[along], axis=-1).astype(np.uint8)
        if self.planes.grey:
            return [answer(probes.striped(levels[:, [n] * 3], self.size, along)) for n in range(6)]
        first, second = (answer(probes.striped(levels[:, n : n + 3], self.size, along)) for n in (0, 3))
        return [first] * 3 + [second] * 3

    def cover(self, pixels: Ints) -> Floats:
        """How much of each pixel is picture: 0 for padding, 1 for picture, and between where they mix."""
        return (self.planes.level(self.white, pixels, 0) - self.planes.level(self.black, pixels, 0)) / 255

    def seen(self, pixels: Ints, along: Along) -> Signals:
        return Signals(*(self.planes.level(one, pixels, n % 3) for n, one in enumerate(self._answers[along])))

    def at(self, pixels: Ints, along: Along) -> Floats:
        """The source's x or y for each pixel; NaN for one that holds any padding."""
        found = probes.positions(self.seen(pixels, along), self.size[along])
        return np.where(np.abs(self.cover(pixels) - 1) < _WHOLE, found, np.nan)

    def doubt(self, along: Along) -> float:
        """Two positions that differ by less than this may be the same."""
        return probes.periods(self.size[along])[0] * 0.004


def _planes(black: Values, white: Values, colour: Values, shape: tuple[int, ...]) -> tuple[Planes, Ints]:
    """And some pixels that hold no padding."""
    live = _live(black, white)
    low, high = black[live].astype(np.float64), white[live].astype(np.float64)
    level = 255 * (colour[live] - low) / (high - low)
    distances = np.abs(level[:, None] - probes.COLOUR)
    channel = np.where(distances.min(axis=1) < 8, distances.argmin(axis=1), -1)
    channels: tuple[int, ...]
    if np.mean(np.abs(level - np.median(level)) < 3) > 0.9:
        axes = [axis for axis in (-3, -1) if len(shape) > 2 and shape[axis] == 3]
        stride, channels = (math.prod(shape[axes[0] :][1:]), (0, 0, 0)) if axes else (black.size, (0,))
    else:
        stride, channels = _colour_planes(live, channel, shape)
    planes = Planes(stride, channels, np.ones(3), np.zeros(3))
    pixels = live // (stride * len(channels)) * stride + live % stride
    low, high = (planes.stored(flat, pixels).astype(np.float64) for flat in (black, white))
    usual = np.argsort(np.abs(high - low)[:, 0])[len(pixels) * 6 // 10]
    if not (high[usual] != low[usual]).all():
        raise Unmeasurable("One of its channels does not follow the image")
    spans = high - low
    whole = np.abs(spans / spans[usual] - 1).max(axis=1) < 0.005
    return Planes(stride, channels, spans[usual] / 255, low[usual]), pixels[whole]


def _live(black: Values, white: Values) -> Ints:
    """A sample of the elements that follow the image."""
    random = np.random.default_rng(0)
    sample = random.integers(0, black.size, 10 * _SAMPLES)
    if not (np.isfinite(black[sample]).all() and np.isfinite(white[sample]).all()):
        raise Unmeasurable(
            "A flat image gives NaN or infinity, so its values depend on the picture's content"
        )
    live: Ints = sample[black[sample] != white[sample]]
    if len(live) < _SAMPLES:
        live = random.permutation(np.flatnonzero(black != white))
    if not len(live):
        raise Unmeasurable(
            "A black image and a white one give the same tensor, so its values depend on the picture's "
            "content, as when each image is scaled by its own mean or range"
        )
    return live[:_SAMPLES]


def _colour_planes(live: Ints, channel: Ints, shape: tuple[int, ...]) -> tuple[int, tuple[int, ...]]:
    """The stride with which red, green and blue take turns. One that the shape suggests comes first."""
    third, odd = divmod(math.prod(shape), 3)
    small = [] if odd else [n for n in range(1, math.isqrt(third) + 1) if third % n == 0]
    divisors = sorted({*small, *(third // n for n in small)})
    suggested = [math.prod(shape[axis + 1 :]) for axis in reversed(range(len(shape))) if shape[axis] == 3]
    known = channel >= 0  # 8 bits clip what overshoots beside padding, which hides the channel there
    for stride in (*suggested, *divisors) if known.mean() > 0.8 else ():
        plane = live[known] // stride % 3
        for order in permutations(range(3)):
            if np.mean(np.take(order, plane) == channel[known]) > 0.97:
                return stride, order
    raise Unmeasurable(
        "Its planes are not the image's red, green and blue, each times a gain plus an offset. "
        "It mixes or adds channels, bends the tones, or scales them by the picture's content"
    )
