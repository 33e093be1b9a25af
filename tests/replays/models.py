"""The recorded cases of Phi-3-V, the real preprocessors and the letterbox."""

import numpy as np

import geomviz as gv
from geomviz.features.crops.letterbox import labels_of
from geomviz.geometry.letterbox import scale_boxes


def _planned(model, case, **overrides):
    recipe = gv.load_recipe(model, **overrides)
    return recipe, recipe.plan_one((case["width"], case["height"]))


def _size(width, height):
    return {"width": width, "height": height}


def hd_mlc(case):
    _, plan = _planned("mlc-phi3v", case)
    rows, columns = plan.grid[0]
    return {
        "resized": _size(*plan.resized.at(0)),
        "padded": _size(*plan.canvas.size.at(0)),
        "grid": _size(columns, rows),
        "tokens": plan.tokens[0],
    }


def hd_phi3v(case):
    _, plan = _planned("phi-3.5-vision", case, num_crops=case["num_crops"])
    rows, columns = plan.grid[0]
    x, y = plan.content()[0, :2]
    return {
        "padded": _size(*plan.canvas.size.at(0)),
        "grid": _size(columns, rows),
        "tokens": plan.tokens[0],
        "content": {"x": x, "y": y, **_size(*plan.resized.at(0))},
        "pad_colour": list(plan.canvas.primitive.fill.colour) if plan.padding_share[0] else None,
    }


def processors(case):
    recipe, plan = _planned(case["config"], case, **case["overrides"])
    return {
        "shape": list(recipe.shape(plan)),
        "grid": plan.grid[0].tolist(),
        "tokens": plan.tokens[0],
        "resized": list(plan.resized.at(0)),
    }


def processors_pixels(case):
    return {"tensor": gv.load_recipe(case["config"], **case["overrides"]).tensor(case["image"])}


def letterbox(case):
    recipe, plan = _planned(case["config"], case, **case["overrides"])
    _, channels, height, width = recipe.shape(plan)
    left, top, right, bottom = plan.content()[0]
    forward = labels_of(recipe, plan, np.array(case["boxes"], dtype=float))
    return {
        "shape": [height, width, channels],
        "resized": list(plan.resized.at(0)),
        "pad": [left, top, width - right, height - bottom],
        "boxes": forward.tolist(),
        "scale_boxes": scale_boxes(plan, case["model_boxes"]).tolist(),
        "round_trip": scale_boxes(plan, forward).tolist(),
    }
