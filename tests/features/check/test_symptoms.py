"""Slips for which measuring gives no plan, or an odd one, and causes that only some sizes bear out."""

import math
from functools import partial

import numpy as np
import pytest
from sweeps import sampled

import geomviz as gv

pytest.importorskip("cv2")

from benchmarks.ports import models, wrong
from benchmarks.ports.models import BICUBIC, OPENAI, nchw, normalise, pillow

YOLO = gv.load_recipe("yolo", imgsz=96), partial(models.letterbox, side=96)
CLIP = (
    gv.load_recipe("clip", size={"shortest_edge": 64}, crop_size={"height": 64, "width": 64}),
    partial(models.centre_crop, edge=64, side=64),
)
DETR = (
    gv.load_recipe("detr", size={"shortest_edge": 80, "longest_edge": 133}),
    partial(models.detr, shortest=80, longest=133),
)
QWEN = gv.load_recipe("qwen2-vl", max_pixels=28 * 28 * 60), partial(models.qwen, most=28 * 28 * 60)
TILES = (
    gv.load_recipe("internvl", size={"height": 64, "width": 64}, max_patches=4),
    partial(models.tiles, side=64, most=4),
)


def first_difference(model, limit=2, **slip):
    reference, port = model
    return gv.check(reference, partial(port, **slip), limit=limit).result.differences[0]


def before(change):
    return {"resize": wrong.after(change, pillow(BICUBIC))}


def _cut_by_reshape(pixels, size):
    runs = pillow(BICUBIC)(pixels, size).reshape(size[1] // 64, size[0] // 64, 64, 64, 3)
    return runs.transpose(0, 2, 1, 3, 4).reshape(*size[::-1], 3)


def _cropped(resize):
    return {"resize": partial(resize, side=64), "start": lambda spare: 0, "limit": 6}


def _padded(axis):
    return lambda views: nchw(np.pad(views, [(0, int(n == axis)) for n in range(4)]))


@pytest.mark.parametrize(
    ("model", "slip", "step", "words"),
    sampled(
        [
            (YOLO, {"border": wrong.unwritten_bottom}, "pad-value", "Only the padding differs, below"),
            (YOLO, {"border": wrong.stale}, "pad-value", "not one colour"),
            (YOLO, {"border": wrong.nan_padding}, "pad-value", "NaN"),
            (YOLO, {"pack": wrong.edited(np.s_[:, -1], 0)}, "placement", "missing from row 95"),
            (YOLO, {"pack": lambda views: 0 * nchw(views)}, "values", "only zeros"),
            (YOLO, {"pack": lambda views: np.roll(nchw(views), 1)}, "placement", "1 place later"),
            (YOLO, {"pack": _padded(3)}, "layout", "axis 1 has 1 more"),
            (
                YOLO,
                {"pack": lambda views: nchw(views[..., [0, 1, 1]])},
                "channel-order",
                "red, green and green",
            ),
            (YOLO, {"values": lambda p: p.view(np.int8) / np.float32(255)}, "values", "off by 256"),
            (YOLO, {"values": lambda p: (p / np.float32(255)) ** 2.2}, "values", "follow a curve"),
            (YOLO, {"values": lambda p: np.float32(p / np.float16(255))}, "dtype", "float16"),
            (CLIP, {"pack": wrong.edited(np.s_[:, :, :2], 0)}, "placement", "columns 0 to 1"),
            (CLIP, {"pack": wrong.edited(np.s_[0, 5::9, 7::9, 1], np.nan)}, "values", "green at x 7, y 5"),
            (CLIP, {"pack": wrong.edited(np.s_[..., 2], np.inf)}, "normalisation", "All of blue"),
            (CLIP, {"pack": wrong.int8}, "dtype", "steps of 0.05"),
            (CLIP, {"values": wrong.own_statistics}, "normalisation", "scaled"),
            (CLIP, {"values": lambda p: normalise(OPENAI)(p).clip(0)}, "values", "clamped"),
            (CLIP, before(wrong.display_p3), "values", "red follows 0.8"),
            (CLIP, before(wrong.rgba_as_rgb), "layout", "scrambled"),
            (CLIP, _cropped(wrong.at_a_fractional_box), "placement", "about 0.5 px further"),
            (CLIP, _cropped(wrong.cropped_first), "resize", "The crop comes before the resize"),
            (CLIP, {"resize": wrong.warped}, "resampler", ""),
            (CLIP, {"pack": wrong.quantised(0.0125, -12)}, "dtype", "about 0.0125 and a zero point of -12"),
            (YOLO, {"pack": wrong.quantised(1 / 255, -128)}, "dtype", "zero point of -128"),
            (YOLO, {"values": lambda pixels: pixels}, "normalisation", "not divided"),
            (YOLO, {"values": lambda p: p / np.float32(255**2)}, "normalisation", "by 255 twice"),
            (CLIP, before(wrong.a_byte_late), "channel-order", "green, blue and red, and red lies"),
            (
                YOLO,
                {"values": lambda p: np.roll(p, 1) / np.float32(255)},
                "channel-order",
                "1 px further right",
            ),
            (YOLO, {"pack": lambda views: nchw(views[..., [1, 2, 0]])}, "channel-order", "blue and red."),
            (QWEN, {"stack": lambda f: np.stack([f[0], 0 * f[0]])}, "values", "In frame 2"),
            (QWEN, {"finish": wrong.shuffled}, "layout", "come in another order"),
            (QWEN, {"order": (*range(8),)}, "layout", "as patches"),
            (QWEN, {"finish": np.transpose}, "layout", "transposed"),
            (QWEN, {"order": (1, 4, 2, 5, 0, 7, 3, 6)}, "layout", "(frame, channel, y, x)"),
            (TILES, {"resize": _cut_by_reshape, "resize_overview": pillow(BICUBIC)}, "tiles", ""),
            (TILES, {"pack": _padded(0)}, "tiles", "followed by 1 blank tile"),
            (TILES, {"pack": lambda views: nchw(views[[0] * len(views)])}, "tiles", "1, 1, 1"),
            (TILES, {"pack": lambda views: nchw(views[:, ::-1])}, "orientation", "top to bottom"),
            (
                TILES,
                {"overview_of": lambda source, _: source[..., ::-1]},
                "channel-order",
                "Only the overview",
            ),
            (TILES, {"resize": partial(wrong.tile_by_tile, side=64), "limit": 12}, "resampler", ""),
        ],
        3,
    ),
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_the_step_follows_from_the_tensors(model, slip, step, words):
    first = first_difference(model, **slip)
    assert first.step == step
    assert words in first.text


@pytest.mark.parametrize(
    ("model", "slip", "cause"),
    [
        (DETR, {"whole": round}, "is rounded to the nearest"),
        (DETR, {"whole": math.ceil}, "is rounded up"),
    ],
)
def test_a_rounding_that_fits_every_size_is_named(model, slip, cause):
    assert cause in first_difference(model, 30, **slip).text


def test_a_rounding_is_named_though_the_budget_takes_it_back_at_one_size():
    """At 994×994 both round past the budget, and shrink to a size that the other rounding would give."""
    reference = gv.load_recipe("qwen2-vl", max_pixels=28 * 28 * 1280)
    port = partial(models.qwen, nearest=models.half_up)
    result = gv.check(reference, port).result
    assert result.sizes[994, 994]
    assert "A half is rounded up" in result.differences[0].text


def test_the_right_views_in_another_shape_are_not_followed_by_blank_ones():
    reference = gv.load_recipe("internvl", size={"height": 64, "width": 64}, min_patches=3, max_patches=3)
    first = first_difference(
        (reference, lambda image: reference.tensor(image).reshape(2, 2, 3, 64, 64)), limit=1
    )
    assert "blank" not in first.text


@pytest.mark.parametrize(
    ("model", "slip"),
    [
        (DETR, {"kept": round}),
        (QWEN, {"most": 28 * 28 * 63}),
        (YOLO, {"scale": lambda a, b: int(min(a, b) * 2048) / 2048}),
    ],
)
def test_a_rounding_that_fits_only_some_sizes_is_not(model, slip):
    first = first_difference(model, 200, **slip)
    assert first.step == "resize"
    assert not any(cause in first.text for cause in ("is truncated", "is rounded", "just short"))


def test_float32_ties_are_tried_where_no_rules_fit_the_reference(monkeypatch):
    monkeypatch.setattr("geomviz.measuring.recipe.MeasuredRecipe.inferred", lambda *_: None)
    _, port = YOLO
    result = gv.check(port, partial(port, scale=lambda a, b: np.float32(min(a, b))), limit=32).result
    assert result.differences[0].step == "resize"
