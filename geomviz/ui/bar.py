"""The bar over every page: the door for files, the image and its boxes, what is in use, undo and sharing."""

from collections.abc import Iterable
from html import escape

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from geomviz.core.words import count, size_text
from geomviz.pixels import examples
from geomviz.ui import box_input
from geomviz.ui.session import current
from geomviz.ui.share import share
from geomviz.ui.tab.component import door
from geomviz.ui.tab.touches import given
from geomviz.ui.widgets import bound, plain
from geomviz.workspace.in_use import Item, in_use
from geomviz.workspace.links import photo_named
from geomviz.workspace.state import Workspace


def input_bar() -> DeltaGenerator:
    """Returns the place for `undo_buttons`."""
    workspace = current().workspace
    photo = workspace.photo
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall", key="input-bar"):
        door(folder="Folder")
        st.selectbox(
            "Example photo",
            [examples.PREFIX + name for name in examples.EXAMPLES],
            index=None,
            format_func=lambda name: f"Example: {name.removeprefix(examples.PREFIX)}",
            placeholder="Example",
            label_visibility="collapsed",
            width=170,
            **bound("example", photo.name if workspace.is_example else None, _named),
        )
        st.text_input(
            "Size, as width x height",
            placeholder="or a size: 1280x720",
            label_visibility="collapsed",
            width=145,
            **bound("size", photo.name if photo.stand_in else "", _named),
        )
        box_input.box_editor()
        st.html(_description(workspace), width="stretch")
        _in_use(workspace)
        steps = st.container(horizontal=True, gap=None, width="content", key="steps", wrap=False)
        share()
    box_input.box_question()
    if workspace.waiting_config:
        from geomviz.ui.config_input import config_question

        config_question(workspace.waiting_config)
    return steps


def shown_in_bar(workspace: Workspace) -> tuple[object, ...]:
    """The bar must be drawn again when one of these changes."""
    names = [(item.role, item.name) for item in in_use(workspace)]
    one_image = workspace.group("boxes").get("one_image")
    return one_image, workspace.page, workspace.photo, workspace.box_state, workspace.waiting_config, names


def undo_buttons() -> None:
    session = current()
    for name, steps, act in (
        ("undo", session.history.past, session.undo),
        ("redo", session.history.future, session.redo),
    ):
        label = f"{name.title()} {plain(steps[-1].name)}" if steps else name.title()
        icon = f":material/{name}:"
        st.button(label, name, on_click=act, disabled=not steps, icon=icon, type="tertiary", wrap=False)
    st.html(f'<span class="gv-resumed" data-given="{given(session).total}">{session.resumed}</span>')


def item_rows(items: Iterable[Item], place: str) -> None:
    """`place` keeps the buttons' keys apart."""
    for number, item in enumerate(items):
        with st.container(horizontal=True, vertical_alignment="center", gap="xsmall", wrap=False):
            st.html(f'<p class="gv-item"><small>{item.role}</small> {escape(item.name)}</p>', width="stretch")
            key = f"remove-{place}-{number}"
            st.button("Remove", key, on_click=current().change, args=[item.remove], type="tertiary")


def _named(text: str | None) -> None:
    if text:
        session = current()
        session.workspace = session.workspace.with_photo(photo_named(text))


def _in_use(workspace: Workspace) -> None:
    items = list(in_use(workspace))
    menu = st.popover("In use", key="in-use", on_change="rerun", type="tertiary")
    if not menu.open:
        return
    with menu, st.container(width=380, gap="xsmall"):
        item_rows(items, "bar")
        if not items:
            st.caption(
                "No files of yours yet. Drop a photo, boxes, class names, a config, a dump, a data set "
                "or a saved workspace anywhere on the page."
            )
        st.button("Start afresh", on_click=_start_afresh)


def _start_afresh() -> None:
    session = current()
    session.workspace = Workspace(page=session.workspace.page)
    session.commit("starting afresh")


def _description(workspace: Workspace) -> str:
    photo = workspace.photo
    names = [item.name for item in in_use(workspace) if item.role != "Not read yet"]
    if workspace.is_example:
        names.append(f"Photo: {examples.EXAMPLES[photo.name.removeprefix(examples.PREFIX)].credit}")
    elif photo.stand_in:
        names.append("a typed size, shown as a test pattern")
    turned = f", after EXIF orientation {photo.orientation}" if photo.orientation != 1 else ""
    given = escape(" · ".join(dict.fromkeys(names)))
    return (
        f'<div class="gv-input"><div><b>{size_text(photo.size)}</b> px{turned} · '
        f'{count(len(workspace.boxes), "box", "boxes")}</div><small title="{given}">{given}</small></div>'
    )
