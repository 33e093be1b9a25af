"""A feature's command, built from its signature."""

import inspect
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Annotated, Any

import typer

from geomviz.cli.printing import print_json, print_result, progress_bar
from geomviz.core.errors import InputError, quoted
from geomviz.core.settings import Setting, as_text
from geomviz.core.signature import Argument, signature_of

if TYPE_CHECKING:
    from geomviz.figures.report import Report

JsonOption = Annotated[bool, typer.Option("--json", help="Print one JSON object.")]
_FIGURE = "Write the figure as .png, .svg or .pdf; its motion as .gif."
_OutputOption = Annotated[str | None, typer.Option("--output", "-o", metavar="FILE", help=_FIGURE)]


def command_of(function: "Callable[..., Report[Any]]") -> Callable[..., int]:
    signature = signature_of(function)

    def command(as_json: JsonOption = False, output: _OutputOption = None, **typed: Any) -> int:
        given = {name: text for name, text in typed.items() if text is not None}
        given |= {name: pairs(given.get(name)) for name in signature.named("pairs")}
        with progress_bar(bool(signature.named("progress"))) as progress:
            report = function(**given, **dict.fromkeys(signature.named("progress"), progress))
        if output is not None:
            report.save(output)
        if as_json:
            print_json(report.result.to_json())
        else:
            print_result(report.result)
        return 0 if report.result.passed else 1

    own = [_parameter(argument) for argument in signature.arguments.values() if argument.kind != "progress"]
    shared = [
        one.replace(kind=one.KEYWORD_ONLY) for one in [*inspect.signature(command).parameters.values()][:2]
    ]
    command.__signature__ = inspect.Signature(own + shared)  # type: ignore[attr-defined]
    command.__annotations__ = {parameter.name: parameter.annotation for parameter in own + shared}
    command.__doc__ = (inspect.getdoc(function) or "").partition("\n\nArgs:")[0]
    return command


def pairs(assignments: Iterable[str] | None) -> dict[str, str]:
    """Repeated KEY=VALUE flags as a dictionary."""
    found = {}
    for assignment in assignments or ():
        key, equals, value = assignment.partition("=")
        if not equals:
            raise InputError(f"{quoted(assignment)} has no value. Write it as KEY=VALUE.")
        found[key.strip()] = value
    return found


def _parameter(argument: Argument) -> inspect.Parameter:
    """Everything arrives as text, for the feature to parse, and as None where it was not typed."""
    takes, help = argument.takes, argument.help
    metavar = "VALUE" if isinstance(takes, Setting) else takes.metavar
    if isinstance(takes, Setting) and takes.choices:
        help += f" One of: {', '.join(filter(None, map(as_text, takes.choices)))}."
    if not argument.required and (default := as_text(argument.default)):
        help += f" Default: {default}."
    annotation: Any
    if argument.positional:
        name = argument.name.upper()
        annotation = Annotated[
            str | None, typer.Argument(metavar=name if argument.required else f"[{name}]", help=help)
        ]
    elif isinstance(takes, Setting) and takes.type is bool:
        flags = f"{argument.flag}/--no-{argument.flag[2:]}"
        annotation = Annotated[bool | None, typer.Option(flags, help=help, show_default=False)]
    elif argument.kind in ("pairs", "words"):
        annotation = Annotated[
            list[str] | None, typer.Option(argument.flag, metavar=metavar, help=f"{help} Repeatable.")
        ]
    else:
        short = ["-m"] if argument.name == "model" else []
        annotation = Annotated[str | None, typer.Option(argument.flag, *short, metavar=metavar, help=help)]
    empty = argument.default if argument.required else None
    return inspect.Parameter(
        argument.name, inspect.Parameter.KEYWORD_ONLY, default=empty, annotation=annotation
    )
