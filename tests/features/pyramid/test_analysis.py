import json
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from replay import replay

import geomviz as gv
from geomviz.geometry.boxes import Boxes

VECTORS = Path(__file__).parents[2] / "vectors"


@pytest.mark.parametrize("name", ["pyramid_acl", "pyramid_acl_pixels", "pyramid_other"])
def test_recorded_cases(name):
    for case in map(json.loads, (VECTORS / f"{name}.jsonl").read_text().splitlines()):
        if "error" in case["out"]:
            with pytest.raises(gv.InputError):
                replay(name, case["in"])
        else:
            assert replay(name, case["in"]) == case["out"], case["in"]


@pytest.mark.parametrize(
    ("size", "settings", "sentence"),
    [
        ("153x96", {"levels": 3}, "width goes 153, 77, 154. The nearest safe size for 3 levels is 152×96."),
        ("153x96", {"levels": 40}, "No size near this one is safe"),
        ("2x20", {"scale": 0.25}, "Level 1 works out as 0×5. ACL raises no error and stores it as 1×5."),
        ("10x10", {"scale": 1, "levels": 4}, "The levels grow, to 13×13."),
        ("4x4", {}, "The size stays 1×1 from level 2 on."),
        ("640x480", {"scale": 0.8409}, "not ACL's ORB constant"),
        ("89x200", {"scale": 0.7}, "a side is 63, where the same factor multiplied in double gives 62"),
        ("13x40", {"scale": 0.25}, "scikit-image has 4×10 at level 1, not 3×10"),
        ("5x5", {"downscale": 1.2}, "scikit-image stops after level 0"),
        ("14x10", {"border": "undefined"}, "no pixel is valid from level 2 on"),
    ],
)
def test_findings(size, settings, sentence):
    assert sentence in " ".join(gv.pyramid(size, **settings).findings)


def test_a_size_that_halves_exactly_has_nothing_to_warn_of():
    assert {finding.level for finding in gv.pyramid("640x480").result.findings} == {"note"}


def test_a_box_vanishes_once_its_part_on_the_image_is_under_the_least_side():
    corners = [(0, 0, 16, 16), (0, 0, 100, 7), (9, 9, 6, 6), (638, 0, 900, 90), (700, 0, 800, 90)]
    boxes = Boxes.of(corners, ["one pixel at last", "thin", "inverted", "at the edge", "outside"])
    report = gv.pyramid("640x480", boxes=boxes)
    assert [box["vanishes_at"] for box in report.to_dict()["boxes"]] == [None, 3, 2, 2, 0]
    assert "“inverted” vanishes at level 2: it is 0.75×0.75 there" in report.findings[1]
    assert gv.pyramid("640x480", boxes=boxes, min_side=4).result.vanish_levels[0] == 3


def test_differences_are_marked_in_the_table():
    columns = gv.pyramid("640x480", scale="orb", levels=3).result.tables()[1].columns()
    assert columns["ACL"] == columns["OpenVX"] == ["640×480", "539×404", "453×340"]
    assert columns["scikit-image"] == ["640×480", "539×404", "454×340 ≠"]


@pytest.mark.filterwarnings("error")
@given(st.integers(1, 15_000), st.integers(1, 15_000), st.integers(1, 64), st.floats(0, 1.1) | st.floats())
def test_any_settings_give_a_whole_answer_or_a_refusal(width, height, levels, scale):
    with suppress(gv.InputError):
        report = gv.pyramid((width, height), boxes=[[0, 0, 9, 9]], levels=levels, scale=scale)
        assert len(report.to_dict()["levels"]) == levels
        assert all(table.columns() for table in report.result.tables())
        assert len(report.scene().panels) == 1


def test_sizes_need_no_imaging_library():
    code = "import sys, geomviz; geomviz.pyramid('99x99').to_dict(); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert not {"PIL", "cv2", "matplotlib"} & set(loaded.split())


def test_a_shape_vanishes_by_its_own_size():
    # Both are 6 px thick: 3, 1.5, then 0.75. The boxes around them are over 100 px.
    thin = gv.Boxes.of(rotated=[(256, 256, 200, 6, np.pi / 4)])
    corner = gv.Boxes.of(polygons=[[(-194, 0), (6, 200), (-194, 400)]])
    for boxes in (thin, corner):
        assert gv.pyramid("512x512", boxes=boxes).result.vanish_levels.tolist() == [3]
    wedge = gv.Boxes.of(polygons=[[(-400, 0), (100, 200), (-400, 200)]])
    assert gv.pyramid("512x512", boxes=wedge).result.sides_at(0).tolist() == [[100, 40]]
