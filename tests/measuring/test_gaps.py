import numpy as np
import pytest

from geomviz.measuring.gaps import flat_gap, gap, same_shape


def test_the_worst_value_is_found_in_any_chunk_and_unsigned_values_do_not_wrap():
    one = np.full(300_000, 10, np.uint8)
    other = one.copy()
    other[[5, 299_999]] = 12, 30
    assert gap(one, other, level=2, allowed=3) == (10, 1, 299_999)


def test_a_missing_number_agrees_only_with_its_like():
    values = np.array([np.nan, np.inf, 1])
    assert gap(values, values, 1, 0).worst == 0
    assert gap(values, np.array([0, np.inf, 1]), 1, 3) == (np.inf, 1, 0)


def test_a_flat_image_tells_a_wrong_constant_from_rounding():
    white = np.full(1000, 255.0)
    assert flat_gap(white, white - np.arange(1000) % 2, 1) == 0
    assert flat_gap(white, white * 255 / 256, 1) == pytest.approx(255 / 256)


def test_shapes():
    assert same_shape((1, 3, 4, 5), (3, 4, 5))
    assert same_shape((1, 3, 4, 5), (60,))
    assert not same_shape((1, 3, 4, 5), (1, 3, 5, 4))
