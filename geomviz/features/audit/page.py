"""The Audit page. It reads uploads only, never a path on the server."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial

import streamlit as st

from geomviz.core.errors import InputError
from geomviz.core.files import File
from geomviz.core.result import Columns, Finding
from geomviz.core.signature import signature_of
from geomviz.features.audit import AuditReport, audit
from geomviz.features.audit.budget_figure import budgets_scene, setting_at
from geomviz.features.audit.budgets import BUDGETS, Budgets
from geomviz.features.audit.feeding import batch_mates
from geomviz.features.audit.limits import target_of
from geomviz.features.audit.report import report_of
from geomviz.features.audit.result import WORST_CASES, AuditResult
from geomviz.features.audit.sheet import sheet_notes
from geomviz.features.audit.sources import EXAMPLE, load_dataset
from geomviz.features.audit.tables import worst_cases
from geomviz.formats.boxes.reading import Reading
from geomviz.formats.dataset import Dataset
from geomviz.formats.folders import as_image
from geomviz.formats.table import to_csv
from geomviz.pixels.decode import as_photo
from geomviz.pixels.photo import Photo
from geomviz.recipes.batches import spelt_sizes
from geomviz.recipes.detectors import head_of
from geomviz.recipes.presets import DEFAULT_MODEL
from geomviz.ui.bar import item_rows
from geomviz.ui.box_input import reading_widgets
from geomviz.ui.chosen_model import ChosenModel
from geomviz.ui.downloads import download
from geomviz.ui.frame import Frame, Tabs, file_first
from geomviz.ui.session import current
from geomviz.ui.slices import SHORT_WAY, adopt_short_way, slices_switch
from geomviz.ui.tab.component import door
from geomviz.ui.widgets import Form, bound, plain
from geomviz.workspace.dataset import Drop
from geomviz.workspace.in_use import in_use

_VIEWS = {"charts": "Charts", "boxes": "Worst boxes", "budgets": BUDGETS}
_LOOKING = ("view", "budgets", "target", "label")
"""The arguments that choose how an audit is looked at, and do not need another."""
_MODEL = ChosenModel("model", DEFAULT_MODEL)
_MOST_CLASSES = 2000


def page() -> None:
    session = current()
    drops = session.workspace.dataset
    frame = Frame(audit, f"What a model does to {'your data set' if drops else 'the example photos'}.")
    form = frame.form
    with frame.top:
        view = _view_switch(form)
    with frame.controls:
        choosing = (
            st.container(horizontal=True, gap="xsmall", key="settings-audit-view")
            if view != "charts" or form["target"] or form["label"]
            else None
        )
        reading = _dataset_controls()
    adopt_short_way(form)
    frame.model(folded=True)
    with frame.controls:
        slices_switch(_MODEL)
    frame.settings(name for name in form.declared if name not in (*SHORT_WAY, *_LOOKING))

    def dataset() -> Dataset:
        return session.cached("audit data", (drops, reading), partial(_load, drops, reading))

    label = None
    if choosing:
        with choosing:
            if view == "budgets" or form["target"]:
                _target_field(form)
            with suppress(InputError):  # `show` tells of it
                label = _class_field(form, dataset())
    call = frame.call(
        annotations=_as_argument(drops),
        read=reading.changed() or None,
        view=None if view == "charts" else view,
        label=label,
    )
    looking = {name: value for name, value in call.values.items() if name in _LOOKING}
    auditing = call.with_values(**dict.fromkeys(_LOOKING))

    def report() -> AuditReport:
        run = partial(auditing.run, annotations=dataset())
        base = session.cached("audit", (dataset(), auditing.values), run)
        stated = signature_of(audit).stated(call.values)
        arguments = {**base.arguments, **{name: stated[name] for name in _LOOKING}}
        return session.cached(
            "audit view",
            (base, looking),
            lambda: replace(report_of(base.result, **looking), arguments=arguments),
        )

    def picked(name: str, x: float, y: float) -> None:
        result = report().result
        if view == "boxes":
            _open_on_crops(result, int(name))
        elif (row := setting_at(result.budgets, x, y)) is not None:
            _adopt(result.budgets, row)

    if shown := frame.show(
        call,
        report=report,
        scene=(lambda one, width: budgets_scene(one.result.budgets, width)) if view == "budgets" else None,
        tabs=lambda _: _tabs(report()),
        first_tab=BUDGETS if form["view"] == "budgets" else WORST_CASES,
        on_pick=picked,
    ):
        if view == "boxes" and shown.result.shown_boxes:
            frame.caption(" ".join([*sheet_notes(shown.result), "A click opens the image on Crops."]))
        elif view == "budgets":
            frame.caption("Click a dot to adopt its setting. The Budgets tab below has the numbers.")


def _view_switch(form: Form) -> str:
    """The chart of budgets goes with their tab: either brings the other."""
    session = current()

    def in_tab() -> bool:
        return session.workspace.tabs.get(session.workspace.page, "").startswith(BUDGETS)

    def choose(view: str) -> None:
        form.set("view", view)
        if view == "budgets" or in_tab():
            session.workspace = session.workspace.with_tab(None)

    view: str = "budgets" if in_tab() else form["view"]
    st.segmented_control(
        "View",
        _VIEWS,
        format_func=_VIEWS.__getitem__,
        required=True,
        label_visibility="collapsed",
        **bound("audit.view", view, choose),
    )
    return view


def _target_field(form: Form) -> None:
    def enter(text: str) -> None:
        target_of(text, bool(form["head"] or head_of(_MODEL.recipe())))
        form.set("target", text.strip())

    hint = plain(form.declared["target"].help)
    st.text_input(
        "Target",
        help=hint,
        placeholder="5% or small=20",
        **bound("audit.target", form["target"] or "", enter),
    )


def _class_field(form: Form, dataset: Dataset) -> str | None:
    """A class that this data set lacks stands for all."""
    names = sorted(filter(None, dataset.annotations.boxes.names))
    label = form["label"] if form["label"] in names else None
    st.selectbox(
        "Class",
        dict.fromkeys([*names[:_MOST_CLASSES], *filter(None, [label])]),
        index=None,
        placeholder="all",
        **bound("audit.label", label, partial(form.set, "label")),
    )
    return label


def _dataset_controls() -> Reading:
    workspace, form = current().workspace, Form("audit-read", Reading.declared())
    reading = Reading(**form.changed)
    door("Open a data set", "dataset", folder="Folder")
    if not workspace.dataset:
        return reading
    with st.container(horizontal=True, vertical_alignment="center", wrap=False):
        with st.container(gap="xsmall"):
            item_rows((item for item in in_use(workspace) if item.role == "Data set"), "audit")
        how = st.popover("How it was read", key="audit-how", on_change="rerun")
    if how.open:
        with how, st.container(horizontal=True, gap="xsmall", width=560, key="settings-more-audit-read"):
            reading_widgets(form.group, reading, form.set)
    return reading


def _load(drops: Sequence[Drop], reading: Reading) -> Dataset:
    headers_only = any(drop.headers_only for drop in drops)
    return load_dataset(_source(drops), reading=reading, headers_only=headers_only)


def _source(drops: Sequence[Drop]) -> list[File] | File | str:
    files = [file for drop in drops for file in drop.files]
    return files if len(files) > 1 else files[0] if files else EXAMPLE


def _as_argument(drops: Sequence[Drop]) -> list[File] | File | str:
    """What the generated code reads. Of images that came as headers, only the user has the whole files."""
    if not any(drop.headers_only for drop in drops):
        return _source(drops)
    folder, nested, _ = drops[0].files[0].name.partition("/")
    return folder if nested and len(drops) == 1 else "."


def _tabs(report: AuditReport) -> Tabs:
    result = report.result
    return {
        WORST_CASES: partial(_worst_cases, result),
        BUDGETS: lambda: _budgets(result.budgets),
        "Export": partial(_export, report),
    }


def _clickable(columns: Columns, key: str, act: Callable[[int], None]) -> None:
    """The key is new after each click, as the rows then change or the page is left."""
    clicks: list[int] = current().kept(f"clicks {key}", lambda: [0])
    widget = f"{key}-{clicks[0]}"

    def clicked() -> None:
        for row, _ in st.session_state[widget].selection.cells:
            clicks[0] += 1
            with current().refusals():
                act(row)

    with st.container(key=key):
        st.dataframe(
            columns,
            hide_index=True,
            placeholder="",
            key=widget,
            selection_mode="single-cell",
            on_select=clicked,
        )


def _worst_cases(result: AuditResult) -> None:
    if not len(images := result.worst_images):
        st.caption("No image has trouble.")
        return
    st.caption("Click a row to open that image and its boxes on the Crops page.")
    columns = file_first({heading: column[:] for heading, column in worst_cases(result).items()})
    _clickable(columns, "audit-worst", lambda row: _open_on_crops(result, int(images[row])))


def _budgets(budgets: Budgets) -> None:
    columns = budgets.columns()
    st.caption("Click a row to adopt its setting. The chart is above.")
    _clickable(dict(columns), "audit-budgets", partial(_adopt, budgets))
    download("Download CSV", partial(to_csv, columns), "budgets.csv", "text/csv")


def _adopt(budgets: Budgets, row: int) -> None:
    _MODEL.adopt(budgets.rows[row].changes)
    current().commit(f"adopting {budgets.rows[row].choice.name}")


def _open_on_crops(result: AuditResult, image: int) -> None:
    """With its photo if that was given, or else at its size."""
    session, annotations = current(), result.annotations
    source = result.dataset.images.get(annotations.image_names[image])
    size = annotations.image_sizes[image].tolist()
    if not (source or size[0]):
        raise InputError("The size of that image is not known. Upload the images too.")
    workspace, boxes, name = session.workspace, annotations.boxes_of(image), annotations.image_names[image]
    given = as_image(name, source) if source else Photo.of_size(*size)
    try:
        session.workspace = workspace.with_case(as_photo(given) if isinstance(given, str) else given, boxes)
    except InputError:
        if not (size[0] and any(drop.headers_only for drop in workspace.dataset)):
            raise
        session.workspace = workspace.with_case(Photo.of_size(*size), boxes)
        text = f"Of so large a data set only the images' headers were uploaded, so {name} is a size here."
        session.notices.append(Finding(text))
    if result.batch_size > 1:
        session.update("crops", {"batch": spelt_sizes(batch_mates(result, image))})
    session.workspace = session.workspace.at("crops")
    session.commit(f"opening {name}")


def _export(report: AuditReport) -> None:
    with st.container(horizontal=True):
        download("HTML report", report.html, "audit.html", "text/html")
        download("Flagged boxes, CSV", report.boxes_csv, "audit-boxes.csv", "text/csv")
        download("All images, CSV", report.images_csv, "audit-images.csv", "text/csv")
