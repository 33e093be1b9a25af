"""Shapes are those of transformers' processors and of Ultralytics' predictor, given the whole batch."""

import pickle

import numpy as np
import pytest
from PIL import Image

import geomviz as gv
from geomviz.features.audit.feeding import batch_mates

OTHERS = [(150, 420), (97, 101)]


@pytest.mark.parametrize(
    ("model", "settings", "others", "shape"),
    [
        ("detr", {}, OTHERS, (1, 3, 1333, 1066)),
        ("detr", {}, [(480, 640)], (1, 3, 1066, 1066)),
        ("pixtral", {}, OTHERS, (1, 3, 432, 320)),
        ("mistral-small-3.1", {}, OTHERS, (1, 3, 420, 336)),
        ("vit", {"size": {"shortest_edge": 64}, "do_pad": True}, OTHERS, (1, 3, 179, 85)),
        ("idefics3", {}, OTHERS, (1, 17, 3, 364, 364)),
        ("idefics2", {}, OTHERS, (1, 5, 3, 420, 378)),
        ("yolo-pt", {}, OTHERS, (1, 3, 640, 640)),
        ("yolo-pt", {}, [(320, 240)], (1, 3, 480, 640)),
        ("yolo-pt", {}, [(640, 480)], (1, 3, 640, 640)),
        ("clip", {}, OTHERS, (1, 3, 336, 336)),
    ],
)
def test_the_batch_sets_the_shape(model, settings, others, shape):
    result = pickle.loads(pickle.dumps(gv.crops("320x240", model, settings=settings, batch=others).result))
    assert result.shape == result.recipe.tensor(result.photo).shape == shape
    assert all(finding.level != "fault" for finding in result.findings)


@pytest.mark.parametrize("model", ["detr", "pixtral", "idefics3", "idefics2"])
def test_the_padding_is_zeros_and_costs_no_tokens(model):
    alone = gv.load_recipe(model)
    batched = alone.in_batch(OTHERS)
    small, large = alone.tensor((320, 240)), batched.tensor((320, 240))
    more = [(0, after - before) for before, after in zip(small.shape, large.shape, strict=True)]
    np.testing.assert_array_equal(large, np.pad(small, more))
    assert batched.plan_one((320, 240)).tokens == alone.plan_one((320, 240)).tokens


def test_quarters_are_padded_to_the_largest_view_of_the_batch():
    findings = gv.crops("320x240", "idefics2", batch=OTHERS).result.findings
    assert any("each view to 378×420; alone they would be 378×378" in one.text for one in findings)


def test_the_batch_outlasts_an_edit():
    detr = gv.load_recipe("detr").in_batch([(480, 640)])
    for edited in (detr.with_rules(detr.rules), detr.with_settings(**{"output.channel_order": "BGR"})):
        assert edited.shape(edited.plan_one((640, 480))) == (1, 3, 1066, 1066)


def test_each_row_is_padded_to_its_own_batch_and_not_to_a_refused_row():
    sizes = [(640, 480), (640, 480), (480, 640), (0, 9)]
    plan = gv.load_recipe("detr").plan(sizes, batches=[7, -2, 7, -2])
    assert plan.canvas.size.stacked()[:3].tolist() == [[1066, 1066], [1066, 800], [1066, 1066]]


def test_boxes_move_with_the_square_letterbox():
    result = gv.crops("640x480", "yolo-pt", boxes=[(160, 60, 480, 240)], batch="480x640").result
    assert result.fates.mapped.tolist() == [[160, 140, 480, 320]]
    assert any("640×640; alone it would be 640×480" in finding.text for finding in result.findings)


def test_sizes_that_nothing_pads_cannot_be_stacked():
    result = gv.crops("640x480", "detr", settings={"do_pad": False}, batch="480x640").result
    assert "cannot be stacked" in next(f.text for f in result.findings if f.level == "fault")


@pytest.mark.parametrize(
    "given",
    [
        "480x640,800x600",
        " 480 x 640; 800×600 ",
        "480x640 800x600,",
        ["480x640", (800, 600)],
        np.array([[480, 640], [800, 600]]),
    ],
)
def test_sizes_as_people_give_them(given):
    assert gv.crops("64x48", "detr", batch=given).result.recipe.batch == ((480, 640), (800, 600))


@pytest.mark.parametrize(
    ("given", "words"),
    [("8", "not a size"), (4, "not a size"), ("480x640x3", "not a size"), ("0x5", "batch's 0×5")],
)
def test_what_is_no_size_is_refused(given, words):
    with pytest.raises(gv.InputError, match=words):
        gv.crops("64x48", "detr", batch=given)


def test_measured_code_takes_no_batch():
    with pytest.raises(gv.InputError, match="one image at a time"):
        gv.crops("64x48", np.asarray, batch="48x64")


def test_an_audit_batches_in_order(tmp_path):
    for name, size in zip("abc", [(64, 48), (48, 64), (64, 48)], strict=True):
        Image.new("RGB", size).save(tmp_path / f"{name}.png")
    result = gv.audit(tmp_path, model="yolo-pt", batch_size=2).result
    assert [batch_mates(result, image) for image in range(3)] == [[[48, 64]], [[64, 48]], []]
    assert result.padding.tolist() == [0.25, 0.25, 0]
    assert any("2 images are padded further. The tensors hold 1.22 times" in f.text for f in result.findings)
