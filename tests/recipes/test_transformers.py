"""Every class of transformers from a config alone, against what `python -m benchmarks.fidelity` recorded."""

import json
import pickle

import numpy as np
import PIL
import pytest
from PIL import Image
from sweeps import sampled

import geomviz as gv
from benchmarks.fidelity import vectors
from geomviz.core.files import File
from geomviz.formats.configs.huggingface import CLASSES
from geomviz.formats.pipelines import write_pipeline
from geomviz.geometry.views import views

RECORDED = {row["name"]: row for row in map(json.loads, vectors.PATH.read_text().splitlines())}


def loaded(stem, **values):
    return vectors.loaded({"image_processor_type": f"{stem}ImageProcessor", **values})


@pytest.mark.parametrize("name", sampled(RECORDED, 5))
def test_it_equals_the_real_processor(name):
    for case in RECORDED[name]["cases"]:
        recipe = vectors.loaded(RECORDED[name]["config"] | case["change"])
        plan = recipe.plan([row[:2] for row in case["sizes"]])
        for row, (width, height, shape, tokens, *digest) in enumerate(case["sizes"]):
            where = case["change"], width, height
            assert (None if plan.refused[row] else list(recipe.shape(plan, row))) == shape, where
            assert tokens in (None, plan.tokens[row]), where
            if digest:
                got = vectors.digest(recipe.tensor(vectors.noise((width, height))))
                # The recording is Pillow 13's. Pillow 12 has its two passes in another order.
                values = 1 if PIL.__version__.startswith("12.") else None
                atol = vectors.level(recipe) * vectors.tolerance(recipe)
                np.testing.assert_allclose(got[:values], digest[0][:values], 1e-4, atol, err_msg=str(where))


@pytest.mark.parametrize("name", RECORDED)
def test_its_defaults_are_the_real_ones_and_it_can_be_saved(name):
    config = RECORDED[name]["config"]
    recipe = vectors.loaded(config)
    named = {key: config[key] for key in ("image_processor_type", "image_seq_length") if key in config}
    bare = vectors.loaded(named)
    assert (bare.rules, bare.output) == (recipe.rules, recipe.output)
    assert not [finding.text for finding in recipe.findings if "ignores" in finding.text]
    assert gv.load_recipe(File(recipe.name, write_pipeline(recipe))) == recipe
    assert pickle.loads(pickle.dumps(recipe)) == recipe


def test_every_class_is_recorded_but_those_that_transformers_does_not_run_as_they_are():
    others = {name.removesuffix("ImageProcessor") for name in CLASSES} - RECORDED.keys()
    assert others == {"Ernie4_5_VL_Moe", "LlavaNext", "Phi3V", "Phi4MM", "Qwen2_5_VL"}
    assert len(RECORDED) > 100


@pytest.mark.parametrize(
    ("stem", "key", "value"),
    [("SuperPoint", "do_grayscale", True), ("Eomt", "do_split_image", True), ("Sam2", "resample", 0)],
)
def test_a_key_that_is_not_modelled_is_refused_by_name(stem, key, value):
    with pytest.raises(gv.InputError, match=f"{key} is"):
        loaded(stem, **{key: value})


def test_a_key_that_the_class_does_not_read_is_named_and_is_no_setting():
    recipe = loaded("Segformer", do_center_crop=True, crop_size=100)
    assert recipe.tensor((64, 48)).shape == (1, 3, 512, 512)
    assert "ignores do_center_crop and crop_size" in recipe.findings[0].text
    assert "do_center_crop" not in recipe.settings


def test_an_unknown_class_is_told_how_to_measure_it():
    with pytest.raises(
        gv.InputError, match=r"'NougatImageProcessor'.*--model py:load\.py:processor"
    ) as error:
        loaded("Nougat")
    assert len(str(error.value)) < 320


@pytest.mark.parametrize(
    ("values", "model", "views"),
    [
        ({}, {}, 1),
        ({"crop_to_patches": False, "processor_class": "GotOcr2Processor"}, {}, 1),
        ({"crop_to_patches": False}, {"model_type": "got_ocr2"}, 1),
        ({"crop_to_patches": True}, {}, 3),
        ({"crop_to_patches": False, "processor_class": "InternVLProcessor"}, {}, 3),
        ({"crop_to_patches": False}, {"model_type": "internvl"}, 3),
    ],
)
def test_got_ocr2_is_tiled_only_if_the_file_or_its_processor_says_so(tmp_path, values, model, views):
    config = {"image_processor_type": "GotOcr2ImageProcessor", **values}
    (tmp_path / "preprocessor_config.json").write_text(json.dumps(config))
    (tmp_path / "config.json").write_text(json.dumps({"architectures": [], **model}))
    recipe = gv.load_recipe(tmp_path)
    assert recipe.shape(recipe.plan_one((768, 384))) == (views, 3, 384, 384)


def test_phi4s_own_code_reads_only_dynamic_hd_and_resizes_with_pillow():
    recipe, image = loaded("Phi4MM", dynamic_hd=2, size=224, audio_feat_stride=1), vectors.noise((1792, 896))
    tiles = np.asarray(image.resize((896, 448), Image.Resampling.BILINEAR)) / 127.5 - 1
    np.testing.assert_allclose(np.hstack(recipe.tensor(image)[0, 1:].transpose(0, 2, 3, 1)), tiles, atol=1e-6)
    assert recipe.plan_one(image.size).tokens == [256 + 1 + 16 * 32 + 16 + 16]


def test_deepseek_ocr_has_a_tensor_for_each_of_its_inputs():
    recipe, image = loaded("DeepseekOcr2", size=64, tile_size=32), vectors.noise((100, 50))
    assert [view.size for view in views(recipe.plan_one(image.size))] == [(64, 64), (32, 32), (32, 32)]
    assert recipe.tensor(image).shape == (1, 3, 64, 64)
    local = recipe.with_settings(tensor="pixel_values_local")
    tiles = np.asarray(image.resize((64, 32), Image.Resampling.BICUBIC)) / 127.5 - 1
    np.testing.assert_allclose(np.hstack(local.tensor(image).transpose(0, 2, 3, 1)), tiles, atol=1e-6)
    assert "no tiles" in local.plan([(32, 20)]).refusal()


def test_idefics2_gives_the_odd_pixel_to_the_later_quarters():
    plan = loaded("Idefics2", do_image_splitting=True).plan_one((901, 801))
    assert [view.size for view in views(plan)] == [(450, 400), (451, 400), (450, 401), (451, 401), (901, 801)]
    assert views(plan)[3].mapping.points([450, 400]).tolist() == [[0, 0]]
    assert plan.tokens == [5 * 64]


def test_llama4_fits_in_single_precision():
    """From transformers' get_max_res_without_distortion. In doubles they are 1511 and 2016 wide."""
    plan = loaded("Llama4").plan([(2844, 1896), (4860, 1620)])
    assert plan.resized.stacked().tolist() == [[1512, 1008], [2015, 672]]
