"""CLIP keeps x from 80 to 560 of a 640x480 image, to within a pixel."""

from dataclasses import replace

import numpy as np
import pytest

import geomviz as gv
from geomviz.geometry.transformed_shapes import fates
from tests.shapes import clip_ring, ring_area, shaped, star

CLIP = gv.load_recipe("clip").plan_one((640, 480))
TILED = gv.load_recipe("llava-next").plan_one((672, 672))  # four tiles of 336, not resized


def test_tiles_and_seams_are_those_that_the_outline_touches():
    random = np.random.default_rng(2)
    rings = [star(random, random.uniform(150, 520, 2), random.uniform(50, 400)) for _ in range(150)]
    found = fates(TILED, gv.Boxes.of(polygons=rings))
    tiles = [(x, y, x + 336, y + 336) for y in (0, 336) for x in (0, 336)]
    expected = [[n for n, tile in enumerate(tiles) if ring_area(clip_ring(r, tile)) > 1e-6] for r in rings]
    assert {len(touched) for touched in expected} == {1, 2, 3, 4}
    assert found.tiles_touched() == expected
    assert found.cut_by_seam.tolist() == [len(touched) > 1 for touched in expected]


def test_a_point_on_a_seam_or_the_far_edge_lies_in_one_tile():
    points = shaped(("point", [(336, 10)]), ("point", [(672, 672)]), ("polyline", [(336, 0), (336, 90)]))
    assert fates(TILED, points).tiles_touched() == [[1], [3], [1]]


def test_a_rotated_box_is_measured_along_its_own_sides():
    boxes = gv.Boxes.of(rotated=[(300, 300, 200, 6, 0.7), (0, 300, 20, 100, np.pi / 2)])
    assert fates(TILED, boxes).size == pytest.approx(np.array([[200, 6], [20, 50]]))


def test_a_stretch_changes_each_side_by_its_direction():
    squashed = gv.load_recipe("siglip").plan_one((448, 224))
    across, down = np.divide(squashed.canvas.size.at(0), (448, 224))
    upright = gv.Boxes.of(rotated=[(200, 100, 80, 10, np.pi / 2)])
    assert fates(squashed, upright).size[0] == pytest.approx([80 * down, 10 * across])


def test_keypoints_are_lost_only_if_labelled_and_on_the_image():
    pose = np.tile([300.0, 200, 2], (1, 17, 1))
    pose[0, [9, 10, 13, 14, 16]] = [(20, 200, 1), (0, 0, 0), (-5, 200, 2), (30, 200, 0), (600, 9, 2)]
    boxes = gv.Boxes.of([200, 100, 400, 300], "dog", keypoints=pose)
    assert fates(CLIP, boxes).lost_keypoints == {0: ["left_wrist", "right_ankle"]}
    declared = replace(boxes, keypoint_names={"dog": tuple("abcdefghijklmnopq")})
    assert fates(CLIP, declared).lost_keypoints == {0: ["j", "q"]}
    few = gv.Boxes.of(keypoints=[[(300, 9), (9, 9)]])
    assert fates(CLIP, few).lost_keypoints == {0: ["keypoint 2"]}


def test_where_tiles_overlap_a_box_that_one_holds_whole_is_not_cut():
    stage = TILED.split
    starts = np.array([[0, 200]]), np.array([[0, 336]])  # the columns span 0 to 336 and 200 to 536
    plan = replace(TILED, tiles=replace(stage, primitive=replace(stage.primitive, starts=starts)))
    found = fates(
        plan, gv.Boxes.of([[9, 9, 200, 20], [250, 9, 400, 20], [150, 9, 400, 20], [336, 9, 400, 20]])
    )
    assert found.tiles_touched() == [[0], [0, 1], [0, 1], [1]]
    assert found.cut_by_seam.tolist() == [False, False, True, False]
    assert fates(plan, shaped(("polyline", [(9, 300), (250, 380)]))).tiles_touched() == [[0, 2, 3]]
