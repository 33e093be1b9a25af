"""Ultralytics' own ways into a letterbox and back, neither of which quite follows the pixels."""

import numpy as np
from numpy.typing import ArrayLike

from geomviz.core.arrays import Floats
from geomviz.geometry.mapping import PointMap
from geomviz.geometry.plan import Plan
from geomviz.geometry.rectangles import clipped
from geomviz.geometry.rules.resizes import Fit


def letterbox_labels(plan: Plan, fit: Fit, xyxy: ArrayLike) -> Floats:
    """Boxes of the source, moved as `LetterBox` moves labels: by the scale before the sides were rounded."""
    width, height = plan.source.size.at(0)
    scale = min(fit.width / width, fit.height / height, np.inf if fit.enlarge else 1)
    return PointMap.of(scale, plan.mapping().offset).boxes(xyxy)


def training_place(plan: Plan) -> Floats | None:
    """Where Ultralytics' data set puts the picture on the canvas. None unless the plan is its letterbox.

    The data set rounds the short side up before `LetterBox` sees it, where prediction rounds to the nearest.
    """
    source, canvas = np.array(plan.source.size.at(0)), np.array(plan.canvas.size.at(0))
    exact, mapping = source * (canvas.max() / source.max()), plan.mapping()

    def centred(picture: Floats) -> Floats:
        pad = np.rint((canvas - picture) / 2 - 0.1)
        return np.hstack([pad, pad + picture])

    is_upright = not (mapping.swapped[0] or any(mapping.mirrored()))
    if is_upright and np.allclose(mapping.boxes([0, 0, *source]), centred(np.rint(exact))):
        return centred(np.minimum(np.ceil(exact), canvas)) if (np.rint(exact) <= canvas).all() else None
    return None


def scale_boxes(plan: Plan, xyxy: ArrayLike, row: int = 0) -> Floats:
    """Boxes on the canvas, mapped to the source and clipped as `ultralytics.utils.ops.scale_boxes` does.

    It sees only the two sizes, so it assumes that the picture was enlarged to fit and centred.
    """
    source, canvas = np.array(plan.source.size.at(row)), np.array(plan.canvas.size.at(row))
    picture = np.maximum(np.rint(source * (canvas / source).min()), 1)
    pad = np.rint((canvas - picture) / 2 - 0.1)
    boxes = np.asarray(xyxy, dtype=np.float64).reshape(-1, 4)
    return clipped((boxes - np.tile(pad, 2)) / np.tile(picture / source, 2), (0, 0, *source))


def scale_boxes_error(plan: Plan, xyxy: ArrayLike, row: int = 0) -> Floats:
    """For each box on the canvas, how many source pixels its worst edge lies from the true inverse."""
    true = clipped(plan.mapping().take([row]).inverse().boxes(xyxy), (0, 0, *plan.source.size.at(row)))
    return np.asarray(np.abs(scale_boxes(plan, xyxy, row) - true).max(axis=1))
