import io
import json
import zipfile

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import geomviz as gv
from geomviz.formats.boxes.annotations import Annotations
from geomviz.formats.boxes.save import as_one_file
from geomviz.formats.boxes.write import WRITERS
from geomviz.formats.inputs import load_annotations
from geomviz.geometry.boxes import Boxes

AWKWARD = [
    "cup",
    "traffic light",
    "=1+1",
    "'=x",
    "-",
    "a,b",
    'say "hi"',
    "<b>&",
    "1 euro",
    "猫",
    "café",
    "a;b",
    "7",
    "no",
]
CUP = Annotations.of(Boxes.of([[10, 20, 110, 70]], ["cup"], [0.5]), "a.jpg", (200, 100))


def box_files(annotations, format):
    labels, _, names = WRITERS[format](annotations)
    return [*labels, *names]


@st.composite
def annotations(draw):
    sizes = draw(st.lists(st.tuples(st.integers(20, 5000), st.integers(20, 5000)), min_size=1, max_size=3))
    coordinate = st.integers(*draw(st.sampled_from([(-5_000, 600_000), (0, 150)]))).map(lambda n: n / 100)
    box = st.tuples(
        st.integers(0, len(sizes) - 1),
        st.tuples(coordinate, coordinate, coordinate, coordinate),
        st.sampled_from(AWKWARD),
        st.floats(0, 1) | st.just(np.nan),
    )
    image_of, xyxy, labels, scores = zip(*draw(st.lists(box, min_size=1, max_size=6)), strict=True)
    names = ("a.jpg", "=b c.png", "ü.jpg")[: len(sizes)]
    return Annotations(Boxes.of(xyxy, labels, scores), np.array(image_of), names, np.array(sizes))


def assert_same(read, written):
    np.testing.assert_allclose(read.xyxy, written.xyxy, atol=1e-5)
    np.testing.assert_array_equal(read.scores, written.scores)
    assert read.labels == written.labels


@pytest.mark.parametrize("format", ["coco", "csv"])
@given(annotations())
def test_one_file_reads_back(format, written):
    (file,) = box_files(written, format)
    read = load_annotations(file)
    assert_same(read.boxes, written.boxes)
    assert [read.image_names[n] for n in read.image_of] == [written.image_names[n] for n in written.image_of]
    assert (read.image_sizes[read.image_of] == written.image_sizes[written.image_of]).all()


@given(annotations())
def test_voc_reads_back(written):
    for entry, file in enumerate(box_files(written, "voc")):
        read = load_annotations(file)
        assert_same(read.boxes, written.boxes_of(entry))
        assert read.image_names == (written.image_names[entry],)
        assert (read.image_sizes == written.image_sizes[entry]).all()


@given(annotations())
def test_yolo_reads_back(written):
    *files, names = box_files(written, "yolo")
    for entry, file in enumerate(files):
        size = tuple(written.image_sizes[entry])
        read = load_annotations(gv.BoxFile(file, names, format="yolo", score_column="last"), size)
        assert_same(read.boxes, written.boxes_of(entry))


def test_the_numbers_follow_each_format():
    assert [file.data for file in box_files(CUP, "yolo")] == [b"0 0.3 0.45 0.5 0.5 0.5\n", b"cup\n"]
    assert json.loads(box_files(CUP, "coco")[0].data)["annotations"][0]["bbox"] == [10, 20, 100, 50]
    assert b"<xmin>10</xmin>" in box_files(CUP, "voc")[0].data


def test_numbers_that_stand_for_classes_and_images_stay_the_ids():
    numbered = Annotations.of(Boxes.of([[0, 0, 5, 5]] * 2, ["18", "3"]), "42", (10, 10))
    first = json.loads(box_files(numbered, "coco")[0].data)["annotations"][0]
    assert (first["image_id"], first["category_id"]) == (42, 18)
    assert [line.split()[0] for line in box_files(numbered, "yolo")[0].data.splitlines()] == [b"18", b"3"]


def test_image_names_cannot_lead_out_of_the_archive_or_collide():
    names = ("../../a.jpg", "/a.png", "C:\\x\\b.jpg", "classes.jpg", "")
    many = Annotations(Boxes.of(), np.zeros(0, int), names, np.ones((5, 2), int))
    archive = zipfile.ZipFile(io.BytesIO(as_one_file(many, "yolo")[0].data))
    assert archive.namelist() == [
        "a.txt",
        "a-2.txt",
        "C_/x/b.txt",
        "classes-2.txt",
        "boxes.txt",
        "classes.txt",
    ]


def test_model_coordinates(tmp_path):
    # 200x100 in a 640 square: scaled by 3.2, under 160 rows of padding.
    gv.save_boxes(CUP, tmp_path / "out.csv", to_model="yolo")
    assert (tmp_path / "out.csv").read_text().splitlines()[
        1
    ] == "a.jpg,640,640,cup,32.0,224.0,352.0,384.0,0.5"


def test_nothing_of_the_users_is_replaced(tmp_path):
    source, names = tmp_path / "in.csv", tmp_path / "classes.txt"
    gv.save_boxes(CUP, source)
    names.write_text("dog\n")
    before = source.read_bytes()
    with pytest.raises(gv.InputError, match="one of the inputs"):
        gv.save_boxes(source, source)
    with pytest.raises(gv.InputError, match="class names would replace"):
        gv.save_boxes(source, tmp_path / "out.txt")
    with pytest.raises(gv.InputError, match="not empty"):
        gv.save_boxes(source, tmp_path, format="voc")
    assert (source.read_bytes(), names.read_text(), len(list(tmp_path.iterdir()))) == (before, "dog\n", 2)


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("out.txt", {}, "size of the image is not known"),
        ("out.csv", {"to_model": "clip"}, "size of the image is not known"),
        ("out", {}, "which format"),
        ("out.tsv", {"format": "csv"}, "must end in"),
        ("out.csv", {"format": "cocoa"}, "Did you mean 'coco'"),
    ],
)
def test_refusals(tmp_path, name, options, message):
    with pytest.raises(gv.InputError, match=message):
        gv.save_boxes([[0, 0, 5, 5]], tmp_path / name, **options)
    assert not list(tmp_path.iterdir())
