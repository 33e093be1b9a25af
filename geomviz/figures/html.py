"""A result as HTML, for the page, notebooks and reports. All text is escaped."""

import base64
from collections.abc import Sequence
from html import escape

from geomviz.core.result import ABOUT_MODEL, Columns, Finding, Result, Step
from geomviz.core.words import cell_text, count

_SIGNS = {"note": "i", "warning": "!", "fault": "×"}

STYLE = """
.gv-answer { margin: 0 0 8px; padding-left: 10px; border-left: 3px solid #3d7ff0; font-size: 16.5px;
  font-weight: 600; line-height: 1.3; overflow-wrap: anywhere }
.gv-about { margin-top: 10px; font-size: 14px }
.gv-about summary { cursor: pointer; opacity: .8 }
.gv-about small { padding: 0 6px; border-radius: 8px; background: #8089a030 }
.gv-metrics { display: flex; flex-wrap: wrap; gap: 6px }
.gv-metric.wide { flex-basis: 290px }
.gv-metric { flex: 1 1 135px; box-sizing: border-box;
  background: #8089a018; border-radius: 8px; padding: 7px 11px 8px; overflow-wrap: anywhere }
.gv-metric span, .gv-metric small { display: block; font-size: 12.5px; line-height: 1.3; opacity: .75 }
.gv-metric b { display: block; font-size: 21px; line-height: 1.25; font-weight: 600 }
.gv-metric b.long { font-size: 15px; padding: 3px 0 }
.gv-findings { margin-top: 12px; display: grid; gap: 8px; font-size: 14px; line-height: 1.35 }
.gv-finding { display: flex; gap: 8px; overflow-wrap: anywhere; white-space: pre-line }
.gv-finding i { flex: none; width: 17px; height: 17px; margin-top: 1px; border-radius: 50%; color: #fff;
  background: #737c93; font: 700 12px/17px sans-serif; text-align: center }
.gv-finding.warning i { background: #f5a623; color: #14171f; border-radius: 4px }
.gv-finding.fault i { background: #dc2f4a; border-radius: 4px }
.gv-scroll { overflow-x: auto }
.gv-table { border-collapse: collapse; font-size: 14px; font-variant-numeric: tabular-nums }
.gv-table th, .gv-table td { padding: 5px 22px 5px 0; border-bottom: 1px solid #8089a033; text-align: left;
  vertical-align: top }
.gv-table th { font-weight: 600 }
.gv-steps { font-size: 14px; max-width: 1150px }
.gv-steps > div { display: flex; flex-wrap: wrap; gap: 0 16px; padding: 6px 0;
  border-bottom: 1px solid #8089a033 }
.gv-steps b { flex: 0 0 200px; font-weight: 600; overflow-wrap: anywhere }
.gv-steps span { flex: 1 1 300px; min-width: 0; overflow-wrap: anywhere }
.gv-steps pre { margin: 0; padding: 8px 10px; overflow-x: auto; font-size: 13px; border-radius: 6px;
  background: #8089a018 }
.gv-report summary { margin-top: 12px; font-weight: 600; cursor: pointer }
.gv-report { font-family: system-ui, sans-serif; max-width: 1080px }
.gv-report img { max-width: 100%; border-radius: 8px; margin-bottom: 8px }
"""


def answer_html(result: Result) -> str:
    return f'<p class="gv-answer" role="status">{escape(result.answer())}</p>'


def summary_html(result: Result, more: Sequence[Finding] = ()) -> str:
    """The numbers and findings that stand under the answer."""
    cards = "".join(
        f'<div class="gv-metric {"wide" if len(m.detail) > 56 else ""}"><span>{escape(m.label)}</span> '
        f'<b class="{"long" if len(m.value) > 12 else ""}">{escape(m.value)}</b> '
        f"<small>{escape(m.detail)}</small></div>"
        for m in result.headline()
    )
    findings = findings_html([*result.further_findings(), *more])
    return f'<div class="gv-metrics">{cards}</div>{findings}{_about_html(result.model_findings())}'


def _about_html(findings: Sequence[Finding]) -> str:
    """Folded, unless it holds a warning: that is about a config or a setting which the user gave."""
    if not findings:
        return ""
    state = " open" if any(finding.level != "note" for finding in findings) else ""
    summary = f"<summary>{ABOUT_MODEL} <small>{len(findings)}</small></summary>"
    return f'<details class="gv-about"{state}>{summary}{findings_html(findings)}</details>'


def findings_html(findings: Sequence[Finding]) -> str:
    items = "".join(
        f'<div class="gv-finding {f.level}"><i role="img" aria-label="{f.level}">{_SIGNS[f.level]}</i>'
        f"<span>{escape(f.text)}</span></div>"
        for f in findings
    )
    return f'<div class="gv-findings">{items}</div>'


def steps_html(steps: Sequence[Step]) -> str:
    rows = []
    for n, step in enumerate(steps, 1):
        formula = f"<pre>{escape(step.formula)}</pre>" if "\n" in step.formula else escape(step.formula)
        rows.append(f"<div><b>{n}. {escape(step.title)}</b><span>{formula}</span></div>")
    return f'<div class="gv-steps">{"".join(rows)}</div>'


def table_html(columns: Columns, most: int = 50) -> str:
    head = "".join(f"<th>{escape(heading)}</th>" for heading in columns)
    rows = zip(*(column[:most] for column in columns.values()), strict=True)
    body = "".join(f"<tr>{''.join(f'<td>{escape(cell_text(v))}</td>' for v in row)}</tr>" for row in rows)
    left = max(map(len, columns.values()), default=0) - most
    more = f"<p>and {count(left, 'more row')}</p>" if left > 0 else ""
    return f'<div class="gv-scroll"><table class="gv-table"><tr>{head}</tr>{body}</table></div>{more}'


def image_html(png: bytes, alt: str) -> str:
    return f'<img alt="{escape(alt)}" src="data:image/png;base64,{base64.b64encode(png).decode()}">'


def report_html(result: Result, png: bytes, most_rows: int = 20, open_parts: int = 1, more: str = "") -> str:
    """Figure, numbers, findings, tables and steps as one fragment. The HTML `more` precedes the tables."""
    parts = {table.title: table_html(table.columns(), most_rows) for table in result.tables()}
    parts |= {"Steps": steps_html(result.steps)} if result.steps else {}
    folded = "".join(
        f"<details{' open' if n < open_parts else ''}><summary>{escape(title)}</summary>{body}</details>"
        for n, (title, body) in enumerate(parts.items())
    )
    image, summary = image_html(png, "The figure"), answer_html(result) + summary_html(result)
    return f'<style>{STYLE}</style><div class="gv-report">{image}{summary}{more}{folded}</div>'
