"""How one tensor was made from an image of one size, however that came to be known."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from geomviz.core.arrays import Floats
from geomviz.core.errors import InputError
from geomviz.differences.values import fill_levels
from geomviz.geometry.plan import Plan
from geomviz.geometry.route import main_view, route, size_before
from geomviz.geometry.stages import Extension, PadOrCrop
from geomviz.geometry.views import view_sizes, views
from geomviz.measuring.gaps import COARSE_TYPES, CONSTANTS, ROUNDING, gap
from geomviz.measuring.recipe import MeasuredRecipe
from geomviz.pixels.output import Output
from geomviz.pixels.photo import Photo
from geomviz.pixels.tensor import tensor as tensor_of
from geomviz.pixels.tensor import views_in
from geomviz.recipes.recipe import Recipe

_FLOAT32 = 3e-4


class PadValue(NamedTuple):
    levels: tuple[float, ...]
    """The red, green and blue that would give the padding's values. They may lie outside 0 to 255."""
    extension: Extension = "constant"


@dataclass(frozen=True, eq=False)
class Account:
    plan: Plan
    output: Output
    shape: tuple[int, ...]
    dtype: str
    order: str
    """The source's channel in each plane, such as "BGR"; or "grey"."""
    pad: PadValue | None
    doubt: float
    """Levels by which the normalisation and the pad value may be off."""
    tokens: Mapping[str, int] = field(default_factory=dict)
    inverted: bool = False
    own_packing: bool = False
    """Whether the values are in an order that `output` cannot say."""
    own_filter: bool = False
    """Whether the plan's resampler is only the nearest one."""
    tones: tuple[str, ...] = ()
    """Phrases for what is done to flat colours beyond a gain and an offset."""
    knows_overview: bool = True
    """False if only the overview's place among the views is known."""

    @classmethod
    def of(cls, recipe: Recipe, size: tuple[int, int]) -> "Account":
        """Code is measured, which raises an `InputError` if no plan describes it."""
        plan = recipe.plan_one(size)
        tokens = {name: int(part[0]) for name, part in plan.token_parts.items()}
        if not isinstance(recipe, MeasuredRecipe):
            output, plan = recipe.output, recipe.output.held(plan)
            pad = _pad_of(plan, output)
            return cls(
                plan, output, recipe.shape(plan), output.dtype, output.channel_order, pad, _FLOAT32, tokens
            )
        found = recipe.measurement(plan.per_pass.source.size.at(0))
        planes, main = found.planes, found.geometry.main
        padding = main.after or main.before
        return cls(
            plan,
            found.output,
            recipe.shape(plan),
            found.dtype,
            "grey" if planes.grey else "".join("RGB"[n] for n in planes.channels),
            PadValue(padding.levels) if padding else _pad_of(plan, found.output),
            COARSE_TYPES.get(found.dtype, CONSTANTS),
            tokens,
            tones=planes.tones.phrases,
            inverted=bool((planes.gain < 0).any()),
            own_packing=any(phrase.startswith("packs") for phrase in found.beyond_output),
            own_filter=not found.exact,
        )

    @property
    def size(self) -> tuple[int, int]:
        return self.plan.source.size.at(0)

    @property
    def gain(self) -> Floats:
        """With `offset`, what makes a value of a level: for red, green and blue."""
        return np.asarray(np.divide(self.output.rescale, self.output.std), np.float64)

    @property
    def offset(self) -> Floats:
        return np.asarray(-np.divide(self.output.mean, self.output.std), np.float64)

    @property
    def level(self) -> float:
        """What one step of an 8-bit pixel is worth in the tensor."""
        return float(self.gain.max())

    def gives(self, photo: Photo, tensor: NDArray[Any]) -> bool:
        """Whether doing as it says makes this tensor of the photo, but for rounding and the pad value."""
        if self.own_packing or ("patch" not in self.output.packing and len(set(view_sizes(self.plan))) > 1):
            return False
        try:
            made = tensor_of(photo, self.plan, self.output)
        except InputError:
            return False
        if made.size != tensor.size:
            return False
        padding = 0
        for view, one, other in zip(
            views(self.plan), self.views(made) or (), self.views(tensor) or (), strict=False
        ):
            inside = view.inside
            if gap(one[inside], other[inside], self.level, ROUNDING).beyond:
                return False
            padding += one.size - one[inside].size
        return gap(made, tensor, self.level, ROUNDING).beyond <= padding * self.output.frames

    def views(self, tensor: NDArray[Any]) -> list[NDArray[Any]] | None:
        """As rows, columns and planes. None if the tensor has not the length for that."""
        return views_in(tensor, self.plan, self.output)

    def levels(self, view: NDArray[Any]) -> NDArray[np.float32]:
        """The red, green and blue that a model of this kind takes a view for."""
        rgb = view[..., ::-1] if self.output.channel_order == "BGR" else view
        with np.errstate(all="ignore"):
            return np.asarray(
                (rgb - self.offset.astype(np.float32)) / self.gain.astype(np.float32), np.float32
            )


def _pad_of(plan: Plan, output: Output) -> PadValue | None:
    for stage in reversed(route(main_view(plan))):
        if isinstance(window := stage.primitive, PadOrCrop):
            start = np.array(window.offset.at(0))
            if (start > 0).any() or (start + size_before(stage) < stage.size.at(0)).any():
                return PadValue(fill_levels(window.fill, output), window.fill.extension)
    return None
