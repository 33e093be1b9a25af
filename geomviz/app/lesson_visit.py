"""Entering and leaving lessons. A lesson runs in a session of its own, and the user's waits untouched."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

import streamlit as st

from geomviz.pixels import examples
from geomviz.ui import box_input, links
from geomviz.ui.session import Session, current, replace_current

if TYPE_CHECKING:
    from geomviz.core.result import Result
    from geomviz.lessons.lesson import Lesson
    from geomviz.lessons.views import PageView

_KEY = "lesson visit"


@dataclass(frozen=True)
class Visit:
    lesson: "Lesson"
    prediction: str | None
    own: Session
    """What the user had before the lesson."""


def running() -> Visit | None:
    visit: Visit | None = st.session_state.get(_KEY)
    return visit


def enter(lesson: "Lesson", page: str, link: Mapping[str, str], prediction: str | None = None) -> None:
    """Show a page, in the state of `link`, under the lesson's card."""
    leave()
    st.session_state[_KEY] = Visit(lesson, prediction, current())
    session = Session(destination=page)
    links.follow(session, {**link, "lesson": lesson.slug})
    replace_current(session)


def leave(destination: str | None = None) -> None:
    """Give the user their session back. A photo or box file that they uploaded meanwhile stays theirs."""
    if visit := running():
        del st.session_state[_KEY]
        during, own = current(), visit.own
        own.destination = destination
        replace_current(own)
        if uploaded := not (during.is_example or during.photo.stand_in):
            own.set_photo(during.photo)
            box_input.photo_changed()
        if len(during.boxes) and (uploaded or during.box_findings):
            own.set_boxes(during.boxes, during.box_findings)


def is_showing(view: "PageView[Result]", page: str) -> bool:
    """Whether nothing has been changed since the view was opened."""
    link = {"image": examples.DEFAULT} | links.link_of(current())
    del link["lesson"]
    return (page, link) == (view.page, view.link)
