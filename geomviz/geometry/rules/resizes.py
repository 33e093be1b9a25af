"""Rules that resize to a size, an edge or a multiple."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from geomviz.core.arrays import Bools, Floats, Ints
from geomviz.core.errors import InputError
from geomviz.core.settings import setting
from geomviz.geometry.rules.draft import Draft, Rule, length
from geomviz.geometry.rules.rounding import ROUND, Rounding, to_multiple
from geomviz.geometry.stages import Either, Mirror, Resize, Rotate90

_UNCHANGED = "{before} is left as it is."


def _oriented(wide: Bools, long: Floats | Ints | int, short: Floats | Ints | int) -> tuple[Floats, Floats]:
    """Width and height from the long and the short side."""
    return np.where(wide, long, short), np.where(wide, short, long)


@dataclass(frozen=True)
class Stretch(Rule):
    """Resize to an exact size, whatever the proportions. After the tiles are cut, it resizes each one.

    Example:
        >>> gv.Recipe.of([Stretch(224, 224)]).plan_one((640, 480)).canvas.size.at(0)
        (224, 224)
    """

    name = "resize"
    width: int = length(224, "Width after resizing.")
    height: int = length(224, "Height after resizing.")

    def apply(self, draft: Draft) -> None:
        if draft.overview:
            raise InputError("It cannot follow the overview. Move it earlier.")
        size, (w, h) = draft.pair(self.width, self.height), draft.size
        text = "{before} is stretched to {after}: × {across} across and × {down} down."
        scales = {"across": self.width / w, "down": self.height / h}
        draft.current = draft.branch(draft.current, "Resize", size, Resize(draft.resampler), text, **scales)


@dataclass(frozen=True)
class Fit(Rule):
    """Scale both sides alike, to fit inside a size or to cover it.

    Example:
        >>> gv.Recipe.of([Fit(640, 640)]).plan_one((1280, 720)).canvas.size.at(0)
        (640, 360)
    """

    name = "fit"
    width: int = length(640, "Width to fit.")
    height: int = length(640, "Height to fit.")
    rounding: Rounding = setting("half to even", "How each side becomes whole pixels.")
    enlarge: bool = setting(True, "Enlarge a smaller image.")
    cover: bool = setting(False, "Cover the size, and overflow on one axis.")
    at_least_one: bool = setting(True, "Raise a side of 0 to 1, and do not refuse it.", advanced=True)
    divide: bool = setting(
        False, "Divide by side / target, which can round unlike multiplying by target / side.", advanced=True
    )
    other_side: Literal["scaled", "product", "ratio", "factor"] = setting(
        "scaled",
        "Scale both sides; or set one, and make the other h * width / w (product), h / w * width (ratio) "
        "or h * (width / w) (factor).",
        advanced=True,
    )

    def apply(self, draft: Draft) -> None:
        w, h = draft.size
        if self.other_side != "scaled":
            by_width = (w * self.height > h * self.width) != self.cover
            chosen, scale = (
                "max" if self.cover else "min",
                np.where(by_width, self.width / w, self.height / h),
            )
            x = np.where(by_width, self.width, self._other(w, h, self.height))
            y = np.where(by_width, self._other(h, w, self.width), self.height)
            if not self.enlarge:
                x, y, scale = np.where(scale > 1, w, x), np.where(scale > 1, h, y), np.minimum(scale, 1)
            text = "One side of {before} is set to fit {width}×{height}{limit}. In proportion, that"
        elif self.divide:
            scale = (np.minimum if self.cover else np.maximum)(w / self.width, h / self.height)
            scale = scale if self.enlarge else np.maximum(scale, 1)
            x, y, chosen = w / scale, h / scale, "min" if self.cover else "max"
            text = "Divisor = {chosen}({w} / {width}, {h} / {height}{limit}) = {scale}. {before} over that"
        else:
            scale = (np.maximum if self.cover else np.minimum)(self.width / w, self.height / h)
            scale = scale if self.enlarge else np.minimum(scale, 1)
            x, y, chosen = scale * w, scale * h, "max" if self.cover else "min"
            text = "Scale = {chosen}({width} / {w}, {height} / {h}{limit}) = {scale}. {before} times that"
        draft.resize(
            "Cover" if self.cover else "Fit",
            np.maximum(ROUND[self.rounding](x), int(self.at_least_one)),
            np.maximum(ROUND[self.rounding](y), int(self.at_least_one)),
            text + " is {x}×{y}, rounded {rounding}: {after}.",
            chosen=chosen,
            limit="" if self.enlarge else ", never enlarging",
            scale=scale,
            x=x,
            y=y,
        )

    def _other(self, other: Ints, side: Ints, target: int) -> Floats:
        if self.other_side == "product":
            return other * target / side
        return other / side * target if self.other_side == "ratio" else other * (target / side)


@dataclass(frozen=True)
class ShortestEdge(Rule):
    """Scale the short side to a length and truncate the long one, as CLIP and torchvision do.

    Example:
        >>> gv.Recipe.of([ShortestEdge(224)]).plan_one((640, 480)).canvas.size.at(0)
        (298, 224)
    """

    name = "shortest-edge"
    edge: int = length(224, "Length of the short side.")
    longest: int | None = length(None, "Shrink again if the long side passes this.")

    def apply(self, draft: Draft) -> None:
        short, long = np.minimum(*draft.size), np.maximum(*draft.size)
        exact = self.edge * long / short
        new_long, limit = np.floor(exact), self.longest or np.inf
        over = new_long > limit
        new_short = np.where(over, np.floor(limit * self.edge / new_long), self.edge)
        draft.resize(
            "Resize the short side",
            *_oriented(draft.size.x > draft.size.y, np.minimum(new_long, limit), new_short),
            "The short side becomes {edge}, the long side {edge} × {long} / {short} = {exact}, rounded down."
            "{cap} The result is {after}.",
            cap=Either(over, " That passes {longest}, so both shrink until it fits."),
            long=long,
            short=short,
            exact=exact,
        )


def _short_side(w: Ints, h: Ints, long: Floats | Ints | int) -> Floats:
    """The short side that goes with `long`, truncated, by way of the ratio as Idefics3 has it."""
    return np.floor(np.where(w >= h, long / (w / h), long * (w / h)))


@dataclass(frozen=True)
class LongestEdge(Rule):
    """Scale the long side to a length, and raise the short side to an even number, as Idefics3 does.

    Example:
        >>> gv.Recipe.of([LongestEdge(100)]).plan_one((640, 480)).canvas.size.at(0)
        (100, 76)
    """

    name = "longest-edge"
    edge: int = length(1456, "Length of the long side.")
    cap: int = length(4096, "A result longer than this is shrunk again.", advanced=True)

    def apply(self, draft: Draft) -> None:
        short = _short_side(*draft.size, self.edge)
        even = draft.pair(
            *_oriented(draft.size.x >= draft.size.y, self.edge, np.maximum(short + short % 2, 1))
        )
        over = np.maximum(*even) > self.cap
        capped = _oriented(even.x >= even.y, self.cap, np.maximum(_short_side(*even, self.cap), 1))
        draft.resize(
            "Resize the long side",
            np.where(over, capped[0], even.x),
            np.where(over, capped[1], even.y),
            "The long side becomes {edge}. The short side, in proportion and truncated, is {short}, "
            "and is raised to an even number: {even}.{more}",
            more=Either(over, " That passes {cap}, so it shrinks to {after}."),
            short=short,
            even=even,
        )


@dataclass(frozen=True)
class BoundedEdges(Rule):
    """Scale the short side to a length, unless the long side would pass a limit: then that sets the scale.

    Example:
        >>> gv.Recipe.of([BoundedEdges(800, 1333)]).plan_one((640, 480)).canvas.size.at(0)
        (1066, 800)
    """

    name = "bounded-edges"
    shortest: int = length(800, "Length of the short side.")
    longest: int = length(1333, "Limit of the long side.")
    like: Literal["detr", "paddle", "mmcv", "detectron2", "yolos"] = setting(
        "detr",
        "DETR truncates the long side; Paddle rounds both. MMCV takes the lesser of two scales; "
        "detectron2 scales to the short side, and then again if it must. "
        "YOLOS is DETR, but leaves no portrait as it is.",
    )
    rounding: Rounding = setting(
        "half up", "Like MMCV or detectron2, how each side becomes whole pixels.", advanced=True
    )
    at_least_one: bool = setting(False, "Like those two, but raise a side of 0 to 1.", advanced=True)

    def apply(self, draft: Draft) -> None:
        short, long = np.minimum(*draft.size), np.maximum(*draft.size)
        ways = {"detr": self._as_detr, "yolos": self._as_detr, "paddle": self._as_paddle}
        ways.get(self.like, self._by_one_scale)(draft, short, long)

    def _by_one_scale(self, draft: Draft, short: Ints, long: Ints) -> None:
        scale: Floats = np.minimum(self.shortest / short, self.longest / long)
        new_long, new_short = scale * long, scale * short
        if self.like == "detectron2":
            wanted = self.shortest / short * long
            again = np.minimum(self.longest / wanted, 1)
            new_long, new_short = wanted * again, self.shortest * again
        x, y = _oriented(draft.size.x > draft.size.y, new_long, new_short)
        draft.resize(
            "Resize between two edges",
            np.maximum(ROUND[self.rounding](x), int(self.at_least_one)),
            np.maximum(ROUND[self.rounding](y), int(self.at_least_one)),
            "Scale = min({shortest} / {short}, {longest} / {long}) = {scale}. "
            "{before} times that is {x}×{y}, rounded {rounding}: {after}.",
            short=short,
            long=long,
            scale=scale,
            x=x,
            y=y,
        )

    def _as_detr(self, draft: Draft, short: Ints, long: Ints) -> None:
        wanted = long / short * self.shortest
        over = wanted > self.longest
        exact_short = np.where(over, self.longest * short / long, self.shortest)
        new_short, exact_long = np.rint(exact_short), exact_short * long / short
        kept = (new_short == short) & ((self.like == "detr") | (draft.size.x >= draft.size.y))
        draft.resize(
            "Resize between two edges",
            *_oriented(draft.size.x > draft.size.y, np.where(kept, long, exact_long), new_short),
            "A short side of {shortest} makes the long side {wanted}{check}. {result}",
            check=Either(
                over, ", past {longest}, so the short side is {longest} × {short} / {long} = {exact}"
            ),
            result=Either(
                kept,
                "The short side already has that length, so " + _UNCHANGED,
                "The short side is rounded and the long side, {exact_long}, truncated: {after}.",
            ),
            wanted=wanted,
            short=short,
            long=long,
            exact=exact_short,
            exact_long=exact_long,
        )
        draft.remark(
            "note",
            kept & (long > self.longest),
            "The long side stays {long}, past the limit of {longest}: the short side already has its length.",
            long=long,
        )

    def _as_paddle(self, draft: Draft, short: Ints, long: Ints) -> None:
        over = np.rint(self.shortest / short * long) > self.longest
        scale = np.where(over, self.longest / long, self.shortest / short)
        draft.add(
            "Resize between two edges",
            draft.positive(np.rint(draft.size.x * scale), np.rint(draft.size.y * scale)),
            Resize(draft.resampler, factor=scale),
            "{why} = {scale}. Both sides are scaled and rounded: {after}.",
            why=Either(
                over,
                "A short side of {shortest} would take the long side past {longest}, "
                "so scale = {longest} / {long}",
                "Scale = {shortest} / {short}",
            ),
            short=short,
            long=long,
            scale=scale,
        )


@dataclass(frozen=True)
class Snap(Rule):
    """Stretch each side to a multiple of a length.

    Example:
        >>> gv.Recipe.of([Snap(32)]).plan_one((100, 50)).canvas.size.at(0)
        (128, 64)
    """

    name = "snap"
    multiple: int = length(32, "Each side becomes a multiple of this.")
    rounding: Rounding = setting("up", "Which multiple to take.")
    replace: bool = setting(False, "Adjust the resize before this one, and do not resample a second time.")
    at_least_one: bool = setting(
        True, "Raise a side of 0 to the multiple, and do not refuse it.", advanced=True
    )

    def apply(self, draft: Draft) -> None:
        size, least = draft.size, self.multiple * self.at_least_one
        if self.replace:
            draft.take_back_resize()
        draft.resize(
            "Snap to a multiple",
            np.maximum(to_multiple(size.x, self.multiple, self.rounding), least),
            np.maximum(to_multiple(size.y, self.multiple, self.rounding), least),
            "Each side of {size} is rounded {rounding} to a multiple of {multiple}: {after}.",
            size=size,
        )


@dataclass(frozen=True)
class WholeTiles(Rule):
    """Raise the long side to whole tiles, then the short side in proportion, as Idefics3 does.

    Example:
        >>> gv.Recipe.of([WholeTiles(100)]).plan_one((250, 120)).canvas.size.at(0)
        (300, 200)
    """

    name = "whole-tiles"
    tile: int = length(364, "Side of a tile.")

    def apply(self, draft: Draft) -> None:
        long = to_multiple(np.maximum(*draft.size), self.tile, "up")
        short = _short_side(*draft.size, long)
        draft.resize(
            "Resize to whole tiles",
            *_oriented(draft.size.x >= draft.size.y, long, to_multiple(short, self.tile, "up")),
            "The long side of {before} goes up to a multiple of {tile}: {long}. "
            "The short side, in proportion, is {short}, and goes up likewise: {after}.",
            long=long,
            short=short,
        )


@dataclass(frozen=True)
class Thumbnail(Rule):
    """Cap the long side at the size's length on that axis and scale the other with it, as Donut does.

    Example:
        >>> gv.Recipe.of([Thumbnail(400, 400)]).plan_one((800, 600)).canvas.size.at(0)
        (400, 300)
    """

    name = "thumbnail"
    width: int = length(1920, "The most width.")
    height: int = length(2560, "The most height.")

    def apply(self, draft: Draft) -> None:
        w, h = draft.size
        x, y = np.minimum(w, self.width), np.minimum(h, self.height)
        draft.resize(
            "Shrink to the page",
            np.where(h > w, w * y / h, x),
            np.where(w > h, h * x / w, y),
            Either(
                (x == w) & (y == h),
                "It fits in {width}×{height}, so " + _UNCHANGED,
                "{before} overflows {width}×{height}. The long side is capped, "
                "and the other scaled: {after}.",
            ),
        )


@dataclass(frozen=True)
class QuarterTurn(Rule):
    """Turn a quarter clockwise where that gives the orientation wanted.

    Example:
        >>> gv.Recipe.of([QuarterTurn("portrait")]).plan_one((640, 480)).canvas.size.at(0)
        (480, 640)
    """

    name = "turn"
    to: Literal["portrait", "landscape", "other"] = setting(
        "portrait", "The orientation wanted; other turns every image."
    )

    def apply(self, draft: Draft) -> None:
        w, h = draft.size
        turned = {"portrait": w > h, "landscape": w < h, "other": np.ones(len(w), dtype=np.bool_)}[self.to]
        size = draft.pair(np.where(turned, h, w), np.where(turned, w, h))
        goal = "" if self.to == "other" else " to be a {to}"
        text = Either(turned, f"{{before}} is turned a quarter clockwise{goal}: {{after}}.", _UNCHANGED)
        draft.add("Turn", size, Rotate90(turned), text)
        draft.remark("note", turned, "The image is turned a quarter clockwise, and its boxes with it.")


@dataclass(frozen=True)
class Flip(Rule):
    """Mirror the picture. Both ways at once is a half turn.

    Example:
        >>> gv.Recipe.of([Flip()]).plan_one((640, 480)).to_model([[0, 0, 40, 30]]).tolist()
        [[600.0, 0.0, 640.0, 30.0]]
    """

    name = "flip"
    horizontal: bool = setting(True, "Exchange left and right.")
    vertical: bool = setting(False, "Exchange top and bottom.")

    def apply(self, draft: Draft) -> None:
        mirror = Mirror(*(np.full(len(draft.size.x), way) for way in (self.horizontal, self.vertical)))
        draft.add("Mirror", draft.size, mirror, mirror.wording)
