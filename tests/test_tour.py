"""Runs the notebook's cells in IPython, and looks at what Jupyter would be given to show."""

import base64
import io
import json
import re
import sys
from pathlib import Path

import pytest
from IPython.core.interactiveshell import InteractiveShell
from PIL import Image

NOTEBOOK = json.loads((Path(__file__).parents[1] / "docs" / "tour.ipynb").read_text("utf-8"))
CELLS = [cell for cell in NOTEBOOK["cells"] if cell["cell_type"] == "code"]


@pytest.fixture
def shell(tmp_path, monkeypatch):
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path))
    monkeypatch.setitem(sys.modules, "__main__", sys.modules["__main__"])  # IPython replaces it
    yield InteractiveShell.instance()
    InteractiveShell.clear_instance()


def test_it_stores_no_output():
    assert not any(cell["outputs"] or cell["execution_count"] for cell in CELLS)


def test_its_reports_show_as_figure_and_table(shell):
    values = []
    for cell in CELLS:
        ran = shell.run_cell("".join(cell["source"]))
        ran.raise_error()
        values.append(ran.result)
    example, from_pillow, from_array, numbers, compared, diagnosed = values

    for report, text in (
        (example, "66.8% of the image is kept"),
        (from_pillow, "900×500"),
        (from_array, "113×63"),
        (compared, "Padding"),
        (diagnosed, "NHWC"),
    ):
        html = shell.display_formatter.format(report)[0]["text/html"]
        figure = Image.open(io.BytesIO(base64.b64decode(re.search(r'base64,([^"]+)', html)[1])))
        assert figure.width > 1000
        assert figure.getcolors(1000) is None
        assert "<details open>" in html
        assert text in html
    assert numbers["internvl tokens"] == [256, 1280]
    assert numbers["clip tensor"] == (1, 3, 336, 336)
