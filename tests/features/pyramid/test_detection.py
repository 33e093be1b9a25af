"""Expected values follow by hand from the manual's rules; `tests/geometry/test_heads.py` has upstream's."""

import json
import pickle

import numpy as np
import pytest
from PIL import Image

import geomviz as gv
from geomviz.cli.main import run
from geomviz.features.pyramid.detection.figure import box_at

BETWEEN_POINTS = [9, 9, 15, 15]


def levels(boxes, size="800x800", **arguments):
    return gv.pyramid(size, boxes=boxes, **arguments)


def test_the_command_gives_levels_and_strides(capsys):
    boxes = '[{"xyxy": [200, 200, 224, 224], "label": "a"}, {"xyxy": [0, 0, 640, 360], "label": "b"}]'
    assert run(["pyramid", "1280x720", "--model", "yolo-pt", "--boxes", boxes, "--json"]) == 0
    answer = json.loads(capsys.readouterr().out)
    assert answer["levels"] == [{"stride": s, "width": 640 // s, "height": 384 // s} for s in (8, 16, 32)]
    # The first is widened to 98..114 by 110..126, which holds P5's centre at 112, 112.
    assert [(box["label"], box["strides"]) for box in answer["boxes"]] == [
        ("a", [8, 16, 32]),
        ("b", [8, 16, 32]),
    ]


def test_a_box_between_the_points_is_named_with_an_input_that_takes_it():
    report = levels([[300, 300, 400, 400], BETWEEN_POINTS], model="fcos")
    missed = report.to_dict()["boxes"][1]
    # 15 × 864 / 800 = 16.2 is the first to pass the point at 16.
    assert (missed["strides"], missed["smallest_input"]) == ([], 864)
    assert "No cell takes box 2" in report.findings[0] and "min_size=864" in report.findings[0]
    assert report.result.chosen == 1


def test_a_box_that_loses_every_point_names_its_rival():
    report = levels([[100, 100, 140, 140], [99, 99, 141, 141]], model="fcos")
    assert [box["strides"] for box in report.to_dict()["boxes"]] == [[8], []]
    assert "such as box 1" in report.findings[0]


def test_a_copy_is_named_as_one_and_no_input_is_sought():
    report = levels([[100, 100, 140, 140]] * 2, model="fcos")
    assert "has the corners of box 1" in report.findings[0]
    assert report.result.smallest_inputs.tolist() == [-1, -1]


def test_thousands_of_boxes_still_compete():
    assert levels([[100, 100, 140, 140]] * 2500, model="retinanet").result.placed.taken.sum() == 1


@pytest.mark.parametrize(
    ("box", "words"),
    [
        ([4000, 0, 4050, 50], "all 120,087 become positives"),  # 9 × (100² + 50² + 25² + 13² + 7²)
        ([50, 50, 50, 90], "refuses to train"),
        ([90, 90, 50, 50], "refuses to train"),
    ],
)
def test_boxes_that_upset_torchvision_are_faults(box, words):
    assert words in levels([[0, 0, 99, 99], box], model="retinanet").findings[0]
    assert not any(words in text for text in levels([box], model="yolo").findings)


def test_a_larger_input_is_sought_on_the_picture_as_the_loader_leaves_it(tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 3  # upside down, which torchvision's loader ignores
    Image.new("RGB", (800, 800)).save(tmp_path / "a.jpg", exif=exif)
    result = levels([[785, 785, 791, 791]], tmp_path / "a.jpg", model="fcos").result
    assert (result.placed.xyxy.tolist(), result.smallest_inputs.tolist()) == ([BETWEEN_POINTS], [864])


def test_measured_code_is_given_a_smallest_input():
    def squash(image):
        return np.asarray(image.resize((64, 64), Image.Resampling.BILINEAR))

    # 15 × 96 / 64 = 22.5 passes the point at 16.
    report = levels([BETWEEN_POINTS], "64x64", model=squash, head="fcos")
    assert "changes that is 96." in report.findings[0]


def test_retinanet_tells_of_a_box_that_only_its_best_anchor_takes():
    report = levels([[90, 90, 102, 102]], head="retinanet")
    # A square inside the 32×32 anchor reaches 0.5 at a side of 22.63, which is 12 × 1509 / 800.
    assert (report.result.strides_of(0), report.to_dict()["boxes"][0]["smallest_input"]) == ([8], 1536)
    assert "for want of a better anchor" in report.findings[0]


@pytest.mark.parametrize(("side", "stride"), [(111, 4), (112, 8), (224, 16), (448, 32), (790, 32)])
def test_the_level_of_a_region(side, stride):
    assert levels([[0, 0, side, side]], model="faster-rcnn").result.strides_of(0) == [stride]


def test_slices_enlarge_a_box_and_it_is_drawn_in_its_own():
    result = levels([[409, 409, 415, 415]], model="fcos", slice=400, overlap=0).result
    assert result.placed.xyxy.tolist() == [[18, 18, 30, 30]]
    assert result.strides_of(0) == [8]
    assert result.numbers()["boxes"][0]["slice"] == 4
    assert result.plan.kept().tolist() == [[400, 400, 800, 800]]


def test_a_box_that_is_cropped_away_or_has_no_area_gets_no_level():
    report = levels([[0, 0, 50, 50], [600, 300, 600, 300]], "1600x800", model="clip", head="yolo")
    assert [box["strides"] for box in report.to_dict()["boxes"]] == [[], []]
    assert "reaches the model" in report.findings[0]


@pytest.mark.parametrize("head", ["yolo", "fcos", "retinanet", "faster-rcnn"])
@pytest.mark.parametrize("boxes", [None, [[300, 300, 400, 400], BETWEEN_POINTS]])
def test_each_level_has_a_panel_and_a_close_up(head, boxes):
    report = pickle.loads(pickle.dumps(levels(boxes, head=head)))
    assert [len(row) for row in report.scene().rows] == [len(report.result.sizes)] * (2 if boxes else 1)


def test_a_click_picks_the_smallest_box_under_it():
    result = levels([[0, 0, 700, 700], [300, 300, 400, 400]], model="fcos").result
    assert [box_at(result, x, x) for x in (350, 100, 790)] == [1, 0, 0]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"model": "detr"}, "head of detr is not known"),
        ({"model": "internvl", "head": "yolo"}, "into tiles"),
        ({"model": "yolo", "box": 3}, "no box 3"),
        ({"model": "yolo", "levels": 3}, "takes no model"),
    ],
)
def test_refusals(arguments, words):
    with pytest.raises(gv.InputError, match=words):
        levels([BETWEEN_POINTS], **arguments)
