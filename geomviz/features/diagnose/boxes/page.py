"""My boxes are off."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import streamlit as st

from geomviz.core.errors import InputError
from geomviz.core.files import File
from geomviz.core.result import Finding
from geomviz.features.diagnose.boxes import diagnose_boxes
from geomviz.features.diagnose.boxes.diagnosis import BoxDiagnosis, BoxDiagnosisSettings, BoxReading
from geomviz.features.diagnose.boxes.figure import diagnose_boxes_scene
from geomviz.figures.arrange import NARROW
from geomviz.figures.report import Report
from geomviz.ui.box_input import chosen_file
from geomviz.ui.call import Call
from geomviz.ui.frame import Frame
from geomviz.ui.model_picker import model_picker
from geomviz.ui.session import Session, current
from geomviz.ui.widgets import bound, setting_widget, settings_form

_GROUP = "diagnose_boxes"
_MOST_CHARACTERS = 4000


def page() -> None:
    session = current()
    frame = Frame(
        "Drag on the left picture where the first box belongs. Click a thumbnail to see its reading."
    )
    with frame.controls:
        source, example_truth = _numbers(session)
        settings = _settings(example_truth)
        names_model = "diagnose.with_model" in session.params
        st.toggle("They come from a known model", **bound("with-model", names_model, _name_model))
        model = model_picker(default="yolo") if names_model else None
        action = st.container()
    if not source:
        frame.refuse(InputError("There are no boxes to diagnose. Paste their numbers, or upload their file."))
        return
    file = source.pop("file")
    keywords = {**source, "image": session.photo, "model": model, **settings.changed()}
    # Typed text is shown inline in the code, but run as a file's content: it must never be taken for a path.
    content = File("The text", file.encode(errors="replace")) if isinstance(file, str) else file
    key = (content, keywords)
    report = partial(session.cached, _GROUP, key, Call(diagnose_boxes, content, **keywords).run)
    chosen = session.cached(f"{_GROUP} choice", key, lambda: {"index": 0})
    shown = frame.show(
        Call(diagnose_boxes, file, **keywords),
        report=report,
        scene=lambda shown, width: diagnose_boxes_scene(
            shown.result, chosen["index"], most=3 if width < NARROW else None
        ),
        tabs=lambda shown: {"Fix": partial(_fix, shown, chosen["index"])},
        on_pick=lambda name, x, y: chosen.update(index=int(name)),
        on_edit=lambda drawn: _set_truth(drawn.xyxy[-1:].ravel().round(1).tolist()),
    )
    if shown and not shown.result.points:
        action.button(
            f"Use reading {chosen['index'] + 1} as my boxes",
            type="primary",
            width="stretch",
            on_click=_adopt,
            args=[shown.result.readings[chosen["index"]], settings],
        )


def _numbers(session: Session) -> tuple[dict[str, Any], tuple[float, ...]]:
    """The arguments that give the numbers: typed, the user's file or boxes, or an example with its truth."""
    typed, file = session.group("diagnose").get("numbers", "").strip(), chosen_file()
    example, truth = ("", ()) if typed or file or session.own_boxes else _example(session)
    st.text_area(
        "Numbers as you got them",
        placeholder="Using your boxes. Or paste numbers, points or a model's reply.",
        height=76,
        max_chars=_MOST_CHARACTERS,
        **bound("numbers", typed or example, lambda text: session.update("diagnose", {"numbers": text})),
    )
    if typed or example:
        return {"file": typed or example}, truth
    if file:
        return {"file": file.source, "names": file.names, "read": file.reading.changed() or None}, ()
    return {"file": session.boxes} if len(session.boxes) else {}, ()


def _example(session: Session) -> tuple[str, tuple[float, ...]]:
    """The example boxes as Gemini writes them, y first in thousandths, and a rough truth for the first."""
    xyxy = session.boxes.xyxy[:3]
    if not len(xyxy):
        return "", ()
    written = (xyxy / np.tile(session.photo.size, 2) * 1000)[:, [1, 0, 3, 2]].round().astype(int)
    rough = xyxy[0] + np.tile(xyxy[0, 2:] - xyxy[0, :2], 2) * (-0.03, 0.02, 0.02, -0.03)
    return str(written.tolist()), tuple(rough.round().astype(int).tolist())


def _settings(example_truth: tuple[float, ...]) -> BoxDiagnosisSettings:
    """The example's truth shows in the widget until the user gives one."""
    with st.container(horizontal=True, vertical_alignment="bottom", gap="xsmall", wrap=False):
        field, more = st.container(), st.container(width=150)
    with more:
        settings = settings_form(BoxDiagnosisSettings, _GROUP, only=["box", "top"])
    settings = replace(settings, truth=settings.truth or example_truth or None)
    with field:
        setting_widget(settings.declared()["truth"], settings.truth, f"{_GROUP}.truth", _set_truth)
    return settings


def _name_model(named: bool) -> None:
    current().reset("diagnose", "with_model")
    current().update("diagnose", {"with_model": True} if named else {})


def _set_truth(truth: Sequence[float] | None) -> None:
    current().update(_GROUP, {"truth": BoxDiagnosisSettings.of({"truth": truth or None}).truth})


def _adopt(reading: BoxReading, settings: BoxDiagnosisSettings) -> None:
    session = current()
    session.set_boxes(reading.boxes)
    session.update(_GROUP, settings.changed())
    session.notices.append(
        Finding(f"These are now your boxes on every page, read as {reading.columns} in {reading.measure}.")
    )


def _fix(report: Report[BoxDiagnosis], index: int) -> None:
    reading = report.result.readings[index]
    st.text(f"Reading {index + 1}. {reading.text}")
    st.code(reading.fix, "python")
