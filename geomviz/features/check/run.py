"""A whole check: choose the test images, try each, and explain what failed."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from geomviz.core.errors import InputError, spelt
from geomviz.core.progress import tell
from geomviz.core.result import Finding
from geomviz.core.words import count, listed, size_text
from geomviz.features.check.choosing import sizes_for
from geomviz.features.check.evidence import Evidence
from geomviz.features.check.explaining import slips
from geomviz.features.check.result import Check, report_findings
from geomviz.features.check.subjects import Model, known
from geomviz.features.check.trials import Bench, Trial
from geomviz.measuring.patterns import Case, Pattern
from geomviz.measuring.sizes import ChosenSize
from geomviz.recipes.recipe import Recipe

MAX_VALUES = 2**26
"""In one view of a tensor, without its copies in time. A size that needs more is left out."""
MAX_SAVED_VALUES = 2**24
"""The same, for outputs that are saved as files."""
_COSTLY = 2**22
"""Once a check has failed, a size with more values or pixels than this is not worth its time."""
_ENOUGH = 12
"""After this many failures, nor are the cliffs, of which there can be hundreds."""
_FURTHER: tuple[Pattern, ...] = ("black", "white", "colour", "tones", "edges")


@dataclass(frozen=True)
class Schedule:
    choices: Sequence[ChosenSize]
    findings: tuple[Finding, ...]
    """What was left out."""

    @classmethod
    def of(cls, reference: Recipe, candidate: Recipe | None, limit: int) -> "Schedule":
        """With no candidate it is for files, and has no size that the reference refuses."""
        every = sizes_for(reference, candidate)
        most = MAX_VALUES if candidate else MAX_SAVED_VALUES
        is_free = candidate is not None and not (Model(reference).is_code or Model(candidate).is_code)
        huge = [choice for choice in every if choice.values > most and not is_free]
        kept = [choice for choice in every if choice not in huge and (candidate or _takes(reference, choice))]
        if not kept:
            raise InputError(
                f"{reference.name} takes none of the sizes that can be tried. Check it with crops."
            )
        findings = []
        if huge:
            sizes = listed([size_text(choice.size) for choice in huge], 3)
            findings.append(Finding(f"Not tried, as the tensor would be too large: {sizes}."))
        if len(kept) > limit and not is_free:
            more = f"{count(len(kept) - limit, 'more size')}; {spelt('limit', str(len(kept)))} tries them all"
            findings.append(Finding(f"The limit of {limit} leaves out {more}."))
        return cls(kept if is_free else kept[:limit], tuple(findings))

    @property
    def cases(self) -> list[Case]:
        first, *others = (Case(choice.size) for choice in self.choices)
        return [first, *(Case(first.size, pattern) for pattern in _FURTHER), *others]


def _takes(reference: Recipe, choice: ChosenSize) -> bool:
    model = Model(reference)
    found = model.answer(Case(choice.size).photo()) if model.is_code else model.account(choice.size)
    return not isinstance(found, str)


def run_check(bench: Bench, schedule: Schedule) -> Check:
    trials = list(_trials(bench, schedule))
    if all(trial.refusals[0] for trial in trials):
        raise InputError(
            f"The reference refuses every test image, so nothing was compared. {trials[0].refusals[0]}"
        )
    if not all(trial.passed for trial in trials):
        tell("Looking for the cause", 0, 1)
    found, first = slips(bench, trials), trials[0].case
    account = None if found else known(bench.reference.account(first.size))
    models = (side for side in (bench.reference, bench.candidate) if isinstance(side, Model))
    unconfirmed = (finding for model in models for finding in model.recipe.unconfirmed)
    return Check(
        findings=(*report_findings(found, trials, bench.by_plans), *schedule.findings, *unconfirmed),
        reference=bench.reference.name,
        candidate=bench.candidate.name,
        differences=tuple(found),
        trials=tuple(trials),
        reasons={choice.size: choice.why for choice in schedule.choices},
        sample=Evidence(first, account, None),
    )


def _trials(bench: Bench, schedule: Schedule) -> Iterator[Trial]:
    values = {choice.size: max(choice.values, choice.size[0] * choice.size[1]) for choice in schedule.choices}
    cases = [case for case in schedule.cases if case.pattern == "plaid" or not bench.by_plans]
    cliffs = {choice.size for choice in schedule.choices if choice.why == "cliff"}
    failed = 0
    for done, case in enumerate(cases):
        tell("Trying test images", done, len(cases))
        is_costly = values[case.size] > max(_COSTLY, 2 * values[cases[0].size])
        is_needless = (failed and is_costly) or (failed >= _ENOUGH and case.size in cliffs)
        if bench.by_plans or not is_needless:
            yield (trial := bench.trial(case))
            failed += not trial.passed
