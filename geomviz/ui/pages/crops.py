"""Crops: what a model's preprocessing does to the image."""

import io
from functools import partial

import numpy as np
import streamlit as st

from geomviz.analysis.costs import cost_table, nearest_jump
from geomviz.analysis.crops import DEFAULT_MODEL, Crops, CropsSettings
from geomviz.api.call import Call
from geomviz.api.crops import crops
from geomviz.api.report import Report
from geomviz.core.result import Finding
from geomviz.ui.chosen_model import ChosenModel
from geomviz.ui.frame import Frame, Tabs, download, show_table
from geomviz.ui.model_picker import model_picker
from geomviz.ui.session import current
from geomviz.ui.widgets import say, switch

_VIEWS = {"canvas": "Canvas", "tiles": "Tiles", "motion": "Step by step"}


def page() -> None:
    session, frame = (
        current(),
        Frame("How a model resizes, pads and cuts your image, and where your boxes land."),
    )
    with frame.controls:
        recipe = model_picker()
        settings = CropsSettings.of({"view": switch("crops", "view", _VIEWS)})
    call = Call(crops, session.photo, model=recipe, boxes=session.call_boxes, **settings.changed())
    frame.show(call, tabs=_tabs)


def _tabs(report: Report[Crops]) -> Tabs:
    result = report.result
    return {"All models": partial(_costs, result), "Tensor": partial(_tensor, result), "Pipeline": _pipeline}


def _costs(result: Crops) -> None:
    if jump := nearest_jump(result.recipe, result.photo.size):
        say(Finding(jump.sentence()))
    show_table(cost_table(result.photo.size))


def _tensor(result: Crops) -> None:
    def saved() -> bytes:
        stream = io.BytesIO()
        np.save(stream, result.recipe.tensor(result.photo))
        return stream.getvalue()

    download("Download tensor.npy", saved, "tensor.npy")


def _pipeline() -> None:
    from geomviz.ui.pipeline_editor import pipeline_editor

    pipeline_editor(ChosenModel("model", DEFAULT_MODEL))
