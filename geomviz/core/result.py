"""The shape of every answer. Page, terminal, JSON and notebook all read a `Result`."""

import json
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import msgspec
import numpy as np
from numpy.typing import NDArray

Columns = Mapping[str, Sequence[Any] | NDArray[Any]]


@dataclass(frozen=True)
class Finding:
    """A plain sentence. A note informs, a warning may explain a wrong result, a fault is one."""

    text: str
    level: Literal["note", "warning", "fault"] = "note"


@dataclass(frozen=True)
class Step:
    """One step of a computation: its formula, with the user's numbers in it."""

    title: str
    formula: str


@dataclass(frozen=True)
class Metric:
    """A headline number, already formatted."""

    label: str
    value: str
    detail: str = ""


@dataclass(frozen=True)
class Table:
    """Columns by heading, computed only when someone looks."""

    title: str
    columns: Callable[[], Columns]


@dataclass(frozen=True, kw_only=True, eq=False)
class Result(ABC):
    findings: tuple[Finding, ...] = ()
    steps: tuple[Step, ...] = ()

    def __post_init__(self) -> None:
        gravest_first = sorted(
            self.findings, key=lambda finding: ("fault", "warning", "note").index(finding.level)
        )
        object.__setattr__(self, "findings", tuple(dict.fromkeys(gravest_first)))

    @abstractmethod
    def headline(self) -> Sequence[Metric]:
        """The two to four numbers that answer the question."""

    @abstractmethod
    def numbers(self) -> Mapping[str, Any]:
        """The JSON keys. Values may be arrays, tuples and dataclasses."""

    def tables(self) -> Sequence[Table]:
        return ()

    def settings_used(self) -> Mapping[str, Any]:
        """For the line of settings in an export: what open ones came to, and None for any with no effect."""
        return {}

    @property
    def passed(self) -> bool:
        """False only if the user asked for a check and it failed. The command then exits with status 1."""
        return True

    def postscript(self) -> str:
        """What the command prints last, where a page has a tab for it."""
        return ""

    def to_json(self) -> bytes:
        findings = [finding.text for finding in self.findings]
        return strict_json({**self.numbers(), "steps": self.steps, "findings": findings})


def strict_json(value: object) -> bytes:
    """A number that is not finite becomes null, and a file name's byte that is not UTF-8 becomes "?"."""
    try:
        return msgspec.json.encode(value, enc_hook=_plain)
    except UnicodeEncodeError:
        text = json.dumps(msgspec.to_builtins(value, enc_hook=_plain), ensure_ascii=False)
        return msgspec.json.encode(json.loads(text.encode(errors="replace")))


def _plain(value: object) -> Any:
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    raise NotImplementedError(type(value))
