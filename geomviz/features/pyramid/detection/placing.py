"""Boxes through a plan to a head, and the smallest input at which the head would take them."""

from dataclasses import dataclass

import numpy as np

from geomviz.core.arrays import Bools, Floats, Ints
from geomviz.core.errors import InputError
from geomviz.geometry.boxes import area, clipped
from geomviz.geometry.heads.head import COARSEST_BACKBONE_STRIDE, Head, Sites
from geomviz.geometry.plan import Plan
from geomviz.geometry.transformed import TransformChain, TransformedBoxes
from geomviz.pixels.photo import Photo
from geomviz.recipes.detectors import at_input_size, input_size
from geomviz.recipes.recipe import Recipe

MOST_RIVALS = 2000
"""More boxes than this in one input are each judged as if alone."""
LARGEST_INPUT = 4096
_MOST_SOUGHT = 100


@dataclass(frozen=True, eq=False)
class Placed:
    """A row for each box. With slices, a box is judged in the one that holds the most of it."""

    xyxy: Floats
    """As the head gets it."""
    slices: Ints
    """-1 for the whole image."""
    reaches: Bools
    """Whether any area of it reaches the model."""
    counts: Ints
    rivals: Ints
    weak: Bools
    sites: Sites | None
    """Those of the box that is shown."""

    @property
    def taken(self) -> Bools:
        return np.asarray(self.counts.any(axis=1))


def pass_of(plan: Plan, slice: int) -> Plan:
    """The plan from the source to what the head sees in one run of the model."""
    if not plan.slicing:
        return plan
    return plan.slice(slice) if slice >= 0 else plan.slicing.whole


def place(plan: Plan, head: Head, xyxy: Floats, shown: int = -1) -> Placed:
    many = len(xyxy)
    fates = TransformedBoxes(TransformChain(plan), np.nan_to_num(xyxy), np.zeros(1, np.int64))
    at_model, slices = np.sort(fates.mapped.reshape(-1, 2, 2), axis=1).reshape(-1, 4), fates.slice
    reaches, weak = np.zeros((2, many), dtype=np.bool_)
    counts, rivals, sites = np.zeros((many, len(head.strides)), np.int64), np.full(many, -1), None
    order = np.argsort(slices, kind="stable")
    for group in np.split(order, np.flatnonzero(np.diff(slices[order])) + 1) if many else ():
        one = plan.per_pass if slices[group[0]] >= 0 else pass_of(plan, -1)
        visible = clipped(at_model[group], one.content()[0])
        if head.clips or plan.slicing or one.kept_share[0] < 1 - 1e-6:
            at_model[group] = visible
        rows = group[area(visible.astype(np.float32)) > 0]
        index = int(next(iter(np.flatnonzero(rows == shown)), -1))
        boxes = at_model[rows].clip(-1e6, 1e6).astype(np.float32)
        given = head.assign(boxes, one.canvas.size.at(0), index, len(rows) <= MOST_RIVALS)
        reaches[rows], counts[rows], weak[rows] = True, given.counts, given.weak
        rivals[rows] = np.where(given.rivals >= 0, rows[given.rivals], -1)
        sites = given.sites if index >= 0 else sites
    return Placed(at_model, slices, reaches, counts, rivals, weak, sites)


def smallest_inputs(photo: Photo, recipe: Recipe, head: Head, xyxy: Floats, now: Placed) -> Ints:
    """For each box that is not taken, or only just: the first larger input at which it is.

    Each is tried in full, as a box that is taken at one size can be missed at the next. 0 stands for none
    up to `LARGEST_INPUT`, and -1 for a box that was not asked about.
    """
    found, present = np.full(len(xyxy), -1), input_size(recipe)
    sought = np.concatenate([np.flatnonzero(now.reaches & ~now.taken), np.flatnonzero(now.weak & now.taken)])
    sought = sought[:_MOST_SOUGHT]
    if present is None or not len(sought):
        return found
    rows = (
        np.arange(len(xyxy)) if len(xyxy) <= _MOST_SOUGHT else np.union1d(sought, now.rivals[sought].clip(0))
    )
    found[sought], step = 0, COARSEST_BACKBONE_STRIDE
    for side in range((present // step + 1) * step, LARGEST_INPUT + 1, step):
        try:
            plan = recipe.with_settings(**at_input_size(recipe, side)).plan_image(photo)
        except InputError:
            continue
        there = place(plan, head, xyxy[rows])
        is_mended = there.taken & ~(there.weak & now.taken[rows])
        found[rows[is_mended & (found[rows] == 0)]] = side
        if found.all():
            break
    return found
