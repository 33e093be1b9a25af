import json
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from geomviz import InputError, load_recipe
from geomviz.core.files import File
from geomviz.formats.configs.huggingface import CLASSES, UnnamedClass
from geomviz.recipes.presets import preset

pytestmark = pytest.mark.filterwarnings("error")

PADDLE = """
arch: RCNN
Preprocess:
- {type: Resize, target_size: [800, 1333], keep_ratio: true, interp: 2}
- {type: NormalizeImage, mean: [0.485, 0.456, 0.406], std: [0.229, 0.224, 0.225]}
- {type: Permute}
- {type: PadStride, stride: 32}
"""
PRINTED = """Compose(
    Resize(size=256, interpolation=bilinear, max_size=None, antialias=True)
    CenterCrop(size=(224, 224))
    ToTensor()
    Normalize(mean=[0.485, 0.456, 0.406], std=[0.229, 0.224, 0.225])
)"""
WRITTEN = """transform = v2.Compose([
    v2.Resize([256], interpolation=InterpolationMode.BILINEAR),  # the short side
    v2.CenterCrop(224), v2.ToImage(), v2.ToDtype(torch.float32, scale=True),
    v2.Normalize((0.485, 0.456, 0.406), (0.229, 0.224, 0.225)),
])"""


def load(*contents, **overrides):
    texts = [content if isinstance(content, str) else json.dumps(content) for content in contents]
    return load_recipe([File(f"file{n}", text.encode()) for n, text in enumerate(texts, 1)], **overrides)


def image_config(stem, **values):
    return {"image_processor_type": f"{stem}ImageProcessor", **values}


def said(recipe):
    return " ".join(finding.text for finding in recipe.findings)


def canvas(recipe, size=(640, 480)):
    return recipe.plan_one(size).canvas.size.at(0)


@pytest.mark.parametrize(
    ("content", "name"),
    [
        (PADDLE, "paddle-faster-rcnn"),
        (PRINTED, "torchvision-imagenet"),
        (WRITTEN, "torchvision-imagenet"),
        ("{'input_size': (3, 224, 224), 'crop_pct': 0.95, 'custom_load': False}", "timm-resnet50"),
        ("stride: 32\nimgsz:\n- 640\n- 640\n", "yolo"),
        ("imgsz: [640]\nargs: {dynamic: true}", "yolo-pt"),
        ({"model_type": "phi3_v", "model_config": {}}, "mlc-phi3v"),
        (
            {"architecture": "resnet50", "pretrained_cfg": {"crop_pct": 0.95, "crop_mode": None}},
            "timm-resnet50",
        ),
        ({"feature_extractor_type": "DetrFeatureExtractor", "size": 800, "max_size": 1333}, "detr"),
        ({"image_processor": {"image_processor_type": "Gemma4ImageProcessorFast"}}, "gemma-4"),
        ('```json\nLlama4ImageProcessor {"image_processor_type": "Llama4ImageProcessor"}\n```', "llama-4"),
    ],
)
def test_each_format_is_known_by_its_content(content, name):
    assert load(content).key == preset(name).key


def test_the_processor_turns_internvls_tiles_on():
    config = image_config("GotOcr2", crop_to_patches=False, size=448, processor_class="InternVLProcessor")
    recipe = load(config)
    assert (recipe.shape(recipe.plan_one((1280, 720)))[0], recipe.origins["crop_to_patches"]) == (
        9,
        "Processor",
    )
    assert "Processor replaces it with True" in said(recipe)
    assert "replaces" not in said(recipe.with_settings(crop_to_patches=False))
    assert not load({**config, "processor_class": "GotOcr2Processor"}).settings["crop_to_patches"]


def test_the_processor_turns_gemmas_crops_off():
    config = image_config("Gemma3", do_pan_and_scan=True)
    assert "do_pan_and_scan True" in said(load(config))
    assert load(config).plan_one((1280, 720)).tokens == 256
    assert load(config, do_pan_and_scan=True).plan_one((1280, 720)).tokens == 768


def test_mistrals_processor_supplies_the_patch():
    image = image_config("Pixtral", patch_size=14, size={"longest_edge": 1540})
    processor = {"processor_class": "PixtralProcessor", "patch_size": 14, "spatial_merge_size": 2}
    assert canvas(load(processor, image)) == (644, 504)
    assert "patch_size 14, but the Processor replaces it with 16" in said(load(image))


def test_qwens_areas():
    size = {"shortest_edge": 65536, "longest_edge": 16777216}
    sparse = load(image_config("Qwen2VL", size=size, processor_class="Qwen3VLProcessor"))
    assert sparse.plan_one((1280, 720)).tokens == 1196
    assert "Qwen2-VL's defaults apply" in said(sparse)
    both = image_config("Qwen2VL", size=size, max_pixels=200704)
    assert (load(both).settings["max_pixels"], load(both, size=size).settings["max_pixels"]) == (
        200704,
        16777216,
    )
    assert "top-level max_pixels beats" in said(load(both))


@pytest.mark.parametrize(
    ("stem", "values", "size"),
    [
        ("ViT", {"size": 240}, (240, 240)),
        ("Siglip", {"size": 240}, (320, 240)),
        ("Siglip", {"size": 240, "default_to_square": True}, (240, 240)),
        ("ViT", {"size": [100, 200]}, (200, 100)),
        ("Donut", {"size": [100, 200]}, (100, 200)),
        ("ViT", {"do_resize": None}, (640, 480)),
        ("CLIP", {"size": 336, "use_square_size": True, "do_center_crop": False}, (224, 224)),
    ],
)
def test_spellings_of_a_size(stem, values, size):
    assert canvas(load(image_config(stem, **values))) == size


def test_a_nested_block_beats_the_file_beside_it():
    recipe = load(image_config("ViT", size=100), {"image_processor": image_config("ViT", size=200)})
    assert canvas(recipe) == (200, 200)
    assert "file1 is ignored" in said(recipe)


def test_a_file_without_a_class_takes_the_models_or_asks():
    bare = {"do_resize": True, "size": 224}
    assert load(bare, {"model_type": "vit", "patch_size": 32}).plan_one((9, 9)).token_cell == (32, 32)
    with pytest.raises(UnnamedClass, match="image_processor_type"):
        load(bare)
    answered = load(bare, image_processor_type="CLIPImageProcessor")
    assert (answered.family, answered.overrides) == ("CLIP", {"image_processor_type": "CLIPImageProcessor"})


def test_ignored_keys_are_named():
    assert "ignores max_pixel. Did the file mean max_pixels?" in said(
        load(image_config("Qwen2VL", max_pixel=9))
    )


def test_llava_without_its_processor_counts_no_tokens():
    recipe = load(image_config("LlavaNext", size=336, crop_size=336))
    assert not recipe.plan_one((640, 480)).token_parts
    assert "Add processor_config.json" in said(recipe)


def test_legacy_paddle_pads_to_its_fixed_shape():
    resize = "{type: Resize, target_size: 800, max_size: 1333, image_shape: [800, 1333], use_cv2: true}"
    recipe = load(f"arch: RCNN\nPreprocess: [{resize}, {{type: Normalize}}, {{type: Permute, to_bgr: true}}]")
    assert (recipe.plan_one((640, 480)).resized.at(0), canvas(recipe)) == ((1067, 800), (1333, 1333))
    assert recipe.output.channel_order == "BGR"


def test_a_repositorys_own_class_of_a_known_name_is_not_vouched_for():
    def own(stem):
        return load(image_config(stem, auto_map={"AutoImageProcessor": f"own.{stem}ImageProcessor"}))

    assert "own 'own.SiglipImageProcessor' runs" in said(own("Siglip"))
    assert "trust_remote_code" not in said(own("Phi3V"))


def test_ultralytics_raises_imgsz_to_the_stride():
    assert canvas(load("imgsz: 500\nmode: train")) == (512, 512)


@pytest.mark.parametrize(
    ("contents", "message"),
    [
        ([image_config("Nougat")], "does not model the class 'NougatImageProcessor'"),
        ([image_config("ConvNext", size=224, crop_pct=None)], "Null does not mean the default"),
        ([image_config("GotOcr2", max_patches=10**9)], "file1: max_patches .* 1,024"),
        ([PADDLE + "- {type: WarpAffine}"], "step 'WarpAffine'"),
        ([PADDLE + "- {type: Permute}"], "Permute in that place"),
        ([PRINTED.replace("CenterCrop", "RandomCrop")], "step 'RandomCrop'"),
        ([PRINTED[:-30]], "cannot be read as a Compose"),
        ([{"model_type": "llava", "conv_template": {}}], "only phi3_v"),
        ([{"model_type": "vit"}], "not its preprocessing"),
        ([{"processor_class": "LlavaNextProcessor"}], "Add the preprocessor_config.json"),
        ([PADDLE, PRINTED], "file1 and file2"),
        ([""], "empty"),
        (['{"size": 2'], "not valid JSON"),
        (["a: [1"], "not valid YAML"),
        (['{"a":' * 50_000], "nested too deeply"),
        (["imgsz: &a [*a, *a]"], "too deeply nested"),
        (["imgsz: 0x" + "f" * 9000], "hundreds of digits"),
        ([{"images": []}], "no preprocessing config"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_refusals_name_the_cause(contents, message):
    with pytest.raises(InputError, match=message):
        load(*contents)


leaves = st.none() | st.booleans() | st.integers(-2, 500) | st.integers() | st.floats() | st.text(max_size=5)
size_names = st.sampled_from(["height", "width", "shortest_edge", "longest_edge", "max_height", "type"])
values = st.recursive(
    leaves, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(size_names, inner), max_leaves=6
)
OTHER_KEYS = "size image_processor processor_class auto_map default_to_square model_type imgsz stride"
OTHER_KEYS += " Preprocess pretrained_cfg input_size crop_pct model_config Compose args channels format"


FITTING = {"LlavaNextImageProcessor": {"size": 336, "crop_size": 336}}


def loads_or_refuses(*contents):
    with suppress(InputError):
        recipe = load(*contents)
        said(recipe)
        assert recipe.plan_one((640, 480)).tokens >= 0


@pytest.mark.slow
@settings(max_examples=300)
@given(st.sampled_from(CLASSES), st.data())
def test_any_values_load_or_are_refused(name, data):
    keys = st.sampled_from([*load({"image_processor_type": name, **FITTING.get(name, {})}).declared])
    config = data.draw(st.dictionaries(keys | st.sampled_from(OTHER_KEYS.split()), values, max_size=3))
    loads_or_refuses({"image_processor_type": name, **config})
    loads_or_refuses(config)


@settings(max_examples=300)
@given(st.sampled_from([PADDLE, PRINTED, WRITTEN]), st.integers(0, 250), st.integers(0, 9), st.data())
def test_damaged_text_loads_or_is_refused(text, start, length, data):
    inserted = data.draw(st.text("()[]{}:,=-!&*<>.'\"\\ \n019eaif\0", max_size=4))
    loads_or_refuses(text[:start] + inserted + text[start + length :])


@pytest.mark.parametrize(
    ("stem", "shape"),
    [
        ("Blip", (1, 3, 384, 384)),
        ("DeiT", (1, 3, 224, 224)),
        ("OwlViT", (1, 3, 768, 768)),
        ("GroundingDINO", (1, 3, 800, 1066)),
        ("Qwen2_5_VL", (34 * 46, 1176)),
    ],
)
def test_a_kindred_class_has_its_own_defaults(stem, shape):
    recipe = load(image_config(stem))
    assert recipe.shape(recipe.plan_one((640, 480))) == shape
    assert set(recipe.origins.values()) == {"default"}


def test_llava_1_5_names_clip_and_its_processor_counts_the_tokens():
    image = image_config("CLIP", size=336, crop_size=336, processor_class="LlavaProcessor")
    processor = {
        "patch_size": 14,
        "num_additional_image_tokens": 1,
        "vision_feature_select_strategy": "default",
    }
    assert load(image, processor).plan_one((640, 480)).tokens == 24 * 24
    assert load(image, processor, vision_feature_select_strategy="full").plan_one((9, 9)).tokens == 577
    assert load(image, processor, do_pad=True).plan_one((640, 480)).padding_share == 0.25
    assert "Add processor_config.json" in said(load(image))


def test_an_ultralytics_classifier_crops_the_centre():
    square, oblong = (load(f"task: classify\nstride: 1\nimgsz: {size}") for size in (224, [100, 200]))
    assert (square.plan_one((640, 480)).resized.at(0), canvas(square)) == ((298, 224), (224, 224))
    assert oblong.plan_one((640, 480)).resized.at(0) == (200, 100)


def test_files_from_memory_load_again_once_saved(tmp_path):
    processor = {"processor_class": "Idefics3Processor", "image_seq_len": 9}
    recipe = load(processor, image_config("Idefics3"))
    for file in recipe.files:
        (tmp_path / file.name).write_bytes(file.data)
    assert load_recipe(tmp_path / recipe.name).settings == recipe.settings
    assert recipe.settings["image_seq_len"] == 9


def test_a_nested_block_beats_only_a_file_of_the_usual_name(tmp_path):
    nested = {"image_processor": image_config("ViT", size=200)}
    (tmp_path / "processor_config.json").write_text(json.dumps(nested))
    for name, side in (("preprocessor_config.json", 200), ("edited.json", 100)):
        (tmp_path / name).write_text(json.dumps(image_config("ViT", size=100)))
        assert canvas(load_recipe(tmp_path / name)) == (side, side)


@pytest.mark.parametrize(
    ("model_type", "stem"),
    [("rt_detr", "RTDetr"), ("grounding-dino", "GroundingDino"), ("qwen2_5_vl", "Qwen2VL"), ("swin", "ViT")],
)
def test_a_model_type_names_the_class(model_type, stem):
    assert f"it is {stem}ImageProcessor" in said(load({"do_resize": True}, {"model_type": model_type}))
