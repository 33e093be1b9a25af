"""Editing a recipe rule by rule. The first edit turns a preset into a pipeline of the user's own."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import streamlit as st

from geomviz.core.errors import InputError
from geomviz.core.result import Finding
from geomviz.formats.pipelines import write_pipeline
from geomviz.geometry.rules.draft import Rule
from geomviz.geometry.rules.registry import RULE_GROUPS, RULES
from geomviz.measuring.recipe import MeasuredRecipe
from geomviz.pixels.output import Output
from geomviz.ui.chosen_model import ChosenModel
from geomviz.ui.downloads import download
from geomviz.ui.served_code import inferred_rules
from geomviz.ui.session import current
from geomviz.ui.widgets import bound, plain, say, setting_widgets
from geomviz.workspace.draft import GROUP, PipelineDraft
from geomviz.workspace.models import PIPELINE_FILE

UNFINISHED = Finding("Your pipeline is unfinished. The picture shows the last one that ran.", "warning")
_GROUP_OF = {rule.name: group for group, rules in RULE_GROUPS.items() for rule in rules}

Change = Callable[[PipelineDraft], PipelineDraft]


def unfinished(chosen: ChosenModel) -> PipelineDraft | None:
    """One that has come to run, as on another photo, takes the model's place."""
    session = current()
    try:
        draft = PipelineDraft.unfinished(session.workspace)
        if not draft or draft.problem(session.photo.size):
            return draft
        session.amend(draft.put(session.workspace, chosen.recipe()))
    except InputError as error:
        session.notices.append(Finding(str(error), "fault"))
        session.amend(session.workspace.without_settings(GROUP))
    return None


def pipeline_editor(chosen: ChosenModel) -> None:
    if isinstance(code := chosen.recipe(), MeasuredRecipe):
        inferred_rules(chosen, code)
        return
    session, draft = current(), _draft(chosen)
    problem = draft.problem(session.photo.size)
    culprit = draft.culprit(session.photo.size) if problem else None
    findings = [Finding(problem, "fault"), *([UNFINISHED] if session.workspace.group(GROUP) else [])]
    _toolbar(chosen, draft)
    if not draft.rules:
        st.caption("No rules yet, so the image reaches the output at its own size.")
    for index, rule in enumerate(draft.rules):
        with st.container(border=True, gap="xsmall", key=f"card-{index}"):
            _rule_row(chosen, draft.rules, index, rule)
            if index == culprit:
                say(*findings)

    def store(name: str, value: Any) -> None:
        _edit(chosen, lambda now: replace(now, output=replace(now.output, **{name: value})))

    with st.container(border=True, key="card-output"):
        st.markdown("**output** · Resample, normalise and pack the views into one tensor.")
        with st.container(horizontal=True, vertical_alignment="bottom", key="rule-output"):
            setting_widgets("output", draft.output.declared().values(), vars(draft.output), store)
        if culprit == len(draft.rules):
            say(*findings)


def _toolbar(chosen: ChosenModel, draft: PipelineDraft) -> None:
    session, model = current(), chosen.recipe()

    def add(name: str | None) -> None:
        if name:
            _click(chosen, lambda now: now.with_rule(RULES[name]()))

    def saved() -> bytes:
        is_in_use = (draft.rules, draft.output) == (model.rules, model.output)
        return write_pipeline(model if is_in_use else draft.recipe(model))

    with st.container(horizontal=True, vertical_alignment="center"):
        st.selectbox(
            "Add a rule",
            RULES,
            index=None,
            format_func=lambda name: f"{_GROUP_OF[name]}: {name}",
            placeholder="Add a rule",
            label_visibility="collapsed",
            width=320,
            **bound("add-rule", None, add),
        )
        st.button("Start empty", on_click=partial(_click, chosen, lambda _: PipelineDraft((), Output())))
        if session.workspace.group(GROUP):
            st.button("Back to the last that ran", on_click=partial(session.reset, GROUP))
        download("Save pipeline", saved, PIPELINE_FILE, "application/json")
        st.caption("Drop a saved pipeline on the page, or give it to `--model`.")


def _rule_row(chosen: ChosenModel, rules: tuple[Rule, ...], index: int, rule: Rule) -> None:
    def store(name: str, value: Any) -> None:
        def change(now: PipelineDraft) -> PipelineDraft:
            edited = (replace(one, **{name: value}) if n == index else one for n, one in enumerate(now.rules))
            return replace(now, rules=tuple(edited))

        if [one.name for one in _draft(chosen).rules[index : index + 1]] == [rule.name]:
            _edit(chosen, change)

    def move(by: int | None, now: PipelineDraft) -> PipelineDraft:
        rest = [*now.rules[:index], *now.rules[index + 1 :]]
        if by is not None:
            rest[index + by : index + by] = now.rules[index : index + 1]
        return replace(now, rules=tuple(rest))

    with st.container(horizontal=True, vertical_alignment="center"):
        summary = (rule.__doc__ or "").partition("\n")[0]
        st.markdown(f"**{index + 1}\\. {rule.name}** · {plain(summary)}", width="stretch")
        for label, by in ("Up", -1), ("Down", 1), ("Remove", None):
            action, stuck = (
                partial(_click, chosen, partial(move, by)),
                not 0 <= index + (by or 0) < len(rules),
            )
            st.button(label, key=f"{label}-{index}", on_click=action, disabled=stuck, type="tertiary")
    if rule.declared():
        with st.container(horizontal=True, vertical_alignment="bottom", key=f"rule-{index}"):
            setting_widgets(f"rule-{index}-{rule.name}", rule.declared().values(), vars(rule), store)


def _draft(chosen: ChosenModel) -> PipelineDraft:
    recipe = chosen.recipe()
    return PipelineDraft.unfinished(current().workspace) or PipelineDraft(recipe.rules, recipe.output)


def _edit(chosen: ChosenModel, change: Change) -> None:
    """Of the draft as it is by then: a typed value and a click can arrive together."""
    session = current()
    session.workspace = change(_draft(chosen)).put(session.workspace, chosen.recipe())


def _click(chosen: ChosenModel, change: Change) -> None:
    with current().refusals():
        _edit(chosen, change)
