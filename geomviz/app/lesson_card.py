"""A lesson on screen: its question in a dialog, then its card above the live page."""

from html import escape
from typing import TYPE_CHECKING

import streamlit as st

from geomviz.app.lesson_visit import Visit, enter, is_showing, leave, running
from geomviz.ui.session import current
from geomviz.ui.widgets import plain

if TYPE_CHECKING:
    from geomviz.lessons.lesson import Lesson

_CHOICE_KEYS = "ASDF"
"""Not digits, as most choices are numbers, and Streamlit keeps C for itself."""


def lesson_card(page: str) -> None:
    """The card of the lesson under way, if there is one. Going to the gallery ends it.

    The lessons import every feature, so they are loaded only once one is asked for.
    """
    visit = running()
    if visit and page == "lessons":
        leave()
        st.rerun()
    elif visit:
        _card(visit, page)
    elif "lesson" in current().params:
        with current().refusals():
            _follow_link(current().params.pop("lesson"), page)


def ask(lesson: "Lesson") -> None:
    st.dialog(lesson.title, width="medium")(_question)(lesson)


def _follow_link(slug: str, page: str) -> None:
    """On the gallery, ask. Elsewhere show the link's view, or the lesson's if the link holds nothing more."""
    from geomviz.lessons.course import lesson_named

    lesson, link = lesson_named(slug), st.query_params.to_dict()
    if page == "lessons":
        ask(lesson)
        return
    current().notices.clear()  # The link's messages come again in the lesson's session.
    enter(lesson, *((page, link) if len(link) > 1 else (lesson.view.page, lesson.view.link)))
    st.rerun()


def _question(lesson: "Lesson") -> None:
    script = lesson.script
    st.html(
        f'<div class="gv-question"><p>{escape(lesson.symptom)}</p><h3>{escape(script.question)}</h3></div>'
    )
    with st.container(key="lesson-choices", horizontal=True, gap="xsmall"):
        chosen = [
            choice
            for key, choice in zip(_CHOICE_KEYS, script.choices, strict=False)
            if st.button(plain(choice), key=f"lesson-choice-{key}", shortcut=key, width="stretch")
        ]
    if st.button("Just show me", type="tertiary", shortcut="J") or chosen:
        enter(lesson, lesson.view.page, lesson.view.link, next(iter(chosen), None))
        st.rerun()


def _card(visit: Visit, page: str) -> None:
    from geomviz.lessons.course import CLASS_OF, CLASSES

    lesson, script = visit.lesson, visit.lesson.script
    siblings = CLASSES[CLASS_OF[lesson]]
    number = siblings.index(lesson) + 1
    label, view = "Back to the lesson's view", lesson.view
    heading, text = "Why", script.why
    if is_showing(lesson.view, page):
        label, view = script.action, lesson.follow_up
    elif is_showing(lesson.follow_up, page):
        heading, text = script.action, script.outcome
    with st.container(key="lesson-card", gap="xxsmall"):
        with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
            place = f"{CLASS_OF[lesson]}, {number} of {len(siblings)}"
            st.html(
                f'<p class="gv-lesson-title"><span>{place}</span> {escape(lesson.title)}</p>', width="stretch"
            )
            st.button(
                plain(label),
                key="lesson-try",
                type="primary",
                size="medium",
                shortcut="T",
                on_click=enter,
                args=[lesson, view.page, view.link, visit.prediction],
            )
            if number == len(siblings):
                st.button("All lessons", size="medium", shortcut="N", on_click=leave, args=["lessons"])
            elif st.button("Next lesson", size="medium", shortcut="N"):
                ask(siblings[number])
            st.button("Close", key="lesson-close", size="medium", shortcut="X", on_click=leave)
        st.html(
            f'<div class="gv-lesson" role="status"><p>{escape(script.question)} {_verdict(visit)}</p>'
            f"<p><b>{escape(heading)}.</b> {escape(text)}</p></div>"
        )


def _verdict(visit: Visit) -> str:
    answer = visit.lesson.script.answer
    if visit.prediction is None:
        kind, text = "", f"Answer: {answer}"
    elif visit.prediction == answer:
        kind, text = "right", f"✓ Right: {answer}"
    else:
        kind, text = "wrong", f"✗ You said: {visit.prediction}. Answer: {answer}"
    return f'<mark class="{kind}">{escape(text)}</mark>'
