"""Where a model comes from: a name, a path, or a stand-in for the Hub on this machine."""

import json
import threading
from hashlib import sha1
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from geomviz import InputError, load_recipe
from geomviz.cli.main import run
from geomviz.formats.models import hub_recipe

CONFIG = json.dumps({"image_processor_type": "Idefics3ImageProcessor"})
TOKEN = "hf_made_up_for_this_test"


SERVED = {
    "main/preprocessor_config.json": CONFIG,
    "v2/preprocessor_config.json": '{"image_processor_type": "ViTImageProcessor"}',
    "v2/clip/open_clip_config.json": '{"model_cfg": {"vision_cfg": {"image_size": 256}}}',
    "v2/clip/config.json": '{"model_type": "clip"}',
    "refs%2Fpr%2F3/a/b/own.yaml": "imgsz: 320",
    "release%2F1.0/preprocessor_config.json": '{"image_processor_type": "DetrImageProcessor"}',
}


class Requests(list):
    status = None
    """Set it to answer every request with an error."""


@pytest.fixture
def hub(monkeypatch, tmp_path):
    """Serves a few configs, and records each request's path and credentials."""
    from huggingface_hub import constants

    requests = Requests()

    class Handler(BaseHTTPRequestHandler):
        def do_HEAD(self):
            requests.append((self.path, self.headers["Authorization"]))
            if requests.status:
                return self.send_error(requests.status)
            body = SERVED.get(self.path.removeprefix("/some/model/resolve/"), "")
            found, revision = bool(body), self.path.split("/")[4]
            code = {"gated": "GatedRepo", "model": "EntryNotFound"}.get(
                self.path.split("/")[2], "RepoNotFound"
            )
            code = "RevisionNotFound" if revision == "v9" else code
            self.send_response(200 if found else 403 if code == "GatedRepo" else 404)
            headers = (
                {
                    "ETag": f'"{sha1(body.encode()).hexdigest()}"',
                    "X-Repo-Commit": sha1(revision.encode()).hexdigest(),
                }
                if found
                else {"X-Error-Code": code}
            )
            for name, value in {**headers, "Content-Length": len(body)}.items():
                self.send_header(name, value)
            self.end_headers()
            if found and self.command == "GET":
                self.wfile.write(body.encode())
            return None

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


@pytest.mark.parametrize("status", [429, 500, 503])
def test_a_warm_cache_outlasts_a_busy_hub(hub, status):
    from huggingface_hub import hf_hub_download

    hf_hub_download("some/model", "preprocessor_config.json")
    load_recipe("some/model@v2/clip")
    hub.status = status
    assert load_recipe("some/model").family == "Idefics3"
    assert load_recipe("some/model@v2/clip").family == "OpenClip"
    with pytest.raises(InputError, match=f"answered {status} for some/model@v2.*try again later"):
        load_recipe("some/model@v2")
    with pytest.raises(InputError, match=f"answered {status}"):
        hub_recipe("some/model", False)


@pytest.mark.parametrize(
    ("model", "family"),
    [
        ("some/model@v2", "ViT"),
        ("hf-hub:some/model", "Idefics3"),
        ("hf:some/model@v2/clip", "OpenClip"),
        ("some/model@refs/pr/3/a/b/own.yaml", "Ultralytics"),
        ("https://huggingface.co/some/model/tree/release%2F1.0", "Detr"),
        ("huggingface.co/some/model/", "Idefics3"),
        (" https://huggingface.co/some/model?library=transformers#usage\n", "Idefics3"),
        ("https://huggingface.co/some/model/discussions/4", "Idefics3"),
        ("https://hf.co/some/model/tree/v2/clip", "OpenClip"),
        ("https://huggingface.co/some/model/blob/v2/config.json", "ViT"),
        ("https://huggingface.co/some/model/resolve/v2/clip/model.safetensors?download=true", "OpenClip"),
        ("https://huggingface.co/some/model/blob/refs%2Fpr%2F3/a/b/own.yaml", "Ultralytics"),
    ],
)
def test_revisions_subfolders_and_urls(hub, model, family):
    assert load_recipe(model).family == family
    assert all(path.endswith((".json", ".yaml", ".yml")) for path, _ in hub)


def test_a_missing_folder_may_be_on_the_hub(hub):
    with pytest.raises(InputError, match="write hf:some/model/clip"):
        load_recipe("some/model/clip")
    assert not hub


def test_a_real_repository(tmp_path, monkeypatch):
    from huggingface_hub import constants, get_hf_file_metadata, hf_hub_url

    try:
        get_hf_file_metadata(hf_hub_url("microsoft/resnet-50", "config.json"), False, 5)
    except Exception as error:
        pytest.skip(f"no Hub in reach: {type(error).__name__}")
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path))
    for model in ("microsoft/resnet-50", "https://huggingface.co/microsoft/resnet-50/tree/main"):
        plan = load_recipe(model).plan_one((640, 480))
        assert (plan.resized.at(0), plan.canvas.size.at(0)) == ((341, 256), (224, 224))
    assert sum(path.stat().st_size for path in tmp_path.rglob("*")) < 2**20


@pytest.mark.parametrize(
    ("model", "message"),
    [
        ("some/gated", "is gated"),
        ("some/other", "no public model"),
        ("some/model@v9", "no branch, tag or commit v9"),
        ("hf:some/model/nowhere", "no preprocessing config for some/model/nowhere"),
    ],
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
        ("runs/detect/train", "no file or folder"),
        ("configs/detector.py", "no file or folder"),
        ("hf:some/model/../other", "not a Hub id"),
        ("https://huggingface.co/datasets/some/set", "not a Hub id"),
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
