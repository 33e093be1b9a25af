"""An audit's arrays, and the counts that are made from them."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from geomviz.core.arrays import Bools, Floats, Ints, nonzero_rows
from geomviz.core.words import size_text
from geomviz.features.audit.checks import CHECKS, BoxCheck, Extents, Thresholds, box_checks, lost_keypoints
from geomviz.features.audit.limits import Limit
from geomviz.features.audit.unchecked import Obstacle, obstacles
from geomviz.formats.boxes.annotations import Annotations
from geomviz.formats.dataset import Dataset
from geomviz.geometry.heads import HEADS, HeadName
from geomviz.geometry.heads.head import Head
from geomviz.geometry.plan import Plan
from geomviz.recipes.recipe import Recipe

_MOST_WORST = 100


@dataclass(frozen=True, kw_only=True, eq=False)
class Audited:
    dataset: Dataset
    recipe: Recipe
    head_name: HeadName | None
    thresholds: Thresholds
    plan: Plan
    """One row for each distinct size or, in batches, for each image."""
    plan_rows: Ints
    """Each image's row of the plan."""
    flags: Mapping[str, Bools]
    """For each box check, the boxes that fail it."""
    shorter_sides: Floats
    """Each box's shorter side at the model; NaN if it does not get there."""
    limits: Mapping[str, Limit]
    """For each check of `fail_on`, how many may fail it."""
    batch_size: int
    extents: Extents
    target: Mapping[str, Limit] = field(default_factory=dict)
    label: str | None = None
    """The one class that the budgets and the contact sheet are about, if not all."""

    @property
    def model(self) -> str:
        return self.recipe.name

    @property
    def head(self) -> Head | None:
        return HEADS[self.head_name] if self.head_name else None

    @property
    def fail_on(self) -> tuple[str, ...]:
        return tuple(self.limits)

    @property
    def checks(self) -> Mapping[str, BoxCheck]:
        """Those of boxes that apply to its model."""
        return {name: one for name, one in box_checks(self.plan).items() if self.head or name != "no-level"}

    @property
    def of_label(self) -> Bools:
        boxes = self.annotations.boxes
        return np.array([self.label in (None, name) for name in boxes.names], dtype=np.bool_)[boxes.classes]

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
    def passes(self) -> Ints:
        """How often the model runs for each image: more than once only with slices."""
        return self.plan.passes[self.plan_rows] * self.accepted

    @cached_property
    def padding(self) -> Floats:
        """The share of each image's canvas that is padding; NaN if it is not accepted."""
        return np.where(self.accepted, self.plan.padding_share[self.plan_rows], np.nan)

    @cached_property
    def counts(self) -> dict[str, int]:
        """How many images, files or boxes fail each check."""
        of_boxes = {name: int(np.count_nonzero(failing)) for name, failing in self.flags.items()}
        return {"refused": int(self.refused.sum()), "unreadable": len(self.dataset.unreadable), **of_boxes}

    @cached_property
    def _obstacles(self) -> dict[str, list[Obstacle]]:
        found = [*obstacles(self.dataset, self.refused, self.fail_on)]
        names = (name for name in CHECKS if self.head or name != "no-level")
        return {name: own for name in names if (own := [one for one in found if name in one.checks])}

    @property
    def unchecked(self) -> dict[str, list[str]]:
        """The checks that could not be made on everything, with the reasons."""
        return {name: [*dict.fromkeys(one.reason for one in own)] for name, own in self._obstacles.items()}

    def population(self, check: str) -> tuple[int, str]:
        """What a check's share is of."""
        if check == "unreadable":
            return len(self.dataset.account.keys() | self.dataset.unreadable.keys()), "files"
        return (
            (len(self.plan_rows), "images") if check == "refused" else (len(self.annotations.boxes), "boxes")
        )

    def allowed(self, check: str) -> int:
        return self.limits[check].allowed(self.population(check)[0])

    @property
    def failed(self) -> list[str]:
        """The checks of `fail_on` that too many fail. What could not be checked counts as failing."""
        hidden = {name: sum(one.hidden for one in own) for name, own in self._obstacles.items()}
        return [name for name in self.limits if self.counts[name] + hidden.get(name, 0) > self.allowed(name)]

    @cached_property
    def severity(self) -> NDArray[np.uint16]:
        """For each box, a bit for each check that it fails: the worse the check, the higher."""
        bits = np.zeros(len(self.annotations.boxes), dtype=np.uint16)
        for failing in self.flags.values():
            bits <<= 1
            bits |= failing
        return bits

    @cached_property
    def lost_keypoints(self) -> dict[int, list[str]]:
        """The names of those that a crop loses, for each box that loses any."""
        rows = np.flatnonzero(self.flags["cropped-keypoints"])
        return lost_keypoints(self.annotations, self.plan, self.plan_rows, rows)

    def losses_by_keypoint(self) -> dict[str, int]:
        """How often each is lost, the most often first."""
        return dict(Counter(name for names in self.lost_keypoints.values() for name in names).most_common())

    @cached_property
    def worst_images(self) -> Ints:
        """Only those with trouble: the refused, then by their worst box, how many are flagged, and tokens."""
        images, owners = len(self.plan_rows), self.annotations.image_of
        worst, how_many = np.zeros((2, images), dtype=np.int64)
        for rows in nonzero_rows(self.severity):
            np.maximum.at(worst, owners[rows], self.severity[rows].astype(np.int64))
            np.add.at(how_many, owners[rows], 1)
        gravest_check = np.frexp(worst)[1]  # the place of the highest bit
        ranked = np.lexsort((-self.padding, -self.tokens, -how_many, -gravest_check, ~self.refused))
        return ranked[: min(_MOST_WORST, np.count_nonzero(self.refused | (how_many > 0)))]

    def refusals(self) -> dict[str, str]:
        """Upstream's reason, by the name of each image that it refuses."""
        names, rows = self.annotations.image_names, self.plan_rows
        return {names[n]: self.plan.refusal(rows[n]) or "" for n in np.flatnonzero(self.refused).tolist()}

    def unused_files(self) -> dict[str, str]:
        """Why each file was passed over or skipped. With the used and the unreadable ones, that is all."""
        outcomes = self.dataset.account.items()
        return {name: reason for name, (kind, reason) in outcomes if kind in ("passed over", "skipped")}

    def by_class(self) -> dict[str, Ints]:
        """For each class: its boxes, those that fail any check, and those that fail each."""
        boxes = self.annotations.boxes
        groups: dict[str, Bools | slice] = {"boxes": slice(None), "flagged": self.severity > 0, **self.flags}
        return {key: np.bincount(boxes.classes[at], minlength=len(boxes.names)) for key, at in groups.items()}

    def grids(self) -> dict[str, int]:
        """How many images get each grid of rows x columns, the commonest first."""
        return self._images_by(self.plan.grid)

    def canvases(self) -> dict[str, int]:
        """How many images get each width x height at the model, the commonest first."""
        return self._images_by(self.plan.per_pass.canvas.size.stacked())

    def _images_by(self, pairs: Ints) -> dict[str, int]:
        distinct, kinds = np.unique(pairs, axis=0, return_inverse=True)
        uses = np.bincount(kinds[self.plan_rows[self.accepted]], minlength=len(distinct))
        return {size_text(distinct[n]): int(uses[n]) for n in np.argsort(-uses, kind="stable") if uses[n]}
