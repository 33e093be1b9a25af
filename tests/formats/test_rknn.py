import contextlib
import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from replay import replay

from geomviz import InputError
from geomviz.formats.rknn import Attribute, parse_custom_string, read_attribute

ROCKCHIP = (
    "  index=0, name=images, n_dims=4, dims=[1, 480, 636, 3], n_elems=915840, size=915840, w_stride = 640, "
    "size_with_stride=921600, fmt=NHWC, type=INT8, qnt_type=AFFINE, zp=-128, scale=0.003922"
)


def vectors(name):
    lines = (Path(__file__).parents[1] / "vectors" / f"{name}.jsonl").read_text("utf-8").splitlines()
    return [json.loads(line) for line in lines]


@pytest.mark.parametrize("name", ["rknn_layout", "rknn_to_string", "rknn_parse"])
def test_results_recorded_from_sherpa_onnx(name):
    for case in vectors(name):
        if "error" in case["out"]:
            with pytest.raises(InputError, match=f"'{case['out']['field']}'"):
                replay(name, case["in"])
        else:
            assert replay(name, case["in"]) == case["out"]


def test_lines_that_sherpa_onnx_printed_are_read_back():
    for case in vectors("rknn_to_string"):
        assert read_attribute(case["out"]["text"]).sherpa_line() == case["out"]["text"]


@pytest.mark.parametrize(
    "text",
    [ROCKCHIP, f"input tensors:\n{ROCKCHIP}\nindex=1, dims=[2], zp=5", ROCKCHIP.replace(", fmt", ",\nFMT")],
)
def test_a_line_of_rockchips_demos(text):
    attribute = read_attribute(text)
    rest = {"w_stride": 640, "zp": -128, "scale": 0.003922, "size_with_stride": 921600, "n_dims": 4}
    assert attribute == Attribute(
        (1, 480, 636, 3), "NHWC", "INT8", 0, "images", 915840, 915840, qnt_type="AFFINE", **rest
    )
    assert attribute.layout().nbytes == 921600
    assert read_attribute(attribute.rockchip_line()) == attribute


@pytest.mark.parametrize(
    ("old", "new"),
    [
        *(("AFFINE", name) for name in ("AFFINE", "DFP", "NONE", "UNKNOW", "DFP, fl=-3", "DFP, fl=0")),
        *(("zp=-128, scale=0.003922", f"zp=0, scale={n}") for n in ("1.000000", "0.000000", "0.00392157")),
        ("n_dims=4", "n_dims=5"),
    ],
)
def test_a_line_is_printed_back_as_given(old, new):
    line = ROCKCHIP.strip().replace(old, new)
    assert read_attribute(line).rockchip_line() == line


@pytest.mark.parametrize(
    ("given", "name"),
    [("0", "NONE"), ("1", "DFP"), ("2", "AFFINE"), ("9", "UNKNOW"), ("RKNN_TENSOR_QNT_DFP", "DFP")],
)
def test_quantisation_codes_are_those_of_rknn_api_h(given, name):
    assert read_attribute(f"dims=[1], qnt_type={given}").qnt_type == name


def test_the_block_comes_from_the_size_when_only_four_dims_are_printed():
    layout = read_attribute("n_dims=5, dims=[1, 2, 20, 30], size=19200, fmt=NC1HWC2, type=FP16").layout()
    assert layout.sizes == {"n": 1, "c1": 2, "h": 20, "w": 30, "c2": 8}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("fmt=NHWC", "no dims"),
        ("dims=[1, x]", "'x' in dims"),
        ("dims=[1], type=FP9", "FP9"),
        ("dims=[1] scale=nan", "scale"),
    ],
)
def test_a_bad_line_names_its_field(text, cause):
    with pytest.raises(InputError, match=cause):
        read_attribute(text)


@given(st.integers(0, len(ROCKCHIP)), st.text(max_size=8) | st.text("=;,[]-0123456789", max_size=8))
def test_damaged_text_is_only_ever_refused(at, junk):
    with contextlib.suppress(InputError):
        assert read_attribute(ROCKCHIP[:at] + junk + ROCKCHIP[at:]).layout().nbytes > 0
    with contextlib.suppress(InputError):
        assert parse_custom_string(junk)
