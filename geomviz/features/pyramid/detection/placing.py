"""Boxes through a plan to a head."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from geomviz.core.arrays import Bools, Floats, Ints
from geomviz.geometry.heads.head import Head, Singles, Sites, areas
from geomviz.geometry.heads.yolo import Yolo
from geomviz.geometry.letterbox import training_place
from geomviz.geometry.mapping import PointMap
from geomviz.geometry.plan import Plan
from geomviz.geometry.rectangles import area, clipped, ordered
from geomviz.geometry.transform_chain import TransformChain
from geomviz.geometry.transformed import TransformedBoxes
from geomviz.geometry.views import pass_mappings, pass_of

MOST_RIVALS = 10_000
"""More boxes than this in one input are each judged as if alone."""
_FAR = 1e7
"""Corners are kept within this, so that float32 can hold an area."""


@dataclass(frozen=True, eq=False)
class Placed:
    """A row for each box. With slices, a box is judged in the one that holds the most of it."""

    xyxy: Floats
    """As the head gets it."""
    singles: Singles
    """The same, rounded as torchvision rounds them. That settles the ties of boxes on whole pixels."""
    slices: Ints
    """-1 for the whole image."""
    reaches: Bools
    """Whether any area of it reaches the model."""
    judged: Bools
    """Whether the head gets it: it has an area, if need be after clipping."""
    counts: Ints
    rivals: Ints
    weak: Bools
    sites: Sites | None
    """Those of the box that is shown."""

    @property
    def taken(self) -> Bools:
        return np.asarray(self.counts.any(axis=1))


def place(plan: Plan, head: Head, xyxy: Floats, shown: int = -1) -> Placed:
    """`shown` is the row of the box whose cells or anchors are wanted."""
    many, source = len(xyxy), ordered(np.nan_to_num(xyxy)).clip(-_FAR, _FAR)
    slices = TransformedBoxes(TransformChain(plan), source, np.zeros(1, np.int64)).slice
    mapping = pass_mappings(plan, slices)
    picture = training_place(plan) if isinstance(head, Yolo) and not plan.slicing else None
    if picture is not None:
        mapping = PointMap.of((picture[2:] - picture[:2]) / plan.source.size.at(0), picture[:2])
    at_model = mapping.boxes(source)
    singles = (at_model if mapping.offset.any() else _in_singles(mapping, source)).astype(np.float32)
    reaches, judged, weak = np.zeros((3, many), dtype=np.bool_)
    counts, rivals, sites = np.zeros((many, len(head.strides)), np.int64), np.full(many, -1), None
    for one, own in ((plan.per_pass, slices >= 0), (pass_of(plan), slices < 0)):
        if not own.any():
            continue
        content = one.content()[0] if picture is None else picture
        reaches[own] = area(clipped(at_model[own], content)) > 0
        if head.clips or plan.slicing or one.kept_share[0] < 1 - 1e-6:
            at_model[own] = clipped(at_model[own], content)
            singles[own] = clipped(singles[own].astype(np.float64), content)
        judged[own] = areas(singles[own]) > 0
        for rows, contested in _inputs(np.flatnonzero(own & judged), slices, head):
            index = int(next(iter(np.flatnonzero(rows == shown)), -1))
            given = head.assign(singles[rows], one.canvas.size.at(0), index, contested)
            counts[rows], weak[rows] = given.counts, given.weak
            rivals[rows] = np.where(given.rivals >= 0, rows[given.rivals], -1)
            sites = given.sites if index >= 0 else sites
    reaches &= judged
    return Placed(at_model, singles, slices, reaches, judged, counts, rivals, weak & reaches, sites)


def _in_singles(mapping: PointMap, xyxy: Floats) -> Floats:
    """A product of two float32 is exact in double, so rounding the result gives float32's own."""
    return PointMap.of(mapping.scale.astype(np.float32), 0, mapping.swapped).boxes(xyxy.astype(np.float32))


def _inputs(rows: Ints, slices: Ints, head: Head) -> Iterator[tuple[Ints, bool]]:
    """Groups of boxes that compete within one input; then, at one go, all that are judged alone."""
    _, group, sizes = np.unique(slices[rows], return_inverse=True, return_counts=True)
    competes = head.contests & (sizes > 1) & (sizes <= MOST_RIVALS)
    groups = np.split(rows[np.argsort(group, kind="stable")], sizes.cumsum())
    yield from ((groups[index], True) for index in np.flatnonzero(competes))
    if len(alone := rows[~competes[group]]):
        yield alone, False


def originals(xyxy: Floats) -> Ints:
    """For each box, the first with the same corners."""
    _, first, same = np.unique(xyxy, axis=0, return_index=True, return_inverse=True)
    return first[same.ravel()]
