"""The Compare page."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache, partial
from typing import Any

from geomviz.features.compare import compare
from geomviz.features.compare.size_map import size_picked
from geomviz.figures.report import Report
from geomviz.pixels.photo import Photo
from geomviz.recipes.recipe import Recipe
from geomviz.ui.chosen_model import ChosenModel
from geomviz.ui.frame import Frame
from geomviz.ui.session import current
from geomviz.ui.widgets import switch

_A, _B = "yolo-pt", "yolo"
_VIEWS = {"image": "This image", "sizes": "All sizes", "alone": "A alone"}
_SENTENCES = {
    "image": "Where two models' preprocessing differs, and what that does to boxes and pixels.",
    "sizes": "Every image size at which the two differ, resampling apart. Click one to open it.",
    "alone": "What one model does at every image size, and where it jumps. Click a size to open it.",
}


def page() -> None:
    sentence = _SENTENCES.get(current().workspace.settings.get("compare.view", ""), _SENTENCES["image"])
    frame: Frame[Any] = Frame(compare, sentence, own=["view"])
    with frame.controls:
        view = switch("compare", "view", _VIEWS)
    models = [frame.model("model_a", _A, folded=view != "alone")]
    if view != "alone":
        models.append(frame.model("model_b", _B, folded=True))
    if view == "image":
        frame.show(frame.call(**dict.fromkeys(frame.form.declared)), first_tab="Side by side")
    else:
        _show_map(frame, models)


def _show_map(frame: Frame[Any], models: Sequence[Recipe]) -> None:
    alone = len(models) == 1
    frame.settings(name for name in frame.form.declared if alone or name != "show")
    call = frame.call(image=None, boxes=None, **({} if alone else {"show": None}))

    def run() -> Report[Any]:
        report = call.run()
        return replace(report, scene=cache(report.scene))

    report = partial(current().cached, f"map of {len(models)}", (models, call.command()), run)
    frame.show(call, report=report, on_pick=lambda _, x, y: _open(size_picked(report().result, x, y), alone))


def _open(size: tuple[int, int], alone: bool) -> None:
    """Put a size in the image's place: in this page for two models, and in Crops for one."""
    session = current()
    workspace = session.workspace.with_photo(Photo.of_size(*size))
    if alone:
        workspace = workspace.with_model("model", ChosenModel("model_a", _A).choice)
        session.workspace = workspace.with_settings("model", workspace.group("model_a")).at("crops")
    else:
        session.workspace = workspace.without_settings("compare", "view")
