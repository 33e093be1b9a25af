import numpy as np
import pytest

from geomviz import InputError
from geomviz.formats.models import load_recipe

YOLO = load_recipe("yolo")
SIZES = [(1280, 640), (320, 640), (160, 160)]
SCALES, OFFSETS = np.array([0.5, 1, 4]), np.array([[0, 160], [160, 0], [0, 0]])  # into a 640 square


def numbers(*shape):
    return np.random.default_rng(0).uniform(0, 100, shape)


@pytest.mark.parametrize(
    "shape", [(2,), (4,), (5, 2), (3, 17, 2), (2, 5, 4), (2, 3, 5, 2), (0, 4), (3, 0, 2)]
)
def test_coordinates_keep_their_shape(shape):
    plan, given = YOLO.plan_one(SIZES[0]), numbers(*shape)
    mapped = plan.to_model(given)
    np.testing.assert_allclose(mapped, given / 2 + np.resize([0, 160], shape[-1]), strict=True)
    np.testing.assert_allclose(plan.to_source(mapped), given, strict=True)


@pytest.mark.parametrize("shape", [(3, 2), (3, 17, 2), (3, 3, 4), (3, 2, 5, 2), (1, 17, 2), (1, 4)])
def test_many_sizes_map_row_by_row(shape):
    plan, given = YOLO.plan(SIZES), numbers(*shape)
    rows = [given[n % shape[0]] * SCALES[n] + np.resize(OFFSETS[n], shape[-1]) for n in range(3)]
    np.testing.assert_allclose(plan.to_model(given), np.array(rows), strict=True)
    np.testing.assert_allclose(plan.to_source(rows), np.broadcast_to(given, np.shape(rows)))


def test_one_point_goes_through_every_size_and_other_counts_are_refused():
    assert YOLO.plan(SIZES).to_model([10, 20]).tolist() == [[5, 170], [170, 20], [40, 80]]
    with pytest.raises(InputError, match="3 sizes"):
        YOLO.plan(SIZES).to_model(numbers(2, 3, 2))
