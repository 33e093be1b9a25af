"""The tensor that a model should get for a photo, as pictures."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from geomviz.core.arrays import Floats
from geomviz.features.diagnose.tensor.model.patches import as_picture
from geomviz.features.diagnose.tensor.source.encoding import PixelEncoding
from geomviz.formats.dumps import Dump
from geomviz.geometry.layout import Order, Shape
from geomviz.geometry.views import views
from geomviz.pixels.photo import Photo
from geomviz.recipes.recipe import Recipe


@dataclass(frozen=True, eq=False)
class Reference:
    recipe: Recipe
    tensor_shape: tuple[int, ...]
    values: NDArray[Any]
    """(views, rows, columns, stored channels). Of a tensor of patches, only the first view."""
    source_rect: Floats
    """The whole source, in the first view's coordinates."""

    @classmethod
    def of(cls, recipe: Recipe, photo: Photo) -> "Reference":
        tensor, first = recipe.tensor(photo), views(recipe.plan_one(photo.size))[0]
        whole = Dump("", tensor.ravel().view(np.uint8), "", tensor.shape, tensor.dtype)
        picture = as_picture(whole, recipe.output, tensor.shape, first.size)
        values = picture.data.view(tensor.dtype).reshape(-1, *picture.dims[-3:])
        values = values if recipe.output.packing.endswith("HWC") else values.transpose(0, 2, 3, 1)
        return cls(recipe, tensor.shape, values, first.mapping.boxes((0, 0, *photo.size))[0])

    @property
    def shape(self) -> Shape:
        batch, height, width, channels = self.values.shape
        return Shape(batch, channels, height, width)

    @property
    def size(self) -> tuple[int, int]:
        return self.shape.width, self.shape.height

    @property
    def order(self) -> Order:
        return "NHWC" if self.recipe.output.packing.endswith("HWC") else "NCHW"

    @property
    def encoding(self) -> PixelEncoding:
        output = self.recipe.output
        mean, std = np.array([output.mean, output.std])[:, :: 1 if output.channel_order == "RGB" else -1]
        return PixelEncoding(output.channel_order, output.rescale / std, -mean / std, None, None)
