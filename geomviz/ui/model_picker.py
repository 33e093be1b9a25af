"""Choosing a model: a preset or the user's own config, and its settings."""

from dataclasses import replace
from functools import cache
from typing import get_args

import streamlit as st

from geomviz.analysis.crops import DEFAULT_MODEL
from geomviz.recipes.presets import PRESETS, Kind
from geomviz.recipes.recipe import Recipe
from geomviz.ui.chosen_model import ChosenModel
from geomviz.ui.widgets import bound, group_widgets

_OWN = "your own"


def model_picker(group: str = "model", default: str = DEFAULT_MODEL, label: str = "Model") -> Recipe:
    chosen = ChosenModel(group, default)
    recipe = chosen.recipe()
    is_preset = recipe.name in PRESETS
    with st.container(horizontal=True, vertical_alignment="bottom", gap="xsmall", wrap=False):
        st.selectbox(
            label,
            [*([] if is_preset else [_OWN]), *_by_kind()],
            format_func=lambda name: (
                f"{recipe.name} · {_OWN}" if name == _OWN else f"{name} · {PRESETS[name].kind.lower()}"
            ),
            help=PRESETS[recipe.name].summary if is_preset else None,
            filter_mode="contains",
            **bound(group, recipe.name if is_preset else _OWN, chosen.choose),
        )
        config = st.popover(
            "Config", key=f"config-{group}", on_change="rerun", help="Use the config that you deploy"
        )
    if config.open:
        from geomviz.ui.config_input import config_input

        with config:
            config_input(chosen)
    shown = [replace(setting, label=key) for key, setting in recipe.declared.items()]
    group_widgets(group, shown, recipe.settings, recipe.overrides, chosen.override, chosen.reset)
    return recipe


@cache
def _by_kind() -> list[str]:
    return sorted(PRESETS, key=lambda name: get_args(Kind).index(PRESETS[name].kind))
