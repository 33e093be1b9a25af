import numpy as np
import pytest

from geomviz.geometry.disagreement import Verdict, verdicts
from geomviz.geometry.placement import Placement
from geomviz.geometry.rules.resizes import Stretch
from geomviz.geometry.rules.turns import QuarterTurn
from geomviz.geometry.rules.windows import CentreCrop, Pad
from geomviz.recipes.presets import PRESETS, preset
from geomviz.recipes.recipe import Recipe

SIZES = np.random.default_rng(0).integers(20, 3000, (300, 2))
TURNED_AFTER_A_CROP = Recipe.of(
    [CentreCrop(width=501, height=300), QuarterTurn(), Stretch(width=64, height=90)]
)


@pytest.mark.parametrize(
    "recipe",
    [*map(preset, PRESETS), preset("donut", do_align_long_axis=True), TURNED_AFTER_A_CROP],
    ids=lambda recipe: recipe.name,
)
def test_a_placement_is_the_plans_mapping(recipe):
    plan = recipe.plan(SIZES)
    x, y, _ = Placement.of(plan.canvas)

    def rectangles(*columns):
        return np.stack(np.broadcast_arrays(*columns), axis=-1)

    whole = plan.to_model(np.hstack([0 * SIZES, SIZES]))
    assert rectangles(x.start, y.start, x.start + x.length, y.start + y.length) == pytest.approx(whole)
    assert rectangles(x.low, y.low, x.high, y.high) == pytest.approx(plan.content(), abs=1e-5)


@pytest.mark.parametrize(
    ("a", "b", "size", "verdict"),
    [
        (preset("yolo"), preset("yolo-pt"), (1920, 1080), Verdict.PLACEMENT),
        (preset("yolo"), preset("yolo-pt"), (900, 900), Verdict.AGREE),
        (preset("detr"), preset("paddle-faster-rcnn"), (640, 480), Verdict.SCALE),
        (preset("mlc-phi3v"), preset("phi-3.5-vision"), (480, 640), Verdict.GRID),
        (preset("detr"), preset("yolo"), (3000, 1), Verdict.A_REFUSES),
        (preset("yolo"), preset("sam"), (2049, 1), Verdict.B_REFUSES),
        (preset("detr"), preset("sam"), (3000, 1), Verdict.BOTH_REFUSE),
        (preset("gemma-3"), preset("gemma-3", do_pan_and_scan=True), (510, 256), Verdict.AGREE),
        (preset("gemma-3"), preset("gemma-3", do_pan_and_scan=True), (511, 256), Verdict.GRID),
        (preset("internvl"), Recipe.of([Stretch(width=448, height=448)]), (633, 633), Verdict.TOKENS),
        (preset("internvl"), preset("internvl", crop_to_patches=False), (633, 633), Verdict.AGREE),
    ],
)
def test_known_cases(a, b, size, verdict):
    assert verdicts(a.plan([size]), b.plan([size]))[0] == verdict


def test_a_crop_that_is_padded_again_has_lost_picture():
    plain = Recipe.of([CentreCrop(width=200, height=200)])
    twice = Recipe.of([CentreCrop(width=100, height=100), Pad(width=200, height=200, centre=True)])
    sizes = [(400, 400), (100, 100)]
    assert verdicts(plain.plan(sizes), twice.plan(sizes)).tolist() == [Verdict.PLACEMENT, Verdict.AGREE]
