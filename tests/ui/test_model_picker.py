"""Configs, pipelines and tensors on the Crops page."""

import io
import json
import subprocess
import sys
from pathlib import Path
from urllib.parse import urlencode

import numpy as np
import pytest
from onnx_files import onnx_model

import geomviz as gv
from geomviz.ui import selectors


@pytest.mark.slow
def test_a_config_with_no_class_asks_and_then_travels_in_the_link(app, new_app, tmp_path):
    (tmp_path / "preprocessor_config.json").write_text('{"size": 300, "do_resize": true}')
    app.open().click("Config").upload(tmp_path / "preprocessor_config.json", button="Open config").press(
        "Escape"
    )
    app.choose("names no class", "ViTImageProcessor")
    assert app.settle().metric("Canvas") == "300×300"
    assert json.loads(app.download("JSON"))["settings"]["size"]["origin"] == "file"
    assert app.fill("size", "height=100,width=200").metric("Canvas") == "200×100"
    other = new_app().open(app.page.url)
    assert other.metric("Canvas") == "200×100"
    assert json.loads(other.download("JSON"))["settings"] == json.loads(app.download("JSON"))["settings"]
    assert other.fill("size", "300").metric("Canvas") == "300×300"


@pytest.mark.slow
def test_a_link_of_the_first_release_opens(app):
    link = (Path(__file__).parents[1] / "formats" / "fixtures" / "released" / "clip.link").read_text()
    assert app.open("/?" + urlencode({"model": link, "image": "640x480"})).metric("Canvas") == "336×336"


def test_a_pipeline_built_in_the_page_saves_and_gives_its_tensor(app, tmp_path):
    app.open("/?model=yolo&image=640x320").tab("Pipeline").choose("Add a rule", "Pad and crop: crop")
    assert app.metric("Canvas") == "224×224"
    (tmp_path / "saved.json").write_bytes(app.download("Save pipeline"))
    tensor = np.load(io.BytesIO(app.tab("Tensor").download("Download tensor.npy")))
    assert tensor.shape == (1, 3, 224, 224)
    np.testing.assert_array_equal(tensor, gv.load_recipe(tmp_path / "saved.json").tensor("640x320"))


@pytest.mark.slow
def test_costs_and_both_ways(app):
    app.open("/?model=internvl&image=633x633").tab("All models").shows("from 256 to")
    app.open("/?model=yolo&image=1920x1080").tab("Both ways").fill("To source", "320, 320").shows("960, 540")


def run_the_code_shown(app, folder):
    """Run the Code tab's pytest case where only the downloads lie."""
    code = app.page.locator(selectors.CODE).last.inner_text()
    subprocess.run([sys.executable, "-c", f"{code}\ntest_crops()"], cwd=folder, check=True)


@pytest.mark.slow
def test_the_code_for_a_pasted_config_and_an_edited_pipeline_runs(app, tmp_path):
    app.open().click("Config").fill("Or paste a config", "imgsz: 320")
    app.page.keyboard.press("Escape")
    app.settle().fill("imgsz", "256")
    app.unpack_code_files(tmp_path)
    run_the_code_shown(app, tmp_path)

    app.tab("Pipeline").choose("Add a rule", "Pad and crop: crop").click("Model settings")
    app.fill("crop.width", "100").page.keyboard.press("Escape")
    app.settle()
    app.unpack_code_files(tmp_path)
    assert app.metric("Canvas") == "100×224"
    run_the_code_shown(app, tmp_path)


@pytest.mark.slow
def test_a_preset_is_found_by_its_library(app):
    app.open("/?image=1280x720").page.locator(".st-key-search-model button:visible").first.click()
    assert app.settle().fill("presets", "ultralytics .pt").click("yolo-pt").metric("Canvas") == "640×384"


@pytest.mark.slow
def test_an_onnx_file_leaves_its_weights_behind_and_is_asked_its_size(app, tmp_path):
    (tmp_path / "net.onnx").write_bytes(onnx_model(["n", 3, "h", "w"], weight_bytes=2**22))
    sent = []
    app.open().page.on("request", lambda request: "geomviz-files" in request.url and sent.append(request))
    assert app.upload(tmp_path / "net.onnx").fill("size", "48,64").metric("Canvas") == "64×48"
    assert int(sent[0].all_headers()["content-length"]) < 999
