"""Settings: typed values with a range, parsed alike from Python, a flag, a link, a widget or a config.

A feature declares its own in its signature. A rule or a model family declares them as dataclass fields.
"""

import dataclasses
import math
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from types import NoneType, UnionType
from typing import Any, Literal, Self, TypeVar, Union, cast, get_args, get_origin, get_type_hints

import msgspec
import numpy as np

from geomviz.core.errors import InputError, quoted, unknown
from geomviz.core.words import count

T = TypeVar("T")

_LARGEST = 2**31 - 1
_FORMS = {
    bool: "true or false",
    int: "a whole number",
    float: "a number",
    str: "text",
    tuple: "numbers separated by commas",
    list: "numbers separated by commas",
    dict: "key=value pairs",
}
_WORDS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}


@dataclass(frozen=True, kw_only=True)
class Option:
    """What a type cannot say about a setting."""

    low: float = -_LARGEST
    high: float = _LARGEST
    """The range holds for every number in the value."""
    step: float | None = None
    label: str = ""
    advanced: bool = False
    """A page folds it away."""
    mode: str = ""
    """The only value of the setting `mode` under which it applies."""
    prepare: Callable[[Any], Any] | None = None
    """Gets the value as given, and may bring it to a form that its type reads."""
    check: Callable[[str, Any], None] | None = None
    """Gets the name and the parsed value, and may refuse it."""


def setting(
    default: T,
    help: str,
    *,
    low: float = -_LARGEST,
    high: float = _LARGEST,
    step: float | None = None,
    label: str = "",
    advanced: bool = False,
) -> T:
    """Declare a field of `Settings`."""
    option = Option(low=low, high=high, step=step, label=label, advanced=advanced)
    return dataclasses.field(default_factory=lambda: default, metadata={"setting": (default, help, option)})


def alternatives(annotation: Any) -> tuple[Any, ...]:
    """The members of a union, or the one type."""
    return get_args(annotation) if get_origin(annotation) in (Union, UnionType) else (annotation,)


def point_or_box(name: str, numbers: tuple[float, ...] | None) -> None:
    if numbers and len(numbers) not in (2, 4):
        raise InputError(f"{name} has {count(len(numbers), 'number')}. Give x,y or x1,y1,x2,y2.")


@dataclass(frozen=True, kw_only=True)
class Setting(Option):
    name: str
    type: Any
    default: Any
    help: str

    @classmethod
    def of(cls, name: str, type: Any, default: Any, help: str, option: Option) -> Self:
        details: dict[str, Any] = {
            **vars(option),
            "label": option.label or name.replace("_", " ").capitalize(),
        }
        return cls(name=name, type=type, default=default, help=help, **details)

    @property
    def kinds(self) -> tuple[Any, ...]:
        return alternatives(self.type)

    @property
    def choices(self) -> tuple[Any, ...]:
        """Every value allowed, where the type lists them."""
        if not all(get_origin(kind) is Literal or kind is NoneType for kind in self.kinds):
            return ()
        return (*self.named, *([None] if NoneType in self.kinds else []))

    @property
    def named(self) -> tuple[Any, ...]:
        """The values that the type names, whether or not it allows others too."""
        return tuple(
            choice for kind in self.kinds if get_origin(kind) is Literal for choice in get_args(kind)
        )

    def parse(self, given: Any) -> Any:
        """The checked value, from a Python value or from text as it is typed in a flag or a URL."""
        value = [*map(_plain, given)] if isinstance(given, list | tuple) else _plain(given)
        value = self.prepare(value) if self.prepare else value
        for candidate in self._readings(value) if isinstance(value, str) else [value]:
            try:
                parsed = msgspec.convert(candidate, self.type, strict=False)
            except (msgspec.ValidationError, RecursionError, OverflowError):
                continue
            if not all(self.low <= n <= self.high and math.isfinite(n) for n in _numbers(parsed)):
                raise InputError(
                    f"{self.name} is {quoted(parsed)}. It must be from {self.low:,} to {self.high:,}."
                )
            if self.check:
                self.check(self.name, parsed)
            return parsed
        raise InputError(f"{self.name} is {quoted(given)}. It must be {self._expected()}.")

    def _readings(self, text: str) -> Iterator[Any]:
        """What the text may stand for, the likeliest first."""
        if str in self.kinds:
            yield None if NoneType in self.kinds and not text else text
        word = text.strip().lower()
        yield from (choice for choice in self.named if str(choice).lower() == word)
        if word in ("", "none", "null"):
            yield from (None, [])
        elif word in _WORDS:
            yield _WORDS[word]
        as_json = text.translate(str.maketrans("()'", '[]"'))
        as_list = "[" + re.sub(r"[ ,;x×]+", ",", as_json.strip()) + "]"
        as_object = "{" + re.sub(r"\b(\w+) *[=:]", r'"\1":', as_json) + "}"
        for spelling in (as_json, as_list, as_object):
            try:
                yield msgspec.json.decode(spelling)
            except (msgspec.DecodeError, RecursionError, UnicodeError):
                continue
        if re.fullmatch(r"[-+]?\.?\d[\d_]*\.?\d*", word):
            yield float(word.replace("_", ""))

    def _expected(self) -> str:
        if self.choices:
            return "one of " + ", ".join(as_text(choice) or "none" for choice in self.choices)
        forms = [_FORMS.get(get_origin(kind) or kind) for kind in self.kinds]
        expected = " or ".join([*map(as_text, self.named), *dict.fromkeys(filter(None, forms))])
        if not {tuple, list, dict} & {get_origin(kind) for kind in self.kinds}:
            return expected
        example, hint = as_text(self.default), self.help.rstrip(".")
        return f"{expected}, like {example}" if 0 < len(example) < 50 else f"{expected}. {hint}"


@dataclass(frozen=True)
class Settings:
    """Base of every group of settings. An instance always holds checked values."""

    def __post_init__(self) -> None:
        for name, declared in self.declared().items():
            is_default = (value := getattr(self, name)) is declared.default
            parsed = _parsed_default(cast(type, type(self)), name) if is_default else declared.parse(value)
            object.__setattr__(self, name, parsed)

    @classmethod
    def declared(cls) -> Mapping[str, Setting]:
        return _declared(cast(type, cls))

    @classmethod
    def of(cls, values: Mapping[str, Any]) -> Self:
        """Like the constructor, but a misspelt name is a refusal with a suggestion."""
        for name in values:
            if name not in cls.declared():
                raise unknown("setting", name, cls.declared())
        return cls(**values)

    def changed(self) -> dict[str, Any]:
        """The values that differ from their defaults."""
        values = {name: getattr(self, name) for name in self.declared()}
        return {name: value for name, value in values.items() if value != self.declared()[name].default}


def as_text(value: Any) -> str:
    """A value as `Setting.parse` reads it back."""
    if value is None or value == () or isinstance(value, str):
        return value or ""
    if isinstance(value, tuple | list) and len(value) > 1 and all(isinstance(v, int | float) for v in value):
        return ",".join(as_text(v).removesuffix(".0") for v in value)
    if isinstance(value, dict) and value and all(isinstance(v, int) for v in value.values()):
        return ",".join(f"{key}={item}" for key, item in value.items())
    return msgspec.json.encode(value).decode()


@cache
def _declared(cls: type) -> dict[str, Setting]:
    types = get_type_hints(cls)
    marked = {field.name: field.metadata["setting"] for field in dataclasses.fields(cls) if field.metadata}
    return {name: Setting.of(name, types[name], *declared) for name, declared in marked.items()}


@cache
def _parsed_default(cls: type, name: str) -> Any:
    declared = _declared(cls)[name]
    return declared.parse(declared.default)


def _plain(value: Any) -> Any:
    if isinstance(value, Exception):  # as it was caught, where its message is wanted
        return str(value)
    return value.tolist() if isinstance(value, np.ndarray | np.generic) else value


def _numbers(value: Any) -> Iterator[float]:
    if isinstance(value, Mapping):
        value = list(value.values())
    if isinstance(value, list | tuple):
        for item in value:
            yield from _numbers(item)
    elif isinstance(value, int | float) and not isinstance(value, bool):
        yield value
