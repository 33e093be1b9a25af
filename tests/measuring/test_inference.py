import json
import random
from functools import cache, partial

import numpy as np
import pytest
import small_ports as ports
from PIL import Image, ImageOps
from sweeps import sampled, slow_but

import geomviz as gv
from geomviz.cli.main import run
from geomviz.core import progress
from geomviz.measuring.inference import challenges
from geomviz.rules import (
    AddOverview,
    BoundedEdges,
    CentreCrop,
    Fit,
    Flip,
    NearestRatioGrid,
    Pad,
    PadToMultiple,
    PadToSquare,
    PixelBudget,
    QuarterTurn,
    ShortestEdge,
    Stretch,
    StretchToGrid,
    Tiles,
)


def whole_numbers(image):
    w, h = image.size
    size = (96, max(h * 96 // w, 1)) if w >= h else (max(w * 96 // h, 1), 96)
    return ports.chw(image.resize(size, Image.BILINEAR))


def by_ratio(image):
    """As Pillow's ImageOps.pad, but a thin image keeps a pixel."""
    w, h = image.size
    size = (96, max(round(h / w * 96), 1)) if w > h else (max(round(w / h * 96), 1), 96)
    return ports.chw(ImageOps.pad(image.resize(size, Image.BILINEAR), (96, 96)))


def bounded(image, mode="constant", left=False):
    scale = min(80 / min(image.size), 133 / max(image.size))
    w, h = (int(side * scale + 0.5) for side in image.size)
    margins = (0, -h % 32), (-w % 32, 0) if left else (0, -w % 32), (0, 0)
    return np.pad(image.resize((w, h), Image.BILINEAR), margins, mode)


def by_column(image):
    pixels = np.asarray(image.resize((144, 96)))
    return np.stack([pixels[y : y + 48, x : x + 48] for x in (0, 48, 96) for y in (0, 48)])


MMCV = BoundedEdges(80, 133, "mmcv")
GREY = {"centre": True, "colour": (114, 114, 114)}
CASES = {
    "rounded": (ports.letterbox, [Fit(96, 96), Pad(96, 96, **GREY)]),
    "truncated": (partial(ports.letterbox, whole=int), [Fit(96, 96, "down"), Pad(96, 96, **GREY)]),
    "stride": (partial(ports.letterbox, stride=16), [Fit(96, 96), PadToMultiple(16, **GREY)]),
    "whole numbers": (whole_numbers, [Fit(96, 96, "down", other_side="product")]),
    # Times 96, a ratio rounds as the product does at every size; scaling both sides differs at 55×704.
    "ratio": (by_ratio, [Fit(96, 96, other_side="product"), Pad(96, 96, centre=True, half="half to even")]),
    "crop": (ports.centre_crop, [ShortestEdge(72), CentreCrop(64, 64, "torchvision")]),
    "detr": (ports.detr, [BoundedEdges(80, 133)]),
    "smart_resize": (ports.smart_resize, [PixelBudget(14, 70 * 70, 150 * 14 * 14)]),
    "square": (ports.square_first, [PadToSquare(centre=True, colour=(122, 116, 104)), Stretch(64, 64)]),
    "anyres": (ports.anyres, None),
    "dynamic": (
        ports.dynamic_tiles,
        [NearestRatioGrid(56, 56, 1, 6), StretchToGrid(), Tiles(), AddOverview(first=False, always=False)],
    ),
    "turned": (ports.upright, [QuarterTurn("portrait"), Flip(), Stretch(48, 64)]),
    "flip after nearest": (lambda i: ImageOps.mirror(i.resize((64, 48), 0)), [Stretch(64, 48), Flip()]),
    "flip after padding": (lambda i: bounded(i)[:, ::-1], [MMCV, PadToMultiple(32), Flip()]),
    "reflection": (partial(bounded, mode="reflect"), [MMCV, PadToMultiple(32, extension="reflect")]),
    "by column": (by_column, [Stretch(144, 96), Tiles(48, by_column=True)]),
}


@pytest.fixture(autouse=True)
def without_the_slowest_sizes(monkeypatch):
    monkeypatch.setattr(challenges, "_LARGE", challenges._LARGE[:2])


@cache
def model(name):
    return gv.measure(CASES[name][0])


@pytest.mark.parametrize("name", slow_but(CASES, "rounded", "truncated", "crop", "anyres"))
def test_the_saved_rules_give_the_functions_tensors(name, tmp_path):
    function, rules = CASES[name]
    gv.save_recipe(model(name), tmp_path / "own.json")
    saved = gv.load_recipe(tmp_path / "own.json")
    assert rules is None or list(saved.rules) == rules
    generator = np.random.default_rng(7)
    for width, height in generator.integers(20, 400, (25, 2)):
        image = Image.fromarray(generator.integers(0, 256, (height, width, 3), dtype=np.uint8))
        np.testing.assert_allclose(saved.tensor(image), function(image), atol=1e-5)


def refusing(image):
    if image.width > 5000:
        raise ValueError("too wide")
    return ports.centre_crop(image)


@pytest.mark.parametrize(
    ("function", "said"),
    sampled(
        [
            (lambda i: ports.letterbox(i, whole=int if max(i.size) > 3000 else round), "a picture of"),
            (lambda i: ports.centre_crop(i.reduce(2) if min(i.size) > 2500 else i), "a picture of"),
            (partial(ports.centre_crop, half=lambda n: (n + 1) // 2), "with the picture at"),
            (partial(ports.smart_resize, most=29_777), "a picture of"),
            (lambda i: ports.centre_crop(i.transpose(0) if random.random() < 0.1 else i), "random"),
            (lambda i: np.asarray(i.convert("L").resize((64, 64))), "grey"),
            (
                lambda i: np.pad(
                    np.float32(i.resize((56, 56))), ((4, 4), (4, 4), (0, 0)), constant_values=-1
                ),
                "no colour",
            ),
            (lambda i: (np.asarray(i.resize((64, 64))) / 255) ** 1.02, "gamma of 1.02"),
            (lambda i: bounded(i, left=True), "(bounded-edges, pad-to-multiple) give a canvas of 160×96"),
            (refusing, "too wide"),
        ],
        4,
    ),
)
def test_code_just_outside_the_rules_is_refused_with_a_size(function, said, tmp_path):
    with pytest.raises(gv.InputError, match=r"No rules of geomviz equal .*: at \d+×\d+ ") as refusal:
        gv.save_recipe(function, tmp_path / "own.json")
    assert said in str(refusal.value)
    assert not (tmp_path / "own.json").exists()


def test_the_file_says_how_it_was_tested_until_it_is_changed(tmp_path):
    gv.save_recipe(model("rounded"), tmp_path / "own.json")
    text = (tmp_path / "own.json").read_text("utf-8")
    assert "letterbox" not in text
    gv.save_recipe(tmp_path / "own.json", tmp_path / "again.json")
    saved = gv.load_recipe(tmp_path / "again.json")
    assert "inferred from code, and tested against it on 1" in saved.findings[0].text
    assert saved.with_settings(**{"fit.rounding": "up"}).findings == ()


def test_many_sizes_are_answered_by_the_rules_and_say_so():
    result = gv.compare(model("rounded"), model("truncated"), max_width=300, max_height=300).result
    assert sum("inferred from code" in finding.text for finding in result.findings) == 2
    sizes = np.random.default_rng(0).integers(200, 5000, (10_000, 2))
    scale = (96 / sizes).min(axis=1, keepdims=True)
    assert (model("rounded").plan(sizes).resized.stacked() == np.rint(sizes * scale)).all()


@pytest.mark.slow
def test_a_map_of_code_with_tokens_shows_them():
    def counted(image):
        pixels = ports.dynamic_tiles(image)
        return {"pixel_values": pixels, "num_img_tokens": np.array([16 * len(pixels)])}

    code = gv.measure(counted)
    assert gv.compare(code, max_width=200, max_height=200).result.show == "tokens"
    jump = gv.crops("100x100", code).result.jump
    assert jump.new == 16 * len(ports.dynamic_tiles(Image.new("RGB", jump.size)))


def test_without_rules_sizes_are_measured_one_by_one_up_to_the_limit(monkeypatch):
    monkeypatch.setattr(progress, "_EVERY", 0)
    told = []
    code = gv.measure(lambda i: np.asarray(i)[3:, 5:])
    sizes = [(40 + n, 30) for n in range(17)]
    with progress.listening(lambda words, _: told.append(words), patience=0):
        assert code.plan(sizes).canvas.size.x.tolist() == [35 + n for n in range(17)]
    assert "Measuring sizes: 16 of 17" in told
    assert "No rules of geomviz equal" in code.provenance[0].text
    with pytest.raises(gv.InputError, match=r"at \d+×\d+ .* limit of 1,000"):
        gv.compare(code, "yolo")


def test_the_command_saves_rules_for_code_and_a_presets_name_saves_too(tmp_path, capsys):
    (tmp_path / "own.py").write_text("def f(pixels):\n    return pixels[:, ::-1]\n", "utf-8")
    saved = tmp_path / "own.json"
    assert (
        run(["models", f"py:{tmp_path / 'own.py'}:f", "--takes", "bgr", "--save", str(saved), "--json"]) == 0
    )
    assert json.loads(capsys.readouterr().out)["rules"] == ["flip"]
    assert gv.load_recipe(saved).output.channel_order == "BGR"
    gv.save_recipe("clip", saved)
    assert gv.load_recipe(saved).rules == gv.load_recipe("clip").rules


def test_an_audit_of_many_sizes_goes_by_the_rules(tmp_path):
    widths = range(100, 400, 10)
    images = [{"id": w, "file_name": f"{w}.jpg", "width": w, "height": 100} for w in widths]
    boxes = [{"id": w, "image_id": w, "category_id": 1, "bbox": [0, 40, 48, 20]} for w in widths]
    coco = {"images": images, "annotations": boxes, "categories": [{"id": 1, "name": "a"}]}
    (tmp_path / "coco.json").write_text(json.dumps(coco), "utf-8")
    result = gv.audit(tmp_path / "coco.json", model=model("crop")).result
    # The crop keeps the middle 100 × 64 / 72 pixels, which start past x = 48 from a width of 185.
    assert result.flags["cropped-away"].tolist() == [w > 185 for w in widths]
    assert any("inferred from code" in finding.text for finding in result.findings)
