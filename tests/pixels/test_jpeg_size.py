import io

import numpy as np
import pytest
from PIL import Image

from geomviz.pixels.jpeg_size import plain_jpeg_size


def jpeg(mode="RGB", **options):
    Image.new(mode, (37, 21)).save(stream := io.BytesIO(), "JPEG", **options)
    return stream.getvalue()


@pytest.mark.parametrize(
    "data", [jpeg(), jpeg("L", progressive=True), jpeg(comment="a", icc_profile=b"p" * 99)], ids=range(3)
)
def test_it_reads_the_size_and_stops_where_pillow_does(data):
    ours, theirs = io.BytesIO(data), io.BytesIO(data)
    assert plain_jpeg_size(ours) == Image.open(theirs).size
    assert ours.tell() == theirs.tell()


def test_what_may_hold_an_orientation_is_left_to_pillow():
    (exif := Image.Exif())[274] = 6
    for data in (jpeg(exif=exif), jpeg(xmp=b'<x tiff:Orientation="6"/>'), jpeg()[:100], b""):
        assert plain_jpeg_size(io.BytesIO(data)) is None


@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
def test_it_accepts_no_damaged_header_that_pillow_reads_otherwise():
    random, whole = np.random.default_rng(0), jpeg()
    for place in range(whole.index(b"\xff\xda") + 4):
        data = bytearray(whole)
        data[place] = random.integers(256)
        if size := plain_jpeg_size(io.BytesIO(data)):
            assert Image.open(io.BytesIO(data)).size == size
