"""Choosing a model: a preset or the user's own config, and its settings."""

from dataclasses import replace
from typing import get_args

import streamlit as st

from geomviz.recipes.config import Pipeline
from geomviz.recipes.presets import PRESETS, Kind
from geomviz.recipes.recipe import Recipe
from geomviz.ui.chosen_model import ChosenModel
from geomviz.ui.widgets import bound, group_widgets


def model_picker(group: str, default: str, label: str, folded: bool) -> Recipe:
    """`folded` puts every setting behind a button."""
    chosen = ChosenModel(group, default)
    recipe = chosen.recipe()
    is_preset, presets = recipe.name in PRESETS, _presets_by_text()
    # The text is the option itself: a selectbox does not notice when only an option's format changes.
    text = _text(recipe.name) if is_preset else f"{recipe.name} · your own"

    def choose(chosen_text: str) -> None:
        if chosen_text in presets:
            chosen.choose(presets[chosen_text])

    with st.container(horizontal=True, vertical_alignment="bottom", gap="xsmall", wrap=False):
        st.selectbox(
            label,
            list(presets) if is_preset else [text, *presets],
            help=PRESETS[recipe.name].summary if is_preset else None,
            filter_mode="contains",
            **bound(group, text, choose),
        )
        config = st.popover(
            "Config", key=f"config-{group}", on_change="rerun", help="Use the config that you deploy"
        )
    if config.open:
        from geomviz.ui.config_input import config_input

        with config:
            config_input(chosen)
    folded = folded or recipe.family == Pipeline.family  # it has dozens, and an editor of its own
    shown = [
        replace(setting, label=key, advanced=setting.advanced or folded)
        for key, setting in recipe.declared.items()
    ]
    group_widgets(group, shown, recipe.settings, recipe.overrides, chosen.override, chosen.reset)
    return recipe


def _text(name: str) -> str:
    return f"{name} · {PRESETS[name].kind.lower()}"


def _presets_by_text() -> dict[str, str]:
    return {_text(name): name for kind in get_args(Kind) for name in PRESETS if PRESETS[name].kind == kind}
