"""Every file of a data set has one outcome, and every one that is not used is counted in a finding."""

import json
import pickle
import random
import re

import pytest

import geomviz as gv
from geomviz.core.files import File, zipped
from geomviz.features.audit.sources import load_dataset
from tests.datasets import CENTRED, as_files, coco, contents, jpeg, said, voc, written

IMAGE = jpeg(40, 20)
USED, PASSED, SKIPPED, BAD, CUT = "used", "passed over", "skipped", "unreadable", "truncated"
DOG, CUP, COCO_CUP = ("dog", 10, 5, 30, 15), ("cup", 0, 0, 10, 20), ("cup", 1, 2, 4, 6)
KITTI = "Car 0.00 0 -1.5 1 2 4 6 1.6 1.6 3.6 -0.6 1.7 46.7 -1.5\n"

# Files that go together, with the outcome of each; then the images and boxes that they add. @ is a new name.
PIECES = [
    ({"@.jpg": (IMAGE, USED), "@.txt": (CENTRED, USED)}, 1, 1),
    ({"@.jpg": (IMAGE, USED), "@.txt": (CENTRED.encode("utf-16"), USED)}, 1, 1),
    ({"images/@.jpg": (IMAGE, USED), "labels/@.txt": (CENTRED * 2, USED)}, 1, 2),
    ({"@.JPG": (IMAGE, USED), "@.xml": (voc("@.JPG", 40, 20), USED)}, 1, 1),
    ({"@.jpg": (IMAGE, USED), "@.txt": ("", USED)}, 1, 0),
    ({"@.jpg": (IMAGE, USED), "@.txt": (KITTI, USED)}, 1, 1),
    ({"@.jpg": (IMAGE, USED)}, 1, 0),
    ({"@a.jpg": (IMAGE, USED), "@b.jpg": (IMAGE, USED), "@.json": (coco("@a.jpg", "@b.jpg"), USED)}, 2, 2),
    ({"@.jpg": (IMAGE, USED), "@.txt": ("", PASSED), "@.xml": (voc("@.jpg", 40, 20), USED)}, 1, 1),
    ({"@.jpg": (IMAGE, USED), "a/@.txt": (CENTRED, USED), "b/@.txt": (CENTRED, SKIPPED)}, 1, 1),
    ({"@.jpg": (IMAGE[:-9], CUT), "@.txt": (CENTRED, USED)}, 1, 1),
    ({"@.jpg": ("words", BAD), "@.txt": (CENTRED, SKIPPED)}, 0, 0),
    ({"@.jpg": (IMAGE, USED), "@.txt": ("0 0.5 oops", BAD)}, 1, 0),
    ({"@.txt": (CENTRED, BAD)}, 0, 0),
    ({"@.xml": (voc("@.jpg", 40, 20), USED)}, 1, 1),
    ({"@.json": ('{"images": [', BAD)}, 0, 0),
    ({"@.json": ('{"version": 2}', PASSED)}, 0, 0),
    ({"@.txt": ("images/0001.jpg\nimages/0002.jpg\n", PASSED)}, 0, 0),
    ({"@.txt": ("000005\n000007\n000009\n000012\n", PASSED)}, 0, 0),
    ({"._@.jpg": ("", PASSED), "__MACOSX/@.txt": ("", PASSED)}, 0, 0),
    ({"@/README.roboflow.txt": ("Resize to [1, 2, 640, 640]", PASSED), "@/LICENSE": ("", PASSED)}, 0, 0),
    ({"@.jpg": (IMAGE, USED), "masks/@.png": (IMAGE, PASSED), "@_mask.png": (IMAGE, PASSED)}, 1, 0),
    ({"masks/@.png": (IMAGE, USED)}, 1, 0),
    ({"SegmentationClass/@.png": (IMAGE, PASSED), "runs/detect/@.jpg": (IMAGE, PASSED)}, 0, 0),
    (
        {"@.cache": ("", PASSED), "@": ("", PASSED), "x/@.zip": ("", PASSED), "@.yaml": ("a: b", PASSED)},
        0,
        0,
    ),
]


@pytest.mark.parametrize("seed", range(60))
def test_each_file_is_used_or_counted(tmp_path, seed):
    rng = random.Random(seed)
    files, expected, images, boxes = {}, {}, 0, 0
    for n, (piece, its_images, its_boxes) in enumerate(
        [PIECES[0], *rng.choices(PIECES, k=rng.randrange(20))]
    ):
        folder = rng.choice(["", "train/", "valid/", "my set/été/"])
        stem = rng.choice(["img", "license_plate_", "readme_scan", "train", "test_", "classes"]) + f"{n:03}"
        for pattern, (content, outcome) in piece.items():
            name = folder + pattern.replace("@", stem)
            files[name] = content.replace("@", stem) if isinstance(content, str) else content
            expected[name] = outcome
        images, boxes = images + its_images, boxes + its_boxes
    uploads = rng.sample(as_files(files), len(files))
    dataset = load_dataset([written(tmp_path, files), uploads, File("set.zip", zipped(uploads))][seed % 3])
    assert {name: outcome.kind for name, outcome in dataset.account.items()} == expected
    assert (len(dataset.annotations.image_names), len(dataset.annotations.boxes)) == (images, boxes)
    told = sum(map(int, re.findall(r"(\d+) files? (?:was|were) ", said(dataset))))
    assert told == sum(outcome != USED for outcome in expected.values())


SPLITS = ("train", "valid")
CREATE_ML = """[{"image": "a.jpg",
    "annotations": [{"label": "cup", "coordinates": {"x": 2.5, "y": 4, "width": 3, "height": 4}}]}]"""
LAYOUTS = {
    "Roboflow COCO": (
        {f"{s}/_annotations.coco.json": coco("a.jpg") for s in SPLITS}
        | {f"{s}/a.jpg": IMAGE for s in SPLITS},
        {"train/a.jpg": [COCO_CUP], "valid/a.jpg": [COCO_CUP]},
    ),
    "Roboflow Darknet": (
        {f"{s}/{n}": c for s in SPLITS for n, c in (("a.jpg", IMAGE), ("a.txt", CENTRED))}
        | {f"{s}/_darknet.labels": "cat\ndog" for s in SPLITS},
        {"train/a.jpg": [DOG], "valid/a.jpg": [DOG]},
    ),
    "Roboflow Keras": (
        {f"{s}/_annotations.txt": "a.jpg 1,2,4,6,1\nb.jpg\n" for s in SPLITS}
        | {f"{s}/{n}": c for s in SPLITS for n, c in (("a.jpg", IMAGE), ("_classes.txt", "dog\ncup"))}
        | {f"{s}/b.jpg": IMAGE for s in SPLITS},
        {f"{s}/{name}": boxes for s in SPLITS for name, boxes in (("a.jpg", [COCO_CUP]), ("b.jpg", []))},
    ),
    "Roboflow Create ML": (
        {f"{s}/_annotations.createml.json": CREATE_ML for s in SPLITS}
        | {f"{s}/a.jpg": IMAGE for s in SPLITS},
        {"train/a.jpg": [COCO_CUP], "valid/a.jpg": [COCO_CUP]},
    ),
    "Roboflow oriented boxes": (
        {"train/images/a.jpg": IMAGE, "train/labelTxt/a.txt": "1 2 4 2 4 6 1 6 cup 0", "data.yaml": "nc: 1"},
        {"train/images/a.jpg": [COCO_CUP]},
    ),
    "CVAT YOLO": (
        {"obj.data": "classes = 2", "obj.names": "cat\ndog", "train.txt": "data/obj_train_data/a.jpg"}
        | {"obj_train_data/a.jpg": IMAGE, "obj_train_data/a.txt": CENTRED},
        {"obj_train_data/a.jpg": [DOG]},
    ),
    "CVAT COCO": (
        {f"annotations/instances_{s}.json": coco("f.jpg", "g.jpg") for s in SPLITS}
        | {f"images/{s}/{name}.jpg": IMAGE for s in SPLITS for name in "fg"},
        {f"images/{s}/{name}.jpg": [COCO_CUP] for s in SPLITS for name in "fg"},
    ),
    "CVAT VOC": (
        {"labelmap.txt": "cup:255,0,0::", "ImageSets/Main/default.txt": "a", "JPEGImages/a.jpg": IMAGE}
        | {"Annotations/a.xml": voc("a.jpg", 40, 20)},
        {"JPEGImages/a.jpg": [CUP]},
    ),
    "COCO": (
        {f"annotations/{task}_val2017.json": coco("1.jpg") for task in ("instances", "person_keypoints")}
        | {"annotations/captions_val2017.json": "{}", "val2017/1.jpg": IMAGE},
        {"val2017/1.jpg": [COCO_CUP]},
    ),
    "images named like documents": (
        {f"{name}.jpg": IMAGE for name in ("LICENSE", "readme_scan")}
        | {"LICENSE.txt": CENTRED, "readme_scan.txt": CENTRED, "classes.txt": "cat\ndog"},
        {"LICENSE.jpg": [DOG], "readme_scan.jpg": [DOG]},
    ),
    "a namesake further down": (
        {f"{f}a.{end}": c for f in ("", "old/") for end, c in (("jpg", IMAGE), ("txt", CENTRED))}
        | {"cfg/obj.names": "cat\ndog"},
        {"a.jpg": [DOG], "old/a.jpg": [DOG]},
    ),
    "sets with their own class names, or none": (
        {f"{f}/{n}": c for f in "abc" for n, c in (("images/1.jpg", IMAGE), ("labels/1.txt", CENTRED))}
        | {"a/data.yaml": "names: [cat, dog]", "a/labels/classes.txt": "x\ny", "b/classes.txt": "car\nbus"},
        {"a/images/1.jpg": [DOG], "b/images/1.jpg": [("bus", *DOG[1:])], "c/images/1.jpg": [("1", *DOG[1:])]},
    ),
    "class names in one split": (
        {f"{s}/{n}": c for s in SPLITS for n, c in (("images/1.jpg", IMAGE), ("labels/1.txt", CENTRED))}
        | {"train/labels/classes.txt": "cat\ndog"},
        {"train/images/1.jpg": [DOG], "valid/images/1.jpg": [DOG]},
    ),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_layouts_of_tools_as_zips(tmp_path, layout):
    files, expected = LAYOUTS[layout]
    (path := tmp_path / "set.zip").write_bytes(zipped(as_files(files | {"README.dataset.txt": "CC BY 4.0"})))
    report = pickle.loads(pickle.dumps(gv.audit(path, model="yolo", fail_on="unreadable,inverted")))
    assert (contents(report.result.dataset), report.result.failed) == (expected, [])
    assert {"file": "README.dataset.txt", "reason": "read-me or licence"} in report.to_dict()["unused_files"]


def test_two_uploads_of_one_name_both_count():
    files = [File("_annotations.coco.json", coco("a.jpg", label=label).encode()) for label in ("cat", "dog")]
    found = contents(load_dataset(files))
    assert sorted(boxes[0][0] for boxes in found.values()) == ["cat", "dog"]


def test_class_names_that_disagree_are_not_chosen_between(tmp_path):
    files = {"a.jpg": IMAGE, "a.txt": CENTRED, "a.names": "cat\ndog", "classes.txt": "dog\ncat"}
    dataset = load_dataset(written(tmp_path, files))
    assert dataset.annotations.boxes.labels == ["1"]
    assert "2 files were passed over (class names that disagree" in said(dataset)


def test_an_image_that_two_files_label_is_counted_once(tmp_path):
    files = {"a.json": coco("a.jpg", "b.jpg"), "b.json": coco("b.jpg", "c.jpg")}
    dataset = load_dataset(written(tmp_path, files | {f"{name}.jpg": IMAGE for name in "abc"}))
    assert contents(dataset) == {f"{name}.jpg": [COCO_CUP] for name in "abc"}
    assert "1 image is labelled by several files" in said(dataset)


def test_folders_that_are_not_entered_are_counted(tmp_path):
    written(tmp_path, {"z/a.jpg": IMAGE, ".git/b.jpg": IMAGE, ".DS_Store": ""})
    (tmp_path / "link").symlink_to(tmp_path / "z")
    dataset = load_dataset(tmp_path)
    assert list(dataset.images) == ["z/a.jpg"]
    assert "1 file and 1 folder were passed over (hidden" in said(dataset)
    assert "1 folder was passed over (link" in said(dataset)


def test_a_folder_of_images_beside_the_labels_is_accounted_for_once(tmp_path):
    written(tmp_path, {"gt.json": coco("a.jpg"), "val/a.jpg": IMAGE, "val/x.db": "", "train/a.jpg": IMAGE})
    dataset = load_dataset(tmp_path, tmp_path / "val")
    kinds = {name: outcome.kind for name, outcome in dataset.account.items()}
    assert kinds == {"gt.json": USED, "a.jpg": USED, "val/x.db": PASSED, "train/a.jpg": PASSED}


def test_images_may_be_a_zip(tmp_path):
    written(
        tmp_path, {"a.txt": CENTRED, "val.zip": zipped(as_files({"val/a.jpg": IMAGE, "val/b.jpg": IMAGE}))}
    )
    dataset = load_dataset(tmp_path / "a.txt", tmp_path / "val.zip")
    assert contents(dataset) == {"val/a.jpg": [("1", *DOG[1:])]}
    assert "image that the labels do not name): val/b.jpg" in said(dataset)


def test_a_refusal_says_what_was_passed_over(tmp_path):
    with pytest.raises(gv.InputError, match=r"give it by itself\): set\.zip"):
        load_dataset(written(tmp_path, {"set.zip": ""}))


def test_images_that_were_cut_short_to_upload_are_not_blamed():
    dataset = load_dataset(as_files({"a.jpg": IMAGE[:-9], "b.jpg": IMAGE}), headers_only=True)
    assert (dataset.unreadable, dataset.gaps.image_files) == ({}, ("1 image is uploaded only in part",))


def test_ground_truth_wins_over_a_models_output(tmp_path):
    files = {"a.jpg": IMAGE, "found/a.txt": "0 0.5 0.5 0.2 0.2 0.9", "truth/a.txt": CENTRED}
    assert load_dataset(written(tmp_path, files)).annotations.boxes.labels == ["1"]


def test_each_set_has_its_own_kind_of_long_lines(tmp_path):
    pair = (("images/1.jpg", IMAGE), ("labels/1.txt", "0 0.5 0.5 0.25 0.25 0.75 0.25 0.5 0.75"))
    files = {f"{folder}/{name}": content for folder in "ab" for name, content in pair}
    files |= {"a/d.yaml": "names: [x]\nkpt_shape: [2, 2]", "b/d.yaml": "names: [y]\ntask: segment"}
    parts = load_dataset(written(tmp_path, files)).annotations.boxes.shapes.parts()
    assert [(part.kind.name, part.xy.tolist()) for part in parts] == [
        ("KEYPOINTS", [[30, 5], [20, 15]]),
        ("POLYGON", [[20, 10], [10, 5], [30, 5], [20, 15]]),
    ]


@pytest.mark.parametrize("images", [("a.jpg",), ("a.jpg", "b.jpg")])
def test_a_merged_set_can_be_saved(tmp_path, images):
    written(tmp_path, {f"set/{split}/_annotations.coco.json": coco(*images, label=split) for split in SPLITS})
    gv.save_boxes(load_dataset(tmp_path / "set").annotations, tmp_path / "all.json")
    saved = json.loads((tmp_path / "all.json").read_text())
    assert len(saved["images"]) == 2 * len(images)
    assert gv.boxes(tmp_path / "all.json").result.given.boxes.labels == [s for s in SPLITS for _ in images]
