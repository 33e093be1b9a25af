import io

import numpy as np
import pytest
from PIL import Image

from geomviz.pixels.image_files import orientation_of
from geomviz.pixels.jpeg_size import plain_jpeg_size


def jpeg(mode="RGB", **options):
    Image.new(mode, (37, 21)).save(stream := io.BytesIO(), "JPEG", **options)
    return stream.getvalue()


@pytest.mark.parametrize(
    "data", [jpeg(), jpeg("L", progressive=True), jpeg(comment="a", icc_profile=b"p" * 99)], ids=range(3)
)
def test_it_reads_the_size_and_stops_where_pillow_does(data):
    ours, theirs = io.BytesIO(data), io.BytesIO(data)
    assert plain_jpeg_size(ours) == (Image.open(theirs).size, 1)
    assert ours.tell() == theirs.tell()


def exif(orientation, endian="<"):
    tags = Image.Exif()
    tags.endian = endian
    tags.update({271: "A maker of phones", 282: 72.0} | ({} if orientation is None else {274: orientation}))
    return tags.tobytes()


def by_pillow(data):
    image = Image.open(io.BytesIO(data))
    return image.size, orientation_of(image)


@pytest.mark.parametrize("endian", "<>")
@pytest.mark.parametrize(
    "xmp", [b"", b'<x tiff:Orientation="6"/>', b"<tiff:Orientation>3</tiff:Orientation>"]
)
def test_the_orientation_is_pillows(endian, xmp):
    for data in [jpeg(xmp=xmp), *(jpeg(exif=exif(turn, endian), xmp=xmp) for turn in (None, *range(10)))]:
        assert plain_jpeg_size(io.BytesIO(data)) == by_pillow(data)
    assert plain_jpeg_size(io.BytesIO(jpeg(exif=exif(8, endian), xmp=xmp))) == ((37, 21), 8)


def test_a_makers_own_segments_are_stepped_over():
    whole = jpeg(exif=exif(6))
    data = whole[:2] + b"\xff\xe4\0\x20" + b"\xff\xda" * 15 + whole[2:]
    assert plain_jpeg_size(io.BytesIO(data)) == by_pillow(data) == ((37, 21), 6)


def test_a_header_that_is_cut_short_is_left_to_pillow():
    for data in (jpeg()[:100], b"", jpeg(exif=exif(6)[:30])):
        assert plain_jpeg_size(io.BytesIO(data)) is None


@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning", "ignore::UserWarning")
@pytest.mark.parametrize("whole", [jpeg(), jpeg(exif=exif(6)), jpeg(exif=exif(5, ">"))], ids=range(3))
def test_it_accepts_no_damaged_header_that_pillow_reads_otherwise(whole):
    random = np.random.default_rng(0)
    for place in range(whole.index(b"\xff\xda") + 4):
        data = bytearray(whole)
        data[place] = random.integers(256)
        if found := plain_jpeg_size(io.BytesIO(data)):
            assert found == by_pillow(data)
