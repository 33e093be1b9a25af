"""Measured code as a model: in each feature, over many sizes, and when no plan describes it."""

import json
import pickle
import random

import cv2
import numpy as np
import pytest
from PIL import Image, ImageChops, ImageEnhance, ImageFilter, ImageOps
from preprocessing import centre_crop, letterbox, normalised, qwen, tiler

import geomviz as gv
from geomviz.core import progress
from geomviz.rules import Flip, QuarterTurn

SIZE = (211, 137)
PHOTO = np.random.default_rng(0).integers(0, 256, (137, 211, 3), np.uint8)


def says_measured(result):
    return any("measured" in finding.text for finding in result.findings)


def counted(function):
    def counting(image):
        counting.calls += 1
        return function(image)

    counting.calls = 0
    return counting


def test_the_tensor_is_the_codes_own():
    assert np.array_equal(
        gv.measure(letterbox, takes="bgr").tensor(PHOTO), letterbox(PHOTO[..., ::-1].copy())
    )


def test_code_that_works_in_place_spoils_nothing():
    buffer = np.zeros((137, 211, 3), np.uint8)

    def reusing(image):
        buffer[:] = image
        image.paste("red", (0, 0, 99, 99))
        return buffer

    image, model = Image.fromarray(PHOTO), gv.measure(reusing)
    tensor = model.tensor(image)
    assert model.plan_one(SIZE).kept().tolist() == [[0, 0, *SIZE]]
    assert np.array_equal(tensor, PHOTO) and np.array_equal(image, PHOTO)


def test_a_path():
    model = gv.measure(lambda path: cv2.imread(path)[5:], takes="path")
    assert (model.plan_one(SIZE).kept().tolist(), model.output.channel_order) == ([[0, 5, *SIZE]], "BGR")


@pytest.mark.parametrize("view", ["canvas", "tiles", "motion"])
def test_crops_draws_each_view(view, tmp_path):
    report = gv.crops(SIZE, lambda image: tiler(ImageOps.mirror(image)), boxes=[(0, 0, 211, 68.5)], view=view)
    report.save(tmp_path / "figure.svg")
    assert (tmp_path / "figure.svg").stat().st_size and says_measured(report.result)
    assert report.to_dict()["boxes"][0]["at_model"] == pytest.approx([0, 0, 192, 64])
    assert report.to_dict()["shape"] == [7, 3, 64, 64]


def test_it_agrees_with_the_preset_that_it_copies():
    model, preset = gv.measure(letterbox, takes="bgr"), gv.load_recipe("yolo", imgsz=128)
    result = gv.compare(model_a=preset, model_b=model, image=PHOTO).result
    assert says_measured(result) and all(aspect.same for aspect in result.aspects)


@pytest.mark.parametrize(
    ("other", "aspect"),
    [(ImageOps.mirror, "Mirror"), (lambda image: image.convert("L").convert("RGB"), "Also")],
)
def test_compare_names_what_only_code_does(other, aspect):
    result = gv.compare(model_a=lambda image: image, model_b=other, image=PHOTO).result
    assert [one.name for one in result.aspects if not one.same] == [aspect]


def test_diagnose_boxes_undoes_a_mirrored_letterbox():
    model = gv.measure(lambda pixels: letterbox(pixels[:, ::-1]), takes="bgr")
    truth = [20, 30, 90, 100]
    on_canvas = [(211 - 90) * 128 / 211, 22 + 30 * 83 / 137, (211 - 20) * 128 / 211, 22 + 100 * 83 / 137]
    result = gv.diagnose_boxes([on_canvas], image=SIZE, model=model, truth=truth).result
    assert result.readings[0].boxes.xyxy[0] == pytest.approx(truth, abs=0.01) and says_measured(result)


def test_diagnose_tokens_finds_swapped_merging():
    result = gv.diagnose_tokens(SIZE, model=qwen, got=4 * 40).result
    assert result.ours.tokens == 40 and "merg" in result.causes[0].text and says_measured(result)


def test_diagnose_tensor_finds_swapped_channels(tmp_path):
    model = gv.measure(centre_crop)
    np.save(tmp_path / "dump.npy", centre_crop(Image.merge("RGB", _cat().split()[::-1])))
    result = gv.diagnose_tensor(tmp_path / "dump.npy", image="example:cat", model=model).result
    assert result.comparison.verdict == "fault" and says_measured(result)
    assert any("BGR" in finding.text for finding in result.comparison.differences)


def _cat():
    from geomviz.pixels import examples

    return examples.photo("example:cat").image()


def test_audit_measures_each_size_once(tmp_path, monkeypatch):
    sizes = [(200, 100), (100, 200), (200, 100)]
    images = [{"id": n, "file_name": f"{n}.jpg", "width": w, "height": h} for n, (w, h) in enumerate(sizes)]
    boxes = [
        {"id": n, "image_id": n, "category_id": 1, "bbox": [150 * (n == 2), 40, 40, 40]} for n in range(3)
    ]
    file = tmp_path / "coco.json"
    file.write_text(
        json.dumps({"images": images, "annotations": boxes, "categories": [{"id": 1, "name": "a"}]})
    )
    monkeypatch.setattr(progress, "_EVERY", 0)
    function, told = counted(centre_crop), []
    with progress.listening(lambda words, _: told.append(words), patience=0):
        result = gv.audit(file, model=gv.measure(function)).result
    assert result.flags["cropped-away"].tolist() == [True, False, True] and says_measured(result)
    assert "Measuring sizes: 0 of 2" in told and function.calls <= 2 * 12


def test_sizes_with_other_grids_and_a_refusal_share_a_plan():
    def picky(image):
        assert image.width > 50, "too {narrow}"
        return tiler(image)

    function = counted(picky)
    model = gv.measure(function)
    plan = model.plan([(211, 137), (40, 40), (90, 200), (211, 137), (0, 5)])
    assert plan.refused.tolist() == [False, True, False, False, True]
    assert plan.grid[[0, 2, 3]].tolist() == [[2, 3], [2, 1], [2, 3]]
    assert plan.to_model([[211, 137], [0, 0], [90, 200], [0, 0], [0, 0]])[[0, 2]].tolist() == [
        [192, 128],
        [64, 128],
    ]
    assert "too {narrow}" in plan.refusal(1) and "40×40" in plan.refusal(1)
    calls = function.calls
    model.plan_one((90, 200))
    assert function.calls == calls


def test_a_report_of_a_lambda_is_pickled_with_its_plan():
    report = gv.crops(SIZE, lambda image: image.resize((30, 20)))
    copy = pickle.loads(pickle.dumps(report))
    assert copy.to_dict() == report.to_dict()
    with pytest.raises(gv.InputError, match="pickled"):
        copy.result.recipe.tensor(SIZE)


def test_one_draw_of_an_augmentation_and_the_generators_are_as_before():
    def augment(image):
        left, top = random.randrange(100), np.random.randint(50)  # noqa: NPY002
        return image.crop((left, top, left + 64, top + 64))

    before = random.getstate(), np.random.get_state()[1].tolist()  # noqa: NPY002
    for seed in (0, 5):
        plan = gv.measure(augment, seed=seed).plan_one(SIZE)
        expected = [random.Random(seed).randrange(100), np.random.RandomState(seed).randint(50)]
        assert plan.kept()[0, :2].tolist() == expected
        assert "one draw" in plan.findings()[-1].text
    assert (random.getstate(), np.random.get_state()[1].tolist()) == before  # noqa: NPY002


def test_a_draw_that_changes_nothing_is_no_warning():
    plan = gv.measure(lambda image: image if random.random() < 1 else None).plan_one(SIZE)
    assert {finding.level for finding in plan.findings()} == {"note"}


def test_a_generator_of_its_own_is_called_random():
    own = np.random.default_rng(0)
    with pytest.raises(gv.InputError, match=r"211×137\. It is random"):
        gv.measure(lambda pixels: pixels[own.integers(60) :][:64], takes="rgb").plan_one(SIZE)


def trimmed(image, colour):
    box = ImageChops.difference(image, Image.new("RGB", image.size, colour)).getbbox()
    return image.crop(box).resize((64, 64))


@pytest.mark.parametrize(
    "function",
    [
        lambda image: trimmed(image, "black"),
        lambda image: trimmed(image, "white"),
        lambda image: trimmed(image, image.getpixel((0, 0))),
        lambda image: (np.asarray(image) - np.mean(image)) / (np.std(image) + 1),
        lambda image: np.asarray(image) / np.max(image),
        lambda image: ImageOps.autocontrast(image.resize((64, 64))),
        lambda image: ImageEnhance.Contrast(image).enhance(0.7),
        ImageOps.equalize,
    ],
)
def test_code_that_depends_on_content_is_told_so(function):
    with pytest.raises(gv.InputError, match=r"cannot be measured at 211×137\..*content"):
        gv.measure(function).plan_one(SIZE)


@pytest.mark.parametrize(
    "function",
    [
        lambda image: image.rotate(3),
        lambda image: image.rotate(0.6, Image.BILINEAR),
        lambda image: image.point(lambda level: 255 * (level / 255) ** 0.5),
        lambda image: image.filter(ImageFilter.GaussianBlur(6)),
        lambda image: image.convert("YCbCr"),
        lambda image: np.roll(image, 40, axis=1),
        lambda image: (
            np.asarray(image) * (np.add.outer(np.arange(137) // 9 != 3, np.arange(211) // 9 != 4))[..., None]
        ),
        lambda image: [image.crop((x, y, x + 64, y + 64)) for x, y in ((0, 0), (99, 0), (40, 60))],
    ],
)
def test_what_no_plan_holds_gets_no_plan(function):
    with pytest.raises(gv.InputError, match="cannot be measured"):
        gv.measure(function).plan_one(SIZE)


@pytest.mark.parametrize(
    ("wrap", "shape"),
    [
        (lambda tensor: (tensor, 0.5, (0, 12)), (3, 137, 211)),
        (lambda tensor: {"mask": np.ones((999, 999)), "inputs": {"x": tensor}}, (3, 137, 211)),
        (lambda tensor: [tensor], (1, 3, 137, 211)),
        (lambda tensor: tensor.astype(np.float16)[None, None], (1, 1, 3, 137, 211)),
    ],
)
def test_the_tensor_is_found_in_what_is_returned(wrap, shape):
    assert gv.crops(SIZE, lambda image: wrap(normalised(image))).result.shape == shape


def test_tokens_from_input_ids():
    ids = np.array([[0] * 40 + [1, 7] + [32000] * 9 + [5] + [32000] * 9])
    outputs = {"input_ids": ids, "attention_mask": (ids != 0) * 1}
    assert gv.crops(SIZE, lambda image: {**outputs, "pixel_values": normalised(image)}).result.tokens == 18
    assert gv.crops(SIZE, normalised).result.tokens is None


def test_the_rules_for_flips_and_turns_save_and_match_pillow(tmp_path):
    gv.save_recipe(
        gv.Recipe.of([QuarterTurn("other"), Flip()]).with_output(packing="HWC"), tmp_path / "p.json"
    )
    recipe = gv.load_recipe(tmp_path / "p.json")
    np.testing.assert_allclose(recipe.tensor(PHOTO) * 255, PHOTO.swapaxes(0, 1), atol=1e-3)
    assert recipe.plan_one(SIZE).to_model([[1, 2, 30, 40]]).tolist() == [[2, 1, 40, 30]]
