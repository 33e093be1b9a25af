"""Slices as settings of any model, and in the features that take a model."""

import pytest

import geomviz as gv
from geomviz.core.errors import InputError
from geomviz.formats.pipelines import write_pipeline
from geomviz.workspace.models import OwnModel


def test_the_model_keeps_its_family_and_settings():
    yolo = gv.load_recipe("yolo", imgsz=320)
    sliced = gv.load_recipe("yolo", **{"slices.side": "512", "imgsz": 320, "slices.whole": "no"})
    assert sliced == yolo.sliced(512, whole=False) != yolo
    assert (sliced.family, sliced.settings["imgsz"], sliced.rules) == (yolo.family, 320, yolo.rules)
    assert sliced.key != yolo.key
    assert sliced.sliced(None) == yolo
    for edited in (sliced.with_settings(imgsz=64), sliced.with_output(packing="HWC"), sliced.with_rules([])):
        assert edited.slices == sliced.slices


@pytest.mark.parametrize("edit", [{}, {"output.packing": "NHWC"}])
def test_pipeline_files_and_links_keep_slices(tmp_path, edit):
    sliced = gv.load_recipe("yolo", **edit).sliced(512, 0.3, whole=False)
    gv.save_recipe(sliced, tmp_path / "own.json")
    for read in (
        gv.load_recipe(tmp_path / "own.json"),
        OwnModel.of_pipeline(OwnModel.of(sliced).pipeline).recipe,
    ):
        assert (read.key, read.family, read.settings) == (sliced.key, sliced.family, sliced.settings)
    assert b"slices" not in write_pipeline(gv.load_recipe("yolo", **edit))


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"slice": 640, "overlap": 1}, "under 1"),
        ({"slice": 640, "overlap": 20}, "from 0 to 1"),
        ({"slice": 0}, "from 1 to"),
        ({"overlap": 0.3}, "nothing is sliced"),
        ({"in_slice": 2}, "nothing is sliced"),
        ({"slice": 640, "in_slice": 9}, "has 8 slices"),
        ({"settings": {"slices.size": 640}}, "slices.side"),
        ({"slice": 640, "batch": "480x640"}, "Leave out the batch"),
        ({"slice": 8}, "past the limit"),
    ],
)
def test_refusals(given, message):
    with pytest.raises(InputError, match=message):
        gv.crops("1920x1080", "yolo", **given)


def test_crops_says_which_slices_hold_a_box():
    boxes = [(520, 10, 600, 50), (500, 10, 700, 50), (900, 100, 920, 110)]
    report = gv.crops("1152x640", "yolo", settings={"imgsz": 320}, slice=640, boxes=boxes, to_model=(520, 10))
    found = report.to_dict()
    assert found["slices"] == [[0, 0, 640, 640], [512, 0, 1152, 640]]
    assert [box["whole_in"] for box in found["boxes"]] == [[1, 2], [], [2]]
    assert [box["size_at_model"] for box in found["boxes"]] == [[40, 20], [100, 20], [10, 5]]
    assert found["boxes"][2]["at_model"] == [194, 50, 204, 55]
    assert [(trip["slice"], trip["model"]) for trip in found["mapped"][:2]] == [(1, [260, 5]), (2, [4, 5])]
    assert any("never whole" in finding.text for finding in report.result.findings)


def test_a_box_maps_back_from_a_slice():
    (trip,) = gv.crops(
        "1152x300", "yolo", slice=640, in_slice=2, to_source=(0, 170, 10, 180)
    ).result.round_trips
    assert trip.source == trip.scale_boxes == [512, 0, 522, 10]


@pytest.mark.parametrize("view", ["canvas", "tiles", "motion"])
@pytest.mark.parametrize(("model", "side"), [("mlc-phi3v", 300), ("dinov2", 300), ("yolo", 12)])
def test_crops_draws_slices(model, side, view):
    report = gv.crops("example:coffee", model, boxes="example:coffee", slice=side, in_slice=2, view=view)
    assert f"in {len(report.result.slices):,} slices" in report.scene().title


def test_audit_counts_passes_and_boxes_never_whole():
    result = gv.audit("example:photos", model="yolo", slice=600, overlap=0.5, fail_on="never-whole").result
    sizes = result.annotations.image_sizes.tolist()
    passes = {(600, 400): 1, (640, 427): 3, (320, 427): 1, (451, 300): 1, (1000, 872): 7}
    assert result.passes.tolist() == [passes[tuple(size)] for size in sizes]
    assert (result.fail_on, result.counts["seam"]) == (("seam",), 0)
    cut = gv.audit("example:photos", model="yolo", slice=256).result
    assert any("never whole in any slice: cup" in finding.text for finding in cut.findings)


def test_compare_and_check_tell_overlaps_apart():
    model = gv.load_recipe("siglip", size={"height": 32, "width": 32})
    a, b = model.sliced(640), model.sliced(640, 0.25)
    assert gv.compare(a, a, "2000x640").result.same
    first = gv.compare(a, b, "2000x640").result.differences[0]
    assert ("512" in first.a, "480" in first.b) == (True, True)
    assert [difference.step for difference in gv.check(a, b).result.differences] == ["tiles"]
