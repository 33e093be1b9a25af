import pickle
from dataclasses import replace

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from geomviz.geometry.boxes import Boxes
from geomviz.geometry.mapping import PointMap
from geomviz.geometry.shapes import Part, ShapeKind, Shapes

POINTS = st.lists(st.tuples(st.integers(0, 99), st.integers(0, 99)), min_size=1, max_size=4)
OBJECTS = st.lists(st.lists(POINTS, max_size=3), min_size=1, max_size=5)


def shapes_of(objects):
    return Shapes.of(Part(row, ShapeKind.POLYGON, xy) for row, rings in enumerate(objects) for xy in rings)


def listed(shapes):
    return [(part.row, part.xy.tolist()) for part in shapes.parts()]


@given(OBJECTS, st.data())
def test_shapes_follow_their_boxes_through_a_choice_and_a_map_for_each(objects, data):
    rows = data.draw(st.lists(st.integers(0, len(objects) - 1), min_size=2, max_size=6))
    boxes = replace(Boxes.of(np.zeros((len(objects), 4))), shape_source=shapes_of(objects).take)
    shifts = PointMap.of(offset=[(100 * n, 0) for n in range(len(rows))])
    moved = pickle.loads(pickle.dumps(boxes.take(np.array(rows)).mapped(shifts).take(slice(1, None))))
    assert listed(moved.shapes) == [
        (n - 1, [[x + 100 * n, y] for x, y in ring])
        for n, row in enumerate(rows)
        if n
        for ring in objects[row]
    ]


@given(OBJECTS, OBJECTS)
def test_joined_sets_are_numbered_on(first, second):
    joined = Shapes.joined([shapes_of(first), shapes_of(second)], [0, len(first)])
    assert listed(joined) == listed(shapes_of(first + second))
