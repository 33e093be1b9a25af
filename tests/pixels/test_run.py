import numpy as np
import pytest

import geomviz as gv
from geomviz.pixels.decode import as_photo
from geomviz.pixels.run import Run

PHOTO = as_photo(np.random.default_rng(0).integers(0, 256, (200, 900, 3), dtype=np.uint8))


@pytest.mark.parametrize("model", ["yolo", "clip", "llava-next", "sam", "donut", "mlc-phi3v"])
def test_a_part_of_a_canvas_is_that_part_of_the_whole(model):
    plan = gv.load_recipe(model).plan_one(PHOTO.size)
    whole = Run(PHOTO, plan).image(plan.canvas)
    w, h = whole.size
    for box in (0, 0, 9, 9), (w // 3, h // 5, w // 2, h - 3), (w - 9, h - 9, w, h):
        assert Run(PHOTO, plan).part(plan.canvas, box).tobytes() == whole.crop(box).tobytes()
