import itertools
from dataclasses import replace

import numpy as np
import pytest

import geomviz as gv
from geomviz.figures import theme
from geomviz.figures.marks import box_marks
from geomviz.figures.scene import Dots, Lines, Panel, Polygons, Rects, Scene
from geomviz.figures.shapes import paths
from geomviz.geometry.mapping import PointMap
from tests.shapes import ring_area

TRIANGLE = [(10, 10), (50, 10), (10, 40)]


def of_kind(marks, kind):
    return [mark for mark in marks if type(mark) is kind]


def legend(boxes):
    return Scene([[Panel("", (0, 0, 1, 1), box_marks(boxes))]]).legend()


def test_outlines_of_one_class_are_one_path_and_have_no_upright_box():
    marks = box_marks(gv.Boxes.of(polygons=[TRIANGLE, np.add(TRIANGLE, 5)]), theme.BOX_THIN)
    [(path, _)] = paths(marks, PointMap.of())
    rings = path.to_polygons()
    assert [ring[:-1].tolist() for ring in rings] == [np.add(TRIANGLE, n).tolist() for n in (0, 5)]


def test_a_pose_shows_its_visibility_and_the_bones_between_labelled_keypoints():
    pose = np.zeros((1, 17, 3))
    pose[0, [5, 7, 9, 16]] = [(1, 1, 2), (2, 2, 1), (3, 3, 2), (4, 4, 2)]  # a left arm and an ankle
    marks = box_marks(gv.Boxes.of(keypoints=pose))
    assert of_kind(marks, Lines)[0].xyxy.tolist() == [[1, 1, 2, 2], [2, 2, 3, 3]]
    assert [dots.xy[:, 0].tolist() for dots in of_kind(marks, Dots)] == [[1, 3, 4], [2]]
    scored = box_marks(gv.Boxes.of(keypoints=[[(1, 1, 1.0), (2, 2, 0.2), (3, 3, 0.9)]]))
    assert [dots.xy[:, 0].tolist() for dots in of_kind(scored, Dots)] == [[1, 3], [2]]
    result = box_marks(gv.Boxes.of(scores=[0.9], keypoints=[[(1, 1, 1)]]))  # as COCO's results have them
    assert [len(dots.xy) for dots in of_kind(result, Dots)] == [1, 0]


def test_past_the_cap_boxes_are_upright_and_the_legend_says_so():
    marks = box_marks(gv.Boxes.of(polygons=[TRIANGLE] * 5), most_points=7)
    assert [len(of_kind(marks, kind)[0].xyxy) for kind in (Lines, Rects)] == [6, 3]
    assert any("upright" in text for text in marks[-1].entries)


def test_a_class_keeps_its_colour_among_other_boxes():
    boxes = gv.Boxes.of([[0, 0, 1, 1]] * 3, ["cat", "", "dog"])
    assert legend(boxes.take([2]))["dog"] == legend(boxes)["dog"] != legend(boxes)["cat"]
    assert legend(boxes)["No label"][1].stroke == theme.GREY
    assert list(legend(gv.Boxes.of([0, 0, 1, 1]))) == ["Box"]
    alone, second = gv.Boxes.of([0, 0, 1, 1], [3]), gv.Boxes.of([[0, 0, 1, 1]] * 2, [0, 3])
    assert legend(alone)["3"] == legend(second)["3"]


def test_the_legend_lists_the_commonest_classes():
    labels = [f"class {n}" for n in range(30)] + ["class 29"]
    texts = list(legend(gv.Boxes.of([[0, 0, 1, 1]] * 31, labels)))
    assert (len(texts), texts[0], texts[-1]) == (8, "class 29", "and 23 more classes")


@pytest.mark.parametrize(
    "vision",  # normal; then protanopia, deuteranopia and tritanopia after Machado et al., 2009
    [
        np.eye(3),
        [[0.152, 1.053, -0.205], [0.115, 0.786, 0.099], [-0.004, -0.048, 1.052]],
        [[0.367, 0.861, -0.228], [0.280, 0.673, 0.047], [-0.012, 0.043, 0.969]],
        [[1.256, -0.077, -0.179], [-0.078, 0.931, 0.148], [0.005, 0.691, 0.304]],
    ],
)
def test_class_colours_differ_from_each_other_and_from_faults(vision):
    def lab(colour):
        rgb = np.array(list(bytes.fromhex(colour[1:]))) / 255
        linear = np.dot(vision, np.where(rgb > 0.04045, ((rgb + 0.055) / 1.055) ** 2.4, rgb / 12.92))
        to_xyz = [[0.434, 0.376, 0.190], [0.213, 0.715, 0.072], [0.018, 0.109, 0.873]]
        x, y, z = np.cbrt(np.dot(to_xyz, linear.clip(0, 1)))
        return np.array([116 * y, 500 * (x - y), 200 * (y - z)])

    others = (*theme.CLASSES, theme.RED, theme.CYAN, theme.WHITE, theme.GREY)
    pairs = [(a, b) for a, b in itertools.product(theme.CLASSES, others) if a != b]
    assert min(np.linalg.norm(lab(a) - lab(b)) for a, b in pairs) > 14


def test_only_the_lost_part_of_a_polygon_is_hatched():
    report = gv.crops("448x224", "clip", boxes=gv.Boxes.of(polygons=[[(92, 10), (132, 10), (92, 50)]]))
    source, canvas = report.scene().panels
    [lost] = of_kind(source.marks, Polygons)
    assert ring_area(lost.xyxy[:, :2]) == pytest.approx(800 - 200)  # the crop starts at x = 112
    [left] = [mark.xyxy for mark in of_kind(canvas.marks, Lines) if mark.legend == "Box"]
    assert left == pytest.approx(1.5 * np.array([[0, 10, 20, 10], [20, 10, 0, 30]]))


@pytest.mark.parametrize(
    ("feature", "options", "panels"),
    [
        (gv.crops, {"model": "llava-next"}, 3),
        (gv.crops, {"model": "llava-next", "view": "tiles"}, 1),
        (gv.crops, {"model": "llava-next", "view": "motion"}, 1),
        (gv.pyramid, {}, 1),
        (gv.window, {}, 1),
        (lambda image, boxes: gv.compare("yolo", "detr", image=image, boxes=boxes), {}, 3),
        (lambda image, boxes: gv.boxes(boxes, image=image), {}, 2),
    ],
)
def test_every_figure_of_boxes_draws_their_outlines(feature, options, panels):
    boxes = replace(gv.Boxes.of(polygons=[TRIANGLE]), names=("other", "cup"), classes=np.array([1]))
    scene = feature("640x480", boxes=boxes, **options).scene()
    frame = scene.motion.start if scene.motion else 0
    marks = [[*panel.marks, *scene.moving(n, frame)] for n, panel in enumerate(scene.panels)]
    drawn = [any(line.style.stroke == theme.CLASSES[1] for line in of_kind(some, Lines)) for some in marks]
    assert sum(drawn) >= panels
    assert scene.legend()["cup"][1].stroke == theme.CLASSES[1]
