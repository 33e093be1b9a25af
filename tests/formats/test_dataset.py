from functools import partial
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from geomviz import InputError
from geomviz.core import progress
from geomviz.core.files import File
from geomviz.features.audit.sources import load_dataset
from geomviz.formats.folders import on_disk, with_suffix
from tests.datasets import CENTRED, as_bytes, contents, jpeg, said, voc, written


@pytest.fixture
def folder(tmp_path):
    return partial(written, tmp_path)


YOLO = {
    "data.yaml": "path: /nowhere\ntrain: images/train\nval: [images/val]\nnames: [cat, dog]\n",
    "README.dataset.txt": "Words.",
    "train.txt": "images/train/1.jpg\n",
    "images/train/1.jpg": jpeg(40, 20),
    "images/train/._1.jpg": "metadata",
    "images/train/background.JPG": jpeg(8, 8),
    "images/val/1.jpg": jpeg(80, 40),
    "runs/detect/train/results.png": jpeg(8, 8),
    "labels/train/1.txt": CENTRED,
    "labels/val/1.txt": CENTRED,
}
YOLO_CONTENTS = {
    "images/train/1.jpg": [("dog", 10, 5, 30, 15)],
    "images/val/1.jpg": [("dog", 20, 10, 60, 30)],
    "images/train/background.JPG": [],
}


@pytest.mark.parametrize("start", [".", "data.yaml"])
def test_yolo_splits(folder, start):
    dataset = load_dataset(folder(YOLO) / start)
    assert (contents(dataset), dataset.unreadable) == (YOLO_CONTENTS, {})


def test_uploads_are_read_like_a_folder():
    assert (
        contents(load_dataset([File(name, as_bytes(data)) for name, data in YOLO.items()])) == YOLO_CONTENTS
    )


@pytest.mark.parametrize("start", ["labels/val", "labels/val/1.txt"])
def test_labels_find_their_images_and_names(folder, start):
    assert contents(load_dataset(folder(YOLO) / start)) == {"1.jpg": [("dog", 20, 10, 60, 30)]}


@pytest.mark.parametrize("train", ["../train/images", "list.txt"])
def test_a_yaml_names_roboflow_folders_or_lists(folder, train):
    files = {"train/images/a.jpg": jpeg(40, 20), "train/labels/a.txt": CENTRED, "unlisted/b.jpg": jpeg(8, 8)}
    root = folder(
        files | {"list.txt": "./train/images/a.jpg\n", "d.yaml": f"train: {train}\nnames: [cat, dog]"}
    )
    assert contents(load_dataset(root / "d.yaml")) == {"train/images/a.jpg": [("dog", 10, 5, 30, 15)]}


def test_an_absent_split_is_reported_and_empty_labels_are_images_without_objects(folder):
    files = {
        f"train/{name}.{suffix}": data for name in "ab" for suffix, data in (("jpg", jpeg(8, 8)), ("txt", ""))
    }
    dataset = load_dataset(folder(files | {"d.yaml": "train: train\ntest: gone"}) / "d.yaml")
    assert (contents(dataset), list(dataset.unreadable)) == ({"train/a.jpg": [], "train/b.jpg": []}, ["gone"])


@given(
    st.lists(st.sampled_from([*"\n :-[]{}*&!'\0", "train: ", "path: ", "2001-13-45", "x", '"\\0"', "d.yaml"]))
)
def test_any_yaml_without_images_is_refused(tmp_path_factory, pieces):
    (path := tmp_path_factory.mktemp("set") / "d.yaml").write_text("".join(pieces))
    with pytest.raises(InputError):
        load_dataset(path)


def test_bad_files_are_reported_and_the_rest_goes_on(folder):
    bad = {
        "images/train/broken.jpg": "not an image",
        "labels/train/broken.txt": CENTRED,
        "images/train/typo.jpg": jpeg(8, 8),
        "labels/train/typo.txt": "0 0.5 oops 0.5 0.5",
        "labels/test/1.txt": CENTRED,
    }
    dataset = load_dataset(folder(YOLO | bad))
    assert contents(dataset) == YOLO_CONTENTS | {"images/train/typo.jpg": []}
    assert "typo.jpg" not in said(dataset)
    assert set(dataset.unreadable) == {
        "images/train/broken.jpg",
        "labels/train/typo.txt",
        "labels/test/1.txt",
    }


def test_a_yaml_reports_labels_whose_image_is_missing(folder):
    dataset = load_dataset(folder(YOLO | {"labels/val/gone.txt": CENTRED}) / "data.yaml")
    assert "No single image has its name" in dataset.unreadable["labels/val/gone.txt"]


@pytest.mark.parametrize(("labels", "image"), [("a.txt", "a.jpg"), ("Labels/a.txt", "Images/a.jpg")])
def test_one_label_file_finds_its_image(folder, labels, image):
    root = folder({labels: CENTRED, image: jpeg(40, 20)})
    assert contents(load_dataset(root / labels)) == {"a.jpg": [("1", 10, 5, 30, 15)]}


def test_one_empty_label_file_is_an_image_without_objects(folder):
    dataset = load_dataset(folder({"labels/a.txt": "", "images/a.jpg": jpeg(8, 8)}))
    assert (contents(dataset), dataset.unreadable) == ({"images/a.jpg": []}, {})


def test_voc_layout_with_a_wrong_size_and_labels_made_before_the_turn(folder):
    files = {
        "Annotations/a.xml": voc("stale.jpg", 400, 200),
        "Annotations/b.xml": voc("b.jpg", 40, 30),
        "JPEGImages/a.jpg": jpeg(40, 20),
        "JPEGImages/b.jpg": jpeg(40, 30, orientation=6),
        "SegmentationClass/a.png": jpeg(40, 20),
        "ImageSets/Main/train.txt": "a\nb\n",
    }
    dataset = load_dataset(folder(files))
    # A quarter turn clockwise takes the stored top left corner to the top right.
    assert contents(dataset) == {
        "JPEGImages/a.jpg": [("cup", 0, 0, 10, 20)],
        "JPEGImages/b.jpg": [("cup", 10, 0, 30, 10)],
    }
    assert dataset.annotations.image_sizes.tolist() == [[40, 20], [30, 40]]
    assert "a.jpg (40×20, declared 400×200)" in said(dataset)
    assert "before the EXIF turn" in said(dataset)


def test_a_file_takes_only_its_own_images_from_a_folder(folder):
    results = '[{"image_id": 42, "category_id": 1, "bbox": [1, 2, 3, 4]}]'
    root = folder({"r.json": results, "val/000000000042.jpg": jpeg(40, 20), "val/other.jpg": jpeg(8, 8)})
    read = load_dataset(root / "r.json", root / "val").annotations
    assert (read.image_names, read.image_sizes.tolist()) == (("000000000042.jpg",), [[40, 20]])


def test_a_table_in_each_split(folder):
    table = "filename,class,xmin,ymin,xmax,ymax\na.jpg,cup,1,2,3,4\nb.jpg,cup,1,2,3,4\n"
    splits = {"train": jpeg(40, 20), "valid": jpeg(80, 40)}
    files = {f"{split}/{name}.jpg": image for split, image in splits.items() for name in "ab"}
    read = load_dataset(folder(files | {f"{split}/_annotations.csv": table for split in splits})).annotations
    assert read.image_sizes[read.image_of, 0].tolist() == [40, 40, 80, 80]


def test_images_alone_need_only_their_headers_and_report_progress(folder, monkeypatch):
    calls = []
    monkeypatch.setattr(progress, "_EVERY", 0)
    root = folder({"a.jpg": jpeg(400, 200), "b.jpg": jpeg(8, 8)})
    (root / "loop").symlink_to(root)
    with progress.listening(lambda _, share: calls.append(share), patience=0):
        dataset = load_dataset(root)
    assert (dataset.annotations.image_sizes.tolist(), calls) == ([[400, 200], [8, 8]], [0, 0.5, None])


@pytest.mark.parametrize(
    ("files", "start", "message"),
    [
        ({}, ".", "No labels and no images"),
        ({}, "missing.json", "Cannot read"),
        ({"a.json": '{"images": ['}, "a.json", "a.json"),
        ({"a.json": '{"images": [], "annotations": []}'}, "a.json", "nothing to audit"),
        ({"a.txt": CENTRED}, "a.txt", "Give the folder of images"),
        ({"a.jpg": "text"}, ".", "not an image"),
        ({"d.yaml": "train: gone"}, "d.yaml", "not there"),
        ({"d.yaml": "[" * 600}, "d.yaml", "not valid YAML"),
    ],
)
def test_refusals(folder, files, start, message):
    with pytest.raises(InputError, match=message):
        load_dataset(folder(files) / start)


def test_a_folder_on_disk_maps_its_own_names_and_no_others_to_their_paths(folder):
    root = folder({"b.txt": "b", "a/z.jpg": "z", "a.txt": "a"})
    files = on_disk(root)
    assert [(name, Path(path).read_text()) for name, path in files.items()] == [
        ("a.txt", "a"),
        ("a/z.jpg", "z"),
        ("b.txt", "b"),
    ]
    texts = with_suffix(files, [".txt"])
    assert [name for name in ("", "a", "a.txt", "a/z.jpg", "b.txt", "c") if name in texts] == [
        "a.txt",
        "b.txt",
    ]
