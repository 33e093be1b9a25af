import numpy as np
import pytest

import geomviz as gv
from geomviz.rules import AddOverview, BoundedEdges, Pad, PadToMultiple, Tiles

PIXELS = np.random.default_rng(0).integers(1, 256, (21, 37, 3), np.uint8)
AS_THEY_ARE = gv.Recipe.of([]).with_output(rescale=1.0, packing="NHWC").output


@pytest.mark.parametrize("mode", ["edge", "reflect", "symmetric"])
def test_padding_with_the_pictures_own_pixels_is_numpys(mode):
    tensor = gv.Recipe.of([Pad(48, 96, centre=True, extension=mode)], AS_THEY_ARE).tensor(PIXELS)
    assert np.array_equal(tensor[0], np.pad(PIXELS, ((37, 38), (5, 6), (0, 0)), mode))


def test_tiles_in_column_order_keep_their_own_zeros():
    rules = [PadToMultiple(16, zero=True), Tiles(16, by_column=True)]
    tensor = gv.Recipe.of(rules, AS_THEY_ARE).with_output(mean=(0.5,) * 3).tensor(PIXELS)
    padded = np.pad(PIXELS - 0.5, ((0, 11), (0, 11), (0, 0)))
    assert np.array_equal(tensor, [padded[y : y + 16, x : x + 16] for x in (0, 16, 32) for y in (0, 16)])
    with_overview = gv.Recipe.of([*rules, AddOverview()], AS_THEY_ARE).with_output(mean=(0.5,) * 3)
    assert np.array_equal(with_overview.tensor(PIXELS)[1:], tensor)


def mmcv(w, h):
    scale = min(1333 / max(w, h), 800 / min(w, h))
    return int(w * scale + 0.5), int(h * scale + 0.5)


def detectron2(w, h):
    scale = 800 / min(w, h)
    sides = (scale * w, 800) if h < w else (800, scale * h)
    again = 1333 / max(sides) if max(sides) > 1333 else 1
    return tuple(int(side * again + 0.5) for side in sides)


@pytest.mark.parametrize("function", [mmcv, detectron2])
def test_bounded_edges_by_one_scale(function):
    sizes = [(w, h) for w in range(8, 700, 3) for h in range(8, 700, 7)]
    plan = gv.Recipe.of([BoundedEdges(800, 1333, function.__name__)]).plan(sizes)
    assert [*map(tuple, plan.resized.stacked().tolist())] == [function(*size) for size in sizes]
