import json
import shutil
import subprocess
from pathlib import Path

import pytest

import geomviz as gv
from geomviz.cli.main import run
from geomviz.pixels import run as pixels
from geomviz.rules import Fit, Pad

CONFIG = {
    "image_processor_type": "Qwen2VLImageProcessor",
    "min_pixels": 3136,
    "max_pixels": 1003520,
    "image_mean": [0.48145466, 0.4578275, 0.40821073],
    "image_std": [0.26862954, 0.26130258, 0.27577711],
}


def refuse(run):
    raise gv.InputError("No pixels can be made here.")


def command(capture, *words):
    status = run(["check", *map(str, words), "--json"])
    return status, json.loads(capture.readouterr().out)


@pytest.mark.parametrize(
    ("change", "steps"),
    [
        ({}, []),
        ({"max_pixels": 1003520 - 784}, ["resize", "tokens"]),
        ({"image_mean": [0.4815, 0.4578275, 0.40821073]}, ["normalisation"]),
        ({"resample": 2}, ["resampler"]),
    ],
)
def test_a_config_is_held_to_a_golden_file_without_a_pixel(change, steps, tmp_path, capsys, monkeypatch):
    config, golden = tmp_path / "preprocessor_config.json", tmp_path / "golden.json"
    config.write_text(json.dumps(CONFIG))
    gv.save_recipe(gv.load_recipe(config), golden)
    config.write_text(json.dumps(CONFIG | change))
    monkeypatch.setattr(pixels.Run, "views", refuse)
    status, found = command(capsys, golden, config)
    assert (status, found["passed"]) == (int(bool(steps)), not steps)
    assert [difference["step"] for difference in found["differences"]] == steps
    assert found["sizes_tried"] == len(found["sizes"]) > 30


def test_plans_that_differ_at_few_sizes_fail():
    halves_up = gv.load_recipe("yolo").with_rules(
        [Fit(640, 640, "half up"), Pad(640, 640, centre=True, colour=(114,) * 3)]
    )
    (slip,) = gv.check("yolo", halves_up).result.differences
    assert 2 * 640 * min(slip.size) % (4 * max(slip.size)) == max(slip.size)  # an even number and a half


def test_the_same_filter_in_floats_passes_unless_exact():
    floats = gv.load_recipe("yolo").with_output(resampler="float-linear")
    assert gv.check("yolo", floats).result.passed
    assert gv.check("yolo", floats, exact=True).result.differences[0].step == "resampler"


def test_a_folder_with_a_config_is_a_model(tmp_path):
    (tmp_path / "preprocessor_config.json").write_text(json.dumps(CONFIG))
    (tmp_path / "pytorch_model.bin").write_bytes(b"weights")
    assert gv.check(tmp_path / "preprocessor_config.json", tmp_path).result.passed


@pytest.mark.parametrize("words", [["yolo"], ["yolo", "yolo", "--write-images", "images"]])
def test_it_needs_a_candidate_or_a_folder_and_not_both(words, capsys):
    assert run(["check", *words]) == 2
    assert "--write-images FOLDER" in capsys.readouterr().err


@pytest.mark.skipif(not shutil.which("cc"), reason="needs a C compiler")
def test_a_program_in_c(tmp_path, capfd):
    program, reference = tmp_path / "letterbox", tmp_path / "reference.json"
    subprocess.run(["cc", "-O2", Path(__file__).with_name("letterbox.c"), "-o", program, "-lm"], check=True)
    gv.save_recipe(gv.load_recipe("yolo", imgsz=96).with_output(resampler="float-linear"), reference)

    status, found = command(
        capfd, reference, f"cmd:{program} {{image}} {{tensor}}", "--limit", 25, "--set", "timeout=20"
    )
    assert (status, found["differences"]) == (0, [])

    status, found = command(capfd, reference, f"cmd:{program} {{image}} {{tensor}} truncate", "--limit", 5)
    (difference,) = found["differences"]
    width, height = difference["size"]
    assert (status, difference["step"]) == (1, "resize")
    assert f"The height is truncated: {96 * height // width}," in difference["text"]
