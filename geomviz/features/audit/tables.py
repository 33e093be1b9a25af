"""An audit's tables, for the screen and for files."""

from collections import Counter
from collections.abc import Callable
from functools import cache, partial
from itertools import compress, product
from typing import Any

import msgspec
import numpy as np

from geomviz.core.arrays import Floats, Ints, nonzero_rows
from geomviz.core.result import Columns, LazyColumn
from geomviz.core.settings import as_text
from geomviz.core.words import class_name, size_text
from geomviz.features.audit.audited import Audited
from geomviz.features.audit.checks import BOX_CHECKS, box_checks
from geomviz.features.audit.columns import rows_of, tally
from geomviz.features.audit.limits import limits_text
from geomviz.formats.boxes.wording import corner_texts, first_few, texts

_FAILED = [tuple(compress(BOX_CHECKS, bits)) for bits in product((0, 1), repeat=len(BOX_CHECKS))]
"""The names of the checks that each value of `severity` stands for."""
_Cells = dict[str, Callable[[Ints], Any]]


class FlaggedBox(msgspec.Struct, gc=False, omit_defaults=True):
    image: str
    label: str
    box: int
    xyxy: list[float]
    problems: tuple[str, ...]
    lost_keypoints: tuple[str, ...] = ()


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
    annotations, plan = result.annotations, result.plan
    cells: _Cells = {
        "image": partial(texts, annotations.image_names),
        "width": lambda some: annotations.image_sizes[some, 0],
        "height": lambda some: annotations.image_sizes[some, 1],
        "refused": lambda some: result.refused[some],
        "tokens": partial(result.of_images, plan.tokens),
        "grid_rows": partial(result.of_images, plan.grid[:, 0]),
        "grid_columns": partial(result.of_images, plan.grid[:, 1]),
        "padding": partial(result.of_images, plan.padding_share.round(6), otherwise=np.nan),
        **({"passes": partial(result.of_images, plan.passes)} if plan.slicing else {}),
    }
    return _lazy(np.arange(len(result.plan_rows), dtype=np.int32), cells)


def box_columns(result: Audited) -> Columns:
    """A row for each box that fails a check, in file order; `box` counts from 1 through the whole set."""
    annotations, boxes = result.annotations, result.annotations.boxes

    def corner(place: int, some: Ints) -> Floats:
        return boxes.corners[some][:, place].round(6)

    problems = [" ".join(names) for names in _FAILED]
    cells: _Cells = {
        "image": lambda some: texts(annotations.image_names, annotations.image_of[some]),
        "label": lambda some: texts(boxes.names, boxes.classes[some]),
        "box": lambda some: some + 1,
        **{name: partial(corner, place) for place, name in enumerate(("xmin", "ymin", "xmax", "ymax"))},
        "model_px": lambda some: result.shorter_sides[some].round(2),
        "problems": lambda some: texts(problems, result.severity[some]),
        **_keypoint_cells(result, "lost_keypoints"),
    }
    return _lazy(rows_of(result.severity > 0), cells)


def _lazy(rows: Ints, cells: _Cells) -> Columns:
    return {heading: LazyColumn(rows, make) for heading, make in cells.items()}


def _keypoint_cells(result: Audited, heading: str) -> _Cells:
    if not result.counts["cropped-keypoints"]:
        return {}
    return {heading: lambda some: [*map(", ".join, result.lost_keypoints.of(some))]}


def box_records(result: Audited) -> LazyColumn:
    annotations, boxes = result.annotations, result.annotations.boxes

    def records(rows: Ints) -> list[FlaggedBox]:
        made = map(
            FlaggedBox,
            texts(annotations.image_names, annotations.image_of[rows]),
            texts(boxes.names, boxes.classes[rows]),
            (rows + 1).tolist(),
            boxes.corners[rows].round(6).tolist(),
            map(_FAILED.__getitem__, result.severity[rows].tolist()),
            result.lost_keypoints.of(rows),
        )
        return list(made)

    return LazyColumn(rows_of(result.severity > 0), records)


def worst_cases(result: Audited) -> Columns:
    images, sizes = result.worst_images, result.annotations.image_sizes[result.worst_images]
    image_of = result.annotations.image_of
    is_worst = np.zeros(len(result.plan_rows), dtype=np.bool_)
    is_worst[images] = True
    rows = rows_of(is_worst[image_of] & (result.severity > 0))
    owners = image_of[rows]
    return {
        "Image": [result.annotations.image_names[image] for image in images],
        "Size": [size_text(size) if size[0] else "unknown" for size in sizes.tolist()],
        **({"Tokens": result.of_images(result.plan.tokens, images)} if result.plan.token_parts else {}),
        "Padding, %": (100 * result.of_images(result.plan.padding_share, images, np.nan)).round(1),
        "Trouble": LazyColumn(images, lambda some: [_trouble(result, n, rows[owners == n]) for n in some]),
    }


def _trouble(result: Audited, image: int, rows: Ints) -> str:
    parts = ["refused"] if result.refused[image] else []
    boxes, failed = result.annotations.boxes, int(np.bitwise_or.reduce(result.severity[rows]))
    for name, check in box_checks(result.plan).items():
        if name in _FAILED[failed]:
            labels = Counter(
                texts(boxes.names, boxes.classes[rows[result.failing(name, rows)]])
            ).most_common()
            named = [(class_name(label) or "box") + (f" ×{n:,}" if n > 1 else "") for label, n in labels]
            parts.append(f"{check.title}: {first_few(named, len(named))}")
    return "; ".join(parts)


def flagged_boxes(result: Audited) -> Columns:
    annotations, boxes, checks = result.annotations, result.annotations.boxes, box_checks(result.plan)

    def titles(severity: int) -> str:
        return ", ".join(checks[name].title for name in _FAILED[severity])

    cells: _Cells = {
        "Image": lambda some: texts(annotations.image_names, annotations.image_of[some]),
        "Label": lambda some: texts(boxes.names, boxes.classes[some]),
        "Trouble": lambda some: [*map(cache(titles), result.severity[some].tolist())],
        "Corners": lambda some: corner_texts(boxes.corners[some])[:],
        "Shorter side at model": lambda some: result.shorter_sides[some].round(1),
        **_keypoint_cells(result, "Lost keypoints"),
    }
    return _lazy(_worst_first(result), cells)


def _worst_first(result: Audited) -> Ints:
    """The flagged boxes. Those that fail the same checks are in file order."""
    counts = tally(result.severity, len(_FAILED))
    ranked, end = np.empty(counts[1:].sum(), dtype=np.int32), 0
    for severity in reversed((1 + np.flatnonzero(counts[1:])).tolist()):
        for rows in nonzero_rows(result.severity == severity):
            ranked[end : (end := end + len(rows))] = rows
    return ranked


def class_columns(result: Audited) -> Columns:
    counts = result.by_class()
    order = np.argsort(-counts["flagged"], kind="stable")
    order, checks = order[counts["boxes"][order] > 0], box_checks(result.plan)
    return {
        "Class": texts(result.annotations.boxes.names, order),
        "Boxes": counts["boxes"][order],
        **{check.title.capitalize(): counts[n][order] for n, check in checks.items() if result.counts[n]},
    }


def unreadable_columns(result: Audited) -> Columns:
    return {"File": list(result.dataset.unreadable), "Reason": list(result.dataset.unreadable.values())}


def reason_records(table: Columns) -> LazyColumn:
    """A table of names and reasons, as the JSON has it."""
    (heading, names), (_, reasons) = table.items()
    return LazyColumn(
        np.arange(len(names), dtype=np.int32),
        lambda some: [{heading.lower(): names[row], "reason": reasons[row]} for row in some.tolist()],
    )
