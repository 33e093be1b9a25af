"""Why boxes are off."""

from collections.abc import Mapping
from functools import partial
from typing import Any

from geomviz.core.files import File, PathLike
from geomviz.features.diagnose.boxes.diagnosis import BoxDiagnosis, BoxDiagnosisSettings, diagnose
from geomviz.features.diagnose.boxes.figure import diagnose_boxes_scene
from geomviz.figures.report import Report
from geomviz.formats.inputs import BoxesLike, BoxFile, load_photo, load_raw
from geomviz.formats.models import ModelLike, optional_recipe
from geomviz.pixels.decode import ImageLike


def diagnose_boxes(
    file: BoxesLike,
    *,
    image: ImageLike,
    model: ModelLike | None = None,
    settings: Mapping[str, Any] | None = None,
    names: File | PathLike | None = None,
    read: Mapping[str, Any] | None = None,
    **options: Any,
) -> Report[BoxDiagnosis]:
    """Rank the ways to read boxes or points that land in the wrong place.

    `file` holds their numbers: a box file, a model's reply, or an array. `truth=(x1, y1, x2, y2)` says
    roughly where the first belongs. `model` is the model that gave them, and `settings` its overrides.
    `names` and `read` are a file's class names and what is known of how to read it, as for `BoxFile`.
    """
    chosen = BoxDiagnosisSettings.of({name: value for name, value in options.items() if value is not None})
    photo = load_photo(image)
    recipe = optional_recipe(model, settings)
    if not isinstance(file, BoxFile):
        file = BoxFile(() if file is None else file, names, **(read or {}))
    result = diagnose(load_raw(file, photo), photo, chosen, recipe)
    return Report(result, partial(diagnose_boxes_scene, result))
