"""The workspace that an address leads to: in a new tab, after a reload, or by a move to another page."""

from dataclasses import replace
from typing import TYPE_CHECKING

from geomviz.core.errors import InputError
from geomviz.core.result import Finding
from geomviz.workspace.links import Link, follow, holds_a_view, link_of, without_tracking
from geomviz.workspace.state import GALLERY, HOME, Workspace

if TYPE_CHECKING:
    from geomviz.lessons.lesson import Lesson


def arrival(
    link: Link, page: str, opening: Workspace | None = None, own: Workspace | None = None
) -> tuple[Workspace, list[Finding]]:
    """`own` is what the tab had before. It stays whole under its own address, and under a bare one."""
    link = without_tracking(link)
    if own and link in ({}, link_of(own, opening)):
        return _at(own, page), []
    if not link:
        return opening if opening and page == HOME else _at(opening or Workspace(), page), []
    mine = own.after_lesson() if own else None
    try:
        lesson = _lesson(link["lesson"]) if "lesson" in link else None
    except InputError as error:
        workspace, notices = follow(link, page, opening, mine)
        return workspace, [*notices, Finding(str(error), "fault")]
    if not lesson:
        return follow(link, page, opening, mine)
    before = mine or opening or Workspace()
    if page == GALLERY:
        workspace, notices = follow(link, page, opening, mine) if holds_a_view(link) else (before, [])
        return replace(workspace, page=page, question=lesson.slug), notices
    if not holds_a_view(link):
        link, page = {**link, **lesson.view.link}, lesson.view.page
    visit = own.lesson if own and own.lesson and own.lesson.slug == lesson.slug else None
    view, notices = follow(link, page, own=own if visit else None)
    return replace(view, lesson=visit) if visit else before.in_lesson(lesson.slug, view), notices


def moved(workspace: Workspace, page: str, link: Link, opening: Workspace | None = None) -> Workspace:
    """By the menu, which clears the address, or by Back and Forward, whose address may name a lesson."""
    slug = workspace.lesson.slug if workspace.lesson else None
    if page == GALLERY or not link or link.get("lesson") == slug:
        return _at(workspace, page)
    if "lesson" in link:
        return arrival(link, page, opening, workspace)[0]
    return workspace.at(page).after_lesson()


def _at(workspace: Workspace, page: str) -> Workspace:
    """Going to the gallery ends a lesson."""
    return workspace.at(page).after_lesson() if page == GALLERY else workspace.at(page)


def _lesson(slug: str) -> "Lesson":
    """The lessons import every feature, so they are loaded only once one is asked for."""
    from geomviz.lessons.course import lesson_named

    return lesson_named(slug)
