"""A result in the terminal."""

import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from geomviz.core.result import ABOUT_MODEL, Columns, Result
from geomviz.core.words import cell_text, count

if TYPE_CHECKING:
    from rich.console import Console

    from geomviz.core.signature import Progress

_SIGNS = {"note": ("·", "dim"), "warning": ("!", "bold yellow"), "fault": ("×", "bold red")}
_MOST_ROWS = 12


def print_json(encoded: bytes) -> None:
    sys.stdout.buffer.write(encoded + b"\n")
    sys.stdout.buffer.flush()


def print_result(result: Result) -> None:
    from rich.table import Table

    out = console()
    grids = numbers, findings, about, steps = [Table.grid(padding=(0, 2, 0, 0)) for _ in range(4)]
    for grid, styles in zip(grids, (("", "bold", "dim"), ("", ""), ("", ""), ("bold", "")), strict=True):
        for style in styles:
            grid.add_column(style=style, overflow="fold")
    for metric in result.headline():
        numbers.add_row(*map(printable, (metric.label, metric.value, metric.detail)))
    for finding in (*result.further_findings(), *result.model_findings()):
        sign, style = _SIGNS[finding.level]
        grid = about if finding.about_model else findings
        grid.add_row(out.render_str(sign, style=style), printable(finding.text))
    for step in result.steps:
        steps.add_row(printable(step.title), printable(step.formula))
    if answer := result.answer():
        out.print(f"{printable(answer)}\n", style="bold")
    out.print(numbers)
    for title, grid in (("", findings), (f"\n{ABOUT_MODEL}", about), ("", steps)):
        if grid.row_count:
            out.print(title, style="bold")
            out.print(grid)
    for table in result.tables():
        print_table(table.title, table.columns(), sys.maxsize if table.uncut else _MOST_ROWS)
    if postscript := result.postscript():
        print(f"\n{printable(postscript)}")


def print_table(title: str, columns: Columns, most: int = _MOST_ROWS) -> None:
    from rich import box
    from rich.table import Column, Table

    total = max(map(len, columns.values()), default=0)
    if not total:
        return
    headings = (Column(printable(heading), overflow="fold") for heading in columns)
    table = Table(*headings, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for row in zip(*(column[:most] for column in columns.values()), strict=True):
        table.add_row(*(printable(cell_text(value)) for value in row))
    out = console()
    out.print(f"\n{printable(title)}", style="bold")
    out.print(table)
    if total > most:
        out.print(f"and {count(total - most, 'more row')}; see --json", style="dim")


def console() -> "Console":
    """A console that takes all text literally, and does not squeeze tables when output is piped."""
    from rich.console import Console

    return Console(markup=False, emoji=False, highlight=False, width=None if sys.stdout.isatty() else 130)


def printable(text: str) -> str:
    """The text without control characters, by which a label could steer the terminal."""
    return re.sub(r"[\x00-\x09\x0b-\x1f\x7f-\x9f\ud800-\udfff]", " ", text)


@contextmanager
def progress_bar(wanted: bool) -> "Iterator[Progress | None]":
    """On standard error, and only if that is a terminal."""
    if not (wanted and sys.stderr.isatty()):
        yield None
        return
    from rich import progress
    from rich.console import Console

    columns = (
        progress.SpinnerColumn(),
        "{task.description}",
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
    )
    with progress.Progress(*columns, console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task("Starting", total=None)
        yield lambda doing, done, total: bar.update(task, description=doing, completed=done, total=total)
