"""Ports that share no code with geomviz. `python -m benchmarks.ports` judges many more."""

import math
from functools import partial

import numpy as np
import pytest
from PIL import Image
from sweeps import sampled

import geomviz as gv
from benchmarks.ports import models
from benchmarks.ports.models import BICUBIC, BILINEAR, nchw, normalise, opencv, pillow

cv2 = pytest.importorskip("cv2")

# Small canvases keep these quick.
YOLO = gv.load_recipe("yolo", imgsz=96)
CLIP = gv.load_recipe("clip", size={"shortest_edge": 64}, crop_size={"height": 64, "width": 64})
QWEN = gv.load_recipe("qwen2-vl", max_pixels=28 * 28 * 60)
TILES = gv.load_recipe("internvl", size={"height": 64, "width": 64}, max_patches=4)
letterbox = partial(models.letterbox, side=96)
crop = partial(models.centre_crop, edge=64, side=64)
qwen = partial(models.qwen, most=28 * 28 * 60)
tiles = partial(models.tiles, side=64, most=4)


def checked(reference, port, **options):
    return gv.check(reference, port, **{"limit": 20, **options}).result


@pytest.mark.parametrize(
    ("reference", "port", "step", "words"),
    sampled(
        [
            (YOLO, partial(letterbox, whole=int), "resize", "is truncated"),
            (YOLO, partial(letterbox, whole=models.half_up), "resize", "A half is rounded up"),
            (
                YOLO,
                partial(letterbox, before=lambda spare: -(-spare // 2)),
                "placement",
                "odd pixel of padding",
            ),
            (YOLO, partial(letterbox, grey=115), "pad-value", "grey 115"),
            (
                YOLO,
                partial(letterbox, values=lambda p: p / np.float32(256)),
                "normalisation",
                "divided by 256",
            ),
            (YOLO, partial(letterbox, pack=lambda v: nchw(v[..., ::-1])), "channel-order", "are BGR"),
            (YOLO, partial(letterbox, pack=lambda v: nchw(v[:, :, ::-1])), "orientation", "left to right"),
            (YOLO, partial(letterbox, pack=lambda v: v), "layout", "channels last"),
            (YOLO, partial(letterbox, pack=lambda v: nchw(v).astype(np.float16)), "dtype", "float16"),
            (CLIP, partial(crop, resize=opencv(cv2.INTER_CUBIC)), "resampler", "antialiasing is missing"),
            (CLIP, partial(crop, resize=pillow(BILINEAR)), "resampler", "is bilinear with"),
            (CLIP, partial(crop, start=lambda spare: round(spare / 2)), "placement", "offset is rounded up"),
            (
                CLIP,
                partial(crop, values=normalise(np.flip(models.OPENAI, 1))),
                "normalisation",
                "reverse channel",
            ),
            (QWEN, partial(qwen, nearest=models.half_up), "resize", "multiple of 28"),
            (QWEN, partial(qwen, order=(1, 2, 4, 5, 7, 0, 3, 6)), "layout", "row by row"),
            (QWEN, partial(qwen, order=(1, 4, 5, 2, 7, 0, 3, 6)), "layout", "another order"),
            (TILES, partial(tiles, overview="first"), "tiles", "overview comes first"),
        ],
        2,
    ),
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_slip_is_named_first(reference, port, step, words):
    result = checked(reference, port)
    first = result.differences[0]
    assert (result.passed, first.step) == (False, step)
    assert words in first.text
    image = Image.fromarray(np.random.default_rng(0).integers(0, 256, (*first.size[::-1], 3), np.uint8))
    wanted, got = reference.tensor(image), port(image)
    assert (wanted.shape, wanted.dtype) != (got.shape, got.dtype) or not np.allclose(wanted, got, atol=1e-4)


@pytest.mark.parametrize(
    ("reference", "port"), sampled([(YOLO, letterbox), (CLIP, crop), (QWEN, qwen), (TILES, tiles)], 2)
)
def test_a_right_port_passes_at_every_size_even_exactly(reference, port):
    result = checked(reference, port, exact=True, limit=200)
    assert (result.passed, result.differences) == (True, ())
    assert result.sizes_tried > 25


def test_float64_and_a_missing_batch_axis_pass_with_notes():
    port = partial(letterbox, values=lambda pixels: pixels * (1 / 255), pack=lambda views: nchw(views)[0])
    report = gv.check(YOLO, port, limit=3, exact=True)
    assert report.result.passed
    assert "The type is float64" in str(report)
    assert "The shape is [3, 96, 96]" in str(report)


def test_other_rounding_passes_with_a_note_and_exact_fails_it():
    def in_floats(pixels, size):
        planes = [Image.fromarray(pixels[..., n].astype(np.float32)).resize(size, BICUBIC) for n in range(3)]
        return np.stack(planes, axis=-1)

    port = partial(crop, resize=in_floats)
    lenient, strict = checked(CLIP, port), checked(CLIP, port, exact=True, limit=3)
    assert lenient.passed
    assert "the same filter with other rounding" in lenient.findings[0].text
    assert [slip.step for slip in strict.differences] == ["resampler"]


def test_several_slips_come_in_the_order_of_their_steps():
    port = partial(letterbox, whole=int, grey=0, pack=lambda views: views[..., ::-1])
    slips = checked(YOLO, port).differences
    assert [slip.step for slip in slips] == ["resize", "pad-value", "channel-order", "layout"]
    assert "A box moves by up to 1 px at the model" in slips[0].effect
    assert slips[1].effect == "It moves no box."


@pytest.mark.slow
@pytest.mark.parametrize("budget", [28 * 28 * 60 - 400, 28 * 28 * 60 + 400])
def test_a_pixel_budget_that_is_off_by_under_one_patch_fails(budget):
    assert checked(QWEN, partial(qwen, most=budget), limit=200).differences[0].step == "resize"


def test_one_wrong_value_fails():
    def port(image):
        tensor = letterbox(image)
        tensor[0, 2, 95, 94] = np.nan if image.size == (640, 480) else tensor[0, 2, 95, 94]
        return tensor

    (slip,) = checked(YOLO, port).differences
    assert (slip.step, slip.size) == ("values", (640, 480))
    assert "[0, 2, 95, 94]" in slip.text


def test_signed_bytes_are_not_taken_for_another_normalisation():
    port = partial(letterbox, values=lambda pixels: pixels.view(np.int8) / np.float32(255))
    assert [slip.step for slip in checked(YOLO, port, limit=2).differences] == ["values"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("reference", "port"),
    [
        ("yolo", partial(models.letterbox, scale=lambda a, b: np.float32(min(a, b)))),
        (YOLO, partial(letterbox, scale=lambda a, b: np.float32(min(a, b)))),
    ],
)
def test_a_scale_in_float32_fails(reference, port):
    assert checked(reference, port, limit=200).differences[0].step == "resize"


def _through_bfloat16(pixels):
    fraction, exponent = np.frexp(normalise(models.OPENAI)(pixels))
    return np.ldexp(np.rint(fraction * 256) / 256, exponent)


@pytest.mark.parametrize(
    ("reference", "port", "step", "words"),
    [
        (
            YOLO,
            partial(letterbox, values=lambda p: np.float32(p // 255)),
            "normalisation",
            "integer division",
        ),
        (
            CLIP,
            partial(crop, values=lambda p: np.float32(normalise(models.OPENAI)(p).astype(int))),
            "normalisation",
            "integer buffer",
        ),
        (QWEN, partial(qwen, values=_through_bfloat16), "dtype", "rounded to bfloat16"),
    ],
)
def test_floats_that_went_through_a_narrower_type_are_named(reference, port, step, words):
    (slip,) = checked(reference, port, limit=3).differences
    assert slip.step == step
    assert words in slip.text


def test_clamped_values_are_not_taken_for_another_normalisation():
    port = partial(tiles, values=lambda pixels: normalise(models.IMAGENET)(pixels).clip(0, 1))
    assert [slip.step for slip in checked(TILES, port, limit=3).differences] == ["values"]


def test_an_error_on_a_sliver_comes_after_a_slip_at_ordinary_sizes():
    slips = checked(QWEN, partial(qwen, tested=lambda source, rounded: source), limit=200).differences
    assert [slip.step for slip in slips] == ["resize", "error"]


def test_overshoot_that_wraps_round_fails():
    def unclamped(pixels, size):
        return np.rint(cv2.resize(pixels.astype(np.float32), size, interpolation=cv2.INTER_CUBIC)) % 256

    reference = CLIP.with_output(resampler="opencv-cubic")
    assert not checked(reference, partial(crop, resize=unclamped), limit=1).passed


def test_one_side_refusing_is_an_error_and_both_is_agreement():
    assert "Both refuse" in str(gv.check(QWEN, qwen))
    (slip,) = checked(QWEN, partial(qwen, thinnest=math.inf), limit=200).differences
    assert slip.step == "error"
    assert max(slip.size) > 200 * min(slip.size)

    slip = checked(YOLO, lambda image: letterbox(image) if image.width > image.height else 1 / 0).differences[
        0
    ]
    assert slip.step == "error"
    assert "ZeroDivisionError" in slip.text


def test_nothing_passes_if_nothing_was_compared():
    with pytest.raises(gv.InputError, match="refuses every test image"):
        gv.check(lambda image: 1 / 0, lambda image: 1 / 0, limit=3)


@pytest.mark.slow
def test_the_reference_may_be_code():
    assert checked(letterbox, YOLO).passed
    assert checked(letterbox, partial(letterbox, whole=models.half_up)).differences[0].step == "resize"


def test_token_counts_are_compared_where_code_returns_them():
    def port(image, more):
        patches = qwen(image)
        return {"pixel_values": patches, "num_image_tokens": np.array([len(patches) // 4 + more])}

    assert checked(QWEN, partial(port, more=0), limit=2).passed
    assert [slip.step for slip in checked(QWEN, partial(port, more=7), limit=2).differences] == ["tokens"]


def test_the_figure_shows_the_chosen_difference():
    port = partial(letterbox, whole=int, grey=0)
    report = gv.check(YOLO, port, limit=2, show=2)
    assert "pad-value differs" in report.scene().title
    reference, candidate = report.result.differences[1].evidence.pictures
    assert (reference[0, 0].tolist(), candidate[0, 0].tolist()) == ([114] * 3, [0] * 3)
    assert report.render("png").startswith(b"\x89PNG")
