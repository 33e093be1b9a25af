"""Compares what two ways of reading give."""

import numpy as np

from geomviz.core.errors import InputError


def outcome(read):
    """All that a reading says, as plain values; or its refusal."""
    try:
        raw = read()
    except InputError as error:
        return str(error)
    boxes, rows = raw.boxes, np.arange(len(raw.boxes))
    shapes = boxes.take(np.hstack([rows[::3], rows[::-1], rows])).shapes
    arrays = [boxes.xyxy, boxes.classes, boxes.scores, boxes.records, raw.image_of, raw.image_sizes]
    arrays += [
        shapes.rows,
        shapes.kinds,
        shapes.starts,
        shapes.xy,
        shapes.visibility,
        raw.outlined,
        raw.angles,
    ]
    said = [boxes.names, boxes.keypoint_names, boxes.only_polygons, raw.image_names, raw.image_ids]
    said += [raw.reading, raw.findings, raw.unused, raw.declared, dict(raw.skipped), raw.forms]
    return [None if array is None else repr(array.tolist()) for array in arrays] + said
