"""Recipes from presets, config files, folders and Hub ids."""

from collections.abc import Sequence
from typing import Any, TypeAlias

from geomviz.core.files import File, PathLike
from geomviz.recipes.presets import preset
from geomviz.recipes.recipe import Recipe

ModelLike: TypeAlias = Recipe | PathLike | File | Sequence[File]


def load_recipe(model: ModelLike, /, **overrides: Any) -> Recipe:
    """A preset by name, with `overrides` under upstream's key names."""
    return (model if isinstance(model, Recipe) else preset(str(model))).with_settings(**overrides)
