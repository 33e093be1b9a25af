import json

import numpy as np
import pytest

import geomviz as gv
from geomviz.cli.main import run
from geomviz.features.layout.figure import element_at
from geomviz.figures.scene import Rects


@pytest.mark.parametrize(
    "shape", ["2,3,4,5", "2x3x4x5", "torch.Size([2, 3, 4, 5])", (2, 3, 4, 5), "dims=[2,4,5,3] fmt=NHWC"]
)
def test_an_element_is_traced_through_both_orders(shape):
    report = gv.layout(shape, element=(1, 2, 0, 3))
    assert report.to_dict()["index"] == {
        "NCHW": np.ravel_multi_index((1, 2, 0, 3), (2, 3, 4, 5)),
        "NHWC": np.ravel_multi_index((1, 0, 3, 2), (2, 4, 5, 3)),
    }
    assert report.result.steps[0].formula.endswith("1×60 + 2×20 + 0×5 + 3×1 = 103")


@pytest.mark.parametrize("shape", ["", "0,3", "1,3,-4", "1.5", "nan", "9999999999," * 4, "shape: ()"])
def test_a_bad_shape_is_refused(shape):
    with pytest.raises(gv.InputError, match="shape"):
        gv.layout(shape)


@pytest.mark.parametrize(
    ("shape", "settings", "words"),
    [
        (
            "1,3,2,2",
            {"custom": "a=1;k=YQ=="},
            "Field 2 of the custom string, 'k=YQ==', makes sherpa-onnx exit",
        ),
        ("1,3,2,2", {"custom": "a=1;a=2"}, "The last value wins"),
        ("1,3,2,2", {"element": "0,9,0,0"}, "The nearest is 0,2,0,0"),
        ("1,1,8,8", {}, "both orders are the same bytes"),
        ("4,3,16384,16384", {}, "overflows"),
        ("1,640,640,3", {}, "set the order"),
        ("dims=[1,2,636,3], w_stride=640, fmt=NHWC, type=INT8", {}, "1,920 bytes apart, not 1,908"),
    ],
)
def test_findings(shape, settings, words):
    assert words in gv.layout(shape, **settings).findings[0]


@pytest.mark.parametrize("shape", ["1,3,3,4", "8,512,1000,1000"])
def test_the_traced_element_is_marked_where_a_click_finds_it(shape):
    report = gv.layout(shape, element=(0, 2, 1, 3))
    for panel, times in zip(report.scene().panels, (1, 2), strict=True):
        rects = [mark for mark in panel.marks if isinstance(mark, Rects)]
        (traced,) = (mark.xyxy for mark in rects if mark.legend)
        assert sum(len(mark.xyxy) for mark in rects) < 200
        assert [element_at(report.result, panel.pick, x + 0.5, y + 0.5) for x, y, *_ in traced] == [
            (0, 2, 1, 3)
        ] * times


def test_the_photo_is_misread_pixel_for_pixel():
    pixels = np.random.default_rng(0).integers(0, 256, (9, 12, 3), np.uint8)
    panel = gv.layout("1,3,2,2", image=pixels, show="misread").scene().panels[1]
    assert panel.title == "NCHW read as NHWC"
    assert (np.asarray(panel.marks[0].raster.render()) == pixels.transpose(2, 0, 1).reshape(9, 12, 3)).all()


def test_the_command(capsys):
    assert run(["layout", "1,2,2,3", "--element", "0,1,0,0", "--custom", "a=1", "--json"]) == 0
    printed = json.loads(capsys.readouterr().out)
    assert (printed["index"], printed["custom_fields"]) == ({"NCHW": 6, "NHWC": 1}, {"a": "1"})


@pytest.mark.parametrize(
    ("line", "settings", "padding"),
    [
        ("dims=[1,2,636,3], w_stride=640, fmt=NHWC, type=FP16", {}, 12),
        ("dims=[1,3,2,30], w_stride=32, fmt=NCHW", {}, 6),
        ("dims=[1,2,640,3], w_stride=640, fmt=NHWC", {}, 0),
        ("dims=[1,2,636,3], w_stride=640, fmt=NHWC", {"row_padding": 1}, 1),
        ("1,3,2,2", {}, 3),
    ],
)
def test_a_lines_stride_reaches_the_photo(line, settings, padding):
    pixels = np.random.default_rng(0).integers(0, 256, (9, 12, 3), np.uint8)
    panel = gv.layout(line, image=pixels, show="stride", **settings).scene().panels[1]
    buffer = np.pad(pixels.reshape(9, -1), [(0, 0), (0, padding)]).ravel()
    assert panel.marks[0].raster.render().tobytes() == buffer[: pixels.size].tobytes()


def test_order_and_type_apply_to_a_line():
    line = "dims=[1,3,4,5], fmt=NCHW, type=INT8"
    assert gv.layout(line).result.shape == (1, 3, 4, 5)
    overruled = gv.layout(line, order="NHWC", type="FP16")
    assert (overruled.result.shape, overruled.result.attribute.itemsize) == ((1, 5, 3, 4), 2)
    assert "fmt is NCHW. It is read as NHWC" in overruled.findings[0]
    completed = gv.layout("dims=[1,3,4,5]", order="NHWC").result
    assert completed.shape == (1, 5, 3, 4)
    assert {finding.level for finding in completed.findings} == {"note"}


@pytest.mark.parametrize(
    ("line", "words"),
    [
        (
            "dims=[1, 1, 96, 160], size=15360, w_stride = 0, size_with_stride=245760, fmt=NCHW, type=INT8",
            "16 × size, which fits NC1HWC2 with C2 = 16 (1 channel padded to 16)",
        ),
        ("dims=[1, 2, 10, 16], size=640, size_with_stride=2560, fmt=NCHW, type=FP16", "C2 = 8 (2 channels"),
        (
            "dims=[1, 255, 20, 20], size_with_stride=102400, fmt=NCHW, type=INT8",
            "16 (255 channels padded to 256)",
        ),
        ("dims=[1, 10, 30, 3], size_with_stride=960, fmt=NHWC, type=INT8", "rows padded from 30 to 32 px"),
        (
            "dims=[1, 3, 8, 64], size=1536, size_with_stride=10752, fmt=NCHW, type=INT8",
            "7 × size, and no block",
        ),
    ],
)
def test_a_size_with_stride_is_explained(line, words):
    assert words in " ".join(gv.layout(line).findings)


def test_a_size_with_stride_that_w_stride_gives_needs_no_explanation():
    line = "dims=[1, 10, 30, 3], size=900, w_stride=32, size_with_stride=960, fmt=NHWC, type=INT8"
    assert "size_with_stride" not in " ".join(gv.layout(line).findings)
