"""The frame around every page: navigation, the input bar, messages and the URL."""

from importlib import import_module
from pathlib import Path

import streamlit as st

from geomviz.app.lesson_card import lesson_card
from geomviz.core import errors, registry
from geomviz.figures.html import STYLE
from geomviz.geometry.boxes import Boxes
from geomviz.pixels.photo import Photo
from geomviz.ui import links, selectors
from geomviz.ui.photo_input import input_bar
from geomviz.ui.session import Session, current
from geomviz.ui.widgets import say

PAGES = (*registry.PAGES, "lessons")
_HERE = Path(__file__).parent
_STYLE = f"<style>{STYLE}{selectors.filled((_HERE / 'app.css').read_text('utf-8'))}</style>"


def main() -> None:
    errors.interface = "page"
    pages = {
        name: st.Page(_nothing, title=name.capitalize(), url_path=name, default=name == PAGES[0])
        for name in PAGES
    }
    page = st.navigation(list(pages.values()), position="top")
    st.set_page_config(f"{page.title} · geomviz", str(_HERE / "icon.svg"), layout="wide")
    st.logo(str(_HERE / "logo.svg"))
    st.html(_STYLE)
    is_new = "session" not in st.session_state
    session = current()
    if is_new:
        links.follow(session, st.query_params.to_dict())
    if destination := session.destination:
        session.destination = None
        st.switch_page(pages[destination], query_params=links.link_of(session))
    input_bar()
    _under_the_bar(page.title.lower(), session, session.photo, session.boxes)


@st.fragment
def _under_the_bar(name: str, session: Session, photo: Photo, boxes: Boxes) -> None:
    """A change in here redraws only this, unless it outdates what the bar was drawn with."""
    if current() is not session or session.destination or (session.photo, session.boxes) != (photo, boxes):
        st.rerun()
    lesson_card(name)
    notices = st.empty()
    session.shows_upload = False
    import_module("geomviz.app.gallery" if name == "lessons" else f"geomviz.features.{name}.page").page()
    if session.notices:
        with notices.container(key="notices"):
            say(*dict.fromkeys(session.notices))
    session.notices.clear()
    links.publish(session)


def _nothing() -> None:
    """Navigation only chooses the page. A fragment cannot run a `st.Page` again, so it calls the module."""
