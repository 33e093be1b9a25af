"""What holds for every preset, and for any pipeline that is accepted."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from geomviz import InputError
from geomviz.core.files import File
from geomviz.formats.models import load_recipe
from geomviz.formats.pipelines import write_pipeline
from geomviz.geometry.rules.registry import RULES
from geomviz.geometry.views import view_sizes, views
from geomviz.pixels.decode import as_photo
from geomviz.pixels.output import Output
from geomviz.recipes.presets import PRESETS, preset
from geomviz.recipes.recipe import Recipe

pytestmark = pytest.mark.filterwarnings("error")

RECIPES = [
    *map(preset, PRESETS),
    preset("gemma-3", do_pan_and_scan=True, pan_and_scan_min_crop_size=64),
    preset("donut", do_align_long_axis=True, size=[300, 400]),
]
SIZES = [(640, 480), (480, 640), (1, 1), (3000, 1), (1, 3000), (0, 5), (705, 705), (4000, 3000), (100, 401)]
every_recipe = pytest.mark.parametrize("recipe", RECIPES, ids=lambda recipe: recipe.name)


def told(recipe, plan, row):
    if plan.refused[row]:
        return plan.refusal(row)
    numbers = plan.tokens[row], plan.grid[row].tolist(), plan.content()[row].tolist()
    return numbers, recipe.shape(plan, row), plan.steps(row), plan.findings(row)


def own_coordinates(width, height):
    """Red is x and green is y, at the centre of each pixel less a half."""
    y, x = np.mgrid[:height, :width]
    return as_photo(np.dstack([x, y, x * 0 + 77]).astype(np.uint8))


@every_recipe
def test_a_batch_equals_its_rows(recipe):
    batch = recipe.plan(SIZES)
    assert [told(recipe, batch, row) for row in range(len(SIZES))] == [
        told(recipe, recipe.plan([size]), 0) for size in SIZES
    ]


@every_recipe
@pytest.mark.parametrize("size", [(251, 143), (130, 247)])
def test_pixels_land_where_the_mapping_says(recipe, size):
    photo, plan = own_coordinates(*size), recipe.plan_one(size)
    checked = 0
    for view, image in zip(views(plan), recipe.view_images(photo, plan), strict=True):
        assert image.size == view.size
        left, top, right, bottom = view.content
        if min(right - left, bottom - top) > 20:
            for share in (0.25, 0.5, 0.8):
                x, y = int(left + share * (right - left)), int(top + share * (bottom - top))
                source = view.mapping.inverse().points([x + 0.5, y + 0.5])[0]
                np.testing.assert_allclose(image.getpixel((x, y)), [*(source - 0.5), 77], atol=1.3)
                checked += 1
    assert checked


@every_recipe
def test_the_inverse_undoes_the_mapping(recipe):
    plan, boxes = recipe.plan_one((1275, 1650)), [[10.5, 20, 300, 400.25], [-5, -5, 2000, 1700]]
    np.testing.assert_allclose(plan.to_source(plan.to_model(boxes)), boxes, atol=1e-9)


@every_recipe
def test_a_saved_pipeline_is_the_same_recipe(recipe):
    for compact in (False, True):
        assert load_recipe(File(recipe.name, write_pipeline(recipe, compact))) == recipe


@every_recipe
def test_its_own_settings_change_nothing(recipe):
    assert recipe.with_settings(**recipe.settings) == recipe


def values_of(declared):
    """Small lengths keep the pixels cheap."""
    if declared.choices:
        return st.sampled_from(declared.choices)
    if declared.type is bool:
        return st.booleans()
    if int in declared.kinds:
        return st.sampled_from([1, 2, 4, 8, 16, 24] + [None] * (declared.default is None))
    return st.just(declared.default)


def instances(kind):
    return st.builds(kind, **{name: values_of(declared) for name, declared in kind.declared().items()})


any_rule = st.one_of(*map(instances, RULES.values()))
TILING = [RULES[name] for name in ("grid-by-scale", "fit-to-grid", "pad-to-grid", "tile", "overview")]


@pytest.mark.slow
@settings(max_examples=300)
@given(
    st.lists(any_rule, max_size=2),
    st.just(()) | st.tuples(*map(instances, TILING)),
    st.lists(any_rule, max_size=2),
    instances(Output),
    st.tuples(st.integers(1, 60), st.integers(1, 60)),
)
def test_any_order_of_rules_works_or_is_refused(before, tiling, after, output, size):
    try:
        recipe = Recipe.of([*before, *tiling, *after], output)
        plan = recipe.plan_one(size)
        assert all("{" not in step.formula for step in plan.steps())
        tensor = recipe.tensor(size)
    except InputError:
        return
    assert tensor.shape == recipe.shape(plan)
    assert np.isfinite(tensor).all()
    assert [image.size for image in recipe.view_images(as_photo(size), plan)] == view_sizes(plan)
