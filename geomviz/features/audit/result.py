"""An audit as a result: its headline, JSON and tables."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from geomviz.core.result import Metric, Result, Table
from geomviz.core.words import percent
from geomviz.features.audit import listing
from geomviz.features.audit.counts import AuditCounts


@dataclass(frozen=True, kw_only=True, eq=False)
class AuditResult(AuditCounts, Result):
    @property
    def passed(self) -> bool:
        return not self.failed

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
