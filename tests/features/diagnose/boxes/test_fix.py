import json

import numpy as np
import pytest

import geomviz as gv

RIGHT = [[300, 150, 900, 600], [1200, 660, 1500, 960]]
A, B = [100, 190, 300, 340], [400, 360, 500, 460]  # on a 640×640 letterbox of 1920×1080
REPLY = [{"bbox_2d": A, "label": "cup 2 {x}"}, {"bbox_2d": B, "label": "'); boom('"}]
VOC = "".join(
    "<object><name>a</name><bndbox><xmin>{}</xmin><ymin>{}</ymin><xmax>{}</xmax><ymax>{}</ymax></bndbox></object>".format(*box)
    for box in (A, B)
)  # fmt: skip


def fix_of(numbers, truth=RIGHT[0], name="fix", **options):
    code, scope = (
        gv.diagnose_boxes(numbers, image="1920x1080", truth=truth, **options).result.readings[0].fix,
        {},
    )
    assert "boom" not in code
    exec(code, scope)
    return scope[name]


@pytest.mark.parametrize(
    "spelt", [list, np.array, json.dumps, lambda rows: "\n".join(" ".join(map(str, r)) for r in rows)]
)
def test_a_score_and_a_class_stay_in_their_columns(spelt):
    last, first = spelt([[*A, 0.9, 3], [*B, 0.8, 1]]), spelt([[3, 0.9, *A], [1, 0.8, *B]])
    assert fix_of(last)(last) == pytest.approx(np.array([[*RIGHT[0], 0.9, 3], [*RIGHT[1], 0.8, 1]]))
    assert fix_of(first)(first) == pytest.approx(np.array([[3, 0.9, *RIGHT[0]], [1, 0.8, *RIGHT[1]]]))


@pytest.mark.parametrize(
    ("given", "read"),
    [
        (REPLY, None),
        (f"Here you are:\n```json\n{json.dumps(REPLY)}\n```", None),
        (f"<annotation>{VOC}</annotation>", None),
        (json.dumps([{"boom": A}, {"boom": B}]), {"columns": "xyxy=boom"}),
    ],
)
def test_the_fix_takes_the_input_as_it_was_given(given, read):
    assert fix_of(given, read=read)(given, **read or {}) == pytest.approx(np.array(RIGHT))


def test_the_fix_of_a_reply_takes_bare_rows_too_and_another_size():
    fix = fix_of(REPLY)
    assert fix([A]) == pytest.approx(np.array(RIGHT[:1]))
    assert fix([[80, 0, 560, 640]], size=(300, 400)) == pytest.approx(np.array([[0, 0, 300, 400]]))


def test_a_large_file_gets_a_fix_too(tmp_path):
    (path := tmp_path / "many.json").write_text(json.dumps([{"xyxy": A, "label": "cup"}] * 7000))
    assert fix_of(path)(path)[-1] == pytest.approx(RIGHT[0])


@pytest.mark.parametrize(
    "reply",
    [
        "Thought: item 2 of 7, at x=3, y=4.\nAction: click(start_box='(250,500)')",
        "click(start_box='<|box_start|>(250,500)<|box_end|>')",
        "click(point='<point>250 500</point>')",
        "pyautogui.click(x=0.25, y=0.5)",
        '<tool_call>{"arguments": {"action": "left_click", "coordinate": [250, 500]}}</tool_call>',
        '{"type": "click", "x": 250, "y": 500}',
        '<point x="25.0" y="50.0" alt="save">save</point>',
    ],
)
def test_an_agents_reply(reply):
    assert fix_of(reply + "\n", truth=(480, 540))(reply + "\n").tolist() == [[480, 540]]


def test_shapes_get_a_fix_of_their_own():
    given = [{"xyxy": A, "polygon": [[100, 190], [300, 200], [200, 340]]}]
    assert fix_of(given, name="fix_points")([[200, 340]]) == pytest.approx(np.array([[600, 600]]))
