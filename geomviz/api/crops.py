"""`gv.crops`."""

from collections.abc import Mapping
from functools import partial
from typing import Any

from geomviz.analysis import crops as analysis
from geomviz.analysis.crops import DEFAULT_MODEL, Crops, CropsSettings
from geomviz.api.inputs import BoxesLike, load_inputs
from geomviz.api.models import ModelLike, load_recipe
from geomviz.api.report import Report
from geomviz.figures.crops import crops_scene, motion_scene, tiles_scene
from geomviz.pixels.decode import ImageLike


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
