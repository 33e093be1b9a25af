"""The test images. A probe varies along one axis only, so it is quick to make and to predict."""

from functools import lru_cache
from typing import Literal, NamedTuple

import numpy as np
from PIL import Image

from geomviz.core.arrays import Bytes, Floats
from geomviz.measuring.patterns import Size

Along = Literal[0, 1]
"""0 is x, and 1 is y."""
Subject = Literal["grainy", "dark", "pale"]

COLOUR = (200, 20, 250)
"""No usual way to make grey takes it near one of its own three levels."""
_MIDDLE, _AMPLITUDE = 127.5, 110
_FAINT = 0.3
"""A grating that the filter has weakened below this share no longer tells a position."""
_REPLAY_SIDE = 509


class Signals(NamedTuple):
    """Levels along one axis, as sent or as they come back. Three fit in an image, one to a channel."""

    ramp: Floats
    coarse_cos: Floats
    coarse_sin: Floats
    fine_cos: Floats
    fine_sin: Floats
    noise: Floats
    """Only the right filter at the right place gives this back."""


def periods(length: int) -> tuple[float, float]:
    """Of the coarse and the fine grating. Neither is near a simple multiple of a usual stride."""
    return max(length / 7.31, 23.17), max(length / 47.3, 11.29)


def signals(length: int, along: Along) -> Signals:
    centres, random = np.arange(length) + 0.5, np.random.default_rng([length, along])
    waves = [wave(2 * np.pi * centres / period) for period in periods(length) for wave in (np.cos, np.sin)]
    noise = _MIDDLE + random.choice([-1, 1], length) * random.uniform(40, 75, length)
    levels = (255 * centres / length, *(_MIDDLE + _AMPLITUDE * wave for wave in waves), noise)
    return Signals(*map(np.rint, levels))


def positions(seen: Signals, length: int) -> Floats:
    """Where in the source each reading was taken. A symmetric filter keeps a grating's phase."""
    at = seen.ramp * length / 255
    for period, cos, sin in zip(periods(length), seen[1:5:2], seen[2:5:2], strict=True):
        wave = cos - _MIDDLE + 1j * (sin - _MIDDLE)
        turns = np.angle(wave) / (2 * np.pi) - at / period
        at = np.where(np.abs(wave) > _FAINT * _AMPLITUDE, at + (turns - np.rint(turns)) * period, at)
    return at


def striped(levels: Bytes, size: Size, along: Along) -> Image.Image:
    """An image from a row of red, green and blue for each place along one axis."""
    line = levels[:, None] if along else levels[None]
    return Image.fromarray(np.ascontiguousarray(line)).resize(size, Image.Resampling.NEAREST)


def replay_image(size: Size, subject: Subject, grey: bool = False) -> Image.Image:
    """Slanting waves that are unlike any probe: pale in a white frame, or else in a black one.

    The frame exposes code that trims margins, and the narrow range of levels code that stretches contrast.
    """
    image = _waves(min(size[0], _REPLAY_SIDE), min(size[1], _REPLAY_SIDE), subject)
    return (image.getchannel(0).convert("RGB") if grey else image).resize(size, Image.Resampling.NEAREST)


@lru_cache(maxsize=6)
def _waves(width: int, height: int, subject: Subject) -> Image.Image:
    x, y = ((np.arange(side, dtype=np.float32) + 0.5) / side for side in (width, height))
    x, y, random = x[None, :, None], y[:, None, None], np.random.default_rng(0)
    across, down, phase = np.array([[1.7, -2.3, 0.9], [1.1, 1.4, -2.6], [0, 0.3, 0.55]], np.float32)
    middle, amplitude, level = (185, 50, 255) if subject == "pale" else (115, 65, 0)
    levels = middle + amplitude * np.sin(2 * np.pi * (x * across + y * down + phase))
    if subject == "grainy":
        levels += random.integers(-30, 31, levels.shape, dtype=np.int8)
    for distance in (np.minimum(x, 1 - x), np.minimum(y, 1 - y)):
        levels = level + (levels - level) * np.sin(np.pi / 2 * np.clip((distance - 0.03) / 0.2, 0, 1)) ** 2
    return Image.fromarray(np.rint(levels).astype(np.uint8))
