from dataclasses import replace

import numpy as np

from geomviz.geometry.boxes import Boxes
from geomviz.ui.box_table import edited


def test_edited_rows_keep_their_shapes_and_records():
    boxes = replace(Boxes.of(polygons=[[(0, 0), (8, 2), (4, 6)]] * 2), records=np.array([4, 5]))
    new = {"x1": 0, "y1": 0, "x2": 1, "y2": 1}
    after = edited(boxes, {"edited_rows": {1: {"x2": 16}}, "deleted_rows": [0], "added_rows": [new]})
    assert (after.records.tolist(), after.shapes.xy.tolist()) == ([5, -1], [[0, 0], [16, 2], [8, 6]])


def test_table_edits():
    base = Boxes.of([[1, 2, 3, 4], [5, 6, 7, 8]], ["a", "b"], [0.5, 0.25])
    changes = {
        "edited_rows": {1: {"x1": 0, "y1": None, "label": "c"}},
        "deleted_rows": [0],
        "added_rows": [{"x1": 1}, {"x1": 1, "y1": 1, "x2": 9, "y2": 9}],
    }
    boxes = edited(base, changes)
    assert (boxes.xyxy.tolist(), boxes.labels) == ([[0, 6, 7, 8], [1, 1, 9, 9]], ["c", ""])
    np.testing.assert_equal(boxes.scores, [0.25, np.nan])
