"""Runs the manual, and that of each release: every `$ geomviz` line, and every Python block."""

import re
import shlex
import shutil
from pathlib import Path
from textwrap import indent

import pytest
from sweeps import slow_but

import geomviz as gv
from geomviz.cli.main import run

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
_RELEASED = re.split(r"(?m)^# (\S+\.md)$", (ROOT / "tests/released/manual-0.1.0.txt").read_text("utf-8"))
TEXTS = {str(page.relative_to(ROOT)): page.read_text("utf-8") for page in PAGES}
TEXTS |= {f"0.1.0 {name}": text for name, text in zip(_RELEASED[1::2], _RELEASED[2::2], strict=True)}


def examples(text):
    return re.findall(r"^```(python|console)\n(.*?)^```", text, re.MULTILINE | re.DOTALL)


DISTINCT = {repr(examples(text)): name for name, text in reversed(TEXTS.items())}.values()


@pytest.mark.parametrize("page", slow_but(DISTINCT, *(name for name in DISTINCT if (ROOT / name).exists())))
def test_its_examples_run(page, tmp_path, monkeypatch, capsys):
    shutil.copytree(ROOT / "assets", tmp_path / "assets")
    monkeypatch.chdir(tmp_path)
    names = {}
    for language, block in examples(TEXTS[page]):
        if language == "python":
            exec(block, names)
        elif language == "console":
            for line in re.findall(r"^\$ geomviz (.*)", block.replace("\\\n", " "), re.MULTILINE):
                allowed = (0, 1) if "--fail-on" in line else (0,)
                assert run(shlex.split(line, comments=True)) in allowed, (line, capsys.readouterr().err)


@pytest.mark.slow
def test_the_port_of_the_walk_through_fails_as_it_says_and_passes_once_mended():
    text = TEXTS[str(Path("docs/does-my-port-match.md"))]
    port, mend, _ = re.findall(r"```py\n(.*?)```", text, re.DOTALL)
    mended = re.sub(r"    scale = .*\n    size = .*\n", indent(mend, "    "), port)
    exec(port, before := {})
    exec(mended, after := {})
    quoted = " ".join(re.findall(r"(?m)^> (.*)", text))
    assert quoted in gv.check("detr", before["preprocess"]).findings
    assert gv.check("detr", after["preprocess"]).result.passed


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_its_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_its_links_to_sections_find_them(page):
    for file, section in re.findall(r"\]\((?!https?:)([^)#]*)#([^)]+)", page.read_text("utf-8")):
        titles = re.findall(r"(?m)^#+ (.*)", (page.parent / (file or page.name)).read_text("utf-8"))
        assert section in [re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles], file
