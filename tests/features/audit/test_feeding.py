import numpy as np
import pytest

import geomviz as gv
from geomviz.features.audit import feeding
from geomviz.features.audit.feeding import Feed, pixel_counts

SIZES = np.random.default_rng(0).choice([(640, 480), (480, 640), (1000, 300), (0, 0), (9000, 2)], 200)


@pytest.mark.parametrize("model", ["detr", "yolo", "llava-next", "idefics3", "pixtral", "qwen2.5-vl"])
@pytest.mark.parametrize("batch_size", [2, 3, 16])
def test_images_that_share_a_row_get_what_their_whole_batches_give_them(monkeypatch, model, batch_size):
    monkeypatch.setattr(feeding, "CHUNK", 10)
    recipe, sized = gv.load_recipe(model), SIZES[:, 0] > 0
    expected = recipe.plan(SIZES[sized], (np.arange(200) // batch_size)[sized])
    plan, rows = Feed.of(SIZES, np.ones(200, np.int8)).plan(recipe, batch_size)

    def outcomes(one):
        faults = [remark.rows for remark in one.remarks if remark.level == "fault"]
        told = np.column_stack([one.canvas.size.stacked(), pixel_counts(one, recipe.output), *faults])
        return np.where(one.refused[:, None], -1, told)

    assert outcomes(plan)[rows[sized]].tolist() == outcomes(expected).tolist()
    assert len(plan) < 30
