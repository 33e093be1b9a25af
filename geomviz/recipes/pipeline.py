"""The user's own pipeline: rules and an output, that no library's settings stand behind."""

from collections.abc import Iterable
from dataclasses import dataclass

from geomviz.core.errors import InputError, quoted
from geomviz.geometry.rules.draft import Rule
from geomviz.pixels.output import Output
from geomviz.recipes.config import Chain

MAX_RULES = 32


@dataclass(frozen=True)
class Pipeline(Chain[Rule | Output]):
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
