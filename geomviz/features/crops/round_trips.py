"""A point or a box, mapped to the model and back."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from geomviz.core.errors import InputError, spelt
from geomviz.core.result import Columns
from geomviz.core.words import count, number
from geomviz.geometry.boxes import Boxes
from geomviz.geometry.letterbox import scale_boxes, scale_boxes_error
from geomviz.geometry.plan import Plan
from geomviz.geometry.transformed_shapes import fates
from geomviz.geometry.views import tile_rectangles

WHOLE = 0
"""Slices are numbered from 1, and this stands for the whole image."""
_MOST_SLICES = 16


@dataclass(frozen=True)
class RoundTrip:
    source: list[float]
    model: list[float]
    scale_boxes: list[float] | None = None
    """For a letterbox: where Ultralytics' `scale_boxes` takes `model`."""
    scale_boxes_error: float | None = None
    """How many source pixels that is from the true inverse."""


@dataclass(frozen=True)
class SliceTrip(RoundTrip):
    slice: int = WHOLE


def pass_plan(plan: Plan, in_slice: int | None) -> Plan:
    """The plan of the pass that a user has named; by default the first."""
    if not plan.slicing:
        if in_slice is not None:
            raise InputError(f"A slice was named, but nothing is sliced. Give {spelt('slice')} too.")
        return plan
    if in_slice is not None and in_slice > (slices := int(plan.grid[0].prod())):
        raise InputError(
            f"There is no slice {in_slice:,}: this image has {count(slices, 'slice')}. "
            f"Give a number from 1 to {slices:,}, or {WHOLE} for the whole image."
        )
    if in_slice != WHOLE:
        return plan.slice((in_slice or 1) - 1)
    if reason := plan.slicing.whole.refusal():
        raise InputError(f"The model refuses the whole image. {reason}")
    return plan.slicing.whole


def round_trips(
    plan: Plan, to_model: Sequence[float], to_source: Sequence[float], in_slice: int | None, letterbox: bool
) -> Iterator[RoundTrip]:
    """Unless a slice is named, a place in the source is mapped into each slice that holds it."""
    if to_model:
        for one in _holding(plan, to_model) if plan.slicing and in_slice is None else [in_slice]:
            yield _trip(
                plan, one, list(to_model), pass_plan(plan, one).to_model(to_model).tolist(), letterbox
            )
    if to_source:
        back = pass_plan(plan, in_slice).to_source(to_source).tolist()
        yield _trip(plan, in_slice, back, list(to_source), letterbox)


def _holding(plan: Plan, place: Sequence[float]) -> list[int]:
    found = fates(plan, Boxes.of(np.resize(place, 4)))
    indices = found.tiles_holding()[0][:_MOST_SLICES] or found.slice.tolist()
    whole = [WHOLE] if plan.slicing and plan.slicing.with_whole[0] else []
    return [*dict.fromkeys([index + 1 for index in indices] + whole)]


def _trip(
    plan: Plan, in_slice: int | None, source: list[float], model: list[float], letterbox: bool
) -> RoundTrip:
    own, corner, named = plan, np.zeros(2), 1 if in_slice is None else in_slice
    if plan.slicing and named != WHOLE:
        own, corner = plan.per_pass, tile_rectangles(plan)[named - 1, :2]
    trip = RoundTrip(source, model)
    if letterbox:
        box = np.resize(model, 4)  # a point is a box of no size
        back = (scale_boxes(own, box)[0] + np.tile(corner, 2))[: len(model)].tolist()
        trip = RoundTrip(source, model, back, float(scale_boxes_error(own, box)[0]))
    return SliceTrip(**vars(trip), slice=named) if plan.slicing else trip


def slice_name(number: int) -> str:
    return "whole image" if number == WHOLE else str(number)


def round_trip_columns(found: Sequence[RoundTrip]) -> Columns:
    def texts(rows: Iterator[Sequence[float]]) -> list[str]:
        return [", ".join(map(number, row)) for row in rows]

    columns = {"In the source": texts(t.source for t in found)}
    if slices := [slice_name(t.slice) for t in found if isinstance(t, SliceTrip)]:
        columns["Slice"] = slices
    columns["At the model"] = texts(t.model for t in found)
    if any(round_trip.scale_boxes for round_trip in found):
        columns["Back by scale_boxes"] = texts(t.scale_boxes or () for t in found)
        columns["Its error, px"] = texts([t.scale_boxes_error or 0] for t in found)
    return columns
