"""COCO files whose `bbox` has five numbers. Tools disagree on the fifth, so it is stated or asked."""

import re
from dataclasses import replace

import numpy as np

from geomviz.core.files import File
from geomviz.formats.boxes.fields import BOX_KEYS
from geomviz.formats.boxes.raw import Raw
from geomviz.formats.boxes.reading import AUTO, Reading, Undecided

_XYWHA_ABS = re.compile(rb'"bbox_mode"\s*:\s*(4\b|"[\w.]*XYWHA_ABS")')


def with_fifths(raw: Raw, file: File, chosen: Reading) -> Raw:
    """`raw.angles` holds the fifth numbers."""
    if raw.angles is None:
        return raw
    # Without their records they are saved afresh, as plain COCO.
    boxes = replace(raw.boxes, records=None, only_polygons=False)
    if chosen.angle == "none":
        return replace(raw, boxes=boxes, angles=None, unused=("the fifth number of bbox",))
    says = chosen.over(BOX_KEYS["xywhaabs"] if _XYWHA_ABS.search(file.data) else AUTO)
    start = (
        f"In {raw.name}, bbox has five numbers. detectron2 writes a centre, a size and degrees anticlockwise"
    )
    if says.angle == says.angle_direction == "auto":
        question = f"{start}; other tools write radians, or no angle (none)."
        raise Undecided(question, "angle", ("degrees", "radians", "none"))
    if says.angle_direction == "auto" and np.nan_to_num(raw.angles).any():
        question = f"{start}; most other tools turn clockwise."
        raise Undecided(question, "angle_direction", ("anticlockwise", "clockwise"))
    if chosen.form in ("auto", "centre-size"):  # A bbox of four numbers still starts at its corner.
        numbers, upright = boxes.xyxy.copy(), np.isnan(raw.angles)
        numbers[upright, :2] += numbers[upright, 2:] / 2
        boxes = boxes.moved_to(numbers)
    reading = replace(raw.reading, form="centre-size", angle=says.angle, angle_direction=says.angle_direction)
    return replace(raw, boxes=boxes, reading=reading)
