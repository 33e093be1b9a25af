from dataclasses import replace

import numpy as np
import pytest

import geomviz as gv
from geomviz.features.compare.size_map import pair_sweep_scene, size_picked
from geomviz.figures.scene import Labels, Picture, Rects
from geomviz.geometry.disagreement import Verdict


def marks(panel, kind):
    return [mark for mark in panel.marks if isinstance(mark, kind)]


def test_the_source_shows_where_boxes_land_when_the_two_are_mixed_up():
    scene = gv.compare("yolo-pt", "yolo", "1920x1080", boxes=[[300, 600, 600, 900]]).scene()
    a, b, source = scene.panels
    assert (a.subtitle, b.subtitle) == ("640×384 px", "640×640 px")
    assert marks(source, Rects)[-1].xyxy == pytest.approx(np.array([[300, 216, 600, 516]]))


@pytest.mark.parametrize(
    ("a", "size"), [("detr", "3000x1"), ("mlc-phi3v", "100x401"), ("owlv2", "example:cat")]
)
def test_refused_empty_and_differing_canvases_export(a, size):
    assert gv.compare(a, "yolo", size).render("png").startswith(b"\x89PNG")


def test_a_line_one_size_wide_survives_shrinking_and_can_be_clicked():
    swept = gv.compare("yolo-pt", "yolo", max_width=1200, max_height=1200).result
    diagonal = replace(swept, regions=(), verdicts=np.eye(1200, dtype=np.uint8) * np.uint8(Verdict.PLACEMENT))
    exact = marks(pair_sweep_scene(diagonal).panels[0], Picture)[0].raster.render()
    opacity = np.asarray(exact.reduce(3))[..., 3]
    assert opacity.diagonal().min() > 3 * opacity[0, -1]
    assert np.array_equal(np.asarray(exact)[..., 3] == 255, np.eye(1200))
    assert size_picked(diagonal, 601.5, 603.5) in [(601, 601), (602, 602), (603, 603)]
    assert size_picked(swept, 642.5, 478.5) == (640, 480)


def test_a_click_on_a_stretched_map_gives_its_size():
    report = gv.compare("internvl", min_width=101, max_width=2000, max_height=10)
    x1, y1, x2, y2 = report.scene().panels[0].extent
    assert (x2 - x1) / (y2 - y1) < 2
    assert size_picked(report.result, x1 + 0.5, y1 + 0.55 * (y2 - y1)) == (101, 6)
    assert size_picked(report.result, x2 + 50, y2 + 50) == (2000, 10)


def test_the_key_names_every_band():
    report = gv.compare("llava-next", show="grid", max_width=1100, max_height=1100)
    assert list(report.scene().legend()) == ["1×2", "2×1", "1×3", "3×1", "2×2"]
    assert report.render("svg").startswith(b"<?xml")


def test_a_label_or_a_dot_opens_what_it_says():
    report = gv.compare("yolo-pt", "yolo", max_width=900, max_height=700)
    examples, regions = marks(report.scene().panels[0], Labels)[-2:]
    assert examples.texts and regions.texts
    for (x, y), text in zip(examples.xy, examples.texts, strict=True):
        assert "{}×{}".format(*size_picked(report.result, x, y)) == text
    x, y = examples.xy[0]
    assert "{}×{}".format(*size_picked(report.result, x - 6, y)) == examples.texts[0]  # the dot's rim
    for (x, y), text in zip(regions.xy, regions.texts, strict=True):
        assert size_picked(report.result, x, y) == (int(x), int(y)), text
