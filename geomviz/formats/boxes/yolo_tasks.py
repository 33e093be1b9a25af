"""What the long rows of YOLO labels hold. A count of numbers cannot tell; how they lie can, as a rule."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from geomviz.core.arrays import Bools, Floats
from geomviz.formats.boxes.reading import Task

NUMBERS_A_KEYPOINT: dict[Task, int] = {"pose-xy": 2, "pose-xyv": 3}

_COCO_KEYPOINTS = 17
_MOST_KEYPOINTS = 500
_ROWS_THAT_PROVE = 5
"""So many polygons do not all look like poses by chance."""
_FEW_POINTS = 8
_TANGLED = 3
"""A slip of the hand makes an outline cross itself once or twice, and not so often."""
_MOST = 0.75
_SURE = 0.5
_BOX_MARGIN = 0.25
"""Keypoints may lie outside their box by this share of its side."""


def possible_tasks(rows: Sequence[Floats]) -> list[Task]:
    """One task if the rows show it. Each has six numbers or more: no class or track id, perhaps a score."""
    if (table := _table(rows)) is None:
        return ["segment"]
    if has_flags(rows):
        return ["pose-xyv"]
    ring = table[:, : table.shape[1] // 2 * 2].reshape(len(table), -1, 2)
    if ring.shape[1] == 4 and _mostly(_are_parallelograms(ring)):
        return ["obb"]
    poses = [task for task, each in NUMBERS_A_KEYPOINT.items() if _mostly(_keypoints_fit(table, each))]
    if not poses:
        return ["segment"]
    usual = [task for task in poses if (table.shape[1] - 4) // NUMBERS_A_KEYPOINT[task] == _COCO_KEYPOINTS]
    crossings = np.array([_crossings(one) for one in ring[:20]])
    stray = _strays(ring[:, 1], ring[:, 2:])
    if _mostly(crossings >= _TANGLED) or (usual and _mostly(stray)):
        return usual or poses
    # A few keypoints need not cross, and polygons seldom come with one number of vertices.
    few = ring.shape[1] <= _FEW_POINTS
    odd = (crossings > 0) | (stray | few & _is_amid(ring[:, 0], ring[:, 2:]))[:20]
    if len(table) >= _ROWS_THAT_PROVE and _mostly(odd):
        return usual or poses
    alike = few and ring.shape[1] > 4 and 1 < len(table) < 4 * _ROWS_THAT_PROVE
    return ["segment", *poses] if odd.mean() >= 0.5 or alike else ["segment"]


def has_flags(rows: Sequence[Floats]) -> bool:
    """Whether the rows are a box, then x, y and a visibility of 0, 1 or 2 for each keypoint."""
    if (table := _table(rows)) is None or (table.shape[1] - 4) % 3 == 2 or table.shape[1] < 7:
        return False
    flags = table[:, 6::3]
    telling = flags.shape[1] > 2 or (flags == 2).any() or len(table) >= _ROWS_THAT_PROVE
    return bool(telling) and _mostly(
        np.isin(flags, (0, 1, 2)).all(axis=1) & ~np.isin(table[:, :2], (0, 1)).all(axis=1)
    )


def ends_in_track_id(row: Floats) -> bool | None:
    """For a row whose last number is 1, which is a first track's id and an image's edge alike."""
    total = len(row)
    if total <= 6:
        return total == 5 or bool((np.abs(row[:2] - 0.5) + row[2:4] / 2 <= 0.501).all())
    whole, cut = possible_tasks([row]), possible_tasks([row[:-1]]) if total > 6 else []
    if cut == ["obb"]:
        return True
    if (total == 8 and whole == ["obb"]) or (total % 3 == 1 and whole == ["pose-xyv"]):
        return False
    if total % 2 or cut == ["pose-xyv"]:
        return True
    if cut == ["pose-xy"] and total - 2 * _COCO_KEYPOINTS in (4, 6):
        return total - 2 * _COCO_KEYPOINTS == 6
    points = row.reshape(-1, 2)
    steps = np.linalg.norm(np.diff(points, axis=0, append=points[:1]), axis=1)
    if whole == ["segment"] and steps[-2:].sum() <= 3 * np.linalg.norm(points[-2] - points[0]):
        return False
    return True if len(points) > 8 and steps[-2:].min() > steps[:-2].max() else None


def _table(rows: Sequence[Floats]) -> Floats | None:
    """The rows of the usual length, if nearly all have one length."""
    ((length, total),) = Counter(map(len, rows)).most_common(1)
    if total < _MOST * len(rows) or length > 3 * _MOST_KEYPOINTS:
        return None
    return np.array([row for row in rows if len(row) == length])


def _mostly(flags: Bools | np.bool_) -> bool:
    return bool(flags.mean() >= _MOST)


def _are_parallelograms(corners: Floats) -> Bools:
    """A rectangle stays one when x and y are normalised by different sides."""
    a, b, c, d = corners.transpose(1, 0, 2)
    within: Bools = np.linalg.norm(a + c - b - d, axis=1) <= 0.01 * np.linalg.norm(c - a, axis=1) + 1e-5
    return within


def _keypoints_fit(table: Floats, each: int) -> Bools:
    """For each row, whether the numbers after a box are points in and around it."""
    total, left_over = divmod(table.shape[1] - 4, each)
    if not total or left_over > 1:
        return np.zeros(len(table), dtype=np.bool_)
    points = table[:, 4 : 4 + total * each].reshape(len(table), total, each)
    counted = (points[..., :2] > 0).any(axis=2)
    if each == 3:
        sure = counted & (points[..., 2] >= _SURE)
        counted = np.where(sure.any(axis=1, keepdims=True), sure, counted)
    reach = table[:, None, 2:4] * (0.5 + _BOX_MARGIN)
    inside = (np.abs(points[..., :2] - table[:, None, :2]) <= reach).all(axis=2)
    fits: Bools = (inside & counted).sum(axis=1) >= _MOST * counted.sum(axis=1)
    return fits


def _strays(point: Floats, others: Floats) -> Bools:
    """A pose's width and height, taken for a vertex, lie far from the rest."""
    low, high = others.min(axis=1), others.max(axis=1)
    far: Bools = np.maximum(low - point, point - high).max(axis=1) > 1.001 * (high - low).max(axis=1)
    return far if others.shape[1] > 1 else np.zeros_like(far)


def _is_amid(point: Floats, others: Floats) -> Bools:
    """A pose's centre, taken for a vertex, lies in the middle of the rest."""
    low, high = others.min(axis=1), others.max(axis=1)
    amid: Bools = (np.abs(point - (low + high) / 2) <= 0.3 * (high - low)).all(axis=1)
    return amid


def _crossings(ring: Floats) -> int:
    """How many pairs of edges cross, as those of a real outline do not."""
    start = ring[:, 0] + 1j * ring[:, 1]
    edge = np.roll(start, -1) - start
    sides = [(np.conj(edge)[:, None] * (ends - start[:, None])).imag for ends in (start, start + edge)]
    parted = sides[0] * sides[1] < -1e-14
    return int((parted & parted.T).sum()) // 2
