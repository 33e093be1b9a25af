import cv2
import numpy as np
import pytest
from PIL import Image

from geomviz.pixels.resample import resized, resized_in_floats

NOISE = Image.fromarray(np.random.default_rng(0).integers(0, 256, (900, 800, 3), dtype=np.uint8))


@pytest.mark.parametrize("name", ["bilinear", "bicubic", "lanczos"])
@pytest.mark.parametrize(
    "size",
    [(300, 200), (700, 699), (700, 700), (1000, 850), (900, 1000), (800, 300), (300, 900), (800, 900)],
    ids=str,  # among them, both sides of where Pillow 13 changes the order of its passes
)
def test_strips_equal_pillows_own_resize(name, size):
    whole, (w, h) = NOISE.resize(size, Image.Resampling[name.upper()]), size
    for keep in (7, 11, w - 20, h - 1), (w // 3, h // 3, w // 2, h // 2), (w - 1, 0, w, 1):
        assert resized(NOISE, size, f"pillow-{name}", keep).tobytes() == whole.crop(keep).tobytes()


@pytest.mark.parametrize(("name", "method"), [("linear", cv2.INTER_LINEAR), ("cubic", cv2.INTER_CUBIC)])
@pytest.mark.parametrize("size", [(300, 200), (1000, 950), (20, 1000), (1000, 3), (1, 1)], ids=str)
def test_float_filters_equal_opencvs(name, method, size):
    want = cv2.resize(np.asarray(NOISE, dtype=np.float32), size, interpolation=method)
    assert np.abs(resized_in_floats(NOISE, size, f"float-{name}") - want).max() < 0.05


def test_the_gaussian_filter_blurs_with_a_mirrored_edge():
    # A shrink by 5 has sigma 2 and radius 8, and lands on every fifth pixel from the third.
    blurred = cv2.GaussianBlur(np.asarray(NOISE, dtype=np.float32), (17, 17), 2)
    assert np.abs(resized_in_floats(NOISE, (160, 180), "float-gaussian") - blurred[2::5, 2::5]).max() < 0.001
