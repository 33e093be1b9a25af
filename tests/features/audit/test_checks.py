"""CLIP keeps x from 112 to 336 of a 448x224 image, and enlarges it by half."""

import json
from dataclasses import replace

import numpy as np
import pytest

import geomviz as gv
from geomviz.core.files import File
from geomviz.features.audit import checks
from geomviz.features.audit.checks import BOX_CHECKS, SEVERITY, Extents, Thresholds, check_boxes
from geomviz.formats.boxes.annotations import Annotations
from geomviz.geometry.shapes import Part, ShapeKind, Shapes
from tests.shapes import shaped

SIZE = (448, 224)


def failed(boxes):
    plan, annotations = gv.load_recipe("clip").plan_one(SIZE), Annotations.of(boxes, "a", SIZE)
    severity, *_ = check_boxes(annotations, plan, np.array([0]), Thresholds(8, 0.05), Extents.of(boxes))
    return [[name for name in BOX_CHECKS if bits & SEVERITY[name]] for bits in severity]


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


@pytest.mark.parametrize(
    ("rings", "problems"),
    [
        ([[(150, 0), (200, 0), (200, 50)]], []),
        ([[(150, 0), (200, 0), (200, 950)]], ["out-of-bounds"]),
        ([[(150, 0), (154, 0), (154, 50)]], ["small"]),
        ([[(100, 0), (200, 0), (200, 50)]], ["cropped"]),
        ([[(150, 0), (175, 25), (200, 50)]], ["empty"]),
        ([[(150, 0), (200, 0), (200, 50), (175, 25)]], []),
        ([[(150, 0), (154, 0), (154, 50)], [(190, 0), (194, 0), (194, 50)]], []),
        ([[(150, 0), (200, 0), (200, 50)], [(150, 0), (150, 950)]], []),
    ],
)
def test_a_polygon_is_judged_whatever_box_is_written_beside_it(rings, problems):
    boxes = gv.Boxes.of([[150, 0, 200, 50], [160, 0, 200, 50]], polygons=[rings[:1], None])
    parts = [Part(0, ShapeKind.POLYGON, ring) for ring in rings]
    boxes = replace(boxes, shape_source=Shapes.of(parts).take)
    assert failed(replace(boxes, only_polygons=True)) == failed(boxes) == [problems, []]


def test_one_stray_polygon_among_many_is_found(tmp_path):
    records = [
        {
            "image_id": 1,
            "bbox": [150, 0, 50, 50],
            "segmentation": [[150, 0, 200, 0, 200, 950 if stray else 50]],
        }
        for stray in (row == 1 for row in range(10_001))
    ]
    document = {"images": [{"id": 1, "width": 448, "height": 224}], "annotations": records}
    (tmp_path / "a.json").write_text(json.dumps(document))
    flags = gv.audit(tmp_path / "a.json", model="clip").result.flags
    assert np.flatnonzero(flags["out-of-bounds"]).tolist() == [1]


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
    assert result.lost_keypoints.of(np.array([0])) == [("tail",) if keypoints else ()]


def test_extents_are_found_a_chunk_at_a_time(monkeypatch):
    monkeypatch.setattr(checks, "SHAPE_CHUNK", 4)
    rings = [[(n, 0), (n + 5, 0), (n, 7)] for n in range(30)]
    boxes = replace(gv.Boxes.of([[0, 0, 1, 1]] * 30, polygons=rings), only_polygons=True)
    assert Extents.of(boxes).xyxy.tolist() == [[n, 0, n + 5, 7] for n in range(30)]


def test_copies_and_records_are_found_across_the_chunks_of_a_large_set():
    corners = np.array([10, 10, 50, 50]) + np.arange(40_000)[:, None] / 100
    corners[39_999], corners[20_000] = corners[3], (50, 50, 10, 10)
    rows = "".join(f"a.jpg,640,640,cup,{x1},{y1},{x2},{y2}\n" for x1, y1, x2, y2 in corners.tolist())
    file = File("a.csv", f"filename,width,height,class,xmin,ymin,xmax,ymax\n{rows}".encode())
    flagged = json.loads(gv.audit(file, model="yolo").result.to_json())["flagged_boxes"]
    assert [(one["box"], one["problems"]) for one in flagged] == [
        (20_001, ["inverted"]),
        (40_000, ["duplicated"]),
    ]
