"""The layout that pages share: the picture, its controls and numbers beside it, and the details under it."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from html import escape
from typing import Any, Generic

import streamlit as st

from geomviz.core.errors import InputError
from geomviz.core.files import zipped
from geomviz.core.result import Columns, Finding, Table
from geomviz.core.signature import signature_of
from geomviz.figures.arrange import SCREEN
from geomviz.figures.fonts import missing_fonts
from geomviz.figures.html import answer_html, steps_html, summary_html
from geomviz.figures.marks import box_marks, extent_around, frame_of, photo_marks
from geomviz.figures.report import R, Report
from geomviz.figures.scene import Panel, Scene
from geomviz.formats.table import to_csv
from geomviz.geometry.boxes import Boxes
from geomviz.recipes.presets import DEFAULT_MODEL
from geomviz.recipes.recipe import Recipe
from geomviz.ui.call import Call
from geomviz.ui.downloads import download, report_downloads
from geomviz.ui.model_picker import model_picker
from geomviz.ui.session import current
from geomviz.ui.viewer.component import OnEdit, OnPick, viewer
from geomviz.ui.widgets import Form, bound, plain, say
from geomviz.workspace.state import Workspace

Tabs = Mapping[str, Callable[[], object]]
_MOST_ROWS = 10_000


class Frame(Generic[R]):
    """A feature's page. Draw its controls, then call `show`.

    `own` names the page's link parameters that are not the feature's arguments.
    """

    def __init__(
        self, function: Callable[..., Report[R]], sentence: str = "", own: Sequence[str] = ()
    ) -> None:
        self._function, self._signature = function, signature_of(function)
        self._models: dict[str, Recipe] = {}
        inputs = [
            one.name
            for one in self._signature.arguments.values()
            if one.required and one.kind in ("file", "boxes")
        ]
        self.form = Form(self._signature.name, self._signature.settings, [*own, *inputs])
        sentence = sentence or self._signature.summary
        with st.container(key="stage"):
            main, side = st.columns([3, 1], gap="medium")
        with main:
            self.top = st.container(horizontal=True, vertical_alignment="center", key="top")
            self.top.html(f'<p class="gv-lead">{escape(sentence)}</p>', width="stretch")
            self._picture = st.container()
        with side.container(key="side"):
            self._answer = st.container(key="answer")
            self.controls = st.container(gap="xsmall")
            self._summary = st.container()
        self._details = st.container()

    def settings(self, only: Iterable[str] | None = None) -> None:
        """Widgets for the feature's settings, or `only` some of them."""
        with self.controls:
            self.form.widgets(filter(self._applies, self.form.declared if only is None else only))

    def model(self, name: str = "model", default: str = DEFAULT_MODEL, folded: bool = False) -> Recipe:
        """The picker for a model argument."""
        with self.controls:
            self._models[name] = model_picker(name, default, name.replace("_", " ").title(), folded)
        return self._models[name]

    def optional_model(self, label: str, default: str, folded: bool = False) -> Recipe | None:
        """The same behind a switch, which needs "with_model" among the page's own names."""
        wanted = self.form.text("with_model") == "true"
        key = f"{self.form.group}.with_model"
        self.controls.toggle(label, **bound(key, wanted, lambda on: self.form.set("with_model", on or None)))
        return self.model(default=default, folded=folded) if wanted else None

    def call(self, **given: Any) -> Call[R]:
        """The feature on the workspace's image and boxes, and what the controls say, apart from `given`."""
        images = dict.fromkeys(self._signature.named("image"), current().photo)
        boxes = dict.fromkeys(self._signature.named("boxes"), _boxes_argument(current().workspace))
        settings = {name: value for name, value in self.form.changed.items() if self._applies(name)}
        return Call(self._function, **{**images, **boxes, **self._models, **settings, **given})

    def _applies(self, name: str) -> bool:
        mode = self.form.declared[name].mode
        return not mode or mode == self.form["mode"]

    def show(
        self,
        call: Call[R] | None = None,
        *,
        report: Callable[[], Report[R]] | None = None,
        scene: Callable[[Report[R], int], Scene] | None = None,
        tabs: Callable[[Report[R]], Tabs] | None = None,
        first_tab: str = "",
        on_pick: OnPick | None = None,
        on_edit: OnEdit | None = None,
    ) -> Report[R] | None:
        """Run the call and show its result, or its refusal.

        `report` stands in for `call.run`, to cache slow work, and `scene` for the report's own; it is
        given the width to lay out for. `tabs` adds tabs, or replaces those of the same title.
        The mouse edits the workspace's boxes, unless `on_edit` takes the edited boxes.
        """
        call = call or self.call()
        try:
            shown = (report or call.run)()
            drawn = scene(shown, current().screen_width) if scene else shown.scene()
        except InputError as error:
            self.refuse(error, on_edit)
            return None
        with self._picture:
            viewer(drawn, on_pick, on_edit)
        result = shown.result
        state = current().workspace.box_state
        read = state.findings if any(value is state.boxes for value in call.values.values()) else ()
        fonts = [Finding(text, "warning")] if (text := missing_fonts(drawn.texts())) else []
        self._answer.html(answer_html(result))
        self._summary.html(summary_html(result, [*read, *fonts]))
        exported = replace(shown, scene=partial(scene, shown, SCREEN[0])) if scene else shown
        with self.top:
            report_downloads(call.name, exported, moves=bool(drawn.motion or shown.animation))
        steps = {"Steps": partial(st.html, steps_html(result.steps))} if result.steps else {}
        tables = {table.title: partial(show_table, table) for table in result.tables()}
        details: dict[str, Callable[[], object]] = {**steps, **tables, **(tabs(shown) if tabs else {})}
        details = dict(sorted(details.items(), key=lambda tab: tab[0] != first_tab))
        self.details(details | {"Code": partial(_code, call, shown)})
        return shown

    def caption(self, text: str) -> None:
        """A line under the picture."""
        self._picture.caption(plain(text))

    def details(self, tabs: Tabs) -> None:
        with self._details:
            lazy_tabs(f"tabs-{self._signature.name}", tabs)

    def refuse(self, error: InputError, on_edit: OnEdit | None = None, boxes: Boxes | None = None) -> None:
        """The message, over the user's image and boxes as they stand, or over the `boxes` of `on_edit`."""
        photo = current().photo
        if boxes is None:
            boxes = Boxes.of() if on_edit else current().boxes
        extent = extent_around(frame_of(photo.size), boxes.xyxy)
        panel = Panel("", extent, [*photo_marks(photo), *box_marks(boxes)], boxes=boxes.xyxy)
        with self._picture:
            with st.container(key="refusal"):
                say(Finding(str(error), "fault"))
            viewer(Scene([[panel]]), on_edit=on_edit)


def _boxes_argument(workspace: Workspace) -> Boxes | str:
    """An example's by name, which keeps generated code short."""
    is_named = workspace.is_example and workspace.box_state.origin == "default"
    return workspace.photo.name if is_named else workspace.boxes


def lazy_tabs(key: str, tabs: Tabs) -> None:
    """Tabs of which only the open one is computed."""
    session, titles = current(), list(tabs)
    title = session.workspace.tabs.get(session.workspace.page)

    def opened(title: str) -> None:
        session.workspace = session.workspace.with_tab(None if title == titles[0] else title)

    # Streamlit forgets the open tab when the titles change, so other titles are another widget.
    binding = bound(f"{key}-{'-'.join(titles)}", title if title in tabs else titles[0], opened)
    for tab, draw in zip(st.tabs(titles, **binding), tabs.values(), strict=True):
        if tab.open:
            with tab:
                draw()


def file_first(columns: Columns) -> dict[str, Any]:
    """A narrow column cuts off a name's end, so the images' folders go into a last column of their own."""
    parts = [str(name).rpartition("/") for name in columns.get("Image", ())]
    if not any(folder for folder, _, _ in parts):
        return dict(columns)
    return {**columns, "Image": [part[2] for part in parts], "Folder": [part[0] for part in parts]}


def show_table(table: Table) -> None:
    columns = table.columns()
    st.dataframe(
        file_first({name: column[:_MOST_ROWS] for name, column in columns.items()}),
        hide_index=True,
        placeholder="",
    )
    if (rows := max(map(len, columns.values()), default=0)) > _MOST_ROWS:
        st.caption(f"These are the first {_MOST_ROWS:,} of {rows:,} rows. The download has all.")
    download(
        "Download CSV", lambda: to_csv(columns), f"{table.title.lower().replace(' ', '-')}.csv", "text/csv"
    )


def _code(call: Call[R], report: Report[R]) -> None:
    from geomviz.ui.code_files import CodeFiles

    workspace = current().workspace
    inputs = CodeFiles(call.values, workspace.photo, workspace.photo_file)
    if inputs.paths:
        st.caption("These reproduce this view without the app. Unpack their files where you run them.")
        download("Download their files", lambda: zipped(inputs.files()), f"{inputs.folder}.zip")
    else:
        st.caption("These reproduce this view without the app.")
    on_disk = call.with_values(**inputs.arguments())
    for title, language, code in (
        ("Command", "bash", on_disk.command()),
        ("Python", "python", on_disk.python()),
        ("A pytest case for your own port", "python", on_disk.test(report, inputs.model_paths())),
    ):
        st.markdown(f"**{title}**")
        st.code(code, language, wrap_lines=True)
