"""`geomviz audit`."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated, Any

import typer

from geomviz.cli.common import (
    JsonOption,
    ModelOption,
    NamesOption,
    OutputOption,
    ReadOption,
    SetOption,
    pairs,
    with_settings,
)
from geomviz.cli.printing import emit
from geomviz.core.files import writing
from geomviz.features.audit import audit
from geomviz.features.audit.checks import CHECKS, AuditSettings
from geomviz.formats.dataset import Progress

_ANNOTATIONS = "An annotation file, a data.yaml, a folder of labels or images, or example:photos."
_FAIL_ON = f"Exit with status 1 if anything fails these checks: any, or some of {', '.join(CHECKS)}."


@with_settings(AuditSettings)
def command(
    annotations: Annotated[str, typer.Argument(metavar="ANNOTATIONS", help=_ANNOTATIONS)],
    model: ModelOption,
    images: Annotated[str | None, typer.Option(metavar="DIR", help="The folder of images.")] = None,
    overrides: SetOption = None,
    names: NamesOption = None,
    read: ReadOption = None,
    fail_on: Annotated[list[str] | None, typer.Option(metavar="CHECKS", help=_FAIL_ON)] = None,
    csv: Annotated[str | None, typer.Option(metavar="FILE", help="Write the flagged boxes.")] = None,
    images_csv: Annotated[
        str | None, typer.Option(metavar="FILE", help="Write a row for each image.")
    ] = None,
    html: Annotated[str | None, typer.Option(metavar="FILE", help="Write a self-contained report.")] = None,
    as_json: JsonOption = False,
    output: OutputOption = None,
    **settings: Any,
) -> None:
    """What a model's preprocessing does to a whole data set. Only image headers are read."""
    with _progress_bar() as progress:
        report = audit(
            annotations,
            model=model,
            images=images,
            names=names,
            read=pairs(read),
            settings=pairs(overrides),
            fail_on=fail_on or (),
            progress=progress,
            **settings,
        )
    for path, make in ((csv, report.boxes_csv), (images_csv, report.images_csv), (html, report.html)):
        if path is not None:
            with writing(path) as stream:
                stream.write(make())
    emit(report, as_json, output)
    if report.result.failed:
        raise typer.Exit(1)


@contextmanager
def _progress_bar() -> Iterator[Progress | None]:
    """On standard error, and only if that is a terminal."""
    if not sys.stderr.isatty():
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
        task = bar.add_task("Looking for files", total=None)
        yield lambda doing, done, total: bar.update(task, description=doing, completed=done, total=total)
