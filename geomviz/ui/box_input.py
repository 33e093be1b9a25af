"""Boxes from pasted text or a table, and the controls for how a box file is read."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import streamlit as st

from geomviz.core.errors import InputError
from geomviz.core.files import File
from geomviz.core.result import Finding
from geomviz.core.settings import Setting
from geomviz.formats.boxes.annotations import Annotations
from geomviz.formats.boxes.reading import FORM_TITLES, FORMAT_TITLES, UNIT_TITLES, Reading, Undecided
from geomviz.formats.inputs import BoxFile, load_annotations
from geomviz.geometry.boxes import Boxes
from geomviz.pixels.photo import Photo
from geomviz.recipes.presets import DEFAULT_MODEL, PRESETS
from geomviz.ui.box_table import box_table
from geomviz.ui.chosen_model import ChosenModel
from geomviz.ui.session import current
from geomviz.ui.widgets import bound, plain, say, setting_widget
from geomviz.workspace.boxes import PASTED, BoxState, BoxUpload
from geomviz.workspace.models import named_model, served
from geomviz.workspace.state import Workspace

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


class WholeFile(NamedTuple):
    arguments: dict[str, Any]
    """Of the Boxes feature."""
    annotations: Annotations


def box_editor() -> None:
    editor = st.popover("Edit boxes", key="box-editor", on_change="rerun")
    if editor.open:
        with editor, st.container(width=560):
            _editor(current().workspace.box_state)


def box_question() -> None:
    """Why the box file's boxes are not shown, with the choice that would settle it."""
    workspace = current().workspace
    waiting = workspace.box_state.waiting
    if waiting and not _is_used_whole(waiting, workspace):
        with st.container(key="box-question", border=True, gap="xsmall"):
            _problem(waiting, "question")


def _is_used_whole(upload: BoxUpload, workspace: Workspace) -> bool:
    """Whether the page takes all of the file's images, so that none need be picked."""
    if workspace.page == "boxes" and workspace.group("boxes").get("one_image") != "true":
        return (
            isinstance(upload.problem, Undecided) and upload.problem.choice == "entry" and bool(whole_file())
        )
    return workspace.page == "audit" and len(upload.entries) > 1


def whole_file() -> WholeFile | None:
    """The chosen file with all its images. None if it has only one, or cannot be read yet."""
    session, file = current(), chosen_file()
    if file is None:
        return None
    key = (file.source, file.names, file.model, file.reading, session.photo.size)
    return session.cached("boxes file", key, partial(_whole_file, file, session.photo))


def _whole_file(file: BoxFile, photo: Photo) -> WholeFile | None:
    read = replace(file.reading, entry="", frame="auto").changed()
    whole = BoxFile(file.source, file.names, file.model, **read)
    arguments = {"file": file.source, "names": file.names, "model": file.model, "read": read or None}
    # The photo lends its size only if the numbers cannot do without one.
    for size in (None, f"{photo.size[0]}x{photo.size[1]}"):
        try:
            annotations = load_annotations(whole, size)
        except InputError:
            continue
        many = len(annotations.image_names) > 1
        return WholeFile(arguments | {"image": size}, annotations) if many else None
    return None


def chosen_file(edited_too: bool = False) -> BoxFile | None:
    """The uploaded or pasted boxes, readable or not, until the boxes are edited."""
    state = current().workspace.box_state
    counts = edited_too or state.waiting or state.origin == "file"
    return state.box_file(state.latest) if state.latest and counts else None


def reading_widgets(
    group: str, reading: Reading, store: Callable[[str, Any], None], shown: Iterable[Setting] | None = None
) -> None:
    """A widget for each setting of `Reading`, or for those `shown`."""
    for setting in Reading.declared().values() if shown is None else shown:
        key, value, keep = (
            f"{group}.{setting.name}",
            getattr(reading, setting.name),
            partial(store, setting.name),
        )
        if setting.choices:
            binding = bound(key, value, keep)
            st.selectbox(
                setting.label, setting.choices, format_func=_title, help=plain(setting.help), **binding
            )
        else:
            setting_widget(setting, value, key, keep)


def _problem(waiting: BoxUpload, place: str) -> None:
    """`place` keeps the widgets' keys apart."""
    problem = waiting.problem
    if isinstance(problem, Undecided):
        say(Finding(problem.question, "warning"))
    else:
        say(Finding(str(problem), "fault"))
    with st.container(horizontal=True, vertical_alignment="bottom", gap="xsmall"):
        if isinstance(problem, Undecided) and problem.choice == "entry":
            _entry_picker(waiting, place)
        elif isinstance(problem, Undecided):
            for option in problem.options:
                _answer(problem.choice, option, f"box-{place}-{option}")
        elif place == "question":
            how = st.popover("How it was read", key="box-how", on_change="rerun")
            if how.open:
                with how, st.container(width=560):
                    _reading_controls(waiting, "question")
        forget = partial(current().change, Workspace.without_waiting_boxes)
        st.button("Keep my boxes", key=f"box-{place}-keep", on_click=forget, type="tertiary")


def _answer(choice: str, option: str | int, key: str) -> None:
    if option == "model":
        st.button("Pixels of Qwen2.5-VL’s input", key=key, on_click=_choose_model, args=["qwen2.5-vl"])
    else:
        st.button(plain(_title(option)), key=key, on_click=_choose, args=[choice, option])


def _title(option: Any) -> str:
    title = str((FORMAT_TITLES | UNIT_TITLES | _TITLES).get(option, option)).removeprefix("a ")
    return FORM_TITLES.get(option) or title[:1].upper() + title[1:]


def _choose(choice: str, value: Any) -> None:
    current().change(Workspace.with_reading, **{choice: value})


def _choose_model(name: str | None) -> None:
    """The model of the Crops page keeps the settings that it has there."""
    on_page = ChosenModel("model", DEFAULT_MODEL).recipe()
    _choose("model", on_page if name == on_page.name else named_model(name) if name else None)


def _entry_picker(upload: BoxUpload, place: str) -> None:
    names, entry = upload.entries, upload.reading.entry
    st.selectbox(
        f"Image in the file, of {len(names):,}",
        dict.fromkeys([*names[:_MOST_ENTRIES], *([entry] if entry else [])]),
        index=None,
        placeholder="Pick an image, or type its name",
        accept_new_options=len(names) > _MOST_ENTRIES,
        width=420,
        **bound(f"box-{place}-entry", entry or None, lambda name: _choose("entry", name or "")),
    )


def _editor(state: BoxState) -> None:
    table, paste, how = st.tabs(["Table", "Paste", "How it was read"], key="box-tabs", on_change="rerun")
    if table.open:
        with table:
            box_table()
            clear = partial(current().set_boxes, Boxes.of())
            st.button("Remove all boxes", on_click=clear, disabled=not len(state.boxes))
    if paste.open:
        with paste:
            _paste_box(state)
    if how.open:
        with how:
            if state.latest:
                _outcome(state, "how")
                _reading_controls(state.latest, "how")
            else:
                st.caption("Open a box file, with its class names if it has any, or paste some boxes.")


def _outcome(state: BoxState, place: str) -> None:
    """How the file was read, or why it was not."""
    if state.waiting:
        _problem(state.waiting, place)
    elif state.origin == "file":
        say(*state.findings)
    else:
        say(Finding("The boxes have been edited. A change here reads them again, without the edits."))


def _paste_box(state: BoxState) -> None:
    def read(text: str) -> None:
        if text.strip():
            current().change(Workspace.with_box_file, File(PASTED, text.encode(errors="replace")))

    pasted = state.latest.file if state.latest and state.latest.file.name == PASTED else None
    st.text_area(
        "Numbers, a printout, a model's reply, or any box file's text",
        placeholder=_PASTE_HINT,
        height=190,
        **bound("box-paste", pasted.data.decode(errors="replace") if pasted else "", read),
    )
    if pasted:
        _outcome(state, "paste")
    st.button("Read boxes", on_click=lambda: read(st.session_state["box-paste"]), type="primary")


def _reading_controls(upload: BoxUpload, place: str) -> None:
    problem = upload.problem
    if len(upload.entries) > 1 and not (isinstance(problem, Undecided) and problem.choice == "entry"):
        _entry_picker(upload, f"{place}-controls")
    with st.container(horizontal=True, gap="xsmall", key=f"settings-more-reading-{place}"):
        settings = [setting for name, setting in Reading.declared().items() if name != "entry"]
        reading_widgets(f"box-{place}", upload.reading, _choose, settings)
        model = upload.model.name if upload.model else None
        on_page = ChosenModel("model", DEFAULT_MODEL).recipe().name
        st.selectbox(
            "Output of",
            dict.fromkeys([model or on_page, on_page, *served, *PRESETS]),
            index=None,
            placeholder="no model",
            help="The model that wrote these boxes. They are mapped back from its input.",
            **bound(f"box-{place}-model", model, _choose_model),
        )
