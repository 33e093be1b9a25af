import json

import pytest

import geomviz as gv
from geomviz.cli.main import run
from geomviz.figures.scene import Rects
from geomviz.geometry.rectangles import area

TWO_IMAGES = """filename,width,height,class,xmin,ymin,xmax,ymax
a.jpg,100,50,cup,-5,-5,120,70
b.jpg,300,200,dog,10.1,10,120,70
a.jpg,100,50,cat,110,10,130,20
"""


@pytest.fixture
def two_images(tmp_path):
    (path := tmp_path / "boxes.csv").write_text(TWO_IMAGES)
    return path


def clipped(report):
    return [box["clipped"] for box in report.to_dict()["boxes"]]


def test_every_box_is_clipped_to_its_own_image_in_file_order(two_images, capsys):
    assert run(["boxes", str(two_images), "--json"]) == 0
    boxes = json.loads(capsys.readouterr().out)["boxes"]
    assert [(box["image"], box["label"], box["clipped"], box["outcome"]) for box in boxes] == [
        ("a.jpg", "cup", [0, 0, 99, 49], "clipped"),
        ("b.jpg", "dog", [10.1, 10, 120, 70], "inside"),
        ("a.jpg", "cat", [99, 10, 99, 20], "collapsed"),
    ]
    assert boxes[0]["xyxy"] == [-5, -5, 120, 70]
    assert clipped(gv.boxes(two_images, rule="torchvision"))[0] == [0, 0, 100, 50]


def test_the_one_row_fault_needs_lod_offsets_and_is_reported_with_the_right_value(tmp_path):
    images = [{"id": 1, "width": 1478, "height": 200}, {"id": 2, "width": 555, "height": 68}]
    box = {"image_id": 1, "category_id": 1, "bbox": [0, 0, 1751.875, 9]}
    (path := tmp_path / "one.json").write_text(json.dumps({"images": images, "annotations": [box]}))
    assert clipped(gv.boxes(path)) == [[0, 0, 1477, 9]]
    batch = gv.boxes(path, im_info="100,739,0.5; 100,821,1.4788", lod="0,1,1")
    assert clipped(batch) == [[0, 0, 554, 9]]
    assert "gives 0, 0, 554, 9; the box's own image gives 0, 0, 1477, 9" in batch.findings[0]


def test_lod_offsets_share_the_boxes_among_a_batch():
    report = gv.boxes(
        [[0, 0, 500, 500]] * 3, im_info=[(50, 100, 1), (9, 9, 1), (101, 201, 2)], lod=(0, 2, 2, 3)
    )
    assert clipped(report) == [[0, 0, 99, 49], [0, 0, 99, 49], [0, 0, 100, 50]]
    assert len(report.scene().panels) == 6


def test_without_a_size_only_the_left_and_top_clip():
    report = gv.boxes([[-5, 3, 5000, 70], [1, 1, 2, 2]])
    assert clipped(report) == [[0, 3, 5000, 70], [1, 1, 2, 2]]
    assert report.to_dict()["counts"]["unchecked"] == 1
    assert "size is not known" in report.findings[0]
    assert report.render("png").startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("im_info", "said"),
    [
        ((640, 480, 1), "order is height, width, scale"),
        ((480, 640, 2), "describes a 320×240 image"),
        ((480, 640, 0), "no upper limit"),
        ((1, 1, 4), "becomes all 0"),
        ((9, 9, 1.2), "(6, 6) in float32 and (7, 7) in float64"),
    ],
)
def test_trouble_with_im_info_is_named(im_info, said):
    report = gv.boxes([[1, 1, 5, 5]], image="640x480", im_info=im_info)
    assert any(said in finding for finding in report.findings)
    assert report.scene().panels


def test_an_im_info_that_holds_the_rounded_resized_size_is_not_blamed():
    report = gv.boxes([[1, 1, 5, 5]], image="4000x3001", im_info=(240, 320, 0.08))
    assert not any("describes" in finding for finding in report.findings)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"im_info": (1, 2)}, "three for each image"),
        ({"im_info": (1, 2, 3) * 2}, "LoD offsets that make a batch"),
        ({"lod": (0, 5)}, "end at the number of boxes"),
        ({"lod": (0, 0, 0, 1), "im_info": (1, 2, 3) * 2}, "im_info has 2 rows"),
        ({"lod": "[[0, 1], [0, 1]]"}, "one level"),
        ({"im_info": "[[1. 2. 3.]\n ...\n [1. 2. 3.]]"}, "im_info is"),
        ({"im_info": "[1, 2, 3], 4, 5, 6"}, "im_info has 2 rows"),
        ({"settings": {"size": 1}}, "without a model"),
    ],
)
def test_refusals(options, message):
    with pytest.raises(gv.InputError, match=message):
        gv.boxes([[1, 1, 5, 5]], **options)


def test_a_models_output_comes_back_to_the_source():
    # 1280x720 in a 640 square: halved, under 140 rows of padding.
    report = gv.boxes("[[100, 150, 700, 250]]", image="1280x720", model="yolo")
    assert report.to_dict()["boxes"][0]["xyxy"] == [200, 20, 1400, 220]


def test_the_figure_marks_exactly_the_lost_area():
    panels = gv.boxes([[-5, -5, 120, 70]], image="100x50").scene().rows[0]
    lost = [
        area(m.xyxy).sum() for p in panels for m in p.marks if isinstance(m, Rects) and m.legend == "Lost"
    ]
    assert lost == [125 * 75 - 99 * 49, 125 * 75 - 100 * 50]


def test_the_command_saves_boxes_as_read_or_clipped(two_images, tmp_path):
    as_read, folder = tmp_path / "out.json", tmp_path / "labels"
    assert run(["boxes", str(two_images), "--save", str(as_read)]) == 0
    assert json.loads(as_read.read_text())["annotations"][0]["bbox"] == [-5, -5, 125, 75]
    assert run(["boxes", str(two_images), "--save-clipped", str(folder), "--format", "yolo"]) == 0
    assert (folder / "a.txt").read_text().startswith("1 0.5 0.5 1 1\n")
    assert (folder / "classes.txt").read_text() == "cat\ncup\ndog\n"
    assert run(["boxes", str(two_images), "--save", str(two_images)]) == 2
    assert two_images.read_text() == TWO_IMAGES
