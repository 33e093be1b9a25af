"""One test image through both subjects. This alone decides whether a check passes."""

from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from geomviz.differences.account import Account
from geomviz.differences.narrowing import half_type
from geomviz.differences.review import dtype_difference, review, token_difference
from geomviz.differences.symptoms import Tensors
from geomviz.features.check.subjects import Answer, Model, Subject
from geomviz.measuring.gaps import COARSE_TYPES, CONSTANTS, FLOAT_ORDER, ROUNDING, flat_gap, gap, same_shape
from geomviz.measuring.patterns import FLATS, Case

Outcome = Literal[
    "equal", "rounding", "both refuse", "one refuses", "shape", "values", "type", "tokens", "plan"
]
PASSING: tuple[Outcome, ...] = ("equal", "rounding", "both refuse")
_OVERSHOOT = 64.0
"""Levels by which filters that are the same can differ at a hard edge, as they clip at different points."""


@dataclass(frozen=True)
class Trial:
    case: Case
    outcome: Outcome
    worst: float = 0.0
    """The greatest gap, in levels."""
    share: float = 0.0
    """Of the values that differ by more than is allowed."""
    place: tuple[int, ...] = ()
    """The index of the worst in the reference's tensor."""
    refusals: tuple[str, str] = ("", "")
    shapes: tuple[tuple[int, ...], ...] = ()
    dtypes: tuple[str, ...] = ()

    @property
    def passed(self) -> bool:
        return self.outcome in PASSING


def types_differ(dtypes: tuple[str, ...]) -> str | None:
    """Neither numpy nor a .npy file has bfloat16, so a candidate's float32 may stand for it."""
    return None if dtypes == ("bfloat16", "float32") else dtype_difference(*dtypes)


class Bench:
    def __init__(self, reference: Model, candidate: Subject, exact: bool) -> None:
        self.reference, self.candidate, self.exact = reference, candidate, exact
        self.by_plans = isinstance(candidate, Model) and not (reference.is_code or candidate.is_code)
        """Two sets of rules give the same tensor if they have the same account, so no pixel is needed."""
        self._level = 0.0

    def trial(self, case: Case) -> Trial:
        ask, of = ("account", case.size) if self.by_plans else ("answer", case.photo())
        wanted, got = (getattr(subject, ask)(of) for subject in (self.reference, self.candidate))
        if isinstance(wanted, str) or isinstance(got, str):
            one, other = (each if isinstance(each, str) else "" for each in (wanted, got))
            return Trial(case, "both refuse" if one and other else "one refuses", refusals=(one, other))
        return self._of_plans(case, wanted, got) if self.by_plans else self._of_tensors(case, wanted, got)

    def _of_plans(self, case: Case, wanted: Account, got: Account) -> Trial:
        outcome: Outcome = "equal"
        if review(wanted, got, exact=True):
            outcome = "plan" if review(wanted, got, self.exact) else "rounding"
        return Trial(case, outcome, shapes=(wanted.shape, got.shape), dtypes=(wanted.dtype, got.dtype))

    def _of_tensors(self, case: Case, wanted: Answer, got: Answer) -> Trial:
        shapes, dtypes = (wanted.tensor.shape, got.tensor.shape), (wanted.dtype, got.dtype)
        trial = Trial(case, "shape", shapes=shapes, dtypes=dtypes)
        if not same_shape(*shapes):
            return trial
        level, coarse = self.level(case, wanted.tensor), max(COARSE_TYPES.get(dtype, 0.0) for dtype in dtypes)
        allowed = (
            FLOAT_ORDER if self.exact else (_OVERSHOOT if case.pattern == "edges" else ROUNDING) + coarse
        )
        found = gap(wanted.tensor, got.tensor, level, allowed + FLOAT_ORDER * (not self.exact))
        place = tuple(map(int, np.unravel_index(found.place, shapes[0])))
        trial = replace(trial, worst=found.worst, share=found.beyond / wanted.tensor.size, place=place)
        is_flat = case.pattern in FLATS and found.worst > CONSTANTS
        if found.beyond or (is_flat and flat_gap(wanted.tensor, got.tensor, level) > max(CONSTANTS, coarse)):
            return replace(trial, outcome="values")
        if types_differ(dtypes):
            return replace(trial, outcome="type")
        if found.worst > FLOAT_ORDER and not coarse and half_type(wanted.tensor, got.tensor, level):
            return replace(trial, outcome="values")
        if token_difference(wanted.tokens, got.tokens):
            return replace(trial, outcome="tokens")
        return replace(trial, outcome="rounding" if found.worst > FLOAT_ORDER else "equal")

    def tensors(self, case: Case) -> Tensors | None:
        """The reference's and the candidate's, unless either refuses."""
        wanted, got = (subject.answer(case.photo()) for subject in (self.reference, self.candidate))
        return None if isinstance(wanted, str) or isinstance(got, str) else (wanted.tensor, got.tensor)

    def level(self, case: Case, wanted: NDArray[Any]) -> float:
        """What one step of an 8-bit pixel is worth in the reference's tensor."""
        if not self._level:
            if isinstance(account := self.reference.account(case.size), Account):
                self._level = account.level
            else:
                finite = wanted[np.isfinite(wanted)].astype(np.float64)
                self._level = (float(np.ptp(finite)) if finite.size else 0) / 255 or 1 / 255
        return self._level
