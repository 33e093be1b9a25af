"""The primitives that a plan is made of. Every array has one entry for each image size planned."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal, NamedTuple

import numpy as np

from geomviz.core.arrays import Bools, Floats, Ints
from geomviz.core.words import number
from geomviz.geometry.mapping import PointMap

DistinctResampler = Literal[
    "pillow-bilinear",
    "pillow-bicubic",
    "pillow-lanczos",
    "pillow-nearest",
    "pillow-box",
    "pillow-hamming",
    "opencv-linear",
    "opencv-cubic",
    "opencv-lanczos",
    "opencv-nearest",
    "opencv-area",
    "float-linear",
    "float-cubic",
    "float-gaussian",
    "float-linear-corners",
    "float-cubic-corners",
    "float-linear-asymmetric",
]
"""Pillow's filters antialias and OpenCV's do not. The float ones do not round their result to 8 bits.

"corners" is torch's `align_corners`. "asymmetric" samples at index × scale, with no half-pixel offset.
"""
Resampler = Literal[
    DistinctResampler,
    "torch-bilinear",
    "torch-bicubic",
    "torch-lanczos",
    "torch-linear",
    "torch-cubic",
    "float-bilinear",
    "float-bicubic",
    "rounded-linear",
    "rounded-cubic",
]
"""The further ones are the same filters as torchvision rounds them: in 8 bits, not at all, or at the end.

As among the others, "linear" and "cubic" do not antialias.
"""
Extension = Literal["constant", "edge", "reflect", "symmetric"]
"""How a picture goes on past its edge, in `numpy.pad`'s words."""


class Pair(NamedTuple):
    """Sizes, offsets or counts along each axis. Two columns, as rules treat the axes separately."""

    x: Ints
    y: Ints

    def stacked(self) -> Ints:
        return np.stack(self, axis=-1)

    def at(self, row: int) -> tuple[int, int]:
        return int(self.x[row]), int(self.y[row])


@dataclass(frozen=True, eq=False)
class Either:
    """Wording that depends on the row: `then` on the rows marked, `otherwise` on the rest."""

    rows: Bools
    then: "str | Either"
    otherwise: "str | Either" = ""


@dataclass(frozen=True, eq=False)
class Formula:
    """A sentence with `{name}` gaps and the values that a rule computed, formatted for one row on demand."""

    template: str | Either
    values: Mapping[str, Any] = field(default_factory=dict)

    def at(self, row: int) -> str:
        return self._filled(self.template, row)

    def _filled(self, template: str | Either, row: int) -> str:
        if isinstance(template, Either):
            return self._filled(template.then if template.rows[row] else template.otherwise, row)
        return re.sub(r"\{(\w+)\}", lambda gap: self._shown(self.values[gap[1]], row), template)

    def _shown(self, value: Any, row: int) -> str:
        if isinstance(value, Either):
            return self._filled(value, row)
        if isinstance(value, Formula):
            return value.at(row)
        if isinstance(value, Pair):
            return "{}×{}".format(*value.at(row))
        item = value[row] if isinstance(value, np.ndarray) and value.ndim else value
        return _decimal(float(item)) if isinstance(item, float | np.floating) else str(item)


def _decimal(value: float) -> str:
    """Four decimals, unless that would hide that the value misses a whole number: truncating sees that."""
    text = number(value, 4)
    return text if "." in text or value.is_integer() else repr(value)


@dataclass(frozen=True)
class Fill:
    """What padding holds: an 8-bit RGB colour put in before normalising, or 0.0 put in after it.

    For the second kind, `colour` is the 8-bit colour nearest to that 0.0.
    """

    colour: tuple[int, int, int] = (0, 0, 0)
    when: Literal["before", "after"] = "before"
    extension: Extension = "constant"
    """Any but "constant" fills with the picture's own pixels, and not with the colour."""
    levels: tuple[float, float, float] | None = None
    """For any other value that is no 8-bit colour: the levels that would normalise to it."""

    @property
    def name(self) -> str:
        if self.extension != "constant":
            return "its edge, repeated" if self.extension == "edge" else "its own reflection"
        if self.when == "after":
            return "0.0, after normalising"
        if self.levels:
            return f"what a pixel of {', '.join(dict.fromkeys(number(n, 1) for n in self.levels))} would give"
        grey = f"grey {self.colour[0]}" if len(set(self.colour)) == 1 else f"RGB {self.colour}"
        return {(0, 0, 0): "black", (255, 255, 255): "white"}.get(self.colour, grey)


@dataclass(frozen=True, eq=False)
class Rotate90:
    """A quarter turn clockwise, on the rows marked."""

    rows: Bools


@dataclass(frozen=True, eq=False)
class Mirror:
    """Exchange left and right on the rows marked in `x`, and top and bottom on those in `y`."""

    x: Bools
    y: Bools

    @property
    def wording(self) -> Either:
        return Either(
            self.x,
            Either(
                self.y, "It is mirrored both ways, which is a half turn.", "Left and right are exchanged."
            ),
            Either(self.y, "Top and bottom are exchanged.", "It is not mirrored."),
        )


@dataclass(frozen=True, eq=False)
class Resize:
    """Stretch to the stage's size. After a split, each tile is stretched by itself."""

    resampler: Resampler
    factor: Floats | None = None
    """Where upstream hands OpenCV a scale and not a size: that scale, by which it samples."""
    transposed: Bools | None = None
    """The rows that upstream resizes on their side, which exchanges Pillow's two passes."""
    each: tuple[Pair, ...] = ()
    """After a split, if the tiles end at different sizes: that of each. The stage's is the first."""
    cover: bool = False
    """After a split: a tile that is cut short keeps its proportions, and is cropped about its centre."""

    def of_tiles(self, tiles: Floats, size: tuple[int, int] | Ints) -> tuple[Ints, Ints]:
        """For tiles of these widths and heights: what each is resized to, and where `size` starts in that."""
        resized = np.broadcast_to(size, tiles.shape)
        if self.cover:
            resized = (tiles * (size / tiles).max(axis=-1, keepdims=True) + 1e-9).astype(np.int64)
        return resized, (resized - size) // 2


@dataclass(frozen=True, eq=False)
class PadOrCrop:
    """Put the parent's top left corner at `offset`: a positive offset pads, a negative one crops."""

    offset: Pair
    fill: Fill


@dataclass(frozen=True, eq=False)
class Split:
    """Cut into `grid` tiles of the stage's size, row by row. The last of each axis may be shorter."""

    grid: Pair
    starts: tuple[Ints, Ints] | None = None
    """For tiles that overlap or lie apart: where the columns start, and where the rows do, for each size.
    Entries past a size's grid hold the parent's length."""
    by_column: bool = False
    """Whether the model gets them column by column. They are numbered row by row all the same."""
    step: int | None = None
    """In place of `starts`, which a sweep could not afford: a tile starts this far after the one before,
    or where it ends at the parent's edge if that is sooner."""
    to_edge: bool = False
    """Whether the last of each axis takes all that is left, and so may be longer."""

    @property
    def side_by_side(self) -> bool:
        return not (self.starts or self.step)


Primitive = Rotate90 | Mirror | Resize | PadOrCrop | Split


@dataclass(frozen=True, eq=False)
class Stage:
    """One primitive applied to an earlier stage. The source has neither primitive nor parent."""

    title: str
    size: Pair
    formula: Formula
    primitive: Primitive | None = None
    parent: "Stage | None" = None
    decisions: tuple[tuple[str, Formula], ...] = ()
    """Titled steps that lead up to this stage and move no pixel themselves, such as choosing a grid."""

    def lineage(self) -> list["Stage"]:
        """The stages from the source down to this one."""
        return [*self.parent.lineage(), self] if self.parent else [self]

    def tile_starts(self, axis: int, index: Ints | int, rows: int | slice = slice(None)) -> Ints:
        """Of a split: where a column (axis 0) or a row (axis 1) of its tiles starts in the parent."""
        cut, tile = self.primitive, self.size[axis][rows]
        assert isinstance(cut, Split) and self.parent
        if cut.starts:
            return cut.starts[axis][rows, np.minimum(index, cut.starts[axis].shape[1] - 1)]
        if cut.step:
            return np.asarray(np.minimum(index * cut.step, self.parent.size[axis][rows] - tile))
        return index * tile

    @property
    def pads_with_zero(self) -> bool:
        return isinstance(self.primitive, PadOrCrop) and self.primitive.fill.when == "after"

    @cached_property
    def from_parent(self) -> PointMap:
        """The map from the parent's coordinates, by the rounded sizes. For a split, to its first tile."""
        before, after = (self.parent or self).size.stacked(), self.size.stacked()
        match self.primitive:
            case Rotate90(rows):
                turned = rows[:, None]
                return PointMap.of(np.where(turned, [-1, 1], 1), turned * after * [1, 0], rows)
            case Mirror(x, y):
                mirrored = np.stack([x, y], axis=-1)
                return PointMap.of(np.where(mirrored, -1, 1), mirrored * after)
            case Resize():
                return PointMap.of(after / np.maximum(before, 1))
            case PadOrCrop(offset):
                return PointMap.of(offset=offset.stacked())
            case _:
                return PointMap.of(np.ones_like(before))
