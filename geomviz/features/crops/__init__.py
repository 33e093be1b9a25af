"""`gv.crops`."""

from collections.abc import Mapping
from functools import partial
from typing import Any

from geomviz.features.crops import analysis as analysis
from geomviz.features.crops.analysis import Crops, CropsSettings
from geomviz.features.crops.figure import crops_scene, motion_scene, tiles_scene
from geomviz.figures.report import Report
from geomviz.formats.inputs import BoxesLike, load_inputs
from geomviz.formats.models import ModelLike, load_recipe
from geomviz.pixels.decode import ImageLike
from geomviz.recipes.presets import DEFAULT_MODEL


def crops(
    image: ImageLike,
    model: ModelLike = DEFAULT_MODEL,
    *,
    boxes: BoxesLike = None,
    settings: Mapping[str, Any] | None = None,
    **options: Any,
) -> Report[Crops]:
    """What `model` does to the image and its boxes. `settings` override the model's, by upstream's names."""
    chosen = CropsSettings.of(options)
    recipe = load_recipe(model, **(settings or {}))
    inputs = load_inputs(image, boxes, recipe)
    result = analysis.crops(inputs.photo, inputs.boxes, recipe, chosen, inputs.findings)
    scene = {"canvas": crops_scene, "tiles": tiles_scene, "motion": motion_scene}[chosen.view]
    return Report(result, partial(scene, result), partial(motion_scene, result))
