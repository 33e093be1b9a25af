"""Two tensors as pairs of pictures, both read as the reference's model would read them."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from geomviz.core.arrays import Bools
from geomviz.core.words import listed
from geomviz.differences.account import Account
from geomviz.differences.difference import StepName
from geomviz.geometry.views import views
from geomviz.measuring.gaps import ROUNDING

Levels = NDArray[np.float32]
COLOURS = ("red", "green", "blue")


class Weight(IntEnum):
    """What a symptom counts for, beside an account of the candidate."""

    HINT = 0
    """It stands where no account names anything."""
    LIKELY = 1
    """It overrules an account that does not reproduce the candidate's values."""
    SURE = 2
    """It is the whole difference, and no account could say more."""


@dataclass(frozen=True)
class Symptom:
    step: StepName
    text: str
    weight: Weight = Weight.LIKELY


@dataclass(frozen=True, eq=False)
class Pictures:
    """One view of each tensor, as rows, columns, and levels of red, green and blue."""

    wanted: Levels
    got: Levels
    stored: NDArray[Any]
    """`got` as the tensor holds it."""
    inside: tuple[slice, slice]
    """The rows and columns in which the reference has picture."""
    scale: float
    """Its pixels to one of the image's."""
    keeps_shape: bool
    """Whether both axes have about that scale."""
    index: int
    is_overview: bool

    @cached_property
    def bad(self) -> Bools:
        """The pixels that differ by more than rounding."""
        close = np.abs(self.wanted - self.got) <= ROUNDING + 0.01
        bad: Bools = ~(close[..., 0] & close[..., 1] & close[..., 2])
        return bad

    @property
    def padding_differs(self) -> bool:
        return bool(np.count_nonzero(self.bad) > np.count_nonzero(self.bad[self.inside]))


def pictures_of(reference: Account, wanted: NDArray[Any], got: NDArray[Any]) -> list[Pictures]:
    """Empty if the reference's own order of values is not known."""
    if reference.own_packing or not (ours := reference.views(wanted)) or not (theirs := reference.views(got)):
        return []
    found = []
    for index, (view, one, other) in enumerate(zip(views(reference.plan), ours, theirs, strict=True)):
        scales = np.abs(view.mapping.scale)
        scale, keeps_shape = float(scales.max()), bool(scales.min() > 0.98 * scales.max())
        levels = reference.levels(one), reference.levels(other)
        found.append(Pictures(*levels, other, view.inside, scale, keeps_shape, index, view.cell is None))
    return found


def planes_text(held: Sequence[str]) -> str:
    return f"In place of red, green and blue, the tensor holds {listed(held)}"


def constant(values: NDArray[Any]) -> str | None:
    """What these pixels hold, if it is the same in all."""
    pixels = values.reshape(-1, values.shape[-1])
    if not np.isfinite(pixels).any():
        return "NaN or infinity"
    if not (pixels == pixels[0]).all():
        return None
    texts = [f"{value + 0.0:.4g}" for value in pixels[0].tolist()]
    return texts[0] if len(set(texts)) == 1 else f"({', '.join(texts)})"
