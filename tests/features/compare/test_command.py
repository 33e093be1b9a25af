import json
import subprocess
import sys

from geomviz.cli.main import run


def answer(capsys, *arguments):
    assert run(["compare", *arguments, "--json"]) == 0
    return json.loads(capsys.readouterr().out)


def test_each_side_takes_its_own_settings(capsys):
    assert not answer(capsys, "yolo", "yolo", "1280x720", "--set-a", "auto=true")["same"]
    assert answer(capsys, "yolo-pt", "yolo", "1280x720", "--set-b", "auto=true")["same"]


def test_without_an_image_it_sweeps(capsys):
    swept = answer(capsys, "yolo-pt", "yolo", "--max-width", "2", "--max-height", "2")
    assert (swept["share_differing"], swept["examples"]) == (0.5, [[2, 1]])


def test_the_summary_names_the_step(capsys):
    assert run(["compare", "yolo-pt", "yolo", "example:coffee"]) == 0
    assert "They first differ at padding" in capsys.readouterr().out


def test_a_question_about_sizes_loads_no_imaging_library():
    code = (
        "import sys, geomviz as gv; gv.compare('yolo', 'clip', '640x480').to_dict();"
        "gv.compare('yolo', 'clip', max_width=9).to_dict();"
        "assert not {'PIL', 'cv2', 'matplotlib'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
