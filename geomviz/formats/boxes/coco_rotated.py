"""COCO files whose `bbox` has five numbers. Tools disagree on the fifth, so it is stated or asked."""

import re
from collections.abc import Iterable
from dataclasses import replace
from itertools import chain, pairwise

import numpy as np

from geomviz.core.arrays import Floats
from geomviz.core.long_arrays import row_by_row
from geomviz.formats.boxes.fields import BOX_KEYS
from geomviz.formats.boxes.raw import Raw
from geomviz.formats.boxes.reading import AUTO, Reading, Undecided

_XYWHA_ABS = re.compile(rb'"bbox_mode"\s*:\s*(4\W|"[\w.]*XYWHA_ABS")')


def with_fifths(raw: Raw, pieces: Iterable[bytes], chosen: Reading) -> Raw:
    """`raw.angles` holds the fifth numbers. `pieces` are the JSON, in order."""
    if raw.angles is None:
        return raw
    # Without their records they are saved afresh, as plain COCO.
    boxes = replace(raw.boxes, records=None, only_polygons=False)
    if chosen.angle == "none":
        return replace(raw, boxes=boxes, angles=None, unused=("the fifth number of bbox",))
    is_stated = any(_XYWHA_ABS.search(one + next_one) for one, next_one in pairwise(chain(pieces, [b""])))
    says = chosen.over(BOX_KEYS["xywhaabs"] if is_stated else AUTO)
    start = (
        f"In {raw.name}, bbox has five numbers. detectron2 writes a centre, a size and degrees anticlockwise"
    )
    if says.angle == says.angle_direction == "auto":
        question = f"{start}; other tools write radians, or no angle (none)."
        raise Undecided(question, "angle", ("degrees", "radians", "none"))
    if says.angle_direction == "auto" and (np.abs(raw.angles) > 0).any():
        question = f"{start}; most other tools turn clockwise."
        raise Undecided(question, "angle_direction", ("anticlockwise", "clockwise"))
    if chosen.form in ("auto", "centre-size"):
        boxes = replace(boxes, corners=row_by_row(_centred, boxes.corners, raw.angles))
    reading = replace(raw.reading, form="centre-size", angle=says.angle, angle_direction=says.angle_direction)
    return replace(raw, boxes=boxes, reading=reading)


def _centred(numbers: Floats, angles: Floats) -> Floats:
    """A bbox of four numbers still starts at its corner."""
    moved, upright = numbers.copy(), np.isnan(angles)
    moved[upright, :2] += moved[upright, 2:] / 2
    return moved
