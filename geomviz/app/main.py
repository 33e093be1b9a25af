"""The frame around every page: navigation, the bar, messages and the address."""

from dataclasses import dataclass
from functools import partial
from html import escape
from importlib import import_module
from pathlib import Path

import streamlit as st
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import RedirectResponse
from starlette.routing import Route
from streamlit.delta_generator import DeltaGenerator

from geomviz.app.arrival import arrival, moved
from geomviz.app.batching import in_bursts
from geomviz.core import errors, registry
from geomviz.core.progress import listening
from geomviz.core.result import Finding
from geomviz.figures.html import STYLE
from geomviz.ui import downloads, selectors
from geomviz.ui.bar import input_bar, shown_in_bar, undo_buttons
from geomviz.ui.session import Session, current, history_of, opening
from geomviz.ui.tab import uploads
from geomviz.ui.tab.component import Earlier, tab_script
from geomviz.ui.viewer import feed, rasters
from geomviz.ui.widgets import say
from geomviz.workspace.history import History
from geomviz.workspace.links import Link, link_of
from geomviz.workspace.state import GALLERY

PAGES = (*registry.PAGES, GALLERY)


async def _to_first_page(request: Request) -> RedirectResponse:
    """Streamlit serves the first page at the root only, and says that its name is not found."""
    return RedirectResponse(f"./?{request.url.query}".removesuffix("?"))


ROUTES = [
    *feed.ROUTES,
    *rasters.ROUTES,
    *uploads.ROUTES,
    *downloads.ROUTES,
    *(Route(f"{base}/{PAGES[0]}", _to_first_page) for base in ("", "/{base:path}")),
]
MIDDLEWARE = [Middleware(in_bursts)]
_HERE = Path(__file__).parent
_STYLE = f"<style>{STYLE}{selectors.filled((_HERE / 'app.css').read_text('utf-8'))}</style>"
_GONE = Finding(
    "The server no longer has this tab's files: it was restarted, or the tab was away too long. "
    "The page shows what its address holds. Open the files again.",
    "warning",
)


@dataclass
class _Address:
    """What the tab's address was when the session began, and the page that it is on now."""

    link: Link
    first_page: str
    page: str
    answered: bool = False

    def open(self, session: Session, earlier: Earlier | None = None) -> None:
        """Once by the address alone, and again if the tab turns out to have had a workspace."""
        if self.answered:
            return
        history = history_of(earlier.key) if earlier else None
        workspace, notices = arrival(
            self.link, self.first_page, opening(), history.present if history else None
        )
        session.resume(history.then(workspace, "opening this address") if history else History(workspace))
        session.notices[:] = [_GONE, *notices] if earlier and earlier.had_files and not history else notices
        self.answered = earlier is not None


def main() -> None:
    errors.interface = "page"
    pages = {
        name: st.Page(_nothing, title=name.capitalize(), url_path=name, default=name == PAGES[0])
        for name in PAGES
    }
    title = st.navigation(list(pages.values()), position="top").title
    st.set_page_config(f"{title} · geomviz", str(_HERE / "icon.svg"), layout="wide")
    st.logo(str(_HERE / "logo.svg"))
    st.html(_STYLE)
    session, page, link = current(), title.lower(), st.query_params.to_dict()

    def begin() -> _Address:
        (address := _Address(link, page, page)).open(session)
        return address

    address = session.kept("address", begin)
    session.commit()
    if page != address.page:
        session.workspace = moved(session.workspace, page, link, opening())
        session.commit()
    uploads.take_in(session)
    # A link that leaves something out is not drawn until the tab has said whether it has the rest.
    asks = "without" in address.link
    tab_script(asks, address.answered, lambda earlier: address.open(session, earlier))
    if asks and not address.answered:
        return
    address.page = session.workspace.page
    if address.page != page:
        st.switch_page(pages[address.page], query_params=link)  # so that Back finds this page's own address
    _under_the_bar(input_bar(), shown_in_bar(session.workspace))


@st.fragment
def _under_the_bar(steps: DeltaGenerator, in_bar: tuple[object, ...]) -> None:
    """A change in here redraws only this, unless it outdates what the bar was drawn with."""
    session = current()
    session.commit()
    workspace = session.workspace
    if shown_in_bar(workspace) != in_bar:
        st.rerun()
    if workspace.lesson or workspace.question:
        import_module("geomviz.app.lesson_card").lesson_card()
    notices, name = st.empty(), workspace.page
    with listening(partial(_show_progress, notices)):
        import_module("geomviz.app.gallery" if name == GALLERY else f"geomviz.features.{name}.page").page()
    with steps:
        undo_buttons()
    downloads.deliver()
    if session.notices:
        with notices.container(key="notices"):
            say(*dict.fromkeys(session.notices))
    session.notices.clear()
    _write_address(session, name)


def _write_address(session: Session, page: str) -> None:
    """`st.query_params` is out of date in a run that was asked for before the last one's address arrived."""
    link, last = link_of(session.workspace, opening()), session.kept("last address", dict[str, Link])
    if link != st.query_params.to_dict() or link != last.get(page, link):
        st.query_params.from_dict(link)
    last.clear()
    last[page] = link


def _show_progress(place: DeltaGenerator, words: str, share: float | None) -> None:
    if words:
        pill = f'<div class="gv-status" role="status" style="--share: {share or 0:.3f}">{escape(words)}</div>'
        place.html(pill)
    else:
        place.empty()


def _nothing() -> None:
    """Navigation only chooses the page. A fragment cannot run a `st.Page` again, so it calls the module."""
