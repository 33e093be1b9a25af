"""Each expected number is read off the function under test."""

from functools import partial

import cv2
import numpy as np
import pytest
from PIL import Image, ImageOps
from preprocessing import MEAN, STD, centre_crop, letterbox, normalised, qwen, tiler, tiles

import geomviz as gv
from geomviz.geometry.views import tile_rectangles, views

SIZE = (211, 137)


def measured(function, size=SIZE, takes="pillow"):
    model = gv.measure(function, takes=takes)
    return model.plan_one(size), model.measurement(size)


def stages(plan):
    return [(stage.title, *stage.size.at(0)) for stage in plan.stages[1:]]


def test_a_letterbox():
    plan, found = measured(letterbox, takes="bgr")
    assert stages(plan) == [("Resize", 128, 83), ("Pad", 128, 128)]
    assert plan.content().tolist() == [[0, 22, 128, 105]]
    assert plan.canvas.primitive.fill.colour == (114, 114, 114)
    assert (found.output.resampler, found.output.channel_order, found.exact) == ("opencv-linear", "RGB", True)
    assert (found.output.mean, found.output.std, found.shape) == ((0, 0, 0), (1, 1, 1), (1, 3, 128, 128))
    assert "measured" in plan.findings()[0].text


def test_a_centre_crop_and_its_normalisation():
    plan, found = measured(centre_crop)
    assert stages(plan) == [("Resize", 110, 72), ("Crop", 64, 64)]
    assert plan.mapping().offset.tolist() == [[-23, -4]]
    assert (found.output.mean, found.output.std) == ((0.485, 0.456, 0.406), (0.229, 0.224, 0.225))
    assert (found.output.resampler, found.output.packing) == ("pillow-bicubic", "CHW")


def test_merged_patches_and_their_tokens():
    plan, found = measured(qwen)
    assert stages(plan) == [("Resize", 224, 140)]
    assert (plan.tokens.tolist(), plan.token_cell) == ([8 * 5], (28, 28))
    output = found.output
    assert (output.packing, output.patch, output.merge, output.frames) == ("merged-patches", 14, 2, 2)


def test_tiles_and_an_overview():
    plan, _ = measured(tiler)
    assert plan.grid.tolist() == [[2, 3]]
    assert [view.cell for view in views(plan)] == [(0, 0), (0, 1), (0, 2), (1, 0), (1, 1), (1, 2), None]


@pytest.mark.parametrize("how", list(Image.Transpose))
def test_flips_and_turns_carry_a_marker_where_pillow_does(how):
    def function(image):
        return ImageOps.expand(image.transpose(how), (3, 5, 0, 1), (9, 8, 7))

    marked = Image.new("RGB", (60, 40))
    marked.paste("white", (10, 5, 14, 7))
    plan, _ = measured(function, marked.size)
    expected = function(marked).point(lambda level: level * (level > 99)).getbbox()
    assert plan.to_model([10, 5, 14, 7]).tolist() == list(expected)


@pytest.mark.parametrize("size", [(97, 61), (300, 233)])
@pytest.mark.parametrize(
    ("name", "method"),
    [
        *((f"pillow-{method.name.lower()}", method) for method in map(Image.Resampling, range(6))),
        ("opencv-linear", cv2.INTER_LINEAR),
        ("opencv-cubic", cv2.INTER_CUBIC),
        ("opencv-lanczos", cv2.INTER_LANCZOS4),
        ("opencv-nearest", cv2.INTER_NEAREST),
        ("opencv-area", cv2.INTER_AREA),
    ],
)
def test_the_resampler_is_named(name, method, size):
    def function(image):
        if name.startswith("pillow"):
            return np.asarray(image.resize(size, method))[4:-9, 11:-2]
        return cv2.resize(np.asarray(image), size, interpolation=method)[4:-9, 11:-2]

    plan, found = measured(function)
    assert (plan.resized.at(0), plan.mapping().offset.tolist()) == (size, [[-11, -4]])
    same = (
        {"pillow-box", "pillow-nearest"} if size[0] > SIZE[0] else set()
    )  # enlarging, a box holds one pixel
    assert found.exact
    assert found.output.resampler == name or {name, found.output.resampler} == same


@pytest.mark.parametrize("factor", [0.37, 1.73])
def test_opencv_that_samples_by_a_factor(factor):
    plan, found = measured(lambda pixels: cv2.resize(pixels, None, fx=factor, fy=factor), takes="rgb")
    assert (plan.canvas.primitive.factor.tolist(), found.exact) == ([factor], True)


@pytest.mark.parametrize(
    ("name", "place"),
    [
        ("float-linear-corners", lambda i, old, new: i * (old - 1) / (new - 1)),
        ("float-linear-asymmetric", lambda i, old, new: i * old / new),
    ],
)
def test_sampling_without_the_half_pixel(name, place):
    def function(pixels):
        for axis, new in enumerate((50, 70)):
            old = pixels.shape[axis]
            at = place(np.arange(new), old, new)
            pixels = np.apply_along_axis(partial(np.interp, at, np.arange(old)), axis, pixels)
        return pixels

    plan, found = measured(function, takes="rgb")
    assert (stages(plan), found.output.resampler, found.exact) == ([("Resize", 70, 50)], name, True)


def test_padding_that_no_pixel_could_give():
    plan, _ = measured(lambda p: np.pad(p / 255, ((0, 9), (0, 0), (0, 0)), constant_values=-1), takes="rgb")
    assert plan.canvas.primitive.fill.levels == pytest.approx((-255,) * 3)


def test_the_crop_of_a_sliver_keeps_its_proportions():
    plan, _ = measured(centre_crop, (7, 400))
    assert plan.resized.at(0) == (72, 72 * 400 // 7)
    assert "estimate" in plan.findings()[-1].text


def test_a_crop_that_is_then_resized():
    plan, _ = measured(lambda image: image.crop((31, 17, 150, 120)).resize((64, 64)))
    assert stages(plan) == [("Crop", 119, 103), ("Resize", 64, 64)]
    assert plan.kept().tolist() == [[31, 17, 150, 120]]


@pytest.mark.parametrize(
    ("steps", "expected"),
    [
        (lambda im: im.crop((30, 20, 150, 120)).resize((60, 50)), [("Crop", 120, 100), ("Resize", 60, 50)]),
        (lambda im: im.resize((90, 70)).crop((9, 7, 69, 57)), [("Resize", 90, 70), ("Crop", 60, 50)]),
    ],
)
def test_a_side_that_is_both_cropped_and_padded(steps, expected):
    plan, _ = measured(lambda image: ImageOps.expand(steps(image), (5, 0, 8, 9), "teal"))
    assert (stages(plan), plan.content().tolist()) == ([*expected, ("Pad", 73, 59)], [[5, 0, 65, 50]])


def test_bright_padding_under_a_filter_that_overshoots():
    plan, found = measured(
        lambda im: ImageOps.expand(im, (46, 12, 51, 24), (238, 204, 170)).resize((193, 278))
    )
    assert (stages(plan), found.exact) == ([("Pad", 308, 173), ("Resize", 193, 278)], True)


def test_padding_between_two_resizes_makes_up_no_crop():
    def function(image):
        return ImageOps.expand(image.resize((256, 164)), (0, 46, 0, 46), "grey").resize((96, 96))

    plan, _ = measured(function)
    assert plan.kept()[0] == pytest.approx([0, 0, *SIZE], abs=1e-4)
    assert plan.content()[0] == pytest.approx([0, 46 * 96 / 256, 96, 210 * 96 / 256], abs=0.25)


def test_opencvs_area_where_one_side_grows():
    _, found = measured(lambda p: cv2.resize(p, (160, 160), interpolation=cv2.INTER_AREA), takes="rgb")
    assert (found.output.resampler, found.exact) == ("opencv-area", True)


def test_a_mirror_after_a_lopsided_resize():
    plan, _ = measured(
        lambda p: cv2.resize(p, (90, 70), interpolation=cv2.INTER_NEAREST)[:, ::-1], takes="rgb"
    )
    assert stages(plan) == [("Resize", 90, 70), ("Mirror", 90, 70)]


def nearest(pixels, size):
    return cv2.resize(np.ascontiguousarray(pixels), size, interpolation=cv2.INTER_NEAREST)


@pytest.mark.parametrize(
    ("function", "corners"),
    [
        (lambda p: np.rot90(nearest(p, (62, 198))), [[0, 62], [198, 0]]),
        (lambda p: nearest(p[::-1], (90, 70))[:, ::-1], [[90, 70], [0, 0]]),
        (lambda p: nearest(np.rot90(p)[::-1], (90, 70))[:, ::-1], [[90, 0], [0, 70]]),
    ],
)
def test_turns_and_mirrors_on_both_sides_of_a_lopsided_resize_make_up_no_crop(function, corners):
    plan, found = measured(function, takes="rgb")
    assert found.exact
    assert {title for title, *_ in stages(plan)} <= {"Turn", "Mirror", "Resize"}
    mapped = [plan.to_model([x, y, x, y])[:2].tolist() for x, y in ((0, 0), SIZE)]
    assert np.allclose(mapped, corners)


def test_a_tensor_that_two_routes_give_is_said_to_be_ambiguous():
    def early(pixels):
        return nearest(pixels[:, 1:-1], (79, 50))

    def late(pixels):
        return nearest(pixels[:, ::-1], (80, 50))[:, ::-1][:, :-1]

    def warns(function):
        plan, _ = measured(function, (160, 100), "rgb")
        return any("may lie up to 1" in finding.text for finding in plan.findings())

    pixels = np.random.default_rng(0).integers(0, 256, (100, 160, 3), np.uint8)
    assert np.array_equal(early(pixels), late(pixels))
    assert warns(late)
    assert not warns(lambda p: p[:, 9:])
    assert not warns(lambda p: cv2.resize(p, (90, 70))[3:, ::-1])


@pytest.mark.parametrize("patch", [2, 16])
def test_patches_with_an_axis_for_rows_and_one_for_columns_are_one_view(patch):
    def function(image):
        blocks = np.asarray(image.resize((96, 64))).reshape(64 // patch, patch, 96 // patch, patch, 3)
        return blocks.swapaxes(1, 2).reshape(64 // patch, 96 // patch, -1)

    plan, _ = measured(function)
    assert (stages(plan), plan.token_cell) == ([("Resize", 96, 64)], (patch, patch))


def test_blocks_that_hold_their_patches_column_by_column_are_one_view():
    def function(image):
        blocks = np.asarray(image.resize((112, 84))).reshape(3, 2, 14, 4, 2, 14, 3)
        return blocks.transpose(0, 3, 4, 1, 6, 2, 5).reshape(48, -1)

    plan, found = measured(function)
    assert (stages(plan), plan.token_cell) == ([("Resize", 112, 84)], (28, 28))
    assert found.beyond_output


def test_padding_that_is_then_resized():
    plan, _ = measured(lambda image: ImageOps.expand(image, (0, 37, 0, 37), (10, 200, 30)).resize((96, 96)))
    assert stages(plan) == [("Pad", 211, 211), ("Resize", 96, 96)]
    assert plan.stages[1].primitive.fill.colour == (10, 200, 30)


def test_zeros_that_are_added_after_normalising():
    plan, _ = measured(lambda image: np.pad(normalised(image), ((0, 0), (0, 23), (0, 13))))
    assert plan.canvas.pads_with_zero
    assert plan.content().tolist() == [[0, 0, *SIZE]]


@pytest.mark.parametrize("mode", ["edge", "reflect", "symmetric"])
def test_padding_with_the_pictures_own_pixels(mode):
    plan, found = measured(lambda pixels: np.pad(pixels, ((9, 14), (20, 3), (0, 0)), mode), takes="rgb")
    assert plan.content().tolist() == [[20, 9, 231, 146]]
    assert (plan.canvas.primitive.fill.extension, found.exact) == (mode, True)


def test_overlapping_tiles_and_the_boxes_in_them():
    model = gv.measure(lambda image: tiles(image, (0, 50, 100, 147), (0, 50, 73)))
    result = gv.crops(SIZE, model, boxes=[(52, 2, 60, 9), (40, 2, 70, 9), (2, 2, 9, 9)]).result
    assert tile_rectangles(result.plan)[[1, -1]].tolist() == [[50, 0, 114, 64], [147, 73, 211, 137]]
    assert result.fates.tiles.tolist() == [[0, 0, 2, 1], [0, 0, 2, 1], [0, 0, 1, 1]]
    assert result.fates.cut_by_seam.tolist() == [False, True, False]


def test_slices_that_are_then_resized():
    plan, found = measured(
        lambda image: [t.resize((48, 48)) for t in tiles(image, (0, 60, 131), (0, 57), 80)]
    )
    assert tile_rectangles(plan)[-1].tolist() == [131, 57, 211, 137]
    assert (plan.tiles.size.at(0), found.exact) == ((48, 48), True)


def test_tiles_that_go_column_by_column():
    plan, _ = measured(lambda im: [tiles(im, [x], [y])[0] for x in (0, 64, 128) for y in (0, 64)], (192, 128))
    assert [view.cell for view in views(plan)] == [(0, 0), (1, 0), (0, 1), (1, 1), (0, 2), (1, 2)]


def test_an_overview_of_the_padded_canvas():
    def function(image):
        canvas = ImageOps.expand(image.resize((128, 83)), (0, 22, 0, 23), "white")
        return [canvas.resize((64, 64)), *tiles(canvas, (0, 64), (0, 64))]

    plan, _ = measured(function)
    assert (plan.overview.stage.parent, plan.overview.first) == (plan.canvas, True)
    assert views(plan)[0].content.tolist() == [0, 11, 64, 52.5]


def test_two_resizes_give_the_geometry_and_no_claim_of_a_resampler():
    plan, found = measured(lambda image: image.resize((90, 70)).resize((120, 100)))
    assert (stages(plan), found.exact) == ([("Resize", 120, 100)], False)
    assert "No one resampler" in plan.findings()[1].text


@pytest.mark.parametrize("size", [(1, 1), (2, 3), (1, 300), (900, 4), (128, 128), (256, 128), (13, 7)])
def test_tiny_thin_and_exact_sizes(size):
    plan, _ = measured(letterbox, size, "bgr")
    w, h = (max(round(side * 128 / max(size)), 1) for side in size)
    left, top = (128 - w) // 2, (128 - h) // 2
    assert plan.content().tolist() == [[left, top, left + w, top + h]]
    assert plan.kept().tolist() == [[0, 0, *size]]


PACKINGS = {
    "BGR in HWC": (lambda p: p[..., ::-1], {"channel_order": "BGR", "packing": "HWC", "dtype": "uint8"}),
    "-1 to 1": (lambda p: p[None] / np.float32(127.5) - 1, {"mean": (0.5,) * 3, "std": (0.5,) * 3}),
    "Caffe": (lambda p: p[..., ::-1] - np.float32([104, 117, 123]), {"mean": (123, 117, 104), "rescale": 1}),
    "patches in slots": (
        lambda p: np.pad(
            p.reshape(4, 16, 6, 16, 3).swapaxes(1, 2).reshape(1, 24, -1), ((0, 0), (0, 16), (0, 0))
        ),
        {"packing": "patches", "patch": 16, "slots": 40},
    ),
    "a strip": (
        lambda p: p.reshape(4, 16, 6, 16, 3).transpose(4, 1, 0, 2, 3).reshape(1, 3, 16, -1),
        {"packing": "patch-strip", "patch": 16},
    ),
    "flat": (
        lambda p: ((p / 255 - MEAN) / STD).astype(np.float32).transpose(2, 0, 1).ravel(),
        {"packing": "CHW"},
    ),
}


@pytest.mark.parametrize("name", PACKINGS)
def test_the_measured_output_makes_the_same_values_in_the_same_order(name):
    pack, expected = PACKINGS[name]
    model = gv.measure(lambda image: pack(np.asarray(image.resize((96, 64)))))
    output = model.measurement(SIZE).output
    assert {key: getattr(output, key) for key in expected} == expected
    image = np.random.default_rng(1).integers(0, 256, (*SIZE[::-1], 3), np.uint8)
    ours = gv.Recipe.of([gv.rules.Stretch(96, 64)], output).tensor(image)
    np.testing.assert_allclose(ours.ravel(), model.tensor(image).ravel(), atol=1e-5)


@pytest.mark.parametrize("back", ["L", "RGB"])
def test_grey(back):
    plan, found = measured(lambda image: image.convert("L").resize((28, 28)).convert(back))
    assert (stages(plan), found.beyond_output) == ([("Resize", 28, 28)], ("makes the picture grey",))
