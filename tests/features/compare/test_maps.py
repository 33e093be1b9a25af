import math

import numpy as np
import pytest

import geomviz as gv
from geomviz.geometry.disagreement import Verdict
from geomviz.recipes.presets import preset


def test_the_share_of_yolo_sizes_is_exact():
    # The .pt pads to a square only where the resized short side is within a stride of 640.
    widths, heights = np.meshgrid(np.arange(500, 801), np.arange(400, 701))
    short = np.rint(np.minimum(widths, heights) * (640 / np.maximum(widths, heights)))
    result = gv.compare(
        "yolo-pt", "yolo", min_width=500, max_width=800, min_height=400, max_height=700
    ).result
    assert np.array_equal(result.verdicts, np.where(short <= 608, Verdict.PLACEMENT, Verdict.AGREE))
    assert result.share_differing == (short <= 608).mean()
    assert result.tokens_differing == 0


def test_examples_start_ordinary_end_smallest_and_all_differ():
    answer = gv.compare("mlc-phi3v", "phi-3.5-vision", max_width=700, max_height=700).to_dict()
    assert answer["examples"][0] == [480, 640]
    assert sum(answer["examples"][-1]) <= 5
    assert [3024, 4032] in answer["examples_outside_range"]
    for size in answer["examples"]:
        assert not gv.compare("mlc-phi3v", "phi-3.5-vision", tuple(size)).result.same_geometry


def test_a_recipe_agrees_with_itself_also_where_it_refuses():
    report = gv.compare("qwen2-vl", "qwen2.5-vl", max_width=600, max_height=20)
    assert (report.to_dict()["share_differing"], report.to_dict()["examples"]) == (0, [])
    refused = sum(width / height > 200 for width in range(1, 601) for height in range(1, 21))
    assert {r.verdict: r.count for r in report.result.regions}[Verdict.BOTH_REFUSE] == refused


def test_what_the_map_cannot_show_is_said():
    findings = gv.compare("vit", "siglip", max_width=50, max_height=50).findings
    assert "still differ in resampler" in findings[0]


@pytest.mark.parametrize(
    ("a", "b"),
    [
        ("mlc-phi3v", "phi-3.5-vision"),
        ("vit", "siglip"),
        ("yolo", preset("yolo", padding_value=0)),
        ("yolo-pt", preset("yolo").with_output(channel_order="BGR")),
        ("clip", preset("clip", image_mean=(0.5, 0.5, 0.5))),
    ],
)
def test_the_map_and_one_size_give_the_same_answer(a, b):
    swept = gv.compare(a, b, min_width=598, max_width=602, min_height=598, max_height=602).result
    sizes = [(width, height) for height in range(598, 603) for width in range(598, 603)]
    same = [gv.compare(a, b, size).to_dict()["same"] for size in sizes]
    assert same == (swept.verdicts == Verdict.AGREE).ravel().tolist()


def test_another_padding_value_differs_exactly_where_there_is_padding():
    result = gv.compare("yolo", set_b={"padding_value": 0}, max_width=30, max_height=30).result
    assert np.array_equal(result.verdicts, np.where(np.eye(30), Verdict.AGREE, Verdict.VALUES))


def test_the_map_reaches_phone_photos_if_only_they_differ():
    corner = {"min_width": 2040, "min_height": 2040, "max_height": 2048}
    assert gv.compare("qwen2.5-vl", set_b={"max_pixels": 5e6}, **corner).to_dict()["widths"] == [2040, 4096]
    assert gv.compare("qwen2.5-vl", set_b={"max_pixels": 1e6}, **corner).to_dict()["widths"] == [2040, 2048]


def test_settings_alone_make_the_second_model():
    result = gv.compare("qwen2.5-vl", set_b={"max_pixels": 200704}, max_width=600, max_height=600).result
    over = sum(round(w / 28) * round(h / 28) > 256 for w in range(1, 601) for h in range(1, 601))
    assert result.differing == result.tokens_differing == over


def test_internvls_cliff():
    result = gv.compare("internvl", min_width=630, max_width=636, min_height=630, max_height=636).result
    split = np.outer(np.arange(630, 637), np.arange(630, 637)) > 2 * 448**2
    assert np.array_equal(result.values, np.where(split, 1280, 256))
    assert [(band.label, band.count) for band in result.bands] == [
        ("256", (~split).sum()),
        ("1,280", split.sum()),
    ]
    assert result.steepest.values == ("256", "1,280")
    assert math.dist(*result.steepest.sizes) == 1
    assert result.cliffs[4, 4] and not result.cliffs[3, 3]


def test_many_values_are_put_in_ordered_bands_that_hold_every_size():
    result = gv.compare("qwen2.5-vl", max_width=500, max_height=500).result
    assert 5 < len(result.bands) <= 12
    assert sum(band.count for band in result.bands) + result.refused == 500 * 500
    assert (np.diff(result.codes.ravel()[np.argsort(result.values, axis=None)].astype(int)) >= 0).all()


def test_grids_are_rows_by_columns_and_padding_stands_in_for_tokens():
    one = {"min_width": 1280, "max_width": 1280, "min_height": 720, "max_height": 720}
    assert gv.compare("internvl", show="grid", **one).result.bands[0].label == "2×4"
    report = gv.compare("yolo", **one)
    assert report.result.bands[0].label == "44%"
    assert "no image tokens" in report.findings[0]


@pytest.mark.parametrize(
    ("arguments", "keywords", "message"),
    [
        (("yolo", "detr"), {"max_width": 5001, "max_height": 5000}, "past the limit of 25,000,000"),
        (("yolo", "detr"), {"min_height": 3000}, "min_height is 3,000, above max_height"),
        (("yolo", "detr"), {"boxes": [[0, 0, 1, 1]]}, "Boxes need the image"),
        (("yolo", None, "640x480"), {}, "needs two models"),
        (("qwen2-vl",), {"min_width": 1000, "max_height": 2}, "Every size from 1000×1 to 2048×2 is refused"),
    ],
)
def test_refusals(arguments, keywords, message):
    with pytest.raises(gv.InputError, match=message):
        gv.compare(*arguments, **keywords)
