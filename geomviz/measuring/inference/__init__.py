"""Finds rules of ours that equal the user's code.

A few sizes are measured, and `search` lists the recipes that agree with them. The first must then give the
code's tensor (`judge`) at the sizes most likely to show a difference (`challenges`). A size that it fails
weeds out the others. If none is left, that size is measured as well, and the search starts again.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace

from geomviz.core.progress import tell
from geomviz.core.result import Finding
from geomviz.core.words import number, size_text
from geomviz.measuring.failures import CodeError, CodeRaised, NoRules, Unmeasurable
from geomviz.measuring.gaps import CONSTANTS
from geomviz.measuring.inference.challenges import Challenges
from geomviz.measuring.inference.evidence import Misfit, Observations
from geomviz.measuring.inference.judge import Draw, Judge
from geomviz.measuring.inference.search import NEAR_TYPES, candidates
from geomviz.measuring.measurement import Measurement
from geomviz.measuring.patterns import Size
from geomviz.recipes.origins import ANY_KEY, Note
from geomviz.recipes.recipe import Recipe

_FIRST = ((877, 533), (333, 517), (97, 61), (701, 1103), (1301, 397), (173, 641), (41, 53))
_MOST_SEARCHES = 12
_MOST_LEADERS = 60


def infer(name: str, measure: Callable[[Size], Measurement], draw: Draw) -> Recipe:
    """Rules with a note of how they were tested, or `NoRules`."""
    inference = _Inference(measure, Judge(draw))
    try:
        return inference.recipe()
    except Misfit as misfit:
        what = misfit.what
        if inference.judge.is_random(misfit.size):
            what = "it is random, and gives another tensor for another seed"
        raise NoRules(f"No rules of geomviz equal {name}: at {size_text(misfit.size)} {what}.") from None
    except (Unmeasurable, CodeError) as error:
        raise NoRules(f"No rules of geomviz equal {name}. {error}") from error
    finally:
        tell("Inferring rules", 1, 1)


class _Inference:
    def __init__(self, measure: Callable[[Size], Measurement], judge: Judge) -> None:
        self.measure, self.judge = measure, judge
        self.measured: dict[Size, Measurement] = {}
        self.failed: list[Size] = []
        """The sizes that some candidate has failed, which the next is tried on first."""

    def recipe(self) -> Recipe:
        self._measure_first()
        misfit = Misfit(next(iter(self.measured)), "its views are packed in a way that no output has")
        leaders = 0
        for _ in range(_MOST_SEARCHES):
            alive, failures = candidates(Observations(self.measured)), []
            while alive and (leaders := leaders + 1) <= _MOST_LEADERS:
                try:
                    return self._tested(alive[0], alive[1:])
                except Misfit as failure:
                    misfit = failure
                failures.append(misfit.size)
                self.failed = [*dict.fromkeys((misfit.size, *self.failed))]
                alive = [one for one in alive if not self.judge.outcome(one, misfit.size).problem]
            if alive or not any(self._measure_another(size) for size in reversed(failures)):
                break
        raise misfit

    def _measure_first(self) -> None:
        errors: list[Exception] = []
        for done, size in enumerate(_FIRST):
            tell("Inferring rules: measuring", done, len(_FIRST))
            try:
                self.measured[size] = self.measure(size)
            except (CodeRaised, Unmeasurable) as error:
                errors.append(error)
                if sum(isinstance(one, Unmeasurable) for one in errors) > 2:
                    raise errors[0] from errors[0].__cause__
        if not self.measured:
            raise errors[0]

    def _measure_another(self, size: Size) -> bool:
        """A sliver shows too little to take numbers from."""
        if size in self.measured or min(size) < 8:
            return False
        try:
            self.measured[size] = self.measure(size)
        except (CodeRaised, Unmeasurable):
            return False
        return True

    def _tested(self, leader: Recipe, rivals: list[Recipe]) -> Recipe:
        passed: dict[Size, float] = {}
        for size in self._sizes(leader, rivals, passed):
            problem, passed[size] = self.judge.outcome(leader, size)
            if problem:
                raise Misfit(size, problem)
        worst, largest = max(passed.values()), max(passed, key=lambda size: size[0] * size[1])
        within = "the same tensor"
        if worst > CONSTANTS:
            within += f" to within {number(worst, 1)} of 255 levels"
        if (dtype := next(iter(self.measured.values())).dtype) in NEAR_TYPES:
            within += f" (in float32, where the code has {dtype})"
        text = (
            f"These rules were inferred from code, and tested against it on {len(passed):,} sizes, "
            f"the largest {size_text(largest)}. They gave {within}."
        )
        return replace(leader, notes=(Note(Finding(text), ANY_KEY),))

    def _sizes(self, leader: Recipe, rivals: list[Recipe], passed: dict[Size, float]) -> Iterator[Size]:
        yield from (*self.failed, *_FIRST, *self.measured)
        self.judge.strict |= max(passed.values()) <= CONSTANTS
        challenges = Challenges(leader)
        sizes = challenges.own()
        for done, size in enumerate(sizes):
            tell("Inferring rules: testing", done, len(sizes))
            yield size
        others = [one for one in rivals if one.output == leader.output]
        yield from challenges.against([*others, *challenges.neighbours()], passed)
