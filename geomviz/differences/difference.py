"""One way in which a candidate's tensor is not the reference's."""

from dataclasses import dataclass
from typing import Literal, get_args

from geomviz.core.words import number

StepName = Literal[
    "error",
    "orientation",
    "resize",
    "placement",
    "tiles",
    "resampler",
    "pad-value",
    "channel-order",
    "normalisation",
    "layout",
    "dtype",
    "tokens",
    "values",
]
STEPS: tuple[StepName, ...] = get_args(StepName)
"""The earliest first."""
MOVES_BOXES = STEPS[1:5]
REORDERED = "The values are the reference's, in another order."


@dataclass(frozen=True)
class Difference:
    step: StepName
    text: str
    size: tuple[int, int]
    """Of an image that shows it."""

    @property
    def title(self) -> str:
        return "Type" if self.step == "dtype" else self.step.replace("-", " ").capitalize()


def levels_text(levels: float, decimals: int = 1) -> str:
    shown = number(levels, decimals)
    return f"{shown} level{'s' * (shown != '1')}"


def shapes_text(wanted: tuple[int, ...], got: tuple[int, ...]) -> str:
    return f"The shape is {list(got)}, where the reference's is {list(wanted)}."
