"""The switch that slices a page's model."""

import streamlit as st

from geomviz.core.settings import as_text
from geomviz.recipes.slices import PREFIX
from geomviz.ui.chosen_model import ChosenModel
from geomviz.ui.session import current
from geomviz.ui.widgets import Form, bound

_USUAL_SIDE = 640
SHORT_WAY = {"slice": PREFIX + "side", "overlap": PREFIX + "overlap"}
"""A feature's arguments, and the model's settings that they stand for."""


def adopt_short_way(form: Form) -> None:
    """Those of a link become the model's settings, which every page shares. Call it before the picker."""
    session = current()
    for name, key in SHORT_WAY.items():
        if (value := form.changed.pop(name, None)) is not None:
            without = session.workspace.without_settings(form.group, name)
            session.amend(without.with_settings("model", {key: as_text(value)}))


def slices_switch(chosen: ChosenModel) -> None:
    def turn(on: bool) -> None:
        longer = max(current().photo.size)
        side = _USUAL_SIDE if longer > 1.5 * _USUAL_SIDE or current().workspace.dataset else 256
        chosen.override(PREFIX + "side", side if on else None)

    st.toggle(
        "Slices",
        help="Run the model on overlapping slices of the image, as SAHI does.",
        **bound(f"{chosen.group}-slices", bool(chosen.recipe().slices.side), turn),
    )
