import json

import pytest

from geomviz.cli.main import run

POINT = ["diagnose", "boxes", "[[472,592]]", "--image", "1920x1080", "--truth", "1130,515"]


def test_json_and_figure(capsys, tmp_path):
    assert run([*POINT, "--json", "-o", str(tmp_path / "readings.svg")]) == 0
    first = json.loads(capsys.readouterr().out)["readings"][0]
    assert first["boxes"] == [pytest.approx([1136.64, 509.76] * 2)]
    assert "<svg" in (tmp_path / "readings.svg").read_text()


def test_the_summary_ends_with_the_fix(capsys):
    assert run(POINT) == 0
    scope = {}
    exec(capsys.readouterr().out.partition("# The fix for reading 1")[2], scope)
    assert scope["fix"]([500, 250]).tolist() == [[480, 540]]
