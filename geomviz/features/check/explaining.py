"""From failed trials to their causes. Only a few sizes are explained, as code must be measured at each."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from geomviz.core.errors import InputError
from geomviz.core.words import number, percent
from geomviz.differences.account import Account
from geomviz.differences.difference import MOVES_BOXES, STEPS, Difference, StepName
from geomviz.differences.fitting import fitted
from geomviz.differences.narrowing import narrowing
from geomviz.differences.review import review, token_difference
from geomviz.features.check.evidence import Evidence, with_pictures
from geomviz.features.check.subjects import Answer, Model, known
from geomviz.features.check.trials import Bench, Trial, types_differ
from geomviz.measuring.gaps import FLOAT_ORDER, ROUNDING
from geomviz.measuring.patterns import FLATS, Case, Size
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
    flat_size = next((trial.case.size for trial in trials if trial.case.pattern == "black"), None)
    for trial in _telling(bench, [trial for trial in trials if not trial.passed]):
        has_flats = isinstance(bench.candidate, Model) or trial.case.size == flat_size
        for slip in _explained(bench, trial, has_flats):
            if slip.step == "error" or is_plain(*slip.size) or bench.by_plans or not found.keys() - {"error"}:
                found.setdefault(slip.step, slip)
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


def _explained(bench: Bench, trial: Trial, has_flats: bool) -> Iterator[Slip]:
    case, size = trial.case, trial.case.size
    wanted = bench.reference.account(size)
    if trial.outcome == "one refuses":
        got = bench.candidate.account(size) if trial.refusals[0] else ""
        yield Slip("error", _refusal(trial), size, Evidence(case, known(wanted), known(got)))
        return
    if narrowed := _narrowed(bench, trial):
        yield Slip(narrowed.step, narrowed.text, size, Evidence(case, known(wanted), known(wanted)))
        return
    got = bench.candidate.account(size)
    reason = next((one for one in (wanted, got) if isinstance(one, str) and one), "")
    if isinstance(wanted, Account) and isinstance(got, str):
        got = _fitted(bench, wanted, has_flats) or got
    one, other = known(wanted), known(got)
    named = review(one, other, bench.exact) if one and other else []
    # A fit explains most of the values. Where the trial failed for others, it has named nothing.
    if reason and other and other.own_filter:
        named = [difference for difference in named if difference.step != "resampler"]
    if not bench.by_plans and not types_differ(trial.dtypes):
        named = [difference for difference in named if difference.step != "dtype"]
    evidence = Evidence(Case(size) if named and case.pattern not in FLATS else case, one, other)
    for difference in named or _unnamed(bench, trial, reason):
        yield Slip(difference.step, difference.text, size, evidence)


def _narrowed(bench: Bench, trial: Trial) -> Difference | None:
    if trial.outcome != "values" or types_differ(trial.dtypes):
        return None
    case = trial.case
    wanted, got = (subject.answer(case.photo()) for subject in (bench.reference, bench.candidate))
    if isinstance(wanted, str) or isinstance(got, str) or wanted.tensor.size != got.tensor.size:
        return None
    return narrowing(wanted.tensor, got.tensor, bench.level(case, wanted), case.size)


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


def _refusal(trial: Trial) -> str:
    by_reference, by_candidate = trial.refusals
    if by_reference:
        return f"The candidate takes an image that the reference refuses. {by_reference}"
    return f"The candidate fails on an image that the reference takes. {by_candidate}"


def _unnamed(bench: Bench, trial: Trial, reason: str) -> Iterator[Difference]:
    """What the tensors show by themselves."""
    case, size = trial.case, trial.case.size
    if text := types_differ(trial.dtypes):
        yield Difference("dtype", text, size)
    if trial.outcome == "tokens":
        wanted, got = (subject.answer(case.photo()) for subject in (bench.reference, bench.candidate))
        if isinstance(wanted, Answer) and isinstance(got, Answer):
            yield Difference(
                "tokens", token_difference(wanted.tokens, got.tokens) or "The count varies.", size
            )
    elif trial.outcome == "shape":
        right, found = trial.shapes
        text = f"The shape is {list(found)}, where the reference's is {list(right)}. {reason}"
        yield Difference(
            "layout" if sorted(right) == sorted(found) else _by_shape(right, found), text.strip(), size
        )
    elif trial.outcome == "values":
        yield _values(bench, trial, reason)


def _by_shape(wanted: tuple[int, ...], got: tuple[int, ...]) -> StepName:
    one, other = ([n for n in shape if n != 1] for shape in (wanted, got))
    if len(one) > 2 and one[-3:] == other[-3:]:
        return "tiles"
    return "resize" if len(one) == len(other) or len(got) == 1 else "layout"


def _values(bench: Bench, trial: Trial, reason: str) -> Difference:
    case, where = trial.case, f"at index {list(trial.place)}"
    image = f"On the test image {case.name}"
    if trial.worst == float("inf"):
        text = f"{image}, only one tensor has NaN or infinity, first {where}."
    elif bench.exact and trial.worst <= ROUNDING + FLOAT_ORDER and case.pattern == "plaid":
        some = f"{percent(trial.share)} of the values differ, by up to {number(trial.worst)} levels of 255"
        text = f"The filter is the same, and its rounding is not: {some}."
        return Difference("resampler", text, case.size)
    elif case.pattern == "edges":
        text = (
            f"At hard edges, values differ by up to {number(trial.worst, 0)} levels of 255, {where}. "
            "Check that the filter's overshoot is clamped to 0 and 255."
        )
    else:
        some = f"{percent(trial.share)} of the values" if trial.share else "the values"
        text = f"{image}, {some} differ, by up to {number(trial.worst)} levels of 255, {where}."
    return Difference("values", f"{text} {reason}".strip(), case.size)
