"""The models that a workspace can name or hold. Text is only ever looked up, and never loaded."""

import shlex
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import PurePath
from typing import Any, Self

from geomviz.core.errors import InputError
from geomviz.core.files import File
from geomviz.formats.models import load_recipe
from geomviz.formats.pipelines import write_pipeline
from geomviz.measuring import names_code
from geomviz.measuring.recipe import MeasuredRecipe
from geomviz.recipes.presets import PRESETS, preset
from geomviz.recipes.recipe import Recipe

GROUPS = ("model", "model_a", "model_b", "reference", "candidate")
PIPELINE_FILE = "pipeline.json"
PASTED_CONFIG = "pasted-config.txt"

served: dict[str, Recipe] = {}
"""The models given to `geomviz serve`, by the names under which the pickers offer them."""


def offer(recipes: Iterable[Recipe]) -> None:
    served.clear()
    for number, recipe in enumerate(recipes, 1):
        name = _label(recipe.name)
        served[f"{name} ({number})" if name in served or name in PRESETS else name] = recipe


def _label(name: str) -> str:
    """Links hold it, so it has no folder and no argument, and is not a name of code."""
    kind, _, rest = name.partition(":")
    if not names_code(name):
        return PurePath(name).name
    return PurePath(shlex.split(rest)[0] if kind == "cmd" else rest).name


def named_model(name: str) -> Recipe:
    if name in served:
        return served[name]
    try:
        return preset(name)
    except InputError as error:
        own = "A model of your own is there only if the app is started with it: geomviz serve --model MODEL."
        raise InputError(f"{error} {own}") from error


def reload_code(name: str, size: tuple[int, int]) -> None:
    """Read a served model's code again. It replaces the old only once it was measured at this size."""
    if isinstance(old := served[name], MeasuredRecipe):
        new = old.reloaded()
        new.plan_one(size)
        served[name] = new


@dataclass(frozen=True, eq=False)
class OwnModel:
    recipe: Recipe
    pipeline: str
    """As a link holds it."""
    is_edit: bool = False
    """True if it was made on the page, and not opened from files."""

    @classmethod
    def of(cls, recipe: Recipe) -> Self:
        return cls(recipe, write_pipeline(recipe, compact=True).decode())

    @classmethod
    def of_files(cls, files: Sequence[File], **overrides: Any) -> Self:
        return cls.of(load_recipe(files, **overrides))

    @classmethod
    def of_pipeline(cls, pipeline: str) -> Self:
        read = load_recipe(File(PIPELINE_FILE, pipeline.encode(errors="replace")))
        return cls(cls.of_rules(read).recipe, pipeline)

    @classmethod
    def of_rules(cls, recipe: Recipe) -> Self:
        """Rules and an output that no file holds yet."""
        return replace(cls.of_files([File(PIPELINE_FILE, write_pipeline(recipe))]), is_edit=True)

    def in_group(self, group: str) -> Recipe:
        """Two recipes on one page often share a file name, so each then gets a folder."""
        if group == "model" or not self.recipe.files:
            return self.recipe
        files = tuple(File(f"{group}/{file.name}", file.data) for file in self.recipe.files)
        return replace(self.recipe, name=files[0].name, files=files)


def model_text(recipe: Recipe) -> str:
    """The name of a served model, which may be code, and the pipeline of any other."""
    is_code = isinstance(recipe, MeasuredRecipe)  # which may have been loaded again since
    name = next(
        (n for n, one in served.items() if (one.name == recipe.name if is_code else one == recipe)), None
    )
    return name or OwnModel.of(recipe).pipeline


def model_of_text(text: str) -> Recipe:
    return OwnModel.of_pipeline(text).recipe if text.startswith("{") else named_model(text)


@dataclass(frozen=True, eq=False)
class WaitingConfig:
    """Config files that make no model yet: a class is not named, a file is missing, or one is faulty."""

    group: str
    files: tuple[File, ...]
    problem: InputError
