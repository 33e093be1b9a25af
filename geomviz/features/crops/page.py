"""Crops: what a model's preprocessing does to the image."""

import io
from contextlib import suppress
from functools import partial

import numpy as np
import streamlit as st

from geomviz.core.errors import InputError
from geomviz.core.result import Finding, Table
from geomviz.features.crops import crops
from geomviz.features.crops.analysis import Crops, round_trip_columns
from geomviz.features.crops.costs import cost_table, nearest_jump
from geomviz.figures.html import table_html
from geomviz.recipes.presets import DEFAULT_MODEL
from geomviz.ui.box_download import box_download
from geomviz.ui.chosen_model import ChosenModel
from geomviz.ui.downloads import download
from geomviz.ui.frame import Frame, Tabs, show_table
from geomviz.ui.pipeline_editor import UNFINISHED, pipeline_editor, unfinished
from geomviz.ui.session import current
from geomviz.ui.widgets import Form, say, switch

_VIEWS = {"canvas": "Canvas", "tiles": "Tiles", "motion": "Step by step"}


def page() -> None:
    frame = Frame(crops)
    chosen = ChosenModel("model", DEFAULT_MODEL)
    is_unfinished = unfinished(chosen)
    frame.model()
    with frame.controls:
        switch("crops", "view", _VIEWS)
        frame.form.widgets(["batch"])
        if is_unfinished:
            say(UNFINISHED)
    pipeline = {"Pipeline": partial(pipeline_editor, chosen)}
    if not frame.show(tabs=lambda report: {**_tabs(frame.form, report.result), **pipeline}):
        frame.details({**pipeline, "All models": lambda: show_table(cost_table(current().photo.size))})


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
    with st.container(width=560):
        form.widgets(["to_model", "to_source"])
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
        np.save(stream, result.recipe.tensor(result.photo))
        return stream.getvalue()

    try:
        result.recipe.output.check_limits(result.plan)
    except InputError as error:
        say(Finding(str(error), "fault"))
    else:
        st.caption("The array that the model gets, in its shape and order, for `numpy.load`.")
        download("Download tensor.npy", saved, "tensor.npy")
