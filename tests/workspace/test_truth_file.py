from geomviz.core.files import File
from geomviz.workspace.changes import change
from geomviz.workspace.intake import received
from geomviz.workspace.saved import opened, saved
from geomviz.workspace.state import Workspace


def test_a_file_takes_the_place_of_a_rough_truth_and_is_saved():
    before = Workspace().with_settings("diagnose_boxes", {"truth": "1,2,3,4"})
    after, notices = received(before, [file := File("right.txt", b"1 2 30 40")], "truth")
    assert (after.settings, notices, change(before, after)) == ({}, [], "opening right.txt")
    assert opened(File("w.geomviz", saved(after))).truth.data == file.data


def test_a_paste_is_called_one():
    before = Workspace()
    pasted = before.with_settings("diagnose_boxes", {"file": "[[100, 200, 300, 400]]"})
    assert change(before, pasted) == "pasting numbers"
