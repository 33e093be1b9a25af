"""The Boxes page."""

from collections.abc import Iterable
from functools import partial

import streamlit as st

from geomviz.core.words import number
from geomviz.features.boxes import boxes
from geomviz.features.boxes.analysis import BoxesResult, BoxesSettings
from geomviz.figures.report import Report
from geomviz.ui.box_download import box_download
from geomviz.ui.call import Call
from geomviz.ui.frame import Frame, Tabs
from geomviz.ui.session import current
from geomviz.ui.widgets import bound, plain, settings_form

_GROUP = "boxes"


def page() -> None:
    session = current()
    frame = Frame("What clipping to the image takes from each box, in Paddle and in torchvision.")
    with frame.controls:
        settings = settings_form(BoxesSettings, _GROUP, only=("rule", "dtype"))
        _batch_controls(settings)
    frame.show(Call(boxes, session.call_boxes, image=session.photo, **settings.changed()), tabs=_tabs)


def _batch_controls(settings: BoxesSettings) -> None:
    """im_info and the offsets show what is in effect, so that there is something to edit."""
    session = current()
    (width, height), total = session.photo.size, len(session.boxes)
    rows = settings.im_info_rows().tolist() or [[height, width, 1]]
    _numbers_input("im_info", "im_info: height, width, scale", ";  ".join(map(_joined, rows)))
    with st.container(horizontal=True, vertical_alignment="bottom", gap="xsmall", wrap=False):
        _numbers_input("lod", "LoD offsets", _joined(settings.lod or (0, total)))
        if settings.im_info or settings.lod:
            st.button("Reset", on_click=session.reset, args=[_GROUP, "im_info", "lod"])
        else:
            batch = {"im_info": (height, width, 1, height, width, 1.5), "lod": (0, (total + 1) // 2, total)}
            st.button("Try a batch", on_click=session.update, args=[_GROUP, batch])


def _numbers_input(name: str, label: str, shown: str) -> None:
    session = current()

    def store(text: str) -> None:
        changed = BoxesSettings.of({name: text}).changed()
        session.reset(_GROUP, name)
        session.update(_GROUP, changed)

    hint = plain(BoxesSettings.declared()[name].help)
    st.text_input(label, help=hint, **bound(f"{_GROUP}.{name}", shown, store))


def _joined(numbers: Iterable[float]) -> str:
    return ", ".join(number(value, 9) for value in numbers)


def _tabs(report: Report[BoxesResult]) -> Tabs:
    return {"Save boxes": partial(box_download, report.result.clipped, label="Download clipped boxes")}
