import json
from pathlib import Path

import numpy as np
import pytest
from replay import replay

from geomviz import InputError
from geomviz.geometry.clipping import OUTCOMES, clamped, outcomes, paddle_clip, paddle_limits

VECTORS = Path(__file__).parents[1] / "vectors"


@pytest.mark.parametrize("name", ["box_clip_paddle", "box_clip_torchvision"])
def test_recorded_cases(name):
    for case in map(json.loads, (VECTORS / f"{name}.jsonl").read_text().splitlines()):
        if "error" in case["out"]:
            with pytest.raises(InputError):
                replay(name, case["in"])
        else:
            assert replay(name, case["in"]) == case["out"]


def test_halves_round_away_from_zero_and_the_division_is_in_the_given_type():
    assert paddle_limits([101, 201, 2]).tolist() == [[100, 50]]
    assert paddle_limits([9, 9, 1.2], "float32").tolist() == [[6, 6]]
    assert paddle_limits([9, 9, 1.2], "float64").tolist() == [[7, 7]]


@pytest.mark.parametrize("size", [0, 50])
def test_scale_zero_removes_the_upper_limit_and_nan_passes(size):
    clipped = paddle_clip([[-5, np.nan, 1e6, 70]], [size, size, 0], [[0, 1]])
    np.testing.assert_array_equal(clipped, [[0, np.nan, 1e6, 70]])


def test_one_row_is_clipped_to_the_last_image_and_two_rows_are_not():
    box, im_info = [0, 0, 1751.875, 1], [[100, 739, 0.5], [100, 821, 1.4788]]
    assert paddle_clip([box], im_info, [[0, 1, 1]])[0, 2] == 554
    assert paddle_clip([box, box], im_info, [[0, 2, 2]])[0, 2] == 1477


@pytest.mark.parametrize("offsets", [[], [0], [1, 2], [0, 1], [0, 3], [0, 2, 1, 2]])
def test_offsets_must_cover_the_boxes(offsets):
    with pytest.raises(InputError, match="end at the number of boxes, 2"):
        paddle_clip(np.ones((2, 4)), np.ones((4, 3)), [offsets])


def test_outcomes():
    before = np.array([[1, 1, 5, 5], [-1, 1, 5, 5], [11, 1, 15, 5], [5, 1, 1, 5], [1, 1, 5, 5]], dtype=float)
    found = outcomes(before, clamped(before, (10, 10)), np.arange(5) < 4)
    assert [OUTCOMES[n] for n in found] == ["inside", "clipped", "collapsed", "inverted", "unchecked"]
