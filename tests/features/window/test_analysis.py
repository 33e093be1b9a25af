import itertools
import json
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, reject, settings
from hypothesis import strategies as st

import geomviz as gv
from geomviz.features.window.configure import KERNELS
from geomviz.geometry.access import Access

pytestmark = pytest.mark.filterwarnings("error")

SHORT_BELOW = {"resizable": "output", "input_padding": (2, 0, 0, 0), "read_rect": (0, 0, 8, 3)}


def said(report, words):
    return [finding for finding in report.result.findings if words in finding.text]


def test_a_3x3_filter_needs_11_columns_and_says_why():
    report = gv.window("20x10")
    numbers = report.to_dict()
    assert numbers["input"]["padding"] == {"top": 1, "right": 11, "bottom": 1, "left": 1}
    assert (numbers["input"]["offset_bytes"], numbers["output"]["total_bytes"]) == (33, 240)
    assert report.findings[0] == (
        "The input needs 11 columns of padding on the right: 1 for the filter, "
        "6 because it loads 16 elements to use 10 and 4 to round 20 up to whole steps of 8."
    )


def test_a_fixed_output_loses_four_columns_and_the_box_on_them():
    report = gv.window(
        "200x100", boxes=[[0, 0, 150, 50], [140, 0, 180, 50]], tensor_size="20x10", resizable="input"
    )
    assert report.result.window[0] == (0, 16, 8)
    assert report.result.input.buffer.padding.right == 3
    assert report.result.coverage.missed == 40
    assert said(report, "1 box covers elements that are never computed: box 2 (50%)")


def test_unpadded_tensors_empty_the_window():
    report = gv.window("20x10", resizable="neither")
    assert "shrinks to nothing (x 8..8, y 1..9)" in report.findings[0]
    assert (report.result.iterations, report.result.coverage.missed) == (0, 200)
    assert report.scene().motion is None


def test_pooled_padding_lets_a_read_leave_the_buffer():
    report = gv.window("8x4", **SHORT_BELOW)
    assert not report.result.window_changed
    assert said(report, "reads 16 bytes past the end of the input buffer")[0].level == "fault"
    reads = [(row["first_byte"], row["touches"]) for row in report.to_dict()["accesses"][:3]]
    assert reads == [(40, "data"), (48, "past the end of the buffer"), (56, "past the end of the buffer")]


def test_an_iteration_is_picked_by_number_or_by_place():
    result = gv.window("20x10", iteration=5, format="F32").result
    assert result.position(5).tolist() == [8, 1]
    assert result.iteration_at(result.input, (15.9, 1.5)) == 5
    assert result.iteration_at(result.output, (99, 99)) == 30
    # Rows of 32 elements of 4 bytes; x 7, y 0 is column 8 of the buffer's second row.
    assert result.tables()[0].columns()["First byte"][:3] == [160, 288, 416]
    assert said(gv.window("20x10", iteration=31), "no iteration 31")


@pytest.mark.parametrize("preset", KERNELS)
def test_every_preset_computes_all_of_an_odd_sized_output(preset):
    result = gv.window("37x21", preset=preset).result
    assert result.output.size == {"downscale": (19, 11), "upscale": (74, 42)}.get(preset, (37, 21))
    assert result.valid_region.xywh == (0, 0, *result.output.size)
    assert result.coverage.missed == 0


def test_a_step_of_one_number_runs_along_x():
    assert gv.window("20x10", step=4).result.window == ((0, 20, 4), (0, 10, 1))


def small(*ranges):
    return st.tuples(*(st.integers(*bounds) for bounds in ranges))


kernels = st.fixed_dictionaries(
    {
        "tensor_size": small((1, 20), (1, 6)),
        "resizable": st.sampled_from(["both", "input", "output", "neither"]),
        "border_undefined": st.booleans(),
        "step": small((1, 8), (1, 2)),
        "read_rect": small((-3, 1), (-2, 1), (1, 10), (1, 3)),
        "write_rect": small((0, 1), (0, 1), (1, 8), (1, 2)),
        "input_padding": small(*[(0, 5)] * 4),
        "output_padding": small(*[(0, 5)] * 4),
    }
)


@settings(max_examples=150)
@given(kernels)
def test_findings_agree_with_running_the_kernel_on_flat_memory(kernel):
    report = gv.window("8x8", **kernel)
    result, (width, height) = report.result, kernel["tensor_size"]
    positions = list(itertools.product(*(range(*span) for span in result.window)))
    touched = {}
    for operand, (dx, dy, across, down) in zip(
        result.operands, (kernel["read_rect"], kernel["write_rect"]), strict=True
    ):
        cells = {(x + dx + i, y + dy + j) for x, y in positions for i in range(across) for j in range(down)}
        top, right, bottom, left = operand.buffer.padding
        pitch = left + width + right
        offsets = [(top + y) * pitch + left + x for x, y in cells]
        beyond = max(offsets, default=0) + 1 - pitch * (top + height + bottom)
        assert bool(said(report, f"past the end of the {operand.name}")) == (beyond > 0)
        assert bool(said(report, f"before the start of the {operand.name}")) == (min(offsets, default=0) < 0)
        touched[operand.name] = cells
    assert result.coverage.missed == len(set(np.ndindex(width, height)) - touched["output"])


@pytest.mark.parametrize(
    ("rect", "expected"),
    [
        ((0, 0, 4, 1), "data"),
        ((-1, 0, 4, 1), "data and padding"),
        ((0, 0, 7, 1), "data, padding and the row below"),
        ((-3, 0, 3, 1), "before the buffer and padding"),
        ((-3, 1, 2, 1), "the row above"),
    ],
)
def test_a_run_says_what_it_touches(rect, expected):
    operand = gv.window("4x2", input_padding=(0, 1, 0, 1), step="4,1", read_rect="0,0,4,1").result.input
    operand = replace(operand, access=Access(*rect))
    assert operand.landing(*operand.runs(np.array([0, 0]))) == expected


def test_same_padding_is_not_symmetric():
    report = gv.window("224x224", kernel=7, stride=2, element=(111, 0))
    numbers = report.to_dict()
    assert numbers["padding"] == {"top": 2, "right": 3, "bottom": 3, "left": 2}
    assert (numbers["output_size"], numbers["receptive_field"]) == ([112, 112], [220, -2, 227, 5])
    assert "SAME pads 2 and 3, not 3 and 3" in report.findings[0]


def test_a_number_is_pytorchs_padding():
    result = gv.window("224x224", kernel=7, stride=2, padding="1").result
    assert (result.padding, result.output_size) == ((1, 1, 1, 1), (110, 110))  # (226 - 7) // 2 + 1


def test_an_uneven_stride_skips_pixels():
    report = gv.window("20x10", boxes=[[0, 8, 4, 10]], kernel=(3, 2), stride=3, padding="valid")
    assert report.result.output_size == (6, 3)
    assert report.result.coverage.missed == 200 - 18 * 6
    assert said(report, "steps over 2 rows") and said(report, "ends 2 columns and 2 rows short")
    assert said(report, "box 1 (100%)")


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"kernel": 30, "padding": "valid"}, "kernel spans 30×30"),
        ({"padding": "full"}, "same or valid or symmetric or a whole number"),
        ({"mode": "access", "stride": 2}, "stride is a setting of the convolution mode"),
        ({"window": (0, 20, 0, 10)}, "whole number of steps of 8"),
        ({"read_rect": (0, 0, -1, 1)}, "width -1"),
        ({"input_region": (5, 0, 20, 10)}, "inside the 20×10 input"),
        ({"tensor_size": "100000x100000"}, "250 megapixels"),
        ({"tensor_size": "1000000x1", "input_padding": 1024, "format": "F32"}, "32-bit offsets"),
        ({"tensor_size": "100000x2", "write_scale": 64}, "The output is 6400000x128"),
    ],
)
def test_refusals_name_the_cause(options, cause):
    with pytest.raises(gv.InputError, match=cause):
        gv.window("20x10", **options)


edges = st.sampled_from([0, 1, 2, 3, 8, 1024])
signed = st.sampled_from([-1024, -2, 0, 1, 8, 1024])
scales = st.sampled_from([0.001, 0.5, 0.7, 2, 64])
extreme = st.one_of(
    st.fixed_dictionaries(
        {"resizable": st.sampled_from(["both", "neither"])},
        optional={
            "read_rect": st.tuples(signed, signed, edges, edges),
            "write_rect": st.tuples(signed, signed, edges, edges),
            "read_scale": scales,
            "write_scale": scales,
            "input_padding": edges,
            "border": edges,
            "border_undefined": st.booleans(),
            "window": st.tuples(signed, signed, signed, signed),
            "output_size": small((1, 3), (1, 300)),
        },
    ),
    st.fixed_dictionaries(
        {"kernel": edges, "stride": edges, "dilation": edges, "element": st.tuples(edges, edges)},
        optional={"padding": st.sampled_from(["valid", "symmetric", 0, (1024, 1)])},
    ),
)


@given(st.sampled_from(["1x1", "20x10", "3x500", "333x1"]), extreme)
def test_extreme_settings_give_an_answer_or_a_refusal(size, options):
    try:
        report = gv.window(size, boxes=[[0, 0, 5, 5]], **options)
    except gv.InputError:
        reject()
    assert json.loads(report.result.to_json())["steps"]
    assert all(table.columns() for table in report.result.tables())
    assert report.scene().panels
