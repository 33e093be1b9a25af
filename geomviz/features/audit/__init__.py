"""`gv.audit`."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from html import escape
from typing import Any

from geomviz.core.files import File, PathLike
from geomviz.features.audit.checks import AuditSettings, check_names
from geomviz.features.audit.figure import audit_scene
from geomviz.features.audit.listing import box_columns, image_columns
from geomviz.features.audit.result import AuditResult
from geomviz.features.audit.run import audit_dataset
from geomviz.features.audit.sources import DatasetLike, load_dataset
from geomviz.figures.html import report_html
from geomviz.figures.report import Report
from geomviz.formats.boxes.reading import Reading
from geomviz.formats.dataset import Progress
from geomviz.formats.models import ModelLike, load_recipe
from geomviz.formats.table import to_csv

_MOST_REPORT_ROWS = 500
_PAGE = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Audit against {model}</title>
<body style="font-family: system-ui, sans-serif; max-width: 1080px; margin: 24px auto; padding: 0 16px">
<h1>Audit against {model}</h1>
{body}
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
        return _PAGE.format(model=escape(self.result.model), body=body).encode(errors="replace")


def audit(
    annotations: DatasetLike,
    *,
    model: ModelLike,
    images: PathLike | None = None,
    names: File | PathLike | None = None,
    read: Mapping[str, Any] | None = None,
    settings: Mapping[str, Any] | None = None,
    fail_on: str | Iterable[str] = (),
    progress: Progress | None = None,
    **options: Any,
) -> AuditReport:
    """What `model` does to a data set: an annotation file, a data.yaml, a folder, or "example:photos".

    `report.result.failed` lists the checks of `fail_on` that something fails.
    """
    chosen, checks = AuditSettings.of(options), check_names(fail_on)
    recipe = load_recipe(model, **(settings or {}))
    dataset = load_dataset(annotations, images, names, Reading.of(read or {}), progress)
    result = audit_dataset(dataset, recipe, chosen, checks)
    return AuditReport(result, lambda: audit_scene(result))
