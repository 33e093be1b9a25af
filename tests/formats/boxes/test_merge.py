import pickle
from dataclasses import replace

import numpy as np

from geomviz.formats.boxes.annotations import Annotations
from geomviz.formats.boxes.merge import concatenated, turned_upright
from geomviz.geometry.boxes import Boxes
from geomviz.geometry.shapes import Part, ShapeKind, Shapes


def triangles(*lefts, source=None):
    shapes = Shapes.of(Part(n, ShapeKind.POLYGON, [x, 0, x + 4, 0, x, 2]) for n, x in enumerate(lefts))
    boxes = Boxes.of([[x, 0, x + 4, 2] for x in lefts])
    boxes = replace(boxes, shape_source=source or shapes.take, records=np.arange(len(lefts)))
    return Annotations.of(boxes, "a", (40, 30))


def test_shapes_and_records_follow_their_boxes():
    plain = Annotations.of(Boxes.of([0, 0, 1, 1]), "b")
    boxes = pickle.loads(pickle.dumps(concatenated([triangles(1, 2), plain, triangles(7)]))).boxes
    assert boxes.records.tolist() == [0, 1, -1, 0]
    parts = boxes.take(np.array([3, 2, 0, 3, 1])).shapes.parts()
    assert [(part.row, part.xy[0, 0]) for part in parts] == [(0, 7), (2, 1), (3, 7), (4, 2)]


def test_only_the_shapes_that_are_asked_for_are_made():
    def refuse(rows):
        raise AssertionError(rows)

    whole = turned_upright(concatenated([triangles(1), triangles(2, source=refuse)]), {0: 6})
    # A quarter turn clockwise of 40x30 takes x, y to 30 - y, x.
    assert whole.boxes_of(0).shapes.xy.tolist() == [[30, 1], [30, 5], [28, 1]]
    assert whole.boxes.xyxy.tolist() == [[28, 1, 30, 5], [2, 0, 6, 2]]
