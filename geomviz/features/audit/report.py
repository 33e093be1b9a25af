"""An audit's report: its figure in each view, and the files that it writes."""

from dataclasses import dataclass, replace
from functools import partial
from html import escape
from typing import Literal

from geomviz.core.errors import unknown
from geomviz.core.result import Finding
from geomviz.features.audit.limits import target_of
from geomviz.features.audit.result import AuditResult
from geomviz.features.audit.tables import box_columns, image_columns, settings_columns
from geomviz.figures.html import findings_html, image_html, report_html, table_html
from geomviz.figures.report import Report
from geomviz.figures.scene import Scene
from geomviz.formats.table import to_csv

View = Literal["charts", "boxes", "budgets"]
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
        """A page with every view. It needs no other file, and runs no script."""
        result, budgets = self.result, self.result.budgets

        def png(view: View) -> bytes:
            arguments = {**self.arguments, "view": view}
            return replace(self, scene=partial(_scene, result, view), arguments=arguments).render("png")

        more = []
        if result.shown_boxes:
            more += ["<h2>Worst boxes</h2>", image_html(png("boxes"), "The worst boxes")]
        more += ["<h2>Budgets</h2>", image_html(png("budgets"), "Cost against trouble, for each setting")]
        more.append(findings_html([Finding(budgets.answer()), *budgets.findings()]))
        for table in budgets.tables():
            more += [f"<h3>{table.title}</h3>", table_html(table.columns(), _MOST_REPORT_ROWS)]
        told = budgets.findings()
        plain = replace(
            result, with_budgets=False, findings=tuple(f for f in result.findings if f not in told)
        )
        body = report_html(
            plain,
            png("charts"),
            _MOST_REPORT_ROWS,
            3,
            "".join(more) + "<h2>Tables</h2>" * bool(plain.tables()),
        )
        settings = table_html(settings_columns(result), _MOST_REPORT_ROWS)
        return _PAGE.format(model=escape(result.model), body=body, settings=settings).encode(errors="replace")


def report_of(
    result: AuditResult,
    view: View = "charts",
    budgets: bool = False,
    target: str | None = None,
    label: str | None = None,
) -> AuditReport:
    """One way to look at an audit. Another way repeats none of its work."""
    names = result.annotations.boxes.names
    if label is not None and label not in names:
        raise unknown("class", label, names)
    limits = target_of(target, bool(result.head))
    if wanted := bool(budgets or limits or view == "budgets"):
        result = replace(result, target=limits, label=label, with_budgets=wanted)
        result = replace(result, findings=(*result.budgets.findings(), *result.findings))
    elif label is not None:
        result = replace(result, label=label)
    return AuditReport(result, partial(_scene, result, view))


def _scene(result: AuditResult, view: View) -> Scene:
    if view == "boxes":
        from geomviz.features.audit.sheet import sheet_scene

        return sheet_scene(result)
    if view == "budgets":
        from geomviz.features.audit.budget_figure import budgets_scene

        return budgets_scene(result.budgets)
    from geomviz.features.audit.figure import audit_scene

    return audit_scene(result)
