import io
import json
import zipfile
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import geomviz as gv
from geomviz.cli.main import run
from geomviz.formats.boxes.annotations import Annotations
from geomviz.formats.boxes.save import as_one_file
from geomviz.formats.boxes.write import WRITERS
from geomviz.formats.inputs import load_annotations
from geomviz.geometry.boxes import Boxes
from geomviz.geometry.shapes import Part, ShapeKind, Shapes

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


def instances(path, categories, *records):
    document = {
        "images": [{"id": 1, "file_name": "a.jpg", "width": 200, "height": 100}],
        "categories": [{"id": n, "name": name} for n, name in categories],
        "annotations": [{"image_id": 1, "bbox": [10, 20, 30, 40]} | record for record in records],
    }
    path.write_text(json.dumps(document))
    return path


def test_splits_agree_on_class_ids(tmp_path):
    categories = [(1, "person"), (18, "dog"), (90, "brush")]
    train = instances(tmp_path / "train.json", categories, {"category_id": 90}, {"category_id": 18})
    val = instances(tmp_path / "val.json", categories[::-1], {"category_id": 18})
    for source, ids in ((train, ["2", "1"]), (val, ["1"])):
        gv.save_boxes(source, folder := source.with_suffix(""), format="yolo")
        assert [line[0] for line in (folder / "a.txt").read_text().splitlines()] == ids
        assert (folder / "classes.txt").read_text() == "person\ndog\nbrush\n"


def test_undeclared_classes_follow_the_names_given_or_else_the_alphabet(tmp_path):
    (table := tmp_path / "in.csv").write_text("class,xmin,ymin,xmax,ymax\ndog,0,0,5,5\ncat,0,0,5,5\n")
    (names := tmp_path / "all.names").write_text("dog\nbird\ncat\n")

    def ids(name, **options):
        findings = gv.save_boxes(table, tmp_path / name, image="10x10", **options)
        return [
            one["category_id"] for one in json.loads((tmp_path / name).read_text())["annotations"]
        ], findings

    assert ids("named.json", names=names) == ([1, 3], [])
    found, (finding,) = ids("plain.json")
    assert found == [2, 1] and "alphabetical" in finding


def test_what_the_target_cannot_hold_reaches_the_user(tmp_path, capsys):
    record = {"category_id": 1, "iscrowd": 1, "track": 4, "segmentation": [[10, 20, 40, 20, 40, 60]]}
    mask = {"category_id": 1, "segmentation": {"size": [100, 200], "counts": [0, 20000]}}
    source = instances(tmp_path / "in.json", [(1, "dog"), (2, "cat")], record, mask)
    (finding,) = gv.save_boxes(source, tmp_path / "out.csv")
    assert all(lost in finding for lost in ("1 polygon", "1 class without", "iscrowd", "track", "run-length"))
    assert finding in gv.boxes(source, save=tmp_path / "again.csv").findings
    assert run(["boxes", str(source), "--save", str(tmp_path / "third.csv"), "--json"]) == 0
    assert finding in json.loads(capsys.readouterr().out)["findings"]
    assert gv.save_boxes(source, tmp_path / "out.json") == []


@pytest.mark.parametrize("format", ["coco", "yolo"])
@pytest.mark.parametrize("kind", [ShapeKind.POLYGON, ShapeKind.ROTATED, ShapeKind.KEYPOINTS])
@pytest.mark.parametrize("seed", range(6))
def test_shapes_read_back_in_the_models_pixels(tmp_path, format, kind, seed):
    rng, parts = np.random.default_rng(seed), []
    for row in range(rng.integers(1, 5)):
        xy = rng.uniform(5, 95, (rng.integers(3, 9) if kind == ShapeKind.POLYGON else 4, 2))
        flags = np.array([2, rng.integers(3), 1, 2]) if kind == ShapeKind.KEYPOINTS else None
        parts.append(Part(row, kind, xy if flags is None else np.where(flags[:, None], xy, np.nan), flags))
    hulls = [[*np.nanmin(part.xy, axis=0), *np.nanmax(part.xy, axis=0)] for part in parts]
    scores = rng.random(len(parts)) if seed % 2 else None
    boxes = replace(Boxes.of(hulls, "a", scores), shape_source=Shapes.of(parts).take)
    gv.save_boxes(boxes, tmp_path / "out", image="200x100", format=format, to_model="yolo")
    back = load_annotations(
        tmp_path / "out" / ("boxes.json" if format == "coco" else "boxes.txt"), "640x640"
    ).boxes
    # 200x100 in a 640 square: scaled by 3.2, under 160 rows of padding.
    np.testing.assert_allclose(back.shapes.xy, boxes.shapes.xy * 3.2 + (0, 160), atol=1e-5)
    np.testing.assert_allclose(back.xyxy, boxes.xyxy * 3.2 + (0, 160, 0, 160), atol=1e-5)
    np.testing.assert_array_equal(back.shapes.visibility, boxes.shapes.visibility)
    np.testing.assert_array_equal(back.scores, boxes.scores)
    assert set(back.shapes.kinds) == {
        ShapeKind.POLYGON if (format, kind) == ("coco", ShapeKind.ROTATED) else kind
    }


def test_yolo_rows_are_all_of_one_kind(tmp_path):
    pieces = [[0, 0, 20, 0, 20, 10], [100, 50, 200, 50, 200, 90]]
    source = instances(
        tmp_path / "in.json", [(1, "a")], {"category_id": 1, "segmentation": pieces}, {"category_id": 1}
    )
    gv.save_boxes(source, tmp_path / "rings.txt")
    gv.save_boxes(source, tmp_path / "plain.txt", format="yolo-detect")
    assert (tmp_path / "rings.txt").read_text().splitlines() == [
        "0 0 0 0.1 0 0.1 0.1 0.5 0.5 1 0.5 1 0.9 0.5 0.5 0.1 0.1",
        "0 0.05 0.2 0.2 0.2 0.2 0.6 0.05 0.6",
    ]
    assert (tmp_path / "plain.txt").read_text() == "0 0.125 0.4 0.15 0.4\n" * 2


@pytest.mark.parametrize(
    "second", [["--save-clipped", "no/out.csv"], ["--save-clipped", "one.csv"], ["-o", "a.bmp"]]
)
def test_a_refused_second_output_leaves_no_first(tmp_path, monkeypatch, second):
    monkeypatch.chdir(tmp_path)
    assert run(["boxes", "[[0,0,5,5]]", "--image", "9x9", "--save", "one.csv", *second]) == 2
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("labels", [[""], ["cup", "", "1"]])
def test_a_box_with_no_label_comes_back_from_coco_with_none(tmp_path, labels):
    gv.save_boxes(Boxes.of([[1, 2, 30, 40]] * len(labels), labels), tmp_path / "a.json", image="64x48")
    gv.save_boxes(tmp_path / "a.json", tmp_path / "b.json")
    for name in ("a.json", "b.json"):
        assert load_annotations(tmp_path / name).boxes.labels == labels
    assert (tmp_path / "a.json").read_bytes() == (tmp_path / "b.json").read_bytes()
