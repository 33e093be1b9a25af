"""The heads against what upstream's assigners gave, as `benchmarks.record_heads` recorded it."""

import json
from pathlib import Path

import numpy as np
import pytest

import geomviz as gv
from geomviz.features.pyramid.detection.placing import place
from geomviz.geometry.heads import HEADS

RECORDED = [
    json.loads(line) for line in (Path(__file__).parents[1] / "vectors/heads.jsonl").read_text().splitlines()
]


@pytest.mark.parametrize("name", HEADS)
def test_each_box_gets_upstreams_cells_or_anchors_on_each_level(name):
    for case in RECORDED:
        boxes, size = np.array(case["boxes"], np.float32), tuple(case["size"])
        assignment = HEADS[name].assign(boxes, size, 0, True)
        assert HEADS[name].grids(size).tolist() == case[name]["grids"]
        assert assignment.counts.tolist() == case[name]["counts"]
        if name != "faster-rcnn":
            own = assignment.sites.levels[assignment.sites.won]
            assert np.bincount(own, minlength=len(HEADS[name].strides)).tolist() == case[name]["counts"][0]


@pytest.mark.parametrize("name", HEADS)
def test_the_quick_answer_for_a_data_set_is_that_of_each_box_alone(name):
    for case in RECORDED:
        boxes, size = np.array(case["boxes"], np.float32), tuple(case["size"])
        alone = [HEADS[name].assign(box[None], size, -1, True).counts.any() for box in boxes]
        assert HEADS[name].takes(boxes, np.tile(size, (len(boxes), 1))).tolist() == alone


@pytest.mark.parametrize(
    ("size", "resized", "padded"),
    [
        ((640, 480), (1066, 800), (1088, 800)),
        ((1920, 1080), (1333, 749), (1344, 768)),
        ((500, 375), (1066, 800), (1088, 800)),
        ((333, 1000), (443, 1333), (448, 1344)),
        ((1000, 1000), (800, 800), (800, 800)),
        ((1443, 678), (1333, 626), (1344, 640)),
        ((600, 2381), (335, 1332), (352, 1344)),
        ((308, 1094), (375, 1333), (384, 1344)),
        ((532, 2079), (341, 1333), (352, 1344)),
    ],
)
def test_the_input_of_torchvisions_detectors(size, resized, padded):
    plan = gv.load_recipe("fcos").plan_one(size)
    assert (plan.resized.at(0), plan.canvas.size.at(0)) == (resized, padded)


@pytest.mark.parametrize("name", HEADS)
def test_from_the_source_image_through_the_librarys_own_loading(name):
    file = "heads_from_labels.jsonl" if name == "yolo" else "heads_from_images.jsonl"
    for line in (Path(__file__).parents[1] / "vectors" / file).read_text().splitlines():
        case = json.loads(line)
        placed = place(gv.load_recipe(name).plan_one(case["size"]), HEADS[name], np.array(case["boxes"]))
        assert placed.counts.tolist() == case[name]
