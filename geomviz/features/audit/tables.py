"""An audit's tables, for the screen and for files."""

from collections import Counter
from collections.abc import Iterator, Mapping
from itertools import compress, product

import msgspec
import numpy as np

from geomviz.core.arrays import Ints, nonzero_rows
from geomviz.core.result import Columns
from geomviz.core.settings import as_text
from geomviz.core.words import class_name, size_text
from geomviz.features.audit.audited import Audited
from geomviz.features.audit.checks import BOX_CHECKS, box_checks
from geomviz.features.audit.limits import limits_text
from geomviz.formats.boxes.wording import LazyColumn, corner_texts, first_few, texts

_FAILED = [tuple(compress(BOX_CHECKS, bits)) for bits in product((0, 1), repeat=len(BOX_CHECKS))]
"""The names of the checks that each value of `severity` stands for."""


class FlaggedBox(msgspec.Struct, gc=False, omit_defaults=True):
    image: str
    label: str
    box: int
    xyxy: list[float]
    problems: tuple[str, ...]
    lost_keypoints: list[str] | None = None


def settings_columns(result: Audited) -> Columns:
    rows = [
        ("Model", result.model),
        *((f"Model: {key}", as_text(value) or "none") for key, value in result.recipe.settings.items()),
        ("Small below (min_side)", f"{result.thresholds.min_side:g} px at the model"),
        ("Past the edge by more than (tolerance)", f"{result.thresholds.tolerance:g} px"),
        *([("Batch size (batch_size)", f"{result.batch_size:,}")] if result.batch_size > 1 else []),
        *([("Detection head (head)", result.head.title)] if result.head else []),
        ("Checks that must pass (fail_on)", limits_text(result.limits) or "none"),
        *([("Target (target)", limits_text(result.target))] if result.target else []),
        *([("Class (label)", result.label)] if result.label is not None else []),
        *(("Labels read as", reading.sentence()) for reading in result.dataset.readings),
    ]
    return {"Setting": [name for name, _ in rows], "Value": [value for _, value in rows]}


def image_columns(result: Audited) -> Columns:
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


def box_columns(result: Audited) -> Columns:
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


def _keypoint_column(result: Audited, heading: str, rows: Ints) -> Columns:
    lost = result.lost_keypoints
    return {heading: [", ".join(lost.get(row, ())) for row in rows.tolist()]} if lost else {}


def box_records(result: Audited) -> Iterator[list[FlaggedBox]]:
    """Some at a time, as all would take more memory than the rest of the audit."""
    boxes = result.annotations.boxes
    names, image_of = result.annotations.image_names, result.annotations.image_of
    for rows in nonzero_rows(result.severity):
        records = map(
            FlaggedBox,
            map(names.__getitem__, image_of[rows].tolist()),
            map(boxes.names.__getitem__, boxes.classes[rows].tolist()),
            (rows + 1).tolist(),
            boxes.xyxy[rows].round(6).tolist(),
            map(_FAILED.__getitem__, result.severity[rows].tolist()),
            map(result.lost_keypoints.get, rows.tolist()),
        )
        yield list(records)


def worst_cases(result: Audited) -> Columns:
    images, sizes = result.worst_images, result.annotations.image_sizes[result.worst_images]
    image_of = result.annotations.image_of
    is_worst = np.zeros(len(result.plan_rows), dtype=np.bool_)
    is_worst[images] = True
    rows = np.flatnonzero(is_worst[image_of] & (result.severity > 0))
    return {
        "Image": [result.annotations.image_names[image] for image in images],
        "Size": [size_text(size) if size[0] else "unknown" for size in sizes.tolist()],
        **({"Tokens": result.tokens[images]} if result.plan.token_parts else {}),
        "Padding, %": (100 * result.padding[images]).round(1),
        "Trouble": [_trouble(result, image, rows[image_of[rows] == image]) for image in images],
    }


def _trouble(result: Audited, image: int, rows: Ints) -> str:
    parts = ["refused"] if result.refused[image] else []
    for name, check in box_checks(result.plan).items():
        if len(failing := rows[result.flags[name][rows]]):
            labels = Counter(result.annotations.boxes.take(failing).labels).most_common()
            named = [(class_name(label) or "box") + (f" ×{n:,}" if n > 1 else "") for label, n in labels]
            parts.append(f"{check.title}: {first_few(named, len(named))}")
    return "; ".join(parts)


def flagged_boxes(result: Audited) -> Columns:
    rows, boxes = np.flatnonzero(result.severity), result.annotations.boxes
    rows = rows[np.argsort(~result.severity[rows], kind="stable")]
    checks = box_checks(result.plan)
    names, image_of = np.array(result.annotations.image_names, dtype=object), result.annotations.image_of
    titles = [", ".join(checks[name].title for name in failed) for failed in _FAILED]
    return {
        "Image": LazyColumn(rows, lambda some: names[image_of[some]]),
        "Label": LazyColumn(rows, lambda some: texts(boxes.names, boxes.classes[some])),
        "Trouble": LazyColumn(rows, lambda some: texts(titles, result.severity[some])),
        "Corners": corner_texts(boxes.xyxy, rows),
        "Shorter side at model": LazyColumn(rows, lambda some: result.shorter_sides[some].round(1)),
        **_keypoint_column(result, "Lost keypoints", rows),
    }


def class_columns(result: Audited) -> Columns:
    counts = result.by_class()
    order = np.argsort(-counts["flagged"], kind="stable")
    order, checks = order[counts["boxes"][order] > 0], box_checks(result.plan)
    return {
        "Class": texts(result.annotations.boxes.names, order),
        "Boxes": counts["boxes"][order],
        **{check.title.capitalize(): counts[n][order] for n, check in checks.items() if result.counts[n]},
    }


def reason_columns(heading: str, reasons: Mapping[str, str]) -> Columns:
    return {heading: list(reasons), "Reason": list(reasons.values())}
