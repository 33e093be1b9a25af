import io
import json
import zipfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from given import LABELS, PHOTO, drop

from geomviz import Boxes, InputError
from geomviz.core.files import File, zipped
from geomviz.geometry.shapes import Part, ShapeKind, Shapes
from geomviz.workspace import saved as saving
from geomviz.workspace.in_use import in_use
from geomviz.workspace.saved import MANIFEST, opened, saved
from geomviz.workspace.state import Workspace

FIRST_VERSION = Path(__file__).with_name("fixtures") / "version-1.geomviz"


def altered(**changes):
    with zipfile.ZipFile(io.BytesIO(saved(drop(None, PHOTO, LABELS)))) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    members[MANIFEST] = json.dumps(json.loads(members[MANIFEST]) | changes).encode()
    return File("altered.geomviz", zipped(File(name, data) for name, data in members.items()))


def test_a_file_of_version_1_opens_whole():
    workspace = opened(File.read(FIRST_VERSION))
    assert [item.name for item in in_use(workspace)] == [
        *("mine.png", "mine.txt, edited", "bad.csv", "classes.txt"),
        *("preprocessor_config.json", "set", "input.npy"),
    ]
    assert workspace.boxes.xyxy.tolist() == [[17, 13, 49, 37], [9, 7, 25, 19]]
    assert workspace.boxes.labels == ["kettle", "mug"]
    assert workspace.models["model"].recipe.plan_one((64, 48)).canvas.size.at(0) == (300, 300)
    assert workspace.settings == {"diagnose.symptom": "tensor", "model_b": "clip", "pyramid.levels": "3"}
    assert (workspace.page, workspace.tabs) == ("pyramid", {"pyramid": "Code"})


def test_edited_boxes_keep_their_shapes_records_and_unused_classes():
    shapes = Shapes.of([Part(1, ShapeKind.KEYPOINTS, [[1.5, 2], [np.nan, np.nan]], [2, 0])])
    boxes = Boxes.of([[0, 0, 1, 1], [1, 2, 3, 4]], "a", [np.nan, 0.5])
    boxes = replace(boxes, names=("a", "unused"), shape_source=shapes.take, records=np.array([-1, 4]))
    back = opened(File("a", saved(Workspace().with_boxes(boxes)))).boxes
    np.testing.assert_equal(vars(back.shapes), vars(shapes))
    np.testing.assert_equal([back.scores, back.records, back.names], [boxes.scores, [-1, 4], boxes.names])


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"version": 2, "new": 1}, "Upgrade"),
        ({"image": str(FIRST_VERSION)}, "neither a size nor an example"),
        ({"settings": {"image": str(FIRST_VERSION)}}, "neither a size nor an example"),
        ({"settings": {"model": "py:own.py:prepare"}}, "Unknown model"),
        ({"models": {"model": {"pipeline": "py:own.py:prepare"}}}, "pipeline.json"),
        ({"models": {"other": {"files": [9]}}}, "damaged"),
        ({"dump": 7}, "damaged"),
        ({"boxes": {"xyxy": [[0, 0, 1, 1]], "classes": [3], "names": [], "scores": [None]}}, "damaged"),
        ({"files": 3}, "damaged"),
    ],
)
def test_it_can_name_no_code_and_no_path_and_damage_is_refused(changes, cause):
    with pytest.raises(InputError, match=cause):
        opened(altered(**changes))


def test_one_that_could_not_be_opened_is_not_saved(monkeypatch):
    workspace = Workspace(dump=File("zeros.bin", bytes(5000)))
    file = File("small.geomviz", saved(workspace))
    monkeypatch.setattr(saving, "MAX_UPLOAD_BYTES", 4000)
    for action in (lambda: saved(workspace), lambda: opened(file)):
        with pytest.raises(InputError, match="past the limit"):
            action()
