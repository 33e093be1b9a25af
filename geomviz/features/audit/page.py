"""The Audit page. It reads uploads only, never a path on the server."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from geomviz.core.errors import InputError
from geomviz.core.files import File
from geomviz.core.result import Finding, Table
from geomviz.features.audit import AuditReport, audit
from geomviz.features.audit.feeding import batch_mates
from geomviz.features.audit.result import WORST_CASES, AuditResult, worst_cases
from geomviz.features.audit.run import budget_columns, budget_key
from geomviz.features.audit.sources import EXAMPLE, load_dataset
from geomviz.formats.boxes.reading import Reading
from geomviz.formats.dataset import Dataset
from geomviz.formats.folders import as_image
from geomviz.pixels.decode import as_photo
from geomviz.pixels.photo import Photo
from geomviz.recipes.batches import spelt_sizes
from geomviz.recipes.presets import DEFAULT_MODEL
from geomviz.recipes.recipe import Recipe
from geomviz.ui.bar import item_rows
from geomviz.ui.box_input import reading_widgets
from geomviz.ui.chosen_model import ChosenModel
from geomviz.ui.downloads import download
from geomviz.ui.frame import Frame, Tabs, file_first, show_table
from geomviz.ui.session import current
from geomviz.ui.slices import SHORT_WAY, adopt_short_way, slices_switch
from geomviz.ui.tab.component import door
from geomviz.ui.widgets import Form
from geomviz.workspace.dataset import Drop
from geomviz.workspace.in_use import in_use


def page() -> None:
    session, frame = current(), Frame(audit)
    drops = session.workspace.dataset
    with frame.controls:
        reading = _dataset_controls()
    adopt_short_way(frame.form)
    recipe = frame.model()
    with frame.controls:
        slices_switch(ChosenModel("model", DEFAULT_MODEL))
    frame.settings(name for name in frame.form.declared if name not in SHORT_WAY)
    waiting = frame.controls.empty()
    call = frame.call(annotations=_as_argument(drops), read=reading.changed() or None)

    def report() -> Any:
        dataset = session.cached("audit data", (drops, reading), partial(_load, drops, reading, waiting))
        return session.cached("audit", (dataset, call.values), partial(call.run, annotations=dataset))

    frame.show(call, report=report, tabs=lambda _: _tabs(report(), recipe))


def _dataset_controls() -> Reading:
    workspace, form = current().workspace, Form("audit-read", Reading.declared())
    reading = Reading(**form.changed)
    door("Open a data set", "dataset", folder="Folder")
    item_rows((item for item in in_use(workspace) if item.role == "Data set"), "audit")
    if not workspace.dataset:
        st.caption("These are the example photos. Give an annotation file, a folder or a zip.")
        return reading
    how = st.popover("How it was read", width="stretch", key="audit-how", on_change="rerun")
    if how.open:
        with how, st.container(horizontal=True, gap="xsmall", width=560, key="settings-more-audit-read"):
            reading_widgets(form.group, reading, form.set)
    return reading


def _load(drops: Sequence[Drop], reading: Reading, waiting: DeltaGenerator) -> Dataset:
    def progress(doing: str, done: int, total: int) -> None:
        if done % (1 + total // 50) == 0:
            waiting.progress(done / total, f"{doing}: {done:,} of {total:,}")

    source, headers_only = _source(drops), any(drop.headers_only for drop in drops)
    try:
        return load_dataset(source, reading=reading, progress=progress, headers_only=headers_only)
    finally:
        waiting.empty()


def _source(drops: Sequence[Drop]) -> list[File] | File | str:
    files = [file for drop in drops for file in drop.files]
    return files if len(files) > 1 else files[0] if files else EXAMPLE


def _as_argument(drops: Sequence[Drop]) -> list[File] | File | str:
    """What the generated code reads. Of images that came as headers, only the user has the whole files."""
    if not any(drop.headers_only for drop in drops):
        return _source(drops)
    folder, nested, _ = drops[0].files[0].name.partition("/")
    return folder if nested and len(drops) == 1 else "."


def _tabs(report: AuditReport, recipe: Recipe) -> Tabs:
    tabs = {WORST_CASES: partial(_worst_cases, report.result)}
    if key := budget_key(recipe):
        budgets = Table("Budgets", partial(budget_columns, report.result, recipe, key))
        tabs["Budgets"] = partial(show_table, budgets)
    return tabs | {"Export": partial(_export, report)}


def _worst_cases(result: AuditResult) -> None:
    def clicked() -> None:
        for row, _ in st.session_state["audit-worst"].selection.cells:
            with current().refusals():
                _open_on_crops(result, int(result.worst_images[row]))

    st.caption("Click a row to open that image and its boxes on the Crops page.")
    st.dataframe(
        file_first(worst_cases(result)),
        hide_index=True,
        placeholder="",
        key="audit-worst",
        selection_mode="single-cell",
        on_select=clicked,
    )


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
