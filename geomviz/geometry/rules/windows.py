"""Rules that pad and crop."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from geomviz.core.arrays import Ints
from geomviz.core.settings import setting
from geomviz.geometry.rules.draft import Draft, Rule, Wording, length
from geomviz.geometry.rules.rounding import ROUND, ceil_divide
from geomviz.geometry.stages import Either, Extension, Fill, PadOrCrop, Pair, Resize
from geomviz.geometry.views import largest_view, view_counts

Colour = tuple[int, int, int]
WHITE: Colour = (255, 255, 255)


@dataclass(frozen=True, kw_only=True)
class _Padding(Rule):
    centre: bool = setting(False, "Pad both sides, the odd pixel right or below. Otherwise pad only there.")
    colour: Colour = setting((0, 0, 0), "Red, green and blue of the padding.", low=0, high=255)
    zero: bool = setting(False, "Pad with 0.0 after normalising, and not with a colour before it.")
    half: Literal["down", "half to even", "up"] = setting(
        "down", "With centre, how half of an odd margin is rounded for the left and top.", advanced=True
    )
    extension: Extension = setting(
        "constant", "Any but constant pads with the picture's own pixels, as `numpy.pad` does.", advanced=True
    )

    def _half(self, margin: Ints) -> Ints:
        return margin // 2 if self.half == "down" else ROUND[self.half](margin / 2).astype(np.int64)

    def _pad(self, draft: Draft, size: Pair, goal: Wording, corner: Pair | None = None) -> None:
        spare = Pair(size.x - draft.size.x, size.y - draft.size.y)
        draft.refuse(
            np.minimum(*spare) < 0,
            "The image is {before} by then, too large to pad to {after}. Pad to more, or resize to less.",
            before=draft.size,
            after=size,
        )
        offset = Pair(*map(self._half, spare)) if self.centre else corner or draft.pair(0, 0)
        fill = Fill(draft.zero_colour, "after") if self.zero else Fill(self.colour)
        fill = fill if self.extension == "constant" else Fill(extension=self.extension)
        draft.add(
            "Pad",
            size,
            PadOrCrop(offset, fill),
            Either(
                (spare.x == 0) & (spare.y == 0),
                "{before} needs no padding.",
                "{before} is padded to {goal} with {fill}: "
                "{left} left, {top} above, {right} right and {bottom} below.",
            ),
            goal=Either(np.minimum(*spare) >= 0, goal),
            fill=fill.name,
            left=offset.x,
            top=offset.y,
            right=spare.x - offset.x,
            bottom=spare.y - offset.y,
        )


@dataclass(frozen=True)
class Pad(_Padding):
    """Pad to a size.

    Example:
        >>> gv.Recipe.of([Pad(640, 640, centre=True)]).plan_one((640, 360)).canvas.size.at(0)
        (640, 640)
    """

    name = "pad"
    width: int = length(640, "Width after padding.")
    height: int = length(640, "Height after padding.")
    stride: int | None = length(None, "Keep only the padding modulo this, as Ultralytics' `auto` does.")

    def apply(self, draft: Draft) -> None:
        if self.stride is None:
            self._pad(draft, draft.pair(self.width, self.height), "{after}")
            return
        w, h = draft.size
        size = Pair(w + (self.width - w) % self.stride, h + (self.height - h) % self.stride)
        goal: Wording = "{after} (the gap to {width}×{height}, modulo {stride})"
        if draft.batches:  # Ultralytics' predictor turns `auto` off for a batch of mixed sizes
            mixed = draft.batches.mixed(draft, lambda one: one.stages[0].size)
            size = draft.pair(np.where(mixed, self.width, size.x), np.where(mixed, self.height, size.y))
            goal = Either(mixed, "{after} (in full, as the batch's images differ in size)", goal)
        self._pad(draft, size, goal)
        draft.remark(
            "warning",
            (size.x % self.stride != 0) | (size.y % self.stride != 0),
            "{size} is not a multiple of the stride, {stride}, because {width}×{height} is not.",
            size=size,
        )


@dataclass(frozen=True)
class PadToMultiple(_Padding):
    """Pad each side up to a multiple of a length.

    Example:
        >>> gv.Recipe.of([PadToMultiple(32)]).plan_one((100, 50)).canvas.size.at(0)
        (128, 64)
    """

    name = "pad-to-multiple"
    multiple: int = length(32, "Each side becomes a multiple of this.")
    always: bool = setting(False, "Pad a side that is a multiple already to the next one.", advanced=True)

    def apply(self, draft: Draft) -> None:
        size = Pair(*(ceil_divide(side + self.always, self.multiple) * self.multiple for side in draft.size))
        self._pad(draft, size, "{after}, multiples of {multiple},")


@dataclass(frozen=True)
class PadToBatch(_Padding):
    """Pad to the widest and the tallest image of the batch. After tiles, add views of zeros up to the most.

    Views of several sizes are also given room for the largest. For an image by itself, it does nothing.

    Example:
        >>> gv.Recipe.of([PadToBatch()]).plan([(64, 48), (48, 64)], batches=[0, 0]).canvas.size.at(0)
        (64, 64)
    """

    name = "pad-to-batch"

    def apply(self, draft: Draft) -> None:
        if not draft.batches:
            return
        if draft.canvas or draft.overview:
            draft.slots = draft.batches.largest(draft, lambda one: view_counts(one.plan()))
            if isinstance(last := draft.current.primitive, Resize) and last.each:
                draft.room = draft.batches.largest_size(draft, lambda one: largest_view(one.plan()))
            return
        counted = draft.token_cell, draft.token_parts  # this padding alone may follow them, as it costs none
        draft.token_cell, draft.token_parts = None, {}
        self._pad(
            draft,
            draft.batches.largest_size(draft, lambda one: one.size),
            "{after}, the batch's largest width and height,",
        )
        draft.token_cell, draft.token_parts = counted


@dataclass(frozen=True)
class PadByRoot(_Padding):
    """Pad each axis by two margins that grow with the root of its length, as ZoeDepth does.

    Example:
        >>> gv.Recipe.of([PadByRoot(3, centre=True)]).plan_one((800, 200)).canvas.size.at(0)
        (920, 260)
    """

    name = "pad-by-root"
    factor: int = length(3, "A margin is √(length / 2) times this, rounded down.")

    def apply(self, draft: Draft) -> None:
        size = draft.pair(*(side + 2 * np.floor(np.sqrt(side / 2) * self.factor) for side in draft.size))
        self._pad(draft, size, "{after}, by margins of √(length / 2) × {factor},")


@dataclass(frozen=True)
class PadToSquare(_Padding):
    """Pad the short side to the length of the long one.

    Example:
        >>> gv.Recipe.of([PadToSquare()]).plan_one((640, 480)).canvas.size.at(0)
        (640, 640)
    """

    name = "pad-to-square"

    def apply(self, draft: Draft) -> None:
        side = np.maximum(*draft.size)
        self._pad(draft, Pair(side, side), "a square of {after}")


@dataclass(frozen=True)
class PadToGrid(_Padding):
    """Pad to the chosen grid of tiles.

    Example:
        >>> gv.Recipe.of([ListedGrid(336), PadToGrid()]).plan_one((600, 200)).canvas.size.at(0)
        (672, 336)
    """

    name = "pad-to-grid"

    def apply(self, draft: Draft) -> None:
        self._pad(draft, draft.chosen_grid().canvas, "the grid's {after}")


@dataclass(frozen=True)
class CentreCrop(Rule):
    """Keep the centre. An image that is too small is padded.

    Example:
        >>> gv.Recipe.of([CentreCrop(224, 224)]).plan_one((640, 480)).canvas.size.at(0)
        (224, 224)
    """

    name = "crop"
    width: int = length(224, "Width to keep.")
    height: int = length(224, "Height to keep.")
    like: Literal["transformers", "torchvision", "transformers-fast"] = setting(
        "transformers",
        "transformers rounds the offset down, and its fast processors towards 0; "
        "torchvision and timm round it half to even.",
    )
    colour: Colour = setting((0, 0, 0), "Red, green and blue of any padding.", low=0, high=255, advanced=True)

    def apply(self, draft: Draft) -> None:
        start = Pair(self._start(draft.size.x - self.width), self._start(draft.size.y - self.height))
        draft.add(
            "Centre crop",
            draft.pair(self.width, self.height),
            PadOrCrop(Pair(-start.x, -start.y), Fill(self.colour)),
            "The crop of {after} starts at x = ({w} − {width}) / 2 → {x} and y = ({h} − {height}) / 2 → {y}, "
            "rounded as {like} does.{padded}",
            padded=Either(
                (draft.size.x < self.width) | (draft.size.y < self.height),
                f" What it takes from outside the image is {Fill(self.colour).name}.",
            ),
            x=start.x,
            y=start.y,
        )

    def _start(self, excess: Ints) -> Ints:
        if self.like == "transformers":
            return excess // 2
        cut = np.rint(excess / 2).astype(np.int64) if self.like == "torchvision" else excess // 2
        return np.where(excess < 0, -(-excess // 2), cut)
