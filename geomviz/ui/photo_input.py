"""The bar that chooses the image and its boxes, for all pages at once."""

from html import escape

import streamlit as st

from geomviz.core.files import File
from geomviz.core.words import count, size_text
from geomviz.pixels import examples
from geomviz.pixels.decode import as_photo
from geomviz.pixels.photo import Photo
from geomviz.ui import box_input
from geomviz.ui.links import photo_named
from geomviz.ui.session import Session, current
from geomviz.ui.widgets import bound


def input_bar() -> None:
    session = current()
    photo = session.photo
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall", key="input-bar"):
        _uploader()
        st.selectbox(
            "Example photo",
            [examples.PREFIX + name for name in examples.EXAMPLES],
            index=None,
            format_func=lambda name: f"Example: {name.removeprefix(examples.PREFIX)}",
            placeholder="Example",
            label_visibility="collapsed",
            width=175,
            **bound("example", photo.name if session.is_example else None, _named),
        )
        st.text_input(
            "Size, as width x height",
            placeholder="or a size: 1280x720",
            label_visibility="collapsed",
            width=150,
            **bound("size", photo.name if photo.stand_in else "", _named),
        )
        box_input.box_controls()
        st.html(_description(session), width="stretch")
    box_input.box_question()


def _use(photo: Photo) -> None:
    current().set_photo(photo)
    box_input.photo_changed()


def _named(text: str | None) -> None:
    if text:
        _use(photo_named(text))


def _uploader() -> None:
    """Each upload empties it, by a new key, so that it never shows a file other than the photo in use."""
    uploads = st.session_state.setdefault("photo uploads", 0)
    key = f"photo-file-{uploads}"

    def uploaded() -> None:
        if upload := st.session_state[key]:
            st.session_state["photo uploads"] = uploads + 1
            with current().refusals():
                _use(as_photo(File(upload.name, upload.getvalue())))

    st.file_uploader("Photo", key=key, on_change=uploaded, label_visibility="collapsed", width=215)


def _description(session: Session) -> str:
    photo = session.photo
    source = "a typed size, shown as a test pattern" if photo.stand_in else photo.name
    if session.is_example:
        source = f"Photo: {examples.EXAMPLES[photo.name.removeprefix(examples.PREFIX)].credit}"
    turned = f", after EXIF orientation {photo.orientation}" if photo.orientation != 1 else ""
    return (
        f'<div class="gv-input"><b>{size_text(photo.size)}</b> px{turned} · '
        f"{count(len(session.boxes), 'box', 'boxes')}<br><small>{escape(source)}</small></div>"
    )
