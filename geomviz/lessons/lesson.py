"""What a lesson is made of."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, TypeVar

from geomviz.core.result import Result
from geomviz.lessons.views import PageView

A = TypeVar("A", bound=Result)
B = TypeVar("B", bound=Result)


@dataclass(frozen=True)
class Script:
    """The words of a lesson that hold numbers, written from the results of its views."""

    question: str
    choices: Sequence[str]
    answer: str
    why: str
    action: str
    """The label of the button that opens the follow-up."""
    outcome: str
    """What the follow-up shows."""


@dataclass(frozen=True, eq=False)
class Lesson:
    slug: str
    title: str
    symptom: str
    """With the title, all that the gallery says. Neither gives the answer away."""
    view: PageView[Result]
    follow_up: PageView[Result]
    cover: Sequence[int]
    """The panels of the view's scene that make its picture in the gallery."""
    write: Callable[[Any, Any], Script]

    @property
    def url(self) -> str:
        """Relative to the app. Crops is the home page."""
        return f"/{'' if self.view.page == 'crops' else self.view.page}?lesson={self.slug}"

    @cached_property
    def script(self) -> Script:
        return self.write(self.view.run().result, self.follow_up.run().result)


def lesson(
    slug: str,
    title: str,
    symptom: str,
    view: PageView[A],
    follow_up: PageView[B],
    cover: Sequence[int] = (0,),
) -> Callable[[Callable[[A, B], Script]], Lesson]:
    """Make a lesson of the function that writes its script from the two views' results."""
    return partial(Lesson, slug, title, symptom, view, follow_up, cover)


def rising(*values: float, spelt: Callable[[float], str] = "{:,.0f}".format) -> list[str]:
    """Numbers as choices."""
    return [spelt(value) for value in sorted(set(values))]
