"""From failed trials to their causes. Only a few sizes are explained, as code must be measured at each."""

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from geomviz.core.errors import InputError
from geomviz.core.words import number
from geomviz.differences.account import Account
from geomviz.differences.difference import MOVES_BOXES, STEPS, Difference
from geomviz.differences.fitting import fitted
from geomviz.differences.narrowing import narrowing
from geomviz.differences.review import review
from geomviz.differences.rounding import Elsewhere
from geomviz.differences.symptoms import Symptom, Weight, symptom
from geomviz.features.check.evidence import Evidence, with_pictures
from geomviz.features.check.subjects import Answer, Model, known
from geomviz.features.check.trials import Bench, Trial, types_differ
from geomviz.features.check.unexplained import of_trial, of_types
from geomviz.measuring.patterns import FLATS, Case, Size
from geomviz.measuring.recipe import MeasuredRecipe
from geomviz.measuring.sizes import is_plain

_MOST_EXPLAINED = 5


@dataclass(frozen=True)
class Slip(Difference):
    evidence: Evidence

    @property
    def effect(self) -> str:
        """What it does to a box."""
        if self.step == "error":
            return ""
        if self.step not in MOVES_BOXES:
            return "It moves no box."
        if self.evidence.reference and not self.evidence.candidate:
            return ""
        if not (shift := self.evidence.shift):
            return "A box is in other views, or cannot be followed."
        if not shift[0]:
            return "A box keeps its place on the canvas" + (
                ", but not its view." if self.step == "tiles" else "."
            )
        at_model, in_source = (number(pixels, 1 if pixels > 1 else 2) for pixels in shift)
        return f"A box moves by up to {at_model} px at the model, which is {in_source} px in the image."


def slips(bench: Bench, trials: Sequence[Trial]) -> list[Slip]:
    """One for each step, the earliest first. An error at a tiny or thin size may follow from any: last."""
    found: dict[str, Slip] = {}
    has_plans = True
    for trial in _telling(bench, [trial for trial in trials if not trial.passed]):
        if trial.outcome == "one refuses":
            found.setdefault("error", _refused(bench, trial))
        elif has_plans and (is_plain(*trial.case.size) or bench.by_plans or not found.keys() - {"error"}):
            named, has_plans = _explained(bench, trial, trials)
            found = {slip.step: slip for slip in named} | found
    if found.keys() - {"error", "values", "dtype", "tokens"}:
        found.pop("values", None)
    ordered = sorted(
        found.values(),
        key=lambda slip: (slip.step == "error" and not is_plain(*slip.size), STEPS.index(slip.step)),
    )
    pictured = {one: with_pictures(bench, one) for one in {slip.evidence for slip in ordered}}
    return [replace(slip, evidence=pictured[slip.evidence]) for slip in ordered]


def _telling(bench: Bench, failed: Sequence[Trial]) -> list[Trial]:
    """The first two sizes, and the first of each symptom. Tiny and thin ones measure badly, and go last."""
    ordered = sorted(failed, key=lambda trial: not is_plain(*trial.case.size))
    if bench.by_plans:
        return ordered
    first: dict[object, Trial] = {}
    for trial in ordered:
        first.setdefault((trial.outcome, bool(trial.refusals[0])), trial)
    by_size: dict[Size, Trial] = {}
    tried = [trial for trial in ordered if trial.outcome != "one refuses"]
    for trial in (*[trial for trial in tried if trial.case.pattern == "plaid"][:2], *first.values()):
        by_size.setdefault(trial.case.size, trial)
    return sorted(by_size.values(), key=ordered.index)[:_MOST_EXPLAINED]


def _refused(bench: Bench, trial: Trial) -> Slip:
    size, (by_reference, by_candidate) = trial.case.size, trial.refusals
    if by_reference:
        text = f"The candidate takes an image that the reference refuses. {by_reference}"
    else:
        text = f"The candidate fails on an image that the reference takes. {by_candidate}"
    got = bench.candidate.account(size) if by_reference else ""
    return Slip("error", text, size, Evidence(trial.case, known(bench.reference.account(size)), known(got)))


def _explained(bench: Bench, trial: Trial, trials: Sequence[Trial]) -> tuple[list[Slip], bool]:
    """Also whether other sizes are worth measuring: not once a symptom has done better than a plan.

    What lies in the padding at one size, though, may lie in the picture at another.
    """
    case, size = trial.case, trial.case.size
    wanted = bench.reference.account(size)
    has_flats = isinstance(bench.candidate, Model) or any(one.case == Case(size, "black") for one in trials)
    seen = _symptom(bench, trial, known(wanted), has_flats)
    detailed = Case(size) if case.pattern in FLATS else case
    if seen and seen.weight == Weight.SURE:
        return [
            Slip(seen.step, seen.text, size, Evidence(detailed, known(wanted), None))
        ], seen.step == "pad-value"
    got = bench.candidate.account(size)
    reason = next((one for one in (wanted, got) if isinstance(one, str) and one), "")
    if isinstance(wanted, Account) and isinstance(got, str):
        got = _fitted(bench, wanted, has_flats) or got
    one, other = known(wanted), known(got)
    named = _reviewed(bench, one, other, trials) if one and other else []
    # A fit explains most of the values. Where the trial failed for others, it has named nothing.
    if reason and other and other.own_filter:
        named = [difference for difference in named if difference.step != "resampler"]
    if not bench.by_plans and not types_differ(trial.dtypes):
        named = [difference for difference in named if difference.step != "dtype"]
    if seen and (not named or (one and other and _overrules(bench, seen, named[0], one, other))):
        named = [Difference(seen.step, seen.text, size), *of_types(trial)]
        return [Slip(each.step, each.text, size, Evidence(detailed, one, None)) for each in named], False
    if seen and seen.weight and seen.step == named[0].step == "resampler":
        named = [*named[:1], *of_types(trial)]
    evidence = Evidence(Case(size) if named and case.pattern not in FLATS else case, one, other)
    named = named or [*of_types(trial), *of_trial(bench, trial, reason)]
    return [Slip(each.step, each.text, size, evidence) for each in named], True


def _overrules(bench: Bench, seen: Symptom, first: Difference, wanted: Account, got: Account) -> bool:
    """An account stands if it gives the candidate's tensor. One with an unknown filter may still say so."""
    if wanted.own_filter or seen.step == first.step == "resampler":
        return False
    is_no_line = (seen.step, first.step) == ("values", "normalisation")
    is_misread = got.own_packing and seen.step in ("layout", "tiles") and first.step in MOVES_BOXES[1:]
    if seen.weight == Weight.HINT and not (is_no_line or is_misread):
        return False
    photo = Case(got.size).photo()
    return isinstance(answer := bench.candidate.answer(photo), Answer) and not got.gives(photo, answer.tensor)


def _reviewed(bench: Bench, wanted: Account, got: Account, trials: Sequence[Trial]) -> list[Difference]:
    """A way of rounding is named only if it also accounts for what the other sizes did."""
    named = review(wanted, got, bench.exact)
    if wanted.shape == got.shape and not wanted.plan.cut and any(one.step == "layout" for one in named):
        named = [one for one in named if one.step != "tiles"]  # frames in another order pass for views
    if not named or named[0].step != "resize":
        return named
    return review(wanted, got, bench.exact, _elsewhere(bench, trials, is_only_slip=len(named) == 1))


def _elsewhere(bench: Bench, trials: Sequence[Trial], is_only_slip: bool) -> list[Elsewhere] | None:
    rules = bench.reference.recipe
    if isinstance(rules, MeasuredRecipe):
        if not rules.sweeps:
            return None
        rules = rules.as_rules()
    found = []
    for trial in trials:
        if trial.case.pattern == "plaid" and trial.shapes and is_plain(*trial.case.size):
            plan, (wanted, got) = rules.plan_one(trial.case.size), map(math.prod, trial.shapes)
            if trial.passed or is_only_slip:
                found.append(Elsewhere(plan, trial.passed, got / wanted))
    return found


def _symptom(bench: Bench, trial: Trial, wanted: Account | None, has_flats: bool) -> Symptom | None:
    if trial.outcome not in ("values", "shape"):
        return None
    case, size = trial.case, trial.case.size
    if not (tensors := bench.tensors(Case(size) if case.pattern in FLATS else case)):
        return None
    has_same_type = trial.outcome == "values" and not types_differ(trial.dtypes)
    if has_same_type and (narrowed := narrowing(*tensors, bench.level(case, tensors[0]), size)):
        white = bench.tensors(Case(size, "white")) if has_flats and not tensors[1].any() else None
        if white and not white[1].any():
            return Symptom("values", "The tensor holds only zeros, even for a white image.", Weight.SURE)
        return Symptom(narrowed.step, narrowed.text, Weight.SURE)
    if not wanted or case.pattern == "edges":
        return None
    return symptom(wanted, tensors, lambda: bench.tensors(Case(size, "colour")) if has_flats else None)


def _fitted(bench: Bench, wanted: Account, has_flats: bool) -> Account | None:
    patterns = ("plaid", "black", "white") if has_flats else ("plaid",)
    photos = [Case(wanted.size, pattern).photo() for pattern in patterns]  # type: ignore[arg-type]
    first, *flats = (bench.candidate.answer(photo) for photo in photos)
    if isinstance(first, Answer):
        with suppress(InputError):  # a plan that was guessed may be past a limit
            tensors = [flat.tensor for flat in flats if isinstance(flat, Answer)]
            account = fitted(
                wanted, photos[0], first.tensor, first.dtype, tensors if len(tensors) == 2 else ()
            )
            return account and replace(account, tokens=first.tokens)
    return None
