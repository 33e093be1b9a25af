"""Rules that turn and mirror."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from geomviz.core.settings import setting
from geomviz.geometry.rules.draft import UNCHANGED, Draft, Rule
from geomviz.geometry.stages import Either, Mirror, Rotate90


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
        text = Either(turned, f"{{before}} is turned a quarter clockwise{goal}: {{after}}.", UNCHANGED)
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
