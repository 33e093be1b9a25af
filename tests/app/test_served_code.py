import os
import select
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import unquote

import numpy as np
import pytest
from driver import SERVE, App, serving
from PIL import Image

import geomviz as gv
from geomviz.core import errors
from geomviz.core.files import File
from geomviz.ui.call import Call
from geomviz.workspace import models, saved
from geomviz.workspace.links import follow, link_of
from geomviz.workspace.state import Workspace

TRAIN = "from sizes_of_mine import SIZE\n\ndef transform(image):\n    return image.resize(SIZE)\n"


@pytest.fixture
def project(tmp_path, monkeypatch):
    (tmp_path / "train.py").write_text(TRAIN, "utf-8")
    (tmp_path / "sizes_of_mine.py").write_text("SIZE = 64, 48\n", "utf-8")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(models, "served", {})
    monkeypatch.setattr(sys, "path", [*sys.path])
    monkeypatch.setattr(errors, "interface", "python")
    yield tmp_path
    sys.modules.pop("sizes_of_mine", None)


def canvas():
    return models.named_model("train.py:transform").plan_one((90, 70)).canvas.size.at(0)


def test_a_reload_reads_the_users_other_modules_too_and_keeps_the_last_good_code(project):
    models.offer([gv.load_recipe("py:train.py:transform")])
    assert canvas() == (64, 48)
    (project / "sizes_of_mine.py").write_text("SIZE = 100, 50\n", "utf-8")
    models.reload_code("train.py:transform", (90, 70))
    assert canvas() == (100, 50)
    for broken, said in (("def transform(:", "SyntaxError"), ("transform = lambda image: 1 / 0", "line 1")):
        (project / "train.py").write_text(broken, "utf-8")
        with pytest.raises(gv.InputError, match=said):
            models.reload_code("train.py:transform", (90, 70))
        assert canvas() == (100, 50)


def test_links_and_files_hold_a_label_and_cannot_name_code(project):
    (project / "other.py").write_text("open('ran', 'w').close()\nf = print\n", "utf-8")
    models.offer([gv.load_recipe(f"py:{project / 'train.py'}:transform")])
    workspace = Workspace().with_model("model", "train.py:transform")
    assert link_of(workspace) == {"model": "train.py:transform"}
    assert saved.opened(File("w.zip", saved.saved(workspace))).settings == workspace.settings
    program = f"cmd:{sys.executable} other.py {{image}} {{tensor}}"
    for name in ("py:other.py:f", "other.py:f", program):
        followed, [notice] = follow({"model": name}, "crops")
        assert followed.settings == {} and "geomviz serve --model" in notice.text
        with pytest.raises(gv.InputError, match="geomviz serve --model"):
            saved.opened(File("w.zip", saved.saved(Workspace(settings={"model": name}))))
    assert not (project / "ran").exists()


def test_generated_code_names_the_function_and_what_it_takes(project):
    call = Call(gv.crops, image="64x48", model=gv.measure("py:train.py:transform", takes="pillow"))
    assert call.command() == "geomviz crops 64x48 --model py:train.py:transform --takes pillow"
    assert "gv.measure('py:train.py:transform', takes='pillow')" in call.python()


def test_users_of_code_that_fills_one_buffer_do_not_get_each_others_values():
    buffer = np.zeros((24, 32, 3), np.uint8)

    def port(image):
        buffer[:] = image.resize((32, 24), Image.BILINEAR)
        time.sleep(0.001)
        return buffer

    code = gv.measure(port)
    with ThreadPoolExecutor(3) as pool:
        plans = list(pool.map(code.plan_one, [(50, 40), (70, 90), (64, 30)]))
    assert [plan.canvas.size.at(0) for plan in plans] == [(32, 24)] * 3


@pytest.mark.slow
def test_the_picture_follows_an_edit_of_the_served_code(browser, project):
    command = (*SERVE[:-1], "--model", "py:train.py:transform", "--model", "yolo", "--port")
    with serving(command, cwd=project) as (url, _):
        app = App(browser, url).open().shows("64×48").shows("measured")
        assert "model=train.py:transform" in unquote(app.page.url)
        (project / "train.py").write_text(TRAIN.replace("SIZE)", "(80, 56))"), "utf-8")
        app.click("Reload code").shows("80×56")
        (project / "train.py").write_text(TRAIN.replace("resize", "resise"), "utf-8")
        app.click("Reload code").shows("in transform").shows("still shown").shows("80×56")
        app.tab("Code").shows("--model py:train.py:transform")
        app.tab("Pipeline").click("Infer rules").shows("inferred from code")
        assert gv.load_recipe(File("p.json", app.download("Save pipeline"))).rules[0].width == 80
        app.context.close()


@pytest.mark.skipif(os.name == "nt", reason="uses sh")
def test_a_program_that_is_running_ends_with_the_process(tmp_path):
    """As when Ctrl+C stops the server, which does not wait for a page's thread."""
    os.mkfifo(pipe := tmp_path / "pipe")
    script = f"""if True:
        import sys, threading, geomviz as gv
        model = gv.measure("cmd:sh -c 'exec sleep 600 > {pipe}' {{image}} {{tensor}}")
        threading.Thread(target=model.plan_one, args=[(64, 48)], daemon=True).start()
        sys.stdin.read()
    """
    with subprocess.Popen([sys.executable, "-c", script], stdin=subprocess.PIPE) as host, pipe.open() as held:
        host.communicate()
        assert select.select([held], [], [], 20)[0], "the program still holds its end of the pipe"
