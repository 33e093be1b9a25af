"""The `geomviz` command. Only the subcommand asked for is imported, which keeps the start quick."""

import os
import sys
from collections.abc import Sequence
from importlib import import_module

import typer

from geomviz.core.errors import InputError
from geomviz.core.files import sparing_inputs

COMMANDS = (
    "serve",
    "crops",
    "pyramid",
    "boxes",
    "window",
    "layout",
    "models",
    "compare",
    "audit",
    "lessons",
    "diagnose boxes",
    "diagnose tokens",
    "diagnose tensor",
)
_HELP = ["-h", "--help"]


def _overview() -> None:
    """See exactly what a vision runtime does to an image and its boxes. With no command, opens the app."""


def _build(arguments: Sequence[str]) -> typer.Typer:
    app = typer.Typer(
        callback=_overview,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": _HELP, "max_content_width": 100},
    )
    diagnose = typer.Typer(help="Work back from a wrong result to its cause.", rich_markup_mode=None)
    app.add_typer(diagnose, name="diagnose")
    asked = [name for name in COMMANDS if name.split() == list(arguments[: len(name.split())])]
    for name in asked or COMMANDS:
        group, _, last = name.rpartition(" ")
        module = import_module(f"geomviz.cli.{name.replace(' ', '_')}")
        (diagnose if group else app).command(
            last, short_help=(module.command.__doc__ or "").partition("\n")[0]
        )(module.command)
    return app


def run(arguments: Sequence[str]) -> int:
    """Run one command and return its exit status. A refusal is one message, and status 2."""
    if not arguments or (arguments[0].startswith("-") and arguments[0] not in _HELP):
        arguments = ["serve", *arguments]
    try:
        with sparing_inputs():
            status = _build(arguments)(list(arguments), prog_name="geomviz", standalone_mode=False)
    except (InputError, OSError, typer.TyperException) as error:
        from geomviz.cli.printing import printable

        message = error.format_message() if isinstance(error, typer.TyperException) else str(error)
        print(f"geomviz: {printable(message)}", file=sys.stderr)
        return 2
    return status if isinstance(status, int) else 0


def main() -> None:
    # geomviz does little linear algebra, and starting BLAS's threads is a tenth of a quick command's time.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    from geomviz.cli.printing import suit_the_terminal

    suit_the_terminal()
    sys.exit(run(sys.argv[1:]))
