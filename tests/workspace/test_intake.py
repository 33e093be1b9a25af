"""The second file is where things go wrong, so these are sequences."""

from pathlib import Path

import pytest
from given import (
    BROKEN,
    COCO,
    DUMP,
    LABELS,
    NAMES,
    PHOTO,
    RESULTS,
    config,
    drop,
    photo,
    sample,
    text,
    yolo_folder,
)
from hypothesis import given
from hypothesis import strategies as st

import geomviz as gv
from geomviz.core.files import File, zipped
from geomviz.workspace.configs import with_configs
from geomviz.workspace.in_use import in_use
from geomviz.workspace.intake import received
from geomviz.workspace.state import Workspace

ZIP = File("set.zip", zipped(yolo_folder("set", "kettle")))
SAVED = File.read(Path(__file__).with_name("fixtures") / "version-1.geomviz")
AUDIT = Workspace(page="audit")


def names_in_use(workspace):
    return [(item.role, item.name) for item in in_use(workspace)]


def audited(workspace):
    """Images, and the boxes' labels."""
    files = [file for one in workspace.dataset for file in one.files]
    annotations = gv.audit(files, model="clip").result.annotations
    return len(annotations.image_names), annotations.boxes.labels


def test_one_drop_of_every_kind_puts_each_file_in_its_place():
    workspace, notices = received(Workspace(), [DUMP, NAMES, config(300), LABELS, PHOTO])
    assert names_in_use(workspace) == [
        ("Photo", "mine.png"),
        ("Boxes", "mine.txt"),
        ("Class names", "classes.txt"),
        ("Model", "preprocessor_config.json"),
        ("Dump", "input.npy"),
    ]
    assert workspace.boxes.labels == ["kettle", "mug"]
    assert workspace.boxes.xyxy.tolist() == [[16, 12, 48, 36], [8, 6, 24, 18]]
    assert (workspace.page, workspace.settings, notices) == ("diagnose", {"diagnose.symptom": "tensor"}, [])
    for item in in_use(workspace):
        assert (item.role, item.name) not in names_in_use(item.remove(workspace))


@pytest.mark.parametrize(
    ("name", "role"),
    [
        *(
            (name, "Boxes")
            for name in ("coffee.csv", "coffee.xml", "coffee-gemini.txt", "examples-coco.json")
        ),
        ("coffee-frame.bin", "Dump"),
        ("classes.txt", "Class names"),
    ],
)
def test_the_samples(name, role):
    assert names_in_use(drop(None, sample(name)))[0] == (role, name)


def test_a_photo_is_known_by_its_content():
    assert drop(None, File("download", PHOTO.data)).photo.size == (64, 48)


@pytest.mark.parametrize(
    "file",
    [
        File("notes.jpg", b"not a photo"),
        File("paper.pdf", b"%PDF-1.7\0\xff\x00\x81"),
        File("empty.npy", b""),
        File("cut.zip", b"PK\x03\x04 and no more"),
        File("code.zip", zipped([File("main.py", b"pass")])),
        File("broken.geomviz", b"nothing"),
    ],
    ids=lambda file: file.name,
)
def test_a_file_that_is_not_used_is_named_and_changes_nothing(file):
    before = drop(None, PHOTO, LABELS)
    after, notices = received(before, [file])
    assert after is before
    assert [file.name in notice.text for notice in notices] == [True]


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize(
    ("files", "labels"), [([LABELS, NAMES], ["kettle", "mug"]), ([RESULTS, COCO], ["owl"])]
)
def test_names_may_come_before_after_or_with_the_boxes(files, labels, order):
    start, (first, second) = drop(None, photo("a.png")), files[::order]
    assert drop(drop(start, first), second).boxes.labels == labels
    assert drop(start, first, second).boxes.labels == labels


def test_an_unreadable_file_waits_with_its_cause_and_the_boxes_stay():
    before = drop(None, PHOTO, LABELS)
    after = drop(before, BROKEN)
    assert after.boxes is before.boxes
    assert "line 2" in str(after.box_state.waiting.problem)
    assert after.with_reading(order="yx").box_state.waiting.reading.order == "yx"
    assert names_in_use(after.without_waiting_boxes()) == names_in_use(before)


def test_a_coco_file_takes_the_place_of_a_folder():
    folder = drop(AUDIT, *yolo_folder("set", "kettle"))
    assert audited(folder) == (2, ["kettle"] * 2)
    workspace, notices = received(folder.with_settings("audit-read", {"order": "yx"}), [COCO])
    assert (audited(workspace), workspace.settings) == ((2, ["owl"] * 3), {})
    assert [notice.text for notice in notices] == ["The data set is now instances.json, in place of set."]


def test_images_join_their_labels_even_after_a_worst_case():
    workspace = drop(AUDIT, COCO)
    workspace = workspace.with_case(photo("b.png"), gv.Boxes.of([5, 5, 25, 25])).at("crops").at("audit")
    workspace = drop(drop(workspace, photo("a.png")), photo("b.png"))
    assert audited(workspace) == (2, ["owl"] * 3)
    assert [one.name for one in workspace.dataset] == ["instances.json", "a.png", "b.png"]
    assert audited(drop(drop(AUDIT, photo("a.png"), photo("b.png")), COCO)) == (2, ["owl"] * 3)


def test_a_second_folder_is_not_merged_with_the_first():
    workspace = drop(drop(None, *yolo_folder("one", "kettle")), *yolo_folder("two", "mug", images=30))
    assert (workspace.page, audited(workspace)) == ("audit", (30, ["mug"] * 30))


def test_two_files_of_one_name_both_count():
    rows = "filename,width,height,class,xmin,ymin,xmax,ymax\n{0}.jpg,99,99,{0},10,10,40,40\n"
    workspace = drop(AUDIT, text("labels.csv", rows.format("cup")), text("labels.csv", rows.format("mug")))
    assert sorted(audited(workspace)[1]) == ["cup", "mug"]


def test_a_zip_is_a_data_set():
    workspace = drop(None, ZIP)
    assert (workspace.page, audited(workspace)) == ("audit", (2, ["kettle"] * 2))


def test_a_second_dump_is_read_afresh():
    first = drop(None, DUMP).with_settings("diagnose_tensor", {"dtype": "int8", "with_model": True})
    second = drop(first, frame := File("frame", bytes(range(256))))
    assert (second.dump, second.group("diagnose_tensor")) == (frame, {"with_model": "true"})


def canvas(workspace, group="model"):
    return workspace.models[group].recipe.plan_one((640, 480)).canvas.size.at(0)


def test_a_second_config_replaces_the_first():
    first = drop(None, config(300)).with_settings("model", {"size": 100})
    second = drop(first, config(200))
    assert (canvas(second), second.settings, second.waiting_config) == ((200, 200), {}, None)
    assert canvas(drop(second.at("compare"), config(64), to="model_b"), "model_b") == (64, 64)


@pytest.mark.parametrize("order", [1, -1])
def test_the_files_of_one_model_may_come_one_by_one(order):
    files = [text("config.json", {"architectures": ["ViTModel"], "model_type": "vit"}), config(300)]
    workspace = drop(drop(None, files[::order][0]), files[::order][1])
    assert {file.name for file in workspace.models["model"].recipe.files} == {file.name for file in files}
    assert not workspace.waiting_config


def test_a_config_is_used_even_where_the_model_is_optional():
    assert drop(Workspace(page="diagnose"), config(300)).settings == {"diagnose_boxes.with_model": "true"}


@given(st.sampled_from([PHOTO, LABELS, COCO, DUMP, config(9), ZIP, SAVED]), st.binary(max_size=6), st.data())
def test_a_damaged_file_is_used_or_gets_a_message(whole, noise, data):
    at = data.draw(st.integers(0, len(whole.data)))
    name = data.draw(st.sampled_from([whole.name, "download", f"folder/{whole.name}"]))
    before = Workspace(page=data.draw(st.sampled_from(["crops", "audit"])))
    after, notices = received(before, [File(name, whole.data[:at] + noise + whole.data[at + 4 :])])
    assert notices or names_in_use(after)


def test_a_models_folder_gives_its_config():
    files = [File(f"vit/{file.name}", file.data) for file in (config(300), text("README.md", "A model"))]
    assert canvas(drop(None, *files)) == (300, 300)


def test_a_config_waits_for_its_class():
    workspace = drop(None, text("preprocessor_config.json", {"size": 300, "do_resize": True}))
    assert not workspace.models
    files = workspace.waiting_config.files
    assert canvas(with_configs(workspace, "model", files, image_processor_type="ViTImageProcessor")) == (
        300,
        300,
    )
