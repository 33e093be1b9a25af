"""Keypoints: which were labelled, which can be seen, what they are called and how they are joined."""

from typing import TYPE_CHECKING

import numpy as np

from geomviz.core.arrays import Bools, Floats, Ints
from geomviz.geometry.shapes import ShapeKind, Shapes

if TYPE_CHECKING:
    from geomviz.geometry.boxes import Boxes

_PAIRED = ("eye", "ear", "shoulder", "elbow", "wrist", "hip", "knee", "ankle")
COCO_NAMES = ("nose", *(f"{side}_{joint}" for joint in _PAIRED for side in ("left", "right")))
_HEAD = ((0, 1), (0, 2), (1, 2), (1, 3), (2, 4), (3, 5), (4, 6))
_TRUNK = ((5, 6), (5, 11), (6, 12), (11, 12))
_LIMBS = ((5, 7), (7, 9), (6, 8), (8, 10), (11, 13), (13, 15), (12, 14), (14, 16))
_COCO_BONES = np.array([*_HEAD, *_TRUNK, *_LIMBS])
_SURE = 0.5


def labelled(shapes: Shapes) -> Bools:
    """For each point, whether it is a keypoint with a position, and a flag other than 0."""
    is_keypoint = np.repeat(shapes.kinds == ShapeKind.KEYPOINTS, shapes.lengths)
    found: Bools = is_keypoint & ~np.isnan(shapes.xy[:, 0] + shapes.xy[:, 1]) & (shapes.visibility != 0)
    return found


def hidden(boxes: "Boxes") -> Bools:
    """For each point, whether it has COCO's flag 1, or a confidence under a half.

    A part has confidences if any is a fraction, or if its box is a detection, with a score.
    """
    shapes = boxes.shapes
    parts, values = shapes.point_parts, shapes.visibility
    has_confidences = np.bincount(parts, values % 1 > 0, len(shapes)) > 0
    has_confidences |= ~np.isnan(boxes.scores[shapes.rows])
    return np.where(has_confidences[parts], values < _SURE, values == 1)


def names_of(boxes: "Boxes", row: int, total: int) -> tuple[str, ...]:
    """Those that the file gives the box's class; else COCO's, for 17; else numbers from 1."""
    declared = boxes.keypoint_names.get(boxes.names[boxes.classes[row]], ())
    if len(declared) == total:
        return declared
    return COCO_NAMES if total == len(COCO_NAMES) else tuple(f"keypoint {n + 1}" for n in range(total))


def named(boxes: "Boxes", chosen: Bools) -> dict[int, list[str]]:
    """The names of the chosen points of `boxes.shapes`, by box."""
    shapes, found = boxes.shapes, dict[int, list[str]]()
    for part in np.unique(shapes.point_parts[chosen]).tolist():
        row, (start, end) = int(shapes.rows[part]), shapes.starts[part : part + 2].tolist()
        names = names_of(boxes, row, end - start)
        found.setdefault(row, []).extend(names[n] for n in np.flatnonzero(chosen[start:end]))
    return found


def bones(boxes: "Boxes") -> tuple[Floats, Ints]:
    """The segments of COCO's skeleton between labelled keypoints, and the box of each."""
    shapes = boxes.shapes
    poses = np.flatnonzero((shapes.kinds == ShapeKind.KEYPOINTS) & (shapes.lengths == len(COCO_NAMES)))
    people = [part for part in poses if names_of(boxes, shapes.rows[part], len(COCO_NAMES)) == COCO_NAMES]
    ends = (shapes.starts[people][:, None, None] + _COCO_BONES).reshape(-1, 2)
    ends = ends[labelled(shapes)[ends].all(axis=1)]
    return shapes.xy[ends].reshape(-1, 4), shapes.point_rows[ends[:, 0]]
