import cv2
import numpy as np
import pytest
from PIL import Image

import geomviz as gv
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


@pytest.mark.parametrize(
    ("make", "verdict", "words"),
    [
        (lambda: planes(letterbox()), "identical", "up to rounding"),
        (lambda: planes(letterbox()).astype(np.float16), "identical", "Type: the model takes float32"),
        (lambda: planes(letterbox(PHOTO.resize((640, 427)))), "noise", "resampling noise"),
        (lambda: planes(letterbox(PHOTO.resize((640, 427), Image.Resampling.NEAREST))), "noise", "noise"),
        (lambda: planes(letterbox(top=107)), "fault", "shifted by 0 px in x and 1 px in y"),
        (
            lambda: planes(letterbox(top=0)),
            "fault",
            "at 0, 106, and the dump has it letterboxed to 640×427 at 0, 0",
        ),
        (lambda: planes(letterbox(pad=0)), "fault", "pad value 114, and the dump has pad value 0"),
        (
            lambda: planes(letterbox()[..., ::-1]),
            "fault",
            "the dump is BGR. Apart from that, the values equal",
        ),
        (lambda: planes(letterbox()) * 255, "fault", "the dump has 0 to 255"),
        (lambda: planes(np.asarray(PHOTO.resize((640, 640)))), "fault", "has it squashed"),
        (lambda: planes(letterbox()[96:544]), "fault", "the model takes 640×640, and the dump is 640×448"),
        (lambda: planes(scratched()), "fault", "more than resampling explains"),
    ],
)
def test_noise_is_told_from_faults(make, verdict, words):
    found, differences = compared(make().tobytes())
    assert found == verdict
    assert words in differences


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


@pytest.mark.parametrize("model", ["clip", "qwen2.5-vl", "llava-next"])
def test_a_model_agrees_with_its_own_tensor(model):
    assert compared(gv.load_recipe(model).tensor(PHOTO), model)[0] == "identical"


def test_patches_of_another_grid_are_put_together():
    dump = gv.load_recipe("qwen2.5-vl", max_pixels=100_000).tensor(PHOTO)
    assert "the model takes 588×392, and the dump is 364×252" in compared(dump, "qwen2.5-vl")[1]


def test_a_model_needs_the_source():
    assert "needs the source image" in " ".join(gv.diagnose_tensor(letterbox(), model="yolo").findings)
