"""A lesson on screen: its question in a dialog, then its card above the live page."""

from dataclasses import replace
from functools import partial
from html import escape

import streamlit as st

from geomviz.core.result import Result
from geomviz.lessons.course import CLASS_OF, CLASSES, lesson_named
from geomviz.lessons.lesson import Lesson, Script
from geomviz.lessons.views import PageView
from geomviz.pixels import examples
from geomviz.ui.session import current
from geomviz.ui.widgets import plain
from geomviz.workspace.links import follow, link_of
from geomviz.workspace.state import GALLERY

_CHOICE_KEYS = "ASDF"
"""Not digits, as most choices are numbers, and Streamlit keeps C for itself."""


def lesson_card() -> None:
    """The card of the lesson under way, and the question that is being asked."""
    workspace = current().workspace
    if visit := workspace.lesson:
        _card(lesson_named(visit.slug), visit.prediction)
    if workspace.question:
        lesson = lesson_named(workspace.question)
        st.dialog(lesson.title, width="medium", on_dismiss=partial(ask, ""))(_question)(lesson)


def ask(slug: str) -> None:
    current().change(replace, question=slug)


def _enter(lesson: Lesson, view: PageView[Result], prediction: str | None) -> None:
    session = current()
    session.workspace = session.workspace.in_lesson(lesson.slug, follow(view.link, view.page)[0], prediction)


def _leave(page: str = "") -> None:
    current().change(lambda workspace: workspace.at(page or workspace.page).after_lesson())


def _is_showing(view: PageView[Result]) -> bool:
    """Whether nothing has been changed since the view was opened."""
    workspace = current().workspace
    link = {"image": examples.DEFAULT} | link_of(replace(workspace, lesson=None, tabs={}))
    return (workspace.page, link) == (view.page, view.link)


def _question(lesson: Lesson) -> None:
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
        _enter(lesson, lesson.view, next(iter(chosen), None))
        st.rerun()


def _card(lesson: Lesson, prediction: str | None) -> None:
    script = lesson.script
    siblings = CLASSES[CLASS_OF[lesson]]
    number = siblings.index(lesson) + 1
    label, view = "Back to the lesson's view", lesson.view
    heading, text = "Why", script.why
    if _is_showing(lesson.view):
        label, view = script.action, lesson.follow_up
    elif _is_showing(lesson.follow_up):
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
                on_click=_enter,
                args=[lesson, view, prediction],
            )
            if number == len(siblings):
                st.button("All lessons", size="medium", shortcut="N", on_click=_leave, args=[GALLERY])
            else:
                following = siblings[number].slug
                st.button("Next lesson", size="medium", shortcut="N", on_click=ask, args=[following])
            st.button("Close", key="lesson-close", size="medium", shortcut="X", on_click=_leave)
        verdict = _verdict(script, prediction)
        st.html(
            f'<div class="gv-lesson" role="status"><p>{escape(script.question)} {verdict}</p>'
            f"<p><b>{escape(heading)}.</b> {escape(text)}</p></div>"
        )


def _verdict(script: Script, prediction: str | None) -> str:
    answer = script.answer
    if prediction is None:
        kind, text = "", f"Answer: {answer}"
    elif prediction == answer:
        kind, text = "right", f"✓ Right: {answer}"
    else:
        kind, text = "wrong", f"✗ You said: {prediction}. Answer: {answer}"
    return f'<mark class="{kind}">{escape(text)}</mark>'
