"""The difference between two recipes' 8-bit pixels."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from geomviz.core.arrays import Ints
from geomviz.core.errors import InputError
from geomviz.differences.aspects import Side
from geomviz.geometry.rectangles import clipped
from geomviz.geometry.route import added_overview
from geomviz.geometry.stages import Stage
from geomviz.pixels import opencv
from geomviz.pixels.loaders import as_loaded
from geomviz.pixels.output import check_stage_sizes
from geomviz.pixels.photo import Photo

if TYPE_CHECKING:
    from PIL.Image import Image

_QUICK_PIXELS = 2_500_000
_KEPT_PARTS, _KEPT_PIXELS = 3, 2**20


@dataclass(frozen=True, eq=False)
class PixelDifference:
    """Of one stage from each side, where the two overlap. Nothing is resampled to make them fit."""

    name: str
    photo: Photo
    sides: tuple[Side, Side]
    stages: tuple[Stage, Stage]

    @property
    def refusal(self) -> str:
        """Why the pixels cannot be made here. Empty if they can."""
        (a, b), (one, other) = self.sides, self.stages
        return opencv.refusal(a.plan, one) or opencv.refusal(b.plan, other)

    @property
    def is_quick(self) -> bool:
        """Whether the pixels can be made without keeping a page waiting."""
        stages = (stage for end in self.stages for stage in end.lineage())
        return all(math.prod(stage.size.at(0)) <= _QUICK_PIXELS for stage in stages)

    @cached_property
    def offset(self) -> Ints:
        """Where B's top left corner is put on A: at A's own, unless only their margins differ in size."""
        one, other = (side.plan.mapping(stage) for side, stage in zip(self.sides, self.stages, strict=True))
        if self.stages[0].size.at(0) == self.stages[1].size.at(0) or not np.allclose(one.scale, other.scale):
            return np.zeros(2, dtype=np.int64)
        return np.asarray((one.offset - other.offset)[0].round(), dtype=np.int64)

    @cached_property
    def overlap(self) -> Ints:
        """In A's coordinates."""
        placed = np.array([0, 0, *self.stages[1].size.at(0)]) + np.tile(self.offset, 2)
        return clipped(placed, (0, 0, *self.stages[0].size.at(0))).astype(np.int64)

    @cached_property
    def levels(self) -> "Image":
        """For each pixel, the greatest difference among its channels."""
        from PIL import ImageChops

        corners = self.overlap, self.overlap - np.tile(self.offset, 2)
        one, other = map(self._part, self.sides, self.stages, corners)
        red, green, blue = ImageChops.difference(one, other).split()
        return ImageChops.lighter(ImageChops.lighter(red, green), blue)

    def _part(self, side: Side, stage: Stage, box: Ints) -> "Image":
        """The photo keeps the last few small ones, as a change leaves one of the sides as it was."""
        from geomviz.pixels.run import Run

        recent: dict[object, Image] = self.photo.once("compared parts", dict)
        key = side.recipe.key, self.name, *box.tolist()
        run = Run(as_loaded(self.photo, side.recipe.loader), side.plan)
        image = recent.pop(key, None) or run.part(stage, tuple(box.tolist()))
        if image.width * image.height <= _KEPT_PIXELS:
            recent[key] = image
        for old in list(recent)[:-_KEPT_PARTS]:
            recent.pop(old, None)
        return image

    @cached_property
    def histogram(self) -> Ints:
        return np.array(self.levels.histogram())

    @property
    def worst(self) -> int:
        return int(np.flatnonzero(self.histogram)[-1])

    @property
    def mean(self) -> float:
        return float(np.average(np.arange(256), weights=self.histogram))

    @property
    def share(self) -> float:
        """Of the pixels that differ at all."""
        return float(self.histogram[1:].sum() / self.histogram.sum())


def pixel_differences(photo: Photo, a: Side, b: Side) -> list[PixelDifference]:
    """Of the canvases, and of the overviews if both have one. No pixel is made until it is asked for."""
    try:
        check_stage_sizes(a.plan)
        check_stage_sizes(b.plan)
    except InputError:  # too large to make; the geometry is still compared
        return []
    found = [PixelDifference("canvas", photo, (a, b), (a.plan.canvas, b.plan.canvas))]
    one, other = added_overview(a.plan), added_overview(b.plan)
    if a.plan.slicing and b.plan.slicing:
        first = replace(a, plan=a.plan.slice(0)), replace(b, plan=b.plan.slice(0))
        found.append(
            PixelDifference("first slice", photo, first, (first[0].plan.canvas, first[1].plan.canvas))
        )
    elif one and other and (one, other) != found[0].stages and not (a.plan.slicing or b.plan.slicing):
        found.append(PixelDifference("overview", photo, (a, b), (one, other)))
    return [difference for difference in found if (difference.overlap[2:] > difference.overlap[:2]).all()]
