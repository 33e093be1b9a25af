import numpy as np
import pytest

from geomviz import InputError, save_recipe
from geomviz.geometry.letterbox import scale_boxes_error
from geomviz.geometry.rules.draft import Rule
from geomviz.geometry.rules.resizes import Fit, Snap, Stretch
from geomviz.geometry.rules.tiles import AddOverview, FitToGrid, Tiles
from geomviz.geometry.rules.tokens import CellTokens
from geomviz.geometry.rules.windows import CentreCrop, Pad, PadToMultiple
from geomviz.pixels.output import Output
from geomviz.recipes.presets import preset
from geomviz.recipes.recipe import Recipe

pytestmark = pytest.mark.filterwarnings("error")


@pytest.mark.parametrize(
    ("model", "overrides", "size", "resized"),
    [
        ("qwen2.5-vl", {}, (70, 98), (56, 112)),
        ("qwen2.5-vl", {"max_pixels": 200704}, (705, 705), (420, 420)),
        ("qwen2.5-vl", {"size": {"shortest_edge": 100352, "longest_edge": 100352}}, (90, 70), (364, 280)),
        ("llava-next", {}, (344, 258), (449, 336)),
        ("llama-3.2-vision", {}, (408, 544), (419, 560)),
        ("detr", {}, (1443, 678), (1332, 626)),
        ("detr", {}, (1334, 400), (1334, 400)),
        ("paddle-faster-rcnn", {}, (640, 480), (1067, 800)),
        ("mlc-phi3v", {}, (448, 200), (672, 299)),
    ],
)
def test_upstreams_float_order_is_kept(model, overrides, size, resized):
    assert preset(model, **overrides).plan_one(size).resized.at(0) == resized


def said(model, size):
    return {finding.text: finding.level for finding in preset(model).plan_one(size).findings()}


def test_mlc_faults_are_reported():
    portrait, landscape = " ".join(said("mlc-phi3v", (480, 640))), " ".join(said("mlc-phi3v", (640, 480)))
    assert "into 2×1 crops" in portrait
    assert "gives 2×2" in portrait
    assert "row 588 " in landscape
    assert "declares 1921 tokens for every image, but its layers give 757" in landscape
    assert "Microsoft" not in landscape
    assert "rows 317 and 318" in " ".join(said("mlc-phi3v", (448, 200)))
    assert not said("phi-3.5-vision", (480, 640))


def test_mlcs_empty_result_is_a_fault_and_not_a_refusal():
    recipe = preset("mlc-phi3v")
    assert recipe.plan_one((100, 401)).canvas.size.at(0) == (0, 0)
    first, *_ = said("mlc-phi3v", (100, 401)).items()
    assert "to 0×0 and reports no error" in first[0]
    assert first[1] == "fault"
    with pytest.raises(InputError, match="resized to nothing"):
        recipe.tensor((100, 401))


def test_tokens_are_a_sum_of_named_parts():
    parts = preset("phi-3.5-vision").plan_one((640, 480)).token_parts
    assert {name: part[0] for name, part in parts.items()} == {
        "tiles": 576,
        "overview": 144,
        "row separators": 36,
        "separator": 1,
    }


def test_impossible_sizes_are_refused_row_by_row():
    plan = preset("qwen2.5-vl").plan([[0, 5], [-3, -4], [10**30, 2], [2**40, 2**40], [2010, 10], [1280, 720]])
    assert plan.tokens.tolist() == [0, 0, 0, 0, 0, 1196]
    assert "at least 1" in plan.refusal(1)
    assert "250 megapixels" in plan.refusal(3)
    assert "201 times" in plan.refusal(4)
    assert preset("internvl").plan([]).tokens.shape == (0,)


@pytest.mark.parametrize(
    "sizes",
    [[[1.5, 2]], [[np.nan, 2]], [[np.inf, 2]], [[1, 2, 3]], [[1, 2], [3]], "640x480", None, [[True, True]]],
)
def test_what_is_not_a_list_of_sizes_is_refused(sizes):
    with pytest.raises(InputError, match="whole numbers"):
        preset("clip").plan(sizes)


@pytest.mark.parametrize(
    ("model", "overrides", "message"),
    [
        ("qwen2.5-vl", {"max_pixel": 5}, "Did you mean 'max_pixels'"),
        ("torchvision-imagenet", {"max_size": 300}, "Did you mean 'Resize.max_size'"),
        ("internvl", {"max_patches": 1025}, "from 1 to 1,024"),
        ("internvl", {"min_patches": 13}, "above the most"),
        ("llama-3.2-vision", {"do_pad": False}, "do_pad is off"),
        ("llava-next", {"size": 224}, "size and crop_size differ"),
        ("sam", {"size": 512}, "longest_edge"),
        ("clip", {"image_std": 0}, "image_std"),
    ],
)
def test_bad_settings_are_refused_by_name(model, overrides, message):
    with pytest.raises(InputError, match=message):
        preset(model, **overrides)


def test_a_tensor_past_the_limit_is_refused_but_its_geometry_is_shown():
    recipe = preset("vit", size=15000)
    assert recipe.shape(recipe.plan_one((10, 10))) == (1, 3, 15000, 15000)
    with pytest.raises(InputError, match="2 GiB"):
        recipe.tensor((10, 10))


def test_origins_and_overrides():
    recipe = preset("internvl", max_patches="6")
    assert recipe.overrides == {"max_patches": 6}
    origins = [recipe.origins[key] for key in ("max_patches", "size", "crop_to_patches", "resample")]
    assert origins == ["user", "preset", "Processor", "default"]


@pytest.mark.parametrize(
    ("rules", "message"),
    [
        ([FitToGrid()], "Rule 1 .* needs a grid"),
        ([Tiles(8), CentreCrop()], "Rule 2 .* before the tiles"),
        ([AddOverview()], "after the rule that cuts"),
        ([CellTokens(), Fit()], "after its tokens are counted"),
        ([Pad(zero=True), Stretch()], "after normalising"),
        ([Snap(replace=True)], "the rule before it is not one"),
        (["fit"], "not a rule"),
    ],
)
def test_an_order_that_cannot_work_is_refused(rules, message):
    with pytest.raises(InputError, match=message):
        Recipe.of(rules)


def test_a_pipeline_sets_values_channel_order_and_zero_padding():
    image = np.full((3, 5, 3), (10, 20, 30), dtype=np.uint8)
    output = Output(rescale=1, mean=(1, 2, 3), std=(3, 2, 1), channel_order="BGR", packing="NHWC")
    tensor = Recipe.of([PadToMultiple(4, zero=True), Tiles(4)], output).tensor(image)
    want = np.zeros((2, 4, 4, 3))
    want[0, :3] = want[1, :3, :1] = (27, 9, 3)
    np.testing.assert_array_equal(tensor, want)


def test_a_pipeline_starts_from_a_preset():
    own = preset("yolo").with_output(channel_order="BGR").with_settings(**{"pad.colour": "0,0,255"})
    assert own.tensor((64, 32))[0, :, 0, 0].tolist() == [1, 0, 0]


def test_scale_boxes_is_off_where_the_picture_is_not_centred():
    box = [[100, 150, 200, 250]]
    assert scale_boxes_error(preset("yolo", center=False).plan_one((1920, 1080)), box) == pytest.approx([420])
    assert scale_boxes_error(preset("yolo").plan_one((1920, 1080)), box) == pytest.approx([0])


def test_a_step_shows_the_digits_that_decide_a_truncation():
    (step,) = preset("detr").plan_one((1443, 678)).steps()
    assert "1332.9999999999998, truncated: 1332×626" in step.formula


@pytest.mark.parametrize("coordinates", [[[1, 2, 3], [4, 5, 6]], "abc", [[1, 2]] * 3, 5])
def test_what_is_neither_points_nor_boxes_is_refused(coordinates):
    with pytest.raises(InputError):
        preset("clip").plan([[640, 480], [480, 640]]).to_model(coordinates)


def test_a_rule_of_ones_own_needs_only_apply_and_is_not_saved(tmp_path):
    class Halve(Rule):
        def apply(self, draft):
            draft.resize("Halve", draft.size.x / 2, draft.size.y / 2, "{before} becomes {after}.")

    recipe = Recipe.of([Halve()])
    assert recipe.tensor((64, 32)).shape == (1, 3, 16, 32)
    with pytest.raises(InputError, match="Halve is not one of geomviz's"):
        save_recipe(recipe, tmp_path / "own.json")


@pytest.mark.parametrize(
    ("name", "key"), [("yolo", "imgsz"), ("vit", "size"), ("ppyoloe", "Resize.target_size")]
)
def test_a_size_with_an_x_is_not_silently_read_height_first(name, key):
    with pytest.raises(InputError, match="width or height first"):
        preset(name, **{key: "640x480"})
    assert preset(name, **{key: "480,640"}).plan_one((9, 9)).canvas.size.at(0) == (640, 480)
    assert preset(name, **{key: "64x64"}).plan_one((9, 9)).canvas.size.at(0) == (64, 64)


def test_an_area_may_be_a_product():
    assert preset("qwen2-vl", max_pixels="256 * 28 * 28").settings["max_pixels"] == 200704
