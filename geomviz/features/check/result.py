"""What a check found, and what writing its test images did."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from geomviz.core.errors import spelt_flag
from geomviz.core.result import Columns, Finding, Metric, Result, Table
from geomviz.core.words import count, listed, number, size_text
from geomviz.features.check.evidence import Evidence
from geomviz.features.check.explaining import Slip
from geomviz.features.check.trials import Trial
from geomviz.measuring.patterns import Case, Size


@dataclass(frozen=True, kw_only=True, eq=False)
class Check(Result):
    reference: str
    candidate: str
    differences: tuple[Slip, ...]
    """The earliest step first. Each has a `step`, a `text`, a `size` and an `effect` on boxes."""
    trials: tuple[Trial, ...]
    reasons: Mapping[Size, str]
    """Why each size was chosen."""
    sample: Evidence
    """What the figure shows if nothing differs."""

    @property
    def passed(self) -> bool:
        return all(trial.passed for trial in self.trials)

    @property
    def sizes(self) -> dict[Size, bool]:
        """Whether the two agree, for each size that was tried."""
        failed = {trial.case.size for trial in self.trials if not trial.passed}
        return {trial.case.size: trial.case.size not in failed for trial in self.trials}

    @property
    def sizes_tried(self) -> int:
        return len(self.sizes)

    def __repr__(self) -> str:
        """What pytest prints when an assertion on it fails."""
        slips = (f"{slip.step} at {size_text(slip.size)}: {slip.text}" for slip in self.differences)
        return f"Check({' '.join(slips) or 'passed'})"

    def answer(self) -> str:
        if self.passed:
            return f"The check passes at {count(self.sizes_tried, 'size')}."
        failed = sum(not agree for agree in self.sizes.values())
        return f"The check fails at {failed:,} of {count(self.sizes_tried, 'size')}."

    def headline(self) -> Sequence[Metric]:
        failed = sum(not agree for agree in self.sizes.values())
        metrics = [
            Metric(
                "Check", "passed" if self.passed else "FAILED", f"{self.candidate} against {self.reference}"
            ),
            Metric("Sizes that differ", f"{failed} of {self.sizes_tried}"),
        ]
        for slip in self.differences[:1]:
            metrics.append(Metric("First difference", slip.step, f"at {size_text(slip.size)}"))
        return metrics

    def numbers(self) -> Mapping[str, Any]:
        return {
            "passed": self.passed,
            "sizes_tried": self.sizes_tried,
            "differences": [
                {"step": slip.step, "text": slip.text, "size": slip.size, "effect": slip.effect}
                for slip in self.differences
            ],
            "reference": self.reference,
            "candidate": self.candidate,
            "sizes": [
                {"size": size, "why": self.reasons[size], "passed": ok} for size, ok in self.sizes.items()
            ],
        }

    def tables(self) -> Sequence[Table]:
        return [Table("Sizes", self._by_reason)]

    def _by_reason(self) -> Columns:
        groups: dict[str, dict[Size, bool]] = {}
        for size, agree in self.sizes.items():
            groups.setdefault(self.reasons[size], {})[size] = agree
        failed = [
            [size_text(size) for size, agree in group.items() if not agree] for group in groups.values()
        ]
        return {
            "Chosen for": list(groups),
            "Tried": [len(group) for group in groups.values()],
            "Differ": [len(sizes) for sizes in failed],
            "Such as": [", ".join(sizes[:3]) for sizes in failed],
        }


def report_findings(slips: Sequence[Slip], trials: Sequence[Trial], by_plans: bool) -> Iterator[Finding]:
    for slip in slips:
        text = slip.text[0].lower() + slip.text[1:]
        yield Finding(f"At {size_text(slip.size)}, {text} {slip.effect}".strip(), "fault")
    if slips:
        return
    strict = f"{spelt_flag('exact')} fails it"
    if not (rounded := [trial for trial in trials if trial.outcome == "rounding"]):
        how = "The plans and the values are equal" if by_plans else "Every value is equal, up to float order,"
        yield Finding(f"{how} at every size that was tried.")
    elif by_plans:
        yield Finding(f"The filter is the same, and its rounding is not. That passes; {strict}.")
    else:
        worst = max((trial.worst for trial in rounded if trial.case.pattern != "edges"), default=0)
        yield Finding(
            f"Values differ by up to {number(worst)} of 255 levels: the same filter with other rounding. "
            f"That passes; {strict}."
        )
    if refused := [size_text(trial.case.size) for trial in trials if trial.outcome == "both refuse"]:
        yield Finding(f"Both refuse {listed([*dict.fromkeys(refused)], 3)}, which counts as agreement.")
    for trial in [trial for trial in trials if trial.shapes][:1]:
        for what, (wanted, got) in (("shape", map(list, trial.shapes)), ("type", trial.dtypes)):
            if wanted != got:
                yield Finding(
                    f"The {what} is {got}, where the reference's is {wanted}. The values are the same."
                )


@dataclass(frozen=True, kw_only=True, eq=False)
class WrittenImages(Result):
    folder: str
    cases: Sequence[Case]

    def answer(self) -> str:
        return f"Wrote {count(len(self.cases), 'test image')} to {self.folder}."

    def headline(self) -> Sequence[Metric]:
        sizes = count(len({case.size for case in self.cases}), "size")
        return [Metric("Test images", f"{len(self.cases):,}", f"of {sizes}, in {self.folder}")]

    def numbers(self) -> Mapping[str, Any]:
        return {"folder": self.folder, "images": [f"{case.name}.png" for case in self.cases]}
