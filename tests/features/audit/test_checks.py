"""CLIP keeps x from 112 to 336 of a 448x224 image, and enlarges it by half."""

import json
from dataclasses import replace

import numpy as np
import pytest

import geomviz as gv
from geomviz.features.audit.checks import Thresholds, check_boxes
from geomviz.formats.boxes.annotations import Annotations
from tests.shapes import shaped

SIZE = (448, 224)


def failed(boxes, trusting=False):
    plan = gv.load_recipe("clip").plan_one(SIZE)
    flags, _ = check_boxes(
        Annotations.of(boxes, "a", SIZE), plan, np.array([0]), Thresholds(8, 0.05), trusting
    )
    return [[name for name in flags if flags[name][row]] for row in range(len(boxes))]


@pytest.mark.parametrize(
    ("boxes", "problems"),
    [
        (shaped(("point", [(200, 50)])), []),
        (shaped(("point", [(20, 50)])), ["cropped-away"]),
        (shaped(("polyline", [(200, 50), (300, 50)])), []),
        (shaped(("polyline", [(20, 50), (300, 50)])), ["cropped"]),
        (shaped(("polygon", [(150, 50), (200, 100), (250, 150)])), ["empty"]),
        (shaped(("polygon", [(0, 100), (0, -90), (200, -90)])), ["cropped-away", "out-of-bounds"]),
        (gv.Boxes.of(rotated=[(220, 110, 150, 5, 0.8)]), ["small"]),
        (gv.Boxes.of([50, 0, 200, 99], polygons=[[(150, 0), (200, 0), (200, 99)]]), []),
        (gv.Boxes.of([150, 0, 200, 99], keypoints=[[(160, 9, 2), (100, 9, 2)]]), ["cropped-keypoints"]),
        (gv.Boxes.of([150, 0, 200, 99], keypoints=[[(160, -9, 2), (0, 0, 0)]]), ["out-of-bounds"]),
        (gv.Boxes.of(keypoints=[[(160, 9, 2)]]), []),
    ],
)
def test_a_shape_is_judged_as_what_it_is(boxes, problems):
    assert failed(boxes) == [problems]


def test_crossed_shapes_in_one_box_are_no_duplicates():
    first, second = [(150, 0), (250, 0), (250, 99)], [(150, 0), (150, 99), (250, 99)]
    assert failed(gv.Boxes.of(polygons=[first, second, first[::-1]])) == [[], [], ["duplicated"]]


def test_polygons_are_not_read_where_the_box_settles_it():
    boxes, asked = gv.Boxes.of(polygons=[[(x, 0), (x + 50, 0), (x, 50)] for x in (150, 100, 250)]), []

    def source(rows):
        asked.extend(rows.tolist())
        return boxes.shapes.take(rows)

    assert failed(replace(boxes, shape_source=source, only_polygons=True), True) == [[], ["cropped"], []]
    assert asked == [1]


@pytest.mark.parametrize(
    ("total", "strays", "fail_on", "found"),
    [(3, [1], (), 1), (10_001, range(500), (), 500), (10_001, [1], "out-of-bounds", 1), (10_001, [], (), 0)],
)
def test_a_polygon_that_leaves_its_bbox_is_found(tmp_path, total, strays, fail_on, found):
    records = [
        {"image_id": 1, "bbox": [150, 0, 50, 50], "segmentation": [[150, 0, 200, 0, 200, 50 + 900 * stray]]}
        for stray in (row in strays for row in range(total))
    ]
    document = {"images": [{"id": 1, "width": 448, "height": 224}], "annotations": records}
    (tmp_path / "a.json").write_text(json.dumps(document))
    report = gv.audit(tmp_path / "a.json", model="clip", fail_on=fail_on)
    assert report.result.counts["out-of-bounds"] == found
    assert any("sampled polygons" in text for text in report.findings) == (not found)


def test_lost_keypoints_are_named_and_can_fail_an_audit():
    report = gv.audit("assets/samples/coffee-shapes.xml", model="clip", fail_on="cropped-keypoints")
    answer = report.to_dict()
    assert (answer["failed"], answer["lost_keypoints"]) == (["cropped-keypoints"], {"left": 1})
    assert [box["label"] for box in answer["flagged_boxes"] if box.get("lost_keypoints")] == ["rim"]
    assert any("left (1)" in text for text in report.findings)


@pytest.mark.parametrize("keypoints", [{}, {"keypoints": [160, 9, 2, 20, 9, 2]}])
def test_coco_names_its_keypoints_and_is_read_whole_only_if_it_has_some(tmp_path, keypoints):
    record = {"image_id": 1, "category_id": 1, "bbox": [150, 0, 50, 50]}
    document = {
        "images": [{"id": 1, "width": 448, "height": 224}],
        "categories": [{"id": 1, "name": "dog", "keypoints": ["nose", "tail"]}],
        "annotations": [record | {"segmentation": [[150, 0, 200, 0, 200, 50]]} | keypoints],
    }
    (tmp_path / "a.json").write_text(json.dumps(document))
    result = gv.audit(tmp_path / "a.json", model="clip").result
    assert result.annotations.boxes.only_polygons == (not keypoints)
    assert result.lost_keypoints == ({0: ["tail"]} if keypoints else {})
