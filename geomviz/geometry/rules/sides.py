"""Rules that set each side by itself, so that the proportions can change."""

from dataclasses import dataclass

import numpy as np

from geomviz.core.arrays import Floats, Ints
from geomviz.core.settings import setting
from geomviz.geometry.rules.draft import MAX_SIDE, Draft, Rule, length
from geomviz.geometry.rules.rounding import to_multiple
from geomviz.geometry.stages import Either


@dataclass(frozen=True)
class NearestFit(Rule):
    """Scale to the width or to the height, whichever changes the image less, and round: DPT's resize.

    Example:
        >>> gv.Recipe.of([NearestFit(518, 518, 14)]).plan_one((1280, 720)).canvas.size.at(0)
        (924, 518)
    """

    name = "nearest-fit"
    width: int = length(518, "Width to scale to.")
    height: int = length(518, "Height to scale to.")
    multiple: float = setting(
        14.0, "Each side is rounded to a multiple of this, and then truncated.", low=1e-3, high=MAX_SIDE
    )
    keep_ratio: bool = setting(True, "Scale both sides alike. Otherwise each gets its own length.")

    def apply(self, draft: Draft) -> None:
        w, h = draft.size
        across, down = self.width / w, self.height / h
        scale = np.where(np.abs(1 - across) < np.abs(1 - down), across, down)
        x, y = (scale * w, scale * h) if self.keep_ratio else (across * w, down * h)
        chosen = "Of {width} / {w} = {across} and {height} / {h} = {down}, {scale} is nearer to 1. "
        draft.resize(
            "Resize",
            to_multiple(x, self.multiple, "half to even"),
            to_multiple(y, self.multiple, "half to even"),
            (
                chosen + "{before} times that is {x}×{y}"
                if self.keep_ratio
                else "The target is {width}×{height}"
            )
            + ", rounded to multiples of {multiple}: {after}.",
            across=across,
            down=down,
            scale=scale,
            x=x,
            y=y,
        )


@dataclass(frozen=True)
class ClampSides(Rule):
    """Shrink the long side to a limit, then stretch a side that is too short, as Idefics2 does.

    Example:
        >>> gv.Recipe.of([ClampSides(378, 980)]).plan_one((1960, 400)).canvas.size.at(0)
        (980, 378)
    """

    name = "clamp-sides"
    shortest: int = length(378, "A side under this is stretched to it.")
    longest: int | None = length(None, "A longer image is first shrunk to this, in proportion.")
    replace: bool = setting(False, "Adjust the resize before this one, and do not resample a second time.")

    def apply(self, draft: Draft) -> None:
        size = draft.size
        if self.replace:
            draft.take_back_resize()
        shrunk = draft.pair(*self.shrunk(*size))
        draft.resize(
            "Clamp the sides",
            np.maximum(shrunk.x, self.shortest),
            np.maximum(shrunk.y, self.shortest),
            "{first}. {second}: {after}.",
            first=Either(
                np.maximum(*size) > np.maximum(*shrunk),
                "The long side of {size} is shrunk to {longest}, and the other with it: {shrunk}",
                "It is {size} so far",
            ),
            second=Either(
                np.minimum(*shrunk) < self.shortest,
                "A side under {shortest} is stretched to that",
                "No side is under {shortest}",
            ),
            size=size,
            shrunk=shrunk,
        )

    def shrunk(self, w: Ints, h: Ints) -> tuple[Floats, Floats]:
        long = self.longest or np.inf
        x, y = np.where(w >= h, long, long * (w / h)), np.where(w >= h, long / (w / h), long)
        over = np.maximum(w, h) > long
        return np.floor(np.where(over, x, w)), np.floor(np.where(over, y, h))


@dataclass(frozen=True)
class TextLine(Rule):
    """Scale a line of text to a height, and squash it if it is then too wide, as PaddleOCR does.

    Example:
        >>> gv.Recipe.of([TextLine(48)]).plan_one((200, 64)).canvas.size.at(0)
        (150, 48)
    """

    name = "text-line"
    height: int = length(48, "Height after resizing.")
    width: int = length(320, "A width under this is rounded up, and one over it down.")
    widest: int = length(3200, "A wider line is squashed to this.")

    def apply(self, draft: Draft) -> None:
        if draft.batches:
            draft.refuse(
                draft.batches.mixed(draft, lambda one: one.size),
                "In a batch its width depends on the other lines, which geomviz does not model. "
                "Plan it without a batch.",
            )
        ratio = draft.size.x / draft.size.y
        room, exact = np.floor(self.height * np.maximum(ratio, self.width / self.height)), self.height * ratio
        draft.resize(
            "Resize the line",
            np.where(room > self.widest, self.widest, np.minimum(room, np.ceil(exact))),
            self.height,
            "At a height of {height}, {before} is {exact} wide. {outcome}: {after}.",
            outcome=Either(
                room > self.widest,
                "It is stretched or squashed to the limit",
                Either(exact < room, "Under {width}, that is rounded up", "That is rounded down"),
            ),
            exact=exact,
        )
