import io

import numpy as np
import pytest
from PIL import Image

from geomviz.core.files import File
from geomviz.pixels.image_files import probe

NOISE = Image.fromarray(np.random.default_rng(0).integers(0, 256, (48, 64, 3), dtype=np.uint8))


def saved(format, **options):
    NOISE.save(stream := io.BytesIO(), format, **options)
    return stream.getvalue()


FILES = {
    "baseline": saved("jpeg"),
    "progressive": saved("jpeg", progressive=True),
    "with a thumbnail": saved("jpeg", comment=saved("jpeg", quality=5)),
    "png": saved("png"),
}


@pytest.mark.parametrize("kind", FILES)
@pytest.mark.parametrize(
    "trailer", [b"", bytes(5000), b"\0\0\0\x18ftypmp42" + b"video" * 2**18 + b"SEFT"], ids=len
)
def test_data_after_the_end_is_allowed(kind, trailer):
    assert not probe(File("a", FILES[kind] + trailer)).truncated


@pytest.mark.parametrize("kind", FILES)
@pytest.mark.parametrize("padding", [b"", bytes(600)], ids=len)
def test_a_file_cut_anywhere_in_its_pixels_is_found(kind, padding):
    for lost in range(1, 1000, 37):
        header = probe(File("a", FILES[kind][:-lost] + padding))
        assert (header.truncated, header.size) == (True, (64, 48))
