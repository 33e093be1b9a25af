from dataclasses import replace

import numpy as np
import pytest

from geomviz.geometry.boxes import Boxes
from geomviz.geometry.clip_shapes import with_clipped_shapes
from geomviz.geometry.shapes import Part, ShapeKind, Shapes


def clipped(kind, xy, visibility=None, limits=(10, 10)):
    boxes = replace(Boxes.of([0, 0, 1, 1]), shape_source=Shapes.of([Part(0, kind, xy, visibility)]).take)
    return with_clipped_shapes(boxes, np.array([limits], dtype=float)).shapes


def area(xy):
    return abs(xy[:, 0] @ np.roll(xy[:, 1], 1) - xy[:, 1] @ np.roll(xy[:, 0], 1)) / 2


@pytest.mark.parametrize(
    ("ring", "wanted"),
    [
        ([(5, -2), (12, 5), (5, 12), (-2, 5)], 100 - 4 * 4.5),
        ([(-9, -9), (30, -9), (30, 30), (-9, 30)], 100),
        ([(-10, 5), (5, -10), (-10, -10)], 0),
    ],
)
def test_a_polygon_keeps_just_its_area_inside(ring, wanted):
    xy = clipped(ShapeKind.POLYGON, ring).xy
    assert area(xy) == pytest.approx(wanted) and len(xy) > 2 and xy.min() >= 0 and xy.max() <= 10


def test_a_keypoint_outside_is_no_longer_labelled():
    shapes = clipped(ShapeKind.KEYPOINTS, [(10, 0), (11, 5)], [2, 2])
    np.testing.assert_array_equal(shapes.xy, [(10, 0), (np.nan, np.nan)])
    assert shapes.visibility.tolist() == [2, 0]


def test_a_rotated_box_keeps_four_corners_and_an_unknown_size_caps_nothing():
    corners = [(5, -2), (12, 5), (5, 12), (-2, 5)]
    assert clipped(ShapeKind.ROTATED, corners).xy.tolist() == [[5, 0], [10, 5], [5, 10], [0, 5]]
    assert clipped(ShapeKind.ROTATED, corners, limits=(np.nan, np.nan)).xy.max() == 12
