"""An audit's numbers."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from geomviz.core.arrays import Bools, Floats, Ints
from geomviz.core.result import Metric, Result, Table
from geomviz.core.words import percent, size_text
from geomviz.features.audit import listing
from geomviz.features.audit.checks import AuditSettings
from geomviz.formats.boxes.annotations import Annotations
from geomviz.formats.dataset import Dataset
from geomviz.geometry.plan import Plan

_MOST_WORST = 100


@dataclass(frozen=True, kw_only=True, eq=False)
class AuditResult(Result):
    dataset: Dataset
    model: str
    settings: AuditSettings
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

    def headline(self) -> Sequence[Metric]:
        images, boxes = len(self.plan_rows), len(self.annotations.boxes)
        flagged, refused = int(np.count_nonzero(self.severity)), self.counts["refused"]
        metrics = [
            Metric("Images", f"{images:,}", f"{refused:,} refused" if refused else "none refused"),
            Metric(
                "Boxes", f"{boxes:,}", f"{flagged:,} flagged ({percent(flagged / boxes)})" if boxes else ""
            ),
        ]
        if self.accepted.any():
            tokens, padding = self.tokens[self.accepted], self.padding[self.accepted]
            if self.plan.token_parts:
                span = " to ".join(f"{n:,}" for n in sorted({tokens.min(), tokens.max()}))
                metrics.append(Metric("Tokens", f"{tokens.sum():,}", f"{span} an image"))
            metrics.append(
                Metric("Padding", percent(padding.mean()), f"on average; at most {percent(padding.max())}")
            )
        return metrics

    def numbers(self) -> Mapping[str, Any]:
        by_class = self.by_class()
        tokens, uses = np.unique(self.tokens[self.accepted], return_counts=True)
        return {
            "model": self.model,
            "image_count": len(self.plan_rows),
            "box_count": len(self.annotations.boxes),
            "counts": self.counts,
            "failed": self.failed,
            "total_tokens": self.tokens.sum(),
            "images_by_tokens": dict(zip(map(str, tokens), uses.tolist(), strict=True)),
            "images_by_grid": self.grids(),
            "mean_padding": self.padding[self.accepted].mean() if self.accepted.any() else None,
            "classes": {
                label: {name: counts[n] for name, counts in by_class.items()}
                for n, label in enumerate(self.annotations.boxes.names)
            },
            "refused": [{"image": name, "reason": reason} for name, reason in self.refusals().items()],
            "unreadable": [
                {"file": name, "reason": reason} for name, reason in self.dataset.unreadable.items()
            ],
            "flagged_boxes": listing.box_records(self),
            "images": listing.image_columns(self),
        }

    def tables(self) -> Sequence[Table]:
        return listing.tables(self)

    def _tally(self, pairs: Ints) -> dict[str, int]:
        distinct, kinds = np.unique(pairs, axis=0, return_inverse=True)
        uses = np.bincount(kinds[self.plan_rows[self.accepted]], minlength=len(distinct))
        return {size_text(distinct[n]): int(uses[n]) for n in np.argsort(-uses, kind="stable") if uses[n]}
