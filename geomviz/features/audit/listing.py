"""An audit's rows: as tables for people, and as columns and records for programs."""

from collections import Counter
from collections.abc import Mapping
from functools import partial

import msgspec
import numpy as np

from geomviz.core.arrays import Ints
from geomviz.core.result import Columns, Table
from geomviz.core.words import size_text
from geomviz.features.audit.checks import BOX_CHECKS
from geomviz.features.audit.counts import AuditCounts
from geomviz.formats.boxes.wording import CornerTexts, first_few, texts

WORST_CASES = "Worst cases"
_FAILED = [
    tuple(name for name, bit in zip(BOX_CHECKS, f"{bits:0{len(BOX_CHECKS)}b}", strict=True) if bit == "1")
    for bits in range(2 ** len(BOX_CHECKS))
]
"""The names of the checks that each value of `severity` stands for."""


class FlaggedBox(msgspec.Struct, gc=False):
    image: str
    label: str
    box: int
    xyxy: tuple[float, ...]
    problems: tuple[str, ...]


def tables(result: AuditCounts) -> list[Table]:
    """Those that have any rows."""
    found = [Table(WORST_CASES, partial(worst_cases, result))]
    if result.severity.any():
        found.append(Table("Flagged boxes", partial(_flagged_boxes, result)))
    if len(result.annotations.boxes):
        found.append(Table("By class", partial(_classes, result)))
    if result.counts["refused"]:
        found.append(Table("Refused images", lambda: _reasons("Image", result.refusals())))
    if result.counts["unreadable"]:
        found.append(Table("Unreadable files", lambda: _reasons("File", result.dataset.unreadable)))
    return found


def image_columns(result: AuditCounts) -> Columns:
    """A row for each image. Tokens and grid are 0 where it does not reach the model."""
    grid = result.plan.grid[result.plan_rows] * result.accepted[:, None]
    return {
        "image": result.annotations.image_names,
        **dict(zip(("width", "height"), result.annotations.image_sizes.T, strict=True)),
        "refused": result.refused,
        "tokens": result.tokens,
        **dict(zip(("grid_rows", "grid_columns"), grid.T, strict=True)),
        "padding": result.padding.round(6),
    }


def box_columns(result: AuditCounts) -> Columns:
    """A row for each box that fails a check, in file order; `box` counts from 1 through the whole set."""
    rows, boxes = np.flatnonzero(result.severity), result.annotations.boxes
    return {
        "image": texts(result.annotations.image_names, result.annotations.image_of[rows]),
        "label": texts(boxes.names, boxes.classes[rows]),
        "box": rows + 1,
        **dict(zip(("xmin", "ymin", "xmax", "ymax"), boxes.xyxy[rows].round(6).T, strict=True)),
        "model_px": result.shorter_sides[rows].round(2),
        "problems": texts([" ".join(names) for names in _FAILED], result.severity[rows]),
    }


def box_records(result: AuditCounts) -> list[FlaggedBox]:
    image, label, box, *corners = (np.asarray(column).tolist() for column in box_columns(result).values())
    problems = map(_FAILED.__getitem__, result.severity[result.severity > 0].tolist())
    return list(map(FlaggedBox, image, label, box, zip(*corners[:4], strict=True), problems))


def worst_cases(result: AuditCounts) -> Columns:
    images, sizes = result.worst_images, result.annotations.image_sizes[result.worst_images]
    listed = np.zeros(len(result.plan_rows), dtype=np.bool_)
    listed[images] = True
    rows = np.flatnonzero(listed[result.annotations.image_of] & (result.severity > 0))
    return {
        "Image": [result.annotations.image_names[image] for image in images],
        "Size": [size_text(size) if size[0] else "unknown" for size in sizes.tolist()],
        **({"Tokens": result.tokens[images]} if result.plan.token_parts else {}),
        "Padding, %": (100 * result.padding[images]).round(1),
        "Trouble": [
            _trouble(result, image, rows[result.annotations.image_of[rows] == image]) for image in images
        ],
    }


def _trouble(result: AuditCounts, image: int, rows: Ints) -> str:
    parts = ["refused"] if result.refused[image] else []
    for name, check in BOX_CHECKS.items():
        if len(failing := rows[result.flags[name][rows]]):
            labels = Counter(result.annotations.boxes.take(failing).labels).most_common()
            named = [(label or "box") + (f" ×{n:,}" if n > 1 else "") for label, n in labels]
            parts.append(f"{check.title}: {first_few(named, len(named))}")
    return "; ".join(parts)


def _flagged_boxes(result: AuditCounts) -> Columns:
    rows, boxes = np.flatnonzero(result.severity), result.annotations.boxes
    rows = rows[np.argsort(~result.severity[rows].astype(np.uint8), kind="stable")]
    titles = [", ".join(BOX_CHECKS[name].title for name in names) for names in _FAILED]
    return {
        "Image": texts(result.annotations.image_names, result.annotations.image_of[rows]),
        "Label": texts(boxes.names, boxes.classes[rows]),
        "Trouble": texts(titles, result.severity[rows]),
        "Corners": CornerTexts(boxes.xyxy[rows]),
        "Shorter side at model": result.shorter_sides[rows].round(1),
    }


def _classes(result: AuditCounts) -> Columns:
    counts = result.by_class()
    order = np.argsort(-counts["flagged"], kind="stable")
    order = order[counts["boxes"][order] > 0]
    return {
        "Class": texts(result.annotations.boxes.names, order),
        "Boxes": counts["boxes"][order],
        **{check.title.capitalize(): counts[n][order] for n, check in BOX_CHECKS.items() if result.counts[n]},
    }


def _reasons(heading: str, reasons: Mapping[str, str]) -> Columns:
    return {heading: list(reasons), "Reason": list(reasons.values())}
