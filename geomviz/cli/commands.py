"""A feature's command, built from its signature."""

import inspect
from collections.abc import Callable, Iterable
from functools import partial
from typing import TYPE_CHECKING, Any, get_args

import click

from geomviz.cli.code import takes_flag, with_code
from geomviz.cli.printing import print_json, printer_of, progress_bar
from geomviz.core.errors import InputError, quoted
from geomviz.core.files import all_or_nothing
from geomviz.core.settings import Setting, as_text
from geomviz.core.signature import Argument, signature_of
from geomviz.figures.theme import Theme

if TYPE_CHECKING:
    from geomviz.figures.report import Report

json_flag = click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
_FIGURE = "Write the figure as .png, .svg or .pdf; its motion as .gif."


def command_of(function: "Callable[..., Report[Any]]") -> click.Command:
    signature = signature_of(function)
    own = [_parameter(argument) for argument in signature.arguments.values()]

    @click.command(params=own, help=(inspect.getdoc(function) or "").partition("\n\nArgs:")[0])
    @json_flag
    @click.option("--output", "-o", metavar="FILE", help=_FIGURE)
    @click.option("--theme", type=click.Choice(get_args(Theme)), help="The figure's ground. Default: light.")
    @click.option(
        "--frame", type=int, metavar="N", help="Which frame of its motion the figure shows, from 1."
    )
    def command(
        as_json: bool,
        output: str | None,
        theme: Theme | None,
        frame: int | None,
        takes: str | None = None,
        **typed: Any,
    ) -> int:
        if output is None and (theme or frame is not None):
            raise InputError("--theme and --frame are for a figure. Name its file with -o.")
        given = {name: text for name, text in typed.items() if text is not None}
        given |= {name: pairs(given.get(name)) for name in signature.named("pairs")}
        models = {name: given[name] for name in signature.named("model") if name in given}
        with all_or_nothing(), progress_bar():
            given |= with_code(models, takes)
            report = function(**given)
            if output is not None:
                report.save(output, theme=theme or "light", frame=frame)
            show = partial(print_json, report.result.json_parts()) if as_json else printer_of(report.result)
        show()
        return 0 if report.result.passed else 1

    return takes_flag(command) if signature.named("model") else command


def pairs(assignments: Iterable[str] | None) -> dict[str, str]:
    """Repeated KEY=VALUE flags as a dictionary."""
    found = {}
    for assignment in assignments or ():
        key, equals, value = assignment.partition("=")
        if not equals:
            raise InputError(f"{quoted(assignment)} has no value. Write it as KEY=VALUE.")
        found[key.strip()] = value
    return found


def _parameter(argument: Argument) -> click.Parameter:
    """Everything arrives as text, for the feature to parse, and as None where it was not typed."""
    takes, help = argument.takes, argument.help
    metavar = "VALUE" if isinstance(takes, Setting) else takes.metavar
    if isinstance(takes, Setting) and takes.choices:
        help += f" One of: {', '.join(filter(None, map(as_text, takes.choices)))}."
    if not argument.required and (default := as_text(argument.default)):
        help += f" Default: {default}."
    if argument.positional:
        return click.Argument([argument.name], required=argument.required, help=help)
    if isinstance(takes, Setting) and takes.type is bool:
        return click.Option([f"{argument.flag}/--no-{argument.flag[2:]}"], default=None, help=help)
    many, short = argument.kind in ("pairs", "words"), ["-m"] if argument.name == "model" else []
    names, help = [argument.name, argument.flag, *short], help + " Repeatable." * many
    return click.Option(names, metavar=metavar, help=help, required=argument.required, multiple=many)
