"""Editing a recipe rule by rule. The first edit turns a preset into a pipeline of the user's own."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

import streamlit as st

from geomviz.core.errors import InputError
from geomviz.formats.pipelines import write_pipeline
from geomviz.geometry.rules.draft import Rule
from geomviz.geometry.rules.registry import RULE_GROUPS, RULES
from geomviz.recipes.recipe import Recipe
from geomviz.ui.chosen_model import ChosenModel
from geomviz.ui.frame import download
from geomviz.ui.session import current
from geomviz.ui.widgets import plain, setting_widgets
from geomviz.workspace.models import PIPELINE_FILE

_GROUP_OF = {rule.name: group for group, rules in RULE_GROUPS.items() for rule in rules}


def pipeline_editor(chosen: ChosenModel) -> None:
    recipe = chosen.recipe()
    with st.container(horizontal=True, vertical_alignment="center"):
        st.selectbox(
            "Add a rule",
            RULES,
            index=None,
            format_func=lambda name: f"{_GROUP_OF[name]}: {name}",
            placeholder="Add a rule",
            label_visibility="collapsed",
            width=320,
            key="add-rule",
            on_change=partial(_add, chosen),
        )
        download("Save pipeline", partial(write_pipeline, recipe), PIPELINE_FILE, "application/json")
        st.caption("Drop a saved pipeline on the page, or give it to `--model`.")
    for index in range(len(recipe.rules)):
        _rule_row(chosen, recipe.rules, index)

    def store(name: str, value: Any) -> None:
        chosen.adopt_pipeline(chosen.recipe().with_output(**{name: value}))

    with st.container(border=True):
        st.markdown("**output** · Resample, normalise and pack the views into one tensor.")
        with st.container(horizontal=True, vertical_alignment="bottom", key="rule-output"):
            setting_widgets("output", recipe.output.declared().values(), vars(recipe.output), store)


def _rule_row(chosen: ChosenModel, rules: Sequence[Rule], index: int) -> None:
    rule, before, after = rules[index], list(rules[:index]), list(rules[index + 1 :])

    def store(name: str, value: Any) -> None:
        _use(chosen, [*before, replace(rule, **{name: value}), *after])

    def rearrange(order: list[Rule]) -> None:
        with current().refusals():
            _use(chosen, order)

    orders = {
        "Up": [*before[:-1], rule, *before[-1:], *after] if before else None,
        "Down": [*before, *after[:1], rule, *after[1:]] if after else None,
        "Remove": [*before, *after],
    }
    with st.container(border=True, gap="xsmall"):
        with st.container(horizontal=True, vertical_alignment="center"):
            summary = (rule.__doc__ or "").partition("\n")[0]
            st.markdown(f"**{index + 1}\\. {rule.name}** · {plain(summary)}", width="stretch")
            for label, order in orders.items():
                action = partial(rearrange, order or [])
                st.button(
                    label, key=f"{label}-{index}", on_click=action, disabled=order is None, type="tertiary"
                )
        if rule.declared():
            with st.container(horizontal=True, vertical_alignment="bottom", key=f"rule-{index}"):
                setting_widgets(f"rule-{index}-{rule.name}", rule.declared().values(), vars(rule), store)


def _add(chosen: ChosenModel) -> None:
    name, st.session_state["add-rule"] = st.session_state["add-rule"], None
    if name:
        with current().refusals():
            chosen.adopt_pipeline(_with_rule(chosen.recipe(), RULES[name]()))


def _with_rule(recipe: Recipe, rule: Rule) -> Recipe:
    """At the latest place where the rule can run. If there is none, the refusal is that of the last place."""
    rules = recipe.rules
    for place in reversed(range(len(rules) + 1)):
        with suppress(InputError):
            return recipe.with_rules([*rules[:place], rule, *rules[place:]])
    return recipe.with_rules([*rules, rule])


def _use(chosen: ChosenModel, rules: list[Rule]) -> None:
    chosen.adopt_pipeline(chosen.recipe().with_rules(rules))
