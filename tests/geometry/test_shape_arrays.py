from dataclasses import replace

import numpy as np
import pytest

from geomviz.core.errors import InputError
from geomviz.geometry.boxes import Boxes
from tests.shapes import shaped

TRIANGLE = [(0, 0), (8, 2), (4, 6)]


def test_an_angle_turns_clockwise_on_the_screen():
    corners = Boxes.of(rotated=[(0, 0, 10, 0, np.arctan2(3, 4))]).shapes.xy
    assert corners == pytest.approx(np.array([[-4, -3], [4, 3], [4, 3], [-4, -3]]))


def test_rings_may_be_flat_or_several_and_a_box_may_have_none():
    boxes = Boxes.of([[0, 0, 9, 9]] * 3, polygons=[np.ravel(TRIANGLE), None, [TRIANGLE, np.ravel(TRIANGLE)]])
    assert boxes.shapes.rows.tolist() == [0, 2, 2]
    assert boxes.shapes.xy.tolist() == np.tile(TRIANGLE, (3, 1)).tolist()


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"polygons": [TRIANGLE[:2]]}, "three or more"),
        ({"polygons": [[(0, 0), (1, np.nan), (2, 2)]]}, r"polygons\[0\]"),
        ({"polygons": 5}, r"polygons\[0\]"),
        ({"rotated": [(5, 5, 2, 2, 45)]}, "radians"),
        ({"keypoints": np.ones((1, 17, 4))}, "visibility"),
        ({"keypoints": np.zeros((1, 17, 3))}, "Give `xyxy`"),
        ({"xyxy": [0, 0, 9, 9], "keypoints": np.ones((17, 3))}, "length 17, not 1"),
    ],
)
def test_bad_shapes_are_refused(given, message):
    with pytest.raises(InputError, match=message):
        Boxes.of(**given)


def test_an_edit_keeps_shapes_records_and_the_order_of_classes():
    boxes = replace(Boxes.of(labels=list("abc"), polygons=[TRIANGLE] * 3), records=np.array([4, 5, 6]))
    edited = boxes.edited([1, 2, -1], Boxes.of([[0, 0, 8, 6], [1, 0, 5, 12], [0, 0, 1, 1]], list("bcd")))
    assert (edited.names, edited.labels) == (tuple("abcd"), list("bcd"))
    assert (edited.records.tolist(), edited.shapes.rows.tolist()) == ([5, 6, -1], [0, 1])
    assert edited.shapes.xy.tolist() == [*map(list, TRIANGLE), [1, 0], [5, 4], [3, 12]]


def test_a_point_follows_either_edge_of_its_box():
    moved = shaped(("point", [(5, 5)])).edited([0], Boxes.of([7, 5, 5, 9]))
    assert (moved.xyxy.tolist(), moved.shapes.xy.tolist()) == ([[7, 9, 7, 9]], [[7, 9]])
