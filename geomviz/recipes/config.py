"""What a recipe is built from: settings under upstream's names, and the rules and output that they give."""

import math
import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from copy import copy
from dataclasses import Field, dataclass, field, replace
from typing import Any, ClassVar, Generic, Literal, Self, TypeVar, cast

from geomviz.core.errors import InputError, quoted, unknown
from geomviz.core.result import Finding
from geomviz.core.settings import Setting, Settings, setting
from geomviz.core.words import listed
from geomviz.geometry.plan import Plan
from geomviz.geometry.rules.draft import Rule
from geomviz.pixels.output import Output

S = TypeVar("S", bound=Settings)
MAX_RULES = 32


class _Key(Setting):
    """A setting under upstream's name, typed as upstream's users type it."""

    def parse(self, given: Any) -> Any:
        text = given.replace(" ", "") if isinstance(given, str) else ""
        sides = re.fullmatch(r"(\d+)[x×](\d+)", text)
        if sides and sides[1] != sides[2]:
            raise InputError(
                f"{self.name} is {quoted(given)}, which could be width or height first. "
                f"Write it with a comma, in the library's order. {self.help}"
            )
        if re.fullmatch(r"\d{1,9}(\*\d{1,9}){1,3}", text):  # Qwen's manual has max_pixels = 1280*28*28
            given = math.prod(map(int, text.split("*")))
        return super().parse(given)


BoxUnits = Literal[1000, "model"]
"""Normalised to 0–1000, or pixels of the model's input."""


class ProcessorConfig(ABC):
    family: ClassVar[str]
    """For a `Family`, by default the name of its class."""
    processors: ClassVar[tuple[str, ...]] = ()
    """The Processor classes whose token count this is."""
    box_units: ClassVar[tuple[tuple[str, BoxUnits], ...]] = ()
    """For each Processor class whose model replies with boxes, their units."""
    processor_keys: ClassVar[tuple[str, ...]] = ()
    """The keys that belong to transformers' Processor class, and not to its image processor."""
    forced_keys: ClassVar[tuple[str, ...]] = ()
    """The keys that the Processor passes on every call, whatever the file says."""
    caveats: ClassVar[tuple[Finding, ...]] = ()

    @abstractmethod
    def fields(self) -> Mapping[str, Setting]: ...

    @abstractmethod
    def values(self) -> dict[str, Any]: ...

    @abstractmethod
    def updated(self, values: Mapping[str, Any]) -> Self: ...

    @abstractmethod
    def rules(self) -> Iterable[Rule]: ...

    @abstractmethod
    def output(self) -> Output: ...

    def findings(self) -> Iterable[Finding]:
        """What holds for every image."""
        return self.caveats

    def variants(self) -> Iterable[tuple[Mapping[str, Any], str]]:
        """Other usual ways to run the model: their settings, and what to say where the count differs.

        The words may use {ours}, and the variant's {tokens} and {canvas}.
        """
        return ()

    def other_inputs(self, plan: Plan) -> dict[str, list[float]]:
        """What the model must be fed beside the tensor, for a plan of one size."""
        return {}

    @classmethod
    def normalise_keys(cls, values: Mapping[str, Any]) -> dict[str, Any]:
        """The values of one file or one call, with upstream's other spellings turned into declared keys."""
        return dict(values)


def fixed(value: Any) -> Any:
    """In place of a default, for an inherited key that a class does not read: it is then no setting."""
    return field(default_factory=lambda: value)


@dataclass(frozen=True)
class Family(ProcessorConfig, Settings):
    """A model family with one flat set of keys. Its defaults are upstream's."""

    idle_keys: ClassVar[tuple[str, ...]] = ()
    """Keys that upstream reads, but that change nothing in the tensor of one image. * matches any text."""
    only: ClassVar[Mapping[str, Any]] = {}
    """Keys that change the tensor and are not modelled, with the one value at which a file may have them."""

    def __init_subclass__(cls, **defaults: Any) -> None:
        """Keywords give inherited keys other defaults, or declare them anew with `setting` or `fixed`."""
        if "family" not in vars(cls):
            cls.family = cls.__name__
        for key, default in defaults.items():
            old = cast(Family, cls.__base__).declared()[key]
            kept = {name: getattr(old, name) for name in ("help", "low", "high", "step", "advanced")}
            setattr(cls, key, copy(default) if isinstance(default, Field) else setting(default, **kept))
            cls.__annotations__ = {**cls.__annotations__, key: old.type}

    def fields(self) -> Mapping[str, Setting]:
        """Those that matter most come first."""
        ordered = sorted(self.declared().values(), key=lambda one: one.advanced)
        return {one.name: _Key(**vars(one)) for one in ordered}

    def values(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.fields()}

    def updated(self, values: Mapping[str, Any]) -> Self:
        fields = self.fields()
        parsed = {key: fields[key].parse(value) if key in fields else value for key, value in values.items()}
        return self.of(self.values() | parsed)


@dataclass(frozen=True)
class Chain(ProcessorConfig, Generic[S]):
    """Named operators. Keys are spelt `Operator.argument`, or `Operator2.argument` if repeated."""

    kinds: ClassVar[Mapping[str, type[Any]]]
    operators: tuple[tuple[str, S], ...]

    @classmethod
    def operator(cls, name: str, arguments: Mapping[str, Any]) -> tuple[str, S]:
        if name not in cls.kinds:
            raise InputError(
                f"geomviz does not model the step {quoted(name)}, and skipping it would give wrong pixels. "
                f"It knows {listed(list(cls.kinds), 12)}. For others, measure your code or build a pipeline."
            )
        return name, cls.kinds[name].of(arguments)

    def labelled(self) -> dict[str, S]:
        names = [name for name, _ in self.operators]
        repeats = [names[: n + 1].count(name) for n, name in enumerate(names)]
        return {
            name if repeat == 1 else f"{name}{repeat}": operator
            for (name, operator), repeat in zip(self.operators, repeats, strict=True)
        }

    def fields(self) -> Mapping[str, Setting]:
        return {
            f"{label}.{name}": replace(_Key(**vars(one)), name=f"{label}.{name}", label=f"{label}.{name}")
            for label, operator in self.labelled().items()
            for name, one in operator.declared().items()
        }

    def values(self) -> dict[str, Any]:
        return {
            f"{label}.{name}": getattr(operator, name)
            for label, operator in self.labelled().items()
            for name in operator.declared()
        }

    def updated(self, values: Mapping[str, Any]) -> Self:
        operators, fields = self.labelled(), self.fields()
        for key, value in values.items():
            if key not in fields:
                raise unknown("setting", key, [name for name in fields if name.endswith(f".{key}")] or fields)
            label, _, name = key.rpartition(".")
            operators[label] = replace(operators[label], **{name: fields[key].parse(value)})
        names = (name for name, _ in self.operators)
        return replace(self, operators=tuple(zip(names, operators.values(), strict=True)))


@dataclass(frozen=True)
class Pipeline(Chain[Rule | Output]):
    """The user's own rules and output, that no library's settings stand behind."""

    family = "pipeline"

    @classmethod
    def of(cls, rules: Iterable[Rule], output: Output) -> "Pipeline":
        steps = tuple(rules)
        if strays := [step for step in steps if not isinstance(step, Rule)]:
            raise InputError(f"{quoted(strays[0])} is not a rule. Make one from geomviz.rules.")
        return cls((*((rule.name, rule) for rule in steps), ("output", output)))

    def rules(self) -> list[Rule]:
        return [step for _, step in self.operators if isinstance(step, Rule)]

    def output(self) -> Output:
        return next(step for _, step in self.operators if isinstance(step, Output))
