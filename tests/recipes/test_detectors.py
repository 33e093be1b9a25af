import pytest

import geomviz as gv
from geomviz.recipes.detectors import at_input_size, head_of, input_size


@pytest.mark.parametrize(
    ("model", "size", "doubled"),
    [
        ("yolo", 640, (1280, 1280)),
        ("fcos", 800, (1600, 1600)),
        ("detr", 800, (1600, 1600)),
        ("clip", 336, (672, 672)),
    ],
)
def test_the_same_model_at_twice_the_input(model, size, doubled):
    recipe = gv.load_recipe(model)
    assert input_size(recipe) == size
    larger = recipe.with_settings(**at_input_size(recipe, 2 * size))
    assert larger.plan_one((3000, 3000)).canvas.size.at(0) == doubled


def test_a_head_outlasts_an_edit_of_the_rules_and_is_never_guessed():
    yolo = gv.load_recipe("yolo-pt")
    assert head_of(yolo.with_rules(yolo.rules)) == "yolo"
    assert head_of(gv.load_recipe("retinanet", min_size=400)) == "retinanet"
    assert head_of(gv.load_recipe("detr")) is None
