"""Audit: what a model does to a whole data set, from sizes and boxes alone."""

from collections.abc import Iterable
from typing import Annotated

from geomviz.core.files import PathLike, writing
from geomviz.core.settings import Option, as_text
from geomviz.core.signature import FileIn, FileOut, Input, Pairs, feature
from geomviz.features.audit.checks import Thresholds
from geomviz.features.audit.limits import gate_of, target_of
from geomviz.features.audit.report import AuditReport, View, report_of
from geomviz.features.audit.run import audit_dataset
from geomviz.features.audit.sources import DatasetLike, load_dataset
from geomviz.features.audit.tables import box_columns, image_columns
from geomviz.formats.boxes.reading import Reading
from geomviz.formats.models import ModelLike, load_recipe
from geomviz.formats.table import csv_parts
from geomviz.geometry.heads import HeadName
from geomviz.recipes.batches import MAX_BATCH
from geomviz.recipes.detectors import head_of
from geomviz.recipes.slices import SliceOverlap, SliceSide, short_way

__all__ = ["AuditReport", "audit"]


@feature
def audit(
    annotations: Annotated[DatasetLike, Input("file", "ANNOTATIONS")],
    *,
    model: ModelLike,
    settings: Pairs = None,
    slice: SliceSide = None,
    overlap: SliceOverlap = None,
    images: Annotated[PathLike | None, Input("file", "DIR")] = None,
    names: FileIn = None,
    read: Pairs = None,
    min_side: Annotated[float, Option(low=0, high=100_000, step=1.0, label="Small below (px)")] = 8.0,
    batch_size: Annotated[int, Option(low=1, high=MAX_BATCH, advanced=True)] = 1,
    head: Annotated[HeadName | None, Option(advanced=True)] = None,
    tolerance: Annotated[float, Option(low=0, high=100_000, step=0.05, advanced=True)] = 0.05,
    fail_on: Annotated[str | Iterable[str], Input("words", "CHECKS")] = (),
    budgets: bool = False,
    target: Annotated[str | None, Option(prepare=as_text)] = None,
    label: Annotated[str | None, Option(prepare=as_text, label="Class")] = None,
    view: View = "charts",
    csv: FileOut = None,
    images_csv: FileOut = None,
    html: FileOut = None,
) -> AuditReport:
    """What a model's preprocessing does to a whole data set.

    Of the images, only the headers and last bytes are read, but for the few on the contact sheet.

    Args:
        annotations: An annotation file, a data.yaml, a folder or zip of labels or images, or
            example:photos.
        model: A preset, a config file or folder, a saved pipeline, or a Hub id.
        settings: Overrides of the model's settings, by their names in its config.
        slice: Run the model on square slices of this side, as SAHI cuts them. Short for slices.side.
        overlap: The share of a slice's side that the next one repeats; by default 0.2.
        images: The folder or zip of images.
        names: A file of class names for the boxes.
        read: What the box file leaves open, such as form=xywh.
        min_side: A box is small if its shorter side has fewer pixels than this at the model.
        batch_size: How many images go to the model together, in the data set's order.
        head: The detection head whose levels must take each box. By default the model's own, if known.
        tolerance: How many pixels a box may pass its image's edge, to allow for the rounding in label files.
        fail_on: The checks that must pass: any, or some of refused, unreadable, cropped-away, inverted,
            empty, out-of-bounds, duplicated, cropped-keypoints, no-level, small, cropped, seam (with
            slices, also called never-whole). Nothing may fail one, unless it has a limit, as in small=5% or
            small=20. A failure is exit status 1, and is listed in result.failed. What cannot be checked
            counts as failing.
        budgets: Compare other input sizes, budgets and slicings, by their cost and their trouble.
        target: Mark the cheapest of those settings that leaves at most this share or count of boxes in
            trouble, as in 5% or 20; or that keeps to limits such as small=2%,never-whole=1%.
        label: Keep the budgets and the contact sheet to the boxes of this class.
        view: The figure. That of boxes is a contact sheet of the worst, in the model's own pixels.
        csv: Write the flagged boxes to this file.
        images_csv: Write a row for each image to this file.
        html: Write a self-contained report to this file.

    Example:
        >>> gv.audit("example:photos", model="clip", fail_on="inverted,cropped-away").result.failed
        ['cropped-away']
    """
    recipe = load_recipe(model, **(settings or {}))
    recipe = recipe.with_settings(**short_way(recipe.slices, slice, overlap))
    head = head or head_of(recipe)
    limits = gate_of(fail_on, bool(head))
    target_of(target, bool(head))  # refused before the data set is read
    dataset = load_dataset(annotations, images, names, Reading.of(read or {}))
    result = audit_dataset(dataset, recipe, Thresholds(min_side, tolerance), limits, batch_size, head)
    report = report_of(result, view, budgets, target, label)
    for path, columns in ((csv, box_columns), (images_csv, image_columns)):
        if path is not None:
            with writing(path) as stream:
                stream.writelines(csv_parts(columns(report.result)))
    if html is not None:
        with writing(html) as stream:
            stream.write(report.html())
    return report
