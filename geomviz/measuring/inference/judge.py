"""Holds a candidate's tensor against the code's own, at one call for each size."""

from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from geomviz.core.errors import InputError
from geomviz.core.words import number
from geomviz.geometry.plan import Plan
from geomviz.measuring.failures import CodeRaised
from geomviz.measuring.gaps import COARSE_TYPES, ROUNDING, gap
from geomviz.measuring.inference.search import NEAR_TYPES
from geomviz.measuring.patterns import Case, Size
from geomviz.measuring.returned import Returned
from geomviz.pixels.photo import Photo
from geomviz.pixels.tensor import tensor
from geomviz.recipes.recipe import Recipe

if TYPE_CHECKING:
    from PIL.Image import Image

Draw = Callable[["Image", int], Returned]
"""Runs the code with its random generators so many seeds further on."""


class Trial(NamedTuple):
    problem: str = ""
    """A clause that says how the code differs; empty if it does not."""
    worst: float = 0.0
    """In levels."""


class Judge:
    """Each size gets another draw, so that random code cannot pass for fixed rules."""

    def __init__(self, draw: Draw) -> None:
        self._draw = draw
        self._outcomes: dict[object, Trial] = {}
        self._latest: tuple[Photo, Returned | CodeRaised] | None = None
        self.strict = False
        """Set once rules have equalled the code to the bit. Rounding then explains no other difference."""

    def outcome(self, recipe: Recipe, size: Size) -> Trial:
        """Candidates that make one plan of this size share one comparison."""
        plan = recipe.plan([size])
        stages = [
            (stage.size.at(0), (stage.parent or stage).size.at(0), stage.primitive) for stage in plan.stages
        ]
        views = plan.in_order(["tiles"], lambda _: "overview")
        key = size, plan.refused[0] or (repr(stages), *views, plan.tokens[0], recipe.output)
        if key not in self._outcomes:
            self._outcomes[key] = self._compared(recipe, plan, *self._answer(size))
        found = self._outcomes[key]
        if self.strict and found.worst > 0.5:
            return Trial(
                f"its values are up to {number(found.worst, 1)} of 255 levels from those of "
                "rules that equal it exactly at other sizes"
            )
        return found

    def is_random(self, size: Size) -> bool:
        image = Case(size).image()
        try:
            first = self._draw(image.copy(), 0)
            kept = first.tensor.copy()
            draws = (self._draw(image.copy(), n).tensor for n in (_seed(size), *range(1, 6)))
            return first.drew and not all(np.array_equal(kept, one, equal_nan=True) for one in draws)
        except CodeRaised:
            return False

    def _answer(self, size: Size) -> tuple[Photo, Returned | CodeRaised]:
        if self._latest is None or self._latest[0].size != size:
            self._latest = None  # a large one is let go before the next is made
            image = Case(size).image()
            photo = Photo("test", size, lambda: image)
            try:
                self._latest = photo, self._draw(image.copy(), _seed(size))
            except CodeRaised as error:
                self._latest = photo, error
        return self._latest

    def _compared(self, recipe: Recipe, plan: Plan, photo: Photo, got: Returned | CodeRaised) -> Trial:
        nearest = f"the nearest rules ({', '.join(rule.name for rule in recipe.rules) or 'none'})"
        if isinstance(got, CodeRaised):
            last = str(got).splitlines()[-1][:200]
            return Trial("" if plan.refused[0] else f"it fails ({last}), where {nearest} give a tensor")
        if plan.refused[0]:
            return Trial(f"it gives a tensor, where {nearest} refuse the size")
        if got.tensor.shape != (shape := recipe.shape(plan)):
            return Trial(f"its tensor has shape {list(got.tensor.shape)}, where {nearest} give {list(shape)}")
        if got.tokens and got.tokens[0] != plan.tokens[0]:
            return Trial(f"it gives {got.tokens[0]:,} tokens, where {nearest} give {plan.tokens[0]:,}")
        if (output := recipe.output).dtype != ("float32" if got.dtype in NEAR_TYPES else got.dtype):
            return Trial(f"it returns {got.dtype}, and at other sizes {output.dtype}")
        try:
            ours = tensor(photo, plan, output)
        except InputError as error:
            return Trial(f"it gives a tensor, and {nearest} cannot ({str(error).rstrip('.')})")
        allowed = ROUNDING + COARSE_TYPES.get(got.dtype, 0.0) + 0.01
        found = gap(got.tensor, ours, output.rescale / min(output.std), allowed)
        if not found.beyond:
            return Trial(worst=found.worst)
        return Trial(
            f"its values are up to {number(min(found.worst, 255), 0)} of 255 levels from those of {nearest} "
            f"with {output.resampler}, as when code resizes twice, or changes its filter or its padding"
        )


def _seed(size: Size) -> int:
    return size[0] * 65_521 + size[1]
