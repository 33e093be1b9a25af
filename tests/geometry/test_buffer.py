import pytest

from geomviz.geometry.buffer import Buffer, Sides, TensorShape


@pytest.mark.parametrize(("dims", "rank"), [((10, 1), 1), ((1, 1, 1), 1), ((10, 1, 3), 3), ((1, 5, 1), 2)])
def test_trailing_ones_do_not_count(dims, rank):
    shape = TensorShape.of(*dims)
    assert (shape.rank, shape.dim(5)) == (rank, 1)


def test_zero_wipes_the_shape_and_a_later_size_revives_it():
    shape = TensorShape.of(8, 8, 3)
    assert shape.with_dim(0, 0).with_dim(1, 5) == TensorShape.of(1, 5)
    wiped = shape.with_dim(0, 5).with_dim(1, 0)
    assert (wiped.rank, wiped.width, wiped.height) == (0, 0, 0)
    buffer = Buffer(wiped).auto_padded()
    assert (buffer.padding, buffer.strides_bytes, buffer.total_bytes) == (Sides(), (), 0)


def test_auto_padding():
    vga = Buffer(TensorShape.of(640, 480)).auto_padded()
    assert (vga.strides_bytes, vga.offset_bytes, vga.total_bytes) == ((1, 680), 2724, 331840)
    assert Buffer(TensorShape.of(8, 2)).auto_padded().total_bytes == 480
    assert Buffer(TensorShape.of(4, 1)).auto_padded().total_bytes == 44


def test_higher_dimensions_repeat_the_padded_plane():
    buffer = Buffer(TensorShape.of(22, 30, 4, 2), 3, Sides(right=12))
    assert (buffer.strides_bytes, buffer.total_bytes) == ((3, 102, 3060, 12240), 24480)


def test_extending_keeps_the_larger_side():
    buffer = Buffer(TensorShape.of(8, 4), padding=Sides(1, 5, 0, 2))
    assert buffer.extended(Sides(3, 1, 0, 2)).padding == Sides(3, 5, 0, 2)
    assert buffer.extended(Sides(1, 1, 0, 1)) == buffer
