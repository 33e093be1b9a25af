import io
import subprocess
import sys
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from geomviz import InputError
from geomviz.formats.models import load_recipe
from geomviz.pixels.decode import as_photo, typed_photo


@pytest.mark.parametrize("size", ["640x480", " 640 X 480 px", "640×480", "640,480", (np.int32(640), 480)])
def test_a_size_stands_in_for_an_image(size):
    photo = as_photo(size)
    assert (photo.size, photo.image().size, photo.stand_in) == ((640, 480), (640, 480), True)


def test_a_size_loads_no_imaging_library():
    code = "import sys, geomviz.pixels.decode as d; d.as_photo('9x9'); sys.exit('PIL' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


def test_a_file_named_like_a_size_wins_unless_the_text_was_typed_in_a_page(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Image.new("RGB", (3, 2)).save("640x480", "PNG")
    assert (as_photo("640x480").size, typed_photo("640x480").size) == ((3, 2), (640, 480))


@pytest.mark.parametrize(
    ("image", "message"),
    [
        *[(text, "such as 640x480") for text in ("640x", "640", "64.5x48", "640x480x3", "1080p", "4 by 3")],
        ("0x5", "at least 1"),
        ("99999x99999", "250 megapixels"),
        ("missing.jpg", "Cannot read missing.jpg"),
        ("https://example.com/a.jpg", "Download"),
        ((640.5, 480), "whole pixels"),
        ((480, 640, 3), "whole pixels"),
        (None, "NoneType"),
        (np.zeros((3, 8, 9), np.uint8), "transpose"),
        (np.zeros((1, 8, 9, 3), np.uint8), "batch"),
        (np.zeros((0, 9, 3), np.uint8), "at least 1"),
        (np.array([640, 480]), "tuple"),
        (np.zeros((8, 9, 3)), "float64"),
        (np.full((8, 9), -1), "negative"),
    ],
)
def test_refusals_name_the_remedy(image, message):
    with pytest.raises(InputError, match=message):
        as_photo(image)


@given(st.text("0123456789x×*, -.px", max_size=12) | st.text())
def test_any_typed_text_is_a_size_or_a_refusal(text):
    with suppress(InputError):
        assert min(typed_photo(text).size) >= 1


def test_a_pillow_image_is_taken_as_it_is_held():
    image = Image.new("RGB", (4, 2))
    image.getexif()[274] = 6
    photo = as_photo(image)
    assert photo.image() is image
    assert "not applied" in photo.findings[0].text


@pytest.mark.parametrize("mode", Image.MODES)
def test_every_pillow_mode_becomes_rgb(mode):
    image = as_photo(Image.new(mode, (4, 2))).image()
    assert (image.mode, image.size) == ("RGB", (4, 2))


def test_a_pillow_image_of_a_truncated_file_is_refused():
    stream = io.BytesIO()
    Image.new("RGB", (64, 64)).save(stream, "BMP")
    with pytest.raises(InputError, match="truncated"):
        as_photo(Image.open(io.BytesIO(stream.getvalue()[:999])))


def test_arrays():
    rgb = np.arange(18, dtype=np.uint8).reshape(2, 3, 3)
    for array in (rgb, rgb.astype(np.int64), rgb.astype(np.uint16) * 257, np.asfortranarray(rgb)):
        assert np.array_equal(as_photo(array).image(), rgb)
    for grey in (rgb[..., 0], rgb[..., :1]):
        assert np.array_equal(as_photo(grey).image(), rgb[..., [0, 0, 0]])


def test_a_bundled_photo_is_an_image_like_any_other():
    assert as_photo("example:coffee").size == (600, 400)
    assert load_recipe("clip", size=64, crop_size=64).tensor("example:coffee").shape == (1, 3, 64, 64)
    with pytest.raises(InputError, match="Did you mean 'coffee'"):
        as_photo("example:cofee")
