"""The "My tensor looks wrong" tab of Diagnose."""

from functools import partial

import streamlit as st

from geomviz.analysis.diagnose.tensor.diagnosis import TensorDiagnosis
from geomviz.analysis.diagnose.tensor.examples import EXAMPLES
from geomviz.analysis.diagnose.tensor.hints import TensorSettings, settings_for
from geomviz.api.call import Call
from geomviz.api.diagnose_tensor import diagnose_tensor
from geomviz.core.files import File
from geomviz.recipes.recipe import Recipe
from geomviz.ui.frame import Frame, download
from geomviz.ui.model_picker import model_picker
from geomviz.ui.session import current
from geomviz.ui.widgets import bound, settings_form

_SETTINGS = "diagnose_tensor"
_INPUT = "diagnose_dump"


def page() -> None:
    session = current()
    frame = Frame("What a dump's bytes hold, and what was done to the photo above on the way there.")
    with frame.controls:
        dump = _dump()
        settings = settings_form(TensorSettings, _SETTINGS)
        model = _model()
    call = Call(diagnose_tensor, dump, image=session.photo, model=model, **settings.changed())
    report = partial(session.cached, "tensor diagnosis", (dump, session.photo.key, model, settings), call.run)

    def adopt(pick: str, _x: float, _y: float) -> None:
        with session.refusals():
            storage = report().result.readings[int(pick)].storage
            session.update(_SETTINGS, settings_for(storage.layout, storage.dtype))

    frame.show(
        call,
        report=report,
        on_pick=adopt,
        tabs=lambda shown: {"Steps": partial(_readings, shown.result, dump)},
    )


def _dump() -> File:
    """The uploaded dump, or else an example made from the current photo."""
    session = current()
    uploaded: list[File] = session.kept("tensor dump", list)

    def upload() -> None:
        file = st.session_state["tensor-file"]
        uploaded[:] = [File(file.name, file.getvalue())] if file else []

    def choose(name: str) -> None:
        uploaded.clear()
        session.update(_INPUT, {"example": name})
        session.reset(_SETTINGS)

    example = session.group(_INPUT).get("example", "")
    example = example if example in EXAMPLES else next(iter(EXAMPLES))
    st.file_uploader("Dump: .npy or raw bytes", key="tensor-file", on_change=upload)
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
    return model_picker(default="yolo") if st.toggle("Compare with a model's tensor", **binding) else None


def _readings(result: TensorDiagnosis, dump: File) -> None:
    for rank, reading in enumerate(result.readings, 1):
        st.text(f"{rank}. {result.text(reading)}")
        st.code(result.code(reading), "python", wrap_lines=True)
    download("Download the dump", lambda: dump.data, dump.name)
