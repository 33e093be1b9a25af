"""The shape of every answer. Page, terminal, JSON and notebook all read a `Result`."""

import json
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

import msgspec
import numpy as np
from numpy.typing import NDArray

from geomviz.core.arrays import Ints, chunks
from geomviz.core.words import first_sentence

ABOUT_MODEL = "About this model"
Columns = Mapping[str, Sequence[Any] | NDArray[Any]]


class LazyColumn(Sequence[Any]):
    """A table's cells for these rows, made only for those that someone looks at, and some at a time."""

    def __init__(self, rows: Ints, cells: Callable[[Ints], Any]) -> None:
        self._rows, self._cells = rows, cells

    def __len__(self) -> int:
        return len(self._rows)

    def __getitem__(self, at: int | slice) -> Any:
        return self._cells(self._rows[at]) if isinstance(at, slice) else self._cells(self._rows[[at]])[0]


@dataclass(frozen=True)
class Finding:
    """A plain sentence. A note informs, a warning may explain a wrong result, a fault is one."""

    text: str
    level: Literal["note", "warning", "fault"] = "note"
    about_model: bool = False
    """Whether it is about the model rather than this input. Such findings are shown apart."""


def gravest_first(findings: Iterable[Finding]) -> tuple[Finding, ...]:
    """Each once, with those about the model last."""
    levels = ("fault", "warning", "note")
    return tuple(dict.fromkeys(sorted(findings, key=lambda one: (one.about_model, levels.index(one.level)))))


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
    uncut: bool = False
    """True if its first rows alone would mislead, so that the terminal prints all."""


@dataclass(frozen=True, kw_only=True, eq=False)
class Result(ABC):
    findings: tuple[Finding, ...] = ()
    steps: tuple[Step, ...] = ()

    def __post_init__(self) -> None:
        object.__setattr__(self, "findings", gravest_first(self.findings))

    def answer(self) -> str:
        """One sentence, which leads the page's side panel and the command's output."""
        own = (first_sentence(finding.text) for finding in self.findings if not finding.about_model)
        return next(own, "")

    def further_findings(self) -> list[Finding]:
        """What the findings about this input add to the answer."""
        answer, further = self.answer(), []
        for finding in self.findings:
            first = first_sentence(finding.text)
            if first.removesuffix(".") not in answer:
                further.append(finding)
            elif rest := finding.text.removeprefix(first).strip():
                further.append(replace(finding, text=rest, level="note"))
        return [finding for finding in further if not finding.about_model]

    def model_findings(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.about_model]

    @abstractmethod
    def headline(self) -> Sequence[Metric]:
        """The two to four numbers that answer the question."""

    @abstractmethod
    def numbers(self) -> Mapping[str, Any]:
        """The JSON keys, but for those of `json_fields`. Values may be arrays, tuples and dataclasses."""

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
        return b"".join(self.json_parts())

    def json_fields(self) -> dict[str, Any]:
        return {**self.numbers(), "steps": self.steps, "findings": [one.text for one in self.findings]}

    def json_parts(self) -> Iterator[bytes]:
        """Whatever may fail is done by the call. The parts are encoded as they are asked for."""
        return _json_parts(self.json_fields())


def _json_parts(value: object) -> Iterator[bytes]:
    if isinstance(value, LazyColumn):
        yield b"["
        for part in chunks(len(value)):
            yield b"," * (part.start > 0) + strict_json(value[part])[1:-1]
        yield b"]"
    elif isinstance(value, dict) and any(isinstance(one, LazyColumn) for one in value.values()):
        for place, (key, one) in enumerate(value.items()):
            yield (b"," if place else b"{") + strict_json(key) + b":"
            yield from _json_parts(one)
        yield b"}"
    else:
        yield strict_json(value)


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
