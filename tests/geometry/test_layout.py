import numpy as np
import pytest

from geomviz.geometry.layout import Layout, Shape, misread

SHAPE = Shape(2, 3, 4, 6)
TENSOR = np.arange(1, 145, dtype=np.uint8).reshape(SHAPE)


def rows(order):
    """The tensor's memory, built by numpy's own transposes, with a row of the picture on each line."""
    if order == "NC1HWC2":
        blocks = np.pad(TENSOR, [(0, 0), (0, 1), (0, 0), (0, 0)]).reshape(2, 2, 2, 4, 6)
        return blocks.transpose(0, 1, 3, 4, 2).reshape(-1, 12)
    return TENSOR.reshape(-1, 6) if order == "NCHW" else TENSOR.transpose(0, 2, 3, 1).reshape(-1, 18)


@pytest.mark.parametrize("order", ["NCHW", "NHWC", "NC1HWC2"])
@pytest.mark.parametrize("padding", [0, 5])
def test_offsets_and_pictures_find_each_element(order, padding):
    buffer = np.pad(rows(order), [(0, 0), (0, padding)]).ravel()
    layout = Layout(order, SHAPE, row_padding=padding, block=2)
    assert layout.nbytes == buffer.size
    assert (buffer[layout.offset(*np.indices(SHAPE))] == TENSOR).all()
    assert (layout.picture(buffer, np.uint8, n=1) == TENSOR[1].transpose(1, 2, 0)).all()


def test_nv12_shares_a_pair_among_four_pixels():
    layout, buffer = Layout("NV12", Shape(1, 3, 4, 6), row_padding=2), np.arange(48, dtype=np.uint8)
    assert layout.picture(buffer, np.uint8)[3, 5].tolist() == [29, 44, 45]
    assert [layout.offset(0, c, 3, 5) for c in range(3)] == [29, 44, 45]


@pytest.mark.parametrize(
    ("order", "offsets"),
    [("I420", [29, 38, 46]), ("I422", [29, 46, 62]), ("YUYV", [52, 51, 53]), ("UYVY", [53, 50, 52])],
)
def test_planar_and_packed_chroma(order, offsets):
    layout = Layout(order, Shape(1, 3, 4, 6), row_padding=2)
    assert layout.picture(np.arange(layout.nbytes, dtype=np.uint8), np.uint8)[3, 5].tolist() == offsets


def test_misreading_is_a_reshape():
    planes, pixels, shape = TENSOR[0], TENSOR[0].transpose(1, 2, 0), Shape(1, 3, 4, 6)
    planar, interleaved = Layout("NCHW", shape), Layout("NHWC", shape)
    assert (misread(pixels, planar, interleaved) == planes.reshape(4, 6, 3)).all()
    assert (misread(pixels, interleaved, planar) == pixels.reshape(3, 4, 6).transpose(1, 2, 0)).all()
    slanted = misread(pixels, Layout("NHWC", shape, row_padding=3), interleaved)
    assert (slanted[2, 2:] == pixels[2, :4]).all()
