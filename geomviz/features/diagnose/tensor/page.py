"""The "My tensor looks wrong" tab of Diagnose."""

from contextlib import suppress
from functools import partial
from typing import Any

import streamlit as st

from geomviz.core.errors import InputError
from geomviz.core.files import File
from geomviz.features.diagnose.tensor import diagnose_tensor, dump_file
from geomviz.features.diagnose.tensor.examples import EXAMPLES
from geomviz.features.diagnose.tensor.hints import settings_for, settings_in
from geomviz.formats.rknn import read_attribute
from geomviz.pixels.examples import PREFIX
from geomviz.ui.bar import item_rows
from geomviz.ui.downloads import download
from geomviz.ui.frame import Frame
from geomviz.ui.session import current
from geomviz.ui.tab.component import door
from geomviz.ui.widgets import Form, bound
from geomviz.workspace.in_use import in_use

SYMPTOM = "My tensor looks wrong"


def page() -> None:
    sentence = "What a dump's bytes hold, and what was done to the photo above on the way there."
    session, frame = current(), Frame(diagnose_tensor, sentence, own=["with_model"])
    with frame.controls:
        dump, fields = _dump(frame.form), st.container()
    frame.optional_model("Compare with a model's tensor", "yolo", folded=True)
    call = frame.call(dump=dump)
    report = partial(session.cached, "tensor diagnosis", call.values, call.run)

    def choices_of(rank: int) -> dict[str, Any]:
        storage = report().result.readings[rank].storage
        return settings_for(storage.layout, storage.dtype.name)

    def adopt(pick: str, _x: float, _y: float) -> None:
        with session.refusals():
            session.update(frame.form.group, choices_of(int(pick)))

    shown = frame.show(call, report=report, on_pick=adopt)
    # A field shows what was set by hand, or else what the attribute line says, or else what was found.
    found = choices_of(0) if shown and shown.result.readings else {}
    with suppress(InputError):  # There is no line, or the page shows what is wrong with it.
        found |= settings_in(read_attribute(frame.form["attribute"]))
    with fields:
        frame.form.widgets(found=found)
    if shown and isinstance(dump, str):
        name, photo = shown.result.dump.name, session.photo
        download(f"Download the example, {name}", lambda: dump_file(dump, photo).data, name)


def _dump(form: Form) -> File | str:
    """The uploaded dump, or else the name of an example."""
    session = current()
    uploaded = session.workspace.dump

    def choose(name: str | None) -> None:
        if name:
            session.workspace = session.workspace.with_dump(None).with_settings(
                form.group, {"dump": PREFIX + name}
            )

    example = form.text("dump").removeprefix(PREFIX)
    example = example if example in EXAMPLES else next(iter(EXAMPLES))
    door("Open a .npy or raw dump", "dump")
    item_rows((item for item in in_use(session.workspace) if item.role == "Dump"), "dump")
    st.selectbox(
        "Example dump",
        EXAMPLES,
        index=None,
        format_func=lambda name: f"Example: {EXAMPLES[name][0]}",
        placeholder="or an example",
        label_visibility="collapsed",
        **bound("tensor-example", None if uploaded else example, choose),
    )
    return uploaded or PREFIX + example
