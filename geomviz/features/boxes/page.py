"""The Boxes page."""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial

import numpy as np
import streamlit as st

from geomviz.core.words import number
from geomviz.features.boxes import boxes
from geomviz.features.boxes.analysis import BoxesResult
from geomviz.features.boxes.batch import im_info_of, im_info_rows
from geomviz.formats.boxes.annotations import Annotations
from geomviz.ui.box_download import box_download
from geomviz.ui.box_input import WholeFile, whole_file
from geomviz.ui.frame import Frame
from geomviz.ui.session import current
from geomviz.ui.widgets import Form, bound, plain, say

_MOST_TYPED = 64
"""Of more images, im_info and the offsets are too long to edit."""


def page() -> None:
    frame, session = Frame(boxes, own=["one_image"]), current()
    frame.settings(("rule", "dtype"))
    with frame.controls:
        whole = _chosen_whole_file(frame.form)
        given = whole.annotations if whole else Annotations.of(session.boxes, size=session.photo.size)
        _batch_controls(frame.form, given)
    call = frame.call(**whole.arguments) if whole else frame.call()
    frame.show(
        call,
        report=partial(session.cached, "boxes", call.values, call.run) if whole else None,
        tabs=lambda report: {"Save boxes": partial(_save, report.result, of_photo=not whole)},
    )


def _save(result: BoxesResult, of_photo: bool) -> None:
    """The photo's boxes, edited or not, keep the other fields of the file that they came from."""
    saved, workspace = result.clipped, current().workspace
    if of_photo and workspace.box_state.source and not result.settings.lod:
        saved = replace(workspace.box_state.annotations(workspace.photo), boxes=saved.boxes)
    box_download(saved, label="Download clipped boxes")
    if notes := result.saving_notes():
        say(*notes)


def _chosen_whole_file(form: Form) -> WholeFile | None:
    """A file of many images is clipped whole, unless the user asks for the photo's boxes alone."""
    whole = whole_file()
    if whole is None:
        return None
    wanted = form.text("one_image") != "true"
    binding = bound(f"{form.group}.one_image", wanted, lambda on: form.set("one_image", not on or None))
    st.toggle(f"All {len(whole.annotations.image_names):,} images of the file", **binding)
    return whole if wanted else None


def _batch_controls(form: Form, given: Annotations) -> None:
    """im_info and the offsets show what is in effect, so that there is something to edit."""
    images, total = len(given.image_names), len(given.boxes)
    own = im_info_of(given, (), has_lod=False)
    can_type = images <= _MOST_TYPED
    rows = im_info_rows(form["im_info"]).tolist() or (own.tolist() if can_type and own.min() > 0 else [])
    _numbers_input(form, "im_info", "im_info: height, width, scale", ";  ".join(map(_joined, rows)))
    offsets = np.searchsorted(given.image_of, np.arange(images + 1)).tolist()
    in_order = can_type and (np.diff(given.image_of) >= 0).all()
    with st.container(horizontal=True, vertical_alignment="bottom", gap="xsmall", wrap=False):
        _numbers_input(form, "lod", "LoD offsets", _joined(form["lod"] or (offsets if in_order else ())))
        if form["im_info"] or form["lod"]:
            st.button("Reset", on_click=form.reset, args=["im_info", "lod"])
        elif images == 1:
            width, height = given.image_sizes[0].tolist()
            batch = {"im_info": (height, width, 1, height, width, 1.5), "lod": (0, (total + 1) // 2, total)}
            st.button("Try a batch", on_click=current().update, args=[form.group, batch])


def _numbers_input(form: Form, name: str, label: str, shown: str) -> None:
    binding = bound(f"{form.group}.{name}", shown, partial(form.set, name))
    st.text_input(label, help=plain(form.declared[name].help), placeholder="as the file has it", **binding)


def _joined(numbers: Iterable[float]) -> str:
    return ", ".join(number(value, 9) for value in numbers)
