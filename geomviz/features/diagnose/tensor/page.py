"""The "My tensor looks wrong" tab of Diagnose."""

from contextlib import suppress
from functools import partial
from typing import Any

import streamlit as st

from geomviz.core.errors import InputError
from geomviz.core.files import File
from geomviz.features.diagnose.tensor import diagnose_tensor
from geomviz.features.diagnose.tensor.examples import EXAMPLES
from geomviz.features.diagnose.tensor.hints import TensorSettings, settings_for, settings_in
from geomviz.formats.rknn import read_attribute
from geomviz.recipes.recipe import Recipe
from geomviz.ui.call import Call
from geomviz.ui.frame import Frame, download
from geomviz.ui.model_picker import model_picker
from geomviz.ui.session import current
from geomviz.ui.widgets import bound, group_widgets, settings_of

_SETTINGS = "diagnose_tensor"
_INPUT = "diagnose_dump"
_UPLOAD = "tensor dump"


def page() -> None:
    session = current()
    frame = Frame("What a dump's bytes hold, and what was done to the photo above on the way there.")
    settings = settings_of(TensorSettings, _SETTINGS)
    with frame.controls:
        dump, fields, model = _dump(), st.container(), _model()
    call = Call(diagnose_tensor, dump, image=session.photo, model=model, **settings.changed())
    report = partial(session.cached, "tensor diagnosis", (dump, session.photo.key, model, settings), call.run)

    def choices_of(rank: int) -> dict[str, Any]:
        storage = report().result.readings[rank].storage
        return settings_for(storage.layout, storage.dtype.name)

    def adopt(pick: str, _x: float, _y: float) -> None:
        with session.refusals():
            session.update(_SETTINGS, choices_of(int(pick)))

    shown = frame.show(call, report=report, on_pick=adopt)
    with fields:
        _fields(settings, choices_of(0) if shown and shown.result.readings else {})
    if not session.kept(_UPLOAD, list):
        download(f"Download the example, {dump.name}", lambda: dump.data, dump.name)


def _fields(settings: TensorSettings, found: dict[str, Any]) -> None:
    """Each shows what was set by hand, or else what the attribute line says, or else what was found."""
    session, chosen, values = current(), settings.changed(), vars(settings) | found
    with suppress(InputError):  # There is no line, or the page shows what is wrong with it.
        values |= settings_in(read_attribute(settings.attribute))

    def store(name: str, value: Any) -> None:
        if value in (None, ""):
            session.reset(_SETTINGS, name)
        else:
            session.update(_SETTINGS, {name: value})

    declared = list(TensorSettings.declared().values())
    group_widgets(_SETTINGS, declared, values | chosen, chosen, store, partial(session.reset, _SETTINGS))


def _dump() -> File:
    """The uploaded dump, or else an example made from the current photo."""
    session = current()
    uploaded: list[File] = session.kept(_UPLOAD, list)

    def upload() -> None:
        file = st.session_state["tensor-file"]
        uploaded[:] = [File(file.name, file.getvalue())] if file else []

    def choose(name: str) -> None:
        uploaded.clear()
        session.update(_INPUT, {"example": name})
        session.reset(_SETTINGS)

    example = session.group(_INPUT).get("example", "")
    example = example if example in EXAMPLES else next(iter(EXAMPLES))
    st.file_uploader("Dump", key="tensor-file", on_change=upload, label_visibility="collapsed")
    st.selectbox(
        "Example dump",
        EXAMPLES,
        index=None,
        format_func=lambda name: f"Example: {EXAMPLES[name][0]}",
        placeholder="or an example",
        label_visibility="collapsed",
        **bound("tensor-example", None if uploaded else example, choose),
    )
    session.shows_upload |= bool(uploaded)
    make = partial(EXAMPLES[example][1], session.photo)
    return uploaded[0] if uploaded else session.cached("tensor example", (example, session.photo.key), make)


def _model() -> Recipe | None:
    session = current()
    wanted = session.group(_INPUT).get("compare") == "true"
    binding = bound("tensor-compare", wanted, lambda on: session.update(_INPUT, {"compare": on}))
    compared = st.toggle("Compare with a model's tensor", **binding)
    return model_picker(default="yolo", folded=True) if compared else None
