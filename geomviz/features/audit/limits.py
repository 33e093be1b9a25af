"""How many may fail a check, as `fail_on` and `target` spell it: small, small=20 or small=5%."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from decimal import Decimal

from geomviz.core.errors import InputError, quoted, unknown
from geomviz.features.audit.checks import CHECKS

TROUBLE = "trouble"
"""In a target, what a number with no name limits."""
BY_SETTING = ("small", "seam", "no-level", "cropped-away")
"""The checks of boxes that budgets compare."""


@dataclass(frozen=True)
class Limit:
    most: Decimal = Decimal(0)
    in_percent: bool = False

    def allowed(self, total: int) -> int:
        """How many of so many may fail."""
        return int(self.most * total / 100 if self.in_percent else self.most)

    def __str__(self) -> str:
        return f"{self.most:f}{'%' * self.in_percent}"


def gate_of(given: str | Iterable[str], has_head: bool) -> dict[str, Limit]:
    """The limit of each check that `fail_on` names. A check's own limit goes over that of "any"."""
    limits = _limits(given, (*CHECKS, "any"), has_head)
    return {name: limit for name in CHECKS if (limit := limits.get(name, limits.get("any")))}


def target_of(given: str | None, has_head: bool) -> dict[str, Limit]:
    return _limits(given or "", (TROUBLE, *BY_SETTING), has_head)


def limits_text(limits: Mapping[str, Limit]) -> str:
    return ", ".join(f"{name}={limit}" if limit.most else name for name, limit in limits.items())


def _limits(given: str | Iterable[str], names: tuple[str, ...], has_head: bool) -> dict[str, Limit]:
    limits: dict[str, Limit] = {}
    for word in _words(given):
        name, equals, amount = word.partition("=")
        if TROUBLE in names and not equals and not word[0].isalpha():
            name, equals, amount = TROUBLE, "=", word
        name = "-".join(name.replace("_", " ").split())
        name = "seam" if name == "never-whole" else name
        if name not in names:
            if re.search(r"\d", name):
                raise InputError(f"{quoted(word)} is no check. Write a limit as in small=5% or small=20.")
            raise unknown("check", name, names)
        limit = _limit(word, amount.replace(" ", "")) if equals else Limit()
        if limits.setdefault(name, limit) != limit:
            raise InputError(f"{name} has two limits, {limits[name]} and {limit}. Give one.")
    if "no-level" in limits and not has_head:
        raise InputError("no-level needs a detection head, and none is known for this model. Choose a head.")
    return limits


def _words(given: str | Iterable[str]) -> Iterator[str]:
    for text in given if isinstance(given, Iterable) and not isinstance(given, str) else [given]:
        plain = re.sub(r"(?<=\d),(?=\d{3}(?![\d%]))", "", str(text).lower())
        if re.search(r"\d,\d", plain):
            raise InputError(f"{quoted(text)} has a comma in a number. Write a share as in 2.5%.")
        yield from filter(None, map(str.strip, plain.split(",")))


def _limit(word: str, amount: str) -> Limit:
    if re.fullmatch(r"[0-9]{1,15}", amount):
        return Limit(Decimal(amount))
    if re.fullmatch(r"[0-9]{0,3}\.?[0-9]{1,12}%", amount) and Decimal(amount[:-1]) <= 100:
        return Limit(Decimal(amount[:-1]), in_percent=True)
    raise InputError(
        f"{quoted(word)} has no usable limit. Give a count, such as 20, or a share up to 100%, such as 5%."
    )
