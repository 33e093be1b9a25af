import math

import numpy as np
import pytest

from geomviz.features.crops.costs import cost_table, nearest_jump
from geomviz.recipes.presets import PRESETS, preset


def rows_at(size):
    columns = cost_table(size).columns()
    return {row[0]: dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)}


def test_every_preset_has_a_row_of_numbers():
    rows = rows_at((1280, 720))
    assert list(rows) == list(PRESETS)
    assert (rows["qwen2.5-vl"]["Tokens"], rows["qwen3-vl"]["Tokens"]) == (1196, 880)
    assert (rows["internvl"]["Views"], rows["internvl"]["Grid"]) == (9, "2×4")
    assert rows["yolo"]["Resolution kept (%)"] == 25
    assert rows["yolo"]["Padding (%)"] == pytest.approx(100 * 280 / 640, abs=0.06)
    assert rows["clip"]["Picture kept (%)"] == pytest.approx(100 * 336 / 597, abs=0.06)
    assert math.isnan(rows["yolo"]["Tokens"])


def test_a_refusal_is_a_row_with_its_reason():
    row = rows_at((3000, 1))["detr"]
    assert "cannot be 0" in row["Refused"]
    assert math.isnan(row["Padding (%)"])


def test_two_more_pixels_cost_internvl_five_times_the_tokens():
    # Two tiles' area, 401,408, lies between 633 x 634 and 634 x 634.
    jump = nearest_jump(preset("internvl"), (633, 633))
    assert (sum(jump.size), jump.old, jump.new) == (1268, 256, 1280)
    assert "from 256 to 1,280 tokens" in jump.sentence()


@pytest.mark.parametrize("name", ["qwen2.5-vl", "llava-next", "internvl", "minicpm-v-4.6", "mlc-phi3v"])
@pytest.mark.parametrize("size", [(640, 480), (1500, 1130), (5, 3)])
def test_no_jump_is_nearer(name, size):
    recipe = preset(name)
    jump = nearest_jump(recipe, size)
    assert recipe.plan([size, jump.size]).tokens.tolist() == [jump.old, jump.new]
    assert jump.old != jump.new

    distance = np.abs(np.subtract(jump.size, size)).sum()
    offsets = np.mgrid[-distance:distance, -distance:distance].reshape(2, -1).T
    nearer = recipe.plan(offsets[np.abs(offsets).sum(axis=1) < distance] + size)
    assert set(nearer.tokens[~nearer.refused]) == {jump.old}


@pytest.mark.parametrize(
    ("name", "size"), [("clip", (640, 480)), ("gemma-3", (640, 480)), ("qwen2-vl", (900, 2))]
)
def test_no_tokens_a_constant_and_a_refusal_have_no_jump(name, size):
    assert nearest_jump(preset(name), size) is None
