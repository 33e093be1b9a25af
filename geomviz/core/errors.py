"""The one exception that geomviz raises on purpose, and its one warning."""

import copyreg
import re
from collections.abc import Iterable
from difflib import get_close_matches
from typing import Any, Literal

interface: Literal["python", "command", "page"] = "python"
"""How this process's user gives arguments. The command and the app each set it."""


class InputError(ValueError):
    """A refusal. Its one argument is a message that names the input, the cause and the remedy.

    Example:
        >>> try:
        ...     gv.crops("0x480")
        ... except gv.InputError as error:
        ...     print(error)
        The image is 0x480. Width and height must be at least 1.
    """

    def __str__(self) -> str:
        """Fit to show, even if the input has an endless name or one that is not UTF-8."""
        message = re.sub(r"(\S{120})\S{40,}(\S{120})", r"\1…\2", super().__str__())
        return message.encode(errors="replace").decode()

    def __reduce__(self) -> tuple[Any, ...]:
        """Unpickled without `__init__`, whose arguments a subclass may change."""
        return copyreg.__newobj__, (type(self), *self.args), vars(self)  # type: ignore[attr-defined]


class MissingFontWarning(UserWarning):
    """A figure was made with stand-ins for characters that no installed font has."""


def spelt(keyword: str, value: str | None = None, key: str = "") -> str:
    """An argument, or one `key` of it, as a remedy should advise it. With no value, VALUE stands in."""
    if interface == "page":
        return f"the setting {key or keyword}" + (f" at {value}" if value else "")
    if interface == "command":
        flag = "set" if keyword == "settings" else keyword.replace("_", "-")
        return f"--{flag} {key + '=' if key else ''}{value or 'VALUE'}"
    literal = f'"{value}"' if value else "VALUE"
    return f'{keyword}={{"{key}": {literal}}}' if key else f"{keyword}={literal}"


def spelt_flag(keyword: str) -> str:
    """An argument that is only switched on."""
    return {"page": f"the setting {keyword}", "command": f"--{keyword}", "python": f"{keyword}=True"}[
        interface
    ]


def quoted(value: object, most: int = 60) -> str:
    """A user's value as it should appear in a message: quoted, on one line, and short."""
    try:
        text = repr(value)
    except (ValueError, RecursionError):  # thousands of digits, or of brackets
        return "a huge value"
    return text if len(text) <= most else f"{text[: most - 1]}…"


def unknown(kind: str, name: str, known: Iterable[str]) -> InputError:
    """The refusal of a name that is not among `known`, with the nearest one as a suggestion."""
    by_lower = {option.lower(): option for option in known}
    if close := get_close_matches(name.lower()[:100], by_lower, n=1):
        remedy = f"Did you mean {by_lower[close[0]]!r}?"
    else:
        remedy = f"Choose from: {', '.join(by_lower.values())}." if by_lower else "There are none here."
    return InputError(f"Unknown {kind} {quoted(name)}. {remedy}")
