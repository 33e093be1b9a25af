"""Points and boxes from the source to the model's canvas and back, beside Ultralytics' way back."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from geomviz.core.result import Columns, Finding
from geomviz.core.words import number
from geomviz.geometry.boxes import Boxes
from geomviz.geometry.letterbox import scale_boxes, scale_boxes_error
from geomviz.geometry.plan import Plan

_NOTABLE_ERROR = 0.5


@dataclass(frozen=True)
class RoundTrip:
    source: list[float]
    model: list[float]
    scale_boxes: list[float] | None = None
    """For a letterbox: where Ultralytics' `scale_boxes` takes `model`."""
    scale_boxes_error: float | None = None
    """How many source pixels that is from the true inverse."""


def round_trips(
    plan: Plan, to_model: Sequence[float], to_source: Sequence[float], letterbox: bool
) -> list[RoundTrip]:
    pairs = [(list(to_model), plan.to_model(to_model).tolist())] if to_model else []
    pairs += [(plan.to_source(to_source).tolist(), list(to_source))] if to_source else []
    return [_with_scale_boxes(plan, *pair) if letterbox else RoundTrip(*pair) for pair in pairs]


def _with_scale_boxes(plan: Plan, source: list[float], model: list[float]) -> RoundTrip:
    box = np.resize(model, 4)  # a point is a box of no size
    back = scale_boxes(plan, box)[0, : len(model)].tolist()
    return RoundTrip(source, model, back, float(scale_boxes_error(plan, box)[0]))


def round_trip_columns(found: Sequence[RoundTrip]) -> Columns:
    def texts(rows: Iterator[Sequence[float]]) -> list[str]:
        return [", ".join(map(number, row)) for row in rows]

    columns = {"In the source": texts(t.source for t in found), "At the model": texts(t.model for t in found)}
    if any(round_trip.scale_boxes for round_trip in found):
        columns["Back by scale_boxes"] = texts(t.scale_boxes or () for t in found)
        columns["Its error, px"] = texts([t.scale_boxes_error or 0] for t in found)
    return columns


def letterbox_findings(plan: Plan, boxes: Boxes) -> Iterator[Finding]:
    on_canvas = np.vstack([plan.content(), plan.to_model(boxes.xyxy)])
    if (error := float(scale_boxes_error(plan, on_canvas).max())) >= _NOTABLE_ERROR:
        yield Finding(
            f"Ultralytics' scale_boxes puts boxes up to {number(error, 1)} px from the true inverse: "
            "it assumes a picture that was scaled to fit and centred.",
            "warning",
        )
