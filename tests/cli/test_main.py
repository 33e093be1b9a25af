import json
import os
import random
import subprocess
import sys

import bad_input
import numpy as np
import pytest
from PIL import Image

from geomviz.cli.main import COMMANDS, run


def test_crops_prints_one_json_object(capsys):
    assert run(["crops", "1000x1000", "--model", "qwen2.5-vl", "--set", "max_pixels=200704", "--json"]) == 0
    answer = json.loads(capsys.readouterr().out)
    assert (answer["tokens"], answer["shape"]) == (256, [1024, 1176])
    assert answer["steps"]


def test_crops_writes_its_tensor_and_figure_but_never_over_its_input(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Image.new("RGB", (64, 32), (255, 0, 51)).save("in.png")
    before = (tmp_path / "in.png").read_bytes()
    assert run(["crops", "in.png", "--model", "yolo", "--tensor", "t.npy", "-o", "figure.pdf"]) == 0
    assert np.load("t.npy")[0, :, 320, 320] == pytest.approx([1, 0, 0.2])
    assert (tmp_path / "figure.pdf").read_bytes().startswith(b"%PDF")
    assert run(["crops", "in.png", "-o", "in.png"]) == 2
    assert (tmp_path / "in.png").read_bytes() == before


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["crops", "0x5"], "at least 1"),
        (["crops", "99999x99999"], "250 megapixels"),
        (["crops", "absent.jpg"], "absent.jpg"),
        (["crops", "640x480", "--model", "qwen2.5vl"], "Did you mean 'qwen2.5-vl'"),
        (["crops", "640x480", "--set", "num_crop=3"], "Did you mean 'num_crops'"),
        (["crops", "640x480", "--set", "num_crops"], "KEY=VALUE"),
        (["crops", "640x480", "--set", "num_crops=1e99"], "num_crops"),
        (["crops", "640x480", "-o", "figure.bmp"], ".png"),
        (["crops", "4020x20", "--model", "qwen2.5-vl"], "200"),
        (["crops"], "IMAGE"),
        (["crop"], "crops"),
        (["crops", "a\0b.png"], "NUL"),
        (["crops", "640x480", "-o", "a\0b.png"], "NUL"),
        (["serve", "--port", "70000"], "65535"),
        (["--port", "70000"], "65535"),
        (["serve", "--host", ""], "--host"),
        (["serve", "--allow-host", "https://lab.localhost"], "only the name"),
        (["serve", "--base-path", "a/../b"], "only the path"),
    ],
)
def test_a_refusal_is_one_message_and_status_2(arguments, cause, capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert run(arguments) == 2
    printed = capsys.readouterr()
    assert (printed.out, printed.err.count("\n")) == ("", 1)
    assert cause in printed.err
    assert not list(tmp_path.iterdir())


@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_absurd_values_and_broken_files_get_an_answer_or_one_short_message(capsys, tmp_path, monkeypatch):
    """A sample; set GEOMVIZ_SWEEP=1 for every case."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    (tmp_path / "folder").mkdir()
    for name, content in bad_input.broken_files().items():
        (tmp_path / name).write_bytes(content)
    every = list(bad_input.commands())
    for arguments in every if os.environ.get("GEOMVIZ_SWEEP") else random.Random(0).sample(every, 400):
        status, printed = run([*arguments, "--json"]), capsys.readouterr()
        if status == 2:
            assert (printed.out, printed.err.count("\n")) == ("", 1), arguments
            assert len(printed.err) < 1000, arguments
        else:
            assert (status, printed.err) == (0, ""), arguments
            assert json.loads(printed.out)


def test_text_that_is_not_utf8_still_gives_json(capsys):
    assert run(["layout", "1,3,8,8", "--custom", "caf\udce9", "--json"]) == 0
    assert "caf?" in str(json.loads(capsys.readouterr().out))


def test_an_ascii_terminal_gets_look_alikes():
    command = [sys.executable, "-m", "geomviz", "crops", "64x48"]
    printed = subprocess.run(command, capture_output=True, env=os.environ | {"PYTHONIOENCODING": "ascii"})
    assert (printed.returncode, printed.stderr) == (0, b"")
    assert b"672x672" in printed.stdout


def test_labels_cannot_style_or_steer_the_terminal(capsys):
    run(["crops", "64x64", "--boxes", json.dumps([{"xyxy": [0, 0, 9, 9], "label": "[red]a\x1b[2J:cat:"}])])
    assert "[red]a [2J:cat:" in capsys.readouterr().out


@pytest.mark.parametrize("command", COMMANDS)
def test_every_command_has_help(command, capsys):
    assert run([*command.split(), "--help"]) == 0
    assert f"geomviz {command}" in capsys.readouterr().out


def test_a_question_about_sizes_loads_nothing_heavy():
    code = "from geomviz.cli.main import run; import sys; run(['crops', '64x48']); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert "Tokens" in loaded
    assert not {"streamlit", "matplotlib", "PIL", "cv2", "yaml", "huggingface_hub"} & set(loaded.split())
