import json
import shutil
import subprocess
import sys
import tomllib
import venv
from pathlib import Path

import pytest
from driver import SERVE, App, serving
from PIL import Image

ROOT = Path(__file__).parents[2]


def serve(*arguments):
    return (*SERVE[:-1], *arguments, "--port")


def test_both_launchers_keep_to_loopback_and_send_no_telemetry():
    text = (ROOT / "geomviz/app/config.toml").read_text("utf-8")
    assert (ROOT / ".streamlit/config.toml").read_text("utf-8") == text
    config = tomllib.loads(text)
    assert config["server"]["address"] == "127.0.0.1"
    assert config["browser"]["gatherUsageStats"] is False


def test_streamlit_run_starts_the_app_and_it_calls_no_other_host(browser):
    command = ("-m", "streamlit", "run", "app.py", "--server.headless", "true", "--server.port")
    with serving(command, cwd=ROOT) as (url, _):
        app, requests = App(browser, url), []
        app.page.on("request", lambda request: requests.append(request.url))
        assert app.open("/?image=640x480").metric("Tokens") == "757"
        app.context.close()
    assert any("geomviz-pixels" in request for request in requests)
    assert [request for request in requests if url not in request] == []


@pytest.mark.slow
def test_serve_opens_on_the_image_and_boxes_given(browser):
    boxes = '[{"xyxy": [1, 2, 30, 40], "label": "given"}]'
    with serving(serve("333x222", "--boxes", boxes)) as (url, _):
        app = App(browser, url).open()
        assert "333×222 px · 1 box" in app.page.locator(".gv-input").inner_text()
        app.context.close()


@pytest.mark.slow
def test_a_reload_keeps_the_served_photo_and_all_its_boxes(browser, tmp_path):
    Image.new("RGB", (333, 222)).save(tmp_path / "mine.png")
    boxes = json.dumps([{"xyxy": [n, 2, n + 30, 40]} for n in range(70)])
    with serving(serve("mine.png", "--boxes", boxes), cwd=tmp_path) as (url, _):
        app = App(browser, url).open()
        app.open(app.page.url).shows("70 boxes").shows("mine.png")
        app.choose("Example photo", "coffee").open(app.page.url).shows("600×400 px")
        app.context.close()


@pytest.mark.slow
def test_it_answers_under_a_base_path_and_only_to_allowed_names(browser):
    command = serve("--allow-host", "lab.localhost", "--base-path", "/tools/gv/")
    with serving(command, base="/tools/gv") as (url, _):
        app, requests = App(browser, url.replace("127.0.0.1", "lab.localhost")), []
        app.page.on("request", lambda request: requests.append(request.url))
        assert app.open("/crops?image=640x480").metric("Tokens") == "757"
        assert app.page.url == f"{app.url}/?image=640x480"
        assert app.go("Pyramid").download("PNG").startswith(b"\x89PNG")
        assert any("geomviz-pixels" in request for request in requests)
        assert [request for request in requests if not request.startswith((app.url, "blob:"))] == []
        with app.page.expect_websocket() as opened:
            app.page.goto(url.replace("127.0.0.1", "other.localhost"))
        app.page.wait_for_timeout(1000)
        assert opened.value.is_closed()
        app.context.close()


@pytest.mark.slow
@pytest.mark.packaging
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_it_runs_outside_the_checkout(source, browser, tmp_path):
    requirement = f"git+{ROOT.as_uri()}"
    if source == "wheel":
        subprocess.run(
            [sys.executable, "-m", "pip", "wheel", "-q", "--no-deps", "-w", tmp_path, ROOT], check=True
        )
        [requirement] = tmp_path.glob("*.whl")
    venv.create(tmp_path / "env", with_pip=True)
    python = tmp_path / "env/bin/python"
    subprocess.run([python, "-m", "pip", "install", "-q", "--no-compile", requirement], check=True)
    command = (tmp_path / "env/bin/geomviz", "serve", "--no-browser", "--port")
    with serving(command, python, cwd=tmp_path) as (url, _):
        app = App(browser, url).open()
        assert app.metric("Tokens") == "757"
        assert app.download("PNG").startswith(b"\x89PNG")
        app.go("Lessons").context.close()
    shutil.rmtree(tmp_path / "env")
