"""Outlines against a polygon clipper that cuts along one edge of the rectangle at a time."""

import numpy as np
import pytest

from geomviz.geometry.boxes import Boxes
from geomviz.geometry.outlines import Outlines
from tests.shapes import clip_ring, ring_area, shaped, star


@pytest.mark.parametrize("convex", [False, True])
def test_shares_and_hulls_match_a_plain_clipper(convex):
    random = np.random.default_rng(1)
    rings = [star(random, random.uniform(20, 80, 2), 40, convex) for _ in range(300)]
    corners = random.uniform(0, 70, (300, 2))
    bounds = np.hstack([corners, corners + random.uniform(1, 70, (300, 2))])
    shares, hulls = Outlines.of(Boxes.of(polygons=rings)).within(bounds)
    assert 10 < (shares == 0).sum() < 200
    for ring, rect, share, hull in zip(rings, bounds, shares, hulls, strict=True):
        left = clip_ring(ring, rect)
        assert share == pytest.approx(ring_area(left) / ring_area(ring), abs=1e-8)
        if convex and share:  # of a concave ring, that clipper leaves spurs along the rectangle
            assert hull == pytest.approx([*left.min(axis=0), *left.max(axis=0)])


def remains(boxes, bounds):
    shares, hulls = Outlines.of(boxes).within(np.array([bounds], dtype=float))
    return pytest.approx(shares[0]), hulls[0].tolist()


def test_an_arm_that_only_touches_the_rectangle_adds_nothing():
    ell = Boxes.of(polygons=[[(0, 0), (2, 0), (2, 8), (10, 8), (10, 10), (0, 10)]])
    assert remains(ell, (0, 0, 10, 8)) == (16 / 36, [0, 0, 2, 8])
    assert remains(ell, (2, 0, 10, 8))[0] == 0


def test_pieces_add_up_whichever_way_they_run():
    pieces = Boxes.of(polygons=[[[0, 0, 2, 0, 2, 2, 0, 2], [6, 0, 6, 2, 10, 2, 10, 0]]])
    assert remains(pieces, (1, 0, 8, 5)) == (6 / 12, [1, 0, 8, 2])


def test_lines_count_by_length_and_points_by_number():
    xy = [(0, 0), (6, 0), (6, 4)]
    assert remains(shaped(("polyline", xy)), (3, 0, 9, 1)) == (0.4, [3, 0, 6, 1])
    assert remains(shaped(("point", xy)), (3, 0, 9, 1)) == (1 / 3, [6, 0, 6, 0])


def test_a_bow_tie_is_neither_flat_nor_whole_when_halved():
    tie = Boxes.of(polygons=[[(0, 0), (10, 10), (10, 0), (0, 10)]])
    assert not Outlines.of(tie).flat[0]
    assert remains(tie, (0, 0, 5, 10))[0] == 0.5
