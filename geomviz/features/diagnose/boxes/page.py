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
from geomviz.features.diagnose.boxes.diagnosis import BoxDiagnosis, BoxReading
from geomviz.features.diagnose.boxes.figure import diagnose_boxes_scene
from geomviz.features.diagnose.boxes.truth import ROUGH, UndecidedTruth
from geomviz.figures.arrange import NARROW
from geomviz.figures.report import Report
from geomviz.formats.boxes.readers.own import own_file
from geomviz.formats.boxes.reading import FORM_TITLES
from geomviz.geometry.boxes import Boxes
from geomviz.ui.bar import item_rows
from geomviz.ui.box_input import chosen_file
from geomviz.ui.call import box_records
from geomviz.ui.frame import Frame
from geomviz.ui.session import Session, current
from geomviz.ui.tab.component import door
from geomviz.ui.widgets import Form, bound, setting_widget
from geomviz.workspace.in_use import in_use

SYMPTOM = "My boxes are off"
_OWN = ("with_model", "truth", "truth_read")


def page() -> None:
    sentence = "Drag on the first picture to show where box 1 belongs. Click a thumbnail to see its reading."
    session, frame = current(), Frame(diagnose_boxes, sentence, own=_OWN)
    with frame.controls:
        source, example_truth = _numbers(session, frame.form)
        truth_file = session.workspace.truth
        truth = None if truth_file else _rough(frame.form) or example_truth or None
        with st.container(horizontal=True, vertical_alignment="bottom", gap="xsmall", wrap=False):
            with st.container():  # The example's ground truth shows here until the user gives one.
                setting_widget(ROUGH, truth, f"{frame.form.group}.truth", partial(_mark, frame.form))
            with st.container(width=150):
                frame.form.widgets(["box", "top"])
        item_rows((item for item in in_use(session.workspace) if item.role == "Ground truth"), "truth")
        if not truth_file:
            door("Open a file of ground truth", "truth")
        question = st.container()
    if model := frame.optional_model("They come from a known model", "yolo"):
        source["model"] = model

    def draw_truth(drawn: Boxes) -> None:
        _mark(frame.form, drawn.xyxy[-1:].ravel().round(1).tolist())

    if "file" not in source:
        error = InputError("There are no boxes to diagnose. Paste their numbers, or open their file.")
        marked = Boxes.of(np.resize(truth, 4), "ground truth") if truth else None
        frame.refuse(error, draw_truth, marked)
        return
    file = source["file"]
    # Written inline, boxes would not say that they are in pixels, and that weighs in the ranking.
    source |= {"file": own_file(file) if isinstance(file, Boxes) else file, "truth": truth_file or truth}
    answers = dict(pair.partition("=")[::2] for pair in frame.form.text("truth_read").split(",") if pair)
    call = frame.call(**source, truth_read=answers if truth_file and answers else None)
    # Typed text is shown inline in the code, but run as a file's content: it must never be taken for a path.
    content = File("The text", file.encode(errors="replace")) if isinstance(file, str) else file
    chosen = session.cached("box diagnosis choice", call.values, lambda: {"index": 0})

    def report() -> Report[BoxDiagnosis]:
        try:
            return session.cached("box diagnosis", call.values, partial(call.run, file=content))
        except UndecidedTruth as doubt:
            with question:
                _ask(doubt, answers, frame.form)
            raise InputError(f"{doubt.question} Choose beside the picture.") from None

    shown = frame.show(
        call,
        report=report,
        scene=lambda shown, width: diagnose_boxes_scene(
            shown.result, chosen["index"], most=4 if width < NARROW else None
        ),
        tabs=lambda shown: {"Fix": partial(_fix, shown, chosen["index"])},
        on_pick=lambda name, x, y: chosen.update(index=int(name)),
        on_edit=draw_truth,
    )
    if shown and shown.result.part == "boxes":
        frame.controls.button(
            f"Use reading {chosen['index'] + 1} as my boxes",
            type="primary",
            width="stretch",
            on_click=_adopt,
            args=[shown.result.readings[chosen["index"]], frame.form, truth, file],
        )


def _rough(form: Form) -> tuple[float, ...] | None:
    """It is only ever numbers: text from the browser must never be taken for a path."""
    try:
        rough: tuple[float, ...] | None = ROUGH.parse(form.text("truth"))
    except InputError as error:
        current().notices.append(Finding(str(error), "fault"))
        current().amend(current().workspace.without_settings(form.group, "truth"))
        return None
    return rough


def _mark(form: Form, rough: Sequence[float] | None) -> None:
    """A rough box takes the place of a file."""
    if rough and current().workspace.truth:
        current().workspace = current().workspace.with_truth(None)
    form.set("truth", rough or None)


def _ask(doubt: UndecidedTruth, answers: dict[str, str], form: Form) -> None:
    def answer(option: object) -> None:
        form.set(
            "truth_read",
            ",".join(f"{key}={value}" for key, value in (answers | {doubt.choice: option}).items()),
        )

    titles = {str(name): title for name, title in FORM_TITLES.items()}
    label, binding = f"The ground truth's {doubt.choice}", bound(f"truth-{doubt.choice}", None, answer)
    st.selectbox(label, doubt.options[:1000], None, lambda option: titles.get(option, str(option)), **binding)


def _numbers(session: Session, form: Form) -> tuple[dict[str, Any], tuple[float, ...]]:
    """The numbers as arguments: typed, the user's file or boxes, or an example with its ground truth."""
    typed, file = form.text("file"), chosen_file(edited_too=True)
    is_own = typed or file or session.workspace.box_state.origin != "default"
    example, truth = ("", ()) if is_own else _example(session)
    name = file.source.name if file and isinstance(file.source, File) else "your boxes"
    st.text_area(
        "Numbers as you got them",
        placeholder=f"Using {name}. Or paste numbers, points or a model's reply.",
        height=76,
        **bound("numbers", typed or example, partial(form.set, "file")),
    )
    if typed or example:
        return {"file": typed or example}, truth
    if file:
        read = file.reading.changed() or None
        return {"file": file.source, "names": file.names, "read": read, "model": file.model}, ()
    return {"file": session.boxes} if len(session.boxes) else {}, ()


def _example(session: Session) -> tuple[str, tuple[float, ...]]:
    """The example boxes as Gemini writes them, y first and in 0–1000, and a rough truth for the first."""
    xyxy = session.boxes.xyxy[:3]
    if not len(xyxy):
        return "", ()
    written = (xyxy / np.tile(session.photo.size, 2) * 1000)[:, [1, 0, 3, 2]].round().astype(int)
    rough = xyxy[0] + np.tile(xyxy[0, 2:] - xyxy[0, :2], 2) * (-0.03, 0.02, 0.02, -0.03)
    return str(written.tolist()), tuple(rough.round().astype(int).tolist())


def _adopt(reading: BoxReading, form: Form, truth: Sequence[float] | None, numbers: object) -> None:
    """The numbers as they were stay on this page, and so do their cause and their fix."""
    session = current()
    session.change(replace, box_state=session.workspace.box_state.settled(reading.boxes))
    if isinstance(numbers, str | Boxes):
        form.set("file", numbers if isinstance(numbers, str) else box_records(numbers))
    form.set("truth", truth)
    session.commit("using the reading")
    how = reading.choice.described()
    session.notices.append(Finding(f"These are now your boxes on every page, read as {how}."))


def _fix(report: Report[BoxDiagnosis], index: int) -> None:
    reading = report.result.readings[index]
    st.text(f"Reading {index + 1}. {reading.text}")
    if reading.fix:
        st.caption("This was run on your numbers, and gave the boxes above.")
        st.code(reading.fix, "python")
    else:
        st.caption("There is no fix to show: run on your numbers, it did not give the boxes above.")
