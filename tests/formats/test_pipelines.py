from pathlib import Path

import pytest

import geomviz as gv
from geomviz.core.files import File

STORED = Path(__file__).parent / "fixtures" / "pipeline-v1.json"


def test_a_file_of_version_1_still_loads(tmp_path):
    recipe = gv.load_recipe(STORED)
    plan = recipe.plan_one((1000, 300))
    assert (plan.resized.at(0), recipe.shape(plan), plan.tokens[0]) == ((512, 153), (3, 3, 256, 256), 192)
    assert (recipe.output.resampler, recipe.output.channel_order) == ("opencv-area", "BGR")
    gv.save_recipe(recipe, tmp_path / "again.json")
    assert gv.load_recipe(tmp_path / "again.json").key == recipe.key


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"version": 1', '"version": 2', "version is 2"),
        ('"fit"', '"fitt"', "rule 1: Unknown rule 'fitt'. Did you mean 'fit'"),
        ('"side"', '"sides"', "rule 3: .* Did you mean 'side'"),
        ('"cell": 32', '"cell": 0', "rule 5: cell is 0"),
        ('"output"', '"outputs"', "unknown field"),
        ('{"rule": "tile", "side": 256},', "", "Rule 3 .* overview"),
    ],
)
def test_a_wrong_file_names_its_fault(old, new, message):
    with pytest.raises(gv.InputError, match=message):
        gv.load_recipe(File("own.json", STORED.read_text().replace(old, new).encode()))
