"""What is done to one axis of the picture, in whole pixels, and what that predicts for the probes."""

import math
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import numpy as np
from PIL import Image

from geomviz.core.arrays import Bools, Floats, Ints
from geomviz.geometry.stages import Extension, Resampler
from geomviz.pixels import opencv
from geomviz.pixels.resample import resized, resized_in_floats

Sampling = Literal["centres", "floor", "asymmetric", "corners"]
_SAMPLINGS: dict[str, Sampling] = {"nearest": "floor", "asymmetric": "asymmetric", "corners": "corners"}


def sampling_of(resampler: Resampler) -> Sampling:
    """Where a resampler takes its samples. Pillow's nearest, unlike OpenCV's, goes by centres."""
    ending = resampler.rpartition("-")[2]
    return "centres" if resampler.startswith("pillow") else _SAMPLINGS.get(ending, "centres")


def picks_pixels(resampler: Resampler) -> bool:
    """Whether it takes each source pixel whole or not at all."""
    return "nearest" in resampler or "box" in resampler


def is_lopsided(resampler: Resampler) -> bool:
    """Whether it leans to one side, if only where a sample falls between two pixels."""
    return picks_pixels(resampler) or sampling_of(resampler) == "asymmetric"


def sampled(sampling: Sampling, before: int, after: int) -> tuple[float, float]:
    """Pixel i of a resize is taken, on average, at `first + i × step`: returns those two."""
    step = before / after
    if before == after or sampling == "asymmetric":
        return 0.5, step
    if sampling == "floor":
        return 0.5 / (after // np.gcd(before, after)), step
    return (step / 2, step) if sampling == "centres" else (0.5, (before - 1) / max(after - 1, 1))


class Window(NamedTuple):
    """A pad or a crop: a positive offset pads."""

    offset: int
    length: int

    def pads(self, before: int) -> bool:
        return self.offset > 0 or self.offset + before < self.length

    def of(self, line: Floats, extension: Extension) -> Floats:
        if self == (0, len(line)):
            return line
        places = np.arange(self.length) - self.offset
        if not self.pads(len(line)):
            return line[places]
        more = max(self.offset, 0), max(places[-1] + 1 - len(line), 0)
        padded: Floats = np.pad(line, (more, (0, 0)), extension)
        return padded[places + more[0]]


@dataclass(frozen=True)
class MeasuredAxis:
    """Window, resize, window, cut, and resize each tile. Most of these usually do nothing."""

    source: int
    before: Window
    resized: int
    after: Window
    starts: tuple[int, ...]
    """Of each tile."""
    cut: int
    """A tile's length. The last may be shorter, if tiles are resized after the cut."""
    tile: int
    extension: Extension = "constant"
    factor: float | None = None
    """The scale that OpenCV samples by, if it was given one."""
    trim: tuple[int, int] = (0, 0)
    """Pixels cropped off the start and the end of the resized picture, on a side that `after` then pads."""

    @classmethod
    def stretch(cls, source: int, length: int) -> "MeasuredAxis":
        return cls(source, Window(0, source), length, Window(0, length), (0,), length, length)

    @property
    def pads(self) -> bool:
        return self.before.pads(self.source) or self.placed.pads(self.trimmed.length)

    @property
    def trimmed(self) -> Window:
        return Window(-self.trim[0], self.resized - sum(self.trim))

    @property
    def placed(self) -> Window:
        """`after`, as it acts on what `trimmed` leaves."""
        return Window(self.after.offset + self.trim[0], self.after.length)

    @property
    def is_windowed_first(self) -> bool:
        return self.before != (0, self.source)

    @property
    def is_cropped(self) -> bool:
        """After the resize."""
        return any(self.trim) or self.after.offset < 0 or self.after.offset + self.resized > self.after.length

    @property
    def is_whole(self) -> bool:
        return not (self.is_windowed_first or self.is_cropped)

    @property
    def cuts(self) -> list[tuple[int, int]]:
        return [(start, min(self.cut, self.after.length - start)) for start in self.starts]

    @property
    def ends_short(self) -> bool:
        return self.cuts[-1][1] < self.cut

    def landing(self, at: Any) -> Any:
        """Where a position of the source lies on the canvas."""
        return (at + self.before.offset) * self.resized / self.before.length + self.after.offset

    def positions(self, sampling: Sampling) -> Floats:
        """The source position of each pixel of each tile, one tile after another."""
        tiles = []
        for start, length in self.cuts:
            first, step = sampled(sampling, length, self.tile)
            tiles.append(start + first + step * np.arange(self.tile))
        first, step = sampled(sampling, self.before.length, self.resized)
        on_resized: Floats = np.concatenate(tiles) - 0.5 - self.after.offset
        return first + step * on_resized - self.before.offset

    def on_canvas(self) -> Ints:
        return np.concatenate(
            [start + np.arange(self.tile) * length // self.tile for start, length in self.cuts]
        )

    def padded_after(self) -> Bools:
        """Which pixels of the tiles are padding that was added after the resize."""
        places = self.on_canvas() - self.placed.offset
        return (places < 0) | (places >= self.trimmed.length)

    def simulate(self, levels: Floats, resampler: Resampler, enlarged: bool) -> tuple[Floats, Floats]:
        """What becomes of these levels if padding is black, and how much of each pixel is picture."""
        line: Any = np.full((len(levels), 3), 255, dtype=np.uint8)
        line[:, 0] = np.clip(np.rint(levels), 0, 255)
        line = _resized(self.before.of(line, self.extension), self.resized, resampler, self.factor, enlarged)
        line = self.placed.of(self.trimmed.of(line, self.extension), self.extension)
        tiles = [_resized(line[start : start + length], self.tile, resampler) for start, length in self.cuts]
        result = np.concatenate(tiles)
        return result[:, 0], result[:, 1] / 255


def _resized(
    line: Floats, length: int, resampler: Resampler, factor: float | None = None, enlarged: bool = False
) -> Floats:
    if len(line) == length:
        return line
    row = (line if line.dtype == np.uint8 else np.clip(np.rint(line), 0, 255).astype(np.uint8))[None]
    if factor:
        rows = row.repeat(math.ceil(1 / factor), axis=0)
        return np.array(opencv.resize(rows, (0, 0), resampler.partition("-")[2], factor)[0], dtype=np.float64)
    if enlarged and resampler == "opencv-area":  # it averages only if neither axis grows
        return np.array(opencv.resize(row, (length, 2), "area", None)[0], dtype=np.float64)
    image = Image.fromarray(row)
    if resampler.startswith("float"):
        return np.array(resized_in_floats(image, (length, 1), resampler)[0], dtype=np.float64)
    return np.array(resized(image, (length, 1), resampler, (0, 0, length, 1)), dtype=np.float64).reshape(
        -1, 3
    )
