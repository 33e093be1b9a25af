"""Deployment files against their libraries.

deployed.jsonl holds what open_clip 4.3, torchvision 0.29, MMCV 2.2, MMDetection 3.3, MMYOLO 0.6,
PaddleOCR 2.10 and PaddleX 3.8 made of `picture`: the shape, the mean, and six values at seeded places.
"""

import json
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import geomviz as gv
from geomviz.core.files import File
from geomviz.workspace.models import OwnModel

RECORDED = [*map(json.loads, Path(__file__).with_name("deployed.jsonl").read_text().splitlines())]
NVINFER = """# a detector
[property]
net-scale-factor=0.5
offsets=10;20;30
model-color-format=1
infer-dims=3;368;640
maintain-aspect-ratio=1
symmetric-padding=1

[class-attrs-all]
topk=50
"""
NVINFER_YAML = "property:\n" + "".join(f"  {line.replace('=', ': ')}\n" for line in NVINFER.split("\n")[2:8])


def load(text, name="config.txt", **overrides):
    return gv.load_recipe(File(name, text.encode()), **overrides)


def picture(width, height):
    y, x = np.mgrid[:height, :width]
    planes = [(x * 7 + y * 3) % 256, (x * x // 9 + y * 5) % 256, (x * 2 + y * y // 7) % 200]
    return np.stack(planes, -1).astype(np.uint8)


@pytest.mark.parametrize("case", RECORDED, ids=lambda case: case["name"])
def test_the_tensor_is_the_librarys(case):
    recipe = load(case["text"])
    for result in case["results"]:
        tensor = recipe.tensor(picture(*result["size"]))
        assert list(tensor.shape) == result["shape"]
        level = recipe.output.rescale / min(recipe.output.std)
        # Other builds of Pillow and OpenCV may round a pixel the other way.
        picks = np.random.default_rng(0).integers(tensor.size, size=6)
        assert tensor.ravel()[picks] == pytest.approx(result["values"], abs=1.01 * level)
        assert tensor.mean(dtype=np.float64) == pytest.approx(result["mean"], abs=0.05 * level)


@pytest.mark.parametrize("text", [*(case["text"] for case in RECORDED), NVINFER], ids=lambda _: "")
def test_a_pipeline_file_and_a_link_keep_all(text, tmp_path):
    recipe = load(text)
    gv.save_recipe(recipe, tmp_path / "own.json")
    linked = OwnModel.of_pipeline(OwnModel.of(recipe).pipeline).recipe
    for again in (gv.load_recipe(tmp_path / "own.json"), linked):
        for key in ("rules", "output", "settings", "origins", "findings"):
            assert getattr(again, key) == getattr(recipe, key)


def nvinfer_content(width, height, to_width, to_height):
    """As gstnvinfer.cpp's get_converted_buffer: even sides, truncation, and the odd pixel last."""
    width, height = width & ~1, height & ~1
    fits = to_width * height / width <= to_height
    w, h = (to_width, to_width * height // width) if fits else (to_height * width // height, to_height)
    return [(to_width - w) // 2, (to_height - h) // 2, (to_width - w) // 2 + w, (to_height - h) // 2 + h]


@pytest.mark.parametrize("text", [NVINFER, NVINFER_YAML, NVINFER.replace("=", " = ").replace("\n", "\r\n  ")])
def test_nvinfer(text):
    recipe, sizes = load(text), np.random.default_rng(0).integers(40, 3000, (300, 2)).tolist()
    assert recipe.plan(sizes).content().round(6).tolist() == [
        nvinfer_content(*size, 640, 368) for size in sizes
    ]
    tensor = recipe.tensor(np.full((100, 100, 3), (200, 100, 50), np.uint8))
    assert tensor[0, :, 184, 320].tolist() == [(50 - 10) / 2, (100 - 20) / 2, (200 - 30) / 2]
    assert tensor[0, :, 0, 0].tolist() == [-5, -10, -15]


def test_nvinfer_stretches_by_default_and_takes_its_own_spellings():
    recipe = load("[property]\nuff-input-dims=3;300;400;0\nnetwork-input-order=1")
    assert recipe.tensor((64, 64)).shape == (1, 300, 400, 3) and recipe.output.rescale == 1
    assert load("[property]\ngpu-id=0", **{"infer-dims": "3;32;64"}).tensor((9, 9)).shape == (1, 3, 32, 64)


def test_a_patch_size_as_people_save_it():
    assert load('{"vision_cfg": {"patch_size": 16.0}}').settings["patch_size"] == 16


def test_a_recognisers_alphabet_is_no_obstacle():
    text = next(case["text"] for case in RECORDED if "mobile_rec" in case["text"])
    alphabet = "".join(f"  - {chr(0x4E00 + n)}\n" for n in range(20_000)) + "  - =\n  - <<\n" * 9000
    recipe = load(f"{text}PostProcess:\n  character_dict:\n{alphabet}  name: CTCLabelDecode\n")
    assert recipe.plan_one((9000, 48)).canvas.size.at(0) == (3200, 48)


@pytest.mark.parametrize(
    ("model", "size", "inputs"),
    [
        ("ppyoloe", "1500x1000", {"im_shape": [640, 640], "scale_factor": [640 / 1000, 640 / 1500]}),
        ("paddle-faster-rcnn", "640x480", {"im_shape": [800, 1067], "scale_factor": [800 / 480] * 2}),
        ("yolo", "640x480", {}),
    ],
)
def test_paddles_other_inputs(model, size, inputs):
    report = gv.crops(size, model)
    assert report.to_dict()["other_inputs"] == inputs
    assert any("scale_factor" in finding.text for finding in report.result.findings) == bool(inputs)


def test_taos_nvinfer_keys_need_no_group():
    bare, whole = load(NVINFER.replace("[property]\n", "")), load(NVINFER)
    assert (bare.rules, bare.output) == (whole.rules, whole.output)


def test_a_printed_preprocess_cfg():
    recipe = load("{'size': (64, 96), 'mode': 'RGB', 'resize_mode': 'squash', 'fill_color': 0}")
    assert (recipe.family, recipe.tensor((50, 50)).shape) == ("OpenClip", (3, 64, 96))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[property]\nonnx-file=a.onnx", "no infer-dims"),
        (NVINFER.replace("format=1", "format=2"), "RGB and BGR"),
        (NVINFER.replace("offsets=10;20;30", "mean-file=mean.ppm"), "mean-file"),
        (NVINFER.replace("offsets=", "offsets "), "Line 4"),
        ("infer-dims=3;8;8\noffsets 1", "Line 2"),
        ("[primary-gie]\nconfig-file=pgie.txt", "config-file names"),
        ("[property]\nnetwork-input-shape=1;3;64;64", "nvdspreprocess"),
        ("PreProcess:\n  transform_ops:\n  - SVTRRecResizeImg: null", "step 'SVTRRecResizeImg'"),
        ("PreProcess:\n  transform_ops:\n  - NormalizeImage: {scale: exit()}", "scale is 'exit"),
        ("ResNet50_Weights.DEFAULT.transforms()", r"print\(weights.transforms\(\)\)"),
        ("Compose([ToDtype(scale=True)])", "ToDtype in that place"),
        ('{"model_cfg": {}, "preprocess_cfg": {"resize_mode": "fit"}}', "shortest, longest, squash"),
    ],
)
def test_refusals_name_the_cause(text, message):
    with pytest.raises(gv.InputError, match=message):
        load(text)


@settings(max_examples=600)
@given(st.sampled_from([NVINFER, NVINFER_YAML, *(case["text"] for case in RECORDED)]), st.data())
def test_damaged_text_loads_or_is_refused(text, data):
    start, length = data.draw(st.integers(0, len(text))), data.draw(st.integers(0, 9))
    inserted = data.draw(st.text("()[]{}:,=-;*.'\" \n019eaif", max_size=4))
    with suppress(gv.InputError):
        recipe = load(text[:start] + inserted + text[start + length :])
        assert min(recipe.plan_one((640, 480)).canvas.size.at(0)) > 0
