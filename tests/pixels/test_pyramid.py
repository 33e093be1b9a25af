import gc
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from PIL import Image

import geomviz as gv
from geomviz.pixels.interpolate import bilinear, centres, linear
from geomviz.pixels.photo import Photo
from geomviz.pixels.pyramid import halved


def noise(width, height):
    return np.random.default_rng(0).integers(0, 256, (height, width, 3), dtype=np.uint8)


def pixels_of(image, **settings):
    return gv.pyramid(image, **settings).result.pixels


def plainly_halved(pixels, border):
    height, width = pixels.shape[:2]
    mode = {"mode": "edge"} if border is None else {"constant_values": border}
    padded = np.pad(pixels.astype(int), [(2, 2), (2, 2), (0, 0)], **mode)
    kernel = np.outer([1, 4, 6, 4, 1], [1, 4, 6, 4, 1])
    blurred = sum(weight * padded[y : y + height, x : x + width] for (y, x), weight in np.ndenumerate(kernel))
    return (blurred // 256)[(height + 1) % 2 :: 2, (width + 1) % 2 :: 2]


@given(st.integers(1, 20), st.integers(1, 20), st.none() | st.integers(0, 255))
@example(33_000, 18, None)  # more than one band
@example(33_001, 17, 200)
def test_halving_is_the_truncated_binomial_blur(width, height, border):
    assert np.array_equal(halved(noise(width, height), border), plainly_halved(noise(width, height), border))


def test_a_change_of_border_is_not_served_from_the_cache():
    photo = gv.pyramid(noise(9, 8)).result.photo
    for border, value in [("replicate", None), ("constant", 0), ("replicate", None)]:
        expected = plainly_halved(plainly_halved(noise(9, 8), value), value)
        assert np.array_equal(pixels_of(photo, border=border).filtered(2), expected)


@pytest.mark.parametrize("scale", ["half", 0.25])
def test_stripes_alias_only_without_the_blur(scale):
    pixels = pixels_of(np.tile(np.array([0, 255], dtype=np.uint8), (32, 16)), scale=scale, levels=2)
    assert np.unique(pixels.dropped(1)).tolist() in ([0], [255])
    assert np.abs(pixels.filtered(1)[:, 2:-2] - 127.5).max() <= 1


@pytest.mark.parametrize("step", [1, 3])
@pytest.mark.parametrize(("side", "scale"), [(30, "half"), (31, "half"), (30, 0.7)])
def test_a_ramp_has_no_detail(side, scale, step):
    ramp = np.add.outer(np.arange(side) * 4, np.arange(side) * 4).astype(np.uint8)
    inner = pixels_of(ramp, scale=scale).laplacian(0, step)[3:-3, 3:-3]
    assert np.abs(inner.astype(int) - 128).max() <= (0 if scale == "half" else 4)


def test_a_dot_is_detail_and_the_last_level_is_whole():
    dot = np.zeros((9, 9), dtype=np.uint8)
    dot[4, 4] = 32  # the blur leaves 32 x 36 // 256 = 4 of it
    pixels = pixels_of(dot, levels=2)
    assert pixels.laplacian(0)[4, 4, 0] == 128 + 4 * (32 - 4)
    assert np.array_equal(pixels.laplacian(1), pixels.filtered(1))


def test_growing_levels_take_no_more_memory_than_the_photo():
    assert pixels_of(noise(40, 30), scale=4, levels=12).filtered(11).shape == (30, 40, 3)


def test_threads_share_one_decode_and_the_cache_lets_the_photo_go():
    decodes = []
    photo = Photo("a", (64, 48), lambda: decodes.append(1) or Image.fromarray(noise(64, 48)))
    with ThreadPoolExecutor(4) as pool:
        levels = list(pool.map(pixels_of(photo).filtered, range(5)))
    assert (len(decodes), levels[4].shape) == (1, (3, 4, 3))
    alive = weakref.ref(photo)
    del photo
    gc.collect()
    assert alive() is None


@pytest.mark.parametrize("size", [(7, 5), (61, 47), (3001, 90)])
def test_bilinear_is_within_two_levels_of_pillows(size):
    pixels = noise(40, 30)
    taps = (linear(centres(old, new), old) for old, new in zip((40, 30), size, strict=True))
    matrix = 40 / size[0], 0, 0, 0, 30 / size[1], 0
    expected = Image.fromarray(pixels).transform(size, Image.AFFINE, matrix, Image.BILINEAR)
    assert np.abs(bilinear(pixels, *taps) - np.asarray(expected, dtype=int)).max() <= 2
