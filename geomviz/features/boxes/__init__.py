"""Boxes: what clipping takes from each box, and box files converted."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Annotated, Literal

from geomviz.core.arrays import Array
from geomviz.core.errors import InputError, spelt
from geomviz.core.files import PathLike, sparing_inputs
from geomviz.core.limits import MAX_IMAGE_PIXELS
from geomviz.core.result import Finding
from geomviz.core.settings import Option
from geomviz.core.signature import FileIn, FileOut, Input, Pairs, feature
from geomviz.features.boxes.analysis import BoxesResult, ClipSettings, clip_boxes
from geomviz.features.boxes.batch import ImInfo, as_printed, one_level, whole_rows
from geomviz.features.boxes.figure import boxes_scene
from geomviz.figures.report import Report
from geomviz.formats.boxes.annotations import Annotations
from geomviz.formats.inputs import BoxesLike, described, load_annotations, model_of
from geomviz.formats.models import ModelLike, load_recipe, optional_recipe
from geomviz.pixels.decode import ImageLike, as_photo
from geomviz.pixels.photo import Photo
from geomviz.recipes.recipe import Recipe


@feature
def boxes(
    file: BoxesLike,
    *,
    image: ImageLike | None = None,
    model: ModelLike | None = None,
    settings: Pairs = None,
    names: FileIn = None,
    read: Pairs = None,
    rule: Literal["auto", "paddle", "torchvision"] = "auto",
    im_info: Annotated[
        ImInfo, Option(low=0, high=MAX_IMAGE_PIXELS, prepare=as_printed, check=whole_rows)
    ] = (),
    lod: Annotated[Sequence[int] | Array, Option(low=0, prepare=one_level)] = (),
    dtype: Annotated[Literal["float32", "float64"], Option(label="dtype")] = "float32",
    save: FileOut = None,
    save_clipped: FileOut = None,
    format: Annotated[str | None, Input("file", "NAME")] = None,
    to_model: ModelLike | None = None,
) -> Report[BoxesResult]:
    """What clipping to the image takes from each box, in Paddle and in torchvision.

    It also converts box files.

    Args:
        file: Bounding boxes: a file in any known format, or rows of x1, y1, x2, y2 in pixels.
        image: The image or its size, if the file does not declare it or holds many.
        model: The model whose output the file is.
        settings: Overrides of the model's settings, by their names in its config.
        names: A file of class names for the boxes.
        read: What the box file leaves open, such as form=xywh.
        rule: Whose result to count, list and save. With auto, Paddle's is counted, and a save clips at the
            image's edges. The figure shows both.
        im_info: Paddle's height, width and scale: one row for all images, or one for each. By default each
            image's own size, at scale 1.
        lod: Offsets that share the boxes among a batch: 0,2,5 is two boxes, then three.
        dtype: The type in which Paddle divides im_info.
        save: Write the boxes as read to a .json (COCO), .txt (YOLO), .xml (VOC) or .csv file, a .zip, or a
            new folder.
        save_clipped: The same, after clipping.
        format: What to write: coco, yolo, yolo-detect, yolo-segment, voc or csv.
        to_model: Write in the pixels of this model's input.

    Example:
        >>> gv.boxes([[-5, -5, 120, 70]], image="100x50").result.corners["paddle"].tolist()
        [[0.0, 0.0, 99.0, 49.0]]
    """
    if (format or to_model) and save is None and save_clipped is None:
        raise InputError(
            f"Nothing is being saved, so there is no format or model to save for. Add {spelt('save')}."
        )
    target = None if to_model is None else load_recipe(to_model, **(settings or {}))
    model = model_of(file, model)
    recipe = None if target and model is None else optional_recipe(model, settings)
    photo = None if image is None else as_photo(image)
    annotations = load_annotations(described(file, names, read, recipe), photo)
    result = clip_boxes(
        annotations,
        ClipSettings("paddle" if rule == "auto" else rule, im_info, tuple(lod), dtype, rule != "auto"),
        photo,
    )
    wanted = ((save, result.given), (save_clipped, result.clipped))
    if outputs := [(path, saved) for path, saved in wanted if path is not None]:
        findings = (
            *_save(outputs, format, target, photo),
            *(() if save_clipped is None else result.saving_notes()),
        )
        result = replace(
            result, findings=(*findings, *result.findings, *(target.unconfirmed if target else ()))
        )
    return Report(result, partial(boxes_scene, result))


@sparing_inputs()
def save_boxes(
    boxes: Annotations | BoxesLike,
    path: PathLike,
    *,
    image: ImageLike | None = None,
    names: FileIn = None,
    read: Pairs = None,
    format: str | None = None,
    to_model: ModelLike | None = None,
) -> list[str]:
    """Write boxes to a file, a .zip or a new folder. No file that it reads is replaced.

    In its own format, a file changes in its coordinates alone. The result is the findings, which list what
    another format could not hold.

    Args:
        boxes: Boxes in any form that `gv.boxes` takes, or its `result.given` or `result.clipped`.
        path: Where to write. The suffix gives the format.
        image: The image or its size, if the boxes do not declare it.
        names: A file of class names for the boxes.
        read: What the box file leaves open, such as form=xywh.
        format: "coco", "yolo", "yolo-detect", "yolo-segment", "voc" or "csv", if the suffix does not say.
        to_model: Write in the pixels of this model's input.

    Example:
        >>> gv.save_boxes([[10, 20, 50, 80]], "labels.json", image="100x100")
        []
        >>> gv.boxes("labels.json").to_dict()["boxes"][0]["xyxy"]
        [10.0, 20.0, 50.0, 80.0]
    """
    photo = None if image is None else as_photo(image)
    if not isinstance(boxes, Annotations):
        boxes = load_annotations(described(boxes, names, read), photo)
    target = None if to_model is None else load_recipe(to_model)
    return [finding.text for finding in _save([(path, boxes)], format, target, photo)]


def _save(
    outputs: list[tuple[PathLike, Annotations]],
    format: str | None,
    target: Recipe | None,
    photo: Photo | None,
) -> list[Finding]:
    from geomviz.formats.boxes.save import in_model_pixels, save, unseen_orientations

    if not target:
        return save(outputs, format)
    findings = save([(path, in_model_pixels(one, target, photo)) for path, one in outputs], format)
    return [*unseen_orientations(outputs[0][1], target, photo), *findings]
