"""What a config's reader gives: the settings, where each came from, and notes."""

from collections.abc import Iterable, Mapping
from contextlib import nullcontext
from dataclasses import dataclass, field
from typing import Any, Literal, Self

from geomviz.core.result import Finding
from geomviz.formats.configs.documents import naming
from geomviz.recipes.config import Chain, ProcessorConfig
from geomviz.recipes.origins import Note, Origin


@dataclass
class ParsedConfig:
    """What a config says, before the user's overrides."""

    config: ProcessorConfig
    given: dict[str, Origin] = field(default_factory=dict)
    notes: list[Note] = field(default_factory=list)
    processor: str = ""

    @classmethod
    def of_chain(cls, kind: type[Chain[Any]], steps: Iterable[tuple[str, Mapping[str, Any]]]) -> Self:
        """From each operator's name and arguments."""
        operators, keys = [], []
        for name, arguments in steps:
            with naming(name) if name in kind.kinds else nullcontext():
                operators.append(kind.operator(name, arguments))
            keys.append(arguments)
        chain = kind(tuple(operators))
        given = (f"{label}.{key}" for label, own in zip(chain.labelled(), keys, strict=True) for key in own)
        return cls(chain, dict.fromkeys(given, "file"))

    def take(self, values: Mapping[str, Any], origin: Origin = "file") -> None:
        self.config = self.config.updated(values)
        self.given |= dict.fromkeys(values, origin)

    def note(self, text: str, level: Literal["note", "warning"] = "note", about: str = "") -> None:
        self.notes.append(Note(Finding(text, level), about))
