"""An audit as it is told: its answer, numbers and tables."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from geomviz.core.result import Metric, Result, Table
from geomviz.core.words import count, listed, percent
from geomviz.features.audit.audited import Audited
from geomviz.features.audit.tables import (
    box_records,
    class_columns,
    flagged_boxes,
    image_columns,
    reason_records,
    unreadable_columns,
    worst_cases,
)

if TYPE_CHECKING:
    from geomviz.features.audit.budgets import Budgets
    from geomviz.features.audit.cutouts import ShownBox

WORST_CASES = "Worst cases"
T = TypeVar("T")


@dataclass(frozen=True, kw_only=True, eq=False)
class AuditResult(Audited, Result):
    with_budgets: bool = False
    """Whether its answer, tables and JSON tell of `budgets`."""
    _kept: dict[str, tuple[Hashable, Any]] = field(default_factory=dict, repr=False)
    """Slow work, which a copy with another target or class shares."""

    @cached_property
    def budgets(self) -> "Budgets":
        """Other settings of the model, which are tried when this is first asked for."""
        from geomviz.features.audit.budgets import Budgets
        from geomviz.features.audit.trials import try_settings

        return Budgets(self, self._once("trials", None, try_settings))

    @property
    def shown_boxes(self) -> "list[ShownBox]":
        """Those of the contact sheet. Their images are decoded when this is first asked for."""
        from geomviz.features.audit.cutouts import shown_boxes

        return self._once("cutouts", self.label, shown_boxes)

    def _once(self, name: str, key: Hashable, make: "Callable[[AuditResult], T]") -> T:
        if name not in self._kept or self._kept[name][0] != key:
            self._kept[name] = key, make(self)
        made: T = self._kept[name][1]
        return made

    @property
    def passed(self) -> bool:
        return not self.failed

    def answer(self) -> str:
        if self.failed:
            return f"The audit fails on: {', '.join(self.failed)}."
        if self.with_budgets:
            return self.budgets.answer()
        images = count(len(self.plan_rows), "image")
        of_all = count(len(self.annotations.boxes), "box", "boxes")
        flagged, refused, unreadable = (
            int(np.count_nonzero(self.severity)),
            self.counts["refused"],
            self.counts["unreadable"],
        )
        troubles = {
            f"{flagged:,} of {of_all} {'is' if flagged == 1 else 'are'} flagged": flagged,
            f"{count(refused, 'image is', 'images are')} refused": refused,
            f"{count(unreadable, 'file is', 'files are')} unreadable": unreadable,
        }
        passing = "nothing that could be checked is flagged" if self.unchecked else "nothing is flagged"
        return f"In {images}, {listed([text for text, n in troubles.items() if n]) or passing}."

    def headline(self) -> Sequence[Metric]:
        images, boxes = len(self.plan_rows), len(self.annotations.boxes)
        flagged, refused = int(np.count_nonzero(self.severity)), self.counts["refused"]
        of_boxes = f"{flagged:,} flagged ({percent(flagged / boxes)})" if boxes else ""
        of_images = f"{refused:,} refused" if refused else "none refused"
        metrics = [Metric("Images", f"{images:,}", of_images), Metric("Boxes", f"{boxes:,}", of_boxes)]
        if self.accepted.any():
            plan, used = self.plan, self.uses > 0
            costs = {"Passes": plan.passes} if plan.slicing else {}
            for name, each in (costs | ({"Tokens": plan.tokens} if plan.token_parts else {})).items():
                span = " to ".join(f"{n:,}" for n in sorted({each[used].min(), each[used].max()}))
                metrics.append(Metric(name, f"{each @ self.uses:,}", f"{span} an image"))
            most = percent(plan.padding_share[used].max())
            metrics.append(Metric("Padding", percent(self.mean_padding), f"on average; at most {most}"))
        return metrics

    def settings(self) -> dict[str, Any]:
        """All that the numbers depend on, besides the data."""
        return {
            "model": self.recipe.settings,
            "head": self.head_name,
            **self.thresholds._asdict(),
            "fail_on": self.fail_on,
            "limits": {name: str(limit) for name, limit in self.limits.items()},
            "batch_size": self.batch_size,
            "readings": [vars(reading) for reading in self.dataset.readings],
        }

    def numbers(self) -> Mapping[str, Any]:
        by_class = self.by_class()
        tokens, uses = self.token_counts()
        return {
            "model": self.model,
            "settings": self.settings(),
            "image_count": len(self.plan_rows),
            "box_count": len(self.annotations.boxes),
            "counts": self.counts,
            "failed": self.failed,
            "unchecked": self.unchecked,
            "total_tokens": self.plan.tokens @ self.uses,
            "total_passes": self.plan.passes @ self.uses,
            "images_by_tokens": dict(zip(map(str, tokens), uses.tolist(), strict=True)),
            "images_by_grid": self.grids(),
            "mean_padding": self.mean_padding if self.accepted.any() else None,
            "classes": {
                label: {name: counts[n] for name, counts in by_class.items()}
                for n, label in enumerate(self.annotations.boxes.names)
            },
            "refused": reason_records(self.refusals()),
            "unreadable": reason_records(unreadable_columns(self)),
            "file_count": len(self.dataset.account),
            "unused_files": reason_records(self.unused_files()),
            "lost_keypoints": self.lost_keypoints.counts(),
            "images": image_columns(self),
            **({"budgets": self.budgets.numbers()} if self.with_budgets else {}),
        }

    def json_fields(self) -> dict[str, Any]:
        return super().json_fields() | {"flagged_boxes": box_records(self)}

    def tables(self) -> Sequence[Table]:
        """Those that have any rows."""
        found = []
        if self.severity.any() or self.refused.any():
            found.append(Table(WORST_CASES, partial(worst_cases, self)))
        if self.severity.any():
            found.append(Table("Flagged boxes", partial(flagged_boxes, self)))
        if len(self.annotations.boxes):
            found.append(Table("By class", partial(class_columns, self)))
        if self.counts["refused"]:
            found.append(Table("Refused images", self.refusals))
        if self.counts["unreadable"]:
            found.append(Table("Unreadable files", partial(unreadable_columns, self)))
        if len((unused := self.unused_files())["File"]):
            found.append(Table("Unused files", lambda: unused))
        return found + (self.budgets.tables() if self.with_budgets else [])

    def postscript(self) -> str:
        return self.budgets.postscript() if self.with_budgets else ""
