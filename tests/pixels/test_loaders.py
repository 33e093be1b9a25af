"""Each loader is done here by hand, with Pillow and OpenCV, as its library's source does it."""

import json
import pickle

import cv2
import numpy as np
import pytest
from PIL import Image, ImageOps

import geomviz as gv
from geomviz.pixels.decode import as_photo

RANDOM = np.random.default_rng(0)
RGB = Image.fromarray(RANDOM.integers(0, 256, (6, 8, 3), np.uint8)).resize((64, 48))
GREY = np.asarray(RGB.convert("L"))
RGBA = Image.merge("RGBA", (*RGB.split(), Image.fromarray(GREY)))
TWELVE_BITS = Image.fromarray(GREY.astype(np.uint16) * 16)
CMYK = Image.merge("CMYK", RGBA.split())
FILES = {
    "alpha.png": RGBA,
    "alpha.tif": RGBA,
    "twelve.png": TWELVE_BITS,
    "narrow.png": Image.fromarray(GREY.astype(np.uint16)),
    "cmyk.jpg": CMYK,
    "palette.png": RGB.quantize(8),
    "alpha-alone.png": Image.merge("LA", (Image.new("L", RGB.size), Image.fromarray(GREY))),
}


def load_image(path):
    return ImageOps.exif_transpose(Image.open(path)).convert("RGB")


def pil_loader(path):
    return Image.open(path).convert("RGB")


def imread(path):
    return cv2.imread(str(path))[..., ::-1]


LOADERS = {"vit": load_image, "timm-resnet50": pil_loader, "yolo": imread, "ppyoloe": imread}


def tagged(folder, orientation, image=RGB):
    tags = Image.Exif()
    tags[274] = orientation
    image.save(folder / f"{orientation}.png", exif=tags)
    return folder / f"{orientation}.png"


def said(image, model, **settings):
    return " ".join(finding.text for finding in gv.crops(image, model, settings=settings).result.findings)


def assert_as_if_given(recipe, image, pixels):
    np.testing.assert_array_equal(recipe.tensor(image), recipe.tensor(np.asarray(pixels)))


@pytest.mark.parametrize("model", LOADERS)
@pytest.mark.parametrize("name", FILES)
def test_the_tensor_is_that_of_the_loaders_pixels(tmp_path, model, name):
    FILES[name].save(path := tmp_path / name)
    assert_as_if_given(gv.load_recipe(model), path, LOADERS[model](path))


@pytest.mark.parametrize("model", LOADERS)
@pytest.mark.parametrize("orientation", range(1, 9))
def test_a_box_stays_on_its_pixels_however_the_loader_turns_them(tmp_path, model, orientation):
    stored = Image.new("RGB", (64, 48))
    stored.paste("white", (16, 12, 28, 20))
    path = tagged(tmp_path, orientation, stored)
    report = gv.crops(path, model, boxes=[load_image(path).getbbox()])
    result = pickle.loads(pickle.dumps(report.result))
    assert_as_if_given(result.recipe, path, LOADERS[model](path))
    canvas = result.recipe.stage_image(path, result.plan, result.plan.canvas)
    white = canvas.convert("L").point(lambda level: 255 * (level > 127)).getbbox()
    np.testing.assert_allclose(result.fates.mapped[0], white, atol=1.5)
    assert ("ignores the EXIF" in said(path, model)) == (model == "timm-resnet50" and orientation > 1)


def test_saved_boxes_and_audits_follow_the_turn(tmp_path):
    path = tagged(tmp_path, 6)
    squash = gv.Recipe.of([], gv.rules.Output(loader="pillow"))
    result = gv.audit(tmp_path, model=squash).result
    assert result.plan.canvas.size.at(0) == (64, 48)
    assert any("ignores the EXIF orientation of 1 image: 6.png" in one.text for one in result.findings)
    gv.save_boxes([[0, 0, 10, 20]], tmp_path / "boxes.json", image=path, to_model=squash)
    assert json.loads((tmp_path / "boxes.json").read_text())["annotations"][0]["bbox"] == [0, 38, 20, 10]


def test_of_many_images_the_one_given_is_turned_and_the_others_are_counted(tmp_path):
    path, labels, out = tagged(tmp_path, 6), tmp_path / "labels.json", tmp_path / "out.json"
    images = [{"id": n, "file_name": f"{n}.png", "width": 48, "height": 64} for n in (5, 6)]
    boxes = [{"id": n, "image_id": n, "category_id": 1, "bbox": [0, 0, 10, 20]} for n in (5, 6)]
    labels.write_text(json.dumps({"images": images, "annotations": boxes, "categories": [{"id": 1}]}))
    given, stored = gv.boxes(labels).result.given, gv.Recipe.of([], gv.rules.Output(loader="pillow"))
    assert "that of 1 image is" in gv.save_boxes(given, out, image=path, to_model=stored)[0]
    saved = [box["bbox"] for box in json.loads(out.read_text())["annotations"]]
    assert saved == [[0, 0, 10, 20], [0, 38, 20, 10]]
    assert "that of 2 images is" in gv.save_boxes(labels, out, to_model=stored)[0]
    assert gv.save_boxes(labels, out, to_model="yolo") == []


def test_ultralytics_alone_turns_an_image_in_memory(tmp_path):
    image = Image.open(tagged(tmp_path, 6))
    assert_as_if_given(gv.load_recipe("yolo"), image, ImageOps.exif_transpose(image))
    assert_as_if_given(gv.load_recipe("clip"), image, RGB)


@pytest.mark.parametrize(
    ("name", "model", "ruin"),
    [
        ("twelve.png", "vit", "pure white"),
        ("twelve.png", "yolo", "nearly black"),
        ("narrow.png", "yolo", "blank"),
        ("alpha-alone.png", "clip", "blank"),
    ],
)
def test_the_ruin_is_the_first_finding(tmp_path, name, model, ruin):
    FILES[name].save(tmp_path / name)
    (fault,) = (one for one in gv.crops(tmp_path / name, model).result.findings if one.level == "fault")
    assert ruin in fault.text


def test_an_audit_names_deep_grey(tmp_path):
    TWELVE_BITS.save(tmp_path / "scan.png")
    assert any("clips" in one.text for one in gv.audit(tmp_path, model="vit").result.findings)


def test_only_a_processor_that_converts_lays_an_image_over_white():
    white = Image.alpha_composite(Image.new("RGBA", RGBA.size, "white"), RGBA).convert("RGB")
    assert_as_if_given(gv.load_recipe("clip"), RGBA, white)
    assert_as_if_given(gv.load_recipe("vit", do_convert_rgb=True), RGBA, white)
    for model in ("vit", "detr", "resnet-50"):
        assert_as_if_given(gv.load_recipe(model), RGBA, RGB)
        assert "raises an error" in said(RGBA, model)
    assert "raises" not in said(RGBA, "clip")


def test_qwen_vl_utils_whitens_a_file_and_does_not_turn_it(tmp_path):
    white = Image.new("RGB", RGBA.size, "white")
    white.paste(RGBA, mask=RGBA.getchannel("A"))
    assert_as_if_given(gv.load_recipe("qwen2.5-vl", qwen_vl_utils=True), tagged(tmp_path, 6, RGBA), white)


def test_a_file_that_the_loader_cannot_read_is_a_fault(tmp_path):
    Image.fromarray(GREY.astype(np.float32)).save(tmp_path / "float.tif")
    assert cv2.imread(str(tmp_path / "float.tif")) is None
    assert "gives no 8-bit picture" in said(tmp_path / "float.tif", "yolo")


def test_compare_tells_of_loaders_that_differ(tmp_path):
    TWELVE_BITS.save(tmp_path / "scan.png")
    other = gv.load_recipe("vit").with_output(loader="opencv")
    assert "first differ at loading" in gv.compare("vit", other, image=tmp_path / "scan.png").findings[0]


def test_diagnose_holds_a_dump_to_the_loaders_picture(tmp_path):
    path, recipe = tagged(tmp_path, 6, as_photo("example:cat").image()), gv.load_recipe("timm-resnet50")
    same, upright = (
        gv.diagnose_tensor(recipe.tensor(loader(path)), image=path, model=recipe)
        for loader in (pil_loader, load_image)
    )
    assert "turned" not in same.result.answer()
    assert "turned a quarter clockwise" in upright.result.answer()
    assert any("ignores the EXIF" in text for text in upright.findings)
