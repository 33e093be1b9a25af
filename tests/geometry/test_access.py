import json
from pathlib import Path

import pytest
from replay import replay

from geomviz import InputError
from geomviz.geometry.access import Access, Tensor, needed_padding, update_window, valid_region
from geomviz.geometry.buffer import Buffer, Sides, TensorShape
from geomviz.geometry.window import Region, Span

VECTORS = Path(__file__).parents[1] / "vectors"


def comparable(value):
    """As JSON, and with every refusal alike: the recorded error codes are not our messages."""
    return json.loads(json.dumps(value), object_hook=lambda item: "refused" if "error" in item else item)


@pytest.mark.parametrize("name", ["access_window", "access_max_window", "access_window_and_padding"])
def test_matches_results_recorded_from_acl(name):
    for line in (VECTORS / f"{name}.jsonl").read_text().splitlines():
        case = json.loads(line)
        try:
            got = replay(name, case["in"])
        except InputError as error:
            got = {"error": str(error)}
        assert comparable(got) == comparable(case["out"]), line


def test_scaled_positions_round_to_float32_after_each_operation():
    # In double, 10 x float32(0.7) + 7 is just under 14.
    window = Span(0, 11), Span(0, 1)
    assert needed_padding(Buffer(TensorShape.of(10, 2)), Access(0, 0, 7, 1, 0.7), window).right == 4


def test_scaled_positions_truncate_toward_zero():
    window = Span(-1, 3), Span(0, 1)
    assert needed_padding(Buffer(TensorShape.of(10, 2)), Access(0, 0, 1, 1, 0.5), window).left == 0


def test_left_padding_absorbs_an_overrun_on_the_right():
    tensor = Tensor(Buffer(TensorShape.of(13, 4), padding=Sides(left=4)), resizable=False)
    window = Span(0, 16, 8), Span(0, 4)
    assert update_window(tensor, Access(0, 0, 8, 1), window) == (window, False)


@pytest.mark.parametrize(("size", "expected"), [((10, 2), (0, 0)), ((2, 10), (1, -2))])
def test_a_zero_wipes_the_valid_region_part_way_through(size, expected):
    shape, window = TensorShape.of(*size), (Span(0, size[0]), Span(0, size[1]))
    region = valid_region(Buffer(shape), Access(0, 0, 1, 1), window, Region((0, 0), shape), Sides(1, 1, 1, 1))
    assert region.xywh[2:] == expected
