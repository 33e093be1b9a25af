from pathlib import Path

import numpy as np
import pytest

from geomviz import InputError
from geomviz.core.files import File
from geomviz.geometry.boxes import Boxes
from geomviz.pixels import examples
from geomviz.pixels.photo import Photo
from geomviz.ui.box_source import BoxSource
from geomviz.ui.box_table import edited
from geomviz.ui.session import Session

SAMPLES = Path(__file__).parents[2] / "assets" / "samples"
RESULTS = File("results.json", b'[{"image_id": 1, "category_id": 2, "bbox": [1, 2, 3, 4], "score": 0.5}]')


@pytest.fixture
def source():
    return BoxSource(Session())


def upload(source, *files):
    files = [file if isinstance(file, File) else File.read(SAMPLES / file) for file in files]
    source.upload([(file.name, file) for file in files])
    return source.session.boxes


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize(
    ("files", "labels"),
    [
        (["coffee.txt", "classes.txt"], ["cup", "spoon", "saucer"]),
        ([RESULTS, "examples-coco.json"], ["spoon"]),
    ],
)
def test_names_may_come_before_after_or_with_the_boxes(source, files, labels, order):
    upload(source, files[::order][0])
    assert upload(source, *files[::order]).labels == labels
    assert upload(BoxSource(Session()), *files[::order]).labels == labels


def test_bad_input_changes_nothing(source):
    boxes = upload(source, "coffee.xml")
    assert upload(source, "coffee.xml", File("bad.csv", b"x1,y1,x2,y2\n1,2,oops,4")) is boxes
    assert "line 2: x2" in source.session.notices[0].text
    for action in (lambda: source.paste("1 2 3"), lambda: source.choose(format="yolo")):
        with pytest.raises(InputError):
            action()
    assert (source.session.boxes, source.file.name, source.chosen.format) == (boxes, "coffee.xml", "auto")


def test_the_file_follows_the_photo_until_the_boxes_are_edited(source):
    session = source.session
    upload(source, "examples-coco.json")
    session.set_photo(examples.photo("example:cat"))
    source.photo_changed()
    assert session.boxes.labels[0] == "eye"
    session.set_boxes(mine := Boxes.of([[1, 2, 3, 4]]))
    session.set_photo(Photo.of_size(600, 400))
    source.photo_changed()
    assert (session.boxes, source.box_file()) == (mine, None)


def test_table_edits():
    base = Boxes.of([[1, 2, 3, 4], [5, 6, 7, 8]], ["a", "b"], [0.5, 0.25])
    changes = {
        "edited_rows": {1: {"x1": 0, "y1": None, "label": "c"}},
        "deleted_rows": [0],
        "added_rows": [{"x1": 1}, {"x1": 1, "y1": 1, "x2": 9, "y2": 9}],
    }
    boxes = edited(base, changes)
    assert (boxes.xyxy.tolist(), boxes.labels) == ([[0, 6, 7, 8], [1, 1, 9, 9]], ["c", ""])
    np.testing.assert_equal(boxes.scores, [0.25, np.nan])
