import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from geomviz.geometry.mapping import PointMap
from geomviz.geometry.rectangles import area, clipped, outside

whole = st.integers(-50, 50)
scales = st.sampled_from([-2, -1, 0.5, 1, 3])
maps = st.builds(PointMap.of, st.tuples(scales, scales), st.tuples(whole, whole), st.booleans())
corners = st.tuples(whole, whole, whole, whole)


def test_a_clockwise_turn_of_a_100x60_image():
    turn = PointMap.of((-1, 1), (60, 0), swapped=True)
    assert turn.points([(0, 0), (100, 0)]).tolist() == [[60, 0], [60, 100]]
    assert turn.boxes([10, 20, 30, 50]).tolist() == [[10, 10, 40, 30]]


@given(maps, maps, corners)
def test_chains_and_inverses(first, second, box):
    chain = first.then(second)
    np.testing.assert_allclose(chain.boxes(box), second.boxes(first.boxes(box)))
    np.testing.assert_allclose(chain.inverse().boxes(chain.boxes(box)), [box], atol=1e-9)


@given(corners)
def test_the_parts_inside_and_outside_make_the_whole(box):
    box, bounds = np.array([box], dtype=float), (0, 0, 20, 10)
    assert area(outside(box, bounds)).sum() + area(clipped(box, bounds)).sum() == area(box).sum()
