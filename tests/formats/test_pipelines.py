import json
import pickle
from dataclasses import replace
from pathlib import Path

import pytest
from sweeps import sampled

import geomviz as gv
from geomviz.core.files import File
from geomviz.features.audit.options import budget_keys
from geomviz.formats.configs.huggingface import CLASSES, UnnamedClass
from geomviz.formats.pipelines import write_pipeline
from geomviz.recipes.presets import PRESETS

STORED = Path(__file__).parent / "fixtures" / "pipeline-v1.json"


def test_a_file_of_version_1_still_loads(tmp_path):
    recipe = gv.load_recipe(STORED)
    plan = recipe.plan_one((1000, 300))
    assert (plan.resized.at(0), recipe.shape(plan), plan.tokens[0]) == ((512, 153), (3, 3, 256, 256), 192)
    assert (recipe.output.resampler, recipe.output.channel_order) == ("opencv-area", "BGR")
    gv.save_recipe(recipe, tmp_path / "again.json")
    assert gv.load_recipe(tmp_path / "again.json").key == recipe.key


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"version": 1', '"version": 3', "version is 3"),
        ('"fit"', '"fitt"', "rule 1: Unknown rule 'fitt'. Did you mean 'fit'"),
        ('"side"', '"sides"', "rule 3: .* Did you mean 'side'"),
        ('"cell": 32', '"cell": 0', "rule 5: cell is 0"),
        ('"output"', '"outputs"', "unknown field"),
        ('{"rule": "tile", "side": 256},', "", "Rule 3 .* overview"),
    ],
)
def test_a_wrong_file_names_its_fault(old, new, message):
    with pytest.raises(gv.InputError, match=message):
        gv.load_recipe(File("own.json", STORED.read_text().replace(old, new).encode()))


@pytest.mark.parametrize("suffix", [".json", ".link"])
@pytest.mark.parametrize(
    ("name", "resized", "shape", "tokens"),
    [
        ("clip", (448, 336), (1, 3, 336, 336), 0),
        ("qwen3-vl", (640, 480), (40 * 30, 3 * 2 * 16 * 16), 20 * 15),
        ("yolo-pt", (640, 480), (1, 3, 480, 640), 0),
        ("phi-3.5-vision", (672, 504), (1, 5, 3, 336, 336), 5 * 144 + 3 * 12 + 1),
    ],
)
def test_files_and_link_values_of_the_first_release_open(name, suffix, resized, shape, tokens):
    recipe = gv.load_recipe(STORED.parent / "released" / f"{name}{suffix}")
    plan = recipe.plan_one((640, 480))
    assert (plan.resized.at(0), recipe.shape(plan), plan.tokens[0]) == (resized, shape, tokens)
    assert recipe.key == gv.load_recipe(name).with_output(loader="shown").key  # it had no loaders
    assert not recipe.findings


def config(stem, **values):
    return json.dumps({"image_processor_type": f"{stem}ImageProcessor", **values})


CONFIGS = [
    *(config(name.removesuffix("ImageProcessor"), typo=1) for name in CLASSES if "LlavaNext" not in name),
    config("Qwen2VL", processor_class="Qwen3VLProcessor", size={"shortest_edge": 99, "longest_edge": 10**6}),
    config("Gemma3", do_pan_and_scan=True, do_normalize=None),
    config("CLIP", processor_class="LlavaProcessor", size=336, crop_size=336),
    config("Donut", size=[960, 1280]),
    "arch: RCNN\nPreprocess:\n- {type: Resize, target_size: 80, max_size: 0, interp: 2}\n- {type: Normalize}",
    "Compose([Resize(300, antialias=False), Resize(256), CenterCrop(224), ToTensor()])",
    "{'input_size': (3, 224, 224), 'test_crop_pct': 1.0}",
    "imgsz: 630\nmode: train",
    "imgsz: 224\ntask: classify",
    '{"model_type": "phi3_v", "conv_template": {}}',
]
EDITED = gv.load_recipe("qwen3-vl").with_settings(**{"output.channel_order": "BGR"})
MODELS = {
    **{name: name for name in PRESETS},
    **{path.name: path for path in (Path(__file__).parents[2] / "assets" / "samples" / "configs").iterdir()},
    **{f"config {n}": File("config", text.encode()) for n, text in enumerate(CONFIGS)},
    "overridden": gv.load_recipe("yolo", center=False),
    "edited": EDITED,
}


def saved(recipe, compact=False, old="", new=""):
    """With one replacement made by hand."""
    return gv.load_recipe(
        File("own.json", write_pipeline(recipe, compact).replace(old.encode(), new.encode(), 1))
    )


def replied(recipe):
    return gv.boxes([[100, 100, 500, 500]], image="1920x1080", model=recipe).result.given.boxes.xyxy.tolist()


def answers(recipe):
    """All that a user is told, apart from the model's name."""
    recipe = replace(recipe, name="model")
    told = [
        recipe.family,
        recipe.settings,
        recipe.origins,
        recipe.findings,
        replied(recipe),
        budget_keys(recipe),
    ]
    return [*told, gv.crops("1275x850", recipe, boxes=[[10, 20, 300, 400]]).to_dict()]


@pytest.mark.parametrize("model", sampled(MODELS, 5))
def test_a_model_answers_alike_after_a_save_a_link_and_a_pickle(model):
    recipe = gv.load_recipe(MODELS[model])
    wanted = answers(recipe)
    for again in (saved(recipe), saved(saved(recipe, compact=True)), pickle.loads(pickle.dumps(recipe))):
        assert replace(again, name=recipe.name) == recipe
        assert answers(again) == wanted
    assert len(write_pipeline(recipe, compact=True)) < 2000


@pytest.mark.parametrize("compact", [False, True])
def test_the_units_of_a_reply_outlast_saving_and_editing(compact):
    qwen = gv.load_recipe("qwen3-vl")
    by_hand = saved(qwen, compact, '"multiple": 32' if not compact else '"multiple":32', '"multiple": 64')
    for recipe in (qwen, EDITED, qwen.with_rules(qwen.rules[:1]), by_hand):
        assert replied(saved(recipe, compact)) == [[192, 108, 960, 540]]  # thousandths of 1920×1080


def test_a_saved_model_takes_its_own_keys_and_those_of_its_rules():
    assert (
        saved(gv.load_recipe("qwen2.5-vl")).with_settings(max_pixels=200704).plan([1000, 1000]).tokens == 256
    )
    settings = {"crop_size": 101, "crop.like": "torchvision", "output.channel_order": "BGR"}
    for clip in (saved(gv.load_recipe("clip")), File("config", config("CLIP", size=336).encode())):
        recipe = gv.load_recipe(clip, **settings)
        # (336 − 101) / 2 = 117.5, which torchvision rounds to 118 and transformers to 117.
        assert recipe.plan_one((336, 336)).to_source([[0, 0]]).tolist() == [[118, 118]]
        assert (recipe.output.channel_order, recipe.overrides) == ("BGR", settings)
    with pytest.raises(gv.InputError, match=r"Did you mean 'crop\.like'"):
        gv.load_recipe("clip", **{"crop.lik": "torchvision"})


@pytest.mark.parametrize(
    ("old", "new", "side", "order"),
    [
        ('"rule": "resize", "width": 300', '"rule": "resize", "width": 100', 100, "RGB"),
        ('"RGB"', '"BGR"', 300, "BGR"),
        ('"size": 300', '"size": 100', 300, "RGB"),
        ('"size": 300, ', "", 300, "RGB"),  # as if the family's default had changed
        ('"size": 300', '"renamed": 300', 300, "RGB"),
        ('"ViT"', '"os.system"', 300, "RGB"),
        ('"ViT"', '"torchvision"', 300, "RGB"),
    ],
)
def test_the_rules_and_output_decide_and_no_stale_finding_stays(old, new, side, order):
    vit = gv.load_recipe(File("config", config("ViT", size=300, typo=1).encode()))
    assert len(vit.findings) == 2
    recipe = saved(vit, old=old, new=new)
    assert (recipe.settings["resize.width"], recipe.output.channel_order) == (side, order)
    assert ["settings are not used" in finding.text for finding in recipe.findings] == [True]
    assert not saved(recipe).findings


def test_a_saved_note_lapses_when_its_key_is_set():
    recipe = saved(gv.load_recipe(File("args.yaml", b"imgsz: 630")))
    assert "raises imgsz 630" in recipe.findings[0].text
    assert not recipe.with_settings(imgsz=320).findings


def test_a_saved_model_has_the_same_causes_of_a_count():
    def causes(recipe):
        return [cause.text for cause in gv.diagnose_tokens("1280x720", model=recipe, got=1196).result.causes]

    capped = gv.load_recipe("qwen2.5-vl", max_pixels=200704)
    assert any("settings were not applied" in text for text in causes(capped))
    assert causes(saved(capped)) == causes(capped)


def test_an_edit_keeps_the_budget_and_the_check_of_scale_boxes():
    assert budget_keys(EDITED) == ["pixel-budget.max_pixels"]
    corner = gv.load_recipe("yolo", **{"pad.centre": False})
    findings = gv.crops("1920x1080", saved(corner)).to_dict()["findings"]
    assert any("scale_boxes puts boxes up to 420 px" in text for text in findings)  # 140 of padding × 3


def test_the_refusal_of_a_config_with_no_class_can_be_pickled():
    with pytest.raises(UnnamedClass) as caught:
        gv.load_recipe(File("config", b'{"size": 300}'))
    again = pickle.loads(pickle.dumps(caught.value))
    assert (type(again), str(again)) == (UnnamedClass, str(caught.value))


@pytest.mark.parametrize("name", ["clip", "ppyoloe", "torchvision-imagenet"])
def test_the_order_of_keys_does_not_matter(name):
    text = json.dumps(json.loads(write_pipeline(gv.load_recipe(name))), sort_keys=True)
    assert gv.load_recipe(File(name, text.encode())) == gv.load_recipe(name)
