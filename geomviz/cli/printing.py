"""A result in the terminal."""

import re
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from time import monotonic
from typing import TYPE_CHECKING

from geomviz.core.progress import PATIENCE, listening
from geomviz.core.result import ABOUT_MODEL, Columns, Result
from geomviz.core.words import cell_text, count

if TYPE_CHECKING:
    from rich.console import Console, RenderableType

_SIGNS = {"note": ("·", "dim"), "warning": ("!", "bold yellow"), "fault": ("×", "bold red")}
_MOST_ROWS = 12


def print_json(encoded: bytes | Iterable[bytes]) -> None:
    for part in [encoded] if isinstance(encoded, bytes) else encoded:
        sys.stdout.buffer.write(part)
    sys.stdout.buffer.write(b"\n")
    sys.stdout.buffer.flush()


def printer_of(result: Result) -> Callable[[], None]:
    """A result works much out only when asked. That is done here, so that the printing is quick."""
    parts, postscript = list(_result_parts(result)), result.postscript()

    def print_result() -> None:
        _print(parts)
        if postscript:
            print(f"\n{printable(postscript)}")

    return print_result


def print_table(title: str, columns: Columns, most: int = _MOST_ROWS) -> None:
    _print(_table_parts(title, columns, most))


def _print(parts: "Iterable[RenderableType]") -> None:
    out = console()
    for part in parts:
        out.print(part)


def _result_parts(result: Result) -> "Iterator[RenderableType]":
    from rich.table import Table
    from rich.text import Text

    grids = numbers, findings, about, steps = [Table.grid(padding=(0, 2, 0, 0)) for _ in range(4)]
    for grid, styles in zip(grids, (("", "bold", "dim"), ("", ""), ("", ""), ("bold", "")), strict=True):
        for style in styles:
            grid.add_column(style=style, overflow="fold")
    for metric in result.headline():
        numbers.add_row(*map(printable, (metric.label, metric.value, metric.detail)))
    for finding in (*result.further_findings(), *result.model_findings()):
        sign, style = _SIGNS[finding.level]
        grid = about if finding.about_model else findings
        grid.add_row(Text(sign, style), printable(finding.text))
    for step in result.steps:
        steps.add_row(printable(step.title), printable(step.formula))
    if answer := result.answer():
        yield Text(f"{printable(answer)}\n", "bold")
    yield numbers
    for title, grid in (("", findings), (f"\n{ABOUT_MODEL}", about), ("", steps)):
        if grid.row_count:
            yield from (Text(title, "bold"), grid)
    for table in result.tables():
        yield from _table_parts(table.title, table.columns(), sys.maxsize if table.uncut else _MOST_ROWS)


def _table_parts(title: str, columns: Columns, most: int) -> "Iterator[RenderableType]":
    from rich import box
    from rich.table import Column, Table
    from rich.text import Text

    total = max(map(len, columns.values()), default=0)
    if not total:
        return
    headings = (Column(printable(heading), overflow="fold") for heading in columns)
    table = Table(*headings, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for row in zip(*(column[:most] for column in columns.values()), strict=True):
        table.add_row(*(printable(cell_text(value)) for value in row))
    yield from (Text(f"\n{printable(title)}", "bold"), table)
    if total > most:
        yield Text(f"and {count(total - most, 'more row')}; see --json", "dim")


def console() -> "Console":
    """A console that takes all text literally, and does not squeeze tables when output is piped."""
    from rich.console import Console

    return Console(markup=False, emoji=False, highlight=False, width=None if sys.stdout.isatty() else 130)


def printable(text: str) -> str:
    """The text without control characters, by which a label could steer the terminal."""
    return re.sub(r"[\x00-\x09\x0b-\x1f\x7f-\x9f\ud800-\udfff]", " ", text)


@contextmanager
def progress_bar() -> Iterator[None]:
    """Once the block has proved slow: on standard error, and only if that is a terminal."""
    if not sys.stderr.isatty():
        yield
        return
    from rich.console import Console
    from rich.live import Live
    from rich.progress_bar import ProgressBar
    from rich.table import Table
    from rich.text import Text

    start = monotonic()
    latest: tuple[str, float | None] = "", None

    def keep(words: str, share: float | None) -> None:
        nonlocal latest
        latest = words, share

    def line() -> Table:
        (words, share), seconds, row = latest, monotonic() - start, Table.grid(padding=(0, 2))
        if seconds >= PATIENCE:
            bar = ProgressBar(1, share or 0, width=24, pulse=share is None)
            row.add_row(bar, f"{seconds:.0f} s", Text(words or "Working"))
        return row

    live = Live(console=Console(stderr=True), get_renderable=line, refresh_per_second=8, transient=True)
    with live, listening(keep, patience=0):
        yield
