"""Crops: what a model's preprocessing does to the image."""

import io
from contextlib import suppress
from functools import partial

import numpy as np
import streamlit as st

from geomviz.core.errors import InputError
from geomviz.core.result import Finding, Table
from geomviz.features.crops import crops
from geomviz.features.crops.costs import cost_table, nearest_jump
from geomviz.features.crops.result import Crops
from geomviz.features.crops.round_trips import WHOLE, round_trip_columns, slice_name
from geomviz.figures.html import table_html
from geomviz.recipes.backends import backend_of
from geomviz.recipes.batches import heeds_batches
from geomviz.recipes.presets import DEFAULT_MODEL
from geomviz.recipes.recipe import Recipe
from geomviz.ui.box_download import box_download
from geomviz.ui.chosen_model import ChosenModel
from geomviz.ui.downloads import download
from geomviz.ui.frame import Frame, Tabs, show_table
from geomviz.ui.pipeline_editor import UNFINISHED, pipeline_editor, unfinished
from geomviz.ui.session import current
from geomviz.ui.slices import adopt_short_way, slices_switch
from geomviz.ui.widgets import Form, bound, say, setting_widgets, switch

_VIEWS = {"canvas": "Canvas", "tiles": "Tiles", "motion": "Step by step"}


def page() -> None:
    frame = Frame(crops)
    chosen = ChosenModel("model", DEFAULT_MODEL)
    adopt_short_way(frame.form)
    is_unfinished = unfinished(chosen)
    recipe = frame.model()
    with frame.controls:
        slices_switch(chosen)
        _slice_shown(frame.form, recipe)
        switch("crops", "view", _VIEWS)
        if frame.form["batch"] or (not recipe.slices.side and heeds_batches(recipe)):
            frame.form.widgets(["batch"])
        if is_unfinished:
            say(UNFINISHED)
    pipeline = {"Pipeline": partial(pipeline_editor, chosen)}
    if not frame.show(tabs=lambda report: {**_tabs(frame.form, report.result), **pipeline}):
        frame.details({**pipeline, "All models": lambda: show_table(cost_table(current().photo.size))})


def _slice_shown(form: Form, recipe: Recipe) -> None:
    """A slice that is gone, with another photo or other settings, is forgotten."""
    session, numbers = current(), []
    if recipe.slices.side:
        with suppress(InputError):  # the page then shows the refusal
            numbers = [*range(1, int(recipe.plan_one(session.photo.size).grid.prod()) + 1), WHOLE]
    if form.changed.get("in_slice") not in (None, *numbers):
        del form.changed["in_slice"]
        session.amend(session.workspace.without_settings(form.group, "in_slice"))
    if numbers:
        st.selectbox(
            "Slice shown",
            numbers,
            format_func=slice_name,
            help="Its canvas is drawn, and Both ways maps to and from it.",
            **bound(f"{form.group}.in_slice", form.changed.get("in_slice", 1), partial(form.set, "in_slice")),
        )


def _tabs(form: Form, result: Crops) -> Tabs:
    return {
        "Both ways": partial(_both_ways, form, result),
        "All models": partial(_costs, result),
        "Tensor": partial(_tensor, result),
    } | ({"Boxes": partial(_boxes, result)} if len(result.boxes) else {})


def _boxes(result: Crops) -> None:
    show_table(Table("Boxes at the model", result.box_columns))
    session = current()
    state = session.workspace.box_state
    annotations = session.cached(
        "annotations", (state, result.photo), partial(state.annotations, result.photo)
    )
    box_download(annotations, result.recipe)


def _both_ways(form: Form, result: Crops) -> None:
    names = "to_model", "to_source"  # `form.widgets` draws only once a page
    with st.container(width=560, horizontal=True, vertical_alignment="bottom"):
        setting_widgets(
            form.group, map(form.declared.__getitem__, names), {n: form[n] for n in names}, form.set
        )
    if result.round_trips:
        st.html(table_html(round_trip_columns(result.round_trips)))
    else:
        st.caption("Type a point as x, y or a box as x1, y1, x2, y2.")


def _costs(result: Crops) -> None:
    recipe = result.recipe
    if result.plan.token_parts:
        with suppress(InputError):  # the provenance then says why code has no rules to search by
            recipe.as_rules()
        if jump := nearest_jump(recipe, result.photo.size):
            say(Finding(f"{recipe.name}: {jump.sentence()}"))
        if recipe.provenance:
            say(*recipe.provenance)
    show_table(cost_table(result.photo.size))


def _tensor(result: Crops) -> None:
    def saved() -> bytes:
        stream = io.BytesIO()
        np.save(stream, result.tensor())
        return stream.getvalue()

    try:
        result.recipe.output.check_limits(result.tensor_plan)
    except InputError as error:
        say(Finding(str(error), "fault"))
    else:
        st.caption("The array that the model gets, in its shape and order, for `numpy.load`.")
        if backend := backend_of(result.recipe):
            key = (result.photo.key, result.recipe.key)
            say(Finding(current().cached("backend", key, partial(backend.sentence, result.photo))))
        download("Download tensor.npy", saved, "tensor.npy")
