import random

import pytest

import geomviz as gv
from benchmarks.accuracy import tokens as faults
from geomviz.core.files import File
from geomviz.features.diagnose.tokens.breakdown import TokenBreakdown
from geomviz.figures.scene import Rects
from geomviz.recipes.presets import PRESETS, preset


def causes(size, model, got, **settings):
    return gv.diagnose_tokens(size, model=model, got=got, settings=settings).to_dict()["causes"]


def test_phi_expects_the_count_for_the_swapped_size():
    report = gv.diagnose_tokens("480x640", model="phi-3.5-vision", settings={"num_crops": 16}, got=1921)
    assert report.to_dict()["tokens"] == 1933
    first = report.to_dict()["causes"][0]
    assert (first["text"], first["tokens"]) == (
        "Width and height are swapped (the count is for 640×480).",
        1921,
    )
    assert "model" not in first


def test_pixtral_counts_a_separator_for_each_row():
    message = "ValueError: Attempted to assign 1 x 2074 = 2074 multimodal tokens to 2040 placeholders"
    report = gv.diagnose_tokens("960x540", model="pixtral", got=message)
    assert report.findings[0] == "One separator is counted for each of 34 rows."
    marks = report.scene().panels[2].marks
    added = [m.xyxy for m in marks if isinstance(m, Rects) and m.legend == "Added" and len(m.xyxy)]
    assert added == [pytest.approx((60.3, 0, 61.3, 34))]


def test_a_setting_is_solved_for_and_a_natural_value_preferred():
    first = causes("3840x2160", "qwen2.5-vl", 47 * 26)[0]
    assert (first["model"], first["settings"]) == ("qwen2.5-vl", {"max_pixels": 1003520})
    ends = (974_168, 974_169, 1_016_063, 1_016_064)
    assert [faults.qwen(3840, 2160, n).tokens == 47 * 26 for n in ends] == [False, True, True, False]
    assert "from 974,169 to 1,016,063" in first["text"]


def test_a_value_that_is_not_round_is_found():
    got = faults.qwen(4032, 3024, max_pixels=4_444_444).tokens
    assert faults.qwen(4032, 3024, **causes("4032x3024", "qwen2.5-vl", got)[0]["settings"]).tokens == got


@pytest.mark.parametrize(
    ("size", "model", "got", "words"),
    [
        ("1280x720", "qwen2.5-vl", 880, "another model, qwen3-vl"),
        ("1280x720", "qwen2.5-vl", 27 * 46, "1 row more (27 × 46)"),
        ("1280x720", "qwen2.5-vl", 4 * 1196, "before each 4 merge"),
        ("1280x720", "internvl", 8 * 256, "leaves out the overview (256)"),
        ("640x480", "gemma-3", 768, "do_pan_and_scan is true"),
        ("640x480", "phi-3.5-vision", 1921, "num_crops is 16"),
        (
            "480x640",
            "phi-3.5-vision",
            1921,
            "swapped (the count is for 640×480), and the setting num_crops is 16",
        ),
        ("640x480", "llava-next", 576 + 38 * 49, "2 rows more"),
        ("2000x2000", "llava-next", 576 + 72 * 73, "canvas of 1008×1008"),
        ("3840x2160", "qwen2.5-vl", 47 * 26 + 2, "1003520"),
    ],
)
def test_causes(size, model, got, words):
    assert any(words in cause["text"] for cause in causes(size, model, got)[:3])


@pytest.mark.parametrize(
    ("got", "words"),
    [(0, "no image placeholder"), (1, "never expanded"), (3 * 1196, "in the prompt is 3 times")],
)
def test_remarks_about_the_prompt(got, words):
    remark = next(cause for cause in causes("1280x720", "qwen2.5-vl", got)[:3] if words in cause["text"])
    assert "model" not in remark


def test_a_switch_is_listed_beside_a_number_that_gives_the_same_count():
    causes = gv.diagnose_tokens("1280x720", model="idefics3", got=169).result.causes
    assert {"do_image_splitting": False} in [cause.settings for cause in causes[:2]]


def test_the_search_comes_before_the_remark_on_a_multiple():
    texts = [cause["text"] for cause in causes("600x600", "internvl", 5 * 256)]
    assert texts[0].startswith("The setting min_patches")
    assert any("5 × 256" in text for text in texts[1:3])


def test_a_model_and_settings_are_given_only_where_they_reproduce_the_count():
    rng, reproduced = random.Random(3), 0
    for _ in range(12):
        _, arguments, _ = next(filter(None, (faults.count_case(rng) for _ in range(99))))
        for cause in gv.diagnose_tokens(**arguments).result.causes:
            if cause.model:
                plan = gv.load_recipe(cause.model, **cause.settings).plan([arguments["image"]])
                assert plan.tokens[0] == cause.tokens
                exec(cause.fix())
                reproduced += 1
    assert reproduced > 5


def test_the_users_own_overrides_stay_in_the_settings():
    first = causes("3840x2160", "qwen2.5-vl", 47 * 26, min_pixels=50000)[0]
    assert first["settings"] == {"min_pixels": 50000, "max_pixels": 1003520}


def test_a_recipe_that_nothing_loads_again_is_not_named():
    own = preset("qwen2.5-vl").with_rules(preset("qwen2.5-vl").rules)
    first = causes("3840x2160", own, 47 * 26)[0]
    assert "1003520" in first["text"]
    assert "model" not in first
    made = {}
    exec(gv.diagnose_tokens("3840x2160", model=own, got=47 * 26).result.causes[0].fix(), made)
    assert made["recipe"].plan([(3840, 2160)]).tokens[0] == 47 * 26


@pytest.mark.parametrize("load", [str, gv.load_recipe, lambda path: File(path.name, path.read_bytes())])
def test_the_fix_for_a_users_own_config_runs(load, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    path = tmp_path / "preprocessor_config.json"
    path.write_text(
        '{"image_processor_type": "Qwen2VLImageProcessor", "max_pixels": 12845056, "patch_size": 16}'
    )
    got, made = faults.qwen(3840, 2160, 2**20, patch_size=16).tokens, {}
    exec(gv.diagnose_tokens("3840x2160", model=load(path), got=got).result.causes[0].fix(), made)
    assert made["recipe"].plan([(3840, 2160)]).tokens[0] == got
    assert made["recipe"].settings["patch_size"] == 16


def test_qwen_vl_utils_is_a_cause():
    assert causes("1600x1200", "qwen2.5-vl", 1271, max_pixels=1003520)[0]["settings"]["qwen_vl_utils"] is True


@pytest.mark.parametrize(
    ("got", "words"),
    [(1196, "no mismatch"), (999_983, "No likely cause"), ("tokens: 880, features: 882", "Neither count")],
)
def test_verdicts(got, words):
    assert any(words in text for text in gv.diagnose_tokens("1280x720", model="qwen2.5-vl", got=got).findings)


def test_a_model_without_tokens_is_refused():
    with pytest.raises(gv.InputError, match="no count of image tokens"):
        gv.diagnose_tokens("640x480", model="yolo", got=5)


@pytest.mark.parametrize("size", [(640, 480), (333, 1000), (3000, 2000)])
def test_a_tally_adds_up_to_the_plans_count(size):
    for name in PRESETS:
        if (plan := preset(name).plan([size])).token_parts:
            assert TokenBreakdown.of(plan).tokens == plan.tokens[0], name


@pytest.mark.slow
def test_generated_faults():
    row = faults.measure(seed=11, cases=20)["all modelled"]
    assert row["three"] >= 0.85 * row["tried"]
