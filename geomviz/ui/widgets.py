"""Widgets made from declared settings. The workspace holds the values; a widget shows and changes them."""

import re
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from contextlib import nullcontext
from functools import partial
from typing import Any

import streamlit as st

from geomviz.core.errors import InputError, unknown
from geomviz.core.result import Finding
from geomviz.core.settings import Setting, as_text
from geomviz.figures.html import findings_html
from geomviz.recipes.slices import SLICE_SETTINGS
from geomviz.ui.session import current
from geomviz.ui.tab.touches import given, is_outdated, note_replaced

_MOST_IN_HALF_A_ROW = 17
_TOGGLE = 5
"""In characters, like the room."""


def plain(text: str) -> str:
    """Text that Streamlit's Markdown will show as it is. Screen readers get the escapes, so use few."""
    return re.sub(r"[\\`*\[\]<>&$~#]|:(?=\S)|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", text)


def say(*findings: Finding) -> None:
    st.html(findings_html(findings))


def bound(key: str, value: Any, on_change: Callable[[Any], None]) -> dict[str, Any]:
    """The `key` and `on_change` arguments of a widget that shows `value`.

    If `on_change` refuses, the user gets the message, and what they typed stays in the widget, even
    through the closing of its popover, which makes Streamlit forget it.
    """
    session = current()
    shown: dict[str, Any] = session.kept("shown in widgets", dict)
    last: dict[tuple[str, object], Any] = session.kept("last entered", dict)
    sent = given(session)

    def give(new: Any) -> None:
        if sent.is_undrawn(key) and sent.last[key][1] != new:
            note_replaced(session, key, sent.last[key][1])
        st.session_state[key] = new
        sent.note(key, new)

    if key not in shown or shown[key] != value:
        if key in st.session_state and st.session_state[key] != value:
            note_replaced(session, key, st.session_state[key])
        shown[key] = value
        give(value)
        last.pop((key, session.workspace), None)
    elif key not in st.session_state:
        give(last.get((key, session.workspace), value))
    elif sent.is_undrawn(key):
        give(st.session_state[key])

    def changed() -> None:
        if is_outdated(session, key, st.session_state[key]):
            shown.pop(key, None)
            return
        with session.refusals():
            on_change(st.session_state[key])
            shown[key] = st.session_state[key]
        last.clear()
        last[key, session.workspace] = st.session_state[key]

    return {"key": key, "on_change": changed}


class Form:
    """A group of the workspace's settings. `own` are further names in it, which a page reads as text."""

    def __init__(self, group: str, declared: Mapping[str, Setting], own: Collection[str] = ()) -> None:
        self.group, self.declared = group, declared
        values = group_values(group, declared, own)
        self.changed = {name: value for name, value in values.items() if value != declared[name].default}

    def __getitem__(self, name: str) -> Any:
        return self.changed.get(name, self.declared[name].default)

    def text(self, name: str) -> str:
        return current().workspace.group(self.group).get(name, "").strip()

    def set(self, name: str, value: Any) -> None:
        """A link holds only what differs from its default."""
        setting = self.declared.get(name)
        text = as_text(setting.parse(value) if setting else value)
        if text == as_text(setting.default if setting else None):
            self.reset(name)
        else:
            current().update(self.group, {name: text})

    def reset(self, *names: str) -> None:
        current().reset(self.group, *(names or self.declared))

    def widgets(self, only: Iterable[str] | None = None, found: Mapping[str, Any] | None = None) -> None:
        """`found` is shown in place of the defaults."""
        names = list(self.declared if only is None else only)
        values = {name: self[name] for name in names} | {**(found or {})} | self.changed
        shown, changed = [self.declared[name] for name in names], self.changed.keys() & names
        group_widgets(self.group, shown, values, changed, self.set, partial(self.reset, *names))


def group_values(group: str, declared: Mapping[str, Setting], own: Collection[str] = ()) -> dict[str, Any]:
    """The group's settings, checked. One that a link got wrong is dropped, with a message."""
    session, values = current(), {}
    for name, text in session.workspace.group(group).items():
        try:
            if name in declared:
                values[name] = declared[name].parse(text)
            elif name not in own:
                raise unknown(f"{group} setting", name, [*declared, *own])
        except InputError as error:
            session.notices.append(Finding(str(error), "fault"))
            session.amend(session.workspace.without_settings(group, name))
    return values


def switch(group: str, name: str, options: Mapping[str, str], always: bool = False) -> str:
    """A row of buttons that chooses what a page shows.

    The first is the default, which a link names only if `always`.
    """
    session, first = current(), next(iter(options))
    chosen = session.workspace.group(group).get(name, first)
    if chosen not in options:
        session.notices.append(Finding(str(unknown(name, chosen, options)), "fault"))
        session.amend(session.workspace.without_settings(group, name))
        chosen = first

    def choose(value: str) -> None:
        session.reset(group, name) if value == first and not always else session.update(group, {name: value})

    st.segmented_control(
        name.capitalize(),
        options,
        format_func=options.__getitem__,
        required=True,
        label_visibility="collapsed",
        width="stretch",
        **bound(f"{group}.{name}", chosen, choose),
    )
    return chosen


def group_widgets(
    group: str,
    shown: Sequence[Setting],
    values: Mapping[str, Any],
    changed: Collection[str],
    store: Callable[[str, Any], None],
    reset: Callable[[], None],
) -> None:
    """The ordinary settings two to a row, and the advanced ones behind a button."""
    advanced = [setting for setting in shown if setting.advanced]
    with st.container(horizontal=True, vertical_alignment="bottom", gap="xsmall", key=f"settings-{group}"):
        setting_widgets(group, [setting for setting in shown if not setting.advanced], values, store)
        if not advanced:
            return
        edits = sum(setting.name in changed for setting in advanced)
        word = "Model" if any(setting.name in SLICE_SETTINGS for setting in advanced) else "More"
        with st.container(key=f"counted-{group}", gap=None):
            # A popover with another label is another popover, and closed. So the count stands apart.
            more = st.popover(f"{word} settings", key=f"more-{group}", on_change="rerun", width="stretch")
            if edits:
                st.html(f'<span class="gv-changed">{edits} changed</span>')
    if more.open:
        with (
            more,
            st.container(
                horizontal=True, vertical_alignment="bottom", width=440, key=f"settings-more-{group}"
            ),
        ):
            setting_widgets(group, advanced, values, store)
            st.button("Reset all", key=f"reset-{group}", on_click=reset, disabled=not changed)


def setting_widgets(
    group: str, shown: Iterable[Setting], values: Mapping[str, Any], store: Callable[[str, Any], None]
) -> None:
    for setting in shown:
        key, value = f"{group}.{setting.name}", values[setting.name]
        room = _MOST_IN_HALF_A_ROW - _TOGGLE * (setting.type is bool)
        is_wide = max(map(len, [*setting.label.split(), as_text(value)])) > room
        with st.container(key=f"wide-{key}") if is_wide else nullcontext():
            setting_widget(setting, value, key, partial(store, setting.name))
        _refusal_beside(key)


def _refusal_beside(key: str) -> None:
    """Until the next change. It stays among the page's notices if its field is no longer on screen."""
    session = current()
    refusals: dict[str, tuple[Finding, object]] = session.kept("refused", dict)
    if (refused := refusals.get(key)) and refused[1] is session.workspace:
        session.notices[:] = [notice for notice in session.notices if notice != refused[0]]
        with st.container(key=f"refused-{key}"):
            say(refused[0])


def setting_widget(setting: Setting, value: Any, key: str, store: Callable[[Any], None]) -> None:
    label, hint = setting.label, plain(setting.help)

    def binding(shown: Any) -> dict[str, Any]:
        def enter(entered: Any) -> None:
            """After a refusal, which quotes it, the field goes back to the value in use."""
            session = current()
            refused: dict[str, Any] = session.kept("refused", dict)
            refused.clear()
            try:
                store(setting.parse(entered))
            except InputError as error:
                st.session_state[key] = shown
                refused[key] = Finding(str(error), "fault"), session.workspace
                raise

        return bound(key, shown, enter)

    if setting.type is bool:
        st.toggle(label, help=hint, width="stretch", **binding(value))
    elif setting.named:
        options = dict.fromkeys(
            as_text(choice) or "none" for choice in (*(setting.choices or setting.named), value)
        )
        is_open = not setting.choices
        st.selectbox(
            label, options, help=hint, accept_new_options=is_open, **binding(as_text(value) or "none")
        )
    elif setting.type is int and setting.high < 2**53:
        step = int(setting.step or 1)
        st.number_input(label, int(setting.low), int(setting.high), step=step, help=hint, **binding(value))
    elif setting.type is float and setting.step:
        low, high = float(setting.low), float(setting.high)
        st.number_input(
            label, low, high, step=setting.step, format="%.9g", help=hint, **binding(float(value))
        )
    else:
        st.text_input(label, help=hint, placeholder="not set", **binding(as_text(value)))
