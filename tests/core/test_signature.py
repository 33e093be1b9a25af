"""A feature is its folder and one line: this adds one to a copy of the package."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from driver import App, serving

ROOT = Path(__file__).parents[2]


@pytest.fixture(scope="module")
def grown(tmp_path_factory):
    """Process options for a geomviz that has the feature of docs/architecture.md."""
    root = tmp_path_factory.mktemp("grown")
    shutil.copytree(ROOT / "geomviz", root / "geomviz")
    manual = (ROOT / "docs" / "architecture.md").read_text("utf-8")
    for name, code in re.findall(r"^```py\n# (geomviz/\S+)\n(.*?)^```", manual, re.MULTILINE | re.DOTALL):
        (root / name).parent.mkdir(exist_ok=True)
        with (root / name).open("a", encoding="utf-8") as file:
            file.write(code)
    return {"cwd": root, "env": os.environ | {"PYTHONPATH": str(root)}}


def test_it_gets_a_command(grown):
    def run(*words):
        return subprocess.run(
            [sys.executable, "-m", "geomviz", "cells", *words], capture_output=True, text=True, **grown
        )

    assert json.loads(run("100x50", "--side", "10", "--json").stdout)["cells"] == 50
    assert re.search(r"--side VALUE +Side of a cell. Default: 32.", run("--help").stdout)
    assert run("100x50", "--side", "0").stderr == "geomviz: side is 0. It must be from 1 to 4,096.\n"


@pytest.mark.slow
def test_it_gets_a_page_a_link_and_code(grown, browser):
    with serving(**grown) as (url, _):
        app = App(browser, url).open("/cells?image=100x50&cells.side=10")
        assert app.metric("Cells") == "50"
        app.fill("Side", 25).tab("Code").shows("geomviz cells 100x50 --side 25").shows(
            "gv.cells('100x50', side=25)"
        )
        assert (app.metric("Cells"), "cells.side=25" in app.page.url) == ("8", True)
        app.context.close()
