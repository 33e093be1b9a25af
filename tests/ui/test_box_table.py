from dataclasses import replace

import numpy as np

from geomviz.geometry.boxes import Boxes
from geomviz.ui.box_table import edited


def test_edited_rows_keep_their_shapes_and_records():
    boxes = replace(Boxes.of(polygons=[[(0, 0), (8, 2), (4, 6)]] * 2), records=np.array([4, 5]))
    new = {"x1": 0, "y1": 0, "x2": 1, "y2": 1}
    after = edited(boxes, {"edited_rows": {1: {"x2": 16}}, "deleted_rows": [0], "added_rows": [new]})
    assert (after.records.tolist(), after.shapes.xy.tolist()) == ([5, -1], [[0, 0], [16, 2], [8, 6]])
