"""Downloads. A click first runs the page, so that the file has whatever was typed just before it."""

import secrets
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any
from weakref import WeakValueDictionary

import streamlit as st
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import Route

from geomviz.core.errors import InputError
from geomviz.core.result import Finding
from geomviz.figures.report import Report
from geomviz.figures.theme import PAPERS, Theme
from geomviz.ui.session import current
from geomviz.ui.widgets import bound

_SCRIPT = Path(__file__).with_suffix(".js").read_text("utf-8")
_mount = st.components.v2.component("geomviz_download", js=_SCRIPT)
_TYPES = {"png": "image/png", "svg": "image/svg+xml", "pdf": "application/pdf", "gif": "image/gif"}
_HEADERS = {"Cache-Control": "no-store", "Content-Disposition": "attachment"}


@dataclass(frozen=True)
class _Offer:
    name: str
    mime: str
    make: Callable[[int | None], bytes]
    """Is told the player's frame, if there is a player."""
    token: str = field(default_factory=lambda: secrets.token_hex(16))


@dataclass
class _Downloads:
    """Of one session."""

    theme: Theme | None = None
    """Until one is chosen, figures follow the page."""
    clicked: str = ""
    offer: _Offer | None = None


_offers: WeakValueDictionary[str, _Offer] = WeakValueDictionary()


def download(
    label: str, make: Callable[[], bytes], name: str, mime: str = "application/octet-stream"
) -> None:
    """The file is made only on a click, outside the page's run, so `make` cannot use the session."""
    _button(label, _Offer(name, mime, lambda _: make()))


def report_downloads(name: str, report: Report[Any], moves: bool) -> None:
    """The figure in each format and in the chosen theme, and the numbers."""
    state = _state()
    theme: Theme = state.theme or ("dark" if st.context.theme.type == "dark" else "light")

    def render(kind: str, frame: int | None) -> bytes:
        return report.render(kind, theme=theme, frame=None if kind == "gif" else frame)

    with st.container(
        horizontal=True, width="content", gap="xxsmall", vertical_alignment="center", key="downloads"
    ):
        st.caption("Download", width="content")
        binding = bound("download-theme", theme, partial(setattr, state, "theme"))
        st.selectbox("Theme of downloads", PAPERS, label_visibility="collapsed", width=122, **binding)
        for kind, mime in _TYPES.items():
            if kind != "gif" or moves:
                _button(kind.upper(), _Offer(f"geomviz-{name}.{kind}", mime, partial(render, kind)))
        download("JSON", report.result.to_json, f"geomviz-{name}.json", "application/json")


def deliver() -> None:
    """After every button has been drawn: have the browser fetch the file that was clicked for."""
    state = _state()
    if state.clicked:
        text = f"{state.clicked} was not made, as the page no longer shows it."
        current().notices.append(Finding(text, "fault"))
        state.clicked = ""
    if (offer := state.offer) and offer.token in _offers:
        _mount(key="delivery", data={"url": f"geomviz-download/{offer.token}", "name": offer.name})
    else:
        state.offer = None


def _state() -> _Downloads:
    return current().kept("downloads", _Downloads)


def _button(label: str, offer: _Offer) -> None:
    state = _state()
    if state.clicked == offer.name:
        state.clicked, state.offer = "", offer
        _offers[offer.token] = offer
    st.button(label, key=f"download-{offer.name}", on_click=partial(setattr, state, "clicked", offer.name))


def _respond(request: Request) -> Response:
    if not (offer := _offers.pop(request.path_params["token"], None)):
        return PlainTextResponse("The server no longer has it. Click again.", 410)
    try:
        data = offer.make(request.path_params["frame"] or None)
    except InputError as error:
        return PlainTextResponse(str(error), 422)
    return Response(data, media_type=offer.mime, headers=_HEADERS)


# Any prefix matches, so the script's relative address works under a base path too. Frame 0 is none.
ROUTES = [Route("/{base:path}geomviz-download/{token}/{frame:int}", _respond)]
