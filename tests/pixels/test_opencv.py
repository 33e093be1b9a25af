"""Without a working OpenCV, only its own pixels are refused."""

import os
import sys
from pathlib import Path

import cv2
import numpy as np
import pytest
from driver import App, serving

import geomviz as gv
from geomviz.app.main import PAGES
from geomviz.lessons.course import LESSONS
from geomviz.pixels import opencv

INSTALL = "pip install opencv-python-headless"


@pytest.fixture
def absent(monkeypatch):
    monkeypatch.setitem(sys.modules, "cv2", None)
    opencv.problem.cache_clear()
    yield
    opencv.problem.cache_clear()


def said(report):
    return " ".join(finding.text for finding in report.result.findings)


def test_the_worst_boxes_are_drawn_from_the_photo(request):
    exact = gv.audit("example:photos", model="yolo", settings={"imgsz": 320}).result.shown_boxes
    request.getfixturevalue("absent")
    drawn = gv.audit("example:photos", model="yolo", settings={"imgsz": 320}).result.shown_boxes
    for ours, opencvs in zip(drawn, exact, strict=True):
        pixels = np.asarray(ours.model.pixels).astype(int)
        gaps = np.abs(pixels[..., :3] - np.asarray(opencvs.model.pixels))[pixels[..., 3] > 0]
        assert gaps.max() <= 2 and INSTALL in ours.lack


def test_one_module_imports_it():
    sources = Path(gv.__file__).parent.rglob("*.py")
    assert [path.name for path in sources if "import cv2" in path.read_text("utf-8")] == ["opencv.py"]


def test_its_tensor_is_refused_up_front(absent):
    yolo = gv.load_recipe("yolo")
    with pytest.raises(gv.InputError, match=INSTALL):
        yolo.output.check_limits(yolo.plan_one((600, 400)))
    with pytest.raises(gv.InputError, match=INSTALL):
        yolo.tensor("example:coffee")


@pytest.mark.parametrize(
    ("module", "cause"), [("raise ImportError('libGL.so.1: no such file')", "libGL"), ("", "cannot import")]
)
def test_a_broken_build_is_named(absent, tmp_path, monkeypatch, module, cause):
    (tmp_path / "cv2.py").write_text(module)
    monkeypatch.syspath_prepend(tmp_path)
    del sys.modules["cv2"]
    with pytest.raises(gv.InputError, match=f"{cause}.*--force-reinstall --no-deps opencv-python-headless"):
        gv.load_recipe("yolo").tensor("99x99")


def test_a_letterbox_that_resizes_nothing_needs_none(absent):
    tensor = gv.load_recipe("yolo").tensor(np.full((480, 640, 3), 255, dtype=np.uint8))
    assert tensor[0, 0, 79:81, 0].tolist() == pytest.approx([114 / 255, 1])


@pytest.mark.parametrize("model", ["llama-4", "phi-4-multimodal", "owlv2"])
def test_float_resamplers_need_none(absent, model):
    assert np.isfinite(gv.load_recipe(model).tensor("example:cat")).all()


def test_a_figure_says_that_its_pixels_are_not_the_models(absent):
    assert INSTALL in gv.crops("example:coffee", "yolo").render("svg").decode()
    assert "OpenCV" not in gv.crops("example:coffee", "clip").render("svg").decode()


def test_compare_gives_all_but_the_pixel_difference(absent):
    report = gv.compare("yolo-pt", "yolo", "example:coffee")
    assert (report.to_dict()["pixel_difference"], report.to_dict()["worst_box_shift"] > 0) == ({}, True)
    assert INSTALL in said(report)
    assert report.render("png")


def test_a_dump_is_read_but_not_compared(absent):
    photo = gv.crops("example:coffee", "yolo").result.photo
    dump = cv2.resize(np.asarray(photo.image())[100:300, 50:250], (160, 160))
    report = gv.diagnose_tensor(dump, image=photo, model="yolo")
    assert report.to_dict()["readings"][0]["source_rect"] == pytest.approx([-40, -80, 440, 240], abs=1)
    assert report.to_dict()["comparison"] is None
    assert INSTALL in said(report)


@pytest.mark.slow
def test_every_page_works(browser, tmp_path):
    (tmp_path / "cv2.py").write_text("raise ModuleNotFoundError('blocked', name='cv2')")
    path = os.pathsep.join([str(tmp_path), os.environ.get("PYTHONPATH", "")])
    with serving(env={**os.environ, "PYTHONPATH": path}) as (url, _):
        app, failed = App(browser, url), []
        app.page.on("response", lambda response: response.status >= 500 and failed.append(response.url))
        app.open().choose("Model", "yolo").shows(INSTALL)
        app.page.mouse.move(*app.at(300, 300, panel=1))
        app.page.keyboard.down("Control")
        app.page.mouse.wheel(0, -1500)
        app.page.keyboard.up("Control")
        app.settle().tab("Tensor").shows("The exact pixels need OpenCV")
        app.go("Compare").shows("The pixel difference is not measured")
        for page in PAGES:
            app.go(page.capitalize())
            assert not app.page.locator(".st-key-refusal").count()
        for lesson in ("letterbox", "export", "aliasing", "small-object", "crossed-means"):
            app.open(next(one.url for one in LESSONS if one.slug == lesson))
            app.page.locator(".viewer .sheet").wait_for()
        assert not failed
        app.context.close()
