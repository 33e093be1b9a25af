"""What the pages add for the code that `geomviz serve --model` was given."""

import streamlit as st

from geomviz.core.errors import InputError
from geomviz.core.result import Finding
from geomviz.formats.pipelines import write_pipeline
from geomviz.measuring.recipe import MeasuredRecipe
from geomviz.ui.chosen_model import ChosenModel
from geomviz.ui.downloads import download
from geomviz.ui.session import current
from geomviz.ui.widgets import say
from geomviz.workspace.models import PIPELINE_FILE, OwnModel, reload_code


def reload_button(group: str, name: str) -> None:
    """A failure stays on screen until the code loads."""
    failures: dict[str, str] = current().kept("failed reloads", dict)

    def reload() -> None:
        try:
            reload_code(name, current().photo.size)
            failures.pop(name, None)
        except InputError as error:
            failures[name] = str(error)

    st.button("Reload code", key=f"reload-{group}", on_click=reload, icon=":material/refresh:")
    if name in failures:
        cause, _, trace = failures[name].partition("\n")
        say(Finding(f"{cause.strip()} The last version that worked is still shown.", "fault"))
        if trace:
            st.code(trace, None, wrap_lines=True)


def inferred_rules(chosen: ChosenModel, code: MeasuredRecipe) -> None:
    """The Pipeline tab. Inferring takes a few hundred calls, so it waits to be asked."""
    if not code.sweeps:
        offer = st.empty()
        with offer.container():
            st.caption("Your code has no rules to edit. geomviz can look for rules of its own that equal it.")
            if not st.button("Infer rules", type="primary"):
                return
        offer.empty()
    try:
        rules = code.as_rules()
    except InputError as error:
        say(Finding(str(error), "warning"))
        return
    say(*rules.findings)
    st.code(rules.stated().replace(" → ", "\n"), None, wrap_lines=True)
    with st.container(horizontal=True):
        download("Save pipeline", lambda: write_pipeline(rules), PIPELINE_FILE, "application/json")
        st.button("Edit these rules", on_click=lambda: chosen.choose(OwnModel.of_rules(rules)))
