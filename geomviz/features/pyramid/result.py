"""A pyramid's numbers: its levels, other libraries' sizes, and what becomes of the boxes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np

from geomviz.core.arrays import Bools, Floats, Ints
from geomviz.core.errors import InputError
from geomviz.core.result import Columns, Metric, Result, Table
from geomviz.core.words import byte_size, count, number, percent, size_text
from geomviz.geometry.boxes import Boxes
from geomviz.geometry.buffer import Format
from geomviz.geometry.outlines import Outlines, sizeless
from geomviz.geometry.pyramid import HALF, ORB, Level, Size, invalid_margins
from geomviz.geometry.rectangles import clipped, ordered, sides
from geomviz.pixels.photo import Photo
from geomviz.pixels.pyramid import LevelPixels

Scale = Literal["half", "orb"] | float
LevelView = Literal["filtered", "unfiltered", "laplacian"]
Border = Literal["replicate", "constant", "undefined"]


def not_zero(name: str, scale: Scale) -> None:
    if not isinstance(scale, str) and np.float32(scale) == 0:
        raise InputError(f"{name} is 0, which ACL refuses. Use half, orb or a number above 0.")


@dataclass(frozen=True)
class PyramidSettings:
    levels: int
    scale: Scale
    view: LevelView
    same_size: bool
    format: Format
    auto_padding: bool
    border: Border
    border_value: int
    min_side: float
    downscale: float | None

    @property
    def factor(self) -> np.float32:
        """The scale as ACL holds it."""
        named = {"half": HALF, "orb": ORB}
        return named[self.scale] if isinstance(self.scale, str) else np.float32(self.scale)

    @property
    def halving(self) -> bool:
        return bool(self.factor == HALF)

    @property
    def divisor(self) -> float:
        """The scale as libraries that divide take it."""
        return self.downscale or 1 / float(str(self.factor))

    @property
    def scale_name(self) -> str:
        return {HALF: "half scale", ORB: "ORB scale"}.get(self.factor, f"scale {self.factor!s}")


@dataclass(frozen=True)
class OtherLibrary:
    """Another library's sizes for the same pyramid. It may stop early."""

    key: str
    name: str
    rule: str
    sizes: list[Size]
    differing: list[int]
    """The levels at which it has another size than ACL, or none."""


@dataclass(frozen=True, kw_only=True, eq=False)
class PyramidResult(Result):
    photo: Photo
    boxes: Boxes
    settings: PyramidSettings
    levels: Sequence[Level]
    others: Sequence[OtherLibrary]

    @property
    def sizes(self) -> list[Size]:
        return [level.size for level in self.levels]

    @property
    def total_bytes(self) -> int:
        return sum(level.buffer.total_bytes for level in self.levels)

    @property
    def padding_share(self) -> float:
        elements = sum(width * height for width, height in self.sizes)
        return 1 - elements * self.levels[0].buffer.element_bytes / self.total_bytes

    @property
    def pixels(self) -> LevelPixels:
        settings = self.settings
        border = settings.border_value if settings.halving and settings.border != "replicate" else None
        return LevelPixels(self.photo, tuple(self.sizes), settings.halving, border)

    @cached_property
    def valid_regions(self) -> list[tuple[int, int, int, int]]:
        """x, y, width and height of the pixels that mean something: all, unless the border is undefined."""
        sizes = self.sizes
        if not (self.settings.halving and self.settings.border == "undefined"):
            return [(0, 0, *size) for size in sizes]
        return [
            (left, top, max(width - left - right, 0), max(height - top - bottom, 0))
            for (width, height), (top, right, bottom, left) in zip(sizes, invalid_margins(sizes), strict=True)
        ]

    @cached_property
    def ratios(self) -> Floats:
        """For each level, what takes x and y there from level 0."""
        return np.array(self.sizes, dtype=np.float64) / self.photo.size

    @cached_property
    def inside(self) -> Floats:
        """The box around the part of each object that lies on the image."""
        found = clipped(ordered(np.nan_to_num(self.boxes.xyxy)), (0, 0, *self.photo.size))
        found[self._outlines.rows] = self._outlines.within(self._frames(self._outlines)).hulls
        return found

    def sides_at(self, level: int) -> Floats:
        """Each box's width and height there; a rotated box's along its own sides."""
        found: Floats = sides(self.inside) * self.ratios[level]
        if len(turned := self._outlines.take(np.flatnonzero(self._outlines.rotated))):
            found[turned.rows] = turned.own_sides(self._frames(turned), self.ratios[[level]])
        return found

    @cached_property
    def _outlines(self) -> Outlines:
        return Outlines.of(self.boxes)

    def _frames(self, outlines: Outlines) -> Floats:
        return np.tile([0.0, 0.0, *self.photo.size], (len(outlines), 1))

    @cached_property
    def sizeless(self) -> Bools:
        """Points and lines, which no level is too coarse for."""
        return sizeless(self.boxes, self._outlines)

    @cached_property
    def vanish_levels(self) -> Ints:
        """For each box, the first level at which a side is under `min_side`; past the last if none is."""
        least = self.settings.min_side * (1 - 1e-9)  # a side of exactly that, give or take float error, stays
        levels = np.full(len(self.boxes), len(self.levels))
        for level in reversed(range(len(self.levels))):
            levels[(np.minimum(*self.sides_at(level).T) < least) & ~self.sizeless] = level
        return levels

    def answer(self) -> str:
        lost = int((self.vanish_levels < len(self.levels)).sum())
        ending = f", and {count(lost, 'box vanishes', 'boxes vanish')} on the way" if lost else ""
        levels = count(len(self.levels), "level")
        return f"The pyramid has {levels}, down to {size_text(self.sizes[-1])}{ending}."

    def headline(self) -> Sequence[Metric]:
        growth = number(self.total_bytes / self.levels[0].buffer.total_bytes)
        padding = "auto padding" if self.settings.auto_padding else "no auto padding"
        return [
            Metric("Levels", str(len(self.levels)), self.settings.scale_name),
            Metric("Last level", size_text(self.sizes[-1]), f"from {size_text(self.photo.size)}"),
            Metric("Memory", byte_size(self.total_bytes), f"{growth}× level 0, {self.settings.format}"),
            Metric("Padding", percent(self.padding_share), padding),
        ]

    def numbers(self) -> Mapping[str, Any]:
        last = len(self.levels)
        regions = [dict(zip(("x", "y", "width", "height"), xywh, strict=True)) for xywh in self.valid_regions]
        return {
            "scale": float(str(self.settings.factor)),
            "format": self.settings.format,
            "total_bytes": self.total_bytes,
            "levels": [
                {**_size_keys(level.size), **level.buffer.layout(), "valid_region": region}
                for level, region in zip(self.levels, regions, strict=True)
            ],
            "libraries": {
                other.key: {"levels": list(map(_size_keys, other.sizes)), "differing": other.differing}
                for other in self.others
            },
            "boxes": [
                {"label": label, "xyxy": xyxy, "vanishes_at": level if level < last else None}
                for label, xyxy, level in zip(
                    self.boxes.labels, self.boxes.xyxy.tolist(), self.vanish_levels.tolist(), strict=True
                )
            ],
        }

    def tables(self) -> Sequence[Table]:
        tables = [Table("Levels", self._level_columns), Table("Other libraries", self._library_columns)]
        return [*tables, Table("Boxes", self._box_columns)] if len(self.boxes) else tables

    def _level_columns(self) -> Columns:
        buffers = [level.buffer for level in self.levels]
        return {
            "Level": range(len(buffers)),
            "Width×height": [size_text(size) for size in self.sizes],
            "Padding T R B L": [" ".join(map(str, buffer.padding)) for buffer in buffers],
            "Strides (bytes)": [", ".join(map(str, buffer.strides_bytes)) for buffer in buffers],
            "Offset": [buffer.offset_bytes for buffer in buffers],
            "Bytes": [buffer.total_bytes for buffer in buffers],
        }

    def _library_columns(self) -> Columns:
        def cell(other: OtherLibrary, level: int) -> str:
            size = size_text(other.sizes[level]) if level < len(other.sizes) else "none"
            return f"{size} ≠" if level in other.differing else size

        levels = range(len(self.levels))
        others = {other.name: [cell(other, level) for level in levels] for other in self.others}
        return {"Level": levels, "ACL": [size_text(size) for size in self.sizes], **others}

    def _box_columns(self) -> Columns:
        first, last, levels = self.sides_at(0), self.sides_at(-1), self.vanish_levels
        return {
            "Box": np.arange(1, len(first) + 1),
            "Label": self.boxes.labels,
            "Width": first[:, 0],
            "Height": first[:, 1],
            "Last level: width": last[:, 0],
            "Last level: height": last[:, 1],
            "Vanishes at level": np.where(levels < len(self.levels), levels, np.nan),
        }


def _size_keys(size: Size) -> dict[str, int]:
    return {"width": size[0], "height": size[1]}
