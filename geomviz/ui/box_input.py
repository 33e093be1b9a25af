"""Boxes from a file, pasted text or a table, with the controls for how a file is read."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import streamlit as st

from geomviz.core.errors import InputError
from geomviz.core.files import File
from geomviz.core.result import Finding
from geomviz.formats.boxes.reading import FORM_TITLES, FORMAT_TITLES, UNIT_TITLES, Reading, Undecided
from geomviz.formats.inputs import BoxFile
from geomviz.geometry.boxes import Boxes
from geomviz.recipes.presets import DEFAULT_MODEL, PRESETS, preset
from geomviz.recipes.recipe import Recipe
from geomviz.ui.box_source import PASTED, BoxSource
from geomviz.ui.box_table import box_table
from geomviz.ui.chosen_model import ChosenModel
from geomviz.ui.session import current
from geomviz.ui.widgets import bound, on_new_files, plain, say

_MOST_ENTRIES = 5000
_TITLES: dict[Any, str] = {
    "xy": "x first",
    "yx": "y first",
    "second": "score second",
    "last": "score last",
    "stored": "stored, before the EXIF turn",
    "declared": "declared size",
}
_PASTE_HINT = """172 16 411 309 cup 0.97

tensor([[172., 16., 411., 309.]])

[{"box_2d": [40, 287, 772, 685], "label": "cup"}]"""


def box_controls() -> None:
    """The box widgets of the input bar."""
    st.file_uploader(
        "Boxes",
        accept_multiple_files=True,
        label_visibility="collapsed",
        width=215,
        **on_new_files("box-file", _uploaded),
    )
    editor = st.popover("Edit boxes", key="box-editor", on_change="rerun")
    if editor.open:
        with editor, st.container(width=560):
            _editor(_source())


def box_question() -> None:
    """Why the box file's boxes are not shown, with the choice that would settle it."""
    source = _source()
    if source.problem and not source.edited:
        with st.container(key="box-question", border=True, gap="xsmall"):
            _outcome(source, "question")


def photo_changed() -> None:
    """Read the box file again for the session's new photo."""
    _source().photo_changed()


def chosen_file() -> BoxFile | None:
    """The uploaded or pasted boxes, readable or not, until the boxes are edited."""
    return _source().box_file()


def _source() -> BoxSource:
    session = current()
    return session.kept("box source", lambda: BoxSource(session))


def _uploaded() -> None:
    uploads = st.session_state["box-file"] or []
    _source().upload([(upload.file_id, File(upload.name, upload.getvalue())) for upload in uploads])


def _outcome(source: BoxSource, place: str) -> None:
    """How the file was read, or why it was not. `place` keeps the widgets' keys apart."""
    problem = source.problem
    if problem is None:
        say(*source.session.box_findings)
        return
    say(Finding(problem.question if isinstance(problem, Undecided) else str(problem), "warning"))
    with st.container(horizontal=True, vertical_alignment="bottom", gap="xsmall"):
        if isinstance(problem, Undecided) and problem.choice == "entry":
            _entry_picker(source, source.named_raw().image_names, place)
        elif isinstance(problem, Undecided):
            for option in problem.options:
                _answer(problem.choice, option, f"box-{place}-{option}")
        st.button("Keep my boxes", key=f"box-{place}-keep", on_click=source.forget, type="tertiary")


def _answer(choice: str, option: str | int, key: str) -> None:
    if option == "model":
        st.button("Pixels of Qwen2.5-VL’s input", key=key, on_click=_choose_model, args=["qwen2.5-vl"])
    else:
        st.button(_title(option), key=key, on_click=_choose, args=[choice, option])


def _title(option: Any) -> str:
    title = str((FORMAT_TITLES | UNIT_TITLES | _TITLES).get(option, option)).removeprefix("a ")
    return FORM_TITLES.get(option) or title[0].upper() + title[1:]


def _choose(choice: str, value: Any) -> None:
    _source().choose(**{choice: value})


def _crops_model() -> Recipe:
    return ChosenModel("model", DEFAULT_MODEL).recipe()


def _choose_model(name: str | None) -> None:
    """The model of the Crops page keeps the settings that it has there."""
    on_page = _crops_model()
    _source().choose_model(on_page if name == on_page.name else preset(name) if name else None)


def _entry_picker(source: BoxSource, names: Sequence[str], place: str) -> None:
    entry = source.used.entry if source.used else None
    st.selectbox(
        f"Image in the file, of {len(names):,}",
        dict.fromkeys([*names[:_MOST_ENTRIES], *([entry] if entry else [])]),
        index=None,
        placeholder="Pick an image, or type its name",
        accept_new_options=len(names) > _MOST_ENTRIES,
        width=420,
        **bound(f"box-{place}-entry", entry, lambda name: source.choose(entry=name or "")),
    )


def _editor(source: BoxSource) -> None:
    table, paste, how = st.tabs(["Table", "Paste", "How it was read"], key="box-tabs", on_change="rerun")
    if table.open:
        with table:
            box_table()
            st.button("Remove all boxes", on_click=_clear, disabled=not len(source.session.boxes))
    if paste.open:
        with paste:
            _paste_box(source)
    if how.open:
        with how:
            _reading_controls(source)


def _clear() -> None:
    current().set_boxes(Boxes.of())


def _paste_box(source: BoxSource) -> None:
    kept: dict[str, str] = source.session.kept("pasted boxes", lambda: {"text": "", "refusal": ""})

    def read(text: str) -> None:
        kept.update(text=text, refusal="")
        try:
            source.paste(text)
        except InputError as error:
            kept["refusal"] = str(error)

    st.text_area(
        "Numbers, a printout, a model's reply, or any box file's text",
        placeholder=_PASTE_HINT,
        height=190,
        **bound("box-paste", kept["text"], read),
    )
    if kept["refusal"]:
        say(Finding(kept["refusal"], "fault"))
    elif source.file and source.file.name == PASTED and not source.edited:
        _outcome(source, "paste")
    st.button("Read boxes", on_click=lambda: read(st.session_state["box-paste"]), type="primary")


def _reading_controls(source: BoxSource) -> None:
    if source.file is None:
        st.caption("Upload a box file, with its class names if it has any, or paste some boxes.")
        return
    if source.edited:
        say(Finding("The boxes have been edited. A change here reads the file again, without the edits."))
    else:
        _outcome(source, "how")
    names = source.named_raw().image_names
    if len(names) > 1 and source.used:
        _entry_picker(source, names, "how")
    with st.container(horizontal=True, gap="xsmall", key="settings-more-reading"):
        for name, setting in Reading.declared().items():
            if setting.choices:
                st.selectbox(
                    setting.label,
                    setting.choices,
                    format_func=_title,
                    help=plain(setting.help),
                    **bound(f"box-{name}", getattr(source.chosen, name), partial(_choose, name)),
                )
        st.selectbox(
            "Output of",
            dict.fromkeys([_crops_model().name, *PRESETS]),
            index=None,
            placeholder="no model",
            help="The model that wrote these boxes. They are mapped back from its input.",
            **bound("box-model", source.model.name if source.model else None, _choose_model),
        )
