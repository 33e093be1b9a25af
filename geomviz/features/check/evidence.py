"""What a figure needs of one size: both accounts, and both tensors as pictures."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from geomviz.core.arrays import Bytes
from geomviz.core.errors import InputError
from geomviz.differences.account import Account
from geomviz.differences.shifts import Shifts
from geomviz.features.check.trials import Bench
from geomviz.geometry.boxes import Boxes
from geomviz.geometry.views import tile_rectangles
from geomviz.measuring.gaps import same_shape
from geomviz.measuring.patterns import Case

_MOST_VALUES = 2**24


@dataclass(frozen=True, eq=False)
class Evidence:
    case: Case
    reference: Account | None
    candidate: Account | None
    pictures: tuple[Bytes, Bytes] | None = None
    """One view of each tensor, as the reference's model would read it."""
    gaps: Bytes | None = None
    """For each pixel where the two overlap, in levels and rounded up."""
    view: int = 0

    @cached_property
    def shifts(self) -> Shifts | None:
        """Of a box around all that the reference keeps, of one in its middle, and of each slice."""
        if not (self.reference and self.candidate):
            return None
        left, top, right, bottom = kept = self.reference.plan.kept()[0]
        middle = kept + np.array([0.2, 0.3, -0.35, -0.25]) * np.tile([right - left, bottom - top], 2)
        slices = tile_rectangles(self.reference.plan) if self.reference.plan.slicing else ()
        return Shifts.of(Boxes.of([kept, middle, *slices]), self.reference.plan, self.candidate.plan)

    @property
    def shift(self) -> tuple[float, float] | None:
        """The most that a box moves: at the model, and in the image."""
        shifts = self.shifts
        return (float(shifts.at_model.max()), float(shifts.in_source.max())) if shifts else None


def with_pictures(bench: Bench, evidence: Evidence) -> Evidence:
    """As it was, if the tensors are very large or cannot be made, as without OpenCV."""
    reference, candidate, photo = evidence.reference, evidence.candidate, evidence.case.photo()
    if not reference or any(math.prod(one.shape) > _MOST_VALUES for one in (reference, candidate) if one):
        return evidence
    try:
        wanted, got = (subject.answer(photo) for subject in (bench.reference, bench.candidate))
    except InputError:
        return evidence
    if isinstance(wanted, str) or isinstance(got, str):
        return evidence
    reader = reference if same_shape(wanted.tensor.shape, got.tensor.shape) else candidate
    ours, theirs = reference.views(wanted.tensor), reader and reader.views(got.tensor)
    if not (ours and theirs):
        return evidence
    pairs = [
        (reference.levels(one), reference.levels(other)) for one, other in zip(ours, theirs, strict=False)
    ]
    gaps = [_gaps(pair) for pair in pairs]
    view = int(np.argmax([one.mean() for one in gaps]))
    one, other = (np.rint(np.nan_to_num(levels)).clip(0, 255).astype(np.uint8) for levels in pairs[view])
    return replace(evidence, pictures=(one, other), gaps=gaps[view], view=view)


def _gaps(pair: Sequence[NDArray[Any]]) -> Bytes:
    height, width = np.minimum(pair[0].shape[:2], pair[1].shape[:2])
    with np.errstate(invalid="ignore"):
        gaps = np.abs(pair[0][:height, :width] - pair[1][:height, :width]).max(axis=2)
    levels: Bytes = np.ceil(np.nan_to_num(gaps, nan=255).clip(0, 255) - 0.05).astype(np.uint8)
    return levels
