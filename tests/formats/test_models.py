"""Where a model comes from: a name, a path, or a stand-in for the Hub on this machine."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from geomviz import InputError, load_recipe
from geomviz.cli.main import run
from geomviz.formats.models import hub_recipe

CONFIG = json.dumps({"image_processor_type": "Idefics3ImageProcessor"})
TOKEN = "hf_made_up_for_this_test"


@pytest.fixture
def hub(monkeypatch, tmp_path):
    """Serves one config, and records each request's path and credentials."""
    from huggingface_hub import constants

    requests = []

    class Handler(BaseHTTPRequestHandler):
        def do_HEAD(self):
            requests.append((self.path, self.headers["Authorization"]))
            found = self.path == "/some/model/resolve/main/preprocessor_config.json"
            code = {"gated": "GatedRepo", "model": "EntryNotFound"}.get(
                self.path.split("/")[2], "RepoNotFound"
            )
            self.send_response(200 if found else 403 if code == "GatedRepo" else 404)
            headers = {"ETag": '"1"', "X-Repo-Commit": "a" * 40} if found else {"X-Error-Code": code}
            for name, value in {**headers, "Content-Length": len(CONFIG) * found}.items():
                self.send_header(name, value)
            self.end_headers()
            if found and self.command == "GET":
                self.wfile.write(CONFIG.encode())

        do_GET = do_HEAD

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        address = f"http://127.0.0.1:{server.server_port}"
        monkeypatch.setattr(constants, "ENDPOINT", address)
        template = address + "/{repo_id}/resolve/{revision}/{filename}"
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "cache"))
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
        monkeypatch.setattr(constants, "HF_HUB_DISABLE_TELEMETRY", True)
        monkeypatch.setenv("HF_TOKEN", TOKEN)
        monkeypatch.setenv("NO_PROXY", "127.0.0.1")
        yield requests
        server.shutdown()


def test_a_hub_id_fetches_only_configs(hub):
    assert load_recipe("some/model", image_seq_len=1).plan_one((640, 480)).tokens == 13
    assert all(path.endswith("config.json") and token == f"Bearer {TOKEN}" for path, token in hub)


def test_the_hosts_token_can_be_withheld(hub):
    assert hub_recipe("some/model", False).family == "Idefics3"
    assert {token for _, token in hub} == {None}


def test_offline_only_the_host_gets_its_cache(hub, monkeypatch):
    load_recipe("some/model")
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    assert load_recipe("some/model").family == "Idefics3"
    with pytest.raises(InputError, match="offline"):
        hub_recipe("some/model", False)


@pytest.mark.parametrize(
    ("model", "message"), [("some/gated", "is gated"), ("some/other", "no public model")]
)
def test_hub_refusals(hub, model, message):
    with pytest.raises(InputError, match=message):
        load_recipe(model)


@pytest.mark.parametrize(
    ("model", "message"),
    [
        ("qwen25-vl", "Did you mean 'qwen2.5-vl'"),
        ("models/smal", "Did you mean 'models.small'"),
        ("missing/config.json", "no file or folder"),
        ("models", "holds no config"),
        ("a\0b/", "no file or folder"),
        (7, "not a model"),
    ],
)
def test_a_slip_gets_a_suggestion_and_no_request(hub, tmp_path, monkeypatch, model, message):
    (tmp_path / "models" / "small").mkdir(parents=True)
    monkeypatch.chdir(tmp_path)
    with pytest.raises(InputError, match=message):
        load_recipe(model)
    assert not hub


@pytest.mark.parametrize("name", ["", "preprocessor_config.json", "processor_config.json"])
def test_files_beside_each_other_apply_together(tmp_path, name):
    (tmp_path / "preprocessor_config.json").write_text(CONFIG)
    (tmp_path / "processor_config.json").write_text('{"image_seq_len": 64}')
    (tmp_path / "config.json").write_text("another program's")
    assert load_recipe(tmp_path / name).plan_one((640, 480)).tokens == 13 * 64


def test_the_command_lists_describes_and_saves(capsys, tmp_path):
    assert not run(["models", "--json"])
    assert {"mlc-phi3v", "yolo"} <= {model["name"] for model in json.loads(capsys.readouterr().out)["models"]}
    assert not run(["models", "yolo", "--set", "imgsz=320", "--json", "--save", str(tmp_path / "own.json")])
    assert json.loads(capsys.readouterr().out)["origins"]["imgsz"] == "user"
    assert not run(["models", str(tmp_path / "own.json")])
    assert "imgsz" in capsys.readouterr().out
    (tmp_path / "config.json").write_text(CONFIG)
    assert run(["models", str(tmp_path / "config.json"), "--save", str(tmp_path / "config.json")]) == 2
    assert (tmp_path / "config.json").read_text() == CONFIG
    assert run(["models", "--set", "imgsz=320"]) == 2
