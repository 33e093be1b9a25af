import numpy as np
import pytest
from PIL import Image

from geomviz.pixels.resample import resized

NOISE = Image.fromarray(np.random.default_rng(0).integers(0, 256, (900, 800, 3), dtype=np.uint8))


@pytest.mark.parametrize("name", ["bilinear", "bicubic", "lanczos"])
@pytest.mark.parametrize(
    "size",
    [(300, 200), (700, 699), (700, 700), (1000, 850), (900, 1000), (800, 300), (300, 900), (800, 900)],
    ids=str,  # among them, both sides of where Pillow 13 changes the order of its passes
)
def test_strips_equal_pillows_own_resize(name, size):
    keep = (7, 11, size[0] - 20, size[1] - 1)
    want = NOISE.resize(size, Image.Resampling[name.upper()]).crop(keep)
    assert resized(NOISE, size, f"pillow-{name}", keep).tobytes() == want.tobytes()
