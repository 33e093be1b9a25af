"""A feature's inputs, read from its function: flags, widgets, links and generated code all come from here.

Types and defaults are the signature's, and help is the docstring's. A parameter whose type is marked as an
`Input` is passed on as it is. Any other is a setting, and an `Option` may give its range.
"""

import inspect
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cache, reduce, wraps
from operator import or_
from typing import Annotated, Any, Literal, ParamSpec, TypeAlias, TypeVar, get_args, get_origin

from geomviz.core.arrays import Array
from geomviz.core.errors import InputError, quoted
from geomviz.core.files import File, PathLike, all_or_nothing, sparing_inputs
from geomviz.core.settings import Option, Setting, alternatives
from geomviz.core.stated import stating, words_for

P = ParamSpec("P")
T = TypeVar("T")


@dataclass(frozen=True)
class Input:
    """Marks what is not a plain value. A page gives it an object of its own, and never text from a link."""

    kind: Literal["image", "boxes", "model", "pairs", "words", "file"]
    metavar: str = "FILE"
    written: bool = False


Pairs: TypeAlias = Annotated[Mapping[str, Any] | None, Input("pairs", "KEY=VALUE")]
FileIn: TypeAlias = Annotated[File | PathLike | None, Input("file")]
FileOut: TypeAlias = Annotated[PathLike | None, Input("file", written=True)]


@dataclass(frozen=True)
class Argument:
    name: str
    help: str
    default: Any
    positional: bool
    """Whether the command takes it with no flag."""
    takes: Input | Setting

    @property
    def required(self) -> bool:
        return self.default is inspect.Parameter.empty

    @property
    def kind(self) -> str:
        return self.takes.kind if isinstance(self.takes, Input) else "setting"

    @property
    def flag(self) -> str:
        return "--set" if self.name == "settings" else "--" + self.name.replace("_", "-")


@dataclass(frozen=True)
class Signature:
    name: str
    summary: str
    arguments: Mapping[str, Argument]

    @property
    def settings(self) -> dict[str, Setting]:
        return {name: one.takes for name, one in self.arguments.items() if isinstance(one.takes, Setting)}

    def named(self, kind: str) -> list[str]:
        return [name for name, argument in self.arguments.items() if argument.kind == kind]

    def overrides_of(self, model: str) -> str:
        """The argument that holds the settings of a model argument."""
        own = f"set_{model.removeprefix('model_')}"
        return own if own in self.arguments else "settings"

    def checked(self, given: Mapping[str, Any]) -> dict[str, Any]:
        """With the settings parsed. One that belongs to a mode implies it, and is refused in another."""
        for name in self.named("pairs"):
            if not isinstance(value := given.get(name), Mapping | None):
                raise InputError(
                    f"{name} is {quoted(value)}. Give a dictionary, as in {name}={{KEY: VALUE}}."
                )
        settings = self.settings
        values = {name: settings[name].parse(v) if name in settings else v for name, v in given.items()}
        for name, setting in settings.items():
            if name in given and setting.mode and values.setdefault("mode", setting.mode) != setting.mode:
                raise InputError(
                    f"{name} is a setting of the {setting.mode} mode, not of {values['mode']}. Leave it out."
                )
        return values

    def stated(self, given: Mapping[str, Any]) -> dict[str, str]:
        """Each input, and each setting that applies, given or not."""
        values = {name: one.default for name, one in self.arguments.items() if not one.required} | {**given}

        def applies(takes: Input | Setting) -> bool:
            return takes.mode in ("", values.get("mode")) if isinstance(takes, Setting) else not takes.written

        stated = (one for one in self.arguments.values() if applies(one.takes))
        return {one.name: words_for(values[one.name], one.kind) for one in stated}

    def unknown(self, name: str, value: object) -> InputError:
        remedies = [f"Did you mean {close!r}?" for close in get_close_matches(name, self.arguments, 1, 0.75)]
        if homes := [home for home in map(self.overrides_of, self.named("model")) if home in self.arguments]:
            spellings = " or ".join(f"{home}={{{name!r}: {quoted(value)}}}" for home in homes)
            remedies.append(f"A model's own setting goes in {spellings}.")
        remedy = " ".join(remedies) or f"Choose from: {', '.join(self.arguments)}."
        return InputError(f"{self.name} has no argument {quoted(name)}. {remedy}")


def feature(function: Callable[P, T]) -> Callable[P, T]:
    """Make a feature's public function: its settings arrive checked, and it writes over no file it read."""

    @wraps(function)
    def checked(*positional: P.args, **keywords: P.kwargs) -> T:
        signature = signature_of(function)
        for name in keywords.keys() - signature.arguments.keys():
            raise signature.unknown(name, keywords[name])
        given = signature.checked(inspect.signature(function).bind(*positional, **keywords).arguments)
        with sparing_inputs(), all_or_nothing(), stating(signature.stated(given)):
            return function(**given)  # type: ignore[call-arg]

    return checked


@cache
def signature_of(function: Callable[..., Any]) -> Signature:
    text = inspect.getdoc(function) or ""
    section = text.partition("\nArgs:\n")[2].partition("\n\n")[0]
    helps = dict(re.findall(r"(?m)^ {4}(\w+): (.*(?:\n {8}.*)*)", section))
    arguments = {}
    for name, parameter in inspect.signature(function).parameters.items():
        help = " ".join(helps.get(name, "").split())
        positional = parameter.kind is not parameter.KEYWORD_ONLY and name != "model"
        arguments[name] = Argument(name, help, parameter.default, positional, _takes(parameter, help))
    return Signature(function.__name__, " ".join(text.partition("\n\n")[0].split()), arguments)


def _takes(parameter: inspect.Parameter, help: str) -> Input | Setting:
    kinds = alternatives(parameter.annotation)
    marks = [mark for kind in kinds for mark in getattr(kind, "__metadata__", ())]
    if marks and isinstance(marks[-1], Input):
        return marks[-1]
    plain = get_args(kinds[0])[0] if get_origin(kinds[0]) is Annotated else parameter.annotation
    # Any sequence or array is welcome; as a tuple it can be compared with the default, and be a cache's key.
    listed = (kind for kind in alternatives(plain) if kind != Array)
    frozen = (tuple[*get_args(k), ...] if get_origin(k) is Sequence else k for k in listed)  # type: ignore[misc]
    default = None if parameter.default is parameter.empty else parameter.default
    return Setting.of(parameter.name, reduce(or_, frozen), default, help, marks[-1] if marks else Option())
