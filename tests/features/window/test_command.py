import json

from PIL import Image

from geomviz.cli.main import run


def test_prints_an_iterations_reads(capsys):
    assert run(["window", "20x10", "--preset", "5x5-8", "--iteration", "1"]) == 0
    printed = capsys.readouterr().out
    assert "needs 10 columns" in printed and "-2..14" in printed


def test_a_convolutions_flags_choose_its_mode(capsys):
    assert run(["window", "224x224", "--kernel", "3x5", "--stride", "1", "--padding", "VALID", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["output_size"] == [222, 220]


def test_writes_the_sweep_as_a_gif(tmp_path):
    assert run(["window", "16x2", "-o", str(tmp_path / "sweep.gif")]) == 0
    with Image.open(tmp_path / "sweep.gif") as gif:
        assert gif.n_frames == 4
