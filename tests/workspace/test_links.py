import pytest
from given import DUMP, LABELS, PHOTO, drop, yolo_folder

import geomviz as gv
from geomviz.workspace import models
from geomviz.workspace.links import follow, link_of, not_in_link
from geomviz.workspace.state import Workspace


def test_text_too_long_for_an_address_is_left_out_and_the_page_says_so():
    sent = Workspace(settings={"diagnose_boxes.file": "1 " * 9000, "audit-read.order": "yx"})
    received, notices = follow(link_of(sent), "crops")
    assert received.settings == {"audit-read.order": "yx"}
    assert ["too long" in notice.text for notice in notices] == [True]


def test_the_open_tab_is_in_the_link():
    link = link_of(Workspace().with_tab("Code").at("pyramid").with_tab("Levels"))
    assert follow(link, "pyramid")[0].tabs == {"pyramid": "Levels"}


def test_the_sender_is_told_of_all_that_is_left_out_on_any_page():
    workspace = drop(drop(None, PHOTO, LABELS, DUMP), *yolo_folder("set", "kettle")).at("crops")
    said = " ".join(not_in_link(workspace))
    assert all(part in said for part in ("your photo", "mine.txt", "data set", "dump"))
    assert not_in_link(Workspace().with_model("model", "clip")) == []


def test_another_link_in_the_same_tab_shows_its_own_view():
    own = drop(None, PHOTO, LABELS).with_model("model", "yolo")
    for link in ({"image": "64x48"}, {"pyramid.levels": "3"}, {"image": "9x9", "without": "photo"}):
        theirs, expected = follow(link, "crops", own=own)[0], follow(link, "crops")[0]
        assert (theirs.photo.key, theirs.boxes.labels) == (expected.photo.key, expected.boxes.labels)
        assert theirs.settings == expected.settings


def test_what_was_served_is_there_for_whoever_opens_the_link():
    opening = drop(None, PHOTO).with_boxes(gv.Boxes.of([[n, 0, 70, 9] for n in range(70)]))
    theirs, notices = follow(link_of(opening, opening), "crops", opening)
    assert (theirs.photo, theirs.boxes, notices) == (opening.photo, opening.boxes, [])
    assert len(follow(link_of(opening.without_boxes(), opening), "crops", opening)[0].boxes) == 0


@pytest.mark.parametrize("name", ["own.json", "py:own.py:prepare", "cmd:true", "microsoft/resnet-50"])
def test_a_model_is_only_ever_looked_up(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    gv.save_recipe(gv.load_recipe("yolo"), "own.json")
    monkeypatch.setattr(models, "load_recipe", None)
    workspace, [notice] = follow({"model": name}, "crops")
    assert "Unknown model" in notice.text
    assert not workspace.settings


def test_served_models_are_offered_under_names_without_their_folders(tmp_path, monkeypatch):
    monkeypatch.setattr(models, "served", {})
    gv.save_recipe(gv.load_recipe("yolo"), tmp_path / "own.json")
    models.offer([recipe := gv.load_recipe(tmp_path / "own.json"), gv.load_recipe("clip", size=100)])
    assert [*models.served] == ["own.json", "clip (2)"]
    assert follow({"model": "own.json"}, "crops")[0].settings == {"model": "own.json"}
    assert models.named_model("own.json") is recipe
