import numpy as np
import pytest

import geomviz as gv
from geomviz.figures.scene import Labels, Picture
from geomviz.geometry.boxes import Boxes
from geomviz.geometry.rules.windows import CentreCrop
from geomviz.recipes.presets import PRESETS


def said(report, words):
    return [finding for finding in report.findings if words in finding]


def test_phi3_tokens_are_a_sum_of_named_parts():
    # 144 a crop and for the overview, a separator for each of 12 x (2 + 1) token rows, and one more.
    result = gv.crops("640x480", "phi-3.5-vision").result
    assert (result.grid, result.canvas, result.tokens) == ((2, 2), (672, 672), 757)
    assert sorted(result.token_parts.values()) == [1, 36, 144, 576]
    assert result.plan.padding_share[0] == pytest.approx(1 - 504 / 672)


def test_a_seam_cuts_a_box_that_crosses_it_and_not_one_that_ends_on_it():
    # 640x480 is scaled by 1.05 and moved down 84, so the seams lie at x = 320 and y = 240.
    boxes = Boxes.of([(300, 10, 340, 50), (100, 100, 320, 240)], ["across", "flush"])
    report = gv.crops("640x480", boxes=boxes)
    assert said(report, "seam") == ["1 box is cut by a tile seam (across)."]
    assert report.result.box_columns()["Tiles"] == ["1–2", "1"]
    np.testing.assert_allclose(report.result.fates.mapped[0], (315, 94.5, 357, 136.5))


def test_a_centre_crop_loses_and_trims_boxes():
    # CLIP keeps the middle 336 columns of 672x336, from 168 to 504.
    boxes = Boxes.of([(0, 0, 100, 100), (118, 0, 218, 100), (700, 0, 750, 9)], ["gone", "half", "off"])
    report = gv.crops("672x336", "clip", boxes=boxes)
    assert report.result.fates.surviving.tolist() == [0, 0.5, 0]
    assert said(report, "lost on the way")[0].endswith("(gone).")
    assert said(report, "partly lost")[0].endswith("(half).")
    assert said(report, "wholly outside")[0].endswith("(off).")
    assert report.to_dict()["tokens"] is None


def test_mlc_gives_upstreams_zeros_and_says_so():
    report = gv.crops("100x401", boxes=[(1, 1, 50, 50)])
    assert report.to_dict()["grid"] == [0, 0]
    assert report.result.findings[0].level == "fault"
    assert report.render("png").startswith(b"\x89PNG")


def test_both_ways_through_a_letterbox():
    # 1920x1080 is scaled by a third, under 140 rows of padding.
    there, back = gv.crops(
        "1920x1080", "yolo", to_model="300,600", to_source=(0, 140, 320, 320)
    ).result.round_trips
    assert there.model == pytest.approx([100, 340])
    assert back.source == pytest.approx([0, 0, 960, 540])
    assert back.scale_boxes_error == pytest.approx(0)
    assert said(gv.crops("1920x1080", "yolo", settings={"center": False}), "up to 420 px")
    with pytest.raises(gv.InputError, match="3 numbers"):
        gv.crops("640x480", to_model="1,2,3")


@pytest.mark.parametrize("model", PRESETS)
def test_every_preset_draws_the_views_that_its_tensor_holds(model):
    report = gv.crops("example:portrait", model, boxes="example:portrait", view="tiles")
    [panel] = report.scene().panels
    exact = [mark.raster for mark in panel.marks if isinstance(mark, Picture) and mark.detail]
    assert [raster.render().size for raster in exact] == [view.size for view in report.result.views]


def canvas_marks(*arguments, **options):
    return gv.crops(*arguments, **options).scene().rows[0][1].marks


def test_a_later_crop_does_not_lend_its_colour_to_the_padding():
    yolo = gv.load_recipe("yolo")
    marks = canvas_marks("640x320", yolo.with_rules([*yolo.rules, CentreCrop(600, 600)]))
    assert "Padding, value 114" in [getattr(mark, "legend", "") for mark in marks]


def test_of_many_tiles_only_the_rows_are_numbered():
    marks = canvas_marks("4480x4480", "internvl", settings={"max_patches": 100})
    texts = [text for mark in marks if isinstance(mark, Labels) for text in mark.texts]
    assert texts == [*map(str, range(1, 100, 10)), "100"]
