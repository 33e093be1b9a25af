"""The `geomviz` command. Only the subcommand asked for is imported, which keeps the start quick."""

import sys
import warnings
from collections.abc import Sequence
from contextlib import suppress
from importlib import import_module

import click

from geomviz import __version__
from geomviz.cli.commands import command_of
from geomviz.cli.printing import printable
from geomviz.core import errors
from geomviz.core.errors import InputError, MissingFontWarning
from geomviz.core.files import sparing_inputs
from geomviz.core.registry import FEATURES, load

COMMANDS = ("serve", *(name.replace("_", " ") for name in FEATURES), "models", "lessons")
_HELP = ["-h", "--help"]
_OVERVIEW = "See exactly what preprocessing does to an image and its boxes. With no command, opens the app."


def _build(arguments: Sequence[str]) -> click.Group:
    settings = {"help_option_names": _HELP, "max_content_width": 100}
    groups = {"": click.Group(help=_OVERVIEW, context_settings=settings)}
    click.version_option(__version__, message="%(prog)s %(version)s")(groups[""])
    asked = [name for name in COMMANDS if name.split() == list(arguments[: len(name.split())])]
    for name in asked or COMMANDS:
        group, _, last = name.rpartition(" ")
        if group not in groups:
            groups[group] = click.Group(group, help=import_module(f"geomviz.features.{group}").__doc__)
            groups[""].add_command(groups[group])
        feature = name.replace(" ", "_")
        command = (
            command_of(load(feature)) if feature in FEATURES else import_module(f"geomviz.cli.{name}").command
        )
        command.short_help = (command.help or "").partition("\n")[0]
        groups[group].add_command(command, last)
    return groups[""]


def run(arguments: Sequence[str]) -> int:
    """Run one command. Its status is 1 for a failed check, and 2, with one message, for a refusal."""
    if not arguments or (arguments[0].startswith("-") and arguments[0] not in (*_HELP, "--version")):
        arguments = ["serve", *arguments]
    interface, errors.interface = errors.interface, "command"
    try:
        with sparing_inputs(), warnings.catch_warnings():
            warnings.simplefilter("default", MissingFontWarning)
            warnings.showwarning = lambda message, *_, **__: _say(str(message))
            status = _build(arguments)(list(arguments), prog_name="geomviz", standalone_mode=False)
        return status if isinstance(status, int) else 0
    except click.Abort as abort:
        raise abort.__cause__ or abort from None  # Ctrl+C, which is the process's to answer
    except click.ClickException as error:
        message = error.format_message()
    except MemoryError:
        message = "There is not enough memory for this. Free some, or use a smaller input."
    except (InputError, OSError) as error:
        message = str(error)
    finally:
        errors.interface = interface
    _say(message)
    return 2


def _say(message: str) -> None:
    with suppress(OSError):
        print(f"geomviz: {printable(message)}", file=sys.stderr)
