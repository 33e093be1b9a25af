"""Numbers as they appear in sentences and tables."""

import math
import re
from collections.abc import Sequence

import numpy as np


def count(n: int, noun: str, plural: str = "") -> str:
    """`count(3, "box", "boxes")` is "3 boxes"."""
    return f"{n:,} {noun if n == 1 else plural or noun + 's'}"


def number(value: float, decimals: int = 2) -> str:
    """At most `decimals` decimals, without trailing zeros."""
    text = f"{value:.{decimals}f}"
    text = text.rstrip("0").rstrip(".") if "." in text else text
    return "0" if text == "-0" else text


def size_text(size: Sequence[float]) -> str:
    """Width x height."""
    return f"{number(size[0], 1)}×{number(size[1], 1)}"


def a_size(size: Sequence[float]) -> str:
    """With its article, as in "a 640×480" and "an 800×600"."""
    text = size_text(size)
    return f"an {text}" if re.match(r"8|1[18](\d{3})*\D", text) else f"a {text}"


def percent(share: float) -> str:
    """A share of 1 as a percentage that never rounds a little to none, or nearly all to all."""
    if 0 < share < 0.001:
        return "<0.1%"
    return ">99.9%" if 0.999 < share < 1 else f"{number(100 * share, 1)}%"


def byte_size(n: int) -> str:
    for unit, size in (("GiB", 2**30), ("MiB", 2**20), ("KiB", 2**10)):
        if n >= size:
            return f"{number(n / size, 1)} {unit}"
    return count(n, "byte")


def listed(items: Sequence[str], most: int = 4, total: int = 0) -> str:
    """The first few items as a phrase: "a, b and 3 more". With a `total`, the rest need not be given."""
    first, total = list(items[:most]), total or len(items)
    shown = [*first, f"{total - len(first):,} more"] if total > len(first) else first
    return f"{', '.join(shown[:-1])} and {shown[-1]}" if len(shown) > 1 else "".join(shown)


def class_name(label: str) -> str:
    """A label that is a bare number would read as a count or a row's number."""
    return f"class {label}" if re.fullmatch(r"-?\d+(\.0*)?", label) else label


def first_sentence(text: str) -> str:
    return re.split(r"(?<=[.?])\s+(?=[A-Z\d“])", text, maxsplit=1)[0]


def cell_text(value: object) -> str:
    """A table's value for reading; blank where there is none."""
    if isinstance(value, bool | np.bool_):
        return "yes" if value else "no"
    if isinstance(value, float | np.floating):
        return "" if math.isnan(value) else number(float(value), 2 if math.fabs(value) >= 1 else 4)
    return "" if value is None else str(value)
