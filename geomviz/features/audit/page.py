"""The Audit page. It reads uploads only, never a path on the server."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Literal

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from geomviz.core.errors import InputError
from geomviz.core.files import File
from geomviz.core.result import Table
from geomviz.core.words import count
from geomviz.features.audit import AuditReport, audit
from geomviz.features.audit.result import WORST_CASES, AuditResult, worst_cases
from geomviz.features.audit.run import budget_columns, budget_key
from geomviz.features.audit.sources import EXAMPLE, load_dataset
from geomviz.formats.boxes.reading import Reading
from geomviz.formats.dataset import Dataset
from geomviz.formats.folders import as_image
from geomviz.formats.inputs import BoxFile
from geomviz.pixels.decode import as_photo
from geomviz.pixels.photo import Photo
from geomviz.recipes.recipe import Recipe
from geomviz.ui.box_input import chosen_file
from geomviz.ui.frame import Frame, Tabs, download, show_table
from geomviz.ui.session import current
from geomviz.ui.widgets import Form


@dataclass
class _Uploads:
    """Kept by the session, as an uploader forgets its files when the user leaves the page."""

    by_uploader: dict[str, list[File]] = field(default_factory=dict)
    generation: int = 0
    """Part of the uploaders' keys: a new one empties them."""
    last_in_bar: File | None = None

    @property
    def files(self) -> list[File]:
        return [file for files in self.by_uploader.values() for file in files]

    def uploader(self, name: str, label: str, accepts: Literal[True, "directory"]) -> None:
        key = f"audit-{name}-{self.generation}"
        keep = partial(self._keep, name, key)
        st.file_uploader(label, accept_multiple_files=accepts, key=key, on_change=keep)

    def _keep(self, name: str, key: str) -> None:
        self.by_uploader[name] = [File(upload.name, upload.getvalue()) for upload in st.session_state[key]]

    def adopt(self, chosen: BoxFile | None) -> None:
        """A file of many images that is dropped on the input bar becomes the data set."""
        if chosen and isinstance(chosen.source, File) and chosen.source != self.last_in_bar:
            self.last_in_bar = chosen.source
            with suppress(InputError):
                if len(chosen.raw().image_names) > 1:
                    self.clear()
                    self.by_uploader["files"] = [chosen.source]

    def clear(self) -> None:
        self.by_uploader, self.generation = {}, self.generation + 1


def page() -> None:
    session, frame = current(), Frame(audit)
    uploads = session.kept("audit uploads", _Uploads)
    uploads.adopt(chosen_file())
    files = uploads.files
    with frame.controls:
        reading = _dataset_controls(uploads)
    recipe = frame.model()
    frame.settings()
    waiting = frame.controls.empty()
    session.shows_upload |= bool(files)
    call = frame.call(annotations=_as_argument(files), read=reading.changed() or None)

    def report() -> Any:
        dataset = session.cached("audit data", (files, reading), partial(_load, files, reading, waiting))
        return session.cached("audit", (dataset, call.values), partial(call.run, annotations=dataset))

    frame.show(call, report=report, tabs=lambda _: _tabs(report(), recipe))


def _dataset_controls(uploads: _Uploads) -> Reading:
    shown = count(len(uploads.files), "uploaded file") if uploads.files else "example photos"
    with st.popover(f"Data set: {shown}", icon=":material/upload:", width="stretch", key="audit-data"):
        uploads.uploader("files", "An annotation file, with its class names or images if it needs them", True)
        uploads.uploader("folder", "A folder: YOLO, VOC, or images alone", "directory")
        st.button("Back to the example", on_click=uploads.clear, disabled=not uploads.files)
        with st.expander("How the labels are read"):
            form = Form("audit-read", Reading.declared())
            form.widgets(("order", "form", "units", "origin", "score_column"))
            return Reading(**form.changed)


def _load(files: Sequence[File], reading: Reading, waiting: DeltaGenerator) -> Dataset:
    def progress(doing: str, done: int, total: int) -> None:
        if done % (1 + total // 50) == 0:
            waiting.progress(done / total, f"{doing}: {done:,} of {total:,}")

    try:
        return load_dataset(files or EXAMPLE, reading=reading, progress=progress)
    finally:
        waiting.empty()


def _as_argument(files: Sequence[File]) -> File | str:
    """What the generated command calls the data set."""
    if len(files) < 2:
        return files[0] if files else EXAMPLE
    folder, nested, _ = files[-1].name.partition("/")
    return File(folder if nested else ".", b"")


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
        dict(worst_cases(result)),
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
    session.set_photo(
        as_photo(as_image(annotations.image_names[image], source)) if source else Photo.of_size(*size)
    )
    session.set_boxes(annotations.boxes_of(image))
    session.destination = "crops"


def _export(report: AuditReport) -> None:
    with st.container(horizontal=True):
        download("HTML report", report.html, "audit.html", "text/html")
        download("Flagged boxes, CSV", report.boxes_csv, "audit-boxes.csv", "text/csv")
        download("All images, CSV", report.images_csv, "audit-images.csv", "text/csv")
