"""Audit: what a model does to a whole data set, from sizes and boxes alone."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial
from html import escape
from typing import Annotated

from geomviz.core.files import PathLike, writing
from geomviz.core.settings import Option
from geomviz.core.signature import FileIn, FileOut, Input, Pairs, Progress, feature
from geomviz.features.audit.checks import Thresholds, check_names
from geomviz.features.audit.figure import audit_scene
from geomviz.features.audit.result import AuditResult, box_columns, image_columns, settings_columns
from geomviz.features.audit.run import audit_dataset
from geomviz.features.audit.sources import DatasetLike, load_dataset
from geomviz.figures.html import report_html, table_html
from geomviz.figures.report import Report
from geomviz.formats.boxes.reading import Reading
from geomviz.formats.models import ModelLike, load_recipe
from geomviz.formats.table import to_csv
from geomviz.recipes.batches import MAX_BATCH
from geomviz.recipes.slices import SliceOverlap, SliceSide, short_way

_MOST_REPORT_ROWS = 500
_PAGE = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Audit against {model}</title>
<body style="font-family: system-ui, sans-serif; max-width: 1080px; margin: 24px auto; padding: 0 16px">
<h1>Audit against {model}</h1>
{body}
<h2>Settings</h2>
{settings}
"""


@dataclass(frozen=True, eq=False, repr=False)
class AuditReport(Report[AuditResult]):
    def boxes_csv(self) -> bytes:
        """A row for each box that fails a check."""
        return to_csv(box_columns(self.result))

    def images_csv(self) -> bytes:
        """A row for each image: size, tokens, grid and padding."""
        return to_csv(image_columns(self.result))

    def html(self) -> bytes:
        """A page that needs no other file, and runs no script."""
        body = report_html(self.result, self.render("png"), _MOST_REPORT_ROWS, open_parts=3)
        settings = table_html(settings_columns(self.result), _MOST_REPORT_ROWS)
        page = _PAGE.format(model=escape(self.result.model), body=body, settings=settings)
        return page.encode(errors="replace")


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
    batch_size: Annotated[int, Option(low=1, high=MAX_BATCH)] = 1,
    tolerance: Annotated[float, Option(low=0, high=100_000, step=0.05, advanced=True)] = 0.05,
    fail_on: Annotated[str | Iterable[str], Input("words", "CHECKS")] = (),
    csv: FileOut = None,
    images_csv: FileOut = None,
    html: FileOut = None,
    progress: Progress | None = None,
) -> AuditReport:
    """What a model's preprocessing does to a whole data set.

    Of the images, only the headers and last bytes are read.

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
        tolerance: How many pixels a box may pass its image's edge, to allow for the rounding in label files.
        fail_on: The checks that nothing may fail: any, or some of refused, unreadable, cropped-away,
            inverted, empty, out-of-bounds, duplicated, cropped-keypoints, small, cropped, seam (with
            slices, also called never-whole). A failure is exit status 1,
            and is listed in result.failed. A check that cannot be made on everything fails too.
        csv: Write the flagged boxes to this file.
        images_csv: Write a row for each image to this file.
        html: Write a self-contained report to this file.
        progress: Called with what is being done, how much of it is done, and how much there is.

    Example:
        >>> gv.audit("example:photos", model="clip", fail_on="inverted,cropped-away").result.failed
        ['cropped-away']
    """
    checks, recipe = check_names(fail_on), load_recipe(model, **(settings or {}))
    recipe = recipe.with_settings(**short_way(recipe.slices, slice, overlap))
    dataset = load_dataset(annotations, images, names, Reading.of(read or {}), progress)
    result = audit_dataset(dataset, recipe, Thresholds(min_side, tolerance), checks, batch_size)
    report = AuditReport(result, partial(audit_scene, result))
    for path, make in ((csv, report.boxes_csv), (images_csv, report.images_csv), (html, report.html)):
        if path is not None:
            with writing(path) as stream:
                stream.write(make())
    return report
