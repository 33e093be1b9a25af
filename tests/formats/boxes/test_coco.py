import json

import numpy as np
import pytest

from geomviz.core.files import File
from geomviz.formats.boxes.read import read_raw
from geomviz.formats.boxes.resolve import resolve
from geomviz.formats.boxes.run_length import mask_box
from geomviz.formats.inputs import load_annotations
from geomviz.geometry.shapes import ShapeKind

TRIANGLE = [10, 20, 40, 20, 40, 60]


def results(*records):
    text = json.dumps([{"image_id": 1, "category_id": 1} | record for record in records])
    return load_annotations(File("results.json", text.encode()))


def test_a_record_without_a_bbox_has_the_box_around_its_shape():
    read = results(
        {"segmentation": [TRIANGLE, [50, 5, 55, 5, 55, 9]]},
        {"bbox": [], "keypoints": [5, 6, 2, 0, 0, 0, 9, 16, 1]},
        {"segmentation": []},
        {"segmentation": {"size": [4, 5], "counts": [5, 2, 3, 1, 9]}},
    )
    assert read.boxes.xyxy.tolist() == [[10, 5, 55, 60], [5, 6, 9, 16], [1, 1, 3, 3]]
    assert read.boxes.records.tolist() == [0, 1, 3]
    assert any("annotation (1)" in finding.text for finding in read.findings)


def test_the_rows_asked_for_get_their_own_shapes_and_a_malformed_one_gets_none():
    odd = [[[1, 2, 3]], "text", [["a", 1]], TRIANGLE, [TRIANGLE]]
    boxes = results(
        *({"bbox": [0, 0, 1, 1], "segmentation": one, "keypoints": [n, 1, 2]} for n, one in enumerate(odd))
    ).boxes
    parts = boxes.take(np.array([4, 1, 3])).shapes.parts()
    assert [(part.row, part.kind, part.xy.ravel().tolist()) for part in parts] == [
        (0, ShapeKind.POLYGON, TRIANGLE),
        (0, ShapeKind.KEYPOINTS, [4, 1]),
        (1, ShapeKind.KEYPOINTS, [1, 1]),
        (2, ShapeKind.POLYGON, TRIANGLE),
        (2, ShapeKind.KEYPOINTS, [3, 1]),
    ]


def test_one_nan_score_spoils_nothing_else():
    record = {"bbox": [0, 0, 1, 1], "category_name": 'a ", NaN, '}
    boxes = results(record | {"score": float("nan")}, record | {"score": 0.5}).boxes
    np.testing.assert_array_equal(boxes.scores, [np.nan, 0.5])
    assert boxes.labels == ['a ", NaN, '] * 2


@pytest.mark.parametrize(
    ("counts", "box"),
    [
        ("i92V10\\b1g0m\\N000c8", (7, 5, 46, 30)),
        ("f=5Um1", (10, 0, 2, 40)),
        ("04T10RS1MW1", (0, 0, 31, 4)),
        ("P[2", None),
    ],
)
def test_the_box_of_a_compressed_mask_is_that_of_pycocotools(counts, box):
    assert mask_box(40, counts) == box


def test_keypoints_without_a_bbox_are_outlined():
    pose = {"image_id": 1, "category_id": 1, "keypoints": [10, 20, 2, 40, 70, 2], "score": 0.5}
    raw = read_raw(File("poses.json", json.dumps([pose, pose | {"bbox": [5, 6, 50, 80]}]).encode()))
    assert raw.outlined.tolist() == [True, False]
    assert resolve(raw).boxes.xyxy.tolist() == [[10, 20, 40, 70], [5, 6, 55, 86]]
