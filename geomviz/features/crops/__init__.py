"""Crops: how a model resizes, pads, crops and tiles an image, and where its boxes land."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Annotated, Literal

import numpy as np

from geomviz.core.arrays import Array
from geomviz.core.files import writing
from geomviz.core.limits import MAX_SLICES
from geomviz.core.result import Finding
from geomviz.core.settings import Option, point_or_box
from geomviz.core.signature import FileIn, FileOut, Pairs, feature
from geomviz.features.crops.analysis import analyse_crops
from geomviz.features.crops.figure import crops_scene, motion_scene, tiles_scene
from geomviz.features.crops.result import Crops
from geomviz.figures.report import Report
from geomviz.formats.inputs import BoxesLike, described, load_inputs
from geomviz.formats.models import ModelLike, load_recipe
from geomviz.pixels.decode import ImageLike
from geomviz.recipes.backends import backend_of
from geomviz.recipes.batches import Sizes, parse_sizes, spelt_sizes
from geomviz.recipes.presets import DEFAULT_MODEL
from geomviz.recipes.slices import SliceOverlap, SliceSide, short_way


@feature
def crops(
    image: ImageLike,
    model: ModelLike = DEFAULT_MODEL,
    *,
    settings: Pairs = None,
    slice: SliceSide = None,
    overlap: SliceOverlap = None,
    boxes: BoxesLike = None,
    names: FileIn = None,
    read: Pairs = None,
    batch: Annotated[str | Sizes, Option(prepare=spelt_sizes, label="In a batch with")] = "",
    view: Literal["canvas", "tiles", "motion"] = "canvas",
    to_model: Annotated[Sequence[float] | Array, Option(check=point_or_box)] = (),
    to_source: Annotated[Sequence[float] | Array, Option(check=point_or_box)] = (),
    in_slice: Annotated[int | None, Option(low=0, high=MAX_SLICES, label="Slice shown")] = None,
    tensor: FileOut = None,
) -> Report[Crops]:
    """How a model's preprocessing resizes, pads and tiles an image, and where its boxes land.

    Args:
        image: An image file, a size such as 640x480, or a bundled photo such as example:coffee. From Python,
            also a Pillow image or an array.
        model: A preset, a config file or folder, a saved pipeline, or a Hub id.
        settings: Overrides of the model's settings, by their names in its config.
        slice: Run the model on square slices of this side, as SAHI cuts them. Short for slices.side.
        overlap: The share of a slice's side that the next one repeats; by default 0.2.
        boxes: Bounding boxes: a file in any known format, or rows of x1, y1, x2, y2 in pixels.
        names: A file of class names for the boxes.
        read: What the box file leaves open, such as form=xywh.
        batch: The sizes of the other images in its batch, such as 480x640,800x600.
        view: Source beside canvas; only what the model gets, large; or the steps as an animation.
        to_model: A point x,y or a box x1,y1,x2,y2 to map to the model's canvas.
        to_source: A point or a box on the model's canvas, to map back.
        in_slice: The slice to show and to map to or from: by default 1, and 0 for the whole image.
        tensor: Write the exact tensor to this .npy file.

    Example:
        >>> letterboxed = gv.crops("640x480", "yolo", boxes=[(160, 60, 480, 240)]).result
        >>> letterboxed.fates.mapped.tolist()
        [[160.0, 140.0, 480.0, 320.0]]
    """
    recipe = load_recipe(model, **(settings or {})).in_batch(parse_sizes(str(batch)))
    recipe = recipe.with_settings(**short_way(recipe.slices, slice, overlap))
    inputs = load_inputs(image, described(boxes, names, read), recipe)
    result = analyse_crops(inputs, recipe, tuple(to_model), tuple(to_source), in_slice)
    if tensor is not None:
        with writing(tensor) as stream:
            np.save(stream, result.tensor())
        if backend := backend_of(recipe):
            result = replace(result, findings=(*result.findings, Finding(backend.sentence(result.photo))))
    scene = {"canvas": crops_scene, "tiles": tiles_scene, "motion": motion_scene}[view]
    return Report(result, partial(scene, result), partial(motion_scene, result))
