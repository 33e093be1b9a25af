"""The switch that slices a page's model."""

from dataclasses import replace

import streamlit as st

from geomviz.core.settings import as_text
from geomviz.recipes.slices import PREFIX, SLICE_SETTINGS, slice_values
from geomviz.ui.chosen_model import ChosenModel
from geomviz.ui.session import current
from geomviz.ui.widgets import Form, bound, setting_widgets

_USUAL_SIDE, _SMALL_SIDE = 640, 256
_LABELS = {"whole": "Whole image", "side": "Slice side", "overlap": "Overlap"}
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
    """While it is on, the settings of the slices stand beside it."""
    slices, group = chosen.recipe().slices, f"{chosen.group}-slices"

    def turn(on: bool) -> None:
        is_large = max(current().photo.size) > 1.5 * _USUAL_SIDE or current().workspace.dataset
        chosen.override(SHORT_WAY["slice"], (_USUAL_SIDE if is_large else _SMALL_SIDE) if on else None)

    with st.container(horizontal=True, vertical_alignment="bottom", gap="xsmall", key=f"settings-{group}"):
        help = "Run the model on overlapping slices of the image, as SAHI does."
        st.toggle("Slices", help=help, **bound(group, bool(slices.side), turn))
        if slices.side:
            shown = [replace(SLICE_SETTINGS[PREFIX + name], label=label) for name, label in _LABELS.items()]
            setting_widgets(group, shown, slice_values(slices), chosen.override)
