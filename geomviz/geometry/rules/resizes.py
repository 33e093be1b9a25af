"""Rules that resize to a width and height, or to a multiple."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from geomviz.core.arrays import Floats, Ints
from geomviz.core.errors import InputError
from geomviz.core.settings import setting
from geomviz.geometry.rules.draft import UNCHANGED, Draft, Rule, length
from geomviz.geometry.rules.rounding import ROUND, Rounding, to_multiple
from geomviz.geometry.stages import Either, Resize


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
                "It fits in {width}×{height}, so " + UNCHANGED,
                "{before} overflows {width}×{height}. The long side is capped, "
                "and the other scaled: {after}.",
            ),
        )
