"""CLIP keeps x from 112 to 336 of a 448x224 image, and enlarges it by half."""

import pytest

import geomviz as gv
from tests.shapes import shaped

BOXES = gv.Boxes.of(
    labels="kite", polygons=[[(92, 10), (132, 10), (92, 50)]], keypoints=[[(100, 20, 1), (0, 0, 0)]]
)


def test_json_gives_shapes_in_the_source_and_at_the_model():
    report = gv.crops("448x224", "clip", boxes=BOXES)
    [box] = report.to_dict()["boxes"]
    polygon, pose = box["shapes"]
    assert (polygon["kind"], polygon["at_model"]) == ("polygon", [[-30, 15], [30, 15], [-30, 75]])
    assert (pose["xy"], pose["visibility"]) == ([[100, 20], [None, None]], [1, 0])
    assert (box["surviving"], box["size_at_model"]) == (pytest.approx(0.25), [30, 30])
    assert box["lost_keypoints"] == report.result.box_columns()["Lost keypoints"] == ["keypoint 1"]
    assert "1 keypoint is lost by the crop (kite: keypoint 1)." in report.findings


def test_a_diagonal_line_lists_only_its_tiles_and_nothing_thin_is_small():
    thin = shaped(("polyline", [(10, 100), (500, 660)]), ("point", [(5, 5)]))
    report = gv.crops("672x672", "llava-next", boxes=thin)
    assert report.result.box_columns()["Tiles"] == ["1, 3–4", "1"]
    assert not any("px on a side" in text or "outside" in text for text in report.findings)
