"""An audit's arrays, and what is counted from them."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from geomviz.core.arrays import Bools, Floats, Ints
from geomviz.core.words import size_text
from geomviz.features.audit.checks import Thresholds
from geomviz.formats.boxes.annotations import Annotations
from geomviz.formats.dataset import Dataset
from geomviz.geometry.plan import Plan

_MOST_WORST = 100


@dataclass(frozen=True, kw_only=True, eq=False)
class AuditCounts:
    dataset: Dataset
    model: str
    thresholds: Thresholds
    plan: Plan
    """One row for each distinct size."""
    plan_rows: Ints
    """Each image's row of the plan."""
    flags: Mapping[str, Bools]
    """For each box check, the boxes that fail it."""
    shorter_sides: Floats
    """Each box's shorter side at the model; NaN if it does not get there."""
    fail_on: tuple[str, ...] = ()

    @property
    def annotations(self) -> Annotations:
        return self.dataset.annotations

    @property
    def sized(self) -> Bools:
        """The images whose size is known."""
        return self.annotations.image_sizes[:, 0] > 0

    @cached_property
    def refused(self) -> Bools:
        """The images that upstream refuses."""
        return self.plan.refused[self.plan_rows] & self.sized

    @cached_property
    def accepted(self) -> Bools:
        """The images that reach the model: their size is known, and upstream takes it."""
        return ~self.refused & self.sized

    @cached_property
    def tokens(self) -> Ints:
        return self.plan.tokens[self.plan_rows] * self.accepted

    @cached_property
    def padding(self) -> Floats:
        """The share of each image's canvas that is padding; NaN if it is not accepted."""
        return np.where(self.accepted, self.plan.padding_share[self.plan_rows], np.nan)

    @cached_property
    def counts(self) -> dict[str, int]:
        """How many images, files or boxes fail each check."""
        of_boxes = {name: int(np.count_nonzero(failing)) for name, failing in self.flags.items()}
        return {"refused": int(self.refused.sum()), "unreadable": len(self.dataset.unreadable), **of_boxes}

    @property
    def failed(self) -> list[str]:
        """The checks of `fail_on` that something fails."""
        return [name for name in self.fail_on if self.counts[name]]

    @cached_property
    def severity(self) -> Ints:
        """For each box, a bit for each check that it fails: the worse the check, the higher."""
        bits = np.zeros(len(self.annotations.boxes), dtype=np.uint8)
        for failing in self.flags.values():
            bits = 2 * bits + failing
        return bits.astype(np.int64)

    @cached_property
    def worst_images(self) -> Ints:
        """Refused images, then those with the worst boxes, the most such boxes, and the most tokens."""
        images, flagged = len(self.plan_rows), np.flatnonzero(self.severity)
        worst = np.zeros(images, dtype=np.int64)
        np.maximum.at(worst, self.annotations.image_of[flagged], self.severity[flagged])
        how_many = np.bincount(self.annotations.image_of[flagged], minlength=images)
        gravest_check = np.frexp(worst)[1]  # the place of the highest bit
        ranked = np.lexsort((-self.padding, -self.tokens, -how_many, -gravest_check, ~self.refused))
        return ranked[:_MOST_WORST]

    def refusals(self) -> dict[str, str]:
        """Upstream's reason, by the name of each image that it refuses."""
        names, rows = self.annotations.image_names, self.plan_rows
        return {names[n]: self.plan.refusal(rows[n]) or "" for n in np.flatnonzero(self.refused)}

    def by_class(self) -> dict[str, Ints]:
        """For each class: its boxes, those that fail any check, and those that fail each."""
        boxes = self.annotations.boxes
        groups: dict[str, Bools | slice] = {"boxes": slice(None), "flagged": self.severity > 0, **self.flags}
        return {
            name: np.bincount(boxes.classes[rows], minlength=len(boxes.names))
            for name, rows in groups.items()
        }

    def grids(self) -> dict[str, int]:
        """How many images get each grid of rows x columns, the commonest first."""
        return self._tally(self.plan.grid)

    def canvases(self) -> dict[str, int]:
        """How many images get each width x height at the model, the commonest first."""
        return self._tally(self.plan.canvas.size.stacked())

    def _tally(self, pairs: Ints) -> dict[str, int]:
        distinct, kinds = np.unique(pairs, axis=0, return_inverse=True)
        uses = np.bincount(kinds[self.plan_rows[self.accepted]], minlength=len(distinct))
        return {size_text(distinct[n]): int(uses[n]) for n in np.argsort(-uses, kind="stable") if uses[n]}
