"""Loading as the first step of a photo's plan."""

from typing import TYPE_CHECKING

import numpy as np

from geomviz.geometry.plan import Plan, Remark
from geomviz.geometry.stages import Formula
from geomviz.geometry.turning import after_turns
from geomviz.pixels.loaders import loading_findings, turn_of
from geomviz.pixels.photo import Photo, turned_size

if TYPE_CHECKING:
    from geomviz.recipes.recipe import Recipe


def plan_with_loading(recipe: "Recipe", photo: Photo, refusing: bool = True) -> Plan:
    """Without `refusing`, a size that the model refuses only marks the row."""
    turn = turn_of(photo, recipe.loader)
    size = turned_size(photo.size, turn)
    plan = recipe.plan_one(size) if refusing else recipe.plan([size])
    remarks = [
        Remark(np.ones(1, np.bool_), Formula("{text}", {"text": finding.text}), finding.level)
        for finding in loading_findings(photo, recipe.loader)
    ]
    return after_turns(plan, np.array([turn]), remarks) if remarks else plan
