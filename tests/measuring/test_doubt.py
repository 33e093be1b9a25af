"""A plan is right, or says how far off it may be. Each expected place follows from the function's steps."""

import re

import cv2
import numpy as np
import pytest
from PIL import Image, ImageEnhance, ImageOps

import geomviz as gv
from geomviz.geometry.views import views

SIZE = (131, 87)


def plan_of(function, size=SIZE):
    return gv.measure(function).plan_one(size)


def said(plan):
    return " ".join(finding.text for finding in plan.findings())


@pytest.mark.parametrize("method", [Image.NEAREST, Image.BOX])
@pytest.mark.parametrize("crop", [0, 1, 9])
def test_doubled_pixels_with_a_repeated_edge_are_within_the_stated_doubt(method, crop):
    def function(image):
        padded = np.pad(image.resize((262, 174), method), ((1, 0), (1, 0), (0, 0)), "edge")
        return padded[: 175 - crop, : 263 - crop]

    plan = plan_of(function)
    doubt = float(re.search(r"boxes may lie up to ([\d.]+) px", said(plan))[1])
    assert np.abs(plan.to_model([0, 0, *SIZE]) - [1, 1, 263, 175]).max() <= doubt < 2.5


def test_a_crop_of_one_row_is_not_taken_for_a_nearest_resize():
    plan = plan_of(lambda image: image.crop((0, 0, 131, 86)))
    assert plan.to_model([0, 0, *SIZE]).tolist() == [0, 0, *SIZE]
    assert "up to 1 px" in said(plan)


@pytest.mark.parametrize(
    "resize", [lambda p: np.asarray(Image.fromarray(p).resize((97, 71))), lambda p: cv2.resize(p, (97, 71))]
)
@pytest.mark.parametrize(
    ("first", "offset", "size"),
    [
        (lambda p: p[2:-1, 7:-3], (-7, -2), (121, 84)),
        (lambda p: np.pad(p, ((1, 0), (2, 1), (0, 0)), "edge"), (2, 1), (134, 88)),
    ],
)
def test_a_window_on_each_side_of_the_resize(resize, first, offset, size):
    plan = plan_of(lambda image: resize(first(np.asarray(image)))[3:-2, 1:-5])
    expected = (np.array([(0, 0), SIZE]) + offset) * (97, 71) / size - (1, 3)
    assert np.allclose(plan.to_model([(0, 0), SIZE]), expected)
    assert "No one resampler" not in said(plan)


def test_a_warp_by_part_of_a_pixel_is_not_given_as_exact():
    matrix = np.array([[0.713, 0, 0.2], [0, 0.713, 0.1]])
    plan = plan_of(lambda image: cv2.warpAffine(np.asarray(image), matrix, (90, 60), borderMode=1))
    assert "may be a pixel off" in said(plan)


def test_tiles_of_a_mirrored_nearest_resize():
    def function(image):
        pixels = cv2.resize(np.asarray(image), (100, 60), interpolation=cv2.INTER_NEAREST)[:, ::-1]
        return [pixels[:, :50], pixels[:, 50:]]

    plan = plan_of(function)
    assert np.allclose(plan.to_model([(0, 0), SIZE]), [(100, 0), (0, 60)])
    assert "No one resampler" not in said(plan)


@pytest.mark.parametrize("cover", [True, False])
def test_last_tiles_that_are_cut_short_and_enlarged(cover):
    """With `cover`, as transformers' LlavaNext does on its defaults."""

    def function(image):
        canvas = ImageOps.expand(image.resize((160, 86)), (0, 5))
        for y in (0, 64):
            for x in (0, 64, 128):
                tile = canvas.crop((x, y, min(x + 64, 160), min(y + 64, 96)))
                w, h = (side * 64 // min(tile.size) for side in tile.size) if cover else (64, 64)
                yield tile.resize((w, h)).crop((w // 2 - 32, h // 2 - 32, w // 2 + 32, h // 2 + 32))

    model = gv.measure(lambda image: [*function(image)])
    shown = views(model.plan_one(SIZE))
    # The source's last corner lies at 160, 91 on the canvas.
    expected = [(64, 150), (128 + 32, 54)] if cover else [(64, 91), (96, 54)]
    assert np.allclose([shown[n].mapping.points(np.array(SIZE))[0] for n in (2, 4)], expected)
    assert model.measurement(SIZE).exact


def resized(image):
    return np.asarray(image.resize((64, 48), Image.BILINEAR)) / np.float32(255)


@pytest.mark.parametrize(
    ("function", "phrase"),
    [
        (lambda image: resized(image) ** 1.02, "gamma of 1.02"),
        (lambda image: resized(image.point(lambda n: round(255 * (n / 255) ** 1.02))), "gamma of 1.02"),
        (lambda image: resized(image) ** 0.92, "gamma of 0.92"),
        (lambda image: resized(image) + np.sin(2 * np.pi * resized(image)) / 100, "with a curve, by up to"),
        (lambda image: resized(ImageEnhance.Color(image).enhance(0.98)), "mixes the channels"),
    ],
)
def test_a_slight_change_of_tones_is_not_blamed_on_the_filter(function, phrase):
    model = gv.measure(function)
    text = said(model.plan_one(SIZE))
    assert phrase in text and "filter of its own" not in text
    assert "mixes" in phrase or (model.output.resampler, model.measurement(SIZE).exact) == (
        "pillow-bilinear",
        True,
    )


def test_a_curve_on_grey_is_told_and_a_coarse_type_is_no_curve():
    assert "gamma of 1.03" in said(plan_of(lambda image: resized(image.convert("L")) ** 1.03))
    for function in (
        lambda image: np.rint(resized(image) * 100).astype(np.int8),
        lambda image: (resized(image) * 4 - 2).astype(np.float16),
    ):
        assert "curve" not in said(plan_of(function))


@pytest.mark.slow
def test_check_names_a_slight_gamma():
    differences = gv.check(resized, lambda image: resized(image) ** 1.02).result.differences
    assert [one.step for one in differences] == ["values"]
    assert "gamma" in differences[0].text
