"""The one exception that geomviz raises on purpose."""

import re
from collections.abc import Iterable
from difflib import get_close_matches


class InputError(ValueError):
    """A refusal. Its message names the input, the cause and the remedy."""

    def __str__(self) -> str:
        """Fit to show, even if the input has an endless name or one that is not UTF-8."""
        message = re.sub(r"(\S{120})\S{40,}(\S{120})", r"\1…\2", super().__str__())
        return message.encode(errors="replace").decode()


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
