import json

from PIL import Image

from geomviz.cli.main import run


def test_json_and_figure(tmp_path, capsys):
    flags = ["--scale", "ORB", "--format", "f32", "--no-auto-padding", "--boxes", "[[0, 0, 1.5, 9]]"]
    assert run(["pyramid", "640x480", *flags, "--json", "-o", str(tmp_path / "levels.png")]) == 0
    answer = json.loads(capsys.readouterr().out)
    assert [level["width"] for level in answer["levels"]] == [640, 539, 453, 381, 320]
    assert answer["levels"][4]["total_bytes"] == 320 * 240 * 4
    assert answer["boxes"][0]["vanishes_at"] == 3
    with Image.open(tmp_path / "levels.png") as figure:
        assert figure.width > 1000


def test_a_refusal(capsys):
    assert run(["pyramid", "640x480", "--scale", "0"]) == 2
    assert "scale is 0" in capsys.readouterr().err
