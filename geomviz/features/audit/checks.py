"""What an audit looks for, and the array expressions that find it."""

from collections.abc import Iterable, Mapping
from typing import Literal, NamedTuple

import numpy as np

from geomviz.core.arrays import Bools, Floats, Ints
from geomviz.core.errors import unknown
from geomviz.formats.boxes.annotations import Annotations
from geomviz.geometry.boxes import ordered, sides
from geomviz.geometry.plan import Plan
from geomviz.geometry.transformed import TransformChain, TransformedBoxes, by_column

_CHUNK = 16_384  # boxes at a time, so that the intermediate arrays stay in the processor's cache
_HASH_FACTOR = 6364136223846793005


class Thresholds(NamedTuple):
    min_side: float
    tolerance: float


class Check(NamedTuple):
    title: str
    phrase: str
    """Ends "3 boxes are ..."."""
    level: Literal["note", "warning", "fault"]


# The worst first. The keys are the names that `fail_on` takes.
BOX_CHECKS = {
    "cropped-away": Check("cropped away", "cropped away, and never seen by the model", "fault"),
    "inverted": Check("inverted", "inverted", "fault"),
    "empty": Check("no area", "without area", "warning"),
    "out-of-bounds": Check("out of bounds", "out of bounds", "warning"),
    "duplicated": Check("duplicated", "duplicated", "warning"),
    "small": Check("small", "under {min_side} px at the model", "warning"),
    "cropped": Check("partly cropped", "partly cropped", "note"),
    "seam": Check("cut by a seam", "cut by a seam", "note"),
}
CHECKS = ("refused", "unreadable", *BOX_CHECKS)


def check_names(given: str | Iterable[str]) -> tuple[str, ...]:
    """The checks that the user named: one by one, separated by commas, or as "any"."""
    words = ",".join([given] if isinstance(given, str) else given).lower().replace("_", "-").split(",")
    names = ["-".join(word.split()) for word in words if word.strip()]
    for name in names:
        if name not in (*CHECKS, "any"):
            raise unknown("check", name, (*CHECKS, "any"))
    return tuple(check for check in CHECKS if check in names or "any" in names)


def check_boxes(
    annotations: Annotations, plan: Plan, plan_rows: Ints, thresholds: Thresholds
) -> tuple[Mapping[str, Bools], Floats]:
    """The boxes that fail each check, and their shorter sides at the model (NaN if not there).

    `plan_rows` gives each image's row of the plan.
    """
    total = len(annotations.boxes)
    flags = {name: np.zeros(total, dtype=np.bool_) for name in BOX_CHECKS}
    flags["duplicated"][duplicates(annotations)] = True
    shorter_sides, chain = np.empty(total), TransformChain(plan)
    for start in range(0, total, _CHUNK):
        part = slice(start, start + _CHUNK)
        images = annotations.image_of[part]
        xyxy = np.asfortranarray(annotations.boxes.xyxy[part])
        sizes = by_column(annotations.image_sizes, images)
        found, shorter_sides[part] = _check_chunk(xyxy, sizes, chain, plan_rows[images], thresholds)
        for name, failing in found.items():
            flags[name][part] = failing
    return flags, shorter_sides


def _check_chunk(
    xyxy: Floats, sizes: Ints, chain: TransformChain, rows: Ints, thresholds: Thresholds
) -> tuple[dict[str, Bools], Floats]:
    upright, sized, extent = ordered(xyxy), sizes[:, 0] > 0, sides(xyxy)
    overhang = np.maximum(-upright[:, :2], (upright[:, 2:] - sizes) * sized[:, None]).max(axis=1)
    # The model is answerable only for the part of a box that is in the image.
    inside = np.clip(upright, 0, sizes[:, [0, 1, 0, 1]])
    judged = (sides(inside).min(axis=1) > 0) & ~chain.plan.refused[rows]
    transformed = TransformedBoxes(chain, inside, rows)
    shorter_sides = np.where(judged & ~transformed.lost, transformed.size.min(axis=1), np.nan)
    return {
        "cropped-away": judged & transformed.lost,
        "inverted": extent.min(axis=1) < 0,
        "empty": (extent == 0).any(axis=1),
        "out-of-bounds": overhang > thresholds.tolerance,
        "small": shorter_sides < thresholds.min_side - 1e-6,
        "cropped": judged & ~transformed.lost & (transformed.surviving < 1 - 1e-6),
        "seam": judged & transformed.cut_by_seam,
    }, shorter_sides


def duplicates(annotations: Annotations) -> Ints:
    """The boxes that repeat an earlier one's image, class and corners, to a hundredth of a pixel."""

    def keys(rows: slice | Ints) -> list[Ints]:
        corners = (np.rint(100 * column).astype(np.int64) for column in annotations.boxes.xyxy[rows].T)
        return [annotations.image_of[rows], annotations.boxes.classes[rows], *corners]

    # Sorting one hash finds the few suspects; only those are compared in full.
    hashes = np.zeros(len(annotations.boxes), dtype=np.int64)
    for key in keys(slice(None)):
        hashes = hashes * _HASH_FACTOR + key
    ranked = np.sort(hashes)
    repeated = ranked[1:][ranked[1:] == ranked[:-1]]
    if not len(repeated):
        return np.zeros(0, dtype=np.int64)
    suspects = np.flatnonzero(repeated.take(np.searchsorted(repeated, hashes), mode="clip") == hashes)
    columns = np.array(keys(suspects))
    order = np.lexsort(columns)
    is_copy: Bools = (columns[:, order[1:]] == columns[:, order[:-1]]).all(axis=0)
    return np.sort(suspects[order[1:]][is_copy])
