"""Choosing a model: a preset or the user's own config, and its settings."""

from dataclasses import replace

import streamlit as st

from geomviz.measuring.recipe import MeasuredRecipe
from geomviz.recipes.config import Pipeline
from geomviz.recipes.presets import PRESETS, presets_matching
from geomviz.recipes.recipe import Recipe
from geomviz.recipes.slices import SLICE_SETTINGS
from geomviz.ui.chosen_model import ChosenModel, settings_of
from geomviz.ui.served_code import reload_button
from geomviz.ui.session import current
from geomviz.ui.widgets import bound, group_widgets
from geomviz.workspace.models import OwnModel, served


def model_picker(group: str, default: str, label: str, folded: bool) -> Recipe:
    """`folded` puts every setting behind a button."""
    chosen = ChosenModel(group, default)
    recipe = chosen.recipe()
    choice, names = chosen.choice, {**_own_by_text(group), **_names_by_text()}
    # The text is the option itself: a selectbox does not notice when only an option's format changes.
    text = _text(choice) if isinstance(choice, str) else f"{recipe.name} · your own"

    def choose(chosen_text: str) -> None:
        if chosen_text in names:
            chosen.choose(names[chosen_text])

    with st.container(horizontal=True, vertical_alignment="bottom", gap="xsmall", wrap=False):
        st.selectbox(
            label,
            list(names) if text in names else [text, *names],
            help=PRESETS[choice].summary if isinstance(choice, str) and choice in PRESETS else None,
            filter_mode="contains",
            **bound(group, text, choose),
        )
        search = st.popover(
            ":material/search:", key=f"search-{group}", on_change="rerun", help="Search the presets"
        )
        config = st.popover(
            "Config", key=f"config-{group}", on_change="rerun", help="Use the config that you deploy"
        )
    if search.open:
        with search:
            _search(chosen)
    if config.open:
        from geomviz.ui.config_input import config_input

        with config:
            config_input(chosen)
    if isinstance(recipe, MeasuredRecipe) and isinstance(choice, str):
        reload_button(group, choice)
    folded = folded or recipe.family == Pipeline.family  # it has dozens, and an editor of its own
    shown = [
        replace(setting, label=key, advanced=setting.advanced or folded)
        for key, setting in {**recipe.declared, **SLICE_SETTINGS}.items()
    ]
    group_widgets(group, shown, settings_of(recipe), recipe.overrides, chosen.override, chosen.reset)
    return recipe


def _search(chosen: ChosenModel) -> None:
    def choose(name: str) -> None:
        chosen.choose(name)
        st.session_state[f"search-{chosen.group}"] = False

    words = st.text_input(
        f"Search {len(PRESETS)} presets",
        key=f"search-words-{chosen.group}",
        placeholder="A name, a library, a task or a size",
        live=True,
        width=440,
    )
    if not (names := presets_matching(words)):
        st.caption("No preset has all of these words. Try fewer, or open the model's config under Config.")
        return
    with st.container(width=440, height=360 if len(names) > 8 else "content", gap=None, border=False):
        for name in names:
            mark = "" if PRESETS[name].checked else " :orange-badge[unconfirmed]"
            label = f"**{name}**{mark} :gray[{PRESETS[name].summary}]"
            st.button(label, f"found-{chosen.group}-{name}", type="tertiary", on_click=choose, args=(name,))


def _text(name: str) -> str:
    if name in served:
        return f"{name} · served"
    return f"{name} · {'' if PRESETS[name].checked else 'unconfirmed · '}{PRESETS[name].kind.lower()}"


def _own_by_text(group: str) -> dict[str, OwnModel | str]:
    """The user's configs that other pickers hold."""
    others = {name: own for name, own in current().workspace.models.items() if name != group}
    return {f"{own.recipe.name} · your {name.replace('_', ' ')}": own for name, own in others.items()}


def _names_by_text() -> dict[str, str]:
    return {_text(name): name for name in (*served, *presets_matching())}
