import shutil
import subprocess
import sys
import tomllib
import venv
from pathlib import Path

import pytest
from driver import App, serving

ROOT = Path(__file__).parents[2]


def test_both_launchers_keep_to_loopback_and_send_no_telemetry():
    text = (ROOT / "geomviz/ui/config.toml").read_text("utf-8")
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


def test_serve_opens_on_the_image_and_boxes_given(browser):
    boxes = '[{"xyxy": [1, 2, 30, 40], "label": "given"}]'
    with serving(("-m", "geomviz", "serve", "333x222", "--boxes", boxes, "--no-browser", "--port")) as (
        url,
        _,
    ):
        app = App(browser, url).open()
        assert "333×222 px · 1 box" in app.page.locator(".gv-input").inner_text()
        app.context.close()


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
