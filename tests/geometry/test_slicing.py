"""Slices against those recorded from SAHI, and each pass against the model run on a crop."""

import json
import pickle
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import geomviz as gv
from geomviz.core.errors import InputError
from geomviz.geometry.disagreement import Verdict, verdicts
from geomviz.geometry.transform_chain import TransformChain
from geomviz.geometry.transformed import TransformedBoxes
from geomviz.geometry.transformed_shapes import fates
from geomviz.geometry.views import tile_rectangles, views
from geomviz.pixels.tensor import views_in
from geomviz.rules import OverlappingTiles

RECORDED = [*map(json.loads, Path(__file__).with_name("slices_sahi.jsonl").read_text().splitlines())]
NOISE = Image.fromarray(np.random.default_rng(0).integers(0, 256, (70, 150, 3), dtype=np.uint8))
CROPS = [(0, 0, 100, 70), (50, 0, 150, 70), (0, 0, 150, 70)]


def test_slices_and_overlapping_tiles_are_sahis():
    yolo = gv.load_recipe("yolo")
    for case in RECORDED:
        cut = case["side"], case["overlap"]
        for recipe in (yolo.sliced(*cut), gv.Recipe.of([OverlappingTiles(*cut)])):
            assert tile_rectangles(recipe.plan([(77, 99), case["size"]]), 1).tolist() == case["slices"], case


def test_the_whole_image_is_a_pass_only_beside_several_slices():
    sizes, yolo = [(640, 640), (641, 640), (100, 50)], gv.load_recipe("yolo")
    assert yolo.sliced(640).plan(sizes).passes.tolist() == [1, 3, 1]
    assert yolo.sliced(640, whole=False).plan(sizes).passes.tolist() == [1, 2, 1]


@pytest.mark.parametrize("name", ["clip", "qwen2.5-vl", "llava-next", "siglip2-naflex", "internvl", "sam"])
def test_each_pass_is_the_model_on_that_crop(name):
    model = gv.load_recipe(name, **({"max_patches": 1} if name == "internvl" else {}))
    if name == "sam":  # pads after normalising
        model = model.with_settings(size={"longest_edge": 64}, pad_size={"height": 64, "width": 64})
    sliced, parts = model.sliced(100), [model.tensor(NOISE.crop(box)) for box in CROPS]
    plan, tensor = sliced.plan_one(NOISE.size), sliced.tensor(NOISE)
    assert np.array_equal(tensor, np.concatenate(parts))
    assert sliced.shape(plan) == tensor.shape
    assert plan.tokens[0] == model.plan([(100, 70), (100, 70), (150, 70)]).tokens.sum()
    pictures = [
        view for crop in map(NOISE.crop, CROPS) for view in model.view_images(crop, model.plan_one(crop.size))
    ]
    assert [*map(Image.Image.tobytes, sliced.view_images(NOISE, plan))] == [
        *map(Image.Image.tobytes, pictures)
    ]
    unpacked = views_in(tensor, plan, sliced.output)
    assert [view.size for view in views(plan)] == [view.shape[1::-1] for view in unpacked]


def test_a_whole_image_of_another_shape_makes_no_batch():
    sliced = gv.load_recipe("yolo-pt").sliced(640)
    assert sliced.shape(sliced.plan_one((1152, 640))) == (2, 3, 640, 640)
    with pytest.raises(InputError, match=r"slices\.whole"):
        sliced.tensor((1152, 640))


def test_code_is_run_on_each_slice():
    def shrink(image):
        return np.asarray(image.resize((50, 35), Image.Resampling.BILINEAR))

    sliced = gv.measure(shrink).sliced(100)
    assert np.array_equal(sliced.tensor(NOISE), [shrink(NOISE.crop(box)) for box in CROPS])
    result = gv.crops(NOISE, sliced, boxes=[(110, 10, 130, 30)]).result
    assert (result.shape, result.fates.mapped.tolist()) == ((3, 35, 50, 3), [[30, 5, 40, 15]])


def test_refusals_name_their_pass():
    qwen = gv.load_recipe("qwen2.5-vl")
    assert qwen.sliced(100).plan([(4020, 20)]).refusal().startswith("For the whole image: ")
    assert qwen.sliced(100, whole=False).plan([(4020, 20)]).refusal() is None
    plan = qwen.sliced(32, 0.9).plan([(9000, 9000), (64, 64)])
    assert "past the limit of 10,000" in plan.refusal()
    assert plan.refused.tolist() == [True, False]


@pytest.mark.parametrize(
    ("name", "overlap", "whole"),
    [
        ("yolo", 0.2, True),
        ("yolo", 0.7, False),
        ("yolo", 0, True),
        ("dinov2", 0.05, False),
        ("dinov2", 0, True),
    ],
)
def test_boxes_against_each_slice_in_turn(name, overlap, whole):
    random, model = np.random.default_rng(1), gv.load_recipe(name)
    sizes = np.array([(500, 310), (128, 128), (90, 400), (257, 129)])
    plan = model.sliced(128, overlap, whole).plan(sizes)
    rows = random.integers(0, len(sizes), 300)
    corners = random.integers(0, sizes[rows] - 1)
    xyxy = np.hstack([corners, np.minimum(corners + random.integers(1, 9, (300, 2)) ** 2, sizes[rows])]) * 1.0
    found = TransformedBoxes(TransformChain(plan), xyxy, rows)
    for row, size in enumerate(sizes):
        slices = tile_rectangles(plan, row)
        own = model.plan_one(tuple((slices[0, 2:] - slices[0, :2]).astype(int)))
        windows = own.kept() + slices[:, [0, 1, 0, 1]]
        seen = np.vstack(
            [windows, *([model.plan_one(tuple(size)).kept()] if whole and len(slices) > 1 else [])]
        )
        hull, columns = [*seen[:, :2].min(axis=0), *seen[:, 2:].max(axis=0)], plan.grid[row, 1]
        for n in np.flatnonzero(rows == row):
            assert found.surviving[n] == pytest.approx(_share_in(xyxy[n], seen), abs=1e-6)
            if found.lost[n]:
                continue
            box = np.clip(xyxy[n], np.tile(hull[:2], 2), np.tile(hull[2:], 2))
            shares = np.array([_share_in(box, window[None]) for window in windows])
            holding = np.flatnonzero(shares > 1 - 1e-9).tolist()
            left, top, right, bottom = found.whole_in[n]
            assert [y * columns + x for y in range(top, bottom) for x in range(left, right)] == holding
            assert found.cut_by_seam[n] == (not holding)
            if shares.max() == 0:
                assert found.slice[n] == -1
                assert found.mapped[n] == pytest.approx(model.plan_one(tuple(size)).to_model(xyxy[n]))
                continue
            assert shares[found.slice[n]] == pytest.approx(shares.max())
            assert found.mapped[n] == pytest.approx(
                own.to_model(xyxy[n] - slices[found.slice[n], [0, 1, 0, 1]])
            )
            assert found.size[n] == pytest.approx((box[2:] - box[:2]) * own.mapping().scale[0])


def _share_in(box, windows):
    """Cut the box at every window's edges, and add up the cells whose middle lies in a window."""
    x, y = (np.unique(np.clip([*box[a::2], *windows[:, a::2].ravel()], *box[a::2])) for a in (0, 1))
    across, down = (
        (windows[:, [a]] < middle) & (middle < windows[:, [a + 2]])
        for a, middle in enumerate(((x[1:] + x[:-1]) / 2, (y[1:] + y[:-1]) / 2))
    )
    return np.diff(x) @ (across.T @ down) @ np.diff(y) / np.prod(box[2:] - box[:2])


def test_a_keypoint_between_what_two_slices_keep_is_lost():
    plan = (
        gv.load_recipe("dinov2").sliced(256, 0, whole=False).plan_one((512, 256))
    )  # keeps 16 to 240 of each
    boxes = gv.Boxes.of([[200, 50, 300, 100]], keypoints=[[(230, 60, 2), (250, 60, 2), (280, 60, 2)]])
    assert fates(plan, boxes).lost_keypoints == {0: ["keypoint 2"]}


def test_slicings_are_compared_size_by_size():
    yolo, sizes = gv.load_recipe("yolo"), [(600, 400), (1000, 640), (2000, 640)]
    plan = yolo.sliced(640).plan(sizes)
    agree, grid = Verdict.AGREE, Verdict.GRID
    for other, expected in [
        (yolo.sliced(640), [agree] * 3),
        (yolo, [agree, grid, grid]),
        (yolo.sliced(640, 0.25), [agree, agree, grid]),
        (yolo.sliced(640, whole=False), [agree, Verdict.OVERVIEW, Verdict.OVERVIEW]),
        (yolo.with_settings(imgsz=320).sliced(640), [Verdict.SCALE] * 3),
    ]:
        assert verdicts(plan, other.plan(sizes)).tolist() == expected
        assert verdicts(other.plan(sizes), plan).tolist() == expected


def test_a_plan_can_be_pickled():
    plan = pickle.loads(pickle.dumps(gv.load_recipe("yolo").sliced(320).plan_one((1280, 720))))
    assert plan.slice(5).to_source([0, 0]).tolist() == [0, 256]


@pytest.mark.parametrize("boxes", [None, [[410, 10, 450, 50]]])
def test_a_box_shift_is_that_within_its_slice(boxes):
    one, other = (gv.load_recipe("yolo").sliced(400, overlap) for overlap in (0.2, 0.25))
    found = gv.compare(one, other, "900x600", boxes=boxes).to_dict()
    # The second slice starts at 320 or at 300, and is enlarged by 640 / 400.
    assert (found["worst_box_shift"], found["worst_box_shift_in_source"]) == (32, 20)


def test_a_whole_image_of_another_shape_has_a_tensor_of_its_own(tmp_path):
    image, file = np.random.default_rng(0).integers(0, 256, (40, 90, 3), np.uint8), tmp_path / "t.npy"
    model = gv.load_recipe("yolo-pt", imgsz=64)
    slices = np.vstack([model.tensor(image[:, x : x + 40]) for x in (0, 32, 50)])
    for in_slice, expected in ((None, slices), (0, model.tensor(image))):
        result = gv.crops(image, model, slice=40, in_slice=in_slice, tensor=file).result
        assert result.shape == expected.shape
        assert np.array_equal(np.load(file), expected)
