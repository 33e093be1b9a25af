import cv2
import numpy as np
import pytest
from PIL import Image, ImageFilter
from sweeps import sampled

import geomviz as gv
from benchmarks.ports import models
from geomviz.differences.difference import levels_text
from geomviz.pixels import examples

PHOTO = examples.photo("example:coffee").image()


def letterbox(resized=None, top=106, pad=114):
    """What Ultralytics makes of the 600x400 photo."""
    canvas = np.full((640, 640, 3), pad, np.uint8)
    canvas[top : top + 427] = cv2.resize(np.asarray(PHOTO), (640, 427)) if resized is None else resized
    return canvas


def planes(pixels):
    return (pixels.transpose(2, 0, 1)[None] / np.float32(255)).copy()


def compared(dump, model="yolo", **options):
    comparison = gv.diagnose_tensor(dump, image=PHOTO, model=model, **options).to_dict()["comparison"]
    return comparison["verdict"], " ".join(comparison["differences"])


def scratched():
    pixels = letterbox()
    pixels[300:330, 200:260] = 0
    return pixels


def one_row_short():
    pixels = letterbox()
    pixels[106:533] = 114
    pixels[107:533] = cv2.resize(np.asarray(PHOTO), (640, 426))
    return pixels


def one_value_off():
    pixels = letterbox()
    pixels[401, 333, 1] ^= 16
    return pixels


@pytest.mark.parametrize(
    ("make", "verdict", "words"),
    sampled(
        [
            (lambda: planes(letterbox()), "identical", "Every value equals"),
            (
                lambda: planes(letterbox(PHOTO.resize((640, 427), Image.Resampling.BILINEAR))),
                "noise",
                "other rounding",
            ),
            (
                lambda: planes(letterbox(PHOTO.resize((640, 427), Image.Resampling.NEAREST))),
                "fault",
                "nearest",
            ),
            (lambda: planes(letterbox()).astype(np.float16), "fault", "The values are float16"),
            (lambda: planes(letterbox()).astype(">f4"), "fault", "big-endian"),
            (lambda: planes(letterbox().view(np.int8)), "fault", "signed bytes"),
            (lambda: letterbox(), "fault", "only if the runtime converts them. Nothing else differs"),
            (lambda: planes(one_row_short()), "fault", "The height is truncated: 426"),
            (lambda: planes(letterbox(top=107)), "fault", "odd pixel of padding"),
            (lambda: planes(letterbox(pad=115)), "fault", "The padding is grey 115"),
            (lambda: planes(letterbox()[..., ::-1]), "fault", "exchanged. Nothing else differs"),
            (lambda: planes(letterbox()) * np.float32(255 / 256), "fault", "divided by 256"),
            (lambda: planes(letterbox()) ** 2.2, "fault", "gamma"),
            (lambda: planes(letterbox()[96:544]), "fault", "640×448"),
            (lambda: planes(one_value_off()), "fault", "They lie in row 401 and column 333."),
        ],
        2,
    ),
)
def test_noise_is_told_from_faults(make, verdict, words):
    found, differences = compared(make().tobytes())
    assert found == verdict
    assert words in differences


def small_vit(resize=None, values=lambda pixels: pixels / 127.5 - 1, photo=PHOTO):
    pixels = (resize or models.pillow(models.BILINEAR))(np.asarray(photo), (96, 96))
    tensor = values(pixels.astype(np.float32)).transpose(2, 0, 1)[None].copy()
    return gv.diagnose_tensor(tensor, image=PHOTO, model="vit", settings={"size": 96}).to_dict()


def in_floats(pixels, size):
    planes = (Image.fromarray(plane.astype(np.float32)) for plane in pixels.transpose(2, 0, 1))
    return np.dstack([plane.resize(size, Image.Resampling.BILINEAR) for plane in planes])


@pytest.mark.parametrize(
    ("options", "steps"),
    [
        ({"resize": in_floats}, []),
        ({"resize": in_floats, "values": lambda p: np.floor(p) / 127.5 - 1}, []),
        ({"resize": in_floats, "values": lambda p: p / 128 - 1}, ["normalisation"]),
        ({"resize": in_floats, "values": lambda p: (np.rint(p) - 127) / 127.5}, ["normalisation"]),
        ({"resize": models.opencv(cv2.INTER_LINEAR)}, ["resampler"]),
        (
            {"resize": models.opencv(cv2.INTER_AREA), "values": lambda p: p[..., ::-1] / 255},
            ["resampler", "channel-order", "normalisation"],
        ),
    ],
)
def test_a_slip_as_small_as_rounding_is_still_named(options, steps):
    comparison = small_vit(**options)["comparison"]
    assert (comparison["steps"], comparison["explained"]) == (steps, True)
    assert comparison["verdict"] == ("fault" if steps else "noise")


def test_the_reading_takes_the_numbers_that_were_proven():
    reading = small_vit(values=lambda pixels: pixels / 128 - 1)["readings"][0]
    assert reading["scale"] == pytest.approx([1 / 128] * 3, rel=1e-4)


@pytest.mark.parametrize(
    "options",
    [
        {"photo": PHOTO.rotate(2)},
        {"photo": PHOTO.filter(ImageFilter.GaussianBlur(6))},
        {"photo": examples.photo("example:cat").image()},
        {"values": lambda pixels: np.random.default_rng(0).random(pixels.shape, np.float32)},
    ],
)
def test_what_no_step_gives_has_no_explanation(options):
    comparison = small_vit(**options)["comparison"]
    assert (comparison["verdict"], comparison["steps"], comparison["explained"]) == ("fault", [], False)
    assert "no explanation" in comparison["differences"][0]


@pytest.mark.parametrize(
    ("values", "words"),
    [
        (np.zeros_like, "Every value is 0"),
        (
            lambda pixels: pixels.clip(60, 180) / 127.5 - 1,
            "Likely: the picture is in place, and its values are clamped",
        ),
        (
            lambda pixels: 2 * (pixels / 255) ** 2.2 - 1,
            "Likely: the picture is in place, and its tones follow a curve",
        ),
    ],
)
def test_a_symptom_comes_first_and_is_not_called_explained(values, words):
    comparison = small_vit(values=values)["comparison"]
    assert (comparison["steps"], comparison["explained"]) == (["values"], False)
    assert comparison["differences"][0].startswith(words)


@pytest.mark.parametrize("raw", [False, True])
def test_spare_patches_are_not_taken_for_a_larger_picture(raw):
    dump = np.pad(models.qwen(PHOTO, most=40_000), [(0, 12), (0, 0)])
    answer = gv.diagnose_tensor(
        dump.tobytes() if raw else dump, image=PHOTO, model="qwen2-vl", settings={"max_pixels": 40_000}
    ).to_dict()
    assert answer["comparison"]["steps"] == ["layout"]
    assert "12 more at its end" in answer["comparison"]["differences"][0]
    assert (answer["readings"][0]["width"], answer["readings"][0]["height"]) == (224, 140)


def test_one_level_is_singular():
    assert [levels_text(n) for n in (0.98, 1.5, 2)] == ["1 level", "1.5 levels", "2 levels"]


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"stack": lambda frames: np.stack([frames[0], 0 * frames[0]])}, "The second frame is all zeros"),
        ({"order": (1, 4, 2, 5, 0, 7, 3, 6)}, "the axes are (frame, channel, y, x)"),
    ],
)
def test_every_value_of_a_patch_counts(options, words):
    dump = models.qwen(PHOTO, most=40_000, **options)
    answer = gv.diagnose_tensor(dump, image=PHOTO, model="qwen2-vl", settings={"max_pixels": 40_000})
    comparison = answer.to_dict()["comparison"]
    assert words in comparison["differences"][0]
    assert comparison["explained"] and comparison["max_error"] > 50


def test_a_crop_of_a_photo_is_found_to_the_pixel():
    dump = models.centre_crop(PHOTO, edge=150, side=96, start=lambda spare: spare // 5)
    settings = {"size": {"shortest_edge": 96}, "crop_size": 96}
    answer = gv.diagnose_tensor(dump, image=PHOTO, model="clip", settings=settings).to_dict()
    assert answer["comparison"]["explained"]
    assert answer["readings"][0]["source_rect"] == [-25, -10, 200, 140]


@pytest.mark.parametrize("order", [slice(None), slice(None, None, -1)])
def test_slices_are_compared(order):
    model = gv.load_recipe("yolo", imgsz=64).sliced(400)
    verdict, differences = compared(model.tensor(PHOTO)[:, order], model)
    assert (verdict, "BGR" in differences) == (("fault", True) if order.step else ("identical", False))


def test_the_error_map_shows_where():
    error = gv.diagnose_tensor(planes(scratched()), image=PHOTO, model="yolo").result.comparison.error
    rows, columns = np.nonzero(error > 0.1)
    assert (rows.min(), rows.max(), columns.min(), columns.max()) == (300, 329, 200, 259)


def test_the_code_gives_the_right_tensor(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    np.save("input.npy", letterbox()[..., ::-1].reshape(1, 3, 640, 640))
    scope = {}
    exec(gv.diagnose_tensor("input.npy", image=PHOTO, model="yolo").to_dict()["readings"][0]["code"], scope)
    assert scope["fixed"].flags.c_contiguous
    np.testing.assert_allclose(scope["fixed"], planes(letterbox()), atol=1e-6, strict=True)


def test_the_code_says_what_it_leaves_wrong():
    assert "# the model's values" in small_vit(values=lambda p: p[..., ::-1] / 256)["readings"][0]["code"]
    assert "levels off" in small_vit(resize=models.opencv(cv2.INTER_NEAREST))["readings"][0]["code"]


@pytest.mark.parametrize("model", ["clip", "qwen2.5-vl", "llava-next"])
def test_a_model_agrees_with_its_own_tensor(model):
    assert compared(gv.load_recipe(model).tensor(PHOTO), model)[0] == "identical"


def test_empty_slots_do_not_hide_the_grid():
    dump = gv.load_recipe("siglip2-naflex").tensor(Image.merge("RGB", PHOTO.split()[::-1]))
    assert "The channels are BGR" in compared(dump, "siglip2-naflex")[1]


def test_a_batch_is_not_called_explained_by_its_first_image():
    model = gv.load_recipe("yolo", imgsz=96)
    answer = gv.diagnose_tensor(np.concatenate([model.tensor(PHOTO)] * 4), image=PHOTO, model=model).to_dict()
    assert (answer["comparison"]["steps"], answer["comparison"]["explained"]) == (["layout"], False)


def test_patches_of_another_grid_are_put_together():
    dump = gv.load_recipe("qwen2.5-vl", max_pixels=100_000).tensor(PHOTO)
    assert "364×252, where the model resizes to 588×392" in compared(dump, "qwen2.5-vl")[1]


def test_a_model_needs_the_source():
    assert "needs the source image" in " ".join(gv.diagnose_tensor(letterbox(), model="yolo").findings)


def test_another_filter_is_named_beside_another_size():
    dump = planes(cv2.resize(np.asarray(PHOTO), (200, 160))) * 2 - 1
    verdict, text = compared(dump, "vit")
    assert verdict == "fault" and "200×160" in text and "The antialiasing is missing" in text


def test_raw_patches_of_one_frame_are_not_taken_for_float16():
    small = PHOTO.resize((168, 112))
    frame = gv.load_recipe("qwen2-vl").tensor(small).reshape(-1, 3, 2, 196)[:, :, 0]
    answer = gv.diagnose_tensor(frame.tobytes(), image=small, model="qwen2-vl").to_dict()
    assert answer["readings"][0]["dtype"] == "float32"
    assert "in one frame" in answer["comparison"]["differences"][0]


def test_raw_floats_after_an_integer_division_keep_the_models_storage():
    answer = gv.diagnose_tensor(
        planes(letterbox() // 255 * 255).tobytes(), image=PHOTO, model="yolo"
    ).to_dict()
    assert (answer["readings"][0]["dtype"], answer["readings"][0]["width"]) == ("float32", 640)
    assert answer["comparison"]["verdict"] == "fault"


def test_a_crop_that_is_stored_column_by_column_is_called_transposed():
    dump = gv.load_recipe("clip").tensor(PHOTO).swapaxes(-1, -2).copy()
    assert "transposed" in compared(dump, "clip")[1]


def test_overshoot_that_wraps_round_is_named():
    pixels = letterbox()
    pixels[pixels == 0] = 254
    assert compared(planes(pixels))[1].startswith("Likely: some of the darkest or brightest values")


def test_constants_that_are_indexed_by_place_are_named():
    dump = planes(letterbox())
    dump = (dump.reshape(-1, 3) - np.float32([0.485, 0.456, 0.406])).reshape(dump.shape)
    assert "three normalisations take turns" in compared(dump)[1]
