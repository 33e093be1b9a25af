"""An audit's arrays, and the counts and tables that are made from them."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import msgspec
import numpy as np

from geomviz.core.arrays import Bools, Floats, Ints
from geomviz.core.result import Columns, Metric, Result, Table
from geomviz.core.settings import as_text
from geomviz.core.words import class_name, count, listed, percent, size_text
from geomviz.features.audit.checks import BOX_CHECKS, Thresholds, box_checks, lost_keypoints
from geomviz.features.audit.unchecked import unchecked
from geomviz.formats.boxes.annotations import Annotations
from geomviz.formats.boxes.wording import CornerTexts, first_few, texts
from geomviz.formats.dataset import Dataset
from geomviz.geometry.plan import Plan

_MOST_WORST = 100
WORST_CASES = "Worst cases"
_FAILED = [
    tuple(name for name, bit in zip(BOX_CHECKS, f"{bits:0{len(BOX_CHECKS)}b}", strict=True) if bit == "1")
    for bits in range(2 ** len(BOX_CHECKS))
]
"""The names of the checks that each value of `severity` stands for."""


class FlaggedBox(msgspec.Struct, gc=False, omit_defaults=True):
    image: str
    label: str
    box: int
    xyxy: tuple[float, ...]
    problems: tuple[str, ...]
    lost_keypoints: list[str] | None = None


@dataclass(frozen=True, kw_only=True, eq=False)
class AuditResult(Result):
    dataset: Dataset
    model: str
    model_settings: Mapping[str, Any]
    thresholds: Thresholds
    plan: Plan
    """One row for each distinct size or, in batches, for each image."""
    plan_rows: Ints
    """Each image's row of the plan."""
    flags: Mapping[str, Bools]
    """For each box check, the boxes that fail it."""
    shorter_sides: Floats
    """Each box's shorter side at the model; NaN if it does not get there."""
    fail_on: tuple[str, ...] = ()
    batch_size: int = 1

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
    def unchecked(self) -> dict[str, list[str]]:
        """The checks that could not be made on everything, with the reasons."""
        return unchecked(self.dataset, self.refused, self.fail_on)

    @property
    def failed(self) -> list[str]:
        """The checks of `fail_on` that something fails, or that could not be made."""
        return [name for name in self.fail_on if self.counts[name] or name in self.unchecked]

    @cached_property
    def severity(self) -> Ints:
        """For each box, a bit for each check that it fails: the worse the check, the higher."""
        bits = np.zeros(len(self.annotations.boxes), dtype=np.uint16)
        for failing in self.flags.values():
            bits = 2 * bits + failing
        return bits.astype(np.int64)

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

    @property
    def passed(self) -> bool:
        return not self.failed

    def answer(self) -> str:
        if self.failed:
            return f"The audit fails on: {', '.join(self.failed)}."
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
            tokens, padding = self.tokens[self.accepted], self.padding[self.accepted]
            costs = {"Passes": self.passes[self.accepted]} if self.plan.slicing else {}
            for name, each in (costs | ({"Tokens": tokens} if self.plan.token_parts else {})).items():
                span = " to ".join(f"{n:,}" for n in sorted({each.min(), each.max()}))
                metrics.append(Metric(name, f"{each.sum():,}", f"{span} an image"))
            most = percent(padding.max())
            metrics.append(Metric("Padding", percent(padding.mean()), f"on average; at most {most}"))
        return metrics

    def settings(self) -> dict[str, Any]:
        """All that the numbers depend on, besides the data."""
        return {
            "model": self.model_settings,
            **self.thresholds._asdict(),
            "fail_on": self.fail_on,
            "batch_size": self.batch_size,
            "readings": [vars(reading) for reading in self.dataset.readings],
        }

    def numbers(self) -> Mapping[str, Any]:
        by_class = self.by_class()
        tokens, uses = np.unique(self.tokens[self.accepted], return_counts=True)
        return {
            "model": self.model,
            "settings": self.settings(),
            "image_count": len(self.plan_rows),
            "box_count": len(self.annotations.boxes),
            "counts": self.counts,
            "failed": self.failed,
            "unchecked": self.unchecked,
            "total_tokens": self.tokens.sum(),
            "total_passes": self.passes.sum(),
            "images_by_tokens": dict(zip(map(str, tokens), uses.tolist(), strict=True)),
            "images_by_grid": self.grids(),
            "mean_padding": self.padding[self.accepted].mean() if self.accepted.any() else None,
            "classes": {
                label: {name: counts[n] for name, counts in by_class.items()}
                for n, label in enumerate(self.annotations.boxes.names)
            },
            "refused": [{"image": name, "reason": reason} for name, reason in self.refusals().items()],
            "unreadable": [{"file": name, "reason": why} for name, why in self.dataset.unreadable.items()],
            "file_count": len(self.dataset.account),
            "unused_files": [{"file": name, "reason": why} for name, why in self.unused_files().items()],
            "lost_keypoints": self.losses_by_keypoint(),
            "flagged_boxes": _box_records(self),
            "images": image_columns(self),
        }

    def tables(self) -> Sequence[Table]:
        """Those that have any rows."""
        found = [Table(WORST_CASES, partial(worst_cases, self))]
        if self.severity.any():
            found.append(Table("Flagged boxes", partial(_flagged_boxes, self)))
        if len(self.annotations.boxes):
            found.append(Table("By class", partial(_classes, self)))
        if self.counts["refused"]:
            found.append(Table("Refused images", lambda: _reasons("Image", self.refusals())))
        if self.counts["unreadable"]:
            found.append(Table("Unreadable files", lambda: _reasons("File", self.dataset.unreadable)))
        if unused := self.unused_files():
            found.append(Table("Unused files", partial(_reasons, "File", unused)))
        return found


def settings_columns(result: AuditResult) -> Columns:
    rows = [
        ("Model", result.model),
        *((f"Model: {key}", as_text(value) or "none") for key, value in result.model_settings.items()),
        ("Small below (min_side)", f"{result.thresholds.min_side:g} px at the model"),
        ("Past the edge by more than (tolerance)", f"{result.thresholds.tolerance:g} px"),
        *([("Batch size (batch_size)", f"{result.batch_size:,}")] if result.batch_size > 1 else []),
        ("Checks that must pass (fail_on)", ", ".join(result.fail_on) or "none"),
        *(("Labels read as", reading.sentence()) for reading in result.dataset.readings),
    ]
    return {"Setting": [name for name, _ in rows], "Value": [value for _, value in rows]}


def image_columns(result: AuditResult) -> Columns:
    """A row for each image. Tokens and grid are 0 where it does not reach the model."""
    grid = result.plan.grid[result.plan_rows] * result.accepted[:, None]
    return {
        "image": result.annotations.image_names,
        **dict(zip(("width", "height"), result.annotations.image_sizes.T, strict=True)),
        "refused": result.refused,
        "tokens": result.tokens,
        **dict(zip(("grid_rows", "grid_columns"), grid.T, strict=True)),
        "padding": result.padding.round(6),
        **({"passes": result.passes} if result.plan.slicing else {}),
    }


def box_columns(result: AuditResult) -> Columns:
    """A row for each box that fails a check, in file order; `box` counts from 1 through the whole set."""
    rows, boxes = np.flatnonzero(result.severity), result.annotations.boxes
    return {
        "image": texts(result.annotations.image_names, result.annotations.image_of[rows]),
        "label": texts(boxes.names, boxes.classes[rows]),
        "box": rows + 1,
        **dict(zip(("xmin", "ymin", "xmax", "ymax"), boxes.xyxy[rows].round(6).T, strict=True)),
        "model_px": result.shorter_sides[rows].round(2),
        "problems": texts([" ".join(names) for names in _FAILED], result.severity[rows]),
        **_keypoint_column(result, "lost_keypoints", rows),
    }


def _keypoint_column(result: AuditResult, heading: str, rows: Ints) -> Columns:
    lost = result.lost_keypoints
    return {heading: [", ".join(lost.get(row, ())) for row in rows.tolist()]} if lost else {}


def _box_records(result: AuditResult) -> list[FlaggedBox]:
    image, label, box, *corners = (np.asarray(column).tolist() for column in box_columns(result).values())
    problems = map(_FAILED.__getitem__, result.severity[result.severity > 0].tolist())
    lost = map(result.lost_keypoints.get, np.flatnonzero(result.severity).tolist())
    return list(map(FlaggedBox, image, label, box, zip(*corners[:4], strict=True), problems, lost))


def worst_cases(result: AuditResult) -> Columns:
    images, sizes = result.worst_images, result.annotations.image_sizes[result.worst_images]
    image_of = result.annotations.image_of
    rows = np.flatnonzero(np.isin(image_of, images, kind="table") & (result.severity > 0))
    return {
        "Image": [result.annotations.image_names[image] for image in images],
        "Size": [size_text(size) if size[0] else "unknown" for size in sizes.tolist()],
        **({"Tokens": result.tokens[images]} if result.plan.token_parts else {}),
        "Padding, %": (100 * result.padding[images]).round(1),
        "Trouble": [_trouble(result, image, rows[image_of[rows] == image]) for image in images],
    }


def _trouble(result: AuditResult, image: int, rows: Ints) -> str:
    parts = ["refused"] if result.refused[image] else []
    for name, check in box_checks(result.plan).items():
        if len(failing := rows[result.flags[name][rows]]):
            labels = Counter(result.annotations.boxes.take(failing).labels).most_common()
            named = [(class_name(label) or "box") + (f" ×{n:,}" if n > 1 else "") for label, n in labels]
            parts.append(f"{check.title}: {first_few(named, len(named))}")
    return "; ".join(parts)


def _flagged_boxes(result: AuditResult) -> Columns:
    rows, boxes = np.flatnonzero(result.severity), result.annotations.boxes
    rows = rows[np.argsort(~result.severity[rows].astype(np.uint16), kind="stable")]
    checks = box_checks(result.plan)
    titles = [", ".join(checks[name].title for name in names) for names in _FAILED]
    return {
        "Image": texts(result.annotations.image_names, result.annotations.image_of[rows]),
        "Label": texts(boxes.names, boxes.classes[rows]),
        "Trouble": texts(titles, result.severity[rows]),
        "Corners": CornerTexts(boxes.xyxy[rows]),
        "Shorter side at model": result.shorter_sides[rows].round(1),
        **_keypoint_column(result, "Lost keypoints", rows),
    }


def _classes(result: AuditResult) -> Columns:
    counts = result.by_class()
    order = np.argsort(-counts["flagged"], kind="stable")
    order, checks = order[counts["boxes"][order] > 0], box_checks(result.plan)
    return {
        "Class": texts(result.annotations.boxes.names, order),
        "Boxes": counts["boxes"][order],
        **{check.title.capitalize(): counts[n][order] for n, check in checks.items() if result.counts[n]},
    }


def _reasons(heading: str, reasons: Mapping[str, str]) -> Columns:
    return {heading: list(reasons), "Reason": list(reasons.values())}
