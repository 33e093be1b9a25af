import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from geomviz import InputError
from geomviz.geometry import pyramid
from geomviz.geometry.pyramid import HALF, ORB

sizes = st.tuples(st.integers(1, 300), st.integers(1, 300))


def acl(size, count, scale):
    return [level.size for level in pyramid.acl_levels(size, count, np.float32(scale), 1, False)]


@pytest.mark.parametrize(
    ("scale", "widths"),
    [
        (0.8408964, [640, 539, 453, 381, 320]),
        (0.8409, [640, 539, 454, 382, 322]),
        (0.7, [89, 63]),
        (0.25, [13, 3]),
        (1, [10, 11, 12, 13]),
    ],
)
def test_acl_widths(scale, widths):
    assert [width for width, _ in acl((widths[0], 100), len(widths), scale)] == widths


def test_the_orb_product_is_float32():
    assert acl((3002, 100), 4, ORB)[3][0] == 1785


def test_a_zero_side_wipes_the_stored_shape():
    assert (acl((20, 2), 2, 0.25)[1], acl((2, 20), 2, 0.25)[1]) == ((0, 0), (1, 5))


def test_runaway_growth_is_refused():
    with pytest.raises(InputError, match="fewer levels"):
        acl((640, 480), 64, 2)


@given(sizes)
def test_halving_rules_agree_with_opencv(size):
    images = [np.zeros(size[::-1], dtype=np.uint8)]
    for _ in range(9):
        images.append(cv2.pyrDown(images[-1]))
    expected = [image.shape[::-1] for image in images]
    assert pyramid.pyrdown_sizes(size, 10) == pyramid.openvx_sizes(size, 10, HALF) == expected
    assert acl(size, 10, HALF) == expected


def test_the_orb_detector_scales_level_0_and_rounds_halves_to_even():
    assert pyramid.orb_detector_sizes((640, 480), 4, 1.2) == [(640, 480), (533, 400), (444, 333), (370, 278)]
    assert pyramid.orb_detector_sizes((5, 7), 2, 2)[1] == (2, 4)


@given(sizes, st.integers(1, 7))
def test_the_safe_size_is_the_nearest_that_doubling_restores(size, count):
    safe = [side for side in range(1, 400) if side % 2 ** (count - 1) == 0]
    expected = tuple(min(safe, key=lambda other: (abs(other - side), -other)) for side in size)
    assert pyramid.safe_size(size, count) == expected
    assert tuple(side << (count - 1) for side in acl(expected, count, HALF)[-1]) == expected
