import csv
import io
import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import geomviz as gv
from geomviz.cli.main import run
from geomviz.core import arrays
from geomviz.core.files import File
from geomviz.features.audit.duplicates import duplicates
from geomviz.formats.boxes.annotations import Annotations
from geomviz.geometry.boxes import Boxes

HEADER = "filename,width,height,class,xmin,ymin,xmax,ymax\n"
# CLIP halves 1344x672 and keeps x from 336 to 1008.
ROWS = """wide.jpg,1344,672,fine,400,100,600,300
wide.jpg,1344,672,gone,10,10,300,300
wide.jpg,1344,672,half,300,10,400,300
wide.jpg,1344,672,tiny,500,500,515,600
wide.jpg,1344,672,just enough,500,500,516,600
wide.jpg,1344,672,over,400,600,600,700
wide.jpg,1344,672,outside,1400,10,1500,90
square.jpg,336,336,to the edge,0,0,336.01,336
square.jpg,336,336,backwards,200,100,100,200
square.jpg,336,336,flat,100,100,100,200
square.jpg,336,336,fine,100,100,200,200
square.jpg,336,336,fine,100,100,200,200
"""


def table(rows):
    return File("boxes.csv", (HEADER + rows).encode())


def problems(report):
    return [(box["image"], box["label"], *box["problems"]) for box in report.to_dict()["flagged_boxes"]]


@pytest.mark.parametrize("chunk", [5, 1000])
def test_each_check_lists_its_boxes_by_image_and_label(monkeypatch, chunk):
    monkeypatch.setattr(arrays, "CHUNK", chunk)
    report = gv.audit(table(ROWS), model="clip")
    assert problems(report) == [
        ("wide.jpg", "gone", "cropped-away"),
        ("wide.jpg", "half", "cropped"),
        ("wide.jpg", "tiny", "small"),
        ("wide.jpg", "over", "out-of-bounds"),
        ("wide.jpg", "outside", "out-of-bounds"),
        ("square.jpg", "backwards", "inverted"),
        ("square.jpg", "flat", "empty"),
        ("square.jpg", "fine", "duplicated"),
    ]
    fine = report.to_dict()["classes"]["fine"]
    assert (fine["boxes"], fine["duplicated"], fine["small"]) == (3, 1, 0)
    assert "2 boxes are out of bounds: over in wide.jpg and outside in wide.jpg." in report.findings


def test_a_box_that_ends_on_a_seam_is_not_cut():
    rows = "a.jpg,672,672,across,300,10,400,90\na.jpg,672,672,up to,300,10,336,90\n"
    report = gv.audit(table(rows), model="llava-next")
    assert problems(report) == [("a.jpg", "across", "seam")]
    assert report.to_dict()["images_by_grid"] == {"2×2": 1}


def test_an_image_that_is_not_tiled_has_no_seams():
    # Gemma 3 pans and scans only an image that is long enough.
    rows = "long.jpg,2000,500,x,0,0,2000,99\nsquare.jpg,900,900,x,0,0,900,900\n"
    report = gv.audit(table(rows), model="gemma-3", settings={"do_pan_and_scan": True})
    assert problems(report) == [("long.jpg", "x", "seam")]


def test_the_token_bill_leaves_out_refused_images_which_head_the_worst_cases():
    # Qwen2.5-VL: a token for each 28x28 pixels, and no side 200 times the other.
    rows = "a.jpg,280,280,x,0,0,99,99\nb.jpg,560,280,x,0,0,99,99\nstrip.jpg,6000,20,x,0,0,9,9\n"
    report = gv.audit(table(rows), model="qwen2.5-vl")
    numbers = report.to_dict()
    assert (numbers["total_tokens"], numbers["images_by_tokens"]) == (300, {"100": 1, "200": 1})
    assert [row["image"] for row in numbers["refused"]] == ["strip.jpg"]
    assert report.result.tables()[0].columns()["Image"] == ["strip.jpg"]


def test_padding():
    report = gv.audit(table("a.jpg,200,100,x,0,0,99,99\nb.jpg,100,100,x,0,0,99,99\n"), model="yolo")
    assert report.to_dict()["images"]["padding"] == [0.5, 0]


def test_without_sizes_the_boxes_are_still_checked():
    file = File("b.csv", b"image,label,xmin,ymin,xmax,ymax\na.jpg,x,-9,0,50,50\nb.jpg,y,0,0,9000,50\n")
    report = gv.audit(file, model="clip")
    assert problems(report) == [("a.jpg", "x", "out-of-bounds")]
    assert any("No size is known for 2 images" in finding for finding in report.findings)
    assert report.render("png").startswith(b"\x89PNG")


@given(st.lists(st.tuples(*[st.integers(0, 1)] * 6), max_size=30))
def test_duplicates_are_the_later_copies(rows):
    columns = np.array(rows, dtype=np.int64).reshape(-1, 6)
    boxes = Boxes(columns[:, 2:] * 1.0, columns[:, 1], ("a", "b"), np.zeros(len(rows)))
    found = duplicates(Annotations(boxes, columns[:, 0], ("a", "b"), np.ones((2, 2), int)))
    assert found.tolist() == [row in rows[:n] for n, row in enumerate(rows)]


@pytest.mark.parametrize(
    ("flags", "status"),
    [
        ([], 0),
        (["--fail-on", "seam,refused"], 0),
        (["--fail-on", "Out of bounds", "--fail-on", "seam"], 1),
        (["--fail-on", "any"], 1),
        (["--fail-on", "small", "--min-side", "2"], 0),
        (["--fail-on", "smal"], 2),
    ],
)
def test_fail_on(tmp_path, flags, status):
    (path := tmp_path / "boxes.csv").write_text(HEADER + ROWS)
    assert run(["audit", str(path), "--model", "clip", "--json", *flags]) == status


def test_exports_keep_labels_as_text_and_spare_the_inputs(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "in.csv").write_text(HEADER + "a.jpg,99,99,=<script>x</script>,-9,0,50,50\n")
    assert run(["audit", ".", "-m", "clip", "--csv", "in.csv"]) == 2
    capsys.readouterr()
    assert run(["audit", "in.csv", "-m", "clip", "--csv", "out.csv", "--html", "out.html", "--json"]) == 0
    printed = capsys.readouterr()
    assert (json.loads(printed.out)["box_count"], printed.err) == (1, "")
    (row,) = csv.DictReader(io.StringIO((tmp_path / "out.csv").read_text()))
    assert (row["label"], row["problems"]) == ("'=<script>x</script>", "out-of-bounds")
    page = (tmp_path / "out.html").read_text()
    assert "&lt;script&gt;" in page
    assert "<script" not in page
    assert "http" not in page.split("base64,")[0]
