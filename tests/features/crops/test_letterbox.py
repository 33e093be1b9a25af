import pytest

import geomviz as gv


def test_ultralytics_own_label_stands_beside_the_box():
    # 600x400 is scaled by 16/15 to 640x426.67, which is rounded to 427 and has 106 above it.
    report = gv.crops("600x400", "yolo", boxes=[(0, 0, 600, 400)])
    (box,) = report.to_dict()["boxes"]
    assert box["at_model"] == pytest.approx([0, 106, 640, 533])
    assert box["letterbox_label"] == pytest.approx([0, 106, 640, 106 + 400 * 16 / 15])
    assert report.result.box_columns()["LetterBox label"] == ["0, 106, 640, 532.67"]
    assert any("up to 0.33 px" in text for text in report.findings)


def test_nothing_is_said_where_no_side_is_rounded():
    assert not any("LetterBox" in text for text in gv.crops("640x480", "yolo", boxes=[(0, 0, 9, 9)]).findings)
