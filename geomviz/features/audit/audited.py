"""An audit's arrays, and the counts that are made from them."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property, partial

import numpy as np
from numpy.typing import NDArray

from geomviz.core.arrays import Array, Bools, Floats, Ints, nonzero_rows
from geomviz.core.result import Columns, LazyColumn
from geomviz.core.texts import Texts
from geomviz.core.words import size_text
from geomviz.features.audit.checks import (
    BOX_CHECKS,
    CHECKS,
    SEVERITY,
    BoxCheck,
    Extents,
    LostKeypoints,
    Thresholds,
    box_checks,
)
from geomviz.features.audit.columns import rows_of, tally
from geomviz.features.audit.limits import Limit
from geomviz.features.audit.unchecked import Obstacle, obstacles
from geomviz.formats.boxes.annotations import Annotations
from geomviz.formats.boxes.wording import texts
from geomviz.formats.dataset import Dataset
from geomviz.geometry.heads import HEADS, HeadName
from geomviz.geometry.heads.head import Head
from geomviz.geometry.plan import Plan
from geomviz.recipes.recipe import Recipe

_MOST_WORST = 100
_ALL = slice(None)


@dataclass(frozen=True, kw_only=True, eq=False)
class Audited:
    dataset: Dataset
    recipe: Recipe
    head_name: HeadName | None
    thresholds: Thresholds
    plan: Plan
    """One row for each distinct size; in batches, for each size and what its batch does to it."""
    plan_rows: Ints
    """Each image's row of the plan."""
    turns: Ints
    """For each image, the EXIF orientation that takes it from upright to what the model's loader gives."""
    severity: NDArray[np.uint16]
    """For each box, the `SEVERITY` bits of the checks that it fails."""
    lost_keypoints: LostKeypoints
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
        """For each class, whether it is meant."""
        return np.array([self.label in (None, name) for name in self.annotations.boxes.names], dtype=np.bool_)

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

    @property
    def tokens(self) -> Ints:
        return self.of_images(self.plan.tokens)

    @property
    def passes(self) -> Ints:
        """How often the model runs for each image: more than once only with slices."""
        return self.of_images(self.plan.passes)

    @property
    def padding(self) -> Floats:
        """The share of each image's canvas that is padding; NaN if it is not accepted."""
        return self.of_images(self.plan.padding_share, otherwise=np.nan)

    def of_images(self, of_plan: Array, images: slice | Ints = _ALL, otherwise: float = 0) -> Array:
        """Each accepted image's row of a column of the plan."""
        return np.where(self.accepted[images], of_plan[self.plan_rows[images]], otherwise)

    @cached_property
    def uses(self) -> Ints:
        """How many accepted images each row of the plan stands for."""
        return tally(self.plan_rows, len(self.plan), self.accepted)

    @property
    def mean_padding(self) -> float:
        """Over the accepted images, of which there must be some."""
        return float(self.plan.padding_share[self.plan_rows[self.accepted]].mean())

    def failing(self, check: str, rows: slice | Ints = _ALL) -> Bools:
        """Whether each box fails a check."""
        return (self.severity[rows] & SEVERITY[check]).astype(np.bool_)

    @cached_property
    def flags(self) -> dict[str, Bools]:
        """`failing` for every check, at ten bytes a box."""
        return {name: self.failing(name) for name in BOX_CHECKS}

    @cached_property
    def counts(self) -> dict[str, int]:
        """How many images, files or boxes fail each check."""
        of_boxes = {name: int(np.count_nonzero(self.severity & SEVERITY[name])) for name in BOX_CHECKS}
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
            account = self.dataset.account
            return len(account) + sum(name not in account for name in self.dataset.unplaced), "files"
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
    def worst_images(self) -> Ints:
        """Only those with trouble: the refused, then by their worst box, how many are flagged, and tokens."""
        images, owners = len(self.plan_rows), self.annotations.image_of
        worst, how_many = np.zeros(images, dtype=np.uint16), np.zeros(images, dtype=np.int64)
        for rows in nonzero_rows(self.severity):
            np.maximum.at(worst, owners[rows], self.severity[rows])
            np.add.at(how_many, owners[rows], 1)
        ranked, padding = np.empty(0, dtype=np.int64), self.plan.padding_share
        for more in nonzero_rows(self.refused | (how_many > 0)):
            some = np.concatenate([ranked, more])
            gravest_check = np.frexp(worst[some])[1]  # the place of the highest bit
            costs = self.of_images(padding, some, np.nan), self.of_images(self.plan.tokens, some)
            keys = *costs, how_many[some], gravest_check
            ranked = some[np.lexsort((*map(np.negative, keys), ~self.refused[some]))[:_MOST_WORST]]
        return ranked

    def refusals(self) -> Columns:
        """The images that upstream refuses, and its reasons."""
        images, names = rows_of(self.refused), self.annotations.image_names
        return {
            "Image": LazyColumn(images, partial(texts, names)),
            "Reason": LazyColumn(images, lambda some: [*map(self.plan.refusal, self.plan_rows[some])]),
        }

    def unused_files(self) -> Columns:
        """Why each file was passed over or skipped. With the used and the unreadable ones, that is all."""
        names, reasons = Texts(), []
        for name, (kind, reason) in self.dataset.account.items():
            if kind in ("passed over", "skipped"):
                names.append(name)
                reasons.append(reason)
        return {"File": names, "Reason": reasons}

    def by_class(self) -> dict[str, Ints]:
        """For each class: its boxes, those that fail any check, and those that fail each."""
        classes, total = self.annotations.boxes.classes, len(self.annotations.boxes.names)
        bits = {"flagged": sum(SEVERITY.values())} | {name: SEVERITY[name] for name in BOX_CHECKS}
        counts = {name: np.zeros(total, dtype=np.int64) for name in bits}
        for rows in nonzero_rows(self.severity):
            own, severity = classes[rows], self.severity[rows]
            for name, bit in bits.items():
                np.add.at(counts[name], own.compress(severity & bit > 0), 1)
        return {"boxes": tally(classes, total), **counts}

    def token_counts(self) -> tuple[Ints, Ints]:
        """The counts of tokens that any image gets, the least first, and how many images get each."""
        return self._images_by(self.plan.tokens)

    def grids(self) -> dict[str, int]:
        """How many images get each grid of rows x columns, the commonest first."""
        return self._commonest(self.plan.grid)

    def canvases(self) -> dict[str, int]:
        """How many images get each width x height at the model, the commonest first."""
        return self._commonest(self.plan.per_pass.canvas.size.stacked())

    def _commonest(self, pairs: Ints) -> dict[str, int]:
        distinct, images = self._images_by(pairs)
        return {size_text(distinct[n]): int(images[n]) for n in np.argsort(-images, kind="stable")}

    def _images_by(self, of_plan: Ints) -> tuple[Ints, Ints]:
        used = self.uses > 0
        distinct, kinds = np.unique(of_plan[used], axis=0, return_inverse=True)
        return distinct, np.bincount(kinds, self.uses[used], len(distinct)).astype(np.int64)
