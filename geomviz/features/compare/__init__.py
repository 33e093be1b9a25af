"""`gv.compare`."""

from collections.abc import Mapping
from typing import Any

from geomviz.core.errors import InputError
from geomviz.features.compare import image as on_image
from geomviz.features.compare.figure import compare_scene
from geomviz.features.compare.image import Comparison
from geomviz.features.compare.model_sweep import ModelSweep, sweep_model
from geomviz.features.compare.pair_sweep import PairSweep, sweep_pair
from geomviz.features.compare.size_map import model_sweep_scene, pair_sweep_scene
from geomviz.features.compare.sizes import SizeRange, SweepSettings
from geomviz.figures.report import Report
from geomviz.formats.inputs import BoxesLike, load_inputs
from geomviz.formats.models import ModelLike, load_recipe
from geomviz.pixels.decode import ImageLike


def compare(
    model_a: ModelLike,
    model_b: ModelLike | None = None,
    image: ImageLike | None = None,
    *,
    boxes: BoxesLike = None,
    set_a: Mapping[str, Any] | None = None,
    set_b: Mapping[str, Any] | None = None,
    **settings: Any,
) -> Report[Comparison | PairSweep | ModelSweep]:
    """Two models on one image or, without an image, over a range of sizes. One model alone gives its own map.

    `set_a` and `set_b` override each model's settings, by upstream's names. With `set_b` and no `model_b`,
    B is `model_a` under those settings. The other keywords are those of `SweepSettings`.
    """
    chosen = SweepSettings.of(settings)
    base = load_recipe(model_a)
    a = base.with_settings(**(set_a or {}))
    if image is None and boxes is not None:
        raise InputError("Boxes need the image that they lie on. Give an image or a size too.")
    if model_b is None and not set_b:
        if image is not None:
            raise InputError(
                "One image needs two models to compare. Give a second one, or use crops for one."
            )
        mapped = sweep_model(a, SizeRange.of(chosen), chosen.show)
        return Report(mapped, lambda: model_sweep_scene(mapped))
    b = load_recipe(base if model_b is None else model_b, **(set_b or {}))
    if image is None:
        swept = sweep_pair(a, b, chosen)
        return Report(swept, lambda: pair_sweep_scene(swept))
    inputs = load_inputs(image, boxes, a)
    compared = on_image.compare(a, b, inputs.photo, inputs.boxes, inputs.findings)
    return Report(compared, lambda: compare_scene(compared))
