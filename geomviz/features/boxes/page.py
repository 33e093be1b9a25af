"""The Boxes page."""

from collections.abc import Iterable
from functools import partial

import streamlit as st

from geomviz.core.words import number
from geomviz.features.boxes import boxes
from geomviz.features.boxes.analysis import im_info_rows
from geomviz.ui.box_download import box_download
from geomviz.ui.frame import Frame
from geomviz.ui.session import current
from geomviz.ui.widgets import Form, bound, plain


def page() -> None:
    frame = Frame(boxes)
    frame.settings(("rule", "dtype"))
    with frame.controls:
        _batch_controls(frame.form)
    download = partial(box_download, label="Download clipped boxes")
    frame.show(tabs=lambda report: {"Save boxes": partial(download, report.result.clipped)})


def _batch_controls(form: Form) -> None:
    """im_info and the offsets show what is in effect, so that there is something to edit."""
    session = current()
    (width, height), total = session.photo.size, len(session.boxes)
    rows = im_info_rows(form["im_info"]).tolist() or [[height, width, 1]]
    _numbers_input(form, "im_info", "im_info: height, width, scale", ";  ".join(map(_joined, rows)))
    with st.container(horizontal=True, vertical_alignment="bottom", gap="xsmall", wrap=False):
        _numbers_input(form, "lod", "LoD offsets", _joined(form["lod"] or (0, total)))
        if form["im_info"] or form["lod"]:
            st.button("Reset", on_click=form.reset, args=["im_info", "lod"])
        else:
            batch = {"im_info": (height, width, 1, height, width, 1.5), "lod": (0, (total + 1) // 2, total)}
            st.button("Try a batch", on_click=session.update, args=[form.group, batch])


def _numbers_input(form: Form, name: str, label: str, shown: str) -> None:
    binding = bound(f"{form.group}.{name}", shown, partial(form.set, name))
    st.text_input(label, help=plain(form.declared[name].help), **binding)


def _joined(numbers: Iterable[float]) -> str:
    return ", ".join(number(value, 9) for value in numbers)
