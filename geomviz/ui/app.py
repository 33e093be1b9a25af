"""The frame around every page: navigation, the input bar, messages and the URL."""

from functools import partial
from importlib import import_module
from pathlib import Path

import streamlit as st

from geomviz.figures.html import STYLE
from geomviz.ui import links
from geomviz.ui.lesson_card import lesson_card
from geomviz.ui.photo_input import input_bar
from geomviz.ui.session import current
from geomviz.ui.widgets import say

PAGES = ("crops", "pyramid", "boxes", "window", "layout", "compare", "diagnose", "audit", "lessons")
_HERE = Path(__file__).parent
_STYLE = f"<style>{STYLE}{(_HERE / 'app.css').read_text('utf-8')}</style>"


def page_named(name: str) -> st.Page:
    return st.Page(partial(_run, name), title=name.capitalize(), url_path=name, default=name == PAGES[0])


def _run(name: str) -> None:
    import_module(f"geomviz.ui.pages.{name}").page()


def main() -> None:
    page = st.navigation([page_named(name) for name in PAGES], position="top")
    st.set_page_config(f"{page.title} · geomviz", str(_HERE / "icon.svg"), layout="wide")
    st.logo(str(_HERE / "logo.svg"))
    st.html(_STYLE)
    is_new = "session" not in st.session_state
    session = current()
    if is_new:
        links.follow(session, st.query_params.to_dict())
    if destination := session.destination:
        session.destination = None
        st.switch_page(page_named(destination), query_params=links.link_of(session))
    input_bar()
    lesson_card(page.title.lower())
    notices = st.container(key="notices")
    session.shows_upload = False
    page.run()
    with notices:
        say(*dict.fromkeys(session.notices))
    session.notices.clear()
    links.publish(session)
