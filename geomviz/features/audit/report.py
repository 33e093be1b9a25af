"""An audit's files: two tables and a page."""

from dataclasses import dataclass
from html import escape

from geomviz.features.audit.result import AuditResult, box_columns, image_columns
from geomviz.figures.html import report_html
from geomviz.figures.report import Report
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
