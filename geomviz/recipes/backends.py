"""Which of transformers' two backends a tensor equals, and how far the other lies from it.

The figures are printed by `python -m benchmarks.accuracy.running`, in levels of an 8-bit pixel.
"""

from dataclasses import dataclass, replace
from typing import Final

import numpy as np

from geomviz.core.errors import spelt
from geomviz.core.words import number, percent
from geomviz.geometry.rules.draft import Rule
from geomviz.geometry.rules.windows import CentreCrop
from geomviz.pixels.photo import Photo
from geomviz.recipes.families.common import PILLOW, ImageProcessor
from geomviz.recipes.recipe import Recipe

BY_FILTER = {"pillow-bilinear": 1, "pillow-bicubic": 17, "pillow-lanczos": 39, "pillow-nearest": 184}
"""For most classes the backends differ only in how they resize. torchvision has no box or Hamming filter."""
BY_CLASS = {"Owlv2": 79}
"""The classes whose backends differ in more than that."""
ONLY_TORCHVISION = frozenset(["Phi4Multimodal"])
"""Beside the classes that resize with none of Pillow's filters."""
NO_CHOICE = frozenset(["Emu3", "Phi4MM", "Swin2SR", "VideoLlava", "Vivit", "ZoeDepth"])
"""The classes that are older than the backends, or whose backends give the same."""
_FAST: Final = "transformers-fast"
_TORCH = {f"pillow-{name}": f"torch-{name}" for name in ("bilinear", "bicubic", "lanczos")}


@dataclass(frozen=True)
class Backend:
    recipe: Recipe
    name: str
    levels: float | None = None
    """The most by which torchvision's tensor was seen to differ. None where that backend gives no other."""
    resampler: str = ""
    """The one that gives torchvision's tensor, if one does."""

    def brief(self, photo: Photo) -> str:
        """To stand beside the tensor's shape."""
        own = f"as transformers' {self.name} backend"
        if self._moves(photo):
            return f"{own}; torchvision's puts the picture a pixel further up or left"
        return f"{own}; torchvision's differs by up to {self._in_values(self.levels)}" if self.levels else own

    def sentence(self, photo: Photo) -> str:
        """It makes both tensors of the photo, where it can."""
        own = f"The tensor is that of transformers' {self.name} backend"
        if self.name != "Pillow":
            return f"{own}, the only one that this class has."
        if self.levels is None:
            return f"{own}. The default backend, torchvision, lacks this filter."
        moves = self._moves(photo)
        if moves:
            own += (
                ". The crop is larger than the picture by an odd number of pixels, and the default backend "
                "pads the odd one on the other side, which moves the picture"
            )
        if not self.resampler:
            most = self._in_values(self.levels)
            rest = f"That of the default backend, torchvision, differed by up to {most} on test images."
            return f"{own}." if moves else f"{own}. {rest}"
        gap = np.abs(self.recipe.tensor(photo).astype(np.float32) - self.on_torchvision().tensor(photo))
        if not gap.any():
            return f"{own}. For this image the default backend, torchvision, gives the same."
        crop = f" and {spelt('settings', _FAST, 'crop.like')}" if moves else ""
        return (
            f"{own}. For this image the default backend, torchvision, differs in {percent(np.mean(gap > 0))} "
            f"of the values, by up to {number(gap.max(), 3)}. "
            f"For its tensor, use {spelt('settings', self.resampler, 'output.resampler')}{crop}."
        )

    def on_torchvision(self) -> Recipe:
        resampler = self.resampler or self.recipe.output.resampler
        return self.recipe.with_rules(self._fast_rules()).with_output(resampler=resampler)

    def _fast_rules(self) -> tuple[Rule, ...]:
        rules = self.recipe.rules
        return tuple(replace(rule, like=_FAST) if isinstance(rule, CentreCrop) else rule for rule in rules)

    def _moves(self, photo: Photo) -> bool:
        """The backends share out an odd margin differently, where a centre crop has to pad."""
        if not self.levels or self._fast_rules() == self.recipe.rules:
            return False
        own, other = (recipe.plan_image(photo).per_pass for recipe in (self.recipe, self.on_torchvision()))
        return not np.array_equal(own.to_model([0, 0]), other.to_model([0, 0]))

    def _in_values(self, levels: float) -> str:
        return f"{levels * self.recipe.output.rescale / min(self.recipe.output.std):.2g}"


def backend_of(recipe: Recipe) -> Backend | None:
    """None for all but transformers' image processors, and for those that offer no choice."""
    if not isinstance(config := recipe.config, ImageProcessor) or type(config).__name__ in NO_CHOICE:
        return None
    stem, resampler = type(config).__name__, recipe.output.resampler
    if stem in BY_CLASS:
        return Backend(recipe, "Pillow", BY_CLASS[stem])
    if stem in ONLY_TORCHVISION or config.resamplers is not PILLOW:
        return Backend(recipe, "torchvision")
    return Backend(recipe, "Pillow", BY_FILTER.get(resampler), _TORCH.get(resampler, ""))
