"""What a failed trial shows by itself, where neither an account nor a symptom names a cause."""

from collections.abc import Iterator

from geomviz.core.words import number, percent
from geomviz.differences.difference import Difference, StepName, shapes_text
from geomviz.differences.review import token_difference
from geomviz.features.check.subjects import Answer
from geomviz.features.check.trials import Bench, Trial, types_differ
from geomviz.measuring.gaps import FLOAT_ORDER, ROUNDING


def of_types(trial: Trial) -> list[Difference]:
    text = types_differ(trial.dtypes)
    return [Difference("dtype", text, trial.case.size)] if text else []


def of_trial(bench: Bench, trial: Trial, reason: str) -> Iterator[Difference]:
    case, size = trial.case, trial.case.size
    if trial.outcome == "tokens":
        wanted, got = (subject.answer(case.photo()) for subject in (bench.reference, bench.candidate))
        if isinstance(wanted, Answer) and isinstance(got, Answer):
            yield Difference(
                "tokens", token_difference(wanted.tokens, got.tokens) or "The count varies.", size
            )
    elif trial.outcome == "shape":
        right, found = trial.shapes
        text = f"{shapes_text(right, found)} {reason}"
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
