import copy
import io
import pickle

import numpy as np
import pytest
from PIL import Image, ImageFile

from geomviz.core.files import File
from geomviz.formats.models import load_recipe
from geomviz.pixels.decode import as_photo

NOISE = np.random.default_rng(0).integers(0, 256, (40, 3300, 3), dtype=np.uint8)


def saved(kind):
    stream, exif = io.BytesIO(), Image.Exif()
    exif[274] = 6
    Image.fromarray(NOISE).save(stream, kind, exif=exif)
    return stream.getvalue()


SOURCES = {
    "file": lambda: File("a.png", saved("PNG")),
    "large JPEG": lambda: File("a.jpg", saved("JPEG")),
    "opened WebP": lambda: Image.open(io.BytesIO(saved("WEBP"))),
    "opened TIFF": lambda: Image.open(io.BytesIO(saved("TIFF"))),
    "array": lambda: NOISE,
    "size": lambda: "1700x20",
    "example": lambda: "example:cat",
}


@pytest.mark.parametrize("copied", [copy.deepcopy, lambda photo: pickle.loads(pickle.dumps(photo))])
@pytest.mark.parametrize("source", SOURCES)
def test_a_copy_is_the_same_photo_before_and_after_its_pixels_are_made(source, copied):
    photo = as_photo(SOURCES[source]())
    before = copied(photo)
    pixels = photo.image().tobytes(), photo.preview().tobytes()
    for other in (before, copied(photo), copied(before)):
        assert (other.image().tobytes(), other.preview().tobytes()) == pixels
        for name in ("name", "size", "orientation", "findings", "stand_in", "key"):
            assert getattr(other, name) == getattr(photo, name)


@pytest.mark.parametrize("source", ["file", "large JPEG"])
def test_a_file_travels_as_its_bytes_and_is_not_decoded(source, monkeypatch):
    file = SOURCES[source]()
    photo = as_photo(file)
    monkeypatch.delattr(ImageFile.ImageFile, "load_prepare")
    pickled = pickle.dumps(photo)
    assert len(pickled) < len(file.data) + 2000
    assert pickle.loads(pickled).size == (40, 3300)


def test_a_plan_can_be_pickled():
    plan = load_recipe("phi-3.5-vision").plan_one((300, 500))
    other = pickle.loads(pickle.dumps(plan))
    assert (other.steps(), other.content().tolist()) == (plan.steps(), plan.content().tolist())
