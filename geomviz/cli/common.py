"""The arguments and flags that commands share."""

import inspect
from collections.abc import Callable, Iterable
from functools import wraps
from typing import Annotated, Any, TypeVar

import typer

from geomviz.core.errors import InputError, quoted
from geomviz.core.settings import Setting, Settings, as_text
from geomviz.formats.inputs import BoxFile

S = TypeVar("S", bound=Settings)

_IMAGE = "An image file, a size such as 640x480, or a bundled photo such as example:coffee."
_MODEL = "A preset (see `geomviz models`), a config file or folder, a saved pipeline, or a Hub id."

ImageArgument = Annotated[str, typer.Argument(metavar="IMAGE", help=_IMAGE)]
ImageOption = Annotated[str | None, typer.Option("--image", metavar="IMAGE", help=_IMAGE)]
ModelOption = Annotated[str, typer.Option("--model", "-m", metavar="MODEL", help=_MODEL)]
OptionalModel = Annotated[str | None, typer.Option("--model", "-m", metavar="MODEL", help=_MODEL)]
SetOption = Annotated[
    list[str] | None,
    typer.Option(
        "--set", metavar="KEY=VALUE", help="Override a model setting, by upstream's name. Repeatable."
    ),
]
BoxesOption = Annotated[
    str | None,
    typer.Option("--boxes", metavar="FILE", help="A box file in any known format, or a JSON list."),
]
NamesOption = Annotated[
    str | None, typer.Option("--names", metavar="FILE", help="Class names for the box file.")
]
ReadOption = Annotated[
    list[str] | None,
    typer.Option(
        "--read", metavar="KEY=VALUE", help="Say how to read the box file, as in form=xywh. Repeatable."
    ),
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print one JSON object.")]
OutputOption = Annotated[
    str | None,
    typer.Option(
        "--output", "-o", metavar="FILE", help="Write the figure as .png, .svg or .pdf; its motion as .gif."
    ),
]


def pairs(assignments: Iterable[str] | None) -> dict[str, str]:
    """Repeated KEY=VALUE flags as a dictionary."""
    found = {}
    for assignment in assignments or ():
        key, equals, value = assignment.partition("=")
        if not equals:
            raise InputError(f"{quoted(assignment)} has no value. Write it as KEY=VALUE.")
        found[key.strip()] = value
    return found


def with_settings(group: type[S]) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """Give a command a flag for each setting. Its `**settings` receives those that were used."""

    def decorate(command: Callable[..., Any]) -> Callable[..., Any]:
        @wraps(command)
        def with_flags(**given: Any) -> Any:
            used = {name: value for name in group.declared() if (value := given.pop(name)) is not None}
            return command(
                **given, **{name: group.declared()[name].parse(value) for name, value in used.items()}
            )

        own = [p for p in inspect.signature(command).parameters.values() if p.kind is not p.VAR_KEYWORD]
        parameters = [*own, *map(_flag, group.declared().values())]
        with_flags.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        with_flags.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        return with_flags

    return decorate


def _flag(declared: Setting) -> inspect.Parameter:
    flag = declared.name.replace("_", "-")
    choices = (
        f" One of: {', '.join(filter(None, map(as_text, declared.choices)))}." if declared.choices else ""
    )
    default = f" Default: {as_text(declared.default)}." if declared.default not in (None, "", ()) else ""
    text = declared.help + choices + default
    annotation: Any = (
        Annotated[bool | None, typer.Option(f"--{flag}/--no-{flag}", help=text, show_default=False)]
        if declared.type is bool
        else Annotated[str | None, typer.Option(f"--{flag}", metavar="VALUE", help=text)]
    )
    return inspect.Parameter(
        declared.name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation
    )


def box_file(
    source: str | None, names: str | None = None, read: Iterable[str] | None = None
) -> BoxFile | str | None:
    """What --boxes, --names and --read say together."""
    return BoxFile(source, names=names, **pairs(read)) if source and (names or read) else source
