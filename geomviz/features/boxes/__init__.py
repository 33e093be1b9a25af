"""`gv.boxes` and `gv.save_boxes`."""

from collections.abc import Mapping
from typing import Any

from geomviz.core.files import PathLike, sparing_inputs
from geomviz.features.boxes.analysis import BoxesResult, BoxesSettings, clip_boxes
from geomviz.features.boxes.figure import boxes_scene
from geomviz.figures.report import Report
from geomviz.formats.boxes.annotations import Annotations
from geomviz.formats.inputs import BoxesLike, BoxFile, as_box_file, load_annotations, load_photo
from geomviz.formats.models import ModelLike, load_recipe, optional_recipe
from geomviz.pixels.decode import ImageLike


def boxes(
    file: BoxesLike,
    *,
    image: ImageLike | None = None,
    model: ModelLike | None = None,
    settings: Mapping[str, Any] | None = None,
    **options: Any,
) -> Report[BoxesResult]:
    """Every box of `file`, before and after clipping to its own image.

    `model` is the one whose output the file is, and `settings` override that model's.
    """
    chosen = BoxesSettings.of(options)
    if (recipe := optional_recipe(model, settings)) and file is not None:
        given = as_box_file(file)
        file = BoxFile(given.source, given.names, recipe, **given.reading.changed())
    photo = None if image is None else load_photo(image)
    result = clip_boxes(load_annotations(file, photo), chosen, photo)
    return Report(result, lambda: boxes_scene(result))


@sparing_inputs()
def save_boxes(
    boxes: Annotations | BoxesLike,
    path: PathLike,
    *,
    image: ImageLike | None = None,
    format: str | None = None,
    to_model: ModelLike | None = None,
) -> None:
    """Write boxes as "coco", "yolo", "voc" or "csv", to a file, a .zip or a new folder.

    They are in source pixels, or those of `to_model`. No file that it reads is replaced.
    """
    from geomviz.formats.boxes.save import in_model_pixels, save

    annotations = boxes if isinstance(boxes, Annotations) else load_annotations(boxes, image)
    if to_model is not None:
        annotations = in_model_pixels(annotations, load_recipe(to_model))
    save(annotations, path, format)
