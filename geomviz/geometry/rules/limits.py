"""Rules that act only as far as a limit asks, and fixed margins."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from geomviz.core.errors import InputError
from geomviz.core.settings import setting
from geomviz.geometry.rules.draft import MAX_SIDE, Draft, Rule, length
from geomviz.geometry.rules.rounding import ROUND, Rounding
from geomviz.geometry.rules.windows import _Padding
from geomviz.geometry.stages import Either, Fill, PadOrCrop, Pair, Resampler, Resize


@dataclass(frozen=True)
class ScaleEdges(Rule):
    """Scale both sides alike until the short or the long one has its length, perhaps in one direction only.

    Example:
        >>> gv.Recipe.of([ScaleEdges(736, None, "enlarge")]).plan([(640, 368), (900, 800)]).resized.stacked()
        array([[1280,  736],
               [ 900,  800]])
    """

    name = "scale-edges"
    shortest: int | None = length(None, "Length of the short side. With both, the lesser scale applies.")
    longest: int | None = length(960, "Length of the long side.")
    may: Literal["shrink or enlarge", "shrink", "enlarge"] = setting("shrink or enlarge", "What it may do.")
    rounding: Rounding = setting("down", "How each side becomes whole pixels, and at least 1.")
    replace: bool = setting(False, "Adjust the resize before this one, and do not resample a second time.")
    resampler: Resampler | None = setting(None, "Its filter, if not the output's.", advanced=True)

    def apply(self, draft: Draft) -> None:
        size = draft.size
        goals = ((self.shortest, np.minimum(*size)), (self.longest, np.maximum(*size)))
        if not (scales := [goal / side for goal, side in goals if goal]):
            raise InputError("It has no length to scale to. Give shortest or longest.")
        wanted = np.minimum.reduce(scales)
        scale = np.clip(wanted, self.may == "enlarge", 1 if self.may == "shrink" else np.inf)
        if self.replace:
            draft.take_back_resize()
        terms = ["{shortest} / {short}"] * bool(self.shortest) + ["{longest} / {long}"] * bool(self.longest)
        ratio = f"min({', '.join(terms)})" if len(terms) > 1 else terms[0]
        draft.add(
            {"shrink": "Shrink to a limit", "enlarge": "Enlarge to a limit"}.get(self.may, "Scale"),
            draft.positive(*(np.maximum(ROUND[self.rounding](side * scale), 1) for side in size)),
            Resize(self.resampler or draft.resampler),
            Either(
                scale == wanted,
                f"Scale = {ratio} = {{wanted}}. {{size}} times that, rounded {{rounding}}, is {{after}}.",
                f"{ratio} = {{wanted}}, but this step may only {{may}}, so {{size}} is left as it is.",
            ),
            size=size,
            short=goals[0][1],
            long=goals[1][1],
            wanted=wanted,
        )


@dataclass(frozen=True)
class PadAtLeast(_Padding):
    """Pad each side that is under a length, and leave a longer one as it is.

    Example:
        >>> gv.Recipe.of([PadAtLeast(64, 64)]).plan_one((100, 50)).canvas.size.at(0)
        (100, 64)
    """

    name = "pad-at-least"
    width: int = length(640, "The least width.")
    height: int = length(640, "The least height.")
    under: int | None = length(None, "Pad only if width plus height is under this.", advanced=True)

    def apply(self, draft: Draft) -> None:
        w, h = draft.size
        padded = w + h < (self.under or np.inf)
        size = Pair(np.maximum(w, self.width * padded), np.maximum(h, self.height * padded))
        self._pad(draft, size, "{after}")


@dataclass(frozen=True)
class Margins(_Padding):
    """Add a fixed margin on each side, as torchvision's `Pad` does.

    Example:
        >>> gv.Recipe.of([Margins((1, 2, 3, 4))]).plan_one((100, 50)).content().tolist()
        [[1.0, 2.0, 101.0, 52.0]]
    """

    name = "margins"
    margins: tuple[int, int, int, int] = setting(
        (4, 4, 4, 4),
        "Left, top, right and bottom. With centre, each axis is shared evenly.",
        low=0,
        high=MAX_SIDE,
    )

    def apply(self, draft: Draft) -> None:
        left, top, right, bottom = self.margins
        size = Pair(draft.size.x + left + right, draft.size.y + top + bottom)
        self._pad(draft, size, "{after}", draft.pair(left, top))


@dataclass(frozen=True)
class CropToMultiple(Rule):
    """Drop the last columns and rows, down to a multiple of a length.

    Example:
        >>> gv.Recipe.of([CropToMultiple(2)]).plan_one((101, 50)).canvas.size.at(0)
        (100, 50)
    """

    name = "crop-to-multiple"
    multiple: int = length(2, "Each side becomes a multiple of this.")

    def apply(self, draft: Draft) -> None:
        w, h = draft.size
        size = draft.positive(w - w % self.multiple, h - h % self.multiple)
        text = Either(
            (size.x == w) & (size.y == h),
            "The sides of {before} are multiples of {multiple}, so it is left as it is.",
            "{before} is cut on the right and below to multiples of {multiple}: {after}.",
        )
        draft.add("Crop to a multiple", size, PadOrCrop(draft.pair(0, 0), Fill()), text)
