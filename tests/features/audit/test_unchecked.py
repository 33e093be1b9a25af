import pytest

import geomviz as gv
from geomviz.cli.main import run
from geomviz.core.files import File
from tests.datasets import CENTRED, coco, jpeg, voc, written

GOOD = {"a.jpg": jpeg(40, 20), "a.txt": CENTRED}
NO_SIZES = {"b.csv": "image,label,xmin,ymin,xmax,ymax\na.jpg,x,5,5,50,50\n"}
STRIP = {"b.csv": "image,width,height,label,xmin,ymin,xmax,ymax\na.jpg,6000,20,x,0,0,9,9\n"}
OF_BOXES = [
    "cropped-away",
    "inverted",
    "empty",
    "out-of-bounds",
    "duplicated",
    "cropped-keypoints",
    "small",
    "cropped",
    "seam",
]
AT_THE_MODEL = ["cropped-away", "cropped-keypoints", "small", "cropped", "seam"]


@pytest.mark.parametrize(
    ("files", "checks", "reason"),
    [
        (GOOD | {"README.md": "", "train.txt": "a.jpg"}, [], ""),
        ({"a.json": coco("a.jpg")}, [], ""),
        (GOOD | {"a.txt": f"Checked by hand\n{CENTRED}"}, [], ""),
        (
            {"a.xml": voc("a.jpg", 40, 20).replace("<object>", "<object/><object>")},
            OF_BOXES,
            "1 record is skipped",
        ),
        ({"a.jpg": jpeg(40, 20)}, [], ""),
        (NO_SIZES, ["refused", "out-of-bounds", *AT_THE_MODEL], "no size is known for 1 image"),
        (STRIP, AT_THE_MODEL, "1 box is in images that the model refuses"),
        (
            GOOD | {"b.jpg": jpeg(8, 8), "b.txt": "0 x"},
            OF_BOXES,
            "1 label file is unreadable or skipped",
        ),
        (GOOD | {"a.json": coco("a.jpg")}, OF_BOXES, "1 label file is unreadable or skipped"),
        (GOOD | {"b.jpg": "words"}, ["refused"], "1 image file is unreadable"),
        (GOOD | {"c.json": coco("gone.jpg")}, ["unreadable"], "1 labelled image is not there"),
        ({"a.jpg": jpeg(40, 20), "gt.mat": ""}, OF_BOXES, "no labels were found"),
    ],
)
def test_a_check_that_cannot_be_made_fails(tmp_path, files, checks, reason):
    result = gv.audit(written(tmp_path, files), model="qwen2.5-vl", fail_on="any").result
    assert result.unchecked == {check: [reason] for check in checks}
    assert set(result.failed) == {*checks, *(name for name, total in result.counts.items() if total)}


def test_the_command_says_which_and_why(tmp_path, capsys):
    command = ["audit", str(written(tmp_path, NO_SIZES) / "b.csv"), "-m", "clip", "--json"]
    assert (run(command), run([*command, "--fail-on", "inverted"])) == (0, 0)
    assert "No box fails" not in capsys.readouterr().out
    assert run([*command, "--fail-on", "small,out-of-bounds,inverted"]) == 1
    assert "Could not fully check out-of-bounds and small: no size is known" in capsys.readouterr().out


def test_a_check_of_boxes_by_name_needs_labels(tmp_path):
    report = gv.audit(written(tmp_path, {"a.jpg": jpeg(8, 8)}), model="clip", fail_on="refused,small")
    assert report.result.failed == ["small"]


def test_a_truncated_image_fails_and_its_boxes_are_still_checked(tmp_path):
    report = gv.audit(written(tmp_path, GOOD | {"a.jpg": jpeg(40, 20)[:-3]}), model="yolo", fail_on="any")
    assert (report.result.failed, len(report.result.annotations.boxes)) == (["unreadable"], 1)
    assert "1 file was truncated: a.jpg." in report.findings


def test_a_box_file_brings_its_names_reading_and_model(tmp_path):
    written(tmp_path, GOOD | {"mine.lst": "cat\ndog"})
    for source in (tmp_path, tmp_path / "a.txt"):
        file = gv.BoxFile(source, names=tmp_path / "mine.lst", form="xywh")
        boxes = gv.audit(file, model="clip").result.annotations.boxes
        assert (boxes.labels, boxes.xyxy.tolist()) == (["dog"], [[20, 10, 40, 20]])
    # YOLO's letterbox enlarges 40x20 by 16, and pads 160 above.
    output = gv.BoxFile(File("a.json", b"[[0, 160, 320, 480]]"), model="yolo")
    result = gv.audit(output, model="clip", images=tmp_path).result
    assert result.annotations.boxes.xyxy.tolist() == [[0, 0, 20, 20]]
    assert gv.audit(gv.BoxFile([[9, 9, 1, 1], [1, 1, 5, 5]]), model="clip").result.counts["inverted"] == 1
